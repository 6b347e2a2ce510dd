"""Where the estimates are themselves a complete sufficient statistic, as in the normal linear model, the best unbiased
estimators, the exact intervals and the exact test all follow from their laws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..algebra.scalars import Scalars
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral
from ..formula.tidy import ONE, tidy
from ..formula.tree import Formula, Name
from ..formula.values import Unevaluable
from ..frozen import frozen
from ..model.problem import Problem, Span
from ..rules import NoMatch
from .answers import Answer, closed
from .array_tests import by_entries, lost_dimensions
from .attainment import Scatter
from .bounds import Bound, each_entry
from .densities import entry
from .errors import Estimator, about, is_unrestricted
from .facts import Fact, Hypotheses, theorem
from .intervals import Quantile
from .maxima import Maximum
from .sampling import Distributed, Mean
from .standard import STANDARD_NORMAL, Standard
from .testing import gaps, valued

REFUSAL = sentence("complete.only")


@frozen
class Complete:
    """Each estimate is unbiased but for the `scatters`. Where it `is_normal`, so are the estimates of the means."""

    hats: Mapping[Name, Formula]
    scatters: tuple[Scatter, ...]
    is_normal: bool

    def scatter_of(self, name: Name) -> Scatter | None:
        """The one that it is, or that is left once it is fitted."""
        return next((each for each in self.scatters if name in (each.name, *each.fitted)), None)

    def law_of(self, name: Name) -> Standard:
        """Of the pivot for each entry."""
        if not (scatter := self.scatter_of(name)):
            return STANDARD_NORMAL
        return Standard("ChiSquared" if scatter.name == name else "StudentT", (scatter.freedom,))


@theorem()
def complete_estimates(
    given: Hypotheses, problem: Problem, estimators: Sequence[Fact[Estimator]], means: Sequence[Fact[Mean]]
) -> Complete:
    """A score that is the information times the estimate's error makes an exponential family of full rank in it.

    So do the fit and the scatter of normal samples together, and the proportions of a free probability vector.
    """
    claims = [about(given, problem, each, mean.claim.statistic) for each, mean in zip(estimators, means, strict=True)]
    given.demand([claim.name for claim in claims] == list(problem.parameters), "every parameter has its estimate")
    grounds = {mean.ground for mean in means}
    scatters = tuple(mean.premises[0].claim for mean in means if mean.ground == "mean_of_scatter")
    is_counted = grounds == {"mean_of_proportion"} and not claims[1:]
    given.require(is_counted or grounds <= {"mean_at_bound", "mean_of_scatter"}, REFUSAL)
    given.require(not scatters or sum(each.samples for each in scatters) == len(problem.samples), REFUSAL)
    given.require(is_unrestricted(problem), REFUSAL)
    informations = (mean.premises[0].premises[0].claim.formula for mean in means if mean.ground == "mean_at_bound")
    unknown = {name.text for name in problem.parameters}
    is_quadratic = not any(given.context.dependencies(each) & unknown for each in informations)
    return Complete({claim.name: claim.hat for claim in claims}, scatters, bool(scatters) or is_quadratic > is_counted)


@theorem()
def estimates_suffice(given: Hypotheses, complete: Fact[Complete], spans: tuple[Span, ...]) -> Answer:
    """A unique maximum likelihood estimate is a function of every sufficient statistic. If it is one, it is minimal."""
    first, *others = complete.claim.hats.values()
    return closed("sufficient", t.Listing((first, *others)) if others else first, spans)


@theorem(cited=False)
def free_entries(given: Hypotheses, problem: Problem, complete: Fact[Complete]) -> Answer:
    count = t.add(*(_entries(problem.variables[name.text]) for name in complete.claim.hats))
    return closed("sufficient_dimension", Scalars(given.context).simplified(count))


def _entries(variable: Variable) -> Formula:
    """Probabilities add up to 1, and a covariance is symmetric."""
    if variable.structure == "simplex":
        return variable.shape[0] - 1
    if variable.structure and variable.shape[1:]:
        return variable.shape[0] * (variable.shape[0] + 1) / 2
    return t.mul(*variable.shape)


@theorem()
def corrected_estimate(given: Hypotheses, complete: Fact[Complete], name: Name, spans: tuple[Span, ...]) -> Answer:
    """Lehmann and Scheffé: with its bias taken out, it is the one unbiased function of the complete statistic."""
    hat, scatter = complete.claim.hats[name], complete.claim.scatter_of(name)
    factor = scatter.count / scatter.freedom if scatter and scatter.name == name else ONE
    return closed(f"umvue.{name.text}", tidy(Scalars(given.context).simplified(factor) * hat), spans)


@theorem()
def exact_by_entries(
    given: Hypotheses,
    problem: Problem,
    complete: Fact[Complete],
    maximum: Fact[Maximum],
    bound: Fact[Bound],
    quantiles: Sequence[Fact[Quantile]],
) -> Answer:
    """An entry of a scatter is a multiple of a χ² variable, and an entry of a fit is normal and independent of it."""
    claim, own = complete.claim, bound.claim
    name, scatter, tail = own.name, claim.scatter_of(own.name), (1 - problem.level) / 2
    is_spread = scatter is not None and scatter.name == name
    given.require(claim.is_normal and not (is_spread and own.indices[1:]), sentence("interval.no_pivot", name=name))
    levels = [(each.claim.law, each.claim.level) for each in quantiles]
    given.demand(levels == [(claim.law_of(name), x) for x in (tail, 1 - tail)], "the tails are equal")
    low, high = (each.claim.formula for each in quantiles)
    subject, centre = (entry(x, *own.indices) if own.indices else x for x in (name, claim.hats[name]))
    if scatter and is_spread:
        ends = [scatter.count * centre / each for each in (high, low)]
    else:
        reach = high * t.call("sqrt", _estimated(own.entry, claim, scatter, given.context))
        ends = [centre - reach, centre + reach]
    result = Result("closed", t.chain(subject, "in", t.Listing(tuple(ends), "[]")))
    point = {x.text: maximum.claim.point.get(x.text) for x in problem.parameters}
    if problem.has_data and None not in point.values() and all(each.claim.meaning for each in quantiles):
        context = replace(given.context, assumptions=()).fix({**problem.values, **point})
        for each in quantiles:
            context = context.define(each.claim.head, each.claim.meaning or each.claim.head)
        context = context.fix({hat.text: point[x.text] for x, hat in claim.hats.items() if isinstance(hat, Name)})
        result = replace(result, interval=by_entries(*(each_entry(replace(own, entry=end), context) for end in ends)))
    return Answer(f"exact_interval.{name.text}", result)


def _estimated(variance: Formula, claim: Complete, scatter: Scatter | None, context: Context) -> Formula:
    """The variance is a multiple of the spread, which is replaced by its unbiased estimate."""

    def at_estimate(node: Formula) -> Formula:
        if isinstance(node, t.Index) and isinstance(node.base, Name):
            own = next((hat for name, hat in claim.hats.items() if name.text == node.base.text), node.base)
            return entry(own, *node.indices)
        return claim.hats.get(node, node) if isinstance(node, Name) else node.map(at_estimate)

    estimated = at_estimate(variance)
    if not scatter:
        return estimated
    with suppress(NoMatch, Unevaluable):
        return Scalars(context).simplified(scatter.count / scatter.freedom * estimated)
    return scatter.count / scatter.freedom * estimated


@theorem()
def variance_ratio(
    given: Hypotheses, problem: Problem, complete: Fact[Complete], ratio: Fact[Answer], null: Fact[Maximum]
) -> Distributed:
    """Linear equations on the means add to the residual squares an independent χ², with a degree for each.

    With the variance known, that is -2 log Λ itself. Otherwise Λ is the ratio of the two sums to the power N/2.
    """
    given.demand(ratio.claim.key == "lrt.statistic" and null in ratio.premises, "it is the ratio for this hypothesis")
    claim, lost, refusal = complete.claim, lost_dimensions(problem, null.claim), sentence("test.no_pivot")
    tested = t.free_names(t.Listing(gaps(problem)))
    spreads = [problem.variables[each.name.text] for each in claim.scatters]
    is_plain = not spreads[1:] and not any(each.shape or each.name.text in tested for each in spreads)
    given.require(claim.is_normal and is_plain and lost and ratio.claim.result.value is not None, refusal)
    deviance, count = numeral(ratio.claim.result.value), t.number(lost or 0)
    if not claim.scatters:
        return Distributed(deviance, Standard("ChiSquared", (count,)))
    context, (scatter,) = given.context.fix(problem.values), claim.scatters
    freedom, size = (t.number(v.integer(evaluate(each, context))) for each in (scatter.freedom, scatter.count))
    return Distributed(freedom / count * (t.call("exp", deviance / size) - 1), Standard("F", (count, freedom)))


@theorem(cited=False)
def upper_tail(given: Hypotheses, problem: Problem, test: Fact[Distributed], letter: Name) -> Answer:
    """The p-value, written with the letter for the statistic."""
    given.demand(test.ground == "variance_ratio", "large values speak against the null hypothesis")
    law = test.claim.law
    assert isinstance(law, Standard)
    found = valued(given, problem, "exact.p_value", law.above(test.claim.statistic))
    return replace(found, result=replace(found.result, formula=law.above(letter)))
