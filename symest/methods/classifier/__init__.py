"""Observations in labelled classes: fit each class by maximum likelihood, then classify by Bayes' rule."""

from __future__ import annotations

from ...derivation import sentence
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from .decision import decide
from .fit import fit
from .labels import Classes
from .rule import decision_rule


def classes(page: Page, problem: Problem) -> None:
    if problem.priors or problem.summaries:
        raise Undecided(sentence("classes.unsupported"))
    found = Classes.of(page, problem)
    values = fit(page, found)
    if problem.classify:
        decision_rule(page, found, values)
        decide(page, found, values)
