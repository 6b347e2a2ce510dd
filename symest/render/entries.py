"""A transcript as one list of blocks, each with its section and the labels by which it can be cited."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from ..derivation import Block, Paragraph, Phrase, Section, Sentence, Step, Transcript
from ..formula.tree import Formula
from ..frozen import frozen
from .options import Options

# The parts that make one idea: a frame of the slides, a paragraph in brief, a part of an exercise.
STAGES = {
    "likelihood": "prior density likelihood statistics log-likelihood splitting",
    "maximum": "score first-order second-order end-points boundary monotonicity constraint estimating numerical "
    "existence data reduction estimate",
    "posterior": "bayes evidence square posterior scale marginal",
    "estimates": "map mmse variance",
    "information": "fisher cramer-rao standard-error",
    "moments": "moments moment-equations",
    "linear": "two-moments blue lmmse",
}
_STAGE = {part: stage for stage, parts in STAGES.items() for part in parts.split()}


@frozen
class Entry:
    """`place` is the block's position in the transcript, and `anchor` the label of its section.

    A display has `labels`, and is numbered if one of them is cited. What the author cites is `needed`.
    """

    block: Block
    section: Section
    place: int
    anchor: str
    labels: tuple[str, ...] = ()
    needed: bool = False

    @property
    def part(self) -> str:
        return self.section.part

    @property
    def stage(self) -> str:
        return _STAGE.get(self.part, self.anchor)

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        block = self.block
        return block.reason if isinstance(block, Step) else block.sentences if isinstance(block, Paragraph) else ()

    @property
    def displayed(self) -> tuple[Formula, ...]:
        return self.block.formulas if isinstance(self.block, Step) else ()

    def formulas(self) -> Iterator[Formula]:
        """In its sentences and cells too."""
        block = self.block
        cells = () if isinstance(block, Step | Paragraph) else (block.header, block.rows)
        return formulas_in((self.sentences, self.displayed, cells))

    def saying(self, sentences: tuple[Sentence, ...]) -> Entry:
        if isinstance(self.block, Step):
            return replace(self, block=replace(self.block, reason=sentences))
        return replace(self, block=Paragraph(sentences)) if isinstance(self.block, Paragraph) else self

    def showing(self, *formulas: Formula) -> Entry:
        return replace(self, block=replace(self.block, formulas=formulas)) if isinstance(self.block, Step) else self

    def says(self, *keys: str) -> bool:
        return any(said.key in keys for said in self.sentences)

    def is_among(self, parts: Collection[str]) -> bool:
        return self.part in parts or (self.section.heading is not None and "steps" in parts)


def is_aim(said: Sentence) -> bool:
    """Whether it only says what is to come. Some aims also state a part of the problem, such as its hypothesis."""
    topic, _, goal = said.key.partition(".aim_")
    return topic == "opening" and goal not in ("", "test", "classify", "interval", "bayes")


def formulas_in(phrase: Phrase) -> Iterator[Formula]:
    if isinstance(phrase, Formula):
        yield phrase
    elif isinstance(phrase, Sentence | tuple):
        for item in phrase.slots.values() if isinstance(phrase, Sentence) else phrase:
            yield from formulas_in(item)


def entries(transcript: Transcript, options: Options, cited: Collection[str] = ()) -> list[Entry]:
    """The second display of the part `score` is `eq-NAME-score-2`, and its last one is also `eq-NAME-score`.

    Where no heading is shown, the label of a section goes to its last display.
    """
    name, found = options.label, list[Entry]()
    totals = Counter(section.part for section in transcript.sections for b in section.blocks if isinstance(b, Step))
    sections, displays = Counter[str](), Counter[str]()
    for section in transcript.sections:
        sections[part := section.part] += 1
        anchor = f"{name}:{part}" + f"-{sections[part]}" * (sections[part] > 1)
        last = max((k for k, block in enumerate(section.blocks) if isinstance(block, Step)), default=None)
        for k, block in enumerate(section.blocks):
            labels = []
            if isinstance(block, Step):
                displays[part] += 1
                labels = [
                    f"eq-{name}-{part}-{displays[part]}",
                    *[f"eq-{name}-{part}"] * (displays[part] == totals[part]),
                ]
                labels += sorted(label for label in cited if ":" in label and label.replace(":", "-") in labels)
                labels += [anchor] * (k == last and options.detail in ("brief", "result"))
            whole_section = anchor in cited and (last is None or options.detail in ("", "full"))
            needed = whole_section or any(label in cited for label in labels)
            found.append(Entry(block, section, len(found), anchor, tuple(labels), needed))
    return found
