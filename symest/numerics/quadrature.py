"""The integral, or on integers the sum, of a formula that is never negative.

Its logarithm is what is evaluated, so a product of thousands of factors does not underflow.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np

from ..formula import tree as t
from ..formula.context import Context, Range
from ..formula.evaluate import evaluate
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name
from ..formula.values import Undefined, real
from .axes import Axis, Interval, Place, Points
from .cubature import Grid, tabulate
from .enclosures import Enclosure, enclose
from .floats import Floats, on_arrays
from .objective import columns_of, ends
from .roots import root

__all__ = ["Grid", "average", "integrate", "probability", "quantiles"]

MAX_AXES = 4
MAX_LANDMARKS = 40
WORK = 4e8  # terms of sums over the data, in all


def integrate(kernel: Formula, context: Context, ranges: Mapping[Name, Range], moments: int = 2) -> Grid | None:
    """The grid's axes are in the order of `ranges`, and are fine enough for that many moments, where they exist.

    None if another name has no value, if the integral does not settle, or if some of the mass may have been missed.
    """
    if len(ranges) > MAX_AXES:
        return None
    columns, logarithm = columns_of(kernel, context), t.call("log", kernel)

    def log_kernel(places: Sequence[Place]) -> Floats | Enclosure:
        logs = {}
        for (name, range), place in zip(ranges.items(), places):
            if place.from_low is not None and range.low:
                logs[tidy(name - range.low)] = place.from_low
            if place.from_high is not None and range.high:
                logs[tidy(range.high - name)] = place.from_high
        at = {name.text: place.x for name, place in zip(ranges, places)}
        return (enclose if isinstance(places[0].x, Enclosure) else on_arrays)(logarithm, context, at, logs)

    try:
        axes = [_axis(range, context, _landmarks(kernel, context, name, columns)) for name, range in ranges.items()]
        return tabulate(log_kernel, axes, moments, WORK / max([40, *map(len, columns)]))
    except Undefined:
        return None


def average(function: Formula, kernel: Formula, context: Context, ranges: Mapping[Name, Range]) -> float | None:
    """∫ function · kernel over ∫ kernel; None unless both settle absolutely.

    With h = 2√(g² + c²), g is the difference of g + h and h, which are positive and as smooth as g is.
    """
    if not (grid := integrate(kernel, context, ranges, 0)):
        return None
    sizes = abs(on_arrays(function, context, {name.text: place.x for name, place in zip(ranges, grid.places)}))
    typical = float(sizes[grid.log_masses > grid.log_masses.max() - 2].mean()) or 1.0
    if not math.isfinite(typical):
        return None
    lift = 2 * t.call("sqrt", t.Group(function) ** 2 + t.number(Fraction(typical) ** 2))
    above, below = (integrate(t.Mul((part, kernel)), context, ranges, 0) for part in (function + lift, lift))
    if not above or not below:
        return None
    gap = math.expm1(above.log_total - below.log_total)
    return 0.0 if abs(gap) < 1e-10 else gap * math.exp(below.log_total - grid.log_total)


def _axis(range: Range, context: Context, landmarks: Sequence[float]) -> Axis:
    if range.values:
        return Points(values=np.array(sorted(float(real(evaluate(value, context))) for value in range.values)))
    return Points(*ends(range, context)) if range.integer else Interval(*ends(range, context), landmarks)


def _landmarks(kernel: Formula, context: Context, name: Name, columns: Sequence[Floats]) -> list[float]:
    """Where a kink or a separate peak may be: at observations, and where a bracket such as θ - c is zero."""
    shares = np.linspace(0, 1, MAX_LANDMARKS)
    marks = [x for column in columns for x in np.quantile(column, shares, method="nearest")]
    for node in kernel.walk():
        if isinstance(node, t.Add) and name in (getattr(term, "body", term) for term in node.terms):
            with suppress(Undefined):
                rest = float(real(evaluate(t.substitute(node, {name: t.number(0)}), context)))
                marks.append(-rest if name in node.terms else rest)
    return sorted({0.0, *map(float, marks)})


def probability(event: Sequence[t.Relation], grid: Grid, context: Context, names: Sequence[Name]) -> float | None:
    """The share of the grid's mass where all the inequalities hold; None if one of them is something else."""
    gaps = []
    for left, sign, right in (link for relation in event for link in relation.links()):
        if sign[0] not in "<>" and any(isinstance(axis, Interval) for axis in grid.axes):
            return None
        inside = _on_grid(t.call("indicator", t.chain(left, sign, right)), grid, context, names) > 0
        size = abs(_on_grid(left - right, grid, context, names)) if sign[0] in "<>" else 1.0
        gaps.append(np.where(inside, -size, np.fmax(size, 1e-300)))
    return grid.below(gaps)


def quantiles(
    fraction: tuple[Formula, Formula], grid: Grid, context: Context, names: Sequence[Name], levels: Sequence[float]
) -> list[float]:
    """Of a ratio of functions of the grid's variables; none if it is undefined where there is mass.

    a/b - x has the sign of (a - xb) b, which has no pole.
    """
    above, below = (_on_grid(part, grid, context, names) for part in fraction)
    if np.exp(grid.log_masses[np.isnan(above) | np.isnan(below)]).sum() > 1e-9:
        return []

    def excess(level: float, x: float) -> float:
        with np.errstate(all="ignore"):
            return grid.below([(above - x * below) * below]) - level * (1 - 1e-12)

    return [root(partial(excess, level)) for level in levels]


def mean_root(rising: Formula, unknown: Name, grid: Grid, context: Context, names: Sequence[Name]) -> float:
    """Where the mean on the grid, of a function that rises with the unknown, is zero."""
    masses = np.exp(grid.log_masses)

    def mean(x: float) -> float:
        values = _on_grid(rising, grid, context.fix({unknown.text: Fraction(x)}), names)
        with np.errstate(all="ignore"):
            return float(np.nansum(masses * values))

    return root(mean, -1e30, 1e30)


def _on_grid(function: Formula, grid: Grid, context: Context, names: Sequence[Name]) -> Floats:
    with np.errstate(all="ignore"):
        values = on_arrays(function, context, {name.text: place.x for name, place in zip(names, grid.places)})
    return np.broadcast_to(values, grid.log_masses.shape)
