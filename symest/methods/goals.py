"""Each goal's method and results. A method is imported late, since start-up is most of a derivation's time."""

from __future__ import annotations

from importlib import import_module

from ..model.problem import Problem
from .study import Study

# A goal, and the function of a `Study` that pursues it, as `module:name`. They are told in this order.
METHODS = {
    "mle": "mle:mle",
    "moments": "moments:moments",
    "blue": "linear_estimators:blue",
    "lmmse": "linear_estimators:lmmse",
    "fisher": "quality.fisher:fisher",
    "bias": "quality.bias:bias",
    "classify": "classify:classify",
    "sufficiency": "inference.sufficiency:sufficiency",
    "umvue": "inference.umvue:umvue",
    "asymptotics": "inference.asymptotics:asymptotics",
    "interval": "inference.interval:interval",
    "test": "inference.test:test",
    "em": "hidden.em:em",
    "gibbs": "gibbs:gibbs",
    "filter": "chains:chain",
    "smoother": "chains:chain",
    "variational": "variational:variational",
}
# Where independent hidden variables must be integrated out first, and the parameters have no prior.
MARGINAL = {"mle": "hidden.hierarchy:estimates"} | dict.fromkeys(
    ("mmse", "posterior"), "hidden.hierarchy:posterior_means"
)
# Where the parameters have a prior. These are told first.
BAYESIAN = dict.fromkeys(
    ("posterior", "map", "mmse", "evidence", "predictive", "bayes", "risk", "laplace", "test"), "bayes:bayes"
)
# The results of each goal; {} stands for each parameter.
RESULTS = {
    "mle": ["mle.{}"],
    "posterior": ["posterior", "evidence", "log_evidence", "map.{}", "mmse.{}", "posterior_variance.{}"],
    "map": ["map.{}"],
    "mmse": ["mmse.{}"],
    "evidence": ["evidence", "log_evidence"],
    "predictive": ["predictive"],
    "fisher": ["fisher", "crlb.{}"],
    "bias": ["bias.{}", "mse.{}"],
    "filter": ["filter.mean", "filter.variance", "log_evidence"],
    "classify": ["class", "class_probability"],
    **{goal: [goal + ".{}"] for goal in ("moments", "umvue", "bayes", "em", "variational")},
    "sufficiency": ["sufficient", "sufficient_dimension"],
    "blue": ["blue.{}", "blue_variance.{}"],
    "lmmse": ["lmmse.{}", "lmmse_mse.{}"],
    "asymptotics": ["asymptotic_variance.{}", "limit_law.{}"],
    "interval": ["exact_interval.{}", "wald_interval.{}"],
    "test": [f"{test}.{part}" for test in ("lrt", "wald", "score_test") for part in ("statistic", "p_value")]
    + ["exact.p_value", "power"],
    "risk": ["bayes_risk.{}"],
    "laplace": ["laplace_variance.{}", "laplace_log_evidence"],
    "gibbs": ["conditional.{}"],
    "smoother": ["smoother.mean", "smoother.variance", "log_evidence"],
}
OF_DERIVED = ("mle", "mmse", "moments", "umvue", "asymptotics", "interval")  # the goals that estimate these too


def pursue(study: Study) -> None:
    page, problem = study.page, study.problem
    is_hierarchy = any(sample.latent and not sample.start for sample in problem.samples) and not problem.priors
    own = BAYESIAN if problem.priors else {}
    methods = own | METHODS | own | (MARGINAL if is_hierarchy else {})
    asked = {goal: method for goal, method in methods.items() if goal in problem.goals}
    for method in dict.fromkeys(asked.values()):
        module, name = method.split(":")
        with page.attempt(*promised(problem, *(goal for goal in asked if asked[goal] == method))):
            study.once(getattr(import_module(f".{module}", __package__), name))


def promised(problem: Problem, *goals: str) -> list[str]:
    """The keys of the results of these goals, or of all that were asked for."""
    goals = goals or problem.goals
    parameters = [name.text for name in problem.parameters]
    results = dict(RESULTS)
    if problem.priors:
        results["test"] = ["bayes_factor"]
    elif problem.named("latent"):
        results["mmse"] = results["posterior"] = [f"mmse.{name.text}" for name in problem.named("latent")]
    if any(sample.start and sample.distribution.discrete for sample in problem.samples):
        results |= {goal: [f"{goal}.probabilities", "log_evidence"] for goal in ("filter", "smoother")}
    if problem.estimators:
        results["bias"] = [
            f"{kind}.{own.name.text}" for own in problem.estimators for kind in ("bias", "variance", "mse")
        ]
        results["bias"] += [f"best.{name.text}" for own in problem.estimators for name in own.constants]
    keys = [key.format(name) for goal in goals for key in results[goal] for name in parameters or [""]]
    for goal in goals:
        each = (
            ["mmse.{}", *["posterior_variance.{}"] * bool(problem.priors)]
            if goal == "posterior"
            else results[goal]
            if goal in OF_DERIVED
            else []
        )
        keys += [key.format(name.text) for key in each for name in problem.derived]
    if "posterior" in goals or goals == problem.goals:
        keys += [f"posterior_probability.{name.text}" for name in problem.probabilities]
    return [key for key in dict.fromkeys(keys) if not key.endswith(".")]
