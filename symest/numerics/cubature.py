"""Numerical integrals and sums of a positive function, given by its logarithm, over a product of axes.

The grid is centred on a peak, and has panels wherever `coverage` finds mass. It grows until the tails are negligible,
and is refined where a panel is not resolved.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .axes import Axis, Interval, Place, mass_below
from .coverage import LogFunction, bound_integers, bound_interval, finite_moments, heights_on, other_peaks
from .floats import Floats

NEGLIGIBLE = 1e-11  # a share of the whole
TOLERANCE = 1e-7  # of the error estimate, which for a smooth integrand is about the square root of the error
WORST = 2e-5
MAX_ROUNDS = 60
MAX_NODES = 12_000_000


@dataclass(frozen=True)
class Grid:
    """The function divided by its integral, as masses on nodes. `orders` has the highest moment that converged.

    Without `tails_seen`, floats gave out on the way to an end, and only a limit can tell what happens beyond.
    """

    axes: Sequence[Axis]
    places: Sequence[Place]
    log_masses: Floats
    log_total: float
    orders: Sequence[int]
    tails_seen: bool

    def marginal(self, k: int) -> Floats:
        return np.exp(self.log_masses).sum(axis=tuple(j for j in range(len(self.axes)) if j != k))

    def peaks(self, k: int) -> int:
        """How many peaks of the marginal density are parted by a dip."""
        with np.errstate(all="ignore"):
            logs = np.fmax(np.log(self.marginal(k)) - self.axes[k].nodes()[2], -np.inf)
        levels = np.minimum(np.maximum.accumulate(logs), np.maximum.accumulate(logs[::-1])[::-1])
        dips = (logs < levels - 0.1) & (levels > logs[self.marginal(k).argmax()] - 30)  # a pole is no measure
        return 1 + int((dips[1:] & ~dips[:-1]).sum())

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

    def below(self, functions: Sequence[Floats]) -> float:
        """The mass where none of the functions, given at the nodes, is positive.

        The boundary is resolved along the axis on which it is crossed most, so the other sums are of smooth terms.
        """
        masses, inside = np.exp(self.log_masses), np.all([each <= 0 for each in functions], axis=0)
        crossed = {
            k: float(
                (masses.sum(axis=k) * (inside.any(axis=k) & ~inside.all(axis=k)) * _mixed(masses, inside, k)).sum()
            )
            for k, axis in enumerate(self.axes)
            if isinstance(axis, Interval)
        }
        if not any(crossed.values()):
            return float(masses[inside].sum())
        k = max(crossed, key=crossed.__getitem__)
        return mass_below(np.moveaxis(masses, k, -1), [np.moveaxis(each, k, -1) for each in functions])


def _mixed(masses: Floats, inside: Floats, k: int) -> Floats:
    """How evenly each line along the axis is divided."""
    share = (masses * inside).sum(axis=k) / np.fmax(masses.sum(axis=k), 1e-300)
    return share * (1 - share) + 1e-12


def tabulate(log_f: LogFunction, axes: Sequence[Axis], moments: int = 2, budget: float = MAX_NODES) -> Grid | None:
    """None if the integral does not settle within `budget` evaluations, or some of its mass may be missed."""
    with np.errstate(all="ignore"):
        if (top := _lay(log_f, axes)) == -math.inf:
            return None
        tails = [finite_moments(log_f, axes, k, moments) for k in range(len(axes))]
        orders, seen = [order for order, _ in tails], [reached for _, reached in tails]
        if min(orders) < 0 or not _covered(log_f, axes, top, orders[0], budget):
            return None
        sampler, grid = _Sampler(log_f, axes, budget), None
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
                grid = Grid([replace(axis) for axis in axes], places, logs - total, total, orders, all(seen))
            if error < TOLERANCE:
                break
            for axis, each in zip(axes, errors):
                axis.halve(each > max(TOLERANCE / 4 / len(each), max(map(max, errors)) / 1000))
    return grid


def _covered(log_f: LogFunction, axes: Sequence[Axis], top: float, moments: int, budget: float) -> bool:
    if len(axes) > 1:
        return other_peaks(log_f, axes, top, budget)
    if isinstance(axis := axes[0], Interval):
        return bound_interval(log_f, axis, top, moments, budget)
    return axis.values is not None or bound_integers(log_f, axis, top, budget)


def _along(values: Floats, k: int, count: int) -> Floats:
    return None if values is None else values.reshape([-1 if j == k else 1 for j in range(count)])


def _log_sum(logs: Floats) -> float:
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


def _origin(axis: Axis) -> float:
    return float(axis.place(np.float64(axis.centre)).x)


def _log_distance(place: Place, origin: float) -> Floats:
    """Also where x has overflowed."""
    far = next((log for log in place[1:] if log is not None), 0)
    with np.errstate(divide="ignore"):
        return np.where(np.isfinite(place.x), np.log(abs(place.x - origin)), far)


def _weighted(
    axes: Sequence[Axis], places: Sequence[Place], logs: Floats, orders: Sequence[int]
) -> dict[int | None, Floats]:
    """The shares of the nodes in the integral, and in each axis's highest moment."""
    tilted: dict[int | None, Floats] = {None: logs}
    for k, order in enumerate(orders):
        if order:  # an even power keeps the integrand smooth
            distance = _log_distance(places[k], _origin(axes[k]))
            typical = (np.exp(logs - _log_sum(logs)) * np.where(np.isfinite(distance), distance, 0)).sum()
            tilted[k] = logs + order / 2 * np.logaddexp(2 * distance, 2 * typical - 6)
    return {k: np.exp(each - _log_sum(each)) for k, each in tilted.items()}


