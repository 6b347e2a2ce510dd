"""What the errors teach: the bound is attained, a factor removes the bias, a biased estimator beats the bound."""

from __future__ import annotations

from contextlib import suppress
from typing import cast

from ...algebra.neatness import neat, size
from ...algebra.signs import sign
from ...calculus.information import information_of
from ...calculus.information.bound import Bounds, bounds_of
from ...calculus.workings import alphabetical
from ...formula import tree as t
from ...formula.tree import Formula, equal
from ...formula.values import Unevaluable
from ...kernel.bounds import Bound, is_unworked
from ...kernel.errors import efficiency
from ...kernel.facts import Fact, Undecided
from ..study import Study
from .comparison import Assessed
from .fisher import bounds

MAX_QUOTED = 14  # symbols of a formula in a sentence


def tell_lessons(study: Study, found: list[Assessed]) -> None:
    page, known = study.page, dict[Formula, Fact[Bound]]()
    for name, fact in _bounds(study).items() if found else ():
        if isinstance(fact.claim, Bound) and not is_unworked(fact.claim.value, page.context):
            known[name] = cast("Fact[Bound]", fact)
    for each in found:
        bound = known.get(each.estimator.claim.target)
        with suppress(Unevaluable), page.scope():
            page.assume(*each.error.conditions, *(bound.conditions if bound else ()))
            if each.constants:
                _of_constant(study, each)
            elif each.error.claim.result.status != "closed":
                continue
            elif each.bias.claim.formula in (t.number(0), t.ZERO_ARRAY):
                _unbiased(study, each, bound)
            else:
                _biased(study, each, bound)


def _bounds(study: Study) -> Bounds:
    """As `fisher` told them; for the user's own estimators they are worked out unasked."""
    page, problem = study.page, study.problem
    with suppress(Undecided):
        if "fisher" in problem.goals:
            return study.once(bounds)
        if problem.estimators:
            with page.quietly(), page.scope():
                return bounds_of(page, problem, information_of(page, problem, tuple(alphabetical(problem.parameters))))
    return {}


def _of_constant(study: Study, found: Assessed) -> None:
    page, least = study.page, found.least
    if not least or not found.best:
        return
    if reason := found.best.claim.result.reason:
        page.say(reason.key, **reason.slots)
        return
    best = {least.claim.constant: least.claim.value}
    shift = page.write(neat(page.sympy(t.substitute(found.bias.claim.formula, best))))
    page.checked(equal(t.substitute(found.bias.claim.formula, best), shift))
    chosen, biased = equal(least.claim.constant, least.claim.value), None if shift == t.number(0) else shift
    page.say("quality.best_lesson", hat=found.hat, best=chosen, error=least.claim.error, bias=biased)


def _unbiased(study: Study, found: Assessed, bound: Fact[Bound] | None) -> None:
    page, target = study.page, found.estimator.claim.target
    if found.variance.premises[1].ground == "variance_at_bound":
        page.say("quality.efficient", hat=found.hat, name=target)
        return
    if bound is None or bound.claim.indices:
        page.say("quality.unbiased_lesson", hat=found.hat)
        return
    ratio = neat(page.sympy(bound.claim.value / found.variance.claim.formula))
    answer = efficiency(page.context, found.estimator, found.bias, found.variance, bound, page.write(ratio))
    study.report(answer)
    if ratio == 1:
        page.say("quality.efficient", hat=found.hat, name=target)
    elif size(ratio) <= MAX_QUOTED:
        page.say("quality.efficiency", hat=found.hat, bound=bound.claim.value, ratio=answer.claim.formula)


def _biased(study: Study, found: Assessed, bound: Fact[Bound] | None) -> None:
    page, problem, name = study.page, study.problem, found.estimator.claim.target
    target, shift = page.sympy(found.estimator.claim.truth), page.sympy(found.bias.claim.formula)
    array = getattr(name, "bold", False)
    known, factor = sign(shift, page.context), neat(target / (target + shift)) if target + shift != 0 else target
    direction = "" if array else "low" if known.negative else "high" if known.positive else ""
    page.say("quality.biased_lesson", hat=found.hat, name=name, direction=direction)
    if not factor.has(*map(page.sympy, problem.parameters)) and size(factor) <= MAX_QUOTED:
        page.checked(equal(page.write(factor) * (name + found.bias.claim.formula), name))
        page.say("quality.rescale_lesson", factor=page.write(factor))
    if bound is None or bound.claim.indices:
        return
    if sign(neat(page.sympy(bound.claim.value - found.error.claim.formula)), page.context).positive:
        page.checked(t.chain(found.error.claim.formula, "<", bound.claim.value))
        page.say("quality.beats_bound", bound=bound.claim.value)
