"""What a search in floating point establishes."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy
import sympy

from ....algebra.concavity import is_affine
from ....algebra.signs import Sign
from ....derivation import Maximum, sentence
from ....kernel.facts import Undecided
from ....numerics.search import search
from .data import GivenNumbers
from .findings import Peaks, Point, as_value
from .narrator import Narrator
from .program import Program
from .surface import Surface
from .unattained import endless_ascent, unbounded

MAX_PEAKS = 5  # that are reported
MAX_PROGRAMME = 5000  # rows


@numpy.errstate(all="ignore")
def approximately(
    narrator: Narrator, program: Program, spelled: Callable[[], Program], data: GivenNumbers, single: bool
) -> Peaks | None:
    """With `single`, every local maximum is known to be a global one. None if nothing is established."""
    surface = Surface(program, data.context)
    if found := _least_deviations(surface):
        return found
    closure = surface if surface.whole.any() else surface.closure()
    outcome = search(closure, single)
    if outcome.escape and single and (reason := endless_ascent(narrator, program, data, outcome.escape)):
        return Peaks(none=reason)
    if (outcome.escape or not single) and (reason := unbounded(narrator, surface, spelled, data, outcome)):
        return Peaks(none=reason)
    if outcome.escape or outcome.level or not outcome.peaks:
        return None
    peaks = [peak for peak in outcome.peaks if surface.height(peak) > -numpy.inf]
    blur = 1e-6 * (1 + abs(outcome.peaks[0]).max())  # heights place a peak to half their digits
    holes = [g for g, sign in program.limits if sign is Sign.NONZERO]
    if any(abs(surface.on_rows(g, outcome.peaks[0][None])).min() < blur for g in holes):
        return None
    if not peaks or closure.height(outcome.peaks[0]) > surface.height(peaks[0]):
        return _at_an_open_end(narrator, surface, outcome.peaks[0], single)
    return _ranked(surface, peaks, single)


def _ranked(surface: Surface, peaks: list[Any], single: bool) -> Peaks:
    top, alone = surface.height(peaks[0]) - surface.noise(peaks[0]), len(surface.unknowns) == 1
    proved = single and (surface.smooth or alone)
    method = "concave_search" if proved else "search" if surface.smooth else "rough_search"
    maximum: Maximum = "global" if proved else "local" if surface.smooth else "unproved"
    if alone and not surface.smooth and not surface.whole[0] and (ends := _level_stretch(surface, peaks[0])):
        return Peaks(ends, method, maximum, len(ends), interval=True)
    moves = numpy.eye(len(surface.unknowns))[surface.whole]
    tied = [peak for peak in (*peaks, *(peaks[0] + moves), *(peaks[0] - moves)) if surface.height(peak) >= top]
    tied = sorted({tuple(peak) for peak in tied}, key=lambda peak: (numpy.linalg.norm(peak).round(6), peak))
    lower = [peak for peak in peaks if surface.height(peak) < top]
    points, ties = tuple(map(_point, [*tied, *lower][:MAX_PEAKS])), min(len(tied), MAX_PEAKS)
    return Peaks(points, method, maximum, ties)


def _at_an_open_end(narrator: Narrator, surface: Surface, peak: Any, single: bool) -> Peaks | None:
    """The highest point is on an edge that is not allowed. If the function rises into it, no other is as high."""
    slopes = surface.derivatives(peak)[0] if surface.smooth else numpy.zeros(len(peak))
    broken = [g for g, sign in surface.program.limits if sign.positive and not surface.on_rows(g, peak[None]).all()]
    for x, value, slope in zip(surface.unknowns, peak, slopes):
        end = surface.program.end(x, 1 if slope > 0 else -1)
        if any(g.has(x) for g in broken) and value == float(end) and abs(slope) > 100 * surface.noise(peak):
            slots = narrator.approach(surface.program, x, end)
            if not single:
                raise Undecided(sentence("maximise.seems_open_end", **slots))
            return Peaks(none=sentence("maximise.open_end", **slots))
    return None


def _level_stretch(surface: Surface, peak: Any) -> tuple[Point, ...]:
    """The ends of the interval on which a function of one unknown is level at its peak, as between two kinks."""
    floor = surface.height(peak) - surface.noise(peak)
    kinks = numpy.unique(surface.kinks())
    nearest = kinks[max(0, (k := numpy.searchsorted(kinks, peak[0])) - 2) : k + 2]
    level = [kink for kink in nearest if surface.height(kink[None]) >= floor]
    reach = 1e-7 * (1 + abs(peak))
    if not level and not surface.value(surface.slope, numpy.array([peak - reach, peak + reach])).all():
        level = [_edge_of_level(surface, peak, side * reach) for side in (-1, 1)]
    level += [end for end in (*surface.low, *surface.high) if level and surface.height(end[None]) >= floor]
    halfway = numpy.array([(min(level) + max(level)) / 2]) if level else None
    if halfway is None or not surface.height(halfway) >= floor:
        return ()
    return tuple(_point([end]) for end in dict.fromkeys([min(level), max(level)]))


def _edge_of_level(surface: Surface, point: Any, step: Any) -> float:
    floor = surface.height(point) - surface.noise(point) / 1000
    for _ in range(200):
        point, step = (point + step, 2 * step) if surface.height(point + step) >= floor else (point, step / 4)
    return float(point[0])


def _point(values: Any) -> Point:
    """A value such as 0.3, where a search stops at an end or a kink, is taken for the decimal that it prints as."""
    return tuple(as_value(Fraction(repr(float(value)))) for value in values)


def _least_deviations(surface: Surface) -> Peaks | None:
    """Minimising Σ|y_n - a_n·θ| is a linear programme. Each unknown is then pushed both ways among its solutions."""
    program, total = surface.program, -surface.program.height
    if not isinstance(total, sympy.Sum) or not isinstance(total.function, sympy.Abs) or surface.whole.any():
        return None
    residual, size = total.function.args[0], len(program.unknowns)
    box = all(len(g.free_symbols) == 1 and sign.nonnegative and not sign.nonzero for g, sign in program.limits)
    if size == 1 or not box or not is_affine(residual, program.unknowns) or surface.rows > MAX_PROGRAMME:
        return None
    from scipy import optimize, sparse

    zero = numpy.zeros(size)
    offset, *moved = surface.on_rows(residual, numpy.array([zero, *numpy.eye(size)]))
    slack = sparse.identity(len(offset))
    equations = {"A_eq": sparse.hstack([numpy.array(moved).T - offset[:, None], slack, -slack]), "b_eq": -offset}
    equations["bounds"] = [*zip(surface.low, surface.high), *[(0, None)] * (2 * len(offset))]
    cost = numpy.concatenate([zero, numpy.ones(2 * len(offset))])
    best = optimize.linprog(cost, **equations)
    if not best.success:
        return None
    pushes = [side * numpy.eye(size, len(cost))[k] for k in range(size) for side in (1, -1)]
    ends = [optimize.linprog(push, A_ub=[cost], b_ub=[best.fun], **equations) for push in pushes]
    if not all(end.success for end in ends):
        return None
    corners = dict.fromkeys(tuple(float(f"{value:.11g}") for value in end.x[:size].round(12)) for end in ends)
    return Peaks(tuple(map(_point, corners)), "programme", "global", len(corners), interval=True)
