"""A transcript in one language, with its formulas in LaTeX: what every template is given."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from .. import derivation
from ..derivation import Transcript, sentence
from ..errors import ExportError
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
    if unknown := [part for part in wanted if part not in parts]:
        raise ExportError(f"this derivation has no part {unknown[0]!r}; its parts are {', '.join(parts)}")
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
        sections.append(
            Section(label, heading, number, _punctuated([_block(block, prose) for block in section.blocks]))
        )
    sections.append(Section(f"{prefix}:figure", "", 0, figures))
    return Document(prose(transcript.title), tuple(section for section in sections if section.blocks))


def _block(block: derivation.Block, prose: Prose) -> Block:
    if isinstance(block, derivation.Paragraph):
        return Paragraph(prose(*block.sentences))
    if isinstance(block, derivation.Table):
        return Table(tuple(map(prose, block.header)), tuple(tuple(map(prose, row)) for row in block.rows))
    return Step(prose(*block.reason), tuple(map(prose.latex, block.formulas)), block.check)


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
