"""Bayesian estimation: the joint density of data and parameters, its integral, and what the posterior then gives.

Parts that a model may not need are imported late, since start-up is most of the time taken.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache

from ...calculus.joint import likelihood
from ...calculus.joint.telling import as_densities, is_product
from ...calculus.marginalise.integration import Integration
from ...derivation import sentence
from ...kernel.densities import declared
from ...kernel.facts import Undecided
from ...kernel.posteriors import in_parameters, no_posterior
from ...model.problem import Problem
from ...narrate.page import Page
from ..goals import promised
from ..study import Study, factorised
from .estimates import open_mmse, write_intervals, write_means, write_probabilities, write_variances
from .evidence import Integrated, integrate, under_prior
from .mode import Modes, normal_mode, write_mode
from .prior import write_prior
from .rule import Joint, NoPosterior, write_rule
from .summary import write_summary

__all__ = ["bayes"]

KEYS = ("posterior", "evidence", "log_evidence", "map", "mmse", "predictive", "bayes", "laplace")  # how ours begin


def bayes(study: Study) -> None:
    page, problem = study.page, study.problem
    if any(law.family == "Moments" for law in (*problem.priors, *(sample.distribution for sample in problem.samples))):
        raise Undecided(sentence("page.no_density"))
    if any(sample.latent for sample in problem.samples):
        raise Undecided(sentence("summary.hidden"))
    if not is_product(problem):
        from .sums import in_logarithms

        return in_logarithms(study, write_prior(page, problem), conclude)
    problem = replace(as_densities(problem), priors=problem.priors)
    prior = write_prior(page, problem)
    study.share(factorised, found := likelihood(page, problem, bayes=True))
    observed = in_parameters(
        page.context, problem, declared(page.context, problem, False), found.product, found.support
    )
    with page.scope():
        work = Integration(page, problem, found)
        return conclude(work, lambda: ((joint := write_rule(work, prior, observed)), integrate(work, joint)))


def conclude(work: Integration, find: Callable[[], tuple[Joint, Integrated]]) -> None:
    """All that was asked, from the joint density and what its integral came to."""
    try:
        joint, found = find()
    except NoPosterior as error:
        _no_posterior(work.page, work.problem, work, error)
        return
    modes = cache(lambda: _modes(work, joint, found))
    if work.wants("map", "laplace"):
        with work.page.attempt():
            modes()
    _estimate(work, found)
    _decide(work, joint, found, modes)
    if work.wants("laplace", alone=True) and modes.cache_info().currsize:
        from .laplace import write_laplace

        with work.page.attempt(*promised(work.problem, "laplace")), work.scope():
            write_laplace(work, found.whole or joint, modes())
    write_summary(work, joint, found)


def _estimate(work: Integration, found: Integrated) -> None:
    page, problem, posterior, arrays = work.page, work.problem, found.posterior, found.arrays
    if work.wants("mmse") and (posterior or arrays):
        with page.quietly() if found.is_open and len(problem.parameters) > 1 else nullcontext():
            open_mmse(work)
            means = write_means(work, posterior) if posterior else {}
            if arrays:
                arrays.write_moments(1)
            if work.wants("posterior"):
                page.section("variance", sentence("mmse.variance_heading"))
                if posterior:
                    write_variances(work, posterior, means)
                if arrays:
                    arrays.write_moments(2)
    if work.wants("posterior") and problem.has_data:
        opened = bool(posterior and write_intervals(work, posterior))
        if arrays:
            arrays.write_intervals(opened)
    if arrays:
        arrays.write_combinations()
    if posterior and problem.probabilities:
        write_probabilities(work, posterior)
    if work.wants("predictive", alone=True):
        from .predictive import write_predictive

        with page.attempt("predictive"), work.scope():
            if arrays:
                arrays.write_predictive()
            elif posterior:
                write_predictive(work, posterior)


def _decide(work: Integration, joint: Joint, found: Integrated, modes: Callable[[], Modes]) -> None:
    page, posterior = work.page, found.posterior
    if found.arrays and work.wants("bayes", alone=True):
        with page.attempt(*promised(work.problem, "bayes")):
            found.arrays.write_decisions()
    if posterior is None:
        return
    if work.wants("bayes", alone=True):
        from .decision import write_decisions

        def quietly() -> Modes:
            with page.quietly():
                return modes()

        write_decisions(work, posterior, lambda name: quietly()[name])
    if work.wants("risk", alone=True) and not found.arrays:
        from .risk import write_risks

        write_risks(work, joint, posterior)
    if found.total and work.wants("test", alone=True) and not found.arrays:
        from .factor import write_bayes_factor

        with page.attempt("bayes_factor"), work.scope():
            write_bayes_factor(work, joint, found.total, posterior, lambda: under_prior(work, joint.prior))


def _modes(work: Integration, joint: Joint, found: Integrated) -> Modes:
    if found.arrays:
        return found.arrays.write_mode()
    if found.table:
        return found.table.write_mode()
    part = found.parts[0] if len(found.parts) == 1 else None
    if part and part.law and part.named and (part.named.family, part.named.truncated) == ("Normal", False):
        return normal_mode(work, part.law)
    head = work.posterior(*joint.region.ranges)
    return write_mode(work, joint.weight, work.page.context.definitions[head] if found.parts else joint.product)


def _no_posterior(page: Page, problem: Problem, work: Integration, error: NoPosterior) -> None:
    page.section("result", sentence("page.result"))
    page.say(error.reason.key, **error.reason.slots)
    page.say("posterior.no_estimates")
    page.paragraph()
    keys = [key for key in promised(problem) if key.startswith(KEYS)]
    if work.wants("posterior") and problem.has_data:
        keys += [f"credible_interval.{name.text}" for name in problem.parameters]
    for key in keys:
        if key not in page.results:
            work.report(no_posterior(page.context, error.fact, key, error.reason))
