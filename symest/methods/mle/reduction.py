"""An unknown function: the likelihood is largest where an average loss, such as the squared error, is least."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from ...algebra.signs import sign
from ...algebra.sums import Summation
from ...calculus.joint import Likelihood
from ...calculus.joint.factors import times
from ...calculus.joint.summary import over
from ...calculus.joint.telling import LogLikelihood
from ...calculus.maximise.operation import solve
from ...calculus.maximise.work import Work
from ...calculus.workings import Workings
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import REALS, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.facts import Undecided
from ...kernel.losses import at_least_loss, least_loss
from ...kernel.maxima import rewritten, unmaximised
from ...model.problem import Sample
from ...narrate.page import Page
from .estimates import hat

AVERAGES = {"squares": "rm:MSE", "weighted": "rm:WMSE", "absolute": "rm:MAE", "entropy": "H", "loss": "J"}


@frozen
class AverageLoss:
    """The log-likelihood is `rest` - `factor` · `average`. The `fitted` parameters stand in the average alone."""

    kind: str
    fitted: tuple[Name, ...]
    average: Formula
    factor: Any
    rest: tuple[Formula, ...]


def reduce_to_loss(page: Page, likelihood: Likelihood, found: LogLikelihood) -> Work:
    problem, head = likelihood.problem, found.head
    if len(problem.samples) > 1 or likelihood.support:
        raise Undecided(sentence("mle.no_loss"))
    functions = tuple(name for name in problem.parameters if problem.variables[name.text].structure == "function")
    loss = _loss(page, likelihood, functions)
    fitted, scales = loss.fitted, tuple(name for name in problem.parameters if name not in loss.fitted)

    page.section("reduction", sentence(f"mle.heading_{loss.kind}"))
    average = page.fresh(AVERAGES[loss.kind], "J")(*fitted)
    page.say(f"mle.name_{loss.kind}", fitted=fitted)
    page.define(average, loss.average)
    page.say("mle.in_loss")
    page.show(t.equal(head, tidy(t.add(*loss.rest, -(page.write(loss.factor) * average)))))
    positive = page.checked(t.chain(page.write(loss.factor), ">", 0))
    page.say("mle.minimise", positive=positive, average=average, fitted=fitted, scales=scales, rest=len(loss.rest))
    work = _profile(page, found, loss, average, scales)
    profiled = {scale: work.claim.estimates[scale] for scale in scales}

    page.section("result", sentence("page.result"))
    page.say(f"mle.result_{loss.kind}")
    estimate = hat(fitted[0]) if len(fitted) == 1 else t.Listing(tuple(map(hat, fitted)))
    page.follow(work.fact, t.equal(estimate, t.Optimum("argmin", loss.average, fitted)))
    for scale, result in profiled.items():
        if result.status == "reduced" and result.formula:
            page.say("mle.then", names=(scale,), conditions=result.conditions)
            page.follow(work.fact, t.equal(hat(scale), result.formula))
    page.say("mle.class_of_functions", fitted=functions)
    page.paragraph()
    return work


def _loss(page: Page, likelihood: Likelihood, functions: tuple[Name, ...]) -> AverageLoss:
    """Where a parameter stands both inside the loss and outside it, as a Cauchy scale does, nothing is left outside."""
    sample, count = likelihood.problem.samples[0], page.sympy(likelihood.problem.samples[0].count)
    summation = Summation.over(map(page.sympy, sample.indices), functions)
    cost = -page.sympy(likelihood.log_densities[0])
    weight, loss = summation.pull_out(sympy.Add(*filter(summation.is_unknown, sympy.Add.make_args(cost))))
    if not sign(weight, page.context).positive:
        weight, loss = sympy.S.One, weight * loss
    rest = tuple(term for term in _terms(likelihood.log) if not t.free_names(term) & summation.unknowns)
    shared = t.free_names(t.Listing((*rest, page.write(weight)))) & t.free_names(page.write(loss))
    kind = _kind(summation, loss, sample)
    if any(name.text in shared for name in likelihood.parameters):
        kind, weight, loss, rest = "loss", sympy.S.One, cost, ()
    direction = -1 if all(term.could_extract_minus_sign() for term in sympy.Add.make_args(loss)) else 1
    average = times(page, direction / count, over(sample, "sum", page.write(direction * loss)))
    fitted = tuple(name for name in likelihood.parameters if name.text in t.free_names(average))
    return AverageLoss(kind, fitted, average, weight * count, rest)


def _kind(summation: Summation, loss: Any, sample: Sample) -> str:
    """The loss by its usual name."""
    error, weight = sympy.sift(sympy.Mul.make_args(loss), summation.is_unknown, binary=True)
    if len(error) == 1 and error[0].is_Pow and error[0].exp == 2 and error[0].base.is_Add:
        return "weighted" if weight else "squares"
    if isinstance(loss, sympy.Abs):
        return "absolute"
    return "entropy" if sample.distribution.family == "Bernoulli" else "loss"


def _profile(page: Page, found: LogLikelihood, loss: AverageLoss, average: t.Apply, scales: tuple[Name, ...]) -> Work:
    """The other parameters, in terms of the least loss."""
    least, profile = page.fresh("R", "M"), page.fresh("ell_p")(*scales)
    page.declare(Variable(least, REALS if loss.kind == "loss" else Range(t.number(0), low_closed=True), "statistic"))
    start = unmaximised(page.context, found.density, (*loss.fitted, *scales))
    fact = least_loss(page.context, start, average, page.write(loss.factor), t.add(*loss.rest), least)
    if scales:
        fact = rewritten(page.context, fact, tidy(t.add(*loss.rest, times(page, -loss.factor, least))))
        page.say("mle.profile", name=least, average=average, scales=scales)
        page.define(profile, fact.claim.formula)
    work = solve(Work(Workings(page), fact, profile, hat, "likelihood", None, solve))
    return replace(work, fact=at_least_loss(page.context, work.fact, least, loss.fitted))


def _terms(formula: Formula) -> tuple[Formula, ...]:
    return formula.terms if isinstance(formula, t.Add) else (formula,)
