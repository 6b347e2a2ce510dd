"""The maximum over one number, read from the sign of the derivative.

That sign is proved by the rule that proposes the maximiser, with the sign prover; here the judge tries to refute it.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..formula import tree as t
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison, Maximiser
from .facts import Hypotheses, theorem

ZERO = t.number(0)


@theorem()
def first_derivative_test(
    given: Hypotheses, function: Formula, x: Name, best: Formula, margins: Sequence[Formula]
) -> Maximiser:
    """On an interval, a function that rises up to a point and falls after it is largest there.

    The `margins` are what must not be negative for x to be allowed.
    """
    given.check(Comparison(t.Derivative(function, (x,)) * t.Group(best - x), ">=", ZERO))
    if margins:
        given.check(Comparison(t.call("min", *(t.substitute(each, {x: best}) for each in margins)), ">=", ZERO))
    return Maximiser(function, {x: best})


@theorem()
def monotone(given: Hypotheses, function: Formula, x: Name, direction: int) -> Relation:
    """The function never falls as x moves that way."""
    relation = t.chain(direction * t.Derivative(function, (x,)), ">=", 0)
    given.check(Comparison(relation.sides[0], ">=", ZERO))
    return relation


@theorem(cited=False)
def ends_of_range(given: Hypotheses, x: Name, ends: Sequence[Formula], margins: Sequence[Formula]) -> Relation:
    """At an end of the allowed values, some margin is zero."""
    gaps = (t.mul(*(t.Group(t.substitute(each, {x: end})) for each in margins)) for end in ends)
    relation = t.equal(t.add(*(t.Group(gap) ** 2 for gap in gaps)), 0)
    given.check(Comparison(relation.sides[0], "=", ZERO))
    return relation
