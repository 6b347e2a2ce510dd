"""Updates that provably never lower an objective, and the numbers that come of running them on the data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..derivation import Result, sentence
from ..formula.context import Context
from ..formula.tree import Formula, Name, call, free_names
from ..formula.values import Column, Matrix, Undefined, Value, plain
from ..frozen import frozen
from ..model.problem import Problem, Span
from .answers import Answer
from .data import Data
from .facts import Fact, Hypotheses, theorem

if TYPE_CHECKING:
    from ..numerics.floats import Floats
    from ..numerics.indexed import OverIndices
    from ..numerics.iteration import Point, Run

MAX_ROUNDS = 10_000
MAX_ROWS = 50_000_000  # of data, over all the rounds
MAX_SEARCHES = 1_000  # rounds, where each holds a numerical maximisation
FEW_ROWS = 12  # that the judge's evaluator works through, to confirm the arithmetic in floating point


@frozen
class Update:
    """`name` becomes `formula`; or, over `spans`, each of its members or entries does."""

    name: Name
    spans: tuple[Span, ...]
    formula: Formula


@frozen
class Scheme:
    """No round lowers `objective`. It makes the `stages` in turn, and the updates of one stage at once.

    Before those, it moves each name that is `searched` uphill on `surrogate`, from the value of its partner.
    """

    objective: Formula
    stages: tuple[tuple[Update, ...], ...]
    searched: Mapping[Name, Name] = field(default_factory=dict)
    surrogate: Formula | None = None


@frozen
class Iteration:
    """`context` has the data."""

    scheme: Scheme
    run: Run
    context: Context


class Rounds:
    """A scheme in floating point."""

    def __init__(self, scheme: Scheme, context: Context) -> None:
        from ..numerics.indexed import OverIndices

        self.scheme, self.context, self.numbers = scheme, context, OverIndices(context)

    def height(self, point: Point) -> float:
        self.numbers.set(point)
        return float(self.numbers.members(self.scheme.objective))

    def advance(self) -> Point:
        if self.scheme.searched:
            self._search()
        point: dict[str, Floats] = {}
        for stage in self.scheme.stages:
            point |= (new := {update.name.text: updated(self.numbers, update) for update in stage})
            self.numbers.set(new)
        return point

    def _search(self) -> None:
        import numpy as np

        from ..numerics.ascent import ascend
        from ..numerics.objective import ROUGH, Objective, ends

        numbers, (surrogate,) = self.numbers, filter(None, [self.scheme.surrogate])
        old = {name.text: numbers.given[partner.text] for name, partner in self.scheme.searched.items()}
        ranges = [self.context.variables[partner.text].range for partner in self.scheme.searched.values()]
        limits = [ends(range, self.context) for range, value in zip(ranges, old.values()) for _ in value.flat]
        cuts = np.cumsum([value.size for value in old.values()])[:-1]

        def unpacked(points: Floats) -> Point:
            parts = zip(old, np.split(points, cuts, axis=-1))
            return {text: part.reshape((*points.shape[:-1], *old[text].shape)) for text, part in parts}

        def heights(points: Floats) -> Floats:
            numbers.set(unpacked(points), batched=True)
            return numbers.at_points(surrogate, len(points))

        start = np.concatenate([value.ravel() for value in old.values()])
        low, high = zip(*limits)
        kinks = (node for node in surrogate.walk() if getattr(node, "function", "") in ROUGH)
        smooth = not any(free_names(node) & old.keys() for node in kinks)
        numbers.set(unpacked(ascend(Objective(heights, low, high, smooth=smooth), start).end))


def updated(numbers: OverIndices, update: Update) -> Floats:
    variable = numbers.context.variables[update.name.text]
    rank = len(variable.length) + len(variable.shape) - len(update.spans)
    return numbers.members(update.formula, [(span.index, span.first, span.last) for span in update.spans], rank)


@theorem(cited=False)
def iterated(given: Hypotheses, scheme: Fact[Scheme], problem: Problem, start: Point) -> Iteration:
    """Runs the scheme. A fall in the objective, or a slip in floating point, stops the argument."""
    from ..numerics.iteration import iterate

    context = given.context.fix(problem.values)
    rounds, rows = Rounds(scheme.claim, context), _rows(problem)
    given.require(math.isfinite(rounds.height(start)), sentence("iteration.impossible"))
    _confirm(given, scheme.claim, problem, start)
    most = min(MAX_SEARCHES if scheme.claim.searched else MAX_ROUNDS, max(MAX_ROWS // rows, 20))
    run = iterate(rounds.advance, rounds.height, start, most)
    given.require(run.outcome != "fell", sentence("iteration.fell", round=run.rounds + 1))
    return Iteration(scheme.claim, run, context)


def _rows(problem: Problem) -> int:
    return max(int(Data(problem, problem.context).value(sample.count) or 1) for sample in problem.samples)


def _confirm(given: Hypotheses, scheme: Scheme, problem: Problem, start: Point) -> None:
    """The objective on the first few rows, and the first updates too if those rows are all."""
    import numpy as np

    sizes = {span.size.text for sample in problem.samples for span in sample.spans if isinstance(span.size, Name)}
    few = {text: min(problem.values[text], Fraction(FEW_ROWS)) for text in sizes & problem.values.keys()}
    rounds = Rounds(scheme, given.context.fix({**problem.values, **few}))
    exact = Data(problem, given.context, {**few, **as_values(start, given.context)})
    pairs: list[tuple[Value, Floats | float]] = [(exact.value(scheme.objective), rounds.height(start))]
    if few.items() <= problem.values.items() and not scheme.searched:
        pairs += [(exact.members(x.formula, x.spans), updated(rounds.numbers, x)) for x in scheme.stages[0]]
    for value, floats in pairs:
        if value is not None and (wanted := plain(value)) is not None and np.isfinite(floats).all():
            gap = abs(np.ravel(wanted) - np.ravel(floats)).max()
            given.require(gap <= 1e-7 * np.abs(wanted).max() + 1e-12, sentence("iteration.inaccurate"))


def as_values(point: Mapping[str, Any], context: Context) -> dict[str, Value]:
    """Floats, or nested lists of them, for the judge's evaluator."""

    def exact(item: Any, indices: int, axes: int) -> Value:
        if indices:
            members = tuple(exact(each, indices - 1, axes) for each in item)
            return Column.of(members) if (indices, axes) == (1, 0) else members
        if axes:
            return Matrix.of(map(Fraction, row if axes == 2 else [row]) for row in item)
        return Fraction(float(item))

    variables = context.variables
    return {text: exact(item, len(variables[text].length), len(variables[text].shape)) for text, item in point.items()}


