"""The MAP estimate: the logarithm of the posterior's kernel goes to the same maximiser as a log-likelihood."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ...calculus.marginalise.factors import separate
from ...calculus.marginalise.integration import Integration, Weight
from ...calculus.maximise.operation import maximise, worked
from ...density import Law, LogDensity
from ...density.logarithm import logarithm
from ...density.terms import terms_of, written
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.answers import Answer
from ...kernel.averages import centre_of
from ...kernel.data import Data
from ...kernel.estimates import estimate
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import exponent_of, is_free, proportional_posterior
from ...narrate.collecting import collected
from ...narrate.page import Page
from .estimates import estimator

Modes = Mapping[Name, Fact[Answer]]


def normal_mode(work: Integration, law: Law) -> Modes:
    name = law.claim.name
    work.page.section("map", sentence("map.heading"))
    work.page.say("map.normal")
    answer = centre_of(work.page.context, law, f"map.{name.text}")
    centre = answer.claim.formula
    work.show(answer, estimator(name, "MAP"), centre, *[work.spelt_out(centre)] * (work.value(centre) is None))
    return _reported(work, {name: answer})


def write_mode(work: Integration, weight: Weight, kernel: Formula, *fixed: Formula) -> Modes:
    """The weight, and the kernel too, are proportional to the posterior, where any other unknowns are `fixed`."""
    page, ranges, names = work.page, weight.claim.ranges, tuple(weight.claim.ranges)
    if not fixed:
        page.section("map", sentence("map.heading"))
    if is_log := bool(fixed) or not work.likelihood:
        exponent, others = exponent_of(kernel)
        whole = t.add(exponent, *(logarithm(each, weight.claim.within(page.context)) for each in others))
        body = collected(page, written(x for x in terms_of(whole) if not is_free(x.body, names, work.general)))
    else:
        body = separate(work, kernel, names).logarithm
    closed = {name: _closure(work, name, range) for name, range in ranges.items()}
    density = proportional_posterior(work.general if is_log else page.context, weight, body, closed, *work.conditions)
    smooth = {name: range for name, range in ranges.items() if not (range.integer or range.values)}
    inside = tuple(filter(None, (range.interior().relation(name) for name, range in smooth.items())))
    if not fixed:
        page.say("map.logarithm", where=inside * (not is_log), several=int(len(names) > 1), discrete=int(not smooth))
    page.follow(density, t.equal(head := t.call("log", work.posterior(*fixed, *names)), tidy(body + t.CONST)))
    return maximised(work, density, head)


def maximised(work: Integration, density: LogDensity, head: Formula) -> Modes:
    page, names = work.page, density.claim.variates
    with page.scope(work.general), page.inline():
        data = Data(work.problem, page.context, work.values) if work.values else None
        found = worked(page, density, names, head, data=data, hat=lambda x: estimator(x, "MAP"), kind="posterior")
        answers = {name: estimate(page.context, found.fact, name, f"map.{name.text}") for name in names}
        for name, answer in answers.items():
            _state(work, name, answer, found.estimator(name) if name in found.claim.indices else None)
        _reported(work, answers)
    results = [answer.claim.result for answer in answers.values()]
    if levels := {result.maximum for result in results if result.status in ("closed", "numeric")} - {"global"}:
        solved = all(result.value is not None for result in results)
        page.say("map.local" if levels == {"local"} and solved else "map.unproved")
    page.paragraph()
    return answers


def _reported(work: Integration, answers: Modes) -> Modes:
    for answer in answers.values() if work.wants("map") else ():
        work.report(answer)
    return answers


def _closure(work: Integration, name: Name, range: Range) -> Range:
    """A density may be changed at a single point, so an end counts wherever the parameter itself may reach it."""
    own = work.problem.variables[name.text].range

    def is_closed(end: Formula | None, own_end: Formula | None, own_closed: bool) -> bool:
        if end is None or own_end is None:
            return end is not None
        return own_closed or work.sign(work.page.sympy(end - own_end)) != 0

    low, high = is_closed(range.low, own.low, own.low_closed), is_closed(range.high, own.high, own.high_closed)
    return replace(range, low_closed=low, high_closed=high)


def _state(work: Integration, name: Name, answer: Fact[Answer], member: Formula | None) -> None:
    page, hat, result = work.page, estimator(name, "MAP"), answer.claim.result
    is_number, several = isinstance(result.value, float | Fraction), int(len(work.problem.parameters) > 1)
    if result.status == "closed" and (formula := result.formula):
        page.say("map.closed", name=name, conditions=result.conditions * (result.value is None), several=several)
        with page.scope():
            page.assume(*(condition for condition in result.conditions if isinstance(condition, t.Relation)))
            page.fix(work.values if is_number else {})
            spelt = [work.spelt_out(formula)] * (not work.problem.has_data)
            if is_number or not (member or name.bold):
                work.show(answer, hat, formula, *spelt)
            else:
                page.follow(answer, t.equal(member or hat, formula))
    elif result.status == "numeric" and result.value is not None:
        page.say("map.numerically", name=name)
        page.follow(answer, t.chain(hat, "approx", work.rounded(result.value)))
    else:
        page.say(f"map.{result.status.replace(' ', '_')}", name=name)


def likelihood_peak(work: Integration, likelihood: Weight) -> Mapping[Name, Result]:
    """The maximum likelihood estimates, for comparison. The kernel checks their argument, which is not shown."""
    found = work.likelihood
    assert found is not None
    draft = Page(found.context, draft=True)
    with suppress(Undecided):
        density = proportional_posterior(draft.context, likelihood, found.log, likelihood.claim.ranges)
        data = Data(work.problem, draft.context, work.values) if work.values else None
        head = t.call("log", found.head)
        return maximise(draft, density, found.parameters, head, data=data, kind="posterior").claim.estimates
    return {}
