"""The values that formulas take, and their arithmetic: exact while they are rational, in high precision after."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import chain
from typing import Any

import mpmath
from mpmath import libmp

from ..frozen import frozen

# A Fraction, an mpmath real, a Matrix, a ScaledIdentity, or a sequence counted from 1: a Column, Vectors or a tuple.
Value = Any

MAX_EXACT_BITS = 60_000  # a larger power is computed in floating point
_EXACT = frozenset([Fraction])


class Undefined(Exception):
    """The formula has no real value at this point."""


class Unevaluable(Undefined):
    """The formula has no value that we can compute at any point: shapes that do not fit, or an unknown notation."""


class Divergent(Undefined):
    """The integrand, or the term of the series, does not die away."""

    def __init__(self, what: str = "integral") -> None:
        super().__init__(f"the {what} does not converge")


class NotComputed(Undefined):
    """There may be a value, but our method did not find it."""


class OutOfReach(Undefined):
    """The value exists, but is too large or too small to compute with."""


class NoSuchEntry(Undefined):
    """An index is out of range."""


class _Precision(threading.local):
    """One mpmath context for each thread, so that the user's own precision is left alone."""

    def __init__(self) -> None:
        self.mp = mpmath.MPContext()
        self.mp.dps = 60


precision = _Precision()


