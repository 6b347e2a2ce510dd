"""The two things that are done with a normal prior and a linear normal observation: conditioning, and averaging out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.expression import ONE, SCALAR, Expression, Symbol, added, identity, zero
from ...algebra.matrices.lemmas import Linear, complete_square
from ...algebra.matrices.operations import expand, held, inverse, substitute
from ...algebra.matrices.writing import write
from ...calculus.products import Statistics
from ...calculus.workings import Workings, nonsingular
from ...density.squares import HALF, Gaussian, effects
from ...derivation import sentence
from ...formula import tree
from ...formula.tree import (
    CONST,
    Apply,
    Array,
    Formula,
    Index,
    Integral,
    Name,
    Transpose,
    add,
    call,
    equal,
    free_names,
    number,
)
from ...model.problem import Problem
from .gaussian import NORMAL, normal


@dataclass(frozen=True)
class Square:
    """The exponent is -½ (θ - m)ᵀ Λ (θ - m) and a constant, with m = Λ⁻¹h. Several unknowns are stacked in one θ.

    Where θ is not a stack, `form` is Λθ - h in full.
    """

    names: tuple[Name, ...]
    unknown: Name
    precision: Name
    information: Name
    mean: Name
    body: Expression
    form: Linear | None

    def written_out(self, workings: Workings) -> tuple[Formula, Formula]:
        """m and Λ⁻¹, with Λ and h in full unless they are made of blocks."""
        if self.form is None:
            return workings.page.context.definitions[self.mean], self.precision**-1
        return write(self.form.root), write(inverse(self.form.left))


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
    workings.page.use(*["square"] * (rows != ONE))
    page.say("linear.completed", centre=workings.definition(centre))
    page.show(equal(head, write(body) + CONST), varying=names)
    form = Linear(blocks[0][0], unknowns[0], identity(ONE), -column[0]) if len(names) == 1 else None
    return Square(tuple(names), unknown, precision, information, centre, body, form)


def least_value(workings: Workings, head: Apply, gaussians: Sequence[Gaussian], square: Square) -> Name:
    """Names the constant that completing the square left out."""
    origin: dict[Formula, Expression] = {name: zero(workings.symbol(name).shape) for name in square.names}
    at_origin = substitute(added(one.quadratic for one in gaussians), origin)
    least = workings.name(
        at_origin - workings.factor(square.information).T * workings.factor(square.mean), "R", "E", "G"
    )
    workings.page.say("linear.least", unknown=square.unknown)
    workings.page.show(equal(head, write(square.body) + least), beside=[workings.definition(least)])
    return least


def volume(width: Formula, precision: Expression) -> Formula:
    """The integral of a normal density without its constant. `width` is 2π, times any variance that scales it."""
    if precision.shape == SCALAR:
        return call("sqrt", width / write(precision))
    return width ** (precision.shape[0] / 2) / call("det", write(precision)) ** number(HALF)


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


def new_observation(workings: Workings, problem: Problem, square: Square) -> Affine | None:
    """Opens the section on the predictive distribution. None, with the reason, if there is no one next observation."""
    page, (sample, *others) = workings.page, problem.samples
    page.section("predictive", sentence("linear.predictive_heading"))
    parts = (*sample.distribution.variates, *sample.distribution.standard.values())
    members: dict[Formula, Formula] = {
        n: n.base for part in parts for n in part.walk() if isinstance(n, Index) and n.indices == (sample.index,)
    }
    bases = members or {parts[0]: parts[0]}
    names = {member: base.labelled("new") for member, base in bases.items() if isinstance(base, Name)}
    if (
        others
        or sample.distribution.family not in NORMAL
        or sample.index.text in free_names(tree.substitute(add(*parts), names))
    ):
        page.say("linear.no_predictive")
        return None
    for member, name in names.items():
        (text,) = free_names(bases[member])
        page.declare(replace(page.context.variables[text], name=name, length=()))
    variate, centre, spread = (tree.substitute(part, names) for part in parts)
    unknowns, noise = list(map(workings.symbol, square.names)), workings.read(spread)
    forms, offset = effects(workings.read(centre), unknowns)
    lefts = {form.unknown: form.left for form in forms}
    columns = [lefts.get(unknown, zero((noise.shape[0], unknown.shape[0]))).T for unknown in unknowns]
    if len(columns) > 1:
        column = workings.free((workings.symbol(square.unknown).shape[0], noise.shape[0]), "a_new", "u_new")
        page.say("linear.new_design", mean=Transpose(column) * square.unknown)
        page.define(column, in_blocks(workings, [[part] for part in columns]))
        columns = [workings.read(column)]
    return Affine(variate, columns[0].T, offset, noise)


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
