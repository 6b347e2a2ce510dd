"""The title and the first paragraph: what is observed, each name's role, the parametrisation, the data, the aim."""

from __future__ import annotations

from ...derivation import Sentence, sentence
from ...formula.tree import Call
from ...model.families import FAMILIES
from ...model.problem import BAYESIAN, CLASSICAL, Problem
from ...narrate.page import Page
from ...narrate.ranges import range_relation
from .aims import POSTERIOR, state_aims
from .data import display_data, state_data
from .laws import labels_in, state_prior, state_sample
from .roles import state_known, state_parameters, state_shapes

__all__ = ["opening", "range_relation", "title"]


def title(problem: Problem) -> Sentence:
    order = ("smoother", "filter", "classify", "em", "test", *BAYESIAN, *CLASSICAL[3:], "fisher", "bias", "mle")
    goals = [goal for goal in order if goal in problem.goals]
    aim = "both" if goals[0] in POSTERIOR and "mle" in goals else goals[0]
    if goals[:2] == ["fisher", "bias"]:
        aim = "quality"
    elif aim in POSTERIOR and sum(goal in POSTERIOR for goal in goals) > 1:
        aim = "posterior"
    elif aim == "bias" and problem.estimators:
        aim = "estimator"
    elif aim in ("filter", "smoother") and any(s.start and s.distribution.discrete for s in problem.samples):
        aim = f"hidden_{aim}"
    return sentence(f"title.{aim}", model=_kind_of_model(problem))


def _kind_of_model(problem: Problem) -> Sentence:
    samples = [sample for sample in problem.samples if not sample.latent and sample.names[0] not in labels_in(problem)]
    law, *others = (sample.distribution for sample in samples or problem.samples)
    if any(other.family != law.family for other in others):
        return sentence("title.several")
    hidden = [sample for sample in problem.samples if sample.latent and not sample.start]
    kind = "chain" if problem.samples[0].lag else "regression" if problem.named("covariate") else "model"
    kind = "mixture" if any(sample.distribution.discrete for sample in hidden) else "hierarchical" if hidden else kind
    if law.parts and len({part.family for part in law.parts}) == 1:
        kind, law = law.family, law.parts[0]
    if law.family == "Moments":
        return sentence("title.two_moments")
    if law.family == "Discrete" or law.family not in FAMILIES:
        return sentence("title.own", discrete=law.discrete)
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
    state_aims(page, problem)
    page.paragraph()
    display_data(page, problem, long)
    page.paragraph()
