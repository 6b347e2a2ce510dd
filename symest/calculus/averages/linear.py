"""A statistic that is a sum of independent terms: their means add, and so do their variances."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...formula.tree import Formula, Index, Name, Number, add, call, equal, free_names, substitute
from ...frozen import frozen
from ...kernel.data import Data
from ...kernel.divergence import no_mean_of_sum, no_mean_over_one
from ...kernel.facts import Fact
from ...kernel.means import Summand, Variance, as_sum, mean_of_sum, variance_of_sum
from ...kernel.sampling import Mean
from ...rules import rule
from ..sampling import Design, NoExpectation
from .deviations import Deviations
from .observation import Observation, ProvedInfinite

T = TypeVar("T")
PICK = "any:pick"


@frozen
class WeightedSum:
    """The statistic is `offset` plus, for each of the samples, Σ weight · quantity."""

    design: Design
    statistic: Formula
    observations: Sequence[Observation]
    weights: Sequence[Expr]
    quantities: Sequence[Expr]
    offset: Expr

    def mean(self) -> Fact[Mean]:
        page, design = self.design.page, self.design
        means = self._each(Observation.average, 1)
        weights, offset = self._written_weights(), design.written(self.offset)
        samples = [each.sample for each in self.observations]
        value = self._added([each.mean(q) for each, q in zip(self.observations, self.quantities)], 1)
        fact = mean_of_sum(page.context, design.problem, self.statistic, samples, weights, means, offset, value)
        sizes = {name.text for name in design.problem.named("size")}
        named = [equal(weight, body) for weight in weights if (body := page.context.definitions.get(weight))]
        page.say("quality.linear", hat=self.statistic, weighted=bool(named))
        whole = as_sum([Summand(*each) for each in zip(samples, weights, means)], offset, page.context)
        page.assume(
            *(
                each
                for each in fact.conditions
                if each not in page.context.assumptions and set(free_names(each)) <= sizes
            )
        )
        with page.routine():
            page.show(equal(self.statistic, whole), beside=named)
        for observation, mean in zip(self.observations, means):
            if observation.untold([mean]):
                law = observation.law
                page.say(
                    "quality.mean_of_one", quantity=mean.claim.statistic, discrete=law.discrete, given=not law.density
                )
                with page.routine():
                    observation.tell([mean])
        page.say("quality.means_add")
        page.state(fact)
        return fact

    def variance(self) -> Fact[Variance]:
        page, design = self.design.page, self.design
        variances = self._each(Observation.variance, 2)
        for observation, variance in zip(self.observations, variances):
            if observation.untold([variance]):
                page.say("quality.variance_of_one", quantity=variance.claim.statistic)
                with page.routine():
                    observation.tell([variance])
        value = self._added([page.sympy(each.claim.value) for each in variances], 2)
        samples, offset = [each.sample for each in self.observations], design.written(self.offset)
        weights = self._written_weights()
        fact = variance_of_sum(page.context, design.problem, self.statistic, samples, weights, variances, offset, value)
        page.say("quality.variances_add", uncorrelated=any(not each.law.density for each in self.observations))
        page.state(fact)
        return fact

    def _each(self, moment: Callable[[Observation, Expr], Fact[T]], power: int) -> list[Fact[T]]:
        page, problem, found = self.design.page, self.design.problem, []
        for observation, weight, quantity in zip(self.observations, self.weights, self.quantities):
            try:
                found.append(moment(observation, quantity))
                if not Data(problem, page.context).breaks(found[-1].conditions):
                    continue
            except NoExpectation:
                pass
            sample, parts = observation.sample, (_written(self.design, weight), page.write(quantity))
            term = no_mean_over_one(page.context, problem, sample, page.write(quantity**power))
            raise ProvedInfinite(no_mean_of_sum(page.context, problem, self.statistic, sample, *parts, term, power))
        return found

    def _written_weights(self) -> list[Formula]:
        """One that varies over the sample has a letter."""
        page, written = self.design.page, []
        for observation, weight in zip(self.observations, self.weights):
            formula = _written(self.design, weight)
            if weight.has(*observation.indices):
                known = (head for head, body in page.context.definitions.items() if body == formula)
                letter = page.fresh("w", "c", "k", "h")[tuple(span.index for span in observation.sample.spans)]
                page.let(head := next(known, letter), formula)
                formula = head
            written.append(formula)
        return written

    def _added(self, moments: Sequence[Expr], power: int) -> Formula:
        terms = zip(self.observations, self.weights, moments)
        total = sympy.Add(*(_total(self.design, each, weight**power * moment) for each, weight, moment in terms))
        return self.design.simplest(sympy.cancel(total + (self.offset if power == 1 else 0)))


def _picked_as_sums(design: Design, statistic: Formula) -> Formula:
    """A term in one observation, such as x_1, is the sum over the sample of that term times 1[n = 1]."""
    page, terms = design.page, []
    if not any(isinstance(x, Index) and isinstance(x.indices[0], Number) for x in page.context.unfolded(statistic)):
        return statistic
    for term in sympy.Add.make_args(sympy.expand_mul(page.sympy(statistic, expand=True))):
        picked = [x for x in term.atoms(sympy.Indexed) if x.indices[0].is_Integer and design.is_random(page.write(x))]
        samples = [
            s for s in design.problem.samples for x in picked if s.names[0].text == x.base.name and len(s.spans) == 1
        ]
        if len(picked) == len(samples) == 1 and not term.has(sympy.Sum):
            chosen = Name(f"{PICK}{picked[0].indices[0]}")[samples[0].index]
            body = page.write(term.xreplace({picked[0]: page.sympy(samples[0].distribution.variates[0])}))
            terms.append(samples[0].fold("sum", chosen * body))
        else:
            terms.append(page.write(term))
    return add(*terms)


def _total(design: Design, observation: Observation, term: Expr) -> Expr:
    """Over the sample, with the observations that are picked out taken one by one."""
    index = observation.indices[0]
    rest = term.xreplace(none := dict.fromkeys(picks := _picks(term), sympy.S.Zero))
    own = ((term.xreplace({**none, pick: sympy.S.One}) - rest).subs(index, k) for pick, k in picks.items())
    return design.total(observation.sample, rest) + sympy.Add(*own)


def _with_indicator(*cases: tuple[Expr, Expr]) -> Expr:
    """SymPy takes the factors of an indicator inside it, when it builds a sum."""
    (value, condition), *rest = cases
    is_indicator = [tuple(case) for case in rest] == [(0, True)]
    return value * sympy.Piecewise((1, condition), (0, True)) if is_indicator else sympy.Piecewise(*cases)


def _picks(expression: Expr) -> dict[Expr, int]:
    """SymPy would fold indicators into formulas by cases, so each is a symbol. This gives the place that each picks."""
    found = (x for x in sympy.ordered(expression.atoms(sympy.Indexed)) if x.base.name.startswith(PICK))
    return {x: int(x.base.name.removeprefix(PICK)) for x in found}


def _written(design: Design, weight: Expr) -> Formula:
    page = design.page
    indicators = {
        page.write(x): call("indicator", equal(page.write(x.indices[0]), k)) for x, k in _picks(weight).items()
    }
    return substitute(page.write(neat(design.closed(weight))), indicators)


@rule
def as_weighted_sum(deviations: Deviations, statistic: Formula) -> WeightedSum:
    design = deviations.design
    parts, offset = design.summands(_picked_as_sums(design, statistic))
    deviations.require_fixed(offset)
    observations, weights, quantities = [], [], []
    for part in parts:
        observation = next(each for each in deviations.observations if each.sample == part.sample)
        terms = observation.terms(sympy.expand(part.term.replace(sympy.Piecewise, _with_indicator)))
        offset += design.total(part.sample, terms.pop(sympy.S.One, sympy.S.Zero))
        random = sympy.factor(sympy.Add(*(factor * term for term, factor in terms.items())))
        weight, quantity = random.as_independent(*observation.variates, as_Add=False)
        if quantity.could_extract_minus_sign():
            weight, quantity = -weight, -quantity
        deviations.require_fixed(weight, quantity.xreplace(dict.fromkeys(observation.variates, sympy.Symbol("any:x"))))
        observations.append(observation)
        weights.append(weight)
        quantities.append(quantity)
    return WeightedSum(design, statistic, observations, weights, quantities, neat(offset))
