"""The ways in which a file splits into rows of cells: one for each separator in it, or for each sheet of a workbook."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from typing import Any

from ..errors import FileError, LimitError, ModelError, Place
from ..files import MAX_FILE_BYTES, encoding_of
from ..frozen import frozen

SEPARATORS = "\t;,| "
UNSPLIT = "\x1f"  # a separator that no text has, for a file with one column

Rows = Iterator[tuple[int, list[str]]]  # those that are not blank, each with its number in the file


@frozen
class Reading:
    """`rows(strict)` refuses stray quotation marks, which only the right separator can be asked to do.

    `quoted` says that each line starts with a quotation mark, as it does where R writes the names of its rows.
    """

    rows: Callable[[bool], Rows]
    separator: str = ""
    quoted: bool = False
    encoding: str = ""
    sheet: str = ""


class Unusable(str):
    """A formula whose saved value is no observation, and why."""

    cause: str


def readings(content: bytes, file: str, encoding: str | None) -> list[Reading]:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("this is an old or encrypted Excel file; save it as .xlsx or CSV", Place(file))
    if content.startswith(b"PK\3\4"):
        return _sheets(content, file)
    encoding = encoding_of(content, file, encoding)
    lines = partial(_lines, content, encoding)
    head = [line for line in islice(lines(), 200) if line.strip()]
    quoted = all(line.startswith('"') for line in head)
    present = [separator for separator in SEPARATORS if any(separator in line for line in head)]
    return [Reading(partial(_split, lines, mark, file), mark, quoted, encoding) for mark in (UNSPLIT, *present)]


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    """In one column, `""` is a missing value and no blank line; a zero-width space keeps the two apart."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding)
    return ("\u200b" if line in ('""', '""\n') else line.strip("\ufeff\x1a") for line in lines)


def _split(lines: Callable[[], Iterator[str]], separator: str, file: str, strict: bool) -> Rows:
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)
    row = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield row, cells
            row = reader.line_num + 1
    except csv.Error:
        if strict:
            cause = "a quotation mark in it is not closed, or is in the middle of a cell"
            raise ModelError(f"row {row} cannot be split into cells: {cause}", Place(file, row)) from None


def _sheets(content: bytes, file: str) -> list[Reading]:
    import warnings
    import zipfile

    import openpyxl

    def rows(saved: Any, typed: Any, strict: bool) -> Rows:
        saved.reset_dimensions(), typed.reset_dimensions()  # some writers state them wrongly
        formulas = typed.iter_rows(values_only=True) if computes else repeat(())
        try:
            for row, (cells, sources) in enumerate(zip(saved.iter_rows(), formulas), 1):
                texts = [_text(cell, source, stale) for cell, source in zip(cells, chain(sources, repeat(None)))]
                if "".join(texts).strip():
                    yield row, texts
        except Exception as error:  # a damaged workbook fails in many ways
            raise FileError(f"cannot read the sheet `{saved.title}`: {error}", Place(file)) from None

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) <= 2 * MAX_FILE_BYTES:
            computes = any(
                re.search(rb"[<:]f[ >]", archive.read(name)) for name in archive.namelist() if "sheet" in name
            )
            stale = bool(re.search(rb'fullCalcOnLoad="[1t]', archive.read("xl/workbook.xml")))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles
                books = [openpyxl.load_workbook(io.BytesIO(content), True, data_only=only) for only in (True, False)]
            pairs = list(zip(*(book.worksheets for book in books)))
            shown = [pair for pair in pairs if pair[0].sheet_state == "visible"] or [pairs[0]]
            return [Reading(partial(rows, *pair), sheet=pair[0].title * (len(pairs) > 1)) for pair in shown]
    except Exception:
        raise FileError("this is not a readable .xlsx workbook; save it as .xlsx or CSV", Place(file)) from None
    raise LimitError(f"the workbook unpacks to more than the limit of {2 * MAX_FILE_BYTES // 10**6} MB", Place(file))


def _text(cell: Any, source: Any, stale: bool) -> str:
    """With `stale`, the workbook asks to be recalculated, and its writer has saved 0 for what it did not compute."""
    value, source = cell.value, getattr(source, "text", source)
    if isinstance(source, str) and source.startswith("=") and source != value:
        formula, own = Unusable(source), rf"\$?{cell.column_letter}\$?\d+"
        if value is None and cell.data_type != "str" or stale and value == 0:
            formula.cause = "has no saved value; recalculate the workbook in a spreadsheet program, and save it"
            return formula
        if re.search(rf"SUBTOTAL\(|[=(,]{own}:{own}\)|^=(?:{own}\+){{2,}}{own}$", source) and value is not None:
            formula.cause = "sums up its own column, and is no observation; remove the row"
            return formula
    text = "" if value is None else str(value)
    return text + "0" * (isinstance(value, float) and text[-4:-3] == ".")  # 1.1250 cannot be taken for 1,125
