"""A document as lines of formulas, each with its place in the argument."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, takewhile
from typing import NamedTuple

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import as_name, name_of, parts
from . import cues
from .calculus import MINUS
from .find import Passage
from .layout import Side, Statement, statements
from .lexicon import MOMENTS, NORMS, WORDS
from .prose import told
from .reader import readings
from .syntax import UNBRACED
from .tokens import Item, Row, Unreadable, rows_in, spelling
from .vocabulary import Usage, stem, survey, usage

_IID = re.compile(r"i\.?i\.?d|ind(ep)?\b", re.I)
_WORDS = re.compile(r"(?<![\\\w])[^\W\d_][\w. -]+|^\d+$")  # in a formula, as against its commands
LONG_TOPIC = 150  # statements, after which any heading starts a new topic


@dataclass(eq=False)
class Section:
    """The lines under one heading. Its topic lasts until a new example or theorem begins."""

    title: str
    usage: Usage
    fellows: list[Line]  # the lines of the whole topic
    lines: list[Line] = field(default_factory=list)
    _said: dict[str, list[list[Name]]] = field(default_factory=dict)

    def says(self, subject: str) -> list[list[Name]]:
        """For each clause that touches on the subject, up to the end of this section, the letters that it names."""
        if subject not in self._said:
            self._said[subject] = [named for words, named in self._sentences if cues.mentions(subject, words)]
        return self._said[subject]

    @cached_property
    def _sentences(self) -> list[tuple[str, list[Name]]]:
        found: list[tuple[str, list[Name]]] = [("", [])]
        for line in self.fellows[: self.lines[-1].position + 1]:
            first, *others = cues.sentences(line.prose)
            found[-1:] = [(f"{found[-1][0]} {first}", found[-1][1]), *((words, []) for words in others)]
            passage = line.statement.passage
            found += [("", [])] * cues.parts_clauses(f"{found[-1][0]} _ {passage.after[:12]}")
            subjects = [x for side in line.formulas[: line.inline] for x in getattr(side, "items", [side])]
            words = " ".join([found[-1][0], *_WORDS.findall(passage.tex)])
            if pair := _independent(line.members[0].side.items):
                words, subjects = f"{words} independent", list(pair)
            found[-1] = words, [*found[-1][1], *filter(None, map(name_of, subjects))]
        last = cues.sentences(self.lines[-1].statement.passage.after[:200])
        found[-1:] = [(found[-1][0] + last[0], found[-1][1]), *((words, []) for words in last[1:])]
        return [(words, named) for words, named in found if not cues.asks(words)]


@dataclass(eq=False)
class Member:
    """One side of a chain. Its readings are kept with the likeliest first; if there is none, `problem` says why."""

    side: Side
    readings: list[Formula]
    problem: str = ""
    variable: Name | None = None  # of the last integral or derivative before it

    @property
    def formula(self) -> Formula | None:
        return self.readings[0] if self.readings else None

    @property
    def sign(self) -> str:
        return self.side.sign.text if self.side.sign else ""

    @property
    def labels(self) -> list[str]:
        """The subscripts that its readings leave out: the θ of `E_θ`, and the F of a norm."""
        items = (item for row in rows_in(self.side.items) for item in row if item.sub)
        labelled = (x for x in items if stem(x) in (*MOMENTS, r"\langle \rangle", r"\lVert \rVert"))
        labelled = (x for x in labelled if x.text != r"\lVert \rVert" or spelling(x.sub) not in NORMS)
        found = (spelling(item.sub) for item in labelled)
        return sorted(label for label in found if re.fullmatch(r"(?![pqPQ](?![a-z]))[\w:]+", label))

    @property
    def has_unknown_command(self) -> bool:
        """Whether one is read as a factor, though it may be an operator."""
        pairs = (pair for row in rows_in(self.side.items) for pair in zip(row, row[1:]))
        words = (x.text for x, after in pairs if x.kind == "word" and after.kind not in ("group", "mark", "sign"))
        return any(word not in WORDS and f"\\{word}" in self.side.latex for word in words)

    @property
    def misprint(self) -> str:
        """Why nobody could read it. A bracket may be closed in another row, or in the sentence round the maths."""
        texts = self.side.latex, self.side.passage.tex
        is_unpaired = all(sum(map(text.count, "([")) != sum(map(text.count, ")]")) for text in texts)
        if self.problem and is_unpaired and self.side.passage.kind != "inline":
            return "it has a bracket too many, or one too few"
        return self.problem * (self.problem in (UNBRACED, MINUS))

    @property
    def note(self) -> str:
        """What is written at the sign, unless it only cites an equation. A label such as (a) promises a reason."""
        written = spelling(self.side.sign.sup or self.side.sign.sub) if self.side.sign else ""
        return "" if "cited" in written or re.fullmatch(r"\(?\d+\)?", written) else written

    @property
    def number(self) -> int:
        """The line of the file on which it starts."""
        first = self.side.sign or (self.side.items[0] if self.side.items else None)
        return self.side.passage.line_at(first.start if first else 0)

    def prefer(self, reading: Formula) -> None:
        """A side has one meaning: the reading under which a step held is the one for the next step."""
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
        """Whether it is one case among others: a hypothesis, after an `if`, or in a table."""
        words = self.sentence if self.inline else self.statement.lead * self.statement.aside
        return self.statement.hypothesis or cues.opens_a_case(words)

    @property
    def has_condition(self) -> bool:
        """Whether words beside it, such as `if k = 0`, make it hold in some case only."""
        after = self.statement.passage.after.replace("only", "").split()[:1]
        said = " ".join([*(member.side.remark for member in self.members), self.statement.lead, *after])
        return bool(re.search(r"\b(if|when|otherwise|under|si)\b", said))

    @cached_property
    def after(self) -> str:
        """The rest of its sentence, as far as the next formula."""
        return cues.first_sentence(self.statement.passage.after)

    @cached_property
    def size(self) -> Line | None:
        """The n × n of "A and B are n × n matrices", for A and for B."""
        last = self._listed.position
        later = self.section.fellows[last + 1 : last + 2] if self.inline and not self.members[1:] else []
        sizes = (x for x in later if cues.has_a_size(f"{x.prose}_{x.statement.passage.after}"))
        return next((x for x in sizes if len(x.formulas) == 1), None)

    @property
    def description(self) -> str:
        """The words after it, or after the list that it opens, with any size left out."""
        last = self._listed if re.match(r"\s*(are|be)\b", self._listed.statement.passage.after) else self
        return f"is {self.size.statement.passage.after}" if self.size else last.statement.passage.after * self.inline

    @cached_property
    def _listed(self) -> Line:
        """The last of "A, B and C"."""
        later = self.section.fellows[self.position + 1 : self.position + 3] if not self.members[1:] else []
        return [self, *takewhile(lambda x: x.inline and x.prose.strip() in ("and", ","), later)][-1]

    @cached_property
    def beside(self) -> list[Line]:
        """What follows it to say where it holds: in its row, or after a word such as `for`."""
        after = self.section.fellows[self.position + 1 : self.position + 6]
        rest = takewhile(lambda x: x.inline and not (cues.ends_sentence(x.prose) or x.prose.istitle()), after)
        joined = list(takewhile(lambda x: cues.restricts(x.prose) or cues.joins(x.prose), rest))
        return joined or [other for other in after if other.statement in self.statement.conditions]

    @property
    def relation(self) -> t.Relation | None:
        is_whole = 1 < len(self.formulas) == len(self.members)
        return t.Relation(tuple(self.formulas), tuple(side.sign for side in self.members[1:])) if is_whole else None

    @cached_property
    def hypothesis(self) -> Formula | None:
        """The H₀ or H₁ that follows it after `under`, or else that its sentence has named so far."""
        lines, k = self.section.fellows, self.position
        near = [line for line in lines[k + 1 : k + 2] if line.prose.strip() in ("under", "bajo")]
        while k and lines[k - 1].inline and not cues.ends_sentence(lines[k].prose) and self.position - k < 12:
            near.append(lines[k := k - 1])
        named = (as_name(formula) for line in near for formula in line.formulas[:1])
        return next((name for name in named if name and re.fullmatch(r"(cal:)?H_\w", name.text)), None)

    @property
    def varied(self) -> Name | None:
        """The letter of "with respect to x" or "as a function of x", if this line is that letter."""
        name = self.members[0].formula
        name = name.base if isinstance(name, t.Pow) else name
        return name if isinstance(name, Name) and not self.members[1:] and cues.varies(self.prose) else None

    @property
    def formulas(self) -> list[Formula]:
        return [member.formula for member in self.members if member.formula is not None]

    def links(self) -> Iterator[tuple[Formula, str, Formula]]:
        for left, right in zip(self.members, self.members[1:]):
            if left.formula is not None and right.formula is not None:
                yield left.formula, right.sign, right.formula
        if self.told:
            yield self.told[0], "sim", self.told[1]

    @cached_property
    def told(self) -> tuple[Formula, t.Apply] | None:
        return told(self)


class _Placed(NamedTuple):
    statement: Statement
    prose: str
    section: tuple[int, int, str]  # its number, its topic and its title
    role: str | None


class Topic:
    """A part of the document whose letters keep their meanings. Its formulas are read when they are asked for."""

    def __init__(self, sections: list[tuple[list[_Placed], Usage]]) -> None:
        self.sections = sections

    def lines(self) -> list[Line]:
        is_proved = any(place.role == "proof" for places, _ in self.sections for place in places)
        lines: list[Line] = []
        sentence = ""
        for places, used in self.sections:
            section = Section(places[0].section[2], used, lines)
            for place in places:
                statement, claimed = place.statement, place.role == "theorem" and is_proved
                sentence = cues.last_sentence(f"{sentence} {place.prose}")
                members = _members(statement, used, lines[-1].varied if lines else None)
                said = f"{sentence} {statement.lead}"
                lines.append(Line(len(lines), statement, section, members, place.prose, said, claimed))
                section.lines.append(lines[-1])
                sentence = f"{sentence} _" if lines[-1].inline else ""
        return lines


def topics(passages: list[Passage]) -> list[Topic]:
    found = statements(passages)
    vocabulary, used = survey(found), None
    sections: dict[int, list[tuple[list[_Placed], Usage]]] = {}
    for (_, topic, _), group in groupby(_placed(found), lambda place: place.section):
        places = list(group)
        used = usage([place.statement for place in places], vocabulary, used)
        sections.setdefault(topic, []).append((places, used))
    return list(map(Topic, sections.values()))


def _placed(found: list[Statement]) -> Iterator[_Placed]:
    section, topic, title, role, seen, start = 0, 0, "", None, set(), 0
    for count, statement in enumerate(found):
        fresh = id(statement.passage) not in seen
        seen.add(id(statement.passage))
        prose = statement.passage.before if fresh else ""
        heading, afresh = cues.heading(prose), cues.starts_afresh(prose)
        is_overlong = fresh and count - start > LONG_TOPIC * (1 if heading else 10)
        if heading or afresh or is_overlong:
            section, title, role = section + 1, heading or "", role if not afresh else None
            if afresh or is_overlong or cues.starts_afresh(title):
                topic, start = topic + 1, count
        role = cues.role(prose) or (None if heading else role)
        yield _Placed(statement, prose, (section, topic, title), role)


def _independent(row: Row) -> list[Name]:
    """The two variables of `X ⊥ Y`. Between vectors the sign means orthogonal."""
    sides = [item for item in row if not item.marks("perp")]
    are_variates = all(item.kind == "letter" and item.text.isupper() and item.plain and not item.bold for item in sides)
    is_pair = len(row) > len(sides) == 2 and are_variates and row[1].marks("perp")
    return [Name(stem(item)) for item in sides if is_pair]


def _as_density(row: Row) -> Row:
    """`θ | y`, on the left of `~`, is read as `p(θ | y)`."""
    inside = row[0].parts[0] if len(row) == 1 and row[0].kind == "group" and row[0].plain else ()
    row = inside if any(item.marks("|", "given") for item in inside) else row
    is_conditional = any(item.marks("|", "given") for item in row)
    return (Item("letter", "p"), Item("group", "( )", parts=(row,))) if is_conditional else row


def _members(statement: Statement, used: Usage, variable: Name | None) -> list[Member]:
    members: list[Member] = []
    sides = list(statement.sides)
    for before, side, after in zip(sides, sides[1:], sides[2:]):  # `a = ⋯ = b` claims a = b, unless it is a list
        is_list = len(before.items) < 2 or [x.text for x in before.items] == [x.text for x in after.items]
        if not is_list and spelling(side.items) == "dots" and side.sign and side.sign.text == "=":
            sides.remove(side)
    for side, following in zip(sides, [*sides[1:], None]):
        is_drawn = following is not None and following.sign is not None and following.sign.text == "sim"
        try:
            row = _as_density(side.items) if is_drawn else side.items
            if side.sign and side.sign.text == "sim":
                row = tuple(item for item in row if not _IID.match(item.text))
                if len(row) == 1 and row[0].text == "chi" and row[0].sub:  # with its degrees of freedom below
                    row = replace(row[0], sub=None), Item("group", "( )", row[0].start, row[0].end, (row[0].sub,))
                if len(row) == 2 and row[0].symbol and row[1].kind == "group":  # a law's name, as in t(n - 1)
                    name = row[0].text.title() if row[0].text in ("beta", "gamma") else row[0].text
                    row = replace(row[0], kind="word", text=name), row[1]
            members.append(Member(side, list(readings(row, used, variable)), variable=variable))
        except Unreadable as error:
            members.append(Member(side, [], str(error)))
        except RecursionError:
            members.append(Member(side, [], "it is nested too deeply"))
        for node in parts(Formula, *members[-1].readings[:1]):
            match node:
                case t.Integral(variable=by) | t.Derivative(variables=(Name() as by, *_)):
                    variable = by
    return members
