"""What is sought: the goals, and the quantities, estimators, hypothesis and loss that they are about."""

from __future__ import annotations

from collections.abc import Sequence

from ...formula.numerals import numeral
from ...formula.tree import Formula, Listing, Name, Relation, chain
from ...formula.values import Value
from ...model.problem import BAYESIAN, Problem
from ...narrate.page import Page
from .data import equation

POSTERIOR = BAYESIAN[:5]  # the goals that only read something off the posterior
_PLAIN = ("moments", "sufficiency", "umvue", "blue", "lmmse", "asymptotics", "laplace", "gibbs", "variational", "em")


def state_aims(page: Page, problem: Problem) -> None:
    goals, names = set(problem.goals), problem.parameters
    hidden = tuple(x for sample in problem.samples if sample.latent for x in sample.distribution.variates)
    if problem.classify:
        new = (equation(problem.variables[t].name.labelled("new"), value) for t, value in problem.classify.items())
        page.say("opening.aim_classify", new=tuple(new), fitted=bool(names))
    elif fitted := bool(goals & {"mle", "fisher"} or "bias" in goals and not problem.estimators):
        discrete = all(sample.distribution.discrete for sample in problem.samples if not sample.latent)
        quality = bool(goals & {"fisher", "bias"})
        page.say("opening.aim_mle", names=names, discrete=discrete, quality=quality, prior=bool(problem.priors))
    if goals & {"filter", "smoother"}:
        page.say("opening.aim_smoother" if "smoother" in goals else "opening.aim_filter")
    elif goals & set(POSTERIOR) and not problem.classify:
        if problem.priors:
            page.say("opening.aim_posterior", names=names, also=fitted)
        else:
            page.say("opening.aim_hidden", names=hidden, also=fitted)
    for goal in _PLAIN:
        if goal in goals:
            page.say(f"opening.aim_{goal}", names=names or hidden)
    if problem.derived:
        page.say("opening.derived", definitions=tuple(_definition(name, problem) for name in problem.derived))
    for name, event in problem.probabilities.items():
        page.say("opening.probability", name=name, event=event)
    _state_questions(page, problem)
    if problem.starts:
        starts = (_start(problem.variables[text].name, value) for text, value in problem.starts.items())
        page.say("opening.starts", starts=tuple(starts))


def _state_questions(page: Page, problem: Problem) -> None:
    for own in problem.estimators:
        page.say(
            "opening.estimator",
            definition=chain(own.name, "=", own.written),
            target=own.target,
            constants=own.constants,
        )
    if "interval" in problem.goals:
        page.say("opening.aim_interval", level=numeral(problem.level, decimals=True))
    if problem.null:
        size = None if problem.priors else numeral(1 - problem.level, decimals=True)
        page.say("opening.aim_test", null=problem.null, size=size)
    if {"bayes", "risk"} & {*problem.goals}:
        loss = problem.loss
        formula = chain(Name("L")(loss.target, loss.decision), "=", loss.formula) if loss else None
        page.say(
            "opening.aim_bayes", loss=formula, decision=loss.decision if loss else None, risk="risk" in problem.goals
        )


def _definition(name: Name, problem: Problem) -> Relation:
    declared: list[Formula | str] = [problem.declared[name], "="] if name in problem.declared else []
    return chain(name, "=", *declared, problem.derived[name])


def _start(name: Name, value: Value) -> Relation:
    def written(item: Value) -> Formula:
        return Listing(tuple(map(written, item))) if isinstance(item, Sequence) else equation(name, item).sides[1]

    return chain(name, "=", written(value))
