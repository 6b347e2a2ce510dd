"""The search for a function's peaks in floating point, from many starting points."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations, product
from random import Random

import numpy as np

from ..formula.values import Unevaluable
from .ascent import Ascent, ascend, climb_roughly
from .cover import Pieces, cover
from .floats import Floats
from .objective import Objective

CLOUD = 2000  # starting points that are looked at, with several unknowns
STARTS = 12  # of them, the number climbed from
ROUGH_WORK = 3000  # starting points of rough climbs, times rows
NEAR = 0.01  # in height
MAX_PIECES = 4000
MAX_MIRRORED = 5  # coordinates


@dataclass(frozen=True)
class Search:
    """`peaks` are distinct, the highest first. `escape` is a climb that got as high or higher, and met no peak.

    With `level`, the highest is not isolated: the function is as high all the way to another point.
    """

    peaks: list[Floats]
    escape: Ascent | None
    level: bool = False


@np.errstate(all="ignore")
def search(f: Objective, single: bool = False) -> Search:
    """With `single`, one peak is enough. Long data are searched on an evenly spaced part, and all used to finish."""
    sketch = f.thinned()
    climbs = []
    for start in _along_line(sketch, single) if len(f.low) == 1 else _from_cloud(sketch, single):
        climbs.append(ascend(sketch, start))
        enough = 1 if len(f.low) == 1 or f.smooth and not f.is_on_edge(climbs[-1].end, 1e-7) else 3
        found_enough = single and sum(climb.at_peak for climb in climbs) >= enough
        if found_enough or len(climbs) == STARTS // 2 and not any(c.at_peak for c in climbs):
            break
    if not single and (found := _distinct(sketch, [climb.end for climb in climbs if climb.at_peak])):
        climbs += [ascend(sketch, image) for image in _images(sketch, found[0])]
    if sketch is not f:
        found = _distinct(sketch, [climb.end for climb in climbs if climb.at_peak])[:3]
        if len(f.low) == 1 and not f.smooth:
            found = [_narrowed(f, point[0], 1 + abs(point[0])) for point in found]
        climbs = [ascend(f, point) for point in found or [plain_point(f)]]
    peaks = _distinct(f, [climb.end for climb in climbs if climb.at_peak])
    escape = max((c for c in climbs if not c.at_peak), key=lambda climb: f.height(climb.end), default=None)
    if escape and peaks:
        gain, margin = f.height(escape.end) - f.height(peaks[0]), f.noise(peaks[0])
        beside = np.allclose(escape.end, peaks[0], rtol=1e-2, atol=1e-4) or not f.smooth or f.whole.any()
        escape = None if gain < -margin or gain <= margin and beside else escape
    return Search(peaks, escape, len(f.low) > 1 and any(_is_level(f, peaks[0], c.end) for c in climbs if peaks))


def _is_level(f: Objective, peak: Floats, other: Floats) -> bool:
    if f.whole.any() or np.allclose(peak, other, rtol=1e-2, atol=1e-3):
        return False
    between = f.heights(peak + np.outer([0.01, 0.3, 0.5, 1], other - peak))
    return bool(between.min() >= f.height(peak) - f.noise(peak))


def _images(f: Objective, peak: Floats) -> list[Floats]:
    """The points that a symmetry, in the signs or the order of the coordinates, makes as high as the peak."""
    size = len(peak)
    signs = product((1, -1), repeat=size) if size <= MAX_MIRRORED else [[1] * size, [-1] * size]
    orders = list(permutations(range(size))) if size <= MAX_MIRRORED else [tuple(range(size))]
    images = np.unique([peak[list(order)] * each for each in signs for order in orders], axis=0)
    high = (f.heights(images) >= f.height(peak) - f.noise(peak)) & (images != peak).any(axis=1)
    return list(images[high][:STARTS])


def _distinct(f: Objective, points: list[Floats]) -> list[Floats]:
    """Two points are one peak if the function does not dip halfway between them."""
    kept: list[Floats] = []
    for point in sorted(points, key=lambda point: -f.height(point)):
        floor = f.height(point) - f.noise(point)
        if not any(f.heights(point + np.outer([0.01, 0.3, 0.5], other - point)).min() >= floor for other in kept):
            kept.append(point)
    return kept


def _axis(f: Objective, k: int, steps: int) -> Floats:
    """Values of one unknown: over many orders of magnitude from each end, and among the data."""
    low, high = f.low[k], f.high[k]
    sizes = np.logspace(-8, 8, 16 * steps + 1) if steps > 2 else np.logspace(-3, 3, 6 * steps + 1)
    parts = [
        sizes,
        -sizes,
        [0.0, low, high],
        low + sizes,
        high - sizes,
        low + (high - low) * np.linspace(0, 1, 20 * steps),
    ]
    for column in f.columns():
        quantiles = np.quantile(column, np.linspace(0, 1, min(len(column), 25 * steps)), method="nearest")
        parts += [quantiles, np.linspace(column.min(), column.max(), 3 * steps**2), column.std() * sizes[::2]]
    values = np.unique(np.concatenate(parts))
    values = np.unique(np.round(values)) if f.whole[k] else values
    return values[np.isfinite(values) & (low <= values) & (values <= high)]


def _along_line(f: Objective, single: bool) -> list[Floats]:
    """The local maxima on a fine grid, each narrowed down between its neighbours."""
    grid = np.unique(np.concatenate([_axis(f, 0, 12), f.kinks()]))
    heights = f.heights(grid[:, None])
    if not single and np.isfinite(heights).any():
        grid = np.union1d(grid, _contenders(f, grid, heights.max()))
        heights = f.heights(grid[:, None])
    padded = np.concatenate([[-np.inf], heights, [-np.inf]])
    tops = np.flatnonzero((heights >= padded[:-2]) & (heights > padded[2:]))
    best = sorted(tops, key=lambda k: -heights[k])[:STARTS]
    return [_narrowed(f, grid[k], abs(grid[max(k - 2, 0) : k + 3] - grid[k]).max()) for k in best]


def _contenders(f: Objective, grid: Floats, top: float) -> Floats:
    """A point in each stretch on which, by its bounds, the function may come near the highest value yet seen."""

    def triage(pieces: Pieces) -> tuple[Floats, Floats]:
        nonlocal top
        top = pieces.middle.max(initial=top)
        return pieces.ceiling < top - NEAR, (pieces.bend < NEAR / 4) | f.whole[0] & (pieces.widths < 1)

    def heights(x: Floats) -> Floats:
        return np.where(f.whole[0], np.nan, f.heights(x[:, None]))

    try:
        found = cover(f.bounds, heights, np.union1d(grid[::16], grid[-1]), triage, MAX_PIECES)
    except Unevaluable:
        return grid[:0]
    points = np.concatenate([pieces.centres for pieces in found])
    return np.round(points) if f.whole[0] else points


def _narrowed(f: Objective, point: float, reach: float) -> Floats:
    """Far enough for Newton's method to finish, or else all the way."""
    for _ in range(3 if f.smooth and not f.whole[0] else 18):
        row = point + reach * np.append(0, np.linspace(-1, 1, 17))
        row = np.round(row) if f.whole[0] else row
        point, reach = row[np.argmax(f.heights(row[:, None]))], reach / 8
    return np.array([point])


