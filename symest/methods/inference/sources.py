"""What these goals take from the others: the likelihood, the estimates and the information."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...calculus.joint import Likelihood
from ...calculus.maximise.operation import maximise
from ...density import LogDensity
from ...derivation import sentence
from ...formula.tree import Formula, Name, Relation
from ...kernel.densities import declared, restated
from ...kernel.facts import Fact, Undecided
from ...kernel.limits import estimator
from ...kernel.maxima import Maximum
from ..mle import factorised
from ..reach import obstacle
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


def scalar_likelihood(study: Study) -> Likelihood:
    problem = study.problem
    if reason := obstacle(problem):
        raise Undecided(reason)
    if any(x.shape or x.structure or x.length and x.role == "parameter" for x in problem.variables.values()):
        raise Undecided(sentence("page.no_method"))
    with ranging(study, inside=False):
        return study.once(factorised)


def log_likelihood(study: Study) -> tuple[LogDensity, Formula]:
    page, found = study.page, study.once(scalar_likelihood)
    density = restated(page.context, declared(page.context, study.problem, priors=False), found.log)
    page.section("log-likelihood", sentence("mle.heading"))
    page.say("mle.logarithm", likelihood=found.head, where=found.support)
    page.state(density, head := page.fresh("ell", "l")(*found.parameters))
    return density, head


def fit(study: Study, where: Sequence[Relation], hat: str) -> Fact[Maximum]:
    """The maximum of the likelihood where these relations hold."""
    density, head = study.once(log_likelihood)

    def named(name: Name) -> Name:
        return estimator(name) if hat == "hat" else name.accented(hat)

    with ranging(study, inside=False):
        data = study.data if study.problem.has_data else None
        return maximise(study.page, density, study.problem.parameters, head, where=where, data=data, hat=named)


def estimates(study: Study) -> Fact[Maximum]:
    from ...kernel.estimates import estimate

    page, found = study.page, fit(study, (), "hat")
    for name in study.problem.parameters if "mle" in study.problem.goals else ():
        study.report(estimate(page.context, found, name, f"mle.{name.text}"))
    return found
