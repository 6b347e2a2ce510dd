"""The Fisher information of a linear normal model or a regression, and the Cramér-Rao bound of each parameter."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, Expression, Factor, Symbol, added, product, zero
from ...algebra.matrices.lemmas import Linear, linear, log_det_minus_trace
from ...algebra.matrices.operations import held, inverse, log_det, promote, substitute, total, trace
from ...algebra.matrices.writing import write
from ...calculus.products import Statistics
from ...calculus.workings import Workings, alphabetical, kind, variable
from ...density.squares import HALF, effects
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, call, equal
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from ...model.problem import Problem
from .bounds import Bound, Entries, Information
from .covariances import Spread
from .fit import Fit
from .generalised import Regression
from .sampling import covariance, covariance_factors, errors, require_fixed_design
from .square import coefficients, in_blocks


def normal_information(fit: Fit, problem: Problem) -> Information:
    workings, page = fit.workings, fit.workings.page
    page.section("fisher", sentence("information.heading"))
    require_fixed_design(problem)
    found, entries = errors(fit), Entries.declared(workings)
    for unknown in (spread.unknown for spread in fit.spreads if spread.unknown in fit.aliases):
        page.declare(*(problem.variables[text] for text in sorted(t.free_names(fit.aliases[unknown]))))
        page.let(unknown, fit.aliases[unknown])
    page.say("information.definition")
    blocks: dict[tuple[Name, Name], Expression] = {}
    forms: list[Formula] = []
    if any(kind(error.shape) == "matrix" for error in found.values()):
        forms.append(_along_a_line(fit))
    elif found:
        blocks |= _mean_blocks(fit, alphabetical(found))
    bounds = {}
    for spread in fit.spreads:
        name, curvature = _spread_curvature(fit, spread)
        if spread.kind == "full":
            forms.append(write(curvature.square(product(Factor(curvature.unknown)))))
            bounds[name] = entries.of_symmetric(inverse(curvature.left), inverse(curvature.right))
        else:
            blocks[name, name] = curvature.left * curvature.right
            bounds[name] = entries.of_column(inverse(curvature.right) * inverse(curvature.left))
    if found and fit.spreads:
        page.say("information.orthogonal", spreads=tuple(bounds))
        page.paragraph()
    fisher = _assembled(workings, blocks, forms)
    if found:
        bounds = _mean_bounds(fit, found, entries, blocks) | bounds
    return Information(fisher, {name: bounds[name] for name in problem.parameters}, entries, is_matrix=not forms)


def _mean_blocks(fit: Fit, names: Sequence[Name]) -> dict[tuple[Name, Name], Expression]:
    workings, statistics = fit.workings, Statistics(fit.workings)
    found, _ = coefficients(statistics, fit.likelihood.gaussians, list(map(workings.symbol, names)), linear_terms=False)
    blocks = {(row, column): block for row, line in zip(names, found) for column, block in zip(names, line)}
    workings.page.paragraph()
    statistics.introduce()
    relations = []
    for pair in combinations_with_replacement(names, 2):
        row, column = sorted(pair, key=lambda name: not name.bold)
        second = t.Derivative(fit.likelihood.head, (row, column), "nabla" if row.bold and row == column else "partial")
        relations.append(equal(-second, write(blocks[row, column])))
    workings.page.say("information.mean_blocks", names=tuple(names))
    workings.page.show(*relations)
    return blocks


def _direction(workings: Workings, name: Name, structure: str = "") -> Name:
    shape = workings.symbol(name).shape
    label = name.text.split(":")[-1].removesuffix("^2")
    return workings.free(
        shape, Name("E" if kind(shape) == "matrix" else "e").labelled(label).text, structure=structure, role="known"
    )


def _second_along(workings: Workings, function: Formula, directions: Mapping[Name, Name]) -> t.Derivative:
    """The second derivative along a line."""
    step = workings.page.fresh("t", "s", "tau")
    moved = t.substitute(function, {name: name + step * direction for name, direction in directions.items()})
    return t.Derivative(moved, (step, step))


def _along_a_line(fit: Fit) -> Formula:
    """The second derivative by a matrix is no matrix, so it is given as a quadratic form in the direction."""
    workings = fit.workings
    directions = {stage.unknown: _direction(workings, stage.unknown) for stage in fit.stages}
    squares = []
    for place, stage in enumerate(fit.stages, 1):
        forms, _ = effects(stage.form.root, [later.form.unknown for later in fit.stages[place:]])
        deviation = workings.factor(stage.unknown) - added(form.term for form in forms)
        moved = substitute(deviation, {name: workings.factor(direction) for name, direction in directions.items()})
        squares.append(stage.curvature.square(moved))
    workings.page.say("information.along", names=tuple(directions), directions=tuple(directions.values()))
    workings.page.show(equal(-_second_along(workings, fit.likelihood.head, directions), write(added(squares))))
    return write(added(squares))


def _spread_curvature(fit: Fit, spread: Spread) -> tuple[Name, Linear]:
    """The model's own parameter, and the map from a direction to minus the expected second derivative along it."""
    workings, page = fit.workings, fit.workings.page
    meaning = fit.aliases.get(spread.unknown, spread.unknown)
    name = Name(min(t.free_names(meaning)), spread.unknown.bold)
    # A diagonal matrix is differentiated as it stands, and a number as the factor that it is a power of.
    unknown = workings.symbol(spread.unknown if spread.kind == "diagonal" else name)
    power = workings.read(t.substitute(meaning, {call("diag", name): spread.unknown}))
    power = promote(power, name) if spread.is_scalar else power
    true = log_det_minus_trace(fit.likelihood.body, workings.symbol(spread.unknown)).scatter
    scatter, mean = workings.name(true, "R", "G", "T"), held(spread.count) * power
    terms = (held(spread.count) * _log_det(power) + trace(_inverse(power) * workings.factor(scatter))) * -HALF
    head = t.substitute(fit.likelihood.head, {} if spread.kind == "diagonal" else {spread.unknown: meaning})
    page.say("information.spread_terms", unknown=name, scalar=spread.is_scalar)
    page.show(equal(head, write(terms) + t.CONST), beside=[workings.definition(scatter)], varying=[name])

    direction = _direction(workings, name, "symmetric") if spread.kind == "full" else Name("any:E")
    along = Symbol(direction, unknown.shape, name.bold)
    second = -gradient(trace(gradient(terms, unknown) * product(Factor(along))), unknown)
    curvature = linear(substitute(second, {scatter: mean}), along)
    page.say(
        "information.spread_expected",
        scatter=scatter,
        mean=write(mean),
        direction=direction,
        line=spread.kind == "full",
    )
    with page.scope():
        if spread.kind == "full":
            page.declare(variable(name.accented("d"), unknown.shape))
            page.let(name.accented("d"), direction)
            line = _second_along(workings, head, {name: direction})
            shown: Formula = t.At(line, line.variables[0], t.number(0))  # type: ignore[arg-type]
            judged: Formula = t.Differential(t.Differential(write(terms)))
            expected = write(curvature.square(product(Factor(along))))
        else:
            shown, judged = (
                t.Derivative(f, (name, name), "nabla" if name.bold else "partial") for f in (head, write(terms))
            )
            expected = write(curvature.left * curvature.right)
        claim = Comparison(-t.At(judged, scatter, write(mean)), "=", expected)
        page.conclude([equal(-t.Moment("E", (shown,)), expected)], claim)
    return name, curvature


