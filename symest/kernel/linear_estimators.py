"""The best linear estimators, from two moments alone: unbiased (Gauss–Markov), or of least error under a prior."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..algebra.scalars import Scalars
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Distribution, Problem, Sample
from .answers import Answer, closed
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem
from .means import Average, Variance, inside_model, stands_alone

ZERO = t.number(0)


@frozen
class TwoMoments:
    """The mean of the law's variate, and its variance or covariance matrix; if `averaged`, over the priors too."""

    law: Distribution
    mean: Formula
    spread: Formula
    averaged: bool = False


@frozen
class LinearMean:
    """The mean is `column`ᵀ θ + `offset`, where θ has the unknowns one below another."""

    column: Formula
    offset: Formula


@frozen
class BestLinear:
    """Of all linear estimators of the `names`, `estimate` has the least error, whose covariance is `spread`."""

    goal: str
    names: tuple[Name, ...]
    estimate: Formula
    spread: Formula


def stacked(parts: Sequence[Formula]) -> Formula:
    return t.Array(tuple((part,) for part in parts)) if len(parts) > 1 else parts[0]


def diagonal(parts: Sequence[Formula]) -> Formula:
    rows = (tuple(part if j == k else ZERO for k in range(len(parts))) for j, part in enumerate(parts))
    return t.Array(tuple(rows)) if len(parts) > 1 else parts[0]


def centre_of(context: Context, priors: Sequence[Fact[TwoMoments]]) -> Formula:
    """The prior means, one below another. The zero of a vector has its length."""
    means = []
    for each in (prior.claim for prior in priors):
        shape = context.variables[min(t.free_names(each.law.variates[0]))].shape
        means.append(
            0 * t.call("diag", t.Identity(shape[0])) if shape and each.mean in (ZERO, t.ZERO_ARRAY) else each.mean
        )
    return stacked(means)


def over(sample: Sample, problem: Problem, body: Formula) -> Formula:
    if problem.is_single(sample):
        return t.substitute(body, {sample.index: sample.spans[0].first})
    return sample.fold("sum", body)


@theorem(cited=False)
def declared_moments(given: Hypotheses, law: Distribution) -> TwoMoments:
    """They are the arguments of these laws."""
    given.require(
        law.family in ("Moments", "Normal", "MultivariateNormal"), sentence("blue.no_moments", x=law.variates)
    )
    mean, spread = law.standard.values()
    return TwoMoments(law, mean, spread)


@theorem(cited=False)
def worked_moments(given: Hypotheses, variance: Fact[Variance]) -> TwoMoments:
    given.demand(variance.ground == "variance_over_one", "it is of one observation")
    mean = variance.premises[0].claim
    given.demand(mean.law.variates == (mean.statistic,), "they are the moments of the variate")
    return TwoMoments(mean.law, mean.value, variance.claim.value)


@theorem(cited=False)
def over_prior(given: Hypotheses, problem: Problem, moments: Fact[TwoMoments], mean: Fact[Average]) -> TwoMoments:
    """The noise has mean 0 whatever the parameter is, so its variance is the mean of its conditional variance."""
    given.demand(mean.claim.law in problem.priors and mean.claim.statistic == moments.claim.spread, "it is that mean")
    assert mean.claim.law
    (name,), (support,) = mean.claim.law.variates, mean.claim.law.support
    everywhere = Scalars(problem.context.assume(*filter(None, [support.interior().relation(name)])))
    for condition in (each for each in moments.conditions if name in each.walk()):  # it cannot be asked of a variate
        given.require(everywhere.holds(condition), sentence("blue.no_moments", x=moments.claim.law.variates))
    return replace(moments.claim, spread=mean.claim.value, averaged=True)


def _normal_equations(
    given: Hypotheses,
    problem: Problem,
    names: tuple[Name, ...],
    moments: Sequence[Fact[TwoMoments]],
    forms: Sequence[LinearMean],
    centre: Formula | None,
) -> tuple[Formula, Formula]:
    """Σ h C⁻¹ hᵀ, and Σ h C⁻¹ times the observation less its mean at the centre."""
    inside_model(given, problem)
    given.demand([m.claim.law for m in moments] == [s.distribution for s in problem.samples], "all samples count")
    unknown, squares, pulls = {name.text for name in problem.parameters}, [], []
    for sample, each, form in zip(problem.samples, (m.claim for m in moments), forms, strict=True):
        given.require(stands_alone(sample, problem) and not sample.latent, sentence("blue.dependent"))
        given.demand(not given.context.dependencies(form.column + form.offset) & unknown, "the coefficients are known")
        given.check(Comparison(each.mean, "=", t.Transpose(form.column) * stacked(names) + form.offset))
        residual = each.law.variates[0] - form.offset - (t.Transpose(form.column) * centre if centre else 0)
        squares.append(over(sample, problem, form.column * each.spread**-1 * t.Transpose(form.column)))
        pulls.append(over(sample, problem, form.column * each.spread**-1 * residual))
    return t.add(*squares), t.add(*pulls)


