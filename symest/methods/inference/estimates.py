"""The exact results where parameters are arrays, or many: from estimates that are a complete sufficient statistic."""

from __future__ import annotations

from ...calculus.averages.arrays import OfArrays
from ...calculus.sampling.pivots import quantile_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.numerals import numeral, rounded
from ...formula.tidy import tidy
from ...formula.tree import Name
from ...kernel import completeness as theorems
from ...kernel.answers import Answer
from ...kernel.bounds import Bound
from ...kernel.completeness import REFUSAL, Complete
from ...kernel.exact_tests import HIGH
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum
from ...kernel.sampling import Distributed
from ...kernel.standard import Standard
from ...model.problem import Span
from ...rules import NoMatch
from ..mle import mle
from ..quality.estimators import head_of, of_likelihood
from ..quality.fisher import bounds, information
from ..quality.sources import generally
from ..study import Study
from .results import in_chances


def complete(study: Study) -> Fact[Complete]:
    page, estimates, names = study.page, study.once(mle), study.problem.parameters
    if not all(name in estimates.formulas for name in names):
        raise Undecided(REFUSAL)
    if not estimates.maximum.claim.indices:
        study.once(bounds)
    page.section("sufficiency", sentence("complete.heading"))
    hats = {name: head_of(estimates, name) for name in names}
    arrays = OfArrays(page, study.problem, hats, lambda: (study.once(information), study.once(bounds)))
    with generally(study):
        estimators = [of_likelihood(study, estimates, name) for name in names]
        try:
            means = [next(arrays.moments(hat)) for hat in hats.values()]
        except Undecided as stop:
            raise stop if stop.__cause__ else Undecided(REFUSAL) from stop.__cause__
        fact = theorems.complete_estimates(page.context, study.problem, estimators, means)
    kind = "scatter" if fact.claim.scatters else "counts" if estimates.maximum.claim.indices else "score"
    page.say("complete.why", kind=kind, hats=tuple(hats.values()))
    page.paragraph()
    return fact


def _spans(study: Study) -> tuple[Span, ...]:
    """Those over which the estimate of a probability vector is given entry by entry."""
    indices = study.once(mle).maximum.claim.indices.values()
    ends = {k: study.page.context.variables[k.text].range.formulas for k in indices}
    return tuple(Span(k, first, last, last) for k, (first, last) in ends.items())


def sufficient(study: Study) -> tuple[Fact[Answer], Fact[Answer]]:
    """The statistic, and how many numbers it has."""
    page, fact = study.page, study.once(complete)
    page.say("complete.minimal")
    dimension = theorems.free_entries(page.context, study.problem, fact)
    return theorems.estimates_suffice(page.context, fact, _spans(study)), dimension


def unbiased(study: Study, name: Name) -> Fact[Answer]:
    if name not in (fact := study.once(complete)).claim.hats:
        raise NoMatch
    return theorems.corrected_estimate(study.page.context, fact, name, _spans(study))


def interval(study: Study, name: Name) -> Fact[Answer]:
    page, problem, fact, tail = study.page, study.problem, study.once(complete), (1 - study.problem.level) / 2
    if name not in fact.claim.hats or not fact.claim.is_normal:
        raise NoMatch
    law, bound = fact.claim.law_of(name), study.once(bounds)[name]
    assert isinstance(bound.claim, Bound)
    quantiles = [quantile_of(page, problem, law, level) for level in (tail, 1 - tail)]
    answer = theorems.exact_by_entries(page.context, problem, fact, study.once(mle).maximum, bound, quantiles)
    scatter = fact.claim.scatter_of(name)
    page.say(
        "complete.pivot",
        family=law.family,
        law=law.formula,
        name=name,
        array=bool(bound.claim.indices),
        spread=scatter.hat if scatter else None,
        count=scatter.count if scatter else None,
        level=numeral(problem.level, True),
    )
    page.state(answer)
    return answer


def variance_ratio(study: Study, ratio: Fact[Answer], null: Fact[Maximum]) -> Fact[Distributed]:
    page, fact = study.page, study.once(complete)
    test = theorems.variance_ratio(page.context, study.problem, fact, ratio, null)
    law, letter = test.claim.law, page.fresh(*["F"] * bool(fact.claim.scatters), "T", "U")
    assert isinstance(law, Standard)
    page.section("test", sentence("test.exact_heading"))
    lost = int(page.value(law.arguments[0]))
    page.say("complete.ratio", count=lost, scatter=bool(fact.claim.scatters), law=law.formula)
    likelihood_ratio = page.fresh("Lambda", "lambda", "R")
    general = -2 * t.call("log", likelihood_ratio)
    for scatter in fact.claim.scatters:
        general = tidy(scatter.freedom / lost) * (likelihood_ratio ** -(2 / scatter.count) - 1)
    page.follow(test, t.chain(letter, "=", general, "approx", rounded(page.value(test.claim.statistic))))
    page.let(letter, test.claim.statistic)
    answer = in_chances(study, theorems.upper_tail(page.context, study.problem, test, letter), law, [(HIGH, letter)])
    study.report(answer)
    page.say("test.p_value", kind="high")
    with page.scope():
        page.state(answer, Name("p_value"))
    return test
