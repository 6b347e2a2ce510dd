"""The title and the first paragraph: what is observed, each name's role, the parametrisation, the data, the aim."""

from __future__ import annotations

from ...derivation import Sentence, sentence
from ...formula.tree import Call, chain
from ...model.problem import Problem
from ...model.roles import BAYESIAN
from ...narrate.page import Page
from ...narrate.ranges import range_relation
from .data import display_data, equation, state_data
from .laws import labels_in, state_prior, state_sample
from .roles import state_known, state_parameters, state_shapes

__all__ = ["opening", "range_relation", "title"]


def title(problem: Problem) -> Sentence:
    goals = [goal for goal in ("filter", "classify", *BAYESIAN, "fisher", "bias", "mle") if goal in problem.goals]
    aim = "both" if goals[0] in BAYESIAN and "mle" in goals else goals[0]
    if goals[:2] == ["fisher", "bias"]:
        aim = "quality"
    elif aim in BAYESIAN[1:] and sum(goal in BAYESIAN for goal in goals) > 1:
        aim = "posterior"
    return sentence(f"title.{aim}", model=_kind_of_model(problem))


def _kind_of_model(problem: Problem) -> Sentence:
    samples = [sample for sample in problem.samples if sample.names[0] not in labels_in(problem)]
    law, *others = (sample.distribution for sample in samples or problem.samples)
    if any(other.family != law.family for other in others):
        return sentence("title.several")
    if law.family in ("Discrete", "density", "pmf"):
        return sentence("title.own", discrete=law.discrete)
    kind = "chain" if problem.samples[0].first > 1 else "regression" if problem.named("covariate") else "model"
    logistic = kind == "regression" and isinstance(p := law.arguments.get("p"), Call) and p.function == "sigmoid"
    return sentence(f"title.{kind}", family=sentence(f"family.{'Logistic' if logistic else law.family}"))


def opening(page: Page, problem: Problem) -> None:
    for position, sample in enumerate(problem.samples):
        state_sample(page, problem, sample, problem.samples[:position])
    state_parameters(page, problem)
    for prior in problem.priors:
        state_prior(page, problem, prior)
    state_known(page, problem)
    state_shapes(page, problem)
    long = state_data(page, problem)
    _aim(page, problem)
    page.paragraph()
    display_data(page, problem, long)
    page.paragraph()


def _aim(page: Page, problem: Problem) -> None:
    goals, names = set(problem.goals), problem.parameters
    if problem.classify:
        new = (equation(problem.variables[t].name.labelled("new"), value) for t, value in problem.classify.items())
        page.say("opening.aim_classify", new=tuple(new), fitted=bool(names))
    elif "filter" in goals:
        page.say("opening.aim_filter")
    elif not goals <= set(BAYESIAN):
        discrete = all(sample.distribution.discrete for sample in problem.samples)
        quality = bool(goals & {"fisher", "bias"})
        page.say("opening.aim_mle", names=names, discrete=discrete, quality=quality, prior=bool(problem.priors))
        if problem.derived:
            page.say("opening.derived", definitions=tuple(chain(n, "=", body) for n, body in problem.derived.items()))
    if goals & set(BAYESIAN) and not problem.classify:
        page.say("opening.aim_posterior", names=names, also=not goals <= set(BAYESIAN))
