"""An unknown function: the likelihood is largest where an average loss, such as the squared error, is least."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from ...algebra.signs import sign
from ...algebra.sums import Summation
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import REALS, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...model.problem import Sample
from ..likelihood import Likelihood
from ..likelihood.factors import times
from ..likelihood.summary import count_of, over
from ..maximise import Objective, maximise
from ..page import Page, Undecided
from .estimates import hat

AVERAGES = {"squares": "rm:MSE", "weighted": "rm:WMSE", "absolute": "rm:MAE", "entropy": "H", "loss": "J"}


def reduce_to_loss(page: Page, likelihood: Likelihood, head: Formula) -> dict[Name, Result]:
    problem = likelihood.problem
    functions = {name.text for name in problem.parameters if problem.variables[name.text].structure == "function"}
    sample, *others = problem.samples
    if others or likelihood.support:
        raise Undecided(sentence("mle.no_loss"))
    summation = Summation(page.sympy(sample.index), frozenset(functions))
    terms = sympy.Add.make_args(page.sympy(likelihood.log_densities[0]))
    cost = -sympy.Add(*filter(summation.is_unknown, terms))
    weight, loss = summation.pull_out(cost)
    if not sign(weight, page.context).positive:
        weight, loss = sympy.S.One, cost
    rest = [term for term in _terms(likelihood.log) if not t.free_names(term) & functions]
    turned = all(term.could_extract_minus_sign() for term in sympy.Add.make_args(loss))
    each = page.write(-loss if turned else loss)
    fitted = tuple(name for name in problem.parameters if name.text in t.free_names(each))
    kind = _kind(summation, loss, sample)

    page.section("reduction", sentence(f"mle.heading_{kind}"))
    average = page.fresh(AVERAGES[kind], "J")(*fitted)
    page.say(f"mle.name_{kind}", fitted=fitted)
    page.define(average, times(page, (-1 if turned else 1) / page.sympy(count_of(sample)), over(sample, "sum", each)))
    factor = weight * page.sympy(count_of(sample))
    page.say("mle.in_loss")
    page.show(t.equal(head, tidy(t.add(*rest, -(page.write(factor) * average)))))
    positive = page.checked(t.chain(page.write(factor), ">", 0))
    scales = tuple(name for name in problem.parameters if name not in fitted)
    page.say("mle.minimise", positive=positive, average=average, fitted=fitted, scales=scales, rest=int(bool(rest)))
    best = t.Optimum("argmin", average, fitted)
    results = {name: Result("reduced", best) for name in fitted}
    least = t.Apply(average.function, tuple(map(hat, fitted)))
    if scales:
        name = page.fresh("R", "M")
        page.declare(Variable(name, Range(t.number(0), low_closed=True) if kind != "loss" else REALS, "statistic"))
        profile = page.fresh("ell_p")(*scales)
        page.say("mle.profile", name=name, average=average, scales=scales)
        body = tidy(t.add(*rest, times(page, -factor, name)))
        page.define(profile, body)
        for scale, found in maximise(page, Objective("likelihood", scales, profile, body)).estimates.items():
            results[scale] = _in_terms_of(found, name, least)

    page.section("result", sentence("page.result"))
    page.say(f"mle.result_{kind}")
    estimate = hat(fitted[0]) if len(fitted) == 1 else t.Listing(tuple(map(hat, fitted)))
    page.given(t.equal(estimate, replace(best, body=page.context.definitions[average])))
    for scale in scales:
        result = results[scale]
        if result.status == "reduced" and result.formula:
            page.say("mle.then", names=(scale,), conditions=result.conditions)
            page.given(t.equal(hat(scale), result.formula))
    page.say("mle.class_of_functions", fitted=tuple(name for name in fitted if name.text in functions))
    page.paragraph()
    return results


def _kind(summation: Summation, loss: Any, sample: Sample) -> str:
    """The loss by its usual name."""
    weight, error = sympy.sift(sympy.Mul.make_args(loss), lambda factor: not summation.is_unknown(factor), binary=True)
    if len(error) == 1 and error[0].is_Pow and error[0].exp == 2 and error[0].base.is_Add:
        return "weighted" if weight else "squares"
    return (
        "absolute"
        if isinstance(loss, sympy.Abs)
        else "entropy"
        if sample.distribution.family == "Bernoulli"
        else "loss"
    )


def _terms(formula: Formula) -> tuple[Formula, ...]:
    return formula.terms if isinstance(formula, t.Add) else (formula,)


def _in_terms_of(result: Result, name: Name, least: Formula) -> Result:
    """An estimate that waits on the least loss is itself only reduced."""
    if result.status != "closed" or not result.formula:
        return result
    conditions = tuple(t.substitute(condition, {name: least}) for condition in result.conditions)
    return Result("reduced", t.substitute(result.formula, {name: least}), conditions=conditions)
