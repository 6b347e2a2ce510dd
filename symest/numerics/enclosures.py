"""Interval arithmetic: bounds on a function of one variable, and on its slope, over many intervals at once.

An `Enclosure` takes the place of an array in NumPy's functions, so the evaluator of `floats` serves here too. Only
sums are rounded outwards, so the bounds are meant to be used with a wide margin.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..formula import tree as t
from ..formula.context import Context
from ..formula.evaluate import ORDER
from ..formula.tree import Formula
from ..formula.values import Unevaluable
from .floats import FloatEvaluator, Floats

LARGEST, SMALLEST, EPSILON = np.finfo(float).max, 5e-324, np.finfo(float).eps
LEAST_GAMMA = 1.4616321449683623  # where Γ is least on the positive numbers


class Bounds(NamedTuple):
    low: Floats
    high: Floats


def _bounds(low: Floats, high: Floats) -> Bounds:
    """Where a bound is lost, as in ∞ - ∞, there is none; and what overflowed is still finite."""
    return Bounds(np.minimum(np.fmax(low, -np.inf), LARGEST), np.maximum(np.fmin(high, np.inf), -LARGEST))


def _plus(a: Bounds, b: Bounds) -> Bounds:
    """Rounded outwards, so that a pole between two neighbouring floats is still seen."""
    low, high = a.low + b.low, a.high + b.high
    return _bounds(low - abs(low) * EPSILON, high + abs(high) * EPSILON)


def _times(a: Bounds, b: Bounds) -> Bounds:
    """0 · ∞ is passed over, since no value is infinite."""
    if a is ZERO or b is ZERO:
        return ZERO
    products = [x * y for x in a[: 1 + (a.low is not a.high)] for y in b[: 1 + (b.low is not b.high)]]
    return _bounds(reduce(np.fmin, products), reduce(np.fmax, products))


def _size(a: Bounds) -> Bounds:
    return Bounds(np.maximum(np.maximum(a.low, -a.high), 0), np.maximum(-a.low, a.high))


def _raised(a: Bounds, power: float) -> Bounds:
    if power < 0:
        low, high = _raised(a, -power)
        pole = (low < 0) & (high >= 0)
        return _bounds(np.where(pole, -np.inf, 1 / high), np.where(pole, np.inf, 1 / (low + 0.0)))
    low, high = _size(a) if power % 2 == 0 else a if power % 2 == 1 else _not_negative(a)
    return _bounds(low**power, high**power)


def _not_negative(a: Bounds) -> Bounds:
    return Bounds(np.maximum(a.low, 0), np.maximum(a.high, 0))


def _rising(function: Callable[[Floats], Floats], a: Bounds) -> Bounds:
    return _bounds(function(a.low), function(a.high))


def _bell(function: Callable[[Floats], Floats], a: Bounds) -> Bounds:
    """Of an even function that falls away from zero."""
    near, far = _size(a)
    return _bounds(function(far), function(near))


def _sine(a: Bounds, phase: float = 0) -> Bounds:
    low, high = a.low + phase, a.high + phase
    trough, crest = (
        ~(np.ceil(low / math.tau - turn) > high / math.tau - turn) | (abs(low) > 1e12) for turn in (0.75, 0.25)
    )
    ends = np.sin(low), np.sin(high)
    return Bounds(np.where(trough, -1, np.minimum(*ends)), np.where(crest, 1, np.maximum(*ends)))


def _exactly(value: Floats) -> Bounds:
    return Bounds(value, value)


def _unless(lost: Floats, a: Bounds) -> Bounds:
    return Bounds(np.where(lost, -np.inf, a.low), np.where(lost, np.inf, a.high))


ZERO = _exactly(np.float64(0))


@dataclass(frozen=True, eq=False)
class Enclosure(NDArrayOperatorsMixin):  # type: ignore[misc]
    """Over each interval, the function lies within `value` and its slope within `slope`. A jump has no bound on it."""

    value: Bounds
    slope: Bounds = ZERO

    @staticmethod
    def variable(low: Floats, high: Floats) -> Enclosure:
        return Enclosure(Bounds(low, high), _exactly(np.float64(1)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.broadcast_shapes(*map(np.shape, (*self.value, *self.slope))))

    def map(self, change: Callable[[Floats], Floats]) -> Enclosure:
        return Enclosure(Bounds(*map(change, self.value)), Bounds(*map(change, self.slope)))

    def chained(self, value: Bounds, derivative: Bounds) -> Enclosure:
        return Enclosure(value, _times(derivative, self.slope))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Enclosure | Floats, **options: Any) -> Enclosure:
        if ufunc.__name__ not in RULES:
            raise Unevaluable(f"{ufunc.__name__} cannot be bounded")
        return RULES[ufunc.__name__](*map(enclosure, inputs))


def enclosure(x: Enclosure | Floats) -> Enclosure:
    return x if isinstance(x, Enclosure) else Enclosure(_exactly(np.asarray(x, float)))


def _add(a: Enclosure, b: Enclosure) -> Enclosure:
    slope = b.slope if a.slope is ZERO else a.slope if b.slope is ZERO else _plus(a.slope, b.slope)
    return Enclosure(_plus(a.value, b.value), slope)


def _multiply(a: Enclosure, b: Enclosure) -> Enclosure:
    value = _times(a.value, b.value)
    left, right = _times(a.slope, b.value), _times(a.value, b.slope)
    product = Enclosure(value, right if left is ZERO else left if right is ZERO else _plus(left, right))
    for factor in (each.value.low for each in (a, b) if each.slope is ZERO and each.value.low is each.value.high):
        if not factor.all():  # a factor of 0 switches the term off
            product = product.map(lambda part, off=factor == 0: np.where(off, 0, part))  # type: ignore[misc]
    return product


def _power(a: Enclosure, b: Enclosure) -> Enclosure:
    if b.slope is not ZERO or b.shape:
        return np.exp(b * np.log(a))  # type: ignore[no-any-return]
    power = float(b.value.low)
    derivative = _times(b.value, _raised(a.value, power - 1))
    pole = (a.value.low < 0) & (a.value.high >= 0)
    return a.chained(_raised(a.value, power), _unless(pole, derivative) if power < 0 else derivative)


def _exp(a: Enclosure) -> Enclosure:
    low, high = _rising(np.exp, a.value)
    return a.chained(value := Bounds(low, np.maximum(high, SMALLEST)), value)


def _log(a: Enclosure) -> Enclosure:
    return a.chained(_rising(np.log, inside := _not_negative(a.value)), _raised(inside, -1))


def _smooth(function: Callable[[Floats], Floats], derivative: Callable[[Floats], Floats]) -> Rule:
    """A rising function, whose slope is even and falls away from zero."""
    return lambda a: a.chained(_rising(function, a.value), _bell(derivative, a.value))


def _stepped(function: Callable[[Floats], Floats]) -> Rule:
    def rule(a: Enclosure) -> Enclosure:
        value = _rising(function, a.value)
        return Enclosure(value, _unless(value.low != value.high, ZERO))

    return rule


def _maximum(a: Enclosure, b: Enclosure) -> Enclosure:
    slope = _hull([(a.value.high >= b.value.low, a.slope), (b.value.high >= a.value.low, b.slope)])
    return Enclosure(Bounds(*map(np.maximum, a.value, b.value)), slope)


def _hull(parts: Sequence[tuple[Floats, Bounds]]) -> Bounds:
    """Of the bounds that may apply."""
    lows = (np.where(applies, each.low, np.inf) for applies, each in parts)
    highs = (np.where(applies, each.high, -np.inf) for applies, each in parts)
    return _bounds(reduce(np.minimum, lows), reduce(np.maximum, highs))


def _logaddexp(a: Enclosure, b: Enclosure) -> Enclosure:
    share = _rising(_sigmoid, (b - a).value)
    return Enclosure(_bounds(*map(np.logaddexp, a.value, b.value)), _plus(a.slope, _times(share, (b - a).slope)))


def _sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))


def _special(name: str, *first: float) -> Callable[[Floats], Floats]:
    def function(x: Floats) -> Floats:
        from scipy import special

        return getattr(special, name)(*first, x)

    return function


def _log_gamma(a: Enclosure) -> Enclosure:
    (low, high), function = a.value, _special("gammaln")
    value = _bounds(function(np.clip(LEAST_GAMMA, low, high)), np.maximum(function(low), function(high)))
    return a.chained(_unless(low < 0, value), _unless(low <= 0, _rising(_special("digamma"), a.value)))


Rule = Callable[..., Enclosure]
RULES: dict[str, Rule] = {
    "add": _add,
    "subtract": lambda a, b: a + -b,
    "negative": lambda a: a * -1.0,
    "multiply": _multiply,
    "divide": lambda a, b: a * (1 / b.value.low if b.slope is ZERO and b.value.low is b.value.high else b**-1.0),
    "power": _power,
    "sqrt": lambda a: a**0.5,
    "absolute": lambda a: a.chained(_size(a.value), _rising(np.sign, a.value)),
    "maximum": _maximum,
    "minimum": lambda a, b: -_maximum(-a, -b),
    "exp": _exp,
    "expm1": lambda a: a.chained(_rising(np.expm1, a.value), _rising(np.exp, a.value)),
    "log": _log,
    "log1p": lambda a: Enclosure(_rising(lambda x: np.log1p(np.maximum(x, -1)), a.value), _log(a + 1).slope),
    "log2": lambda a: np.log(a) / math.log(2),
    "log10": lambda a: np.log(a) / math.log(10),
    "logaddexp": _logaddexp,
    "sin": lambda a: a.chained(_sine(a.value), _sine(a.value, math.pi / 2)),
    "cos": lambda a: a.chained(_sine(a.value, math.pi / 2), _sine(a.value, math.pi)),
    "tan": lambda a: np.sin(a) / np.cos(a),
    "sinh": lambda a: a.chained(_rising(np.sinh, a.value), _rising(np.cosh, _size(a.value))),
    "cosh": lambda a: a.chained(_rising(np.cosh, _size(a.value)), _rising(np.sinh, a.value)),
    "tanh": _smooth(np.tanh, lambda x: np.cosh(x) ** -2),
    "arctan": _smooth(np.arctan, lambda x: 1 / (1 + x * x)),
    "expit": _smooth(_sigmoid, lambda x: _sigmoid(x) * _sigmoid(-x)),
    "erf": _smooth(_special("erf"), lambda x: 2 * np.exp(-x * x) / math.sqrt(math.pi)),
    "ndtr": _smooth(_special("ndtr"), lambda x: np.exp(-x * x / 2) / math.sqrt(math.tau)),
    "gammaln": _log_gamma,
    "betaln": lambda a, b: _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b),
    **{name: _stepped(getattr(np, name)) for name in ("sign", "floor", "ceil")},
}


def enclose(
    formula: Formula, context: Context, at: Mapping[str, Enclosure], logs: Mapping[Formula, Enclosure] = {}
) -> Enclosure:
    """As `on_arrays`, for intervals. Raises `Unevaluable` for a function that has no rule."""
    with np.errstate(all="ignore"):
        shape = np.broadcast_shapes(*(each.shape for each in at.values()))
        return enclosure(_Encloser(context, at, logs).value(formula)).map(lambda part: np.broadcast_to(part, shape))


class _Encloser(FloatEvaluator):
    def each(self, change: Callable[[Floats], Floats], x: Enclosure | Floats) -> Enclosure | Floats:
        return x.map(change) if isinstance(x, Enclosure) else change(x)

    def joined(self, blocks: Sequence[Enclosure | Floats]) -> Enclosure | Floats:
        if not isinstance(blocks[0], Enclosure):
            return super().joined(blocks)
        parts = [np.concatenate(each) for each in zip(*((*block.value, *block.slope) for block in blocks))]
        return Enclosure(_bounds(*parts[:2]), _bounds(*parts[2:]))

    def added(self, terms: Sequence[Enclosure | Floats]) -> Enclosure | Floats:
        return reduce(np.add, terms)

    def log_of_power(self, base: Formula, power: Enclosure | Floats, even: bool) -> Enclosure | Floats:
        if self.is_constant(base) or not isinstance(inner := self.value(base), Enclosure):
            return power * self.log(base) if isinstance(power, Enclosure) else super().log_of_power(base, power, even)
        return power * (np.log(abs(inner)) if even and base not in self.logs else self.log(base))

    def log_of_sum(self, node: t.Add) -> Enclosure | Floats:
        return np.log(self.value(node))

    def log_of_binomial(self, n: Enclosure | Floats, k: Enclosure | Floats) -> Enclosure:
        return _log_gamma(enclosure(n + 1)) - _log_gamma(enclosure(k + 1)) - _log_gamma(_at_least(n - k + 1, 0))  # type: ignore[no-any-return]

    def indicator(self, relation: Formula) -> Enclosure:
        if not isinstance(relation, t.Relation) or not set(relation.signs) <= ORDER.keys():
            raise Unevaluable("a condition is needed")
        always = sometimes = np.True_
        for left, sign, right in relation.links():
            low, high = enclosure(self.value(left) - self.value(right)).value
            outcomes = [ORDER[sign](gap, 0) for gap in (low, high, np.clip(0, low, high))]
            always, sometimes = always & reduce(np.logical_and, outcomes), sometimes & reduce(np.logical_or, outcomes)
        return Enclosure(Bounds(always * 1.0, sometimes * 1.0), _unless(always != sometimes, ZERO))

    def cases(self, cases: Sequence[tuple[Formula, t.Relation | None]]) -> Enclosure:
        open_, applying = np.True_, []
        for value, condition in cases:
            always, sometimes = (1, 1) if condition is None else self.indicator(condition).value
            applying.append((open_ & (sometimes > 0), enclosure(self.value(value))))
            open_ = open_ & (always == 0)
        switches = sum(applies * 1 for applies, _ in applying) > 1
        slope = _unless(switches, _hull([(applies, each.slope) for applies, each in applying]))
        return Enclosure(_hull([(applies, each.value) for applies, each in applying]), slope)


def _at_least(x: Enclosure | Floats, floor: float) -> Enclosure:
    return _maximum(enclosure(x), enclosure(np.float64(floor)))
