"""An estimator that is a sum of independent terms: their means add, and so do their variances."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Moment, equal
from ...narrate.page import Page
from .estimator import Estimator
from .forms import neat
from .observation import Observation, expectation
from .sums import Design


@dataclass(frozen=True)
class WeightedSum:
    """Σ weight · quantity over one sample. The page calls a weight that varies `letter`."""

    observation: Observation
    weight: Any
    quantity: Any
    letter: Formula | None

    def written(self, page: Page, term: Formula, power: int = 1) -> Formula:
        sample = self.observation.sample
        if self.letter:
            return t.Fold("sum", self.letter**power * term, sample.index, t.number(1), sample.size)
        return page.write(self.weight**power) * t.Fold("sum", term, sample.index, t.number(1), sample.size)


def linear_moments(page: Page, estimator: Estimator, design: Design, terms: Mapping[Observation, Any]) -> None:
    sums, offset = _weighted(page, design, terms)

    def total(operator: str | None, power: int = 1) -> Formula:
        quantities = (page.write(each.quantity) for each in sums)
        bodies = (Moment(operator, (quantity,)) if operator else quantity for quantity in quantities)
        parts = (each.written(page, body, power) for each, body in zip(sums, bodies))
        return tidy(t.add(*parts, page.write(offset if power == 1 else sympy.S.Zero)))

    def added(moments: list[Any], power: int) -> Any:
        parts = (design.total(s.observation.sample, s.weight**power * moment) for s, moment in zip(sums, moments))
        return design.closed(sympy.cancel(sympy.Add(*parts)))

    weights = [equal(each.letter, page.context.definitions[each.letter]) for each in sums if each.letter]
    page.say("quality.linear", hat=estimator.hat, weighted=bool(weights))
    page.show(equal(estimator.hat, total(None)), beside=weights)
    page.let(estimator.hat, total(None))

    means = [_mean(page, each) for each in sums]
    mean = neat(added(means, 1) + offset)
    bias = neat(mean - estimator.target)
    page.say("quality.means_add")
    page.show(equal(estimator.power(1), total("E"), page.write(mean)))
    page.let(estimator.power(1), page.write(mean))
    if bias == 0:
        page.checked(equal(estimator.bias_head, 0))
        page.say("quality.unbiased", hat=estimator.hat)
    else:
        page.say("quality.subtract_target", name=estimator.name, unbiased=False)
        page.show(equal(estimator.bias_head, page.write(bias)))
    estimator.conclude("bias", bias, _conditions(sums))

    variances = [_variance(page, each, mean) for each, mean in zip(sums, means)]
    error = neat(added(variances, 2) + bias**2)
    page.say("quality.variances_add", unbiased=bias == 0)
    page.show(equal(estimator.mse_head, tidy(total("Var", 2) + page.write(bias**2)), page.write(error)))
    estimator.conclude("mse", error, _conditions(sums))


def _conditions(sums: list[WeightedSum]) -> list[Any]:
    return [condition for each in sums for condition in each.observation.conditions]


def _weighted(page: Page, design: Design, terms: Mapping[Observation, Any]) -> tuple[list[WeightedSum], Any]:
    """The sums, and what is left that is not random."""
    sums, offset = [], sympy.S.Zero
    for observation, term in terms.items():
        parts = observation.terms(sympy.expand(term))
        offset += design.total(observation.sample, parts.pop(sympy.S.One, sympy.S.Zero))
        random = sympy.factor(sympy.Add(*(factor * part for part, factor in parts.items())))
        weight, quantity = random.as_independent(*observation.variates, as_Add=False)
        if quantity.could_extract_minus_sign():
            weight, quantity = -weight, -quantity
        weight, letter = neat(design.closed(weight)), None
        if page.sympy(observation.sample.index) in weight.free_symbols:
            letter = page.fresh("w", "c", "k", "h")[observation.sample.index]
            page.let(letter, page.write(weight))
        sums.append(WeightedSum(observation, design.opened(page.write(weight)), quantity, letter))
    return sums, neat(design.closed(offset))


def _mean(page: Page, term: WeightedSum) -> Any:
    observation = term.observation
    mean = observation.mean(term.quantity)
    observation.assume_conditions()
    if observation.unstated([term.quantity]):
        page.say("quality.mean_of_one", quantity=page.write(term.quantity), discrete=observation.is_discrete)
        observation.show_means([term.quantity])
    return neat(mean)


def _variance(page: Page, term: WeightedSum, mean: Any) -> Any:
    observation, quantity = term.observation, page.write(term.quantity)
    head, square = Moment("Var", (quantity,)), (term.quantity - mean) ** 2
    variance = neat(observation.mean(square))
    observation.assume_conditions()
    if not page.context.meaning(head):
        page.say("quality.variance_of_one", quantity=quantity)
        observation.show_average(head, square)
        page.let(expectation(quantity**2), head + expectation(quantity) ** 2)
    return variance
