"""Equations that are being solved: which are in force, and whether a new row follows from them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..formula import tree as t
from ..formula.tree import Formula, Name, Relation
from . import cues, names
from .document import Line
from .inquiry import Question
from .names import estimated, is_estimate, name_of, without_hats

ZERO = t.number(0)


@dataclass(frozen=True, eq=False)
class Equation:
    """With the hats taken off. `by` is set if it is a first-order condition; `tacit`, if no `= 0` was written."""

    line: Line
    relation: Relation
    by: Formula | None = None
    tacit: bool = False


def differentiated(formula: Formula | None) -> Formula | None:
    """The variable of a first derivative."""
    while isinstance(formula, t.At | t.Transpose):
        formula = formula.body
    is_first = isinstance(formula, t.Derivative) and len(formula.variables) == 1
    return without_hats(formula.variables[0]) if is_first and isinstance(formula, t.Derivative) else None


def equation(line: Line) -> Equation | None:
    """What a chain of equals signs says, if it is read as an equation between its last side and its first, or zero."""
    sides = line.formulas
    if len(sides) < max(2, len(line.members)) or any(member.sign != "=" for member in line.members[1:]):
        return None
    by = next(filter(None, map(differentiated, sides)), None)
    others = [side for side in sides if side != ZERO]
    if others and (ZERO in sides or by):
        return Equation(line, Relation((without_hats(others[-1]), ZERO), ("=",)), by, tacit=ZERO not in sides)
    return Equation(line, Relation((without_hats(sides[0]), without_hats(sides[-1])), ("=",)))


def solved_for(left: Formula, right: Formula) -> Formula | None:
    """The unknown, if the left side is one alone and the right side is free of it."""
    name = None if isinstance(left, t.Apply) else name_of(left)
    is_solved = name is not None and estimated(name).text not in t.free_names(without_hats(right))
    return without_hats(left) if is_solved else None


def mentions(formula: Formula, unknown: Formula) -> bool:
    name = name_of(unknown)
    return name is not None and name.text in t.free_names(formula)


def solves(relation: Relation, unknown: Formula, value: Formula) -> Question:
    """Whether `unknown = value` satisfies the equation. The unknown may be `θ`, `σ²` or `p_j`."""
    value = without_hats(value)
    if isinstance(unknown, t.Pow):
        unknown, value = unknown.base, t.call("sqrt", value)
    name = unknown if isinstance(unknown, Name) else Name("unknown")
    return Question(t.substitute(relation, {unknown: name}), "solves", value, unknown=name)


def unknowns(premise: Equation, row: Line) -> list[Formula]:
    """What two equations may be solved for, the likeliest first."""
    written = [node for side in row.formulas for node in side.walk() if isinstance(node, Name)]
    hatted = [estimated(name) for name in written if is_estimate(name)]
    shared = [estimated(name) for name in written if len(names.letter(name)) > 1 or name.text in "pxtwb"]
    found = [name_of(premise.by) or premise.by] if premise.by else [*hatted, *shared]
    return [name for name in dict.fromkeys(found) if mentions(premise.relation, name)][:2]


def solution_ahead(row: Line, unknown: Formula) -> Iterator[tuple[Formula, Formula]]:
    """The next solved form for the unknown."""
    for line in row.section.lines:
        if 0 < line.position - row.position <= 8 and line.members[1:] and line.members[1].sign == "=":
            for left, _, right in list(line.links())[:1]:
                if (solved := solved_for(left, right)) and name_of(solved) == unknown:
                    yield solved, right
                    return


class Premises:
    """The equations met so far."""

    def __init__(self) -> None:
        self.equations: list[Equation] = []

    def add(self, found: Equation) -> None:
        self.equations.append(found)

    def before(self, row: Line, lines: list[Line], unknown: Formula | None) -> list[Equation]:
        """Those that the row may follow from, the latest first."""
        name = name_of(row.formulas[0]) if unknown else None
        marked = name is not None and is_estimate(name)
        found = []
        for premise in reversed(self.equations[-30:]):
            if premise.line.section.topic != row.section.topic or (unknown and not mentions(premise.relation, unknown)):
                continue
            if premise.by and unknown and name_of(premise.by) != name_of(unknown):
                continue
            between = lines[premise.line.position + 1 : row.position + 1]
            is_near = sum(not line.inline and not line.statement.aside for line in between) <= 3
            is_cued = cues.seeks_stationary_point(" ".join(line.prose for line in between)) or row.statement.implied
            if (marked or is_near) and (marked or is_cued or not premise.tacit):
                found.append(premise)
        return found[:4]
