"""Data put into the derived formulas, exactly, and what the formulas cannot give when the data are degenerate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from ...algebra.matrices.expression import SCALAR, Expression
from ...algebra.matrices.nullspace import null_space
from ...algebra.matrices.writing import write
from ...calculus.values import is_singular, is_small, reported, rounded_off, show_values, state_values, value_of
from ...density.squares import effects
from ...derivation import Result, Sentence, sentence
from ...formula import values as v
from ...formula.evaluate import evaluate
from ...formula.matrices import as_matrix, determinant
from ...formula.numerals import numeral
from ...formula.tree import ZERO_ARRAY, Name, equal, substitute
from ...formula.values import Matrix, Undefined, Value
from ...kernel.facts import Undecided
from ...narrate.page import Page
from ...rules import NoMatch
from .fit import Fit
from .means import Stage

MAX_ROUNDS = 400
SETTLED = 1e-13


@dataclass(frozen=True)
class Freedom:
    """The unknown's equation still holds when `step` is added to its solution."""

    unknown: Name
    step: Matrix
    reason: Sentence


def general_results(fit: Fit) -> dict[Name, Result]:
    dependencies, hats = (
        fit.workings.page.context.dependencies,
        {n: n.accented("hat") for n in fit.likelihood.parameters},
    )
    dropped = [stage.unknown for stage in fit.stages if not stage.form.left.terms]
    results = {}
    for name, formula in fit.estimates.items():
        free = [unknown for unknown in dropped if hats[unknown].text in dependencies(name.accented("hat"))]
        if free and not _is_spread(fit, name):
            reason = sentence("linear.unidentified", unknown=free[0])
            results[name] = Result("not unique" if name in hats else "undecided", reason=reason)
        elif fit.coupled:
            equation = equal(name.accented("hat"), substitute(fit.written_out(formula), hats))
            results[name] = Result("numeric", equation, maximum="unproved")
        else:
            results[name] = Result("closed", formula, maximum="global", conditions=fit.conditions)
    return results


def _is_spread(fit: Fit, name: Name) -> bool:
    """Or a function of the spreads alone."""
    means = {stage.unknown.accented("hat") for stage in fit.stages}
    is_derived = name not in fit.likelihood.parameters
    return not means & set(fit.estimates[name].walk() if is_derived else [name.accented("hat")])


def fit_numbers(fit: Fit) -> dict[Name, Result]:
    """With the data fixed on the page, displays the statistics. The page keeps the exact values of the estimates."""
    page, results = fit.workings.page, general_results(fit)
    conditions = fit.conditions
    page.context = replace(page.context, assumptions=tuple(a for a in page.context.assumptions if a not in conditions))
    try:
        if fit.coupled:
            _alternate(page, fit)
        else:
            results |= _work_through(page, fit, results)
        values = {name: value_of(page, name.accented("hat")) for name in results if results[name].formula}
    except Undefined:
        raise Undecided(sentence("linear.undefined")) from None
    for name, value in values.items():
        if value is not None:
            page.fix({name.accented("hat").text: value})
            results[name] = replace(
                results[name], value=reported(value, fit.workings.symbol(name.accented("hat")).shape)
            )
    return results


def _work_through(page: Page, fit: Fit, general: Mapping[Name, Result]) -> dict[Name, Result]:
    """Returns the results that these data overturn."""
    hats = {name.accented("hat") for name in fit.estimates}
    sums = [name for name in fit.workings.quantities if name not in hats]
    freedoms, first, shown = [], True, frozenset[str]()
    for stage in (stage for stage in fit.stages if stage.form.left.terms):
        needed = page.context.dependencies(write(stage.form.root))
        first &= not show_values(page, [n for n in sums if n.text in needed - shown], first)
        shown |= needed
        freedoms += [freedom for gram in stage.grams for freedom in _regularise(fit, stage, gram)]
    overturned = {name: result for name, result in general.items() if not result.formula}
    overturned |= _ambiguous(fit, freedoms)
    means = {hat: value_of(page, hat) for hat in (stage.unknown.accented("hat") for stage in fit.stages)}
    page.fix({hat.text: value for hat, value in means.items() if value is not None})
    show_values(page, [spread.scatter for spread in fit.spreads], first or bool(freedoms))
    for spread in fit.spreads:
        if (scatter := value_of(page, spread.scatter)) is not None and is_singular(scatter):
            reason = sentence("linear.no_maximum", scatter=spread.scatter, scalar=spread.is_scalar)
            page.checked(equal(spread.condition.sides[0], 0))
            page.say(reason.key, **reason.slots)
            fitted = [stage.unknown.accented("hat") for stage in fit.stages if stage.unknown not in overturned]
            if fitted:
                page.say("linear.for_fixed", unknown=spread.unknown)
                state_values(page, fitted)
            return dict.fromkeys(fit.estimates, Result("none", reason=reason)) | overturned
    return overturned


