"""A support that moves with the parameters, as conditions on order statistics."""

from __future__ import annotations

from typing import Literal

import sympy

from ...algebra.signs import sign
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tree import Formula, Name, Relation
from ...kernel.facts import Undecided
from ...model.problem import Sample
from .statistics import Statistics, letter_of
from .summary import over


def moving_ends(sample: Sample, parameters: tuple[Name, ...]) -> list[tuple[Formula, Range]]:
    """Each variate whose support depends on a parameter, with those ends alone.

    A density's ends are included: its value at a single point is a convention, and this one lets a maximum exist.
    """
    texts, distribution, found = {name.text for name in parameters}, sample.distribution, []
    for variate, support in zip(distribution.variates, distribution.support):
        if any(t.free_names(value) & texts for value in support.values):
            raise Undecided(sentence("likelihood.moving_values"))
        low, high = (end if end and t.free_names(end) & texts else None for end in (support.low, support.high))
        if low or high:
            density = not distribution.discrete
            found.append((variate, Range(low, high, support.low_closed or density, support.high_closed or density)))
    return found


def conditions(statistics: Statistics, sample: Sample, variate: Formula, ends: Range) -> list[Relation]:
    """What the parameters must satisfy for every observation to lie between the ends."""
    page = statistics.page
    below, above = ("<=" if ends.low_closed else "<"), (">=" if ends.high_closed else ">")
    if ends.low and ends.high and ends.low_closed == ends.high_closed and page.sympy(ends.low + ends.high) == 0:
        return [_condition(statistics, sample, t.call("abs", variate), ends.high, above, "max")]
    lower = [_condition(statistics, sample, variate, ends.low, below, "min")] if ends.low else []
    return lower + ([_condition(statistics, sample, variate, ends.high, above, "max")] if ends.high else [])


def _condition(
    statistics: Statistics, sample: Sample, term: Formula, end: Formula, relation: str, kind: Literal["min", "max"]
) -> Relation:
    """`y_n <= h_n + c(θ) g_n` for every n is `c(θ) >= max (y_n - h_n)/g_n`, where every g_n is positive."""
    page, summation = statistics.page, statistics.summation(sample)
    if summation.varies(page.sympy(end)):
        terms = summation.separate(page.sympy(end)) or {}
        scales = [part for part, coefficient in terms.items() if summation.is_unknown(coefficient)]
        if len(scales) != 1 or not sign(scales[0], page.context).positive:
            raise Undecided(sentence("likelihood.tangled_support", end=end))
        offset = sympy.Add(*(part * coefficient for part, coefficient in terms.items() if part != scales[0]))
        term, end = page.write((page.sympy(term) - offset) / scales[0]), page.write(terms[scales[0]])
    names = ["M", "U", "V"] if kind == "max" else ["m", "U", "V"]
    if isinstance(term, t.Index) and isinstance(term.base, Name) and letter_of(term, sample) and sample.first == 1:
        names.insert(0, term.base.labelled(f"({sample.size.text if kind == 'max' else 1})").text)
    return t.chain(end, relation, statistics.name(sample, kind, term, over(sample, kind, term), *names))
