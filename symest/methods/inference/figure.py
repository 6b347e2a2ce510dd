"""The power of the exact test, to be drawn against the parameter that the null hypothesis bounds."""

from __future__ import annotations

from ...derivation import Curve, Plot
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import plain
from ...kernel.answers import Answer
from ...kernel.exact_tests import hypothesis
from ...kernel.facts import Fact
from ...kernel.limits import estimator
from ..study import Study


def plot_power(study: Study, answer: Fact[Answer], head: Formula) -> None:
    """Any other parameter is held at its estimate. The sizes must be known."""
    page, problem, data, (a, _, b) = study.page, study.problem, study.data, hypothesis(study.problem)
    axis, bound = (a, b) if a in problem.parameters else (b, a)
    others = [name for name in problem.parameters if name != axis]
    held = {name.text: data.value(estimator(name)) for name in others}
    needed = problem.variables.keys() & t.free_names(answer.claim.formula)
    statistics = t.free_names(answer.claim.formula) & (page.context.variables.keys() - problem.variables.keys())
    values = {**problem.values, **held, **{text: data.value(Name(text)) for text in statistics}}
    if not isinstance(axis, Name) or axis not in problem.parameters or None in values.values():
        return
    mark = data.value(t.substitute(bound, {name: estimator(name) for name in others}))
    if mark is not None and needed <= {*values, axis.text}:
        curve, range = Curve(head, answer.claim.formula), problem.variables[axis.text].range
        page.plots.append(
            Plot("power", (axis,), (range,), (curve,), ((axis, (plain(mark),)),), page.context.fix(values))
        )
