"""The law of the largest or the smallest observation, and of a sum that is measured from it."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...formula import tree as t
from ...formula.context import POSITIVE, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.facts import Fact
from ...kernel.sampling import (
    Distributed,
    chance_of_one,
    extreme_value,
    inner_side,
    is_identical,
    sum_by_generating_function,
    transform_beyond_extreme,
)
from ...kernel.supports import term_of
from ...model.problem import Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .generating import log_slope, of_measurements, tell_product
from .means import ends, over_one
from .sums import Design


def extreme(page: Page, design: Design, statistic: Formula) -> Fact[Distributed]:
    """The maximum is at most m when every observation is; the minimum is at least m when every observation is."""
    fold = design.orders.get(statistic, statistic)  # type: ignore[call-overload]
    if not isinstance(fold, t.Fold) or fold.operator not in ("min", "max"):
        raise NoMatch
    sample, m, dummy = _sample_of(design, fold), page.fresh("m", "c", "z"), page.fresh("u", "w", "r")
    (x,), (support,) = sample.distribution.variates, sample.distribution.support
    if term_of(fold) == x:
        event = inner_side(support, fold.operator, m)
    elif fold == sample.fold("max", t.call("abs", x)) and sum(ends(page, support)) == 0 and not support.integer:
        support, event = replace(support, low=t.number(0)), Range(-m, m)
    else:
        raise NoMatch
    with page.scope():
        page.declare(Variable(m, support.interior()))
        chance = over_one(page, sample, sympy.S.One, event)
        one = chance_of_one(page.context, design.problem, sample, fold, m, dummy, page.write(chance))
        fact = extreme_value(page.context, statistic, one, _density(page, sample, fold.operator, chance, m))
        page.say("sampling.extreme", statistic=statistic, kind=fold.operator, term=term_of(fold), m=m)
        page.state(one)
        page.say("sampling.all_of_them", kind=fold.operator, size=sample.count, m=m, discrete=support.integer)
        page.state(fact, page.fresh("g", "h", "q")(m), beside=filter(None, [support.interior().relation(m)]))
    return fact


def _sample_of(design: Design, fold: t.Fold) -> Sample:
    for sample in design.problem.samples:
        if sample.names[0].text in t.free_names(fold) and is_identical(sample) and len(sample.names) == 1:
            return sample
    raise NoMatch


@rule
def _density(page: Page, sample: Sample, kind: str, chance: Expr, m: Name) -> Formula:
    s, size, outward, written = page.sympy(m), sample.count, 1 if kind == "max" else -1, page.write(chance)
    if sample.distribution.discrete:
        return written**size - page.write(neat(chance.subs(s, s - outward))) ** size
    slope = neat(outward * page.sympy(size) * chance.diff(s))
    merged, apart = page.write(neat(slope / chance)) * written**size, page.write(slope) * written ** (size - 1)
    return tidy(min(apart, merged, key=lambda formula: len(list(formula.walk())) + 3 * (formula is merged)))


def beyond_extreme(page: Page, design: Design, statistic: Formula) -> Fact[Distributed]:
    """A sum whose term vanishes at the minimum or maximum m. Given m, the other N - 1 observations are independent."""
    (part, *others), constant = design.summands(statistic)
    orders = [name for name in design.orders if name.text in page.context.dependencies(statistic)]
    if others or len(orders) != 1 or part.sample.distribution.discrete:
        raise NoMatch
    fold = design.orders[orders[0]]
    sample = _sample_of(design, fold)
    (x,), (support,) = sample.distribution.variates, sample.distribution.support
    s, m, dummy = page.fresh("t", "s", "tau"), page.fresh("m", "c", "z"), page.fresh("u", "w", "r")
    with page.scope():
        page.declare(Variable(s, POSITIVE), Variable(m, support.interior()))
        argument, size = page.sympy(s), page.sympy(sample.count)
        term = sympy.expand(part.term + constant / size).xreplace({page.sympy(orders[0]): page.sympy(m)})
        if fold != part.sample.fold(fold.operator, x) or sympy.expand(term.subs(page.sympy(x), page.sympy(m))) != 0:
            raise NoMatch
        rest = inner_side(support, fold.operator, m)
        top, bottom = (over_one(page, sample, body, rest) for body in (sympy.exp(-argument * term), sympy.S.One))
        if (mean := neat(sympy.expand((top / bottom).rewrite(sympy.exp)))).has(page.sympy(m)):
            raise NoMatch
        law = of_measurements(page, (size - 1) * log_slope(mean, argument), argument)
        one = transform_beyond_extreme(
            page.context, design.problem, sample, fold.operator, page.write(term), (s, m, dummy), page.write(mean)
        )
        fact = sum_by_generating_function(page.context, design.problem, statistic, [one], law)
        page.say("sampling.given_extreme", order=t.equal(orders[0], m), m=m, t=-s, statistic=statistic)
        page.state(one)
        page.say("sampling.free_of_extreme", m=m, others=sample.count - 1, order=orders[0])
    tell_product(page, fact, s)
    return fact
