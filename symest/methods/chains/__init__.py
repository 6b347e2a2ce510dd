"""Filtering and smoothing a hidden chain. The Kalman filter and the forward recursion are the same program."""

from __future__ import annotations

from ...calculus.links import condition, link_of, marginalise
from ...kernel.densities import is_finite
from ..study import Study
from .finite import FiniteChain
from .normal import NormalChain
from .report import report
from .step import TimeStep


def chain(study: Study) -> None:
    page, step = study.page, TimeStep(study)
    told = (FiniteChain if is_finite(step.range) else NormalChain)(step)
    transition = link_of(page, step.hidden, step.names, step.earlier)
    emissions = [link_of(page, sample, step.names, step.state) for sample in step.observed]

    before = told.supposed()
    belief = predicted = told.predicted(marginalise(page, transition, before, step.index), transition, before)
    forecasts = []
    for emission in emissions:
        posterior, forecast = (
            condition(page, emission, belief, step.index),
            marginalise(page, emission, belief, step.index),
        )
        belief, forecast = told.updated(posterior, forecast, emission, belief, last=emission is emissions[-1])
        forecasts.append(forecast)
    evidence = told.evidence(forecasts)

    smoothed = None
    if "smoother" in study.problem.goals:
        backward = told.turned(condition(page, transition, before, step.index), transition, before, predicted)
        later = told.supposed_later()
        smoothed = told.smoothed(marginalise(page, backward, later, step.other), backward, later)
    report(study, told, belief, smoothed, evidence)
