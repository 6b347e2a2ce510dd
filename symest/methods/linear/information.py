"""Fisher information, the Cramér-Rao bound and standard errors, for the unknowns that are numbers or vectors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR, Expression, zero
from ...algebra.matrices.lemmas import log_det_minus_trace
from ...algebra.matrices.operations import held, inverse, log_det, substitute, total
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.evaluate import evaluate
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name, equal
from ...formula.values import Undefined
from ...model.problem import Problem
from ..page import Undecided
from .covariances import Spread
from .data import MAX_SHOWN, entries_of, part, positions, reported, value_of
from .fit import Fit, fitted_count, freedom
from .gaussian import HALF
from .generalised import Regression
from .likelihood import is_conditional
from .square import coefficients, in_blocks
from .statistics import Statistics
from .workings import Workings, kind

Blocks = Mapping[tuple[Name, Name], Expression]


def _require_fixed_design(problem: Problem) -> None:
    if any(is_conditional(sample, problem) for sample in problem.samples):
        raise Undecided(sentence("information.random_design"))


def normal_information(fit: Fit, problem: Problem) -> Blocks:
    workings, page, likelihood = fit.workings, fit.workings.page, fit.likelihood
    page.section("fisher", sentence("information.heading"))
    _require_fixed_design(problem)
    means = [stage.unknown for stage in fit.stages]
    if any(kind(stage.form.unknown.shape) == "matrix" for stage in fit.stages):
        raise Undecided(sentence("information.matrix"))
    statistics = Statistics(workings)
    found, _ = coefficients(statistics, likelihood.gaussians, list(map(workings.symbol, means)))
    statistics.introduce()
    blocks = {(row, column): block for row, line in zip(means, found) for column, block in zip(means, line)}
    for k, row in enumerate(means):
        for column in means[k:]:
            page.say("information.mean_block", first=(row, column) == (means[0], means[0]))
            second = t.Derivative(likelihood.head, (row, column), "partial")
            block = blocks[row, column]
            page.show(equal(-second, write(block.T if kind(block.shape) == "matrix" and not row.bold else block)))
    for spread in fit.spreads:
        if spread.is_scalar:
            blocks[spread.unknown, spread.unknown] = _variance_information(fit, spread)
    if means and fit.spreads:
        page.say("information.orthogonal", spreads=tuple(spread.unknown for spread in fit.spreads))
    return blocks


def _variance_information(fit: Fit, spread: Spread) -> Expression:
    workings, page = fit.workings, fit.workings.page
    unknown, variance = workings.symbol(spread.unknown), workings.factor(spread.unknown)
    name = workings.name(log_det_minus_trace(fit.likelihood.body, unknown).scatter, "R", "G", "T")
    terms = (spread.count * log_det(variance) + inverse(variance) * workings.factor(name)) * -HALF
    second = -gradient(gradient(terms, unknown), unknown)
    page.say("information.variance_block", unknown=spread.unknown, squares=workings.definition(name))
    page.show(equal(-t.Derivative(fit.likelihood.head, (spread.unknown,) * 2, "partial"), write(second)))
    expected = substitute(second, {name: spread.count * variance})
    page.say("information.expected_squares", squares=name, mean=write(spread.count * variance), expected=write(expected))
    return expected


def regression_information(workings: Workings, problem: Problem, found: Regression) -> Blocks:
    workings.page.section("fisher", sentence("information.heading"))
    _require_fixed_design(problem)
    weight = -found.of_rows(found.row.curvature)
    if problem.samples[0].names[0].text in weight.names:
        raise Undecided(sentence("information.random_hessian"))
    workings.page.say("information.fixed_hessian")
    columns = found.columns.items()
    return {(row, column): total(weight * a * b.T, found.span) for row, a in columns for column, b in columns}


def report_information(workings: Workings, problem: Problem, blocks: Blocks) -> None:
    """The blocks that are left out are zero."""
    page = workings.page
    names = sorted({name for name, _ in blocks}, key=lambda name: (name.text.lower(), name.text))
    if not names:
        raise Undecided(sentence("information.matrix"))
    sizes = {name: workings.symbol(name).shape[0] for name in names}
    table = [[blocks.get((row, column), zero((sizes[row], sizes[column]))) for column in names] for row in names]
    matrix = page.fresh("cal:I")
    page.say("information.matrix_of", names=tuple(names))
    page.define(matrix, in_blocks(table))
    results = {"fisher": Result("closed", in_blocks(table))} if set(names) == set(problem.parameters) else {}
    for name in set(names) & set(problem.parameters):
        alone = not any(block.terms for (row, column), block in blocks.items() if row == name != column)
        bound = write(inverse(blocks[name, name])) if alone else t.Index(t.Group(matrix**-1), (name, name))
        results[f"crlb.{name.text}"] = Result("closed", bound)
    page.section("result", sentence("page.result"))
    page.say("information.bound", inverse=matrix**-1, names=tuple(names))
    page.paragraph()
    page.results |= dict(sorted(results.items()))


def report_errors(workings: Workings, problem: Problem, blocks: Blocks) -> None:
    """With the data and the estimates fixed on the page: the inverse of the information there."""
    page = workings.page
    names = sorted({name for name, _ in blocks}, key=lambda name: (name.text.lower(), name.text))
