"""From one starting point up to a peak, in floating point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy
import sympy

from .surface import Surface

ITERATIONS = 80
ROUNDING = 1e-11  # of a height, relative to the sizes of its terms
SHARES = 0.5 ** numpy.arange(48)  # of a step
MAX_INTEGER = 1e5  # beyond it, neighbouring heights differ by less than their rounding


@dataclass(frozen=True)
class Ascent:
    end: Any
    before: Any  # the point before the last step
    at_peak: bool


def noise(surface: Surface, point: Any) -> float:
    return ROUNDING * (1 + surface.bulk(point))


def ascend(surface: Surface, start: Any) -> Ascent:
    if surface.whole.any():
        return _step_by_step(surface, start)
    if not surface.smooth:
        return _without_derivatives(surface, start)
    ascent = _newton(surface, start)
    return ascent if ascent.at_peak or not surface.walls else _along_walls(surface, start, ascent)


def _newton(surface: Surface, point: Any) -> Ascent:
    """With the curvature made negative, the step halved until it gains, and an unknown held where it meets an end."""
    before, height = point, surface.height(point)
    for _ in range(ITERATIONS):
        (gradient, hessian), rounding = surface.derivatives(point), noise(surface, point)
        outwards = numpy.where(point == surface.low, -gradient, numpy.where(point == surface.high, gradient, 0))
        free = ~surface.whole & ~(outwards * (1 + abs(point)) > 100 * rounding)
        if not free.any():
            return Ascent(point, before, True)
        curvature = -hessian[numpy.ix_(free, free)]
        if not numpy.isfinite(curvature).all() or not numpy.isfinite(gradient[free]).all():
            break
        scale = 1 / numpy.sqrt(numpy.where(curvature.diagonal() == 0, 1, abs(curvature.diagonal())))
        bends, axes = numpy.linalg.eigh(curvature * numpy.outer(scale, scale))
        directions = numpy.zeros((len(point), len(bends)))
        directions[free] = scale[:, None] * axes / numpy.sqrt(numpy.maximum(abs(bends), 1e-13))
        step = directions @ (directions[free].T @ gradient[free])
        if gradient[free] @ step[free] <= rounding * 1e-4:
            point = point + step if surface.height(point + step) >= height - rounding else point
            return Ascent(point, before, bends.min() > 1e-11 and _falls_away(surface, point, directions))
        better, height = _first_gain(surface, point, step, height - rounding * 1e-3)
        if (better == point).all():
            break
        before, point = point, better
    return Ascent(point, before, False)


def _first_gain(surface: Surface, point: Any, step: Any, floor: float) -> tuple[Any, float]:
    for shares in (SHARES[:1], SHARES[1:6], SHARES[6:]):
        trials = numpy.clip(point + numpy.outer(shares, step), surface.low, surface.high)
        if len(gaining := numpy.flatnonzero((heights := surface.heights(trials)) >= floor)):
            return trials[gaining[0]], heights[gaining[0]]
    return point, floor


def _falls_away(surface: Surface, point: Any, directions: Any) -> bool:
    """Whether the function drops as its curvature says. On a plateau the derivatives vanish by rounding alone."""
    drop = 10 * noise(surface, point)
    around = point + numpy.sqrt(2 * drop) * numpy.concatenate([directions.T, -directions.T])
    drops = (surface.height(point) - surface.heights(around)) / drop
    return bool(((abs(drops - 1) < 0.6) | surface.is_on_edge(point) & numpy.isinf(drops)).all())


def _along_walls(surface: Surface, start: Any, blocked: Ascent) -> Ascent:
    """Newton's method stops at a limit such as a ≤ b, and sequential quadratic programming goes on along it."""
    from scipy.optimize import minimize

    if not surface.is_on_edge(blocked.end, 1e-6):
        return blocked
    found = minimize(
        lambda point: -surface.value(surface.land.height, point[None])[0],
        blocked.end,
        jac=lambda point: -surface.derivatives(point)[0],
        method="SLSQP",
        bounds=list(zip(surface.low, surface.high)),
        constraints={"type": "ineq", "fun": surface.clearances},
        options={"ftol": 1e-14},
    )
    allowed = found.x + numpy.outer([0, *SHARES[:28:-1]], start - found.x)
    point = allowed[numpy.argmax(numpy.isfinite(surface.heights(allowed)))]
    return Ascent(point, blocked.end, _is_highest_nearby(surface, point))


def _without_derivatives(surface: Surface, point: Any) -> Ascent:
    if len(point) > 1:
        from scipy.optimize import minimize

        options = {"xatol": 1e-10, "fatol": 1e-12, "maxfev": 200 * len(point)}
        for _ in range(3):  # a simplex that has collapsed along a ridge is started afresh
            point = minimize(lambda p: -surface.height(p), point, method="Nelder-Mead", options=options).x
    elif not surface.land.height.has(sympy.floor, sympy.ceiling, sympy.Max, sympy.Min, sympy.sign):
        point = _polished(surface, point)
    strides = numpy.diag(1e6 * (1 + abs(point)))  # a level stretch that never ends is no peak
    far = surface.heights(point + numpy.concatenate([strides, -strides]))
    bounded = far.max() < surface.height(point) - noise(surface, point)
    return Ascent(point, point, bool(bounded) and _is_highest_nearby(surface, point))


def _polished(surface: Surface, point: Any) -> Any:
    """Heights place a rounded peak to half the digits that its slope does."""
    reach = 1e-6 * (1 + abs(point))
    if (abs(surface.kinks() - point) <= reach).any():
        return point
    left, right = surface.value(surface.slope, numpy.array([point - reach, point + reach]))
    moved = point + reach * (left + right) / (left - right) if left > 0 > right else point
    return moved if surface.height(moved) >= surface.height(point) - noise(surface, point) / 1000 else point


def _is_highest_nearby(surface: Surface, point: Any) -> bool:
    """Next to a point that is not allowed, it counts only on an edge that belongs to the region."""
    turns = numpy.random.default_rng(0).normal(size=(200, len(point)))
    around = surface.heights(point + 1e-4 * (abs(point) + 1e-3) * turns)
    enclosed = numpy.isfinite(around).all() or surface.is_on_edge(point, 1e-7)
    return bool(enclosed and around.max() <= surface.height(point) + noise(surface, point) and abs(point).max() < 1e7)


def _step_by_step(surface: Surface, point: Any) -> Ascent:
    """Through the integers, by strides that double while they gain, with the other unknowns at their best."""

    def settled(place: Any) -> Ascent:
        possible = surface.smooth and surface.height(place) > -numpy.inf and not surface.whole.all()
        return _newton(surface, place) if possible else Ascent(place, place, bool(surface.whole.all()))

    best, stride = settled(point), 1
    for _ in range(ITERATIONS):
        moves = stride * numpy.eye(len(point))[surface.whole]
        rival = max((settled(best.end + move) for move in (*moves, *-moves)), key=lambda a: surface.height(a.end))
        if abs(best.end[surface.whole]).max() > MAX_INTEGER:
            break
        if surface.height(rival.end) - surface.height(best.end) > noise(surface, best.end):
            best, stride = rival, 2 * stride
        elif stride > 1:
            stride //= 2
        else:
            return Ascent(best.end, point, best.at_peak)
    return Ascent(best.end, point, False)
