"""From one observation's density to the likelihood in its sufficient statistics."""

from __future__ import annotations

from ...model.problem import Problem
from ..page import Page
from .summary import Likelihood, Statistic

__all__ = ["Likelihood", "Statistic", "likelihood"]


def likelihood(page: Page, problem: Problem, bayes: bool = False) -> Likelihood:
    """Writes the density, the product and the statistics; for `bayes`, as p(D | θ) in a single section."""
    raise NotImplementedError
