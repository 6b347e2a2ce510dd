"""A kernel as masses on a grid. Its logarithm is what is evaluated, so thousands of observations do not underflow."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy

from ...algebra.arrays import on_arrays
from ...algebra.integrals.axes import Interval, Place, Points
from ...algebra.integrals.cubature import Axis, Grid, tabulate
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...formula.values import Column, Undefined, real
from .workings import Workings

MAX_AXES = 4
MAX_LANDMARKS = 40
WORK = 4e8  # terms of sums over the data, in all


def is_fixed(work: Workings, formula: Formula, ranges: Mapping[Name, Range]) -> bool:
    """Whether the given values leave nothing open but these names."""
    parts = t.Listing((formula, *(end for range in ranges.values() for end in range.formulas)))
    return all(Name(text) in ranges or _has_value(work, text) for text in t.free_names(parts))


def _has_value(work: Workings, text: str) -> bool:
    return text in work.values or work.value(Name(text)) is not None


def grid_of(work: Workings, kernel: Formula, ranges: Mapping[Name, Range], moments: int = 2) -> Grid | None:
    """None if a name has no value, or the integral does not settle."""
    if len(ranges) > MAX_AXES or not is_fixed(work, kernel, ranges):
        return None
    missing = t.free_names(kernel) - work.values.keys() - {name.text for name in ranges}
    context = work.page.context.fix({text: work.value(Name(text)) for text in sorted(missing)})
    columns = [work.values[text] for text in sorted(t.free_names(kernel)) if isinstance(work.values.get(text), Column)]

    def log_kernel(places: Sequence[Place]) -> Any:
        logs = {}
        for (name, range), place in zip(ranges.items(), places):
            if place.from_low is not None and range.low:
                logs[tidy(name - range.low)] = place.from_low
            if place.from_high is not None and range.high:
                logs[tidy(range.high - name)] = place.from_high
        at = {name.text: place.x for name, place in zip(ranges, places)}
        return on_arrays(t.call("log", kernel), context, at, logs)

    axes = [_axis(work, range, _landmarks(work, kernel, name, columns)) for name, range in ranges.items()]
    try:
        return tabulate(log_kernel, axes, moments, WORK / max([40, *map(len, columns)]))
    except Undefined:
        return None


def _axis(work: Workings, range: Range, landmarks: Sequence[float]) -> Axis:
    def number(formula: Formula | None, otherwise: float = math.nan) -> float:
        return otherwise if formula is None else float(real(work.value(formula)))

    if range.values:
        return Points(values=numpy.array(sorted(map(number, range.values))))
    low, high = number(range.low, -math.inf), number(range.high, math.inf)
    return Points(low, high) if range.integer else Interval(low, high, landmarks)


def _landmarks(work: Workings, kernel: Formula, name: Name, columns: Sequence[Column]) -> list[float]:
    """Where a kink or a separate peak may be: at observations, and where a bracket such as θ - c is zero."""
    shares = numpy.linspace(0, 1, MAX_LANDMARKS)
    marks = [x for column in columns for x in numpy.quantile(column.floats, shares, method="nearest")]
    for node in kernel.walk():
        if isinstance(node, t.Add) and name in (getattr(term, "body", term) for term in node.terms):
            with suppress(Undefined):
                rest = float(real(work.page.value(t.substitute(node, {name: t.number(0)}))))
                marks.append(-rest if name in node.terms else rest)
    return sorted({0.0, *map(float, marks)})
