"""Numbers as the decision shows them."""

from __future__ import annotations

from fractions import Fraction

from ...formula.numerals import rounded, stated
from ...formula.tree import Formula, Relation, chain
from ...formula.values import Value

MAX_CLASSES = 12  # that are listed
MAX_ENTRIES = 36  # of a vector or matrix that is shown
MAX_DENOMINATOR = 1000


def shown(head: Formula, value: Value, exact: bool) -> Relation:
    """A fraction helps only for a single number, and only if it is short."""
    if exact and type(value) is Fraction and value.denominator <= MAX_DENOMINATOR:
        return stated(head, value)
    last = stated(head, value) if exact else chain(head, "approx", rounded(value))
    return chain(head, last.signs[-1], last.sides[-1])
