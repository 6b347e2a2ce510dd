"""Completing the square: -Aθ²/2 + Bθ + c = -(θ - m)²/(2v) + (c + m²/(2v)), with v = 1/A and m = vB."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from ...algebra.integrals.kernel import like_terms
from ...algebra.rewriting import factored, size
from ...formula import tree as t
from ...formula.context import POSITIVE
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from .factors import Factors
from .integration import Integration

MAX_REST = 14  # symbols in the remainder, beyond which it is left in terms of m and v


def _exponent(factors: Factors) -> Any:
    return sympy.Add(*(coefficient * shape for shape, coefficient in factors.exponent.items()))


def is_quadratic(factors: Factors, name: Name) -> bool:
    """Whether the exponent is a parabola that opens downwards, and is not yet a single square."""
    x = factors.work.page.sympy(name)
    if len(factors.exponent) < 2:
        return False
    terms = like_terms(_exponent(factors), x)
    return {x, x**2} <= set(terms) <= {1, x, x**2} and factors.work.sign(terms[x**2]) == -1


def as_square(factors: Factors, name: Name) -> Factors:
    """What `complete_square` will give, with no step and no name: for looking ahead."""
    page, exponent = factors.work.page, _exponent(factors)
    terms = like_terms(exponent, x := page.sympy(name))
    mean = factored(-terms[x] / (2 * terms[x**2]))
    rest = t.call("exp", page.write(factored(exponent.xreplace({x: mean}))))
    return replace(factors, constant=factors.constant * rest, exponent={(x - mean) ** 2: factored(terms[x**2])})


def complete_square(work: Integration, factors: Factors, name: Name) -> Factors:
    page, x, exponent = work.page, work.page.sympy(name), _exponent(factors)
    terms = like_terms(exponent, x)
    precision, pull, level = -2 * terms[x**2], terms[x], terms.get(1, sympy.S.Zero)
    square = -(page.write(precision) * name**2 / 2) if precision.is_Add else page.write(terms[x**2] * x**2)
    written, in_order = t.add(*factors.terms), tidy(t.add(square, page.write(pull) * name, page.write(level)))
    if set(factors.exponent) == {x, x**2}:
        page.say("evidence.sorted", name=name, quadratic=page.checked(t.equal(written, in_order)).sides[-1])
        written = in_order
    else:
        page.say("evidence.quadratic", name=name)
        page.show(t.equal(written, in_order))
    definitions: list[Relation] = []
    variance = _variance(work, precision, definitions)
    mean = _mean(work, pull, precision, variance, definitions)
    if definitions:
        page.say("evidence.centre", name=name, names=tuple(each.sides[0] for each in definitions))
        page.show(*definitions)
    rest = factored(exponent.xreplace({x: pull / precision}))
    rest = page.write(rest if size(rest) <= MAX_REST else level + mean**2 / (2 * variance))
    completed = replace(factors, exponent={(x - mean) ** 2: -1 / (2 * variance)})
    page.say("evidence.square", name=name)
    page.show(t.equal(written, tidy(t.add(*completed.terms, rest))))
    return replace(completed, constant=factors.constant * t.call("exp", rest))


def _variance(work: Integration, precision: Any, definitions: list[Relation]) -> Any:
    page, variance = work.page, factored(1 / precision)
    if variance.is_Atom or not work.is_free(body := page.write(variance)):
        return variance
    name = work.abbreviate(body, "v", "w", "s", range=POSITIVE)
    definitions.append(work.with_value(name, *[1 / page.write(precision)] * precision.is_Add, body))
    return page.sympy(name)


def _mean(work: Integration, pull: Any, precision: Any, variance: Any, definitions: list[Relation]) -> Any:
    """Where it moves with another parameter, as m + c φ, each coefficient has its own name."""
    page, mean = work.page, factored(pull / precision)

    def named(part: Any, *letters: str) -> Any:
        body = page.write(factored(part / precision))
        if isinstance(body, Name | t.Number):
            return page.sympy(body)
        name = work.abbreviate(body, *letters)
        before: list[Formula] = [page.write(variance) * page.write(part)] if variance.is_Symbol else []
        definitions.append(work.with_value(name, *before, body))
        return page.sympy(name)

    others = [other for name in work.problem.parameters if mean.has(other := page.sympy(name))]
    if not others:
        return named(pull, "m", "c", "u")
    terms = like_terms(pull, others[0])
    if others[1:] or precision.has(*others) or not set(terms) <= {1, others[0]}:
        return mean
    return named(terms.get(1, sympy.S.Zero), "m", "u") + named(terms[others[0]], "c", "k") * others[0]
