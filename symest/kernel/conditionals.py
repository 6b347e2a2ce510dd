"""The answers that a Gibbs sampler needs."""

from __future__ import annotations

from ..formula import tree as t
from ..judge.claims import Comparison
from .answers import Answer, closed
from .densities import Conditional, Density, on_support
from .expectations import Expectation
from .facts import Fact, Hypotheses, theorem


@theorem(cited=False)
def full_conditional(given: Hypotheses, law: Fact[Conditional]) -> Answer:
    given.demand(law.claim.density.kind == "joint", "nothing was integrated out")
    return closed(f"conditional.{law.claim.name.text}", law.claim.formula)


@theorem(cited=False)
def full_conditional_kernel(given: Hypotheses, density: Fact[Density]) -> Answer:
    """Up to a factor."""
    (name, *others), kind = density.claim.variates, density.claim.kind
    given.demand(kind == "conditional" and not others, "it is the density of one variate given the rest")
    return closed(f"conditional.{name.text}", t.call("exp", density.claim.formula))


@theorem(cited=False)
def conditional_mean(given: Hypotheses, mean: Fact[Expectation]) -> Answer:
    under = mean.claim.under
    given.demand(mean.claim.body == under.variate, "it is the mean of the variate")
    return closed(f"conditional_mean.{under.name.text}", mean.claim.formula)


@theorem(cited=False)
def conditional_variance(
    given: Hypotheses, mean: Fact[Expectation], square: Fact[Expectation], formula: t.Formula
) -> Answer:
    """The mean of the square, less the square of the mean; for a vector, of x xᵀ."""
    under, centre = mean.claim.under, t.Group(mean.claim.formula)
    x = under.variate
    given.demand(square.claim.under == under and mean.claim.body == x, "both are moments of one law")
    given.demand(square.claim.body in (x**2, x * t.Transpose(x)), "it is the second moment")
    difference = square.claim.formula - centre * t.Transpose(centre)
    given.check(Comparison(formula, "=", difference), context=on_support(given.context, under.density))
    return closed(f"conditional_variance.{under.name.text}", formula)
