"""From a lecture's source to its output, all in memory, so that a failure writes nothing."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..derivation import sentence
from ..errors import ExportError, LimitError, Place, SymestError
from ..files import read_text
from ..limits import DEFAULT_SECONDS, time_limit
from ..notes.check import check_text
from ..render import spans
from ..render.formats import label_of, typeset
from ..render.manuscript import Manuscript
from ..render.options import LECTURE_FORMATS
from ..render.output import Output, refuse_to_replace
from ..render.prose import Prose
from . import latex, markdown
from .inserts import Inserts, Store
from .notebook import Notebook, without_cell_marks
from .source import Source

_KINDS = {".tex": "tex", ".ltx": "tex", ".qmd": "qmd", ".ipynb": "ipynb"}


def build(path: str | os.PathLike[str], format: str = "md", target: Path | None = None, **options: Any) -> Output:
    """`options` override the front matter."""
    lecture = Lecture(path)
    return lecture.checked(lecture.built(format, target, **options))


class Lecture:
    """It keeps what it has derived, so a second build derives only the blocks that changed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.file = Path(path)
        self.kind = _KINDS.get(self.file.suffix.lower(), "md")
        self.inputs = [self.file]
        self._store = Store()
        self._text = ""
        self._timeout: float | None = DEFAULT_SECONDS

    def built(self, format: str, target: Path | None, *, solutions: bool = False, **options: Any) -> Output:
        self._require(format)
        self._text = text = read_text(self.file)
        refuse_to_replace(target, [self.file])
        if self.kind == "tex":
            source = latex.read(text, self.file, solutions)
            return self._set(source, "slides" if latex.is_beamer(text) else "tex", target, solutions, options)
        if self.kind != "ipynb":
            source = markdown.read(text, self.file, solutions, foreign=format == "qmd")
            return self._set(source, format, target, solutions, options)

        notebook = Notebook(text, self.file, solutions)
        if format != "ipynb":
            notebook.require_only_prose()
        try:
            source = markdown.read(notebook.text, self.file, solutions)
            output = self._set(
                source, format, target or (Path("notebook") if format == "ipynb" else None), solutions, options
            )
        except SymestError as error:
            raise type(error)(
                error.message, replace(error.place, file=notebook.located(str(error.place)), line=0, column=0)
            ) from None
        output = replace(output, target=target, warnings=tuple(map(notebook.located, output.warnings)))
        if format == "ipynb":
            return replace(output, content=notebook.rebuilt(output.content.decode(), output.figures), figures={})
        if format in ("md", "qmd"):
            return replace(output, content=without_cell_marks(output.content.decode()).encode())
        return output

    def checked(self, output: Output) -> Output:
        """With a warning for each wrong step among the author's own formulas."""
        try:
            with time_limit(self._timeout):
                report = check_text(self._text, f".{self.kind}", str(self.file))
        except LimitError as error:
            slips = [f"{self.file}: your own formulas were not checked: {error.message}"]
        else:
            slips = [
                f"{slip.file or self.file}{f':cell {slip.cell}' * bool(slip.cell)}:{slip.line}: wrong: {slip.reason}"
                + "".join(f"\n    {line}" for line in (slip.latex, slip.witness) if line)
                for slip in report.wrong
            ]
        return replace(output, warnings=(*output.warnings, *slips))

    def _require(self, format: str) -> None:
        if self.kind == "tex" and format not in ("tex", "tex-fragment"):
            advice = "build it to a .tex file, and compile that"
            raise ExportError(f"a lecture in LaTeX cannot be built as {format}; {advice}", Place(str(self.file)))
        formats = [name for name in LECTURE_FORMATS if name != "ipynb" or self.kind == "ipynb"]
        if format not in formats:
            raise ExportError(f"this lecture cannot be built as {format}; choose from {', '.join(formats)}")

    def _set(self, source: Source, format: str, target: Path | None, solutions: bool, given: dict[str, Any]) -> Output:
        front = source.front
        options = front.options.updated(**given).detailed_for(slides=format == "slides")
        options = replace(options, label=options.label or label_of(self.file))
        tables = [self.file.parent / block.request.data for block in source.blocks if block.request.data]
        templates = sorted(Path(options.templates).rglob("*.*")) if options.templates else []
        self.inputs = [self.file, *source.included, *tables, *front.apparatus.files, *templates]
        self._timeout = options.timeout

        inserts = Inserts(source, self.file.parent, options, format, target, solutions, self._store)
        heads = {name: spans.marked(text) for name, text in front.heads.items()}
        if solutions and inserts.has_exercises and heads.get("title"):
            heads["title"] += " " + Prose(options)(sentence("exercise.solutions"))
        manuscript = Manuscript(
            inserts.pieces,
            options,
            top=source.top,
            figures=inserts.figures,
            file=self.file,
            source=source.text,
            front=front.text,
            apparatus=replace(front.apparatus, exercises=inserts.hand_written),
            **heads,
        )
        output = latex.typeset(manuscript, target) if self.kind == "tex" else typeset(manuscript, format, target)
        self.inputs += output.inputs
        warnings = (*front.warnings, *self._unrun(source, format), *inserts.warnings, *output.warnings)
        return replace(output, warnings=warnings, inputs=tuple(self.inputs))

    def _unrun(self, source: Source, format: str) -> list[str]:
        if self.kind != "qmd" or format in ("md", "qmd") or not re.search(r"(?m)^```+ *\{(?!symest)\w", source.text):
            return []
        return [f"{self.file}: its code is shown, but not run; to run it, build to .qmd and render that with Quarto"]
