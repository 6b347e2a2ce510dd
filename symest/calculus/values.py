"""Values on the page: putting the data in, and showing what the definitions then come to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from ..algebra.matrices.expression import ONE, SCALAR, Shape
from ..algebra.matrices.nullspace import is_nearly_singular
from ..derivation import Phrase, sentence
from ..errors import ModelError
from ..formula import values as v
from ..formula.context import Context
from ..formula.evaluate import Evaluator, evaluate
from ..formula.matrices import as_matrix, determinant
from ..formula.numerals import numeral, stated
from ..formula.tree import Call, Fold, Formula, Index, Listing, Name, Number, Relation, free_names, number
from ..formula.values import Column, Matrix, Undefined, Unevaluable, Value
from ..kernel.averages import bracketed
from ..kernel.densities import entry
from ..kernel.facts import Undecided
from ..model.problem import Problem
from ..narrate.page import Page
from .workings import Workings

MAX_SHOWN = 25  # entries of a vector or matrix that is displayed
MAX_BESIDE = 4  # columns of numbers in one display
MAX_FRACTION = 100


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


def value_of(page: Page, formula: Formula, undefined: bool = False) -> Value | None:
    """None if it holds a name that was given no value; with `undefined`, also if it has no value for these data."""
    with suppress(Undefined if undefined else Unevaluable):
        return page.value(formula)
    return None


def failing(page: Page, conditions: Iterable[Relation]) -> tuple[Relation, ...]:
    """Those that the page's values show to be false."""
    decided = (condition for condition in conditions if value_of(page, Listing(condition.sides), True) is not None)
    return tuple(condition for condition in decided if not Evaluator(page.context).holds(condition, {}))


def is_singular(value: Value) -> bool:
    if determinant(value) != 0 and is_nearly_singular(as_matrix(value)):
        raise Undecided(sentence("linear.nearly_singular"))
    return bool(determinant(value) == 0)


def is_small(value: Value) -> bool:
    return len(v.flattened(value)) <= MAX_SHOWN


def show_values(page: Page, names: Iterable[Name], first: bool) -> bool:
    """Works out each name and fixes it on the page. Returns whether any was small enough to show."""
    rows: list[dict[Name, Value]] = []
    for name in names:
        if (value := value_of(page, name)) is None:
            continue
        page.fix({name.text: value})
        if is_small(value):
            if not rows or sum(as_matrix(shown).shape[1] for shown in (*rows[-1].values(), value)) > MAX_BESIDE:
                rows.append({})
            rows[-1][name] = value
    for row in rows:
        page.say("linear.values", names=tuple(row), first=first and row is rows[0])
        page.show(*(_stated(name, value) for name, value in row.items()))
    return bool(rows)


def state_values(page: Page, heads: Iterable[Formula]) -> None:
    """Displays the values of results, after a sentence that announces them."""
    values = {head: value for head in heads if (value := value_of(page, head)) is not None}
    if small := [_stated(head, value) for head, value in values.items() if is_small(value)]:
        page.show(*small)
    if large := tuple(head for head, value in values.items() if not is_small(value)):
        page.say("linear.too_large", names=large)
        page.paragraph()


def _stated(head: Formula, value: Value) -> Relation:
    """Fractions are worth their room only if they are short, and in an array only if the decimals are not exact."""
    relation = stated(head, value)
    if len(relation.sides) > 2:
        longest = max(max(abs(x.numerator), x.denominator) for x in v.flattened(value))
        if longest > MAX_FRACTION ** (1 + v.is_scalar(value)) or relation.signs[-1] == "=" and not v.is_scalar(value):
            return Relation((head, relation.sides[-1]), relation.signs[-1:])
    return relation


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


def tallied(context: Context, problem: Problem) -> Context:
    """With each count Σ 1[x_n = k] read from one table, which the data or their summaries give."""
    for head, body in context.definitions.items():
        match body:
            case Fold("sum", Call("indicator", (Relation((Index(Name(text), (n,)), Name() as k), ("=",)),)), index):
                whole = n == index and any(s.names[0].text == text and not s.lag for s in problem.samples)
                if isinstance(data := context.values.get(text), Column) and whole and data.denominator == 1:
                    counts = Counter(data.numerators)
                elif whole and data is None and problem.summaries:
                    counts = Counter(dict(enumerate(given_counts(problem, text), 1)))
                else:
                    continue
                table = Name(f"tally:{text}")
                if data is None:  # the counts also give the number of categories, and of observations
                    sizes = (problem.variables[text].range.high, problem.variables[text].length[0])
                    pairs = zip(sizes, (len(counts), sum(counts.values())))
                    context = context.fix({size.text: Fraction(x) for size, x in pairs if isinstance(size, Name)})
                context = context.define(head, table[k]).fix(
                    {table.text: lambda label, seen=counts: Fraction(seen[label])}
                )
    return context


def given_counts(problem: Problem, x: str) -> list[Fraction]:
    """From `count(x = 1) = 12` and its like. The sample size may stand in for one of them."""
    sample = next(sample for sample in problem.samples if sample.names[0].text == x)
    size, total, given = problem.variables[x].range.high, problem.values.get(sample.size.text), {}
    for summary, value in problem.summaries.items():
        match summary:
            case Fold("sum", Call("indicator", (Relation((_, Number(category)), ("=",)),))):
                given[int(category)] = value
            case _:
                raise ModelError(f"categorical data are summarised by counts alone; write `count({x} = 1) = ...`")
    known = size is not None and free_names(size) <= problem.values.keys()
    kinds = int(evaluate(size, problem.context.fix(problem.values))) if size and known else max(given)
    if kinds > len(given) + 1 or kinds > len(given) and total is None:
        missing = next(k for k in range(1, kinds + 1) if k not in given)
        raise ModelError(f"the summaries are not enough; add `count({x} = {missing}) = ...`")
    rest = Fraction(0) if total is None else total - sum(given.values())
    if rest < 0 or rest > 0 and kinds == len(given) or not any((rest, *given.values())):
        raise ModelError(f"the counts of `{x}` must add up to the sample size, which is positive; count every category")
    return [given.get(k, rest) for k in range(1, kinds + 1)]


def interval_rows(head: Formula, intervals: Any) -> list[list[Phrase]]:
    """A row for each interval, however they are nested."""
    if not isinstance(intervals[0], list):
        return [[head, bracketed(*intervals)]]
    return [row for k, each in enumerate(intervals, 1) for row in interval_rows(entry(head, number(k)), each)]
