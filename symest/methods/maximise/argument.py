"""The plan of the argument."""

from __future__ import annotations

from ...derivation import sentence
from ..page import Page, Undecided
from .objective import Maximum, Objective


def maximise(page: Page, objective: Objective) -> Maximum:
    raise Undecided(sentence("page.unchecked"))
