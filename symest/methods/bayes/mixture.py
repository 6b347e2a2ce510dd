"""A prior that is a sum of standard kernels: each is updated on its own, and the data change the weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

from ...algebra.integrals import reduced
from ...calculus.marginalise.factors import fraction, reciprocal, separate
from ...calculus.marginalise.integration import DATA, Integration
from ...calculus.marginalise.stages import InnerIntegral, finite_total, integrate_out
from ...density.laws import Recognised
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name, Relation
from ...frozen import frozen
from ...kernel.answers import Answer
from ...kernel.averages import Quantiles, exact_average
from ...kernel.facts import Fact
from ...kernel.posteriors import (
    bayes_rule,
    evidence_answer,
    integrated,
    posterior_answer,
    summed_terms,
    term_of,
    weighted,
)
from ...narrate.ranges import range_relation
from .estimates import Mean, Posterior, by_second_moment
from .moments import lowest_terms
from .rule import Joint, record_evidence, with_counts

MAX_COMPONENTS = 6


def components(work: Integration, joint: Joint) -> list[Formula]:
    """The terms of the joint density, if the prior is a sum and each of them has the kernel of a standard law."""
    (name, range), *others = joint.region.ranges.items()
    prior, likelihood = joint.prior.density, joint.likelihood.claim.formula
    if (
        others
        or work.unknowns != work.problem.parameters
        or joint.region.couplings
        or not isinstance(prior, t.Add)
        or len(prior.terms) > MAX_COMPONENTS
    ):
        return []
    terms = [with_counts(work, likelihood * term) if joint.in_numbers else likelihood * term for term in prior.terms]
    kernels = [separate(work, term, [name]).kernel for term in terms]
    standard = (work.recognise(k, name, range) and work.total(k, name, range).status == "finite" for k in kernels)
    return terms if not any(isinstance(term, t.Neg) for term in prior.terms) and all(standard) else []


@frozen
class Component:
    weight: Formula
    stage: InnerIntegral
    named: Recognised | None

    @property
    def density(self) -> Formula:
        return tidy(reciprocal(self.stage.mass) * self.stage.kernel)


class Mixture:
    def __init__(self, work: Integration, joint: Joint, terms: Sequence[Formula], numerical: Callable[[], Posterior]):
        self.work, self.page, self.joint, self.numerical = work, work.page, joint, numerical
        ((self.name, self.range),) = joint.region.ranges.items()
        page, name, stages, masses = work.page, self.name, [], []
        page.section("evidence", sentence("evidence.heading"))
        page.say("mixture.terms", count=len(terms))
        for k, term in enumerate(terms, 1):
            head, mass = page.fresh(f"g_{k}", f"h_{k}")(name), page.fresh(f"Z_{k}", f"K_{k}")
            part = term_of(page.context, joint.weight, term)
            page.say("mixture.term", k=k)
            page.state(part, head)
            stages += integrate_out(work, part, [name], [head, mass])
            masses.append(work.name(mass, stages[-1].after.claim.formula))
        self.total = summed_terms(page.context, joint.weight, *(stage.after for stage in stages))
        page.say("mixture.evidence")
        work.show(self.total, work.density(DATA), t.add(*masses))
        record_evidence(work, joint.prior, partial(evidence_answer, page.context, self.total), self.total.claim.formula)
        self.components = []
        for k, (stage, mass) in enumerate(zip(stages, masses), 1):
            weight = work.name(page.fresh(f"w_{k}", f"q_{k}"), mass / t.add(*masses), Range(t.number(0), ONE))
            if law := work.recognise(stage.kernel, name, self.range):
                work.confirm(law, stage.kernel, name, self.range)
            self.components.append(Component(weight, stage, law))
        self.formula = t.add(*(each.weight * each.density for each in self.components))
        self.density = bayes_rule(page.context, joint.weight, self.total, self.formula)
        self.head = work.posterior(name)

    def write_posterior(self) -> None:
        work, page, limits = self.work, self.page, list(filter(None, [range_relation(self.range, self.name)]))
        page.section("posterior", sentence("posterior.heading"))
        page.say("mixture.weights")
        page.show(*(work.with_value(each.weight, page.context.definitions[each.weight]) for each in self.components))
        page.say("mixture.posterior")
        page.let(self.head, self.formula)
        page.follow(self.density, t.equal(self.head, self.formula), *limits)
        laws = tuple(work.written_law(each.named) for each in self.components if each.named)
        page.say("mixture.laws", laws=laws, truncated=int(any(x.named and x.named.truncated for x in self.components)))
        if work.wants("mmse", "predictive") and work.unknowns == work.problem.parameters:
            work.report(posterior_answer(page.context, work.problem, self.density), *limits)

    def average(self, heads: tuple[Formula, ...], body: Formula) -> Mean:
        work, page, name, means = self.work, self.page, self.name, []
        if not self._is_standard(body):
            return self.numerical().average(heads, body)
        weight = weighted(page.context, self.density, body)
        for each in self.components:
            total = finite_total(work, weight, body * each.stage.kernel, name)
            if conditions := work.require(total):
                page.say("evidence.provided", conditions=conditions)
            ratio = page.write(reduced(total.value / each.stage.total.reduced, work.sign))
            means.append(lowest_terms(work, ratio))
        value = t.add(
            *(
                each.weight * t.Group(x) if isinstance(x, t.Add) else each.weight * x
                for each, x in zip(self.components, means)
            )
        )
        kernel = t.add(*(body * fraction(each.weight, each.density) for each in self.components))
        found = integrated(page.context, weight, [name], ONE, kernel, value, *work.conditions)
        page.say("mixture.mean", body=body)
        for head in heads:
            page.let(head, value)
        work.show(found, *heads, value)
        return exact_average(page.context, found)

    def _is_standard(self, body: Formula) -> bool:
        totals = (self.work.total(body * each.stage.kernel, self.name, self.range) for each in self.components)
        return all(total.status != "unknown" for total in totals)

    def variance(self, name: Name, mean: Mean) -> Fact[Answer]:
        if mean.claim.numeric or not self._is_standard(mean.claim.body**2):
            return self.numerical().variance(name, mean)
        return by_second_moment(self.work, self, name, mean, simplify=False)

    def chance(self, heads: tuple[Formula, ...], event: Sequence[Relation]) -> Mean:
        return self.numerical().chance(heads, event)

    def quantiles(self, body: Formula, levels: Sequence[Fraction]) -> Fact[Quantiles] | None:
        return self.numerical().quantiles(body, levels)
