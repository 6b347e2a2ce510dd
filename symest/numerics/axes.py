"""The nodes along one variable of a numerical integral or sum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .enclosures import Enclosure
from .floats import Floats
from .roots import root

ORDER = 12  # Gauss–Legendre nodes in a panel
REACHES = (0, 1, 2, 3, 4.5, 6.5, 9, 12, 16, 21, 27, 35, 45, 60, 80)  # the panels' edges in u
CELLS = 512  # into which a panel is cut where a boundary crosses it
MAX_INTEGERS = 1 << 21
MAX_LOG = 300  # of a distance from an end, whose square is still a float


def _legendre(x: Floats, count: int) -> Floats:
    """P_0 … P_(count-1) at x, by Bonnet's recursion."""
    rows = [np.ones_like(x), x]
    for n in range(1, count - 1):
        rows.append(((2 * n + 1) * x * rows[n] - n * rows[n - 1]) / (n + 1))
    return np.array(rows)


# Golub and Welsch: the nodes are the eigenvalues of the Jacobi matrix.
_NODES, _VECTORS = np.linalg.eigh(np.diag([n / math.sqrt(4 * n * n - 1) for n in range(1, ORDER)], -1))
_WEIGHTS = 2 * _VECTORS[0] ** 2
_COEFFICIENTS = _legendre(_NODES, ORDER) * (np.arange(ORDER) + 0.5)[:, None]  # from weighted values


def mass_below(masses: Floats, functions: Sequence[Floats]) -> float:
    """Of panels laid along the last axis, the mass where no function is positive, from their Legendre series."""
    z = np.linspace(-1, 1, CELLS + 1)
    p = _legendre(z, ORDER + 1)
    areas = np.diff(np.vstack([z, (p[2:] - p[:-2]) / (2 * np.arange(1, ORDER) + 1)[:, None]]))
    panels, values = masses.reshape(-1, ORDER), np.array([each.reshape(-1, ORDER) for each in functions])
    with np.errstate(all="ignore"):
        series = values * _WEIGHTS @ _COEFFICIENTS.T
        sides = np.concatenate([values, series @ p[:-1, [0, -1]]], axis=2) <= 0
        cut = (sides.any(axis=2) & ~sides.all(axis=2)).any(axis=0) & np.isfinite(series).all(axis=(0, 2))
        fine = series[:, cut] @ p[:-1]
        low, high = np.minimum(fine[..., :-1], fine[..., 1:]), np.maximum(fine[..., :-1], fine[..., 1:])
        shares = np.where(high <= 0, 1, np.clip(-low / (high - low), 0, 1))
    whole = panels[~cut][(values[:, ~cut] <= 0).all(axis=0)].sum()
    return float(whole + (panels[cut] @ _COEFFICIENTS.T @ areas * np.nan_to_num(shares).prod(axis=0)).sum())


class Place(NamedTuple):
    """Points, with the logarithms of their distances from the two ends, which `x` is too coarse to give there."""

    x: Floats
    from_low: Floats | None = None
    from_high: Floats | None = None


