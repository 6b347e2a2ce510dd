"""Normal distributions whose means are linear in the unknowns: the one kind of object that these methods work on."""

from __future__ import annotations

from dataclasses import replace

from ...algebra.matrices.expression import SCALAR, Expression, Span, scalar, zero
from ...algebra.matrices.operations import held
from ...algebra.matrices.writing import write
from ...calculus.workings import Workings, nonsingular
from ...density.squares import HALF, Gaussian
from ...derivation import sentence
from ...formula.tree import PI, Apply, Formula, Name, call, number
from ...kernel.facts import Undecided
from ...model.problem import Distribution, Problem, Sample
from ...rules import NoMatch

NORMAL = ("Normal", "MultivariateNormal")


def span_of(sample: Sample) -> Span | None:
    """None for a single observation that is written without its index."""
    return None if isinstance(sample.distribution.variates[0], Name) else Span(sample.index, sample.first, sample.size)


def gaussian(workings: Workings, distribution: Distribution, span: Span | None = None) -> Gaussian:
    if distribution.family not in NORMAL:
        raise NoMatch
    mean, covariance = distribution.standard.values()
    return Gaussian(workings.read(distribution.variates[0] - mean), symmetric(workings, covariance), span)


def symmetric(workings: Workings, covariance: Formula) -> Expression:
    """Every lemma here needs the symmetry of a covariance to show in its form."""
    if not (expression := workings.read(covariance)).is_symmetric:
        raise Undecided(sentence("linear.not_symmetric", covariance=covariance))
    invertible = nonsingular(covariance, expression.shape)
    if any(len(term.word) > 1 for term in expression.terms) and invertible not in workings.page.context.assumptions:
        workings.page.assume(invertible)  # A C Aᵀ is a covariance only if A has no more rows than columns
    return expression


def gaussians_of(workings: Workings, problem: Problem) -> list[Gaussian]:
    """One for each sample. The logarithm of a log-normal observation is normal."""
    found = []
    for sample in problem.samples:
        distribution, jacobian = sample.distribution, zero()
        if distribution.family == "LogNormal":
            logarithm = call("log", distribution.variates[0])
            distribution, jacobian = replace(distribution, family="Normal", variates=(logarithm,)), -scalar(logarithm)
        found.append(replace(gaussian(workings, distribution, span_of(sample)), jacobian=jacobian))
    return found


def normal(workings: Workings, variate: Formula, mean: Expression, covariance: Expression) -> Formula:
    """`N(x | m, P)`, defined on the page as that density."""
    head = Apply(Name("cal:N"), (variate,), (write(mean), write(covariance)))
    workings.page.let(head, density(Gaussian(workings.read(variate) - mean, covariance)))
    return head


def density(one: Gaussian) -> Formula:
    spread, rows = write(one.covariance), one.residual.shape[0]
    if one.covariance.shape == SCALAR:
        normaliser: Formula = call("sqrt", write(scalar(PI) * held(one.covariance) * 2))
    else:
        normaliser = (2 * PI) ** (rows / 2) * call("det", spread) ** number(HALF)
    return 1 / normaliser * call("exp", write(one.quadratic * -HALF))
