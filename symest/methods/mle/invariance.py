"""The estimate of a function of the parameters is that function of their estimates."""

from __future__ import annotations

from dataclasses import replace

import sympy

from ...algebra.signs import sign
from ...calculus.joint import Likelihood
from ...calculus.joint.summary import nodes
from ...calculus.joint.telling import LogLikelihood
from ...calculus.maximise.work import Work
from ...calculus.values import state_values
from ...derivation import Result
from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation
from ...kernel.answers import Answer, restated_answer
from ...kernel.facts import Fact
from ...kernel.invariance import invariance, published
from ...kernel.maxima import Maximum
from ...narrate.page import Page
from ..study import Study
from .arithmetic import write_numbers, write_values
from .estimates import hat
from .result import write_interval


def derived_estimates(study: Study, found: LogLikelihood, work: Work) -> dict[Name, Fact[Answer]]:
    page, answers = study.page, {}
    for name, function in study.problem.derived.items():
        answer = invariance(page.context, work.fact, study.problem, name)
        result, shape = answer.claim.result, work.workings.read(function).shape
        if result.formula:
            at_estimates = result.formula.sides[-1] if isinstance(result.formula, Relation) else result.formula
            head = work.estimated(name, shape, at_estimates)
            count = sum(parameter.text in t.free_names(function) for parameter in study.problem.parameters)
            page.say("mle.invariance", definition=t.equal(name, function), count=count)
            if found.scalar and result.status == "closed":
                answer = _write_closed(page, replace(found.scalar, context=page.context), name, answer, work.claim)
            else:
                page.show(t.equal(head, at_estimates))
                _write_value(page, head, result)
        elif result.reason:
            page.say(result.reason.key, **result.reason.slots)
        write_interval(page, name, result)
        page.paragraph()
        answers[name] = published(page.context, answer, sum(size != t.number(1) for size in shape))
        page.report(answers[name], study.data)
    return answers


def _write_value(page: Page, head: Name, result: Result) -> None:
    if result.value is not None:
        page.say("mle.numbers", values=())
        with page.scope():
            if result.status == "closed":
                page.fix({head.text: result.value})
                state_values(page, [head])
            else:
                write_values(page, {head: result.value})


def _write_closed(
    page: Page, likelihood: Likelihood, name: Name, answer: Fact[Answer], maximum: Maximum
) -> Fact[Answer]:
    """With the formula in the statistics, and the conditions under which that has a value."""
    result = answer.claim.result
    formulas = {
        maximum.hats[x]: page.context.definitions[maximum.hats[x]]
        for x in maximum.hats
        if maximum.estimates[x].status == "closed"
    }
    formula = _simplified(page, t.substitute(answer.claim.formula, formulas))
    sides = (answer.claim.formula, formula)
    with page.scope():
        page.assume(*(c for c in result.conditions if isinstance(c, Relation) and "=" not in c.signs))
        if own := _domain(page, formula):
            page.say("mle.provided", conditions=own)
        answer = restated_answer(page.context, answer, formula, *own)
        page.assume(*own)
        page.show(t.equal(hat(name), *sides))
        write_numbers(page, likelihood, {hat(name): sides}, {hat(name): result.value})
    return answer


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
