"""A first look at a claim, in sketches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal

from ...formula import tree as t
from ...formula.context import Context, Variable
from ...formula.evaluate import ORDER
from ...formula.tree import Formula, Name
from ...formula.values import Undefined, Unevaluable
from ...judge.claims import Claim, Comparison, Consequence
from ...judge.trials import has_constant, residual
from . import floats
from .floats import Rough, Unsure
from .sketch import Bound, Sketch

Look = Literal["true", "false", "unsure"]
SEEDS = 12
TOLERANCE = 2e-4


class Screen:
    """It keeps its points, so that formulas which differ a little share most of the work."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._sketches: dict[tuple[int, tuple[str, ...]], Sketch] = {}
        self._roots: dict[tuple[int, Formula], list[float]] = {}
        self._witness: int | None = None  # the point that refuted the first claim, where a correction must have a value

    @property
    def work(self) -> int:
        return sum(sketch.work for sketch in self._sketches.values())

    def look(self, claim: Claim) -> Look:
        """Raises `Undefined` if the claim means nothing at any point that was tried."""
        agreed, problem, start = 0, Undefined("no point was found that meets the assumptions"), self.work
        for seed in range(SEEDS):
            try:
                if all(self._sketch(seed).of(t.call("indicator", order)) for order in self.context.assumptions):
                    if not self._holds(claim, seed):
                        self._witness = seed if self._witness is None else self._witness
                        return "false"
                    agreed += 1
            except Unsure:
                return "unsure"
            except Unevaluable:
                raise
            except Undefined as error:
                if seed == self._witness:
                    return "false"
                problem = error
            if agreed == 2 or self.work - start > 30_000:
                break
        if not agreed:
            raise problem
        return "true"

    def _sketch(self, seed: int, moved: Sequence[Name] = ()) -> Sketch:
        key = seed, tuple(name.text for name in moved)
        if key not in self._sketches:
            self._sketches[key] = Sketch(self.context, *key)
        return self._sketches[key]

    def _holds(self, claim: Claim, seed: int) -> bool:
        here = self._sketch(seed)
        if isinstance(claim, Consequence):
            if (seed, claim.premise) not in self._roots:
                self._roots[seed, claim.premise] = list(_roots(here, residual(claim.premise), claim.unknown))
            if not (roots := self._roots[seed, claim.premise]):
                raise Undefined("the equation has no solution at the points tried")
            places: list[Bound] = [{claim.unknown.text: root} for root in roots]
            return all(_same(*(here.of(side, at) for side in claim.conclusion.sides)) for at in places)
        assert isinstance(claim, Comparison)
        left, right = here.of(claim.left), here.of(claim.right)
        if claim.sign == "propto" or claim.sign == "=" and has_constant(claim):
            there = self._sketch(seed, claim.varying)
            left_there, right_there = there.of(claim.left), there.of(claim.right)
            if claim.sign == "propto":
                return _same(floats.times(left, right_there), floats.times(left_there, right))
            return _same(*(floats.total([a, -b]) for a, b in ((left, left_there), (right, right_there))))
        if claim.sign == "approx":
            if not _same(left, right, 0.5) and min(map(abs, floats.entries(left) + floats.entries(right))) > 0.5:
                return False
            raise Unsure
        return _same(left, right) or claim.sign != "=" and ORDER[claim.sign](*map(floats.number, (left, right)))


def _same(a: Rough, b: Rough, tolerance: float = TOLERANCE) -> bool:
    gap = max(map(abs, floats.entries(floats.total([a, floats.times(-1.0, b)]))))
    smaller, larger = sorted(max(map(abs, floats.entries(side))) for side in (a, b))
    return gap <= tolerance * larger or (smaller == 0 and larger < 1e-6)


def _roots(sketch: Sketch, formula: Formula, unknown: Name) -> Iterator[float]:
    """The sign changes on a grid over the unknown's range that are not poles."""
    allowed = sketch.context.variables.get(unknown.text, Variable(unknown)).range
    low, high = (floats.number(sketch.of(end)) if end else None for end in (allowed.low, allowed.high))
    sizes = [1.04 * 2.5**k for k in range(-6, 7)]
    if low is not None and high is not None:
        grid = [low + (high - low) * size / (1 + size) for size in sizes]
    else:
        grid = [(low or high or 0) + sign * size for size in sizes for sign in (-1, 1) if (low, high)[sign > 0] is None]

    def height(x: float) -> float:
        return floats.number(sketch.of(formula, {unknown.text: x}))

    heights = {}
    for x in sorted(grid):
        with suppress(Undefined):
            heights[x] = height(x)
    for a, b in pairwise(list(heights)):
        if (first := heights[a]) * (last := heights[b]) < 0:
            while b - a > 1e-9 * abs(b) + 1e-15:
                a, b = ((a + b) / 2, b) if height((a + b) / 2) * first > 0 else (a, (a + b) / 2)
            if abs(height(b)) < 1e-4 * max(abs(first), abs(last)):
                yield b
