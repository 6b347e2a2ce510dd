"""The estimate of a function of the parameters is that function of their estimates."""

from __future__ import annotations

from collections.abc import Mapping

import sympy

from ...algebra.signs import sign
from ...calculus.joint import Likelihood
from ...calculus.joint.summary import nodes
from ...derivation import Maximum, Result, Status, sentence
from ...formula import tree as t
from ...formula.evaluate import evaluate
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Undefined, Value, plain
from ...narrate.page import Page
from .arithmetic import write_numbers, write_values
from .estimates import hat
from .result import write_interval

STRENGTHS: list[Maximum] = ["unproved", "local", "global"]


def derived_estimates(page: Page, likelihood: Likelihood, results: Mapping[Name, Result]) -> dict[Name, Result]:
    derived = {}
    for name, function in likelihood.problem.derived.items():
        used = {parameter: result for parameter, result in results.items() if parameter.text in t.free_names(function)}
        result = derived[name] = _estimate(page, likelihood, name, function, used)
        if result.reason:
            page.say(result.reason.key, **result.reason.slots)
        write_interval(page, name, result)
        page.paragraph()
    return derived


def _estimate(page: Page, likelihood: Likelihood, name: Name, function: Formula, used: Mapping[Name, Result]) -> Result:
    statuses = {result.status for result in used.values()}
    if "none" in statuses:
        return Result("none", reason=sentence("mle.derived_none", name=name))
    if statuses & {"not unique", "undecided"}:
        undecided = Result("undecided", reason=sentence("mle.derived_undecided", name=name))
        return _image(page, likelihood, name, function, used) or undecided
    maximum = min((result.maximum or "unproved" for result in used.values()), key=STRENGTHS.index, default=None)
    point = {parameter.text: result.value for parameter, result in used.items() if result.value is not None}
    value = _value(likelihood, function, point)
    if value is None and t.free_names(function) <= {*point, *likelihood.values}:
        return Result("none", reason=sentence("mle.derived_undefined", name=name))
    at_estimates = t.substitute(function, {parameter: hat(parameter) for parameter in used})
    page.let(hat(name), at_estimates)
    page.say("mle.invariance", definition=t.equal(name, function), count=len(used))
    if statuses == {"closed"}:
        formula, conditions = _write_closed(page, likelihood, name, function, used, value)
        return Result("closed", formula, value=value, maximum=maximum, conditions=conditions)
    page.cite("invariance", t.equal(hat(name), at_estimates))
    if value is not None:
        page.say("mle.numbers", values=())
        write_values(page, {hat(name): value})
    status: Status = "reduced" if "reduced" in statuses else "numeric"
    return Result(status, t.equal(hat(name), at_estimates), value=value, maximum=maximum)


def _write_closed(
    page: Page, likelihood: Likelihood, name: Name, function: Formula, used: Mapping[Name, Result], value: Value | None
) -> tuple[Formula, tuple[Formula, ...]]:
    """The formula in the statistics, and its conditions."""
    formula = _simplified(page, t.substitute(function, {key: r.formula for key, r in used.items() if r.formula}))
    inherited = tuple(dict.fromkeys(condition for result in used.values() for condition in result.conditions))
    sides = (page.context.definitions[hat(name)], formula)
    with page.scope():
        page.assume(*(c for c in inherited if isinstance(c, Relation) and "=" not in c.signs))
        if own := _domain(page, formula):
            page.assume(*own)
            page.say("mle.provided", conditions=own)
        page.cite("invariance", page.checked(t.equal(hat(name), *sides)))
        write_numbers(page, likelihood, {hat(name): sides}, {hat(name): value})
    return formula, (*inherited, *own)


def _image(
    page: Page, likelihood: Likelihood, name: Name, function: Formula, used: Mapping[Name, Result]
) -> Result | None:
    """A strictly monotone function of one parameter takes different values at its different maximisers."""
    (parameter, result), *others = used.items()
    if others or result.status != "not unique":
        return None
    expression, x = page.sympy(function), page.sympy(parameter)
    with page.scope():
        page.context = page.context.narrow(parameter, page.context.variables[parameter.text].range.interior())
        slope = sign(expression.diff(x), page.context)
        if _domain(page, function) or not (slope.positive or slope.negative):
            return None
    ends = [
        plain(end) for at in result.interval or () if (end := _value(likelihood, function, {x.name: at})) is not None
    ]
    interval = (min(ends), max(ends)) if len(ends) == 2 and None not in ends else None
    reason = sentence("mle.derived_not_unique", name=name, parameter=parameter)
    return Result("not unique", interval=interval, maximum=result.maximum, reason=reason)


def _value(likelihood: Likelihood, function: Formula, point: Mapping[str, Value]) -> Value | None:
    try:
        return evaluate(function, likelihood.context.fix(likelihood.values), point)
    except (Undefined, OverflowError):
        return None


def _simplified(page: Page, formula: Formula) -> Formula:
    """S/(N - S) for the odds. A formula by cases, or with a median in it, is left as it is."""
    if any(isinstance(node, t.Fold | t.Cases) for node in formula.walk()):
        return formula
    expression = page.sympy(formula)
    return min(page.write(expression), page.write(sympy.together(expression, deep=True)), key=_clumsiness)


def _clumsiness(formula: Formula) -> tuple[int, int]:
    """Fractions within fractions count first."""
    parts = (part for node in formula.walk() if isinstance(node, t.Div) for part in node.children())
    return sum(isinstance(node, t.Div) for part in parts for node in part.walk()), nodes(formula)


def _domain(page: Page, formula: Formula) -> tuple[Relation, ...]:
    """What the data must satisfy for the formula to have a value, unless they always do."""
    conditions: list[Relation] = []
    for node in formula.walk():
        match node:
            case t.Div(_, divisor) | t.Pow(divisor, t.Neg()):
                for part in divisor.factors if isinstance(divisor, t.Mul) else (divisor,):
                    if not (known := sign(part, page.context)).nonzero:
                        conditions.append(_against_zero(part, ">" if known.nonnegative else "!="))
            case t.Call("log", (part,)) if not sign(part, page.context).positive:
                if isinstance(part, t.Div) and sign(part.denominator, page.context).nonnegative:
                    part = part.numerator
                conditions.append(_against_zero(part, ">"))
            case t.Call("sqrt", (part,)) if not sign(part, page.context).nonnegative:
                conditions.append(_against_zero(part, ">="))
    return tuple(dict.fromkeys(conditions))


def _against_zero(formula: Formula, relation: str) -> Relation:
    """N > S for N - S > 0."""
    match formula:
        case t.Add((left, t.Neg(right))):
            return t.chain(left, relation, right)
    return t.chain(formula, relation, 0)
