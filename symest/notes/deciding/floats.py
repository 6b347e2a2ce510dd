"""The arithmetic and calculus of sketches, on floats and NumPy matrices. NumPy is loaded with the first matrix."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from random import Random
from typing import Any

from ...formula import values as v
from ...formula.functions import FUNCTIONS
from ...formula.values import Undefined, Unevaluable

Rough = Any  # a float, a matrix, a multiple of the identity, a tuple of these, or a function
NOISE = 1e-7  # relative to the terms of a sum, or to the values of which a slope is taken
STEP = 1e-4
MAX_CONDITION = 1e9
_MISFIT = "the shapes of its vectors and matrices do not fit"


class Unsure(Exception):
    """Machine numbers cannot tell."""


class Identity(float):
    """cI, before a neighbour has fixed its size."""


@cache
def _numpy() -> Any:
    import numpy

    return numpy


def is_matrix(x: Rough) -> bool:
    return hasattr(x, "shape")


def _settled(matrix: Rough) -> Rough:
    if not abs(matrix).max() < 1e100:  # so that no product overflows, with a warning from NumPy
        raise Unsure
    return float(matrix[0, 0]) if matrix.size == 1 else matrix


def rough(value: v.Value) -> Rough:
    if isinstance(value, v.Matrix):
        return _settled(_numpy().array(value.rows, dtype=float))
    if callable(value):
        return cache(lambda *at: rough(value(*map(Fraction, at))))
    return tuple(map(rough, value)) if isinstance(value, Sequence) else float(value)


def number(x: Rough) -> float:
    if type(x) is not float:
        raise Unevaluable(_MISFIT) if is_matrix(x) else Unsure
    return x


def finite(x: Rough) -> Rough:
    if not is_matrix(x) and not (isinstance(x, float) and math.isfinite(x)):
        raise Unsure
    return x


def entries(x: Rough) -> list[float]:
    return x.ravel().tolist() if is_matrix(x) else [float(x)]


def identity(size: float | None) -> Rough:
    if size is not None and not 0 < number(size) < 100:
        raise Unsure
    return Identity(1) if size is None else _settled(_numpy().eye(int(size)))


def _plus(a: Rough, b: Rough) -> Rough:
    if not is_matrix(a):
        a, b = b, a
    if not is_matrix(a):
        return Identity(a + b) if Identity in (type(a), type(b)) else a + b
    if type(b) is Identity and a.shape[0] == a.shape[1]:
        return a + b * identity(float(a.shape[0]))
    if a.shape != b.shape if is_matrix(b) else b != 0:
        raise Unevaluable(_MISFIT)
    return a + b


def total(terms: Sequence[Rough], cancels: bool = True) -> Rough:
    """Exactly 0 where the terms cancel as far as they are accurate."""
    if all(type(term) is float for term in terms):
        result = sum(terms, 0.0)
        return 0.0 if cancels and abs(result) < NOISE * max(map(abs, terms), default=0) else result
    result = reduce(_plus, terms)
    if cancels and is_matrix(result):
        return result * (abs(result) > NOISE * max(abs(term).max() for term in terms if is_matrix(term)))
    return result


def times(a: Rough, b: Rough) -> Rough:
    if type(a) is type(b) is float:
        return a * b
    if not (is_matrix(a) and is_matrix(b)):
        if not all(is_matrix(x) or isinstance(x, float) and abs(x) < 1e100 for x in (a, b)):
            raise Unsure
        return _settled(a * b) if is_matrix(a) or is_matrix(b) else Identity(a * b)
    if a.shape[1] != b.shape[0]:
        raise Unevaluable(_MISFIT)
    return _settled(a @ b)


def over(a: Rough, b: Rough) -> Rough:
    return a / b if type(a) is type(b) is float else times(a, 1 / number(b))


def transposed(x: Rough) -> Rough:
    return x.T if is_matrix(x) else x


def _square(x: Rough) -> Rough:
    if not is_matrix(x):
        return _numpy().array([[number(x)]])
    if x.shape[0] != x.shape[1]:
        raise Unevaluable(_MISFIT)
    return x


def power(base: Rough, exponent: Rough) -> Rough:
    exponent = number(exponent)
    if not is_matrix(base):
        return type(base)(math.pow(base, exponent))
    if not exponent.is_integer() or not 0 < abs(exponent) < 9:
        raise Unsure
    base = _square(base)
    if exponent < 0:
        inverse = _numpy().linalg.inv(base)  # its LinAlgError is a ValueError
        if not float(abs(inverse).max()) * float(abs(base).max()) < MAX_CONDITION:
            raise Undefined("a matrix is singular")
        base = _settled(inverse)
    return reduce(times, [base] * int(abs(exponent)))


def blocks(rows: list[list[Rough]]) -> Rough:
    if any(type(x) is not float for row in rows for x in row):
        raise Unsure
    return _settled(_numpy().array(rows))


def entry(whole: Rough, indices: Sequence[Rough]) -> Rough:
    if not indices:
        return whole
    if callable(whole):
        return whole(*map(number, indices))
    if isinstance(whole, float):
        raise Unevaluable("a number has an index")
    if not (number(indices[0]).is_integer() and 1 <= indices[0] <= len(whole)):
        raise Undefined("an index is out of range")
    item = whole[int(indices[0]) - 1]
    return entry(_settled(item[:, None]) if is_matrix(whole) else item, indices[1:])


def with_entry(whole: Rough, indices: Sequence[float], new: Rough) -> Rough:
    if not indices:
        return new
    if callable(whole):
        return lambda *at: new if list(at) == list(indices) else whole(*at)
    if is_matrix(whole):
        changed = whole.copy()
        changed[tuple(int(index) - 1 for index in indices)] = number(new)
        return changed
    return tuple(with_entry(item, indices[1:], new) if k == indices[0] else item for k, item in enumerate(whole, 1))


def arbitrary_function(seed: str) -> Callable[..., float]:
    """Smooth and positive, with no symmetry."""
    random = Random(seed)
    weights = [random.uniform(0.2, 0.9) for _ in range(40)]

    def function(*arguments: Rough) -> float:
        flat = [1.0, *(x for argument in arguments for x in entries(argument))]
        first, second = (sum(x * weight for x, weight in zip(flat, weights[k::2])) for k in range(2))
        return math.exp(math.sin(first) + math.atan(second) / 2)

    return function


_OF_NUMBERS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "log2", "log10", "sqrt", "sin", "cos", "tanh", "gamma")},
    "abs": abs,
    "factorial": lambda x: math.gamma(x + 1),
    "beta": lambda a, b: math.gamma(a) * math.gamma(b) / math.gamma(a + b),
}
_OF_MATRICES: dict[str, Callable[[Rough], Rough]] = {
    "det": lambda x: _numpy().linalg.det(_square(x) if abs(_square(x)).max() < 1e20 else finite(math.inf)),
    "tr": lambda x: _square(x).trace(),
    "rank": lambda x: _numpy().linalg.matrix_rank(x if is_matrix(x) else _square(x)),
    "norm": lambda x: math.hypot(*entries(x)),
}


def call(function: str, arguments: Sequence[Rough]) -> float:
    if function in _OF_MATRICES:
        return float(_OF_MATRICES[function](*arguments))
    if function in _OF_NUMBERS:
        return _OF_NUMBERS[function](*map(number, arguments))
    if function not in FUNCTIONS or not all(type(x) is float and abs(x) < 1e6 for x in arguments):
        raise Unsure
    return number(rough(FUNCTIONS[function](*map(Fraction, arguments))))


def _slope(f: Callable[[float], Rough], x: float) -> Rough:
    step = STEP * max(abs(x), 0.01)
    after, before = f(x + step), f(x - step)
    change = _plus(after, times(-1.0, before))
    return change * (abs(change) > 10 * NOISE * STEP * abs(after)) / (2 * step)


def derivative(f: Callable[[Rough], Rough], x: Rough) -> Rough:
    if not is_matrix(x):
        return _slope(f, number(x))

    def by_entry(*at: float) -> Rough:
        return _slope(lambda new: f(with_entry(x, at, new)), float(x[int(at[0]) - 1, int(at[1]) - 1]))

    slopes = [[by_entry(i + 1.0, j + 1.0) for j in range(x.shape[1])] for i in range(x.shape[0])]
    if not is_matrix(slopes[0][0]):
        return blocks(slopes)
    if x.shape[1] > 1 or 1 not in slopes[0][0].shape:
        raise Unevaluable("a derivative that is an array of more than two dimensions")
    return blocks([entries(row[0]) for row in slopes]).T


def series(term: Callable[[float], Rough], start: float) -> float:
    partial = 0.0
    for k in range(150):
        last = number(term(start + k))
        partial += last
        if k > 5 and abs(last) < abs(partial) * 1e-10:
            return partial
    raise Unsure


def integral(f: Callable[[float], Rough], low: float, high: float) -> float:
    """The trapezoid rule after a double exponential substitution, halving its step until two results agree."""

    def node(u: float) -> float:
        s, stretch = math.sinh(u), math.cosh(u)
        if math.isinf(low) and math.isinf(high):
            x, weight = 2 * s, 2.0
        elif math.isinf(low) or math.isinf(high):
            weight = math.exp(s)
            x = high - weight if math.isinf(low) else low + weight
        else:
            share = 1 / (1 + math.exp(-s))
            x, weight = low + (high - low) * share, (high - low) * share * (1 - share)
        try:
            return number(f(x)) * weight * stretch
        except (OverflowError, ValueError, ZeroDivisionError):
            if abs(u) < 1.6:
                raise
            return 0.0

    step, terms = 0.5, [node(k / 2) for k in range(-8, 9)]
    if (edge := abs(terms[0]) + abs(terms[-1])) > max(map(abs, terms[1:-1])):
        raise Undefined("the integral does not converge")
    for level in range(1, 4):
        coarse, step = sum(terms) * step, step / 2
        terms += [node(k * step) for k in range(1 - 8 * 2**level, 8 * 2**level, 2)]
        if abs((fine := sum(terms) * step) - coarse) + edge < 1e-4 * abs(fine):
            return fine
    raise Unsure
