"""The YAML at the top of a lecture: its title, and the author's notation."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ..errors import Place, SymestError
from ..render.options import Options
from .blocks import placed, switch

HEADS = ("title", "author", "date")
SETTINGS = ("lang", "vocabulary", "log", "size", "index", "templates", "figures")
_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(?!\s*\n)(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S | re.M)


@dataclass(frozen=True)
class FrontMatter:
    text: str
    heads: dict[str, str]
    options: Options
    warnings: tuple[str, ...] = ()


def front_matter(source: str, file: Path) -> FrontMatter:
    """Other keys are left to other programs, with a warning if one looks like a slip for ours."""
    if not (found := _FRONT_MATTER.match(source)):
        return FrontMatter("", {}, Options())
    first = source.count("\n", 0, found.start(1)) + 1
    try:
        root = yaml.compose(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = first + getattr(getattr(error, "problem_mark", None), "line", 0)
        advice = "put a value that has a colon, or starts with a sign, between single quotes"
        raise SymestError(f"the front matter is not YAML; {advice}", Place(str(file), line)) from None
    if not isinstance(root, yaml.MappingNode):  # a paragraph between two rules
        return FrontMatter("", {}, Options())

    heads, options, warnings = {}, Options(), []
    for key, value in root.value:
        name = key.value.lower().replace("language", "lang") if isinstance(key, yaml.ScalarNode) else ""
        place = Place(str(file), first + key.start_mark.line)
        with placed(place):
            if name in HEADS:
                heads[name] = _text(name, value)
            elif name in SETTINGS:
                options = options.updated(**{name: _setting(name, _text(name, value), file)})
            elif near := difflib.get_close_matches(name, (*HEADS, *SETTINGS), 1, 0.8):
                warnings.append(f"{place}: {name} is ignored; did you mean {near[0]}?")
    return FrontMatter(found[0], heads, options, tuple(warnings))


def _text(name: str, value: Any) -> str:
    items = value.value if isinstance(value, yaml.SequenceNode) else [value]
    if not all(isinstance(item, yaml.ScalarNode) for item in items):
        raise SymestError(f"{name} must be plain text")
    return ", ".join(" ".join(item.value.split()) for item in items)


def _setting(name: str, value: str, file: Path) -> Any:
    if name == "templates":
        return file.parent / value
    if name == "figures":
        return switch(name, value)
    return value.lower().partition("-")[0] if name == "lang" else value
