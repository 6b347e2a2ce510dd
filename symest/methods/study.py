"""One model being worked on: what several goals need is derived once, where it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ..calculus.joint import Likelihood, likelihood
from ..calculus.joint.telling import as_densities
from ..derivation import Result
from ..kernel.answers import Answer
from ..kernel.data import Data
from ..kernel.facts import Fact, Refuted, Undecided
from ..model.problem import Problem
from ..narrate.page import Page

T = TypeVar("T")


class Study:
    def __init__(self, page: Page, problem: Problem) -> None:
        self.page, self.problem = page, problem
        self._done: dict[Callable[[Study], Any], Any] = {}

    def once(self, method: Callable[[Study], T]) -> T:
        """What the method returned the first time. If it was undecided then, it is so again, for the same reason."""
        if method not in self._done:
            try:
                self._done[method] = method(self)
            except (Undecided, Refuted) as error:
                self._done[method] = error
        if isinstance(found := self._done[method], Undecided | Refuted):
            raise found
        return found

    def share(self, method: Callable[[Study], T], found: T) -> None:
        """Another telling has derived what the method would."""
        self._done[method] = found

    @property
    def data(self) -> Data:
        return Data(self.problem, self.page.context)

    def report(self, answer: Fact[Answer]) -> Result:
        return self.page.report(answer, self.data)


def factorised(study: Study) -> Likelihood:
    """The likelihood as a product in its sufficient statistics, for a model in a few numbers."""
    return likelihood(study.page, as_densities(study.problem))