def _regularise(fit: Fit, stage: Stage, gram: Expression) -> list[Freedom]:
    """The directions in which a singular equation leaves its unknown free.

    If the columns of V span the null space of G, the inverse of G + VVᵀ gives one solution of Gx = h. So G is given
    that value, and the derived formulas go through as they are.
    """
    page, matrix, scalar = fit.workings.page, write(gram), gram.shape == SCALAR
    if (value := value_of(page, matrix)) is None or not is_singular(value):
        return []
    basis = null_space(as_matrix(value))
    reason = sentence("linear.collinear", gram=matrix, scalar=scalar)
    page.say(reason.key, **reason.slots)
    if scalar or not is_small(basis[0]):
        page.checked(equal(matrix * numeral(basis[0]), ZERO_ARRAY))
    else:
        page.say("linear.null_vector")
        page.show(equal(matrix * numeral(basis[0]), ZERO_ARRAY))
    page.say("linear.any_solution", unknown=stage.unknown, scalar=scalar)
    page.paragraph()
    regular = v.total([as_matrix(value), *(v.times(vector, vector.transposed()) for vector in basis)])
    page.let(matrix, numeral(v.scalar(regular) if scalar else regular))
    rows, columns = (v.integer(page.value(size)) for size in stage.form.unknown.shape)
    on_right = gram == stage.grams[-1] and not stage.form.right.is_isotropic

    def step(vector: Matrix) -> Matrix:
        return Matrix.of(
            [vector.entries[0 if scalar else j if on_right else i] for j in range(columns)] for i in range(rows)
        )

    return [Freedom(stage.unknown, step(vector), reason) for vector in basis]


def _ambiguous(fit: Fit, freedoms: Iterable[Freedom]) -> Iterator[tuple[Name, Result]]:
    """The estimates that move in one of the free directions. The spreads do not, since the residuals do not."""
    page, moved = fit.workings.page, set()
    for freedom in freedoms:
        hat = freedom.unknown.accented("hat")
        there = {hat.text: v.plus(page.value(hat), freedom.step)}
        for name in fit.estimates:
            other = name.accented("hat")
            if name in moved or hat.text not in page.context.dependencies(other) or _is_spread(fit, name):
                continue
            if v.flattened([evaluate(other, page.context, there)]) != v.flattened([page.value(other)]):
                moved.add(name)
                yield name, Result("not unique", reason=freedom.reason)
            elif name not in fit.likelihood.parameters and not _is_affine(fit, name):
                yield name, Result("undecided", reason=freedom.reason)


def _is_affine(fit: Fit, name: Name) -> bool:
    """In the means' estimates, so that what one step leaves unchanged is unchanged along the whole line."""
    hats = [fit.workings.symbol(stage.unknown.accented("hat")) for stage in fit.stages]
    with suppress(NoMatch):
        effects(fit.workings.read(fit.estimates[name]), hats)
        return True
    return False


def _alternate(page: Page, fit: Fit) -> None:
    """Applies the two sets of formulas in turn, from unit spreads. No round lowers the likelihood."""
    means, spreads = [stage.unknown for stage in fit.stages], [spread.unknown for spread in fit.spreads]
    units = {s.unknown.text: v.ScaledIdentity(Fraction(1)).sized(v.integer(page.value(s.rows))) for s in fit.spreads}
    at: dict[str, Value] = {name: v.scalar(unit) if unit.shape == (1, 1) else unit for name, unit in units.items()}
    unknowns = {name.text for name in (*means, *spreads)}
    show_values(page, [n for n in fit.workings.quantities if not page.context.dependencies(n) & unknowns], first=True)
    with suppress(Undefined):
        for _ in range(MAX_ROUNDS):
            before = dict(at)
            for group in (means, spreads):
                point = page.context.fix(at)
                at |= {name.text: rounded_off(evaluate(name.accented("hat"), point)) for name in group}
            if all(name in before and _is_settled(before[name], value) for name, value in at.items()):
                page.fix(at)
                page.say("linear.alternate")
                page.paragraph()
                return
    raise Undecided(sentence("linear.no_convergence"))


def _is_settled(before: Value, after: Value) -> bool:
    """A covariance that is collapsing has not settled, so its determinant must have stopped moving too."""
    old, new = as_matrix(before), as_matrix(after)
    if new.shape[0] == new.shape[1] and abs(v.minus(determinant(old), determinant(new))) > 1e-9 * abs(
        v.real(determinant(new))
    ):
        return False
    return bool(max(map(abs, v.minus(old, new).entries)) <= SETTLED * v.real(max(map(abs, new.entries))))
