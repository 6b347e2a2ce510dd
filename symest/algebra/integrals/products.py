"""Cancelling in products of powers and Gamma functions, without `simplify`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import sympy as sp

from ..factoring import factorised

# 1, -1 or 0 if that is the sign for every allowed value of the symbols; otherwise None.
Sign = Callable[[Any], int | None]

MAX_RISING = 12  # Γ(a + k)/Γ(a) is written out as a product for k up to this


def known_sign(expression: Any) -> int | None:
    """The sign that SymPy's assumptions give."""
    for form in (lambda same: same, sp.expand, sp.factor):
        written = form(expression)
        for sign, holds in (
            (1, written.is_extended_positive),
            (-1, written.is_extended_negative),
            (0, written.is_zero),
        ):
            if holds:
                return sign
    return None


def reduced(expression: Any, sign: Sign = known_sign) -> Any:
    """Γ(a + 1) b^a / (Γ(a) b^(a + 1)) as a/b. Terms that differ by a rational factor are added."""
    groups: dict[Any, Any] = defaultdict(int)
    for term in _terms(_on_common_gammas(expression)):
        rational, rest = _split(term, sign)
        groups[rest] += rational
    return sp.Add(*(_merged(factorised(rational), rest) for rest, rational in groups.items()))


def as_gammas(expression: Any) -> Any:
    """With factorials, binomial coefficients and Beta functions written as Gamma functions."""
    gamma = sp.gamma
    expression = expression.replace(sp.beta, lambda a, b: gamma(a) * gamma(b) / gamma(a + b))
    expression = expression.replace(
        sp.catalan, lambda n: gamma(2 * n + 1) / (gamma(n + 1) * gamma(n + 2))
    )  # in B(n, n + 1)
    expression = expression.replace(sp.binomial, lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)))
    return expression.replace(sp.factorial, lambda n: gamma(n + 1))


def _on_common_gammas(expression: Any) -> Any:
    """By Γ(a + 1) = aΓ(a), arguments that differ by a small integer become the least of them."""
    expression = as_gammas(expression)
    families = defaultdict(list)
    for function in expression.atoms(sp.gamma):
        shift, rest = sp.expand(function.args[0]).as_coeff_Add(rational=True)
        families[rest, shift % 1].append((shift, function))
    rewritten = {}
    for (rest, _), members in families.items():
        least = min(shift for shift, _ in members)
        for shift, function in members:
            if shift - least <= MAX_RISING:
                rising = sp.Mul(*(rest + least + k for k in range(shift - least)))
                rewritten[function] = rising * sp.gamma(rest + least)
    return expression.xreplace(rewritten)


def _terms(expression: Any) -> list[Any]:
    """Multiplies out the sums that are not rational functions."""
    if expression.is_Add and not expression.is_rational_function():
        return [term for part in expression.args for term in _terms(part)]
    if expression.is_Mul:
        terms = [sp.S.One]
        for factor in expression.args:
            terms = [left * right for left in terms for right in _terms(factor)]
        return terms
    return [expression]


def _split(term: Any, sign: Sign) -> tuple[Any, Any]:
    """The rational part of a product, and the rest in a form that equal products share."""
    exponents: dict[Any, Any] = defaultdict(int)
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        for part, power in [(base, 1)] if exponent.is_Integer else _positive_factors(base, sign):
            exponents[part] += power * exponent
    rational = rest = sp.S.One
    for base, exponent in exponents.items():
        exponent = sp.expand(exponent)
        shift = exponent.as_coeff_Add(rational=True)[0]
        whole = sp.floor(shift) if base.is_rational_function() and base is not sp.E and abs(shift) <= MAX_RISING else 0
        power = base ** (exponent - whole)
        if power.is_rational_function():
            rational *= power
        else:
            rest *= power
        rational *= base**whole
    return rational, rest


def _positive_factors(base: Any, sign: Sign) -> list[tuple[Any, Any]]:
    """A positive base as powers of positive factors. Those of unknown sign stay together."""
    if base.is_Rational and base > 0 and max(base.p, base.q) < 10**6:
        return [(sp.Integer(prime), power) for prime, power in sp.factorrat(base).items()]
    if base.is_Atom:
        return [(base, 1)]
    factors, rest = [], sp.S.One
    for factor in sp.Mul.make_args(factorised(base) if base.is_rational_function() else base):
        part, power = (factor, sp.S.One) if factor.is_Rational else factor.as_base_exp()
        if (side := sign(part)) and (side > 0 or power.is_Integer):
            parts = _positive_factors(side * part, sign) if part.is_Rational else [(side * part, 1)]
            factors += [(inner, times * power) for inner, times in parts]
            rest *= sp.Integer(side) ** power
        else:
            rest *= factor
    return factors if rest == 1 else [*factors, (rest, 1)]


def _merged(rational: Any, rest: Any) -> Any:
    """Their product, with one power of each base."""
    powers = dict(rest.as_powers_dict()) if rest != 1 else {}
    outside = sp.S.One
    for factor in sp.Mul.make_args(rational):
        base, exponent = factor.as_base_exp()
        if base in powers and not base.is_number:
            powers[base] += exponent
        elif -base in powers and not base.is_number:
            powers[-base] += exponent
            outside *= (-1) ** exponent
        else:
            outside *= factor
    return sp.Mul(outside, *(base**exponent for base, exponent in powers.items())) if powers else rational
