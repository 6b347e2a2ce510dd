"""The maximum over one number, with the other unknowns held fixed, read from the sign of the derivative.

That sign is proved by the rule that proposes the maximiser, with the sign prover; here the judge tries to refute it.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..formula import tree as t
from ..formula.context import POSITIVE, Range, Variable
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison, Maximiser
from .facts import Fact, Hypotheses, theorem

ZERO = t.number(0)


@frozen
class Allowed:
    """The values of x that meet its limits are those of the range."""

    x: Name
    range: Range


@frozen
class Slope:
    function: Formula
    x: Name
    derivative: Formula


@theorem(cited=False)
def allowed_values(given: Hypotheses, x: Name, limits: Sequence[Relation], range: Range) -> Allowed:
    """Each limit compares a margin with zero, and the context holds x within them.

    At an end, the margin of a limit of that kind is zero. No allowed value lies past an end, and where there is no end
    every value further on is allowed.
    """
    step, gaps, margins = Name("any:s"), list[Formula](), list[Formula]()
    for end, closed, side in ((range.low, range.low_closed, -1), (range.high, range.high_closed, 1)):
        if end is None:
            margins += [t.substitute(limit.sides[0], {x: x + side * step}) for limit in limits]
        else:
            own = [limit.sides[0] for limit in limits if limit.signs == (">=" if closed else ">",)]
            gaps.append(t.mul(*(t.Group(t.substitute(margin, {x: end})) for margin in own)))
            margins.append(side * t.Group(end - x))
    given.check(*(Comparison(gap, "=", ZERO) for gap in gaps))
    _not_negative(given, margins, Variable(step, POSITIVE))
    return Allowed(x, range)


@theorem(cited=False)
def differentiated(given: Hypotheses, function: Formula, x: Name, derivative: Formula) -> Slope:
    if derivative != t.Derivative(function, (x,)):
        given.check(Comparison(t.Derivative(function, (x,)), "=", derivative))
    return Slope(function, x, derivative)


@theorem()
def first_derivative_test(given: Hypotheses, slope: Fact[Slope], allowed: Fact[Allowed], best: Formula) -> Maximiser:
    """On an interval, a function that rises up to a point and falls after it is largest there."""
    claim, range = slope.claim, allowed.claim.range
    given.demand(allowed.claim.x == claim.x, "the range is that of the unknown")
    inside = [side * t.Group(end - best) for end, side in ((range.low, -1), (range.high, 1)) if end]
    _not_negative(given, [t.Group(claim.derivative) * t.Group(best - claim.x), *inside])
    return Maximiser(claim.function, {claim.x: best})


@theorem()
def always_moving(given: Hypotheses, slope: Fact[Slope], allowed: Fact[Allowed], direction: int) -> Relation:
    """A function that rises all the way to an end that is not allowed has no maximum."""
    relation, range = t.chain(direction * t.Group(slope.claim.derivative), ">=", 0), allowed.claim.range
    given.demand(allowed.claim.x == slope.claim.x, "the range is that of the unknown")
    given.check(Comparison(relation.sides[0], ">=", ZERO))
    end, closed = (range.high, range.high_closed) if direction > 0 else (range.low, range.low_closed)
    if end and closed:  # then the function must have no value there
        there = t.substitute(slope.claim.function, {slope.claim.x: end})
        given.demand(not given.can_evaluate(there), "the end is no maximiser")
    return relation


@theorem(cited=False)
def heights_at(given: Hypotheses, function: Formula, x: Name, points: Sequence[tuple[Formula, Formula]]) -> Comparison:
    """Each pair is a point and the function's value there."""
    there = t.Listing(tuple(t.At(function, x, point) for point, _ in points))
    given.check(claim := Comparison(there, "=", t.Listing(tuple(height for _, height in points))))
    return claim


@theorem(cited=False)
def without_bound(given: Hypotheses, slope: Fact[Slope], point: Formula, side: int) -> Comparison:
    """The function tends to infinity as x nears the point from that side."""
    claim = Comparison(t.Limit(slope.claim.function, slope.claim.x, point, side), "=", t.INFINITY)
    given.check(claim)
    return claim


@theorem(cited=False)
def never_exceeded(given: Hypotheses, function: Formula, supremum: Formula) -> Comparison:
    given.check(claim := Comparison(function, "<=", supremum))
    return claim


@theorem(cited=False)
def none_allowed(given: Hypotheses, x: Name) -> Relation:
    """The context holds x within its limits, and the judge finds no point of it."""
    given.demand(not given.can_evaluate(x), "no value is allowed")
    return t.chain(x, "in", t.Listing((), "{}"))


@theorem()
def level(given: Hypotheses, slope: Fact[Slope]) -> Relation:
    """A function whose derivative is zero on an interval is constant there."""
    given.check(Comparison(slope.claim.derivative, "=", ZERO))
    return t.equal(slope.claim.derivative, 0)


def _not_negative(given: Hypotheses, formulas: Sequence[Formula], *free: Variable) -> None:
    if formulas:
        given.check(Comparison(t.call("min", *formulas), ">=", ZERO), context=given.context.declare(*free))
