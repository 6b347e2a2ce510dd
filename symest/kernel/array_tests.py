"""The three tests where parameters are vectors or matrices, in coordinates that the data's shapes fix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.matrices import as_matrix, determinant, inverse, rank
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name
from ..formula.values import Matrix, Value, exact, flattened
from ..model.problem import Problem
from .answers import Answer
from .blocks import along, inner_product
from .bounds import of_all_data
from .data import Data
from .facts import Fact, Hypotheses, theorem
from .information import Information
from .limits import doubt_of, require_smooth
from .maxima import Maximum
from .standard import Standard
from .testing import gaps, restrictions, valued

ROUNDING = 1e-20
MAX_COORDINATES = 30
REFUSAL = sentence("test.arrays")
Direction = Mapping[Name, Formula]


def lost_dimensions(problem: Problem, null: Maximum) -> int | None:
    """The rank of linear equations in the entries of the parameters, whose shapes the data fix; otherwise None."""
    if any(name.text not in null.point for name in problem.parameters) or any(
        sign != "=" for _, sign, _ in restrictions(problem)
    ):
        return None
    names = [name for name in problem.parameters if any(name.text in t.free_names(gap) for gap in gaps(problem))]
    context, steps = problem.context.fix({**problem.values, **null.point}), []
    for name in names:
        variable, point = problem.variables[name.text], null.point[name.text]
        if len(variable.shape) + len(variable.length) > 1:
            return None
        entries, last = flattened([point]), len(flattened([point])) - 1
        for k in range(len(entries) - (variable.structure == "simplex")):
            step = [(j == k) - (j == last and variable.structure == "simplex") for j in range(len(entries))]
            moved = ([Fraction(j * j + 1) + size * each for j, each in enumerate(step)] for size in (0, 1, 2))
            shape = Matrix.vector if variable.shape else tuple if variable.length else min
            at = [flattened([evaluate(t.Listing(gaps(problem)), context, {name.text: shape(x)})]) for x in moved]
            steps.append([[exact(b) - exact(a) for a, b in zip(before, after)] for before, after in zip(at, at[1:])])
    is_linear = all(abs(a - b) < ROUNDING for first, second in steps for a, b in zip(first, second))
    rows = [[x.limit_denominator(10**6) for x in first] for first, _ in steps]
    return int(rank(Matrix.of(rows))) if is_linear and rows else None


def _require_inside(given: Hypotheses, problem: Problem, maximum: Maximum) -> None:
    """A variance, a probability: no entry is at an end of its range."""
    require_smooth(given, problem)
    is_free = maximum.density and not maximum.density.ties
    given.require(is_free and all(x.text in maximum.point for x in problem.parameters), REFUSAL)
    for name in problem.parameters:
        variable, entries = problem.variables[name.text], flattened([maximum.point[name.text]])
        ends = [t.number(0)] if variable.structure == "simplex" else variable.range.formulas
        is_on_edge = any(x == Data(problem, given.context).value(end) for x in entries for end in ends)
        given.require(not is_on_edge, sentence("test.on_edge", name=name))


def _axes(variable: Variable, value: Value) -> Iterator[Formula]:
    """The ways in which it is free to move: probabilities keep their total, and a covariance its symmetry."""
    rows, columns = as_matrix(value).shape

    def move(entries: Mapping[tuple[int, int], int]) -> Formula:
        matrix = Matrix.of([Fraction(entries.get((i, j), 0)) for j in range(columns)] for i in range(rows))
        return numeral(matrix if variable.shape else matrix.rows[0][0])

    if variable.structure == "simplex":
        yield from (move({(k, 0): 1, (rows - 1, 0): -1}) for k in range(rows - 1))
    elif variable.structure in ("symmetric", "positive definite"):
        yield from (move({(i, j): 1, (j, i): 1}) for i, j in combinations_with_replacement(range(rows), 2))
    else:
        yield from (move({place: 1}) for place in product(range(rows), range(columns)))


def _in_coordinates(
    given: Hypotheses, problem: Problem, maximum: Maximum, information: Fact[Information]
) -> tuple[Context, list[Direction], Matrix]:
    """The context at the maximiser, a direction for each coordinate, and the inverse of the information in those."""
    claim = of_all_data(given, problem, information)
    _require_inside(given, problem, maximum)
    variables, point = [problem.variables[name.text] for name in claim.parameters], maximum.point
    given.require(not any(each.length or each.structure == "diagonal" for each in variables), REFUSAL)
    context = replace(given.context, assumptions=()).fix({**problem.values, **point})
    still = {each.name: numeral(v.times(Fraction(0), point[each.name.text])) for each in variables}
    moves: list[Direction] = [{**still, x.name: axis} for x in variables for axis in _axes(x, point[x.name.text])]
    given.require(len(moves) <= MAX_COORDINATES, REFUSAL)

    def entry(j: int, k: int) -> Value:
        if claim.entry:  # of probabilities, whose coordinates are all but the last
            return evaluate(claim.formula, context, {x.text: Fraction(i + 1) for x, i in zip(claim.entry, (j, k))})
        return v.scalar(evaluate(inner_product(claim, moves[j], moves[k]), context))

    upper = {pair: entry(*pair) for pair in combinations_with_replacement(range(len(moves)), 2)}
    matrix = Matrix.of([upper[min(j, k), max(j, k)] for k in range(len(moves))] for j in range(len(moves)))
    given.require(determinant(matrix) != 0, sentence("limit.singular"))
    return context, moves, inverse(matrix)


def _slopes(formula: Formula, moves: Sequence[Direction], context: Context) -> Matrix:
    """A row for each entry of the formula, and a column for each direction."""
    return Matrix.of(flattened([evaluate(along(formula, move), context)]) for move in moves).transposed()


def _form(vector: Matrix, matrix: Matrix) -> Value:
    return v.scalar(reduce(v.times, (vector.transposed(), matrix, vector)))


@theorem(cited=False)
def wald_in_coordinates(
    given: Hypotheses, problem: Problem, free: Fact[Maximum], information: Fact[Information], head: Formula
) -> Answer:
    """gᵀ(G I⁻¹ Gᵀ)⁻¹g at the estimate, for the gaps g that are independent and their Jacobian G."""
    context, moves, covariance = _in_coordinates(given, problem, free.claim, information)
    rows, sizes = list[Sequence[Value]](), list[Value]()
    for gap in gaps(problem):
        for row, size in zip(_slopes(gap, moves, context).rows, flattened([evaluate(gap, context)]), strict=True):
            plain = [exact(each).limit_denominator(10**6) for each in row]
            if rank(Matrix.of([*rows, plain])) > len(rows):
                rows, sizes = [*rows, plain], [*sizes, size]
    jacobian = Matrix.of(rows)
    spread = as_matrix(reduce(v.times, (jacobian, covariance, jacobian.transposed())))
    value = _form(Matrix.vector(sizes), inverse(spread))
    return Answer("wald.statistic", Result("numeric", head, value=value, maximum=doubt_of(free.claim)))


@theorem(cited=False)
def score_in_coordinates(
    given: Hypotheses, problem: Problem, null: Fact[Maximum], information: Fact[Information], head: Formula
) -> Answer:
    """UᵀI⁻¹U at the best point of the null hypothesis, for the gradient U of the log-likelihood."""
    context, moves, covariance = _in_coordinates(given, problem, null.claim, information)
    value = _form(_slopes(null.claim.objective, moves, context).transposed(), covariance)
    return Answer("score_test.statistic", Result("numeric", head, value=value, maximum=doubt_of(null.claim)))


@theorem()
def wilks_by_dimension(
    given: Hypotheses, problem: Problem, statistic: Fact[Answer], free: Fact[Maximum], null: Fact[Maximum]
) -> Answer:
    """Each of the three tends to χ², with a degree of freedom for each dimension that is lost."""
    test, _, part = statistic.claim.key.partition(".")
    given.demand(part == "statistic" and statistic.premises[0] in (free, null), "it is taken at these maxima")
    _require_inside(given, problem, null.claim)
    freedom, value = lost_dimensions(problem, null.claim), statistic.claim.result.value
    given.require(freedom and value is not None, REFUSAL)
    assert freedom and value is not None
    law = Standard("ChiSquared", (t.number(freedom),))
    found = valued(given, problem, f"{test}.p_value", law.above(numeral(value)), free.claim, null.claim)
    return replace(found, result=replace(found.result, formula=law.above(statistic.claim.formula)))
