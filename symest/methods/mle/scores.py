"""The log-likelihood and its derivatives, as results. The argument shows only those that it needs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...calculus.joint.telling import LogLikelihood
from ...calculus.score import score
from ...formula import tree as t
from ...formula.values import Unevaluable
from ...kernel import likelihoods
from ...kernel.data import Data
from ...kernel.facts import Undecided
from ...rules import NoMatch
from ..study import Study


def report_scores(study: Study, found: LogLikelihood) -> None:
    page, parameters, product = study.page, study.problem.parameters, found.scalar
    data, formula = Data(study.problem, page.context, product.values if product else {}), found.density.claim.formula
    if found.constant:
        formula = t.substitute(formula, {found.constant: page.context.definitions[found.constant]})
    log = likelihoods.log_likelihood(page.context, found.density, formula, product.support if product else ())
    page.report(log, data)
    for name in parameters:
        variable = page.context.variables[name.text]
        if variable.range.integer or variable.range.values or variable.structure == "function":
            continue
        with page.scope(), _where_it_exists():
            by, slope = score(page, formula, name, parameters)
            first = likelihoods.derivative(page.context, log, f"score.{name.text}", by, slope, parameters)
            page.report(first, Data(study.problem, page.context, data.values))
            if product and len(parameters) == 1:
                _, curvature = score(page, slope, name, parameters)
                page.report(
                    likelihoods.derivative(page.context, first, "second_derivative", by, curvature, parameters), data
                )


@contextmanager
def _where_it_exists() -> Iterator[None]:
    """A derivative may be no ordinary function, as at a kink."""
    try:
        yield
    except (NoMatch, Undecided, Unevaluable, NotImplementedError):
        return
