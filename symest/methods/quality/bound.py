"""The Cramér–Rao bound, and the standard errors that it gives with data."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy

from ...derivation import Result, Sentence, Status, sentence
from ...formula.numerals import rounded
from ...formula.tree import (
    Array,
    Derivative,
    Formula,
    Index,
    Moment,
    Name,
    Transpose,
    call,
    chain,
    equal,
    number,
    substitute,
)
from ...formula.values import Undefined, Value, plain
from ...model.problem import Problem
from ..likelihood import Likelihood
from ..mle.estimates import Estimates
from ..page import Page
from .fisher import Information, Irregular, fisher_information
from .observation import inside, is_closed, neat
from .report import record
from .sums import Design

MAX_WRITTEN = 40  # operations; a longer entry of the inverse is named and not written out
MAX_INVERTED = 4  # rows of a block that is inverted in symbols


def information(page: Page, problem: Problem, likelihood: Likelihood, estimates: Estimates | None) -> None:
    parameters = tuple(sorted(problem.parameters, key=lambda name: (name.text.casefold(), name.text)))
    targets: dict[Name, Formula] = {**{name: name for name in problem.parameters}, **problem.derived}
    page.section("fisher", sentence("quality.fisher"))
    with page.scope(inside(page.context, parameters)):
        try:
            fisher = fisher_information(page, problem, parameters, whole=True)
        except Irregular as irregular:
            page.say(irregular.reason.key, **irregular.reason.slots)
            page.results["fisher"] = Result("none", reason=irregular.reason)
            _no_bound(page, problem, targets, irregular.reason)
            return
        page.assume(*fisher.conditions)
        matrix = fisher.matrix if len(parameters) > 1 else fisher.matrix[0]
        record(page, likelihood, "fisher", fisher.formula, matrix, fisher.conditions)

        page.section("cramer-rao", sentence("quality.cramer_rao"))
        inverse = _inverse(fisher.matrix, Design(page, likelihood))
        if inverse is SINGULAR:
            page.say("quality.singular")
            page.show(equal(call("det", fisher.head) if len(parameters) > 1 else fisher.head, 0))
            _no_bound(page, problem, targets, sentence("quality.singular"), "undecided")
            return
        bounds = _bounds(page, likelihood, fisher, inverse, parameters, targets)
        if problem.has_data and estimates:
            _standard_errors(page, likelihood, estimates, bounds)


def _no_bound(
    page: Page, problem: Problem, names: Mapping[Name, Formula], why: Sentence, status: Status = "none"
) -> None:
    for name in names:
        for key in ("crlb", "standard_error")[: 1 + problem.has_data]:
            page.results[f"{key}.{name.text}"] = Result(status, reason=why)
    page.section("result", sentence("page.result"), numbered=False)
    page.say("quality.no_bound")
    page.say(why.key, **why.slots)


SINGULAR = object()


def _inverse(matrix: Any, design: Design) -> Any:
    """Block by block, each as its adjugate over its determinant. None if a block is too large for that."""
    inverse = sympy.zeros(*matrix.shape)
    for rows in matrix.connected_components():
        if len(rows) > MAX_INVERTED:
            return None
        block = matrix.extract(rows, rows)
        held = {part: sympy.Dummy() for part in sympy.ordered(block.atoms(sympy.Sum, sympy.Integral))}
        released = {dummy: design.restated(part) for part, dummy in held.items()}
        block = block.xreplace(held)
        determinant, adjugate = block.det(method="laplace"), block.adjugate(method="laplace")
        if neat(determinant.xreplace(released)) == 0:
            return SINGULAR
        for j, row in enumerate(rows):
            for k, column in enumerate(rows):
                inverse[row, column] = neat((adjugate[j, k] / determinant).xreplace(released))
    return inverse


def _bounds(
    page: Page,
    likelihood: Likelihood,
    fisher: Information,
    inverse: Any,
    parameters: tuple[Name, ...],
    targets: Mapping[Name, Formula],
) -> dict[Name, Formula]:
    several, bounds = len(parameters) > 1, {}
    for name, target in targets.items():
        gradient = sympy.ImmutableMatrix([neat(page.sympy(target).diff(page.sympy(by))) for by in parameters])
        if name in parameters:
            at = parameters.index(name) + 1
            general = Index(fisher.head**-1, (number(at), number(at))) if several else 1 / fisher.head
            page.say("quality.bound", name=name, estimator=name.accented("tilde"), several=several, first=not bounds)
        else:
            general = _carried(page, name, target, parameters, gradient, fisher.head)
        expression = None if inverse is None else neat((gradient.T * inverse * gradient)[0])
        short = expression is not None and sympy.count_ops(expression) <= MAX_WRITTEN
        bounds[name] = page.write(expression) if short else general
        if short:
            page.show(equal(general, bounds[name]))
        else:
            page.cite("cramer-rao", chain(Moment("Var", (name.accented("tilde"),)), ">=", general))
        record(
            page, likelihood, f"crlb.{name.text}", bounds[name], expression, fisher.conditions, is_closed(fisher.matrix)
        )

    page.section("result", sentence("page.result"), numbered=False)
    page.say("quality.bounds", several=len(bounds) > 1)
    page.cite("cramer-rao", *(chain(Moment("Var", (n.accented("tilde"),)), ">=", bound) for n, bound in bounds.items()))
    return bounds


def _carried(
    page: Page, name: Name, target: Formula, parameters: tuple[Name, ...], gradient: Any, fisher: Formula
) -> Formula:
    """The bound for a function of the parameters: its gradient on both sides of the inverse information."""
    page.say("quality.derived", definition=equal(name, target), several=len(parameters) > 1)
    page.let(name, target)
    if len(parameters) == 1:
        slope = page.write(gradient[0])
        page.show(equal(Derivative(name, parameters), slope))
        page.say("quality.derived_bound", several=False)
        return Derivative(name, parameters) ** 2 / fisher
    vector = page.fresh("g", "h", "u", bold=True)
    page.define(vector, Array(tuple((Derivative(name, (by,), "partial"),) for by in parameters)), page.write(gradient))
    page.say("quality.derived_bound", several=True)
    return Transpose(vector) * fisher**-1 * vector


def _standard_errors(page: Page, likelihood: Likelihood, estimates: Estimates, bounds: Mapping[Name, Formula]) -> None:
    parameters = likelihood.problem.parameters
    results = [estimates.results.get(name) for name in parameters]
    page.section("standard-error", sentence("quality.standard_errors"))
    if not all(result and result.status in ("closed", "numeric") for result in results):
        for name in bounds:
            page.results[f"standard_error.{name.text}"] = Result("none", reason=sentence("quality.no_estimate"))
        page.say("quality.no_estimate")
        return
    point = {name.text: _estimate(likelihood, estimates, name) for name in parameters}
    hats = {name: estimates.hats[name] for name in parameters}
    rows = []
    with page.scope(page.context.fix({**likelihood.values, **{k: v for k, v in point.items() if v is not None}})):
        for name, bound in bounds.items():
            formula = call("sqrt", substitute(bound, hats))
            error = _value(page, call("sqrt", bound))
            if error is not None:
                status = page.results[f"crlb.{name.text}"].status if len(estimates.formulas) >= len(hats) else "numeric"
                result = Result(status, formula, value=plain(error))
                rows.append((name, rounded(page.value(name)), chain(formula, "approx", rounded(error))))
            elif page.context.dependencies(bound) - set(page.context.values) & set(_open_names(likelihood)):
                result = Result("closed", formula)
                rows.append((name, estimates.hats[name], formula))
            else:
                result = Result("none", reason=sentence("quality.no_value", name=name))
                page.say("quality.no_value", name=name)
            page.results[f"standard_error.{name.text}"] = result
        edge = [name for name in parameters if _on_edge(page, name)]
    if rows:
        page.say("quality.standard_error")
        if edge:
            page.say("quality.on_edge", names=tuple(edge))
        page.table([sentence(f"quality.{column}") for column in ("parameter", "estimate", "error_column")], rows)


def _open_names(likelihood: Likelihood) -> list[str]:
    return [name.text for name in likelihood.problem.named("known", "covariate", "size", "parameter")]


def _estimate(likelihood: Likelihood, estimates: Estimates, name: Name) -> Value | None:
    result = estimates.results[name]
    exact = likelihood.value(result.formula) if result.status == "closed" and result.formula else None
    return exact if exact is not None or result.value is None else Fraction(result.value)


def _value(page: Page, formula: Formula) -> Value | None:
    try:
        return page.value(formula)
    except Undefined:
        return None


def _on_edge(page: Page, name: Name) -> bool:
    range = page.context.variables[name.text].range
    return any(_value(page, name - end) == 0 for end in (range.low, range.high) if end)
