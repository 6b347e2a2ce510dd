"""From one starting point up to a peak, in floating point."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .floats import Floats
from .objective import Objective

ITERATIONS = 80
SHARES = 0.5 ** np.arange(48)  # of a step
MAX_INTEGER = 1e5  # beyond it, neighbouring heights differ by less than their rounding


@dataclass(frozen=True)
class Ascent:
    end: Floats
    before: Floats  # the point before the last step
    at_peak: bool


@np.errstate(all="ignore")
def ascend(f: Objective, start: Floats) -> Ascent:
    climb = _step_by_step if f.whole.any() else _newton if f.smooth else _without_derivatives
    ascent = climb(f, start)
    if climb is _newton and f.walls and not ascent.at_peak:
        ascent = _along_walls(f, start, ascent)
    return replace(ascent, at_peak=ascent.at_peak and not _is_pole(f, ascent.end))


def _is_pole(f: Objective, point: Floats) -> bool:
    """The height is finite by rounding alone: it rests on the point's last digits, or on vast terms that cancel."""
    height, noise, axes = f.height(point), f.noise(point), np.eye(len(point))[~f.whole]
    nudged = np.maximum(*(f.heights(point * (1 + side * 1e-13 * axes)) for side in (-1, 1))) if len(axes) else axes
    if (np.isfinite(nudged) & (nudged < height - 0.01 - noise)).any():
        return True
    if noise < 1e-3 * (1 + abs(height)):
        return False
    around = point + 1e-6 * (1 + abs(point)) * np.concatenate([axes, -axes])
    return not np.isfinite(f.heights(around)).all() or any(f.noise(near) < noise / 10 for near in around)


def _newton(f: Objective, point: Floats) -> Ascent:
    """With the curvature made negative, the step halved until it gains, and an unknown held where it meets an end."""
    before, height = point, f.height(point)
    for _ in range(ITERATIONS):
        (gradient, hessian), rounding = f.derivatives(point), f.noise(point)
        outwards = np.where(point == f.low, -gradient, np.where(point == f.high, gradient, 0))
        free = ~f.whole & ~(outwards * (1 + abs(point)) > 100 * rounding)
        if not free.any():
            return Ascent(point, before, True)
        curvature = -hessian[np.ix_(free, free)]
        if not np.isfinite(curvature).all() or not np.isfinite(gradient[free]).all():
            break
        scale = 1 / np.sqrt(np.where(curvature.diagonal() == 0, 1, abs(curvature.diagonal())))
        bends, axes = np.linalg.eigh(curvature * np.outer(scale, scale))
        directions = np.zeros((len(point), len(bends)))
        directions[free] = scale[:, None] * axes / np.sqrt(np.maximum(abs(bends), 1e-13))
        step = directions @ (directions[free].T @ gradient[free])
        if gradient[free] @ step[free] <= rounding * 1e-4:
            point = point + step if f.height(point + step) >= height - rounding else point
            return Ascent(point, before, bends.min() > 1e-11 and _falls_away(f, point, directions))
        better, height = _first_gain(f, point, step, height - rounding * 1e-3)
        if (better == point).all():
            break
        before, point = point, better
    return Ascent(point, before, False)


def _first_gain(f: Objective, point: Floats, step: Floats, floor: float) -> tuple[Floats, float]:
    for shares in (SHARES[:1], SHARES[1:6], SHARES[6:]):
        trials = np.clip(point + np.outer(shares, step), f.low, f.high)
        if len(gaining := np.flatnonzero((heights := f.heights(trials)) >= floor)):
            return trials[gaining[0]], heights[gaining[0]]
    return point, floor


def _falls_away(f: Objective, point: Floats, directions: Floats) -> bool:
    """Whether the function drops as its curvature says. On a plateau the derivatives vanish by rounding alone."""
    drop = 10 * f.noise(point)
    around = point + np.sqrt(2 * drop) * np.concatenate([directions.T, -directions.T])
    drops = (f.height(point) - f.heights(around)) / drop
    return bool(((abs(drops - 1) < 0.6) | f.is_on_edge(point) & np.isinf(drops)).all())


def _along_walls(f: Objective, start: Floats, blocked: Ascent) -> Ascent:
    """Newton's method stops at a limit such as a ≤ b, and sequential quadratic programming goes on along it."""
    from scipy.optimize import minimize

    if not f.is_on_edge(blocked.end, 1e-6):
        return blocked
    found = minimize(
        lambda point: -f.function(point[None])[0],
        blocked.end,
        jac=lambda point: -f.derivatives(point)[0],
        method="SLSQP",
        bounds=list(zip(f.low, f.high)),
        constraints={"type": "ineq", "fun": f.clearances},
        options={"ftol": 1e-14},
    )
    allowed = found.x + np.outer([0, *SHARES[:28:-1]], start - found.x)
    point = allowed[np.argmax(np.isfinite(f.heights(allowed)))]
    return Ascent(point, blocked.end, _is_highest_nearby(f, point))


