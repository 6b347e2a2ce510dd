"""Logistic, Poisson and other regressions on a linear predictor: the gradient, the Hessian, and concavity."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, Expression, Span, added, scalar, zero
from ...algebra.matrices.operations import expand, held, total
from ...algebra.matrices.writing import write
from ...density.squares import HALF, Squares, effects, squares_of
from ...density.terms import terms_of, written
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.context import Context, Variable
from ...formula.numerals import numeral
from ...formula.tree import Formula, Name, call, chain, equal
from ...formula.values import Matrix, Unevaluable, Value
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum, holds_any
from ...kernel.optima import is_free
from ...kernel.predictors import always_rising, concave, solved, stationary
from ...rules import NoMatch
from ..values import is_small, part, positions
from ..workings import alphabetical
from .changes import MIN_STACKED
from .evaluation import with_data
from .regression import Regression, linear_predictor
from .rows import row_function
from .spreads import by
from .work import Work


def predictor(work: Work) -> Work:
    workings, page, claim = work.workings, work.page, work.claim
    names = alphabetical(claim.names)
    terms = [term for term in terms_of(claim.formula) if term.spans or term.holds(*names)]
    spans = {term.spans for term in terms if term.spans and term.holds(*names)}
    if len(names) < MIN_STACKED and not any(each.shape for each in claim.unknowns) or len(spans) != 1:
        raise NoMatch
    ((rows, *inner),), letter = spans, page.fresh("eta", "zeta", "xi")
    if inner or not isinstance(rows.first, t.Number) or any(each.length or each.shape[1:] for each in claim.unknowns):
        raise NoMatch
    bodies = [each.body for each in terms if each.spans == (rows,)]
    if bound := [name for name in names if not is_free(replace(claim, ties=()), page.context, name)]:
        raise NoMatch(_why_not(work, bodies, bound, letter))
    linear, term = linear_predictor(workings, bodies, names, letter)
    prior = squares_of(written(each for each in terms if not each.spans), names, page.context)
    span, in_eta = (
        Span(rows.index, int(rows.first.value), rows.last),
        [term, *(t.substitute(x, {linear: letter}) for x in claim.ties)],
    )
    if holds_any(page.context, [*in_eta, write(prior.rest)], *names):
        raise NoMatch(sentence("linear.not_linear"))
    row = row_function(page, in_eta[0], letter, [each for each in in_eta[1:] if isinstance(each, t.Relation)])

    work, eta = work.as_function(), letter[span.index]
    page.declare(Variable(letter, role="statistic", length=(span.last,)))
    page.say("regression.predictor", count=len(names), first=names[0])
    page.define(eta, linear)
    body, log_prior = (
        rows.fold("sum", row.written(row.value, eta)),
        write(prior.body) if prior.gaussians else t.number(0),
    )
    page.say("maximum.in_predictor")
    page.show(
        equal(work.head, t.add(body, *[log_prior] * bool(prior.gaussians), *[t.CONST] * _has_constant(work))),
        varying=names,
    )
    forms, offset = effects(workings.read(linear), list(map(workings.symbol, names)))
    columns = {name: held(form.left).T for name, form in zip(names, forms)}
    unknown, design = _stack(work, columns, offset, eta, span)
    members = (node for node in in_eta[0].walk() if isinstance(node, t.Index) and isinstance(node.base, Name))
    observed = (node for node in members if page.context.variables[node.base.text].role == "observed")  # type: ignore[attr-defined]
    head = t.Apply(work.head.function, (unknown,))  # type: ignore[attr-defined]
    nothing = zero((design.shape[0],) * 2), zero(design.shape)
    found = Regression(head, unknown, span, next(observed, t.number(1)), eta, design, columns, offset, row, *nothing)
    found = _with_prior(work, found, prior) if prior.gaussians else found

    slopes = {
        name: write(total(found.of_rows(row.slope) * column, span) + _prior_slope(work, prior, name))
        for name, column in columns.items()
    }
    fact = stationary(page.context, work.fact, slopes, equal(write(found.slope(workings)), write(zero(design.shape))))
    if found.is_concave:
        with page.scope(row.context):
            curvature = page.write(row.curvature)
        fact = concave(
            page.context, fact, rows.fold("sum", row.written(row.value, letter)), letter, linear, curvature, log_prior
        )
    with page.scope():
        if len(names) > 1:  # from here on, θ is the variable
            page.let(eta, write(design.T * workings.factor(unknown) + offset))
            page.declare(page.context.variables[unknown.text])
        page.let(head, body + write(found.log_prior(workings)))
        _differentiate(work, found)
        _curvature(work, found, all(any(x.text in one.residual.names for one in prior.gaussians) for x in names))
        general = page.context
    work = replace(work, fact=fact, regression=found, in_general=fact)
    if work.has_data:
        page.section("data", sentence("regression.solution_heading"))
        fact = _with_data(work, found, general)
    return replace(work, fact=fact)


def _why_not(work: Work, terms: Sequence[Formula], bound: Sequence[Name], eta: Name) -> Sentence:
    """There may be a predictor without the unknowns that have a range, such as a shape or a variance."""
    free = [name for name in work.claim.names if name not in bound]
    own = [t.substitute(term, dict.fromkeys(bound, Name("any:x"))) for term in terms]
    with suppress(NoMatch):
        if free and "any:x" not in t.free_names(linear := linear_predictor(work.workings, own, free, eta)[0]):
            return sentence("regression.dispersion", names=tuple(bound), predictor=linear)
    return sentence("linear.restricted", unknown=bound[0])


def _has_constant(work: Work) -> bool:
    return any(not term.spans and not term.holds(*work.claim.names) for term in terms_of(work.claim.formula))


def _prior_slope(work: Work, prior: Squares, name: Name) -> Expression:
    unknown = work.workings.symbol(name)
    squares = (one.collected([unknown]) for one in prior.gaussians if name.text in one.residual.names)
    return added((gradient(one.quadratic * -HALF, unknown) for one in squares), unknown.shape)


def _in_blocks(work: Work, blocks: Sequence[Sequence[Expression]]) -> Formula:
    rows = tuple(
        tuple(write(each) if each.terms else work.workings.zeros(each.shape) for each in row) for row in blocks
    )
    return t.Array(rows)


def _stack(
    work: Work, columns: dict[Name, Expression], offset: Expression, eta: Formula, span: Span
) -> tuple[Name, Expression]:
    """One vector of unknowns, and one of covariates."""
    workings, page = work.workings, work.page
    if len(columns) == 1:
        return next(iter(columns.items()))
    page.section("statistics", sentence("regression.stack_heading"))
    sizes = [column.shape[0] for column in columns.values()]
    rows = t.add(*(size for size in sizes if size != ONE), *[sizes.count(ONE)] * (ONE in sizes))
    unknown = workings.free((rows, ONE), "theta", "phi", "psi", role="parameter")
    page.say("linear.stack", names=tuple(columns))
    page.define(unknown, t.Array(tuple((name,) for name in columns)))
    letter = page.fresh("a", "u", "g", bold=True)
    page.declare(Variable(letter, role="covariate", shape=(rows,), length=(span.last,)))
    page.let(letter[span.index], _in_blocks(work, [[column] for column in columns.values()]))
    design = workings.read(letter[span.index])
    page.say("regression.stack")
    page.show(
        equal(eta, write(design.T * workings.factor(unknown) + offset)),
        beside=[workings.definition(letter[span.index])],
    )
    return unknown, design


def _with_prior(work: Work, found: Regression, prior: Squares) -> Regression:
    """With the coefficients of the prior's quadratic form."""
    workings, page, names, shape = work.workings, work.page, list(found.columns), found.design.shape
    symbols, blocks, column = list(map(workings.symbol, names)), [], []
    for name, row in zip(names, symbols):
        forms, rest = effects(expand(-_prior_slope(work, prior, name), [x.text for x in names]), symbols)
        lefts = {form.unknown: form.left for form in forms}
        blocks.append([lefts.get(other, zero((row.shape[0], other.shape[0]))) for other in symbols])
        column.append(Expression((-rest).terms, row.shape))
    if len(names) == 1:
        return replace(found, penalty=blocks[0][0], pull=column[0])
    defined = [workings.define((shape[0],) * 2, _in_blocks(work, blocks), "Lambda_0", structure="symmetric")]
    if any(entry.terms for entry in column):
        defined.append(workings.define(shape, _in_blocks(work, [[entry] for entry in column]), "h_0"))
    penalty, pull, *_ = *map(workings.factor, defined), zero(shape)
    found = replace(found, penalty=penalty, pull=pull)
    page.say("regression.stacked_prior", unknown=found.unknown)
    form = equal(write(Squares(prior.gaussians, zero()).body), write(found.log_prior(workings)) + t.CONST)
    page.show(form, beside=map(workings.definition, defined), varying=names)
    return found