def _log_det(power: Expression) -> Expression:
    """Of a power of one factor."""
    return added(log_det(product(factor)) for factor in power.terms[0].word)


def _inverse(power: Expression) -> Expression:
    return product(*(factor.inverse for factor in power.terms[0].word))


def _assembled(
    workings: Workings, blocks: Mapping[tuple[Name, Name], Expression], forms: Sequence[Formula]
) -> t.Relation:
    """The information as a matrix, or, if a parameter is a matrix, as a quadratic form."""
    page, names = workings.page, alphabetical({name for name, _ in blocks})
    head = page.fresh("cal:I")
    if forms:
        along = {name: workings.factor(_direction(workings, name)) for name in names}
        whole = t.add(
            *(write(along[a].T * held(block) * along[b]) for (a, b), block in blocks.items() if block.terms), *forms
        )
        page.say("information.form")
    else:
        whole = _in_order(workings, names, blocks)
        page.say("information.matrix", names=tuple(names))
    page.define(head, whole)
    return equal(head, whole)


def _in_order(workings: Workings, names: Sequence[Name], blocks: Mapping[tuple[Name, Name], Expression]) -> Formula:
    rows = {name: workings.symbol(name).shape[0] for name in names}
    return in_blocks(workings, [[blocks.get((a, b), zero((rows[a], rows[b]))) for b in names] for a in names])


def _mean_bounds(
    fit: Fit, found: Mapping[Name, Expression], entries: Entries, blocks: Mapping[tuple[Name, Name], Expression]
) -> dict[Name, Bound]:
    workings, page, names = fit.workings, fit.workings.page, alphabetical(found)
    if (names[0], names[0]) in blocks:
        inverted = {(a, b): covariance(fit, found[a], found[b]) for a in names for b in names}
        relation = equal(_in_order(workings, names, blocks) ** -1, _in_order(workings, names, inverted))
        if len(names) == 2:
            page.say("information.inverse", names=tuple(names))
            page.show(relation)
        else:
            page.checked(relation)
    bounds = {}
    for name, error in found.items():
        if kind(error.shape) != "matrix":
            bounds[name] = entries.of_column(covariance(fit, error, error))
        elif name in fit.aliases:
            (own,) = (Name(text, True) for text in t.free_names(fit.aliases[name]))
            bounds[own] = entries.of_matrix(pair[::-1] for pair in covariance_factors(fit, error, error))
        else:
            bounds[name] = entries.of_matrix(covariance_factors(fit, error, error))
    return bounds


def regression_information(workings: Workings, problem: Problem, found: Regression) -> Information:
    page, row = workings.page, found.row
    page.section("fisher", sentence("information.heading"))
    require_fixed_design(problem)
    entries, observation = Entries.declared(workings), found.observation
    page.say("information.definition")
    if (expected := row.expected_curvature(observation)) is None:
        raise Undecided(sentence("information.random_hessian"))
    curvature, mean = expected
    whole = write(total(-found.of_rows(curvature) * found.design * found.design.T, found.span))
    if mean is None:
        page.say("information.fixed_hessian")
    else:
        with page.scope():
            page.let(observation, row.written(mean, found.eta))
            page.checked(equal(write(found.of_rows(row.slope)), 0))
            page.checked(equal(write(-found.hessian), whole))
        page.say("information.mean_from_score", y=observation, mean=row.written(mean, found.eta))
    head = page.fresh("cal:I")
    page.define(head, whole)
    start: list[Formula] = []
    bounds = {}
    for name in found.columns:
        place = t.add(entries.row, *start) if name.bold else t.add(*start, 1) if start else ONE
        block = head**-1 if len(found.columns) == 1 else t.Index(t.Group(head**-1), (name, name))
        bounds[name] = Bound(block, t.Index(t.Group(head**-1), (place, place)) if found.unknown.bold else 1 / head)
        start.append(workings.symbol(name).shape[0])
    return Information(equal(head, whole), bounds, entries, is_matrix=True)
