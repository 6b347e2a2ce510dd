"""What is reported of a regression with no closed form: its equation, and its solution or why there is none."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from ...algebra.matrices.expression import SCALAR, scalar, zero
from ...algebra.matrices.operations import held, total
from ...algebra.matrices.writing import write
from ...calculus.values import is_small, part, positions, put_in, reported, value_of
from ...calculus.workings import Workings
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.context import Context
from ...formula.numerals import numeral
from ...formula.tree import Name, call, chain, equal
from ...formula.values import Matrix, Undefined, Unevaluable
from ...kernel.facts import Undecided
from ...model.problem import Problem
from .estimates import state_estimates
from .fit import by_invariance
from .generalised import Regression
from .means import by

if TYPE_CHECKING:
    from .newton import Peak

CONVERGED = 1e-6  # standard errors between the point that is reported and the solution


def solve(workings: Workings, problem: Problem, found: Regression, goal: str) -> dict[Name, Result]:
    """`goal` is `mle` or `map`. Leaves the page with the data, and the values of the estimates, fixed."""
    page, derived = workings.page, problem.derived if goal == "mle" else {}
    by_invariance(workings, derived, problem.parameters)
    equation = equal(write(found.slope(workings)), write(zero(found.design.shape)))
    general = Result("numeric", equation, maximum="global" if found.is_concave else "unproved")
    results = dict.fromkeys(problem.parameters, general)
    page.section("result", sentence("page.result"))
    page.say("regression.result", goal=goal, concave=found.is_concave, unknown=found.unknown)
    stack = [equal(found.unknown, t.Array(tuple((name,) for name in found.columns)))] * (len(found.columns) > 1)
    page.given(
        equation, workings.definition(found.eta), *stack, *(workings.definition(write(found.design)) for _ in stack)
    )
    if problem.has_data:
        page.section("data", sentence("regression.solution_heading"))
        results = _with_data(workings, problem, found, general)
    for name, formula in derived.items():
        results[name] = _derived(
            workings, name, [results[p] for p in problem.parameters if p.text in t.free_names(formula)]
        )
    page.results |= {f"{goal}.{name.text}": result for name, result in results.items()}
    page.section("result", sentence("page.result"))
    state_estimates(page, results, numerical=True)
    if any(result.maximum == "local" for result in results.values()):
        page.say("regression.local")
    return results


def _derived(workings: Workings, name: Name, sources: list[Result]) -> Result:
    hat = name.accented("hat")
    if lacking := next((source for source in sources if not source.formula), None):
        return lacking if lacking.status == "none" else replace(lacking, status="undecided")
    value = value_of(workings.page, hat, undefined=True)
    shown = None if value is None else reported(value, workings.symbol(hat).shape)
    return replace(sources[0], formula=workings.page.context.definitions[hat], value=shown)


def _with_data(workings: Workings, problem: Problem, found: Regression, general: Result) -> dict[Name, Result]:
    from .newton import Rows, free_directions, highest_peak, is_rising, rising_directions  # NumPy is slow to import

    page, names, before = workings.page, problem.parameters, workings.page.context
    put_in(page, problem, [found.head])
    try:
        rows = Rows(page, found)
        free = free_directions(rows)
        peak = highest_peak(rows, len(free)) if len(free) < rows.design.shape[1] else None
    except Unevaluable:  # a known name has no value
        return dict.fromkeys(names, general)
    except Undefined:
        raise Undecided(sentence("linear.undefined")) from None
    if len(free) == rows.design.shape[1]:
        return dict.fromkeys(names, Result("not unique", reason=sentence("regression.not_unique")))
    for direction in rising_directions(rows) if peak is None or peak.doubtful else ():
        if is_rising(rows, direction):
            return dict.fromkeys(names, _no_maximum(workings, found, direction, before))
        peak = None if found.is_concave else peak
    if peak is None:
        raise Undecided(sentence("regression.no_convergence"))
    solution = _stationary(workings, found, peak)
    if free:
        page.say(
            "regression.collinear",
            design=write(found.design),
            u=numeral(free[0].entries) if is_small(free[0]) else None,
        )
    results = {}
    for name, places in positions(workings, found.columns).items():
        shape, value = workings.symbol(name).shape, part(solution, places, range(1))
        page.fix({name.accented("hat").text: v.scalar(value) if shape == SCALAR else value})
        results[name] = replace(
            general, value=reported(value, shape), maximum="global" if found.is_concave else "local"
        )
        if any(vector.entries[k] for vector in free for k in places):
            results[name] = Result("not unique", reason=sentence("regression.not_unique"))
    return {name: results[name] for name in names}


def _stationary(workings: Workings, found: Regression, peak: Peak) -> Matrix:
    """The derived gradient is evaluated anew at the point that was reached, and must be all but zero there."""
    page, hat = workings.page, found.unknown.accented("hat")
    solution = Matrix.vector(v.exact(v.precision.mp.mpf(float(x))) for x in peak.point)
    page.fix({hat.text: solution if hat.bold else v.scalar(solution)})
    slope = page.value(t.At(write(found.slope(workings)), found.unknown, hat))
    entries = [float(x) for x in v.flattened(slope)]
    if abs(peak.spread.T @ entries).max() > CONVERGED:
        raise Undecided(sentence("regression.no_convergence"))
    there = by(t.Apply(found.head.function, (hat,)), workings.symbol(found.unknown))
    bound = max(-9, math.floor(math.log10(math.hypot(*entries) + 1e-300)) + 1)
    page.let(there, numeral(slope))
    page.say("regression.newton", unknown=found.unknown, hat=hat, concave=found.is_concave, vector=hat.bold)
    page.show(chain(call("norm" if hat.bold else "abs", there), "<", t.number(10) ** bound))
    return solution.map(v.real)


def _no_maximum(workings: Workings, found: Regression, direction: Matrix, general: Context) -> Result:
    """`general` is the context without the data."""
    page, slope = workings.page, found.of_rows(found.row.slope)
    with page.scope(general):
        u = workings.free(found.design.shape, "u", "v", "r")
        along = workings.factor(u).T
        move = write(along * found.design)
        rate = total(slope * scalar(move), found.span) - along * held(
            held(found.penalty) * workings.factor(found.unknown) - found.pull
        )
        page.say("regression.direction", u=u, head=found.head.function)
        page.show(equal(write(along) * by(found.head, workings.symbol(found.unknown)), write(rate)))
    value = equal(u, numeral(direction.entries if u.bold else v.scalar(direction))) if is_small(direction) else None
    page.say("regression.separable", u=u, value=value, move=move, slope=write(slope), prior=bool(found.penalty.terms))
    page.say("regression.never_level", head=found.head.function, u=u, unknown=found.unknown)
    return Result("none", reason=sentence("regression.no_maximum", prior=bool(found.penalty.terms)))
