"""Derives the blocks of a lecture in turn. Each knows what the earlier ones have shown."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ..api import solved
from ..derivation import Paragraph, Transcript, sentence
from ..errors import ExportError, SymestError
from ..files import read_bytes
from ..formula.tree import Name
from ..model import read_table
from ..model.problem import Problem
from ..render.apparatus.labels import labels_cited
from ..render.document import Document, document, numbered
from ..render.entries import Entry, entries
from ..render.formats import drawn
from ..render.manuscript import RUN_IN, Insert
from ..render.options import Options
from ..render.prose import Prose
from ..render.views.memory import Memory, Recollection
from .blocks import Block, Request, placed
from .exercises import Exercise
from .source import Source

FAULTS = ("page.refuted", "page.fault")  # of symest itself, which are no matter for students
_GOALS = re.compile(r"(?m)(?:^|(?<=;))[ \t]*derive\b(?![ \t]*[=~\[(])[^;#\n]*;?")
_NEW_QUESTION = re.compile(r"[~∼]|\\sim|\b(?:test|estimates|classify|latent)\b")
T = TypeVar("T")


class Store:
    """What is slow to make, kept from one build to the next."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made


@dataclass
class _Model:
    """A block's whole model, with the statements and the data of those that it continues."""

    text: str
    table: Request  # that names its data file
    opening: list[Entry] | None = None  # what has been said of it
    goals: tuple[str, ...] = ()  # those of the earlier block, if this one names none, and then its own


