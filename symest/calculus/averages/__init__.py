"""The mean and the variance of a statistic over the data that the model produces, by rules that are matched by form.

Each rule tells its argument on the page, and writes nothing if it does not apply.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ...derivation import sentence
from ...formula.tree import Formula
from ...formula.values import Unevaluable
from ...kernel.facts import Fact, Undecided
from ...kernel.means import stands_alone, variates_of
from ...kernel.sampling import observed_in
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch, first_match
from ..sampling import Design
from .deviations import Deviations
from .extremes import ByExtremes
from .laws import ByLaw
from .linear import as_weighted_sum
from .observation import Observation, ProvedInfinite
from .polynomial import MAX_SHORT, as_polynomial

__all__ = ["Averages", "ProvedInfinite", "Observation"]


class Averages:
    """What has been shown of one observation, or of the law of a statistic, is not shown again."""

    def __init__(self, page: Page, problem: Problem) -> None:
        self.page, self.problem = page, problem
        alone = (sample for sample in problem.samples if stands_alone(sample, problem) and not sample.latent)
        self.observations = [Observation(page, problem, sample) for sample in alone]
        self.deviations = Deviations(page, Design(page, problem), self.observations)
        self.laws, self.extremes = ByLaw(page, self.deviations.design), ByExtremes(self.deviations.design)

    def moments(self, statistic: Formula) -> Iterator[Fact[Any]]:
        """The mean, and then the variance, of a name that the page defines. Raises `ProvedInfinite` where one is so."""
        known = frozenset().union(*(variates_of(each.law) for each in self.observations))
        if not observed_in(statistic, self.problem, self.page.context) <= known:
            chain = any(sample.lag for sample in self.problem.samples)
            raise Undecided(sentence("quality.chain" if chain else "quality.dependent", hat=statistic))
        try:
            yield from self._moments(statistic)
        except (NoMatch, Unevaluable):
            raise Undecided(sentence("quality.no_route", hat=statistic)) from None

    def _moments(self, statistic: Formula) -> Iterator[Fact[Any]]:
        """A sum is easiest. A short polynomial shows best where a bias comes from; a law gives a variance soonest."""
        with suppress(NoMatch):
            linear = as_weighted_sum(self.deviations, statistic)
            yield linear.mean()
            yield linear.variance()
            return
        means = [partial(self.laws.mean, statistic), partial(self.extremes.mean, statistic)]
        variances = [self.laws.variance, self.extremes.variance]
        with suppress(NoMatch):
            polynomial = as_polynomial(self.deviations, statistic)
            means.insert(len(polynomial.terms) > MAX_SHORT, partial(polynomial.mean))
            variances.append(polynomial.variance)
        yield (mean := first_match(means))
        yield first_match(variances, mean)
