"""The numbers behind a figure: which stretch of each axis is worth showing, and the derived formulas' values on it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy

from ..derivation import Curve, Plot
from ..formula.evaluate import evaluate
from ..formula.tree import Fold, Formula, call, free_names
from ..formula.values import Undefined, Unevaluable, real
from ..numerics.floats import on_arrays

FALL = 6.0  # a curve is shown until its logarithm has fallen by this much
CONTOURS = (3.0, 2.0, 1.0, 0.25)  # how far below the peak they lie
MAX_STEMS = 60


def log_heights(plot: Plot, curve: Curve, *coordinates: Any) -> Any:
    """In logarithms, so that nothing underflows; the log-likelihood is one already. NaN where there is no value."""
    formula = curve.formula if curve.logarithmic or plot.kind == "likelihood" else call("log", curve.formula)
    at = {axis.text: numpy.asarray(x, float) for axis, x in zip(plot.axes, coordinates)}
    if any(isinstance(node, Fold) and free_names(node) & at.keys() for node in formula.walk()):
        with suppress(Unevaluable):  # every point sums over the data, which is quick only in floating point
            return on_arrays(formula, plot.context, at)

    def exactly(*point: float) -> float:
        try:
            return float(real(evaluate(formula, plot.context, dict(zip(at, map(Fraction, point))))))
        except Undefined:
            return math.nan

    with numpy.errstate(all="ignore"):
        return numpy.vectorize(exactly, otypes=[float])(*at.values())


def is_discrete(plot: Plot, axis: int = 0) -> bool:
    return plot.ranges[axis].integer or bool(plot.ranges[axis].values)


def grids(plot: Plot, count: int) -> list[Any]:
    """The points along each axis."""
    windows = [_window(plot, axis) for axis in range(len(plot.axes))]
    if len(windows) == 2 and plot.kind != "classes":
        windows = _around_ridge(plot, windows)
    return [numpy.array(_grid(plot, axis, *window, count), float) for axis, window in enumerate(windows)]


def _grid(plot: Plot, axis: int, low: float, high: float, count: int) -> Any:
    if values := plot.ranges[axis].values:
        return sorted(_number(plot, value) for value in values)
    if is_discrete(plot, axis):
        return range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low + 1) / MAX_STEMS))
    return numpy.linspace(low, high, count)


def _limits(plot: Plot, axis: int) -> tuple[float, float]:
    return _number(plot, plot.ranges[axis].low, -math.inf), _number(plot, plot.ranges[axis].high, math.inf)


def _around_ridge(plot: Plot, windows: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """A tilted ridge reaches further than a walk along one axis finds, so each side moves out until it is clear."""
    for _ in range(5):
        mesh = numpy.meshgrid(*(numpy.linspace(*window, 15) for window in windows), indexing="ij")
        heights = numpy.nan_to_num(log_heights(plot, plot.curves[-1], *mesh), nan=-math.inf)
        high_ground = heights > heights.max() - CONTOURS[0]
        grown = []
        for axis, (low, high) in enumerate(windows):
            (least, most), sides = _limits(plot, axis), high_ground.any(axis=1 - axis)
            step = 0.25 * (high - low)
            grown.append((max(least, low - step * sides[0]), min(most, high + step * sides[-1])))
        if grown == windows:
            break
        windows = grown
    return windows


def _number(plot: Plot, formula: Formula | None, otherwise: float = math.nan) -> float:
    try:
        return otherwise if formula is None else float(real(evaluate(formula, plot.context)))
    except Undefined:  # an end that depends on the other axis
        return otherwise


def _window(plot: Plot, axis: int) -> tuple[float, float]:
    """Round the marks and the data, as far as the curves take to fall; or all of a range that is not much larger."""
    least, most = _limits(plot, axis)
    if plot.kind == "power":
        return _until_certain(plot, least, most)
    points = [point for _, point in plot.marks] + [point for _, cloud in plot.clouds for point in cloud]
    points = points or [tuple(_inside(plot, k) for k in range(len(plot.axes)))]
    low, high = min(point[axis] for point in points), max(point[axis] for point in points)
    if plot.kind in ("classes", "mixture") and low < high:
        margin = (0.3 if plot.kind == "classes" else 0.15) * (high - low)
        low, high = low - margin, high + margin
    else:
        peak = max(points, key=lambda point: _height(plot, point))
        left, right = min(low, _fallen(plot, peak, axis, least)), max(high, _fallen(plot, peak, axis, most))
        margin = 0.1 * (right - left)
        low, high = min(low - margin, left), max(high + margin, right)
    if most - least < 3 * (high - low):
        return least, most
    return max(low, least), min(high, most)


def _until_certain(plot: Plot, least: float, most: float) -> tuple[float, float]:
    """Out from the null hypothesis until the power is nearly 1; half as far on a side where it does not rise."""
    (start,), reaches = plot.marks[0][1], []
    steps = (abs(start) or 1.0) * 1.6 ** numpy.arange(-14, 15)
    for side, room in ((-1, start - least), (1, most - start)):
        certain = (step for step in steps if step < room and _height(plot, [start + side * step]) > math.log(0.99))
        reaches.append(next(certain, 0.0))
    left, right = (reach or max(reaches) / 2 or steps[14] for reach in reaches)
    return start - min(left, 0.99 * (start - least)), start + min(right, 0.99 * (most - start))


def _inside(plot: Plot, axis: int) -> float:
    low, high = _number(plot, plot.ranges[axis].low), _number(plot, plot.ranges[axis].high)
    return next(x for x in ((low + high) / 2, low + 1, high - 1, 0.0) if not math.isnan(x))


def _height(plot: Plot, point: Sequence[float]) -> float:
    height = float(log_heights(plot, plot.curves[-1], *point))
    return height if math.isfinite(height) else -math.inf


def _fallen(plot: Plot, peak: Sequence[float], axis: int, end: float) -> float:
    """Walks from the peak towards `end` in growing steps."""
    start = peak[axis]
    top, size = _height(plot, peak), abs(start) or 1.0
    fall = FALL if len(plot.axes) == 1 else CONTOURS[0] + 0.5
    step = 1.0 if is_discrete(plot, axis) else size * 1e-9
    first_fall = math.inf
    while step < min(abs(end - start), 1e6 * size, 8 * first_fall):
        x = start + math.copysign(round(step) if is_discrete(plot, axis) else step, end - start)
        height = _height(plot, (*peak[:axis], x, *peak[axis + 1 :]))
        top = max(top, height)
        if top - height > fall:
            return x
        if top - height > 0.5:  # a heavy tail is not followed for ever
            first_fall = min(first_fall, step)
        step *= 1.3 if top - height > 0.01 else 3
    return start + math.copysign(min(step, abs(end - start), 3 * size if math.isinf(first_fall) else step), end - start)
