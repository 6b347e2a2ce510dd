"""The exact bias and mean squared error of each maximum likelihood estimator."""

from __future__ import annotations

from typing import Any

import sympy

from ...algebra.signs import holds, sign
from ...derivation import Phrase, Result, Sentence, sentence
from ...formula.context import POSITIVE
from ...formula.tidy import tidy
from ...formula.tree import INFINITY, Fold, Formula, Integral, Moment, Name, Relation, equal, free_names, number
from ...formula.values import Unevaluable
from ...model.problem import Problem
from ..likelihood import Likelihood
from ..mle.estimates import Estimates
from ..page import Page, Refuted, Undecided
from . import pivots
from .deviations import Deviations
from .estimator import Estimator, exceeds
from .observation import Divergent, Observation, ends, inside, is_closed, neat, total_over
from .polynomial import Polynomials
from .sums import Design

KINDS = ("bias", "mse")


def bias(page: Page, problem: Problem, likelihood: Likelihood, estimates: Estimates | None) -> None:
    if estimates is None:
        raise Undecided(sentence("quality.no_formula"))
    names = (*problem.parameters, *problem.derived)
    with page.scope(inside(likelihood.context, problem.parameters)):
        for name, definition in problem.derived.items():
            page.let(name, definition)
        observations = [Observation(page, sample) for sample in problem.samples]
        for observation in observations:
            observation.distribute()
        polynomials = Polynomials(page, Deviations(page, Design(page, likelihood), observations))
        for name in names:
            page.section("bias", sentence("quality.bias_of", name=name, several=len(names) > 1))
            try:
                _of(page, _estimator(page, likelihood, estimates, name, polynomials.deviations), polynomials)
            except Refuted:
                raise
            except Undecided as stop:
                page.abandon(stop.reason) if not isinstance(stop, Divergent) else page.say(
                    stop.reason.key, **stop.reason.slots
                )
                result = Result("none" if isinstance(stop, Divergent) else "undecided", reason=stop.reason)
                for kind in KINDS:
                    page.results.setdefault(f"{kind}.{name.text}", result)
    _summary(page, names, estimates)


def _estimator(
    page: Page, likelihood: Likelihood, estimates: Estimates, name: Name, deviations: Deviations
) -> Estimator:
    if name not in estimates.formulas:
        raise Undecided(sentence("quality.no_formula"))
    formula, design = estimates.formulas[name], deviations.design
    try:
        expression, opened = page.sympy(formula), design.opened(formula)
    except Unevaluable:
        raise Undecided(sentence("quality.no_route")) from None
    statistics = tuple(statistic for statistic in design.random if statistic.name.text in free_names(formula))
    page.let(estimates.hats[name], formula)
    target = page.sympy(name, expand=True)
    estimator = Estimator(page, likelihood, name, estimates.hats[name], target, expression, opened, statistics)
    _require_finite(page, estimator)
    _require_almost_sure(page, likelihood, estimates.conditions)
    return estimator


def _require_finite(page: Page, estimator: Estimator) -> None:
    """A discrete statistic takes the end of its range with positive probability."""
    statistic, *others = estimator.statistics or (None,)
    if statistic and not others and statistic.sample.distribution.discrete:
        range = statistic.range
        for end in filter(None, (range.low_closed and range.low, range.high_closed and range.high)):
            value = estimator.expression.subs(page.sympy(statistic.name), page.sympy(end))
            if value.has(sympy.zoo, sympy.oo, -sympy.oo):
                raise Divergent(sentence("quality.undefined_at", case=equal(statistic.name, end), hat=estimator.hat))


def _require_almost_sure(page: Page, likelihood: Likelihood, conditions: tuple[Relation, ...]) -> None:
    """The formula must be the estimate with probability 1. Only continuous data may be excused an equality."""
    observed = {name.text for name in likelihood.problem.named("observed")}
    discrete = any(sample.distribution.discrete for sample in likelihood.problem.samples)
    context = page.context.assume(*likelihood.facts)
    for condition in conditions:
        if not context.dependencies(condition) & observed:
            page.assume(condition)
            continue
        weak = [(a, {"<": "<=", ">": ">="}.get(kind, kind), b) for a, kind, b in condition.links() if kind != "!="]
        if discrete or not all(holds(Relation((a, b), (kind,)), context) for a, kind, b in weak):
            raise Undecided(sentence("quality.not_always", condition=condition))


