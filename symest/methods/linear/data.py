"""Values on the page: putting the data in, and showing what the definitions then come to."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...algebra.matrices.expression import ONE, SCALAR, Shape
from ...errors import ModelError
from ...formula import values as v
from ...formula.matrices import as_matrix
from ...formula.numerals import numeral, stated
from ...formula.tree import Fold, Formula, Index, Name, free_names, number, substitute
from ...formula.values import Matrix, Unevaluable, Value
from ...model.problem import Problem
from ..page import Page
from .workings import Workings

MAX_SHOWN = 25  # entries of a vector or matrix that is displayed
MAX_BESIDE = 3  # columns of numbers in one display


def without_single_index(page: Page, problem: Problem) -> Problem:
    """The same problem with y for y_1, in each sample that is a single observation."""
    sizes = {sample.size for sample in problem.samples if problem.values.get(sample.size.text) == 1 == sample.first}
    single = {text: old for text, old in problem.variables.items() if old.length and old.length[0] in sizes}
    names = {old.name[sample.index]: old.name for old in single.values() for sample in problem.samples}

    def bare(formula: Formula) -> Formula:
        return substitute(formula, names)

    samples = []
    for sample in problem.samples:
        old = sample.distribution
        standard = {key: bare(argument) for key, argument in old.standard.items()}
        new = replace(old, variates=tuple(map(bare, old.variates)), density=old.density and bare(old.density), standard=standard)
        if sample.size in sizes and any(sample.index.text in free_names(part) for part in standard.values()):
            return problem
        samples.append(replace(sample, distribution=new))
    variables = {text: replace(old, length=()) for text, old in single.items()}
    page.declare(*variables.values())
    values = {text: value[0] if text in single else value for text, value in problem.values.items()}
    return replace(problem, variables={**problem.variables, **variables}, samples=tuple(samples), values=values)


def put_in(page: Page, problem: Problem, needed: Iterable[Formula]) -> None:
    """Fixes the data. If they are given as summaries, these must be enough for what is `needed`."""
    page.fix(problem.values)
    for summary, value in problem.summaries.items():
        page.let(summary, numeral(value))
    absent = {name.text for name in problem.named("observed")} - set(problem.values)
    for formula in needed if problem.summaries else ():
        for part in page.context.unfolded(formula):
            if isinstance(part, Fold) and part not in problem.summaries and (missing := free_names(part) & absent):
                name = min(missing)
                wanted = f"sum({name})" if isinstance(part.body, Index) else f"the sums of products of {name}"
                raise ModelError(
                    f"the summaries are not enough: the answer also depends on {wanted}; "
                    f"give the data themselves, as in {name} = [[...], [...]]"
                )


def value_of(page: Page, formula: Formula) -> Value | None:
    """None if it holds a known name that was given no value."""
    try:
        return page.value(formula)
    except Unevaluable:
        return None


def is_small(value: Value) -> bool:
    return len(v.flattened(value)) <= MAX_SHOWN


def show_values(page: Page, names: Iterable[Name]) -> None:
    """Works out each name from its definition, displays those that are small enough, and fixes them on the page."""
    row: dict[Name, Value] = {}

    def flush() -> None:
        if row:
            page.say("linear.values", names=tuple(row))
            page.show(*(stated(name, value) for name, value in row.items()))
            page.fix({name.text: value for name, value in row.items()})
            row.clear()

    for name in names:
        if (value := value_of(page, name)) is None:
            continue
        if not is_small(value):
            page.fix({name.text: value})
            continue
        if sum(as_matrix(shown).shape[1] for shown in (*row.values(), value)) > MAX_BESIDE:
            flush()
        row[name] = value
    flush()


def state_value(page: Page, head: Formula) -> None:
    """Displays a result's value, after a sentence that announces it."""
    value = page.value(head)
    if is_small(value):
        page.show(stated(head, value))
    else:
        rows, columns = value.shape
        page.say("linear.too_large", rows=number(rows), columns=number(columns))
        page.paragraph()


def rounded_off(value: Value) -> Value:
    """In floating point, since a recursion on exact fractions lengthens them at every step."""
    return value.map(v.real) if isinstance(value, Matrix) else v.real(value)


def positions(workings: Workings, names: Iterable[Name]) -> dict[Name, range]:
    """Where each unknown lies in the vector that stacks them."""
    found, start = {}, 0
    for name in names:
        found[name] = range(start, start + v.integer(workings.page.value(workings.symbol(name).shape[0])))
        start = found[name].stop
    return found


def part(value: Value, rows: range, columns: range) -> Matrix:
    return Matrix.of([as_matrix(value).rows[i][j] for j in columns] for i in rows)


def reported(value: Value, shape: Shape) -> Any:
    """In floats, nested as the shape says even where a dimension turns out to be 1."""
    matrix = as_matrix(value)
    return v.plain(v.scalar(matrix) if shape == SCALAR else matrix.entries if shape[1] == ONE else matrix.rows)
