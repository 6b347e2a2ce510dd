"""Standard errors: the square root of each Cramér–Rao bound at the estimate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from ...calculus.values import MAX_SHOWN, is_small, value_of
from ...derivation import Phrase, Result, sentence
from ...formula import values as v
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name, call, chain, number, substitute
from ...formula.values import Value
from ...kernel.answers import Answer
from ...kernel.bounds import Bound, on_edge, standard_error
from ...kernel.facts import Fact, Undecided
from ...kernel.information import Information
from ...narrate.page import Page
from ..mle import Estimates
from ..study import Study

MAX_WRITTEN = 20  # nodes of a formula in a cell of the table


def standard_errors(
    study: Study, estimates: Estimates | None, information: Fact[Information], bounds: Mapping[Name, Fact[Bound]]
) -> dict[Name, Fact[Answer]]:
    page, problem, head = study.page, study.problem, information.claim.head
    fits = {name: estimates.results[name] if estimates else Result("undecided") for name in problem.parameters}
    hats = {name: estimates.hats[name] if estimates else name.accented("hat") for name in fits}
    page.section("standard-error", sentence("quality.standard_errors"))
    page.say("quality.standard_error")
    rows, reasons, found = list[tuple[Phrase, ...]](), {}, dict[Name, Fact[Answer]]()
    with page.scope(replace(page.context, assumptions=()).fix(_at_estimate(study, estimates, information))):
        is_matrix = len(fits) > 1 and not information.claim.directions and not information.claim.entry
        if is_matrix and (matrix := value_of(page, head, undefined=True)) is not None and is_small(matrix):
            page.say("quality.at_estimate")
            page.let(substitute(head, hats), information.claim.formula)
            page.show(chain(substitute(head, hats), "approx", rounded(matrix)))
        if edge := tuple(name for name in fits if on_edge(name, page.context)):
            page.say("quality.on_edge", names=edge)
        for name, bound in bounds.items():
            try:
                found[name] = standard_error(page.context, bound, fits, hats)
            except Undecided as stop:
                page.undecided(f"standard_error.{name.text}", stop.reason)
                reasons[repr(stop.reason)] = stop.reason
                continue
            result = study.report(found[name])
            reasons |= {repr(result.reason): result.reason} if result.reason else {}
            rows += _rows(page, problem.derived.get(name, name), bound.claim, result, hats.get(name))
    for reason in reasons.values():
        page.say(reason.key, **reason.slots)
    if 0 < len(rows) <= MAX_SHOWN:
        page.table([sentence(f"quality.{column}_column") for column in ("quantity", "estimate", "error")], rows)
    return found


def _at_estimate(study: Study, estimates: Estimates | None, information: Fact[Information]) -> dict[str, Value]:
    """The data, what given summaries say of our statistics, and each parameter at its estimate."""
    problem, data, values = study.problem, study.data, dict(study.problem.values)
    if problem.summaries:
        named = (x.name for x in study.page.context.variables.values() if x.role == "statistic")
        values |= {name.text: value for name in named if (value := data.value(name)) is not None}
    if estimates:
        point = estimates.maximum.claim.point
        for name in (name for name in problem.parameters if estimates.results[name].status in ("closed", "numeric")):
            fit = estimates.results[name]
            exact = data.value(fit.formula) if fit.status == "closed" and fit.formula and not name.bold else None
            value = point.get(name.text, fit.value) if exact is None else exact
            values |= {} if value is None else {name.text: Fraction(value) if isinstance(value, float) else value}
    return values


def _rows(page: Page, target: Formula, bound: Bound, result: Result, hat: Name | None) -> Iterator[tuple[Phrase, ...]]:
    if result.formula is None:
        return
    estimate = value_of(page, target, undefined=True)
    if not bound.indices:
        cell = result.formula
        if result.value is not None:
            error = page.value(call("sqrt", bound.entry))
            sign = "=" if type(error) is Fraction and page.value(rounded(error)) == error else "approx"
            cell = chain(cell, sign, rounded(error)) if len(list(cell.walk())) <= MAX_WRITTEN else rounded(error)
        yield bound.name, (hat or bound.name.accented("hat")) if estimate is None else rounded(estimate), cell
    elif estimate is not None and result.value is not None:
        symmetric = page.context.variables[bound.name.text].structure in ("symmetric", "positive definite")
        for j, row in enumerate(result.value, 1):
            for k, error in enumerate(row if isinstance(row, list) else [row], 1):
                if k >= j or not symmetric:
                    at = [j, k][: len(bound.indices)]
                    entry = Name(bound.name.text)[tuple(map(number, at))]
                    yield entry, rounded(v.entry(estimate, at)), rounded(Fraction(error))