def _of(page: Page, estimator: Estimator, polynomials: Polynomials) -> None:
    deviations = polynomials.deviations
    error = polynomials.error(estimator)
    if error is not None and (len(error) <= 3 or all(monomial.is_Symbol or monomial == 1 for monomial in error)):
        return polynomials.moments(estimator, error)
    if not estimator.statistics:
        raise Undecided(sentence("quality.no_route"))
    with page.scope():
        pivot = pivots.extreme(page, estimator, deviations.observations) if estimator.orders else None
        if pivot is None:
            core = pivots.core_of(page, estimator, deviations)
            if (terms := pivots.summands(core, deviations)) is None:
                pivot = pivots.chi_squared(page, estimator, core, deviations)
            elif estimator.orders:
                pivot = pivots.beyond_extreme(page, estimator, core, terms)
            else:
                return _of_sum(page, estimator, core, terms)
        if pivot is not None:
            return _integrate(page, estimator, pivot)
    if error is None:
        raise Undecided(sentence("quality.no_route"))
    return polynomials.moments(estimator, error)


def _of_sum(page: Page, estimator: Estimator, core: pivots.Core, terms: dict[Observation, Any]) -> None:
    """A function of one sum of independent terms, through its moment generating function."""
    (s,) = (symbol for symbol in core.function.free_symbols if symbol.name == core.name.text)
    growth = sympy.cancel(sympy.powsimp(core.function.diff(s) / core.function))
    if not growth.has(s):
        core.introduce(page, estimator)
        return _moments(
            page, estimator, lambda order: _exponential(page, estimator, terms, core.function.subs(s, 0), growth, order)
        )
    t = pivots.argument(page)
    means = pivots.transform(page, core, terms, t)
    form = means and pivots.gamma_form(page, [(mean, seen.size) for seen, mean in means.items()], t)
    power = -sympy.cancel(growth * s)
    if not means or not form and not (power.is_Rational and power > 0 and sign(core.expression, page.context).positive):
        raise Undecided(sentence("quality.no_route"))
    core.introduce(page, estimator)
    whole = pivots.show_transform(page, core, terms, means, t)
    if form:
        return _integrate(page, estimator, pivots.recognise_gamma(page, core, whole, form, t))
    factor = core.function.subs(s, 1)
    return _moments(
        page, estimator, lambda order: _negative_power(page, estimator, core, whole, t, factor, power, order)
    )


def _power(estimator: Estimator, order: int) -> Formula:
    return Moment("E", (tidy(estimator.hat**order),))


def _exponential(
    page: Page, estimator: Estimator, terms: dict[Observation, Any], factor: Any, growth: Any, order: int
) -> tuple[Any, tuple[Any, ...]]:
    """E[exp(c Σ u_n)] = Π E[exp(c u_n)]."""
    factors = {seen: sympy.exp(sympy.expand(order * growth * term)) for seen, term in terms.items()}
    means = {seen: seen.mean(each) for seen, each in factors.items()}
    if not all(is_closed(mean) and not mean.has(seen.index) for seen, mean in means.items()):
        raise Undecided(sentence("quality.no_route"))
    conditions = tuple(condition for seen in terms for condition in seen.conditions)
    page.assume(*(exceeds(page, condition) for condition in conditions))
    for seen, each in factors.items():
        page.say("quality.product_of_factors", power=tidy(estimator.hat**order))
        seen.show_means([each])
    moment = sympy.powdenest(factor**order * sympy.Mul(*(mean**seen.size for seen, mean in means.items())))
    page.say("quality.factors_multiply")
    page.cite("independence", equal(_power(estimator, order), page.write(moment)))
    return moment, conditions