@theorem()
def gauss_markov(
    given: Hypotheses,
    problem: Problem,
    names: tuple[Name, ...],
    moments: Sequence[Fact[TwoMoments]],
    forms: Sequence[LinearMean],
    estimate: Formula,
    spread: Formula,
    provided: Sequence[Relation],
) -> BestLinear:
    """Weighted least squares has the least variance among the linear unbiased estimators."""
    given.demand(not any(each.claim.averaged for each in moments), "the parameters are fixed")
    square, pull = _normal_equations(given, problem, names, moments, forms, None)
    given.suppose(*provided)
    given.check(Comparison(square**-1, "=", spread), Comparison(square * estimate, "=", pull))
    return BestLinear("blue", names, estimate, spread)


@theorem()
def bayesian_gauss_markov(
    given: Hypotheses,
    problem: Problem,
    priors: Sequence[Fact[TwoMoments]],
    moments: Sequence[Fact[TwoMoments]],
    forms: Sequence[LinearMean],
    estimate: Formula,
    spread: Formula,
) -> BestLinear:
    """The error is orthogonal to the data. The precisions of the prior and of the observations add."""
    names = problem.parameters
    given.demand(all(each.claim.law in problem.priors for each in priors), "the priors are the model's")
    given.demand([each.claim.law.variates for each in priors] == [(name,) for name in names], "each has its own")
    parts = t.Listing(
        (*(x for p in priors for x in (p.claim.mean, p.claim.spread)), *(m.claim.spread for m in moments))
    )
    given.require(not t.free_names(parts) & {name.text for name in names}, sentence("blue.hierarchy"))
    centre = centre_of(given.context, priors)
    square, pull = _normal_equations(given, problem, names, moments, forms, centre)
    precision = square + diagonal([each.claim.spread**-1 for each in priors])
    given.check(Comparison(precision**-1, "=", spread), Comparison(precision * (estimate - centre), "=", pull))
    return BestLinear("lmmse", names, estimate, spread)


def _selected(given: Hypotheses, problem: Problem, best: BestLinear, name: Name) -> tuple[Formula, Formula]:
    """The estimate of a quantity that is linear in the unknowns, and the covariance of its error."""
    inside_model(given, problem)
    target = problem.derived.get(name, name)
    if best.names == (target,):
        return best.estimate, best.spread
    row = tuple(t.Derivative(target, (by,)) for by in best.names)
    slopes = t.Array((row,)) if name.bold else t.Transpose(stacked(row))
    return target + slopes * (best.estimate - stacked(best.names)), slopes * best.spread * t.Transpose(slopes)


@theorem()
def linear_estimate(given: Hypotheses, problem: Problem, best: Fact[BestLinear], name: Name, value: Formula) -> Answer:
    """If the weights that are best move with a parameter, no one estimator is best for all its values."""
    key = f"{best.claim.goal}.{name.text}"
    given.check(Comparison(_selected(given, problem, best.claim, name)[0], "=", value))
    if not (unknown := [x for x in problem.parameters if x.text in given.context.dependencies(value)]):
        return closed(key, value)
    changes = (t.Derivative(value, (x,)) for x in unknown if not x.bold)
    reason = sentence("blue.weights_unknown", names=tuple(unknown))
    moves = any(is_somewhere_nonzero(t.call("norm", each), given.context) for each in changes)
    given.require(moves, sentence("blue.weights_unsure", names=tuple(unknown)))
    return Answer(key, Result("none", reason=reason))


@theorem(cited=False)
def linear_error(given: Hypotheses, problem: Problem, best: Fact[BestLinear], name: Name, value: Formula) -> Answer:
    given.check(Comparison(_selected(given, problem, best.claim, name)[1], "=", value))
    return closed(f"{'blue_variance' if best.claim.goal == 'blue' else 'lmmse_mse'}.{name.text}", value)


@theorem()
def no_linear_unbiased(given: Hypotheses, problem: Problem, moments: Sequence[Fact[TwoMoments]], name: Name) -> Answer:
    """The mean of a linear estimator is linear in the means of the observations, and those do not hold the name."""
    given.demand([m.claim.law for m in moments] == [s.distribution for s in problem.samples], "all samples count")
    given.demand(not any(name.text in t.free_names(each.claim.mean) for each in moments), "no mean holds it")
    given.demand(name in problem.parameters, "it is a parameter")
    return Answer(f"blue.{name.text}", Result("none", reason=sentence("blue.not_in_mean", name=name)))
