"""The errors of estimators that are vectors or matrices: those that attain the bound, and scatters of residuals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Variable
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.distributions import distribution
from ..model.problem import Distribution, Problem, Sample
from .blocks import along, free_directions, inner_product, rows_of
from .bounds import Bound, of_all_data
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem
from .information import Information
from .means import Variance, inside_model
from .sampling import Mean, observed_in

ZERO = t.number(0)


@frozen
class Attained:
    """The score of these parameters is their information times the errors of their `hats`."""

    hats: Mapping[Name, Formula]


@theorem()
def attained(
    given: Hypotheses, problem: Problem, information: Fact[Information], hats: Mapping[Name, Formula]
) -> Attained:
    """The score has mean 0, and the information for its covariance. So the estimators are unbiased, at the bound."""
    claim = of_all_data(given, problem, information)
    unknown = {name.text for name in problem.parameters}
    given.demand(not any(given.context.dependencies(hat) & unknown for hat in hats.values()), "they are estimators")
    is_free = all(problem.variables[name.text].range == REALS for name in hats)  # or the formula may leave the range
    given.require(is_free, sentence("information.limited", names=tuple(hats)))
    logs = (s.fold("sum", t.call("log", s.distribution.density or t.DOTS)) for s in problem.samples)
    free = free_directions(given, problem, claim.parameters)
    own = {name: move if name in hats else 0 * move for name, move in free.items()}
    others = {name: 0 * move if name in hats else move for name, move in free.items()}
    errors = {name: hats[name] - name if name in hats else 0 * move for name, move in free.items()}
    gap = along(t.add(*logs), {name: free[name] for name in hats}) - inner_product(claim, errors, own)
    given.require(not is_somewhere_nonzero(gap, given.context), sentence("information.not_attained", names=tuple(hats)))
    given.check(Comparison(gap, "=", ZERO), Comparison(inner_product(claim, own, others), "=", ZERO))
    return Attained(hats)


@theorem(cited=False)
def mean_at_bound(given: Hypotheses, efficient: Fact[Attained], name: Name) -> Mean:
    return Mean(efficient.claim.hats[name], name)


@theorem(cited=False)
def variance_at_bound(
    given: Hypotheses, problem: Problem, efficient: Fact[Attained], bound: Fact[Bound], value: Formula
) -> Variance:
    """Summed over the entries."""
    inside_model(given, problem)
    given.check(Comparison(bound.claim.total or bound.claim.value, "=", value))
    return Variance(efficient.claim.hats[bound.claim.name], value)


@frozen
class Scatter:
    """`hat` is the sum of `freedom` independent outer products of normal vectors, over `count`; or its diagonal, or
    for a number `name`, a sum of as many squares. Their mean is 0, and their covariance is the parameter.

    They are what is left of so many `samples`, once the parameters `fitted` are.
    """

    name: Name
    hat: Name
    freedom: Formula
    count: Formula
    fitted: tuple[Name, ...]
    samples: int


def normal_variate(law: Distribution) -> Formula:
    """What can be normal: the observation, or its logarithm if it is positive."""
    return t.call("log", law.variates[0]) if law.support == (POSITIVE,) else law.variates[0]


@theorem()
def residual_scatter(
    given: Hypotheses,
    problem: Problem,
    efficient: Fact[Attained] | None,
    name: Name,
    hat: Name,
    samples: Sequence[Sample],
    means: Sequence[Formula],
    weights: Sequence[Formula],
    count: Formula,
    freedom: Formula,
) -> Scatter:
    """Cochran's theorem: each coefficient that is fitted by least squares costs one degree of freedom.

    Each sample's covariance is the parameter over its weight. For a whole covariance matrix or its diagonal, every
    coordinate must be fitted on the same covariates, by coefficients of its own.
    """
    inside_model(given, problem)
    variable, hats = problem.variables[name.text], efficient.claim.hats if efficient else {}
    used = t.free_names(t.Listing(tuple(means)))
    fitted, unsure = (
        [x for x in problem.parameters if x.text in used],
        sentence("information.no_moments", names=(name,)),
    )
    given.require(all(x in hats for x in fitted), unsure)
    others = (s for s in problem.samples if s not in samples)
    given.require(
        not any(t.free_names(s.distribution.density or ZERO) & {x.text for x in fitted} for s in others), unsure
    )
    covariance, sums, counts = t.call("diag", name) if len(variable.shape) == 1 else name, [], []
    for sample, mean, weight in zip(samples, means, weights, strict=True):
        law, size = sample.distribution, rows_of(problem.variables[sample.names[0].text])
        fixed = not observed_in(mean + weight, problem, given.context) and law.support in ((REALS,), (POSITIVE,))
        given.require(fixed and not t.free_names(weight) & {x.text for x in problem.parameters}, unsure)
        whole = covariance * weight**-1 * t.Identity(size)
        normal = distribution("MultivariateNormal", x := normal_variate(law), mean, whole, dimension=size).density
        assert law.density and normal
        given.check(Comparison(law.density, "=", normal if x in law.variates else normal / law.variates[0]))
        residual = t.Group(x - t.substitute(mean, hats))
        square = (
            weight * residual * t.Transpose(residual) if variable.shape else t.Transpose(residual) * weight * residual
        )
        sums.append(sample.fold("sum", t.call("diag", square) if len(variable.shape) == 1 else square))
        counts.append(sample.count if variable.shape else sample.count * size)
        if variable.shape and fitted:
            _alike_in_each_coordinate(given, problem, mean, fitted, size)
    sizes = [problem.variables[x.text].shape for x in fitted]
    lost = t.add(*(t.mul(*(size[1:] if variable.shape else size)) for size in sizes))
    given.check(Comparison(t.add(*counts), "=", count), Comparison(count - lost, "=", freedom))
    given.suppose(t.chain(count, ">", lost))
    given.require(not is_somewhere_nonzero(t.call("norm", hat - t.add(*sums) / count), given.context), unsure)
    given.check(Comparison(hat, "=", t.add(*sums) / count))
    return Scatter(name, hat, freedom, count, tuple(fitted), len(samples))


def _alike_in_each_coordinate(
    given: Hypotheses, problem: Problem, mean: Formula, fitted: Sequence[Name], size: Formula
) -> None:
    """Multiplying every coefficient on the left by a matrix does the same to the mean."""
    unsure, a = sentence("information.no_moments", names=tuple(fitted)), Name("any:A")
    given.require(all(problem.variables[x.text].shape[:1] == (size,) for x in fitted), unsure)
    context = given.context.declare(Variable(a, shape=(size, size)))
    offset = t.substitute(mean, {x: t.Group(0 * x) for x in fitted})
    gap = t.substitute(mean, {x: t.Group(a * x) for x in fitted}) - offset - a * (mean - offset)
    given.require(not is_somewhere_nonzero(t.call("norm", gap), context), unsure)


@theorem()
def mean_of_scatter(given: Hypotheses, scatter: Fact[Scatter]) -> Mean:
    claim = scatter.claim
    return Mean(claim.hat, claim.name if claim.freedom == claim.count else claim.freedom / claim.count * claim.name)


@theorem()
def variance_of_scatter(given: Hypotheses, problem: Problem, scatter: Fact[Scatter]) -> Variance:
    """Summed over the entries. In one outer product, the entry (j, k) has the variance C_jj C_kk + C_jk²."""
    claim, rank = scatter.claim, len(problem.variables[scatter.claim.name.text].shape)
    if rank == 2:
        return Variance(
            claim.hat, claim.freedom / claim.count**2 * (t.call("tr", claim.name**2) + t.call("tr", claim.name) ** 2)
        )
    square = t.call("norm", claim.name) ** 2 if rank else claim.name**2
    return Variance(claim.hat, 2 * claim.freedom / claim.count**2 * square)


@theorem()
def mean_of_proportion(given: Hypotheses, problem: Problem, p: Name, hat: Formula, k: Formula) -> Mean:
    """An indicator that is 1 with probability p has the mean p, and so has a mean of such."""
    inside_model(given, problem)
    (sample,) = problem.samples
    x = sample.distribution.variates[0]
    given.demand(sample.distribution.density == Name(p.text)[x], "x is k with chance p_k")
    given.check(Comparison(hat, "=", sample.fold("sum", t.call("indicator", t.equal(x, k))) / sample.count))
    return Mean(hat, Name(p.text)[k])


@theorem()
def variance_of_proportion(given: Hypotheses, problem: Problem, mean: Fact[Mean]) -> Variance:
    """Each indicator has the variance p(1 - p), and they are independent."""
    given.demand(mean.ground == "mean_of_proportion", "it is a proportion")
    return Variance(mean.claim.statistic, mean.claim.value * (1 - mean.claim.value) / problem.samples[0].count)
