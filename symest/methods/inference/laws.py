"""The laws of the statistics that bear on a target. Each is derived once, where it is first needed."""

from __future__ import annotations

from contextlib import suppress

from ...calculus.sampling import Design, law_of
from ...calculus.sampling.choice import statistics_for
from ...calculus.sampling.cochran import as_normal
from ...calculus.sampling.pivots import pivot_from
from ...formula import tree as t
from ...formula.tree import Formula
from ...kernel.facts import Fact, Undecided
from ...kernel.sampling import Distributed
from ...rules import NoMatch
from ..study import Study
from .sources import told_likelihood
from .sufficiency import factorised

MAX_UNNAMED = 6  # nodes of a statistic

Laws = list[Fact[Distributed]]


def laws_for(study: Study, target: Formula) -> Laws:
    """Raises `NoMatch` where no few statistics carry what the data say about the target."""
    page, known = study.page, study.once(_derived)
    if not (form := study.once(factorised)):
        raise NoMatch
    _, log = study.once(told_likelihood)
    statistics = statistics_for(page, Design(page, study.problem), form.claim, log, target)
    for statistic in (each for each in statistics if each not in known):
        with page.tentatively():
            try:
                known[statistic] = law_of(page, study.problem, _named(study, statistic, target))
            except Undecided as stop:
                raise NoMatch if stop.reason.key == "sampling.no_law" else stop from None
    return [known[statistic] for statistic in statistics]


def pivot_for(study: Study, laws: Laws) -> Fact[Distributed]:
    known, key = study.once(_derived), t.Listing(tuple(law.claim.statistic for law in laws), "[]")
    if key not in known:
        known[key] = pivot_from(study.page, study.problem, laws)
    return known[key]


def _derived(study: Study) -> dict[Formula, Fact[Distributed]]:
    return {}


def _named(study: Study, statistic: Formula, target: Formula) -> Formula:
    """A long one gets a letter: that of the coefficient which it fits, or R for a sum of squared residuals."""
    page, nodes = study.page, list(statistic.walk())
    if len(nodes) <= MAX_UNNAMED and not any(isinstance(node, t.Fold | t.Div) for node in nodes):
        return statistic
    letters = list[str]()
    with suppress(NoMatch):
        sample = next(s for s in study.problem.samples if s.names[0].text in page.context.dependencies(statistic))
        mean, letters = as_normal(page, sample).mean, ["R"]
        if t.free_names(target) & t.free_names(mean) and Design(page, study.problem).summands(statistic):
            is_fit = isinstance(target, t.Name) and page.sympy(mean).diff(page.sympy(target), 2) == 0
            letters = [f"hat:{text}" for text in t.free_names(target) if is_fit]
    name = page.fresh(*letters, "T", "U", "V", "W")
    page.say("sampling.name")
    page.define(name, statistic)
    return name
