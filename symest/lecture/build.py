"""From a lecture's source to its output, all in memory, so that a failure writes nothing."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..api import solved
from ..derivation import sentence
from ..errors import ExportError, LimitError
from ..files import read_text
from ..limits import time_limit
from ..model import read_table
from ..notes.check import check_text
from ..render import spans
from ..render.document import Document, document
from ..render.formats import TYPESETTERS, drawn, label_of, typeset
from ..render.manuscript import RUN_IN, Insert, Manuscript
from ..render.options import Options
from ..render.output import Output, refuse_to_replace
from ..render.prose import Prose
from .blocks import Block, placed, split
from .exercises import answer, question
from .front_matter import front_matter

FAULTS = ("page.refuted", "page.fault")  # of symest itself, which are no matter for students


def build(
    path: str | os.PathLike[str],
    format: str = "md",
    target: Path | None = None,
    *,
    solutions: bool = False,
    **options: Any,
) -> Output:
    """`options` override the front matter."""
    file = Path(path)
    if format not in TYPESETTERS:
        raise ExportError(f"a lecture cannot be built as {format}; choose from {', '.join(TYPESETTERS)}")
    source = read_text(file)
    refuse_to_replace(target, [file])
    front = front_matter(source, file)
    chosen = front.options.updated(**options)
    found, top = split(source[len(front.text) :], file, front.text.count("\n") + 1)

    builder = _Builder(replace(chosen, label=chosen.label or label_of(file)), format, target, solutions)
    pieces = [builder.insert(piece, top) if isinstance(piece, Block) else piece for piece in found]
    heads = {name: spans.marked(text) for name, text in front.heads.items()}
    if solutions and builder.exercises and heads.get("title"):
        heads["title"] += " " + Prose(chosen)(sentence("exercise.solutions"))
    kept = [front.text] if format == "md" else []
    manuscript = Manuscript(
        (*kept, *pieces), chosen, top=top, figures=builder.figures, file=file, source=source, **heads
    )
    output = typeset(manuscript, format, target)
    tables = [file.parent / piece.request.data for piece in found if isinstance(piece, Block)]
    warnings = (*front.warnings, *_slips(source, file, chosen.timeout), *builder.warnings, *output.warnings)
    return replace(output, warnings=warnings, inputs=(file, *tables, *output.inputs))


class _Builder:
    """Derives the blocks in turn, and numbers them."""

    def __init__(self, options: Options, format: str, target: Path | None, solutions: bool) -> None:
        self.options, self.format, self.target, self.solutions = options, format, target, solutions
        self.figures: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self.labels: list[str] = []
        self.exercises = 0

    def insert(self, block: Block, top: int) -> Insert:
        with placed(block.place):
            label = f"{self.options.label}-{len(self.labels) + 1}"
            options = self.options.updated(**{"label": label} | block.request.options)
            if options.label in self.labels:
                raise ExportError(f"an earlier block has the label {options.label}")
            self.labels.append(options.label)
            page = self._document(block, Prose(options))
        level = (block.level + 1 if block.level else top) + block.request.title
        return Insert(page, options, RUN_IN if block.prefix else min(level, RUN_IN), block.request.title, block.prefix)

    def _document(self, block: Block, prose: Prose) -> Document:
        request, place = block.request, block.place
        reading = request.columns, request.encoding, request.decimal
        data = read_table(Path(place.file).parent / request.data, *reading) if request.data else None
        problem, transcript = solved(block.model, data, prose.options, place.file, place.line + 1)
        undecided = [result.reason for result in transcript.results.values() if result.status == "undecided"]
        if faults := [cause for cause in (*transcript.warnings, *undecided) if cause and cause.key in FAULTS]:
            raise ExportError(f"this block cannot be built. {prose.plain(faults[0])}")
        self.warnings += [f"{place}: {prose.plain(warning)}" for warning in (*transcript.warnings, *undecided[:1])]

        self.exercises += request.exercise
        file = "" if self.solutions else request.data  # a solution states the data itself
        asked = question(problem, self.exercises, file, prose) if request.exercise else None
        if asked and not self.solutions:
            return Document(prose(transcript.title), (asked,))
        # Figures that the whole lecture asks for are drawn where there are any; a block that asks for one insists.
        insists = ("figures" in request.options or "figure" in prose.options.parts) and not undecided
        figures, files = drawn(transcript, prose, self.format, self.target) if transcript.plots or insists else ((), {})
        self.figures |= files
        worked = document(transcript, prose, figures)
        return answer(asked, worked, prose) if asked else worked


def _slips(source: str, file: Path, timeout: float | None) -> list[str]:
    try:
        with time_limit(timeout):
            report = check_text(source, ".md", str(file))
    except LimitError as error:
        return [f"{file}: your own formulas were not checked: {error.message}"]
    return [
        f"{file}:{slip.line}: wrong: {slip.reason}"
        + "".join(f"\n    {line}" for line in (slip.latex, slip.witness) if line)
        for slip in report.wrong
    ]
