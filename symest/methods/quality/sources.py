"""What these goals take from maximum likelihood."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...calculus.sampling.means import inside
from ...formula.context import Context
from ...kernel.sampling import observed_in
from ..mle import Estimates, mle
from ..study import Study


def fitted(study: Study) -> Estimates | None:
    """None if their argument breaks off, as the page then says."""
    page = study.page
    with page.attempt():
        return study.once(mle)
    return None


def in_general(study: Study) -> Context:
    """Before the data are seen, and away from the ends of the parameters' ranges."""
    context, problem = study.page.context, study.problem
    fixed = tuple(each for each in context.assumptions if not observed_in(each, problem, context))
    return inside(replace(context, values={}, assumptions=fixed), problem.parameters)


@contextmanager
def generally(study: Study) -> Iterator[None]:
    """Works in general for a while. What is defined meanwhile stays."""
    page, outer = study.page, study.page.context
    page.context = in_general(study)
    try:
        yield
    finally:
        ranges = {name.text: outer.variables[name.text] for name in study.problem.parameters}
        variables = {**page.context.variables, **ranges}
        page.context = replace(page.context, variables=variables, values=outer.values, assumptions=outer.assumptions)
