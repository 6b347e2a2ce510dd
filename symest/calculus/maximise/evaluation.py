"""Data put into the derived formulas, exactly, and what the formulas cannot give when the data are degenerate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction

from ...algebra.matrices.expression import SCALAR, Expression
from ...algebra.matrices.nullspace import null_space
from ...algebra.matrices.writing import write
from ...derivation import Sentence, sentence
from ...formula import values as v
from ...formula.evaluate import evaluate
from ...formula.matrices import as_matrix, determinant
from ...formula.numerals import numeral
from ...formula.tree import ZERO_ARRAY, Formula, Name, Relation, equal
from ...formula.values import Matrix, Undefined, Value
from ...kernel.estimates import among_many, at_data, fixed_point, unbounded
from ...kernel.facts import Undecided
from ...rules import rule
from ..values import is_singular, is_small, put_in, rounded_off, show_values, state_values, tallied, value_of
from .work import NormalEquation, Work

MAX_ROUNDS = 400
SETTLED = 1e-13


@contextmanager
def with_data(work: Work, *needed: Formula) -> Iterator[None]:
    """The data need not meet what the general argument supposed."""
    page, claim = work.page, work.claim
    assert work.data is not None
    with page.scope():
        page.context = replace(page.context, assumptions=work.data.problem.constraints)
        if work.equations or work.spreads or needed:
            formulas = (result.formula for result in claim.estimates.values() if result.formula)
            put_in(page, work.data.problem, (*needed, *formulas))
        page.fix(work.data.values)
        page.fix({hat.text: claim.point[name.text] for name, hat in claim.hats.items() if name.text in claim.point})
        page.context = tallied(page.context, work.data.problem)
        try:
            yield
        except Undefined:
            raise Undecided(sentence("linear.undefined")) from None


def evaluated(work: Work) -> Work:
    """Once every unknown is eliminated."""
    page = work.page
    if work.claim.coupled:
        if not work.has_data:
            return work
        with with_data(work):
            return replace(work, fact=fixed_point(page.context, work.fact, _alternate(work)))
    work = fitted(work)
    with with_data(work):
        if work.others:
            work = replace(work, fact=among_many(page.context, work.fact, work.chosen, work.others))
        for spread in work.spreads:
            if (scatter := value_of(page, spread.scatter)) is not None and is_singular(scatter):
                reason = sentence("linear.no_maximum", scatter=spread.scatter, scalar=spread.is_scalar)
                fact = unbounded(page.context, work.fact, spread.condition, reason)
                page.say(reason.key, **reason.slots)
                means = (each.unknown for each in work.equations)
                if hats := [work.hat(name) for name in means if work.claim.estimates[name].status == "closed"]:
                    page.say("linear.for_fixed", unknown=spread.unknown)
                    state_values(page, hats)
                return replace(work, fact=fact)
        return work if work.others else replace(work, fact=at_data(page.context, work.fact))


def fitted(work: Work) -> Work:
    """Shows the values of the statistics, and keeps them. Where an equation is singular, it chooses a solution."""
    page, hats = work.page, {each.unknown: work.hat(each.unknown) for each in work.equations}
    if not work.has_data or not (work.equations or work.spreads) or work.is_fitted:
        return work
    page.section("data", sentence("linear.data_heading"))
    with with_data(work):
        moves, first, shown = [], True, frozenset[str]()
        for equation in work.equations:
            needed = page.context.dependencies(write(equation.form.root))
            first &= not show_values(page, [n for n in work.workings.quantities if n.text in needed - shown], first)
            shown |= needed
            moves += [
                (equation.unknown, *move) for gram in equation.grams for move in _regularise(work, equation, gram)
            ]
        chosen = {name: value for name, hat in hats.items() if (value := value_of(page, hat)) is not None}
        others = [
            (
                {
                    x.text: evaluate(hats[x], page.context, {hats[name].text: v.plus(chosen[name], step)})
                    for x in chosen
                },
                why,
            )
            for name, step, why in moves
            if name in chosen
        ]
        page.fix({hats[name].text: value for name, value in chosen.items()})
        show_values(page, [spread.scatter for spread in work.spreads], first or bool(moves))
        regular = {write(gram) for each in work.equations for gram in each.grams if moves}
        values = {text: value for text, value in page.context.values.items() if Name(text) not in regular}
    work = replace(work, chosen={name.text: value for name, value in chosen.items()}, others=tuple(others))
    return replace(work.with_values(values), is_fitted=True)


@rule
def _null_vectors(matrix: Value) -> list[Matrix]:
    return null_space(as_matrix(matrix))


def _regularise(work: Work, equation: NormalEquation, gram: Expression) -> list[tuple[Value, Sentence]]:
    """The steps by which a singular equation leaves its unknown free to move.

    If the columns of V span the null space of G, the inverse of G + VVᵀ gives one solution of Gx = h. So G is given
    that value, and the derived formulas go through as they are.
    """
    page, matrix, scalar = work.page, write(gram), gram.shape == SCALAR
    if (value := value_of(page, matrix)) is None or not is_singular(value):
        return []
    basis = _null_vectors(value)
    reason = sentence("linear.collinear", gram=matrix, scalar=scalar)
    page.say(reason.key, **reason.slots)
    if scalar or not is_small(basis[0]):
        page.checked(equal(matrix * numeral(basis[0]), ZERO_ARRAY))
    else:
        page.say("linear.null_vector")
        page.show(equal(matrix * numeral(basis[0]), ZERO_ARRAY))
    page.say("linear.any_solution", unknown=equation.unknown, scalar=scalar)
    page.paragraph()
    regular = v.total([as_matrix(value), *(v.times(vector, vector.transposed()) for vector in basis)])
    page.let(matrix, numeral(v.scalar(regular) if scalar else regular))
    rows, columns = (v.integer(page.value(size)) for size in equation.form.unknown.shape)
    on_right = gram == equation.grams[-1] and not equation.form.right.is_isotropic

    def step(vector: Matrix) -> Value:
        entries = ([vector.entries[0 if scalar else j if on_right else i] for j in range(columns)] for i in range(rows))
        return v.scalar(Matrix.of(entries)) if equation.form.unknown.shape == SCALAR else Matrix.of(entries)

    return [(step(vector), reason) for vector in basis]


def _alternate(work: Work) -> Mapping[str, Value]:
    """Applies the two sets of formulas in turn, from unit spreads. No round lowers the function."""
    page, claim = work.page, work.claim
    page.section("data", sentence("linear.data_heading"))
    units = {s.unknown: v.ScaledIdentity(Fraction(1)).sized(v.integer(page.value(s.rows))) for s in work.spreads}
    at: dict[Name, Value] = {name: v.scalar(unit) if unit.shape == (1, 1) else unit for name, unit in units.items()}
    order = [*(each.unknown for each in reversed(work.equations)), *units]
    texts = {each.text for name in order for each in (name, claim.hats[name])}
    show_values(page, [n for n in work.workings.quantities if not page.context.dependencies(n) & texts], first=True)
    with suppress(Undefined):
        for _ in range(MAX_ROUNDS):
            before = dict(at)
            for name in order:
                if isinstance(equation := claim.estimates[name].formula, Relation):
                    point = {each.text: value for x, value in at.items() for each in (x, claim.hats[x])}
                    at[name] = rounded_off(evaluate(equation.sides[1], page.context.fix(point)))
            if all(name in before and _is_settled(before[name], value) for name, value in at.items()):
                page.say("linear.alternate")
                page.paragraph()
                return {name.text: value for name, value in at.items()}
    raise Undecided(sentence("linear.no_convergence"))


def _is_settled(before: Value, after: Value) -> bool:
    """A covariance that is collapsing has not settled, so its determinant must have stopped moving too."""
    old, new = as_matrix(before), as_matrix(after)
    if new.shape[0] == new.shape[1]:
        volume = determinant(new)
        if abs(v.minus(determinant(old), volume)) > 1e-9 * abs(v.real(volume)):
            return False
    return bool(max(map(abs, v.minus(old, new).entries)) <= SETTLED * v.real(max(map(abs, new.entries))))
