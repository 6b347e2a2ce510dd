"""Solving: whether a row follows from the equations before it."""

from __future__ import annotations

from collections.abc import Iterator

from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation
from .. import names
from ..meaning.definitions import is_head
from ..meaning.scope import Scope
from ..meaning.unfolding import atoms
from ..names import estimated, is_estimate, name_of, without_hats
from ..reading import cues
from ..report import Finding
from .conviction import convict
from .equations import ZERO, Equation, differentiated, is_recurrent, mentions, solved_for
from .inquiry import Answer
from .refutation import refuted
from .step import Step
from .trial import Question, Trial

MAX_PREMISES = 4


def decide(step: Step, left: Formula, right: Formula) -> Finding | None:
    unknown = solved_for(left, right)
    if step.line.claimed or (unknown is None and is_head(left) and not is_recurrent(left, right)):
        return None
    if differentiated(left) or differentiated(right):
        return None
    suspects: list[tuple[Equation, Answer]] = []
    for premise in list(_premises(step, unknown))[:MAX_PREMISES]:
        scope = step.scope(solving=premise.line)
        for questions in _ways_to_follow(step, premise, unknown, scope):
            answer = step.inquire(questions, scope)
            if answer.held and right != ZERO and _is_vacuous(answer.held):
                break
            if answer.held and premise.tacit and not unknown:
                return step.finding("given", f"the derivative on line {premise.line.members[-1].number} is set to zero")
            if answer.held:
                step.argument.solved.add(step.line)
                verb = "satisfies" if unknown else "follows from"
                return step.held(answer.held, f"it {verb} the equation on line {premise.line.members[-1].number}")
            suspects.append((premise, answer))
    suspects = [pair for pair in suspects if not _is_another_root(step, pair[0], unknown)]
    suspects = [pair for pair in suspects if pair[1].others and not pair[1].nearest[0].distance] or suspects
    for premise, answer in suspects[:2]:
        is_suspect = premise is suspects[0][0] and _is_being_solved(step, premise, unknown)
        if is_suspect and (slip := convict(step, answer)):
            verb = "satisfy" if unknown else "follow from"
            return refuted(step, slip, f"this does not {verb} the equation on line {premise.line.members[-1].number}")
    return None


def is_rearranged(trial: Trial) -> bool:
    """Whether `w = A⁻¹b` held because `Aw = b` was read as a formula for b. It is then that equation's solution."""
    unknown = solved_for(trial.question.source, trial.question.written)
    backward = (meaning for meaning in trial.unfolding.meanings if meaning.source and meaning.source.backward)
    return unknown is not None and any(mentions(meaning.body, unknown) for meaning in backward)


def _is_vacuous(trial: Trial) -> bool:
    """Whether the page's definitions have made an identity of the equation, which any value would satisfy."""
    return trial.question.sign == "solves" and trial.ask(trial.left, t.Div(trial.right, t.number(3)))[1].holds


def _is_marked(step: Step) -> bool:
    name = name_of(step.line.formulas[0])
    return name is not None and is_estimate(name)


def _is_another_root(step: Step, premise: Equation, unknown: Formula | None) -> bool:
    return premise.relation.sides[0] == unknown and not (step.line.statement.implied or _is_marked(step))


def _displays_since(step: Step, premise: Equation) -> int:
    return step.argument.displays_between(premise.line, step.line)


def _premises(step: Step, unknown: Formula | None) -> Iterator[Equation]:
    """The equations that the row may follow from, the latest first."""
    marked = unknown is not None and _is_marked(step)
    for premise in reversed(step.argument.equations[step.line.section.topic][-30:]):
        if premise.line.position > step.line.position or (unknown and not _bears_on(premise, unknown)):
            continue
        if _has_a_moving_support(premise):
            continue
        gap = _displays_since(step, premise)
        if premise.defines and premise.line not in step.argument.solved:
            if gap == 0 and unknown and not mentions(premise.relation.sides[0], unknown):
                yield premise
            continue
        is_cued = cues.seeks_stationary_point(step.argument.prose_since(premise.line, step.line))
        is_cued |= step.line.statement.implied or step.line.formulas[0] == ZERO or step.line.formulas[-1] == ZERO
        if marked or (gap < 4 and (is_cued or not premise.tacit)):
            yield premise


def _has_a_moving_support(premise: Equation) -> bool:
    """With an indicator such as 1{x ≤ θ}, it is a likelihood whose peak is an end point, and has no root to find."""
    calls = (node for node in premise.relation.walk() if isinstance(node, t.Call) and node.function == "indicator")
    events = (call.arguments[0] for call in calls if not premise.by)
    return any(isinstance(event, Relation) and event.signs[0][0] in "<>" for event in events)


def _bears_on(premise: Equation, unknown: Formula) -> bool:
    if premise.by and _root(premise.by) != _root(unknown):
        return False
    return mentions(premise.relation, unknown)


