"""Truncation, censoring and mixing: each makes a distribution, with its whole density, out of others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ..errors import ModelError, Place
from ..formula.context import Context, Range
from ..formula.tidy import tidy
from ..formula.tree import Cases, Div, Formula, Name, Relation, add, call, chain, number
from .expectations import probability, whole
from .families import WISHARTS
from .inequalities import Link, decide, intersect, is_empty
from .problem import Distribution, Span
from .spelling import quoted

ZERO, ONE = number(0), number(1)


def _density(law: Distribution, use: str, place: Place) -> Formula:
    """Of a law of one number, which can be integrated."""
    vector = law.family in ("MultivariateNormal", "Dirichlet", "Multinomial", *WISHARTS)
    if law.density is None or law.improper or law.family == "censored" or law.atoms or vector:
        raise ModelError(f"only a distribution of one number, with a density that totals 1, can be {use}", place)
    return law.density


def truncated(law: Distribution, kept: Range, context: Context, place: Place) -> Distribution:
    """The law, given that its variate falls in the range."""
    density = _density(law, "truncated", place)
    kept = whole(kept, context) if law.support[0].integer else kept
    support = intersect(law.support[0], kept, context)
    mass = probability(law, kept, context)
    if mass == ZERO or is_empty(support, context):
        raise ModelError(f"the distribution gives no probability to what is kept of {quoted(law.variates[0])}", place)
    if isinstance(mass, Cases) and mass.cases[1:] == ((ZERO, None),):
        mass = mass.cases[0][0]  # elsewhere the support is empty
    scaled = density.numerator / (density.denominator * mass) if isinstance(density, Div) else density / mass
    return Distribution("truncated", law.variates, tidy(scaled), (support,), law.discrete, {"mass": mass}, inner=law)


def censored_by_event(law: Distribution, event: Formula, context: Context, place: Place) -> Distribution:
    """A value that was seen adds its density, and one that was cut short the probability of exceeding it."""
    density, (x,), (support,) = _density(law, "censored", place), law.variates, law.support
    within = support.relation(x) if not support.values else None
    survival = probability(law, Range(x), context.assume(*filter(None, [within])))
    factor = density**event * survival ** (1 - event)
    return Distribution("censored", law.variates, factor, law.support, law.discrete, {"event": event}, inner=law)


def censored_at(
    law: Distribution, low: Formula | None, high: Formula | None, context: Context, place: Place
) -> Distribution:
    """Each limit takes all the probability beyond it."""
    density, (x,) = _density(law, "censored", place), law.variates
    limits = {side: limit for side, limit in (("low", low), ("high", high)) if limit is not None}
    beyond = {"low": Range(high=low, high_closed=True), "high": Range(high, low_closed=True)}
    atoms = tuple((limit, probability(law, beyond[side], context)) for side, limit in limits.items())
    support = intersect(law.support[0], Range(low, high, True, True), context)
    if is_empty(support, context):
        raise ModelError(f"every value of {quoted(x)} would be censored", place)
    cases = Cases((*((mass, chain(x, "=", limit)) for limit, mass in atoms), (density, None)))
    atoms = () if law.discrete else atoms
    return Distribution("censored", law.variates, cases, (support,), law.discrete, limits, inner=law, atoms=atoms)


def mixture(components: Sequence[tuple[Formula, Distribution]], context: Context, place: Place) -> Distribution:
    """Points that are mixed with a continuous law, as a spike is with a slab, become its atoms."""
    laws = [law for _, law in components]
    (x,), discrete = laws[0].variates, all(law.discrete for law in laws)
    for law in laws:
        if law.density is None or law.improper or law.atoms or "event" in law.arguments:
            raise ModelError("each distribution of a mixture needs a density that totals 1", place)
        if law.discrete and not discrete and not law.table:
            raise ModelError("a continuous distribution mixes only with others like it, or with `Point(…)`", place)
    support = reduce(lambda a, b: _union(a, b, context), (law.support[0] for law in laws))
    support = support if support.values else replace(support, integer=discrete)
    terms: list[Formula] = []
    atoms: dict[Formula, Formula] = {}
    for weight, law in components:
        for value, share in law.table:
            atoms[value] = tidy(add(atoms.get(value, ZERO), weight * share))
        if not law.table and law.density:
            terms.append(weight * _only_on(law, support))
    if discrete:
        density = add(*(mass * call("indicator", chain(x, "=", value)) for value, mass in atoms.items()), *terms)
    else:
        cases: list[tuple[Formula, Relation | None]] = [(mass, chain(x, "=", value)) for value, mass in atoms.items()]
        density = Cases((*cases, (add(*terms), None))) if cases else add(*terms)
    points = () if discrete else tuple(atoms.items())
    return Distribution("mixture", (x,), density, (support,), discrete, components=tuple(components), atoms=points)


def _only_on(law: Distribution, wider: Range) -> Formula:
    assert law.density
    own = law.support[0]
    same = (own.low, own.high, own.values) == (wider.low, wider.high, wider.values)
    condition = None if same else own.relation(law.variates[0])
    return Cases(((law.density, condition), (ZERO, None))) if condition else law.density


def _union(first: Range, second: Range, context: Context) -> Range:
    """The least interval that holds both, unless both are lists."""
    if first.values and second.values:
        return Range(values=tuple(dict.fromkeys(first.values + second.values)))
    if first.values or second.values:
        listed, other = (first, second) if first.values else (second, first)
        return reduce(lambda a, value: _union(a, Range(value, value, True, True), context), listed.values, other)
    low, low_closed = _wider((first.low, first.low_closed), (second.low, second.low_closed), "<=", context)
    high, high_closed = _wider((first.high, first.high_closed), (second.high, second.high_closed), ">=", context)
    return Range(low, high, low_closed, high_closed)


def _wider(
    first: tuple[Formula | None, bool], second: tuple[Formula | None, bool], beyond: str, context: Context
) -> tuple[Formula | None, bool]:
    (a, a_closed), (b, b_closed) = first, second
    if a is None or b is None:
        return None, False
    if a == b:
        return a, a_closed or b_closed
    for end, closed, other in ((a, a_closed, b), (b, b_closed, a)):
        if decide(Link(end, beyond, other), context):
            return end, closed
    return call("min" if beyond == "<=" else "max", a, b), a_closed or b_closed


def on_entries(law: Distribution, name: Name, span: Span) -> Distribution:
    """The law of a vector whose entries are independent, each with this one."""
    density = law.density and span.fold("prod", law.density)
    return Distribution("entries", (name,), density, law.support, law.discrete, inner=law, span=span)
