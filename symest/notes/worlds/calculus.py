"""Derivatives, integrals, series and limits of functions on machine numbers, to about six digits."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

from ...formula import quadrature
from ...formula.values import Divergent, NotComputed, OutOfReach, Undefined, Unevaluable, Value, precision
from . import arithmetic as a
from .arithmetic import Rough

STEP = 1e-4
MAX_TERMS = 160
FARTHEST = 1e140  # past it a square overflows, and a heavy tail would silently be cut off
Function = Callable[[Rough], Rough]


def slope(f: Function, x: float, snaps: bool) -> Rough:
    """A central difference. If it `snaps`, it is exactly 0 at a stationary point."""
    step = STEP * max(abs(x), 0.1)
    after, before = f(x + step), f(x - step)
    change = a.minus(after, before)
    if snaps:
        bend = a.total([after, before, a.times(-2.0, f(x))])
        change = change * (abs(change) > 0.01 * abs(bend) + 1e-12 * abs(after))
    return change / (2 * step)


def moved(whole: Rough, at: tuple[int, ...], new: float) -> Rough:
    changed = whole.copy()
    changed[at] = new
    return changed


def derivative(f: Function, x: Rough, snaps: bool) -> Rough:
    """By a number, or by each entry of an array."""
    if not a.is_matrix(x):
        return slope(f, x, snaps)

    def by_entry(*at: int) -> Rough:
        return slope(lambda new: f(moved(x, at, new)), float(x[at]), snaps)

    slopes = [[by_entry(i, j) for j in range(x.shape[1])] for i in range(x.shape[0])]
    if not a.is_matrix(first := slopes[0][0]):
        return a.blocks(slopes)
    if 1 not in x.shape and first.shape[0] == first.shape[1]:  # the trace is left unwritten
        return a.blocks([[a.call("tr", [part]) for part in row] for row in slopes])
    if x.shape[1] > 1 or 1 not in first.shape:
        raise Unevaluable("a derivative that is an array of more than two dimensions")
    return a.blocks([a.entries(row[0]) for row in slopes]).T


def taylor(f: Function, order: int, noise: float) -> list[float]:
    """The coefficients at 0, by interpolation. If two widths agree on them, and on the next, f is smooth so far.

    One is 0 if it is lost in the disagreement, or in the relative `noise` of f.
    """
    chebyshev = a.numpy().polynomial.Chebyshev
    wider: list[float] = []
    for width in (0.2, 0.06, 0.02, 0.004):
        with suppress(Undefined):
            fit = chebyshev.interpolate(lambda points: [a.number(f(float(x))) for x in points], 13, (-width, width))
            found = [float(fit.deriv(k)(0)) / math.factorial(k) for k in range(order + 3)]
            errors = [abs(x - y) for x, y in zip(found, wider)]
            scale = min(max(map(abs, terms), default=0) for terms in (found, wider))
            if errors and max(errors[:-1]) <= 1e-6 * scale:
                return [x * (abs(x) > max(10 * error, noise * scale)) for x, error in zip(found[:-2], errors)]
            wider = found
    raise NotComputed("no expansion was found")


def no_value(error: Exception) -> Undefined:
    return (OutOfReach if isinstance(error, OverflowError) else Undefined)(a.NO_VALUE)


def _number(f: Function, x: Value) -> float:
    if abs(x) > FARTHEST:
        raise NotComputed("the integral could not be computed accurately")
    try:
        return a.number(f(float(x)))
    except (OverflowError, ValueError, ZeroDivisionError) as error:
        raise no_value(error) from error


def integral(f: Function, low: float, high: float, is_smooth: bool) -> float:
    real = precision.mp.mpf
    exact, rough = lambda x: real(_number(f, x)), lambda x: (_number(f, x[0]), 0.0)
    try:
        return float(quadrature.integral(exact, real(low), real(high), rough, quick=is_smooth)[0])
    except (NotComputed, OutOfReach):
        if any(math.isinf(end) and _grows(f, math.copysign(20, end)) for end in (low, high)):
            raise Divergent from None
        raise


def gaussian_integral(f: Function, size: int) -> float:
    def height(point: Value) -> Value:
        return precision.mp.mpf(a.number(f(a.blocks([[float(x)] for x in point.entries]))))

    return float(quadrature.gaussian_integral(height, size, 1e-8)[0])


def series(term: Function, start: float) -> float:
    try:
        return float(quadrature.series(lambda k: precision.mp.mpf(_number(term, k)), int(start), most=MAX_TERMS)[0])
    except NotComputed:
        if _grows(term, MAX_TERMS / 4):
            raise Divergent("series") from None
        raise


def _grows(f: Function, unit: float) -> bool:
    """Whether x f(x) does so far out, at least as a power. With r = 0.99, k rᵏ rises too, but ever more slowly."""
    early, middle, late = (abs(k * _number(f, k * unit)) for k in (1, 2, 4))
    return 0 < early <= middle <= late and middle / early <= late / middle * (1 + 1e-9)


def limit(f: Function, point: Rough, side: int) -> float:
    point = a.number(point)
    if math.isinf(point):  # by even numbers alone, (-1)ⁿ would seem to settle
        even, odd = (_extrapolated(lambda x: f(x + shift), point, side) for shift in (0.0, 1.0))  # noqa: B023
        if not math.isclose(even, odd, rel_tol=1e-4, abs_tol=1e-6):
            raise NotComputed("the limit could not be found")
        return even
    return _extrapolated(f, point, side)


def _extrapolated(f: Function, point: float, side: int) -> float:
    """By Aitken's method, once two estimates agree."""
    values: list[float] = []
    estimates: list[float] = []
    for k in range(1, 12):
        with suppress(OverflowError):
            values.append(a.number(f(math.copysign(4.0**k, point) if math.isinf(point) else point + side / 4.0**k)))
        if len(values) > 2:
            x, y, z = values[-3:]
            if abs(z - y) <= 1e-9 * max(map(abs, values)):
                return z if abs(z) > 1e-9 * max(map(abs, values)) else 0.0
            if abs(z - y) < 0.9 * abs(y - x):
                estimates.append(z - (z - y) ** 2 / (z - 2 * y + x))
            if len(estimates) > 1 and abs(estimates[-1] - estimates[-2]) < 1e-7 * abs(values[0] - z) + 1e-6 * abs(z):
                return estimates[-1] if abs(estimates[-1]) > 1e-5 * abs(values[0]) else 0.0
    raise NotComputed("the limit could not be found")
