"""What becomes of the maximum likelihood estimator as the sample grows."""

from __future__ import annotations

from contextlib import suppress

import sympy

from ...algebra.neatness import neat
from ...calculus.sampling import Design
from ...calculus.sampling.choice import in_components
from ...calculus.sampling.means import average_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable
from ...formula.tree import Formula, Name
from ...formula.values import Unevaluable
from ...kernel import limits
from ...kernel.answers import Answer
from ...kernel.facts import Fact, Undecided
from ...kernel.limits import at_estimates, irregularity
from ...kernel.sampling import LimitOfAverage, is_identical
from ...kernel.sufficiency import Factorised, components
from ...kernel.supports import moving_ends
from ...kernel.unbiased import target_of
from ...rules import NoMatch, rule
from ..quality.fisher import information
from ..study import Study
from .large import spread_of
from .results import each, targets
from .sources import estimates, ranging, require_numbers
from .sufficiency import factorised


def asymptotics(study: Study) -> None:
    page, problem, found = study.page, study.problem, list[Fact[Answer]]()
    if not all(map(is_identical, problem.samples)):
        raise Undecided(sentence("limit.design"))
    require_numbers(study)
    maximum = study.once(estimates).claim
    if not problem.has_data and (
        lacking := [x for x, r in maximum.estimates.items() if r.status in ("none", "not unique")]
    ):
        raise Undecided(sentence("limit.no_estimate", name=lacking[0]))
    if not (obstacle := irregularity(problem)):
        with ranging(study, inside=True):
            study.once(information)
    page.section("asymptotics", sentence("limit.consistency_heading"))
    shown = _consistency(study)
    page.section("asymptotics", sentence("limit.heading"))
    if obstacle:
        page.say(obstacle.key, **obstacle.slots)
    else:
        page.say("limit.regular", root=not shown, sizes=len({sample.count for sample in problem.samples}) > 1)
    for name in targets(study):
        keys = f"asymptotic_variance.{name.text}", f"limit_law.{name.text}"
        with each(study, *keys, otherwise=sentence("limit.not_at_end", name=name)):
            found.append((_at_end if obstacle else _normal)(study, name))
    page.section("result", sentence("page.result"))
    if found:
        page.say("limit.result", size=problem.samples[0].count, root=not shown and not obstacle)
        for limit in found:
            page.state(limit)
        page.say("limit.lesson", regular=not obstacle, size=problem.samples[0].count)


def _normal(study: Study, name: Name) -> Fact[Answer]:
    page, problem = study.page, study.problem
    spread = spread_of(study, (target_of(problem, name),), name)
    variance = limits.asymptotic_variance(page.context, problem, spread, name, _scaled(study, spread.claim.formula))
    study.report(variance)
    study.report(limit := limits.normal_limit(page.context, problem, variance, name))
    return limit


@rule
def _scaled(study: Study, variance: Formula) -> Formula:
    whole = study.problem.samples[0].count * variance
    with suppress(Unevaluable):
        return study.page.write(neat(study.page.sympy(whole)))
    return whole


def _at_end(study: Study, name: Name) -> Fact[Answer]:
    page, problem = study.page, study.problem
    if not moving_ends(problem):
        raise NoMatch
    form, function = _in_statistic(study, name)
    if len(form.claim.sums) == 1 and next(iter(components(form.claim))).text in t.free_names(function):
        return _beside_end(study, name, form, function)
    gap, height, rate = _rate(study, form.claim, function)
    limit = limits.limit_at_end(page.context, problem, form, study.once(estimates), name, function, rate)
    size, u = problem.samples[0].count, page.fresh("u", "w", "r")
    with page.scope():
        page.declare(Variable(u, POSITIVE))
        share, whole = (page.write(page.sympy(each)) for each in (height * u / size, -height * u))
        page.say("limit.gap", gap=gap, height=height, width=u / size, share=share)
        page.show(t.equal(t.Limit((1 - share) ** size, problem.samples[0].size, t.INFINITY), t.call("exp", whole)))
    page.say("limit.exponential", name=name, size=size)
    study.report(limit)
    reason = study.report(limits.no_normal_limit(page.context, limit, name)).reason
    assert reason
    page.say(reason.key, **reason.slots)
    return limit


