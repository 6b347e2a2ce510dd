"""Normal distributions whose means are linear in the unknowns: the one kind of object that these methods work on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...algebra.matrices.expression import SCALAR, Expression, Span, Symbol, Term, added, names_in, scalar, zero
from ...algebra.matrices.lemmas import Linear, linear
from ...algebra.matrices.operations import held, inverse, log_det, promote, size, total
from ...algebra.matrices.writing import write
from ...derivation import sentence
from ...formula.tree import PI, Apply, Formula, Name, call, free_names, number
from ...kernel.facts import Undecided
from ...model.problem import Distribution, Problem, Sample
from ...rules import NoMatch
from .workings import Workings, nonsingular

NORMAL = ("Normal", "MultivariateNormal")
HALF = Fraction(1, 2)
LOG_2PI = scalar(call("log", 2 * PI))


@dataclass(frozen=True)
class Gaussian:
    """`residual`, a variate minus its mean, has this covariance: once, or independently for each index of `span`.

    Where the variate is a function of what is observed, `jacobian` is the logarithm of its derivative.
    """

    residual: Expression
    covariance: Expression
    span: Span | None = None
    jacobian: Expression = zero()

    @property
    def weight(self) -> Term:
        """The scalars of the precision that vary over the sample."""
        scalars = inverse(self.covariance).terms[0].scalars
        return Term(scalars=tuple(item for item in scalars if self.span and self.span.index.text in names_in(item[0])))

    @property
    def quadratic(self) -> Expression:
        deviation = held(self.residual)
        return total(deviation.T * inverse(self.covariance) * deviation, self.span)

    def normaliser(self, unknowns: Iterable[Name] = ()) -> Expression:
        """The terms of the log-density that are free of the mean."""
        determinant = log_det(self.covariance, [name.text for name in unknowns])
        return total(size(self.residual.shape[0]) * LOG_2PI + determinant - self.jacobian * 2, self.span) * -HALF

    def log_density(self, unknowns: Iterable[Name] = ()) -> Expression:
        return self.normaliser(unknowns) - self.quadratic * HALF

    def collected(
        self, unknowns: Sequence[Symbol], short: Callable[[Expression], Expression] = lambda part: part
    ) -> Gaussian:
        """With one term for each unknown of the mean. `short` may rename each coefficient, and the rest."""

        def arranged(part: Expression) -> Expression:
            """As in x_i - x̄, the data lead."""
            index = self.span.index.text if self.span else ""
            order = sorted(part.terms, key=lambda term: (index not in term.names, len(term.names)))
            return short(Expression(tuple(order), part.shape))

        forms, rest = effects(self.residual, unknowns)
        parts = [
            held(arranged(rest)),
            *(replace(f, left=arranged(f.left), right=arranged(f.right)).term for f in forms),
        ]
        parts = sorted((part for part in parts if part.terms), key=lambda part: part.terms[0].number < 0)
        return replace(self, residual=added(parts, self.residual.shape))


def effects(residual: Expression, unknowns: Sequence[Symbol]) -> tuple[list[Linear], Expression]:
    """The linear form in each unknown that occurs, and the rest. Raises `NoMatch` unless it is linear in all."""
    names = frozenset().union(*(free_names(unknown.formula) for unknown in unknowns))
    forms = []
    for unknown in unknowns:
        form = linear(promote(residual, unknown.formula) if unknown.shape == SCALAR else residual, unknown)
        if (form.left.names | form.right.names) & names:
            raise NoMatch
        forms += [form] * bool(form.left.terms)
        residual = form.rest
    return forms, residual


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