def _without_derivatives(f: Objective, point: Floats) -> Ascent:
    if len(point) > 1:
        from scipy.optimize import minimize

        options = {"xatol": 1e-10, "fatol": 1e-12, "maxfev": 200 * len(point)}
        for _ in range(3):  # a simplex that has collapsed along a ridge is started afresh
            point = minimize(lambda p: -f.height(p), point, method="Nelder-Mead", options=options).x
    else:
        point = _polished(f, point)
    strides = np.diag(1e6 * (1 + abs(point)))  # a level stretch that never ends is no peak
    far = f.heights(point + np.concatenate([strides, -strides]))
    bounded = far.max() < f.height(point) - f.noise(point)
    return Ascent(point, point, bool(bounded) and _is_highest_nearby(f, point))


def _polished(f: Objective, point: Floats) -> Floats:
    """Heights place a rounded peak to half the digits that its slope does."""
    reach = 1e-6 * (1 + abs(point))
    if (abs(f.kinks() - point) <= reach).any() or (
        slopes := f.slopes(np.array([point - reach, point + reach]))
    ) is None:
        return point
    left, right = slopes
    moved = point + reach * (left + right) / (left - right) if left > 0 > right else point
    return moved if f.height(moved) >= f.height(point) - f.noise(point) / 1000 else point


def _is_highest_nearby(f: Objective, point: Floats) -> bool:
    """Next to a point that is not allowed, it counts only on an edge that belongs to the region."""
    turns = np.random.default_rng(0).normal(size=(200, len(point)))
    around = f.heights(point + 1e-4 * (abs(point) + 1e-3) * turns)
    enclosed = np.isfinite(around).all() or f.is_on_edge(point, 1e-7)
    return bool(enclosed and around.max() <= f.height(point) + f.noise(point) and abs(point).max() < 1e7)


def _step_by_step(f: Objective, point: Floats) -> Ascent:
    """Through the integers, by strides that double while they gain, with the other unknowns at their best."""

    def settled(place: Floats) -> Ascent:
        possible = f.smooth and f.height(place) > -np.inf and not f.whole.all()
        return _newton(f, place) if possible else Ascent(place, place, bool(f.whole.all()))

    best, stride = settled(point), 1
    for _ in range(ITERATIONS):
        moves = stride * np.eye(len(point))[f.whole]
        rival = max((settled(best.end + move) for move in (*moves, *-moves)), key=lambda a: f.height(a.end))
        if abs(best.end[f.whole]).max() > MAX_INTEGER:
            break
        if f.height(rival.end) - f.height(best.end) > f.noise(best.end):
            best, stride = rival, 2 * stride
        elif stride > 1:
            stride //= 2
        else:
            return Ascent(best.end, point, best.at_peak)
    return Ascent(best.end, point, False)


def climb_roughly(heights: Callable[[Floats], Floats], points: Floats, smooth: Floats) -> tuple[Floats, Floats]:
    """From many points at once: along each axis, and then along the way just gone. Also each peak's widths."""
    points, strides = points.copy(), np.ones(points.shape)
    moves, active = np.array([0, 0.25, -0.25, 1, -1, 4, -4, 32, -32]), np.arange(len(points))
    for rounds in range(ITERATIONS):
        here, rows = points[active], np.arange(len(active))
        before = heights(here)
        for k in np.flatnonzero(smooth):
            trials = here[:, None] + (strides[active, k, None] * moves)[..., None] * np.eye(len(smooth))[k]
            found = heights(trials)
            here, bend = trials[rows, found.argmax(1)], 2 * found[:, 0] - found[:, 3] - found[:, 4]
            inward = np.where(bend > 2, 0.25, np.where(bend < 0.1, 3, 1))
            strides[active, k] *= np.where(found.argmax(1) > 4, 4, inward)
        trials = here[:, None] + (here - points[active])[:, None] * np.array([0, 1, 3, 9, 27, 81])[:, None]
        found = heights(trials)
        points[active] = trials[rows, found.argmax(1)]
        if not len(active := active[(found.max(1) > before + 0.02) | (rounds < 12)]):
            break
    return points, strides
