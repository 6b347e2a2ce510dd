"""What these goals take from the others: the likelihood, the estimates and the information."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...calculus.joint.telling import has_arrays, is_product
from ...calculus.maximise.operation import maximise
from ...derivation import sentence
from ...formula.tree import Formula, Relation, call
from ...kernel.data import Data
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum
from .. import mle
from ..study import Study


@contextmanager
def ranging(study: Study, inside: bool) -> Iterator[None]:
    """The parameters keep away from the ends of their ranges, or may reach them. All else that is defined stays."""
    page, before = study.page, study.page.context.variables
    for name in study.problem.parameters:
        declared = study.problem.variables[name.text].range
        page.context = page.context.narrow(name, declared.interior() if inside else declared)
    try:
        yield
    finally:
        for name in study.problem.parameters:
            page.context = page.context.narrow(name, before[name.text].range)


def require_numbers(study: Study) -> None:
    if has_arrays(study.problem):
        raise Undecided(sentence("limit.arrays"))


def told_likelihood(study: Study) -> tuple[Formula, Formula]:
    """The head under which the page shows the log-likelihood, and its formula. A product keeps its own letter."""
    require_numbers(study)
    if any(sample.latent for sample in study.problem.samples):
        raise Undecided(sentence("page.no_method"))
    if not is_product(study.problem):
        return (found := study.once(log_likelihood)).head, found.density.claim.formula
    with ranging(study, inside=False):
        product = study.once(mle.factorised)
    return call("log", product.head), product.log


def log_likelihood(study: Study) -> mle.LogLikelihood:
    with ranging(study, inside=False):
        return study.once(mle.log_likelihood)


def estimates(study: Study) -> Fact[Maximum]:
    with ranging(study, inside=False):
        return study.once(mle.estimates)


def fit(study: Study, where: Sequence[Relation], accent: str) -> Fact[Maximum]:
    """The maximum of the likelihood where these relations hold."""
    page, found = study.page, study.once(log_likelihood)
    data = Data(study.problem, page.context, found.scalar.values if found.scalar else None)
    with ranging(study, inside=False):
        names = study.problem.parameters
        return maximise(
            page, found.density, names, found.head, where=where, data=data, hat=lambda x: x.accented(accent)
        )
