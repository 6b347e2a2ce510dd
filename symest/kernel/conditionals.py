"""What is reported of a conditional law: its density, its mean and its variance."""

from __future__ import annotations

from ..derivation import Result
from ..formula import tree as t
from ..formula.tree import Formula, Name
from ..judge.claims import Comparison
from ..model.problem import Span
from .answers import Answer, closed
from .densities import Conditional, Density, entry, on_support
from .expectations import Expectation
from .facts import Fact, Hypotheses, Refuted, theorem


@theorem(cited=False)
def full_conditional(given: Hypotheses, law: Fact[Conditional]) -> Answer:
    given.demand(law.claim.density.kind == "joint", "nothing was integrated out")
    return closed(f"conditional.{law.claim.name.text}", law.claim.formula)


@theorem(cited=False)
def full_conditional_kernel(given: Hypotheses, density: Fact[Density]) -> Answer:
    """Up to a factor, and where its conditions hold."""
    (name, *others), kind = density.claim.variates, density.claim.kind
    given.demand(kind == "conditional" and not others, "it is the density of one variate given the rest")
    old = density.claim
    inside = None if given.context.variables[name.text].shape else old.ranges[name].relation(name)
    support = (*filter(None, [inside]), *(tie for tie in old.ties if name.text in t.free_names(tie)))
    return Answer(f"conditional.{name.text}", Result("closed", t.call("exp", old.formula), conditions=support))


@theorem(cited=False)
def mean_of(given: Hypotheses, mean: Fact[Expectation], kind: str) -> Answer:
    under = mean.claim.under
    return closed(f"{kind}.{under.name.text}", mean.claim.formula, _members(given, mean.claim))


@theorem(cited=False)
def variance_of(
    given: Hypotheses, mean: Fact[Expectation], square: Fact[Expectation], formula: Formula, kind: str
) -> Answer:
    """The mean of the square, less the square of the mean; for a vector, of x xᵀ."""
    under, x, centre = mean.claim.under, mean.claim.body, t.Group(mean.claim.formula)
    given.demand(square.claim.under == under, "both are moments of one law")
    given.demand(square.claim.body in (x**2, x * t.Transpose(x)), "it is the second moment")
    difference = square.claim.formula - t.substitute(square.claim.body, {x: centre})
    given.check(Comparison(formula, "=", difference), context=on_support(given.context, under.density))
    return closed(f"{kind}.{under.name.text}", formula, _members(given, mean.claim))


def _members(given: Hypotheses, mean: Expectation) -> tuple[Span, ...]:
    """The mean must be that of the variate, or of any one of its entries."""
    under = mean.under
    if mean.body == under.variate:
        return under.spans
    match mean.body:
        case t.Index(_, (*_, Name() as k)) if mean.body == entry(under.variate, k):
            (size,) = given.context.variables[under.name.text].shape
            return *under.spans, Span(k, t.number(1), size, size)
    raise Refuted("a theorem needs the mean of the variate")
