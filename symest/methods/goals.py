"""The method of each goal. Each is imported when it is needed, since start-up is most of a derivation's time."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module

from ..derivation import sentence
from ..kernel.facts import Undecided
from ..model.problem import Problem
from .reach import obstacle
from .study import Study

# A goal, and the function of a `Study` that pursues it, as `module:name`. They are told in this order.
METHODS = {
    "mle": "mle:mle",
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
BY_SHAPE = {"fisher", "bias"}


def pursue(study: Study) -> None:
    page, problem = study.page, study.problem
    by_shape = BY_SHAPE - {"bias"} if problem.estimators else BY_SHAPE
    is_hierarchy = any(sample.latent and not sample.start for sample in problem.samples) and not problem.priors
    own = BAYESIAN if problem.priors else {}
    methods = own | METHODS | own | (MARGINAL if is_hierarchy else {})
    if problem.null and not problem.priors and not is_hierarchy:
        del methods["mle"]  # the test tells it
    if goals := tuple(goal for goal in problem.goals if goal in by_shape - methods.keys()):
        with page.attempt():
            if reason := obstacle(problem):
                raise Undecided(reason)
            dispatch(study, goals)
        methods = {
            goal: method for goal, method in methods.items() if goal != "mle" or "log_likelihood" not in page.results
        }
    for method in dict.fromkeys(method for goal, method in methods.items() if goal in problem.goals):
        module, name = method.split(":")
        with page.attempt():
            study.once(getattr(import_module(f".{module}", __package__), name))


def dispatch(study: Study, goals: tuple[str, ...]) -> None:
    from ..calculus.joint.telling import as_densities

    page, problem = study.page, replace(as_densities(study.problem), goals=goals)
    variables = problem.variables.values()
    if problem.classify or any(variable.role == "parameter" and variable.length for variable in variables):
        raise Undecided(sentence("page.no_method"))
    if any(sample.distribution.family == "Categorical" for sample in problem.samples):
        from .categorical import categorical

        categorical(page, problem)
    elif any(variable.shape for variable in variables) and all(
        variable.structure != "function" for variable in variables
    ):
        from .linear import linear_model

        linear_model(page, problem)
    else:
        _scalar(study, problem)


def _scalar(study: Study, problem: Problem) -> None:
    from .mle import factorised, mle

    page, goals = study.page, set(problem.goals)
    found = study.once(factorised)
    page.context = found.context
    estimates = None
    with page.attempt():
        estimates = study.once(mle)
    if goals & {"fisher", "bias"}:
        from .quality import bias, information

        for goal, method in (("fisher", information), ("bias", bias)):
            if goal in goals:
                with page.attempt(), page.scope(None if estimates else found.context):
                    method(page, problem, found, estimates)
