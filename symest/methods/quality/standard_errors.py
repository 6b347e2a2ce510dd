"""Standard errors: the square root of each Cramér–Rao bound at the estimate."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from ...calculus.joint import Likelihood
from ...derivation import Phrase, Result, sentence
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name, call, chain, substitute
from ...formula.values import Undefined, Value, exact, plain, real
from ...narrate.page import Page
from ..mle.estimates import Estimates, hat
from .fisher import Information

MAX_SHOWN = 20  # nodes of a formula in a cell of the table
NUDGE = Fraction(1, 10**9)  # relative


def standard_errors(
    page: Page, likelihood: Likelihood, estimates: Estimates | None, fisher: Information, bounds: Mapping[Name, Formula]
) -> None:
    fits = {name: estimates.results[name] if estimates else Result("undecided") for name in likelihood.parameters}
    point = {name.text: value for name, fit in fits.items() if (value := _estimate(likelihood, fit)) is not None}
    hats = {name: hat(name) for name in fits}
    page.section("standard-error", sentence("quality.standard_errors"))
    page.say("quality.standard_error")
    with page.scope(page.context.fix({**likelihood.values, **point})):
        if len(fits) > 1 and (matrix := _value(page, fisher.head)) is not None:
            page.say("quality.at_estimate")
            page.let(substitute(fisher.head, hats), fisher.head)
            page.show(chain(substitute(fisher.head, hats), "approx", rounded(matrix)))
        if edge := tuple(name for name in fits if _on_edge(page, name)):
            page.say("quality.on_edge", names=edge)
        results = {name: _result(page, fits, name, bound) for name, bound in bounds.items()}
        rows = [_row(page, name, result, bounds[name]) for name, result in results.items() if result.formula]
    for reason in {repr(r.reason): r.reason for r in results.values() if r.reason}.values():
        page.say(reason.key, **reason.slots)
    page.results |= {f"standard_error.{name.text}": result for name, result in results.items()}
    if rows:
        page.table([sentence(f"quality.{column}_column") for column in ("quantity", "estimate", "error")], rows)


def _result(page: Page, fits: Mapping[Name, Result], name: Name, bound: Formula) -> Result:
    used = {parameter: fit for parameter, fit in fits.items() if parameter.text in page.context.dependencies(bound)}
    statuses = {fit.status for fit in used.values()}
    if "none" in {fit.status for fit in fits.values()} or "not unique" in statuses:
        return Result("none", reason=sentence("quality.no_estimate"))
    if statuses - {"closed", "numeric"}:
        return Result("undecided", reason=sentence("quality.estimate_undecided"))
    formula = call("sqrt", substitute(bound, {parameter: hat(parameter) for parameter in fits}))
    status = "numeric" if "numeric" in statuses else page.results[f"crlb.{name.text}"].status
    if (error := _value(page, call("sqrt", bound))) is not None:
        if not _is_steady(page, [each for each, fit in used.items() if fit.status == "numeric"], bound, error):
            return Result("undecided", reason=sentence("quality.unstable", name=name))
        return Result(status, formula, value=plain(error))
    if any(text in page.context.variables and _is_open(page, text) for text in page.context.dependencies(bound)):
        return Result(status, formula)
    return Result("none", reason=sentence("quality.no_value", name=name))


def _is_steady(page: Page, inexact: list[Name], bound: Formula, error: Value) -> bool:
    """Whether the standard error survives a change in the last digits of the estimates that were found numerically."""
    values = {name: page.value(name) for name in inexact if not _on_edge(page, name)}
    moved = {name.text: exact(x) + NUDGE * (k + 1) * (exact(x) or 1) for k, (name, x) in enumerate(values.items())}
    with page.scope(page.context.fix(moved)):
        other = _value(page, call("sqrt", bound)) if moved else error
    return other is not None and abs(real(other) - real(error)) <= real(error) / 100


def _is_open(page: Page, text: str) -> bool:
    """Whether the name is one that the user left as a symbol."""
    variable = page.context.variables[text]
    return variable.role != "index" and text not in page.context.values and not page.context.meaning(variable.name)


def _row(page: Page, name: Name, result: Result, bound: Formula) -> tuple[Phrase, ...]:
    assert result.formula is not None
    estimate, cell = _value(page, name), result.formula
    if (error := _value(page, call("sqrt", bound))) is not None:
        sign = "=" if type(error) is Fraction and page.value(rounded(error)) == error else "approx"
        cell = chain(cell, sign, rounded(error)) if len(list(cell.walk())) <= MAX_SHOWN else rounded(error)
    return name, hat(name) if estimate is None else rounded(estimate), cell


def _estimate(likelihood: Likelihood, result: Result) -> Value | None:
    """Exact where a formula gives it."""
    if result.status not in ("closed", "numeric") or result.value is None:
        return None
    exact = likelihood.value(result.formula) if result.status == "closed" and result.formula else None
    return Fraction(result.value) if exact is None else exact


def _value(page: Page, formula: Formula) -> Value | None:
    try:
        value = page.value(formula)
    except Undefined:
        return None
    return None if value == float("inf") else value


def _on_edge(page: Page, name: Name) -> bool:
    range = page.context.variables[name.text].range
    return any(_value(page, name - end) == 0 for end in (range.low, range.high) if end)
