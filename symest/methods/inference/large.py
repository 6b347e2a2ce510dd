"""The variance of a function of the estimates in a large sample, which limits, intervals and tests all need."""

from __future__ import annotations

from ...calculus.sampling import Design
from ...calculus.sampling.spreads import gradients, variance_of
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...kernel.facts import Fact
from ...kernel.limits import LimitCovariance, delta_method, not_regular
from ..quality.fisher import information
from ..study import Study


def spread_of(study: Study, functions: tuple[Formula, ...], name: Name | None = None) -> Fact[LimitCovariance]:
    """With a `name` for the one function it is told, once."""
    page, problem, known = study.page, study.problem, study.once(_spreads)
    if (functions, name) not in known:
        fisher = study.once(information)
        slopes, parameters = gradients(page, functions, fisher.claim), fisher.claim.parameters
        formula = variance_of(page, Design(page, problem), slopes, fisher.claim)
        known[functions, name] = fact = delta_method(page.context, problem, fisher, functions, formula)
        if name and name in problem.derived:
            page.say("limit.gradient", definition=t.equal(name, functions[0]), several=len(parameters) > 1)
            with page.scope():
                page.let(name, functions[0])
                style = "partial" if len(parameters) > 1 else "d"
                page.show(*(t.equal(t.Derivative(name, (x,), style), slope) for x, slope in zip(parameters, slopes[0])))
        if name:
            page.say("limit.variance", name=name, derived=name in problem.derived, several=len(parameters) > 1)
            with page.scope():
                page.state(fact, page.fresh("V", "W", "U").labelled(name.text.removesuffix("^2").replace("_", "")))
    return known[functions, name]


def _spreads(study: Study) -> dict[tuple[tuple[Formula, ...], Name | None], Fact[LimitCovariance]]:
    return {}


def refuse(study: Study, *keys: str) -> None:
    """In a model that is not regular."""
    for key in keys:
        reason = study.report(not_regular(study.page.context, study.problem, key)).reason
    assert reason
    study.page.say(reason.key, **reason.slots)
