"""The nodes along one variable of a numerical integral or sum."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

ORDER = 12  # Gauss–Legendre nodes in a panel
REACHES = (0, 1, 2, 3, 4.5, 6.5, 9, 12, 16, 21, 27, 35, 45, 60, 80)  # the panels' edges in u
MAX_INTEGERS = 1 << 21


def _legendre(x: Any, count: int) -> Any:
    """P_0 … P_(count-1) at x, by Bonnet's recursion."""
    rows = [np.ones_like(x), x]
    for n in range(1, count - 1):
        rows.append(((2 * n + 1) * x * rows[n] - n * rows[n - 1]) / (n + 1))
    return np.array(rows)


# Golub and Welsch: the nodes are the eigenvalues of the Jacobi matrix.
_NODES, _VECTORS = np.linalg.eigh(np.diag([n / math.sqrt(4 * n * n - 1) for n in range(1, ORDER)], -1))
_WEIGHTS = 2 * _VECTORS[0] ** 2
_COEFFICIENTS = _legendre(_NODES, ORDER) * (np.arange(ORDER) + 0.5)[:, None]  # from weighted values


class Place(NamedTuple):
    """Points, with the logarithms of their distances from the two ends, which `x` is too coarse to give there."""

    x: Any
    from_low: Any = None
    from_high: Any = None


@dataclass
class Interval:
    """A logit or a logarithm takes it onto the line, s. Panels are laid in u, where s = centre + width · sinh u."""

    low: float
    high: float
    landmarks: Sequence[float] = ()
    centre: float = 0.0
    width: float = 1.0
    edges: Any = None

    def place(self, s: Any) -> Place:
        if math.isinf(self.low) and math.isinf(self.high):
            return Place(s)
        if math.isinf(self.high):
            return Place(self.low + np.exp(s), s)
        if math.isinf(self.low):
            return Place(self.high - np.exp(-s), None, -s)
        below, above = (math.log(self.high - self.low) - np.logaddexp(0, side * s) for side in (-1, 1))
        return Place(np.where(s < 0, self.low + np.exp(below), self.high - np.exp(above)), below, above)

    def log_slope(self, place: Place) -> Any:
        """log dx/ds."""
        logs = [log for log in place[1:] if log is not None]
        return sum(logs) - (math.log(self.high - self.low) if len(logs) == 2 else 0)

    def marks(self) -> Any:
        """The landmarks in s."""
        x = np.array([mark for mark in self.landmarks if self.low < mark < self.high])
        if math.isinf(self.low) and math.isinf(self.high):
            return x
        return (np.log(x - self.low) if self.low > -math.inf else 0) - (
            np.log(self.high - x) if self.high < math.inf else 0
        )

    def rivals(self, s: float) -> Any:
        """Where to look for a higher point than s."""
        steps = 2.0 ** np.arange(-36, 31)
        return np.concatenate([[s], s - steps, s + steps, self.marks()])

    def lay(self, centre: float, width: float, peaks: Any) -> None:
        self.centre, self.width = centre, width
        extra = np.arcsinh((peaks - centre) / width)
        reach = next(k for k, edge in enumerate(REACHES) if edge >= min(max(3, *abs(extra)), REACHES[-1]))
        edges = np.array(REACHES[: reach + 1])
        self.edges = np.unique(np.concatenate([-edges, edges, extra[abs(extra) > 1e-3]]))

    def nodes(self) -> tuple[Any, Place, Any]:
        """A key for each node, the points, and the logarithms of their weights."""
        half = np.diff(self.edges)[:, None] / 2
        u = (self.edges[:-1, None] + half * (1 + _NODES)).ravel()
        place = self.place(self.centre + self.width * np.sinh(u))
        return u, place, np.log((half * _WEIGHTS).ravel() * self.width * np.cosh(u)) + self.log_slope(place)

    def outer(self, side: int) -> slice:
        return slice(0, ORDER) if side < 0 else slice(-ORDER, None)

    def extend(self, side: int) -> bool:
        further = next((edge for edge in REACHES if edge > max(side * self.edges)), None)
        if further is not None:
            self.edges = np.sort(np.append(self.edges, side * further))
        return further is not None

    def errors(self, masses: Any) -> Any:
        """For each panel, its last two Legendre coefficients, and how ill it meets its neighbours.

        The second sees a kink that lies between the outermost node and the edge. `masses` has this axis last.
        """
        half = np.diff(self.edges) / 2
        series = masses.reshape(-1, len(half), ORDER) @ _COEFFICIENTS.T
        left, right = series @ (-1.0) ** np.arange(ORDER) / half, series.sum(axis=2) / half
        jumps = np.pad(abs(right[:, :-1] - left[:, 1:]).sum(axis=0), 1)
        return abs(series[..., -2:]).sum(axis=(0, 2)) + (jumps[:-1] + jumps[1:]) * half * (1 - _NODES[-1])

    def halve(self, panels: Any) -> None:
        self.edges = np.sort(np.append(self.edges, ((self.edges[:-1] + self.edges[1:]) / 2)[panels]))

    def quantile(self, masses: Any, probability: float) -> float:
        """By bisection on the integral of the panel's Legendre series."""
        panels = masses.reshape(-1, ORDER)
        before = np.concatenate([[0], np.cumsum(panels.sum(axis=1))])
        k = int(np.searchsorted(before, probability)) - 1
        series, low, high = _COEFFICIENTS @ panels[k], -1.0, 1.0
        for _ in range(8):
            z = np.linspace(low, high, 65)
            p = _legendre(z, ORDER + 1)
            area = series[0] * (z + 1) + (series[1:] / (2 * np.arange(1, ORDER) + 1)) @ (p[2:] - p[:-2])
            j = min(max(int(np.searchsorted(area, probability - before[k])), 1), 64)
            low, high = z[j - 1], z[j]
        u = self.edges[k] + (self.edges[k + 1] - self.edges[k]) * (1 + low) / 2
        return float(self.place(np.float64(self.centre + self.width * math.sinh(u))).x)


@dataclass
class Points:
    """The listed `values`, or else the integers from `low` to `high`, of which a window is summed."""

    low: float = -math.inf
    high: float = math.inf
    values: Any = None
    centre: float = 0.0
    window: tuple[float, float] = (0, 0)

    def place(self, s: Any) -> Place:
        return Place(s if self.values is not None else np.clip(np.round(s), self.low, self.high))

    def log_slope(self, place: Place) -> Any:
        return 0

    def rivals(self, s: float) -> Any:
        steps = 2.0 ** np.arange(31)
        return self.values if self.values is not None else self.place(np.concatenate([[s], s - steps, s + steps])).x

    def lay(self, centre: float, width: float, peaks: Any) -> None:
        self.centre, reach = centre, min(max(32, 8 * math.ceil(width)), MAX_INTEGERS)
        self.window = max(self.low, centre - reach), min(self.high, centre + reach)

    def nodes(self) -> tuple[Any, Place, Any]:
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

    def errors(self, masses: Any) -> Any:
        return np.zeros(1)

    def halve(self, panels: Any) -> None:
        """A sum is exact."""

    def quantile(self, masses: Any, probability: float) -> float:
        return float(self.nodes()[0][np.searchsorted(np.cumsum(masses), probability * (1 - 1e-12))])
