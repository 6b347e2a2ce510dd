"""Data put into the derived formulas, exactly, and what the formulas cannot give when the data are degenerate."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...algebra.matrices.nullspace import null_space
from ...algebra.matrices.writing import write
from ...derivation import Result, Sentence, sentence
from ...formula import values as v
from ...formula.evaluate import evaluate
from ...formula.matrices import as_matrix, determinant
from ...formula.numerals import numeral
from ...formula.tree import ZERO_ARRAY, Formula, Name, equal
from ...formula.values import Matrix, Undefined, Value
from ..page import Page, Undecided
from .data import reported, rounded_off, show_values, value_of
from .fit import Fit
from .means import Stage

MAX_ROUNDS = 400
SETTLED = 1e-13


def general_results(fit: Fit) -> dict[Name, Result]:
    dependencies = fit.workings.page.context.dependencies
    loose = {stage.unknown.accented("hat").text: stage.unknown for stage in fit.stages if not stage.form.left.terms}
    results = {}
    for name, formula in fit.estimates.items():
        if free := [unknown for hat, unknown in loose.items() if hat in dependencies(name.accented("hat"))]:
            results[name] = Result("not unique", reason=sentence("linear.unidentified", unknown=free[0]))
        elif fit.coupled:
            results[name] = Result("numeric", equal(name.accented("hat"), formula), maximum="unproved")
        else:
            results[name] = Result("closed", formula, maximum="global", conditions=fit.conditions)
    return results


def fit_numbers(page: Page, fit: Fit, values: Mapping[str, Value]) -> dict[Name, Result]:
    """Displays the statistics and the estimates for these data. The page keeps their exact values."""
    results = general_results(fit)
    page.fix(values)
    if fit.coupled:
        _alternate(page, fit)
    else:
        results |= _work_through(page, fit, results)
    for name, result in results.items():
        if result.status in ("closed", "numeric") and (value := value_of(page, name.accented("hat"))) is not None:
            results[name] = replace(result, value=reported(value, fit.workings.symbol(name.accented("hat")).shape))
    return results


def _work_through(page: Page, fit: Fit, general: Mapping[Name, Result]) -> dict[Name, Result]:
    """Returns the results that these data overturn."""
    hats = {name.accented("hat"): name for name in fit.estimates}
    sums = [name for name in fit.workings.quantities if name not in hats]
    directions: list[tuple[Stage, Matrix, Sentence]] = []
    scatters = [spread.scatter for spread in fit.spreads]
    for stage in fit.stages:
        needed = page.context.dependencies(write(stage.form.root))
        show_values(page, [name for name in sums if name.text in needed and name.text not in page.context.values])
        directions += _regularise(page, stage)
    overturned = _ambiguous(page, fit, directions)
    show_values(page, scatters)
    for spread in fit.spreads:
        if (scatter := value_of(page, spread.scatter)) is not None and determinant(scatter) == 0:
            reason = sentence("linear.no_maximum", scatter=spread.scatter, scalar=spread.is_scalar)
            page.checked(equal(spread.condition.sides[0], 0))
            page.say(reason.key, **reason.slots)
            for hat, name in hats.items():
                if spread.unknown.accented("hat").text in page.context.dependencies(hat):
                    overturned[name] = Result("none", reason=reason)
                elif name not in overturned:
                    overturned[name] = replace(general[name], maximum=None, reason=sentence("linear.for_fixed", unknown=spread.unknown))
    page.paragraph()
    return overturned


def _regularise(page: Page, stage: Stage) -> list[tuple[Stage, Matrix, Sentence]]:
    """The directions in which a singular equation leaves its unknown free.

    If the columns of V span the null space of G, the inverse of G + VVᵀ gives one solution of Gx = h. So G is given
    that value, and the derived formulas go through as they are.
    """
    if stage.gram is None or (value := value_of(page, gram := write(stage.gram))) is None:
        return []
    value = as_matrix(value)
    basis = null_space(value)
    if not basis:
        return []
    reason = sentence("linear.collinear", gram=gram, unknown=stage.unknown, scalar=value.shape == (1, 1))
    page.say(reason.key, **reason.slots)
    page.show(equal(gram, 0) if value.shape == (1, 1) else equal(gram * numeral(basis[0]), ZERO_ARRAY))
    page.say("linear.any_solution", unknown=stage.unknown, scalar=value.shape == (1, 1))
    regular = v.total([value, *(v.times(vector, vector.transposed()) for vector in basis)])
    page.let(gram, numeral(regular))
    page.context = replace(page.context, assumptions=tuple(a for a in page.context.assumptions if a not in stage.conditions))
    return [(stage, vector, reason) for vector in basis]


def _ambiguous(page: Page, fit: Fit, directions: Iterable[tuple[Stage, Matrix, Sentence]]) -> dict[Name, Result]:
    """The estimates that move with one of the free directions. The spreads do not, since the residuals do not."""
    found = {}
    linear = {stage.unknown for stage in fit.stages}
    for stage, vector, reason in directions:
        hat = stage.unknown.accented("hat")
        here = as_matrix(page.value(hat))
        on_left = stage.gram == stage.form.left
        ones = Matrix.of([[Fraction(1)] * here.shape[on_left]])
        step = v.times(vector, ones) if on_left else v.times(ones.transposed(), vector.transposed())
        there = {hat.text: v.plus(page.value(hat), step)}
        for name in fit.estimates:
            other = name.accented("hat")
            if hat.text not in page.context.dependencies(other) or any(s.unknown == name for s in fit.spreads):
                continue
            if v.flattened([evaluate(other, page.context, there)]) != v.flattened([page.value(other)]):
                found[name] = Result("not unique", reason=reason)
            elif name not in linear:
                found.setdefault(name, Result("undecided", reason=reason))
    return found


def _alternate(page: Page, fit: Fit) -> None:
    """Applies the two sets of formulas in turn, from unit spreads. No round lowers the likelihood."""
    context = page.context
    means, spreads = [stage.unknown for stage in fit.stages], [spread.unknown for spread in fit.spreads]
    sizes = {name: fit.workings.symbol(name).shape[0] for name in spreads}
    at = {name.text: v.ScaledIdentity(Fraction(1)).sized(v.integer(page.value(size))) for name, size in sizes.items()}
    at = {name: v.scalar(value) if value.shape == (1, 1) else value for name, value in at.items()}
    with suppress(Undefined):
        for _ in range(MAX_ROUNDS):
            before = v.flattened(list(at.values()))
            for group in (means, spreads):
                point = context.fix(at)
                at |= {name.text: rounded_off(evaluate(name.accented("hat"), point)) for name in group}
            after = v.flattened(list(at.values()))
            if len(before) == len(after) and all(abs(a - b) <= SETTLED * max(map(abs, after)) for a, b in zip(after, before)):
                page.fix(at)
                page.say("linear.alternate")
                page.paragraph()
                return
    raise Undecided(sentence("linear.no_convergence"))
