"""What is known as the reading of a document goes on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...formula.context import Variable
from ..meaning import evidence
from ..meaning.definitions import Glossary
from ..meaning.ranges import Ranges
from ..reading.cues import DISPLAY
from ..reading.document import Line, Member, Section
from ..report import Finding
from .equations import Equation, equation


class Argument:
    """`equations` are those that are no identities, by topic. The sides from a slip to its chain's end are tainted."""

    def __init__(self, lines: list[Line], starting: Sequence[Variable] = ()) -> None:
        self.lines = lines
        self.glossary, self.ranges = Glossary(lines), Ranges(lines, starting)
        self.equations: dict[int, list[Equation]] = defaultdict(list)
        self.faulty: set[Member] = set()
        self.tainted: set[Member] = set()
        self.verified: set[Member] = set()
        self.solved = self.glossary.solved
        self.evidence: dict[Section, evidence.Evidence] = {}
        known = evidence.starting(starting)
        for section in dict.fromkeys(line.section for line in lines):
            known = self.evidence[section] = evidence.gather(section, known)

    def record(self, line: Line, place: int, finding: Finding) -> None:
        if finding.holds:
            self.verified.add(line.members[place])
        elif finding.verdict == "wrong":
            self.faulty.add(line.members[place])
            self.tainted.update(line.members[place:])

    def conclude(self, line: Line) -> None:
        """Keeps the line as an equation, unless it was an identity."""
        found = None if line.claimed or line.is_case or line.statement.aside else equation(line, self.verified)
        if line.statement.implied and self.verified.issuperset(line.members[1:]):
            self.solved.add(line)
        if found and (found.by or line in self.solved or not self.verified.issuperset(line.members[1:])):
            self.equations[line.section.topic].append(found)

    def lines_since(self, earlier: Line, line: Line) -> list[Line]:
        first, last = sorted((earlier.position, line.position))
        return self.lines[first + 1 : last + 1]

    def displays_between(self, earlier: Line, line: Line) -> int:
        between = self.lines_since(earlier, line)[:-1]
        return sum(len(one.members) > 1 and not (one.inline or one.statement.aside) for one in between)

    def prose_since(self, earlier: Line, line: Line) -> str:
        between = self.lines_since(earlier, line)
        passages = [one.statement.passage for one in between]
        marks = ["" if passage.kind == "inline" or passage is passages[-1] else DISPLAY for passage in passages]
        return " ".join(f"{one.prose} {one.statement.lead}{mark}" for one, mark in zip(between, marks))
