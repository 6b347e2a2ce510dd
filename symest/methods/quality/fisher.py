"""The Fisher information, the Cramér–Rao bound on the variance of an unbiased estimator, and standard errors."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import sympy

from ...calculus.information import Irregular, information_of
from ...calculus.information.bound import Bounds, bounds_of
from ...calculus.workings import alphabetical
from ...derivation import sentence
from ...formula.tree import Derivative, Formula, Name
from ...formula.values import Unevaluable
from ...kernel.answers import Answer, consequently_none
from ...kernel.bounds import Bound, bound_answer, information_answer, no_information
from ...kernel.facts import Fact
from ...kernel.information import Information
from ...narrate.page import Page
from ..study import Study
from .sources import fitted, generally
from .standard_errors import standard_errors


def fisher(study: Study) -> Mapping[Name, Fact[Answer]]:
    """Gives the standard errors, if there are data."""
    page, problem, estimates = study.page, study.problem, study.once(fitted)
    try:
        whole = study.report(information_answer(page.context, study.problem, study.once(information)))
    except Irregular as irregular:
        study.report(lacking := no_information(page.context, irregular.fact))
        for name in (*problem.parameters, *problem.derived):
            study.report(bound := consequently_none(page.context, lacking, f"crlb.{name.text}"))
            _no_standard_error(study, bound)
        page.say(irregular.reason.key, **irregular.reason.slots)
        page.section("result", sentence("page.result"))
        page.say("quality.irregular")
        return {}
    if whole.status == "numeric":
        page.say("quality.if_finite", condition=whole.conditions[0])
    found = {name: each for name, each in study.once(bounds).items() if isinstance(each.claim, Bound)}
    lost = tuple(name for name in study.once(bounds) if name not in found)
    for each in study.once(bounds).values():
        _report(study, each)
    if lost:
        page.say("quality.not_estimable", names=lost)
    _state(study, found, lost)
    return standard_errors(study, estimates, study.once(information), found) if problem.has_data and found else {}


def information(study: Study) -> Fact[Information]:
    """Of all the data. Raises `Irregular` if the model has none."""
    page = study.page
    page.section("fisher", sentence("quality.fisher"))
    with generally(study):
        return information_of(page, study.problem, tuple(alphabetical(study.problem.parameters)))


def bounds(study: Study) -> Bounds:
    page, fact = study.page, study.once(information)
    page.section("cramer-rao", sentence("quality.cramer_rao"))
    with generally(study):
        page.assume(*fact.conditions)
        return bounds_of(page, study.problem, fact)


def _report(study: Study, fact: Fact[Bound] | Fact[Answer]) -> None:
    page = study.page
    if isinstance(fact.claim, Answer):
        study.report(fact)
        _no_standard_error(study, fact)
    elif broken := study.data.breaks(fact.conditions):
        page.undecided(f"crlb.{fact.claim.name.text}", sentence("page.condition_fails", condition=broken))
    else:
        study.report(bound_answer(page.context, study.problem, fact))


def _no_standard_error(study: Study, bound: Fact[Answer]) -> None:
    if study.problem.has_data:
        study.report(consequently_none(study.page.context, bound, bound.claim.key.replace("crlb", "standard_error", 1)))


def _state(study: Study, found: dict[Name, Fact[Bound]], lost: tuple[Name, ...]) -> None:
    page = study.page
    page.section("result", sentence("page.result"))
    if facts := list(found.values()):
        conditions = tuple(dict.fromkeys(condition for fact in facts for condition in fact.conditions))
        estimators = tuple(name.accented("tilde") for name in found)
        page.say("quality.bounds", estimators=estimators, names=tuple(found), conditions=conditions)
        with page.scope():
            page.state_each(facts)
        if study.data.breaks(conditions):
            page.say("information.singular")
        else:
            _lesson(study, study.once(information), facts)
    if lost:
        page.say("quality.no_bound", names=lost)


def _lesson(study: Study, information: Fact[Information], facts: list[Fact[Bound]]) -> None:
    """How fast each bound falls with the sample size, where that is not simply as 1/N; or what a signal must do."""
    page, (sample, *others) = study.page, study.problem.samples
    if others or information.claim.directions or information.claim.entry:
        return
    if any(isinstance(node, Derivative) for node in information.claim.formula.walk()):
        page.say("quality.signal_lesson")
    rates = {fact.claim.name: _rate(page, fact.claim.value, sample.size) for fact in facts}
    for name, rate in rates.items():
        if rate and rate > 1:
            page.say("quality.rate_lesson", name=name, rate=1 / sample.size**rate, usual=1 / sample.size)


def _rate(page: Page, bound: Formula, size: Name) -> int | None:
    with suppress(Unevaluable):
        expression, count = page.sympy(bound, expand=True), page.sympy(size)
        if not expression.has(sympy.Sum) and expression.is_rational_function(count):
            top, bottom = sympy.fraction(sympy.cancel(expression))
            return int(sympy.degree(bottom, count) - sympy.degree(top, count)) if top != 0 else None
    return None
