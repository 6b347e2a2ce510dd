"""A function of one sum of independent terms, through the sum's generating function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from ...algebra.signs import sign
from ...derivation import Sentence, sentence
from ...formula.context import POSITIVE, REALS, Range, Variable, integers
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, call, chain, equal, number
from ...kernel.facts import Undecided
from ...narrate.page import Page
from .estimator import Estimator
from .forms import is_closed, neat
from .observation import Observation, expectation, written_total
from .pivots import Core, Pivot, density_head, without_data

Summands = Mapping[Observation, Any]
Factors = Iterable[tuple[Any, Any]]  # each generating function, with the number of terms that have it


def of_sum(page: Page, estimator: Estimator, core: Core, terms: Summands) -> bool:
    """False, with nothing written, if the sum's distribution is not found."""
    growth = sympy.cancel(sympy.powsimp(core.function.diff(core.symbol) / core.function))
    if not growth.has(core.symbol):
        return _exponential(page, estimator, core, terms, growth)
    counts = all(observation.is_discrete for observation in terms)
    pivot = (_of_counts if counts else _of_measurements)(page, estimator, core, terms)
    if pivot is not None:
        pivot.average(page, estimator)
    return pivot is not None


def _factors(kernels: Summands) -> list[tuple[Any, Any]] | None:
    """None unless each kernel has a mean in closed form that is the same for all observations of its sample."""
    means = {observation: observation.mean(kernel) for observation, kernel in kernels.items()}
    if all(is_closed(mean) and not mean.has(observation.index) for observation, mean in means.items()):
        return [(mean, observation.size) for observation, mean in means.items()]
    return None


def product_of(factors: Factors) -> Any:
    """Π mean^count, with an exponent multiplied out."""
    powers = (sympy.exp(neat(count * mean.exp)) if mean.func is sympy.exp else mean**count for mean, count in factors)
    return sympy.powsimp(sympy.Mul(*powers), combine="exp")


def _multiply(page: Page, kernels: Summands, factors: Factors, head: Formula, constant: Any = 1) -> Formula:
    for observation, kernel in kernels.items():
        observation.assume_conditions()
        observation.show_means([kernel])
    whole = page.write(constant * product_of(factors))
    page.say("quality.factors_multiply")
    page.cite("independence", equal(head, whole))
    return whole


def _exponential(page: Page, estimator: Estimator, core: Core, terms: Summands, growth: Any) -> bool:
    """E[exp(c Σ u_n)] = Π E[exp(c u_n)]."""
    kernels = {k: {seen: sympy.exp(sympy.expand(k * growth * term)) for seen, term in terms.items()} for k in (1, 2)}
    if _factors(kernels[1]) is None:
        return False

    def moment(order: int) -> tuple[Any, tuple[Any, ...]]:
        if (factors := _factors(kernels[order])) is None:
            raise Undecided(sentence("quality.no_route", hat=estimator.hat))
        constant = core.function.subs(core.symbol, 0) ** order
        page.say("quality.product_of_factors", hat=estimator.hat, first=order == 1)
        _multiply(page, kernels[order], factors, estimator.power(order), constant)
        return constant * product_of(factors), tuple(condition for seen in terms for condition in seen.conditions)

    estimator.from_moments(moment)
    return True


def argument(page: Page, range: Range, *letters: str) -> Name:
    name = page.fresh(*letters)
    page.declare(Variable(name, range))
    return name


def _slope(factors: Factors, s: Any) -> Any:
    """The derivative of the logarithm of the product."""
    slopes = (count * sympy.powsimp(sympy.expand_mul(mean.diff(s) / mean)) for mean, count in factors)
    return sympy.cancel(sympy.Add(*slopes))


def _is_line(expression: Any, s: Any) -> bool:
    return bool(expression.is_polynomial(s) and sympy.degree(expression, s) <= 1)


def _of_measurements(page: Page, estimator: Estimator, core: Core, terms: Summands) -> Pivot | None:
    t = argument(page, POSITIVE, "t", "s", "tau")
    kernels = {observation: sympy.exp(-page.sympy(t) * term) for observation, term in terms.items()}
    factors = _factors(kernels)
    if not factors or any(observation.conditions for observation in terms):
        return None
    if not (pivot := continuous_law(page, core, factors, t)):
        return None
    core.introduce(page, estimator)
    page.say("quality.transform", t=-t, pivot=core.name, condition=chain(t, ">", 0))
    whole = _multiply(page, kernels, factors, expectation(call("exp", -t * core.name)))
    return confirm(page, *pivot, call("exp", -t * core.name), whole)


