"""Models with vectors and matrices: linear normal models and generalised linear models."""

from __future__ import annotations

from collections.abc import Mapping

from ...calculus.values import without_single_index
from ...calculus.workings import Workings
from ...derivation import Result, sentence
from ...formula.tree import Name
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from .bounds import report_information
from .estimates import report
from .fit import fit_normal
from .generalised import regression
from .information import normal_information, regression_information
from .sampling import bias
from .solution import solve
from .structure import is_linear_normal

__all__ = ["linear_model"]

FREQUENTIST = {"mle", "fisher", "bias"}


def linear_model(page: Page, problem: Problem) -> None:
    workings, goals = Workings(page), set(problem.goals)
    is_normal = is_linear_normal(workings, problem)
    if is_normal and not any(problem.variables[name.text].structure for name in problem.parameters):
        problem = without_single_index(page, problem)
    if goals & FREQUENTIST:
        with page.attempt():
            (_normal if is_normal else _generalised)(workings, problem)


def _normal(workings: Workings, problem: Problem) -> None:
    page, fit = workings.page, fit_normal(workings, problem)
    general = page.context
    estimates = _values(page, report(fit, problem))
    page.context = general
    if "fisher" in problem.goals:
        with page.attempt(), page.scope():
            report_information(workings, problem, normal_information(fit, problem), estimates)
    if "bias" in problem.goals:
        with page.scope():
            bias(fit, problem)


def _generalised(workings: Workings, problem: Problem) -> None:
    page, found = workings.page, regression(workings, problem, with_prior=False)
    general = page.context
    estimates = _values(page, solve(workings, problem, found, "mle"))
    page.context = general
    if "fisher" in problem.goals:
        with page.attempt(), page.scope():
            report_information(workings, problem, regression_information(workings, problem, found), estimates)
    if "bias" in problem.goals:
        raise Undecided(sentence("information.no_formula"))


def _values(page: Page, results: Mapping[Name, Result]) -> Mapping[str, object] | None:
    """The data and all that was worked out from them, unless they leave some estimate open."""
    values = {text: value for text, value in page.context.values.items() if Name(text) not in results}
    return values if all(result.formula for result in results.values()) else None