def plain_point(f: Objective) -> Floats:
    """0, or else a little inside the range."""
    inward = np.minimum(1, (f.high - f.low) / 3)
    point = np.clip(0, f.low + inward, f.high - inward)
    return np.where(f.whole, np.round(point), point)


def _from_cloud(f: Objective, single: bool) -> list[Floats]:
    random, axes = Random(0), [_axis(f, k, 2) for k in range(len(f.low))]
    if not all(map(len, axes)):
        return []
    cloud = np.array([plain_point(f), *([axis[random.randrange(len(axis))] for axis in axes] for _ in range(CLOUD))])
    heights = f.heights(cloud)
    ranked = [k for k in np.argsort(-heights, kind="stable") if np.isfinite(heights[k])]
    chosen = [*ranked[: STARTS // 2], 0, *ranked[STARTS : 30 * STARTS : 5 * STARTS]]
    starts = [cloud[k] for k in dict.fromkeys(chosen) if np.isfinite(heights[k])]
    if single or not ranked:
        return starts

    def on_grids(points: Floats) -> Floats:
        return f.heights(points.reshape(-1, len(axes))).reshape(points.shape[:-1])

    count = ROUGH_WORK // max([40, *map(len, f.columns())])
    ends, _ = climb_roughly(on_grids, cloud[[*ranked[:count], *ranked[count :: CLOUD // count]]], ~f.whole)
    return [*starts, *_distinct(f, list(ends[np.argsort(-f.heights(ends), kind="stable")[:STARTS]]))[:3]]
