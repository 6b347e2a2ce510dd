"""Which methods a model calls for, and what is reported when one of them cannot finish.

Each method is imported when it is needed, because start-up is most of the time that a derivation takes.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from sympy import Symbol

from ..derivation import Result, Sentence, Transcript, sentence
from ..errors import SymestError
from ..limits import TimeUp
from ..model.problem import Problem
from .opening import opening, title
from .page import Page, Refuted, Undecided

BAYESIAN = {"posterior", "map", "mmse", "evidence", "predictive"}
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
    stops: list[Sentence] = []
    try:
        with _attempt(page, stops):
            opening(page, problem)
            _derive(page, problem, stops)
    except TimeUp:
        stops.append(sentence("page.time"))
        page.abandon(stops[-1])
    missing = [key for key in _promised(problem) if key not in page.results]
    for key in missing:
        page.results[key] = Result("undecided", reason=stops[-1] if stops else sentence("page.unreached", key=key))
    if missing and not stops:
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


@contextmanager
def _attempt(page: Page, stops: list[Sentence]) -> Iterator[None]:
    """Keeps the steps that were reached, and says why there are no more. SYMEST_DEBUG lets our own faults out."""
    try:
        yield
    except SymestError:
        raise
    except Exception as error:
        expected = isinstance(error, Undecided) and not isinstance(error, Refuted) and not error.__cause__
        if not expected and os.environ.get("SYMEST_DEBUG"):
            raise
        stops.append(
            error.reason if isinstance(error, Undecided) else sentence("page.fault", kind=type(error).__name__)
        )
        page.abandon(stops[-1])
        if not expected:
            page.warnings.append(stops[-1])


def _derive(page: Page, problem: Problem, stops: list[Sentence]) -> None:
    variables = problem.variables.values()
    if "filter" in problem.goals:
        from .linear import kalman_filter

        kalman_filter(page, problem)
    elif problem.classify or any(variable.role == "parameter" and variable.length for variable in variables):
        from .classifier import classes

        classes(page, problem)
    elif any(sample.distribution.family == "Categorical" for sample in problem.samples):
        from .categorical import categorical

        categorical(page, problem)
    elif any(variable.shape for variable in variables) and all(
        variable.structure != "function" for variable in variables
    ):
        from .linear import linear_model

        linear_model(page, problem)
    else:
        _scalar(page, problem, stops)


def _scalar(page: Page, problem: Problem, stops: list[Sentence]) -> None:
    goals = set(problem.goals)
    if goals & BAYESIAN:
        from .bayes import bayes

        found = bayes(page, problem)
    else:
        from .likelihood import likelihood

        found = likelihood(page, problem)
    if goals <= BAYESIAN:
        return
    from .mle import maximum_likelihood

    page.context = found.context
    estimates = None
    with _attempt(page, stops):
        estimates = maximum_likelihood(page, problem, found)
    if goals & {"fisher", "bias"}:
        from .quality import bias, information

        for goal, method in (("fisher", information), ("bias", bias)):
            if goal in goals:
                with _attempt(page, stops), page.scope(None if estimates else found.context):
                    method(page, problem, found, estimates)
