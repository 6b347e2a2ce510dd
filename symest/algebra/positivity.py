"""Proofs that a polynomial is not negative, given others that are not.

If g ≥ 0 is known and p = q g + r, then p ≥ 0 follows from q ≥ 0 and r ≥ 0. Dividing by a known g that is linear in
some variable removes that variable from r, so a short search ends at polynomials whose every term has a known sign.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Flag, IntEnum
from functools import cache
from itertools import compress, count, tee
from typing import Any

import sympy

from ..frozen import unique
from .polynomials import Monomial, Number, Polynomial, variables
from .witnesses import Point, sign_at, terms_of, witnesses

MAX_DEPTH = 5
MAX_WORK = 2000  # terms of all the polynomials that are tried, for one sign
MAX_TERMS = 120
MAX_DEGREE = 24


class Sign(Flag):
    """The signs that are still possible. Each property is true only where it is proved."""

    NEGATIVE = 1
    ZERO = 2
    POSITIVE = 4
    NONPOSITIVE = 3
    NONZERO = 5
    NONNEGATIVE = 6
    ANY = 7

    @property
    def positive(self) -> bool:
        return self is Sign.POSITIVE

    @property
    def negative(self) -> bool:
        return self is Sign.NEGATIVE

    @property
    def zero(self) -> bool:
        return self is Sign.ZERO

    @property
    def nonnegative(self) -> bool:
        return not self._value_ & 1

    @property
    def nonpositive(self) -> bool:
        return not self._value_ & 4

    @property
    def nonzero(self) -> bool:
        return not self._value_ & 2

    @property
    def strict(self) -> int:
        """1 or -1 if that is the sign, and otherwise 0."""
        return self.positive - self.negative

    @staticmethod
    def of(*examples: int) -> Sign:
        return Sign(sum({1 if example < 0 else 4 if example > 0 else 2 for example in examples}))

    def examples(self) -> list[int]:
        return [example for example, bit in ((-1, 1), (0, 2), (1, 4)) if self.value & bit]

    def __and__(self, other: Sign) -> Sign:
        """`Flag` takes ten times as long to find the member."""
        return _SIGNS[self._value_ & other._value_]

    def __neg__(self) -> Sign:
        return self * Sign.NEGATIVE

    def __mul__(self, other: Sign) -> Sign:
        return _product(self, other)

    def __add__(self, other: Sign) -> Sign:
        return _sum(self, other)


_SIGNS = [Sign(bits) for bits in range(8)]


@cache
def _sum(left: Sign, right: Sign) -> Sign:
    return Sign.of(*(k * a + 2 * b for a in left.examples() for b in right.examples() for k in (1, 2, 3)))


@cache
def _product(left: Sign, right: Sign) -> Sign:
    return Sign.of(*(a * b for a in left.examples() for b in right.examples()))


@cache
def _times_power(sign: Sign, base: Sign, odd: int) -> Sign:
    return sign * (base if odd else base * base & Sign.NONNEGATIVE)


class Proved(IntEnum):
    NOTHING = 0
    NONNEGATIVE = 1
    POSITIVE = 2


@unique
class _Known:
    polynomial: Polynomial
    strict: bool
    variables: frozenset[int]


class Prover:
    """Holds the sign of each variable, and the polynomials that are known not to be negative."""

    def __init__(self) -> None:
        self.signs: dict[int, Sign] = {}
        self._known: list[_Known] = []
        self._work = 0
        self._witnesses: Iterator[Point] | None = None
        self._tried: dict[tuple[Any, ...], Proved] = {}

    def learn(self, p: Polynomial, sign: Sign) -> None:
        own, self._witnesses = variables(p), None
        if len(p) == 1 and sum(max(p)) == 1:
            self.signs[min(own)] &= sign if p.lead > 0 else -sign
        elif own:
            sides = [p] * sign.nonnegative + [-p] * sign.nonpositive
            self._known += [_Known(side, sign.nonzero, own) for side in sides]

    def add_variable(self, k: int, sign: Sign) -> None:
        self.signs[k], self._witnesses = sign, None

    def settle(self) -> None:
        """Sharpens the variables' own signs by what has been learnt."""
        for k, sign in self.signs.items():
            if not sign.strict:
                self.signs[k] = self.sign(Polynomial.variable(k), depth=2)

    def sign(self, p: Polynomial, depth: int = MAX_DEPTH) -> Sign:
        """A proof of p ≥ 0 that does not turn strict one level deeper seldom does at all."""
        possible = Sign.ANY
        self._work, self._tried = 0, {}
        sides = ((Sign.POSITIVE, p), (Sign.NEGATIVE, -p))
        for allowed in range(depth + 1):
            settled = possible is not Sign.ANY and allowed > 2
            for direction, side in sides:
                proved = self._prove(side, frozenset(), allowed)
                if proved is Proved.POSITIVE:
                    return direction
                possible &= direction | Sign.ZERO if proved else Sign.ANY
            if settled:
                break
        return possible

    def _term(self, monomial: Monomial, coefficient: Number) -> Sign:
        sign = Sign.POSITIVE if coefficient.numerator > 0 else Sign.NEGATIVE
        for k in compress(count(), monomial):
            if self.signs[k] is not Sign.POSITIVE:
                sign = _times_power(sign, self.signs[k], monomial[k] % 2)
        return sign

    def _prove(self, p: Polynomial, used: frozenset[_Known], depth: int) -> Proved:
        signs = [self._term(monomial, coefficient) for monomial, coefficient in p.items()]
        doubtful = [monomial for monomial, sign in zip(p, signs) if not sign.nonnegative]
        if not doubtful and Sign.POSITIVE in signs:
            return Proved.POSITIVE
        best = Proved.NOTHING if doubtful else Proved.NONNEGATIVE
        hopeless = Sign.NEGATIVE in signs and all(sign.nonpositive for sign in signs)
        if hopeless or not depth or not p or len(p) > MAX_TERMS or self._work > MAX_WORK:
            return best
        if max(map(sum, p)) > MAX_DEGREE or doubtful and self._is_refuted(p):
            return best
        if (key := (p, used, depth)) not in self._tried:
            self._work += len(p) + 8
            targets = variables([max(doubtful)] if doubtful else [])
            for proved in self._arguments(p, targets or variables(p), used, depth - 1):
                if (best := max(best, proved)) is Proved.POSITIVE:
                    break
            self._tried[key] = best
        return self._tried[key]

    def _is_refuted(self, p: Polynomial) -> bool:
        if self._witnesses is None:
            signs = {k: sign.examples() for k, sign in self.signs.items()}
            self._witnesses = witnesses(signs, ((known.polynomial, known.strict) for known in self._known))
        terms, (self._witnesses, points) = terms_of(p), tee(self._witnesses)  # each is drawn when it is first needed
        return any(sign_at(terms, point) < 0 for point in points)

    def _arguments(
        self, p: Polynomial, targets: frozenset[int], used: frozenset[_Known], depth: int
    ) -> Iterator[Proved]:
        own = variables(p)
        available = [known for known in self._known if known not in used]
        free = own.difference(*(known.variables for known in available))
        for k in sorted(free):
            if self.signs[k] is Sign.ANY and p.degree(k) % 2:
                return
            if self.signs[k].nonnegative and p.degree(k) == 1:
                yield self._combined(p.coefficient(k, 1), self.signs[k].positive, p.coefficient(k, 0), used, depth + 1)
                return
        for known in available:
            if known.variables & targets and self._work <= MAX_WORK:
                if known.variables <= own and (quotient := p.quotient(known.polynomial)):
                    yield self._combined(quotient, known.strict, Polynomial(), used, depth)
                for k in sorted(known.variables & own):
                    yield self._by_division(p, known, k, used, depth)
        for k in sorted(own):
            if p.degree(k) == 2 and len(p) ** 2 <= MAX_WORK - self._work:
                yield self._by_discriminant(p, k, used, depth)
        if len(own) == 1 and p.degree(min(own)) > 1:
            yield self._by_counting_roots(p, min(own))

    def _combined(
        self, quotient: Polynomial, strict: bool, remainder: Polynomial, used: frozenset[_Known], depth: int
    ) -> Proved:
        if not (first := self._prove(quotient, used, depth)) or not (second := self._prove(remainder, used, depth)):
            return Proved.NOTHING
        return max(first, second) if strict else second

    def _by_division(self, p: Polynomial, known: _Known, k: int, used: frozenset[_Known], depth: int) -> Proved:
        g = known.polynomial
        if g.degree(k) != 1:
            return Proved.NOTHING
        lead = g.coefficient(k, 1)
        if turned := self._prove(lead, used, 0) is not Proved.POSITIVE:
            lead = -lead
            if self._prove(lead, used, 0) is not Proved.POSITIVE:
                return Proved.NOTHING
        # lead^m p = quotient g + remainder
        quotient, remainder = Polynomial(), p
        while (degree := remainder.degree(k)) > 0:
            self._work += len(remainder) * len(g) // 16
            if self._work > MAX_WORK or len(remainder) > MAX_TERMS:
                return Proved.NOTHING
            step = remainder.coefficient(k, degree)
            step = step * Polynomial.variable(k, degree - 1) if degree > 1 else step
            step = -step if turned else step
            if lead != Polynomial.constant(1):
                quotient, remainder = lead * quotient, lead * remainder
            quotient, remainder = quotient + step, remainder - step * g
        return self._combined(quotient, known.strict, remainder, used | {known} if p.degree(k) == 1 else used, depth)

    def _by_discriminant(self, p: Polynomial, k: int, used: frozenset[_Known], depth: int) -> Proved:
        c, b, a = (p.coefficient(k, power) for power in range(3))
        if not (opening := self._prove(a, used, depth)):
            return Proved.NOTHING
        if not (gap := self._prove(Polynomial.constant(4) * a * c - b * b, used, depth)):
            return Proved.NOTHING
        return gap if opening is Proved.POSITIVE else min(self._prove(c, used, depth), Proved.NONNEGATIVE)

    def _by_counting_roots(self, p: Polynomial, k: int) -> Proved:
        """Sturm's theorem, between the numerical bounds of the one variable."""
        zero = (sympy.Integer(0), self.signs[k].nonzero)
        lows, highs = [zero] * self.signs[k].nonnegative, [zero] * self.signs[k].nonpositive
        for known in self._known:
            if known.variables == {k} and (g := known.polynomial).degree(k) == 1:
                (lows if g.lead > 0 else highs).append((sympy.Rational(-g.get((), 0), g.lead), known.strict))
        low = max((end for end, _ in lows), default=None)
        high = min((end for end, _ in highs), default=None)
        line = sympy.Poly({(sum(each),): sympy.Rational(c) for each, c in p.items()}, sympy.Dummy())
        at_ends = [end for end in {low, high} - {None} if line.eval(end) == 0]
        inside = (high or 0) - 1 if low is None else low + 1 if high is None else (low + high) / 2
        if line.count_roots(low, high) > len(at_ends) or line.eval(inside) <= 0:
            return Proved.NOTHING
        return Proved.POSITIVE if all((end, True) in lows + highs for end in at_ends) else Proved.NONNEGATIVE