def _root(unknown: Formula) -> Formula:
    return unknown.base if isinstance(unknown, t.Pow) else unknown


def _as_letter(unknown: Formula) -> Name:
    """A member of a sequence is solved for under a name of its own."""
    if isinstance(unknown, Name):
        return unknown
    name, *indices = (
        part.text if isinstance(part, Name) else str(getattr(part, "value", "")) for part in unknown.children()
    )
    return Name(name, any(getattr(part, "bold", False) for part in unknown.children())).labelled("".join(indices))


def _solves(relation: Relation, unknown: Formula, value: Formula) -> Question:
    """Whether `unknown = value` satisfies the equation. The unknown may be `θ`, `σ²` or `p_j`."""
    value = t.call("sqrt", without_hats(value)) if isinstance(unknown, t.Pow) else without_hats(value)
    name = _as_letter(_root(unknown))
    return Question(t.substitute(relation, {_root(unknown): name}), "solves", value, unknown=name)


def _ways_to_follow(step: Step, premise: Equation, unknown: Formula | None, scope: Scope) -> Iterator[list[Question]]:
    if unknown:
        yield [_solves(premise.relation, unknown, value) for value in step.right.readings[:3]]
        return
    pairs = [(left, right) for left in step.left.readings[:2] for right in step.right.readings[:2]]
    rows = [Relation((without_hats(left), without_hats(right)), ("=",)) for left, right in pairs]
    if 2 * len(atoms(rows[0]) & atoms(premise.relation)) < len(atoms(rows[0])):
        return
    if step.setting.evidence.shows_arrays([premise.relation, rows[0]]):
        yield [Question(premise.relation, "scaled", row) for row in rows]
    for sought in _unknowns(premise, rows[0], step):
        name = _as_letter(sought)
        if step.setting.evidence.kinds.get(name.text, "scalar") == "scalar":
            source = t.substitute(premise.relation, {sought: name})
            yield [Question(source, "follows", t.substitute(row, {sought: name}), unknown=name) for row in rows]
        for solved, value in _solution_ahead(step, sought):
            if step.inquire([_solves(premise.relation, solved, value)], scope).held:
                yield [_solves(rows[0], solved, value)]


def _unknowns(premise: Equation, row: Relation, step: Step) -> list[Formula]:
    """What two equations may be solved for, the likeliest first."""
    written = names.letters(t.Listing(tuple(step.line.formulas)))
    hatted = [estimated(name) for name in written if is_estimate(name)]
    shared = [estimated(name) for name in written if len(names.letter(name)) > 1 or name.text in "pxtwb"]
    ahead = [solved for solved, _ in _solution_ahead(step, None)]
    found = [premise.by] if premise.by else [*ahead, *hatted, *shared]
    both = (sought for sought in map(_root, found) if mentions(premise.relation, sought) and mentions(row, sought))
    return list(dict.fromkeys(both))[:2]


def _solution_ahead(step: Step, unknown: Formula | None) -> Iterator[tuple[Formula, Formula]]:
    """The next solved form, for this unknown or for any."""
    for line in step.argument.lines[step.line.position + 1 : step.line.position + 9]:
        for left, sign, right in list(line.links())[:1] if line.section is step.line.section else ():
            if sign == "=" and (solved := solved_for(left, right)) and unknown in (None, _root(solved)):
                yield solved, right
                return


def _is_being_solved(step: Step, premise: Equation, unknown: Formula | None) -> bool:
    """Whether the row is meant to follow from the premise, and is not a second equation or another estimate."""
    line, equations = step.line, step.argument.equations[step.line.section.topic][-12:]
    is_apart = premise.line.statement.passage is not line.statement.passage
    since = step.argument.prose_since(premise.line, line)[-300:]
    if (
        not step.argument.tainted.isdisjoint(premise.line.members)
        or line.statement in premise.line.statement.conditions
    ):
        return False
    if is_apart and cues.contrasts(since, readable_only=True) and not cues.summarises(line.section.title):
        return False
    if premise.defines and premise.line not in step.argument.solved:
        return line.statement.implied
    is_next = _displays_since(step, premise) == 0 and cues.continues(since)
    if unknown is None:
        beside = {other.by for other in equations if other.by and _displays_since(step, other) < 3}
        is_under_way = bool(beside) or (is_next and premise.line in step.argument.solved)
        return (line.statement.implied or is_under_way) and len(beside) <= 1
    is_known = line.statement.implied or _is_marked(step) or _follows_a_root(step, unknown)
    return is_known or is_next or bool(premise.by)


def _follows_a_root(step: Step, unknown: Formula) -> bool:
    """Whether the same display has just given one solution for this unknown."""
    before = step.line.previous
    if before is None or before.statement.passage is not step.line.statement.passage:
        return False
    return before in step.argument.solved and without_hats(before.formulas[0]) == unknown
