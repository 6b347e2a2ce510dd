"""Bayes' rule, with its numerator written out on the region where neither factor is zero."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy

from ...derivation import Result, sentence
from ...formula import functions
from ...formula import tree as t
from ...formula.numerals import numeral
from ...formula.tidy import ONE
from ...formula.tree import Formula
from ...formula.values import plain
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from .factors import separate, worked_out
from .prior import Prior
from .region import Region, confine, is_empty, region, with_named_ends
from .workings import DATA, Workings

MAX_COUNT = 30  # larger counts are carried as symbols, and put in at the end


class NoPosterior(Undecided):
    """Likelihood times prior is proved to have the integral zero or infinity."""


@dataclass(frozen=True)
class Joint:
    """`head`, the likelihood times the prior, equals `product` on the region and is zero outside it.

    Small counts are put into the product, which is then `in_numbers`; `general` keeps their symbols.
    """

    head: Formula
    product: Formula
    general: Formula
    in_numbers: bool
    region: Region
    prior: Prior


def write_rule(work: Workings, prior: Prior) -> Joint:
    page, names, likelihood = work.page, work.problem.parameters, work.likelihood
    assert likelihood is not None
    page.section("bayes", sentence("posterior.rule_heading"))
    page.let(work.density(*names), prior.density)
    head, evidence, posterior = likelihood.head * work.density(*names), work.density(DATA), work.posterior(*names)
    general = t.Mul((likelihood.product, prior.density))
    in_numbers = _is_countable(work, general)
    factors = [with_counts(work, f) if in_numbers else f for f in (likelihood.product, *prior.densities)]
    listed = prior.region.is_listed
    page.say("posterior.rule", evidence=evidence)
    found = prior.region
    if likelihood.support or listed:
        page.cite("bayes", t.equal(posterior, head / evidence))
    if likelihood.support and not listed:
        found = _write_region(work, prior)
    confine(work, found.ranges)
    page.assume(*found.couplings)
    if not listed:
        factors = factors[:1] + ([f for f in factors[1:] if f != ONE] or [ONE])
        shown = t.Mul(tuple(factors), dots=True) if factors[-1] == ONE else t.mul(*factors)
        claim = Comparison(head, "=", shown)
        if likelihood.support:
            page.say("posterior.there")
            page.conclude([t.equal(head, shown), *found.relations], claim)
        elif sum(1 for _ in shown.walk()) <= 30:
            page.verify(claim)
            page.cite("bayes", t.equal(posterior, head / evidence, shown / evidence))
        else:
            page.cite("bayes", t.equal(posterior, head / evidence))
            page.say("posterior.numerator")
            page.conclude([t.equal(head, shown)], claim)
    product = t.mul(*factors)
    page.let(posterior, product)  # up to a factor, until the evidence is known
    if work.wants("map", "mmse", "predictive") and work.problem.summaries:
        likelihood.require(separate(work, product, names).kernel)
    return Joint(head, product, general, in_numbers, found, prior)


def _is_countable(work: Workings, product: Formula) -> bool:
    """Whether the data enter through a few small counts, and every other name has its value."""
    variables = work.page.context.variables
    names = t.free_names(product) - {name.text for name in work.problem.parameters}
    values = {text: work.values.get(text) for text in names}
    if not work.problem.has_data or any(type(value) is not Fraction for value in values.values()):
        return False
    counts = [text for text in names if variables[text].role != "known"]
    return all(variables[text].range.integer and abs(values[text]) <= MAX_COUNT for text in counts)  # type: ignore[arg-type]


def with_counts(work: Workings, formula: Formula) -> Formula:
    """With the numbers put in, and the arithmetic between them done."""
    given = t.free_names(formula) & work.values.keys()
    return worked_out(t.substitute(formula, {t.Name(text): numeral(work.values[text]) for text in given}))


def _write_region(work: Workings, prior: Prior) -> Region:
    page, likelihood = work.page, work.likelihood
    assert likelihood is not None
    found = region(work, prior.region.ranges, [*prior.region.couplings, *likelihood.support])
    if any(is_empty(work, range) for range in found.ranges.values()):
        page.say("posterior.disjoint", likelihood=likelihood.support, prior=prior.region.relations)
        impossible(work, prior)
    ranges, definitions = {}, []
    for name, range in found.ranges.items():
        ranges[name], named = with_named_ends(work, range)
        definitions += named
    found = replace(found, ranges=ranges)
    page.say("posterior.region")
    page.given(*found.relations, *definitions)
    spans = (t.chain(r.low, "<=" if r.integer else "<", r.high) for r in ranges.values() if r.low and r.high)
    needed = tuple(span for span in spans if work.sign(page.sympy(span.sides[1] - span.sides[0])) is None)
    if work.assume(*needed):
        page.say("posterior.possible", conditions=needed)
    if strict := work.assume(*_off_open_ends(work, prior.region, found)):
        page.say("posterior.almost_surely", conditions=strict)
    return found


def _off_open_ends(work: Workings, before: Region, after: Region) -> Iterator[t.Relation]:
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


def impossible(work: Workings, prior: Prior) -> None:
    """The data have probability zero."""
    if prior.standing == "proper" and work.wants("evidence"):
        work.page.results["evidence"] = work.closed(t.number(0))
    raise NoPosterior(sentence("posterior.impossible"))


def record_evidence(work: Workings, joint: Joint, result: Result, formula: Formula) -> None:
    """`result` is the integral of the product, and `formula` has its value however small that is."""
    page, standing = work.page, joint.prior.standing
    if standing != "proper":
        reason = sentence(f"evidence.{standing}")
        page.say(reason.key)
        result = logarithm = Result("none" if standing == "improper" else "undecided", reason=reason)
    else:
        value = work.value(formula)
        assert result.formula is not None
        logarithm = replace(
            result,
            formula=t.call("log", result.formula),
            expression=None if result.expression is None else sympy.log(result.expression, evaluate=False),
            value=plain(functions.log(value)) if value else None,
        )
        discrete = all(sample.distribution.discrete for sample in work.problem.samples)
        page.say("evidence.meaning", discrete=int(discrete))
        if work.problem.summaries and value is None and work.likelihood:
            if set(work.problem.goals) == {"evidence"}:
                work.likelihood.require(result.formula)
            page.say("evidence.more_data")
    page.paragraph()
    if work.wants("evidence"):
        page.results |= {"evidence": result, "log_evidence": logarithm}
