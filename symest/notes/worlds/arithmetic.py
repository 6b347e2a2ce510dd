"""Arithmetic on machine numbers and NumPy matrices. NumPy is loaded with the first matrix.

One step has many explanations to try, and these are a hundred times quicker than the judge's exact numbers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from operator import mul
from random import Random
from typing import Any

from ...formula.functions import FUNCTIONS
from ...formula.values import NotComputed, Undefined, Unevaluable

Rough = Any  # a float, a matrix, or a multiple of the identity
MAX_CONDITION = 1e5
MISFIT = "the shapes of its vectors and matrices do not fit"
NO_VALUE = "no real value was found for a side at the points tried"


class TooLong(Unevaluable, NotComputed):
    def __init__(self) -> None:
        super().__init__("it takes too much work to evaluate")


class Singular(Undefined):
    def __init__(self) -> None:
        super().__init__("a matrix is singular")


class Identity(float):
    """cI, before a neighbour has fixed its size."""


@cache
def numpy() -> Any:
    import numpy

    return numpy


def is_matrix(x: Rough) -> bool:
    return not isinstance(x, float)


def settled(matrix: Rough) -> Rough:
    if not abs(matrix.item(0)) + abs(matrix.item(-1)) < 1e60:  # so that no product overflows, with a warning from NumPy
        raise OverflowError
    return float(matrix[0, 0]) if matrix.size == 1 else matrix


def number(x: Rough) -> float:
    if is_matrix(x):
        raise Unevaluable(MISFIT)
    return float(x)


def entries(x: Rough) -> list[float]:
    return x.ravel().tolist() if is_matrix(x) else [float(x)]


def magnitude(x: Rough) -> float:
    return float(abs(x).max()) if is_matrix(x) else abs(x)


def plus(a: Rough, b: Rough) -> Rough:
    if not is_matrix(a):
        a, b = b, a
    if not is_matrix(a):
        return Identity(a + b) if Identity in (type(a), type(b)) else a + b
    if type(b) is Identity and a.shape[0] == a.shape[1]:
        return a + b * numpy().eye(len(a))
    if a.shape != b.shape if is_matrix(b) else b != 0:
        raise Unevaluable(MISFIT)
    return a + b


def total(terms: Sequence[Rough], noise: float = 0.0) -> Rough:
    """Exactly 0 where the terms cancel as far as they are accurate."""
    if all(type(term) is float for term in terms):
        result = sum(terms, 0.0)
        return 0.0 if noise and terms and abs(result) < noise * max(map(abs, terms)) else result
    result = reduce(plus, terms)
    return result * (abs(result) > noise * magnitude(terms[0])) if noise and is_matrix(result) else result


def times(a: Rough, b: Rough) -> Rough:
    if type(a) is type(b) is float:
        return a * b
    if not (is_matrix(a) and is_matrix(b)):
        if not all(is_matrix(x) or abs(x) < 1e100 for x in (a, b)):
            raise OverflowError
        return settled(a * b) if is_matrix(a) or is_matrix(b) else Identity(a * b)
    if a.shape[1] != b.shape[0]:
        raise Unevaluable(MISFIT)
    return settled(a @ b)


def minus(a: Rough, b: Rough) -> Rough:
    return plus(a, times(-1.0, b))


def over(a: Rough, b: Rough) -> Rough:
    return a / b if type(a) is type(b) is float else times(a, 1 / number(b))


def transposed(x: Rough) -> Rough:
    return x.T if is_matrix(x) else x


def same(a: Rough, b: Rough, tolerance: float) -> bool:
    return magnitude(minus(a, b)) <= tolerance * max(magnitude(a), magnitude(b))


def square(x: Rough) -> Rough:
    if not is_matrix(x):
        return numpy().array([[float(x)]])
    if x.shape[0] != x.shape[1]:
        raise Unevaluable(MISFIT)
    return x


def power(base: Rough, exponent: Rough) -> Rough:
    exponent = number(exponent)
    if not is_matrix(base):
        return type(base)(math.pow(base, exponent))
    base, linalg = square(base), numpy().linalg
    if not exponent.is_integer() or not 0 < abs(exponent) < 9:
        roots, axes = linalg.eigh(base)  # its LinAlgError is a ValueError
        if not same(base, base.T, 1e-3) or roots.min() <= 0 or abs(exponent) > 20:
            raise Undefined("a matrix has no such power")
        return settled(axes * roots**exponent @ axes.T)
    if exponent < 0:
        if not linalg.det(base) or not magnitude(inverse := linalg.inv(base)) * magnitude(base) < MAX_CONDITION:
            raise Singular
        base = settled(inverse)
    return reduce(times, [base] * int(abs(exponent)))


def blocks(rows: list[list[Rough]]) -> Rough:
    """A 0 or an identity takes its size from its row and its column."""
    heights = [max((len(x) for x in row if is_matrix(x)), default=0) for row in rows]
    widths = [max((x.shape[1] for x in column if is_matrix(x)), default=0) for column in zip(*rows)]

    def block(x: Rough, height: int, width: int) -> Rough:
        is_open = not is_matrix(x) and (not x or type(x) is Identity)
        return x * numpy().eye(height or (width if x else 0) or 1, width or (height if x else 0) or 1) if is_open else x

    try:
        return settled(numpy().block([[block(x, h, w) for x, w in zip(row, widths)] for row, h in zip(rows, heights)]))
    except ValueError as error:
        raise Unevaluable(MISFIT) from error


def entry(whole: Rough, indices: Sequence[float]) -> Rough:
    """Counted round from 1, so that a sum from 0 meets each entry too. One index picks a matrix's row, as a column."""
    if not is_matrix(whole):
        return float(whole) * (type(whole) is float or len(set(indices)) == 1)
    whole = whole.ravel() if len(indices) == 1 and 1 in whole.shape else whole
    if len(indices) > whole.ndim:
        raise Unevaluable(MISFIT)
    if len(indices) < whole.ndim:
        return whole[place(whole, indices)[0], :, None]
    return float(whole[place(whole, indices)])


