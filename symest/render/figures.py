"""Draws a plot with matplotlib, to the same bytes every time."""

from __future__ import annotations

import io
import math
import re
import warnings
from contextlib import suppress
from itertools import cycle, groupby
from typing import Any

import numpy

from ..derivation import Phrase, Plot, Sentence
from ..errors import ExportError
from . import spans, terminal
from .curves import CONTOURS, FALL, grids, is_discrete, log_heights
from .extra import needed
from .fonts import FONT_ADVICE, HANGUL, SANS_FONTS
from .prose import Prose

# Colours that stay apart for colour-blind readers, each with its own line and marker for print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_LINES, _MARKERS = ("-", "--", ":", "-."), "os^Dv"
_STYLE = {
    **{"svg.hashsalt": "symest", "font.size": 11, "mathtext.fontset": "stix"},
    **{"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False},
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_MARK = {"color": "0.2", "linewidth": 0.9, "fillstyle": "none", "markevery": [1], "clip_on": False}
_MAX_CLOUD = 500
_LEGEND_COLUMNS = 3


def caption(plot: Plot, prose: Prose) -> str:
    slots: dict[str, Phrase] = {
        "axes": plot.axes,
        "marked": bool(plot.marks),
        "scaled": any(curve.scaled for curve in plot.curves[:-1]),
        "discrete": is_discrete(plot),
    }
    return prose(Sentence(f"figure.{plot.kind}" + "_contours" * (len(plot.axes) == 2), slots))


def draw(plot: Plot, prose: Prose, kind: str) -> bytes:
    """As `svg`, `pdf` or `png`."""
    style, canvas, fonts = (needed(f"matplotlib.{name}", "a figure") for name in ("style", "figure", "font_manager"))
    installed = {font.name for font in fonts.fontManager.ttflist}
    families = ["STIXGeneral", *[family for family in SANS_FONTS if family in installed][:1], "DejaVu Sans"]
    with style.context(["default", _STYLE | {"font.family": families}]), warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        figure = canvas.Figure(figsize=(5.2, 2.9), layout="constrained")
        drawing = _Drawing(plot, prose, figure.add_subplot())
        (drawing.curves if len(plot.axes) == 1 else drawing.contours)()
        if labelled := drawing.axes.get_legend_handles_labels()[0]:
            by_rows = [handle for k in range(_LEGEND_COLUMNS) for handle in labelled[k::_LEGEND_COLUMNS]]
            figure.legend(handles=by_rows, loc="outside upper center", ncols=min(len(labelled), _LEGEND_COLUMNS))
        file = io.BytesIO()
        try:
            figure.savefig(file, format=kind, dpi=200, metadata=_UNDATED[kind])
        except UserWarning as missing:
            character = chr(int(re.findall(r"\d+", str(missing))[0]))
            advice = (
                f"{FONT_ADVICE}, then delete matplotlib's font cache" if HANGUL.match(character) else "leave it out"
            )
            raise ExportError(f"no font for figures has the character {character}; {advice}") from None
    return file.getvalue()


class _Drawing:
    def __init__(self, plot: Plot, prose: Prose, axes: Any) -> None:
        self.plot, self.prose, self.axes = plot, prose, axes
        axes.set_xlabel(self.label(plot.axes[0]))

    def label(self, phrase: Phrase) -> str:
        """Matplotlib's maths has no Hangul and lacks some of LaTeX; such a label is set as in a terminal."""
        prose = self.prose(phrase)
        label = re.sub(r"(\\math(?:bf|bb|cal|rm)|\\boldsymbol) ?(\\[A-Za-z]+|\w)", r"\1{\2}", spans.plain(prose))
        if label.isascii() and "$" not in prose:
            with suppress(ValueError):
                needed("matplotlib.mathtext", "a figure").MathTextParser("path").parse(label)
                return label
        return terminal.text(prose).replace("$", r"\$")

    def curves(self) -> None:
        plot, axes = self.plot, self.axes
        (xs,) = grids(plot, 241)
        logs = numpy.array([log_heights(plot, curve, xs) for curve in plot.curves])
        tops = [max(row[numpy.isfinite(row)], default=0.0) for row in logs]
        tops[-1], main = (0.0, tops[-1]) if plot.curves[-1].scaled else (tops[-1], tops[-1])
        shifts = [tops[-1] - top if curve.scaled else 0 for curve, top in zip(plot.curves, [*tops[:-1], main])]
        heights = logs if plot.kind == "likelihood" else numpy.exp(numpy.minimum(logs + numpy.c_[shifts], 700))
        order = range(len(logs))[:: -1 if plot.kind == "posterior" else 1]  # the posterior gets the solid line
        for k, curve, ys in zip(order, plot.curves, heights):
            name = None if plot.kind == "likelihood" else self.label(curve.label)
            look = {"color": _COLOURS[k % len(_COLOURS)], "label": name}
            if is_discrete(plot) and plot.kind == "likelihood":
                axes.plot(xs, ys, ".", **look)
            elif is_discrete(plot):
                width = 0.7 * min(numpy.diff(xs), default=0.1) / len(logs)
                axes.bar(xs + (k - (len(logs) - 1) / 2) * width, ys, width, **look)
            else:
                axes.plot(xs, ys, _LINES[k % len(_LINES)], zorder=2 + k, **look)
        if plot.ranges[0].integer:
            axes.xaxis.get_major_locator().set_params(integer=True)
        if plot.kind == "likelihood":
            axes.set_ylabel(self.label(plot.curves[0].label))
            floor = max(axes.get_ylim()[0], main - 1.5 * FALL)
            axes.update_datalim([(xs[0], main), (xs[-1], main)])
            axes.autoscale_view()
            axes.set_ylim(floor, main + 0.08 * (main - floor) if floor < main else None)
        elif plot.kind == "posterior":  # a density with a pole must not flatten the rest
            axes.set_ylim(
                0, min(axes.get_ylim()[1], 2 * numpy.nanquantile(heights[-1], 1 if is_discrete(plot) else 0.98) or 1)
            )
        else:
            self.regions(xs, logs)
        for (label, (x,)), line, marker in zip(plot.marks, cycle(("--", ":", "-.")), cycle(_MARKERS)):
            name = f"{self.label(label)} {_stated(x, numpy.ptp(xs) or 1)}"
            axes.axvline(x, label=name, linestyle=line, marker=marker, **_MARK)

    def regions(self, xs: Any, logs: Any) -> None:
        half = min(numpy.diff(xs), default=1) / 2
        for winner, run in groupby(zip(_winners(logs), xs), lambda pair: pair[0]):
            stretch = [x for _, x in run]
            if winner >= 0:
                colour = _COLOURS[winner % len(_COLOURS)]
                self.axes.axvspan(stretch[0] - half, stretch[-1] + half, color=colour, alpha=0.1, lw=0, zorder=0)
        self.axes.set_xlim(xs[0] - half, xs[-1] + half)
        self.axes.set_ylim(bottom=0)

    def contours(self) -> None:
        plot, axes = self.plot, self.axes
        axes.set_ylabel(self.label(plot.axes[1]))
        xs, ys = grids(plot, 41 if plot.kind == "classes" else 71)
        curves = plot.curves if plot.kind == "classes" else plot.curves[-1:]
        logs = numpy.array([log_heights(plot, curve, *numpy.meshgrid(xs, ys)) for curve in curves])
        logs = numpy.ma.masked_invalid(logs)
        if plot.kind == "classes":
            for k, colour in zip(range(len(logs)), cycle(_COLOURS)):
                lead = logs[k] - logs[numpy.arange(len(logs)) != k].max(axis=0)
                axes.contourf(xs, ys, lead, levels=[0, numpy.inf], colors=[colour], alpha=0.1)
                axes.contour(xs, ys, lead, levels=[0], colors="0.2", linewidths=0.9)
        else:
            levels = logs.max() - numpy.array(CONTOURS)
            axes.contour(xs, ys, logs[0], levels=levels, colors=_COLOURS[0], linestyles="-", linewidths=1)
        for (label, cloud), colour, marker in zip(plot.clouds, cycle(_COLOURS), cycle(_MARKERS)):
            shown = cloud[:: 1 + len(cloud) // _MAX_CLOUD]
            axes.scatter(*zip(*shown), s=16, color=colour, marker=marker, label=self.label(label))
        for (label, point), marker in zip(plot.marks, cycle("x+1")):
            axes.scatter(*point, s=50, color="0.1", marker=marker, label=self.label(label), zorder=3, clip_on=False)


def _stated(x: float, span: float) -> str:
    """To a thousandth of the axis."""
    shown = round(x, 3 - math.floor(math.log10(span) + 0.5))
    return f"{'=' if math.isclose(shown, x, rel_tol=1e-14) else '≈'} {shown:.12g}".replace("-", "−")


def _winners(logs: Any) -> Any:
    """The class with the largest curve at each point, or -1 at a tie or where none is possible."""
    heights = numpy.where(numpy.isnan(logs), -numpy.inf, logs)
    return numpy.where((heights == heights.max(axis=0)).sum(axis=0) == 1, heights.argmax(axis=0), -1)
