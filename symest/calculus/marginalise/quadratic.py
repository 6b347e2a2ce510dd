"""Vectors that enter only through squares are integrated out together, by completing the square."""

from __future__ import annotations

from dataclasses import replace

from ...algebra.matrices.expression import ONE, SCALAR, Expression, Term, added, identity, names_in, zero
from ...algebra.matrices.lemmas import Linear
from ...algebra.matrices.operations import held, inverse, log_det, size, substitute
from ...algebra.matrices.writing import write
from ...algebra.scalars import NOT_NEGATIVE
from ...density.squares import HALF, LOG_2PI, Gaussian, Squares, effects, squares_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS
from ...formula.tree import Formula, Name, Relation, equal
from ...frozen import frozen
from ...kernel.arrays import Normal, at_centre, divided, normal_block
from ...kernel.definiteness import is_always_definite
from ...kernel.facts import Fact
from ...kernel.posteriors import exponent_of, is_free
from ...narrate.collecting import collected
from ...rules import NoMatch, rule
from ..maximise.quadratic import linear_unknowns
from ..products import SumsOfProducts, coefficients, in_blocks, stacked
from ..workings import Workings, kind, nonsingular
from .integration import Weight


@frozen
class Quadratic:
    """The logarithm is the body of `rest`, less half the quadratic forms of the `units`, divided by `factor`.

    The factor is what their covariances have in common, and holds the other unknowns: a variance, a matrix, or 1.
    """

    names: tuple[Name, ...]
    units: tuple[Gaussian, ...]
    factor: Expression
    rest: Squares

    @property
    def is_scaled(self) -> bool:
        return self.factor.shape == SCALAR

    @property
    def is_whole(self) -> bool:
        return write(self.factor) == ONE

    @property
    def is_anchored(self) -> bool:
        """Whether each unknown has a square to itself, as under a normal prior, so that the precision is definite."""
        texts = {name.text for name in self.names}
        alone = [one.residual for one in self.units if not one.span and len(one.residual.names & texts) == 1]
        plain = {
            write(Expression((replace(x, number=abs(x.number)),), each.shape)) for each in alone for x in each.terms
        }
        return set(self.names) <= plain


@frozen
class Square:
    """`law` is that of the stacked unknowns in the weight `before`, whose integral is `after` and maximum `top`.

    Where there is no stack, `form` is Λθ - h in full. `head` stands for the sum of the quadratic forms.
    """

    quadratic: Quadratic
    law: Fact[Normal]
    before: Weight
    after: Weight
    top: Weight
    precision: Name
    form: Linear | None
    head: Formula


@rule
def quadratic_in(workings: Workings, weight: Weight) -> Quadratic:
    old, context = weight.claim, workings.page.context
    logarithm, others = exponent_of(old.formula)
    free = [
        x
        for x, range in old.ranges.items()
        if range == REALS and is_free(t.Listing((*others, *old.ties)), [x], context)
    ]
    free = [x for x in free if not (v := context.variables[x.text]).structure and not v.length and len(v.shape) < 2]
    squares = squares_of(logarithm, tuple(old.ranges), context)
    names = [name for name in linear_unknowns(workings, squares, free) if name.text not in squares.rest.names]
    if not any(kind(workings.symbol(name).shape) == "vector" for name in names):
        raise NoMatch
    texts, symbols = {name.text for name in names}, list(map(workings.symbol, names))
    own = [one.collected(symbols) for one in squares.gaussians if one.residual.names & texts]
    own.sort(key=lambda one: one.span is None)  # the data lead
    unknowns = {name.text for name in old.ranges} - texts
    factors = {unknown_part(one.covariance, unknowns) for one in own}
    if len(factors) > 1 or any(one.residual.names & unknowns for one in own):
        raise NoMatch
    (factor,) = factors
    units = tuple(replace(one, covariance=inverse(factor) * one.covariance) for one in own)
    is_plain = all(
        one.covariance.is_isotropic and effects(one.residual, symbols)[0][0].left.is_isotropic for one in units
    )
    if any(one.covariance.names & unknowns for one in units) or factor.shape != SCALAR and (names[1:] or not is_plain):
        raise NoMatch
    rest = replace(squares, gaussians=tuple(one for one in squares.gaussians if not one.residual.names & texts))
    return Quadratic(tuple(names), units, factor, rest)


def unknown_part(covariance: Expression, unknowns: set[str]) -> Expression:
    (term,) = held(covariance).terms
    scalars = tuple(item for item in term.scalars if names_in(item[0]) & unknowns)
    is_matrix = any(factor.names & unknowns for factor in term.word)
    return Expression((Term(scalars=scalars, word=term.word * is_matrix),), covariance.shape if is_matrix else SCALAR)


