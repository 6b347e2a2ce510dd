"""Whether what a trial took from the rest of the page can be taken to be still in force."""

from __future__ import annotations

from itertools import pairwise

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..meaning.definitions import HAT, MEAN, Definition, Meaning, is_head
from ..meaning.unfolding import atoms
from ..names import is_numeric, size
from ..reading import cues
from ..reading.document import Line
from .step import Step
from .trial import Trial

NEAR = 8  # displays, within which a derivation may run on under any heading
MEMORY = 80  # formulas, after which one in the text of another section is forgotten
_ORTHONORMAL = (*"UVQWPEuvqe", "Gamma", "Phi", "Psi")  # the usual letters


def restates(trial: Trial) -> Meaning | None:
    """The formula that the left side had, if the step gives it a second one."""
    source, chosen = trial.question.source, trial.unfolding.chosen
    if not is_head(source) or trial.question.is_solving:
        return None
    is_square = isinstance(source, t.Pow) and source.exponent == t.number(2)
    return chosen.get(source) or (chosen.get(source.children()[0]) if is_square else None)


def are_firm(step: Step, trial: Trial) -> bool:
    """Whether all that it took holds here, and the words present a second formula as coming from the first."""
    earlier = restates(trial)
    is_linked = earlier is None or (_is_derived_from(step, trial, earlier) and not is_announced(step, trial))
    return is_linked and are_likely(step, trial)


def are_likely(step: Step, trial: Trial) -> bool:
    """Whether all that it took holds here, unless a name has got a new meaning without a word."""
    source = trial.question.source
    if not all(_is_in_force(step, trial, *chosen) for chosen in trial.unfolding.chosen.items()):
        return False
    if isinstance(body := trial.left, t.Derivative) and not atoms(body.body) & atoms(t.Listing(body.variables)):
        return False  # it depends on the variable in some way that was not followed
    if is_head(source) and trial.left == source and not (trial.question.unknown or isinstance(source, t.Moment)):
        return step.place > 1 and isinstance(source, t.Apply) and names.contains(t.Listing(source.arguments), t.Apply)
    first, earlier = restates(trial), _first_formula(trial)
    if first and first.basis == HAT and not (earlier and earlier.line in step.argument.solved):
        return False
    return earlier is None or not _is_set_apart(step, trial, earlier)


def is_announced(step: Step, trial: Trial) -> bool:
    """Whether a heading or the words say that a second formula is for something else."""
    earlier, line = _first_formula(trial), step.line
    if earlier is None or _is_bound_to(step, trial, other := earlier.line, earlier.head):
        return False
    is_elsewhere = other.section is not line.section and not _is_staged(line, other)
    return is_elsewhere or cues.announces_another(_words_between(step, other))


def _first_formula(trial: Trial) -> Definition | None:
    """Where the page gave the left side, or the parameter that it estimates, the formula that is now restated."""
    earlier = restates(trial)
    if earlier and earlier.basis == HAT:
        earlier = trial.unfolding.chosen.get(earlier.body)
    return earlier.source if earlier else None


def _is_in_force(step: Step, trial: Trial, term: Formula, meaning: Meaning) -> bool:
    if meaning.source is None or meaning.doubtful:
        return not meaning.doubtful
    line, other = step.line, meaning.source.line
    if other.section.topic != line.section.topic or meaning.source.member in step.argument.tainted:
        return False
    if other.inline and other.section is not line.section and line.position - other.position > MEMORY:
        return False
    if other.position > line.position and not line.claimed and step.argument.displays_between(line, other) > 1:
        return False
    if meaning.is_value:
        free = frozenset() if trial.question.is_solving else atoms(trial.left) | atoms(trial.right)
        has_formula = any(m.source and atoms(m.body) & free for m in step.scope().meanings(term))
        if free and (has_formula or other.position > line.position):
            return False  # the data that the value came from are left free
        is_subject = step.place == 1 and term == trial.question.source and not names.contains(meaning.body, t.Integral)
        return not (is_subject or cues.contrasts(step.argument.prose_since(other, line)))
    return True