@dataclass
class Interval:
    """A logit or a logarithm takes it onto the line, s. Panels are laid in u, where s = centre + width · sinh u."""

    low: float
    high: float
    landmarks: Sequence[float] = ()
    centre: float = 0.0
    width: float = 1.0
    edges: Floats = None

    def place(self, s: Floats) -> Place:
        if self.is_line:
            return Place(s)
        if math.isinf(self.high):
            return Place(self.low + np.exp(s), s)
        if math.isinf(self.low):
            return Place(self.high - np.exp(-s), None, -s)
        below, above = (math.log(self.high - self.low) - np.logaddexp(0, side * s) for side in (-1, 1))
        if isinstance(s, Enclosure):
            return Place(self.low + np.exp(below), below, above)
        return Place(np.where(s < 0, self.low + np.exp(below), self.high - np.exp(above)), below, above)

    def log_slope(self, place: Place) -> Floats:
        """log dx/ds."""
        logs = [log for log in place[1:] if log is not None]
        return sum(logs) - (math.log(self.high - self.low) if len(logs) == 2 else 0)

    def marks(self) -> Floats:
        """The landmarks in s."""
        x = np.array([mark for mark in self.landmarks if self.low < mark < self.high])
        if self.is_line:
            return x
        return (np.log(x - self.low) if self.low > -math.inf else 0) - (
            np.log(self.high - x) if self.high < math.inf else 0
        )

    def rivals(self, s: float) -> Floats:
        """Where to look for a higher point than s."""
        steps = 2.0 ** np.arange(-36, 31)
        return np.concatenate([[s], s - steps, s + steps, self.marks()])

    def lay(self, centre: float, width: float, peaks: Floats) -> None:
        self.centre, self.width = centre, width
        extra = np.arcsinh((peaks - centre) / width)
        reach = next(k for k, edge in enumerate(REACHES) if edge >= min(max(3, *abs(extra)), REACHES[-1]))
        edges = np.array(REACHES[: reach + 1])
        self.edges = np.unique(np.concatenate([-edges, edges, extra[abs(extra) > 1e-3]]))

    @property
    def is_line(self) -> bool:
        return math.isinf(self.low) and math.isinf(self.high)

    def insert(self, edges: Floats) -> None:
        edges = np.unique(np.concatenate([self.edges, edges]))
        self.edges = edges[np.append(True, np.diff(edges) > 1e-12)]

    def visit(self, s: float, width: float) -> bool:
        """Lays panels about another peak, if it is within reach and those that are there are too wide for it."""
        edges = np.arcsinh((s + width * np.array([-12, -3, 0, 3, 12]) - self.centre) / self.width)
        k = int(np.searchsorted(self.edges, edges[2]))
        if not 1 < k < len(self.edges) - 1 or self.edges[k] - self.edges[k - 1] > edges[3] - edges[1]:
            self.insert(edges)
        low, high = self.computable()
        return bool(low < edges[2] < high)

    def computable(self) -> tuple[float, float]:
        """In u."""
        if self.is_line:
            return -REACHES[-1], REACHES[-1]
        return math.asinh((-MAX_LOG - self.centre) / self.width), math.asinh((MAX_LOG - self.centre) / self.width)

    def far(self, side: int) -> tuple[Floats, Floats | float]:
        """Points ever farther out, and the logarithms of the lengths in s that they stand for."""
        logs = np.array([2, 4, 6, 8, 11, 14, 17, 20, 30, 50, 80, 120.0])
        return (
            (self.centre + side * (self.width + abs(self.centre)) * np.exp(logs), logs)
            if self.is_line
            else (self.centre + side * max(1, self.width) * logs, 0)
        )

    def spread(self) -> Floats:
        """Values of s from all over the range."""
        sizes = np.logspace(-3, 4, 29) if self.is_line else np.linspace(0, 8, 25)
        near = self.centre + self.width * np.sinh(np.linspace(-8, 8, 33))
        return np.concatenate([-sizes, sizes, self.marks(), near if self.is_line else near[abs(near) < 30]])

    def allowed(self, s: Floats) -> Floats:
        return s

    def nodes(self) -> tuple[Floats, Place, Floats]:
        """A key for each node, the points, and the logarithms of their weights."""
        half = np.diff(self.edges)[:, None] / 2
        u = (self.edges[:-1, None] + half * (1 + _NODES)).ravel()
        place = self.place(self.centre + self.width * np.sinh(u))
        return u, place, np.log((half * _WEIGHTS).ravel() * self.width * np.cosh(u)) + self.log_slope(place)

    def outer(self, side: int) -> slice:
        """The last panel; or the last several, where they crowd at a place beyond which the bounds overflowed."""
        count = ORDER * int((abs(self.edges - self.edges[-(side > 0)]) < 0.01).sum())
        return slice(0, count) if side < 0 else slice(-count, None)

    def extend(self, side: int) -> bool:
        further = next((edge for edge in REACHES if edge > max(side * self.edges)), None)
        if further is not None:
            self.edges = np.sort(np.append(self.edges, side * further))
        return further is not None

    def errors(self, masses: Floats) -> Floats:
        """For each panel, its last two Legendre coefficients, and how ill it meets its neighbours.

        The second sees a kink that lies between the outermost node and the edge. `masses` has this axis last.
        """
        half = np.diff(self.edges) / 2
        series = masses.reshape(-1, len(half), ORDER) @ _COEFFICIENTS.T
        left, right = series @ (-1.0) ** np.arange(ORDER) / half, series.sum(axis=2) / half
        jumps = np.pad(abs(right[:, :-1] - left[:, 1:]).sum(axis=0), 1)
        return abs(series[..., -2:]).sum(axis=(0, 2)) + (jumps[:-1] + jumps[1:]) * half * (1 - _NODES[-1])

    def halve(self, panels: Floats) -> None:
        self.edges = np.sort(np.append(self.edges, ((self.edges[:-1] + self.edges[1:]) / 2)[panels]))

    def quantile(self, masses: Floats, probability: float) -> float:
        """From the integral of the panel's Legendre series."""
        panels = masses.reshape(-1, ORDER)
        before = np.concatenate([[0], np.cumsum(panels.sum(axis=1))])
        k = int(np.searchsorted(before, probability)) - 1
        series = _COEFFICIENTS @ panels[k]

        def excess(z: float) -> float:
            p = _legendre(np.float64(z), ORDER + 1)
            area = series[0] * (z + 1) + (series[1:] / (2 * np.arange(1, ORDER) + 1)) @ (p[2:] - p[:-2])
            return float(before[k] + area - probability)

        u = self.edges[k] + (self.edges[k + 1] - self.edges[k]) * (1 + root(excess, -1, 1)) / 2
        return float(self.place(np.float64(self.centre + self.width * math.sinh(u))).x)


