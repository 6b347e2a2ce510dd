"""Sufficiency, minimality and completeness, from the form of the likelihood."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context, Range, Variable
from ..formula.tidy import tidy
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer, closed
from .densities import Density
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem
from .sampling import are_independent, is_identical, is_plain, observed_in
from .supports import MovingEnd, moving_ends

X = Name("any:x")


@frozen
class Factorised:
    """The log-likelihood is Σ η_j T_j - A and a term in the data alone, where each extreme lies within its end."""

    natural: tuple[Formula, ...]
    sums: tuple[Formula, ...]
    partition: Formula
    ends: tuple[MovingEnd, ...]
    normalised = False

    @property
    def statistics(self) -> tuple[Formula, ...]:
        return (*self.sums, *(end.extreme for end in self.ends))

    @property
    def formula(self) -> Formula:
        pairs = zip(self.natural, self.sums)
        terms = (
            total * eta if isinstance(eta, t.Call) and isinstance(total, Name) else eta * total for eta, total in pairs
        )
        return tidy(t.add(*terms) - self.partition)


def components(form: Factorised) -> dict[Name, Formula]:
    return {Name(f"any:T{k}"): statistic for k, statistic in enumerate(form.statistics)}


def holds_parameter(formula: Formula, problem: Problem, context: Context) -> bool:
    return any(name.text in context.dependencies(formula) for name in problem.parameters)


@theorem()
def factorisation(
    given: Hypotheses, problem: Problem, density: Fact[Density], form: Factorised, rest: Formula
) -> Factorised:
    """Fisher and Neyman: a statistic is sufficient if the parameters meet the data only through it."""
    given.within(problem)
    context, ends = given.context, moving_ends(problem)
    given.demand(not any(sample.latent for sample in problem.samples), "nothing is hidden")
    given.demand(not set(problem.parameters) & set(density.claim.variates), "it is the density of the data")
    given.demand(not any(holds_parameter(part, problem, context) for part in (*form.sums, rest)), "they are statistics")
    given.demand(not observed_in(t.add(*form.natural, form.partition), problem, context), "they are free of the data")
    plain = all(is_identical(end.sample) and is_plain(end.sample) and not end.range.values for end in ends)
    given.require(plain, sentence("sufficiency.tangled"))
    given.demand([(e.end, e.range) for e in ends] == [(e.end, e.range) for e in form.ends], "the ends are the model's")
    given.check(*(Comparison(own.extreme, "=", named.extreme) for own, named in zip(ends, form.ends)))
    for name, range in density.claim.ranges.items():
        context = context.narrow(name, range.interior())
    given.check(Comparison(density.claim.formula, "=", form.formula + rest), context=context)
    return form


@theorem()
def minimal(
    given: Hypotheses, problem: Problem, form: Fact[Factorised], moves: Sequence[tuple[Name, Formula]]
) -> Factorised:
    """Lehmann and Scheffé: T is minimal if the ratio of two samples' likelihoods is constant only where their T agree.

    So it is if no combination of the η_j is constant, and if each end can be brought to any possible value X of its
    extreme while the other ends give up nothing. `moves` has the value of one parameter that does so.
    """
    given.within(problem)
    claim, context = form.claim, given.context
    given.demand(form.ground == "factorisation", "the statistic is sufficient")
    rows = []
    for k in range(len(claim.natural)):
        other: dict[Formula, Formula] = {x: Name(f"any:p{k}_{j}") for j, x in enumerate(problem.parameters)}
        context = _with_copies(context, problem, other)
        rows.append(tuple(t.substitute(eta, other) - eta for eta in claim.natural))
    varies = not rows or is_somewhere_nonzero(t.call("det", t.Array(tuple(rows))), context)
    given.require(varies, sentence("sufficiency.not_minimal"))
    for end, (name, value) in zip(claim.ends, moves, strict=True):
        _sweeps(given, problem, claim, end, {name: value})
    return claim


def _with_copies(context: Context, problem: Problem, copies: Mapping[Formula, Formula]) -> Context:
    for name, copy in copies.items():
        assert isinstance(name, Name) and isinstance(copy, Name)
        range = problem.variables[name.text].range
        low, high = (end and t.substitute(end, copies) for end in (range.low, range.high))
        context = context.declare(Variable(copy, replace(range, low=low, high=high)))
    return context.assume(*(each.map(lambda side: t.substitute(side, copies)) for each in problem.constraints))


def _sweeps(
    given: Hypotheses, problem: Problem, form: Factorised, end: MovingEnd, move: Mapping[Name, Formula]
) -> None:
    ((name, value),), outer, refusal = move.items(), given.context, sentence("sufficiency.short_range", end=end.end)
    range = problem.variables[name.text].range
    given.context = outer.declare(Variable(X, end.range.interior()))
    given.require(not range.values and (not range.integer or to_sympy(value, given.context).is_integer), refusal)
    given.check(Comparison(t.substitute(end.end, move), "=", X))
    ranges = (problem.variables[x.text].range.relation(x) for x in problem.parameters)
    kept: list[Relation] = [each for each in (*ranges, *problem.constraints) if each]
    for relation in (each for each in kept if name.text in t.free_names(each)):
        given.prove(relation.map(lambda side: t.substitute(side, move)), refusal)
    for other in (other for other in form.ends if other != end and name.text in t.free_names(other.end)):
        given.prove(t.chain(t.substitute(other.end, move), ">=" if other.is_upper else "<=", other.end), refusal)
    given.context = outer


@theorem()
def complete(given: Hypotheses, problem: Problem, form: Fact[Factorised]) -> Factorised:
    """The statistic of an exponential family is complete if the natural parameters fill an open set.

    So are the extremes beside it if the ends move freely too: a mean that vanishes for all ends vanishes given them.
    """
    given.within(problem)
    claim = form.claim
    given.demand(form.ground == "minimal", "each end can take any value of its extreme")
    is_whole = not any("event" in sample.distribution.arguments for sample in problem.samples)
    given.require(is_whole, sentence("sufficiency.censored"))
    coordinates = (*claim.natural, *(end.end for end in claim.ends))
    ranges = {name: problem.variables[name.text].range for name in problem.parameters}
    free = [name for name, range in ranges.items() if not range.values and (not range.integer or not claim.natural)]
    refusal = sentence("sufficiency.curved", statistics=len(coordinates), parameters=len(free))
    tied = any("=" in constraint.signs for constraint in problem.constraints)
    given.require(len(coordinates) <= len(free) and not tied, refusal)
    slopes = t.Array(tuple(tuple(t.Derivative(each, (name,)) for name in free) for each in coordinates))
    given.require(is_somewhere_nonzero(t.call("det", slopes * t.Transpose(slopes)), given.context), refusal)
    return claim


@theorem()
def ordered_sample(given: Hypotheses, problem: Problem, location: Name) -> Answer:
    """In a location family whose log-density has corners or complex poles, the ordered sample is minimal sufficient.

    Each observation puts those points into the log-likelihood at its own place, and nothing can cancel them.
    """
    given.within(problem)
    (sample, *others), refusal = problem.samples, sentence("sufficiency.unsplit")
    law = sample.distribution
    plain = not others and are_independent(problem) and is_identical(sample) and is_plain(sample)
    given.require(plain and law.support[0] == Range() == problem.variables[location.text].range, refusal)
    given.require(not any(location.text in t.free_names(each) for each in problem.constraints), refusal)
    assert law.density
    at_zero = t.substitute(law.density, {location: t.number(0), law.variates[0]: X})
    moved = t.substitute(at_zero, {X: law.variates[0] - location})
    given.require(not is_somewhere_nonzero(moved - law.density, given.context), refusal)
    given.require(_is_singular(to_sympy(at_zero, given.context), to_sympy(X, given.context)), refusal)
    (x,), last = sample.names, sample.count
    return closed("sufficient", t.Listing((x[t.Group(t.number(1))], t.DOTS, x[t.Group(last)])))


def _is_singular(density: sympy.Expr, x: sympy.Expr) -> bool:
    """Whether the slope of its logarithm jumps at 0, or is a rational function of x or of one exp(cx) with a pole."""
    slope, w = sympy.powsimp(sympy.expand_mul(density.diff(x) / density)), sympy.Dummy(positive=True)
    if (jump := sympy.cancel(slope / sympy.sign(x))) != 0 and not jump.has(x):
        return True
    for rate in sympy.ordered({power.exp.diff(x) for power in slope.atoms(sympy.exp) if power.has(x)}):
        if (rational := sympy.cancel(slope.subs(x, sympy.log(w) / rate))).is_rational_function(w):
            return bool(sympy.factor(sympy.denom(rational)).as_independent(w, as_Add=False)[1].has(sympy.Add))
    return bool(slope.is_rational_function(x) and sympy.denom(sympy.cancel(slope)).has(x))


@theorem(cited=False)
def sufficient(given: Hypotheses, form: Fact[Factorised]) -> Answer:
    given.demand(form.ground == "minimal", "the statistic is minimal")
    first, *others = form.claim.statistics
    return closed("sufficient", t.Listing((first, *others)) if others else first)


@theorem(cited=False)
def sufficient_dimension(given: Hypotheses, problem: Problem, statistic: Fact[Answer]) -> Answer:
    given.demand(statistic.claim.key == "sufficient", "it is the minimal sufficient statistic")
    parts = found.items if isinstance(found := statistic.claim.formula, t.Listing) else (found,)
    return closed("sufficient_dimension", problem.samples[0].count if t.DOTS in parts else t.number(len(parts)))


@theorem(cited=False)
def natural_parameter(given: Hypotheses, form: Fact[Factorised]) -> Answer:
    given.demand(not form.claim.ends, "the support is fixed")
    first, *others = form.claim.natural
    return closed("natural_parameter", t.Array(tuple((eta,) for eta in (first, *others))) if others else first)


@theorem(cited=False)
def log_partition(given: Hypotheses, problem: Problem, form: Fact[Factorised], formula: Formula) -> Answer:
    """Of one observation, if there is one sample of identical ones; and otherwise of all the data."""
    given.demand(not form.claim.ends, "the support is fixed")
    given.check(Comparison(form.claim.partition, "=", repetitions(problem) * formula))
    return closed("log_partition", formula)


def repetitions(problem: Problem) -> Formula:
    sample, *others = problem.samples
    return sample.count if not others and is_identical(sample) else t.number(1)


@theorem(cited=False)
def no_exponential_form(given: Hypotheses, problem: Problem, key: str) -> Answer:
    """The members of an exponential family share one support."""
    given.demand(moving_ends(problem), "the support moves")
    return Answer(key, Result("none", reason=sentence("sufficiency.moving")))