@theorem(cited=False)
def after_rounds(given: Hypotheses, iteration: Fact[Iteration], key: str, name: Name, rounds: int | None) -> Answer:
    """The name's value after so many rounds, or with None, in the limit."""
    run = iteration.claim.run
    given.demand(run.outcome == "settled" if rounds is None else rounds in run.points, "the iteration came so far")
    return Answer(
        key, Result("numeric", value=run.points[run.rounds if rounds is None else rounds][name.text].tolist())
    )


@theorem(cited=False)
def in_the_limit(given: Hypotheses, iteration: Fact[Iteration], answer: Fact[Answer]) -> Answer:
    """The value of an answer that is written in the names that were iterated."""
    import numpy as np

    from ..numerics.indexed import OverIndices

    run, claim = iteration.claim.run, answer.claim
    given.demand(run.outcome == "settled", "the iteration has settled")
    numbers = OverIndices(given.context.fix(iteration.claim.context.values))
    numbers.set(run.points[run.rounds])
    for condition in answer.conditions:
        with suppress(Undefined):
            indices = [
                v for x in condition.walk() if isinstance(x, Name) and (v := given.context.variables.get(x.text))
            ]
            free = {v.name: (v.name, *v.range.formulas) for v in indices if v.role == "index"}
            holds = numbers.members(call("indicator", condition), list(free.values())).all()  # type: ignore[arg-type]
            given.require(holds, sentence("page.condition_fails", condition=condition))
    value = numbers.members(claim.formula, [(span.index, span.first, span.last) for span in claim.spans], 2)
    value = np.squeeze(value, tuple(axis for axis in (-2, -1) if value.shape[axis] == 1))
    return Answer(claim.key, Result("numeric", claim.formula, value=value.tolist()))
