"""Data files: finds the header in a CSV, TSV or .xlsx file as people save them, and reads the columns of a model."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ..errors import FileError, LimitError, ModelError, Place
from ..files import MAX_FILE_BYTES, decode, read_bytes
from .cells import BadCell, is_number, read_cells
from .literals import Given, side_by_side
from .spelling import listed, nearest
from .tokens import plain_name

MAX_PREAMBLE = 100  # rows in which the header is looked for
_SEPARATORS = "\t;,| "
_TOTALS = re.compile(r"\s*((grand |sub)?totals?|sum|summe|mean|average|합계|총계|소계|평균)\b\W*", re.IGNORECASE)

Rows = Iterator[tuple[int, list[str]]]  # each with its number in the file


@dataclass(frozen=True)
class _Reading:
    """One way to split the file into cells: by a separator, or a sheet of a workbook."""

    rows: Callable[[], Rows]
    separator: str = ""


@dataclass(frozen=True)
class Table:
    """Nothing is converted until a model says which columns it needs."""

    file: str
    readings: tuple[_Reading, ...]
    columns: Mapping[str, Sequence[str]]

    def select(self, names: Sequence[str], observed: Sequence[str], vectors: Sequence[str]) -> dict[str, Given]:
        """The data for those of `names` that have a column."""
        candidates = [
            (match_columns(cells, names, self.columns), reading, row, cells)
            for reading in self.readings
            for row, cells in islice(reading.rows(), MAX_PREAMBLE)
            if not all(map(is_number, filter(str.strip, cells))) or self.columns
        ]
        # A title may be one of the names, so the header is the last of the rows that match most.
        matches, reading, row, header = max(
            candidates,
            key=lambda found: (
                len(found[0]),
                found[1].separator != " ",
                len(found[3]),
                -self.readings.index(found[1]),
                found[2],
            ),
            default=({}, self.readings[0], 0, []),
        )
        if not matches or set(self.columns) - set(matches):
            return self._without_header(observed, vectors)
        return self._read(reading, row, header, matches)

    def _without_header(self, observed: Sequence[str], vectors: Sequence[str]) -> dict[str, Given]:
        """A bare column of numbers, or a bare table whose rows are the model's vectors."""
        tops = [(reading, list(islice(reading.rows(), MAX_PREAMBLE))) for reading in self.readings]
        reading, top = max(tops, key=lambda found: _regularity(found[1]))
        if not top:
            raise ModelError("the file has no data", Place(self.file))
        words = [cells for _, cells in top if not all(map(is_number, filter(str.strip, cells)))]
        if words and (words[0] is top[0][1]):
            header = max(words[:10], key=lambda cells: sum(map(bool, cells)))
            raise no_column(header, [*self.columns] or observed, self.columns, Place(self.file))
        row, cells = max(top, key=lambda found: len(found[1]))
        header = [str(position) for position in range(1, len(cells) + 1)]
        if reading.separator == "," and len(cells) == 2 and all("." not in cell for _, pair in top for cell in pair):
            advice = "add a header line: one name if it is a decimal mark, and two if it is a separator"
            raise ModelError(f"the comma could be a separator or a decimal mark; {advice}", Place(self.file, row))
        matches = match_columns(header, [], self.columns)
        if not self.columns and len(observed) == 1 and (len(cells) == 1 or observed[0] in vectors):
            matches = {observed[0]: list(range(len(cells)))}
        if not matches or set(self.columns) - set(matches):
            advice = f"add a line of names, or choose a column by its number, as in `--column {observed[0]}=1`"
            raise ModelError(f"the table has no header; {advice}", Place(self.file, top[0][0]))
        return self._read(reading, 0, header, matches)

    def _read(
        self, reading: _Reading, start: int, header: list[str], matches: dict[str, list[int]]
    ) -> dict[str, Given]:
        def body() -> Rows:
            return ((row, cells) for row, cells in reading.rows() if row > start)

        wanted = sorted({position for positions in matches.values() for position in positions})
        for position in wanted:
            if [cell.strip() for cell in header].count(header[position].strip()) > 1:
                raise ModelError(f"two columns are called `{header[position].strip()}`", Place(self.file, start))
        width = max(position for position, cell in enumerate(header, 1) if cell.strip())
        texts: list[list[str]] = [[] for _ in wanted]
        row, cells = start, []
        for row, cells in body():
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    comma = "; a comma in it could be a separator or a decimal mark" * (reading.separator == ",")
                    raise ModelError(f"row {row} has more cells than the header{comma}", Place(self.file, row))
                cells += [""] * (width - len(cells))
            for position, column in zip(wanted, texts):
                column.append(cells[position])
        if not cells:
            raise ModelError("there are no rows below the header", Place(self.file, start))
        if any(map(_TOTALS.fullmatch, cells)):
            raise ModelError(f"row {row} is a total, not an observation; remove it", Place(self.file, row))
        try:
            read = dict(zip(wanted, read_cells(texts, reading.separator)))
        except BadCell as bad:
            row = next(islice(body(), bad.row, None))[0]
            where = f"row {row}, column `{header[wanted[bad.column]].strip()}`"
            raise ModelError(f"{where}: {bad.cause}", Place(self.file, row)) from None
        return {name: side_by_side([read[position] for position in found]) for name, found in matches.items()}


