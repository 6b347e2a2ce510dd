"""Maximum likelihood: take the logarithm, maximise it, and state the estimates."""

from __future__ import annotations

from dataclasses import replace

from ...calculus.joint import Likelihood
from ...calculus.maximise.scalar import Maximum, Objective, maximise
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import plain
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from .estimates import Estimates, hat
from .figure import plot
from .invariance import derived_estimates
from .reduction import reduce_to_loss
from .result import write_estimates

__all__ = ["Estimates", "maximum_likelihood"]


def maximum_likelihood(page: Page, problem: Problem, likelihood: Likelihood) -> Estimates:
    parameters = likelihood.parameters
    head = _take_logarithm(page, likelihood)
    page.results["log_likelihood"] = _closed(likelihood, likelihood.log)
    if any(problem.variables[name.text].structure == "function" for name in parameters):
        results = reduce_to_loss(page, likelihood, head)
    else:
        objective = Objective(
            "likelihood", parameters, head, likelihood.log, likelihood.support, likelihood.values, likelihood.head
        )
        try:
            maximum = maximise(page, objective)
        except Undecided:
            _store_derivatives(page, likelihood, Maximum({}))
            likelihood.require(likelihood.log)
            raise
        likelihood = replace(likelihood, context=page.context)
        _store_derivatives(page, likelihood, maximum)
        results = write_estimates(page, likelihood, maximum.estimates)
        plot(page, likelihood, head, results)
    results |= derived_estimates(page, likelihood, results)
    closed = {name: result for name, result in results.items() if result.status == "closed"}
    formulas = {name: result.formula for name, result in closed.items() if result.formula}
    conditions = (c for result in closed.values() for c in result.conditions if isinstance(c, t.Relation))
    results = {name: _published(likelihood, result) for name, result in results.items()}
    page.results.update({f"mle.{name.text}": result for name, result in results.items()})
    hats = {name: hat(name) for name in results}
    return Estimates(hats, formulas, tuple(dict.fromkeys(conditions)), results, head, page.context)


def _take_logarithm(page: Page, likelihood: Likelihood) -> Formula:
    page.section("log-likelihood", sentence("mle.heading"))
    letter = page.fresh("ell", "l")
    head = letter(*likelihood.parameters)
    with page.scope():
        inside: list[Formula] = []
        for name in likelihood.parameters:
            declared = page.context.variables[name.text].range
            if declared.interior() != declared and not declared.values:
                page.context = page.context.narrow(name, declared.interior())
                inside += filter(None, [declared.interior().relation(name)])
        page.assume(*likelihood.support)
        function = likelihood.head
        if isinstance(function, t.Apply) and not function.given:
            function = function.function
        page.say("mle.logarithm", likelihood=function, where=(*inside, *likelihood.support))
        page.define(head, t.call("log", likelihood.head), likelihood.log)
    page.let(head, likelihood.log)
    return head


def _closed(likelihood: Likelihood, formula: Formula) -> Result:
    return Result("closed", formula, likelihood.written_out(formula), conditions=likelihood.support)


def _store_derivatives(page: Page, likelihood: Likelihood, maximum: Maximum) -> None:
    """Those that the argument showed, and by SymPy those that it had no use for."""
    parameters = likelihood.parameters
    for name in parameters:
        declared = page.context.variables[name.text].range
        if declared.integer or declared.values:
            continue
        score = maximum.scores.get(name) or _derivative(page, likelihood.log, name)
        if score:
            page.results[f"score.{name.text}"] = _closed(likelihood, score)
        if score and len(parameters) == 1 and (curvature := maximum.curvature or _derivative(page, score, name)):
            page.results["second_derivative"] = _closed(likelihood, curvature)


def _derivative(page: Page, formula: Formula, name: Name) -> Formula | None:
    """None where it is no ordinary function, as at a kink."""
    try:
        return page.write(page.sympy(formula).diff(page.sympy(name)))
    except NotImplementedError:
        return None


def _published(likelihood: Likelihood, result: Result) -> Result:
    expression = likelihood.written_out(result.formula) if result.status == "closed" and result.formula else None
    return replace(result, expression=expression, value=None if result.value is None else plain(result.value))