class Inserts:
    def __init__(
        self,
        source: Source,
        folder: Path,
        options: Options,
        format: str,
        target: Path | None,
        solutions: bool,
        store: Store,
    ) -> None:
        self._folder, self._options, self._format, self._target = folder, options, format, target
        self._solutions, self._store, self._source = solutions, store, source
        self._cited, self._memory = labels_cited(source.text), Memory()
        self._models: dict[str, _Model] = {}
        self._size = ""
        self._exercises = 0
        self.figures: dict[str, bytes] = {}
        self.warnings: list[str] = []

        pieces = [self._insert(piece) if isinstance(piece, Block) else piece for piece in source.pieces]
        cited = self._cited | self._memory.referred
        self.pieces = tuple(
            p if isinstance(p, str) else replace(p, document=numbered(p.document, cited)) for p in pieces
        )
        self.has_exercises = bool(self._exercises or source.exercises)
        lines = [block.place.line for block in source.blocks if block.request.exercise and not block.hidden]
        self.hand_written = tuple(k + sum(line < at for line in lines) for k, at in enumerate(source.exercises, 1))

    def _insert(self, block: Block) -> Insert | str:
        with placed(block.place):
            label = f"{self._options.label}-{len(self._models) + 1}"
            options = self._options.updated(**{"label": label} | block.request.options)
            if options.label in self._models:
                raise ExportError(f"an earlier block has the label {options.label}")
            self._models[options.label] = model = self._model(block)
            if block.hidden:
                return ""
            page = self._document(block, model, options)
        level = (block.level + 1 if block.level else self._source.top) + block.request.title
        level = RUN_IN if block.nested else min(level, RUN_IN)
        return Insert(page, options, level, block.request.title, block.prefix)

    def _model(self, block: Block) -> _Model:
        """The earlier goals stand only where the block adds nothing that would have goals of its own."""
        request = block.request
        if request.continues is None:
            return _Model(block.model, request)
        if not (earlier := self._models.get(request.continues or [*self._models, ""][len(self._models) - 1])):
            named = f" with the label {request.continues}" if request.continues else ""
            raise SymestError(f"there is no earlier block{named} to continue")
        statements = re.sub("#.*", "", block.model)
        asks = _GOALS.search(statements) or _NEW_QUESTION.search(statements)
        text = _GOALS.sub("", earlier.text) if asks else earlier.text
        table = request if request.data else earlier.table
        goals = () if _GOALS.search(statements) else earlier.goals
        return _Model(f"{text.rstrip()}\n{block.model}", table, earlier.opening, goals)

    def _solved(self, block: Block, model: _Model, options: Options) -> tuple[Hashable, Problem, Transcript]:
        table, place = model.table, block.place
        file, reading = self._folder / table.data, (table.columns, table.encoding, table.decimal)
        key = (model.text, table.data and read_bytes(file), str((file, reading, options.notation, options.timeout)))
        inherited = model.text.count("\n") - block.model.count("\n")

        def solve() -> tuple[Problem, Transcript]:
            data = read_table(file, *reading) if table.data else None
            try:
                return solved(model.text, data, options, place.file, place.line + 1 - inherited)
            except SymestError as error:
                if inherited and error.place.file == place.file and error.place.line <= place.line:
                    raise type(error)(error.message, replace(error.place, line=place.line)) from None
                raise

        return key, *self._store.get(key, solve)

    def _document(self, block: Block, model: _Model, options: Options) -> Document:
        request = block.request
        key, problem, transcript = self._solved(block, model, options)
        prose = Prose(options, transcript)
        undecided = [result.reason for result in transcript.results.values() if result.status == "undecided"]
        if faults := [cause for cause in (*transcript.warnings, *undecided) if cause and cause.key in FAULTS]:
            raise ExportError(f"this block cannot be built. {prose.plain(faults[0])}")
        self.warnings += [
            f"{block.place}: {prose.plain(warning)}" for warning in (*transcript.warnings, *undecided[:1])
        ]

        opening = [entry for entry in entries(transcript, options) if entry.part == "model"]
        said, model.opening = model.opening, opening
        settled, model.goals = model.goals, problem.goals
        transcript = self._announced(problem, transcript)
        if request.continues is not None:
            transcript = replace(transcript, source=_GOALS.sub("", block.model).strip())
        # An exercise is solved without the others, unless it continues one. One that adds nothing is a repetition.
        alone = request.exercise and request.continues is None or not block.model.strip()
        memory = Recollection(self._memory, repr(problem.samples), said, recalls=not alone)
        if not request.exercise:
            return self._worked(key, block, transcript, prose, memory)

        self._exercises += 1
        number = self._exercises + sum(line < block.place.line for line in self._source.exercises)
        is_next = block.request.continues in ("", *[*self._models][-2:-1])
        exercise = Exercise(problem, transcript, prose, said or [], settled, restates=not is_next)
        question = exercise.question(number, model.table.data, request.hints, hinting=not self._solutions)
        if not self._solutions:
            return Document(prose(transcript.title), (question,))
        return exercise.answer(question, self._worked(key, block, transcript, prose, replace(memory, opening=opening)))

    def _worked(
        self, key: Hashable, block: Block, transcript: Transcript, prose: Prose, memory: Recollection
    ) -> Document:
        """Figures that the whole lecture asks for are drawn where there are any; a block that asks for one insists."""
        insists = "figures" in block.request.options or "figure" in prose.options.parts
        decided = all(result.status != "undecided" for result in transcript.results.values())
        if not transcript.plots and not (insists and decided):
            return document(transcript, prose, (), self._cited, memory)
        drawing = (key, prose.options, self._format, self._target)
        figures, files = self._store.get(drawing, lambda: drawn(transcript, prose, self._format, self._target))
        self.figures |= files
        return document(transcript, prose, figures, self._cited, memory)

    def _announced(self, problem: Problem, transcript: Transcript) -> Transcript:
        """With a sentence that says so, where the letter for the sample size is not that of the block before."""
        sizes = [span.size for sample in problem.samples for span in sample.spans if isinstance(span.size, Name)]
        if not sizes or not transcript.sections or transcript.sections[0].part != "model":
            return transcript
        before, self._size = self._size or self._options.size, sizes[0].text
        if not before or before in (size.text for size in sizes):
            return transcript
        said = Paragraph((sentence("document.size", size=sizes[0], before=replace(sizes[0], text=before)),))
        opening, *rest = transcript.sections
        return replace(transcript, sections=(replace(opening, blocks=(*opening.blocks, said)), *rest))
