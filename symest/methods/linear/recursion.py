"""The filter's recursion, run on data by evaluating the very definitions that were derived."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...derivation import sentence
from ...formula import values as v
from ...formula.evaluate import Evaluator
from ...formula.numerals import rounded
from ...formula.tree import ZERO_ARRAY, Formula, Identity, Name, call, free_names
from ...formula.values import Undefined, Unevaluable, Value
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from .data import is_small, reported, rounded_off
from .workings import Workings

MAX_ROWS = 10  # of the table
STEADY = 1e-30


@dataclass(frozen=True)
class Recursion:
    """For `index` from 1 to `size`, the workings' quantities turn the moments in `start` into `mean` and `covariance`.

    `inputs` are the names that stand for data at that time, and `increment` is what the log-evidence gains.
    """

    index: Name
    size: Name
    inputs: Mapping[Name, Formula]
    start: Mapping[Name, Formula]
    mean: Name
    covariance: Name
    increment: Formula


def run(workings: Workings, problem: Problem, recursion: Recursion) -> None:
    page = workings.page
    try:
        means, covariances, increments = zip(*_steps(workings, problem, recursion))
    except Unevaluable:
        return  # a known name has no value, so the result stays a formula
    except Undefined:
        raise Undecided(sentence("kalman.undefined")) from None
    for key, name, values in ("mean", recursion.mean, means), ("variance", recursion.covariance, covariances):
        shape, result = workings.symbol(name).shape, page.results[f"filter.{key}"]
        page.results[f"filter.{key}"] = replace(result, value=[reported(value, shape) for value in values])
    evidence = v.total(increments)
    page.results["log_evidence"] = replace(page.results["log_evidence"], value=v.plain(evidence))
    page.section("result", sentence("page.result"))
    if is_small(covariances[0]):
        _tabulate(page, recursion, means, covariances)
    page.say("kalman.evidence_value", value=rounded(evidence, 6))


def _steps(workings: Workings, problem: Problem, recursion: Recursion) -> Iterator[tuple[Value, Value, Value]]:
    """A quantity whose inputs have stopped changing, as the gain's soon do, is not worked out again."""
    context = workings.page.context.fix(problem.values)
    evaluator, rows = Evaluator(context), workings.symbol(recursion.mean).shape[0]
    start = (
        0 * call("diag", Identity(rows)) if formula == ZERO_ARRAY else formula for formula in recursion.start.values()
    )
    moments = [evaluator.value(formula, {}) for formula in start]
    at: dict[str, Value] = {}
    for time in range(1, v.integer(evaluator.value(recursion.size, {})) + 1):
        given = {recursion.index.text: Fraction(time)}
        given |= {name.text: evaluator.value(member, given) for name, member in recursion.inputs.items()}
        given |= {name.text: value for name, value in zip(recursion.start, moments)}
        changed = {text for text, value in given.items() if time == 1 or value != at[text]}
        at |= given
        for name in workings.quantities:
            if time == 1 or not changed.isdisjoint(free_names(context.definitions[name])):
                at[name.text] = evaluator.value(context.definitions[name], at)
                changed.add(name.text)
        mean, covariance = (rounded_off(at[name.text]) for name in (recursion.mean, recursion.covariance))
        moments = [mean, moments[1] if time > 1 and _is_steady(moments[1], covariance) else covariance]
        yield mean, covariance, evaluator.value(recursion.increment, at)


def _is_steady(before: Value, after: Value) -> bool:
    """To far more digits than are reported."""
    return before is after or all(abs(a - b) <= STEADY * abs(b) for a, b in zip(*map(v.flattened, (before, after))))


def _tabulate(page: Page, recursion: Recursion, means: Sequence[Value], covariances: Sequence[Value]) -> None:
    """A matrix would make a row too tall, so the table has the means, and the variances on the diagonal."""
    times, vector = range(1, len(means) + 1), recursion.mean.bold
    shown = times if len(times) <= MAX_ROWS else [*times[: MAX_ROWS // 2], *times[-MAX_ROWS // 2 :]]

    def cell(value: Value) -> Formula:
        if v.is_scalar(value):
            return rounded(value)
        return rounded(value.entries if value.shape[1] == 1 else [row[k] for k, row in enumerate(value.rows)])

    page.say("kalman.table", count=len(times), abridged=len(shown) < len(times))
    header = recursion.index, recursion.mean, call("diag", recursion.covariance) if vector else recursion.covariance
    page.table(header, [(time, cell(means[time - 1]), cell(covariances[time - 1])) for time in shown])
