"""Where a function that changes sign once does so."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

from ..formula.values import Value, precision

STRIDES = (0, 1, 2, 4, 8, 16, 32, 64)  # on a scale that is logarithmic near the ends of the range
HALVINGS = 8


def root(rising: Callable[[float], float], low: float = -math.inf, high: float = math.inf) -> float:
    """The least float in (low, high] at which the function is not negative. The ends are not evaluated.

    Floats are ordered as their bit patterns are, so 64 bisections suffice at every order of magnitude.
    """
    below, above = _rank(low), _rank(high)
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if rising(_ranked(middle)) < 0 else (below, middle)
    return _ranked(above)


def _rank(x: float) -> int:
    return int(struct.unpack("q", struct.pack("d", abs(x)))[0]) * (1 if x > 0 else -1)


def _ranked(rank: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(rank)))[0], rank)


def precise_root(rising: Callable[[Value], Value], low: Value | None, high: Value | None) -> Value | None:
    """To 40 digits, for a smooth function of mpmath's reals. None if it is not seen to change sign."""
    mp, place = precision.mp, _stretched(low, high)

    def on_line(position: Value) -> Value:
        return rising(place(position))

    below = next((mp.mpf(-stride) for stride in STRIDES if on_line(-stride) < 0), None)
    above = next((mp.mpf(stride) for stride in STRIDES if on_line(stride) > 0), None)
    if below is None or above is None:
        return None
    for _ in range(HALVINGS):
        middle = (below + above) / 2
        below, above = (middle, above) if on_line(middle) < 0 else (below, middle)
    return place(mp.findroot(on_line, (below, above), solver="anderson", tol=1e-40, verify=False))


def _stretched(low: Value | None, high: Value | None) -> Callable[[Value], Value]:
    """An increasing map of the whole line onto the interval."""
    mp = precision.mp
    if low is None:
        return mp.sinh if high is None else lambda position: high - mp.exp(-position)  # type: ignore[no-any-return]
    if high is None:
        return lambda position: low + mp.exp(position)
    return lambda position: low + (high - low) * mp.sigmoid(position)
