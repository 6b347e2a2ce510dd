"""Maximum likelihood: take the logarithm, maximise it, and state the estimates."""

from __future__ import annotations

from ...model.problem import Problem
from ..likelihood import Likelihood
from ..page import Page
from .estimates import Estimates

__all__ = ["Estimates", "maximum_likelihood"]


def maximum_likelihood(page: Page, problem: Problem, likelihood: Likelihood) -> Estimates:
    raise NotImplementedError
