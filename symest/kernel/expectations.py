"""Expectations under a conditional law: of one statistic by its integral, and of a sum of them by linearity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..derivation import sentence
from ..formula import tree as t
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison
from .densities import Conditional, Density, on_support, summed, total
from .facts import Fact, Hypotheses, theorem


@dataclass(frozen=True)
class Expectation:
    """The mean of `body` under the law is `formula`."""

    under: Conditional
    body: Formula
    formula: Formula


@theorem(cited=False)
def mean_by_integral(
    given: Hypotheses, law: Fact[Conditional], body: Formula, formula: Formula, *provided: Relation
) -> Expectation:
    """By definition, for a variate that is a number."""
    under = law.claim
    given.context = on_support(given.context, under.density)
    given.suppose(*provided)
    integral = total(body * under.formula, under.variate, Name("any:x"), under.law.support[0])
    given.check(Comparison(integral, "=", formula))
    return Expectation(under, body, formula)


@theorem()
def normal_moment(given: Hypotheses, law: Fact[Conditional], body: Formula) -> Expectation:
    """The arguments of a normal vector's law are its mean and its covariance."""
    under, x = law.claim, law.claim.variate
    known = under.law.family == "MultivariateNormal" and body in (x, x * t.Transpose(x))
    given.require(known, sentence("density.no_mean", statistic=body))
    mean, covariance = under.law.standard.values()
    return Expectation(under, body, mean if body == x else covariance + t.Group(mean) * t.Transpose(mean))


@theorem(cited=False)
def linearity(
    given: Hypotheses,
    law: Fact[Conditional],
    body: Formula,
    terms: Sequence[tuple[Formula, Fact[Expectation]]],
    rest: Formula,
    formula: Formula,
) -> Expectation:
    """The body is `rest` plus, over the members, each coefficient times its statistic; `formula` has their means."""
    under = law.claim
    parts = [rest, *(coefficient for coefficient, _ in terms)]
    given.demand(all(mean.claim.under == under for _, mean in terms), "the means are under the same law")
    given.demand(not any(under.name.text in given.context.dependencies(p) for p in parts), "the coefficients are fixed")
    spans = () if {span.index.text for span in under.spans} & t.free_names(body) else under.spans
    statistics = t.add(*(inner(coefficient, mean.claim.body) for coefficient, mean in terms))
    means = t.add(*(inner(coefficient, mean.claim.formula) for coefficient, mean in terms))
    given.context = on_support(given.context, under.density)
    given.check(Comparison(body, "=", rest + summed(statistics, spans)))
    given.check(Comparison(formula, "=", rest + summed(means, spans)))
    return Expectation(under, body, formula)


@theorem(cited=False)
def expected_density(given: Hypotheses, density: Fact[Density], mean: Fact[Expectation]) -> Density:
    old, name = density.claim, mean.claim.under.name
    given.demand(mean.claim.body == old.formula, "the mean is that of the log-density")
    others = tuple(variate for variate in old.variates if variate != name)
    return replace(old, variates=others, formula=mean.claim.formula, kind="expected")


def inner(coefficient: Formula, statistic: Formula) -> Formula:
    """Their product if they are numbers, and otherwise the sum of the products of their entries."""
    return t.call("tr", t.Transpose(coefficient) * t.Group(statistic))
