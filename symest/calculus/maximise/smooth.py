"""The maximum over one unknown, read from the sign of the score."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import sympy

from ...algebra.asymptotes import INFINITE, limit, towards
from ...algebra.concavity import is_continuous
from ...algebra.rewriting import factored, powers, shortest, size
from ...algebra.roots import cleared, discriminant, opened, polynomials, real_roots, roots, value_at
from ...algebra.signs import Fact, Sign
from .conditions import Conditions
from .intervals import End, Interval
from .landscape import Landscape
from .rivals import rivals
from .stages import Candidate, Equation, Flat, Monotone, Peak, Stage, slope

MAX_HEIGHT = 30  # symbols in the values that are compared in a formula by cases
MAX_SIZE = 400  # symbols in a score that we still try to solve


class Slope:
    """Each method gives a stage, or None if the score does not have its shape."""

    def __init__(self, x: Any, span: Interval, conditions: Conditions) -> None:
        self.x, self.span, self.conditions = x, span, conditions
        self.terms = slope(conditions.land.terms, x)
        self.score = sympy.Add(*self.terms)

    def sign(self, expression: Any) -> Sign:
        return self.conditions.land.inside.sign(expression)

    def common(self) -> tuple[Landscape, Any, Interval, tuple[Fact, ...]]:
        return self.conditions.land, self.x, self.span, tuple(self.conditions.assumed)

    def stage(self) -> Stage | None:
        if size(self.score) > MAX_SIZE:
            return None
        signs = {self.sign(term) for term in self.terms}
        if signs in ({Sign.POSITIVE}, {Sign.NEGATIVE}) and self.is_whole():
            return self.monotone(signs.pop().strict)
        land = self.conditions.land
        product = cleared(opened(self.score, self.x), land.inside, self.x)
        if any(self.sign(factor).zero for factor in product.zeros):
            return Flat(*self.common(), self.x)
        turning = [factor for factor in product.zeros if factor.has(self.x)]
        whole = not self.span.punctured and not any(factor.has(self.x) for factor in product.poles)
        if whole and (
            not turning or self.sign(product.numerator).nonnegative or self.sign(product.numerator).nonpositive
        ):
            steady = product.numerator / sympy.Mul(*(self.orientation(f, product.zeros[f]) for f in turning))
            return self.one_way(steady * sympy.Mul(*(pole**power for pole, power in product.poles.items())))
        if any(not pole.has(self.x) for pole in product.poles):
            return None
        if not (found := polynomials([product.numerator], self.x, land.inside)):
            return None
        equation = Equation(product, found[0], found[1][0])
        if whole and len(turning) == 1 == product.zeros[turning[0]] and len(equation.coefficients) <= 3:
            before = self.conditions.land, list(self.conditions.assumed)
            if peak := self.peak(equation):
                return peak
            self.conditions.land, self.conditions.assumed = before
        return self.chart(equation)

    def is_whole(self) -> bool:
        land = self.conditions.land
        return not self.span.punctured and is_continuous(self.score, [self.x], land.inside)

    def orientation(self, factor: Any, power: int) -> Any:
        """What is left of a factor that may touch zero without crossing it is its sign."""
        sign = self.sign(factor**power)
        return factor**power * (1 if sign.nonnegative else -1 if sign.nonpositive else sympy.nan)

    def one_way(self, steady: Any) -> Stage | None:
        if steady.has(self.x, sympy.nan):
            return None
        direction = -1 if self.sign(steady).nonpositive else 1
        return self.monotone(direction) if self.conditions.require(direction * steady) else None

    def monotone(self, direction: int) -> Stage | None:
        end = self.span.end(direction)
        summit = self.height_at(end.value, -direction)
        if summit is not None and summit not in INFINITE and end.closed:
            logarithms = [node.args[0] for node in sympy.ordered(summit.atoms(sympy.log))]
            below = [base for term in sympy.Add.make_args(summit) for base, power in powers(term) if power < 0]
            if not all(self.conditions.require(g, Sign.NONZERO, self.others()) for g in (*logarithms, *below)):
                return None
        if end.closed and summit is None:
            return None
        return Monotone(*self.common(), end.value if end.closed and summit != sympy.oo else None, direction, summit)

    def others(self) -> Any:
        return self.conditions.land.facts.assume(*((g, sign & Sign.NONZERO) for g, sign in self.span.limits))

    def height_at(self, point: Any, side: int, *facts: Any) -> Any:
        land = self.conditions.land
        varying = sympy.Add(*(term for term in land.terms if term.has(self.x)))
        value = limit(varying, self.x, point, side, land.inside.assume(*facts))
        return value if value is None or value in INFINITE else value + land.height - varying

    def peak(self, equation: Equation) -> Stage | None:
        """A line or a quadratic that is positive at one end and negative at the other has one root between them."""
        scale, inside = equation.scale, self.conditions.land.inside
        rise = [scale.direction * coefficient for coefficient in equation.coefficients]  # the sign of df/du
        ends = {side: self.span.end(side * scale.direction) for side in (-1, 1)}
        places = {side: scale.at(end.value, inside) for side, end in ends.items()}
        if None in places.values():
            return None
        brackets, clipped = dict(places), {}
        for side, end in ends.items():
            inward = -side * value_at(rise, places[side])
            if self.sign(inward).positive or not self.is_regular(end, side * scale.direction):
                if not self.conditions.require(inward):
                    return self.beyond(side * scale.direction, rise, inward, places[-side], side)
            else:
                brackets[side], clipped[side] = self.landmark(equation, rise, places[side], side), places[side]
        if not all(self.conditions.require(-side * value_at(rise, brackets[side])) for side in clipped):
            return None
        for side, place in clipped.items():
            if self.sign(-side * value_at(rise, place)).nonpositive:
                return self.monotone(side * scale.direction)
        if len(rise) == 3 and not self.conditions.require(rise[2], Sign.NONZERO):
            return None
        zeros = roots(rise, *self.terms)
        best = zeros[0]
        for side, place in clipped.items():
            best = (sympy.Min if side > 0 else sympy.Max)(best, place, evaluate=False)
        found = equation, tuple(zeros), (brackets[-1], brackets[1]), tuple(clipped.values())
        return Peak(*self.common(), scale.inverse(best), *found)

    def beyond(self, direction: int, rise: list[Any], inward: Any, other: Any, side: int) -> Stage | None:
        """A line that points outwards at one end, and inwards at the other, points the same way throughout."""
        if len(rise) == 2 and self.sign(inward).nonpositive and self.conditions.require(side * value_at(rise, other)):
            return self.monotone(direction)
        return None

    def is_regular(self, end: End, direction: int) -> bool:
        """Whether the end is allowed and the function is finite there, whatever the data."""
        if not end.closed:
            return False
        inside = self.conditions.land.inside
        values = [towards(term, self.x, end.value, inside) for term in self.conditions.land.terms]
        return not any(value is None or value in INFINITE for value in values)

    def landmark(self, equation: Equation, rise: list[Any], place: Any, side: int) -> Any:
        """A point past the end at which the polynomial's sign is plain: a pole of the score, or else infinity."""
        if len(rise) == 3:
            found = polynomials(equation.product.singular, self.x, self.conditions.land.inside)
            lines = [line for line in found[1] if len(line) == 2] if found and found[0] == equation.scale else []
            for pole in (roots(line)[0] for line in lines):
                if self.sign(side * (pole - place)).nonnegative and self.sign(-side * value_at(rise, pole)).nonnegative:
                    return pole
        return side * sympy.oo

    def chart(self, equation: Equation) -> Stage | None:
        """Every root and pole in order, the sign of the score between them, and the points towards which it rises."""
        product, land = equation.product, self.conditions.land
        factors = product.zeros | product.poles
        found = polynomials([product.numerator, *factors], self.x, land.inside)
        if not found or found[0] != equation.scale or (scale := equation.scale).direction < 0:
            return None
        low, high = (scale.at(end.value, land.inside) for end in (self.span.low, self.span.high))
        if low is None or high is None:
            return None
        last, points, discarded = sympy.Integer(product.sign), [], []
        for (factor, power), coefficients in zip(factors.items(), found[1][1:]):
            if (zeros := self.zeros(coefficients)) is None:
                return None
            last *= coefficients[-1] ** power
            for zero in zeros:
                if (place := self.placed(zero, low, high)) is None:
                    return None
                if place:
                    last *= (-1) ** power if place > 0 else 1
                    discarded += [zero] * (factor in product.zeros)
                else:
                    points.append((zero, power, factor in product.poles))
        direction = -1 if self.sign(last).nonpositive else 1
        if not self.conditions.require(direction * last) or (ordered := self.ordered(points)) is None:
            return None
        if self.span.punctured and not any(pole for _, _, pole in ordered):
            return None
        if not ordered:
            return self.monotone(direction)
        signs = [direction]
        for _, power, _ in reversed(ordered):
            signs.insert(0, signs[0] * (-1) ** power)
        stops = [End(scale.inverse(zero), not pole) for zero, _, pole in ordered]
        candidates = list(self.summits([self.span.low, *stops, self.span.high], signs))
        long = any(c.height is not None and size(c.height) > MAX_HEIGHT for c in candidates)
        if long and len(candidates) > 1 and not land.numeric:
            return None
        stationary = tuple(zero for zero, _, pole in ordered if not pole)
        details = {"equation": equation, "stationary": stationary, "discarded": tuple(discarded)}
        return rivals(self.x, self.span, self.conditions, candidates, **details)

    def zeros(self, coefficients: list[Any]) -> list[Any] | None:
        if len(coefficients) > 3:
            rational = self.conditions.land.numeric and all(c.is_Rational for c in coefficients)
            return real_roots(coefficients) if rational else None
        if not self.conditions.require(coefficients[-1], Sign.NONZERO):
            return None
        if len(coefficients) == 3 and not self.conditions.require(gap := discriminant(coefficients)):
            return [] if self.sign(gap).negative else None
        return roots(coefficients, *self.terms) if len(coefficients) > 1 else []

    def placed(self, zero: Any, low: Any, high: Any) -> int | None:
        """-1 for a root at or below the range, 1 at or above it, and 0 for one that is, or is assumed, inside."""
        ends = [(side, end) for side, end in ((-1, low), (1, high)) if end not in INFINITE]
        for side, end in ends:
            past_zero = self.sign(side * zero).nonnegative and self.sign(-side * end).nonnegative
            if past_zero or self.sign(side * (zero - end)).nonnegative:
                return side
        return 0 if all(self.conditions.require(side * (end - zero)) for side, end in ends) else None

    def ordered(self, points: list[tuple[Any, int, bool]]) -> list[tuple[Any, int, bool]] | None:
        row: list[tuple[Any, int, bool]] = []
        for point in points:
            row.insert(sum(not self.sign(point[0] - other[0]).nonpositive for other in row), point)
        return row if all(self.conditions.require(b[0] - a[0]) for a, b in pairwise(row)) else None

    def summits(self, stops: list[End], signs: list[int]) -> Iterable[Candidate]:
        """On each piece the function is monotone, so its supremum there is at the end towards which it rises."""
        for k, direction in enumerate(signs):
            position = k + (direction > 0)
            stop, interior = stops[position], 0 < position < len(stops) - 1
            if interior and stop.closed:
                if direction > 0 > signs[k + 1]:
                    height = self.conditions.land.height.xreplace({self.x: stop.value})
                    yield Candidate(shortest(stop.value), height if height.is_number else _tidy(height))
                continue
            side = [(direction * (stop.value - self.x), Sign.POSITIVE)] * stop.finite
            height = self.height_at(stop.value, -direction, *side)
            yield Candidate(stop.value, height, 0 if stop.closed and height != sympy.oo else -direction)


def _tidy(height: Any) -> Any:
    return sympy.Add(*(min(term, factored(term), key=size) for term in sympy.Add.make_args(height)))
