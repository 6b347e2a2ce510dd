"""A transcript in one language, with its formulas in LaTeX: what every template is given."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING

from .. import derivation
from ..derivation import Phrase, Sentence, Transcript, sentence
from ..errors import ExportError
from ..formula.atoms import atoms
from ..formula.breaking import ems
from ..formula.tree import Formula
from ..frozen import frozen
from . import spans
from .entries import STAGES, Entry
from .prose import Prose
from .views import view

if TYPE_CHECKING:
    from .views.memory import Recollection

FRAME_LINES, LINE_LENGTH = 15.6, 100  # of a slide; the length is in letters
MAX_CELL = 26.0  # ems of a formula in a table
NUMBER_WIDTH = 4.0  # of the number beside a display, in ems


@frozen
class Paragraph:
    """`lead` is a word or two in bold before the text. One that `goes_on` after a display is not indented."""

    text: str
    lead: str = ""
    goes_on: bool = False
    kind = "paragraph"


@frozen
class Step:
    """A display that has `labels` is numbered."""

    text: str
    formulas: tuple[str, ...]
    check: str
    stop: str = ""
    labels: tuple[str, ...] = ()
    lead: str = ""
    goes_on: bool = False
    kind = "step"


@frozen
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    kind = "table"


@frozen
class Figure:
    caption: str
    path: str
    kind = "figure"


@frozen
class Source:
    """The model, as it was declared."""

    text: str
    kind = "source"


Block = Paragraph | Step | Table | Figure | Source


@frozen
class Section:
    """A section with no heading goes on from the text before it. `number` is 0 where there is none.

    One that starts a new `idea` has the title of that, for a frame of the slides.
    """

    label: str
    heading: str
    number: int
    blocks: tuple[Block, ...]
    part: str = ""
    idea: str = ""


@frozen
class Document:
    title: str
    sections: tuple[Section, ...]


def document(
    transcript: Transcript,
    prose: Prose,
    figures: tuple[Figure, ...] = (),
    cited: Collection[str] = (),
    memory: Recollection | None = None,
) -> Document:
    """The parts that the options ask for, with the figures last. Every display has its labels until `numbered`."""
    options, wanted, prefix = prose.options, prose.options.parts, prose.options.label
    parts = list(dict.fromkeys(["source", *(section.part for section in transcript.sections), "steps", "figure"]))
    stops = dict.fromkeys(prose(r.reason) for r in transcript.results.values() if r.status == "undecided")
    if unknown := [part for part in wanted if part not in parts and not (part == "result" and stops)]:
        cause = "".join(f". It stopped early: {spans.plain(stop)}" for stop in [*stops][:1])
        raise ExportError(f"this derivation has no part {unknown[0]!r}; its parts are {', '.join(parts)}{cause}")

    in_full = options.detail in ("", "full")
    listed = transcript.source and ("source" in wanted or in_full and not wanted)
    opening: list[Block] = [Source(spans.literal(transcript.source))] if listed else []
    opening += [Paragraph(prose(warning), prose(sentence("document.warning"))) for warning in transcript.warnings]
    sections = [Section(f"{prefix}:source", "", 0, tuple(opening))]
    sections += _sections(view(transcript, prose, cited, memory), prose, cited)
    said = " ".join(block.text for section in sections for block in section.blocks if isinstance(block, Paragraph))
    if ("result" in wanted or options.detail == "result") and (untold := [s for s in stops if s not in said]):
        why = Paragraph(" ".join([prose(sentence("page.stopped")), *untold]))
        sections.append(Section(f"{prefix}:stopped", "", 0, (why,)))
    sections.append(Section(f"{prefix}:figure", "", 0, figures))
    return Document(prose(transcript.title), tuple(section for section in sections if section.blocks))


def numbered(page: Document, cited: Collection[str] = ()) -> Document:
    """With a number only for each display that is cited. Its first label is one that Quarto takes for an equation's."""

    def kept(block: Block) -> Block:
        if not isinstance(block, Step) or not block.labels:
            return block
        labels = [label for label in block.labels if label in cited]
        own = block.labels[:1] if labels and not labels[0].startswith("eq-") else ()
        return replace(block, labels=(*own, *labels))

    return replace(page, sections=tuple(replace(s, blocks=tuple(map(kept, s.blocks))) for s in page.sections))


