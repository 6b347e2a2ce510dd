"""Unknowns that enter quadratically: a linear equation for each, and a square that shows it is the maximum."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, SCALAR, Expression, Factor, Symbol, Term, added, identity, product, zero
from ...algebra.matrices.lemmas import common_denominator, linear
from ...algebra.matrices.operations import expand, held, inverse, size, trace, upright
from ...algebra.matrices.writing import write
from ...density.squares import HALF, Gaussian, Squares, effects
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import integers
from ...formula.tree import Name, chain, equal
from ...kernel.facts import Refuted
from ...kernel.maxima import holds_any
from ...kernel.optima import completed_square, coordinatewise, flat, is_free
from ...rules import NoMatch, rule
from ..products import SumsOfProducts
from ..workings import Workings, kind, nonsingular, variable
from .spreads import by, given_the_means
from .work import NormalEquation, Work


def linear_unknowns(workings: Workings, squares: Squares, names: Sequence[Name]) -> list[Name]:
    """Those in which the residuals are jointly linear, and which no covariance holds."""
    found: list[Name] = []
    for name in names:
        symbol, in_rest = workings.symbol(name), name.text in squares.rest.names
        with suppress(NoMatch):
            if in_rest and (symbol.shape == SCALAR or symbol.symmetric):
                continue
            for one in squares.gaussians:
                effects(one.residual, list(map(workings.symbol, [*found, name])))
            if in_rest:
                linear(_rest_gradient(squares, symbol), symbol)
            occurs = in_rest or any(name.text in one.residual.names for one in squares.gaussians)
            found += [name] * (occurs and not any(name.text in one.covariance.names for one in squares.gaussians))
    return found


def is_summed(squares: Squares) -> bool:
    """A few squares of numbers are for the scalar rule."""
    return any(one.span or one.residual.shape != SCALAR for one in squares.gaussians)


def quadratic(work: Work) -> Work:
    """Intercepts go first, and so centre the data; among them, those of a single square go before the shared ones."""
    workings, page, claim = work.workings, work.page, work.claim
    squares = work.squares
    effective = linear_unknowns(workings, squares, claim.names)
    means = [name for name in effective if is_free(claim, page.context, name)]
    others = [name for name in claim.names if name not in effective]
    if not means or not (is_summed(squares) or any(workings.symbol(name).shape != SCALAR for name in means)):
        raise NoMatch
    for one in squares.gaussians:
        if one.residual.names & {name.text for name in means} and one.residual.names & {name.text for name in others}:
            raise NoMatch
        if one.covariance.names & {name.text for name in others if kind(workings.symbol(name).shape) == "vector"}:
            raise NoMatch
    unknowns = list(map(workings.symbol, effective))
    squares = replace(squares, gaussians=tuple(one.collected(unknowns) for one in squares.gaussians))

    def turn(name: Name) -> tuple[bool, int]:
        involved = _involved(squares, name)
        return not any(is_intercept(workings.symbol(name), one) for one in involved), len(involved)

    start = work = work.as_function()
    for one in squares.gaussians:  # A C Aᵀ is a covariance only if A has no more rows than columns
        covariance = write(one.covariance)
        if any(isinstance(node, t.Transpose) for node in covariance.walk()):
            page.assume(nonsingular(covariance, one.covariance.shape))
    _remark_on_least_squares(work, squares, means)
    statistics, waiting = SumsOfProducts(workings), sorted(means, key=turn)
    late = []
    while waiting:
        name, *waiting = waiting
        if not _involved(squares, name) and name.text not in squares.rest.names:
            work = _unidentified(work, name)
            continue
        equation = _solve(work, statistics, squares, name)
        linear_too = [*waiting, *(other for other in effective if other not in means)]
        work, squares, provisional = _complete_square(work, squares, equation, list(map(workings.symbol, linear_too)))
        late += [equation] * provisional
    _substitute_back(work, late)
    roots = [write(equation.form.root) for equation in work.equations[len(start.equations) :]]
    if coupled := [name for name in others if holds_any(page.context, roots, name)]:
        return _coupled(start, work, coupled)
    return work


def _involved(squares: Squares, name: Name) -> list[Gaussian]:
    return [one for one in squares.gaussians if name.text in one.residual.names]


def is_intercept(unknown: Symbol, one: Gaussian) -> bool:
    """Whether the unknown is added to the mean as it stands."""
    forms, _ = effects(one.residual, [unknown])
    return any(held(form.term).terms[0].likeness == product(Factor(unknown)).terms[0].likeness for form in forms)


def _remark_on_least_squares(work: Work, squares: Squares, means: Sequence[Name]) -> None:
    workings, texts = work.workings, {name.text for name in work.claim.names}
    if len(squares.gaussians) != 1 or work.kind != "likelihood" or squares.rest.names & {name.text for name in means}:
        return
    (one,) = squares.gaussians
    (term,) = inverse(one.covariance).terms
    shape = Term(scalars=one.weight.scalars, word=term.word)
    if shape.names & texts or all(is_intercept(workings.symbol(name), one) for name in means):
        return
    plain = replace(one, covariance=inverse(Expression((shape,), one.covariance.shape)))
    how = "generalised" if term.word else "weighted" if shape.scalars else "ordinary"
    work.page.say("linear.least_squares", means=tuple(means), squares=write(plain.quadratic), how=how)
    work.page.paragraph()


def _rest_gradient(squares: Squares, unknown: Symbol) -> Expression:
    return gradient(upright(squares.rest.split(t.free_names(unknown.formula))[0], unknown), unknown)


def _gradients(squares: Squares, unknown: Symbol) -> list[tuple[Expression, Gaussian]]:
    """Of each square that holds the unknown, and of the other terms, as if they were one more."""
    assert isinstance(unknown.formula, Name)
    found = [(gradient(one.quadratic * -HALF, unknown), one) for one in _involved(squares, unknown.formula)]
    rest = _rest_gradient(squares, unknown)
    return found + [(rest, Gaussian(zero(), identity(ONE)))] * bool(rest.terms)


@rule
def _equation(statistics: SumsOfProducts, squares: Squares, name: Name, names: Sequence[Name]) -> NormalEquation:
    unknown, involved = statistics.workings.symbol(name), _involved(squares, name)
    texts = [each.text for each in names]
    parts = ((expand(-slope, texts), one) for slope, one in _gradients(squares, unknown))
    descent = added(statistics.named(each, one, is_intercept(unknown, one)) for each, one in parts)
    clearing = common_denominator(descent)
    form = linear(clearing * descent, unknown)
    intercept = any(is_intercept(unknown, one) for one in involved)
    noise = frozenset().union(*(one.covariance.names for one in involved))
    return NormalEquation(name, form, linear(descent, unknown), clearing, intercept, noise)


def _solve(work: Work, statistics: SumsOfProducts, squares: Squares, name: Name) -> NormalEquation:
    page, unknown, involved = work.page, work.workings.symbol(name), _involved(squares, name)
    page.section("first-order", sentence("linear.first_order", unknown=name))
    condition = equal(write(_differentiate(work, squares, name)), write(zero(unknown.shape)))
    equation = _equation(statistics, squares, name, work.claim.names)
    fitting = (SCALAR, *((side, side) for side in unknown.shape))
    shapes = {equation.form.unknown.shape, equation.form.root.shape}
    if shapes != {unknown.shape} or any(gram.shape not in fitting for gram in equation.grams):
        raise Refuted("the equation has not the shape of its unknown")
    statistics.introduce()
    form, clearing, intercept = equation.form, equation.clearing, equation.is_intercept
    normal, solution = equal(write(form.term), write(-form.rest)), equal(name, write(form.root))
    at_once = normal == solution or intercept and len(form.left.terms) == 1 and form.left.is_isotropic
    factor = None if clearing == identity(ONE) else write(clearing)
    aim = "solve" if at_once else "collect" if intercept else "normal"
    page.say("linear.equation", unknown=name, factor=factor, left=not clearing.commutes, aim=aim, scalar=not name.bold)
    if at_once:
        page.rescale(condition, solution, write(inverse(form.left) * clearing))
        return equation
    page.rescale(condition, normal, write(clearing))
    page.assume(*equation.conditions)
    _sample_enough_rows(work, involved, [*work.equations, equation])
    scalar = all(gram.shape == SCALAR for gram in equation.grams)
    page.say("linear.solve", unknown=name, grams=tuple(map(write, equation.grams)), scalar=scalar)
    page.rescale(normal, solution, write(inverse(form.left)), write(inverse(form.right)))
    return equation


def _differentiate(work: Work, squares: Squares, name: Name) -> Expression:
    page, unknown, involved = work.page, work.workings.symbol(name), _involved(squares, name)
    slope = added(each for each, _ in _gradients(squares, unknown))
    by_rows = all(one.residual.shape == SCALAR for one in involved)
    if kind(unknown.shape) != "matrix":
        page.use(*["inner_gradient"] * name.bold if by_rows else ["quadratic_gradient"])
        single = not any(one.span for one in involved)
        page.say("linear.gradient", unknown=name, vector=name.bold, by_rows=by_rows, single=single)
        page.show(equal(by(work.head, unknown), write(slope)))
        return slope
    page.use("quadratic_differential", "cyclic")
    with page.scope():
        page.declare(variable(change := name.accented("d"), unknown.shape))
        page.say("linear.matrix_differential", unknown=name, change=t.Transpose(change))
        page.show(equal(t.Differential(work.head), write(trace(work.workings.read(change).T * held(slope)))))
        page.say("linear.matrix_gradient", change=t.Transpose(change))
    return slope


def _sample_enough_rows(work: Work, involved: Sequence[Gaussian], equations: Sequence[NormalEquation]) -> None:
    """With fewer rows than coefficients the equations are singular, so the judge need not draw such sizes."""
    if len(involved) != 1:
        return
    page, (one,) = work.page, involved
    coefficients = added(size(each.grams[-1].shape[0] if each.grams else ONE) for each in equations)
    by_rows = one.span and one.span.index.text in effects(one.residual, [equations[-1].form.unknown])[0][0].term.names
    rows, skipped = (one.span.last, one.span.first - 1) if one.span and by_rows else (one.residual.shape[0], 0)
    if isinstance(rows, Name) and rows.text not in coefficients.names:
        page.context = page.context.narrow(rows, integers(write(coefficients + size(ONE) * skipped)))


def _unidentified(work: Work, name: Name) -> Work:
    """An unknown that has dropped out: every value is as good as any other, and zero stands for them."""
    page, unknown = work.page, work.workings.symbol(name)
    page.say("linear.dropped", unknown=name)
    page.paragraph()
    fact = flat(page.context, work.fact, name, sentence("linear.unidentified", unknown=name))
    hat = work.estimated(name, unknown.shape, work.workings.zeros(unknown.shape))
    return replace(work, fact=fact, head=work.head.map(lambda each: hat if each == name else each))


def _complete_square(
    work: Work, squares: Squares, equation: NormalEquation, waiting: Sequence[Symbol]
) -> tuple[Work, Squares, bool]:
    """Shows that the root is the best value of its unknown whatever the others are, and puts it in.

    It is provisional if it holds the unknowns that are `waiting`.
    """
    workings, page, unknown, root = work.workings, work.page, equation.unknown, equation.form.root
    provisional = any(root.names & t.free_names(other.formula) for other in waiting)
    if provisional:
        best = workings.free(root.shape, unknown.accented("star").text, role="parameter")
        page.let(best, write(root))
    else:
        best = work.estimated(unknown, root.shape, write(root))
    simple = isinstance(write(root), Name)
    at = root if simple else workings.factor(best)
    head = work.head.map(lambda each: write(at) if each == unknown else each)
    square = equation.curvature.square(workings.factor(unknown) - at) * HALF
    squares = squares.put({unknown: root if provisional else at})
    page.use(*["square"] * unknown.bold)
    page.say("linear.square", unknown=unknown, best=write(at), named=not simple, noun=work.noun)
    page.show(chain(work.head, "=", head - write(square), "<=", head))
    page.say("linear.square_sign", unknown=unknown, best=write(at), others=len(head.children()) > 2)
    page.paragraph()
    if provisional:
        squares = replace(squares, gaussians=tuple(_abbreviated(workings, one, waiting) for one in squares.gaussians))
    sides = (write(equation.curvature.left), write(equation.curvature.right))
    fact = completed_square(page.context, work.fact, unknown, write(root), *sides, write(squares.body))
    work = replace(work, fact=fact, equations=(*work.equations, equation))
    if not provisional:
        return replace(work, head=head), squares, False
    assert isinstance(head, t.Apply)
    shorter = page.fresh(*workings.labelled(head, ["ell"]))(*(each for each in head.arguments if each != write(at)))
    page.say("linear.profile", best=write(at), rest=fact.claim.names)
    page.define(shorter, head, fact.claim.formula)
    page.let(shorter, fact.claim.formula)
    return replace(work, head=shorter), squares, True


def _abbreviated(workings: Workings, one: Gaussian, waiting: Sequence[Symbol]) -> Gaussian:
    """Names each variable from which a fit on other covariates has been subtracted, as it is too long to carry."""
    heads = []

    def short(part: Expression) -> Expression:
        inverted = any(factor.inverted for term in part.terms for factor in term.word)
        divided = any(power < 0 and base in workings.quantities for term in part.terms for base, power in term.scalars)
        if not inverted and not divided:
            return part
        if part.terms[0].number < 0:
            return -short(-part)
        if part.is_row:
            return short(part.T).T
        first = next(node for node in write(part).walk() if isinstance(node, Name))
        span = one.span if one.span and one.span.index.text in part.names else None
        letter = first.text.split(":")[-1]
        heads.append(workings.member(part, span, f"tilde:{letter}", f"check:{letter}"))
        return workings.read(heads[-1])

    shortened = one.collected(waiting, short)
    if heads:
        workings.page.say("linear.partialled")
        workings.display(*heads)
    return shortened


def _substitute_back(work: Work, equations: Sequence[NormalEquation]) -> None:
    """Defines the estimate of each unknown whose root held later ones."""
    hats = {name: work.hat(name) for name in (*work.claim.estimates, *work.claim.names)}
    late = list(reversed(equations))
    defined = [work.estimated(e.unknown, e.form.unknown.shape, t.substitute(write(e.form.root), hats)) for e in late]
    if late:
        work.page.say("linear.substitute_back", unknowns=tuple(each.unknown for each in late))
        with work.page.routine():
            work.workings.display(*defined)


def _coupled(start: Work, work: Work, spreads: Sequence[Name]) -> Work:
    """The best means depend on the spreads, so each is only found in terms of the other."""
    page = work.page
    page.say("linear.coupled", unknowns=tuple(spreads))
    given = given_the_means(start, work.claim.names)
    fact = coordinatewise(page.context, start.fact, work.fact, given.fact)
    return replace(work, fact=fact, spreads=given.spreads)
