"""A support that moves with the parameters, as conditions on order statistics that have names."""

from __future__ import annotations

from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tree import Formula, Name, Relation
from ...kernel.facts import Undecided
from ...kernel.supports import MovingEnd, isolated
from ...model.problem import Sample
from ...rules import NoMatch
from .statistics import Statistics, letter_of
from .summary import Kind, over


def moving_ranges(sample: Sample, statistics: Statistics) -> list[tuple[Formula, Range]]:
    """For display: each variate whose support moves, with those ends alone. A density's ends are included."""
    law, found = sample.distribution, []
    for variate, support in zip(law.variates, law.support):
        low, high = (end if end and statistics.is_unknown(end) else None for end in (support.low, support.high))
        ends = Range(low, high, support.low_closed or not law.discrete, support.high_closed or not law.discrete)
        found += [(variate, ends)] * bool(low or high)
    return found


def condition(statistics: Statistics, moving: MovingEnd) -> Relation:
    """What the parameters must satisfy for every observation to lie on the inner side of the end."""
    if moving.range.values:
        raise Undecided(sentence("likelihood.moving_values"))
    sample, term = moving.sample, moving.term
    try:
        term, end = isolated(term, moving.end, sample.indices, statistics.problem.parameters, statistics.page.context)
    except NoMatch as refusal:
        raise Undecided(*refusal.args) from None
    kind: Kind = "max" if moving.is_upper else "min"
    names = ["M" if moving.is_upper else "m", "U", "V"]
    place = sample.count if moving.is_upper else Name("1")
    if isinstance(term, t.Index) and letter_of(term, sample) and not sample.lag and isinstance(place, Name):
        names.insert(0, Name(letter_of(term, sample)).labelled(f"({place.text})").text)
    is_closed = moving.range.high_closed if moving.is_upper else moving.range.low_closed
    sign = (">" if moving.is_upper else "<") + "=" * (is_closed or not sample.distribution.discrete)
    return t.chain(end, sign, statistics.name(sample, kind, term, over(sample, kind, term), *names))
