"""The standard functions, on values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cmp_to_key, lru_cache
from typing import Any

from mpmath.libmp import NoConvergence, from_rational, mpf_log

from . import matrices
from .values import (
    Matrix,
    OutOfReach,
    ScaledIdentity,
    Undefined,
    Unevaluable,
    Value,
    compare,
    exact,
    is_scalar,
    over,
    plus,
    precision,
    real,
    scalar,
    sign,
    times,
    total,
)

ONE = Fraction(1)
MAX_EXACT_FACTORIAL = 3000
MAX_SERIES_SHAPE, MAX_FRACTION_TERMS = 50, 100_000
MAX_BITS = 400  # of an argument: mpmath's work grows with its size


def _rounded(name: str, max_bits: float = MAX_BITS) -> Callable[..., Value]:
    """mpmath's function of that name, on the reals."""

    def function(*arguments: Value) -> Value:
        mp = precision.mp
        return _worked_out(name, max_bits, mp, mp.prec, *[real(argument)._mpf_ for argument in arguments])

    return function


@lru_cache(maxsize=2048)
def _worked_out(name: str, max_bits: float, mp: Any, bits: int, *arguments: object) -> Value:
    """One claim after another is tried at the same point."""
    reals = list(map(mp.make_mpf, arguments))
    if any(max_bits < mp.mag(x) < math.inf for x in reals):
        raise OutOfReach("the number is too large")
    try:
        result = getattr(mp, name)(*reals)
    except (ValueError, ZeroDivisionError, OverflowError, NoConvergence) as error:
        raise Undefined(f"{name} has no value there") from error
    if not is_scalar(result) or mp.isnan(result):
        raise Undefined(f"{name} has no real value there")
    return result


def _wave(name: str) -> Callable[[Value], Value]:
    """Exactly 0 where the value is no more than the rounding of the argument, as sin π is."""

    def function(x: Value) -> Value:
        value = _rounded(name)(x)
        return Fraction(0) if abs(value) <= 1000 * precision.mp.eps * min(abs(real(x)), 10**12) else value

    return function


def _is_whole(x: Value, limit: int) -> bool:
    return type(x) is Fraction and x.denominator == 1 and 0 <= x <= limit


_exp = _rounded("exp")


def exp(x: Value) -> Value:
    return _exp(x) if scalar(x) else ONE


def log(x: Value) -> Value:
    mp = precision.mp
    if type(x) is Fraction or type(x := scalar(x)) is Fraction:
        return _log_of_ratio(*x.as_integer_ratio(), mp, mp.prec)
    if sign(x) <= 0:
        raise Undefined("the logarithm of a number that is not positive")
    return _log_of_real(x._mpf_, mp, mp.prec)


@lru_cache(maxsize=1024)
def _log_of_real(x: Any, mp: Any, bits: int) -> Value:
    """Exactly 0 within rounding of 1."""
    return Fraction(0) if abs(mp.make_mpf(x) - 1) <= 4 * mp.eps else mp.make_mpf(mpf_log(x, bits, "n"))


@lru_cache(maxsize=1024)
def _log_of_ratio(numerator: int, denominator: int, mp: Any, bits: int) -> Value:
    """One claim after another is tried on the same sample."""
    if numerator <= 0:
        raise Undefined("the logarithm of a number that is not positive")
    if numerator == denominator:
        return Fraction(0)
    return mp.make_mpf(mpf_log(from_rational(numerator, denominator, bits, "n"), bits, "n"))


def sqrt(x: Value) -> Value:
    if isinstance(x, Matrix):
        return matrices.matrix_power(x, ONE / 2)
    if (
        type(x) is Fraction
        and x >= 0
        and (root := Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))) ** 2 == x
    ):
        return root
    return _rounded("sqrt", math.inf)(x)


def gamma(x: Value) -> Value:
    if _is_whole(x, MAX_EXACT_FACTORIAL) and x > 0:
        return Fraction(math.factorial(x.numerator - 1))
    return _rounded("gamma")(x)


def binomial(n: Value, k: Value) -> Value:
    if _is_whole(n, MAX_EXACT_FACTORIAL) and _is_whole(k, MAX_EXACT_FACTORIAL):
        return Fraction(math.comb(n.numerator, k.numerator))
    return _rounded("binomial")(n, k)


