"""A document as lines of formulas, each with its place in the argument."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...frozen import frozen
from . import cues
from .find import Passage
from .items import Item, Row, spelling
from .layout import Side, Statement, statements
from .reader import readings
from .tokens import Unreadable
from .vocabulary import Usage, survey, usage


@dataclass(eq=False)
class Section:
    """The lines under one heading. A `topic` lasts until a new example, theorem or chapter begins."""

    topic: int
    title: str
    usage: Usage
    fellows: list[Line]  # the lines of the whole topic
    lines: list[Line] = field(default_factory=list)
    _said: dict[str, bool] = field(default_factory=dict)

    def topic_says(self, subject: str) -> bool:
        if subject not in self._said:
            near = [line for line in self.fellows if abs(line.position - self.lines[0].position) < 200] + self.lines
            prose = (f"{line.prose} {line.statement.lead} {line.members[-1].note}" for line in near)
            self._said[subject] = cues.mentions(subject, " ".join(prose))
        return self._said[subject]


@dataclass(eq=False)
class Member:
    """One side of a chain. Its readings are kept with the likeliest first; if there is none, `problem` says why."""

    side: Side
    readings: list[Formula]
    problem: str = ""

    @property
    def formula(self) -> Formula | None:
        return self.readings[0] if self.readings else None

    @property
    def sign(self) -> str:
        return self.side.sign.text if self.side.sign else ""

    @property
    def note(self) -> str:
        """What is written over the sign, unless it only cites an equation."""
        written = spelling(self.side.sign.sup) if self.side.sign else ""
        return "" if "cited" in written or written.strip("()").isdigit() else written

    @property
    def number(self) -> int:
        """The line of the file on which it starts."""
        first = self.side.sign or (self.side.items[0] if self.side.items else None)
        return self.side.passage.line_at(first.start if first else 0)

    def prefer(self, reading: Formula) -> None:
        self.readings.sort(key=lambda other: other != reading)


@dataclass(eq=False)
class Line:
    """A statement. `prose` is the text since the line before, and `sentence` the one that leads up to it."""

    position: int
    statement: Statement
    section: Section
    members: list[Member]
    prose: str
    sentence: str
    claimed: bool  # it stands in a theorem whose proof follows

    @property
    def inline(self) -> bool:
        return self.statement.passage.kind == "inline"

    @property
    def is_case(self) -> bool:
        """Whether it is one case among others: a hypothesis, or in the text after `if`, or in a table."""
        return self.statement.hypothesis or (self.inline and cues.opens_a_case(self.sentence))

    @property
    def previous(self) -> Line | None:
        """The line before it in its section."""
        place = self.position - self.section.lines[0].position
        return self.section.lines[place - 1] if place else None

    @property
    def formulas(self) -> list[Formula]:
        return [member.formula for member in self.members if member.formula is not None]

    def links(self) -> Iterator[tuple[Formula, str, Formula]]:
        for left, right in zip(self.members, self.members[1:]):
            if left.formula is not None and right.formula is not None:
                yield left.formula, right.sign, right.formula


@frozen
class _Placed:
    statement: Statement
    prose: str
    section: tuple[int, int, str]  # its number, its topic and its title
    role: str | None


def read(passages: list[Passage]) -> list[Line]:
    found = statements(passages)
    vocabulary, placed = survey(found), list(_placed(found))
    proved = {place.section[1] for place in placed if place.role == "proof"}
    lines: list[Line] = []
    topics: dict[int, list[Line]] = {}
    used, sentence = None, ""
    for (_, topic, title), group in groupby(placed, lambda place: place.section):
        places = list(group)
        used = usage([place.statement for place in places], vocabulary, used)
        section = Section(topic, title, used, topics.setdefault(topic, []))
        for place in places:
            statement, claimed = place.statement, place.role == "theorem" and topic in proved
            sentence = cues.last_sentence(f"{sentence} {place.prose}")
            members, said = _members(statement, used), f"{sentence} {statement.lead}"
            lines.append(Line(len(lines), statement, section, members, place.prose, said, claimed))
            section.lines.append(lines[-1])
            section.fellows.append(lines[-1])
            sentence = f"{sentence} _" if lines[-1].inline else ""
    return lines


def _placed(found: list[Statement]) -> Iterator[_Placed]:
    section, topic, title, role, seen = 0, 0, "", None, set()
    for statement in found:
        fresh = id(statement.passage) not in seen
        seen.add(id(statement.passage))
        prose = statement.passage.before if fresh else ""
        heading, afresh = cues.heading(prose), cues.starts_afresh(prose)
        if heading or afresh:
            section, title, role = section + 1, heading[1] if heading else "", role if not afresh else None
            topic += afresh or bool(heading and cues.starts_afresh(heading[1]))
        role = cues.role(prose) or (None if heading else role)
        yield _Placed(statement, prose, (section, topic, title), role)


def _as_density(row: Row) -> Row:
    """`θ | y`, on the left of `~`, is read as `p(θ | y)`."""
    is_conditional = any(item.marks("|", "given") for item in row)
    return (Item("letter", "p"), Item("group", "( )", parts=(row,))) if is_conditional else row


def _members(statement: Statement, used: Usage) -> list[Member]:
    members: list[Member] = []
    variable: Name | None = None
    for side, following in zip(statement.sides, [*statement.sides[1:], None]):
        is_drawn = following is not None and following.sign is not None and following.sign.text == "sim"
        try:
            row = _as_density(side.items) if is_drawn else side.items
            members.append(Member(side, list(readings(row, used, variable))))
        except Unreadable as error:
            members.append(Member(side, [], str(error)))
        except RecursionError:
            members.append(Member(side, [], "it is nested too deeply"))
        for node in members[-1].readings[0].walk() if members[-1].readings else ():
            variable = node.variable if isinstance(node, t.Integral) else variable
    return members
