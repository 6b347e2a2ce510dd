"""The ways in which the maximum over one unknown can turn out, each with what its argument needs."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, lru_cache

import sympy
from sympy import Expr

from ....algebra.rewriting import derivative, expanded, merged
from ....algebra.roots import Cleared, Scale
from ....algebra.signs import SignCondition
from ....formula.tree import Name
from ....frozen import frozen, unique
from ....rules import rule
from .intervals import Interval
from .program import Program


@lru_cache(maxsize=256)
@rule
def slope(terms: tuple[Expr, ...], x: Expr) -> tuple[Expr, ...]:
    """Term by term, and multiplied out if that cancels something."""
    parts = merged(derivative(term, x) for term in terms if term.has(x))
    if any(part.has(sympy.log) for part in parts) and not any(part.has(sympy.Sum) for part in parts):
        opened = merged(map(expanded, parts))
        return opened if len(opened) < len(parts) else parts
    return parts


@unique
class Stage:
    """`best` is a maximiser, for the other unknowns held fixed, under `conditions`; None if there is none.

    `program` has the conditions among its facts.
    """

    program: Program
    x: Expr
    span: Interval
    conditions: tuple[SignCondition, ...]
    best: Expr

    @cached_property
    def score(self) -> tuple[Expr, ...]:
        return slope(self.program.terms, self.x)

    @cached_property
    def profile(self) -> Program:
        return self.program.without(self.x, self.best, self.span.limits)


class Empty(Stage):
    """No value is allowed."""


class Unsolved(Stage):
    """No exact argument was found."""


class Flat(Stage):
    """Every allowed value does equally well, so `best` is the unknown itself."""


@unique
class Monotone(Stage):
    """The score keeps the sign `direction`. `supremum` is the limit at the end towards which it points, if known."""

    direction: int
    supremum: Expr

    @property
    def comparison(self) -> str:
        """Of the score with zero."""
        strict = self.program.inside.sign(sympy.Add(*self.score)).strict
        return (">" if self.direction > 0 else "<") + ("" if strict else "=")

    @property
    def approached(self) -> Candidate:
        return Candidate(self.span.end(self.direction).value, self.supremum, -self.direction)


@frozen
class ClearedScore:
    """The score once cleared of factors of known sign: a polynomial in `scale.u`, with these `coefficients`."""

    product: Cleared
    scale: Scale
    coefficients: list[Expr]

    @property
    def polynomial(self) -> Expr:
        return sympy.Add(*(c * self.scale.u**power for power, c in enumerate(self.coefficients)))


@unique
class SinglePeak(Stage):
    """The score turns from positive to negative at `roots[0]`, on the equation's scale, and at no other point.

    That is proved between the two `brackets`. They are the ends, but for those `clipped`, past which the root may lie.
    """

    equation: ClearedScore
    roots: tuple[Expr, ...]
    brackets: tuple[Expr, Expr]
    clipped: tuple[Expr, ...]


@frozen
class Candidate:
    """`height` is the function's value or, where `side` says from which side the point is approached, its limit.

    With `by_limit` the point is allowed, but the formula has no value there, as 0 log 0 has none.
    """

    point: Expr
    height: Expr
    side: int = 0
    by_limit: bool = False


@unique
class Candidates(Stage):
    """The maximum is the highest of `candidates`. The `winners` are those not known to be beaten; they may be `tied`.

    If the candidates come from an `equation`, `stationary` has its roots in the range and `discarded` the others.
    If they are the integers next to a real maximiser, `relaxed` found that.
    """

    candidates: tuple[Candidate, ...]
    winners: tuple[Candidate, ...]
    tied: bool
    equation: ClearedScore | None = None
    stationary: tuple[Expr, ...] = ()
    discarded: tuple[Expr, ...] = ()
    relaxed: Stage | None = None

    @property
    def approached(self) -> Candidate:
        """Where there is no maximum, what the function rises towards."""
        return self.winners[0]


@unique
class Median(Stage):
    """The unknown enters only through `deviations`, a sum of its distances from the data."""

    deviations: Expr

    @property
    def name(self) -> Name:
        return Name(self.program.medians[self.deviations].name)


@unique
class Threshold(Stage):
    """The function is the smaller of two that cross at `kink`: `right` to its right, and `left` to its left."""

    kink: Expr
    right: SinglePeak
    left: SinglePeak


@unique
class ChangeOfVariable(Stage):
    """The `combination` becomes the unknown `u` in place of this one, and the function is then free of the `idle`."""

    u: Expr
    combination: Expr
    idle: tuple[Expr, ...]
    changed: Program

    @property
    def involved(self) -> tuple[Expr, ...]:
        return tuple(x for x in self.program.unknowns if self.combination.has(x))

    @cached_property
    def profile(self) -> Program:
        return self.changed


@unique
class Slack(Stage):
    """The limit `wall` ≥ 0 is set aside, since the maximiser without it meets it. No unknown is eliminated."""

    wall: Expr

    @cached_property
    def profile(self) -> Program:
        return replace(self.program, limits=tuple(limit for limit in self.program.limits if limit[0] != self.wall))


@unique
class ActiveConstraint(Stage):
    """The function is concave and its maximiser without the limit `wall` ≥ 0 breaks it, so the maximum is on it."""

    wall: Expr