def _sections(shown: list[Entry], prose: Prose, cited: Collection[str]) -> Iterator[Section]:
    """A part that is shown alone has no heading. In brief, only one that is cited and has no display keeps its own."""
    in_full, number = prose.options.detail in ("", "full"), 0
    filled = 2.0  # lines of the frame that is open, with a few for the author
    ideas: list[str] = []
    title = ""
    several = len({entry.anchor for entry in shown}) > 1
    labels = {label for entry in shown for label in entry.labels}
    for stage, in_stage in groupby(shown, lambda entry: entry.stage):
        runs = [list(run) for _, run in groupby(in_stage, lambda entry: entry.anchor)]
        idea = _idea(stage, [run[0] for run in runs], prose) if several else ""
        rest = [entry for run in runs for entry in run]
        only_words = all(isinstance(entry.block, derivation.Paragraph) for entry in rest)
        remark = only_words and sum(len(entry.sentences) for entry in rest) < 3
        sets_up = stage == "likelihood" and not in_full and shown[0].part == "model"
        written = blocks(rest, prose) if not in_full else None
        lines = sum(map(_lines, written or ()))
        belongs = rest[0].part == "result" and (len(ideas) < 2 or ideas[-1] == "estimates")  # to the idea before it
        sums_up = written and belongs and filled + lines <= FRAME_LINES
        goes_on = not in_full and rest[0] is shown[0] and not prose.options.parts  # from the author's own words
        if sets_up or remark or sums_up or goes_on or idea == title:  # too little for a frame of its own
            idea = ""
        filled = lines + (0 if idea else filled)
        ideas += [stage] * bool(idea)
        title = idea or title
        for run in runs:
            first, own = run[0], blocks(run, prose)
            headed = several if in_full else first.anchor in cited and first.anchor not in labels
            heading = prose(first.section.heading) if headed else ""
            number += bool(heading and first.section.numbered)
            if written is not None:  # a sentence may run on from one section into the next
                own, written = written[: len(own)], written[len(own) :]
            yield Section(
                first.anchor, heading, number if heading and first.section.numbered else 0, own, first.part, idea
            )
            idea = ""


def _lines(block: Block) -> float:
    """Roughly, on a slide."""
    if isinstance(block, Table):
        return 2.5 + sum(2.3 if r"frac" in "".join(row) else 1.4 for row in block.rows)
    if not isinstance(block, Step | Paragraph):
        return FRAME_LINES
    words = ceil(len(spans.rewritten(block.text, lambda latex: "x" * round(2 * ems(atoms(latex))))) / LINE_LENGTH) + 0.4
    if isinstance(block, Paragraph):
        return words
    return words + 2.6 * ceil(sum(ems(atoms(latex)) + 2 for latex in block.formulas) / (LINE_LENGTH / 2.5))


def _idea(stage: str, sections: list[Entry], prose: Prose) -> str:
    parts = {entry.part for entry in sections}
    if stage in STAGES and (len(sections) > 1 or stage == "maximum"):
        return prose(Sentence(f"document.idea_{stage}", {"prior": "prior" in parts}))
    return prose(sections[0].section.heading)


def blocks(shown: list[Entry], prose: Prose) -> tuple[Block, ...]:
    written = ((entry, block) for entry in shown for block in _blocks(entry.block, prose))
    return _punctuated([replace(b, labels=entry.labels) if isinstance(b, Step) else b for entry, b in written])


def _blocks(block: derivation.Block, prose: Prose) -> list[Block]:
    if isinstance(block, derivation.Paragraph):
        return [Paragraph(prose(*block.sentences))]
    if isinstance(block, derivation.Step):
        return [Step(prose(*block.reason), tuple(map(prose.latex, block.formulas)), block.check)]
    header, *rows = [tuple(map(prose, row)) for row in (block.header, *block.rows)]
    formulas = [run for row in rows for cell in row for kind, run in spans.spans(cell) if kind == "math"]
    if any("\\\\" in latex or len(latex) > 80 and ems(atoms(latex)) > MAX_CELL for latex in formulas):
        return [_unfolded(header, row, prose) for row in block.rows]
    return [Table(header, tuple(tuple(map(_full_size, row)) for row in rows))]


def _unfolded(header: tuple[str, ...], row: tuple[Phrase, ...], prose: Prose) -> Step | Paragraph:
    """A row as a line of text over a display, for a formula that is too wide for a cell or has several lines."""
    first, *rest = zip(header, row)
    formulas = [(head, cell) for head, cell in rest if isinstance(cell, Formula)]
    words = [prose(cell) for _, cell in rest if not isinstance(cell, Formula)]
    words += [head for head, _ in formulas if len(formulas) > 1]
    text = prose(first[1]) + (f" ({'; '.join(filter(None, words))})" if any(words) else "")
    return Step(f"{text}:", tuple(prose.latex(cell) for _, cell in formulas), "given") if formulas else Paragraph(text)


def _full_size(cell: str) -> str:
    """In a line of text, a fraction is set in the type of a subscript."""
    return spans.rewritten(cell, lambda latex: latex.replace(r"\frac", r"\dfrac"))


def _punctuated(blocks: list[Block]) -> tuple[Block, ...]:
    """A sentence that runs into a display ends there, unless another display or a small letter carries it on."""
    running = False
    for k, (block, following) in enumerate(zip(blocks, [*blocks[1:], None])):
        if isinstance(block, Step):
            running = not block.text.endswith((".", ":", "?")) if block.text else running
            goes_on = isinstance(following, Step | Paragraph) and (following.text[:1] or "x").islower()
            running |= goes_on and bool(getattr(following, "text", ""))
            blocks[k] = replace(block, stop=("," if goes_on else ".") * running)
        else:
            running = False
        if k and isinstance(blocks[k - 1], Step) and isinstance(own := blocks[k], Step | Paragraph) and own.text:
            blocks[k] = replace(own, goes_on=True)
    return tuple(blocks)
