"""Observations in 1 … K whose probabilities are the parameter. K stays a symbol."""

from __future__ import annotations

from ...model.problem import Problem
from ...narrate.page import Page
from .counts import count
from .frequencies import maximum_likelihood
from .quality import bias, information


def categorical(page: Page, problem: Problem) -> None:
    counts, goals = count(page, problem), set(problem.goals)
    if goals & {"mle", "fisher", "bias"}:
        maximum_likelihood(page, counts)
    if "fisher" in goals:
        information(page, counts)
    if "bias" in goals:
        bias(page, counts)
