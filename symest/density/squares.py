"""The terms of a log-density that are squares, as those of normal factors are. They are known by their form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ..algebra.matrices.expression import SCALAR, Expression, Span, Symbol, Term, added, names_in, scalar, zero
from ..algebra.matrices.lemmas import Linear, linear
from ..algebra.matrices.operations import held, inverse, log_det, promote, size, total
from ..formula.tree import PI, Name, call, free_names
from ..rules import NoMatch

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