def place(whole: Rough, indices: Sequence[float]) -> tuple[int, ...]:
    return tuple((int(number(index)) - 1) % size for index, size in zip([*indices, 1.0], whole.shape))


def arbitrary_function(seed: str) -> Callable[..., float]:
    """Smooth and positive, with no symmetry."""
    random = Random(seed)
    phase, bend, *weights = (random.uniform(0.2, 0.9) for _ in range(62))
    odd, even = weights[::2], weights[1::2]

    def function(*arguments: Rough) -> float:
        flat = [1.0, *(x for argument in arguments for x in entries(argument))]
        first, second = sum(map(mul, flat, odd)), sum(map(mul, flat, even))
        return math.exp(math.sin(first + 6 * phase) * 0.7 + math.atan(second / 2 - 1) * bend)

    return function


def _factorial(x: float) -> float:
    """Its poles make a term such as 1/(-1)! vanish."""
    return math.inf if x < 0 and x.is_integer() else math.gamma(x + 1)


_OF_NUMBERS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "tanh", "gamma", "erf")},
    "abs": abs,
    "max": max,
    "min": min,
    "sign": lambda x: float((x > 0) - (x < 0)),
    "Phi": lambda x: math.erfc(-x / math.sqrt(2)) / 2,
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    "factorial": _factorial,
    "beta": lambda a, b: math.gamma(a) * math.gamma(b) / math.gamma(a + b),
    "binomial": lambda n, k: math.gamma(n + 1) / _factorial(k) / _factorial(n - k),
}
_OF_MATRICES: dict[str, Callable[[Rough], Rough]] = {
    "det": lambda x: numpy().linalg.det(square(x)) if magnitude(x) < 1e20 else math.inf,
    "tr": lambda x: square(x).trace(),
    "rank": lambda x: numpy().linalg.matrix_rank(x, 1e-9) if is_matrix(x) else 1,
    "norm": lambda x: math.hypot(*entries(x)),
}


def call(function: str, arguments: Sequence[Rough]) -> Rough:
    first = arguments[0]
    if function == "abs" and is_matrix(first):
        function = "norm" if 1 in first.shape else "det"
    if function in _OF_MATRICES:
        if type(first) is Identity:
            raise Unevaluable("the size of an identity matrix is not said")
        return float(_OF_MATRICES[function](first))
    if function == "diag":
        is_square = is_matrix(first) and 1 not in first.shape
        return settled(numpy().diagflat(first.diagonal() if is_square else entries(first)))
    if function == "Lp":
        if (order := number(arguments[1])) <= 0:
            raise Undefined("a norm's order is not positive")
        return float(numpy().linalg.norm(entries(first), order))
    if function == "sqrt" and is_matrix(first):
        return power(first, 0.5)
    numbers = list(map(number, arguments))
    if function == "unit":
        if not 1 <= numbers[0] <= numbers[1] <= 60:
            raise Undefined("a dimension is out of range")
        return settled(numpy().eye(int(numbers[1]), 1, 1 - int(numbers[0])))
    if function in _OF_NUMBERS:
        return _OF_NUMBERS[function](*numbers)
    if function not in FUNCTIONS or max(map(abs, numbers)) > 1e6:
        raise NotComputed(f"{function} could not be evaluated")
    return float(FUNCTIONS[function](*map(Fraction, numbers)))
