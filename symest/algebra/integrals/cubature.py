"""Numerical integrals and sums of a positive function, given by its logarithm, over a product of axes.

The grid is centred on the peak, grows until the tails are negligible, and is refined where a panel is not resolved.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .axes import Interval, Place, Points

Axis = Interval | Points
LogFunction = Callable[[Sequence[Place]], Any]

NEGLIGIBLE = 1e-11  # a share of the whole
TOLERANCE = 1e-7  # of the error estimate, which for a smooth integrand is about the square root of the error
WORST = 2e-5
MAX_ROUNDS = 60
MAX_NODES = 12_000_000


@dataclass(frozen=True)
class Grid:
    """The function divided by its integral, as masses on nodes. `orders` has the highest moment that converged."""

    axes: Sequence[Axis]
    places: Sequence[Place]
    log_masses: Any
    log_total: float
    orders: Sequence[int]

    def marginal(self, k: int) -> Any:
        return np.exp(self.log_masses).sum(axis=tuple(j for j in range(len(self.axes)) if j != k))

    def mean(self, k: int) -> float | None:
        if self.orders[k] < 1:
            return None
        origin = _origin(self.axes[k])
        terms = np.exp(self.log_masses + _log_distance(self.places[k], origin))
        mean = origin + float((terms * np.sign(self.places[k].x - origin)).sum())
        return 0.0 if abs(mean) < 1e-10 * terms.sum() else mean

    def variance(self, k: int) -> float | None:
        if self.orders[k] < 2 or (mean := self.mean(k)) is None:
            return None
        with np.errstate(divide="ignore"):
            return float(np.exp(self.log_masses + 2 * _log_distance(self.places[k], mean)).sum())

    def quantile(self, k: int, probability: float) -> float:
        with np.errstate(all="ignore"):
            return self.axes[k].quantile(self.marginal(k), probability)


def tabulate(log_f: LogFunction, axes: Sequence[Axis], moments: int = 2, budget: float = MAX_NODES) -> Grid | None:
    """None if the integral does not settle within `budget` evaluations."""
    with np.errstate(all="ignore"):
        if not _lay(log_f, axes):
            return None
        sampler, orders, grid = _Sampler(log_f, axes, budget), [moments] * len(axes), None
        for _ in range(MAX_ROUNDS):
            if not (sampled := sampler.sample()):
                break
            places, logs, broken = sampled
            grid, masses = None, _weighted(axes, places, logs, orders)
            if _extended(axes, sum(masses.values())):
                continue
            unsettled = [k for k, mass in masses.items() if _at_edges(axes, mass, broken) > TOLERANCE]
            if None in unsettled:
                return None
            if unsettled:
                orders = [order - (k in unsettled) for k, order in enumerate(orders)]
                continue
            errors = [axis.errors(np.moveaxis(sum(masses.values()), k, -1)) for k, axis in enumerate(axes)]
            if (error := sum(each.sum() for each in errors)) < WORST:
                total = _log_sum(logs)
                grid = Grid(axes, places, logs - total, total, orders)
            if error < TOLERANCE:
                break
            for axis, each in zip(axes, errors):
                axis.halve(each > max(TOLERANCE / 4 / len(each), max(map(max, errors)) / 1000))
    return grid


def _along(values: Any, k: int, count: int) -> Any:
    return None if values is None else values.reshape([-1 if j == k else 1 for j in range(count)])


def _log_sum(logs: Any) -> float:
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


def _origin(axis: Axis) -> float:
    return float(axis.place(np.float64(axis.centre)).x)


def _log_distance(place: Place, origin: float) -> Any:
    """Also where x has overflowed."""
    far = next((log for log in place[1:] if log is not None), 0)
    with np.errstate(divide="ignore"):
        return np.where(np.isfinite(place.x), np.log(abs(place.x - origin)), far)


def _weighted(axes: Sequence[Axis], places: Sequence[Place], logs: Any, orders: Sequence[int]) -> dict[int | None, Any]:
    """The shares of the nodes in the integral, and in each axis's highest moment."""
    tilted: dict[int | None, Any] = {None: logs}
    for k, order in enumerate(orders):
        if order:  # an even power keeps the integrand smooth
            distance = _log_distance(places[k], _origin(axes[k]))
            typical = (np.exp(logs - _log_sum(logs)) * np.where(np.isfinite(distance), distance, 0)).sum()
            tilted[k] = logs + order / 2 * np.logaddexp(2 * distance, 2 * typical - 6)
    return {k: np.exp(each - _log_sum(each)) for k, each in tilted.items()}


def _outer_share(axis: Axis, k: int, side: int, masses: Any) -> float:
    return float(np.moveaxis(masses, k, 0)[axis.outer(side)].sum())


