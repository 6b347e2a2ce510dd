"""Values as formulas: exactly, or rounded for the reader."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

from .tree import INFINITY, Array, Formula, Listing, Neg, Relation, decimal, number
from .values import Matrix, Value, exact, flattened, precision, real

MAX_FRACTION = 10**6  # a longer numerator or denominator tells the reader less than the decimal does
MAX_PLACES = 10


def _each(value: Value, write: Callable[[Value], Formula]) -> Formula:
    if isinstance(value, Matrix):
        return Array(tuple(tuple(map(write, row)) for row in value.rows))
    return Listing(tuple(map(write, value)))


def places(value: Fraction) -> int | None:
    """The number of decimal places that write the value exactly, if a few do."""
    return next((k for k in range(MAX_PLACES + 1) if 10**k % value.denominator == 0), None)


def numeral(value: Value, decimals: bool = False) -> Formula:
    """A rational value exactly. With `decimals`, as data are typed: 1.2 in place of 6/5."""
    if isinstance(value, Matrix | Sequence):
        return _each(value, lambda item: numeral(item, decimals))
    value = exact(value)
    return decimal(value, count) if decimals and (count := places(value)) else number(value)


def rounded(value: Value, digits: int = 4) -> Formula:
    """To so many significant digits and at least two places; with a power of ten if very large or small."""
    if isinstance(value, Matrix | Sequence):
        return _each(value, lambda item: rounded(item, digits))
    mp, size = precision.mp, abs(real(value))
    if value < 0:
        return Neg(rounded(-value, digits))
    if size == 0 or mp.isinf(size):
        return INFINITY if size else number(0)
    exponent = int(mp.floor(mp.log10(size) + mp.mpf(10) ** -30))
    if not -5 < exponent < 15:
        return decimal(exact(size / mp.mpf(10) ** exponent), digits - 1) * number(10) ** exponent
    shown = max(digits - 1 - exponent, 2)
    count = places(value) if type(value) is Fraction else None
    return decimal(exact(value), shown if count is None else min(count, shown))


def exact_and_rounded(value: Value) -> Formula:
    """`3/10 = 0.3`, for a cell of a table."""
    shown = stated(number(0), value)
    return shown.sides[1] if len(shown.sides) == 2 else Relation(shown.sides[1:], shown.signs[1:])


def stated(head: Formula, value: Value, *between: Formula, digits: int = 4) -> Relation:
    """`head = between… = 2/3 ≈ 0.6667`, or `= 3/4 = 0.75`. A long fraction, and a side that repeats, are left out."""
    entries = flattened(value)
    rational = all(type(x) is Fraction for x in entries)
    sides = [head, *between]
    if rational and all(max(abs(x.numerator), x.denominator) < MAX_FRACTION for x in entries):
        terminating = all(places(x) is not None for x in entries)
        sides += [numeral(value)] * (not terminating or all(x.denominator < 50 for x in entries))
    last, sign = rounded(value, digits), "approx"
    if rational and all(places(x) is not None and places(x) <= digits + 2 and abs(x) < 10**15 for x in entries):  # type: ignore[operator]
        last, sign = numeral(value, decimals=True), "="
    sides = [side for k, side in enumerate(sides) if k == 0 or side != sides[k - 1]]
    if len(sides) > 1 and last == sides[-1]:
        return Relation(tuple(sides), ("=",) * (len(sides) - 1))
    return Relation((*sides, last), ("=",) * (len(sides) - 1) + (sign,))
