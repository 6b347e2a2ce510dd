"""The constant of least mean squared error, and which of two estimators is better where."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...algebra.signs import sign
from ...calculus.sampling.means import essential, exceeds
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation, equal
from ...formula.values import Unevaluable
from ...frozen import frozen
from ...kernel.answers import Answer
from ...kernel.errors import Estimator, Least, best_constant, least_error
from ...kernel.facts import Fact, Undecided
from ...kernel.means import expectation
from ...narrate.page import Page
from ...rules import rule
from ..study import Study
from .figure import plot


@frozen
class Assessed:
    estimator: Fact[Estimator]
    bias: Fact[Answer]
    variance: Fact[Answer]
    error: Fact[Answer]
    constants: tuple[Name, ...] = ()
    least: Fact[Least] | None = None
    best: Fact[Answer] | None = None

    @property
    def hat(self) -> Formula:
        return self.estimator.claim.hat

    @property
    def head(self) -> Formula:
        return expectation((self.hat - self.estimator.claim.target) ** 2)

    @property
    def settled_error(self) -> Formula | None:
        """At the best constant, if it has one; None while a constant is open."""
        if self.least and self.best and self.best.claim.result.status == "closed":
            return self.least.claim.error
        return None if self.constants or self.error.claim.result.status != "closed" else self.error.claim.formula


def best_constant_of(study: Study, found: Assessed) -> Assessed:
    page, problem = study.page, study.problem
    constants = next((own.constants for own in problem.estimators if own.name == found.hat), ())
    found = replace(found, constants=constants)
    if not constants:
        return found
    page.section("best-constant", sentence("quality.best_heading", names=constants))
    try:
        with page.scope():
            least = _least(study, found)
            best = best_constant(page.context, problem, least)
    except Undecided as stop:
        page.say(stop.reason.key, **stop.reason.slots)
        for name in constants:
            page.undecided(f"best.{name.text}", stop.reason)
        return found
    study.report(best)
    return replace(found, least=least, best=best)


def _least(study: Study, found: Assessed) -> Fact[Least]:
    page, (constant, *others) = study.page, found.constants
    sharing = [own for own in study.problem.estimators if constant in own.constants]
    if others or len(sharing) > 1 or found.error.claim.result.status != "closed":
        raise Undecided(sentence("quality.one_constant"))
    page.assume(*found.error.conditions)
    slope, value, error, weight, divisor, provided = _completed(page, found.error.claim.formula, constant)
    least = least_error(page.context, study.problem, found.error, constant, value, error, weight, divisor, provided)
    page.let(found.head, found.error.claim.formula)
    page.assume(*least.conditions)
    page.say("quality.best_slope", name=constant)
    page.show(equal(t.Derivative(found.head, (constant,)), slope))
    page.say("quality.best_root", best=equal(constant, least.claim.value), conditions=provided)
    page.show(equal(found.head, least.claim.error + least.claim.excess))
    return least


@rule
def _completed(
    page: Page, error: Formula, constant: Name
) -> tuple[Formula, Formula, Formula, Formula, Formula, tuple[Relation, ...]]:
    """The derivative, its root, the error there, and the weight and divisor of the square that is left over."""
    whole, c = page.sympy(error), page.sympy(constant)
    slope = sympy.factor(whole.diff(c))
    lines = (f for f in sympy.Mul.make_args(sympy.numer(slope)) if f.is_polynomial(c) and sympy.degree(f, c) == 1)
    for line in lines if whole.is_rational_function(c) else ():
        value = neat(-line.subs(c, 0) / line.diff(c))
        least = neat(whole.subs(c, value))
        bend = whole.diff(c, 2) / 2  # of a quadratic, this is the weight
        ratio = (whole - least) / (c - value) ** 2 if sympy.expand(bend).has(c) else sympy.expand(bend)
        weight, moving = sympy.factor(ratio).as_independent(c, as_Add=False)
        if (divisor := sympy.powdenest(moving**-sympy.S.Half, force=True)).is_polynomial(c):
            doubtful = not sign(weight, page.context).positive
            provided = (exceeds(page, essential(page, weight)),) if doubtful else ()
            written = (page.write(each) for each in (neat(slope), value, least, neat(weight), divisor))
            return (*written, provided)  # type: ignore[return-value]
    raise Undecided(sentence("quality.no_least", name=constant))


def compare(study: Study, found: list[Assessed]) -> list[Sentence]:
    """Shows the difference for each two estimators of one quantity, and gives the verdicts."""
    page, verdicts = study.page, list[Sentence]()
    rivals: dict[Formula, list[Assessed]] = {}
    for each in (each for each in found if each.settled_error):
        rivals.setdefault(each.estimator.claim.target, []).append(each)
    for target, group in ((target, group) for target, group in rivals.items() if len(group) > 1):
        page.section("comparison", sentence("quality.comparison", name=target))
        for first, second in combinations(group, 2):
            with suppress(Unevaluable), page.scope():
                verdicts.append(_verdict(page, first, second))
        errors = {each.hat: each.settled_error for each in group if each.settled_error}
        plot(study, target, errors, [c for each in group for c in each.error.conditions])
    return verdicts


def _verdict(page: Page, first: Assessed, second: Assessed) -> Sentence:
    for each in (first, second):
        page.assume(*each.error.conditions, *(each.least.conditions if each.least else ()))
        page.let(each.head, each.settled_error or 0)
    gap: Expr = neat(page.sympy(first.head - second.head, expand=True))
    best = tuple(equal(each.least.claim.constant, each.least.claim.value) for each in (first, second) if each.least)
    page.say("quality.subtract_errors", first=first.hat, second=second.hat, best=best)
    page.show(equal(first.head - second.head, page.write(gap), page.write(gap if gap.is_Mul else sympy.factor(gap))))
    if gap == 0:
        return sentence("quality.same_error", first=first.hat, second=second.hat)
    if (known := sign(gap, page.context)).nonpositive or known.nonnegative:
        better, worse, margin = (first, second, -gap) if known.nonpositive else (second, first, gap)
        strictly = None if known.nonzero else exceeds(page, essential(page, margin))
        return sentence("quality.always_better", better=better.hat, worse=worse.hat, strictly=strictly)
    margin = essential(page, -gap)
    page.checked(t.chain(page.write(-gap) * page.write(margin), ">=", 0))
    where = exceeds(page, margin) if len(margin.free_symbols) == 1 else t.chain(page.write(neat(margin)), ">", 0)
    return sentence("quality.better_where", first=first.hat, second=second.hat, where=where)
