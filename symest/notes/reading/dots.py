"""What dots leave out of a sum, a product or a matrix."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import INDEX, ONES, UNKNOWN_COUNT, shifted
from .tokens import Unreadable

UNCLEAR = "the dots leave the general term unclear"
BLANK = t.Constant("blank")  # an empty cell
_ZERO, _ONE = t.number(0), t.number(1)
Run = tuple[Formula, Formula, Formula]  # a general term, and the first and the last value of its index


def without_dots(operator: str, operands: list[Formula], count: Formula | None = None) -> list[Formula]:
    """`x_1 + … + x_n` as a sum. The terms before the dots must show a step of 1, or be the same `count` times.

    A series whose terms follow no such rule keeps its dots.
    """
    k = next((k for k, part in enumerate(operands) if t.DOTS in (part, getattr(part, "body", None))), None)
    if k is None or len(operands) == 1:
        return operands
    is_endless = k + 1 == len(operands)
    if not is_endless and k and operands[k - 1] == operands[k + 1] and len(set(operands)) == 2:
        if not count and operator != "sum":
            raise Unreadable(UNCLEAR)
        return [t.Fold(operator, operands[k - 1], INDEX, _ONE, count or UNKNOWN_COUNT)]
    before = _general(operands[k - 2], operands[k - 1], INDEX) if k > 1 else None
    found = before if is_endless else _general(operands[k - 1], operands[k + 1], INDEX) if k else None
    for step in (1, -1) if k > 1 and not is_endless else ():  # n(n - 1)⋯(n - k + 1)
        if operands[k - 1] == shifted(operands[k - 2], step) and not (found and step == 1):
            steps = step * (operands[k + 1] - operands[k - 1])
            before, found = None, (operands[k - 1] + step * INDEX, _ZERO, steps)
    is_data = found and not before and isinstance(found[2], t.Number) and getattr(found[1], "value", 0) > 1
    if not found or is_data or before and before[2] != shifted(before[1], 1) or is_endless and operator != "sum":
        if is_endless and operator == "sum":
            return [*operands[:k], t.DOTS]
        raise Unreadable(UNCLEAR)
    folded = t.Fold(operator, found[0], INDEX, *((found[2], t.INFINITY) if is_endless else found[1:]))
    return without_dots(operator, [*operands[: k - 1], folded, *operands[k + 2 :]])


def _general(first: Formula, last: Formula, index: Name) -> Run | None:
    """The term of which both are instances, with the index in each: a number, and another or a count such as n - 1."""
    ends: set[tuple[Formula, Formula]] = set()

    def common(ours: Formula, theirs: Formula) -> Formula:
        ours = t.Pow(ours, _ONE) if ours == getattr(theirs, "base", None) and type(theirs) is t.Pow else ours
        if ours != theirs and (not ours.children() or ours.map(lambda _: index) != theirs.map(lambda _: index)):
            ends.add((ours, theirs))
            return index
        others = iter(theirs.children())
        return ours.map(lambda child: common(child, next(others)))

    term = common(first, last)
    start, end = ends.pop() if len(ends) == 1 else (index, index)
    is_count = all(isinstance(node, Name | t.Index | t.Number | t.Add | t.Neg) for node in end.walk())
    is_count &= getattr(start, "value", 0) < getattr(end, "value", math.inf)
    return (term, start, end) if isinstance(start, t.Number) and not start.decimals and is_count else None


def matrix(rows: Sequence[Sequence[Formula]]) -> Formula:
    """One whose rows, columns or diagonal run on."""
    lines = [t.DOTS if set(row) <= {t.DOTS, BLANK} else _block([row]) for row in rows]
    if not any(t.DOTS in line.children() for line in lines) and t.DOTS in lines:
        return _spread(lines, downwards=True)
    if t.DOTS not in lines:
        return _spread([t.DOTS if t.DOTS in part else _block([*zip(part)]) for part in zip(*rows)], downwards=False)
    apart = {entry for k, row in enumerate(rows) for entry in (*row[:k], *row[k + 1 :])}
    if not apart <= {t.DOTS, BLANK, _ZERO} or any(len(row) != len(rows) for row in rows if row[1:]):
        raise Unreadable(UNCLEAR)
    return diagonal([row[k] if row[1:] else t.DOTS for k, row in enumerate(rows)])


def diagonal(entries: Sequence[Formula]) -> Formula:
    if t.DOTS in entries and any(isinstance(x, t.Array) or getattr(x, "bold", False) for x in entries):
        raise Unreadable("a matrix of blocks is written with dots")
    return t.call("diag", _spread(entries, downwards=True) if t.DOTS in entries else t.Listing(tuple(entries)))


def _block(rows: Sequence[Sequence[Formula]]) -> Formula:
    return t.Array(tuple(map(tuple, rows))) if rows[1:] or rows[0][1:] else rows[0][0]


def _spread(parts: Sequence[Formula], downwards: bool) -> Formula:
    """Every part that is written must fit the rule."""
    match parts:
        case _ if any(x in (BLANK, Name("I")) for part in parts for x in part.walk()):
            pass  # a block of unknown size
        case [first, *_, t.DOTS, _] if set(parts) == {first, t.DOTS}:
            return t.Mul((ONES, first) if downwards else (first, t.Transpose(ONES)))
        case [first, *others, t.DOTS, last] if run := _general(first, last, INDEX):
            term, low, high = run
            fits = (x == t.substitute(term, {INDEX: shifted(low, k)}) for k, x in enumerate(others, 1))
            if low in (_ZERO, _ONE) and all(fits):
                return stacked(term, INDEX, low, high, downwards)
    raise Unreadable(UNCLEAR)


def stacked(term: Formula, index: Name, low: Formula, high: Formula, downwards: bool = True) -> Formula:
    """As a sum over unit vectors: the column of the xᵢ is Σ eᵢxᵢ."""
    unit = t.call("unit", *(shifted(x, int(low == _ZERO)) for x in (index, high)))
    return t.Fold("sum", t.Mul((unit, term) if downwards else (term, t.Transpose(unit))), index, low, high)
