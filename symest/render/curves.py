"""The numbers behind a figure: which stretch of each axis is worth showing, and the derived formulas' values on it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from ..derivation import Curve, Plot
from ..formula.evaluate import evaluate
from ..formula.tree import Formula
from ..formula.values import Undefined, precision, real

FALL = 6.0  # a curve is shown until its logarithm has fallen by this much
MAX_STEMS = 60


def log_height(plot: Plot, curve: Curve, point: Sequence[float]) -> float:
    """In logarithms, so that nothing underflows; the log-likelihood is one already. NaN where there is no value."""
    try:
        height = real(evaluate(curve.formula, plot.context, {a.text: Fraction(x) for a, x in zip(plot.axes, point)}))
    except Undefined:
        return math.nan
    if curve.logarithmic or plot.kind == "likelihood":
        return float(height)
    return float(precision.mp.log(height)) if height >= 0 else math.nan


def is_discrete(plot: Plot, axis: int = 0) -> bool:
    return plot.ranges[axis].integer or bool(plot.ranges[axis].values)


def grid(plot: Plot, axis: int, count: int) -> list[float]:
    if values := plot.ranges[axis].values:
        return sorted(_number(plot, value) for value in values)
    low, high = _window(plot, axis)
    if is_discrete(plot, axis):
        return list(range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low + 1) / MAX_STEMS)))
    return [low + (high - low) * k / (count - 1) for k in range(count)]


def _number(plot: Plot, formula: Formula | None, otherwise: float = math.nan) -> float:
    try:
        return otherwise if formula is None else float(real(evaluate(formula, plot.context)))
    except Undefined:  # an end that depends on the other axis
        return otherwise


def _window(plot: Plot, axis: int) -> tuple[float, float]:
    """Round the marks and the data, as far as the curves take to fall; or all of a range that is not much larger."""
    least, most = _number(plot, plot.ranges[axis].low, -math.inf), _number(plot, plot.ranges[axis].high, math.inf)
    points = [point for _, point in plot.marks] + [point for _, cloud in plot.clouds for point in cloud]
    points = points or [tuple(_inside(plot, k) for k in range(len(plot.axes)))]
    low, high = min(point[axis] for point in points), max(point[axis] for point in points)
    if plot.kind == "classes" and low < high:
        low, high = low - 0.3 * (high - low), high + 0.3 * (high - low)
    else:
        peak = max(points, key=lambda point: _finite(log_height(plot, plot.curves[-1], point)))
        margin = 0.1 * (high - low)
        low = min(low - margin, _fallen(plot, peak, axis, least))
        high = max(high + margin, _fallen(plot, peak, axis, most))
    if most - least < 3 * (high - low):
        return least, most
    return max(low, least), min(high, most)


def _inside(plot: Plot, axis: int) -> float:
    low, high = _number(plot, plot.ranges[axis].low), _number(plot, plot.ranges[axis].high)
    return next(x for x in ((low + high) / 2, low + 1, high - 1, 0.0) if not math.isnan(x))


def _finite(height: float) -> float:
    return height if math.isfinite(height) else -math.inf


def _fallen(plot: Plot, peak: Sequence[float], axis: int, end: float) -> float:
    """Walks from the peak towards `end` in growing steps."""
    start, curve = peak[axis], plot.curves[-1]
    top, size = _finite(log_height(plot, curve, peak)), abs(start) or 1.0
    fall = FALL * len(plot.axes)  # along one axis a tilted ridge falls sooner than it ends
    step = 1.0 if is_discrete(plot, axis) else size * 1e-9
    first_fall = math.inf
    while step < min(abs(end - start), 1e6 * size, 8 * first_fall):
        x = start + math.copysign(round(step) if is_discrete(plot, axis) else step, end - start)
        height = _finite(log_height(plot, curve, (*peak[:axis], x, *peak[axis + 1 :])))
        top = max(top, height)
        if top - height > fall:
            return x
        if top - height > 0.5:  # a heavy tail is not followed for ever
            first_fall = min(first_fall, step)
        step *= 1.3 if top - height > 0.01 else 3
    return start + math.copysign(min(step, abs(end - start), 3 * size if math.isinf(first_fall) else step), end - start)
