"""The densities of a model, and the theorems that lead from the declared ones to conditionals and marginals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ..algebra.scalars import Scalars, has_arrays
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Context, Range, Variable
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.distributions import distribution, limits
from ..model.problem import Distribution, Problem, Span
from .definiteness import check_semidefinite, definite_if
from .facts import Fact, Hypotheses, Refuted, theorem


@frozen
class Density:
    """The logarithm of the density of `variates`, given every other name, is `formula` on the support.

    Unless it is `normalised`, that holds up to a term free of the variates. The support is where each variate lies in
    its `ranges`, and `ties` hold: the limits that bind one name to another, as x_n ≤ θ for every n. An `expected`
    density is the mean of a log-density over some of its variates, `under` these laws, as Q is in EM.
    """

    variates: tuple[Name, ...]
    formula: Formula
    ranges: Mapping[Name, Range]
    ties: tuple[Relation, ...] = ()
    normalised: bool = True
    kind: Literal["joint", "conditional", "marginal", "expected"] = "joint"
    under: tuple[Conditional, ...] = ()


@frozen
class Conditional:
    """Given every other name of `density`, `name` has this law; or, over `spans`, its members have, independently."""

    density: Density
    name: Name
    law: Distribution
    spans: tuple[Span, ...] = ()

    @property
    def variate(self) -> Formula:
        return self.law.variates[0]

    @property
    def formula(self) -> Formula:
        assert self.law.density is not None
        return self.law.density


def summed(body: Formula, spans: Sequence[Span]) -> Formula:
    for span in reversed(spans):
        body = span.fold("sum", body)
    return body


def member(name: Name, spans: Sequence[Span]) -> Formula:
    return name[tuple(span.index for span in spans)] if spans else name


def entry(vector: Formula, *places: Formula) -> t.Index:
    """p_j of a vector p, and p_{k,j} of a member p_k. An entry is not bold."""
    if isinstance(vector, t.Index):
        return entry(vector.base, *vector.indices, *places)
    return t.Index(Name(vector.text) if isinstance(vector, Name) else t.Group(vector), places)


def for_each(variable: Variable, spans: Sequence[Span]) -> Variable:
    """A sequence of such things over the spans."""
    origin = tuple(span.first for span in spans) if any(span.first != t.number(1) for span in spans) else ()
    return replace(variable, length=tuple(span.count for span in spans), origin=origin)


def span_of(index: Name, context: Context) -> Span:
    """All the values of an index."""
    first, last = context.variables[index.text].range.formulas
    return Span(index, first, last, last)


def relations_of(ranges: Mapping[Name, Range], ties: Iterable[Relation]) -> list[Relation]:
    """All that confines the names to a region."""
    return [*filter(None, (range.relation(name) for name, range in ranges.items())), *ties]


def only_where(formula: Formula, relations: Iterable[Relation], elsewhere: Formula) -> Formula:
    for relation in relations:
        formula = t.Cases(((formula, relation), (elsewhere, None)))
    return formula


def on_support(context: Context, density: Density) -> Context:
    for name, range in density.ranges.items():
        context = context.narrow(name, range.interior())
    return context.assume(*(tie for tie in density.ties if tie not in context.assumptions))


@theorem(cited=False)
def declared(given: Hypotheses, problem: Problem, priors: bool) -> Density:
    """The model itself: the density of the samples, hidden ones included, and with `priors` of the parameters too."""
    laws = [(sample.distribution, sample.spans) for sample in problem.samples]
    laws += [(sample.start, ()) for sample in problem.samples if sample.start]
    laws += [(prior, ()) for prior in problem.priors if priors]
    terms, ranges, ties = [], dict[Name, Range](), list(problem.constraints)
    for law, spans in laws:
        given.require(law.density, sentence("density.none", variates=law.variates))
        assert law.density is not None
        terms.append(summed(t.call("log", law.density), spans))
        for variate, support in zip(law.variates, law.support):
            name = variate.base if isinstance(variate, t.Index) else variate
            assert isinstance(name, Name)
            ranges[name], unmet = _met(ranges.get(name, problem.variables[name.text].range), support, problem)
            ties += filter(None, [unmet.relation(variate)])
    normalised = not any(law.improper for law, _ in laws)
    inside = Scalars(on_support(replace(given.context, assumptions=()), Density((), t.CONST, ranges)))
    # The ranges may imply a tie: a b ≥ 0 under Gamma priors, or that a logistic function of wᵀx is a probability.
    doubtful = [tie for tie in ties if priors and problem.priors or has_arrays(tie, given.context)]
    ties = [tie for tie in ties if not (tie in doubtful and inside.holds(tie))]
    return Density(tuple(ranges), t.add(*terms), ranges, tuple(ties), normalised)


def _met(allowed: Range, support: Range, problem: Problem) -> tuple[Range, Range]:
    """A range within both, and the ends of the support that it does not enforce or that move with an unknown."""
    if support.values:
        return support, Range()
    unknowns = {name.text for name in problem.named("parameter", "latent")}
    within, unmet = replace(allowed, integer=allowed.integer or support.integer), Range()
    for side in ("low", "high"):
        end, own = getattr(support, side), getattr(allowed, side)
        change = {side: end, f"{side}_closed": getattr(support, f"{side}_closed")}
        if end and (t.free_names(end) & unknowns or own not in (None, end)):
            unmet = replace(unmet, **change)
        elif end:
            within = replace(within, **change)
    return within, unmet


@theorem(cited=False)
def restated(given: Hypotheses, density: Fact[Density], formula: Formula, exactly: bool = True) -> Density:
    """The same density in another form; unless `exactly`, without some terms that are free of its variates."""
    old = density.claim
    claim = Comparison(old.formula, "=", formula if exactly else formula + t.CONST, () if exactly else old.variates)
    given.check(claim, context=on_support(given.context, old))
    return replace(old, formula=formula, normalised=old.normalised and exactly)


@theorem()
def bayes(given: Hypotheses, density: Fact[Density], names: Sequence[Name], formula: Formula) -> Density:
    """Given the other variates, the density of these is proportional to the joint density."""
    old = density.claim
    given.demand(set(names) <= set(old.variates), "what is conditioned is random")
    given.check(Comparison(old.formula, "=", formula + t.CONST, tuple(names)), context=on_support(given.context, old))
    return replace(old, variates=tuple(names), formula=formula, normalised=False, kind="conditional")


@theorem()
def recognised(
    given: Hypotheses, density: Fact[Density], name: Name, family: str, arguments: Sequence[Formula], *spans: Span
) -> Conditional:
    """A density that is proportional to a family's, on the same support, is that family's."""
    old, variable = density.claim, given.context.variables[name.text]
    law = standard_law(family, variable, spans, arguments)
    given.demand(not _holds_name(arguments, name, given.context), "the arguments are free of the variate")
    own, standard = old.ranges[name].interior(), law.support[0].interior()
    same = own == standard or variable.structure and not variable.range.integer
    given.require(same and not _holds_name(old.ties, name, given.context), sentence("density.cut", name=name))
    given.context = on_support(given.context, old)
    for keyword, argument in law.standard.items():
        if keyword in ("covariance", "scale") and variable.shape:
            given.suppose(*definite_if(argument, given.context))
            check_semidefinite(given, argument.base if isinstance(argument, t.Pow) else argument, variable.shape[0])
    if variable.structure != "simplex":
        given.suppose(*(relation for relation, _ in limits(law, *variable.shape[:1])))
    return _proportional(given, old, name, law, spans)


@theorem()
def cut_from(
    given: Hypotheses, density: Fact[Density], name: Name, family: str, arguments: Sequence[Formula], *spans: Span
) -> Distribution:
    """A density that is proportional to a family's, on a part of its support, is that law truncated to that part."""
    old, refusal = density.claim, sentence("density.unrecognised", name=name)
    law = standard_law(family, given.context.variables[name.text], spans, arguments)
    given.demand(not _holds_name(arguments, name, given.context), "the arguments are free of the variate")
    given.require(law.discrete == old.ranges[name].integer and not old.ranges[name].values, refusal)
    given.context = on_support(given.context, old)
    for relation in filter(None, (law.support[0].relation(law.variates[0]), *(each for each, _ in limits(law)))):
        given.prove(relation, refusal)
    return _proportional(given, old, name, law, spans).law


