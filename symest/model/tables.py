"""Data files: finds the header in a CSV, TSV or .xlsx file as people save them, and reads the columns of a model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ..errors import ModelError, Place
from ..files import read_bytes
from .cells import BadCell, has_decimal_comma, is_number, read_cells
from .headers import Chosen, Matches, Wanted, match_columns
from .literals import Given, side_by_side
from .readings import SEPARATORS, Reading, Rows, readings
from .spelling import listed, nearest
from .tokens import plain_name

MAX_PREAMBLE = 100  # rows in which the header is looked for
_TOTALS = re.compile(r"\s*((grand |sub)?totals?|sum|summe|mean|average|합계|총계|소계|평균)\b\W*", re.IGNORECASE)


def read_table(path: str | os.PathLike[str], columns: Mapping[str, Sequence[str]] | None = None) -> Table:
    """`columns` gives a model's name the header of its column, or the headers of a vector's entries."""
    chosen = {plain_name(name): [found] if isinstance(found, str) else found for name, found in (columns or {}).items()}
    return Table(str(path), tuple(readings(read_bytes(path), str(path))), chosen)


class _Header(NamedTuple):
    """`row` is 0 for a table without one, whose columns go by their numbers."""

    reading: Reading
    row: int
    cells: list[str]
    matches: Matches

    def body(self) -> Rows:
        return ((row, cells) for row, cells in self.reading.rows(True) if row > self.row)


@dataclass(frozen=True)
class Table:
    """Nothing is converted until a model says which columns it needs."""

    file: str
    readings: tuple[Reading, ...]
    columns: Chosen

    def select(self, wanted: Wanted) -> dict[str, Given]:
        """The data for those of the names that have a column."""
        tops = [(reading, list(islice(reading.rows(False), MAX_PREAMBLE))) for reading in self.readings]
        candidates = [header for reading, top in tops for header in self._headers(reading, top, wanted)]
        header = max(candidates, key=self._merit) if candidates else self._numbered(tops, wanted)
        if missing := [name for name in (*self.columns, *wanted.needed) if name not in header.matches]:
            raise self._no_column(header.cells, missing[0], header.row)
        return self._read(header, wanted.ragged)

    def _merit(self, header: _Header) -> tuple[int, bool, int]:
        """Of two that are as good, the first wins: the first sheet, and no separator before a needless one."""
        separator = header.reading.separator
        return len(header.matches), separator != " ", len(header.cells) if separator else 0

    def _headers(self, reading: Reading, top: list[tuple[int, list[str]]], wanted: Wanted) -> Iterator[_Header]:
        """A title may be one of the names, so a header is a row that matches and is not followed by one as good."""
        best: _Header | None = None
        for (row, cells), (_, below) in zip(top, [*top[1:], *top[-1:]]):
            if best and any(is_number(cells[k]) for found in best.matches.values() for k in found if k < len(cells)):
                complete = set(wanted.needed) <= set(best.matches)
                yield best
                if complete:
                    return
                best = None
            if _all_numbers(cells) and not (self.columns and row == top[0][0] and _are_years(cells)):
                continue
            if reading.separator == " " and (
                len(below) != len(cells) or re.search(f"[{SEPARATORS[:-1]}]", "".join(cells))
            ):
                continue
            matches = match_columns(cells, wanted.names, self.columns)
            if matches and len(matches) >= len(best.matches if best else ()):
                best = _Header(reading, row, cells, matches)
        yield from filter(None, [best])

    def _numbered(self, tops: list[tuple[Reading, list[tuple[int, list[str]]]]], wanted: Wanted) -> _Header:
        """A bare column of numbers, a bare table whose rows are the model's vectors, or columns chosen by number."""
        reading, top = max(tops, key=lambda found: _regularity(found[1]))
        if not top:
            raise ModelError("the file has no data", Place(self.file))
        name = [*self.columns, *wanted.needed, *wanted.names][0]
        if not _all_numbers(top[0][1]):
            row, cells = max(top[:10], key=lambda found: sum(not is_number(cell) for cell in found[1] if cell.strip()))
            raise self._no_column(cells, name, row)
        width = max(len(cells) for _, cells in top)
        if reading.separator == "," and width == 2 and all("." not in cell for _, pair in top for cell in pair):
            advice = "add a header line: one name if it is a decimal mark, and two if it is a separator"
            raise ModelError(f"the comma could be a separator or a decimal mark; {advice}", Place(self.file, top[0][0]))
        numbers = [str(position) for position in range(1, width + 1)]
        matches = match_columns(numbers, [], self.columns)
        if not self.columns and len(wanted.needed) == 1 and (width == 1 or name in wanted.vectors):
            matches = {name: list(range(width))}
        if (
            missing := [name for name in (*self.columns, *wanted.needed) if name not in matches]
            or not matches
            and [name]
        ):
            advice = f"add a line of names, or choose a column by its number, as in `--column {missing[0]}=1`"
            raise ModelError(f"the table has no header; {advice}", Place(self.file, top[0][0]))
        return _Header(reading, 0, numbers, matches)

    def _no_column(self, header: Sequence[str], name: str, row: int) -> ModelError:
        present = [cell.strip()[:40] for cell in header if cell.strip()][:20]
        asked = [heading for heading in self.columns.get(name, ()) if not match_columns(header, [], {name: [heading]})]
        absent = (asked or [name])[0]
        example = f"--column {name}={nearest(absent, present) or present[-1]}"
        advice = f"choose one, as in `{example}`"
        return ModelError(f"there is no column `{absent}` among {listed(present)}; {advice}", Place(self.file, row))

    def _read(self, header: _Header, ragged: bool) -> dict[str, Given]:
        positions = sorted({position for found in header.matches.values() for position in found})
        headings = [cell.strip() for cell in header.cells]
        if twice := [headings[position] for position in positions if headings.count(headings[position]) > 1]:
            raise ModelError(f"two columns are called `{twice[0]}`; rename one", Place(self.file, header.row))
        texts = self._texts(header, positions)
        for column in texts if ragged else ():
            while len(column) > 1 and not column[-1].strip():
                column.pop()
        separator = header.reading.separator
        others = (cell for _, cells in islice(header.body(), MAX_PREAMBLE) for cell in cells)
        try:
            read = dict(zip(positions, read_cells(texts, separator == ";", any(map(has_decimal_comma, others)))))
        except BadCell as bad:
            row = next(islice(header.body(), bad.row, None))[0]
            where = f"row {row}, column `{headings[positions[bad.column]]}`"
            raise ModelError(f"{where}: {bad.cause}", Place(self.file, row)) from None
        return {name: side_by_side([read[k] for k in found], name) for name, found in header.matches.items()}

    def _texts(self, header: _Header, positions: list[int]) -> list[list[str]]:
        width = max(position for position, cell in enumerate(header.cells, 1) if cell.strip())
        texts: list[list[str]] = [[] for _ in positions]
        row, cells = header.row, list[str]()
        for row, cells in header.body():
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    comma = "; a comma in it could be a separator or a decimal mark" * (header.reading.separator == ",")
                    raise ModelError(f"row {row} has more cells than the header{comma}", Place(self.file, row))
                cells += [""] * (width - len(cells))
            for position, column in zip(positions, texts):
                column.append(cells[position])
        if not cells:
            raise ModelError("there are no rows below the header", Place(self.file, header.row))
        if any(map(_TOTALS.fullmatch, cells)):
            raise ModelError(f"row {row} is a total, not an observation; remove it", Place(self.file, row))
        return texts


def _all_numbers(cells: list[str]) -> bool:
    return all(map(is_number, filter(str.strip, cells)))


def _are_years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\s*([12][0-9]{3})?\s*", cell) for cell in cells)


def _regularity(rows: list[tuple[int, list[str]]]) -> tuple[int, int]:
    """How many rows end in a number, and how wide the last is."""
    ends = [next(filter(str.strip, reversed(cells))) for _, cells in rows]
    return sum(map(is_number, ends)), len(rows[-1][1]) if rows else 0