def continuous_law(page: Page, core: Core, factors: Factors, t: Name) -> tuple[Pivot, Sentence] | None:
    """The distribution with this generating function at -t, and the sentence that names it.

    The logarithm of (1 + t/b)^(-a) has the slope -a/(b + t), and that of exp(-m t + v t²/2) has the slope v t - m.
    """
    s, name = page.sympy(t), core.name
    slope, head = _slope(factors, s), density_head(page, name)
    if _is_line(slope, s):
        mean, variance = page.write(neat(-slope.subs(s, 0))), neat(slope.diff(s))
        top, bottom = sympy.fraction(variance)
        exponent = -(page.write(bottom) * tidy(name - mean) ** 2 / page.write(2 * top))
        density = page.write(1 / sympy.sqrt(2 * sympy.pi * variance)) * call("exp", exponent)
        named = sentence("quality.is_normal", mean=mean, variance=page.write(variance), pivot=name)
        return Pivot(name, core.function, REALS, head, tidy(density)), named
    if not _is_line(line := sympy.cancel(-1 / slope), s):
        return None
    shape = neat(1 / line.diff(s))
    rate = neat(line.subs(s, 0) * shape)
    if not sign(rate, page.context).positive:
        return None
    conditions = () if sign(shape, page.context).positive else (shape,)
    named = sentence("quality.is_gamma", shape=page.write(shape), rate=page.write(rate), pivot=name)
    return Pivot(name, core.function, POSITIVE, head, gamma_density(page, name, shape, rate), conditions), named


def gamma_density(page: Page, name: Name, shape: Any, rate: Any) -> Formula:
    (top, bottom), a = map(page.write, sympy.fraction(rate)), page.write(shape)
    constant = tidy(top**a) / tidy(bottom**a * call("gamma", a))
    return tidy(constant * name ** page.write(shape - 1) * call("exp", -(top * name / bottom)))


def confirm(page: Page, pivot: Pivot, named: Sentence, kernel: Formula, whole: Formula) -> Pivot:
    """A generating function determines its distribution."""
    page.say(named.key, **named.slots)
    with page.scope(without_data(page.context).declare(Variable(pivot.name, pivot.range))):
        page.assume(*(chain(page.write(condition), ">", 0) for condition in pivot.conditions))
        page.define(pivot.head, pivot.density, beside=filter(None, [pivot.range.relation(pivot.name)]))
        page.say("quality.confirm", discrete=pivot.range.integer)
        page.show(equal(written_total(page, kernel * pivot.head, pivot.name, pivot.range), whole))
    return pivot


def _of_counts(page: Page, estimator: Estimator, core: Core, terms: Summands) -> Pivot | None:
    """If G'/G = c/(1 - a z), then G is G(0) exp(c z) or G(0) (1 - a z)^(-c/a), whose coefficients are known."""
    z = argument(page, Range(number(0), number(1)), "z", "t", "s")
    s, name = page.sympy(z), core.name
    kernels = {observation: s**term for observation, term in terms.items()}
    factors = _factors(kernels)
    if not factors or any(seen.conditions for seen in terms) or not _is_line(line := 1 / _slope(factors, s), s):
        return None
    if line.subs(s, 0) == 0:
        return None
    c = neat(1 / line.subs(s, 0))
    a = neat(-line.diff(s) * c)
    side = sign(a, page.context)
    if side.zero:
        mean = page.write(c)
        range, law = integers(0), mean**name * call("exp", page.write(-c)) / call("factorial", name)
    elif side.positive:
        r, q = page.write(neat(c / a)), page.write(a)
        range, law = integers(0), call("binomial", name + r - 1, name) * page.write(neat(1 - a)) ** r * q**name
    elif side.negative:
        n, p, q = (page.write(neat(each)) for each in (-c / a, -a / (1 - a), 1 / (1 - a)))
        range, law = integers(0, n), call("binomial", n, name) * p**name * q ** (n - name)
    else:
        return None
    core.introduce(page, estimator)
    page.say("quality.generating", z=z, pivot=name, condition=chain(0, "<", z, "<", 1))
    whole = _multiply(page, kernels, factors, expectation(z**name))
    named = sentence("quality.coefficient", power=z**name, pivot=name, exponential=side.zero)
    return confirm(page, Pivot(name, core.function, range, density_head(page, name), tidy(law)), named, z**name, whole)
