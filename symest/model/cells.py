"""The numbers in a table's cells, with a decimal point or a decimal comma and with or without grouped thousands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from ..formula.values import Column
from .literals import column

_NUMBER = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
_STYLES = {mark: re.compile(_NUMBER.format(mark=mark, group=group), re.ASCII) for mark, group in (".,", ",.")}
_TYPOGRAPHIC = str.maketrans("−–’０１２３４５６７８９．，－＋", "--'0123456789.,-+", "\u200b\ufeff\u200e\u200f")
_TRUTH = {"true": "1", "false": "0"}


class BadCell(Exception):
    """Positions count from 0, among the cells that were asked for."""

    def __init__(self, column: int, row: int, cause: str) -> None:
        super().__init__(cause)
        self.column, self.row, self.cause = column, row, cause


def _cleaned(cell: str) -> str:
    if not cell.isascii():
        cell = cell.translate(_TYPOGRAPHIC)
        cell = re.sub(r"\s", " ", cell)
    cell = cell.strip()
    return _TRUTH.get(cell.lower(), cell)


def is_number(cell: str) -> bool:
    return any(style.fullmatch(_cleaned(cell)) for style in _STYLES.values())


def has_decimal_comma(cell: str) -> bool:
    return bool(_STYLES[","].fullmatch(cell := _cleaned(cell))) and not _STYLES["."].fullmatch(cell) and "," in cell


def read_cells(columns: Sequence[list[str]], semicolons: bool, commas: bool) -> list[Column]:
    """One decimal mark holds for the whole table. `commas` says that some cell, in any column, has a decimal comma."""
    if not commas:
        with suppress(ValueError):
            return [column(cells) for cells in columns]
    columns = [list(map(_cleaned, cells)) for cells in columns]
    mark = _decimal_mark(columns, semicolons, commas)
    plain = str.maketrans({" ": None, "'": None, ",": None, ".": None} | {mark: "."})
    return [column(cell.translate(plain) for cell in cells) for cells in columns]


def _decimal_mark(columns: Sequence[list[str]], semicolons: bool, commas: bool) -> str:
    misfits = {mark: _first_misfit(columns, style) for mark, style in _STYLES.items()}
    fitting = [mark for mark, misfit in misfits.items() if misfit is None]
    if not fitting:
        row, position = max(filter(None, misfits.values()))
        cell = columns[position][row]
        if is_number(cell):
            raise BadCell(position, row, f"`{cell}` does not have the decimal mark of the other cells")
        fault = f"`{cell[:40]}` is not a number" if cell else "the cell is empty"
        raise BadCell(position, row, f"{fault}; correct it, or remove the row")
    if len(fitting) == 1 or commas:
        return fitting[-1]
    if not (doubtful := _first_misfit(columns, re.compile("[^,]*"))):
        return "."
    if semicolons:  # spreadsheets use them where the comma is the decimal mark
        return ","
    row, position = doubtful
    cause = "could be a thousands separator or a decimal mark; write decimals with a point, and no separators"
    raise BadCell(position, row, f"the comma in `{columns[position][row]}` {cause}")


def _first_misfit(columns: Sequence[list[str]], pattern: re.Pattern[str]) -> tuple[int, int] | None:
    """The row and the column."""
    rows = (next((row for row, cell in enumerate(cells) if not pattern.fullmatch(cell)), None) for cells in columns)
    return min(((row, position) for position, row in enumerate(rows) if row is not None), default=None)
