"""The one zero of a score that only ever passes from positive to negative, in high precision."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy

from ...formula.values import Undefined, Value, precision, real
from .data import Data
from .landscape import Landscape
from .stages import slope

STRIDES = (0, 1, 2, 4, 8, 16, 32, 64)  # on a scale that is logarithmic near the ends of the range
HALVINGS = 8


def crossing(land: Landscape, data: Data) -> Value | None:
    """None if the score is not seen to change sign. The region must be an interval with numbers for its ends."""
    (x,), mp = land.unknowns, precision.mp
    place = _stretched(*(real(data.value(end)) if (end := land.end(x, side)).is_finite else None for side in (-1, 1)))
    function = data.function(sympy.Add(*slope(land.terms, x)), x)

    def score(position: Any) -> Any:
        return real(function(place(position)))

    try:
        low = next((mp.mpf(-stride) for stride in STRIDES if score(-stride) > 0), None)
        high = next((mp.mpf(stride) for stride in STRIDES if score(stride) < 0), None)
        if low is None or high is None:
            return None
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if score(middle) > 0 else (low, middle)
        return place(mp.findroot(score, (low, high), solver="anderson", tol=1e-40, verify=False))
    except Undefined:
        return None


def _stretched(low: Any, high: Any) -> Callable[[Any], Any]:
    """An increasing map of the whole line onto the interval."""
    mp = precision.mp
    if low is None:
        return mp.sinh if high is None else lambda position: high - mp.exp(-position)  # type: ignore[no-any-return]
    if high is None:
        return lambda position: low + mp.exp(position)
    return lambda position: low + (high - low) * mp.sigmoid(position)
