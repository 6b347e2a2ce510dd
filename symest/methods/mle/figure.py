"""The log-likelihood of the data at hand, to be drawn with its maximum marked."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

import sympy

from ...calculus.joint import Likelihood
from ...derivation import Curve, Phrase, Plot, Result
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import plain
from ...narrate.page import Page
from .estimates import hat


def plot(page: Page, likelihood: Likelihood, head: Formula, results: Mapping[Name, Result]) -> None:
    """Against the first one or two parameters, with any others at their estimates."""
    if not likelihood.problem.has_data:
        return
    axes, others = likelihood.parameters[:2], likelihood.parameters[2:]
    held = {name.text: results[name].value for name in others if results[name].value is not None}
    context = page.context.fix({**likelihood.values, **held})

    def is_drawable(formula: Formula) -> bool:
        fixed = {*context.values, *(name.text for name in axes)}
        needed = (name for free in t.free_names(formula) - fixed for name in context.dependencies(Name(free)))
        return all(name in fixed for name in needed if name in context.variables)

    label, height = head, likelihood.log
    if not is_drawable(height) and likelihood.problem.summaries:
        label, height = head + t.CONST, _without_constants(page, likelihood)
    for condition in likelihood.support:
        height = t.Cases(((height, condition),))
    points = list(product(*(_maximisers(results[name]) for name in axes)))
    if is_drawable(height) and not any(None in point for point in points):
        name: Phrase = hat(axes[0]) if len(axes) == 1 else t.Listing(tuple(map(hat, axes)))
        ranges = tuple(context.variables[axis.text].range for axis in axes)
        marks = tuple((name, point) for point in points)
        page.plots.append(Plot("likelihood", axes, ranges, (Curve(label, height),), marks, context))


def _without_constants(page: Page, likelihood: Likelihood) -> Formula:
    """Summaries that fix the estimate may leave open a term such as Σ log x!."""
    terms = sympy.expand(page.sympy(likelihood.log), log=False, power_base=False, power_exp=False)
    return page.write(terms.as_independent(*map(page.sympy, likelihood.parameters), as_Add=True)[1])


def _maximisers(result: Result) -> list[Any]:
    """The estimate, or the two ends of an interval of them. None stands for a number beyond floating point."""
    return list(result.interval or ()) if result.value is None else [plain(result.value)]