def complete(workings: Workings, weight: Weight, found: Quadratic, log_head: Formula, label: str) -> Square:
    """`log_head` stands for the logarithm of the weight. `label` is the subscript of what is named, as in m_N."""
    page, names, factor, statistics = workings.page, found.names, found.factor, SumsOfProducts(workings)
    others, scale = exponent_of(weight.claim.formula)[1], None if write(factor) == ONE else write(factor)
    metric = inverse(factor) if not found.is_scaled else identity(ONE)
    weighed = [replace(one, covariance=one.covariance * factor) if not found.is_scaled else one for one in found.units]
    divisor, head = inverse(factor) if found.is_scaled else identity(ONE), page.fresh("Q", "J", "G")(*names)

    def labelled(*letters: str) -> list[str]:
        return [Name(letter).labelled(label).text if label else letter for letter in letters]

    def times_others(logarithm: Expression) -> Formula:
        return t.mul(t.call("exp", write(logarithm)), *others)

    page.say("linear.exponent", scale=scale if found.is_scaled else None)
    page.define(head, write(added(one.quadratic for one in weighed)))
    holding, fixed = found.rest.body.split(name.text for name in weight.claim.ranges)
    constant = workings.name(fixed, "c", "C", "kappa", role="known") if len(fixed.terms) > 1 else None
    rest = (workings.read(constant) if constant else fixed) + holding
    page.say("linear.joint", constant=constant)
    whole = t.add(write(rest - workings.read(head) * divisor * HALF), *(t.call("log", each) for each in others))
    page.show(equal(log_head, collected(page, whole)), beside=[workings.definition(constant)] if constant else [])

    page.section("square", sentence("linear.square_heading"))
    unknowns = list(map(workings.symbol, names))
    blocks, column = coefficients(statistics, found.units[::-1], unknowns)
    statistics.introduce()
    rows, unknown = stacked(workings, names)
    if found.is_scaled:
        precision = workings.define(
            (rows, rows), in_blocks(workings, blocks), *labelled("Lambda", "Omega"), structure="symmetric"
        )
        curvature = workings.factor(precision)
    else:
        precision = workings.define(SCALAR, write(Expression(blocks[0][0].terms)), *labelled("kappa", "k"))
        page.context, curvature = page.context.narrow(precision, POSITIVE), workings.read(precision)
    information = workings.define((rows, ONE), in_blocks(workings, [[entry] for entry in column]), *labelled("h", "g"))
    page.say("linear.coefficients", unknown=unknown, precision=precision, information=information, scalar=False)
    workings.display(precision, information)
    theta, h = map(workings.factor, (unknown, information))
    page.say("linear.multiplied_out", unknown=unknown)
    with page.routine():
        page.show(equal(head, write(theta.T * metric * (curvature * theta - h * 2)) + t.CONST), varying=names)

    is_definite = found.is_anchored or not found.is_scaled or is_always_definite(precision, page.context)
    needed: list[Relation] = [] if is_definite else [nonsingular(precision, (rows, rows))]
    if needed:
        page.say("linear.flat_condition")
    page.assume(*needed)
    centre = workings.name(inverse(curvature) * h, *labelled("m", "mu", "nu"))
    deviation = held(theta - workings.factor(centre))
    law = normal_block(page.context, weight, unknown, centre, precision, write(factor), *needed)
    page.use("square")
    page.say("linear.completed", centre=workings.definition(centre))
    body = write(deviation.T * metric * curvature * deviation)
    page.show(equal(head, body + t.CONST), varying=names)

    if found.is_scaled:
        origin: dict[Formula, Expression] = {name: zero(symbol.shape) for name, symbol in zip(names, unknowns)}
        at_origin = substitute(added(one.quadratic for one in found.units), origin)
        name = workings.name(at_origin - h.T * workings.factor(centre), "R", "E", "G")
        page.context, least = page.context.narrow(name, NOT_NEGATIVE), workings.read(name)
        page.checked(t.chain(name, ">=", 0))
        page.say("linear.least", unknown=unknown)
        page.show(equal(head, body + name), beside=[workings.definition(name)])
    else:
        least = substitute(added(one.quadratic for one in weighed), {unknown: workings.factor(centre)})
        page.say("arrays.least", unknown=unknown, centre=centre)
        page.show(equal(head, body + write(least)))
    height, apart = rest - least * divisor * HALF, [name.text for name in weight.claim.ranges]
    spread = log_det(factor * identity(rows), apart) - log_det(curvature * identity(rows))
    after = divided(page.context, weight, law, times_others(height + (size(rows) * LOG_2PI + spread) * HALF))
    form = Linear(blocks[0][0], unknowns[0], identity(ONE), -column[0]) if len(names) == 1 and found.is_scaled else None
    return Square(
        found, law, weight, after, at_centre(page.context, weight, law, times_others(height)), precision, form, head
    )
