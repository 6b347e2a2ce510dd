"""A recursion run on data, by evaluating the very definitions that were derived."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context
from ..formula.evaluate import Evaluator
from ..formula.tree import Formula, Name
from ..formula.values import Matrix, Value

Row = dict[str, Value]
STEADY = 1e-30


def table_of(head: Formula) -> Name:
    """Where a quantity's value is kept: for a function of the state, as α_t(k) is, the vector of them."""
    assert isinstance(head, Name | t.Apply)
    return head if isinstance(head, Name) else Name("rm:values").labelled(str(getattr(head.function, "text", "")))


def looked_up(head: t.Apply, first: Formula) -> Formula:
    return table_of(head)[head.arguments[0] - first + 1]


class Recursion:
    """`quantities` are worked out in order at each step; `carried` gives each input the quantity of the step before.

    `states` is the range of the functions among them.
    """

    def __init__(
        self, context: Context, quantities: Sequence[Formula], carried: Mapping[Formula, Formula], states: range
    ) -> None:
        self.bodies = {head: context.definitions[head] for head in quantities}
        self.carried, self.states = carried, states
        for head in quantities:
            if isinstance(head, t.Apply):
                context = context.define(head, looked_up(head, t.number(states.start)))
        self.evaluator = Evaluator(context)

    def run(self, start: Sequence[Value], inputs: Iterable[Row]) -> list[Row]:
        """A quantity whose inputs have stopped changing, as the gain's soon do, is not worked out again."""
        rows: list[Row] = []
        carried = dict(zip((table_of(head).text for head in self.carried), start))
        for given in inputs:
            before, given = rows[-1] if rows else {}, given | carried
            changed = {text for text, value in given.items() if not _is_steady(before.get(text), value)}
            row = before | {text: given[text] for text in changed}
            for head, body in self.bodies.items():
                if not rows or isinstance(head, t.Apply) or changed & self.evaluator.context.dependencies(body):
                    row[table_of(head).text] = self._value(head, body, row)
                    changed.add(table_of(head).text)
            carried = {table_of(new).text: row[table_of(old).text] for new, old in self.carried.items()}
            rows.append(row)
        return rows

    def _value(self, head: Formula, body: Formula, row: Row) -> Value:
        """In floating point, since a recursion on exact fractions lengthens them at every step."""
        if isinstance(head, t.Apply):
            (state,) = t.free_names(head.arguments[0])
            value = Matrix.vector(self.evaluator.value(body, row | {state: Fraction(k)}) for k in self.states)
        else:
            value = self.evaluator.value(body, row)
        return value.map(_rounded) if isinstance(value, Matrix) else _rounded(value)


def _rounded(value: Value) -> Value:
    return value if type(value) is Fraction and value.denominator < 10**30 else v.real(value)


def _is_steady(before: Value, after: Value) -> bool:
    """To far more digits than are reported."""
    if before is None or before is after:
        return before is after
    pairs = zip(v.flattened(before), v.flattened(after))
    return all(abs(v.real(v.minus(a, b))) <= STEADY * abs(v.real(b)) for a, b in pairs)
