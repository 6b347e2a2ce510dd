"""A line read as an equation: something to be solved, rather than an identity."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation
from ..meaning.definitions import is_head
from ..names import estimated, name_of, without_hats
from ..reading.document import Line, Member

ZERO = t.number(0)


@dataclass(frozen=True, eq=False)
class Equation:
    """With the hats taken off. `by` is set if it is a first-order condition; `tacit`, if no `= 0` was written."""

    line: Line
    relation: Relation
    by: Formula | None = None
    tacit: bool = False

    @property
    def defines(self) -> bool:
        """Whether it may do no more than name something."""
        left, right = self.relation.sides
        return not self.by and (is_head(left) and not is_recurrent(left, right) or is_head(right))


def differentiated(formula: Formula | None) -> Formula | None:
    """The variable of a first derivative."""
    while isinstance(formula, t.At | t.Transpose):
        formula = formula.body
    return (
        without_hats(formula.variables[0]) if isinstance(formula, t.Derivative) and not formula.variables[1:] else None
    )


def equation(line: Line, verified: Container[Member]) -> Equation | None:
    """What a chain of equals signs says, if it is read as an equation between its last side and its first, or zero."""
    sides = line.formulas
    if len(sides) < max(2, len(line.members)) or any(member.sign not in ("=", ":=") for member in line.members[1:]):
        return None
    by = next(filter(None, map(differentiated, sides)), None)
    others = [side for side in sides if side != ZERO]
    if others and (ZERO in sides or by):
        return Equation(line, Relation((without_hats(others[-1]), ZERO), ("=",)), by, tacit=ZERO not in sides)
    imposed = [before for before, member in zip(sides, line.members[1:]) if member not in verified]
    first = imposed[-1] if imposed and isinstance(sides[0], t.Moment | t.Apply) else sides[0]
    return Equation(line, Relation((without_hats(first), without_hats(sides[-1])), ("=",)))


def is_recurrent(left: Formula, right: Formula) -> bool:
    """Whether a letter is given in terms of itself, as in an update or a fixed point."""
    return isinstance(left, Name) and left.text in t.free_names(right)


def solved_for(left: Formula, right: Formula) -> Formula | None:
    """The unknown, if the left side is one alone and the right side is free of it."""
    if name_of(left) is None or isinstance(left, t.Apply):
        return None
    unknown, value = without_hats(left), without_hats(right)
    return None if mentions(value, unknown) else unknown


def mentions(formula: Formula, unknown: Formula) -> bool:
    unknown = unknown.base if isinstance(unknown, t.Pow) else unknown
    if isinstance(unknown, t.Index):
        return unknown in formula.walk()
    return isinstance(unknown, Name) and estimated(unknown).text in t.free_names(formula)