def _beside_end(study: Study, name: Name, form: Fact[Factorised], function: Formula) -> Fact[Answer]:
    page, problem = study.page, study.problem
    moments = [average_of(page, problem, form.claim.sums[0], power) for power in (1, 2)]
    spread, formula = _by_average(study, form.claim, function, *(each.claim for each in moments))
    maximum, term = study.once(estimates), moments[0].claim.term
    variance = limits.variance_beside_end(page.context, problem, form, maximum, name, function, moments, formula)
    page.checked(t.equal(spread, moments[1].claim.value - moments[0].claim.value ** 2))
    page.say("limit.beside", name=name, term=term, spread=spread, variance=formula)
    study.report(variance)
    study.report(limit := limits.normal_limit(page.context, problem, variance, name))
    return limit


@rule
def _by_average(
    study: Study, form: Factorised, function: Formula, first: LimitOfAverage, second: LimitOfAverage
) -> tuple[Formula, ...]:
    """The variance of one term, and that of the limit."""
    page, count = study.page, study.page.sympy(first.sample.count)
    total, *extremes = components(form)
    at_ends = page.sympy(t.substitute(function, dict(zip(extremes, (end.end for end in form.ends)))))
    slope = count * at_ends.diff(page.sympy(total)).subs(page.sympy(total), count * page.sympy(first.value))
    spread = neat(sympy.expand(page.sympy(second.value - first.value**2)))
    if (variance := neat(sympy.cancel(sympy.expand(slope)) ** 2 * spread)).has(count) or variance == 0:
        raise NoMatch
    return page.write(spread), page.write(variance)


@rule
def _rate(study: Study, form: Factorised, function: Formula) -> tuple[Formula, Formula, Formula]:
    """The gap between the extreme and its end, the density there, and the rate of the error's limit."""
    page, names = study.page, list(components(form))[len(form.sums) :]
    for x, end in zip(names, form.ends):
        if x.text in t.free_names(function):
            height = page.sympy(limits.density_at(end))
            slope = page.sympy(function).diff(page.sympy(x)).subs(page.sympy(x), page.sympy(end.end))
            rate = neat(sympy.powsimp(height / sympy.Abs(slope)))
            gap = end.end - end.extreme if end.is_upper else end.extreme - end.end
            return gap, page.write(neat(sympy.powsimp(height))), page.write(rate)
    raise NoMatch


def _in_statistic(study: Study, name: Name) -> tuple[Fact[Factorised], Formula]:
    page, problem, maximum = study.page, study.problem, study.once(estimates).claim
    if not (form := study.once(factorised)) or any(each.status != "closed" for each in maximum.estimates.values()):
        raise NoMatch
    estimate = at_estimates(target_of(problem, name), maximum)
    return form, in_components(page, Design(page, problem), form.claim, estimate)


def _consistency(study: Study) -> bool:
    """By the law of large numbers, where the estimates are formulas. Otherwise nothing is written."""
    page, problem = study.page, study.problem
    try:
        with ranging(study, inside=True):
            functions = {name: _in_statistic(study, name) for name in targets(study)}
            form = next(iter(functions.values()))[0]
            averages = [average_of(page, problem, total) for total in form.claim.sums]
            facts = [
                limits.consistency(page.context, problem, form, study.once(estimates), name, function, averages)
                for name, (_, function) in functions.items()
            ]
    except (NoMatch, Unevaluable, Undecided):
        return False
    if averages:
        page.say("limit.large_numbers", several=len(averages) > 1)
    for average in averages:
        page.state(average)
    for end in form.claim.ends:
        page.say("limit.extreme", extreme=end.extreme, end=end.end)
    page.say("limit.continuous", several=len(facts) > 1)
    for fact in facts:
        page.state(fact)
    return True
