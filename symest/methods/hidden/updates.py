"""An update as it is best read: in the data and the results of the E step."""

from __future__ import annotations

from collections.abc import Mapping, Set

from ...algebra.scalars import Scalars, has_arrays
from ...formula import tree as t
from ...formula.context import Context
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...judge import typical_sign
from ...kernel.summaries import spelt_out
from ...rules import rule

MAX_SUMS = 3  # with more, the statistics keep their names


@rule
def written_out(
    formula: Formula, short: Mapping[Formula, Formula], kept: Set[str], place: tuple[Name, ...], context: Context
) -> Formula:
    """`short` has better names for some parts, and the `kept` names stay. No sum is over an index of the `place`."""
    scalars = Scalars(context, lambda part: typical_sign(part, context))

    def opened(node: Formula) -> Formula:
        if node in short:
            return short[node]
        if isinstance(node, Name) and node in context.definitions and node.text not in kept:
            return opened(context.definitions[node])
        return node.map(opened)

    def shortened(node: Formula) -> Formula:
        if has_arrays(node, context) or isinstance(node, Name | t.Index):
            return node if isinstance(node, t.Fold | t.Index) else node.map(shortened)
        return min(node, scalars.simplified(node), key=_length)

    def as_quotients(node: Formula) -> Formula:
        match node := node.map(as_quotients):
            case t.Mul((t.Div(factor, t.Fold() as below), t.Fold() as above)):
                return tidy(factor * above) / below
            case t.Div(t.Fold() as total, Name() as count):
                return 1 / count * total
        return node

    whole = spelt_out(opened(formula), Context(context.variables), place)
    if sum(isinstance(node, t.Fold) for node in whole.walk()) > MAX_SUMS:
        return t.substitute(formula, {long: each for long, each in short.items() if long != formula})
    return as_quotients(shortened(whole))


def _length(formula: Formula) -> int:
    return sum(isinstance(node, Name | t.Number | t.Neg) and node != t.number(1) for node in formula.walk())
