"""Data files: finds the header in a CSV, TSV or .xlsx file as people save them, and reads the columns of a model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..errors import LimitError, ModelError, Place
from ..files import assumed, read_bytes
from ..formula.evaluate import MAX_TERMS
from ..formula.values import Column
from ..frozen import frozen
from .cells import BadCell, Coding, mark_shown, marks, read_numbers, read_words
from .footers import FOOT, summary_row
from .headers import Matches, Wanted, match_columns
from .literals import Given, side_by_side
from .problem import Provenance
from .readings import SEPARATORS, UNSPLIT, Reading, Rows, Unusable, readings
from .spelling import listed, nearest
from .tokens import plain_name

MAX_PREAMBLE = 100  # rows in which the header is looked for
DECIMALS = {"point": ".", "comma": ","}
_BLOCK = 10_000  # rows that are held as separate cells at one time

Top = list[tuple[int, list[str]]]


def read_table(
    path: str | os.PathLike[str],
    columns: Mapping[str, Sequence[str]] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """`columns` gives a model's name the header of its column, or the headers of a vector's entries."""
    if decimal and decimal not in DECIMALS:
        raise ModelError(f"the decimal mark is `point` or `comma`, not `{decimal}`")
    chosen = {plain_name(name): [found] if isinstance(found, str) else found for name, found in (columns or {}).items()}
    return Table(str(path), readings(read_bytes(path), str(path), encoding), chosen, DECIMALS.get(decimal or "", ""))


def check_rows(count: int, place: Place) -> None:
    if count > MAX_TERMS:
        raise LimitError(f"the data are past the limit of {MAX_TERMS:,} rows; give summaries, such as `sum(x)`", place)


class _Header(NamedTuple):
    """`row` is 0 for a table without one, whose columns go by their numbers."""

    reading: Reading
    row: int
    cells: list[str]
    matches: Matches
    doubts: Sequence[str] = ()

    def body(self) -> Rows:
        return ((row, cells) for row, cells in self.reading.rows(True) if row > self.row)


@frozen
class Table:
    """Nothing is converted until a model says which columns it needs."""

    file: str
    readings: Sequence[Reading]
    columns: Mapping[str, Sequence[str]]
    decimal: str

    def select(self, wanted: Wanted) -> tuple[dict[str, Given], Provenance]:
        """The data for those of the names that have a column."""
        wanted = replace(wanted, chosen=self.columns)
        tops = [(reading, list(islice(reading.rows(False), MAX_PREAMBLE + 1))) for reading in self.readings]
        candidates = [candidate for reading, top in tops for candidate in _headers(reading, top, wanted)]
        header = max(candidates, key=lambda found: found[0])[1] if candidates else self._numbered(tops, wanted)
        if missing := [name for name in (*self.columns, *wanted.needed) if name not in header.matches]:
            raise self._no_column(header, missing[0])
        if header.doubts:
            raise self._error(header.doubts[0], header.row)
        read, codings = self._read(header, wanted)
        headings = [" ".join(cell.split()) for cell in header.cells]
        provenance = Provenance(
            columns={name: tuple(headings[k] for k in found) for name, found in header.matches.items()},
            codings={name: codings[found[0]] for name, found in header.matches.items() if found[0] in codings},
            unused=tuple(heading for k, heading in enumerate(headings) if k not in read),
            file=os.path.basename(self.file),
            sheet=header.reading.sheet,
            rows=max(map(len, read.values())),
            headed=header.row > 0,
        )
        return {name: side_by_side([read[k] for k in ks], name) for name, ks in header.matches.items()}, provenance

    def _error(self, message: str, row: int) -> ModelError:
        encoding = self.readings[0].encoding
        return ModelError(message + assumed(encoding) * bool(encoding and not message.isascii()), Place(self.file, row))

    def _numbered(self, tops: list[tuple[Reading, Top]], wanted: Wanted) -> _Header:
        """A bare column of numbers, a bare table whose rows are the model's vectors, or columns chosen by number."""
        reading, top = max(tops, key=lambda found: _regularity(found[1]))
        if not top:
            raise self._error("the file has no data", 0)
        name, (row, first) = [*self.columns, *wanted.needed, *wanted.names][0], top[0]
        if not _all_numbers(first):
            row, cells = max(top[:10], key=lambda found: sum(not marks(cell) for cell in found[1] if cell.strip()))
            raise self._no_column(_Header(reading, row, cells, {}), name)
        width = max(len(cells) for _, cells in top)
        if reading.separator == "," and width == 2 and all("." not in cell for _, pair in top for cell in pair):
            advice = "add a header line: one name if it is a decimal mark, and two if it is a separator"
            raise self._error(f"the comma could be a separator or a decimal mark; {advice}", row)
        if width > 1 and first[:1] == [""] or first[1:] and first == list(map(str, range(width))):  # as pandas has it
            raise self._error("this row could be data, or the numbers of the columns; write a line of names", row)
        numbers = [str(position) for position in range(1, width + 1)]
        matches = match_columns(numbers, wanted)[0]
        if not self.columns and len(wanted.needed) == 1 and (width == 1 or name in wanted.vectors):
            matches = {name: list(range(width))}
        if missing := [each for each in (*self.columns, *wanted.needed, name) if each not in matches]:
            advice = f"add a line of names, or choose a column by its number, as in `--column {missing[0]}=1`"
            raise self._error(f"the table has no header; {advice}", row)
        return _Header(reading, 0, numbers, matches)

    def _no_column(self, header: _Header, name: str) -> ModelError:
        present = [cell.strip()[:40] for cell in header.cells if cell.strip()][:20]
        asked = (
            each for each in self.columns.get(name, ()) if not match_columns(present, Wanted([each], [], [each]))[0]
        )
        absent = next(asked, name)
        advice = f"choose one, as in `--column {name}={nearest(absent, present) or present[-1]}`"
        return self._error(f"there is no column `{absent}` among {listed(present)}; {advice}", header.row)

    def _read(self, header: _Header, wanted: Wanted) -> tuple[dict[int, Column], dict[int, Coding]]:
        """A column's own cells show its decimal mark. If they do not, the model's other columns may confirm one."""
        names = {k: name for name, found in header.matches.items() for k in found}
        texts, foot = self._texts(header, sorted(names))
        shown = {k: self.decimal or mark_shown(cells) for k, cells in texts.items()}
        presumed = "".join({*shown.values()}) or "." * (header.reading.separator != ";")
        read, codings = {}, {}
        for k in sorted(names):
            cells = texts.pop(k)
            if wanted.ragged:
                cells = _Cells(["\0".join(cells.blocks).rstrip("\0 ")])
            try:
                if words := read_words(cells, wanted.labels.get(names[k])):
                    read[k], codings[k] = words
                    continue
                if header.reading.separator == UNSPLIT and all(re.fullmatch(r"\s*\d+ \d{3}\S*\s*", c) for c in cells):
                    cause = "could start with the number of its row; remove the numbers, or the spaces"
                    raise BadCell(0, f"`{next(iter(cells)).strip()}` {cause}")
                read[k] = read_numbers(cells, shown[k], presumed if len(presumed) == 1 else "")
            except BadCell as bad:
                row, whole = next(islice(header.body(), bad.row, None))
                cell = whole[k] if whole[k:] else ""
                cause = f"`{cell[:40]}` {cell.cause}" if isinstance(cell, Unusable) else bad.cause
                raise self._error(f"row {row}, column `{header.cells[k].strip()}`: {cause}", row) from None
        if row := summary_row(foot, {k: column for k, column in read.items() if k not in codings}):
            raise self._error(f"row {row} is a total or another summary, not an observation; remove it", row)
        if 0 in read and names[0] not in self.columns and _are_row_numbers(header, names, read[0]):
            advice = (
                f"choose a column, as in `--column {names[0]}={header.cells[-1].strip()}` or `--column {names[0]}=X`"
            )
            raise self._error(f"the column `X` could be the row numbers that R writes; {advice}", header.row)
        return read, codings

    def _texts(self, header: _Header, positions: list[int]) -> tuple[dict[int, _Cells], Top]:
        """The columns, and the last rows whole."""
        width = max(position for position, cell in enumerate(header.cells, 1) if cell.strip())
        texts = {k: _Cells([]) for k in positions}
        body, foot, count = header.body(), Top(), 0
        while block := list(islice(body, _BLOCK)):
            check_rows(count := count + len(block), Place(self.file))
            for row, cells in (each for each in block if len(each[1]) != width):
                if "".join(cells[width:]).strip():
                    comma = "; a comma in it could be a separator or a decimal mark" * (header.reading.separator == ",")
                    raise self._error(f"row {row} has more cells than the header{comma}", row)
                cells[width:] = [""] * (width - len(cells))
            for k in positions:
                texts[k].blocks.append("\0".join([cells[k] for _, cells in block]))
            foot = (foot + block)[-FOOT:]
        if not foot:
            raise self._error("there are no rows below the header", header.row)
        return texts, foot


