"""That a grid misses none of the mass.

In one variable the integrand is bounded over the whole range. In more, climbs from all over the range look for other
peaks. In both, it must still be falling far out towards each end.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from .ascent import climb_roughly
from .axes import REACHES, Axis, Interval, Place, Points
from .cover import Pieces, cover
from .enclosures import Enclosure
from .floats import Floats

# It is also given places that are enclosures, and then returns one.
LogFunction = Callable[[Sequence[Place]], Floats]

NEGLIGIBLE = 26  # minus the logarithm of a share of the whole
MAX_PIECES = 30_000
MERGED = 8  # pieces in a panel
STARTS = 48
MAX_PEAKS = 12


def heights_on(log_f: LogFunction, axes: Sequence[Axis], points: Floats) -> Floats:
    """The logarithm of the integrand in the coordinates s, at each row; NaN where it cannot be computed."""
    places = [axis.place(s) for axis, s in zip(axes, points.T)]
    logs = log_f(places) + sum(axis.log_slope(place) for axis, place in zip(axes, places))
    return np.where(logs < np.inf, logs, np.nan)


def finite_moments(log_f: LogFunction, axes: Sequence[Axis], k: int, moments: int) -> tuple[int, bool]:
    """The highest order whose integrand falls at the farthest points of the axis that can be computed, or -1; and
    whether all could be.

    A likelihood may level out so far below its peak that a grid would never reach where the mass is.
    """
    axis, centre, seen = axes[k], np.array([each.centre for each in axes]), True
    for side in (-1, 1):
        s, log_widths = axis.far(side)
        logs = heights_on(log_f, axes, np.where(np.arange(len(axes)) == k, s[:, None], centre)) + log_widths
        seen &= not np.isnan(logs[-1:]).any()
        if len(last := np.flatnonzero(~np.isnan(logs))[-3:]) == 3 and logs[last[-1]] > -np.inf:
            growth = np.diff(np.log1p(abs(axis.place(s[last]).x)))
            early, late = np.diff(logs[last])[:, None] + np.outer(growth, range(moments + 1))
            moments = (late < np.minimum(-1e-3, early / 2)).sum() - 1  # and the fall is not dying away
    return int(moments), seen


def bound_interval(log_f: LogFunction, axis: Interval, top: float, moments: int, budget: float) -> bool:
    """Lays panels wherever there is mass. False if some may lie where the bounds are too wide to tell."""
    origin, beside = axis.place(axis.centre + axis.width * np.array([0, 1.0])).x
    whole, bend = top + math.log(axis.width) - 2, 0.05 if budget > 1e6 else 1.0

    def in_u(u: Floats | Enclosure) -> Floats | Enclosure:
        place = axis.place(axis.centre + axis.width * np.sinh(u))
        return log_f([place]) + axis.log_slope(place) + np.log(axis.width * np.cosh(u))

    def triage(pieces: Pieces) -> tuple[Floats, Floats]:
        nonlocal whole
        whole = np.fmax.reduce(pieces.middle - pieces.bend + np.log(pieces.widths), initial=whole)
        share = pieces.ceiling + np.log(pieces.widths) - whole
        far = np.maximum(*(abs(axis.place(axis.centre + axis.width * np.sinh(u)).x - origin) for u in pieces[:2]))
        leverage = np.clip(np.nan_to_num(moments * np.log(far / abs(beside - origin))), 0, NEGLIGIBLE)
        return share + leverage < -NEGLIGIBLE, pieces.bend < np.where(share < -10, 3, bend)

    edges = np.unique(np.clip([*(-edge for edge in REACHES), *REACHES], *axis.computable()))
    known, open_ = cover(in_u, in_u, edges, triage, min(MAX_PIECES, budget / 4))
    if not len(known.low):
        return False
    # An open piece is a mere point, such as a jump, or else lies out in a tail, which is judged by its limit.
    shares, heavy = open_.middle + np.log(open_.widths) - whole, known.middle + np.log(known.widths) > whole - 10
    tail = (open_.high <= known.low[heavy].min(initial=0)) | (open_.low >= known.high[heavy].max(initial=0))
    if not np.where(open_.widths < 1e-11, shares < -16, tail & (shares < -7) | (open_.ceiling < whole - 16)).all():
        return False
    apart = np.flatnonzero(known.low[1:] > known.high[:-1])
    axis.insert(np.concatenate([known.low[::MERGED], known.low[apart + 1], known.high[apart], known.high[-1:]]))
    return True


def bound_integers(log_f: LogFunction, axis: Points, top: float, budget: float) -> bool:
    """Widens the window to every integer with a term that matters."""
    low, high = axis.window

    def triage(pieces: Pieces) -> tuple[Floats, Floats]:
        summed = (low - 1 < pieces.low) & (pieces.high < high + 1) | (np.ceil(pieces.low) > pieces.high)
        negligible = pieces.ceiling + np.log1p(pieces.widths) < top - NEGLIGIBLE
        return summed | negligible, (pieces.widths < 1) | (pieces.bend < 3)

    def heights(x: Floats | Enclosure) -> Floats | Enclosure:
        return log_f([Place(x)])

    reaches = 4.0 ** np.arange(26)
    edges = np.unique(np.clip([*(low - reaches), low, high, *(high + reaches)], axis.low, axis.high))
    if len(edges) < 2:
        return True
    found = cover(heights, heights, edges, triage, min(MAX_PIECES, budget / 4))
    marks = np.concatenate([pieces.centres[pieces.middle > top - NEGLIGIBLE] for pieces in found])
    return axis.include(marks)


def other_peaks(log_f: LogFunction, axes: Sequence[Axis], top: float, budget: float) -> bool:
    """Lays panels at each peak that matters. False if there are too many, or a climb runs off and stays high."""
    centre, widths = np.array([axis.centre for axis in axes]), np.array([axis.width for axis in axes])
    smooth = np.array([isinstance(axis, Interval) for axis in axes])

    def heights(points: Floats) -> Floats:
        logs = heights_on(log_f, axes, points.reshape(-1, len(axes))).reshape(points.shape[:-1])
        return np.fmax(logs, -np.inf)

    points, strides = climb_roughly(heights, _starts(axes, heights, int(np.clip(budget / 2e4, 6, STARTS))), smooth)
    levels, peaks = heights(points), [centre]
    for k in np.argsort(-levels, kind="stable"):
        if not levels[k] + np.log(np.maximum(strides[k] / widths, 1)).sum() > top - NEGLIGIBLE:
            continue
        between = (heights(points[k] + np.outer([0.01, 0.1, 0.3, 0.5, 0.7, 0.9], peak - points[k])) for peak in peaks)
        if any(each.min() > min(levels[k], top) - 2 for each in between):
            continue
        peaks.append(points[k])
        if len(peaks) > MAX_PEAKS or not all(axis.visit(*each) for axis, *each in zip(axes, points[k], strides[k])):
            return False
    return True


def _starts(axes: Sequence[Axis], heights: Callable[[Floats], Floats], count: int) -> Floats:
    """The images of the peak under a change of sign or an exchange, and points from a cloud over the whole range."""
    random, centre, images = np.random.default_rng(0), np.array([axis.centre for axis in axes]), []
    for size in range(1, len(axes) + 1):
        for chosen in map(list, combinations(range(len(axes)), size)):
            images += [mirrored := centre.copy(), exchanged := centre.copy()]
            mirrored[chosen], exchanged[chosen] = -centre[chosen], np.roll(centre[chosen], 1)
    cloud = np.column_stack([random.choice(axis.spread(), 40 * count) for axis in axes])
    ranked = cloud[np.argsort(-heights(cloud), kind="stable")]
    starts = np.unique([*images, *ranked[: count // 2], *ranked[count : 21 * count : 40]], axis=0)
    starts = np.column_stack([axis.allowed(s) for axis, s in zip(axes, starts.T)])
    return starts[heights(starts) > -np.inf]
