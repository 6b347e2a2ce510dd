"""The distribution of the one random quantity of which an estimator is a function."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import sympy

from ...algebra.signs import sign
from ...formula.context import POSITIVE, Law, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import INFINITY, Derivative, Fold, Formula, Integral, Moment, Name, call, chain, equal, mul, number
from ..page import Page
from .deviations import Deviations
from .estimator import Estimator
from .observation import Observation, ends, is_closed, neat, total_over


@dataclass(frozen=True)
class Pivot:
    """The estimator is `function` of the quantity `name`, whose density on `range` is `density`."""

    name: Name
    function: Any
    range: Range
    density: Formula

    def distribute(self, page: Page, estimator: Estimator) -> None:
        """From here on the pivot is a random variable in its own right, and no longer a function of the data."""
        page.declare(Variable(self.name, self.range, "observed"))
        page.context = replace(page.context, laws=(), assumptions=_free_of_data(page, estimator))
        page.context = page.context.distribute(Law(self.name, self.range, self.density))
        page.let(estimator.hat, page.write(self.function))


def _free_of_data(page: Page, estimator: Estimator) -> tuple[Any, ...]:
    random = {text for text, variable in page.context.variables.items() if variable.role == "observed"}
    return tuple(fact for fact in page.context.assumptions if not page.context.dependencies(fact) & random)


@dataclass(frozen=True)
class Core:
    """The smallest part of an estimator that holds all of its randomness, in statistics and in raw sums."""

    expression: Any
    opened: Any
    name: Name
    function: Any

    def introduce(self, page: Page, estimator: Estimator) -> None:
        if self.expression.is_Symbol:
            page.say("quality.function_of", hat=estimator.hat, pivot=self.name)
            return
        page.say("quality.name_pivot", hat=estimator.hat)
        page.let(self.name, page.write(self.expression))
        relation = equal(estimator.hat, page.write(self.function))
        page.show(relation, beside=[equal(self.name, page.write(self.expression))])


def core_of(page: Page, estimator: Estimator, deviations: Deviations) -> Core:
    symbols = [page.sympy(statistic.name) for statistic in estimator.statistics]
    part = estimator.expression
    while not part.is_Symbol and len(random := [arg for arg in part.args if arg.has(*symbols)]) == 1:
        if part.is_Add and part != estimator.expression and part.is_polynomial(*symbols):
            break
        part = random[0]
    if len(symbols) == 1 and part.diff(symbols[0]).has(symbols[0]):
        part = symbols[0]
    if part.is_Mul:
        part = part.as_independent(*symbols, as_Add=False)[1]
    flip = -1 if sign(part, page.context).nonpositive else 1
    name = page.write(part) if part.is_Symbol and flip == 1 else page.fresh("T", "W", "U", "V")
    assert isinstance(name, Name)
    function = estimator.expression.subs(part, flip * sympy.Symbol(name.text, positive=True))
    return Core(flip * part, flip * deviations.design.opened(page.write(part)), name, function)


def summands(core: Core, deviations: Deviations) -> dict[Observation, Any] | None:
    """What one observation of each sample adds to the core, if that is a plain sum."""
    sums = deviations.random_sums(core.opened)
    found: dict[Observation, Any] = {}
    for symbol in sums:
        slope, term = sympy.cancel(core.opened.diff(symbol)), deviations.design.raw[symbol].term
        observation, *others = deviations.owners(term)
        if others or slope.has(*sums):
            return None
        found[observation] = found.get(observation, 0) + slope * term
    if found:
        first = next(iter(found))
        found[first] += sympy.cancel(core.opened.xreplace(dict.fromkeys(sums, 0)) / first.size)
    return found or None


def argument(page: Page) -> Name:
    t = page.fresh("t", "s", "tau")
    page.declare(Variable(t, POSITIVE))
    return t


def transform(page: Page, core: Core, terms: dict[Observation, Any], t: Name) -> Any:
    """E[exp(-t T)] from the same for each observation, or None if that has no closed form free of n."""
    exponent = -page.sympy(t)
    means = {observation: observation.mean(sympy.exp(exponent * term)) for observation, term in terms.items()}
    if not all(is_closed(mean) and not mean.has(observation.index) for observation, mean in means.items()):
        return None
    return means


def show_transform(
    page: Page, core: Core, terms: dict[Observation, Any], means: dict[Observation, Any], t: Name
) -> Formula:
    for observation, term in terms.items():
        page.say("quality.transform", t=t, pivot=core.name)
        observation.show_means([sympy.exp(-page.sympy(t) * term)])
    whole = mul(*(page.write(mean) ** seen.sample.size for seen, mean in means.items()))
    page.say("quality.transforms_multiply")
    page.cite("independence", equal(Moment("E", (call("exp", -t * core.name),)), whole))
    return whole


def gamma_form(page: Page, factors: list[tuple[Any, Any]], t: Name) -> tuple[Any, Any] | None:
    """The shape a and the rate b for which Π mean^count is (1 + t/b)^(-a): its logarithm has slope -a/(b + t)."""
    s = page.sympy(t)
    slope = sympy.Add(*(count * sympy.powsimp(sympy.expand_mul(mean.diff(s) / mean)) for mean, count in factors))
    line = sympy.cancel(-1 / slope)
    if not line.is_polynomial(s) or sympy.degree(line, s) != 1:
        return None
    shape = neat(1 / line.diff(s))
    rate = neat(line.subs(s, 0) * shape)
    return (shape, rate) if sign(rate, page.context).positive else None


def gamma_pivot(page: Page, core: Core, shape: Any, rate: Any) -> Pivot:
    a, b, name = page.write(shape), page.write(rate), core.name
    constant = b**a / call("gamma", a)
    density = constant * name ** page.write(shape - 1) * call("exp", page.write(-rate * page.sympy(name)))
    return Pivot(name, core.function, POSITIVE, tidy(density))


def recognise_gamma(page: Page, core: Core, whole: Formula, form: tuple[Any, Any], t: Name) -> Pivot:
    pivot = gamma_pivot(page, core, *form)
    page.say("quality.is_gamma", shape=page.write(form[0]), rate=page.write(form[1]), pivot=core.name)
    integral = Integral(call("exp", -t * core.name) * pivot.density, core.name, number(0), INFINITY)
    with page.scope(page.context.assume(chain(page.write(form[0]), ">", 0))):
        page.show(equal(integral, whole))
    return pivot


def beyond_extreme(page: Page, estimator: Estimator, core: Core, terms: dict[Observation, Any]) -> Pivot | None:
    """A sum whose term vanishes at the minimum or maximum m. Given m, the other N - 1 observations are independent."""
    (observation, term), *others = terms.items()
    if others or len(estimator.orders) != 1 or not observation.is_identical or len(observation.variates) > 1:
        return None
    (order,), (x,), (support,) = estimator.orders, observation.variates, observation.sample.distribution.support
    t, m, u = argument(page), page.fresh("m", "c", "z"), page.fresh("u", "z", "w")
    page.declare(Variable(m, support.interior()))
    rest = replace(support, low=m) if order.kind == "min" else replace(support, high=m)
    page.declare(Variable(u, rest.interior()))
    at = {x: page.sympy(u), page.sympy(order.name): page.sympy(m)}
    term, density = term.xreplace(at), observation.density.xreplace(at)
    if support.integer or sympy.expand(term.subs(page.sympy(u), page.sympy(m))) != 0:
        return None
    integrands = sympy.exp(-page.sympy(t) * term) * density, density
    top, bottom = (total_over(page, integrand, page.sympy(u), rest).reduced for integrand in integrands)
    mean = None if top is None or bottom is None else neat(sympy.powsimp(sympy.expand(top / bottom), force=True))
    if mean is None or mean.has(page.sympy(m)) or not (form := gamma_form(page, [(mean, observation.size - 1)], t)):
        return None
    core.introduce(page, estimator)
    page.say(
        "quality.given_extreme", order=equal(order.name, m), m=m, t=t, pivot=core.name, size=observation.sample.size
    )
    integrals = [Integral(page.write(f), u, *map(page.write, ends(page, rest))) for f in integrands]
    page.show(equal(integrals[0] / integrals[1], page.write(mean)))
    page.say("quality.free_of_extreme", m=m)
    whole = page.write(mean) ** (observation.sample.size - 1)
    page.cite("independence", equal(Moment("E", (call("exp", -t * core.name),)), whole))
    return recognise_gamma(page, core, whole, form, t)


def chi_squared(page: Page, estimator: Estimator, core: Core, deviations: Deviations) -> Pivot | None:
    """A quadratic form s zᵀ(I - P)z in standard normal deviations z, where P is a projection."""
    raw = deviations.random_sums(core.opened)
    if estimator.orders or not core.opened.is_polynomial(*raw) or sympy.Poly(core.opened, *raw).total_degree() > 2:
        return None
    form = sympy.cancel(deviations.centred(core.opened))
    sums = {symbol: deviations.design.raw[symbol].term for symbol in deviations.random_sums(form)}
    used = deviations.used(sympy.Tuple(*sums.values()))
    linear = [s for s, term in sums.items() if sympy.total_degree(term, *(d.symbol for d in used)) == 1]
    squares = sympy.Add(*(form.diff(s) * term for s, term in sums.items() if s not in linear))
    scales = {sympy.cancel(squares.diff(d.symbol, 2) * deviations.of_one(d.symbol**2) / 2) for d in used}
    if len(scales) != 1 or len({d.observation for d in used}) < len(used) or not all(map(_is_normal, used)):
        return None
    (scale,) = scales
    weights = -sympy.hessian(form, linear) / 2 if linear else sympy.zeros(0)
    covariance = sympy.Matrix(len(linear), len(linear), lambda j, k: deviations.of_sums(linear[j] * linear[k]))
    projection = (weights * covariance / scale).applyfunc(sympy.cancel)
    vector = sympy.Matrix(len(linear), 1, linear)
    remainder = form - sum(form.diff(s) * s for s in sums if s not in linear) + sum(vector.T * weights * vector)
    if scale.has(sympy.Indexed, *sums) or sympy.cancel(remainder) != 0 or not sign(scale, page.context).positive:
        return None
    if not (projection * weights - weights).applyfunc(sympy.cancel).is_zero_matrix:
        return None
    rank = sympy.cancel(projection.trace())
    freedom = sum(d.observation.size for d in used) - rank
    core.introduce(page, estimator)
    pivot = gamma_pivot(page, core, freedom / 2, 1 / (2 * scale))
    quantities = tuple(page.write(deviation.quantity) for deviation in used)
    page.say("quality.cochran", pivot=core.name, scale=page.write(scale), normal=quantities, fitted=int(rank))
    page.say("quality.degrees", scaled=core.name / page.write(scale), freedom=page.write(freedom), pivot=core.name)
    page.cite("cochran", equal(page.fresh("f", "g", "h")(core.name), pivot.density), chain(core.name, ">", 0))
    page.assume(chain(page.write(freedom), ">", 0))
    return pivot


def _is_normal(deviation: Any) -> bool:
    """The logarithm of a normal moment generating function is quadratic."""
    t = sympy.Dummy(real=True)
    mean = deviation.observation.mean(sympy.exp(t * deviation.quantity))
    return is_closed(mean) and sympy.cancel(sympy.powsimp(mean.diff(t) / mean).diff(t, 2)) == 0


def extreme(page: Page, estimator: Estimator, observations: list[Observation]) -> Pivot | None:
    """The maximum is at most m when every observation is; the minimum is above m when every observation is."""
    sample = estimator.orders[0].sample
    observation = next(seen for seen in observations if seen.sample == sample)
    if len(estimator.orders) < len(estimator.statistics) or not observation.is_identical or len(sample.names) > 1:
        return None
    (support,), (x,) = sample.distribution.support, sample.distribution.variates
    u = page.fresh("u", "z", "w")
    if (found := _event(page, estimator, support, x)) is None:
        return None
    name, function, range, event, kind, term = found
    with page.scope():
        page.declare(Variable(name, range if range.integer else range.interior()), Variable(u, event))
        page.context = replace(page.context, assumptions=_free_of_data(page, estimator))
        density = observation.density.xreplace({observation.variates[0]: page.sympy(u)})
        total = total_over(page, density, page.sympy(u), event)
        if total.status != "finite" or total.conditions:
            return None
        chance, size = page.write(neat(total.reduced)), sample.size
        page.say("quality.extreme", hat=estimator.hat, pivot=name, kind=kind, term=term, discrete=range.integer)
        low, high = map(page.write, ends(page, event))
        written = page.write(density)
        page.show(
            equal(Fold("sum", written, u, low, high) if range.integer else Integral(written, u, low, high), chance)
        )
        head, s = page.fresh("f", "g", "h")(name), page.sympy(name)
        page.say("quality.all_of_them", kind=kind, size=size, discrete=range.integer)
        if range.integer:
            step = -1 if kind == "max" else 1
            law = chance**size - page.write(neat(total.reduced.subs(s, s + step))) ** size
            page.define(head, law)
        else:
            slope = neat(total.reduced.diff(s) * (1 if kind == "max" else -1))
            law = tidy(page.write(observation.size * slope) * chance ** (size - 1))
            derivative = Derivative(chance**size, (name,))
            page.define(head, derivative if kind == "max" else -derivative, law)
    return Pivot(name, function, range, law)


def _event(page: Page, estimator: Estimator, support: Range, x: Formula) -> tuple[Any, ...] | None:
    """The pivot, the estimator in terms of it, its range, and where one observation lies if it is on the inner side."""
    orders = {order.kind: order for order in estimator.orders}
    name = page.fresh("M", "T", "W")
    s = sympy.Symbol(name.text, real=True)
    low, high = ends(page, support)
    if len(estimator.orders) == 1 and (order := estimator.orders[0]).term == x:
        event = (
            replace(support, high=name, high_closed=True)
            if "max" in orders
            else replace(support, low=name, low_closed=True)
        )
        return name, estimator.expression.xreplace({page.sympy(order.name): s}), support, event, order.kind, x
    size = {page.sympy(order.name): -s if order.kind == "min" else s for order in estimator.orders}
    largest = sympy.Max(*(symbol * side / s for symbol, side in size.items()))
    if (
        low + high == 0
        and not support.integer
        and estimator.expression.xreplace({largest: s}).free_symbols.isdisjoint(size)
    ):
        if len(size) == 2 or estimator.orders[0].term == call("abs", x) and "max" in orders:
            range = replace(support, low=number(0))
            return name, estimator.expression.xreplace({largest: s}), range, Range(-name, name), "max", call("abs", x)
    return None
