"""Unbiased estimators from the law of a sum: the probability of an event given the sum, or that law shifted."""

from __future__ import annotations

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.data import Data
from ...kernel.facts import Fact
from ...kernel.sampling import Distributed, Mean, is_identical, mean_under_law
from ...kernel.standard import Standard
from ...kernel.unbiased import Event, rao_blackwell, with_size
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from . import law_of
from .means import exceeds
from .sums import Design

MAX_CONDITIONED = 6  # observations in the event


def by_conditioning(
    page: Page, problem: Problem, target: Expr, law: Fact[Distributed], x: Name
) -> tuple[Expr, Fact[Mean]]:
    """The target as a weight times the probability of an event, which is then conditioned on the sum."""
    sample, term = _one_sum(page, problem, law.claim)
    if not isinstance(sample.count, Name):  # the law is needed for fewer observations too
        raise NoMatch
    if term.has(size := page.sympy(sample.count)):  # a mean
        term = sympy.expand(term * size)
        with page.quietly():
            law = law_of(page, problem, sample.count * law.claim.statistic)
    event, body, chance = _event(page, problem, target, law.claim, sample, page.write(term), x)
    known = Data(problem, page.context).value(sample.count)
    if known is not None and known <= event.count - (getattr(law.claim.law, "family", "") == "Binomial"):
        raise NoMatch
    fact = rao_blackwell(page.context, problem, law, event, x, body, chance)
    total, indicator = law.claim.statistic, t.call("indicator", event.relation)
    page.say("umvue.event", indicator=indicator, chance=chance)
    page.say("umvue.condition", total=t.equal(total, x), count=event.count, discrete=law.claim.law.support.integer)
    given = t.Moment("E", (indicator,), (t.equal(total, x),))
    with page.scope():
        page.assume(*fact.conditions)
        page.declare(Variable(x, law.claim.law.support))
        reached = [t.chain(x, ">=", event.value)] * bool(law.claim.law.support.low and event.value != t.number(0))
        page.assume(*reached)
        page.define(given, *fact.claim.working, body, beside=reached)
    page.say("umvue.tower", total=total, chance=chance)
    return neat(sympy.powsimp(target / page.sympy(chance))), fact


def _one_sum(page: Page, problem: Problem, found: Distributed) -> tuple[Sample, Expr]:
    (part, *others), constant = Design(page, problem).summands(found.statistic)
    if others or not isinstance(found.law, Standard) or found.origin or not is_identical(part.sample):
        raise NoMatch
    return part.sample, sympy.expand(part.term + constant / page.sympy(part.sample.count))


@rule
def _event(
    page: Page, problem: Problem, target: Expr, found: Distributed, sample: Sample, term: Formula, x: Name
) -> tuple[Event, Formula, Formula]:
    """With its probability given that the total is x, and its own probability."""
    law, size = found.law, page.sympy(sample.count)
    assert isinstance(law, Standard)
    one = with_size(law, sample, t.number(1))
    if law.family == "Normal":  # given the total x, one term is normal with the mean x/N and the variance v(N - 1)/N
        mean, variance = map(page.sympy, one.arguments)
        if target.func is not sympy.erf:
            raise NoMatch
        bounds = (sympy.expand(mean + side * target.args[0] * sympy.sqrt(2 * variance)) for side in (1, -1))
        parameters = list(map(page.sympy, problem.parameters))
        if variance.has(*parameters) or (d := next((d for d in bounds if not d.has(*parameters)), None)) is None:
            raise NoMatch
        spread = t.call("sqrt", page.write(variance * (size - 1) / size))
        body: Formula = t.call("Phi", tidy((x / sample.count - page.write(d)) / spread))
        return Event(sample, term, 1, ">=", page.write(d)), body, tidy(one.above(page.write(d)))
    j, d, body = _shift(page, problem, target, law, sample, x)
    if law.support.integer and j.is_Integer and 0 < j <= MAX_CONDITIONED:
        chance = neat(page.sympy(with_size(law, sample, page.write(j)).density(page.write(d))))
        event = Event(sample, term, int(j), "=", page.write(d))
        return event, page.write(_simplest(body * neat(sympy.powsimp(chance / target)))), page.write(chance)
    if law.family == "Gamma" and j == 0 and page.sympy(one.arguments[0]) == 1:
        chance = sympy.exp(-d * page.sympy(one.arguments[1]))
        body = (1 - page.write(d) / x) ** (sample.count - 1)
        return Event(sample, term, 1, ">=", page.write(d)), body, page.write(chance)
    raise NoMatch


