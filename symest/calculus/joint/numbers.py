"""The statistics' values for the data at hand."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from ...errors import ModelError
from ...formula import tree as t
from ...formula.evaluate import evaluate
from ...formula.numerals import numeral, places, stated
from ...formula.tidy import tidy
from ...formula.tree import Formula, Relation
from ...formula.values import Undefined, Unevaluable, Value, compare, is_scalar
from ...kernel.summaries import spelt_out
from ...model.spelling import quoted
from ...narrate.page import Page
from .summary import Likelihood, is_short


def statistic_values(likelihood: Likelihood, vanishing: Iterable[t.Fold]) -> dict[str, Value]:
    """The given values, and every statistic that they fix. The data must not make one of `vanishing` zero."""
    problem, values = likelihood.problem, dict(likelihood.values)
    for product in vanishing:
        _check_nonzero(likelihood, product)
    if problem.summaries:
        _check_possible(likelihood)
        found = {statistic.name.text: likelihood.value(statistic.name) for statistic in likelihood.statistics}
        return values | {text: value for text, value in found.items() if value is not None}
    for statistic in likelihood.statistics if problem.has_data else ():
        try:
            values[statistic.name.text] = evaluate(statistic.definition, likelihood.context.fix(values))
        except Unevaluable:
            continue
        except Undefined:
            raise ModelError(
                f"{quoted(spelt_out(statistic.term, likelihood.context))} has no value at one of the observations, so "
                "the likelihood has none; check the data against the support of the distribution"
            ) from None
    return values


def _check_nonzero(likelihood: Likelihood, product: t.Fold) -> None:
    zeros = replace(product, operator="sum", body=t.call("indicator", t.equal(product.body, 0)))
    if likelihood.value(zeros):
        raise ModelError(
            f"the factor {quoted(product.body)} is zero at one of the observations, so the model rules these data out "
            "whatever the parameters are; check the data, or the model"
        )


def _check_possible(likelihood: Likelihood) -> None:
    """Summaries, unlike listed data, can describe a sample that does not exist."""
    for statistic in likelihood.statistics:
        value = likelihood.value(statistic.name)
        if statistic.range.integer and type(value) is Fraction and value.denominator != 1:
            raise ModelError(
                f"no sample has these summaries: they make {quoted(statistic.definition)} equal to {value}, "
                "but it is a whole number; check the summaries, or give the sum itself"
            )
    definitions = {statistic.name: statistic.definition for statistic in likelihood.statistics}
    ranges = (statistic.range.relation(statistic.name) for statistic in likelihood.statistics)
    for relation in (*filter(None, ranges), *likelihood.facts):
        if is_true(likelihood, relation) is False:
            raise ModelError(
                f"no sample has these summaries, since every sample has {quoted(t.substitute(relation, definitions))}; "
                "check the summaries against each other and against the support"
            )


ORDERS = {"=": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def is_true(likelihood: Likelihood, relation: Relation) -> bool | None:
    """Whether the data satisfy the relation; None if they do not settle it."""
    settled: bool | None = True
    for left, sign, right in relation.links():
        sides = [likelihood.value(side) for side in (left, right)] if sign in ORDERS else [None]
        if any(side is None for side in sides):
            settled = None
        elif compare(*sides) not in ORDERS[sign]:
            return False
    return settled


def stated_value(quantity: Formula, value: Value) -> Relation:
    """`S = 3.4`, or `T ≈ 1.79176`."""
    is_typed = is_short(value) and places(value) is not None
    return t.equal(quantity, numeral(value, decimals=True)) if is_typed else stated(quantity, value, digits=6)


def stated_values(page: Page, likelihood: Likelihood, formulas: Iterable[Formula]) -> tuple[Relation, ...]:
    """`N = 4` and `S = 3`, for the names in the formulas that have a value."""
    used = t.free_names(t.Listing(tuple(formulas)))
    names = [variable.name for text, variable in page.context.variables.items() if text in used]
    values = ((name, likelihood.values.get(name.text)) for name in names)
    return tuple(stated_value(name, value) for name, value in values if is_scalar(value))


def write_with_numbers(page: Page, likelihood: Likelihood) -> None:
    """θ³(1 - θ) for θ^S (1 - θ)^(N - S), where the data make it any simpler."""
    general = page.context.definitions[likelihood.head]
    if not likelihood.problem.has_data or not (values := stated_values(page, likelihood, [general])):
        return
    page.say("likelihood.values", values=values)
    names = {statistic.name.text for statistic in likelihood.statistics}
    particular = _worked_out(likelihood, likelihood.with_numbers(general))
    if page.decimals.measured and any(value.signs != ("=",) for value in values):
        return
    if not t.free_names(particular) & names and not any(isinstance(node, t.Fold) for node in particular.walk()):
        with page.scope():
            page.fix(likelihood.values)
            page.show(t.equal(likelihood.head, particular))


def _worked_out(likelihood: Likelihood, formula: Formula) -> Formula:
    """Does the arithmetic between plain numbers, and leaves powers and functions as they are."""
    formula = formula.map(lambda child: _worked_out(likelihood, child))
    arithmetic = (t.Number, t.Add, t.Neg, t.Mul, t.Div)
    if all(isinstance(node, arithmetic) for node in formula.walk()) and is_short(value := likelihood.value(formula)):
        return numeral(value, decimals=any(isinstance(node, t.Number) and node.decimals for node in formula.walk()))
    return tidy(formula)
