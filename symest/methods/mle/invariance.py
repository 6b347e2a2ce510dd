"""The estimate of a function of the parameters is that function of their estimates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from ...algebra.signs import sign
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.evaluate import evaluate
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Undefined, Value
from ..likelihood import Likelihood
from ..page import Page
from .estimates import hat
from .result import write_numbers, write_values


def derived_estimates(page: Page, likelihood: Likelihood, results: Mapping[Name, Result]) -> dict[Name, Result]:
    derived = {}
    for name, function in likelihood.problem.derived.items():
        used = {parameter: result for parameter, result in results.items() if parameter.text in t.free_names(function)}
        derived[name] = _estimate(page, likelihood, name, function, used)
        if reason := derived[name].reason:
            page.say(reason.key, **reason.slots)
        page.paragraph()
    return derived


def _estimate(page: Page, likelihood: Likelihood, name: Name, function: Formula, used: Mapping[Name, Result]) -> Result:
    statuses = {result.status for result in used.values()}
    if "none" in statuses:
        return Result("none", reason=sentence("mle.derived_none", name=name))
    if statuses & {"not unique", "undecided"}:
        return Result("undecided", reason=sentence("mle.derived_undecided", name=name))
    at_estimates = t.substitute(function, {parameter: hat(parameter) for parameter in used})
    maximum = min(
        (result.maximum or "unproved" for result in used.values()),
        key=["unproved", "local", "global"].index,
        default=None,
    )
    point = {parameter.text: result.value for parameter, result in used.items() if result.value is not None}
    value = _value(likelihood, function, point)
    if value is None and t.free_names(function) <= {*point, *likelihood.values}:
        return Result("none", reason=sentence("mle.derived_undefined", name=name))
    page.say("mle.invariance", definition=t.equal(name, function))
    page.cite("invariance", t.equal(hat(name), at_estimates))
    page.let(hat(name), at_estimates)
    if statuses - {"closed"}:
        if value is not None:
            page.say("mle.numbers", values=())
            write_values(page, {hat(name): value})
        status = "reduced" if "reduced" in statuses else "numeric"
        return Result(status, t.equal(hat(name), at_estimates), value=value, maximum=maximum)
    formula = _simplified(page, t.substitute(function, {key: r.formula for key, r in used.items() if r.formula}))
    inherited = tuple(dict.fromkeys(condition for result in used.values() for condition in result.conditions))
    with page.scope():
        page.assume(*(condition for condition in inherited if isinstance(condition, Relation)))
        own = _domain(page, formula)
        page.assume(*own)
        page.say("mle.substitute", conditions=own)
        page.show(t.equal(hat(name), formula))
    result = Result("closed", formula, value=value, maximum=maximum, conditions=(*inherited, *own))
    write_numbers(page, likelihood, {name: result})
    return result


def _value(likelihood: Likelihood, function: Formula, point: Mapping[str, Value]) -> Value | None:
    try:
        return evaluate(function, likelihood.context.fix({**likelihood.values, **point}))
    except Undefined:
        return None


def _simplified(page: Page, formula: Formula) -> Formula:
    """S/(N - S) for the odds. A formula by cases, or with a median in it, is left as it is."""
    if any(isinstance(node, t.Fold | t.Cases) for node in formula.walk()):
        return formula
    expression = page.sympy(formula)
    return page.write(min(expression, sympy.together(expression, deep=True), key=sympy.count_ops))


def _domain(page: Page, formula: Formula) -> tuple[Relation, ...]:
    """What the data must satisfy for the formula to have a value, unless they always do."""
    conditions: dict[Relation, Any] = {}
    for node in formula.walk():
        match node:
            case t.Div(_, part) | t.Pow(part, t.Neg()) if not (known := sign(part, page.context)).nonzero:
                conditions[t.chain(part, ">" if known.nonnegative else "!=", 0)] = None
            case t.Call("log", (part,)) if not sign(part, page.context).positive:
                conditions[t.chain(part, ">", 0)] = None
            case t.Call("sqrt", (part,)) if not sign(part, page.context).nonnegative:
                conditions[t.chain(part, ">=", 0)] = None
    return tuple(conditions)
