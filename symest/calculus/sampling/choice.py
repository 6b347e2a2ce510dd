"""The statistics whose laws bear on one function of the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...formula import tree as t
from ...formula.tree import Formula
from ...kernel.sampling import Mean
from ...kernel.sufficiency import Factorised, components
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .cochran import as_normal
from .sums import Design


@rule
def statistics_for(page: Page, design: Design, form: Factorised, log: Formula, target: Formula) -> list[Formula]:
    """Those for the target's own parameters first, and then one for each scale that their laws still hold."""
    with suppress(NoMatch):
        return _of_normal_samples(page, design, page.sympy(log), page.sympy(target))
    names = {name.text for name in design.problem.parameters}
    if len(form.statistics) != len(names):
        raise NoMatch
    wanted = t.free_names(target) & names
    moved = [end.sample for end in form.ends if t.free_names(end.end) & wanted]
    ends = [end for end in form.ends if end.sample in moved]
    wanted = wanted.union(*(t.free_names(sample.distribution.density or t.number(1)) & names for sample in moved))
    sums = [total for eta, total in zip(form.natural, form.sums) if t.free_names(eta) & wanted]
    return [*(end.extreme for end in ends), *(_from_extreme(page, design, form, total) for total in sums)]


def _from_extreme(page: Page, design: Design, form: Factorised, total: Formula) -> Formula:
    """Where the end of the support is unknown, the sum is measured from the extreme."""
    if not form.ends:
        return total
    (part, *_), _ = design.summands(total)
    for end in (end for end in form.ends if end.sample is part.sample):
        at_end = part.term.xreplace({page.sympy(end.sample.distribution.variates[0]): page.sympy(end.extreme)})
        return total - end.sample.count * page.write(at_end)
    return total


def _of_normal_samples(page: Page, design: Design, log: Expr, target: Expr) -> list[Formula]:
    """The least-squares fit of the target, or of each coefficient in it, and the residual sums of squares."""
    samples = [as_normal(page, sample) for sample in design.problem.samples]
    means, variances = (sympy.Tuple(*(page.sympy(getattr(s, part)) for s in samples)) for part in ("mean", "variance"))
    parameters = [page.sympy(name) for name in design.problem.parameters]
    slopes = [x for x in parameters if means.has(x)]
    is_unsplit = any(total.has(*slopes) for total in log.atoms(sympy.Sum))
    if is_unsplit or variances.has(*slopes) or any(mean.diff(x).has(*slopes) for mean in means for x in slopes):
        raise NoMatch
    fit = _least_squares(log, slopes, parameters)
    own = [x for x in slopes if target.has(x)]
    line = sympy.Add(*(target.diff(x) * x for x in own))
    lines = own if len(own) < 2 or any(target.diff(x).has(*parameters) for x in own) else [line]
    fits = [page.write(_tidied(each.xreplace(fit))) for each in lines]
    spreads = sympy.Tuple(target, *(v for mean, v in zip(means, variances) if own and mean.has(*own)))
    scales = [x for x in parameters if x not in slopes and spreads.has(x)]
    return [*fits, *(_residual_squares(page, design, log.xreplace(fit), x, parameters) for x in scales)]


def _tidied(expression: Expr) -> Expr:
    return min(neat(expression), sympy.expand(expression), key=sympy.count_ops)


def _least_squares(log: Expr, slopes: Sequence[Expr], parameters: Sequence[Expr]) -> dict[Expr, Expr]:
    solutions = sympy.linsolve([sympy.expand(log.diff(x)) for x in slopes], *slopes) if slopes else None
    if slopes and (not solutions or solutions.args[0].has(*parameters)):
        raise NoMatch
    return dict(zip(slopes, solutions.args[0])) if solutions else {}


def _residual_squares(page: Page, design: Design, profile: Expr, scale: Expr, parameters: Sequence[Expr]) -> Formula:
    random = [each for each in profile.free_symbols if design.is_random(page.write(each))]
    terms = (term for term in sympy.Add.make_args(profile) if term.has(scale) and term.has(*random))
    squares = sympy.factor_terms(sympy.cancel(-2 * sympy.Add(*terms))).as_independent(*parameters, as_Add=False)[0]
    if not squares.has(*random):
        raise NoMatch
    return page.write(_tidied(squares))


@rule
def in_components(page: Page, design: Design, form: Factorised, statistic: Formula) -> Formula:
    """The statistic as a function of the components of the sufficient one."""
    expression, known = design.opened(statistic), dict[Expr, Expr]()
    for name, component in components(form).items():
        gap = sympy.expand(design.opened(component).xreplace(known) - page.sympy(name))
        unknown = (*design.random_sums(gap), *(x for x in map(page.sympy, design.orders) if gap.has(x)))[0]
        solution = {unknown: sympy.expand(unknown - gap / gap.diff(unknown))}
        known = {old: value.xreplace(solution) for old, value in known.items()} | solution
    function = design.written(sympy.cancel(expression.xreplace(known)))
    if design.is_random(function):
        raise NoMatch
    return function


def through_components(page: Page, design: Design, form: Factorised, mean: Mean) -> Formula:
    """The same of an estimator: statistic by statistic, if they still stand in it as they were."""
    parts = {law.statistic: in_components(page, design, form, law.statistic) for law in mean.laws}
    function = t.substitute(mean.statistic, parts)
    return in_components(page, design, form, mean.statistic) if design.is_random(function) else function
