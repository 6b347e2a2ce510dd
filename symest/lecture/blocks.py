"""Finds the fenced `symest` blocks of a lecture, and reads the options on their first lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from ..errors import Place, SymestError
from ..render.options import one_of

SWITCHES = ("figure", "exercise", "title")
VALUES = ("part", "data", "column", "encoding", "decimal", "label")
_OPENING = re.compile(r"\{?\.?symest(?![\w.-])[}, ]*(.*?)\}?", re.I)
_OPTION = re.compile(r"""([^\s=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")


@dataclass(frozen=True)
class Request:
    """What a block's options ask for. `options` are those of `derive`."""

    options: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    columns: dict[str, list[str]] = field(default_factory=dict)
    encoding: str | None = None
    decimal: str | None = None
    exercise: bool = False
    title: bool = False


@dataclass(frozen=True)
class Block:
    """`place` is that of the opening fence, and `level` that of the author's heading above it, or 0."""

    model: str
    request: Request
    place: Place
    level: int
    prefix: str


@contextmanager
def placed(place: Place) -> Iterator[None]:
    """Gives the place to an error that has no line of its own."""
    try:
        yield
    except SymestError as error:
        if error.place.line:
            raise
        raise type(error)(error.message if error.place.file == place.file else str(error), place) from None


def switch(name: str, value: str) -> bool:
    one_of(name, value.lower(), ("true", "false", "yes", "no"))
    return value.lower() in ("true", "yes")


def request(line: str) -> Request:
    """From words such as `part=evidence,result data="my coin.csv" column=x=heads figure`."""
    given: dict[str, Any] = {}
    columns = {}
    for name, *quoted in _OPTION.findall(line):
        name, value = name.rstrip(","), "".join(quoted).rstrip(",")
        one_of("a block's option", name, (*VALUES, *SWITCHES))
        if name in VALUES and not value or name == "column" and "=" not in value:
            raise SymestError(f"write {name}={'NAME=HEADER' if name == 'column' else 'VALUE'}")
        if name == "column":
            variable, _, headers = value.partition("=")
            columns[variable.strip()] = [header.strip() for header in headers.split(",")]
        else:
            given[name] = switch(name, value or "true") if name in SWITCHES else value
    if columns and "data" not in given:
        raise SymestError("column picks from a data file; name it with data=FILE")
    names = {"part": "parts", "figure": "figures", "label": "label"}
    options = {names[name]: given.pop(name) for name in names if name in given}
    return Request(options, columns=columns, **given)


def split(text: str, file: Path, first_line: int) -> tuple[list[str | Block], int]:
    """The prose and the blocks in turn, and the level of the highest heading."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    pieces: list[str | Block] = []
    levels, done = [0], 0
    for token in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(_without_comments(text)):
        start, end = token.map or (0, 0)
        # A lone = or - inside display maths is no underline.
        if token.type == "heading_open" and ("#" in token.markup or end - start == 2 and "$$" not in lines[start]):
            levels.append(int(token.tag[1]))
        elif token.type == "fence" and (opening := _OPENING.fullmatch(token.info.strip())):
            place = Place(str(file), first_line + start)
            if end - start < 2 or not lines[end - 1].strip("> \t").startswith(token.markup):
                raise SymestError(f"this block is never closed; end it with {token.markup}", place)
            lead = lines[start].partition(token.markup)[0] if token.level else ""
            prefix = re.sub(r"[^>\t]", " ", lead)
            with placed(place):
                block = Block(token.content, request(opening[1]), place, levels[-1], prefix)
            pieces += ["".join(lines[done:start]) + (lead + "\n" if lead != prefix else ""), block]
            done = end
    return [*pieces, "".join(lines[done:])], min(levels[1:], default=2)


def _without_comments(text: str) -> str:
    """Line for line, so that a block that is commented out stays so."""
    return re.sub(r"^ {0,3}<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.S | re.M)
