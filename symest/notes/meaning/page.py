"""What is known as the reading of one topic goes on, and the table of its symbols that the verbose report shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name, Relation
from ..names import estimated, free, is_numeric, letters, name_of, parts
from ..reading.document import Line, Member, Section
from ..report import Symbol
from ..wording import is_written, spoken
from . import evidence
from .definitions import Glossary, is_head, key
from .evidence import Symbols, symbols_of
from .laws import laws_of
from .ranges import Ranges, whole_numbers
from .structure import Structures

ZERO = t.number(0)


@dataclass(frozen=True, eq=False)
class Equation:
    """`by` is the variable of a first-order condition, which is `tacit` if no `= 0` was written."""

    line: Line
    relation: Relation
    by: Formula | None = None
    tacit: bool = False
    defines: bool = False  # it may do no more than name something


class Page:
    """A side is `verified` if it was shown to equal the one before, and `slipped` if it was found wrong."""

    def __init__(self, lines: list[Line], starting: Sequence[Variable] = ()) -> None:
        self.lines = lines
        self.glossary, self.ranges = Glossary(lines), Ranges(lines, starting)
        self.structures = Structures(lines, starting)
        self.laws = [law for line in lines for law in laws_of(line)]
        self.equations: list[Equation] = []
        self.verified: set[Member] = set()
        self.slipped: dict[Member, Formula | None] = {}  # with what it should have been
        self.solved: set[Line] = set()  # the rows that follow from an equation, or were meant to
        self.bases: set[str] = set()  # the conventions on which confirmed steps have rested
        self.symbols: dict[Section, Symbols] = {}
        is_display = (len(line.members) > 1 and not (line.inline or line.statement.aside) for line in lines)
        self._displays = [0, *accumulate(is_display)]
        self._first = {_content(line): line.position for line in reversed(lines) if line.formulas}
        shapes, known = evidence.starting(starting), None
        for section in dict.fromkeys(line.section for line in lines):
            shapes = evidence.gather(section, shapes)
            known = self.symbols[section] = symbols_of(section, shapes, known)
            drawn = (name_of(law.variate) for law in self.laws if law.line.section is section)
            known.random |= (texts := {name.text for name in drawn if name})
            averaged = [free(*x.arguments) for line in section.lines for x in parts(t.Moment, *line.formulas)]
            known.random |= {x.lower() for x in texts if any(x.lower() in one and x not in one for one in averaged)}

    def conclude(self, line: Line) -> None:
        """Keeps what the line says as an equation, unless it is an identity or only names something."""
        sides = line.formulas
        is_equation = all(member.sign in ("=", ":=") for member in line.members[1:])
        if len(sides) < max(2, len(line.members)) or line.is_case or not is_equation:
            return
        by = next(filter(None, map(differentiated, sides)), None)
        others = [side for side in sides if side != ZERO]
        if others and by:
            if not is_numeric(others[-1]):  # a derivative that is a number is set to zero by nobody
                self.equations.append(Equation(line, t.chain(others[-1], "=", 0), by, tacit=ZERO not in sides))
            return
        unproved = [side for side, member in zip(sides, line.members[1:]) if member not in self.verified]
        first = sides[0] if line in self.solved or not unproved else unproved[-1]
        is_valued = isinstance(first, t.Moment) or is_numeric(sides[-1]) and name_of(first) is None
        is_named = is_head(first) and not (is_recurrent(first, sides[-1]) or is_valued and not line.claimed)
        if unproved or line in self.solved:
            self.equations.append(Equation(line, t.chain(first, "=", sides[-1]), defines=is_named))

    def displays_between(self, one: Line, other: Line) -> int:
        first, last = sorted((one.position, other.position))
        return max(self._displays[last] - self._displays[first + 1], 0)

    def first_said(self, line: Line) -> int:
        return self._first.get(_content(line), line.position)

    def words_since(self, earlier: Line, line: Line) -> str:
        between = self.lines[earlier.position + 1 : line.position + 1]
        return " ".join(f"{one.prose} {one.statement.lead}" for one in between)[-400:]


def _content(line: Line) -> tuple[Formula | str, ...]:
    return (*line.formulas, line.members[-1].sign)


def differentiated(formula: Formula | None) -> Formula | None:
    """The variable of a first derivative."""
    while isinstance(formula, t.At | t.Transpose):
        formula = formula.body
    return formula.variables[0] if isinstance(formula, t.Derivative) and not formula.variables[1:] else None


def is_recurrent(left: Formula, right: Formula) -> bool:
    """Whether a letter or a moment is given in terms of itself, as in an update or a fixed point."""
    return (name_of(left) is not None or isinstance(left, t.Moment)) and left in right.walk()


def table(page: Page) -> Iterator[Symbol]:
    """Each symbol of the displays, on the line where it first stands and wherever its meaning changes."""
    known: dict[Name, str] = {}
    for line in (line for line in page.lines if not line.inline):
        passage = line.statement.passage
        for name in letters(*line.formulas):
            if is_written(name.text) and (meaning := _meaning(page, line, name)) not in known.get(name, ""):
                known[name] = f"{known.get(name, '')}|{meaning}"
                yield Symbol(line.members[0].number, spoken(name), meaning, passage.cell, passage.file)


def _meaning(page: Page, line: Line, name: Name) -> str:
    roles, text = page.symbols[line.section], estimated(name).text
    use = next(node for node in parts(Formula, *line.formulas) if name_of(node) == name and not isinstance(node, t.Pow))
    kind = roles.evidence.kinds.get(text + "[]" * len(getattr(use, "indices", ())), "vector" if name.bold else "number")
    kind = "whole number" if name.text in whole_numbers(line.formulas) else "number" if kind == "scalar" else kind
    kind = f"random {kind}" if name.text in roles.random else kind
    uses: dict[type, str] = {t.Apply: "a function", t.Index: f"a sequence of {kind}s"}
    words = [uses.get(type(use), f"a {kind}")]
    if (allowed := page.ranges.declared(name, line)) and (relation := allowed.relation(name)):
        words.append(f"with {spoken(relation)}")
    defined = page.glossary.entries.get(key(use), [])
    earlier = [one for one in defined if one.line.position <= line.position and not one.backward]
    words += [f"given on line {definition.line.members[0].number}" for definition in earlier[-1:]]
    return ", ".join(words).replace("matrixs", "matrices")
