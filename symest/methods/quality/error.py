"""The exact bias and mean squared error of each maximum likelihood estimator."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import sympy

from ...algebra.signs import holds
from ...calculus.joint import Likelihood
from ...derivation import Phrase, Result, sentence
from ...formula.tree import Name, Relation, equal, free_names, number
from ...formula.values import Unevaluable
from ...kernel.facts import Refuted, Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from ..mle.estimates import Estimates, hat
from .cochran import chi_squared
from .deviations import Deviations
from .estimator import Estimator
from .extremes import beyond_extreme, extreme
from .forms import neat
from .generating import of_sum
from .linear import linear_moments
from .observation import Divergent, Observation, inside
from .pivots import Core
from .polynomial import polynomial_error, polynomial_moments
from .sums import Design

KINDS = ("bias", "mse")
MAX_SHORT = 3  # terms of a polynomial error that is easier than any distribution


def bias(page: Page, problem: Problem, likelihood: Likelihood, estimates: Estimates | None) -> None:
    names = (*problem.parameters, *problem.derived)
    if any(sample.first > 1 for sample in problem.samples):
        page.section("bias", sentence("quality.bias_and_error"))
        raise Undecided(sentence("quality.chain"))
    with page.scope(inside(likelihood.context, problem.parameters)):
        for name, definition in problem.derived.items():
            page.let(name, definition)
        everyone = [Observation(page, sample) for sample in problem.samples]
        observations = [one for one in everyone if not any(o.is_random(one.density) for o in everyone if o is not one)]
        for observation in observations:
            observation.distribute()
        deviations = Deviations(page, Design(page, likelihood), observations)
        page.section("bias", sentence("quality.bias_and_error"))
        page.say("quality.over_data_sets")
        for name in names:
            page.paragraph()
            try:
                _moments(page, _estimator(page, likelihood, estimates, name, deviations), deviations)
            except Undecided as stop:
                if isinstance(stop, Refuted) or stop.__cause__ and len(names) == 1:
                    raise
                _give_up(page, name, stop)
            else:
                _compare_with_bound(page, name)
    _summary(page, names)


def _give_up(page: Page, name: Name, stop: Undecided) -> None:
    """On this estimator alone."""
    page.abandon(stop.reason) if stop.__cause__ else page.say(stop.reason.key, **stop.reason.slots)
    for kind in KINDS:
        result = Result("none" if isinstance(stop, Divergent) else "undecided", reason=stop.reason)
        page.results.setdefault(f"{kind}.{name.text}", result)


def _estimator(
    page: Page, likelihood: Likelihood, estimates: Estimates | None, name: Name, deviations: Deviations
) -> Estimator:
    if estimates is None or name not in estimates.formulas:
        raise Undecided(sentence("quality.no_formula", name=name))
    formula, design = estimates.formulas[name], deviations.design
    # A name that the maximisation brought in, such as the median, is a function of the data that is no statistic.
    if not all(text in page.context.variables for text in free_names(formula)):
        raise Undecided(sentence("quality.no_route", hat=hat(name)))
    try:
        expression, opened = page.sympy(formula), design.opened(formula)
    except Unevaluable:
        raise Undecided(sentence("quality.no_route", hat=hat(name))) from None
    statistics = tuple(statistic for statistic in design.random if statistic.name.text in free_names(formula))
    independent = {x.text for observation in deviations.observations for x in observation.sample.names}
    if any(x.text in page.context.dependencies(formula) - independent for x in likelihood.problem.named("observed")):
        raise Undecided(sentence("quality.dependent", hat=hat(name)))
    page.let(hat(name), formula)
    conditions = [condition for condition in estimates.results[name].conditions if isinstance(condition, Relation)]
    fixed = tuple(condition for condition in conditions if not design.is_random(condition))
    page.assume(*fixed)
    target = page.sympy(name, expand=True)
    estimator = Estimator(page, likelihood, name, hat(name), target, expression, opened, statistics, fixed)
    _require_finite(page, estimator)
    _require_almost_sure(page, estimator, [condition for condition in conditions if condition not in fixed])
    return estimator


def _require_finite(page: Page, estimator: Estimator) -> None:
    """A discrete statistic takes the end of its range with positive probability."""
    if estimator.expression.has(sympy.Max, sympy.Min, sympy.Piecewise):
        return
    for statistic in estimator.statistics:
        range = statistic.range
        ends = ((range.low, range.low_closed), (range.high, range.high_closed))
        for end in (end for end, closed in ends if end and closed):
            value = estimator.expression.subs(page.sympy(statistic.name), page.sympy(end))
            if statistic.sample.distribution.discrete and value.has(sympy.zoo, sympy.oo, -sympy.oo):
                raise Divergent(sentence("quality.undefined_at", case=equal(statistic.name, end), hat=estimator.hat))


def _require_almost_sure(page: Page, estimator: Estimator, conditions: list[Relation]) -> None:
    """The formula must be the estimate with probability 1. Only continuous data may be excused an equality."""
    likelihood = estimator.likelihood
    context = page.context.assume(*likelihood.facts, *likelihood.support)
    for condition in conditions:
        samples = (s for s in likelihood.problem.samples if s.names[0].text in context.dependencies(condition))
        weak = [(a, {"<": "<=", ">": ">="}.get(kind, kind), b) for a, kind, b in condition.links() if kind != "!="]
        discrete = any(sample.distribution.discrete for sample in samples)
        if discrete or not all(holds(Relation((a, b), (kind,)), context) for a, kind, b in weak):
            raise Undecided(sentence("quality.not_always", hat=estimator.hat, condition=condition))


def _moments(page: Page, estimator: Estimator, deviations: Deviations) -> None:
    """By the first of these that applies: a sum, a short polynomial in sums, a distribution, a long polynomial."""
    if not estimator.orders and (terms := deviations.summands(estimator.opened)):
        return linear_moments(page, estimator, deviations.design, terms)
    error = polynomial_error(estimator, deviations)
    if error is not None and len(error) <= MAX_SHORT:
        return polynomial_moments(page, estimator, deviations, error)
    with page.scope():
        if estimator.statistics and _by_distribution(page, estimator, deviations):
            return None
    if error is None:
        raise Undecided(sentence("quality.no_route", hat=estimator.hat))
    return polynomial_moments(page, estimator, deviations, error)


def _by_distribution(page: Page, estimator: Estimator, deviations: Deviations) -> bool:
    """False, with nothing written, unless the estimator is a function of one quantity whose distribution is found."""
    if any(deviations.design.is_random(page.write(total)) for total in estimator.expression.atoms(sympy.Sum)):
        return False
    pivot = extreme(page, estimator, deviations.observations) if estimator.orders else None
    if pivot is None:
        core = Core.of(page, estimator, deviations.design)
        if (terms := deviations.summands(core.opened)) is None:
            pivot = chi_squared(page, estimator, core, deviations)
        elif estimator.orders:
            pivot = beyond_extreme(page, estimator, core, terms)
        else:
            return of_sum(page, estimator, core, terms)
    if pivot is not None:
        pivot.average(page, estimator)
    return pivot is not None


def _compare_with_bound(page: Page, name: Name) -> None:
    bias, error, bound = (page.results.get(f"{kind}.{name.text}", Result("undecided")) for kind in (*KINDS, "crlb"))
    if bias.formula != number(0) or not error.formula or not bound.formula:
        return
    with suppress(Unevaluable):
        if neat(page.sympy(error.formula) - page.sympy(bound.formula)) == 0:
            page.checked(equal(error.formula, bound.formula))
            page.say("quality.efficient", name=name)


def _summary(page: Page, names: tuple[Name, ...]) -> None:
    results: Mapping[Name, list[Result]] = {n: [page.results[f"{kind}.{n.text}"] for kind in KINDS] for n in names}
    page.section("result", sentence("page.result"))
    page.paragraph()
    if all(result.status == "undecided" for row in results.values() for result in row):
        page.say("quality.nothing_exact")
        return
    page.say("quality.summary", several=len(names) > 1)
    header = [sentence(f"quality.{column}_column") for column in ("estimator", *KINDS)]
    page.table(header, [(hat(name), *map(_cell, row)) for name, row in results.items()])


def _cell(result: Result) -> Phrase:
    if result.formula is None:
        return sentence(f"quality.status_{result.status}")
    return sentence("quality.provided", formula=result.formula, conditions=result.conditions)
