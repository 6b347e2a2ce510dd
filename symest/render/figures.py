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
    **{"svg.hashsalt": "symest", "font.size": 10, "mathtext.fontset": "stix"},
    **{"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False},
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": {}}
_MARKS = (("--", "o", 6), (":", "s", 9), ("-.", "^", 6))  # of different sizes, since estimates often coincide
_MARK = {"color": "0.2", "linewidth": 0.9, "fillstyle": "none", "markevery": [1], "clip_on": False}
_MAX_CLOUD = 500
_LEGEND_COLUMNS = 3


def caption(plot: Plot, prose: Prose) -> str:
    slots: dict[str, Phrase] = {
        "axes": plot.axes,
        "held": plot.held,
        "marked": bool(plot.marks),
        "scaled": sum(curve.scaled for curve in plot.curves),
        "shapes": any(curve.scaled for curve in plot.curves[-1:]),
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
        figure = canvas.Figure(figsize=(4.9, 2.65), layout="constrained")
        drawing = _Drawing(plot, prose, figure.add_subplot())
        (drawing.series if plot.series else drawing.curves if len(plot.axes) == 1 else drawing.contours)()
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

    def series(self) -> None:
        for series, colour, line in zip(self.plot.series, cycle(_COLOURS), cycle(_LINES)):
            xs, ys = numpy.transpose(series.points)
            self.axes.plot(xs, ys, line, color=colour, label=self.label(series.label))
            if series.widths:
                self.axes.fill_between(xs, ys - series.widths, ys + series.widths, color=colour, alpha=0.15, lw=0)
        self.axes.xaxis.get_major_locator().set_params(integer=all(x % 1 == 0 for x in xs))
        if self.plot.kind == "errors":
            self.axes.set(ylim=(0, None), ylabel=self.label(Sentence("quality.mse_column")))

    def curves(self) -> None:
        plot = self.plot
        (xs,) = grids(plot, 61 if plot.kind == "power" else 241)
        logs = numpy.array([log_heights(plot, curve, xs) for curve in plot.curves])
        kinds = {"likelihood": self.log_likelihood, "posterior": self.densities, "classes": self.classes}
        (kinds | {"mixture": self.mixture, "power": self.power})[plot.kind](xs, logs)
        if plot.ranges[0].values:
            self.axes.set_xticks(xs, [f"{x:.3g}" for x in xs])
        elif plot.ranges[0].integer:
            self.axes.xaxis.get_major_locator().set_params(integer=True)
        for (label, (x,)), (line, marker, size) in zip(plot.marks, cycle(_MARKS)):
            name = f"{self.label(label)} {_stated(x, numpy.ptp(xs) or 1)}"
            self.axes.axvline(x, label=name, linestyle=line, marker=marker, markersize=size, **_MARK)

    def power(self, xs: Any, logs: Any) -> None:
        heights = numpy.nan_to_num(numpy.exp(logs[0]))  # a power of 0 has no logarithm
        self.axes.plot(xs, heights, "." if is_discrete(self.plot) else "-", color=_COLOURS[0])
        self.axes.set_ylabel(self.label(self.plot.curves[0].label))
        self.axes.set_ylim(0, 1.03)

    def log_likelihood(self, xs: Any, logs: Any) -> None:
        axes, top = self.axes, _top(logs[0])
        axes.plot(xs, logs[0], "." if is_discrete(self.plot) else "-", color=_COLOURS[0])
        axes.set_ylabel(self.label(self.plot.curves[0].label))
        axes.update_datalim([(xs[0], top), (xs[-1], top)])
        axes.autoscale_view()
        floor = max(axes.get_ylim()[0], top - 1.5 * FALL)
        axes.set_ylim(floor, top + 0.08 * (top - floor))

    def densities(self, xs: Any, logs: Any) -> None:
        """The posterior comes last. A pole must not flatten the rest, so the top 2% of it may be cut off."""
        usual = numpy.exp(logs[-1] - _top(logs[-1]))
        share = 1 if is_discrete(self.plot) else min(1, 1.5 * numpy.nanquantile(usual, 0.98))
        ceiling = _top(logs[-1]) + math.log(share or 1)
        level = 0 if self.plot.curves[-1].scaled else ceiling
        tops = [*map(_top, logs[:-1]), ceiling]
        shifts = [level - top if curve.scaled else 0 for curve, top in zip(self.plot.curves, tops)]
        self.draw_all(xs, logs + numpy.c_[shifts], styles=range(len(logs))[::-1])
        self.axes.set_ylim(0, min(self.axes.get_ylim()[1], 1.6 * math.exp(level)))
        if self.plot.curves[-1].scaled:
            self.axes.set_yticks([])

    def classes(self, xs: Any, logs: Any) -> None:
        self.draw_all(xs, logs, styles=range(len(logs)))
        self.regions(xs, logs)

    def mixture(self, xs: Any, logs: Any) -> None:
        """The components, and last their sum, over a histogram of the data."""
        ((label, cloud),), discrete = self.plot.clouds, is_discrete(self.plot)
        data, look = numpy.ravel(cloud), {"density": True, "color": "0.87", "label": self.label(label)}
        bins = numpy.arange(data.min() - 0.5, data.max() + 1, 1 + numpy.ptp(data) // 60) if discrete else None
        self.axes.hist(data, bins if discrete else max(8, min(40, round(1.5 * len(data) ** 0.5))), **look)
        styles = [(colour, "--") for colour, _ in zip(cycle(_COLOURS), logs[:-1])] + [("0.1", "-")]
        for (colour, line), curve, row in zip(styles, self.plot.curves, logs):
            self.axes.plot(
                xs,
                numpy.exp(row),
                line,
                marker="." * discrete,
                color=colour,
                zorder=len(line) + 1,
                label=self.label(curve.label),
            )

    def draw_all(self, xs: Any, logs: Any, styles: range) -> None:
        """Each curve as a line, or as bars side by side."""
        width = 0.6 * min(numpy.diff(xs), default=0.1) / len(logs)
        for k, (style, curve, row) in enumerate(zip(styles, self.plot.curves, logs)):
            heights = numpy.exp(numpy.minimum(row, 700))
            look = {"color": _COLOURS[style % len(_COLOURS)], "label": self.label(curve.label)}
            if is_discrete(self.plot):
                self.axes.bar(xs + (k - (len(logs) - 1) / 2) * width, heights, width, **look)
            else:
                self.axes.plot(xs, heights, _LINES[style % len(_LINES)], zorder=2 + style, **look)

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
        for (label, point), marker in zip(plot.marks, cycle("x+*")):
            axes.scatter(*point, s=50, color="0.1", marker=marker, label=self.label(label), zorder=3, clip_on=False)


def _top(logs: Any) -> float:
    return float(max(logs[numpy.isfinite(logs)], default=0))


def _stated(x: float, span: float) -> str:
    """To a thousandth of the axis."""
    shown = round(x, 3 - math.floor(math.log10(span) + 0.5))
    return f"{'=' if math.isclose(shown, x, rel_tol=1e-14) else '≈'} {shown:.12g}".replace("-", "−")


def _winners(logs: Any) -> Any:
    """The class with the largest curve at each point, or -1 at a tie or where none is possible."""
    heights = numpy.where(numpy.isnan(logs), -numpy.inf, logs)
    return numpy.where((heights == heights.max(axis=0)).sum(axis=0) == 1, heights.argmax(axis=0), -1)