def _differentiate(work: Work, found: Regression) -> None:
    workings, page, vector = work.workings, work.page, found.unknown.bold
    unknown, slope = workings.symbol(found.unknown), write(found.slope(workings))
    page.section("first-order", sentence("linear.first_order", unknown=found.unknown))
    with page.scope(found.row.context):
        term, derivative = (found.row.written(each, found.row.eta) for each in (found.row.value, found.row.slope))
        sigmoid = call("sigmoid", found.row.eta)
        meaning = equal(sigmoid, t.Div(t.number(1), 1 + call("exp", -found.row.eta), slash=True))
        page.say("regression.row_slope", sigmoid=meaning if sigmoid in derivative.walk() else None)
        page.show(equal(t.Derivative(term, (found.row.eta,)), derivative))
    penalised = bool(found.penalty.terms)
    page.use(*["inner_gradient", *["quadratic_gradient"] * penalised] * vector)
    page.say("regression.gradient", eta=found.eta, design=write(found.design), vector=vector, prior=penalised)
    page.show(equal(by(found.head, unknown), slope))
    page.say("regression.equation", unknown=found.unknown, vector=vector)
    page.given(equal(slope, write(zero(unknown.shape))))


def _curvature(work: Work, found: Regression, proper: bool) -> None:
    workings, page, vector = work.workings, work.page, found.unknown.bold
    shape = workings.symbol(found.unknown).shape
    page.section("second-order", sentence("regression.hessian_heading", vector=vector, concave=found.is_concave))
    matrix = workings.free((shape[0],) * 2, "H", "B", "K")
    second = t.Derivative(found.head, (found.unknown,) * 2, "nabla" if vector else "partial")
    page.say("regression.hessian", vector=vector)
    page.define(matrix, second, write(found.hessian))
    page.let(matrix, write(found.hessian))
    if not found.is_concave:
        page.say("regression.not_concave")
        return
    weight, strict = -found.of_rows(found.row.curvature), found.row.sign(found.row.curvature).negative
    with page.scope(found.row.context):
        page.checked(chain(found.row.written(-found.row.curvature, found.row.eta), ">" if strict else ">=", 0))
    page.say("regression.weights", weight=write(weight), strict=strict)
    if vector:
        with page.scope():
            u = workings.free(shape, "u", "v", "e")
            along = workings.factor(u)
            squares = total(weight * scalar(write(along.T * found.design), 2), found.span)
            page.say("regression.any_direction", u=u)
            form = squares + along.T * held(found.penalty) * along
            page.show(chain(t.Transpose(u) * matrix * u, "=", write(-form), "<=", 0))
    page.say("regression.global", head=found.head.function)
    if strict:
        page.say("regression.strict", design=write(found.design), proper=proper, vector=vector)


