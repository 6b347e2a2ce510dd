"""The values that one unknown may take, given the others."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import sympy
from sympy import Expr

from ....algebra.rewriting import differentiated, factored, shortest
from ....algebra.roots import cleared, polynomials, roots
from ....algebra.signs import Facts, Sign, SignCondition
from ....frozen import frozen
from ....rules import rule
from .conditions import Conditions
from .program import Program


@frozen
class End:
    value: Expr
    closed: bool = False

    @property
    def finite(self) -> bool:
        return self.value not in (sympy.oo, -sympy.oo)


@frozen
class Interval:
    """The values of one unknown, given the others; and the `limits` on those under which there are any."""

    low: End
    high: End
    limits: tuple[SignCondition, ...]
    empty: bool = False
    punctured: bool = False  # single points are left out, as by θ ≠ 0

    def end(self, direction: int) -> End:
        return self.high if direction > 0 else self.low


@rule
def interval(x: Expr, conditions: Conditions) -> Interval | None:
    """Fourier–Motzkin elimination of x. None if a limit cannot be solved for it."""
    program = conditions.program
    others = [(g, sign) for g, sign in program.limits if not g.has(x)]
    outside = program.apart_from(*(g for g, _ in program.limits if g.has(x)))
    bounds: dict[int, list[End]] = {1: [], -1: []}
    punctured = False
    for g, sign in (limit for limit in program.limits if limit[0].has(x)):
        if found := _bound(g, sign, x, conditions):
            side, end = found
            bounds[side].append(_whole(end, side, program) if x in program.integers else end)
        elif (known := program.apart_from(g).sign(g)) not in sign:
            if not known & sign:
                return Interval(End(-sympy.oo), End(sympy.oo), tuple(others), empty=True)
            if known & Sign.NONZERO not in sign:
                return None
            punctured = True
    low, high = (_tightest(bounds[side], side, conditions, outside) for side in (-1, 1))
    if low is None or high is None:
        return None
    empty = False
    binding = ([end for end in bounds[side] if best.value.has(end.value)] for side, best in ((-1, low), (1, high)))
    for below, above in product(*binding):
        gap, wanted = above.value - below.value, Sign.NONNEGATIVE if below.closed and above.closed else Sign.POSITIVE
        if not program.varies(gap):
            empty |= not conditions.require(gap, wanted, outside)
        elif (gap, wanted) not in others and replace(program, limits=tuple(others)).edge_sign(gap) not in wanted:
            others.append((gap, wanted))
    return Interval(low, high, tuple(others), empty, punctured)


def _bound(g: Expr, sign: Sign, x: Expr, conditions: Conditions) -> tuple[int, End] | None:
    """The limit as a lower bound (-1) or an upper bound (1) on x."""
    if not sign.nonnegative or sign.zero or g.has(sympy.Indexed):
        return None
    closed, slope = sign is Sign.NONNEGATIVE, differentiated(g, x)
    if slope.is_Rational:
        return -int(sympy.sign(slope)), End(shortest(-g.xreplace({x: sympy.S.Zero}) / slope), closed)
    facts = conditions.program.apart_from(g)
    factors = cleared(g, facts, x)
    if factors.poles or not (found := polynomials([factors.numerator], x, facts)) or len(line := found[1][0]) != 2:
        return None
    if not (direction := (facts.sign(line[1]) & Sign.NONZERO).strict) or facts.sign(g) in sign:
        return None
    scale, root = found[0], roots(line)[0]
    positive = [direction * line[1], *[root] * (scale.u != x and not isinstance(scale.u, sympy.log))]
    for part in (part for part in positive if not facts.sign(part).positive):
        if conditions.program.varies(part) or not conditions.require(part):
            return None
    return -direction * scale.direction, End(factored(scale.inverse(root)), closed)


def _whole(end: End, side: int, program: Program) -> End:
    """The last integer within the bound."""
    whole = end.value.xreplace({x: sympy.Symbol(x.name, integer=True) for x in program.integers}).is_integer
    nearest = end.value if whole else (sympy.floor if (side > 0) == end.closed else sympy.ceiling)(end.value)
    return End(nearest if end.closed else nearest - side, True)


def _tightest(ends: list[End], side: int, conditions: Conditions, facts: Facts) -> End | None:
    best = []
    for closed in (True, False):
        kept: list[Expr] = []
        for value in (end.value for end in ends if end.closed == closed):
            if not any(facts.sign(side * (value - other)).nonnegative for other in kept):
                kept = [other for other in kept if not facts.sign(side * (other - value)).nonnegative] + [value]
        best += [End((sympy.Min if side > 0 else sympy.Max)(*kept), closed)] if kept else []
    if len(best) < 2:
        return best[0] if best else End(side * sympy.oo)
    margin = side * (best[1].value - best[0].value)
    if facts.sign(margin).nonpositive:
        return best[1]
    return best[0] if conditions.require(margin, facts=facts) else None
