"""The filtered and the smoothed state over time, to be drawn."""

from __future__ import annotations

from collections.abc import Sequence

from ...derivation import Plot, Series, sentence
from ...formula import values as v
from ...formula.context import REALS
from ...formula.values import Value
from ...narrate.page import Page
from .step import TimeStep


def plot(page: Page, step: TimeStep, passes: Sequence[Sequence[Sequence[Value]]]) -> None:
    """Each pass has the means and the covariances, or the probabilities. Of a vector, the first entry is drawn."""
    series = []
    for goal, columns in zip(("filter", "smoother"), passes):
        centres, *spreads = ([float(v.real(v.flattened(value)[0])) for value in column] for column in columns)
        widths = tuple(2 * max(variance, 0) ** 0.5 for column in spreads for variance in column)
        series.append(Series(sentence(f"figure.{goal}"), tuple(enumerate(centres, 1)), widths))
    if len(series[0].points) > 1:
        kind = "states" if series[0].widths else "state_probabilities"
        page.plots.append(Plot(kind, (step.time,), (REALS,), (), (), page.context, series=tuple(series)))
