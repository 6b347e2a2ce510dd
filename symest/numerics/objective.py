"""A function to be maximised over a box."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..formula import tree as t
from ..formula.context import Context, Range
from ..formula.evaluate import evaluate
from ..formula.tree import Formula, Name
from ..formula.values import Column, Unevaluable, real
from .enclosures import Enclosure, enclose
from .floats import Floats, on_arrays

ROUNDING = 1e-11  # of a height, relative to the sizes of its terms
ROUGH = {"abs", "sign", "floor", "ceil", "max", "min", "indicator"}
STEPS = 4.0 ** np.arange(-16, 10)  # among which that of a finite difference is chosen


def ends(range: Range, context: Context) -> tuple[float, float]:
    low, high = (None if end is None else float(real(evaluate(end, context))) for end in (range.low, range.high))
    return -math.inf if low is None else low, math.inf if high is None else high


def columns_of(formula: Formula, context: Context) -> list[Floats]:
    values = (context.values.get(text) for text in sorted(context.dependencies(formula)))
    return [value.floats for value in values if isinstance(value, Column)]


class Objective:
    """`function` takes points as the rows of an array. The coordinates marked `whole` are integers.

    A subclass may know more: exact derivatives, kinks, or limits other than the ends of the box.
    """

    walls: Sequence[object] = ()  # limits that tie the coordinates together

    def __init__(
        self,
        function: Callable[[Floats], Floats],
        low: Sequence[float],
        high: Sequence[float],
        whole: Sequence[bool] | None = None,
        smooth: bool = True,
    ) -> None:
        self.function, self.low, self.high, self.smooth = function, np.array(low, float), np.array(high, float), smooth
        self.whole = np.zeros(len(low), bool) if whole is None else np.array(whole)

    @staticmethod
    def of(formula: Formula, context: Context, ranges: Mapping[Name, Range]) -> Objective:
        """In these names, in this order. An open end is allowed too, if the formula has a finite value there."""
        return _OfFormula(_Written(formula, context, tuple(name.text for name in ranges)), list(ranges.values()))

    def heights(self, points: Floats) -> Floats:
        """-∞ at a point that is not allowed."""
        with np.errstate(all="ignore"):
            values = self.function(points)
        allowed = np.isfinite(values) & ((self.low <= points) & (points <= self.high)).all(axis=1)
        return np.where(allowed, values, -np.inf)

    def height(self, point: Floats) -> float:
        return float(self.heights(point[None, :])[0])

    def noise(self, point: Floats) -> float:
        """Heights that differ by less may be equal."""
        return ROUNDING * (1 + self.bulk(point))

    def bulk(self, point: Floats) -> float:
        return abs(height) if math.isfinite(height := self.height(point)) else 0.0

    def derivatives(self, point: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, by extrapolated central differences over which the function bends a little."""
        size, units = len(point), np.eye(len(point))
        with np.errstate(all="ignore"):
            steps = np.array([self._step(point, k) for k in range(size)])
            centre = np.clip(point, self.low + 2 * steps, self.high - 2 * steps)
            pairs = (units[:, None] + np.array([1, -1])[:, None, None, None] * units) * steps / 2
            moves = np.array([1, -1, 2, -2])[:, None, None, None, None] * pairs
            f = self.function(centre + moves.reshape(-1, size)).reshape(moves.shape[:-1])
            near, far = ((f[k, 0] + f[k + 1, 0] - f[k, 1] - f[k + 1, 1]) / np.outer(steps, steps) for k in (0, 2))
            gradient = (8 * (f[0, 0] - f[1, 0]) - (f[2, 0] - f[3, 0])).diagonal() / (12 * steps)
            hessian = (4 * near - far / 4) / 3
        return gradient + hessian @ (point - centre), hessian

    def _step(self, point: Floats, k: int) -> float:
        room = min(point[k] - self.low[k], self.high[k] - point[k]) or 1e-4 * min(1, self.high[k] - self.low[k])
        steps = np.minimum(STEPS * (abs(point[k]) or 1), room / 64)
        ahead, behind = (self.function(point + np.outer(side * steps, np.eye(len(point))[k])) for side in (1, -1))
        gentle = abs(ahead + behind - 2 * self.function(point[None])) < 1e5 * self.noise(point)
        return float(steps[max(0, np.argmin(np.append(gentle, False)) - 1)])

    def bounds(self, interval: Enclosure) -> Enclosure:
        """Of a function of one variable."""
        raise Unevaluable("only a formula can be bounded")

    def clearances(self, point: Floats) -> Floats:
        """From the walls."""
        return np.empty(0)

    def is_on_edge(self, point: Floats, within: float = 0) -> bool:
        return bool(np.minimum(point - self.low, self.high - point).min() <= within * (1 + abs(point).max()))

    def columns(self) -> list[Floats]:
        """Data, among which a peak may lie."""
        return []

    def kinks(self) -> Floats:
        """Of a function of one variable."""
        return np.empty(0)

    def slopes(self, points: Floats) -> Floats | None:
        """Of a function of one variable that is smooth between its kinks."""
        return None

    def thinned(self) -> Objective:
        """A cheaper function with much the same peaks."""
        return self


@dataclass(frozen=True)
class _Written:
    formula: Formula
    context: Context
    names: tuple[str, ...]

    def __call__(self, points: Floats) -> Floats:
        return on_arrays(self.formula, self.context, dict(zip(self.names, points.T)))


class _OfFormula(Objective):
    def __init__(self, written: _Written, ranges: Sequence[Range]) -> None:
        context, self.written = written.context, written
        nodes = context.unfolded(written.formula)
        rough = (node for node in nodes if isinstance(node, t.Cases) or getattr(node, "function", "") in ROUGH)
        smooth = all(context.dependencies(node).isdisjoint(written.names) for node in rough)
        low, high = zip(*(ends(range, context) for range in ranges))
        super().__init__(written, low, high, [range.integer for range in ranges], smooth)

    def bounds(self, interval: Enclosure) -> Enclosure:
        return enclose(self.written.formula, self.written.context, {self.written.names[0]: interval})

    def columns(self) -> list[Floats]:
        return columns_of(self.written.formula, self.written.context)
