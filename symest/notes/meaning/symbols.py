"""What the symbols of a section are: one meaning for each, decided once from all that the section shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...formula import tree as t
from ...formula.tree import Formula
from ..names import name_of, parts
from ..reading import cues
from ..reading.document import Line, Section
from .evidence import Evidence
from .ranges import probabilities, whole_numbers


@dataclass
class Symbols:
    """`worded` has the mean and the variance that the prose gives, as in "with mean μ"."""

    evidence: Evidence
    random: set[str] = field(default_factory=set)
    constant: set[str] = field(default_factory=set)
    chances: set[str] = field(default_factory=set)
    worded: dict[str, Formula] = field(default_factory=dict)


def symbols_of(section: Section, evidence: Evidence, earlier: Symbols | None) -> Symbols:
    found = Symbols(evidence, set(earlier.random) if earlier else set())
    is_begun = False
    for line in section.lines:
        found.random.update(_random(line))
        if any(parts(t.Moment, *line.formulas)):
            is_begun |= not line.inline  # after that, the words may be about what was worked out
            found.constant.update(*(t.free_names(outside_moments(side)) for side in line.formulas[1:]))
        if line.inline and line.formulas and not is_begun and (moment := cues.moment_word(line.prose)):
            found.worded.setdefault(moment, line.formulas[0])
    found.constant -= found.random
    found.chances.update(probabilities([side for line in section.lines for side in line.formulas]))
    return found


def _random(line: Line) -> Iterator[str]:
    """What has a law, or is the only letter in an expectation."""
    for left, sign, _ in line.links():
        drawn = left.arguments if isinstance(left, t.Apply) else getattr(left, "items", (left,))
        yield from (name.text for name in map(name_of, drawn) if name and sign == "sim")
    for node in parts(t.Moment, *line.formulas):
        for argument in node.arguments:
            letters = t.free_names(argument) - whole_numbers([argument]).keys()
            yield from letters if len(letters) == 1 else ()


def outside_moments(formula: Formula) -> Formula:
    return t.number(1) if isinstance(formula, t.Moment) else formula.map(outside_moments)
