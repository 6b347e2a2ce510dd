"""The Bayes risk: the loss of the Bayes estimate, averaged over the parameters and the data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, combinations
from typing import NoReturn

import sympy

from ...algebra.rewriting import factored
from ...calculus.marginalise.integration import InfiniteIntegral, Integration
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...judge.claims import Comparison
from ...kernel.answers import Answer
from ...kernel.averages import quantity
from ...kernel.decisions import loss_of, tower_rule
from ...kernel.facts import Fact, Undecided
from ...rules import rule
from .decision import decide, targets
from .estimates import Averaging, Mean, Posterior, estimator, expectation
from .evidence import integrate, under_prior
from .moments import lowest_terms
from .rule import Joint, without_constant, write_rule


def write_risks(work: Integration, joint: Joint, posterior: Posterior) -> None:
    page = work.page
    page.section("risk", sentence("decision.risk_heading"))
    page.say("decision.risk_is")
    if joint.prior.standing != "proper":
        for name in targets(work):
            reason = without_constant(work, joint.prior, f"bayes_risk.{name.text}")
        page.say(reason.key, **reason.slots)
        return
    told = work.wants("bayes", alone=True)
    with page.attempt(), page.scope():
        if work.problem.has_data:
            work, posterior = _before_the_data(work, joint)
        for name in targets(work):
            with page.attempt(), work.scope():
                work.report(bayes_risk(work, posterior, under_prior(work, joint.prior), name, told))


def _before_the_data(work: Integration, joint: Joint) -> tuple[Integration, Posterior]:
    """The posterior for any sample of this size."""
    page, old, likelihood = work.page, work.problem, work.likelihood
    if likelihood is None:
        raise Undecided(sentence("decision.no_risk"))
    observed = {name.text for name in old.named("observed")}
    values = {text: value for text, value in old.values.items() if text not in observed}
    problem = replace(old, values=values, summaries={}, goals=("risk",), probabilities={})
    known = {
        text: value for text, value in work.values.items() if not likelihood.context.dependencies(Name(text)) & observed
    }
    page.context = likelihood.context
    work = Integration(page, problem, replace(likelihood, problem=problem, values=known))
    with page.quietly():
        found = integrate(work, write_rule(work, joint.prior, joint.likelihood))
    return work, found.posterior or _no_formula(problem.parameters[0])


def bayes_risk(work: Integration, posterior: Posterior, prior: Averaging, name: Name, told: bool) -> Fact[Answer]:
    """For any data. Unless the estimate was `told` already, its argument is."""
    page, problem, d, body = work.page, work.problem, Name("any:d"), quantity(work.problem, name)
    with page.quietly() if told else page.inline():
        decision = decide(work, posterior, name, _no_formula)
    if decision.claim.result.status != "closed":
        _no_formula(name)
    loss, hat = loss_of(problem, name, d).formula, estimator(name, "B")
    head, risk, means = expectation(t.substitute(loss, {d: hat})), page.fresh("r", "R", "rho"), dict[Formula, Mean]()
    try:
        with page.quietly():
            expected = posterior.average((head,), t.substitute(loss, {d: t.Group(decision.claim.formula)}))
        if expected.claim.numeric:
            _no_formula(name)
        page.say("decision.least_loss", estimate=t.equal(hat, work.spelt_out(decision.claim.formula)))
        page.follow(expected, t.equal(head, work.spelt_out(expected.claim.formula)))
        while (found := _combination(work, expected.claim.formula, means)) is None:
            if len(means) == 2:
                _no_formula(name)
            with page.quietly():
                power = body**2 if means else body
                means[power] = posterior.average((expectation(power),), power)
        constant, weights = found
        if weights:
            page.say("decision.in_means")
            combined = tidy(t.add(*(weight * expectation(power) for power, weight in weights.items()), constant))
            page.conclude([t.equal(head, combined)], Comparison(expected.claim.formula, "=", combined))
        terms: list[tuple[Formula, Mean, Mean]] = []
        for power, weight in weights.items():
            page.say("decision.prior_mean", body=power, first=int(not terms))
            terms.append((weight, means[power], prior.average((t.Moment("E", (power,)),), power)))
    except InfiniteIntegral as error:
        page.say(error.reason.key, **error.reason.slots)
        raise Undecided(sentence("decision.infinite")) from None
    if any(mean.claim.numeric for _, _, mean in terms):
        _no_formula(name)
    total = lowest_terms(work, t.add(constant, *(weight * t.Group(mean.claim.formula) for weight, _, mean in terms)))
    answer = tower_rule(page.context, problem, decision, expected, constant, terms, total)
    page.say("decision.risk", constant=int(not terms))
    averaged = tidy(t.add(*(weight * t.Moment("E", (power,)) for power, weight in weights.items()), constant))
    work.show(answer, risk, *[averaged] * bool(terms), total)
    return answer


def _no_formula(name: Name) -> NoReturn:
    raise Undecided(sentence("decision.no_risk"))


@rule
def _combination(
    work: Integration, expected: Formula, means: Mapping[Formula, Mean]
) -> tuple[Formula, dict[Formula, Formula]] | None:
    """A constant and a coefficient for some of the means, all free of the data, by which they add up to `expected`."""
    page, observed = work.page, {name.text for name in work.problem.named("observed")}
    if any(mean.claim.numeric for mean in means.values()):
        return None
    target, values = page.sympy(expected), {power: page.sympy(mean.claim.formula) for power, mean in means.items()}
    symbols = target.free_symbols.union(*(value.free_symbols for value in values.values()))
    data = [x for x in sympy.ordered(symbols) if work.general.dependencies(page.write(x)) & observed]
    if not target.has(*data):
        return expected, {}
    for chosen in chain(combinations(values, 1), combinations(values, 2)):
        unknowns = [sympy.Dummy() for _ in range(len(chosen) + 1)]
        gap = unknowns[0] + sum(c * values[power] for c, power in zip(unknowns[1:], chosen)) - target
        top = sympy.expand(sympy.numer(sympy.together(gap)))
        if top.is_polynomial(*data) and (found := sympy.linsolve(sympy.Poly(top, *data).coeffs(), unknowns)):
            constant, *weights = (page.write(factored(c.xreplace(dict.fromkeys(unknowns, 0)))) for c in found.args[0])
            return constant, dict(zip(chosen, weights))
    return None
