"""The method of moments: the parameters at which the model's lowest moments are those of the sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import real
from ..frozen import frozen
from ..judge.claims import Comparison
from ..judge.convergence import poles_of
from ..model.problem import Problem, Sample
from .answers import Answer, closed
from .data import Data
from .divergence import NoMean
from .facts import Fact, Hypotheses, theorem
from .means import Average, inside_model, stands_alone, strongest
from .sampling import observed_in

SOLVED = 1e-8  # relative, between the two sides of an equation that is solved numerically


@frozen
class Matched:
    """The sample moment `name` has the mean `value`. It is the mean over the sample of the power `order`."""

    sample: Sample
    order: int
    name: Name
    value: Formula

    @property
    def formula(self) -> Relation:
        return t.equal(self.name, self.value)


@frozen
class Solution:
    """The only `estimates` that match the moments. `population` has what each statistic in them is in the model."""

    estimates: Mapping[Name, Formula]
    population: Mapping[Name, Formula]

    @property
    def formula(self) -> Formula:
        return t.Listing(tuple(t.equal(name, each) for name, each in self.estimates.items()), "")


def sample_moment(sample: Sample, order: int) -> Formula:
    return 1 / sample.count * sample.fold("sum", tidy(sample.distribution.variates[0] ** order))


@theorem(cited=False)
def matched(
    given: Hypotheses, problem: Problem, sample: Sample, order: int, mean: Fact[Average], name: Name, value: Formula
) -> Matched:
    inside_model(given, problem)
    law = sample.distribution
    given.require(sample in problem.samples and stands_alone(sample, problem), sentence("moments.dependent"))
    given.demand((mean.claim.law, mean.claim.statistic) == (law, tidy(law.variates[0] ** order)), "it is that moment")
    given.check(Comparison(name, "=", sample_moment(sample, order)))
    given.check(Comparison(sample.fold("sum", mean.claim.value) / sample.count, "=", value))
    return Matched(sample, order, name, value)


def _in_model(context: Context, population: Mapping[Name, Formula], problem: Problem) -> Context:
    """Each statistic is what the model makes it."""
    fixed = tuple(each for each in context.assumptions if not observed_in(each, problem, context))
    for name, value in population.items():
        context = context.define(name, value)
    return replace(context, assumptions=fixed)


@theorem(cited=False)
def moment_solution(
    given: Hypotheses,
    problem: Problem,
    equations: Sequence[Fact[Matched]],
    spreads: Mapping[Name, tuple[Name, Name]],
    estimates: Mapping[Name, Formula],
    provided: Sequence[Relation],
) -> Solution:
    """At the model's own moments the formulas give back the parameters, so nothing else solves the equations.

    Each of the `spreads` is a second moment less the square of a first. The conditions are needed as well as enough.
    """
    inside_model(given, problem)
    population: dict[Name, Formula] = {each.claim.name: each.claim.value for each in equations}
    given.demand(set(estimates) == set(problem.parameters) and len(population) == len(estimates), "all are estimated")
    for name, (first, second) in spreads.items():
        given.check(Comparison(name, "=", second - first**2))
        population[name] = population[second] - population[first] ** 2
    model, whole = _in_model(given.context, population, problem), t.Listing((*estimates.values(), *provided))
    given.demand(not observed_in(whole, problem, model), "the estimates are functions of the moments")
    given.demand(not t.free_names(whole) & {name.text for name in estimates}, "they are free of the parameters")
    given.check(*(Comparison(formula, "=", name) for name, formula in estimates.items()), context=model)
    given.check(*(Comparison(*link) for each in provided for link in each.links()), context=model)
    limits = [problem.variables[name.text].range.relation(name) for name in estimates]
    limits += [*problem.constraints, *given.conditions]
    given.suppose(*provided)
    given.suppose(*(t.chain(pole, "!=", 0) for pole in poles_of(t.add(*estimates.values()), given.context)))
    inside = (t.substitute(limit, estimates) for limit in limits if limit and "in" not in limit.signs)
    given.check(*(Comparison(*link) for each in inside if isinstance(each, Relation) for link in each.links()))
    given.check(*(Comparison(t.substitute(e.claim.value, estimates), "=", e.claim.name) for e in equations))
    strongest(given)
    return Solution(estimates, population)


@theorem(cited=False)
def moment_estimate(given: Hypotheses, problem: Problem, solution: Fact[Solution], name: Name) -> Answer:
    """Of a parameter or of a function of them. Data that break a condition have moments that the model cannot."""
    key = f"moments.{name.text}"
    if broken := Data(problem, given.context).breaks(
        c for c in solution.conditions if observed_in(c, problem, given.context)
    ):
        return Answer(key, Result("none", reason=sentence("moments.no_solution", condition=broken)))
    return closed(key, t.substitute(problem.derived.get(name, name), solution.claim.estimates))


@theorem(cited=False)
def numerical_moment_estimate(
    given: Hypotheses, problem: Problem, equations: Sequence[Fact[Matched]], point: Mapping[str, Fraction], name: Name
) -> Answer:
    """The point lies in the range and solves the equations at the data. That no other does is not claimed."""
    inside_model(given, problem)
    given.demand(set(point) == {x.text for x in problem.parameters} and len(equations) == len(point), "all are found")
    data, unsure = Data(problem, given.context, point), sentence("moments.unsolved", names=problem.parameters)
    limits = [problem.variables[text].range.relation(Name(text)) for text in point]
    given.require(not data.breaks([*filter(None, limits), *problem.constraints, *given.conditions]), unsure)
    for each in (equation.claim for equation in equations):
        sample, model = real(data.value(each.name)), real(data.value(each.value))
        given.require(abs(sample - model) <= SOLVED * (abs(sample) or 1), unsure)
    formula = t.Listing(tuple(each.claim.formula for each in equations), "")
    return Answer(f"moments.{name.text}", Result("numeric", formula, value=data.value(problem.derived.get(name, name))))


@theorem()
def no_moment_estimate(given: Hypotheses, problem: Problem, lacking: Fact[NoMean], order: int, name: Name) -> Answer:
    """No higher moment exists either, and the lower ones are fewer than the parameters."""
    (sample,) = problem.samples
    given.demand(lacking.claim.statistic == tidy(sample.distribution.variates[0] ** order), "it is that moment")
    given.require(order <= len(problem.parameters), sentence("moments.undetermined", order=order - 1))
    reason = sentence("moments.missing", moment=t.Moment("E", (lacking.claim.statistic,)), first=order == 1)
    return Answer(f"moments.{name.text}", Result("none", reason=reason))
