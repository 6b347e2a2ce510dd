"""The settings at the top of a lecture: its title, its apparatus, and the author's notation."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from ..errors import Place, SymestError
from ..render.manuscript import Apparatus
from ..render.options import CONVENTIONS, Options
from .blocks import placed, switch

HEADS = ("title", "author", "date")
SETTINGS = ("lang", "vocabulary", "log", "size", "index", "templates", "figures", "detail", "hints", *CONVENTIONS)
APPARATUS = ("bibliography", "csl", "nocite", "toc", "number-sections")
_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(?!\s*\n)(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S | re.M)


@dataclass(frozen=True)
class FrontMatter:
    text: str = ""
    heads: dict[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    apparatus: Apparatus = Apparatus()
    warnings: tuple[str, ...] = ()


def front_matter(source: str, file: Path, foreign: bool = False) -> FrontMatter:
    """Other keys are left to other programs, with a warning if one looks like a slip for ours.

    A `foreign` program, such as Quarto, sets the title and the apparatus itself, and allows more forms of them.
    """
    if not (found := _FRONT_MATTER.match(source)):
        return FrontMatter()
    first = source.count("\n", 0, found.start(1)) + 1
    try:
        root = yaml.compose(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = first + getattr(getattr(error, "problem_mark", None), "line", 0)
        advice = "put a value that has a colon, or starts with a sign, between single quotes"
        raise SymestError(f"the front matter is not YAML; {advice}", Place(str(file), line)) from None
    if not isinstance(root, yaml.MappingNode):  # a paragraph between two rules
        return FrontMatter()

    heads, options, apparatus, warnings = {}, Options(), Apparatus(), []
    for key, value in root.value:
        name = key.value.lower() if isinstance(key, yaml.ScalarNode) else ""
        name = "lang" if name == "language" and not foreign else name
        place = Place(str(file), first + key.start_mark.line)
        with placed(place):
            if name in SETTINGS:
                options = options.updated(**{name: setting(name, ", ".join(_texts(name, value)), file)})
            elif foreign:
                continue
            elif name in HEADS:
                heads[name] = ", ".join(_texts(name, value))
            elif name in APPARATUS:
                apparatus = replace(apparatus, **_apparatus(name, value, file))
            elif near := difflib.get_close_matches(name, (*HEADS, *SETTINGS, *APPARATUS), 1, 0.8):
                warnings.append(f"{place}: {name} is ignored; did you mean {near[0]}?")
    return FrontMatter(found[0], heads, options, apparatus, tuple(warnings))


def _texts(name: str, value: Any) -> list[str]:
    """Of one value or a list. The new names of symbols may be a mapping, and so may an author, who has a `name`."""
    if isinstance(value, yaml.SequenceNode):
        return [text for item in value.value for text in _texts(name, item)]
    if isinstance(value, yaml.MappingNode) and name == "names":
        return ["=".join(_texts("a name", old) + _texts("a name", new)) for old, new in value.value]
    if isinstance(value, yaml.MappingNode) and name == "author":
        return [text for key, item in value.value if key.value == "name" for text in _texts("a name", item)]
    if not isinstance(value, yaml.ScalarNode):
        raise SymestError(f"{name} must be plain text")
    return [" ".join(value.value.split())]


def _apparatus(name: str, value: Any, file: Path) -> dict[str, Any]:
    if name in ("toc", "number-sections"):  # other programs take more than true and false
        wanted = isinstance(value, yaml.ScalarNode) and value.value.lower() in ("true", "yes")
        return {"contents" if name == "toc" else "numbered": wanted}
    texts = [text for text in _texts(name, value) if text]
    if name == "nocite":
        return {name: ", ".join(texts)}
    files = tuple(file.parent / text for text in texts)
    if name == "bibliography":
        return {name: files}
    return {"style": files[0].with_suffix(".csl") if files else None}


def setting(name: str, value: str, file: Path) -> Any:
    if name == "templates":
        return file.parent / value
    if name in ("figures", "hints"):
        return switch(name, value)
    return value.lower().partition("-")[0] if name == "lang" else value
