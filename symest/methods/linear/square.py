"""The two things that are done with a normal prior and a linear normal observation: conditioning, and averaging out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...algebra.matrices.expression import ONE, Expression, Symbol, added, identity, zero
from ...algebra.matrices.lemmas import Linear, complete_square
from ...algebra.matrices.operations import expand, held, inverse
from ...algebra.matrices.writing import write
from ...formula.tree import CONST, Apply, Array, Formula, Integral, Name, add, equal, free_names
from .gaussian import Gaussian, effects, normal
from .statistics import Statistics
from .workings import Workings, nonsingular


@dataclass(frozen=True)
class Square:
    """The exponent is -½ (θ - m)ᵀ Λ (θ - m) and a constant, with m = Λ⁻¹h. Several unknowns are stacked in one θ.

    Where θ is not a stack, `form` is Λθ - h in full.
    """

    unknown: Name
    precision: Name
    information: Name
    mean: Name
    body: Expression
    form: Linear | None


def coefficients(
    statistics: Statistics, gaussians: Sequence[Gaussian], unknowns: Sequence[Symbol], linear_terms: bool = True
) -> tuple[list[list[Expression]], list[Expression]]:
    """The blocks of Λ and of h, where the Gaussians' quadratic forms add up to θᵀΛθ - 2θᵀh and a constant."""
    names = frozenset().union(*(free_names(unknown.formula) for unknown in unknowns))

    def kept(half: Expression) -> Expression:
        return half if linear_terms else half.split(names)[0]

    blocks, column = [], []
    for row in unknowns:
        halves = [(complete_square(one.quadratic, row), one) for one in gaussians]
        slope = added(statistics.named(kept(expand(form.term + form.rest, names)), one) for form, one in halves)
        forms, rest = effects(slope, unknowns)
        lefts = {form.unknown: form.left for form in forms}
        blocks.append([lefts.get(other, zero((row.shape[0], other.shape[0]))) for other in unknowns])
        column.append(Expression((-rest).terms, row.shape))
    return blocks, column


def in_blocks(workings: Workings, blocks: Sequence[Sequence[Expression]]) -> Formula:
    rows = tuple(tuple(write(block) if block.terms else workings.zeros(block.shape) for block in row) for row in blocks)
    return Array(rows) if len(rows) > 1 else rows[0][0]


def completed(workings: Workings, head: Apply, gaussians: Sequence[Gaussian], mean: str, label: str) -> Square:
    """Completes the square in `head`, which is defined as the sum of the Gaussians' quadratic forms."""
    page, statistics = workings.page, Statistics(workings)
    names = [name for name in head.arguments if isinstance(name, Name)]
    unknowns = list(map(workings.symbol, names))
    blocks, column = coefficients(statistics, gaussians, unknowns)
    statistics.introduce()
    rows, unknown = stacked(workings, names)

    def labelled(*letters: str) -> list[str]:
        return [Name(letter).labelled(label).text if label else letter for letter in letters]

    precision = workings.define(
        (rows, rows), in_blocks(workings, blocks), *labelled("Lambda", "Omega"), structure="symmetric"
    )
    information = workings.define((rows, ONE), in_blocks(workings, [[entry] for entry in column]), *labelled("h", "g"))
    page.say("linear.coefficients", unknown=unknown, precision=precision, information=information, scalar=rows == ONE)
    workings.display(precision, information)
    theta, curvature, h = map(workings.factor, (unknown, precision, information))
    page.say("linear.multiplied_out", unknown=unknown)
    quadratic = curvature * theta * theta - h * theta * 2 if rows == ONE else theta.T * (curvature * theta - h * 2)
    page.show(equal(head, write(quadratic) + CONST), varying=names)

    page.assume(nonsingular(precision, (rows, rows)))
    centre = workings.name(inverse(curvature) * h, mean)
    deviation = held(theta - workings.factor(centre))
    body = deviation.T * curvature * deviation
    workings.use(*["square"] * (rows != ONE))
    page.say("linear.completed", centre=workings.definition(centre))
    page.show(equal(head, write(body) + CONST), varying=names)
    form = Linear(blocks[0][0], unknowns[0], identity(ONE), -column[0]) if len(names) == 1 else None
    return Square(unknown, precision, information, centre, body, form)


def stacked(workings: Workings, names: Sequence[Name]) -> tuple[Formula, Name]:
    """The length and the name of one vector that holds all of the unknowns."""
    sizes = [workings.symbol(name).shape[0] for name in names]
    if len(names) == 1:
        return sizes[0], names[0]
    ones = sizes.count(ONE)
    rows = add(*(size for size in sizes if size != ONE), *[ones] * bool(ones))
    whole = workings.free((rows, ONE), "theta", "phi", "psi", role="parameter")
    workings.page.say("linear.stack", names=tuple(names))
    workings.page.define(whole, Array(tuple((name,) for name in names)))
    return rows, whole


@dataclass(frozen=True)
class Affine:
    """`variate` is normal, with the mean `design` × θ + `offset` and this covariance."""

    variate: Formula
    design: Expression
    offset: Expression
    covariance: Expression

    def mean(self, unknown: Expression) -> Expression:
        return self.design * unknown + self.offset

    def spread(self, covariance: Expression) -> Expression:
        """The covariance of the variate when θ has this one: that of an affine image, plus that of the noise."""
        return self.design * covariance * self.design.T + self.covariance


def average_out(
    workings: Workings,
    head: Formula,
    link: Affine,
    unknown: Name,
    prior: Sequence[Expression],
    moments: Sequence[Expression],
) -> None:
    """Shows that `head`, the link's density averaged over a normal prior, is normal with these moments."""
    inner = normal(workings, link.variate, link.mean(workings.factor(unknown)), link.covariance)
    integral = Integral(inner * normal(workings, unknown, *prior), unknown)
    workings.page.define(head, integral, outer := normal(workings, link.variate, *moments))
    workings.page.let(head, outer)