def _shift(page: Page, problem: Problem, target: Expr, law: Standard, sample: Sample, x: Name) -> tuple[Expr, ...]:
    """The j and d for which τ f_{N-j}(x - d)/f_N(x) is free of the parameter, and that function."""
    names, fewer, moved = [page.sympy(name) for name in problem.parameters], Name("any:j"), Name("any:d")
    with page.scope():
        page.declare(Variable(x, law.support))
        j, d, at = map(page.sympy, (fewer, moved, x))
        densities = (
            page.sympy(with_size(law, sample, sample.count - fewer).density(x - moved)),
            page.sympy(law.density(x)),
        )
    (name, *others), factors = (
        [each for each in names if densities[1].has(each)],
        (target, densities[0], 1 / densities[1]),
    )
    logs = (sympy.expand_log(sympy.log(sympy.factor(each)), force=True) for each in factors)
    slope = sympy.numer(sympy.cancel(sympy.Add(*(each.diff(name) for each in logs))))
    if others or not slope.is_polynomial(name):
        raise NoMatch
    solutions = sympy.linsolve(sympy.Poly(slope, name).coeffs(), j, d)
    if not solutions or any(each.has(j, d, at, *names) for each in solutions.args[0]):
        raise NoMatch
    values = dict(zip((j, d), solutions.args[0]))
    if not sign(values[d], page.context).nonnegative or law.support.integer and not values[d].is_Integer:
        raise NoMatch
    whole = sympy.Mul(*(each.xreplace(values) for each in factors))
    inside = page.context.variables[name.name].range
    point = sympy.S.One if inside.high is None and inside.low in (None, t.number(0)) else sympy.S.Half
    return values[j], values[d], sympy.powsimp(sympy.expand_power_base(whole.subs(name, point), force=True))


def _simplest(expression: Expr) -> Expr:
    """With factorials cancelled, if they all do."""
    cancelled = sympy.gammasimp(expression.rewrite(sympy.gamma))
    return neat(
        sympy.powsimp(expression if cancelled.has(sympy.gamma) and not expression.has(sympy.gamma) else cancelled)
    )


def by_shifting(page: Page, problem: Problem, target: Expr, law: Fact[Distributed], x: Name) -> Fact[Mean]:
    """The target times a shifted density has the target for its total."""
    sample, _ = _one_sum(page, problem, law.claim)
    body, start, provided = _shifted(page, problem, target, law.claim, sample, x)
    mean = mean_under_law(page.context, problem, law, x, body, page.write(target), provided, start)
    page.say("umvue.shift", target=mean.claim.value, discrete=law.claim.law.support.integer)
    page.state(mean)
    return mean


@rule
def _shifted(
    page: Page, problem: Problem, target: Expr, found: Distributed, sample: Sample, x: Name
) -> tuple[Formula, Formula | None, list[t.Relation]]:
    law = found.law
    if not isinstance(law, Standard) or law.family not in ("Poisson", "NegativeBinomial", "Gamma"):
        raise NoMatch
    j, d, body = _shift(page, problem, target, law, sample, x)
    left = page.sympy(sample.count) - j
    needed = law.family != "Poisson" and not sign(left, page.context).positive
    return page.write(_simplest(body)), page.write(d) if d else None, [exceeds(page, left)] * needed
