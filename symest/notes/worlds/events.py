"""The chance of events such as |X - μ| < ε: the values of one letter for which they hold, under a made-up law."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ...formula import tree as t
from ...formula.evaluate import ORDER
from ...formula.tree import Formula
from ...formula.values import Undefined

Gap = Callable[[Formula, float], float]  # the value of a formula, with the letter at some value
GRID = [math.sinh(k + 0.3) for k in range(-6, 7)]


def pieces(events: Sequence[t.Relation], at: Gap, near: Sequence[float], tie: float) -> list[tuple[float, float]]:
    """The intervals on which all hold; a single value counts as one of length `tie`. Ends are sought from `near`."""
    links = [(x - y, sign) for e in events for x, sign, y in zip(e.sides, e.signs, e.sides[1:])]
    roots = sorted(root for gap, _ in links for root in _roots(gap, at, sorted({*GRID, *near})))
    if not (roots := [x for x, y in zip(roots, [*roots[1:], math.inf]) if y - x > 1e-9]):
        raise Undefined("an event is sure or impossible")

    def holds(x: float) -> bool:
        with suppress(ValueError, OverflowError, ZeroDivisionError):
            return all(ORDER[sign](round(at(gap, x), 8), 0) for gap, sign in links)
        return False

    spans = zip([-math.inf, *roots], [*roots, math.inf])
    found = [(x + tie, y) for x, y in spans if holds(x + 1e-4 if x > -math.inf else y - 1e-4)]
    return found + [(x, x + tie) for x in roots if holds(x)]


def _roots(gap: Formula, at: Gap, grid: Sequence[float]) -> Iterator[float]:
    """By false position, in the Illinois form."""
    points = []
    for x in grid:
        with suppress(ValueError, OverflowError, ZeroDivisionError):
            points.append((x, at(gap, x)))
    for (x, u), (y, v) in zip(points, points[1:]):
        if (u < 0) != (v < 0):
            for _ in range(60):
                if abs(v) > 1e-13:
                    w = at(gap, z := y - v * (y - x) / (v - u))
                    x, u, y, v = (y, v, z, w) if (w < 0) != (v < 0) else (x, u / 2, z, w)
            yield y
