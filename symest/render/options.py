"""The formats, and the choices that an author has in all of them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ..errors import ExportError, FileError, SymestError
from ..limits import DEFAULT_SECONDS

TEMPLATES = Path(__file__).parents[1] / "templates"
LANGUAGES = tuple(sorted(folder.name for folder in (TEMPLATES / "sentences").iterdir() if folder.is_dir()))
FORMATS = ("text", "md", "tex", "tex-fragment", "json", "html", "pdf", "docx", "slides")
BINARY = frozenset({"pdf", "docx"})
ENDINGS = {".txt": "text", ".markdown": "md", ".htm": "html"} | {
    f".{name}": name for name in ("md", "tex", "json", "html", "pdf", "docx")
}
VOCABULARIES = ("가능도", "우도")


def format_of(path: str | Path) -> str:
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise ExportError(f"the ending of {path} names no format; use one of {', '.join(ENDINGS)}, or give the format")
    return ENDINGS[ending]


@dataclass(frozen=True)
class Options:
    """`size` and `index` replace the letters N and n. With no `parts`, every section is shown.

    `label` starts every LaTeX label and names the figure files; by default it is the output file's name. `width` is
    that of a terminal, in columns. `timeout` is for one derivation, and again for its figures.
    """

    lang: str = "en"
    vocabulary: str = VOCABULARIES[0]
    log: str = "log"
    size: str = ""
    index: str = ""
    templates: str | Path | None = None
    figures: bool = False
    parts: tuple[str, ...] = ()
    label: str = ""
    width: int = 88
    timeout: float | None = DEFAULT_SECONDS

    def __post_init__(self) -> None:
        one_of("lang", self.lang, LANGUAGES)
        one_of("vocabulary", self.vocabulary, VOCABULARIES)
        one_of("log", self.log, ("log", "ln"))
        if not (isinstance(self.label, str) and re.fullmatch(r"[A-Za-z0-9-]*", self.label)):
            raise SymestError(f"the label {self.label!r} must consist of Latin letters, digits and hyphens")
        if self.templates is not None and not Path(self.templates).is_dir():
            raise FileError(f"there is no template folder {self.templates}")
        if isinstance(self.parts, str):
            object.__setattr__(self, "parts", tuple(re.findall(r"[^,\s]+", self.parts)))

    def updated(self, **changes: Any) -> Options:
        for name in changes:
            one_of("an option", name, [option.name for option in fields(self)])
        return replace(self, **changes)

    def restyled(self, **changes: Any) -> Options:
        """For a derivation that is already made, and so has its letters."""
        options = self.updated(**changes)
        if options.notation != self.notation:
            raise SymestError("the letters for the size and the index must be given to derive")
        return options

    @property
    def notation(self) -> dict[str, str]:
        return {name: letter for name, letter in (("size", self.size), ("index", self.index)) if letter}

    @property
    def folders(self) -> tuple[Path, ...]:
        """Where templates and sentences are looked for, the author's first."""
        return (TEMPLATES,) if self.templates is None else (Path(self.templates), TEMPLATES)


def one_of(what: str, value: object, choices: Iterable[str]) -> None:
    if value not in (choices := list(choices)):
        raise SymestError(f"{what} cannot be {value!r}; choose from {', '.join(choices)}")
