"""From a model to its transcript, with what is reported when a method cannot finish."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sympy import Symbol

from ..derivation import Result, Transcript, sentence
from ..formula.tree import Number
from ..formula.values import flattened
from ..limits import TimeUp
from ..model.problem import Problem
from ..narrate.decimals import Decimals
from ..narrate.identities import identities_used
from ..narrate.page import Page
from .goals import pursue
from .opening import opening, title
from .study import Study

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
FIRST_ROWS = 100


def transcribe(problem: Problem) -> Transcript:
    page = Page(problem.context, _decimals(problem))
    try:
        with page.attempt():
            opening(page, problem)
            pursue(Study(page, problem))
        identities_used(page)
    except TimeUp:
        page.abandon(sentence("page.time"))
    missing = [key for key in promised(problem) if key not in page.results]
    if problem.has_data:  # an interval is due wherever a variance is
        intervals = [key.replace("posterior_variance.", "credible_interval.") for key in missing]
        missing = [key for key in dict.fromkeys(missing + intervals) if key not in page.results]
    for key in missing:
        page.results[key] = Result("undecided", reason=page.stopped or sentence("page.unreached", key=key))
    if missing and not page.stopped:
        page.section("result", sentence("page.result"))
        page.say("page.unreached", key=tuple(missing))
    results = dict(_as_typed(key, result, problem.spellings) for key, result in page.results.items())
    warnings = (*problem.warnings, *page.warnings)
    return Transcript(
        title(problem),
        problem.source,
        problem.goals,
        page.sections(),
        results,
        warnings,
        tuple(page.plots),
        page.context,
    )


def _decimals(problem: Problem) -> Decimals:
    """The first rows tell whether the data are measurements. Halves and quarters arise from the algebra too."""
    columns = (problem.values.get(name.text, ()) for name in problem.named("observed"))
    first = [column[:FIRST_ROWS] if isinstance(column, Sequence) else column for column in columns]
    measured = any(value != int(value) for value in flattened([*first, *problem.summaries.values()]))
    typed = (node for each in problem.null for node in each.walk() if isinstance(node, Number) and node.decimals)
    values = {number.value for number in typed if number.value.denominator > 4}
    return Decimals(measured, values | {1 - value for value in values if 0 < value < 1})


def _as_typed(key: str, result: Result, spellings: Mapping[str, str]) -> tuple[str, Result]:
    """With the user's own spelling of each name, such as `b[0]` or `sigma2`."""
    kind, dot, name = key.partition(".")
    if spellings and result.sympy is not None:
        symbols = (symbol for symbol in result.sympy.atoms(Symbol) if symbol.name in spellings)
        typed = {symbol: Symbol(spellings[symbol.name], **symbol.assumptions0) for symbol in symbols}
        result = replace(result, expression=result.sympy.xreplace(typed))
    return kind + dot + spellings.get(name, name), result


def promised(problem: Problem) -> list[str]:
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
    keys = [key.format(name) for goal in problem.goals for key in results[goal] for name in parameters or [""]]
    for goal in problem.goals:
        each = (
            ["mmse.{}", *["posterior_variance.{}"] * bool(problem.priors)]
            if goal == "posterior"
            else results[goal]
            if goal in OF_DERIVED
            else []
        )
        keys += [key.format(name.text) for key in each for name in problem.derived]
    keys += [f"posterior_probability.{name.text}" for name in problem.probabilities]
    return [key for key in dict.fromkeys(keys) if not key.endswith(".")]
