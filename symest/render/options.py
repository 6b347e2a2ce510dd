"""The formats, and the choices that an author has in all of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..errors import ExportError, FileError, SymestError
from ..frozen import frozen
from ..limits import DEFAULT_SECONDS

TEMPLATES = Path(__file__).parents[1] / "templates"
LANGUAGES = tuple(sorted(folder.name for folder in (TEMPLATES / "sentences").iterdir() if folder.is_dir()))
FORMATS = ("text", "md", "tex", "tex-fragment", "json", "html", "pdf", "docx", "slides", "qmd")
LECTURE_FORMATS = (*(format for format in FORMATS if format not in ("text", "json")), "ipynb")
BINARY = frozenset({"pdf", "docx"})
ENDINGS = {".txt": "text", ".markdown": "md", ".htm": "html"} | {
    f".{name}": name for name in ("md", "tex", "json", "html", "pdf", "docx", "qmd", "ipynb")
}
VOCABULARIES = ("가능도", "우도")
DETAILS = ("full", "brief", "result")
CONVENTIONS = ("density", "member", "estimator", "names", "transpose", "vectors")
TRANSPOSES = {"top": r"^\top", "T": r"^{\mathsf T}", "prime": "'"}
DENSITY = re.compile(r"([A-Za-z]) *\( *\w+ *(;|\||\\mid) *\\?\w+ *\)")
_NAME = r"[A-Za-z]+\d*(?:_[A-Za-z0-9]+)?(?:\^2)?"
RENAMING = re.compile(rf"\s*((?:[a-z]+:)?{_NAME})\s*=\s*((?:[a-z]+:)?{_NAME})\s*")


def format_of(path: str | Path) -> str:
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise ExportError(f"the ending of {path} names no format; use one of {', '.join(ENDINGS)}, or give the format")
    return ENDINGS[ending]


@frozen
class Options:
    """`size` and `index` replace the letters N and n. With no `parts`, every section is shown.

    `label` starts every LaTeX label and names the figure files; by default it is the output file's name. `width` is
    that of a terminal, in columns. `timeout` is for one derivation, and again for its figures. With no `detail`,
    slides are brief and all else is in full. `notation.py` applies the `CONVENTIONS`.
    """

    lang: str = "en"
    vocabulary: str = VOCABULARIES[0]
    log: str = "log"
    size: str = ""
    index: str = ""
    density: str = ""
    member: str = "x_n"
    estimator: str = "MLE"
    names: str = ""
    transpose: str = "top"
    vectors: str = "bold"
    detail: str = ""
    hints: bool = False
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
        one_of("detail", self.detail or "full", DETAILS)
        one_of("member", self.member, ("x_n", "x[n]"))
        one_of("transpose", self.transpose, TRANSPOSES)
        one_of("vectors", self.vectors, ("bold", "plain"))
        if self.density and not DENSITY.fullmatch(self.density):
            raise SymestError(f"density cannot be {self.density!r}; write it like p(x; theta) or f(x | theta)")
        if not re.fullmatch("[A-Za-z]+", self.estimator):
            raise SymestError(f"estimator cannot be {self.estimator!r}; give a label such as ML, or none")
        if isinstance(self.names, Mapping):
            object.__setattr__(self, "names", ", ".join(f"{old}={new}" for old, new in self.names.items()))
        if self.names and not all(map(RENAMING.fullmatch, self.names.split(","))):
            raise SymestError(f"names cannot be {self.names!r}; write them like S=T, S_xx=Q")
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

    def detailed_for(self, slides: bool) -> Options:
        return replace(self, detail=self.detail or ("brief" if slides else "full"))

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
