"""Branch and bound in one variable: the range is cut into pieces, until on each the function is negligible or known."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .enclosures import Enclosure
from .floats import Floats

PARTS = 4  # into which a piece is cut
MAX_ROUNDS = 30
FINEST = 1e-13  # the width, beside its place, below which a piece is not cut


class Pieces(NamedTuple):
    """On each, the function is at most `ceiling`, and within `bend` of a line through `middle`."""

    low: Floats
    high: Floats
    middle: Floats
    ceiling: Floats
    bend: Floats

    @property
    def widths(self) -> Floats:
        return self.high - self.low

    @property
    def centres(self) -> Floats:
        return (self.low + self.high) / 2

    def where(self, chosen: Floats) -> Pieces:
        return Pieces(*(part[chosen] for part in self))


def cover(
    bounds: Callable[[Enclosure], Enclosure],
    heights: Callable[[Floats], Floats],
    edges: Floats,
    triage: Callable[[Pieces], tuple[Floats, Floats]],
    budget: float,
) -> tuple[Pieces, Pieces]:
    """The pieces that matter and are known, and those left open after `budget` of them, each from left to right.

    `triage` says which pieces are negligible, and which are known well enough.
    """
    low, high, known, left = edges[:-1], edges[1:], [], []
    for rounds in range(MAX_ROUNDS, 0, -1):
        found, middle, half = bounds(Enclosure.variable(low, high)), heights((low + high) / 2), (high - low) / 2
        by_mean_value = middle + half * np.maximum(-found.slope.low, found.slope.high)
        ceiling = np.fmin(found.value.high, np.where(np.isfinite(middle), by_mean_value, np.nan))
        bend = np.fmin(half * (found.slope.high - found.slope.low), found.value.high - found.value.low)
        pieces = Pieces(low, high, np.where(middle < np.inf, middle, -np.inf), ceiling, bend)
        negligible, settled = triage(pieces)
        known.append(pieces.where(settled & ~negligible))
        pieces, budget = pieces.where(~settled & ~negligible), budget - len(low)
        cut = (pieces.widths > FINEST * (1 + abs(pieces.low))) & (rounds > 1)
        cut[np.argsort(-np.where(cut, pieces.middle, -np.inf), kind="stable")[max(0, int(budget) // (4 * PARTS)) :]] = 0
        left.append(pieces.where(~cut))
        if not cut.any():
            break
        marks = np.linspace(pieces.low[cut], pieces.high[cut], PARTS + 1, axis=1)
        low, high = marks[:, :-1].ravel(), marks[:, 1:].ravel()
    return _in_order(known), _in_order(left)


def _in_order(batches: list[Pieces]) -> Pieces:
    pieces = Pieces(*map(np.concatenate, zip(*batches)))
    return pieces.where(np.argsort(pieces.low))
