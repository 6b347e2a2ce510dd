"""The ways in which a file splits into rows of cells: one for each separator in it, or for each sheet of a workbook."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..errors import FileError, LimitError, ModelError, Place
from ..files import MAX_FILE_BYTES, decode

SEPARATORS = "\t;,| "
_UNSPLIT = "\x1f"  # a separator that no text has, for a file with one column
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")

Rows = Iterator[tuple[int, list[str]]]  # those that are not blank, each with its number in the file


@dataclass(frozen=True)
class Reading:
    """`rows(strict)` refuses stray quotation marks, which only the right separator can be asked to do."""

    rows: Callable[[bool], Rows]
    separator: str = ""


def readings(content: bytes, file: str) -> list[Reading]:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("this is an old or encrypted Excel file; save it as .xlsx or CSV", Place(file))
    if content.startswith(b"PK\3\4"):
        return _sheets(content, file)
    text = decode(content, file).rstrip("\x1a")
    present = [separator for separator in SEPARATORS if separator in text[:100_000]]
    # In one column, "" is a missing value and no blank line; a zero-width space keeps the two apart.
    content = re.sub(r'\n""(?=\n|$)', "\n\u200b", text).encode()
    return [Reading(partial(_split, content, separator, file), separator) for separator in (_UNSPLIT, *present)]


def _split(content: bytes, separator: str, file: str, strict: bool) -> Rows:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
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

    def rows(sheet: Any, strict: bool) -> Rows:
        sheet.reset_dimensions()  # some writers state them wrongly
        try:
            for row, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if value is None else str(value) for value in values]
                if "".join(cells).strip():
                    yield row, cells
        except Exception as error:  # a damaged workbook fails in many ways
            raise FileError(f"cannot read the sheet `{sheet.title}`: {error}", Place(file)) from None

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) <= 2 * MAX_FILE_BYTES:
            # A formula that was never computed would read as an empty cell, so such a workbook shows its formulas.
            computed = not any(_UNCOMPUTED.search(archive.read(name)) for name in archive.namelist() if "sheet" in name)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles
                sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=computed).worksheets
            shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or [sheets[0]]
            return [Reading(partial(rows, sheet)) for sheet in shown]
    except Exception:
        raise FileError("this is not a readable .xlsx workbook; save it as .xlsx or CSV", Place(file)) from None
    raise LimitError(f"the workbook unpacks to more than the limit of {2 * MAX_FILE_BYTES // 10**6} MB", Place(file))
