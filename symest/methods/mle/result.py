"""The estimates, stated: the formula, the numbers put in, the exact value and the decimal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ...derivation import Result, Sentence, sentence
from ...formula import tree as t
from ...formula.numerals import rounded, stated
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Value
from ..likelihood import Likelihood
from ..likelihood.numbers import is_true, stated_values
from ..likelihood.summary import count_of
from ..likelihood.writing import noun_of
from ..page import Page
from .estimates import hat

MAX_RESTATED = 5  # nodes in a formula that is worth repeating with its statistics written out
MAX_SUBSTITUTED = 45  # nodes in a formula that is worth repeating in numbers


def write_estimates(page: Page, likelihood: Likelihood, found: Mapping[Name, Result]) -> dict[Name, Result]:
    """The results, with each value that the data fix, still exact."""
    results = {name: _valued(likelihood, found[name]) for name in likelihood.parameters}
    page.section("result", sentence("page.result"))
    closed, numeric = ({k: r for k, r in results.items() if r.status == status} for status in ("closed", "numeric"))
    if closed:
        _write_formulas(page, likelihood, closed)
        write_numbers(page, likelihood, closed)
    if numeric:
        _write_numeric(page, numeric)
    if levels := {result.maximum for result in (*closed.values(), *numeric.values())} - {"global"}:
        solved = all(result.value is not None for result in numeric.values())
        page.say("mle.local" if levels == {"local"} and solved else "mle.unproved")
    _write_failures(page, likelihood, results)
    page.paragraph()
    return results


def _valued(likelihood: Likelihood, result: Result) -> Result:
    """Summaries can fix an estimate although they leave some statistic open, and then the value is found here."""
    problem = likelihood.problem
    if not problem.summaries or result.value is not None or result.interval or not result.formula:
        return result
    if result.status != "closed":
        likelihood.require(likelihood.log if result.status == "numeric" else result.formula)
        return result
    likelihood.require(result.formula)
    if any(isinstance(c, Relation) and is_true(likelihood, c) is False for c in result.conditions):
        likelihood.require(likelihood.log)
        return result
    return replace(result, value=likelihood.value(result.formula))


def _write_formulas(page: Page, likelihood: Likelihood, results: Mapping[Name, Result]) -> None:
    conditions = tuple(dict.fromkeys(condition for result in results.values() for condition in result.conditions))
    proved = all(result.maximum == "global" for result in results.values())
    formulas = {name: result.formula for name, result in results.items() if result.formula}
    page.say(
        "mle.closed",
        conditions=conditions,
        always=int(proved and not conditions and not likelihood.problem.has_data),
        names=tuple(formulas),
        partial=int(len(formulas) < len(likelihood.parameters)),
        noun=_noun(page, likelihood, *formulas.values()) if len(formulas) == 1 else None,
    )
    for name, formula in formulas.items():
        with page.scope():
            page.assume(*(condition for condition in conditions if isinstance(condition, Relation)))
            page.define(hat(name), formula, _restated(likelihood, formula))
        page.let(hat(name), formula)


def _noun(page: Page, likelihood: Likelihood, formula: Formula) -> Sentence | None:
    for statistic in likelihood.statistics:
        average = statistic.name / count_of(statistic.sample) if statistic.kind == "sum" else statistic.name
        if formula == average and (noun := noun_of(statistic)):
            return sentence(noun.key.replace("likelihood.", "mle."))
    return None


def _restated(likelihood: Likelihood, formula: Formula) -> Formula:
    """(1/N) Σ x_n for S/N."""
    if sum(1 for _ in formula.walk()) > MAX_RESTATED:
        return formula
    restated = t.substitute(formula, {statistic.name: statistic.definition for statistic in likelihood.statistics})
    match restated:
        case t.Div(t.Fold() as total, count) if not any(isinstance(node, t.Fold) for node in count.walk()):
            return 1 / count * total
    return restated


def write_numbers(page: Page, likelihood: Likelihood, results: Mapping[Name, Result]) -> None:
    valued = {name: result for name, result in results.items() if result.value is not None and result.formula}
    if not valued:
        return
    with page.scope():
        page.fix(likelihood.values)
        values = stated_values(page, likelihood, filter(None, (result.formula for result in valued.values())))
        page.say("mle.numbers", values=values)
        for name, result in valued.items():
            assert result.formula
            put_in = likelihood.with_numbers(result.formula)
            if likelihood.problem.summaries and not _is_evaluable(page, result.formula):
                page.fix({hat(name).text: result.value})
            page.show(stated(hat(name), result.value, *[put_in] * _is_instructive(put_in)))


def _is_evaluable(page: Page, formula: Formula) -> bool:
    return t.free_names(formula) <= set(page.context.values)


def _is_instructive(formula: Formula) -> bool:
    """All numbers, with something left to work out, and short enough to follow."""
    size = sum(1 for _ in formula.walk())
    is_number = isinstance(formula.body if isinstance(formula, t.Neg) else formula, t.Number)
    return not t.free_names(formula) and not is_number and size <= MAX_SUBSTITUTED


def _write_numeric(page: Page, results: Mapping[Name, Result]) -> None:
    values = {hat(name): result.value for name, result in results.items() if result.value is not None}
    if values:
        page.say("mle.numerically", names=tuple(results))
        write_values(page, values)
        return
    equations = dict.fromkeys(result.formula for result in results.values() if result.formula)
    page.say("mle.equations", names=tuple(results), count=len(equations))
    for equation in equations:
        page.given(equation)


def write_values(page: Page, values: Mapping[Name, Value]) -> None:
    """Numbers that were found numerically, and so are never shown as exact."""
    page.fix({name.text: value for name, value in values.items()})
    page.show(*(t.chain(name, "approx", rounded(value)) for name, value in values.items()))


def _write_failures(page: Page, likelihood: Likelihood, results: Mapping[Name, Result]) -> None:
    """One statement for the parameters that share a verdict and its reason."""
    failed = {name: result for name, result in results.items() if result.status not in ("closed", "numeric")}
    while failed:
        first = next(iter(failed.values()))
        names = [
            name for name, result in failed.items() if (result.status, result.reason) == (first.status, first.reason)
        ]
        page.say(f"mle.{first.status.replace(' ', '_')}", names=tuple(names))
        if first.reason:
            page.say(first.reason.key, **first.reason.slots)
        for name in names:
            result = failed.pop(name)
            if result.status == "not unique" and isinstance(result.formula, t.Listing) and result.interval:
                ends = tuple(rounded(Fraction(repr(end))) for end in result.interval if abs(end) != float("inf"))
                if len(ends) == 2:
                    page.say("mle.interval", name=name, low=ends[0], high=ends[1])
