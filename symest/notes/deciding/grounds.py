"""Whether what a trial took from the rest of the page can be taken to be still in force."""

from __future__ import annotations

from itertools import pairwise

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..meaning.definitions import HAT, Meaning, is_head
from ..meaning.unfolding import atoms
from ..names import is_numeric, size
from ..reading import cues
from ..reading.document import Line
from .step import Step
from .trial import Trial

_ORTHONORMAL = (*"UVQWPEuvqe", "Gamma", "Phi", "Psi")  # the usual letters


def restates(trial: Trial) -> Meaning | None:
    """The formula that the left side had, if the step gives it a second one."""
    source, chosen = trial.question.source, trial.unfolding.chosen
    if not is_head(source) or trial.question.is_solving:
        return None
    is_square = isinstance(source, t.Pow) and source.exponent == t.number(2)
    return chosen.get(source) or (chosen.get(source.children()[0]) if is_square else None)


def are_firm(step: Step, trial: Trial) -> bool:
    source = trial.question.source
    if not all(_is_in_force(step, trial, *chosen) for chosen in trial.unfolding.chosen.items()):
        return False
    if isinstance(body := trial.left, t.Derivative) and not atoms(body.body) & atoms(t.Listing(body.variables)):
        return False  # it depends on the variable in some way that was not followed
    if is_head(source) and trial.left == source and not (trial.question.unknown or isinstance(source, t.Moment)):
        return step.place > 1 and isinstance(source, t.Apply) and names.contains(t.Listing(source.arguments), t.Apply)
    return not ((earlier := restates(trial)) and _may_redefine(step, trial, earlier))


def _is_in_force(step: Step, trial: Trial, term: Formula, meaning: Meaning) -> bool:
    if meaning.source is None or meaning.doubtful:
        return not meaning.doubtful
    line, other = step.line, meaning.source.line
    if other.section.topic != line.section.topic or meaning.source.member in step.argument.tainted:
        return False
    if other.position > line.position and not line.claimed and step.argument.displays_between(line, other) > 1:
        return False
    if meaning.is_value:
        has_formula = any(m.source and not m.is_value for m in step.scope().meanings(term))
        is_partial = bool(atoms(trial.left) | atoms(trial.right)) and not trial.question.is_solving
        if is_partial and (has_formula or other.position > line.position):
            return False  # the data that the value came from are left free
        is_subject = step.place == 1 and term == trial.question.source
        return not (is_subject or cues.contrasts(step.argument.prose_since(other, line)))
    return True


def _may_redefine(step: Step, trial: Trial, meaning: Meaning) -> bool:
    source, written = trial.question.source, trial.question.written
    if meaning.basis == HAT:
        return True
    if meaning.source is None or (step.place > 1 and not isinstance(source, Name | t.Index | t.Pow)):
        return False
    line, other = step.line, meaning.source.line
    if line.claimed:
        return other.claimed
    title, head = line.section.title, meaning.source.head
    if isinstance(source, t.Derivative) and isinstance(head, t.Derivative) and head.variables != source.variables:
        return False  # a further derivative
    is_staged = other.section is not line.section and (cues.summarises(title) or cues.names_a_stage(title))
    if other.section is not line.section and not is_staged:
        return not isinstance(source, t.Derivative)
    are_cases = has_condition(line) or has_condition(other) or (_is_ranged(line) and _is_ranged(other))
    if are_cases or line.statement in other.statement.conditions:
        return True
    if any(sign == "sim" for one in step.argument.lines_since(other, line)[:-1] for _, sign, _ in one.links()):
        return True
    name = names.name_of(source)
    is_update = name is not None and not isinstance(source, t.Apply) and name.text in atoms(written)
    is_short = min(size(written), size(meaning.body)) < (3 if name and names.is_estimate(name) else 6)
    prose = step.argument.prose_since(other, line)[-400:]
    prose = line.sentence if is_staged and cues.summarises(title) else prose
    is_next = cues.continues(prose) or is_staged or isinstance(source, t.Derivative)
    is_transformed = head != source and not isinstance(source, Name | t.Index | t.Apply)
    return is_update or is_short or cues.contrasts(prose) or not (is_next or is_transformed)


def _is_ranged(line: Line) -> bool:
    """Whether its sentence starts with a range, as in `For x < 0,`."""
    before = line.previous if "_" in line.sentence else None
    return before is not None and before.inline and any(sign[0] in "<>!" for _, sign, _ in before.links())


def has_condition(line: Line) -> bool:
    """Whether the line holds only in some case, such as `if k = 0`."""
    said = " ".join(member.side.remark for member in line.members) + " " + line.statement.lead
    values = (other.sides[-1] for other in line.statement.conditions if len(other.sides) == 2)
    is_valued = any(s.sign and s.sign.text == "=" and [item.kind for item in s.items] == ["number"] for s in values)
    return is_valued or any(word in said.split() for word in ("if", "when", "otherwise", "under"))


def is_constrained(step: Step, trial: Trial) -> bool:
    """Whether an equation on the page, or its words, may tie together what the step depends on."""
    question = trial.question
    involved = {names.estimated(Name(text)).text for text in atoms(trial.left) | atoms(trial.right)}
    involved |= atoms(question.source) | atoms(question.written)
    for other in () if question.is_solving else step.argument.equations[step.line.section.topic][-60:]:
        tied = atoms(other.relation)
        is_tie = not other.defines or is_numeric(other.relation.sides[1]) and other.line.position != step.line.position
        is_earlier_claim = other.line.members[1] in step.argument.verified or other.line.members[2:]
        is_passing = other.line.is_case or other.line in step.argument.solved
        if tied and tied <= involved and is_tie and not (other.by or is_earlier_claim or is_passing):
            return True
    return False


def may_be_special(step: Step, trial: Trial) -> bool:
    """Whether the words may make a matrix idempotent or orthogonal, so that factors or terms can go."""
    if not trial.grounding.typing.kinds:
        return False
    pairs = (pair for node in trial.grounding.nodes if isinstance(node, t.Mul) for pair in pairwise(node.factors))
    squared = (
        names.name_of(a if b == t.Transpose(a) else b) for a, b in pairs if t.Transpose(a) == b or t.Transpose(b) == a
    )
    return step.line.section.topic_says("structure") or any(
        name and names.letter(name) in _ORTHONORMAL for name in squared
    )
