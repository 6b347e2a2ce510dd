"""What is true of the statistics for every data set: their ranges, and the inequalities that tie them together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations, permutations
from typing import Any

import sympy

from ...algebra.rewriting import differentiated
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import REALS, Range, integers
from ...formula.tidy import tidy
from ...formula.tree import Formula, Relation
from ...frozen import frozen
from ...narrate.page import Page
from .statistics import Statistics
from .summary import Statistic, over

ZERO = t.number(0)
MAX_MINOR = 3  # the rows of the largest determinant that is stated


@frozen
class SampleBound:
    """`reason` is the key of the sentence that gives the ground for it, or empty where none is needed."""

    relation: Relation
    reason: str = ""


def range_of(statistics: Statistics, statistic: Statistic) -> Range:
    page, count = statistics.page, statistic.sample.count
    if statistic.kind == "count":
        return integers(0, count)
    if statistic.kind == "squares":
        return Range(ZERO, low_closed=True)
    if statistic.kind == "products":
        return REALS
    each = _image(page, page.sympy(statistic.term, expand=True))
    if statistic.kind != "sum":
        return replace(each, integer=each.integer and statistic.kind != "mean")
    low, high = (end and page.write(page.sympy(count) * page.sympy(end)) for end in (each.low, each.high))
    total = replace(each, low=low, high=high)
    # With y_n <= m_n for a covariate m, the same holds for the two sums.
    for variate, support in zip(statistic.sample.distribution.variates, statistic.sample.distribution.support):
        bound = support.high and statistics.found.get(over(statistic.sample, "sum", support.high))
        if bound and variate == statistic.term:
            return replace(total, high=bound.name, high_closed=support.high_closed)
    return total


def _image(page: Page, term: Any) -> Range:
    """An interval that holds every value of the term."""
    members = term.atoms(sympy.Indexed)
    if len(members) == 1 and (slope := _slope(page, term, member := members.pop())):
        domain = page.context.variables[member.base.name].range
        if domain.values:
            values = [page.sympy(value) for value in domain.values]
            domain = Range(page.write(sympy.Min(*values)), page.write(sympy.Max(*values)), True, True)
        ends = [
            (_limit(page, term, member, page.sympy(end) if end else side * sympy.oo), closed and end is not None)
            for end, closed, side in ((domain.low, domain.low_closed, -1), (domain.high, domain.high_closed, 1))
        ]
        (low, low_closed), (high, high_closed) = ends[::slope]
        return Range(low, high, bool(low and low_closed), bool(high and high_closed), bool(term.is_integer))
    known = sign(term, page.context)
    if known.nonnegative:
        return Range(ZERO, low_closed=not known.positive)
    return Range(high=ZERO, high_closed=not known.negative) if known.nonpositive else REALS


def _limit(page: Page, term: Any, member: Any, end: Any) -> Formula | None:
    value = term.xreplace({member: end})
    return None if value.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.AccumBounds) else page.write(value)


def _slope(page: Page, term: Any, member: Any, order: int = 1) -> int:
    """The sign of a derivative by `member`, if the term is smooth inside its range and that sign is proved; else 0."""
    variable = page.context.variables[member.base.name]
    if term == member:
        return int(order == 1)
    if variable.range.values or not all(isinstance(f, sympy.exp | sympy.log) for f in term.atoms(sympy.Function)):
        return 0
    with page.scope():
        name = page.fresh("t")
        page.declare(replace(variable, name=name, length=(), range=replace(variable.range, integer=False).interior()))
        function = term.xreplace({member: page.sympy(name)})
        singular = [power.base for power in function.atoms(sympy.Pow) if not (power.exp.is_Integer and power.exp > 0)]
        singular += [logarithm.args[0] for logarithm in function.atoms(sympy.log)]
        if function.has(*member.indices) or not all(sign(base, page.context).nonzero for base in singular):
            return 0
        known = sign(reduce(differentiated, [page.sympy(name)] * order, function), page.context)
    return 1 if known.positive else -1 if known.negative else 0


def facts_of(statistics: Statistics) -> list[SampleBound]:
    found = list(statistics.found.values())
    facts = [*_counts(found), *_minors(statistics)]
    for first, second in permutations(found, 2):
        if first.sample.spans == second.sample.spans:
            facts += _between(statistics.page, first, second)
    distinct: dict[Any, SampleBound] = {}
    for fact in facts:
        left, right = map(statistics.page.sympy, (fact.relation.sides[0], fact.relation.sides[-1]))
        distinct.setdefault(frozenset((left / right).as_numer_denom()) if right != 0 else left, fact)
    return list(distinct.values())


def _counts(found: list[Statistic]) -> Iterator[SampleBound]:
    counts = [statistic for statistic in found if statistic.kind == "count" and statistic.sample.distribution.table]
    for names in dict.fromkeys(statistic.sample.names for statistic in counts):
        own = [statistic for statistic in counts if statistic.sample.names == names]
        relation = "=" if len(own) == len(own[0].sample.distribution.table) else "<="
        if len(own) > 1:
            yield SampleBound(t.chain(t.add(*(count.name for count in own)), relation, own[0].sample.count))


def _minors(statistics: Statistics) -> Iterator[SampleBound]:
    page = statistics.page
    for gram in statistics.grams:
        for j, k in combinations(range(len(gram)), 2):
            squares = t.mul(*sorted((gram[j][j], gram[k][k]), key=repr))
            yield SampleBound(t.chain(gram[j][k] ** 2, "<=", squares), "likelihood.cauchy_schwarz")
        for size in range(3, MAX_MINOR + 1):
            for rows in combinations(range(len(gram)), size):
                minor = sympy.Matrix([[page.sympy(gram[j][k]) for k in rows] for j in rows])
                yield SampleBound(
                    t.chain(page.write(sympy.expand(minor.det(method="laplace"))), ">=", 0), "likelihood.gram"
                )


def _between(page: Page, plain: Statistic, other: Statistic) -> Iterator[SampleBound]:
    """Compares `other`, a statistic of g(x), with g at `plain`, which is the mean or an extreme of x."""
    member, term = (page.sympy(statistic.term, expand=True) for statistic in (plain, other))
    count = plain.sample.count
    if (plain.kind, other.kind) == ("min", "max") and member == term:
        yield SampleBound(t.chain(plain.name, "<=", other.name))
    if not member.is_Indexed or term.atoms(sympy.Indexed) != {member} or not _is_average(other):
        return
    point: Formula
    if plain.kind in ("min", "max"):
        direction, point, reason = _slope(page, term, member) * (1 if plain.kind == "min" else -1), plain.name, ""
    elif _is_average(plain) and page.write(member) in plain.sample.distribution.variates:
        point = plain.name if plain.kind == "mean" else plain.name / count
        direction, reason = _slope(page, term, member, order=2), "likelihood.jensen"
    else:
        return
    if direction:
        at_point = term.xreplace({member: page.sympy(point)})
        if isinstance(term, sympy.log) and term.args == (member,):
            bound = tidy((count if other.kind == "sum" else 1) * t.call("log", point))
        else:
            bound = page.write(at_point * (page.sympy(count) if other.kind == "sum" else 1))
        yield SampleBound(t.chain(other.name, ">=" if direction > 0 else "<=", bound), reason)


def _is_average(statistic: Statistic) -> bool:
    """A plain sum, or a mean with equal weights."""
    mean = 1 / statistic.sample.count * over(statistic.sample, "sum", statistic.term)
    return statistic.kind == "sum" or statistic.definition == mean
