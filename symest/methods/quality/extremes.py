"""The distribution of the largest or the smallest observation, and of a sum that is measured from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy

from ...formula.context import POSITIVE, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Derivative, Formula, Name, call, equal, number
from ...narrate.page import Page
from .estimator import Estimator
from .forms import neat
from .generating import argument, confirm, continuous_law, product_of
from .observation import Observation, ends, expectation, total_over, written_total
from .pivots import Core, Pivot, density_head, without_data


@dataclass(frozen=True)
class Extreme:
    """The `max` or `min` of `term`, of which the estimator is `function`. It takes values in `range`.

    The extreme is on the inner side of the value `name` when every observation lies in `event`.
    """

    name: Name
    kind: str
    term: Formula
    function: Any
    range: Range
    event: Range


def extreme(page: Page, estimator: Estimator, observations: list[Observation]) -> Pivot | None:
    """The maximum is at most m when every observation is; the minimum is at least m when every observation is."""
    sample = estimator.orders[0].sample
    observation = next(seen for seen in observations if seen.sample == sample)
    if len(estimator.orders) < len(estimator.statistics) or not observation.is_identical or len(sample.names) > 1:
        return None
    if any(order.sample != sample for order in estimator.orders) or not (found := _extreme(page, estimator)):
        return None
    name, range, u = found.name, found.range, page.fresh("u", "z", "w")
    with page.scope(without_data(page.context)):
        page.declare(Variable(name, range.interior()), Variable(u, found.event))
        density = observation.density.xreplace({observation.variates[0]: page.sympy(u)})
        total = total_over(page, density, page.sympy(u), found.event)
        if total.status != "finite" or total.conditions:
            return None
        chance, size = page.write(neat(total.reduced)), sample.size
        page.say("quality.extreme", hat=estimator.hat, pivot=name, kind=found.kind, term=found.term)
        page.show(equal(written_total(page, page.write(density), u, found.event), chance))
        head, s, outward = density_head(page, name), page.sympy(name), 1 if found.kind == "max" else -1
        page.say("quality.all_of_them", kind=found.kind, size=size, pivot=name, discrete=range.integer)
        if range.integer:
            law = chance**size - page.write(neat(total.reduced.subs(s, s - outward))) ** size
            page.define(head, law)
        else:
            slope = neat(outward * total.reduced.diff(s))
            merged = page.write(neat(observation.size * slope / total.reduced)) * chance**size
            apart = page.write(observation.size * slope) * chance ** (size - 1)
            law = tidy(min(apart, merged, key=lambda formula: len(list(formula.walk())) + 3 * (formula is merged)))
            derivative = Derivative(chance**size, (name,))
            page.define(head, derivative if found.kind == "max" else -derivative, law)
    return Pivot(name, found.function, range, head, law)


def _extreme(page: Page, estimator: Estimator) -> Extreme | None:
    """One order statistic; or on a symmetric support, the largest absolute value."""
    first, name = estimator.orders[0], page.fresh("M", "T", "W")
    (support,), (x,) = first.sample.distribution.support, first.sample.distribution.variates
    s = sympy.Symbol(name.text, real=True)
    if len(estimator.orders) == 1 and first.term == x:
        above, below = replace(support, low=name, low_closed=True), replace(support, high=name, high_closed=True)
        function = estimator.expression.xreplace({page.sympy(first.name): s})
        return Extreme(name, first.kind, x, function, support, below if first.kind == "max" else above)
    signs = {page.sympy(order.name): -1 if order.kind == "min" else 1 for order in estimator.orders}
    function = estimator.expression.xreplace({sympy.Max(*(side * symbol for symbol, side in signs.items())): s})
    shapes = {(order.kind, order.term) for order in estimator.orders}
    if sum(ends(page, support)) != 0 or support.integer or function.has(*signs):
        return None
    if shapes not in ({("min", x), ("max", x)}, {("max", call("abs", x))}):
        return None
    return Extreme(name, "max", call("abs", x), function, replace(support, low=number(0)), Range(-name, name))


def beyond_extreme(page: Page, estimator: Estimator, core: Core, terms: Mapping[Observation, Any]) -> Pivot | None:
    """A sum whose term vanishes at the minimum or maximum m. Given m, the other N - 1 observations are independent."""
    (observation, term), *others = terms.items()
    if others or len(estimator.orders) != 1 or not observation.is_identical or len(observation.variates) > 1:
        return None
    (order,), (x,), (support,) = estimator.orders, observation.variates, observation.sample.distribution.support
    t = argument(page, POSITIVE, "t", "s", "tau")
    m = argument(page, support.interior(), "m", "c", "z")
    rest = replace(support, low=m) if order.kind == "min" else replace(support, high=m)
    u = argument(page, rest.interior(), "u", "z", "w")
    at = {x: page.sympy(u), page.sympy(order.name): page.sympy(m)}
    term, density = term.xreplace(at), observation.density.xreplace(at)
    if support.integer or order.term != page.write(x) or sympy.expand(term.subs(page.sympy(u), page.sympy(m))) != 0:
        return None
    integrands = sympy.exp(-page.sympy(t) * term) * density, density
    top, bottom = (total_over(page, integrand, page.sympy(u), rest).reduced for integrand in integrands)
    mean = None if top is None or bottom is None else neat(sympy.expand((top / bottom).rewrite(sympy.exp)))
    factors = [(mean, observation.size - 1)]
    if mean is None or mean.has(page.sympy(m)) or not (law := continuous_law(page, core, factors, t)):
        return None
    core.introduce(page, estimator)
    page.say("quality.given_extreme", order=equal(order.name, m), m=m, t=-t, pivot=core.name)
    above, below = (written_total(page, page.write(integrand), u, rest) for integrand in integrands)
    page.show(equal(above / below, page.write(mean)))
    page.say("quality.free_of_extreme", m=m, others=observation.sample.size - 1)
    whole, kernel = page.write(product_of(factors)), call("exp", -t * core.name)
    page.cite("independence", equal(expectation(kernel), whole))
    return confirm(page, *law, kernel, whole)
