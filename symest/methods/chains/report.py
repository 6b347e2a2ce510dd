"""The results of a chain: the recursions, and with data the beliefs at each time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.evaluate import Evaluator
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name
from ...formula.values import Matrix, Undefined, Unevaluable, Value
from ...kernel.answers import Answer, restated_answer
from ...kernel.chains import state_estimate
from ...kernel.data import Data
from ...kernel.facts import Fact, Undecided
from ...kernel.recursions import Recursion, Row, table_of
from ..study import Study
from .figure import plot
from .step import Law, Telling

MAX_ROWS = 10  # of the table
MAX_ENTRIES = 5  # in one of its cells

Columns = Mapping[Formula, Sequence[Value]]


class Trajectory(Data):
    """What the data make of a formula of the recursion: its value at each time."""

    def __init__(self, study: Study, found: Mapping[Formula, Value]) -> None:
        super().__init__(study.problem, study.page.context)
        self.found = found

    def value(self, formula: Formula) -> Value | None:
        return self.found.get(formula)

    def expression(self, formula: Formula) -> None:
        return None


def report(study: Study, told: Telling, filtered: Law, smoothed: Law | None, evidence: Fact[Answer]) -> None:
    page, step = study.page, told.step
    told.summarise(bool(smoothed))
    size = len(told.before)
    heads = {"filter": told.forward[-size:], **({"smoother": told.backward[-size:]} if smoothed else {})}
    parts, answers = ("mean", "variance") if filtered.claim.moments else ("probabilities",), {}
    for goal, belief in zip(heads, (filtered, smoothed)):
        assert belief
        for part, head in zip(parts, heads[goal]):
            answer = state_estimate(page.context, study.problem, belief, goal, part)
            arguments = dict.fromkeys(getattr(head, "arguments", ()), belief.claim.variate)
            answers[head] = restated_answer(
                page.context, answer, t.substitute(page.context.definitions[head], arguments)
            )
    for answer in (*answers.values(), evidence):
        page.report(answer, Trajectory(study, {}))
    if not study.problem.has_data or not (found := _run(told, evidence.claim.formula)):
        return
    columns, total = found
    values = {answers[head].claim.formula: [_plain(x, head, told) for x in each] for head, each in columns.items()}
    for answer in (*answers.values(), evidence):
        page.report(answer, Trajectory(study, {**values, evidence.claim.formula: total}))
    shown = {**dict(zip(told.forward[-size:], told.forward[-size:])), **dict(zip(told.backward[-size:], told.later))}
    _tabulate(told, {shown[head]: each for head, each in columns.items()})
    page.say("kalman.evidence_value", value=rounded(total, 6))
    plot(page, step, [list(columns.values())[k : k + size] for k in range(0, len(columns), size)])


def _run(told: Telling, evidence: Formula) -> tuple[Columns, Value] | None:
    """None if a known name has no value."""
    step, size = told.step, len(told.before)
    context = told.page.context.fix(step.problem.values)
    evaluator = Evaluator(context)
    assert isinstance(evidence, t.Fold)
    try:
        ends = [v.integer(evaluator.value(end, {})) for end in step.range.formulas]
        states = range(ends[0], ends[1] + 1) if size == 1 else range(0)
        first, last = (v.integer(evaluator.value(end, {})) for end in (evidence.low, evidence.high))
        forward = Recursion(context, told.forward, dict(zip(told.before, told.forward[-size:])), states)
        rows = forward.run(
            _start(told, evaluator, states), (_inputs(told, evaluator, k) for k in range(first, last + 1))
        )
        columns = {head: [row[table_of(head).text] for row in rows] for head in told.forward[-size:]}
        if told.backward:
            newest = [each[-1] for each in columns.values()]
            backward = Recursion(
                forward.evaluator.context, told.backward, dict(zip(told.later, told.backward[-size:])), states
            )
            back = backward.run(newest, rows[:0:-1])[::-1]
            for head, value in zip(told.backward[-size:], newest):
                columns[head] = [*(row[table_of(head).text] for row in back), value]
        return columns, v.total(forward.evaluator.value(evidence.body, row) for row in rows)
    except Unevaluable:
        return None
    except Undefined:
        raise Undecided(sentence("kalman.undefined")) from None


def _start(told: Telling, evaluator: Evaluator, states: range) -> list[Value]:
    if states:
        return [Matrix.vector(evaluator.value(told.start[0], {told.step.other.text: Fraction(k)}) for k in states)]
    mean, covariance = evaluator.each(told.start, {})
    if not (shape := evaluator.context.variables[told.step.state.text].shape):
        return [mean, covariance]
    size = v.integer(evaluator.value(shape[0], {}))  # a 0 takes its shape from what it is added to
    return [
        v.plus(Matrix.vector([Fraction(0)] * size), mean),
        v.plus(v.ScaledIdentity(Fraction(0)).sized(size), covariance),
    ]


def _inputs(told: Telling, evaluator: Evaluator, time: int) -> Row:
    step = told.step
    at = {step.time.text: Fraction(time)}
    members = {name: member for member, name in step.names.items() if name not in (step.state, step.earlier)}
    return at | {name.text: evaluator.value(member, at) for name, member in members.items()}


def _plain(value: Value, head: Formula, told: Telling) -> object:
    """Nested as the shape says, even where a dimension turns out to be 1."""
    rank = len(told.page.context.variables[head.text].shape) if isinstance(head, Name) else 1
    matrix = value if isinstance(value, Matrix) else Matrix.vector([value])
    floats = [[float(v.real(x)) for x in row] for row in matrix.rows]
    return (floats[0][0], [row[0] for row in floats], floats)[rank]


def _tabulate(told: Telling, columns: Columns) -> None:
    """A matrix would make a row too tall, so the table has its diagonal."""
    first = [each[0] for each in columns.values()]
    if any(isinstance(value, Matrix) and value.shape[0] > MAX_ENTRIES for value in first):
        return
    times = range(1, len(next(iter(columns.values()))) + 1)
    shown = times if len(times) <= MAX_ROWS else [*times[: MAX_ROWS // 2], *times[-MAX_ROWS // 2 :]]

    def cell(value: Value) -> Formula:
        if v.is_scalar(value):
            return rounded(value)
        return rounded(value.entries if value.shape[1] == 1 else [row[k] for k, row in enumerate(value.rows)])

    def heading(head: Formula, value: Value) -> Phrase:
        square = isinstance(value, Matrix) and value.shape[1] > 1
        return t.call("diag", head) if square else getattr(head, "function", head)

    told.page.say("kalman.table", count=len(times), abridged=len(shown) < len(times))
    header = told.step.time, *map(heading, columns, first)
    told.page.table(header, ([k, *(cell(each[k - 1]) for each in columns.values())] for k in shown))
