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
from .goals import promised, pursue
from .opening import opening, title
from .study import Study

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
    missing = {key: page.reasons.get(key, page.stopped) for key in promised(problem) if key not in page.results}
    for key, reason in list(missing.items()) if problem.has_data else ():  # an interval is due wherever a variance is
        if (interval := key.replace("posterior_variance.", "credible_interval.")) not in page.results:
            missing[interval] = reason
    for key, reason in missing.items():
        page.undecided(key, reason or sentence("page.unreached", key=key))
    if unreached := tuple(key for key, reason in missing.items() if not reason):
        page.section("result", sentence("page.result"))
        page.say("page.unreached", key=unreached)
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
