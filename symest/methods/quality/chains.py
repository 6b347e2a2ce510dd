"""Expectations over a chain that starts from its first observation.

A function g of the state for which E[g(x_t) | x_(t-1)] = r g(x_(t-1)) has E[g(x_t)] = r^(t-1) g(x_1). The polynomials
of this kind are found degree by degree, and the information is written in them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sympy

from ...algebra.signs import sign
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Relation, equal, free_names, substitute
from ...kernel.facts import Undecided
from ...model.problem import Sample
from ...narrate.page import Page
from .forms import exceeds, is_closed, neat, size
from .observation import Observation, ends, expectation

MAX_DEGREE = 2


def with_past_known(page: Page, sample: Sample) -> Sample:
    """The sample with the previous observation as a covariate."""
    (x, *others), distribution = sample.names, sample.distribution
    assert distribution.density is not None
    previous, past = x[sample.index - 1], page.fresh("z", "w", "r")
    density = substitute(distribution.density, {previous: past[sample.index]})
    columns = {text for text in free_names(density) if text in page.context.variables}
    bounds = t.Listing(tuple(end for range in distribution.support for end in range.formulas))
    if others or sample.first != 2 or distribution.table or x.text in free_names(bounds):
        raise Undecided(sentence("quality.other_chain"))
    if any(page.context.variables[text].length for text in columns - {x.text}):
        raise Undecided(sentence("quality.other_chain"))
    page.say("quality.given_past", x=x[sample.index], past=equal(past[sample.index], previous))
    page.declare(replace(page.context.variables[x.text], name=past, role="covariate"))
    return replace(sample, distribution=replace(distribution, density=density))


def over_chain(
    page: Page, observation: Observation, head: Formula, matrix: Any
) -> tuple[Formula, Any, tuple[Relation, ...]]:
    """The sum over the chain of the expectations of `matrix`: as written, for SymPy, and with what it assumes."""
    sample, (x,) = observation.sample, observation.variates
    z, *_ = observation.density.atoms(sympy.Indexed) - {x} or [sympy.Dummy()]
    if observation.is_discrete and ends(page, sample.distribution.support[0]) == (0, 1):
        matrix = (matrix.subs(z, 0) * (1 - z) + matrix.subs(z, 1) * z).applyfunc(neat)
    if not all(entry.is_polynomial(z) for entry in matrix):
        raise Undecided(sentence("quality.other_chain"))
    modes = _modes(observation, z, max(sympy.degree(entry, z) for entry in matrix))
    weights = {entry: _weights(entry, modes, z) for entry in matrix}
    moving = {g: rate for g, rate in modes.items() if g != 1 and any(weight[g] != 0 for weight in weights.values())}
    conditions = _show_modes(page, observation, z, moving) if moving else ()

    def combined(factor: Callable[[Any], Any]) -> Any:
        starts = {g: g.subs(z, x.base[1]) * factor(rate) for g, rate in modes.items()}
        return matrix.applyfunc(lambda entry: sympy.Add(*(_over(w) * starts[g] for g, w in weights[entry].items())))

    steps = observation.size - 1
    means = combined(lambda rate: rate ** (observation.index - 2))
    totals = combined(lambda rate: steps if rate == 1 else (1 - rate**steps) / (1 - rate))
    page.let(expectation(head), page.write(means if len(means) > 1 else means[0]))
    return t.Fold("sum", expectation(head), sample.index, t.number(2), sample.size), totals, conditions


def _show_modes(page: Page, observation: Observation, z: Any, modes: dict[Any, Any]) -> tuple[Relation, ...]:
    """Returns what must not vanish."""
    (x,), steps = observation.variates, observation.index - 2
    divisors = {factor for g, rate in modes.items() for factor in _divisors(g, 1 / (1 - rate))}
    open_ = (divisor for divisor in sympy.ordered(divisors) if not sign(divisor, page.context).nonzero)
    conditions = tuple(Relation(exceeds(page, divisor).sides, ("!=",)) for divisor in open_)
    page.assume(*conditions)
    observation.distribute()
    page.say("quality.modes", past=page.write(z), conditions=conditions, several=len(modes) > 1)
    images = {page.write(g.subs(z, x)): page.write(rate) * page.write(g) for g, rate in modes.items()}
    page.show(*(equal(expectation(g), image) for g, image in images.items()))
    page.say("quality.iterate", first=page.write(x.base[1]))
    means = {page.write(g): page.write(rate**steps) * page.write(g.subs(z, x.base[1])) for g, rate in modes.items()}
    page.cite("markov", *(equal(expectation(g), mean) for g, mean in means.items()))
    return conditions


def _over(ratio: Any) -> Any:
    """With 1 - φ² in the denominator, and not (φ - 1)(φ + 1)."""
    top, bottom = sympy.fraction(sympy.factor(ratio))
    outer, inner = sympy.sift(sympy.Mul.make_args(bottom), lambda factor: not factor.is_Add, binary=True)
    opened = min(sympy.expand(sympy.Mul(*inner)), sympy.Mul(*inner), key=size)
    side = -1 if opened.as_coeff_Add()[0] < 0 else 1
    return side * top / sympy.Mul(*outer) / (side * opened)


def _modes(observation: Observation, z: Any, degree: int) -> dict[Any, Any]:
    """For each degree, the monic polynomial g in z that a step multiplies by a constant, with that constant."""
    (x,), modes = observation.variates, {sympy.S.One: sympy.S.One}
    for k in range(1, degree + 1):
        image = observation.mean(x**k)
        if k > MAX_DEGREE or not is_closed(image) or not image.is_polynomial(z) or sympy.degree(image, z) > k:
            raise Undecided(sentence("quality.other_chain"))
        rate = neat(sympy.expand(image).coeff(z, k))
        if any(sympy.expand(rate - lower) == 0 for lower in modes.values()):
            raise Undecided(sentence("quality.other_chain"))
        weights = _weights(image - rate * z**k, modes, z)
        mode = z**k + sympy.Add(*(weights[g] / (rate - lower) * g for g, lower in modes.items()))
        modes[sympy.Add(*(_over(c) * z**j for (j,), c in sympy.Poly(mode, z).terms()))] = rate
    return modes


def _weights(polynomial: Any, modes: dict[Any, Any], z: Any) -> dict[Any, Any]:
    """The coefficients of the polynomial in the modes."""
    weights = {}
    for k, g in reversed(list(enumerate(modes))):
        weights[g] = neat(sympy.Poly(polynomial, z).nth(k))
        polynomial = polynomial - weights[g] * g
    return weights


def _divisors(*expressions: Any) -> list[Any]:
    denominators = (sympy.denom(sympy.together(expression)) for expression in expressions)
    return [factor for denominator in denominators for factor, _ in sympy.factor_list(denominator)[1]]
