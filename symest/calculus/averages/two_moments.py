"""What the linear estimators need of a model: two moments of each law, and means that are linear in the unknowns."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from ...algebra.matrices.expression import SCALAR, identity, zero
from ...algebra.matrices.operations import held
from ...algebra.matrices.writing import write
from ...algebra.neatness import is_closed, neat
from ...algebra.scalars import has_arrays
from ...density.squares import effects
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Name, equal
from ...kernel.facts import Fact, Undecided
from ...kernel.linear_estimators import LinearMean, TwoMoments, declared_moments, over_prior, stacked, worked_moments
from ...kernel.means import expectation, variance
from ...model.problem import Distribution, Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..workings import Workings
from .observation import Observation


def two_moments(page: Page, problem: Problem, law: Distribution, sample: Sample | None = None) -> Fact[TwoMoments]:
    """Of a member of the sample, or of a parameter under its prior."""
    x = law.variates[0]
    if len(law.variates) > 1 or law.improper:
        raise Undecided(sentence("blue.no_moments", x=law.variates))
    if not law.density or has_arrays(t.Listing((x, law.density)), page.context):
        fact = declared_moments(page.context, law)
    else:
        observation = Observation(page, problem, sample or Sample((), law, ()))
        spread = observation.variance(observation.variates[0])
        if not is_closed(page.sympy(spread.claim.value)):
            raise Undecided(sentence("blue.no_moments", x=law.variates))
        page.say("blue.worked_moments", x=x, prior=sample is None)
        observation.tell([observation.average(observation.variates[0]), spread])
        return worked_moments(page.context, spread)
    page.say("blue.given_moments", x=x, prior=sample is None)
    head = t.Moment("Cov", (x,)) if has_arrays(x, page.context) else variance(x)
    page.given(equal(expectation(x), fact.claim.mean), equal(head, fact.claim.spread))
    return fact


def over_priors(page: Page, problem: Problem, moments: Fact[TwoMoments]) -> Fact[TwoMoments]:
    """With a variance that depends on the parameters averaged over their priors."""
    for prior in problem.priors:
        spread, (name, *others) = moments.claim.spread, prior.variates
        if not t.free_names(name) & t.free_names(spread):
            continue
        if others or has_arrays(t.Listing((spread, name)), page.context):
            raise Undecided(sentence("blue.hierarchy"))
        observation = Observation(page, problem, Sample((), prior, ()))
        expression = page.sympy(spread)
        mean = observation.by_terms(spread, expression, page.write(neat(observation.mean(expression))))
        page.say("blue.average_variance", name=name)
        page.state(mean)
        moments = over_prior(page.context, problem, moments, mean)
    return moments


@rule
def as_linear(page: Page, mean: t.Formula, names: Sequence[Name]) -> LinearMean:
    try:
        return (_in_arrays if has_arrays(t.Listing((mean, *names)), page.context) else _in_numbers)(page, mean, names)
    except NoMatch:
        raise Undecided(sentence("blue.not_linear", mean=mean, names=tuple(names))) from None


def _in_numbers(page: Page, mean: t.Formula, names: Sequence[Name]) -> LinearMean:
    whole, symbols = page.sympy(mean), list(map(page.sympy, names))
    slopes = [neat(whole.diff(symbol)) for symbol in symbols]
    if sympy.Tuple(*slopes).has(*symbols) or not whole.is_polynomial(*symbols):
        raise NoMatch
    return LinearMean(stacked(list(map(page.write, slopes))), page.write(neat(whole.subs(dict.fromkeys(symbols, 0)))))


def _in_arrays(page: Page, mean: t.Formula, names: Sequence[Name]) -> LinearMean:
    workings = Workings(page)
    whole, unknowns = workings.read(mean), list(map(workings.symbol, names))
    forms, rest = effects(whole, unknowns)
    slopes = {form.unknown: held(form.left) * held(form.right) for form in forms}
    if any(form.right.shape != SCALAR for form in forms):
        raise NoMatch
    columns = []
    for unknown in unknowns:
        slope = slopes.get(unknown, zero((whole.shape[0], unknown.shape[0]))).T
        sized = write(slope) if slope.terms else workings.zeros(slope.shape)
        columns.append(
            t.Identity(unknown.shape[0]) if slope == identity(t.number(1)) and unknown.shape != SCALAR else sized
        )
    return LinearMean(stacked(columns), write(rest))
