"""A Jupyter notebook as one Markdown text, so that its cells share their numbers and labels, and back again."""

from __future__ import annotations

import base64
import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import ExportError, FileError, Place

_CELL = re.compile(r"^[> ]*<!-- cell (\d+) -->$", re.M)
_MAGIC = re.compile(r"\s*%%symest\b(.*)\n")
_FLAGS = {"--parts": "part", "--figures": "figure", "--detail": "detail", "--data": "data"}


class Notebook:
    """A cell that is tagged `solution` counts as a solution div."""

    def __init__(self, text: str, file: Path, solutions: bool) -> None:
        self.file = file
        try:
            self.content = json.loads(text)
            self.cells: list[dict[str, Any]] = self.content["cells"]
            shown = [solutions or "solution" not in cell.get("metadata", {}).get("tags", ()) for cell in self.cells]
            self.markdown = {k: self._as_markdown(cell) for k, cell in enumerate(self.cells) if shown[k]}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise FileError("this is not a Jupyter notebook; save it again from Jupyter", Place(str(file))) from None
        first = "".join(self.cells[0]["source"]) if 0 in self.markdown else ""
        has_front = bool(re.fullmatch(r"(?s)---\s*\n[\w-]+:.*\n---\s*", first))
        self.front = first.rstrip() + "\n" if has_front else ""
        self.markdown |= {0: None} if has_front else {}
        self.text = self.front + "".join(f"\n<!-- cell {k} -->\n\n{text or ''}\n" for k, text in self.markdown.items())

    def _as_markdown(self, cell: Mapping[str, Any]) -> str | None:
        """None for a cell that stays as it is. So does a `%%symest` cell that shares a variable with the others."""
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            return source
        if cell["cell_type"] != "code" or not (magic := _MAGIC.match(source)):
            return None
        options = []
        for flag, *values in (shlex.split(part) for part in re.split(r"\s+(?=--)", magic[1]) if part.strip()):
            if flag not in _FLAGS or len(values) > 1 or flag == "--data" and "." not in "".join(values):
                return None
            options.append(_FLAGS[flag] + "".join(f'="{value}"' for value in values))
        return f"```symest {' '.join(options)}\n{source[magic.end() :].rstrip()}\n```"

    def require_only_prose(self) -> None:
        for k, text in self.markdown.items():
            if text is None and "".join(self.cells[k]["source"]).strip() and not (k == 0 and self.front):
                advice = "build it to .ipynb, and export that from Jupyter"
                raise ExportError(f"a cell of code would be lost; {advice}", Place(f"{self.file}:cell {k + 1}"))

    def located(self, message: str) -> str:
        """With each line of the joined text turned into a cell and a line of that."""

        def in_cell(found: re.Match[str]) -> str:
            above = "\n".join(self.text.split("\n")[: int(found[1])])
            if not (marks := [*_CELL.finditer(above)]):
                return f"{self.file}:cell 1:{found[1]}"
            return f"{self.file}:cell {int(marks[-1][1]) + 1}:{above.count(chr(10), marks[-1].end()) - 1}"

        return re.sub(rf"{re.escape(str(self.file))}:(\d+)", in_cell, message)

    def rebuilt(self, page: str, figures: Mapping[str, bytes]) -> bytes:
        """Text that belongs to no Markdown cell, such as the contents, gets a cell of its own."""
        opening, *parts = _CELL.split(page.removeprefix(self.front))
        cells = []
        for number, text in [(None, opening), *zip(map(int, parts[::2]), parts[1::2])]:
            text = re.sub(r"\A(?:[> ]*\n)+|(?:\n[> ]*)+\Z", "", text)
            if number is not None and text == (self.markdown[number] or "").strip("\n") and self._stays(number):
                cells.append(self.cells[number])
            elif number is not None and self.markdown[number] is not None:
                cells += [_prose(self.cells[number], text, figures)] if text else []
            else:
                cells += [] if number is None else [self.cells[number]]
                named = {"id": f"symest-{len(cells)}"} if self.content.get("nbformat_minor", 0) >= 5 else {}
                cells += [_prose(named, text, figures)] if text else []
        if self.front and opening.strip():
            cells[:2] = cells[1::-1]
        return (json.dumps(self.content | {"cells": cells}, ensure_ascii=False, indent=1) + "\n").encode()

    def _stays(self, number: int) -> bool:
        return self.markdown[number] is None or self.cells[number]["cell_type"] == "markdown"


def without_cell_marks(page: str) -> str:
    return re.sub(rf"(?m)\n{_CELL.pattern}\n", "", page).lstrip("\n")


def _prose(cell: Mapping[str, Any], text: str, figures: Mapping[str, bytes]) -> dict[str, Any]:
    attachments = dict(cell.get("attachments", {}))
    for path, data in figures.items():
        if f"]({quote(path)})" in text:
            name = path.rpartition("/")[2]
            text = text.replace(f"]({quote(path)})", f"](attachment:{name})")
            attachments[name] = {"image/png": base64.b64encode(data).decode()}
    kept = {"metadata": {}} | {key: cell[key] for key in ("id", "metadata") if key in cell}
    extra = {"attachments": attachments} if attachments else {}
    return {**extra, "cell_type": "markdown", **kept, "source": text.splitlines(keepends=True)}
