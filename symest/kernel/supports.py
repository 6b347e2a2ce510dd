"""A support that moves with the unknowns holds every observation just if it holds the extreme ones."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from ..algebra.scalars import Scalars
from ..algebra.sums import Summation
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Context, Range
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Unevaluable
from ..frozen import frozen
from ..model.problem import Problem, Sample
from ..rules import NoMatch
from .maxima import holds_any


@frozen
class MovingEnd:
    """An end of a support that moves with the parameters. The `extreme` lies in `range`, and on its inner side."""

    sample: Sample
    end: Formula
    extreme: Formula
    range: Range

    @property
    def is_upper(self) -> bool:
        return self.end == self.range.high

    @property
    def term(self) -> Formula:
        return term_of(self.extreme)


def term_of(extreme: Formula) -> Formula:
    """What one observation brings to it."""
    return term_of(extreme.body) if isinstance(extreme, t.Fold) else extreme


def moving_ends(problem: Problem) -> list[MovingEnd]:
    """The two ends of a symmetric support are one end, of the size of the observation."""
    found = []
    for sample in problem.samples:
        for x, support in zip(sample.distribution.variates, sample.distribution.support):
            low, high = support.low, support.high
            if high and _is_symmetric(support, problem):
                sides = [(high, sample.fold("max", t.call("abs", x)), replace(support, low=t.number(0)))]
            else:
                sides = [(e, sample.fold(kind, x), support) for e, kind in ((low, "min"), (high, "max")) if e]
                sides += [(value, x, support) for value in support.values]
            found += [MovingEnd(sample, *s) for s in sides if holds_any(problem.context, s[:1], *problem.parameters)]
    return found


def _is_symmetric(support: Range, problem: Problem) -> bool:
    low, high, context = support.low, support.high, problem.context
    if not low or not high or support.integer and support.low_closed != support.high_closed:
        return False
    with suppress(Unevaluable):
        return holds_any(context, [low], *problem.parameters) and to_sympy(low + high, context) == 0
    return False


def extreme(
    link: Relation, unknowns: Sequence[Name], context: Context, where: Relation | None = None, *fixed: Name
) -> Relation | None:
    """A link that holds for every n, as one on the largest or the smallest observation. None if it has no index.

    A density's ends are included: its value at a single point is a convention, and this one lets a maximum exist.
    """
    free = (context.variables.get(text) for text in sorted(t.free_names(link)))
    index = next((each for each in free if each and each.role == "index" and each.name not in fixed), None)
    if index is None:
        return None
    (term, sign, end), (first, last) = next(link.links()), index.range.formulas
    if holds_any(context, [term], *unknowns):
        term, sign, end = end, sign.translate(str.maketrans("<>", "><")), term
    if holds_any(context, [term], *unknowns) or sign[0] not in "<>":
        raise NoMatch(sentence("likelihood.tangled_support", end=end))
    if not t.free_names(term) and index.name.text in t.free_names(end):
        raise NoMatch  # it limits an argument of the law, and is no end of a support
    names = t.free_names(term) & context.variables.keys() - {index.name.text}
    is_whole = any(context.variables[text].range.integer for text in names)
    term, end = isolated(term, end, [index.name], unknowns, context)
    bound = t.Fold("max" if sign[0] == "<" else "min", term, index.name, first, last, where)
    return t.chain(bound, sign if is_whole else sign[0] + "=", end)


def isolated(
    term: Formula, end: Formula, indices: Sequence[Name], unknowns: Sequence[Name], context: Context
) -> tuple[Formula, Formula]:
    """y_n ≤ h_n + c(θ) g_n is (y_n - h_n)/g_n ≤ c(θ), where every g_n is positive. Gives the new two sides."""
    if t.free_names(end).isdisjoint(index.text for index in indices):
        return term, end
    scalars, refusal = Scalars(context), NoMatch(sentence("likelihood.tangled_support", end=end))
    summation = Summation.over(map(scalars.sympy, indices), unknowns)
    try:
        parts = summation.separate(scalars.sympy(end)) or {}
    except Unevaluable:
        raise refusal from None
    scales = [part for part, coefficient in parts.items() if summation.is_unknown(coefficient)]
    if len(scales) != 1 or not scalars.sign(scales[0]).positive:
        raise refusal
    offset = sympy.Add(*(part * coefficient for part, coefficient in parts.items() if part != scales[0]))
    return scalars.write((scalars.sympy(term) - offset) / scales[0]), scalars.write(parts[scales[0]])
