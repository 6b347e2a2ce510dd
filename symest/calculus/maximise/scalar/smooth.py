"""The maximum over one unknown, read from the sign of the score."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import sympy
from sympy import Expr

from ....algebra.asymptotes import INFINITE, limit, towards
from ....algebra.concavity import is_continuous
from ....algebra.rewriting import factored, powers, shortest, size
from ....algebra.roots import cleared, discriminant, opened, polynomials, real_roots, roots, value_at
from ....algebra.signs import Facts, Sign, SignCondition
from .candidates import compared
from .conditions import Conditions
from .intervals import End, Interval
from .program import Program
from .stages import Candidate, ClearedScore, Flat, Monotone, SinglePeak, Stage, slope

MAX_HEIGHT = 30  # symbols in the values that are compared in a formula by cases
MAX_SIZE = 400  # symbols in a score that we still try to solve


class SignChart:
    """Each method gives a stage, or None if the score does not have its shape."""

    def __init__(self, x: Expr, span: Interval, conditions: Conditions) -> None:
        self.x, self.span, self.conditions = x, span, conditions
        self.terms = slope(conditions.program.terms, x)
        self.score = sympy.Add(*self.terms)

    def sign(self, expression: Expr) -> Sign:
        return self.conditions.program.inside.sign(expression)

    def common(self) -> tuple[Program, Expr, Interval, tuple[SignCondition, ...]]:
        return self.conditions.program, self.x, self.span, tuple(self.conditions.assumed)

    def stage(self) -> Stage | None:
        if size(self.score) > MAX_SIZE:
            return None
        signs = {self.sign(term) for term in self.terms}
        if signs in ({Sign.POSITIVE}, {Sign.NEGATIVE}) and self.is_whole():
            return self.monotone(signs.pop().strict)
        program = self.conditions.program
        product = cleared(opened(self.score, self.x), program.inside, self.x)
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
        if not (found := polynomials([product.numerator], self.x, program.inside)):
            return None
        equation = ClearedScore(product, found[0], found[1][0])
        if whole and len(turning) == 1 == product.zeros[turning[0]] and len(equation.coefficients) <= 3:
            before = self.conditions.program, list(self.conditions.assumed)
            if peak := self.peak(equation):
                return peak
            self.conditions.program, self.conditions.assumed = before
        return self.chart(equation)

    def is_whole(self) -> bool:
        program = self.conditions.program
        return not self.span.punctured and is_continuous(self.score, [self.x], program.inside)

    def orientation(self, factor: Expr, power: int) -> Expr:
        """What is left of a factor that may touch zero without crossing it is its sign."""
        sign = self.sign(factor**power)
        return factor**power * (1 if sign.nonnegative else -1 if sign.nonpositive else sympy.nan)

    def one_way(self, steady: Expr) -> Stage | None:
        if steady.has(self.x, sympy.nan):
            return None
        direction = -1 if self.sign(steady).nonpositive else 1
        return self.monotone(direction) if self.conditions.require(direction * steady) else None

    def monotone(self, direction: int) -> Stage | None:
        end = self.span.end(direction)
        supremum = self.height_at(end.value, -direction)
        if supremum is not None and supremum not in INFINITE and end.closed:
            logarithms = [node.args[0] for node in sympy.ordered(supremum.atoms(sympy.log))]
            below = [base for term in sympy.Add.make_args(supremum) for base, power in powers(term) if power < 0]
            if not all(self.conditions.require(g, Sign.NONZERO, self.others()) for g in (*logarithms, *below)):
                return None
        if end.closed and supremum is None:
            return None
        return Monotone(*self.common(), end.value if end.closed and supremum != sympy.oo else None, direction, supremum)

    def others(self) -> Facts:
        return self.conditions.program.facts.assume(*((g, sign & Sign.NONZERO) for g, sign in self.span.limits))

    def height_at(self, point: Expr, side: int, *facts: SignCondition) -> Expr:
        program = self.conditions.program
        varying = sympy.Add(*(term for term in program.terms if term.has(self.x)))
        value = limit(varying, self.x, point, side, program.inside.assume(*facts))
        return value if value is None or value in INFINITE else value + program.height - varying

    def peak(self, equation: ClearedScore) -> Stage | None:
        """A line or a quadratic that is positive at one end and negative at the other has one root between them."""
        scale, inside = equation.scale, self.conditions.program.inside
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
        return SinglePeak(*self.common(), scale.inverse(best), *found)

    def beyond(self, direction: int, rise: list[Expr], inward: Expr, other: Expr, side: int) -> Stage | None:
        """A line that points outwards at one end, and inwards at the other, points the same way throughout."""
        if len(rise) == 2 and self.sign(inward).nonpositive and self.conditions.require(side * value_at(rise, other)):
            return self.monotone(direction)
        return None

    def is_regular(self, end: End, direction: int) -> bool:
        """Whether the end is allowed and the function is finite there, whatever the data."""
        if not end.closed:
            return False
        inside = self.conditions.program.inside
        values = [towards(term, self.x, end.value, inside) for term in self.conditions.program.terms]
        return not any(value is None or value in INFINITE for value in values)

    def landmark(self, equation: ClearedScore, rise: list[Expr], place: Expr, side: int) -> Expr:
        """A point past the end at which the polynomial's sign is plain: a pole of the score, or else infinity."""
        if len(rise) == 3:
            found = polynomials(equation.product.singular, self.x, self.conditions.program.inside)
            lines = [line for line in found[1] if len(line) == 2] if found and found[0] == equation.scale else []
            for pole in (roots(line)[0] for line in lines):
                if self.sign(side * (pole - place)).nonnegative and self.sign(-side * value_at(rise, pole)).nonnegative:
                    return pole
        return side * sympy.oo

    def chart(self, equation: ClearedScore) -> Stage | None:
        """Every root and pole in order, the sign of the score between them, and the points towards which it rises."""
        product, program = equation.product, self.conditions.program
        factors = product.zeros | product.poles
        found = polynomials([product.numerator, *factors], self.x, program.inside)
        if not found or found[0] != equation.scale or (scale := equation.scale).direction < 0:
            return None
        low, high = (scale.at(end.value, program.inside) for end in (self.span.low, self.span.high))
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
        candidates = list(self.suprema([self.span.low, *stops, self.span.high], signs))
        long = any(c.height is not None and size(c.height) > MAX_HEIGHT for c in candidates)
        if long and len(candidates) > 1 and not program.numeric:
            return None
        stationary = tuple(zero for zero, _, pole in ordered if not pole)
        details = {"equation": equation, "stationary": stationary, "discarded": tuple(discarded)}
        return compared(self.x, self.span, self.conditions, candidates, **details)

    def zeros(self, coefficients: list[Expr]) -> list[Expr] | None:
        if len(coefficients) > 3:
            rational = self.conditions.program.numeric and all(c.is_Rational for c in coefficients)
            return real_roots(coefficients) if rational else None
        if not self.conditions.require(coefficients[-1], Sign.NONZERO):
            return None
        if len(coefficients) == 3 and not self.conditions.require(gap := discriminant(coefficients)):
            return [] if self.sign(gap).negative else None
        return roots(coefficients, *self.terms) if len(coefficients) > 1 else []

    def placed(self, zero: Expr, low: Expr, high: Expr) -> int | None:
        """-1 for a root at or below the range, 1 at or above it, and 0 for one that is, or is assumed, inside."""
        ends = [(side, end) for side, end in ((-1, low), (1, high)) if end not in INFINITE]
        for side, end in ends:
            past_zero = self.sign(side * zero).nonnegative and self.sign(-side * end).nonnegative
            if past_zero or self.sign(side * (zero - end)).nonnegative:
                return side
        return 0 if all(self.conditions.require(side * (end - zero)) for side, end in ends) else None

    def ordered(self, points: list[tuple[Expr, int, bool]]) -> list[tuple[Expr, int, bool]] | None:
        row: list[tuple[Expr, int, bool]] = []
        for point in points:
            row.insert(sum(not self.sign(point[0] - other[0]).nonpositive for other in row), point)
        return row if all(self.conditions.require(b[0] - a[0]) for a, b in pairwise(row)) else None

    def suprema(self, stops: list[End], signs: list[int]) -> Iterable[Candidate]:
        """On each piece the function is monotone, so its supremum there is at the end towards which it rises."""
        for k, direction in enumerate(signs):
            position = k + (direction > 0)
            stop, interior = stops[position], 0 < position < len(stops) - 1
            if interior and stop.closed:
                if direction > 0 > signs[k + 1]:
                    height = self.conditions.program.height.xreplace({self.x: stop.value})
                    yield Candidate(shortest(stop.value), height if height.is_number else _tidy(height))
                continue
            side = [(direction * (stop.value - self.x), Sign.POSITIVE)] * stop.finite
            height = self.height_at(stop.value, -direction, *side)
            yield Candidate(stop.value, height, 0 if stop.closed and height != sympy.oo else -direction)


def _tidy(height: Expr) -> Expr:
    return sympy.Add(*(min(term, factored(term), key=size) for term in sympy.Add.make_args(height)))
