"""Slips that speak for themselves, even where the page leaves room for an innocent reading.

Two long formulas for different things do not come out equal, by chance, once one sign or one digit inside is changed.
"""

from __future__ import annotations

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..meaning.definitions import Meaning
from ..names import CONSTANT, size
from ..reading import cues
from . import grounds
from .slips import Slip
from .step import Step
from .trial import Question

LONG, LONG_RESULT = 7, 4  # nodes


def is_unmistakable(step: Step, slip: Slip) -> bool:
    trial, length = slip.trial, size(slip.trial.question.written)
    if slip.kind not in ("sign", "factor", "exponent") or length < LONG_RESULT or step.line.inline:
        return False
    if (slip.kind == "factor" and slip.adds) or (trial.question.sign == "=" and trial.is_multiple) or slip.removed:
        return False  # conventions differ by a factor of 2 or n, and by the sign of a loss
    if not slip.restores_a_copy:
        return length >= LONG
    if grounds.is_announced(step, trial):
        return False  # a variant is often a copy but for one detail
    name = names.name_of(step.line.formulas[0])
    is_estimate = name is not None and names.is_estimate(name) and not slip.may_swap_roots
    return cues.summarises(step.line.section.title) or (is_estimate and length >= LONG)


def is_lenient(step: Step, question: Question, term: Formula, meaning: Meaning) -> bool:
    """Whether the meaning may make a false step hold: it forgets a constant, or fixes a letter that is left free."""
    ours, theirs = t.free_names(question.source), t.free_names(question.written)
    if CONSTANT.text in t.free_names(meaning.body):
        return question.sign == "=" and CONSTANT.text not in ours | theirs
    if (name := names.name_of(term)) is None or isinstance(term, t.Apply):
        return False
    if isinstance(meaning.body, Name) and {name.text, meaning.body.text} <= theirs:
        return True
    apart = {names.estimated(estimate).text for estimate in names.beside_their_parameters(question.written)}
    if meaning.source and meaning.source.backward and apart & t.free_names(meaning.body):
        return True  # the equation that the estimate solves, imposed on the parameter
    is_solution = meaning.source is not None and meaning.source.line in step.argument.solved
    is_free = name.text in theirs or name in map(names.estimated, names.beside_their_parameters(question.source))
    is_free |= CONSTANT.text in theirs and any(name in option for option in question.varyings)
    return is_solution and name.text in ours and is_free and not names.is_estimate(name)
