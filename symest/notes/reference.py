"""The hook through which a document's steps are held against something outside it, such as a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from ..formula.context import Context, Variable
from ..formula.tree import Formula
from ..frozen import frozen
from .report import Finding


@frozen
class Seen:
    """A step as it was understood. Each side has its readings, the likeliest first, and none if it was not read.

    `head` is the first side of the step's chain. `context` declares every name in the readings, and defines what the
    page had defined before this step, such as `S`, `bar:x` or `ell(p)`. `y_i` is `Index(Name("y"), (Name("i"),))`.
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