def _outer_share(axis: Axis, k: int, side: int, masses: Floats) -> float:
    return float(np.moveaxis(masses, k, 0)[axis.outer(side)].sum())


def _extended(axes: Sequence[Axis], masses: Floats) -> bool:
    sides = [
        (axis, side)
        for k, axis in enumerate(axes)
        for side in (-1, 1)
        if _outer_share(axis, k, side, masses) > NEGLIGIBLE
    ]
    return sum(axis.extend(side) for axis, side in sides) > 0


def _at_edges(axes: Sequence[Axis], masses: Floats, broken: Floats) -> float:
    """The share in the outermost panels, and next to nodes at which the function could not be computed."""
    share = 0.0
    for k, axis in enumerate(axes):
        share += sum(_outer_share(axis, k, side, masses) for side in (-1, 1))
        if isinstance(axis, Interval):
            rows, gaps = np.moveaxis(masses, k, 0), np.moveaxis(broken, k, 0)
            share += 20 * float(rows[1:][gaps[:-1]].sum() + rows[:-1][gaps[1:]].sum())
            if len(axes) == 1:  # the panels crowd at such a place, so that one node there weighs nothing
                u = axis.nodes()[0]
                share += sum(float(rows[abs(u - edge) < 0.01].sum()) for edge in u[:-1][gaps[1:] != gaps[:-1]])
    return share


class _Sampler:
    """Evaluates each node once."""

    def __init__(self, log_f: LogFunction, axes: Sequence[Axis], budget: float) -> None:
        self.log_f, self.axes, self.budget = log_f, axes, budget
        self.keys = [np.empty(0)] * len(axes)
        self.values = np.empty([0] * len(axes))

    def sample(self) -> tuple[list[Place], Floats, Floats] | None:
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
        if count == 1:  # the bounds have shown that a zero is no overflow, unless it leads on to what has no value
            runs = np.cumsum(~broken)
            broken &= np.isin(runs, runs[~(values < np.inf)])
        logs = np.where(broken, -np.inf, values + sum(_along(each, k, count) for k, each in enumerate(weights)))
        return (
            None
            if logs.max() == -np.inf
            else ([_spread(p, slice(None), k, count) for k, p in enumerate(places)], logs, broken)
        )


def _spread(place: Place, rows: Floats, k: int, count: int) -> Place:
    return Place(*(None if part is None else _along(part[rows], k, count) for part in place))


def _lay(log_f: LogFunction, axes: Sequence[Axis]) -> float:
    """Climbs along each axis, then along the way just gone. Lays the axes about the peak, and returns its height."""

    def heights(points: Floats) -> Floats:
        return np.fmax(heights_on(log_f, axes, points), -np.inf)

    def line(point: Floats, k: int) -> Floats:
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
    return float(top)
