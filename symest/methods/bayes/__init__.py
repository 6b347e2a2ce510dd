"""Bayesian estimation: the joint density of data and parameters, its integral, and what the posterior then gives.

Parts that a model may not need are imported late, since start-up is most of the time taken.
"""

from __future__ import annotations

from contextlib import nullcontext
from functools import cache

from ...calculus.joint import Likelihood, likelihood
from ...calculus.marginalise.integration import Integration
from ...derivation import sentence
from ...kernel.densities import declared
from ...kernel.posteriors import in_parameters, no_posterior
from ...model.problem import Problem
from ...narrate.page import Page
from ..plan import promised
from .estimates import write_intervals, write_moments, write_probabilities
from .evidence import Found, integrate, under_prior
from .mode import Modes, normal_mode, write_mode
from .prior import write_prior
from .rule import Joint, NoPosterior, write_rule
from .summary import write_summary

__all__ = ["bayes"]

KEYS = ("posterior", "evidence", "log_evidence", "map", "mmse", "predictive", "bayes", "laplace")  # how ours begin


def bayes(page: Page, problem: Problem) -> Likelihood:
    prior = write_prior(page, problem)
    found = likelihood(page, problem, bayes=True)
    model = declared(page.context, problem, False)
    observed = in_parameters(page.context, problem, model, found.product, found.support)
    with page.scope(), page.attempt():
        work = Integration(page, problem, found)
        try:
            joint = write_rule(work, prior, observed)
            _derive(work, joint, integrate(work, joint))
        except NoPosterior as error:
            _no_posterior(work, error)
    return found


def _derive(work: Integration, joint: Joint, found: Found) -> None:
    page, problem, posterior = work.page, work.problem, found.posterior
    modes = cache(lambda: _modes(work, joint, found))
    if work.wants("map", "laplace"):
        with page.attempt():
            modes()
    if posterior and work.wants("mmse"):
        with page.quietly() if found.is_open and len(problem.parameters) > 1 else nullcontext():
            write_moments(work, posterior)
    if posterior and work.wants("posterior") and problem.has_data:
        write_intervals(work, posterior)
    if posterior and problem.probabilities:
        write_probabilities(work, posterior)
    if posterior and work.wants("predictive", alone=True):
        from .predictive import write_predictive

        with page.attempt(), work.scope():
            write_predictive(work, posterior)
    if posterior and work.wants("bayes", alone=True):
        from .decision import write_decisions

        write_decisions(work, posterior, lambda name: _quietly(page, modes)[name])
    if posterior and work.wants("risk", alone=True):
        from .risk import write_risks

        write_risks(work, joint, posterior)
    if posterior and found.total and work.wants("test", alone=True):
        from .factor import write_bayes_factor

        with page.attempt(), work.scope():
            write_bayes_factor(work, joint, found.total, posterior, lambda: under_prior(work, joint.prior))
    if work.wants("laplace", alone=True) and not page.stopped:
        from .laplace import write_laplace

        with page.attempt(), work.scope():
            write_laplace(work, joint, modes())
    write_summary(work, joint, found.parts)


def _quietly(page: Page, modes) -> Modes:
    with page.quietly():
        return modes()


def _modes(work: Integration, joint: Joint, found: Found) -> Modes:
    if found.table:
        return found.table.write_mode()
    (part, *others), head = found.parts or [None], work.posterior(*work.problem.parameters)
    if (
        part
        and not others
        and part.law
        and part.named
        and (part.named.family, part.named.truncated) == ("Normal", False)
    ):
        return normal_mode(work, part.law)
    return write_mode(work, joint.weight, work.page.context.definitions[head] if part else joint.product)


def _no_posterior(work: Integration, error: NoPosterior) -> None:
    page, problem = work.page, work.problem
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
