"""Whether what a trial took from the rest of the page can be taken to be still in force."""

from __future__ import annotations

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..meaning.definitions import Meaning, is_head
from ..meaning.unfolding import atoms
from ..names import is_numeric, size
from ..reading import cues
from ..reading.document import Line
from .step import Step
from .trial import Trial


def restates(trial: Trial) -> bool:
    """Whether the step gives a second formula for something that has one."""
    source = trial.question.source
    return is_head(source) and source in trial.unfolding.chosen and not trial.question.is_solving


def are_firm(step: Step, trial: Trial) -> bool:
    source = trial.question.source
    if not all(_is_in_force(step, trial, *chosen) for chosen in trial.unfolding.chosen.items()):
        return False
    if is_head(source) and trial.left == source and not (trial.question.unknown or isinstance(source, t.Moment)):
        return step.place > 1 and isinstance(source, t.Apply) and names.contains(t.Listing(source.arguments), t.Apply)
    return not restates(trial) or not _may_redefine(step, trial, trial.unfolding.chosen[source])


def _is_in_force(step: Step, trial: Trial, term: Formula, meaning: Meaning) -> bool:
    if meaning.source is None:
        return not meaning.doubtful
    line, other = step.line, meaning.source.line
    if other.section.topic != line.section.topic or meaning.source.member in step.argument.tainted:
        return False
    if other.position > line.position and not line.claimed and len(step.argument.lines_since(line, other)) > 12:
        return False
    if meaning.is_value:
        is_subject = step.place == 1 and term == trial.question.source
        return not (is_subject or cues.contrasts(step.argument.prose_since(other, line)))
    return True


def _may_redefine(step: Step, trial: Trial, meaning: Meaning) -> bool:
    source, written = trial.question.source, trial.question.written
    if meaning.source is None or (step.place > 1 and not isinstance(source, Name | t.Index | t.Pow)):
        return False
    line, other = step.line, meaning.source.line
    if line.claimed:
        return other.claimed
    if other.section is not line.section and not cues.summarises(line.section.title):
        return not isinstance(source, t.Derivative)
    if has_condition(line) or has_condition(other) or line.statement in other.statement.conditions:
        return True
    if any(sign == "sim" for one in step.argument.lines_since(other, line)[:-1] for _, sign, _ in one.links()):
        return True
    name = names.name_of(source)
    is_update = name is not None and not isinstance(source, t.Apply) and name.text in atoms(written)
    is_short = min(size(written), size(meaning.body)) < (3 if name and names.is_estimate(name) else 6)
    return is_update or is_short or cues.contrasts(step.argument.prose_since(other, line)[-400:])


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
        if tied and tied <= involved and is_tie and not (other.by or is_earlier_claim):
            return True
    return bool(trial.grounding.typing.kinds) and step.line.section.topic_says("structure")