@frozen
class _Cells:
    """A column in blocks of joined cells, which take a fraction of the room."""

    blocks: list[str]

    def __iter__(self) -> Iterator[str]:
        return (cell for block in self.blocks for cell in block.split("\0"))


def _headers(reading: Reading, top: Top, wanted: Wanted) -> Iterator[tuple[tuple[int, ...], _Header]]:
    """Each row that has some of the names, with its merit. A title may be a name too, but has no number under it."""
    chosen = {heading for headings in wanted.chosen.values() for heading in headings}
    for position, (row, cells) in enumerate(top[:MAX_PREAMBLE]):
        below = [cells for _, cells in top[position + 1 :]]
        if _all_numbers(cells) and (position or chosen <= set(map(str, range(1, len(cells) + 1)))):
            continue
        if below and all(len(each) == len(cells) + 1 for each in below):  # R gives its row names no heading
            counted = all(each[0] == str(k) for k, each in enumerate(below, 1)) and reading.separator != ","
            cells = [""] * (reading.quoted or counted) + cells
        under = (below or [cells])[0]
        if reading.separator == " " and (len(under) != len(cells) or re.search(f"[{SEPARATORS[:-1]}]", "".join(cells))):
            continue
        matches, doubts = match_columns(cells, wanted)
        if matches:
            numbers = any(marks(under[k]) for found in matches.values() for k in found if k < len(under))
            needed = len(matches.keys() & {*wanted.needed})
            merit = needed, len(matches), numbers, reading.separator != " ", len(cells) * bool(reading.separator)
            yield merit, _Header(reading, row, cells, matches, doubts)
            if numbers and needed == len(wanted.needed):
                return


def _are_row_numbers(header: _Header, names: Mapping[int, str], first: Column) -> bool:
    """R calls them `X`. A second capital, as in `X,Y`, shows a header in capitals instead."""
    capitals = any(k and (names[0] == "X" or header.cells[k].strip().isupper()) for k in names)
    if header.cells[0].strip() != "X" or capitals or not "".join(header.cells[1:]).strip():
        return False
    return first.denominator == 1 and all(a < b for a, b in zip([0, *first.numerators], first.numerators))


def _all_numbers(cells: list[str]) -> bool:
    return all(map(marks, filter(str.strip, cells)))


def _regularity(rows: Top) -> tuple[int, int]:
    """How many rows end in a number, and how wide the last is."""
    ends = [next(filter(str.strip, reversed(cells))) for _, cells in rows]
    return sum(bool(marks(end)) for end in ends), len(rows[-1][1]) if rows else 0
