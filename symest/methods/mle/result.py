"""The estimates, stated: the formula, the numbers put in, the exact value and the decimal."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ...calculus.joint import Likelihood
from ...calculus.joint.numbers import is_true
from ...calculus.joint.sufficiency import noun_of
from ...calculus.joint.telling import LogLikelihood
from ...calculus.maximise.work import Work
from ...derivation import Result, Sentence, sentence
from ...formula import tree as t
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name, Relation
from ...kernel.answers import Answer, restated_answer
from ...kernel.estimates import estimate
from ...kernel.facts import Fact
from ...kernel.maxima import Maximum
from ...narrate.page import Page
from ..study import Study
from .arithmetic import write_numbers, write_values
from .estimates import hat
from .figure import plot
from .restating import statements, with_size

NOUNS = {f"likelihood.noun_{kind}": f"mle.noun_{kind}" for kind in ("ones", "mean", "min", "max")}
NOUNS |= {"likelihood.noun_sum": "mle.noun_mean"}


def state_numbers(study: Study, found: LogLikelihood, work: Work) -> dict[Name, Fact[Answer]]:
    page, answers = study.page, {}
    assert found.scalar is not None
    likelihood = replace(found.scalar, context=page.context)
    results = {name: _valued(likelihood, work.claim.estimates[name]) for name in likelihood.parameters}
    for name, result in results.items():
        answers[name] = estimate(page.context, work.fact, name, f"mle.{name.text}")
        if result.status == "closed" and result.formula:
            results[name] = replace(result, formula=with_size(page, likelihood, result.formula))
            if results[name].formula != result.formula:
                answers[name] = restated_answer(page.context, answers[name], results[name].formula or result.formula)
        page.report(answers[name], likelihood.data)
    if all(result.status != "reduced" for result in results.values()):
        _write_estimates(page, likelihood, work.fact, results)
        plot(page, likelihood, found.head, results)
    return answers


def _write_estimates(page: Page, likelihood: Likelihood, fact: Fact[Maximum], results: Mapping[Name, Result]) -> None:
    page.section("result", sentence("page.result"))
    closed, numeric = ({k: r for k, r in results.items() if r.status == status} for status in ("closed", "numeric"))
    if closed:
        _write_formulas(page, likelihood, closed)
    if numeric:
        _write_numeric(page, fact, numeric)
    if levels := {result.maximum for result in (*closed.values(), *numeric.values())} - {"global"}:
        solved = all(result.value is not None for result in numeric.values())
        page.say("mle.local" if levels == {"local"} and solved else "mle.unproved")
    _write_failures(page, results)
    page.paragraph()


def _valued(likelihood: Likelihood, result: Result) -> Result:
    """Summaries can fix an estimate although they leave some statistic open, and then the value is found here."""
    problem = likelihood.problem
    if not problem.summaries or result.value is not None or result.interval or not result.formula:
        return result
    if result.status != "closed":
        likelihood.require(likelihood.log if result.status == "numeric" else result.formula)
        return result
    likelihood.require(result.formula)
    if any(isinstance(c, Relation) and is_true(likelihood, c) is False for c in result.conditions):
        likelihood.require(likelihood.log)
        return result
    return replace(result, value=likelihood.value(result.formula))


def _write_formulas(page: Page, likelihood: Likelihood, results: Mapping[Name, Result]) -> None:
    conditions = tuple(dict.fromkeys(condition for result in results.values() for condition in result.conditions))
    proved = all(result.maximum == "global" for result in results.values())
    formulas = {name: result.formula for name, result in results.items() if result.formula}
    page.say(
        "mle.closed",
        conditions=conditions,
        always=int(proved and not conditions and not likelihood.problem.has_data),
        names=tuple(formulas),
        partial=int(len(formulas) < len(likelihood.parameters)),
        noun=_noun(likelihood, *formulas.values()) if len(formulas) == 1 else None,
    )
    with page.scope():
        # The forms agree wherever they have a value, and a random sample would never meet an equality.
        page.assume(*(c for c in conditions if isinstance(c, Relation) and "=" not in c.signs))
        found = statements(page, likelihood, formulas)
        for name, statement in found.items():
            page.show(t.equal(hat(name), *statement.sides), beside=statement.means)
        forms = {hat(name): statement.sides for name, statement in found.items()}
        write_numbers(page, likelihood, forms, {hat(name): result.value for name, result in results.items()})
    nodes = page.context.unfolded(t.Listing(tuple(formulas.values())))
    if not likelihood.problem.has_data and any(isinstance(n, t.Fold) and n.operator == "median" for n in nodes):
        page.say("mle.any_median")
    for name, formula in formulas.items():
        page.let(hat(name), formula)


def _noun(likelihood: Likelihood, formula: Formula) -> Sentence | None:
    for statistic in likelihood.statistics if len(likelihood.problem.named("observed")) == 1 else ():
        average = statistic.name / statistic.sample.count if statistic.kind == "sum" else statistic.name
        if formula == average and (noun := noun_of(statistic)) and noun.key in NOUNS:
            return sentence(NOUNS[noun.key])
    return None


def _write_numeric(page: Page, fact: Fact[Maximum], results: Mapping[Name, Result]) -> None:
    """The parameters that were eliminated follow from those that have to be solved for."""
    values = {hat(name): result.value for name, result in results.items() if result.value is not None}
    if values:
        page.say("mle.numerically", names=tuple(results))
        write_values(page, values)
    else:
        write_equations(page, fact, results)


def write_equations(page: Page, fact: Fact[Maximum], results: Mapping[Name, Result]) -> None:
    equations = {name: result.formula for name, result in results.items() if isinstance(result.formula, Relation)}
    explicit = {
        name: equation
        for name, equation in equations.items()
        if equation.sides[0] == name and name.text not in t.free_names(equation.sides[-1])
    }
    implicit = dict.fromkeys(equation for name, equation in equations.items() if name not in explicit)
    page.say("mle.equations", names=tuple(name for name in results if name not in explicit), count=len(implicit))
    for equation in implicit:
        page.follow(fact, equation)
    if explicit:
        page.say("mle.then", names=tuple(explicit), conditions=())
    for equation in explicit.values():
        page.follow(fact, t.substitute(equation, {name: fact.claim.hats[name] for name in results}))


def _write_failures(page: Page, results: Mapping[Name, Result]) -> None:
    """One statement for the parameters that share a verdict, and each reason once."""
    for status in ("none", "not unique", "undecided"):
        failed = {name: result for name, result in results.items() if result.status == status}
        if failed:
            page.say(f"mle.{status.replace(' ', '_')}", names=tuple(failed))
        reasons = [result.reason for result in failed.values() if result.reason]
        for k, reason in enumerate(reasons):
            if reason not in reasons[:k]:
                page.say(reason.key, **reason.slots)
        for name, result in failed.items():
            if result.formula and t.free_names(result.formula):
                write_interval(page, name, result)


def write_interval(page: Page, name: Name, result: Result) -> None:
    if result.interval and all(map(math.isfinite, result.interval)):
        low, high = (rounded(Fraction(repr(end))) for end in result.interval)
        page.say("mle.interval", name=name, low=low, high=high)