def _with_data(work: Work, found: Regression, general: Context) -> Fact[Maximum]:
    """`general` is the context in which the stacked vector is the variable."""
    from .newton import Rows, free_directions, highest_peak, is_rising, rising_directions  # NumPy is slow to import

    page, several = work.page, sentence("regression.not_unique")
    with with_data(work, found.head):
        try:
            rows = Rows(page, found)
            free, size = free_directions(rows), rows.design.shape[1]
            peak = highest_peak(rows, len(free)) if len(free) < size else None
        except Unevaluable:  # a known name has no value
            return work.fact
        places = positions(work.workings, found.columns)

        def apart(vector: Matrix) -> dict[Name, Value]:
            parts = {name: part(vector, own, range(1)) for name, own in places.items()}
            return {name: each if name.bold else v.scalar(each) for name, each in parts.items()}

        for direction in rising_directions(rows) if len(free) < size and (peak is None or peak.doubtful) else ():
            if is_rising(rows, direction):
                reason = sentence("regression.no_maximum", prior=bool(found.penalty.terms))
                fact = always_rising(page.context, work.fact, apart(direction), reason)
                _separable(work, found, direction, general)
                return fact
            peak = None if found.is_concave else peak
        if peak is None and len(free) < size:
            raise Undecided(sentence("regression.no_convergence"))
        solution = Matrix.vector(Fraction(float(x)) for x in (peak.point if peak else [0] * size))
        points = (solution.map(v.real), *(v.plus(solution, step).map(v.real) for step in free))
        point, *others = ({name.text: value for name, value in apart(each).items()} for each in points)
        fact = solved(page.context, work.fact, point, peak.spread.T.tolist() if peak else [], others, several)
        if peak:
            _newton(work, found, point)
        if free and peak:
            u = numeral(free[0].entries) if is_small(free[0]) else None
            page.say("regression.collinear", design=write(found.design), u=u)
        return fact


def _newton(work: Work, found: Regression, point: dict[str, Value]) -> None:
    page, hat = work.page, found.unknown.accented("hat")
    page.fix(point)
    slope = page.value(write(found.slope(work.workings)))
    there = by(t.Apply(found.head.function, (hat,)), work.workings.symbol(found.unknown))
    bound = max(-9, math.floor(math.log10(math.hypot(*map(float, v.flattened(slope))) + 1e-300)) + 1)
    page.let(there, numeral(slope))
    page.say("regression.newton", unknown=found.unknown, hat=hat, concave=found.is_concave, vector=hat.bold)
    page.show(chain(call("norm" if hat.bold else "abs", there), "<", t.number(10) ** bound))


def _separable(work: Work, found: Regression, direction: Matrix, general: Context) -> None:
    workings, page, slope = work.workings, work.page, found.of_rows(found.row.slope)
    with page.scope(general):
        u = workings.free(found.design.shape, "u", "v", "r")
        along = workings.factor(u).T
        move, prior = write(along * found.design), held(found.penalty) * workings.factor(found.unknown) - found.pull
        rate = total(slope * scalar(move), found.span) - along * held(prior)
        page.say("regression.direction", u=u, head=found.head.function)
        page.show(equal(write(along) * by(found.head, workings.symbol(found.unknown)), write(rate)))
    value = equal(u, numeral(direction.entries if u.bold else v.scalar(direction))) if is_small(direction) else None
    page.say("regression.separable", u=u, value=value, move=move, slope=write(slope), prior=bool(found.penalty.terms))
    page.say("regression.never_level", head=found.head.function, u=u, unknown=found.unknown)
