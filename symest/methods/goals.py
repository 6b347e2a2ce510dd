"""The method of each goal. Each is imported when it is needed, since start-up is most of a derivation's time."""

from __future__ import annotations

from importlib import import_module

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


def pursue(study: Study) -> None:
    page, problem = study.page, study.problem
    is_hierarchy = any(sample.latent and not sample.start for sample in problem.samples) and not problem.priors
    own = BAYESIAN if problem.priors else {}
    methods = own | METHODS | own | (MARGINAL if is_hierarchy else {})
    for method in dict.fromkeys(method for goal, method in methods.items() if goal in problem.goals):
        module, name = method.split(":")
        with page.attempt():
            study.once(getattr(import_module(f".{module}", __package__), name))
