"""The page's two jobs, as they run in its worker: JSON in, and JSON with HTML out, by symest's public API alone."""

from __future__ import annotations

import argparse
import builtins
import json
import shlex
import sys
import tempfile
from collections.abc import Collection
from contextlib import redirect_stdout
from functools import lru_cache, partial
from html import escape
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any

import symest
from symest.cli import main

from .notes import marked_notes
from .sheet import derivation_sheet, message


class Absent(BaseException):
    """A package that has not been fetched. It is no `Exception`, so that symest does not take it for its own fault."""


def defer(packages: Collection[str]) -> None:
    """From now on, a job that imports one of these before it is there ends, and asks for it."""
    plain = builtins.__import__

    def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        package = name.partition(".")[0]
        ours = not level and package in packages and (globals or {}).get("__name__", "").startswith("symest")
        if ours and package not in sys.modules and not find_spec(package):
            raise Absent(package)
        return plain(name, globals, locals, fromlist, level)

    builtins.__import__ = importing


def answer(request: str, table: bytes = b"") -> str:
    """The job's result; or `error`, for bad input; or `needs`, the package without which it cannot go on."""
    fields = json.loads(request)
    try:
        job = fields.pop("job")
        jobs: dict[str, Any] = {"derive": partial(derive, table=bytes(table)), "check": check, "families": families}
        result = jobs[job](**fields)
    except Absent as absent:
        result = {"needs": absent.args[0]}
    except symest.SymestError as error:
        place = error.place
        text = error.message.replace("`symest families`", "the gallery")
        result = {"error": message(text), "file": Path(place.file).name, "line": place.line}
        result |= {"column": place.column, "excerpt": place.text}
    return json.dumps(result)


def derive(model: str, table: bytes = b"", file: str = "", reading: str = "", **style: Any) -> dict[str, Any]:
    derivation = _derived(model, table, file, reading)
    markdown = derivation.to_markdown(**style)
    sheet = derivation_sheet(markdown, derivation.to_dict(lang=style.get("lang", "en"))["steps"])
    return {"html": sheet, "md": markdown, "tex": derivation.to_latex(**style)}


@lru_cache(1)  # so that another language or detail is only written again
def _derived(model: str, table: bytes, file: str, reading: str) -> symest.Derivation:
    if not file:
        return symest.derive(model)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, Path(file).name)).write_bytes(table)
        return symest.derive(model, symest.read_table(path, **_table_options(reading)))


def _table_options(text: str) -> dict[str, Any]:
    """As on the command line, since that is how messages advise them."""
    parser = argparse.ArgumentParser(exit_on_error=False, add_help=False, allow_abbrev=False)
    parser.add_argument("--column", action="append", default=[])
    parser.add_argument("--encoding")
    parser.add_argument("--decimal")
    try:
        options, strays = parser.parse_known_args(shlex.split(text))
    except (argparse.ArgumentError, ValueError):
        strays = [text]
    if strays or not all("=" in column for column in options.column):
        examples = '`--column x=height`, `--column "x=Load (N)"`, `--decimal comma` or `--encoding cp949`'
        raise symest.SymestError(f"write the table's options as in {examples}")
    columns = {name: headings.split(",") for name, _, headings in (each.partition("=") for each in options.column)}
    return {"columns": columns, "encoding": options.encoding, "decimal": options.decimal}


def families() -> dict[str, Any]:
    """As the command lists them."""
    with redirect_stdout(StringIO()) as listing:
        main(["families"])
    return {"html": "".join(f"<pre>{escape(entry)}</pre>" for entry in listing.getvalue().split("\n\n"))}


def _ending(notes: str) -> str | None:
    """That of a file with this text. None for one formula in LaTeX, which has lost its dollars."""
    if any(mark in notes for mark in (r"\documentclass", r"\begin{document}", r"\section")):
        return ".tex"
    if any(mark in notes for mark in ("$", r"\[", r"\(", r"\begin", "```")):
        return ".md"
    return None if r"\\" in notes or "\\" in notes and "\n" not in notes.strip() else ".txt"


def check(notes: str, model: str = "") -> dict[str, Any]:
    ending = _ending(notes)
    before, after = ("", "") if ending else ("$$", "$$")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"notes{ending or '.md'}")).write_text(before + notes + after, "utf-8")
        report = symest.check(path, model.strip() or None).to_dict()
        unread = [text.replace(f"{folder}/", "") for text in report.get("unread", ())]
    sheet, corrected = marked_notes(before + notes + after, report["steps"], unread, ending or ".md")
    return {
        "html": sheet,
        "corrections": [(start - len(before), end - len(before), new) for start, end, new in corrected],
    }
