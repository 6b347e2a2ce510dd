"""From a model to its transcript, with what is reported when a method cannot finish."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sympy import Symbol

from ..derivation import Result, Transcript, sentence
from ..limits import TimeUp
from ..model.problem import Problem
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
}


def transcribe(problem: Problem) -> Transcript:
    page = Page(problem.context)
    try:
        with page.attempt():
            opening(page, problem)
            pursue(Study(page, problem))
    except TimeUp:
        page.abandon(sentence("page.time"))
    missing = [key for key in _promised(problem) if key not in page.results]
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


def _as_typed(key: str, result: Result, spellings: Mapping[str, str]) -> tuple[str, Result]:
    """With the user's own spelling of each name, such as `b[0]` or `sigma2`."""
    kind, dot, name = key.partition(".")
    if result.expression is not None and spellings:
        symbols = (symbol for symbol in result.expression.atoms(Symbol) if symbol.name in spellings)
        typed = {symbol: Symbol(spellings[symbol.name], **symbol.assumptions0) for symbol in symbols}
        result = replace(result, expression=result.expression.xreplace(typed))
    return kind + dot + spellings.get(name, name), result


def _promised(problem: Problem) -> list[str]:
    parameters = [name.text for name in problem.parameters]
    keys = [key.format(name) for goal in problem.goals for key in RESULTS[goal] for name in parameters or [""]]
    derived = [f"mle.{name.text}" for name in problem.derived if "mle" in problem.goals]
    return [key for key in dict.fromkeys(keys + derived) if not key.endswith(".")]
