"""What a column's cells hold: numbers, with either decimal mark and with or without grouped thousands, or words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from ..formula.values import Column
from .literals import column
from .spelling import listed

_NUMBER = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
_STYLES = {mark: re.compile(_NUMBER.format(mark=mark, group=group), re.ASCII) for mark, group in (".,", ",.")}
_TYPOGRAPHIC = str.maketrans("−–’０１２３４５６７８９．，－＋", "--'0123456789.,-+", "\u200b\ufeff\u200e\u200f")
_ANSWERS = [("no", "yes"), ("false", "true"), ("아니오", "예"), ("아니요", "예")]  # 0 and 1, whatever the name
_OUTCOMES = [("tails", "heads"), ("tail", "head"), ("t", "h"), ("뒤", "앞"), ("뒷면", "앞면"), ("실패", "성공")]
_MISSING = re.compile(r"\W*|n/?a|nan|null|<na>|#.*|=.*", re.IGNORECASE)

Coding = dict[str, Fraction]


class BadCell(Exception):
    """`row` counts from 0, within the column."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row, self.cause = row, cause


def _cleaned(cell: str) -> str:
    return (cell if cell.isascii() else re.sub(r"\s", " ", cell.translate(_TYPOGRAPHIC))).strip()


def marks(cell: str) -> str:
    """The decimal marks with which the cell is a number: one, both or none."""
    return "".join(mark for mark, style in _STYLES.items() if style.fullmatch(_cleaned(cell)))


def mark_shown(cells: Iterable[str]) -> str:
    """By the first cell that has only one reading, such as `0,5` or `1,200.5`."""
    found = (marks(cell) for cell in cells if "." in cell or "," in cell or not cell.isascii())
    return next((mark for mark in found if len(mark) == 1), "")


def read_numbers(cells: Iterable[str], mark: str, presumed: str) -> Column:
    """Where the decimal `mark` is not known, a cell with any but the `presumed` one has two readings."""
    if (mark or presumed) == "." or not mark and not any("." in cell for cell in cells):
        with suppress(ValueError):
            return column(cells)
    cells, style = list(map(_cleaned, cells)), _STYLES[mark or presumed or "."]
    for row, cell in enumerate(cells):
        if not style.fullmatch(cell) and marks(cell) and mark:
            raise BadCell(row, f"`{cell}` does not have the decimal mark `{mark}` of its column; correct it")
        if not marks(cell):
            fault = f"`{cell[:40]}` is not a number" if cell else "the cell is empty"
            raise BadCell(row, f"{fault}; correct it, or remove the row")
        if not mark and (sign := re.search("[.,]", cell)) and sign[0] != presumed:
            subject = f"the {'comma' if sign[0] == ',' else 'point'} in `{cell}`"
            advice = "name the decimal mark with `--decimal point` or `--decimal comma`"
            raise BadCell(row, f"{subject} could be a thousands separator or a decimal mark; {advice}")
    plain = str.maketrans(dict.fromkeys(" ',.") | {mark or presumed or ".": "."})
    return column(cell.translate(plain) for cell in cells)


def read_words(cells: Iterable[str], codes: Sequence[Fraction] | None) -> tuple[Column, Coding] | None:
    """Answers as 0 and 1, and a label's words as its `codes`, or as 1, 2, … if it has no list of them."""
    if marks(next(iter(cells))):
        return None
    cells = list(map(_cleaned, cells))
    words = sorted(set(cells), key=lambda word: (word.casefold(), word))
    real = [word for word in words if not _MISSING.fullmatch(word)]
    if not real or any(map(marks, words)):
        return None
    pairs = _ANSWERS if codes is None else [*_ANSWERS, *_OUTCOMES] * (sorted(codes) == [0, 1])
    fitting = [pair for pair in pairs if {word.casefold() for word in real} <= set(pair)]
    if fitting and real not in (["t"], ["T"]):  # which is tails, or true
        coding = {word: Fraction(fitting[0].index(word.casefold())) for word in real}
    elif codes is None:
        return None
    elif codes and len(codes) != len(real):
        cause = f"the model has {len(codes)} labels, but the column has {listed(word[:40] for word in real[:10])}"
        raise BadCell(cells.index(real[-1]), f"{cause}; correct the words, or write numbers for them")
    else:
        coding = dict(zip(real, codes or map(Fraction, range(1, len(real) + 1))))
    if missing := [cells.index(word) for word in words if word not in coding]:
        raise BadCell(min(missing), "the label is missing; fill it in, or remove the row")
    return Column.of(coding[cell] for cell in cells), dict(sorted(coding.items(), key=lambda item: item[1]))
