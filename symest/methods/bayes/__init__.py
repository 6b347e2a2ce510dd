"""Bayesian estimation of scalar parameters: Bayes' rule, the evidence, the posterior, and what is estimated from it.

There are three roads: a table for a prior with a few values, closed forms where the integrals have them, and else
quadrature. Parts that a model may not need are imported late, since start-up is most of the time taken.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ...calculus.joint import Likelihood, likelihood
from ...derivation import Result, Sentence, sentence
from ...formula.tree import Formula, Name
from ...model.problem import Problem
from ...narrate.page import Page
from .evidence import Divergent, closed_order, integrate_out
from .moments import Moments, open_mmse
from .posterior import Marginal, marginal, write_posterior
from .prior import write_prior
from .rule import Joint, NoPosterior, record_evidence, write_rule
from .summary import write_summary
from .workings import DATA, Estimator, Workings

if TYPE_CHECKING:
    from .numerical import Quadrature

__all__ = ["bayes"]


def bayes(page: Page, problem: Problem) -> Likelihood:
    prior = write_prior(page, problem)
    found = likelihood(page, problem, bayes=True)
    with page.scope(), page.attempt():
        work = Workings(page, problem, found)
        try:
            _derive(work, write_rule(work, prior))
        except NoPosterior as error:
            _no_posterior(work, error.reason)
    return found


def _derive(work: Workings, joint: Joint) -> None:
    parts: Sequence[Marginal] = ()
    if joint.region.is_listed:
        _by_table(work, joint)
    elif not work.wants("evidence", "mmse", "predictive") and not _needs_evidence(work, joint):
        if joint.prior.standing != "proper":
            work.page.say("map.if_proper")
        _mode(work, joint, joint.product)
    else:
        work.page.section("evidence", sentence("evidence.heading"))
        if not joint.region.couplings and (order := closed_order(work, joint.product, joint.region.ranges)):
            parts = _in_closed_form(work, joint, order)
        else:
            _by_quadrature(work, joint)
    write_summary(work, joint, parts)


def _needs_evidence(work: Workings, joint: Joint) -> bool:
    """Only a proper posterior has a mode. Under a proper prior it is one; else we integrate, where that is cheap."""
    region = joint.region
    if joint.prior.standing == "proper" or region.couplings:
        return False
    return len(region.ranges) == 1 or bool(closed_order(work, joint.product, region.ranges))


def _by_table(work: Workings, joint: Joint) -> None:
    from .table import Table

    table = Table(work, joint)
    table.write_evidence()
    if work.wants("map", "mmse", "predictive"):
        table.write_posterior()
    if work.wants("map"):
        table.write_mode()
    _estimates(work, dict.fromkeys(work.problem.parameters, table))
    _predictive(work, joint, table.average)


def _in_closed_form(work: Workings, joint: Joint, order: Sequence[Name]) -> Sequence[Marginal]:
    page, names = work.page, work.problem.parameters
    heads = [joint.head, *(work.density(DATA, *order[k + 1 :]) for k in range(len(order)))]
    try:
        stages, value = integrate_out(work, joint.product, {name: joint.region.ranges[name] for name in order}, heads)
    except Divergent as error:
        page.say(error.reason.key, **error.reason.slots)
        raise NoPosterior(sentence("posterior.improper")) from None
    record_evidence(work, joint, work.closed(value), value)
    if not work.wants("mmse", "predictive"):
        _mode(work, joint, joint.product)
        return ()
    parts = write_posterior(work, stages, joint)
    marginals = {name: marginal(work, parts, name) for name in names if work.wants("mmse")}
    _mode(work, joint, page.context.definitions[work.posterior(*names)])
    estimators: dict[Name, Estimator] = {}
    quadrature = cache(lambda: _quadrature(work, joint))
    for name, own in marginals.items():
        estimators[name] = moments if own and (moments := Moments(work, own)).is_closed else quadrature()
    _estimates(work, estimators)
    _predictive(work, joint)
    return parts


def _quadrature(work: Workings, joint: Joint) -> Quadrature:
    from .numerical import Quadrature

    return Quadrature(work, joint)


def _by_quadrature(work: Workings, joint: Joint) -> None:
    quadrature = _quadrature(work, joint)
    with work.page.attempt():
        quadrature.write_evidence()
    if quadrature.is_improper:
        raise NoPosterior(sentence("posterior.improper"))
    _mode(work, joint, joint.product)
    if quadrature.is_normalised:
        _estimates(work, dict.fromkeys(work.problem.parameters, quadrature))
        _predictive(work, joint)


def _mode(work: Workings, joint: Joint, kernel: Formula) -> None:
    if work.wants("map"):
        from .mode import write_mode

        with work.page.attempt():
            write_mode(work, kernel, joint.region)


def _estimates(work: Workings, estimators: Mapping[Name, Estimator]) -> None:
    page = work.page
    if work.wants("mmse"):
        open_mmse(work)
        for name, each in estimators.items():
            with page.attempt():
                each.write_mean(name)
    if not work.wants("posterior"):
        return
    page.section("variance", sentence("mmse.variance_heading"))
    for k, (name, each) in enumerate(estimators.items()):
        mean = page.results.get(f"mmse.{name.text}")
        if mean and mean.status == "none":
            work.rule_out(f"posterior_variance.{name.text}", sentence("mmse.no_variance_either", name=name))
        elif mean:
            if not k:
                page.say("mmse.remains")
            with page.attempt():
                each.write_variance(name)
    if work.problem.has_data:
        from .interval import write_intervals

        with page.attempt():
            write_intervals(work, estimators)


def _predictive(work: Workings, joint: Joint, average: Callable[[Formula, Formula], Formula] | None = None) -> None:
    if work.wants("predictive", alone=True):
        from .predictive import write_predictive

        with work.page.attempt(), work.scope():
            write_predictive(work, joint, average)


def _no_posterior(work: Workings, reason: Sentence) -> None:
    page = work.page
    page.section("result", sentence("page.result"))
    page.say(reason.key, **reason.slots)
    page.say("posterior.no_estimates")
    page.paragraph()
    keys = ["evidence", "log_evidence"] * work.wants("evidence") + ["predictive"] * work.wants("predictive", alone=True)
    keys += [key for goal in ("map", "mmse") if work.wants(goal) for key in work.keys(goal)]
    if work.wants("posterior"):
        keys += ["posterior", *work.keys("posterior_variance"), *work.keys("credible_interval") * work.problem.has_data]
    for key in keys:
        page.results.setdefault(key, Result("none", reason=reason))
