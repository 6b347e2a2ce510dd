"""Unbiased estimators: how their means combine, and the theorems of Rao and Blackwell and of Lehmann and Scheffé."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from ..algebra.asymptotes import limit
from ..algebra.signs import facts_of, holds
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Variable
from ..formula.tidy import tidy
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge import judge
from ..judge.claims import Comparison
from ..model.problem import Problem, Sample
from .answers import Answer, closed
from .facts import Fact, Hypotheses, theorem
from .sampling import Distributed, LimitOfAverage, Mean, in_model, independence, is_identical, observed_in
from .standard import Standard
from .sufficiency import Factorised, components, holds_parameter


@frozen
class Event:
    """A proposal: the first `count` terms of a sum over the sample add up to `value`, or for `>=` to at least that."""

    sample: Sample
    term: Formula
    count: int
    sign: str
    value: Formula

    @property
    def relation(self) -> Relation:
        first = (
            t.substitute(self.term, {self.sample.index: t.number(self.sample.first + k)}) for k in range(self.count)
        )
        return t.chain(t.add(*first), self.sign, self.value)


def target_of(problem: Problem, name: Name) -> Formula:
    return problem.derived.get(name, name)


def with_size(law: Standard, sample: Sample, size: Formula) -> Standard:
    """The law of the same sum over so many observations."""
    return replace(law, arguments=tuple(tidy(t.substitute(each, {sample.count: size})) for each in law.arguments))


@theorem(cited=False)
def linear_mean(
    given: Hypotheses,
    problem: Problem,
    terms: Sequence[tuple[Formula, Fact[Mean]]],
    constant: Formula,
    statistic: Formula,
    value: Formula,
    provided: Sequence[Relation] = (),
) -> Mean:
    """The mean of a constant plus multiples of statistics."""
    in_model(given, problem)
    given.suppose(*provided)
    fixed = t.add(constant, *(weight for weight, _ in terms))
    given.demand(not observed_in(fixed, problem, given.context), "the weights are fixed")
    given.suppose(*(t.chain(node.denominator, "!=", 0) for node in fixed.walk() if isinstance(node, t.Div)))
    given.check(
        Comparison(statistic, "=", t.add(constant, *(weight * mean.claim.statistic for weight, mean in terms))),
        Comparison(value, "=", t.add(constant, *(weight * mean.claim.value for weight, mean in terms))),
    )
    laws = [law for _, mean in terms for law in mean.claim.laws]
    return Mean(statistic, value, tuple(law for k, law in enumerate(laws) if law not in laws[:k]))


@theorem(cited=False)
def mean_of_sum(given: Hypotheses, problem: Problem, statistic: Formula, average: Fact[LimitOfAverage]) -> Mean:
    """The means of the terms add up."""
    given.within(problem)
    claim = average.claim
    given.check(Comparison(statistic, "=", claim.sample.fold("sum", claim.term)))
    return Mean(statistic, claim.sample.count * claim.value)


@theorem()
def product_mean(given: Hypotheses, problem: Problem, first: Fact[Mean], second: Fact[Mean]) -> Mean:
    """The means of independent statistics multiply."""
    one, other = first.claim, second.claim
    given.demand(one.laws and other.laws, "it is known what each is a function of")
    for pair in product(one.laws, other.laws):
        independence(given, problem, *pair)
    return Mean(one.statistic * other.statistic, one.value * other.value, (*one.laws, *other.laws))


@theorem()
def rao_blackwell(
    given: Hypotheses, problem: Problem, total: Fact[Distributed], event: Event, x: Name, body: Formula, value: Formula
) -> Mean:
    """Given the total x, the event has the probability `body`. Its mean is the event's own probability, `value`.

    The first terms and the others are independent, each sum with the law of the total for its own size.
    """
    in_model(given, problem, [sample := event.sample])
    law, count, d = total.claim.law, t.number(event.count), event.value
    general = isinstance(sample.count, Name) and sample.count.text not in t.free_names(event.term)
    given.demand(isinstance(law, Standard) and general and is_identical(sample), "the law holds for every size")
    assert isinstance(law, Standard)
    given.demand((event.sign == "=") == law.support.integer and event.count > 0, "the event has a probability")
    given.demand(not observed_in(body + d, problem, given.context), "it is a function of the total alone")
    given.suppose(t.chain(sample.count, ">=" if law.family == "Binomial" else ">", count))
    given.check(Comparison(total.claim.statistic, "=", sample.fold("sum", event.term)))
    first, rest, u = with_size(law, sample, count), with_size(law, sample, sample.count - count), Name("any:u")
    statistic, totals = t.substitute(body, {x: total.claim.statistic}), law.support
    if totals.low:  # a total below d leaves the event no chance
        given.prove(t.chain(d, ">=", totals.low), sentence("umvue.not_found", target=value))
        totals = replace(totals, low=d, low_closed=totals.integer)
        reached = t.call("indicator", t.chain(total.claim.statistic, ">=", d))
        before = [t.number(k) for k in range(int(d.value))] if isinstance(d, t.Number) and totals.integer else [x]
        vanishes = all(
            judge(Comparison(t.substitute(body, {x: k}), "=", t.number(0)), given.context).holds for k in before
        )
        statistic = statistic if d == law.support.low or vanishes else tidy(statistic * reached)
    if totals.integer:
        both, chance = value * rest.density(x - d), first.density(d)
    else:
        both = t.Integral(first.density(u) * rest.density(x - u), u, d, x if totals.low else t.INFINITY)
        chance = first.above(d)
    given.check(Comparison(chance, "=", value))
    given.check(Comparison(both / law.density(x), "=", body), context=given.context.declare(Variable(x, totals)))
    return Mean(statistic, value, (total.claim,), (tidy(both) / tidy(law.density(x)),))


@theorem()
def lehmann_scheffe(
    given: Hypotheses,
    problem: Problem,
    complete: Fact[Factorised],
    mean: Fact[Mean],
    name: Name,
    function: Formula,
) -> Answer:
    """An unbiased function of a complete sufficient statistic has the least variance, and no other has.

    `function` restates the estimator in the `components` of the complete one.
    """
    given.within(problem)
    given.demand(complete.ground == "complete", "the statistic is complete")
    estimator, meanings = mean.claim.statistic, components(complete.claim)
    given.demand(not holds_parameter(estimator, problem, given.context), "it is an estimator")
    given.check(Comparison(mean.claim.value, "=", target_of(problem, name)))
    given.demand(not observed_in(function, problem, given.context), "it is a function of the complete statistic")
    given.check(Comparison(estimator, "=", t.substitute(function, meanings)))
    for condition in list(given.conditions):  # N > 1 says nothing beside N > 2
        others = [each for each in given.conditions if each != condition]
        if holds(condition, replace(given.context, assumptions=tuple(others))):
            given.conditions = others
    return closed(f"umvue.{name.text}", estimator)


@theorem()
def no_unbiased_estimator(
    given: Hypotheses, problem: Problem, form: Fact[Factorised], total: Fact[Distributed], name: Name, end: Formula
) -> Answer:
    """Any mean is that of a function of the sufficient count, and stays bounded as the count comes to be certain.

    It is a polynomial in p for a binomial count, and for a Poisson count exp(-m) times a power series in m.
    """
    given.within(problem)
    law, (parameter, *others), (statistic, *more) = total.claim.law, problem.parameters, form.claim.statistics
    is_count = isinstance(law, Standard) and law.family in ("Binomial", "Poisson")
    given.demand(is_count and not others and not more, "the sufficient statistic is one count")
    given.demand(end in problem.variables[parameter.text].range.formulas, "the parameter comes as near as it likes")
    assert isinstance(law, Standard)
    at_end = t.substitute(law.arguments[-1], {parameter: end})
    given.check(
        Comparison(statistic, "=", total.claim.statistic),
        Comparison(at_end * (1 - at_end) if law.family == "Binomial" else at_end, "=", t.number(0)),
    )
    given.require(
        _is_unbounded(given, target_of(problem, name), parameter, end), sentence("umvue.not_found", target=name)
    )
    reason = sentence("umvue.unbounded", name=name, parameter=parameter, end=end, statistic=statistic)
    return Answer(f"umvue.{name.text}", Result("none", reason=reason))


def _is_unbounded(given: Hypotheses, target: Formula, parameter: Name, end: Formula) -> bool:
    x, side = to_sympy(parameter, given.context), 1 if end == given.context.variables[parameter.text].range.low else -1
    facts = facts_of(given.context.narrow(parameter, given.context.variables[parameter.text].range.interior()))
    found = limit(to_sympy(target, given.context), x, to_sympy(end, given.context), side, facts)
    return bool(found is not None and found.is_infinite)
