"""The three tests, and Wald's intervals, where parameters are arrays: in coordinates that the data's shapes fix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from typing import Any

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.matrices import as_matrix, determinant, inverse
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name
from ..formula.values import Matrix, Value, exact, flattened
from ..model.problem import Problem
from .answers import Answer
from .blocks import along, inner_product
from .bounds import entrywise, of_all_data
from .data import Data
from .facts import Fact, Hypotheses, theorem
from .information import Information
from .intervals import Quantile
from .limits import doubt_of, require_smooth
from .maxima import Maximum
from .standard import STANDARD_NORMAL, Standard
from .testing import gaps, restrictions, valued

ROUNDING = Fraction(1, 10**20)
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
    if any(len(each.shape) + len(each.length) > 1 for each in (problem.variables[name.text] for name in names)):
        return None
    context = problem.context.fix({**problem.values, **null.point})
    rows, elsewhere = (list(_differences(problem, names, context, power)) for power in (2, 3))
    pairs = zip(flattened(rows), flattened(elsewhere))
    is_linear = all(abs(a - b) <= ROUNDING * abs(a) for a, b in pairs)
    return len(_independent(list(zip(*rows)))) if is_linear and rows else None


def _differences(problem: Problem, names: Sequence[Name], context: Context, power: int) -> Iterator[list[Fraction]]:
    """How the gaps change with a step along each coordinate, from a point whose entries are powers."""
    variables = [problem.variables[name.text] for name in names]
    start = {x: [Fraction((j + 2) ** power) for j, _ in enumerate(flattened([context.values[x.text]]))] for x in names}

    def gaps_at(point: Mapping[Name, Sequence[Fraction]]) -> list[Fraction]:
        values = {
            x.name.text: (Matrix.vector if x.shape else tuple if x.length else min)(point[x.name]) for x in variables
        }
        return list(map(exact, flattened([evaluate(t.Listing(gaps(problem)), context, values)])))

    before = gaps_at(start)
    for name, variable in zip(names, variables):
        last = len(start[name]) - 1 if variable.structure == "simplex" else None  # it makes up the total
        for k in range(len(start[name]))[:last]:
            moved = [x + (j == k) - (j == last) for j, x in enumerate(start[name])]
            yield [b - a for a, b in zip(before, gaps_at({**start, name: moved}))]


def _independent(rows: Sequence[Sequence[Value]]) -> list[int]:
    """The places of the rows that are no combination of earlier ones, up to rounding: by Gram and Schmidt."""
    basis: dict[int, list[Fraction]] = {}
    for k, row in enumerate(rows):
        rest = whole = list(map(exact, row))
        for each in basis.values():
            share = _dot(rest, each) / _dot(each, each)
            rest = [a - share * b for a, b in zip(rest, each)]
        if _dot(rest, rest) > ROUNDING**2 * _dot(whole, whole):
            basis[k] = rest
    return list(basis)


def _dot(left: Sequence[Fraction], right: Sequence[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(left, right)), Fraction(0))


def _require_inside(given: Hypotheses, problem: Problem, maximum: Maximum) -> None:
    """A variance, a probability: no entry is at an end of its range."""
    require_smooth(given, problem)
    is_free = maximum.density and not maximum.density.ties
    given.require(is_free and all(x.text in maximum.point for x in problem.parameters), REFUSAL)
    for name in _on_edge(problem, maximum.point):
        given.require(False, sentence("test.on_edge", name=name))


def _on_edge(problem: Problem, point: Mapping[str, Value]) -> tuple[Name, ...]:
    data = Data(problem, problem.context, point)

    def is_on_edge(variable: Variable) -> bool:
        ends = [t.number(0)] if variable.structure == "simplex" else variable.range.formulas
        return any(x == data.value(end) for x in flattened([point[variable.name.text]]) for end in ends)

    return tuple(name for name in problem.parameters if is_on_edge(problem.variables[name.text]))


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
    rows = [row for gap in gaps(problem) for row in _slopes(gap, moves, context).rows]
    sizes, kept = flattened([evaluate(gap, context) for gap in gaps(problem)]), _independent(rows)
    jacobian = Matrix.of(rows[k] for k in kept)
    spread = as_matrix(reduce(v.times, (jacobian, covariance, jacobian.transposed())))
    value = _form(Matrix.vector(sizes[k] for k in kept), inverse(spread))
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


@theorem()
def wald_by_entries(
    given: Hypotheses, problem: Problem, maximum: Fact[Maximum], error: Fact[Answer], z: Fact[Quantile]
) -> Answer:
    """For each entry of a parameter, its estimate, give or take z times its standard error."""
    require_smooth(given, problem)
    (kind, _, text), claim, errors = error.claim.key.partition("."), maximum.claim, error.claim.result.value
    given.demand(kind == "standard_error", "it is the standard error")
    given.demand((z.claim.law, z.claim.level) == (STANDARD_NORMAL, (1 + problem.level) / 2), "z is the quantile")
    point = {x.text: claim.point.get(x.text, claim.estimates[x].value) for x in problem.parameters}
    is_solved = errors is not None and text in point and None not in point.values()
    given.require(is_solved and not claim.region, sentence("interval.arrays"))
    key = f"wald_interval.{text}"
    if edge := _on_edge(problem, point):
        return Answer(key, Result("none", reason=sentence("limit.on_edge", names=edge)))
    reach = float(v.real(evaluate(z.claim.meaning or z.claim.formula, given.context)))

    def ends(side: int) -> Value:
        centres = iter(flattened([point[text]]))
        return entrywise(lambda error: float(v.real(next(centres))) + side * reach * error, errors)

    return Answer(key, Result("numeric", interval=by_entries(ends(-1), ends(1)), maximum=doubt_of(claim)))


def by_entries(lows: Value, highs: Value) -> Any:
    """An interval for each entry, nested as the entries are."""

    def paired(low: Value, high: Value) -> list[Any]:
        return list(map(paired, low, high)) if isinstance(low, list) else [float(low), float(high)]

    return paired(lows, highs) if isinstance(lows, list) else tuple(paired(lows, highs))
