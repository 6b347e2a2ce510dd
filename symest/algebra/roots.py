"""Where an expression changes sign: its factors of known sign are set aside, and what is left is solved."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import sympy
from sympy import Expr

from ..frozen import frozen
from ..rules import NoMatch
from .asymptotes import towards
from .inverses import undone
from .rewriting import differentiated, expanded, factored, gathered, powers, scaled, shortest, size
from .signs import Facts
from .sums import Summation

MAX_DEGREE = 48
ROOT_ACCURACY = sympy.Rational(1, 10**45)


@frozen
class Cleared:
    """`expression · multiplier = constant · Π zeros / Π poles`, where the multiplier and the constant are positive.

    `zeros` and `poles` map the factors of unknown sign to their multiplicities; `sign` belongs to the product.
    `singular` has every factor of the denominator.
    """

    multiplier: Any
    constant: Any
    sign: int
    zeros: dict[Any, int]
    poles: dict[Any, int]
    singular: tuple[Any, ...]

    @property
    def numerator(self) -> Any:
        return self.sign * sympy.Mul(*(factor**power for factor, power in self.zeros.items()))


def cleared(expression: Any, facts: Facts, x: Any = None) -> Cleared:
    multiplier, constant, sign = sympy.S.One, sympy.S.One, 1
    zeros, poles, singular = {}, {}, []
    for base, exponent in powers(factored(expression)):
        singular += [base] * bool(exponent < 0)
        if known := facts.sign(base**exponent).strict:
            sign *= known
            size = (-base) ** exponent if exponent.is_Integer and facts.sign(base).negative else known * base**exponent
            if exponent < 0 or x is not None and base.has(x):
                multiplier = scaled(multiplier, 1 / size)
            else:
                multiplier, constant = scaled(multiplier, sympy.denom(size)), constant * sympy.numer(size)
        elif exponent > 0:
            zeros[base ** sympy.Rational(1, exponent.q)] = exponent.p
        else:
            poles[base ** sympy.Rational(1, exponent.q)] = -exponent.p
    return Cleared(multiplier, constant, sign, zeros, poles, tuple(singular))


def opened(expression: Any, x: Any) -> Any:
    """With x taken out of each sum over a sample that lets it out."""

    def open_sum(total: Any) -> Any:
        index, low, high = total.limits[0]
        if (terms := Summation((index,), frozenset([x.name])).separate(total.function)) is None:
            return total
        return sympy.Add(*(c * (high - low + 1 if t == 1 else sympy.Sum(t, *total.limits)) for t, c in terms.items()))

    return expression.replace(lambda node: isinstance(node, sympy.Sum) and node.has(x), open_sum)


@frozen
class Scale:
    """A function u of x, such as x, exp(x) or x^k, that rises (`direction` 1) or falls (-1) strictly."""

    x: Any
    u: Any
    direction: int

    def at(self, end: Any, facts: Facts) -> Any:
        return towards(self.u, self.x, end, facts)

    def inverse(self, value: Any) -> Any:
        """The x at which u has this value, which must lie in u's range."""
        return undone(self.u, self.x, value)


def _is_invertible(u: Expr, x: Expr) -> bool:
    with suppress(NoMatch):
        return u.count(x) == 1 and undone(u, x, x) is not None
    return False


def polynomials(expressions: Iterable[Any], x: Any, facts: Facts) -> tuple[Scale, list[list[Any]]] | None:
    """One scale u in which each expression is a polynomial, and their coefficients from the constant upwards."""
    tables = [_by_power(expression, x) for expression in expressions]
    parts = {part: _as_power(part, x) for table in tables for part in table if part != 1}
    if len({base for base, _ in parts.values()}) > 1:
        return None
    base, unit = parts[next(sympy.ordered(parts))] if parts else (x, sympy.S.One)
    ratios = {part: sympy.cancel(exponent / unit) for part, (_, exponent) in parts.items()}
    if not all(ratio.is_Rational and ratio > 0 for ratio in ratios.values()):
        return None
    step = sympy.Rational(1, math.lcm(*(ratio.q for ratio in ratios.values())))
    if base is not sympy.E and (unit * step).is_Integer and not facts.sign(base).positive:
        step = 1 / unit  # x² does not rise on the whole line
    u, degrees = base ** (unit * step), {part: int(ratio / step) for part, ratio in ratios.items()} | {sympy.S.One: 0}
    if not _is_invertible(u, x) or max(degrees.values()) > MAX_DEGREE:
        return None
    bases = [node.base for node in u.atoms(sympy.Pow) if node.base.has(x) and node.exp != -1]
    if not all(facts.sign(base).positive for base in bases) or not (
        direction := facts.sign(differentiated(u, x)).strict
    ):
        return None
    return Scale(x, u, direction), [_coefficients(table, degrees) for table in tables]


def _by_power(expression: Any, x: Any) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for term in sympy.Add.make_args(expanded(expression)):
        coefficient, part = term.as_independent(x, as_Add=False)
        part = sympy.powsimp(part) if part.is_Mul else part
        table[part] = table.get(part, 0) + coefficient
    return {part: coefficient for part, coefficient in table.items() if coefficient != 0}


def _as_power(part: Any, x: Any) -> tuple[Any, Any]:
    base, exponent = part.as_base_exp()
    return (base, exponent) if not (base.has(x) and exponent.has(x)) else (part, sympy.S.One)


def _coefficients(table: dict[Any, Any], degrees: dict[Any, int]) -> list[Any]:
    found = [sympy.S.Zero] * (max((degrees[part] for part in table), default=0) + 1)
    for part, coefficient in table.items():
        found[degrees[part]] += coefficient
    return found


def value_at(coefficients: list[Any], u: Any) -> Any:
    """The polynomial at u, or at ±∞ something of the same sign."""
    if u in (sympy.oo, -sympy.oo):
        return coefficients[-1] * sympy.sign(u) ** (len(coefficients) - 1)
    return sympy.Add(*(coefficient * u**power for power, coefficient in enumerate(coefficients)))


def discriminant(coefficients: list[Any]) -> Any:
    c, b, a = coefficients
    return shortest(b * b - 4 * a * c)


def roots(coefficients: list[Any], *sources: Any) -> list[Any]:
    """Of a line; or of a quadratic with a positive discriminant, first the root at which it falls."""
    if len(coefficients) == 2:
        return [shortest(factored(-coefficients[0] / coefficients[1]), *sources)]
    forms, lead = [coefficients], coefficients[2]
    if (lead.is_positive or lead.is_negative) and not expanded(coefficients[1] / lead).is_Add:
        forms.append([expanded(coefficient / abs(lead)) for coefficient in coefficients])
    return min(map(_quadratic_formula, forms), key=lambda pair: size(pair[0]))


def _quadratic_formula(coefficients: list[Any]) -> list[Any]:
    c, b, a = coefficients
    radical = sympy.sqrt(min(gathered(discriminant(coefficients)), expanded(b * b - 4 * a * c), key=size))
    return [gathered((-b + side * radical) / (2 * a)) for side in (-1, 1)]


def real_roots(coefficients: list[Any]) -> list[Any]:
    """Of a polynomial with rational coefficients: every real root, isolated exactly and then to 45 places."""
    intervals = sympy.Poly(coefficients[::-1], sympy.Symbol("u")).intervals(eps=ROOT_ACCURACY, fast=True)
    return [(low + high) / 2 for (low, high), _ in intervals]