@frozen
class Matrix:
    """By rows. A vector is a single column."""

    rows: tuple[tuple[Value, ...], ...]

    @staticmethod
    def of(rows: Iterable[Iterable[Value]]) -> Matrix:
        return Matrix(tuple(map(tuple, rows)))

    @staticmethod
    def vector(entries: Iterable[Value]) -> Matrix:
        return Matrix(tuple((entry,) for entry in entries))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def entries(self) -> list[Value]:
        return [entry for row in self.rows for entry in row]

    @cached_property
    def whole(self) -> tuple[list[list[int]], int] | None:
        """Rational entries as integers over one denominator, in which products and elimination need no gcd."""
        if not _EXACT.issuperset(map(type, chain(*self.rows))):
            return None
        ratios = [list(map(Fraction.as_integer_ratio, row)) for row in self.rows]
        common = math.lcm(*[q for row in ratios for _, q in row])
        return [[p * (common // q) for p, q in row] for row in ratios], common

    def transposed(self) -> Matrix:
        return Matrix(tuple(zip(*self.rows)))

    def map(self, change: Callable[[Value], Value]) -> Matrix:
        return Matrix.of(map(change, row) for row in self.rows)


@frozen
class ScaledIdentity:
    """cI, before a neighbour has fixed its size."""

    scale: Value

    def sized(self, size: int) -> Matrix:
        return Matrix.of([self.scale if i == j else Fraction(0) for j in range(size)] for i in range(size))


class Column(Sequence[Fraction]):
    """Exact data, held as integers over one denominator so that a million rows add up quickly."""

    def __init__(self, numerators: Sequence[int], denominator: int = 1) -> None:
        self.numerators, self.denominator = numerators, denominator

    @staticmethod
    def of(values: Iterable[Fraction | int]) -> Column:
        exact = list(values)
        denominator = math.lcm(*{value.denominator for value in exact})
        return Column([value.numerator * (denominator // value.denominator) for value in exact], denominator)

    @cached_property
    def floats(self) -> Any:
        """As a NumPy array."""
        import numpy

        return numpy.array([numerator / self.denominator for numerator in self.numerators])

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return Column(self.numerators[position], self.denominator)
        return Fraction(self.numerators[position], self.denominator)

    def __iter__(self) -> Iterator[Fraction]:
        return (Fraction(numerator, self.denominator) for numerator in self.numerators)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Column({', '.join(map(str, self[:8]))}{', …' * (len(self) > 8)})"


class Vectors(Sequence[Matrix]):
    """A vector for each row, held as a `Column` for each entry: a `Matrix` for each takes twenty times the room."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self.columns = tuple(columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, position: Any) -> Any:
        parts = (column[position] for column in self.columns)
        return Vectors(parts) if isinstance(position, slice) else Matrix.vector(parts)

    def __iter__(self) -> Iterator[Matrix]:
        return map(Matrix.vector, zip(*self.columns))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def ratio(numerator: int, denominator: int = 1) -> Fraction:
    """`Fraction(numerator, denominator)` for a positive denominator, at a third of the cost.

    Asking a `Fraction` for its parts costs more than adding them, so the arithmetic here reads its two slots.
    """
    common, made = math.gcd(numerator, denominator), object.__new__(Fraction)
    made._numerator, made._denominator = numerator // common, denominator // common
    return made


def _in_lowest_terms(numerator: int, denominator: int) -> Value:
    made: Value = object.__new__(Fraction)
    made._numerator, made._denominator = numerator, denominator
    return made


def is_scalar(value: Value) -> bool:
    return type(value) is Fraction or hasattr(value, "_mpf_")


def scalar(value: Value) -> Value:
    """The value as a number; a 1 by 1 matrix is one."""
    if is_scalar(value):
        return value
    if isinstance(value, Matrix) and value.shape == (1, 1):
        return value.rows[0][0]
    raise Unevaluable("a number is needed where there is a vector, a matrix or a sequence")


def real(value: Value) -> Any:
    """The number in floating point, at the current precision."""
    if type(value) is Fraction:
        mp = precision.mp
        return mp.make_mpf(_rounded(value._numerator, value._denominator, mp.prec))
    return value if hasattr(value, "_mpf_") else real(scalar(value))


@lru_cache(maxsize=2048)
def _rounded(numerator: int, denominator: int, bits: int) -> Any:
    """An integrand meets the same constants at every node."""
    return libmp.from_rational(numerator, denominator, bits, "n")


def is_infinite(value: Value) -> bool:
    return type(value) is not Fraction and real(value)._mpf_ in (libmp.finf, libmp.fninf)


def exact(value: Value) -> Fraction:
    """The fraction that a finite number equals."""
    if type(value) is Fraction:
        return value
    if not precision.mp.isfinite(value) or abs(value.exp) > MAX_EXACT_BITS:
        raise OutOfReach("the number is too large or too small")
    return Fraction(*map(int, libmp.to_rational(value._mpf_)))


def integer(value: Value) -> int:
    whole: Value = value if type(value) is Fraction else exact(scalar(value))
    if whole._denominator != 1:
        raise Undefined("an integer is needed")
    return whole._numerator  # type: ignore[no-any-return]


def plain(value: Value) -> Any:
    """A float or nested lists of floats, a vector being one list; None if a float cannot hold it."""
    if isinstance(value, Matrix):
        value = value.entries if value.shape[1] == 1 else value.rows
    if isinstance(value, Sequence):
        items = [plain(item) for item in value]
        return None if None in items else items
    size = real(value)
    return float(size) if size == 0 or 1e-307 < abs(size) < 1e308 else None


def sign(number: Value) -> int:
    """Far quicker than a comparison with 0."""
    whole: int = number._numerator if type(number) is Fraction else libmp.mpf_sign(number._mpf_)
    return (whole > 0) - (whole < 0)


def is_near_in_size(number: Value, others: Iterable[Value]) -> bool:
    """Whether the exponents alone show that it is over a billionth of each of the others. All are in floating point."""
    _, digits, exponent, bits = number._mpf_
    return bool(digits) and all(x._mpf_[1] and x._mpf_[2] + x._mpf_[3] < exponent + bits + 29 for x in others)


def plain_order(a: Value, b: Value, tolerance: float) -> int | None:
    """The sign of a - b in floating point, and 0 within the relative tolerance, if exponents alone show it."""
    x, y = a._mpf_, b._mpf_
    if not (x[1] and y[1] and tolerance):  # a zero or an infinity is near nothing else
        return compare(a, b)
    negative, digits, exponent, bits = libmp.mpf_sub(x, y, 53, "n")
    excess = exponent + bits - min(x[2] + x[3], y[2] + y[3])
    if not digits or excess < (allowed := math.log2(tolerance)) - 2:
        return 0
    return None if excess <= allowed + 2 else -1 if negative else 1


def compare(a: Value, b: Value) -> int:
    """The sign of a - b."""
    if type(a) is Fraction and type(b) is Fraction:
        a, b = a._numerator * b._denominator, b._numerator * a._denominator
    else:
        a, b = real(a), real(b)
    return (a > b) - (a < b)


def _in_floats(operation: Callable[..., Any], *numbers: Value) -> Value:
    """From left to right."""
    mp, result = precision.mp, None
    bits = mp.prec
    for number in numbers:
        x = _rounded(number._numerator, number._denominator, bits) if type(number) is Fraction else number._mpf_
        result = x if result is None else operation(result, x, bits, "n")
    if result == libmp.fnan:
        raise Undefined("an indeterminate form")
    return mp.make_mpf(result)


def plus(a: Value, b: Value) -> Value:
    if type(a) is Fraction and type(b) is Fraction:
        return a + b
    if is_scalar(a) and is_scalar(b):
        return _in_floats(libmp.mpf_add, a, b)
    if isinstance(b, Matrix) and not isinstance(a, Matrix) or is_scalar(a):
        a, b = b, a
    if is_scalar(b):
        return a if b == 0 and isinstance(a, Matrix | ScaledIdentity) else plus(scalar(a), b)
    if isinstance(b, ScaledIdentity):
        if isinstance(a, ScaledIdentity):
            return ScaledIdentity(plus(a.scale, b.scale))
        b = b.sized(a.shape[0]) if isinstance(a, Matrix) else b
    if not (isinstance(a, Matrix) and isinstance(b, Matrix) and a.shape == b.shape):
        raise Unevaluable("the shapes in a sum do not fit")
    return Matrix.of(map(plus, left, right) for left, right in zip(a.rows, b.rows))


def total(values: Iterable[Value]) -> Value:
    """Fractions go over one denominator, and are cancelled once."""
    terms = list(values)
    above, below, rounded = 0, 1, []
    for term in terms:
        if type(term) is not Fraction:
            if not hasattr(term, "_mpf_"):
                return reduce(plus, terms)
            rounded.append(term)
        elif (q := term._denominator) == below:
            above += term._numerator
        else:
            common = math.gcd(q, below)
            above, below = above * (q // common) + term._numerator * (below // common), below // common * q
    if not rounded:
        return ratio(above, below)
    return _in_floats(libmp.mpf_add, *rounded, *[ratio(above, below)] if above else ())


def negative(a: Value) -> Value:
    if type(a) is Fraction:
        return _in_lowest_terms(-a._numerator, a._denominator)
    if is_scalar(a):
        return -a
    return a.map(operator.neg) if isinstance(a, Matrix) else times(Fraction(-1), a)


def minus(a: Value, b: Value) -> Value:
    return plus(a, negative(b))


def times(a: Value, b: Value) -> Value:
    if type(a) is Fraction and type(b) is Fraction:
        return a * b
    if is_scalar(a) and is_scalar(b):
        return _in_floats(libmp.mpf_mul, a, b)
    if isinstance(a, Matrix) and isinstance(b, Matrix):
        if a.shape[1] != b.shape[0]:
            if (1, 1) not in (a.shape, b.shape):
                raise Unevaluable("the shapes in a product do not fit")
            return times(scalar(a), b) if a.shape == (1, 1) else times(a, scalar(b))
        result = _product(a, b)
        return result.rows[0][0] if result.shape == (1, 1) else result
    if isinstance(a, Matrix) or isinstance(b, Matrix):
        matrix, other = (a, b) if isinstance(a, Matrix) else (b, a)
        factor = other.scale if isinstance(other, ScaledIdentity) else scalar(other)
        return matrix.map(lambda entry: times(factor, entry))
    return ScaledIdentity(times(*(x.scale if isinstance(x, ScaledIdentity) else scalar(x) for x in (a, b))))


def product(factors: Sequence[Value]) -> Value:
    above, below, rounded = 1, 1, []
    for factor in factors:
        if type(factor) is Fraction:
            above, below = above * factor._numerator, below * factor._denominator
        elif hasattr(factor, "_mpf_"):
            rounded.append(factor)
        else:
            return reduce(times, factors)
    if not rounded:
        return ratio(above, below)
    return _in_floats(libmp.mpf_mul, *rounded, *[ratio(above, below)] if above != below else ())


def _product(a: Matrix, b: Matrix) -> Matrix:
    if a.whole and b.whole:
        (rows, p), (right, q) = a.whole, b.whole
        columns = list(zip(*right))
        return Matrix.of([ratio(sum(map(operator.mul, row, column)), p * q) for column in columns] for row in rows)
    rows, columns, dot = _floats(a), list(zip(*_floats(b))), precision.mp.fdot
    return Matrix.of([dot(row, column) or Fraction(0) for column in columns] for row in rows)


def _floats(matrix: Matrix) -> list[list[Any]]:
    return [list(map(real, row)) for row in matrix.rows]


def over(a: Value, b: Value) -> Value:
    if type(a) is Fraction and type(b) is Fraction and (below := a._denominator * b._numerator):
        above = a._numerator * b._denominator
        return ratio(above, below) if below > 0 else ratio(-above, -below)
    b = scalar(b)
    if not b:
        raise Undefined("a division by zero")
    if type(a) is Fraction and type(b) is Fraction:
        return a / b
    return _in_floats(libmp.mpf_div, a, b) if is_scalar(a) else times(a, 1 / b)


_mpf_power = lru_cache(maxsize=1024)(libmp.mpf_pow)  # one claim after another is tried at the same point


def power(base: Value, exponent: Value) -> Value:
    """For numbers, with 0^0 = 1."""
    if not type(base) is type(exponent) is Fraction:
        base, exponent = scalar(base), scalar(exponent)
    if not base:
        if exponent < 0:
            raise Undefined("a division by zero")
        return Fraction(exponent == 0)
    if type(exponent) is Fraction and exponent._denominator == 1 and (whole := exponent._numerator).bit_length() < 64:
        if type(base) is Fraction:
            p, q = base._numerator, base._denominator
            if max(p.bit_length(), q.bit_length()) * abs(whole) <= MAX_EXACT_BITS:
                return _in_lowest_terms(p**whole, q**whole) if whole >= 0 else base**whole
        return real(base) ** whole
    if sign(base) < 0:
        raise Undefined("a negative number to a fractional power")
    if 1000 < precision.mp.mag(exponent := real(exponent)) < math.inf:
        raise OutOfReach("the number is too large")
    return _in_floats(_mpf_power, base, exponent)


def entry(whole: Value, indices: Sequence[int]) -> Value:
    """A member of a sequence, or an entry of a vector or matrix; one index on a matrix gives that row as a vector."""
    if not indices:
        return whole
    if type(whole) is tuple and 1 <= indices[0] <= len(whole):
        return whole[indices[0] - 1] if len(indices) == 1 else entry(whole[indices[0] - 1], indices[1:])
    if callable(whole):
        return whole(*map(Fraction, indices))
    if not isinstance(whole, Matrix | Sequence):
        raise Unevaluable("a number has an index")
    items = whole.rows if isinstance(whole, Matrix) else whole
    if not 1 <= indices[0] <= len(items):
        raise NoSuchEntry("an index is out of range")
    item = items[indices[0] - 1]
    if isinstance(whole, Matrix):
        item = item[0] if len(item) == 1 == len(indices) else Matrix.vector(item)
    return entry(item, indices[1:])


def with_entry(whole: Value, indices: Sequence[int], new: Value) -> Value:
    """A copy in which that one entry is `new`."""
    if not indices:
        return new
    if callable(whole):
        return lambda *at: new if list(at) == list(indices) else whole(*at)
    changed = with_entry(entry(whole, indices[:1]), indices[1:], new)
    items = list(whole.rows if isinstance(whole, Matrix) else whole)
    if isinstance(whole, Matrix):
        items[indices[0] - 1] = changed.entries if isinstance(changed, Matrix) else [changed]
        return Matrix.of(items)
    items[indices[0] - 1] = changed
    return tuple(items)


def flattened(value: Value) -> list[Value]:
    """All the numbers in a value."""
    if is_scalar(value):
        return [value]
    if isinstance(value, Matrix | Sequence):
        return [x for item in (value.entries if isinstance(value, Matrix) else value) for x in flattened(item)]
    return [value.scale if isinstance(value, ScaledIdentity) else scalar(value)]
