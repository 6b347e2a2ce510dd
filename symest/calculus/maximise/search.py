"""The search for a function's peaks in floating point, from many starting points."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random
from typing import Any

import numpy

from .ascent import Ascent, ascend, noise
from .surface import Surface

CLOUD = 2000  # starting points that are looked at, with several unknowns
STARTS = 12  # of them, the number climbed from


@dataclass(frozen=True)
class Search:
    """`peaks` are distinct, the highest first. `escape` is a climb that got as high or higher, and met no peak."""

    peaks: list[Any]
    escape: Ascent | None


def search(surface: Surface, single: bool) -> Search:
    """With `single`, one peak is enough. Long data are searched on an evenly spaced part, and all used to finish."""
    sketch = surface.thinned()
    climbs = []
    for start in _along_line(sketch) if len(surface.unknowns) == 1 else _from_cloud(sketch):
        climbs.append(ascend(sketch, start))
        if single and climbs[-1].at_peak or len(climbs) == STARTS // 2 and not any(c.at_peak for c in climbs):
            break
    if sketch is not surface:
        found = _distinct(sketch, [climb.end for climb in climbs if climb.at_peak])[:3]
        if len(surface.unknowns) == 1 and not surface.smooth:
            found = [_narrowed(surface, point[0], 1 + abs(point[0])) for point in found]
        climbs = [ascend(surface, point) for point in found or [plain_point(surface)]]
    peaks = _distinct(surface, [climb.end for climb in climbs if climb.at_peak])
    escape = max((c for c in climbs if not c.at_peak), key=lambda climb: surface.height(climb.end), default=None)
    if escape and peaks:
        gain, margin = surface.height(escape.end) - surface.height(peaks[0]), noise(surface, peaks[0])
        beside = numpy.allclose(escape.end, peaks[0], rtol=1e-2, atol=1e-4) or not surface.smooth or surface.whole.any()
        escape = None if gain < -margin or gain <= margin and beside else escape
    return Search(peaks, escape)


def _distinct(surface: Surface, points: list[Any]) -> list[Any]:
    """Two points are one peak if the function does not dip halfway between them."""
    kept: list[Any] = []
    for point in sorted(points, key=lambda point: -surface.height(point)):
        floor = surface.height(point) - noise(surface, point)
        if not any(
            surface.heights(point + numpy.outer([0.01, 0.3, 0.5], other - point)).min() >= floor for other in kept
        ):
            kept.append(point)
    return kept


def _axis(surface: Surface, k: int, steps: int) -> Any:
    """Values of one unknown: over many orders of magnitude from each end, and among the data."""
    low, high = surface.low[k], surface.high[k]
    sizes = numpy.logspace(-8, 8, 16 * steps + 1) if steps > 2 else numpy.logspace(-3, 3, 6 * steps + 1)
    parts = [
        sizes,
        -sizes,
        [0.0, low, high],
        low + sizes,
        high - sizes,
        low + (high - low) * numpy.linspace(0, 1, 20 * steps),
    ]
    for column in surface.columns():
        quantiles = numpy.quantile(column, numpy.linspace(0, 1, min(len(column), 25 * steps)), method="nearest")
        parts += [quantiles, numpy.linspace(column.min(), column.max(), 3 * steps**2), column.std() * sizes[::2]]
    values = numpy.unique(numpy.concatenate(parts))
    values = numpy.unique(numpy.round(values)) if surface.whole[k] else values
    return values[numpy.isfinite(values) & (low <= values) & (values <= high)]


def _along_line(surface: Surface) -> list[Any]:
    """The local maxima on a fine grid, each narrowed down between its neighbours."""
    grid = numpy.unique(numpy.concatenate([_axis(surface, 0, 12), surface.kinks()]))
    heights = surface.heights(grid[:, None])
    padded = numpy.concatenate([[-numpy.inf], heights, [-numpy.inf]])
    tops = numpy.flatnonzero((heights >= padded[:-2]) & (heights > padded[2:]))
    best = sorted(tops, key=lambda k: -heights[k])[:STARTS]
    return [_narrowed(surface, grid[k], abs(grid[max(k - 2, 0) : k + 3] - grid[k]).max()) for k in best]


def _narrowed(surface: Surface, point: float, reach: float) -> Any:
    """Far enough for Newton's method to finish, or else all the way."""
    for _ in range(3 if surface.smooth and not surface.whole[0] else 18):
        row = point + reach * numpy.append(0, numpy.linspace(-1, 1, 17))
        row = numpy.round(row) if surface.whole[0] else row
        point, reach = row[numpy.argmax(surface.heights(row[:, None]))], reach / 8
    return numpy.array([point])


def plain_point(surface: Surface) -> Any:
    """0, or else a little inside the range."""
    inward = numpy.minimum(1, (surface.high - surface.low) / 3)
    point = numpy.clip(0, surface.low + inward, surface.high - inward)
    return numpy.where(surface.whole, numpy.round(point), point)


def _from_cloud(surface: Surface) -> list[Any]:
    random, axes = Random(0), [_axis(surface, k, 2) for k in range(len(surface.unknowns))]
    if not all(map(len, axes)):
        return []
    cloud = numpy.array(
        [plain_point(surface), *([axis[random.randrange(len(axis))] for axis in axes] for _ in range(CLOUD))]
    )
    heights = surface.heights(cloud)
    ranked = [k for k in numpy.argsort(-heights, kind="stable") if numpy.isfinite(heights[k])]
    chosen = [*ranked[: STARTS // 2], 0, *ranked[STARTS : 30 * STARTS : 5 * STARTS]]
    return [cloud[k] for k in dict.fromkeys(chosen) if numpy.isfinite(heights[k])]