@dataclass
class Points:
    """The listed `values`, or else the integers from `low` to `high`, of which a window is summed."""

    low: float = -math.inf
    high: float = math.inf
    values: Floats = None
    centre: float = 0.0
    width: float = 1.0
    window: tuple[float, float] = (0, 0)

    def place(self, s: Floats) -> Place:
        return Place(s if self.values is not None else np.clip(np.round(s), self.low, self.high))

    def log_slope(self, place: Place) -> Floats:
        return 0

    def rivals(self, s: float) -> Floats:
        steps = 2.0 ** np.arange(31)
        return self.values if self.values is not None else self.place(np.concatenate([[s], s - steps, s + steps])).x

    def lay(self, centre: float, width: float, peaks: Floats) -> None:
        self.centre, reach = centre, min(max(32, 8 * math.ceil(width)), MAX_INTEGERS)
        self.window = max(self.low, centre - reach), min(self.high, centre + reach)

    def include(self, marks: Floats) -> bool:
        """Widens the window, unless it would be too long to sum."""
        marks = np.round(marks)
        low, high = marks.min(initial=self.window[0]), marks.max(initial=self.window[1])
        if high - low <= 4 * MAX_INTEGERS:
            self.window = max(self.low, low), min(self.high, high)
        return bool(high - low <= 4 * MAX_INTEGERS)

    def visit(self, s: float, width: float) -> bool:
        return self.values is not None or self.include(np.array([s - 32, s + 32]))

    def far(self, side: int) -> tuple[Floats, Floats]:
        endless = self.values is None and math.isinf(self.high if side > 0 else self.low)
        logs = np.arange(4.0, 24 * endless, 3)
        return self.centre + side * (1 + abs(self.centre)) * np.exp(logs), logs

    def spread(self) -> Floats:
        return self.rivals(self.centre)

    def allowed(self, s: Floats) -> Floats:
        return self.place(s).x if self.values is None else self.values[abs(s[:, None] - self.values).argmin(1)]

    def nodes(self) -> tuple[Floats, Place, Floats]:
        x = np.arange(self.window[0], self.window[1] + 1) if self.values is None else self.values
        return x, Place(x), np.zeros(len(x))

    def outer(self, side: int) -> slice:
        end = self.window[side > 0]
        count = 0 if self.values is not None or end in (self.low, self.high) else int(abs(end - self.centre)) // 2
        return slice(0, count) if side < 0 or not count else slice(-count, None)

    def extend(self, side: int) -> bool:
        low, high = self.window
        if high - low < MAX_INTEGERS:
            further = self.centre + 4 * (self.window[side > 0] - self.centre)
            self.window = (max(self.low, further), high) if side < 0 else (low, min(self.high, further))
        return self.window != (low, high)

    def errors(self, masses: Floats) -> Floats:
        return np.zeros(1)

    def halve(self, panels: Floats) -> None:
        """A sum is exact."""

    def quantile(self, masses: Floats, probability: float) -> float:
        return float(self.nodes()[0][np.searchsorted(np.cumsum(masses), probability * (1 - 1e-12))])


Axis = Interval | Points
