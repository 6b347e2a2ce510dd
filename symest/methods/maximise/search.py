"""The search for a function's peaks in floating point: from many starting points, and then by Newton's method."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy

from .surface import Surface

CLOUD = 2000  # starting points that are looked at, with several unknowns
STARTS = 12  # of them, the number climbed from
ITERATIONS = 150
ROUNDING = 1e-11  # of a height, relative to the sizes of its terms


@dataclass
class Search:
    """`peaks` are distinct, the highest first. `escape` has the last two points of a climb that got as high or higher."""

    peaks: list[Any] = field(default_factory=list)
    escape: tuple[Any, Any] | None = None


def search(surface: Surface, single: bool) -> Search:
    """With `single`, one peak is enough. Long data are searched on an evenly spaced part, and all are used to finish."""
    sketch = surface.thinned()
    starts = _along_line(sketch) if len(surface.unknowns) == 1 else _from_cloud(sketch)
    climbs = []
    for start in starts:
        climbs.append(_climb(sketch, start))
        if single and climbs[-1][2]:
            break
    if sketch is not surface:
        climbs = [_climb(surface, point) for point in _distinct(sketch, [point for point, _, _ in climbs])[:3]]
    peaks = _distinct(surface, [point for point, _, is_peak in climbs if is_peak])
    escapes = [(previous, point) for point, previous, is_peak in climbs if not is_peak]
    highest = max(escapes, key=lambda pair: surface.height(pair[1]), default=None)
    if highest and peaks:
        gain, margin = surface.height(highest[1]) - surface.height(peaks[0]), noise(surface, peaks[0])
        beside = numpy.allclose(highest[1], peaks[0], rtol=1e-2, atol=1e-4) or not surface.smooth or surface.whole.any()
        highest = None if gain < -margin or gain <= margin and beside else highest
    return Search(peaks, highest)


def noise(surface: Surface, point: Any) -> float:
    return ROUNDING * (1 + surface.bulk(point))


def _distinct(surface: Surface, points: list[Any]) -> list[Any]:
    """Two points are one peak if the function does not dip halfway between them."""
    kept: list[Any] = []
    for point in sorted(points, key=lambda point: -surface.height(point)):
        floor = surface.height(point) - noise(surface, point)
        if not any(
            all(surface.height(point + s * (other - point)) >= floor for s in (0.01, 0.3, 0.5)) for other in kept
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
    starts = []
    for k in sorted(tops, key=lambda k: -heights[k])[:STARTS]:
        row = grid
        for _ in range(3 if surface.smooth and not surface.whole[0] else 18):
            row = numpy.unique(
                numpy.append(numpy.linspace(row[max(k - 1, 0)], row[min(k + 1, len(row) - 1)], 17), row[k])
            )
            row = numpy.unique(numpy.round(row)) if surface.whole[0] else row
            k = int(numpy.argmax(surface.heights(row[:, None])))
        starts.append(row[k : k + 1])
    return starts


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


def _climb(surface: Surface, start: Any) -> tuple[Any, Any, bool]:
    """Where the climb ends, the point before that, and whether it ends at a peak."""
    if surface.whole.any():
        return _step_by_step(surface, start)
    return _newton(surface, start, ~surface.whole) if surface.smooth else _without_derivatives(surface, start)


def _newton(surface: Surface, point: Any, movable: Any) -> tuple[Any, Any, bool]:
    """With the curvature made negative, the step halved until it gains, and an unknown held where it meets an end."""
    previous = point
    for _ in range(ITERATIONS):
        gradient, hessian = surface.derivatives(point)
        free = movable & ~((point == surface.low) & (gradient < 0) | (point == surface.high) & (gradient > 0))
        if not free.any():
            return point, previous, True
        curvature = -hessian[numpy.ix_(free, free)]
        if not numpy.isfinite(curvature).all() or not numpy.isfinite(gradient[free]).all():
            break
        scale = 1 / numpy.sqrt(numpy.where(curvature.diagonal() == 0, 1, abs(curvature.diagonal())))
        bends, axes = numpy.linalg.eigh(curvature * numpy.outer(scale, scale))
        directions = numpy.zeros((len(point), len(bends)))
        directions[free] = scale[:, None] * axes / numpy.sqrt(numpy.maximum(abs(bends), 1e-13))
        step = directions @ (directions[free].T @ gradient[free])
        if gradient[free] @ step[free] <= noise(surface, point) * 1e-4:
            point = point + step if surface.height(point + step) > -numpy.inf else point
            return point, previous, bends.min() > 1e-11 and _falls_away(surface, point, directions)
        trials = numpy.clip(point + numpy.outer(0.5 ** numpy.arange(60), step), surface.low, surface.high)
        floor = surface.height(point) - noise(surface, point) * 1e-3
        better = next((trial for trial in trials if surface.height(trial) >= floor), point)
        if (better == point).all():
            break
        previous, point = point, better
    return point, previous, False


def _falls_away(surface: Surface, point: Any, directions: Any) -> bool:
    """Whether the function drops as its curvature says. On a plateau the derivatives vanish by rounding alone."""
    drop = 10 * noise(surface, point)
    around = point + numpy.sqrt(2 * drop) * numpy.concatenate([directions.T, -directions.T])
    drops = (surface.height(point) - surface.heights(around)) / drop
    on_edge = ((point == surface.low) | (point == surface.high)).any()
    return bool(((abs(drops - 1) < 0.6) | on_edge & numpy.isinf(drops)).all())


def _without_derivatives(surface: Surface, point: Any) -> tuple[Any, Any, bool]:
    if len(point) > 1:
        from scipy.optimize import minimize

        options = {"xatol": 1e-11, "fatol": 1e-13, "maxfev": 1500}
        for _ in range(4):  # a simplex that has collapsed along a ridge is started afresh
            point = minimize(lambda p: -surface.height(p), point, method="Nelder-Mead", options=options).x
    moves = 1e-4 * numpy.diag(abs(point) + 1e-3)
    around = surface.heights(point + numpy.concatenate([moves, -moves]))
    at_open_end = numpy.isinf(around).any() and not ((point == surface.low) | (point == surface.high)).any()
    return point, point, bool(around.max() <= surface.height(point) and abs(point).max() < 1e7 and not at_open_end)


def _step_by_step(surface: Surface, point: Any) -> tuple[Any, Any, bool]:
    """Through the integers, by strides that double while they gain, with the other unknowns at their best."""

    def settled(place: Any) -> tuple[Any, Any, bool]:
        possible = surface.smooth and surface.height(place) > -numpy.inf
        return _newton(surface, place, ~surface.whole) if possible else (place, place, bool(surface.whole.all()))

    best, stride = settled(point), 1
    for _ in range(ITERATIONS):
        moves = stride * numpy.eye(len(point))[surface.whole]
        rival = max((settled(best[0] + move) for move in (*moves, *-moves)), key=lambda end: surface.height(end[0]))
        gain = surface.height(rival[0]) - surface.height(best[0])
        if gain > noise(surface, best[0]):
            best, stride = rival, 2 * stride
        elif stride > 1:
            stride //= 2
        else:
            return best[0], point, best[2] and abs(best[0][surface.whole]).max() < 1e5
    return best[0], point, False
