"""The terms of a log-density that are squares, as those of normal factors are. They are known by their form."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from ..algebra.matrices.expression import (
    SCALAR,
    Expression,
    Span,
    Symbol,
    Term,
    added,
    identity,
    names_in,
    scalar,
)
from ..algebra.matrices.lemmas import Linear, linear
from ..algebra.matrices.operations import held, inverse, log_det, promote, substitute, total
from ..algebra.matrices.reading import read
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import PI, Formula, Name, call, free_names
from ..frozen import frozen
from ..model import problem
from ..rules import NoMatch, rule
from . import terms
from .terms import factors_of, product_of, terms_of

HALF = Fraction(1, 2)
LOG_2PI = scalar(call("log", 2 * PI))


@frozen
class Gaussian:
    """`residual`, a variate minus its mean, has this covariance: once, or independently for each index of `span`."""

    residual: Expression
    covariance: Expression
    span: Span | None = None

    @property
    def weight(self) -> Term:
        """The scalars of the precision that vary over the sample."""
        scalars = inverse(self.covariance).terms[0].scalars
        return Term(scalars=tuple(item for item in scalars if self.span and self.span.index.text in names_in(item[0])))

    @property
    def quadratic(self) -> Expression:
        deviation = held(self.residual)
        return total(deviation.T * inverse(self.covariance) * deviation, self.span)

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


@frozen
class Squares:
    """A formula, as `rest` less half of each Gaussian's quadratic form."""

    gaussians: tuple[Gaussian, ...]
    rest: Expression

    @property
    def body(self) -> Expression:
        return self.rest - added(one.quadratic for one in self.gaussians) * HALF

    def put(self, replacements: Mapping[Formula, Expression]) -> Squares:
        """With these for the symbols that stand as factors."""
        changed = (
            replace(
                one,
                residual=substitute(one.residual, replacements),
                covariance=substitute(one.covariance, replacements),
            )
            for one in self.gaussians
        )
        return Squares(tuple(changed), substitute(self.rest, replacements))


@rule
def squares_of(formula: Formula, unknowns: Sequence[Name], context: Context, hold: bool = False) -> Squares:
    """The squares that hold an unknown. A logarithm is opened, so that an unknown variance has one of its own.

    With `hold`, the residuals keep their brackets.
    """
    names, gaussians, rest = [name.text for name in unknowns], [], list[Expression]()
    for term in (part for whole in terms_of(formula) for part in _distributed(whole, unknowns)):
        spans, factors = [_span(span) for span in term.spans], factors_of(term.body)
        if len(spans) < 2 and term.holds(*unknowns) and (square := _square(factors, context, hold)):
            gaussians.append(Gaussian(*square, next(iter(spans), None)))
            continue
        logs = [each for each in factors if isinstance(each, t.Call) and each.function == "log"][:1]
        part = read(product_of(each for each in factors if each not in logs), context, hold=True)
        for log in logs:
            inside = log.arguments[0]
            is_det = isinstance(inside, t.Call) and inside.function == "det"
            part *= log_det(read(inside.children()[0] if is_det else inside, context), names)
        rest.append(reduce(total, reversed(spans), part))
    holding, constant = added(rest).split(names)
    return Squares(tuple(gaussians), constant + holding)


def _span(span: problem.Span) -> Span:
    if not isinstance(span.first, t.Number):
        raise NoMatch
    return Span(span.index, int(span.first.value), span.last)


def _distributed(term: terms.Term, unknowns: Sequence[Name]) -> Iterator[terms.Term]:
    """((m - μ)² + s)/v is two terms."""
    factors = factors_of(term.body)
    sums = [
        each
        for each in factors
        if isinstance(each, t.Add) and any(isinstance(n, t.Pow | t.Transpose) for n in each.walk())
    ]
    if len(sums) != 1 or not term.holds(*unknowns) or any(isinstance(each, t.Transpose) for each in factors):
        yield term
        return
    for part in terms_of(sums[0], term.spans, product_of(each for each in factors if each != sums[0])):
        yield from _distributed(part, unknowns)


def _square(factors: list[Formula], context: Context, hold: bool) -> tuple[Expression, Expression] | None:
    """The residual and the covariance, if the product is a negative multiple of u², or of uᵀAu."""
    for k, factor in reversed(list(enumerate(factors))):
        match factor:
            case t.Pow(t.Call("norm", (residual,)) | residual, t.Number(2)):
                others = factors[:k] + factors[k + 1 :]
            case t.Transpose(turned) if factors_of(turned) == factors[len(factors) - len(factors_of(turned)) :]:
                residual, others = turned, factors[:k] + factors[k + 1 : len(factors) - len(factors_of(turned))]
            case _:
                continue
        deviation = read(residual, context, hold)
        precision = read(product_of(others), context, hold=True) * identity(deviation.shape[0]) * -2
        if len(precision.terms) == 1 and precision.terms[0].number > 0 and precision.is_symmetric:
            return deviation, inverse(precision)
    return None