def incomplete_beta(x: Value, a: Value, b: Value) -> Value:
    """mpmath's series cancels hopelessly where both shapes are large, and there the continued fraction is quick."""
    if x in (0, 1) and min(real(a), real(b)) > 0:
        return FUNCTIONS["beta"](a, b) if x else Fraction(0)
    if not (0 < real(x) < 1 and min(real(a), real(b)) > MAX_SERIES_SHAPE):
        return _rounded("betainc", 30)(a, b, Fraction(0), x)
    mp, (x, a, b) = precision.mp, map(real, (x, a, b))
    if x > (a + 1) / (a + b + 2):
        return mp.beta(a, b) - incomplete_beta(1 - x, b, a)
    fraction, above, below = mp.one, mp.one, mp.zero
    for k in range(1, MAX_FRACTION_TERMS):
        m = k // 2
        term = (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k))
        above, below = 1 + term / above, 1 / (1 + term * below)
        fraction *= above * below
        if abs(above * below - 1) < 4 * mp.eps:
            return x**a * (1 - x) ** b / (a * fraction)
    raise OutOfReach("the number is too large")


def ordered(values: Sequence[Value]) -> list[Value]:
    return sorted(map(scalar, values), key=cmp_to_key(compare))


def median(values: Sequence[Value]) -> Value:
    items = ordered(values)
    return over(plus(items[(len(items) - 1) // 2], items[len(items) // 2]), Fraction(2))


def _trace(value: Value) -> Value:
    return total(row[k] for k, row in enumerate(matrices.square(value).rows))


def _diag(*values: Value) -> Value:
    """A diagonal matrix from its entries or from a vector; of a matrix, the vector of its diagonal."""
    first = values[0]
    if isinstance(first, Matrix) and first.shape[1] > 1:
        return Matrix.vector(row[k] for k, row in enumerate(matrices.square(first).rows))
    entries = first.entries if isinstance(first, Matrix) else first if isinstance(first, Sequence) else values
    return Matrix.of([scalar(x) if i == j else Fraction(0) for j in range(len(entries))] for i, x in enumerate(entries))


def _determinant(value: Value) -> Value:
    return ONE if value == ScaledIdentity(ONE) else matrices.determinant(value)


def _entrywise(function: Callable[[Value], Value]) -> Callable[[Value], Value]:
    def on_vectors(x: Value) -> Value:
        if isinstance(x, Matrix) and x.shape[1] > 1:
            raise Unevaluable("a function of a number is applied to a matrix")
        return x.map(function) if isinstance(x, Matrix) else function(x)

    return on_vectors


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": exp,
    "log": log,
    "log2": lambda x: over(log(x), log(Fraction(2))),
    "log10": lambda x: over(log(x), log(Fraction(10))),
    "sqrt": sqrt,
    "abs": lambda x: abs(scalar(x)),
    "sign": lambda x: Fraction(compare(x, Fraction(0))),
    "floor": lambda x: Fraction(math.floor(exact(scalar(x)))),
    "ceil": lambda x: Fraction(math.ceil(exact(scalar(x)))),
    **{name: _rounded(name) for name in ("sinh", "cosh", "tanh", "erf", "digamma")},
    "sin": _wave("sin"),
    "cos": _wave("cos"),
    "tan": lambda x: over(_wave("sin")(x), _wave("cos")(x)),
    "arctan": _rounded("atan"),
    "sigmoid": _entrywise(lambda x: over(ONE, plus(ONE, exp(-scalar(x))))),
    "gamma": gamma,
    "beta": lambda a, b: over(times(gamma(a), gamma(b)), gamma(plus(a, b))),
    "binomial": binomial,
    "factorial": lambda x: gamma(plus(x, ONE)),
    "trigamma": lambda x: _rounded("psi")(ONE, x),
    "Phi": _rounded("ncdf"),
    "Phi_inverse": lambda p: times(sqrt(Fraction(2)), _rounded("erfinv")(plus(times(Fraction(2), p), -ONE))),
    "lowergamma": lambda a, x: _rounded("gammainc", 30)(a, Fraction(0), x),
    "uppergamma": _rounded("gammainc", 30),
    "incbeta": incomplete_beta,
    "max": lambda *values: ordered(values)[-1],
    "min": lambda *values: ordered(values)[0],
    "det": _determinant,
    "tr": _trace,
    "diag": _diag,
    "rank": matrices.rank,
    "norm": lambda x: sqrt(total(times(entry, entry) for entry in matrices.as_matrix(x).entries)),
}