def _negative_power(
    page: Page, estimator: Estimator, core: pivots.Core, whole: Formula, t: Name, factor: Any, power: Any, order: int
) -> tuple[Any, tuple[Any, ...]]:
    """T^(-k) = ∫ t^(k-1) exp(-t T) dt / Γ(k), and the expectation goes inside."""
    k, s = order * power, page.sympy(t)
    weight = s ** (k - 1) / sympy.gamma(k)
    page.say("quality.as_integral", pivot=core.name, first=order == 1)
    kernel = page.write(weight * sympy.exp(-s * page.sympy(core.name)))
    page.show(equal(tidy(1 / core.name ** page.write(k)), Integral(kernel, t, number(0), INFINITY)))
    total = total_over(page, weight * page.sympy(whole), s, POSITIVE)
    closed = total.status == "finite"
    integral = total.reduced if closed else sympy.Integral(weight * page.sympy(whole), (s, 0, sympy.oo))
    page.say("quality.inside_integral", closed=closed)
    page.cite("independence", equal(_power(estimator, order), page.write(factor**order * integral)))
    return factor**order * integral, total.conditions if closed else ()


def _integrate(page: Page, estimator: Estimator, pivot: pivots.Pivot) -> None:
    pivot.distribute(page, estimator)
    s = page.sympy(pivot.name)
    function = pivot.function.xreplace({old: s for old in pivot.function.free_symbols if old.name == s.name})
    low, high = ends(page, pivot.range)

    def moment(order: int) -> tuple[Any, tuple[Any, ...]]:
        summand = function**order * page.sympy(pivot.density)
        total = total_over(page, summand, s, pivot.range)
        if total.status == "divergent":
            raise Divergent(sentence("quality.no_moment", power=tidy(estimator.hat**order)))
        body = tidy(page.write(function**order) * pivot.density)
        limits = page.write(low), page.write(high)
        written = Fold("sum", body, pivot.name, *limits) if pivot.range.integer else Integral(body, pivot.name, *limits)
        conditions = tuple(exceeds(page, condition) for condition in total.conditions)
        page.assume(*conditions)
        page.say("quality.average", power=tidy(estimator.hat**order), conditions=conditions, first=order == 1)
        value = neat(total.reduced) if total.status == "finite" else page.sympy(written)
        page.define(_power(estimator, order), written, *[page.write(value)] * (total.status == "finite"))
        return value, total.conditions

    _moments(page, estimator, moment)


def _moments(page: Page, estimator: Estimator, moment: Any) -> None:
    """`moment(k)` shows E[θ̂^k], and returns it with what must be positive."""
    target, found = estimator.target, []
    for order, kind in enumerate(KINDS, 1):
        value, conditions = moment(order)
        found.append(value)
        page.let(_power(estimator, order), page.write(value))
        if order == 1:
            result = neat(value - target)
            page.say("quality.subtract_target", name=estimator.name)
            page.show(equal(estimator.bias_head, page.write(result)))
        else:
            result = neat(value - 2 * target * found[0] + target**2)
            opened = _power(estimator, 2) - 2 * estimator.name * _power(estimator, 1) + estimator.name**2
            page.say("quality.open_square")
            page.define(estimator.mse_head, opened, page.write(result))
        estimator.conclude(kind, result, conditions)


def _summary(page: Page, names: tuple[Name, ...], estimates: Estimates) -> None:
    def cell(result: Result) -> Phrase:
        return result.formula or sentence(f"quality.status_{result.status}")

    results = {name: [page.results[f"{kind}.{name.text}"] for kind in KINDS] for name in names}
    conditions = tuple(dict.fromkeys(c for row in results.values() for result in row for c in result.conditions))
    page.section("result", sentence("page.result"), numbered=False)
    page.say("quality.summary", conditions=conditions)
    header: list[Sentence] = [sentence(f"quality.{column}") for column in ("estimator", "bias_column", "mse_column")]
    page.table(header, [(estimates.hats.get(name, name), *map(cell, row)) for name, row in results.items()])
