"""What the argument for scalars finds, held against the maximisation as it was posed."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result
from ..formula import tree as t
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Undefined, Value, real
from ..judge.claims import Comparison, Maximiser
from .densities import only_where, relations_of
from .estimates import fails
from .facts import Fact, Hypotheses, Undecided, theorem
from .maxima import SOLVED, Maximum, holds_any

SAME = 1e-9  # relative, between a value and what its formula gives
TIED = 1e-6  # the most by which a numerical maximiser may overstep a tie
MAX_ROWS = 200  # of data on which a numerical maximiser is tried against distant rivals


@theorem()
def by_scalar_argument(
    given: Hypotheses,
    maximum: Fact[Maximum],
    results: Mapping[Name, Result],
    values: Mapping[str, Value],
    *stages: Fact[object],
) -> Maximum:
    """The stages are theorems about one unknown at a time. Here the judge tries to refute what was made of them."""
    old = maximum.claim
    given.demand(set(results) == set(old.names), "every unknown has a result")
    conditions = (c for each in results.values() for c in each.conditions if isinstance(c, Relation))
    spans = (t.chain(x.range.low, "<=", x.range.high) for x in old.unknowns if x.range.low and x.range.high)
    possible = filter(t.free_names, spans)  # data that leave a range empty have the probability zero
    general = old.within(given.context).assume(*dict.fromkeys([*conditions, *possible]))
    formulas = {name: each.formula for name, each in results.items() if each.status == "closed" and each.formula}
    at_data = replace(given.context, assumptions=()).fix(values)
    for name, result in results.items():
        _agrees_with_data(given, result, at_data)
        if isinstance(result.formula, t.Listing) and formulas.keys() == results.keys() - {name}:
            is_general = bool(t.free_names(result.formula))
            with suppress(Undecided):
                _plateau(given, old, name, result.formula, formulas, general if is_general else at_data)
    is_global = all(each.maximum == "global" for each in results.values())
    if formulas.keys() == results.keys() and is_global:
        with suppress(Undecided):  # the formula has no value at the maximiser, as where it holds 0 log 0
            given.check(*_allowed(old, formulas), Maximiser(_varying(old, general), formulas), context=general)
    elif all(each.status in SOLVED and each.value is not None for each in results.values()):
        point = {name: numeral(each.value) for name, each in results.items()}
        _inside_ranges(given, old, results, at_data)
        if is_global and at_data.rows <= MAX_ROWS:
            with suppress(Undecided):
                given.check(Maximiser(old.formula, point), context=old.within(at_data))
    return replace(old, unknowns=(), formula=t.number(0), ties=(), estimates={**old.estimates, **results})


def _varying(old: Maximum, context: Context) -> Formula:
    """Without the terms that are the same at every point."""
    terms = old.formula.terms if isinstance(old.formula, t.Add) else [old.formula]
    return t.add(*(term for term in terms if holds_any(context, [term], *old.names)))


def _limits(old: Maximum) -> list[Relation]:
    return relations_of({each.name: each.range for each in old.unknowns}, old.ties)


def _allowed(old: Maximum, point: Mapping[Name, Formula]) -> list[Comparison]:
    there = (limit.map(lambda side: t.substitute(side, point)) for limit in _limits(old))
    return [Comparison(*link) for limit in there for link in limit.links()]


def _agrees_with_data(given: Hypotheses, result: Result, context: Context) -> None:
    """The data meet the conditions, and the numbers are what they make of the formula."""
    broken = (isinstance(each, Relation) and fails(each, context) for each in result.conditions)
    given.demand(not any(broken), "the data meet the conditions")
    pairs = [(result.formula, result.value)] if result.status == "closed" else []
    if isinstance(result.formula, t.Listing) and result.interval:
        pairs = list(zip(result.formula.items, map(Fraction, result.interval)))
    for formula, value in pairs:
        if formula and value is not None:
            with suppress(Undefined):
                own = real(evaluate(formula, context))
                given.demand(abs(own - real(value)) <= SAME * abs(own), "a value is that of its formula")


def _inside_ranges(given: Hypotheses, old: Maximum, results: Mapping[Name, Result], context: Context) -> None:
    """A numerical value may miss an end by its rounding."""
    for variable in old.unknowns:
        value = real(results[variable.name].value)
        for end, side in ((variable.range.low, -1), (variable.range.high, 1)):
            with suppress(Undefined):
                excess = side * (value - real(evaluate(end, context))) if end else 0
                given.demand(excess <= SAME * abs(value), "an estimate is in its range")
    there = context.fix({name.text: each.value for name, each in results.items()})
    for left, sign, right in (link for tie in old.ties for link in tie.links() if link[1][0] in "<>"):
        with suppress(Undefined):
            small, large = (real(evaluate(side, there)) for side in (left, right)[:: 1 if sign[0] == "<" else -1])
            given.demand(small - large <= TIED * (1 + abs(large)), "the estimates meet the ties")


def _plateau(
    given: Hypotheses, old: Maximum, x: Name, ends: t.Listing, others: Mapping[Name, Formula], context: Context
) -> None:
    """Between the ends every value is allowed and as good as the middle one. A little way outside, none is both."""
    if old.variable(x).range.integer:
        return
    (low, high), share = ends.children(), Name("any:s")
    height = only_where(old.formula, _limits(old), -t.INFINITY)

    def at(place: Formula) -> Formula:
        """0 is the lower end, and 1 the upper."""
        return t.substitute(t.substitute(height, others), {x: t.Group(low + t.Group(place) * t.Group(high - low))})

    middle, little = at(t.number(Fraction(1, 2))), share**4
    context = context.declare(Variable(share, Range(t.number(0), t.number(1)))).assume(t.chain(low, "<", high))
    given.check(
        Comparison(t.call("min", at(little), at(1 - little)), "=", middle),
        Comparison(t.call("max", at(-little), at(1 + little)), "<", middle),
        context=context,
    )
