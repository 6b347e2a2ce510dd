"""Bias and mean squared error of an estimator that is a polynomial in sums over the data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy

from ...derivation import sentence
from ...formula.tidy import tidy
from ...formula.tree import Formula, Moment, add, equal, mul, number
from ..page import Page, Undecided
from .deviations import Deviations
from .estimator import Estimator
from .observation import neat

MAX_DEGREE = 3
MAX_LISTED = 6  # products of sums whose expectations are shown one by one
MAX_TERMS = 12  # of the error, before it is squared


class Polynomials:
    """What has been shown for one estimator is not shown again for the next."""

    def __init__(self, page: Page, deviations: Deviations) -> None:
        self.page, self.deviations = page, deviations
        self._shown: set[Any] = set()

    def error(self, estimator: Estimator) -> Any:
        """The estimator minus its target as a polynomial in sums of deviations, or None if it is none."""
        raw, deviations = estimator.opened, self.deviations
        sums = deviations.random_sums(raw)
        if estimator.orders or not sums or not raw.is_polynomial(*sums):
            return None
        if sympy.Poly(raw, *sums).total_degree() > MAX_DEGREE:
            return None
        error = deviations.centred(raw) - estimator.target
        return self.collected(error)

    def collected(self, expression: Any) -> dict[Any, Any]:
        """The coefficient of each product of sums."""
        terms = sympy.Poly(expression, *self.deviations.random_sums(expression)).as_expr().as_ordered_terms()
        sums, found = self.deviations.random_sums(expression), {}
        for term in terms:
            coefficient, monomial = term.as_independent(*sums, as_Add=False)
            found[monomial] = found.get(monomial, 0) + coefficient
        factored = {monomial: neat(sympy.factor(coefficient)) for monomial, coefficient in found.items()}
        order = sorted(factored, key=lambda m: (m == 1, sympy.total_degree(m), sympy.default_sort_key(m)))
        return {monomial: factored[monomial] for monomial in order if factored[monomial] != 0}

    def moments(self, estimator: Estimator, error: dict[Any, Any]) -> None:
        page = self.page
        if len(error) > MAX_TERMS:
            raise Undecided(sentence("quality.too_long"))
        self._introduce()
        page.say("quality.error")
        page.show(equal(estimator.error, self._combination(error, self._write)))
        bias = self._expect(error, estimator.bias_head, "quality.bias")
        estimator.conclude("bias", bias)
        square = self.collected(sympy.Add(*(c * monomial for monomial, c in error.items())) ** 2)
        estimator.conclude("mse", self._expect(square, estimator.mse_head, "quality.mse"))

    def _write(self, expression: Any) -> Formula:
        return self.page.write(self.deviations.design.closed(expression))

    def _combination(self, terms: dict[Any, Any], write: Any) -> Formula:
        return tidy(add(*(mul(self._write(c), write(m) if m != 1 else number(1)) for m, c in terms.items())))

    def _new(self, terms: Iterable[Any]) -> list[Any]:
        fresh = [term for term in terms if term not in self._shown]
        self._shown.update(fresh)
        return fresh

    def _introduce(self) -> None:
        page = self.page
        for deviation in self.deviations.found.values():
            if means := self._new([deviation.quantity]):
                page.say("quality.mean_of_one", discrete=deviation.observation.sample.distribution.discrete)
                deviation.observation.show_means(means)
                page.say("quality.deviation", quantity=page.write(deviation.quantity))
                page.define(deviation.written, page.context.definitions[deviation.written])

    def _expect(self, terms: dict[Any, Any], head: Formula, reason: str) -> Any:
        page, deviations = self.page, self.deviations
        means = {monomial: deviations.of_sums(monomial) for monomial in terms if monomial != 1}
        for observation in deviations.observations:
            if moments := self._new(term for term in deviations.moments if observation in deviations.owners(term)):
                page.say("quality.central_moments", several=len(moments) > 1)
                observation.show_means(moments, deviations.meanings)
        total = neat(sympy.factor(sympy.Add(*(c * means.get(monomial, 1) for monomial, c in terms.items()))))
        linear = all(monomial.is_Symbol and mean == 0 for monomial, mean in means.items())
        listed = not linear and len(means) <= MAX_LISTED
        if not linear and (products := self._new(means)):
            page.say("quality.products", square=reason == "quality.mse")
            if listed:
                page.show(*(equal(Moment("E", (self._write(m),)), self._write(means[m])) for m in products))
        page.say("quality.zero_mean" if linear and total == 0 else reason)
        between = [self._combination(terms, lambda m: Moment("E", (self._write(m),)))] * (listed and len(terms) <= 3)
        page.show(equal(head, *between, self._write(total)))
        return deviations.design.closed(total)