@theorem(cited=False)
def restated_law(given: Hypotheses, law: Fact[Conditional], arguments: Sequence[Formula]) -> Conditional:
    """The same law with its arguments in another form."""
    old = law.claim
    given.context = on_support(given.context, old.density)
    given.check(*(Comparison(a, "=", b) for a, b in zip(old.law.standard.values(), arguments, strict=True) if a != b))
    return replace(old, law=standard_law(old.law.family, given.context.variables[old.name.text], old.spans, arguments))


def standard_law(family: str, variable: Variable, spans: Sequence[Span], arguments: Sequence[Formula]) -> Distribution:
    shape = {"dimension": variable.shape[0]} if variable.shape else {}
    if variable.shape[1:] or variable.shape and spans:  # the index in the density must not capture a name
        used = t.free_names(t.Listing((*arguments, *variable.shape, *(span.index for span in spans))))
        shape["entry"] = Name(next(text for text in ("j", "l", "i", "j_1") if text not in used))
    return distribution(family, member(variable.name, spans), *arguments, **shape)  # type: ignore[arg-type]


@theorem()
def normalised_by_sum(
    given: Hypotheses, density: Fact[Density], name: Name, weight: Formula, rest: Formula, index: Name, *spans: Span
) -> Conditional:
    """A variate with finitely many values has each with its share of the total weight. `index` runs over them.

    The log-density is that of the weights, plus `rest`.
    """
    old, variate = density.claim, member(name, spans)
    range = old.ranges[name]
    given.require(
        is_finite(range) and not _holds_name(old.ties, name, given.context), sentence("density.cut", name=name)
    )
    given.demand(not _holds_name([t.substitute(weight, {variate: index})], name, given.context), "the members separate")
    given.demand(index.text not in t.free_names(weight), "the index is new")
    given.context = on_support(given.context, old)
    law = Distribution("pmf", (variate,), weight / total(weight, variate, index, range), (range,), True)
    given.demand(
        name in old.variates and not _holds_name([rest], name, given.context), "the rest is free of the variate"
    )
    given.check(Comparison(old.formula, "=", summed(t.call("log", weight), spans) + rest))
    return Conditional(old, name, law, spans)