def _regularity(rows: list[tuple[int, list[str]]]) -> tuple[int, int]:
    """How many rows end in a number, and how wide the last is."""
    return sum(is_number(cells[-1]) for _, cells in rows), len(rows[-1][1]) if rows else 0


def match_columns(
    header: Sequence[str], names: Iterable[str], chosen: Mapping[str, Sequence[str]]
) -> dict[str, list[int]]:
    """The positions of each name's columns: those chosen, else its own, else a vector's `x1`, `x2`, …"""
    cells = [plain_name(" ".join(cell.split())) for cell in header]
    wanted = [name for name in names if name not in chosen]

    def find(*spellings: str) -> int | None:
        words = [plain_name(" ".join(spelling.split())) for spelling in spellings]
        exact = (k for k, cell in enumerate(cells) if cell in words)
        alike = (
            k for k, cell in enumerate(cells) if cell.casefold() in map(str.casefold, words) and cell not in wanted
        )
        return next(exact, next(alike, None))

    matches = {name: [find(heading) for heading in headings] for name, headings in chosen.items()}
    taken = {position for positions in matches.values() for position in positions}
    for name in wanted:
        positions = [find(name)]
        if positions == [None] and not {f"{name}1", f"{name}_1"} & set(wanted):
            positions = []
            while (position := find(f"{name}{len(positions) + 1}", f"{name}_{len(positions) + 1}")) is not None:
                positions.append(position)
        matches[name] = positions if taken.isdisjoint(positions) else []
    return {name: [k for k in found if k is not None] for name, found in matches.items() if found and None not in found}


def no_column(
    header: Sequence[str], names: Sequence[str], chosen: Mapping[str, Sequence[str]], place: Place
) -> ModelError:
    present = [cell.strip()[:40] for cell in header if cell.strip()][:20] or ["(none)"]
    asked = [
        heading
        for headings in chosen.values()
        for heading in headings
        if not match_columns(header, [], {"": [heading]})
    ]
    absent = (asked or names)[0]
    example = f"`--column {names[0]}={nearest(absent, present) or present[-1]}`"
    return ModelError(
        f"there is no column `{absent}`; the header has {listed(present)}. Choose one with {example}", place
    )


def read_table(path: str | os.PathLike[str], columns: Mapping[str, Sequence[str]] | None = None) -> Table:
    """`columns` gives a model's name the header of its column, or the headers of a vector's entries."""
    content, file = read_bytes(path), str(path)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("this is an old or encrypted Excel file; save it as .xlsx or CSV", Place(file))
    if content.startswith(b"PK\3\4"):
        readings = _sheets(content, file)
    else:
        content = decode(content, file).rstrip("\x1a").encode()
        present = [separator for separator in _SEPARATORS if separator.encode() in content[:100_000]]
        readings = [_Reading(partial(_split, content, separator, file), separator) for separator in ("\0", *present)]
    chosen = {plain_name(name): [found] if isinstance(found, str) else found for name, found in (columns or {}).items()}
    return Table(file, tuple(readings), chosen)


def _split(content: bytes, separator: str, file: str) -> Rows:
    """The rows that are not blank."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator.replace("\0", "\x1f"), skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as error:
        raise ModelError(f"cannot split this row into cells: {error}", Place(file, reader.line_num)) from None


def _sheets(content: bytes, file: str) -> list[_Reading]:
    import warnings
    import zipfile

    import openpyxl

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()  # some writers state them wrongly
        try:
            for row, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if value is None else str(value) for value in values]
                if "".join(cells).strip():
                    yield row, cells
        except Exception as error:  # a damaged workbook fails in many ways
            raise FileError(f"cannot read the sheet `{sheet.title}`: {error}", Place(file)) from None

    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked <= 2 * MAX_FILE_BYTES:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles
                sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
            shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or [sheets[0]]
            return [_Reading(partial(rows, sheet)) for sheet in shown]
    except Exception:
        raise FileError("this is not a readable .xlsx workbook; save it as .xlsx or CSV", Place(file)) from None
    raise LimitError(f"the workbook unpacks to more than the limit of {2 * MAX_FILE_BYTES // 10**6} MB", Place(file))
