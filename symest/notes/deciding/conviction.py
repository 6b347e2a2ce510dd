"""When a step that fails is to be called wrong.

Many true lines are not identities, and many identities lean on something that only the prose says. So a refuted step is
wrong only if a small edit mends it, or if nothing could be hidden in it: both sides depend on the same things, and
the page puts no constraint on them.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..meaning.definitions import is_head
from ..meaning.densities import family
from ..meaning.ranges import picking_indices
from ..meaning.unfolding import atoms
from ..names import contains, is_numeric, letter, size
from ..reading import cues
from . import excuses, grounds, slips
from .equations import ZERO
from .inquiry import Answer
from .slips import Slip
from .step import Step
from .trial import Trial

FAR = 3  # sides that differ in more things than this are not one edit apart


def convict(step: Step, answer: Answer) -> Slip | None:
    """The slip, if the step deserves to be called wrong."""
    if not answer.others or answer.obstacle or (step.place == 1 and _is_denied(step)):
        return None
    question = answer.nearest[0].question
    trials = [trial for trial in answer.nearest if trial.distance <= FAR and grounds.are_firm(step, trial)]
    if not trials or not _is_meant_as_identity(step, trials[0]):
        return None
    if any(excuses.by_kind_of_data(step, trial) for trial in trials[:2]):
        return None
    source_too = question.sign in ("=", "propto") and not isinstance(question.source, t.Derivative)
    found = slips.find(trials, partial(_admits, step), source_too)
    found = found or next((Slip(trial) for trial in trials if _hides_nothing(step, trial)), None)
    if found is None or excuses.by_custom(step, found):
        return None
    return replace(found, shown=_coherent(found.trial, answer))


def _is_denied(step: Step) -> bool:
    """Whether the author shows the line as a mistake."""
    after = cues.first_sentence(step.line.statement.passage.after)
    return cues.denies(step.line.sentence) or (len(step.line.members) == 2 and cues.retracts(after))


def _coherent(trial: Trial, answer: Answer) -> Trial:
    """The trial with as much more written out as a counter-example needs, so that it does not set x̄ apart from x."""
    fuller = (other for other in answer.others if other.question is trial.question and other.unfolding.is_coherent)
    chosen = trial.unfolding.chosen.items()
    return next(
        (o for o in fuller if chosen <= o.unfolding.chosen.items() and o.distance <= FAR and o.is_refuted), trial
    )


def _is_meant_as_identity(step: Step, trial: Trial) -> bool:
    source, written = trial.question.source, trial.question.written
    if trial.question.is_solving or trial.question.unknown:
        return True
    if is_numeric(source) and is_numeric(written):
        return size(source) + size(written) > 3
    if trial.question.sign == "approx" and not is_numeric(trial.left):
        return False
    if ZERO in (source, written):
        return step.line.formulas[0] != source and isinstance(source, t.Integral | t.Limit)
    if isinstance(written, Name) and step.place == 1:
        return False
    if step.place > 1 or step.sign == "sim" or is_head(source) or _is_operation(source):
        return True
    is_long = len(step.line.members) > 2 or (min(size(source), size(written)) >= 4 and size(source + written) > 9)
    return is_long and not (cues.supposes(step.said) or step.line.statement.implied or _is_solved_next(step))


def _is_solved_next(step: Step) -> bool:
    """Whether the next line is a further row of a solution."""
    for line in step.argument.lines[step.line.position + 1 : step.line.position + 2]:
        first = line.members[0].formula
        is_solution = isinstance(first, Name) and names.estimated(first).text in t.free_names(step.line.formulas[0])
        return len(step.line.members) == 2 and len(line.members) > 1 and (line.statement.implied or is_solution)
    return False


def _is_operation(formula: Formula) -> bool:
    """Whether it asks to be worked out, as an integral or a named density does."""
    return isinstance(formula, t.Integral | t.Derivative | t.Between | t.Limit) or family(formula) is not None


def _admits(step: Step, slip: Slip) -> bool:
    """Whether an edit would show a slip, rather than some reason that the page gives in words."""
    trial, kind, question = slip.trial, slip.kind, slip.trial.question
    is_restated = grounds.restates(trial)
    if question.sign == "alike":
        return kind == "sign"
    if kind == "symbol" and (size(question.written) < 3 or isinstance(question.written, t.Relation)):
        return False
    is_loose_equation = step.place == 1 and not (is_head(question.source) or _is_operation(question.source))
    if is_loose_equation and not question.is_solving and kind in ("symbol", "offset") and not slip.removed:
        return len(step.line.members) > 2
    if kind in ("drop", "missing") and (cues.is_loose(step.said) or grounds.is_constrained(step, trial)):
        return False
    if kind == ("drop" if slip.in_source else "missing") and not question.is_solving and _may_vanish(step, trial):
        return False
    if kind in ("drop", "missing", "order", "symbol") and contains(trial.left, t.Moment):
        return False
    if kind in ("missing", "symbol") and slip.restored and not slip.removed:
        return _could_not_vanish(step, slip)
    if slip.in_source and is_restated and not step.line.claimed:
        return (
            kind not in ("drop", "symbol") and not slip.removed and bool(trial.unfolding.chosen[question.source].source)
        )
    if not slip.removed:
        return not (slip.in_source and kind == "symbol")
    if slip.in_source and kind != "symbol":
        return step.line.claimed and is_restated
    return kind == "symbol" and all(_is_stray(step, text, slip) for text in slip.removed)


def _may_vanish(step: Step, trial: Trial) -> bool:
    """Whether a term may have gone for a reason, as cross terms do at an estimate."""
    written = atoms(t.Listing((trial.question.source, trial.question.written)))
    return cues.qualifies(step.said) or any(names.is_estimate(Name(text)) for text in written)


def _could_not_vanish(step: Step, slip: Slip) -> bool:
    """A letter may go because it is 1, or 0; but not the size of a sample, and not while an equation is solved."""
    is_size = slip.restored <= {"n", "N"} and not cues.contrasts(step.said)
    question = slip.trial.question
    return not slip.in_source and (is_size or question.is_solving or isinstance(question.source, t.Derivative))


def _is_stray(step: Step, text: str, slip: Slip) -> bool:
    """Whether a letter on one side only has no meaning on the page that could account for it."""
    trial, name = slip.trial, Name(text)
    other = trial.right if slip.in_source else trial.left
    if letter(name) in {letter(Name(found)) for found in atoms(other)} or not letter(name).isalpha():
        return False
    near = (line for line in step.line.section.fellows if abs(line.position - step.line.position) < 200)
    using = [line for line in near if line is not step.line and any(text in atoms(side) for side in line.formulas)]
    if any(line.inline or line.formulas[0] == name for line in using) or step.line.formulas[0] == name:
        return False
    if not (trial.strange if slip.in_source else trial.lost):
        return not slip.in_source
    return not using and any(meaning.basis.endswith("density") for meaning in trial.unfolding.meanings)


def _hides_nothing(step: Step, trial: Trial) -> bool:
    question = trial.question
    source, written = question.source, question.written
    if trial.distance or not trial.is_refuted or trial.unfolding.is_varied or not trial.unfolding.is_coherent:
        return False
    if is_numeric(source) and is_numeric(written):
        return True
    if question.is_solving or question.sign == "alike" or grounds.restates(trial) or step.line.inline:
        return False
    if (is_numeric(written) and not is_numeric(trial.left)) or (step.place == 1 and not _is_operation(source)):
        return False
    meanings = trial.unfolding.meanings
    if any(m.is_value or m.guessed or (m.source and m.source.line.section is not step.line.section) for m in meanings):
        return False
    both = t.Listing((trial.left, trial.right))
    if any(names.is_estimate(Name(text)) or text.startswith("#") for text in atoms(both)):
        return False
    indexed = [text for text, _ in trial.grounding.units]
    is_unclear = len(set(indexed)) < len(indexed) or len(picking_indices([both])) > 1 or trial.grounding.has_unknowns
    is_qualified = cues.qualifies(step.said) or grounds.has_condition(step.line)
    return not (is_unclear or is_qualified or grounds.is_constrained(step, trial))
