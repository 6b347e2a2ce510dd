"""A range as a reader is shown it."""

from __future__ import annotations

from ..formula.context import Range
from ..formula.tree import DOTS, Formula, Listing, Name, Relation, chain, free_names
from ..model.arithmetic import settle


def range_relation(range: Range, subject: Formula) -> Relation | None:
    if range.integer and range.low is None and range.high is None:
        return chain(subject, "in", Name("bb:Z"))
    if range.integer and range.low is not None and range.high is None and not free_names(range.low):
        return chain(subject, "in", Listing((range.low, settle(range.low + 1), DOTS), "{}"))
    if range.integer and range.low is not None and range.high == settle(range.low + 1):
        return chain(subject, "in", Listing((range.low, range.high), "{}"))
    if range.integer:
        return chain(subject, "in", Listing(tuple(filter(None, (range.low, DOTS, range.high))), "{}"))
    return range.relation(subject)
