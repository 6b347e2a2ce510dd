"""The mean and the variance of the likelihood's estimators in a model with vectors, by the form of the estimator."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from ...algebra.matrices.expression import ONE, Expression, added
from ...algebra.matrices.operations import inverse, size
from ...algebra.matrices.reading import read
from ...algebra.matrices.writing import write
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...kernel.answers import Answer
from ...kernel.attainment import (
    Attained,
    attained,
    mean_at_bound,
    mean_of_proportion,
    mean_of_scatter,
    residual_scatter,
    variance_at_bound,
    variance_of_proportion,
    variance_of_scatter,
)
from ...kernel.bounds import Bound
from ...kernel.facts import Fact, Undecided
from ...kernel.information import Information
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch
from ..information.arrays import NormalForm, normal_form
from ..workings import Workings, kind

Moments = Iterator[Fact[Any]]  # the mean, and then the variance


class OfArrays:
    """`hats` are the estimators that have a formula. The information and the bounds are asked for only if needed."""

    def __init__(
        self,
        page: Page,
        problem: Problem,
        hats: Mapping[Name, Formula],
        information: Callable[[], tuple[Fact[Information], Mapping[Name, Fact[Bound] | Fact[Answer]]]],
    ) -> None:
        self.page, self.problem, self.hats, self.information = page, problem, hats, information

    def moments(self, hat: Formula) -> Moments:
        name = next((name for name, each in self.hats.items() if each == hat), None)
        try:
            if name not in self.problem.parameters:
                raise NoMatch
            if isinstance(hat, t.Index) and self.problem.variables[name.text].structure == "simplex":
                yield from self._of_proportion(name, hat)
            elif any(name == form.spread for form in self._forms):
                yield from self._of_spread(name)
            else:
                yield from self._of_mean(name)
        except NoMatch:
            raise Undecided(sentence("information.no_moments", names=(name or hat,))) from None

    @cached_property
    def _forms(self) -> list[NormalForm]:
        return [normal_form(self.page, self.problem, sample) for sample in self.problem.samples]

    @cached_property
    def _efficient(self) -> Fact[Attained] | None:
        names = [x for x in self.problem.parameters if any(x in form.effects for form in self._forms)]
        if not all(name in self.hats for name in names):
            raise NoMatch
        if not names:
            return None
        fact = attained(self.page.context, self.problem, self.information()[0], {x: self.hats[x] for x in names})
        self.page.say("information.attained", names=tuple(names), hats=tuple(fact.claim.hats.values()))
        return fact

    def _of_mean(self, name: Name) -> Moments:
        page, efficient, bound = self.page, self._efficient, self.information()[1][name]
        if efficient is None or not isinstance(bound.claim, Bound):
            raise NoMatch
        page.say("information.zero_score")
        page.state(mean := mean_at_bound(page.context, efficient, name))
        yield mean
        whole = bound.claim.total or bound.claim.value
        simpler = (
            write(read(whole, page.context, hold=True)) if len(self.problem.variables[name.text].shape) < 2 else whole
        )
        variance = variance_at_bound(page.context, self.problem, efficient, bound, simpler)
        page.say("information.at_bound", array=name.bold)
        page.state(variance)
        yield variance

    def _of_spread(self, name: Name) -> Moments:
        page, problem, workings = self.page, self.problem, Workings(self.page)
        if not isinstance(hat := self.hats[name], Name):
            raise NoMatch
        own = [(sample, form) for sample, form in zip(problem.samples, self._forms) if form.spread == name]
        unknown = workings.read(t.call("diag", name) if kind(workings.symbol(name).shape) == "vector" else name)
        weights = [unknown * inverse(form.covariance) for _, form in own]
        if any(name.text in weight.names or name.bold and not weight.is_isotropic for weight in weights):
            raise NoMatch
        counts = (read(s.count, page.context) * size(ONE if name.bold else form.mean.shape[0]) for s, form in own)
        shapes = (workings.symbol(x).shape for x in problem.parameters if any(x in form.effects for _, form in own))
        count, lost = added(counts), added(size(ONE if name.bold else rows) * size(columns) for rows, columns in shapes)
        means = [write(form.mean) if form.mean.terms else workings.zeros(form.mean.shape) for _, form in own]
        written = [write(Expression(each.terms) if each.is_isotropic else each) for each in weights]
        parts = [sample for sample, _ in own], means, written, write(count), write(count - lost)
        scatter = residual_scatter(page.context, problem, self._efficient, name, hat, *parts)
        shape = {"scalar": "scalar", "vector": "diagonal", "matrix": "full"}[kind(workings.symbol(name).shape)]
        page.say(
            "information.cochran", scatter=write(count) * hat, freedom=scatter.claim.freedom, unknown=name, kind=shape
        )
        page.state(mean := mean_of_scatter(page.context, scatter))
        yield mean
        page.say("information.scatter_variance", array=name.bold)
        page.state(variance := variance_of_scatter(page.context, problem, scatter))
        yield variance

    def _of_proportion(self, name: Name, hat: t.Index) -> Moments:
        page, (sample, *others), (k,) = self.page, self.problem.samples, hat.indices
        if others or sample.distribution.density != Name(name.text)[sample.distribution.variates[0]]:
            raise NoMatch
        page.say("categorical.indicator", entry=Name(name.text)[k])
        page.say("categorical.mean_of_indicators", hat=hat, size=sample.count)
        page.state(mean := mean_of_proportion(page.context, self.problem, name, hat, k))
        yield mean
        page.say("quality.variances_add", uncorrelated=False)
        page.state(variance := variance_of_proportion(page.context, self.problem, mean))
        yield variance
