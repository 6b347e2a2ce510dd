"""Quantiles of the standard kernels, in plain floating point so that a conjugate model needs no NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice

from .roots import root

MAX_TERMS = 200_000  # of a continued fraction, which needs about the square root of its arguments
TINY = 1e-300

# The logarithms of the shares below and above a point. Both are kept, since a truncated density may lie far in a tail.
Shares = tuple[float, float]


def _continued(terms: Iterator[tuple[float, float]]) -> float:
    """a₁/(b₁ + a₂/(b₂ + …)), by Lentz's method."""
    value = c = TINY
    d = 0.0
    for a, b in islice(terms, MAX_TERMS):
        c, d = b + a / c or TINY, 1 / (b + a * d or TINY)
        value *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return value


def _with_rest(log: float) -> Shares:
    return log, math.log1p(-math.exp(log)) if log < 0 else -math.inf


def _beta(x: float, a: float, b: float) -> Shares:
    if x > (a + 1) / (a + b + 2):
        return _beta(1 - x, b, a)[::-1] if x < 1 else (0.0, -math.inf)
    if x <= 0:
        return -math.inf, 0.0

    def terms() -> Iterator[tuple[float, float]]:
        yield 1, 1
        for m in count():
            yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1
            yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1

    front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    return _with_rest(front + math.log(_continued(terms()) / a))


def _gamma(x: float, a: float, rate: float = 1.0) -> Shares:
    if (z := x * rate) <= 0 or math.isinf(z):
        return (-math.inf, 0.0) if z <= 0 else (0.0, -math.inf)
    front = a * math.log(z) - z - math.lgamma(a)
    if z > a + 1:
        terms = ((-k * (k - a) if k else 1, z + 2 * k + 1 - a) for k in count())
        return _with_rest(front + math.log(_continued(terms)))[::-1]
    term = total = 1 / a
    for k in range(1, MAX_TERMS):
        term *= z / (a + k)
        total += term
        if term < total * 1e-16:
            break
    return _with_rest(front + math.log(total))


def _symmetric(z: float, log_both_tails: float) -> Shares:
    return _with_rest(log_both_tails - math.log(2))[:: 1 if z < 0 else -1]  # type: ignore[return-value]


def _student(x: float, freedom: float, centre: float, scale: float) -> Shares:
    z = (x - centre) / scale
    return _symmetric(z, _beta(freedom / (freedom + z * z), freedom / 2, 0.5)[0])


SHARES: dict[str, Callable[..., Shares]] = {
    "Beta": _beta,
    "Gamma": _gamma,
    "InverseGamma": lambda x, shape, scale: _gamma(scale / x if x > 0 else math.inf, shape)[::-1],
    "Normal": lambda x, mean, variance: _symmetric(x - mean, _gamma((x - mean) * (x - mean) / (2 * variance), 0.5)[1]),
    "StudentT": _student,
    "Pareto": lambda x, minimum, shape: _with_rest(-shape * math.log(x / minimum))[::-1],
    "Uniform": lambda x, low, high: _with_rest(math.log((x - low) / (high - low)) if x > low else -math.inf),
}


def quantile(family: str, arguments: Sequence[float], low: float, high: float, level: float) -> float:
    """Of the family's density cut to the interval from `low` to `high`."""
    at_low, at_high = (SHARES[family](end, *arguments) for end in (low, high))
    side = int(at_low[1] < at_high[0])  # the share that is small, and so is known well
    top = max(at_low[side], at_high[side])
    target = top + math.log((1 - level) * math.exp(at_low[side] - top) + level * math.exp(at_high[side] - top))
    return root(lambda x: (SHARES[family](x, *arguments)[side] - target) * (-1) ** side, low, high)