@theorem()
def marginal(given: Hypotheses, conditional: Fact[Conditional], formula: Formula) -> Density:
    """The joint density is the marginal times the conditional, so the marginal is their ratio."""
    claim, old = conditional.claim, conditional.claim.density
    given.demand(not _holds_name([formula], claim.name, given.context), "the marginal is free of the variate")
    factors = formula + summed(t.call("log", claim.formula), claim.spans)
    given.check(Comparison(old.formula, "=", factors), context=on_support(given.context, old))
    others = tuple(name for name in old.variates if name != claim.name)
    return replace(old, variates=others, formula=formula, kind="marginal")


def is_finite(range: Range) -> bool:
    return bool(range.values or range.integer and range.low and range.high)


def bound_around(formula: Formula, part: Formula) -> list[Name]:
    """The indices of the sums and the products that hold it. Put in its place, one of them would be captured."""
    return [node.variable for node in formula.walk() if isinstance(node, t.Fold) and part in node.body.walk()]


def total(body: Formula, variate: Formula, dummy: Name, range: Range) -> Formula:
    """The sum or the integral of the body over the variate's range."""
    if range.values:
        return t.add(*(t.substitute(body, {variate: value}) for value in range.values))
    if dummy in bound_around(body, variate):
        raise Refuted("a theorem needs that the index is new")
    body, low, high = t.substitute(body, {variate: dummy}), range.low or -t.INFINITY, range.high or t.INFINITY
    return t.Fold("sum", body, dummy, low, high) if range.integer else t.Integral(body, dummy, low, high)


def _proportional(
    given: Hypotheses, old: Density, name: Name, law: Distribution, spans: tuple[Span, ...]
) -> Conditional:
    assert law.density is not None
    given.demand(name in old.variates, "what is conditioned is random")
    given.check(Comparison(old.formula, "=", summed(t.call("log", law.density), spans) + t.CONST, (name,)))
    return Conditional(old, name, law, spans)


def _holds_name(formulas: Iterable[Formula], name: Name, context: Context) -> bool:
    return any(name.text in context.dependencies(formula) for formula in formulas)
