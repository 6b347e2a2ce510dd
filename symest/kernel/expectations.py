"""Expectations under a conditional law: of one statistic by its integral, and of a formula by linearity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.families import WISHARTS
from ..model.problem import Span
from .densities import Conditional, Density, entry, on_support, span_of, total
from .facts import Fact, Hypotheses, theorem


@frozen
class Expectation:
    """The mean of `body` under the law is `formula`, for each value of the indices that they leave free."""

    under: Conditional
    body: Formula
    formula: Formula

    def values(self, context: Context) -> tuple[Span, ...]:
        """What k runs over, if this is the mean of 1[z = k]."""
        match self.body:
            case t.Call("indicator", (t.Relation((_, Name() as k), ("=",)),)):
                return (span_of(k, context),)
        return ()


@theorem(cited=False)
def mean_by_integral(
    given: Hypotheses, law: Fact[Conditional], body: Formula, formula: Formula, *provided: Relation
) -> Expectation:
    """By definition, for a variate that is a number."""
    under = law.claim
    given.context = on_support(given.context, under.density)
    given.suppose(*provided)
    integral = total(body * under.formula, under.variate, Name("any:x"), under.law.support[0])
    given.total(integral, formula)
    return Expectation(under, body, formula)


@theorem()
def normal_moment(given: Hypotheses, law: Fact[Conditional], body: Formula) -> Expectation:
    """The arguments of a normal law are its mean and its covariance."""
    under, x = law.claim, law.claim.variate
    square = x**2 if under.law.family == "Normal" else x * t.Transpose(x)
    known = under.law.family in ("Normal", "MultivariateNormal") and body in (x, square)
    given.require(known, sentence("density.no_mean", statistic=body))
    mean, covariance = under.law.standard.values()
    return Expectation(under, body, mean if body == x else covariance + t.substitute(square, {x: mean}))


@theorem()
def dirichlet_moment(given: Hypotheses, law: Fact[Conditional], body: Formula, k: Name) -> Expectation:
    """An entry of a Dirichlet vector is a Beta variable, whose arguments are its own concentration and the others'."""
    under = law.claim
    given.require(under.law.family == "Dirichlet", sentence("density.no_mean", statistic=body))
    (alpha,), x = under.law.standard.values(), entry(under.variate, k)
    own, j = entry(alpha, k), next(Name(text) for text in "jils" if text not in t.free_names(x))
    whole = t.Fold("sum", entry(alpha, j), j, t.number(1), given.context.variables[under.name.text].shape[0])
    means = {
        x: own / whole,
        x**2: own * (own + 1) / (whole * (whole + 1)),
        t.call("log", x): t.call("digamma", own) - t.call("digamma", whole),
    }
    given.require(body in means, sentence("density.no_mean", statistic=body))
    return Expectation(under, body, means[body])


@theorem()
def wishart_statistic(given: Hypotheses, law: Fact[Conditional], body: Formula) -> Expectation:
    """A Wishart matrix has the mean νV, and its determinant is det V times chi-squared variables of ν, ν - 1, … df."""
    under, x = law.claim, law.claim.variate
    given.require(under.law.family in WISHARTS, sentence("density.no_mean", statistic=body))
    (nu, scale), d = under.law.standard.values(), given.context.variables[under.name.text].shape[0]
    i = Name("l" if "l" not in t.free_names(nu + d) else "i")
    logs = t.Fold("sum", t.call("digamma", (nu + 1 - i) / 2), i, t.number(1), d)
    log_det, own = (t.call("log", t.call("det", each)) for each in (x, scale))
    means = {x: nu * scale, log_det: own + d * t.call("log", 2) + logs}
    if under.law.family == "InverseWishart":
        means = {x**-1: nu * scale**-1, log_det: own - d * t.call("log", 2) - logs, x: 1 / (nu - d - 1) * scale}
        given.suppose(*[t.chain(nu, ">", d + 1)] * (body == x))
    given.require(body in means, sentence("density.no_mean", statistic=body))
    return Expectation(under, body, means[body])


@theorem(cited=False)
def restated_mean(given: Hypotheses, mean: Fact[Expectation], formula: Formula) -> Expectation:
    given.check(
        Comparison(mean.claim.formula, "=", formula), context=on_support(given.context, mean.claim.under.density)
    )
    return replace(mean.claim, formula=formula)


@theorem(cited=False)
def linearity(
    given: Hypotheses,
    law: Fact[Conditional],
    body: Formula,
    linear: Formula,
    means: Sequence[Fact[Expectation]],
    formula: Formula,
) -> Expectation:
    """The body equals `linear`, which is linear in some statistics. So its mean has their means in those places."""
    under = law.claim
    given.demand(all(mean.claim.under == under for mean in means), "the means are under the same law")
    given.context = context = on_support(given.context, under.density)

    def is_random(node: Formula) -> bool:
        return under.name.text in context.dependencies(node)

    def averaged(node: Formula) -> Formula:
        if not is_random(node):
            return node
        for mean in means:
            if (found := instance(mean.claim, node, context)) is not None:
                return found
        random = [part for part in node.children() if is_random(part)]
        given.demand(is_linear(node, random), "the formula is linear in the statistics")
        return node.map(averaged)

    given.check(Comparison(body, "=", linear), Comparison(formula, "=", averaged(linear)))
    return Expectation(under, body, formula)


def is_linear(node: Formula, random: list[Formula]) -> bool:
    """In those of its children that are random."""
    match node:
        case t.Add() | t.Neg() | t.Group() | t.Transpose() | t.Call("tr"):
            return True
        case t.Div(body) | t.Fold("sum", body):
            return random == [body]
    return isinstance(node, t.Mul) and len(random) == 1


def instance(mean: Expectation, statistic: Formula, context: Context) -> Formula | None:
    """The mean of the statistic, if that is the body with other values for its indices: μ_j or μ_2 for μ_k."""
    places: dict[Formula, Formula] = {}

    def matches(pattern: Formula, node: Formula) -> bool:
        variable = context.variables.get(pattern.text) if isinstance(pattern, Name) else None
        if variable and variable.role == "index":
            return places.setdefault(pattern, node) == node and mean.under.name.text not in context.dependencies(node)
        return len(pattern.children()) == len(node.children()) and all(
            map(matches, pattern.children(), node.children())
        )

    if not matches(mean.body, statistic) or t.substitute(mean.body, places) != statistic:
        return None
    moved = {index: place for index, place in places.items() if index != place}
    bound = {node.variable.text for node in mean.formula.walk() if isinstance(node, t.BINDERS)}
    used = t.free_names(t.Listing((mean.formula, *moved.values())))
    spare = (name for text in ("l", "m", "s", "i_1", "i_2") if (name := Name(text)).text not in {*used, *bound})
    captured = {Name(text): next(spare) for text in sorted(bound & t.free_names(t.Listing(tuple(moved.values()))))}

    def renamed(node: Formula) -> Formula:
        node = node.map(renamed)
        if isinstance(node, t.Fold) and (index := captured.get(node.variable)):
            return replace(node, body=t.substitute(node.body, {node.variable: index}), variable=index)
        return node

    return t.substitute(renamed(mean.formula), moved)


@theorem(cited=False)
def expected_density(given: Hypotheses, density: Fact[Density], mean: Fact[Expectation]) -> Density:
    old, under = density.claim, mean.claim.under
    given.demand(mean.claim.body == old.formula, "the mean is that of the log-density")
    others = tuple(variate for variate in old.variates if variate != under.name)
    return replace(old, variates=others, formula=mean.claim.formula, kind="expected", under=(*old.under, under))
