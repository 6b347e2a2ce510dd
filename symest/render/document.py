"""A transcript in one language, with its formulas in LaTeX: what every template is given."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from .. import derivation
from ..derivation import Phrase, Transcript, sentence
from ..errors import ExportError
from ..formula.tree import Formula
from . import spans
from .prose import Prose


@dataclass(frozen=True)
class Paragraph:
    """`lead` is a word or two in bold before the text."""

    text: str
    lead: str = ""
    kind = "paragraph"


@dataclass(frozen=True)
class Step:
    text: str
    formulas: tuple[str, ...]
    check: str
    stop: str = ""
    kind = "step"


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    kind = "table"


@dataclass(frozen=True)
class Figure:
    caption: str
    path: str
    kind = "figure"


@dataclass(frozen=True)
class Source:
    """The model, as it was declared."""

    text: str
    kind = "source"


Block = Paragraph | Step | Table | Figure | Source


@dataclass(frozen=True)
class Section:
    """A section with no heading goes on from the text before it. `number` is 0 where there is none."""

    label: str
    heading: str
    number: int
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    title: str
    sections: tuple[Section, ...]


def document(transcript: Transcript, prose: Prose, figures: tuple[Figure, ...] = ()) -> Document:
    """The parts that the options ask for. The figures come last, and a part that is shown alone has no heading."""
    wanted, prefix = prose.options.parts, prose.options.label
    parts = list(dict.fromkeys(["source", *(section.part for section in transcript.sections), "steps", "figure"]))
    stops = dict.fromkeys(prose(r.reason) for r in transcript.results.values() if r.status == "undecided")
    if unknown := [part for part in wanted if part not in parts and not (part == "result" and stops)]:
        cause = "".join(f". It stopped early: {spans.plain(stop)}" for stop in [*stops][:1])
        raise ExportError(f"this derivation has no part {unknown[0]!r}; its parts are {', '.join(parts)}{cause}")
    chosen = [s for s in transcript.sections if not wanted or s.part in wanted or (s.heading and "steps" in wanted)]

    opening: list[Block] = [Source(spans.literal(transcript.source))] if not wanted or "source" in wanted else []
    opening += [Paragraph(prose(warning), prose(sentence("document.warning"))) for warning in transcript.warnings]
    sections = [Section(f"{prefix}:source", "", 0, tuple(opening))]
    seen: Counter[str] = Counter()
    for section in chosen:
        seen[section.part] += 1
        label = f"{prefix}:{section.part}" + (f"-{seen[section.part]}" if seen[section.part] > 1 else "")
        heading = prose(section.heading) if len(chosen) > 1 else ""
        number = 1 + max(earlier.number for earlier in sections) if heading and section.numbered else 0
        blocks = [shown for block in section.blocks for shown in _blocks(block, prose)]
        sections.append(Section(label, heading, number, _punctuated(blocks)))
    said = " ".join(block.text for section in sections for block in section.blocks if isinstance(block, Paragraph))
    if "result" in wanted and (untold := [stop for stop in stops if stop not in said]):
        why = Paragraph(" ".join([prose(sentence("page.stopped")), *untold]))
        sections.append(Section(f"{prefix}:stopped", "", 0, (why,)))
    sections.append(Section(f"{prefix}:figure", "", 0, figures))
    return Document(prose(transcript.title), tuple(section for section in sections if section.blocks))


def _blocks(block: derivation.Block, prose: Prose) -> list[Block]:
    if isinstance(block, derivation.Paragraph):
        return [Paragraph(prose(*block.sentences))]
    if isinstance(block, derivation.Step):
        return [Step(prose(*block.reason), tuple(map(prose.latex, block.formulas)), block.check)]
    header, *rows = [tuple(map(prose, row)) for row in (block.header, *block.rows)]
    if any("\\\\" in run for row in rows for cell in row for kind, run in spans.spans(cell) if kind == "math"):
        return [_unfolded(header, row, prose) for row in block.rows]
    return [Table(header, tuple(tuple(map(_full_size, row)) for row in rows))]


def _unfolded(header: tuple[str, ...], row: tuple[Phrase, ...], prose: Prose) -> Step | Paragraph:
    """A row as a line of text over a display, since a formula of several lines cannot stand in a Markdown table."""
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
            blocks[k] = replace(block, stop=("," if goes_on else ".") * running)
        else:
            running = False
    return tuple(blocks)
