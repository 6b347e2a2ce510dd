"""Rounds of updates that should never lower a height, run until they settle or break down."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ..progress import progress
from .floats import Floats

Point: TypeAlias = Mapping[str, Floats]
Outcome = Literal["settled", "unsettled", "collapsed", "undefined", "fell"]

ACCURACY = 1e-9  # of the limit, relative to the size of each unknown
KEPT = (0, 1, 2, 5, 10, 100, 1000)
ROUNDING = 1e-14
SLACK = 1e-9  # by which rounding may lower a height, relative to its size


@dataclass(frozen=True)
class Run:
    """The height at the start and after each round, and the point after some rounds, the last among them.

    After a breakdown, `broken` is the point that would have come next.
    A round is `undefined` where it divides nothing by nothing, and has `collapsed` where the height is infinite.
    """

    points: Mapping[int, Point]
    heights: tuple[float, ...]
    outcome: Outcome
    broken: Point | None = None

    @property
    def rounds(self) -> int:
        return len(self.heights) - 1


def iterate(advance: Callable[[], Point], height: Callable[[Point], float], start: Point, rounds: int) -> Run:
    """`advance` makes one round from the point whose `height` was last asked for."""
    points, heights, last_step = {0: start}, [height(start)], math.inf

    def ended(outcome: Outcome, broken: Point | None = None) -> Run:
        return Run(points, tuple(heights), outcome, broken)

    with progress() as show:
        for count in range(1, rounds + 1):
            point = advance()
            if any(np.isnan(value).any() for value in point.values()):
                return ended("undefined", point)
            level = height(point)
            fell = level < heights[-1] - SLACK * (1 + abs(level))
            step = max(_change(point[name], points[count - 1][name], points.get(1, start)[name]) for name in point)
            # Steps that shrink by a factor ρ leave a distance of step/(1 - ρ) to go.
            settled = step < ROUNDING or count > 1 and step < ACCURACY * (1 - step / last_step)
            if not math.isfinite(level) or (fell or settled) and _is_spike(height, point, level):
                return ended("collapsed", point)
            if fell:
                return ended("fell", point)
            points = {k: kept for k, kept in points.items() if k in KEPT} | {count: point}
            heights.append(level)
            if settled:
                return ended("settled")
            last_step = step
            show(f"iteration {count} of at most {rounds}: {level:.10g}")
    return ended("unsettled")


def _change(new: Floats, old: Floats, early: Floats) -> float:
    """Relative to each entry. One that tends to 0 is measured against a small share of what it was early on."""
    size = np.maximum(abs(new), 1e-3 * abs(early).max()) + 1e-300
    return float((abs(new - old) / size).max())


def _is_spike(height: Callable[[Point], float], point: Point, level: float) -> bool:
    """Whether the height rests on the last digits of the point, as it does once a variance is mere rounding error."""
    nudged = {
        name: value * (1 + 1e-13 * np.cos(np.arange(value.size) ** 2).reshape(value.shape))
        for name, value in point.items()
    }
    return not abs(height(nudged) - level) < 1e-4 + SLACK * abs(level)
