"""What is reported of a regression with no closed form: its equation, and with data the solution or why there is none."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ...algebra.matrices.expression import zero
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.numerals import numeral
from ...formula.tree import Name, call, chain, equal
from ...formula.values import Matrix, Unevaluable
from ...model.problem import Problem
from ..page import Undecided
from .data import is_small, part, positions, put_in, reported, state_value
from .generalised import Regression
from .workings import Workings


def solve(workings: Workings, problem: Problem, found: Regression, goal: str) -> dict[Name, Result]:
    """`goal` is `mle` or `map`. Leaves the page with the data, and the values of the estimates, fixed."""
    page = workings.page
    equation = equal(write(found.slope(workings)), write(zero(found.design.shape)))
    general = Result("numeric", equation, maximum="global" if found.is_concave else "unproved")
    results = dict.fromkeys(problem.parameters, general)
    page.section("result", sentence("page.result"))
    page.say("regression.result", goal=goal, concave=found.is_concave, eta=workings.definition(found.eta))
    page.given(equation)
    if problem.has_data:
        page.section("data", sentence("regression.solution_heading"))
        put_in(page, problem, [equation])
        results = _with_data(workings, problem, found, general)
    page.results |= {f"{goal}.{name.text}": result for name, result in results.items()}
    page.section("result", sentence("page.result"))
    state_results(workings, results)
    return results


def _with_data(workings: Workings, problem: Problem, found: Regression, general: Result) -> dict[Name, Result]:
    from .newton import climb, free_directions, rising_direction, rows_of  # NumPy is slow to import

    page, names = workings.page, problem.parameters
    try:
        rows = rows_of(page, found)
        free = free_directions(rows)
        peak, doubtful = climb(rows, len(free)) or (None, True)
    except Unevaluable:  # a known name has no value
        return dict.fromkeys(names, general)
    if doubtful and (direction := rising_direction(rows)):
        return dict.fromkeys(names, _no_maximum(workings, found, direction))
    if peak is None:
        raise Undecided(sentence("regression.no_convergence"))
    solution = _stationary(workings, found, peak)
    if free:
        page.say("regression.collinear", design=write(found.design), u=numeral(free[0].entries))
    results = {}
    for name, places in positions(workings, names).items():
        shape, value = workings.symbol(name).shape, part(solution, places, range(1))
        page.fix({name.accented("hat").text: v.scalar(value) if value.shape == (1, 1) else value})
        results[name] = replace(general, value=reported(value, shape), maximum="global" if found.is_concave else "local")
        if any(vector.entries[k] for vector in free for k in places):
            results[name] = Result("not unique", reason=sentence("regression.not_unique"))
    return results


def _stationary(workings: Workings, found: Regression, peak: Any) -> Matrix:
    """Shows the point that was reached, and judges that the derived gradient is all but zero there."""
    page, hat = workings.page, found.unknown.accented("hat")
    solution = Matrix.vector(v.precision.mp.mpf(float(x)) for x in peak)
    page.fix({hat.text: solution if hat.bold else v.scalar(solution)})
    slope = t.At(write(found.slope(workings)), found.unknown, hat)
    size = call("norm" if hat.bold else "abs", slope)
    bound = t.number(10) ** max(-8, math.floor(math.log10(float(page.value(size)) + 1e-300)) + 1)
    page.say("regression.newton", unknown=found.unknown, matrix=workings.quantities[-1], hat=hat)
    page.show(chain(size, "<", bound))
    return solution


def _no_maximum(workings: Workings, found: Regression, direction: Matrix) -> Result:
    page = workings.page
    u = workings.define(found.design.shape, numeral(direction if found.unknown.bold else v.scalar(direction)), "r", "s")
    page.say("regression.separable", u=u, design=write(found.design), eta=found.eta)
    slope = write(workings.factor(u).T * held(found.slope(workings)))
    page.show(chain(slope, ">", 0), beside=[workings.definition(u)] * is_small(direction))
    page.say("regression.never_level", head=found.head.function, u=u)
    return Result("none", reason=sentence("regression.no_maximum"))