def _is_bound_to(step: Step, trial: Trial, other: Line, head: Formula) -> bool:
    """Whether the step can only be about the same thing as that line, whatever the words say."""
    source, line = trial.question.source, step.line
    is_worked = not all(map(is_head, line.formulas[: step.place]))  # `T(x) = T(x₁, x₂) = …` only names it twice
    if is_worked and not isinstance(source, Name | t.Index | t.Pow):
        return True
    if line.claimed:
        return not other.claimed
    if not isinstance(source, t.Derivative):
        return False
    is_further = isinstance(head, t.Derivative) and head.variables != source.variables
    return is_further or (other.section is not line.section and not _is_staged(line, other))


def _is_staged(line: Line, other: Line) -> bool:
    """Whether a heading between them only opens the next stage of one derivation."""
    title = line.section.title
    return other.section is not line.section and (cues.summarises(title) or cues.names_a_stage(title))


def _words_between(step: Step, other: Line) -> str:
    line = step.line
    is_summary = other.section is not line.section and cues.summarises(line.section.title)
    return line.sentence if is_summary else step.argument.prose_since(other, line)[-400:]


def _is_set_apart(step: Step, trial: Trial, earlier: Definition) -> bool:
    """Whether the page shows the second formula to be for another model, another case or the next iteration."""
    source, line = trial.question.source, step.line
    if _is_bound_to(step, trial, other := earlier.line, earlier.head):
        return False
    is_far = other.section is not line.section and step.argument.displays_between(other, line) > NEAR
    if line.claimed or (is_far and not _is_staged(line, other)):
        return True
    are_cases = has_condition(line) or has_condition(other) or (line.inline and line.is_case)
    since = step.argument.lines_since(other, line)
    if are_cases or line.statement in other.statement.conditions:
        return True
    if any(_opens_a_range(one, other) for one in since if one.section is line.section and not one.inline):
        return True
    if any(sign == "sim" for one in since[:-1] for _, sign, _ in one.links()):
        return True
    name = names.name_of(source)
    return name is not None and not isinstance(source, t.Apply) and name.text in atoms(trial.question.written)


def _is_derived_from(step: Step, trial: Trial, earlier: Meaning) -> bool:
    source, written, line = trial.question.source, trial.question.written, step.line
    if earlier.source is None:
        is_mean = names.contains(written, t.Div) or cues.names_a_mean(line.sentence + line.statement.passage.after[:80])
        return earlier.basis != HAT and (is_mean or earlier.basis != MEAN)
    other, head, name = earlier.source.line, earlier.source.head, names.name_of(source)
    if _is_bound_to(step, trial, other, head):
        return True
    is_short = min(size(written), size(earlier.body)) < (3 if name and names.is_estimate(name) else 6)
    prose = _words_between(step, other)
    is_next = cues.continues(prose) or _is_staged(line, other) or isinstance(source, t.Derivative)
    is_transformed = head != source and not isinstance(source, Name | t.Index | t.Apply)
    return (is_next or is_transformed) and not (is_short or cues.contrasts(prose))


def _range_before(line: Line) -> Line | None:
    """The range with which its sentence starts, as in `For x < 0,`."""
    before = line.previous if "_" in line.sentence else None
    is_range = before is not None and before.inline and any(sign[0] in "<>!" for _, sign, _ in before.links())
    return before if is_range else None


def _opens_a_range(line: Line, other: Line) -> bool:
    """Whether it is for a range of its own, and not one that was already assumed on the other line."""
    if (stated := _range_before(line)) is None:
        return False
    assumed = [one for one in line.section.fellows if one.inline and one.position < other.position][-12:]
    is_new = list(stated.links()) not in (list(one.links()) for one in assumed)
    return is_new and (_range_before(other) is not None or cues.opens_a_range(line.sentence))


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