def _extended(axes: Sequence[Axis], masses: Any) -> bool:
    sides = [
        (axis, side)
        for k, axis in enumerate(axes)
        for side in (-1, 1)
        if _outer_share(axis, k, side, masses) > NEGLIGIBLE
    ]
    return sum(axis.extend(side) for axis, side in sides) > 0


def _at_edges(axes: Sequence[Axis], masses: Any, broken: Any) -> float:
    """The share in the outermost panels, and next to nodes at which the function could not be computed."""
    share = 0.0
    for k, axis in enumerate(axes):
        share += sum(_outer_share(axis, k, side, masses) for side in (-1, 1))
        if isinstance(axis, Interval):
            rows, gaps = np.moveaxis(masses, k, 0), np.moveaxis(broken, k, 0)
            share += 20 * float(rows[1:][gaps[:-1]].sum() + rows[:-1][gaps[1:]].sum())
    return share


class _Sampler:
    """Evaluates each node once."""

    def __init__(self, log_f: LogFunction, axes: Sequence[Axis], budget: float) -> None:
        self.log_f, self.axes, self.budget = log_f, axes, budget
        self.keys = [np.empty(0)] * len(axes)
        self.values = np.empty([0] * len(axes))

    def sample(self) -> tuple[list[Place], Any, Any] | None:
        """The points, the logarithms of their masses, and where the function is not a positive number."""
        keys, places, weights = zip(*(axis.nodes() for axis in self.axes))
        count, shape = len(keys), [len(each) for each in keys]
        kept = [np.isin(new, old) for new, old in zip(keys, self.keys)]
        self.budget -= math.prod(shape) - math.prod(int(each.sum()) for each in kept)
        if self.budget < 0 or math.prod(shape) > MAX_NODES:
            return None
        values = np.empty(shape)
        values[np.ix_(*kept)] = self.values[np.ix_(*(np.isin(old, new) for new, old in zip(keys, self.keys)))]
        for k in range(count):  # the nodes whose first new coordinate is the k-th
            block = [*kept[:k], ~kept[k], *(np.ones(size, bool) for size in shape[k + 1 :])]
            if all(each.any() for each in block):
                chosen = [_spread(place, rows, j, count) for j, (place, rows) in enumerate(zip(places, block))]
                values[np.ix_(*block)] = self.log_f(chosen)
        self.keys, self.values = list(keys), values
        broken = ~np.isfinite(values)
        logs = np.where(broken, -np.inf, values + sum(_along(each, k, count) for k, each in enumerate(weights)))
        return (
            None if broken.all() else ([_spread(p, slice(None), k, count) for k, p in enumerate(places)], logs, broken)
        )


def _spread(place: Place, rows: Any, k: int, count: int) -> Place:
    return Place(*(None if part is None else _along(part[rows], k, count) for part in place))


def _lay(log_f: LogFunction, axes: Sequence[Axis]) -> bool:
    """Climbs along one axis at a time, then along the way just gone, and lays each axis about the point reached."""

    def heights(points: Any) -> Any:
        places = [axis.place(s) for axis, s in zip(axes, points.T)]
        logs = log_f(places) + sum(axis.log_slope(place) for axis, place in zip(axes, places))
        return np.where(np.isfinite(logs), logs, -np.inf)

    def line(point: Any, k: int) -> Any:
        rivals = axes[k].rivals(point[k])
        return np.where(np.arange(len(axes)) == k, rivals[:, None], point)

    point, top = np.array([axis.rivals(0.0)[0] for axis in axes]), -math.inf
    smooth = np.array([isinstance(axis, Interval) for axis in axes])
    for _ in range(MAX_ROUNDS):
        start, before = point, top
        for k in range(len(axes) + (len(axes) > 1)):
            ahead = point + (point - start) * smooth * np.append(0, 2.0 ** np.arange(-1, 12))[:, None]
            candidates = line(point, k) if k < len(axes) else ahead
            found = heights(candidates)
            point, top = candidates[found.argmax()], found.max()
        if not top > before + 0.02:
            break
    for k, axis in enumerate(axes if top > -math.inf else ()):
        candidates = line(point, k)
        s, found = candidates[:, k], heights(candidates)
        distances = abs(s - point[k])
        fallen = distances[(found < top - 1) & (distances > 0)]
        marks = axis.marks() if isinstance(axis, Interval) else s[:0]
        peaks = np.append(marks[found[len(s) - len(marks) :] > top - 25], point[k])
        axis.lay(float(point[k]), float(fallen.min()) if len(fallen) else 1.0, peaks)
    return top > -math.inf
