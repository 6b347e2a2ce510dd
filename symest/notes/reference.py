"""The hook through which a document's steps are held against something outside it, such as a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from ..formula.context import Context, Variable
from ..formula.tree import Derivative, Formula
from ..frozen import frozen
from .costs import cost
from .deciding.step import Step
from .meaning.conventions import HAT
from .meaning.models import MODEL
from .meaning.unfolding import terms
from .report import Finding


@frozen
class Seen:
    """A step as it was understood. Each side has its readings, the likeliest first, and none if it was not read.

    `head` is the first side of the step's chain. `context` defines what the page
    had defined before this step, such as `S`, `bar:x` or `ell(p)`. `y_i` is `Index(Name("y"), (Name("i"),))`.
    """

    head: tuple[Formula, ...]
    left: tuple[Formula, ...]
    sign: str
    right: tuple[Formula, ...]
    context: Context
    finding: Finding


class Reference(Protocol):
    @property
    def variables(self) -> Sequence[Variable]:
        """Ranges and shapes for the names that the page uses without saying what they are."""

    def review(self, step: Seen) -> Finding | None:
        """A better finding for the step, or None to keep ours. Steps come in reading order."""


def seen(step: Step, finding: Finding) -> Seen:
    definitions: dict[Formula, Formula] = {}
    waiting = [member.formula for member in (step.left, step.right) if member.formula is not None]
    while waiting and len(definitions) < 40:
        for term in terms(waiting.pop()):
            sure = [m.body for m in step.scope.meanings(term) if m.basis not in (HAT, MODEL) and m.cost < cost("guess")]
            is_new = sure and term not in definitions and not isinstance(term, Derivative)
            if is_new and term not in Context(definitions=definitions).unfolded(sure[0]):
                definitions[term] = sure[0]
                waiting.append(sure[0])
    head, left, right = (tuple(member.readings) for member in (step.line.members[0], step.left, step.right))
    return Seen(head, left, step.sign, right, Context(definitions=definitions), finding)
