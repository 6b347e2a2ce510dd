"""Models with vectors and matrices: linear normal models, generalised linear models, and the Kalman filter."""

from __future__ import annotations

from ...model.problem import Problem
from ..page import Page
from .data import without_single_index
from .estimates import report
from .fit import fit_normal
from .gaussian import NORMAL
from .identities import identities_used
from .kalman import kalman_filter
from .posterior import posterior
from .workings import Workings

__all__ = ["kalman_filter", "linear_model"]

FREQUENTIST = {"mle", "fisher", "bias"}


def linear_model(page: Page, problem: Problem) -> None:
    workings, goals = Workings(page), set(problem.goals)
    if not any(problem.variables[name.text].structure for name in problem.parameters):
        problem = without_single_index(page, problem)
    if goals - FREQUENTIST:
        with page.scope():
            posterior(workings, problem)
    if goals & FREQUENTIST:
        workings.quantities = []
        report(fit_normal(page, problem, workings), problem)
    identities_used(workings)
