"""Exact numbers and lists of them, from numerals, from constant formulas and from Python's objects."""

from __future__ import annotations

import numbers
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..errors import LimitError, ModelError, Place
from ..formula.values import Column, Matrix, Vectors

MAX_DIGITS = 400  # of a numeral written out in full, which covers every float
LONG = 1000  # rows, past which data are held compactly

# A value before its role is known: a Fraction, a Column, Vectors, or a tuple of those, nested at most twice.
Given = Any

_NUMERAL = re.compile(r"([-+]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?")


def read_numeral(text: str, place: Place | None = None) -> tuple[int, int]:
    """The digits as an integer, and how many of them follow the point. Raises ValueError on anything else."""
    match = _NUMERAL.fullmatch(text)
    if not match or not (match[2] or match[3]):
        raise ValueError(text)
    sign, whole, fraction, exponent = match.groups("")
    if len(text) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
        raise LimitError(f"the number {text[:20]}{'…' * (len(text) > 20)} has more than {MAX_DIGITS} digits", place)
    digits, places = int(sign + whole + fraction), len(fraction) - int(exponent or 0)
    return (digits, places) if places >= 0 else (digits * 10**-places, 0)


def column(numerals: Iterable[str], place: Place | None = None) -> Column:
    """Decimals are exact. Raises ValueError at the first that is not a numeral."""
    digits: list[int] = []
    places: list[int] = []
    for text in numerals:
        whole, _, fraction = text.partition(".")
        joined = whole + fraction
        if len(text) < 40 and joined.removeprefix("-").isdecimal() and "-" not in fraction:
            digits.append(int(joined))  # the common case, at a third of the cost
            places.append(len(fraction))
        else:
            size, shift = read_numeral(text, place)
            digits.append(size)
            places.append(shift)
    most = max(places, default=0)
    if min(places, default=0) < most:
        scales = [10 ** (most - shift) for shift in range(most + 1)]
        for position, shift in enumerate(places):  # in place, since a copy of long data doubles the room
            digits[position] *= scales[shift]
    with suppress(OverflowError):
        return Column(array("q", digits), 10**most)
    return Column(_Packed(digits) if len(digits) > LONG else digits, 10**most)


class _Packed(Sequence[int]):
    """Integers that are too wide for an `array`, in a fifth of the room of a list."""

    def __init__(self, integers: Sequence[int]) -> None:
        self.width = max(map(int.bit_length, integers)) // 8 + 1
        self.content = bytearray()
        for each in integers:
            self.content += each.to_bytes(self.width, "little", signed=True)

    def __len__(self) -> int:
        return len(self.content) // self.width

    def __getitem__(self, position: Any) -> Any:
        starts = range(0, len(self.content), self.width)[position]
        return list(self._at(starts)) if isinstance(starts, range) else next(self._at([starts]))

    def __iter__(self) -> Iterator[int]:
        return self._at(range(0, len(self.content), self.width))

    def _at(self, starts: Iterable[int]) -> Iterator[int]:
        return (int.from_bytes(self.content[k : k + self.width], "little", signed=True) for k in starts)


def given(value: Any, name: str, place: Place | None = None, depth: int = 0) -> Given:
    """From a number, a numeral, or a list, array or series of them. A float is the decimal that it prints as."""
    if isinstance(value, Column | Vectors):
        return value
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if getattr(getattr(value, "dtype", None), "name", "") in ("float16", "float32"):
        value = value.astype(str)
    if not depth and getattr(value, "ndim", 0) == 2 and len(value) > LONG and value.shape[1] > 1:
        return Vectors(given(value[:, k], f"{name}[:, {k}]", place) for k in range(value.shape[1]))
    if hasattr(value, "tolist"):
        value = [row[0] for row in value.tolist()] if _is_sympy_column(value) else value.tolist()
    if not _is_list(value):
        return _number(value, f"`{name}`", place)
    if not value:
        raise ModelError(f"`{name}` is given an empty list", place)
    if not _is_list(value[0]) and not getattr(value[0], "shape", ()):
        return _numbers(value, name, place)
    if depth == 2:
        raise LimitError(f"the lists of `{name}` are nested too deeply", place)
    rows = tuple(given(row, name, place, depth + 1) for row in value)
    for position, row in enumerate(rows, 1):
        if extent(row) != extent(rows[0]):
            sizes = (" by ".join(map(str, extent(item))) or "no" for item in (row, rows[0]))
            raise ModelError("row {} of `{}` has {} entries, but row 1 has {}".format(position, name, *sizes), place)
    return rows


def side_by_side(parts: Sequence[Given], name: str) -> Given:
    """One column as it is, and several as the rows that they make."""
    if len(parts) == 1:
        return parts[0]
    if not all(isinstance(part, Column) and len(part) == len(parts[0]) for part in parts):
        raise ModelError(f"the columns of `{name}` must be numbers, and of one length")
    return Vectors(parts)


def extent(value: Given) -> tuple[int, ...]:
    """The length of each level of lists."""
    if isinstance(value, Fraction):
        return ()
    if isinstance(value, Vectors):
        return len(value), len(value.columns)
    return (len(value), *extent(value[0]))


def columns(value: Any) -> Iterator[Column]:
    """All the entries of a given or a finished value."""
    if isinstance(value, Column):
        yield value
    elif isinstance(value, Fraction | Matrix):
        yield Column.of(value.entries if isinstance(value, Matrix) else [value])
    else:
        for item in value.columns if isinstance(value, Vectors) else value:
            yield from columns(item)


def extremes(value: Any) -> tuple[Fraction, Fraction]:
    """The least and the greatest entry."""
    ends = [Fraction(pick(part.numerators), part.denominator) for part in columns(value) for pick in (min, max)]
    return min(ends), max(ends)


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _is_sympy_column(value: Any) -> bool:
    return getattr(value, "is_Matrix", False) and value.cols == 1


def _numbers(values: Sequence[Any], name: str, place: Place | None) -> Column:
    kinds = set(map(type, values))
    if kinds == {int}:
        return Column(list(values))
    if kinds <= {int, float, str}:
        try:
            return column(map(str, values), place)
        except ValueError:
            pass  # the search below finds the entry
    return Column.of(_number(value, f"entry {k} of `{name}`", place) for k, value in enumerate(values, 1))


def _number(value: Any, what: str, place: Place | None) -> Fraction:
    if type(value).__name__.startswith("bool"):
        return Fraction(bool(value))
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    try:
        digits, places = read_numeral(str(value) if isinstance(value, str | Decimal | numbers.Number) else "", place)
    except ValueError:
        raise ModelError(f"{what} is {repr(value)[:40]}, not a number", place) from None
    return Fraction(digits, 10**places)
