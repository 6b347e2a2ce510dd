"""The mean squared errors of several estimators, side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from ...derivation import Plot, Series
from ...formula.context import REALS, Context, Variable
from ...formula.evaluate import Evaluator, evaluate
from ...formula.tree import Formula, Listing, Relation, equal, number
from ...formula.values import Undefined, exact, real
from ..study import Study

SIZE = 10  # of a sample whose size is not given
WIDTH = 3  # of a range with no end
POINTS = 60


def plot(study: Study, target: Formula, errors: Mapping[Formula, Formula], conditions: Sequence[Relation]) -> None:
    """Against the first parameter that they hold, the target if it can be. The other names are held at plain values."""
    problem, context = study.problem, study.page.context.fix(study.problem.values)
    open_ = context.dependencies(Listing((*errors.values(), *conditions))) - context.values.keys()
    variables = [each for text, each in problem.variables.items() if text in open_ and each.role != "index"]
    axes = sorted((each for each in variables if each.role == "parameter"), key=lambda each: each.name != target)
    if not axes or any(each.shape or each.length or each.structure for each in variables):
        return
    with suppress(Undefined):
        held = {each.name: _plain(each, context) for each in variables if each != axes[0]}
        context, axis = context.fix({name.text: value for name, value in held.items()}), axes[0].name
        low, high = _window(axes[0], context)
        xs = [low + (high - low) * Fraction(2 * k + 1, 2 * POINTS) for k in range(POINTS)]
        xs = [x for x in xs if all(Evaluator(context).holds(each, {axis.text: x}) for each in conditions)]
        series = tuple(
            Series(hat, tuple((float(x), float(real(evaluate(error, context, {axis.text: x})))) for x in xs))
            for hat, error in errors.items()
        )
        if xs:
            fixed = tuple(equal(name, number(value)) for name, value in held.items())
            study.page.plots.append(Plot("errors", (axis,), (REALS,), (), (), context, series=series, held=fixed))


def _window(variable: Variable, context: Context) -> tuple[Fraction, Fraction]:
    ends = variable.range.low, variable.range.high
    low, high = (None if end is None else exact(evaluate(end, context)) for end in ends)
    if low is None:
        return (Fraction(-WIDTH), Fraction(WIDTH)) if high is None else (high - WIDTH, high)
    return low, low + WIDTH if high is None else high


def _plain(variable: Variable, context: Context) -> Fraction:
    low, high = _window(variable, context)
    if variable.range.integer:
        return Fraction(SIZE) if variable.range.high is None and low <= SIZE else high
    return Fraction(1) if low < 1 < high else (low + high) / 2
