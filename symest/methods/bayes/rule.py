"""Bayes' rule, with its numerator written out on the region where neither factor is zero."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NoReturn

from ...calculus.marginalise.factors import separate, worked_out
from ...calculus.marginalise.integration import DATA, Integration, Weight
from ...calculus.marginalise.region import Region, confine, is_empty, open_spans, solved
from ...density.logarithm import logarithm
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.numerals import numeral
from ...formula.tidy import ONE
from ...formula.tree import Formula
from ...frozen import frozen
from ...judge.claims import Comparison
from ...kernel.answers import Answer, restated_answer
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import (
    Infinite,
    by_bayes,
    evidence_answer,
    no_evidence,
    on_empty_region,
    on_region,
    reweighted,
    times_prior,
)
from .prior import Beliefs

MAX_COUNT = 30  # larger counts are carried as symbols, and put in at the end


class NoPosterior(Undecided):
    """Likelihood times prior is proved to have the integral zero or infinity."""

    def __init__(self, reason: Sentence, fact: Weight | Fact[Infinite]) -> None:
        super().__init__(reason)
        self.fact = fact


@frozen
class Joint:
    """`head`, the likelihood times the prior, equals the `weight` on the region and is zero outside it.

    Small counts are put into it, and it is then `in_numbers`; `general` keeps their symbols.
    """

    head: Formula
    weight: Weight
    general: Formula
    in_numbers: bool
    prior: Beliefs
    likelihood: Weight

    @property
    def product(self) -> Formula:
        return self.weight.claim.formula

    @property
    def region(self) -> Region:
        return Region(self.weight.claim.ranges, self.weight.claim.ties)


def write_rule(work: Integration, prior: Beliefs, observed: Weight) -> Joint:
    page, names, likelihood = work.page, work.problem.parameters, work.likelihood
    assert likelihood is not None
    page.section("bayes", sentence("posterior.rule_heading"))
    page.let(work.density(*names), prior.density)
    head, evidence, posterior = likelihood.head * work.density(*names), work.density(DATA), work.posterior(*names)
    weight = times_prior(page.context, observed, prior.fact)
    general, listed = weight.claim.formula, prior.region.is_listed
    in_numbers = _is_countable(work, general)
    factors = [with_counts(work, f) if in_numbers else f for f in (likelihood.product, *prior.densities)]
    rule = by_bayes(page.context, weight, posterior, head, evidence)
    page.say("posterior.rule", evidence=evidence)
    if likelihood.support or listed:
        page.state(rule)
    if likelihood.support and not listed:
        weight = _write_region(work, prior, weight)
    confine(work, weight.claim.ranges)
    if not listed:
        page.assume(*weight.claim.ties)
        factors = factors[:1] + ([f for f in factors[1:] if f != ONE] or [ONE])
        shown = t.Mul(tuple(factors), dots=True) if factors[-1] == ONE else t.mul(*factors)
        weight, claim = reweighted(page.context, weight, t.mul(*factors)), Comparison(head, "=", shown)
        if likelihood.support:
            page.say("posterior.there")
            page.conclude([t.equal(head, shown), *Region(weight.claim.ranges, weight.claim.ties).relations], claim)
        elif sum(1 for _ in shown.walk()) <= 30:
            page.follow(rule, t.equal(*rule.claim.sides, shown / evidence), judging=[claim])
        else:
            page.state(rule)
            page.say("posterior.numerator")
            page.conclude([t.equal(head, shown)], claim)
    page.let(posterior, weight.claim.formula)  # up to a factor, until the evidence is known
    if set(work.problem.goals) != {"evidence"} and work.problem.summaries:
        likelihood.require(separate(work, weight.claim.formula, names).kernel)
    return Joint(head, weight, general, in_numbers, prior, observed)


def _is_countable(work: Integration, product: Formula) -> bool:
    """Whether the data enter through a few small counts, and every other name has its value."""
    variables = work.page.context.variables
    names = t.free_names(product) - {name.text for name in work.problem.parameters}
    values = {text: work.values.get(text) for text in names}
    if not work.problem.has_data or any(type(value) is not Fraction for value in values.values()):
        return False
    counts = [text for text in names if variables[text].role != "known"]
    return all(variables[text].range.integer and abs(values[text]) <= MAX_COUNT for text in counts)  # type: ignore[arg-type]


def with_counts(work: Integration, formula: Formula) -> Formula:
    """With the numbers put in, and the arithmetic between them done."""
    given = t.free_names(formula) & work.values.keys()
    return worked_out(t.substitute(formula, {t.Name(text): numeral(work.values[text]) for text in given}))


def _write_region(work: Integration, prior: Beliefs, weight: Weight) -> Weight:
    page, support = work.page, weight.claim.ties[len(prior.region.couplings) :]
    found, _ = solved(work, weight, named=False)
    if empty := [name for name, range in found.ranges.items() if is_empty(work, range)]:
        page.say("posterior.disjoint", likelihood=support, prior=prior.region.relations)
        weight = on_region(page.context, work.problem, weight, found.ranges, found.couplings)
        impossible(work, on_empty_region(page.context, weight, empty[0]))
    found, definitions = solved(work, weight)
    needed, strict = open_spans(work, found), tuple(_off_open_ends(work, prior.region, found))
    weight = on_region(page.context, work.problem, weight, found.ranges, found.couplings, *needed, *strict)
    page.say("posterior.region")
    page.follow(weight, *found.relations, *definitions)
    if needed := work.assume(*needed):
        page.say("posterior.possible", conditions=needed)
    if strict := work.assume(*strict):
        page.say("posterior.almost_surely", conditions=strict)
    return weight


def _off_open_ends(work: Integration, before: Region, after: Region) -> Iterator[t.Relation]:
    """x_(N) > 0, where θ ≥ x_(N) has taken the place of θ > 0."""
    for name, new in after.ranges.items():
        old = before.ranges[name]
        for end, limit, closed, sign in (
            (new.low, old.low, old.low_closed, ">"),
            (new.high, old.high, old.high_closed, "<"),
        ):
            is_open = end and limit and end != limit and not closed and end not in work.abbreviations
            if end and limit and is_open and work.sign(work.page.sympy(end - limit)) is None:
                yield t.chain(end, sign, limit)


def impossible(work: Integration, total: Weight) -> NoReturn:
    """The data have probability zero."""
    if total.claim.density.normalised and work.wants("evidence"):
        work.report(evidence_answer(work.page.context, total, False))
    raise NoPosterior(sentence("posterior.impossible"), total)


def record_evidence(
    work: Integration, prior: Beliefs, answer: Callable[[bool], Fact[Answer]], formula: Formula
) -> None:
    """`answer` gives the evidence or its logarithm, which need a proper prior. `formula` has what the data must fix."""
    page, keys = work.page, ("evidence", "log_evidence") * work.wants("evidence")
    if prior.standing == "proper":
        discrete = all(sample.distribution.discrete for sample in work.problem.samples)
        page.say("evidence.meaning", discrete=int(discrete))
        if work.problem.summaries and work.value(formula) is None and work.likelihood:
            if set(work.problem.goals) == {"evidence"}:
                work.likelihood.require(work.spelt_out(formula))
            page.say("evidence.more_data")
        for key in keys:
            found = answer(key != "evidence")
            if not work.likelihood and found.claim.result.status == "closed" and key != "evidence":
                found = restated_answer(page.context, found, logarithm(formula, page.context))
            work.report(found)
    else:
        page.say(f"evidence.{prior.standing}")
        for key in keys:
            without_constant(work, prior, key)
    page.paragraph()


def without_constant(work: Integration, prior: Beliefs, key: str) -> Sentence:
    """Reports a result that needs the constant factor of a prior that has none. Returns the reason."""
    if prior.infinite:
        return work.report(no_evidence(work.page.context, prior.infinite, key)).reason or sentence("evidence.improper")
    work.page.undecided(key, reason := sentence("evidence.unnormalised"))
    return reason
