"""The Bayes classifier: fit the model by maximum likelihood, then choose the most probable class."""

from __future__ import annotations

from ...derivation import sentence
from ...kernel.facts import Undecided
from ..mle import mle
from ..study import Study
from .decision import decide
from .labels import Classes
from .rule import decision_rule


def classify(study: Study) -> None:
    if study.problem.priors or study.problem.summaries:
        raise Undecided(sentence("classes.unsupported"))
    fit = study.once(mle).maximum if study.problem.parameters else None
    classes = Classes.of(study.page, study.problem, fit)
    decide(study, classes, decision_rule(study.page, classes))
