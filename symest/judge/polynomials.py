"""Exact arithmetic on sums of products of powers of atoms.

An atom is whatever cannot be broken down: a name, a sum under a power (`base`), log|atom|, exp(monomial), Σ monomial.
Relations among atoms that are not known here can only make a true identity go unproved, never the reverse.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

Monomial = tuple[tuple[int, Any], ...]  # atoms by number, with rational exponents
Polynomial = dict[Monomial, Any]
Bounds = tuple[Any, Any]

ANY: Bounds = (-math.inf, math.inf)
NONNEGATIVE: Bounds = (0, math.inf)
ONE: Polynomial = {(): 1}
BUDGET = 12_000  # products of two terms
MAX_EXPONENT = 10_000


class Unreduced(Exception):
    """The formula is outside what this arithmetic covers, or too large for it."""


class Atom(NamedTuple):
    kind: str
    content: Any
    names: frozenset[str]
    bounds: Bounds


def simplest(value: Fraction | int) -> Fraction | int:
    """An `int` where it is whole, which is thirty times as quick to add or to hash."""
    return value.numerator if value.denominator == 1 else value


def constant(value: Fraction | int) -> Polynomial:
    return {(): simplest(value)} if value else {}


def as_constant(p: Polynomial) -> Fraction | int | None:
    return p.get((), 0) if len(p) <= (() in p) else None  # type: ignore[no-any-return]


def add(*polynomials: Polynomial) -> Polynomial:
    result: Polynomial = {}
    for p in polynomials:
        for monomial, coefficient in p.items():
            result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
    return _pruned(result)


def _pruned(p: dict[Any, Any]) -> dict[Any, Any]:
    return p if all(p.values()) else {key: number for key, number in p.items() if number}


def scale(p: Polynomial, factor: Any) -> Polynomial:
    return {monomial: coefficient * factor for monomial, coefficient in p.items()} if factor else {}


def of_atom(k: int) -> Polynomial:
    return {((k, 1),): 1}


def frozen(p: Polynomial) -> Hashable:
    return tuple(sorted(p.items()))


def merged(a: Monomial, b: Monomial) -> Monomial:
    if not a or not b:
        return a or b
    exponents = dict(a)
    for atom, exponent in b:
        exponents[atom] = simplest(exponents[atom] + exponent) if atom in exponents else exponent
    return tuple(sorted(_pruned(exponents).items()))


class Ring:
    """Numbers the atoms as they appear, so an atom contains only atoms with lower numbers."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self._numbers: dict[Hashable, int] = {}
        self._budget = BUDGET

    def atom(self, kind: str, content: Hashable, names: Iterable[str], bounds: Bounds = ANY) -> Polynomial:
        if (k := self._numbers.setdefault((kind, content), len(self.atoms))) == len(self.atoms):
            self.atoms.append(Atom(kind, content, frozenset(names), bounds))
        return of_atom(k)

    @property
    def pi(self) -> Polynomial:
        return self.atom("pi", None, (), (3, 4))

    def parted(self, monomial: Monomial, coefficient: Any, name: str) -> tuple[Polynomial, Monomial]:
        """A term as what is free of the name, times the rest."""
        inside = tuple(item for item in monomial if name in self.atoms[item[0]].names)
        return {tuple(item for item in monomial if item not in inside): coefficient}, inside

    def names(self, *polynomials: Polynomial) -> frozenset[str]:
        return frozenset().union(*[self.atoms[k].names for p in polynomials for monomial in p for k, _ in monomial])

    def times(self, *factors: Polynomial) -> Polynomial:
        return reduce(self._product, factors) if factors else ONE

    def _product(self, p: Polynomial, q: Polynomial) -> Polynomial:
        self._budget -= len(p) * len(q)
        if self._budget < 0:
            raise Unreduced
        result: Polynomial = {}
        for a, c in p.items():
            for b, d in q.items():
                monomial, coefficient = merged(a, b), d if c == 1 else c if d == 1 else c * d
                result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
        return _pruned(result)

    def power(self, p: Polynomial, exponent: int) -> Polynomial:
        """A sum is multiplied out only to a small positive power."""
        if abs(exponent) > MAX_EXPONENT:
            raise Unreduced
        if 0 <= exponent <= 4 or not p and exponent > 0:
            return self.times(*[p] * exponent)
        coefficient, monomial = self.factored(p)
        number = 1 if coefficient == 1 else simplest(Fraction(coefficient) ** exponent)
        return {tuple([(k, e * exponent) for k, e in monomial]): number}

    def cleared(self, p: Polynomial) -> tuple[Polynomial, Monomial]:
        """p as a multiplied-out numerator, which is 0 only if p is, times a product of powers of sums."""
        outside: Monomial = ()
        for k in reversed(range(len(self.atoms))):
            if self.atoms[k].kind != "base" or not any(exponents := [dict(monomial).get(k, 0) for monomial in p]):
                continue
            least = math.floor(min(exponents))
            if max(exponents) - least > 40:
                raise Unreduced
            base, terms = dict(self.atoms[k].content), []
            for (monomial, coefficient), exponent in zip(p.items(), exponents):
                whole = math.floor(exponent)
                rest = merged(monomial, ((k, -whole),)) if whole else monomial
                terms.append(self.times({rest: coefficient}, *[base] * (whole - least)))
            p, outside = add(*terms), merged(outside, ((k, least),) if least else ())
        return p, outside

    def is_zero(self, p: Polynomial) -> bool:
        return not p or not self.cleared(p)[0] or len(p) == 2 and self._cancel(*p.items())

    def _cancel(self, first: tuple[Monomial, Any], second: tuple[Monomial, Any]) -> bool:
        """Two terms of opposite signs with the same logarithm, in which fractions can be cleared too."""
        (a, c), (b, d) = first, second
        atoms = [self.atoms[k] for k, _ in merged(a, tuple((k, -e) for k, e in b))]
        if c * d > 0 or any(atom.bounds[0] < 0 for atom in atoms) or all(atom.kind != "exp" for atom in atoms):
            return False
        return not self.cleared(add(self.log({a: c}), scale(self.log({b: d}), -1)))[0]

    def factored(self, p: Polynomial) -> tuple[Any, Monomial]:
        """p as a number times one monomial, in which what cannot be factored is an atom."""
        outside: Monomial = ()
        if len(p) > 1:
            p, outside = self.cleared(p)
        if not p:
            raise Unreduced
        if len(p) == 1:
            ((monomial, coefficient),) = p.items()
            return coefficient, merged(outside, monomial)
        atoms = sorted({k for monomial in p for k, _ in monomial})
        common = tuple((k, least) for k in atoms if (least := min(dict(monomial).get(k, 0) for monomial in p)))
        p = {merged(monomial, tuple((k, -e) for k, e in common)): c for monomial, c in p.items()}
        lead = p[min(p)]
        p = scale(p, lead if lead in (1, -1) else simplest(1 / Fraction(lead)))
        if self.bounds(p)[1] <= 0:
            lead, p = -lead, scale(p, -1)
        (base,) = self.atom("base", frozen(p), self.names(p), self.bounds(p))
        return lead, merged(merged(outside, common), base)

    def log(self, p: Polynomial) -> Polynomial:
        """log |p|, which obeys the laws of logarithms whatever the signs of the factors."""
        coefficient, monomial = self.factored(p)
        for part, sign in ((abs(coefficient.numerator), 1), (coefficient.denominator, -1)) * (coefficient != 1):
            for prime, count in _primes(part):
                (((k, _),),) = self.atom("base", frozen(constant(prime)), (), (prime, prime))
                monomial = merged(monomial, ((k, sign * count),))
        return add(*(scale(self._log_of_atom(k), exponent) for k, exponent in monomial))

    def _log_of_atom(self, k: int) -> Polynomial:
        atom = self.atoms[k]
        return {atom.content: 1} if atom.kind == "exp" else self.atom("log", k, atom.names)

    def exp(self, p: Polynomial) -> Polynomial:
        powers: dict[int, Any] = {}
        for monomial, coefficient in p.items():
            atom = self.atoms[monomial[0][0]] if len(monomial) == 1 == monomial[0][1] else None
            if atom and atom.kind == "log" and self.atoms[atom.content].bounds[0] >= 0:
                k = atom.content
            else:
                (((k, _),),) = self.atom("exp", monomial, self.names({monomial: 1}), NONNEGATIVE)
            powers[k] = simplest(powers[k] + coefficient if k in powers else coefficient)
        return {tuple(sorted(_pruned(powers).items())): 1}

    def sum(self, p: Polynomial, index: str, low: Polynomial, high: Polynomial) -> Polynomial:
        """Σ is linear, and what is free of the index comes out."""
        terms = []
        for monomial, coefficient in p.items():
            outside, inside = self.parted(monomial, coefficient, index)
            total = add(high, scale(low, -1), constant(1))
            if inside:
                names = self.names({inside: 1}, low, high) - {index}
                bounds = NONNEGATIVE if self.bounds({inside: 1})[0] >= 0 else ANY
                total = self.atom("sum", (inside, index, frozen(low), frozen(high)), names, bounds)
            terms.append(self.times(outside, total))
        return add(*terms)

    def gamma(self, p: Polynomial) -> Polynomial:
        """Γ(z + 1) = z Γ(z) brings the constant term of the argument into (0, 1]."""
        steps = math.ceil(p.get((), 0)) - 1
        z = add(p, constant(-steps))
        if z == constant(1) and 0 <= steps < MAX_EXPONENT:
            return constant(math.factorial(steps))
        if abs(steps) > 12:
            raise Unreduced
        core = self.atom("gamma", frozen(z), self.names(z), NONNEGATIVE if self.bounds(z)[0] >= 0 else ANY)
        shifts = [self.factored(add(z, constant(k))) for k in range(min(steps, 0), max(steps, 0))]
        return self.times(core, *(self.power({m: c}, 1 if steps > 0 else -1) for c, m in shifts))

    def derivative(self, p: Polynomial, name: str) -> Polynomial:
        terms = [
            self.times({merged(monomial, ((k, -1),)): coefficient * exponent}, self._slope(k, name))
            for monomial, coefficient in p.items()
            for k, exponent in monomial
            if name in self.atoms[k].names
        ]
        return add(*terms)

    def _slope(self, k: int, name: str) -> Polynomial:
        itself = of_atom(k)
        match self.atoms[k][:2]:
            case "name", text if text == name:
                return constant(1)
            case "base", terms:
                return self.derivative(dict(terms), name)
            case "log", inner:
                return self.times({((inner, -1),): 1}, self._slope(inner, name))
            case "exp", monomial:
                return self.times(itself, self.derivative({monomial: 1}, name))
            case "sum", (monomial, index, low, high) if name not in self.names(dict(low), dict(high)):
                return self.sum(self.derivative({monomial: 1}, name), index, dict(low), dict(high))
        raise Unreduced

    def bounds(self, p: Polynomial) -> Bounds:
        """By interval arithmetic."""
        low = high = 0
        for monomial, coefficient in p.items():
            least = most = coefficient
            for k, exponent in monomial:
                a, b = self.atoms[k].bounds
                if exponent != 1:
                    a, b = (
                        (0, 1 if 0 <= a <= b <= 1 and exponent > 0 else math.inf)
                        if a >= 0 or exponent % 2 == 0
                        else ANY
                    )
                ends = [x * y if x and y else 0 for x in (least, most) for y in (a, b)]
                least, most = min(ends), max(ends)
            low, high = low + least, high + most
        return low, high


def _primes(n: int) -> Iterable[tuple[int, int]]:
    """Small prime factors with their multiplicities, and then whatever is left."""
    for prime in range(2, min(n + 1, 200)):
        count = 0
        while n % prime == 0:
            n, count = n // prime, count + 1
        if count:
            yield prime, count
    if n > 1:
        yield n, 1
