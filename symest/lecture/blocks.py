"""A lecture as its reader gives it: prose, and `symest` blocks with their options."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..errors import Place, SymestError
from ..render.options import one_of

SWITCHES = ("figure", "exercise", "title")
VALUES = ("part", "data", "column", "encoding", "decimal", "label", "detail", "hint")
OPTIONS = (*VALUES, *SWITCHES, "continue")
_OPTION = re.compile(r"""([^\s=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""")


@dataclass(frozen=True)
class Request:
    """What a block's options ask for. `options` are those of `derive`.

    `continues` is the label of an earlier block, or is empty for the last one. `hints` are parts of the derivation.
    """

    options: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    columns: dict[str, list[str]] = field(default_factory=dict)
    encoding: str | None = None
    decimal: str | None = None
    exercise: bool = False
    title: bool = False
    continues: str | None = None
    hints: tuple[str, ...] = ()


@dataclass(frozen=True)
class Block:
    """`place` is that of the opening fence, and `level` that of the author's heading above it, or 0.

    A block is `nested` in a list, a quotation or a box, and `hidden` in a solution that is not shown.
    """

    model: str
    request: Request
    place: Place
    level: int
    prefix: str = ""
    nested: bool = False
    hidden: bool = False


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
        one_of("a block's option", name, OPTIONS)
        if name in VALUES and not value or name == "column" and "=" not in value:
            raise SymestError(f"write {name}={'NAME=HEADER' if name == 'column' else 'VALUE'}")
        if name == "column":
            variable, _, headers = value.partition("=")
            columns[variable.strip()] = [header.strip() for header in headers.split(",")]
        else:
            given[name] = switch(name, value or "true") if name in SWITCHES else value
    if columns and "data" not in given:
        raise SymestError("column picks from a data file; name it with data=FILE")
    names = {"part": "parts", "figure": "figures", "label": "label", "detail": "detail"}
    options = {names[name]: given.pop(name) for name in names if name in given}
    continues, hints = given.pop("continue", None), tuple(re.findall(r"[^,\s]+", given.pop("hint", "")))
    if hints and not given.get("exercise"):
        raise SymestError("a hint belongs to an exercise; add the option exercise")
    continues = "" if continues in ("true", "yes") else continues
    return Request(options, columns=columns, continues=continues, hints=hints, **given)
