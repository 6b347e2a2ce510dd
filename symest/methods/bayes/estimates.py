"""What is read from any posterior: the mean, the error that remains, the credible interval, and probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol

from ...algebra.rewriting import factored
from ...calculus.joint.summary import nodes
from ...calculus.marginalise.integration import DATA, InfiniteIntegral, Integration
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Context, Variable
from ...formula.numerals import numeral
from ...formula.tree import Formula, Name, Relation
from ...kernel.answers import Answer, consequently_none
from ...kernel.averages import (
    PosteriorMean,
    Quantiles,
    interval_answer,
    is_unresolved,
    mean_answer,
    monotone_quantiles,
    monotony,
    no_moment,
    probability_answer,
    quantity,
    tails_of,
    variance_answer,
)
from ...kernel.facts import Fact, Undecided

MAX_SHOWN = 70  # nodes in a step on the way to a moment
Mean = Fact[PosteriorMean]


class Averaging(Protocol):
    """A prior or a posterior, in whichever form it was found. What is infinite raises `InfiniteIntegral`."""

    def average(self, heads: tuple[Formula, ...], body: Formula) -> Mean:
        """Works out the mean of a function of the parameters. The heads stand for it from here on."""

    def chance(self, heads: tuple[Formula, ...], event: Sequence[Relation]) -> Mean: ...


class Posterior(Averaging, Protocol):
    def variance(self, name: Name, mean: Mean) -> Fact[Answer]: ...

    def quantiles(self, body: Formula, levels: Sequence[Fraction]) -> Fact[Quantiles] | None:
        """None if the given values do not fix them."""


def estimator(name: Name, kind: str) -> Name:
    return name.accented("hat").labelled(kind)


def expectation(body: Formula) -> Formula:
    return t.Moment("E", (body,), (DATA,))


def variance(name: Name) -> Formula:
    return t.Moment("Var", (name,), (DATA,))


def percent(share: Fraction) -> str:
    return f"{float(100 * share):.10g}"


Means = dict[Name, tuple[Fact[Any], Context, list[Relation], dict[Formula, Formula]]]


def write_means(work: Integration, posterior: Posterior) -> Means:
    """Each with what it assumed and named, since its variance goes on from there."""
    found: Means = {}
    for name in work.quantities:
        with work.page.attempt(), work.scope():
            found[name] = _mean(work, posterior, name), work.page.context, work.conditions, work.abbreviations
    return found


def write_variances(work: Integration, posterior: Posterior, means: Means) -> None:
    page = work.page
    for k, (name, (mean, context, conditions, abbreviations)) in enumerate(means.items()):
        if isinstance(mean.claim, Answer):
            reason = sentence("mmse.no_variance_either", name=name)
            work.rule_out(consequently_none(page.context, mean, f"posterior_variance.{name.text}", reason))
            continue
        if not k:
            page.say("mmse.remains")
        with page.attempt(), work.scope(context, conditions, abbreviations):
            try:
                work.report(posterior.variance(name, mean))
            except InfiniteIntegral as error:
                verdict = sentence("mmse.no_variance", name=name)
                work.rule_out(no_moment(page.context, work.problem, name, error.fact, 2, verdict), error.reason)


def open_mmse(work: Integration) -> None:
    """Why the mean is best. The identity is judged for any first and second moments."""
    page = work.page
    page.section("mmse", sentence("mmse.heading"))
    if not work.unknowns:
        page.say("mmse.entries")
        return
    name = work.unknowns[0]
    with page.scope():
        guess, first, second = page.fresh("t", "c", "u"), page.fresh("M_1"), page.fresh("M_2")
        page.declare(*map(Variable, (guess, first, second)))
        error = expectation((name - guess) ** 2)
        page.let(expectation(name), first)
        page.let(variance(name), second - first**2)
        page.let(error, second - 2 * guess * first + guess**2)
        page.say("mmse.error", guess=guess, name=name, several=int(len(work.problem.parameters) > 1))
        page.show(t.equal(error, variance(name) + (expectation(name) - guess) ** 2))
    page.say("mmse.mean", guess=guess)


def _mean(work: Integration, posterior: Posterior, name: Name) -> Fact[PosteriorMean | Answer]:
    """Or the answer that there is none."""
    page, problem, body = work.page, work.problem, quantity(work.problem, name)
    if body != name:
        page.say("mmse.derived", definition=t.equal(name, body))
    try:
        mean = posterior.average((estimator(name, "MMSE"), expectation(name)), body)
    except InfiniteIntegral as error:
        lacking = no_moment(page.context, problem, name, error.fact, 1, sentence("mmse.no_mean", name=name))
        work.rule_out(lacking, error.reason)
        return lacking
    work.report(mean_answer(page.context, problem, name, mean))
    return mean


def by_second_moment(work: Integration, posterior: Posterior, name: Name, mean: Mean, simplify: bool) -> Fact[Answer]:
    page, moments = work.page, (expectation(name**2), expectation(name))
    page.say("mmse.second", name=name)
    second = posterior.average(moments[:1], mean.claim.body**2)
    value = second.claim.formula - mean.claim.formula**2
    sides = [value] * (nodes(value) <= MAX_SHOWN)
    if simplify and (difference := page.sympy(value)).is_rational_function():
        value = page.write(factored(difference))
        sides.append(value)
    answer = variance_answer(page.context, work.problem, name, mean, second, value)
    page.say("mmse.subtract")
    work.show(answer, variance(name), moments[0] - moments[1] ** 2, *sides)
    return answer


def quantiles_of(
    work: Integration, posterior: Posterior, body: Formula, levels: Sequence[Fraction]
) -> Fact[Quantiles] | None:
    """Those of a monotone function of one parameter are the function of that parameter's."""
    page, names = work.page, [name for name in work.problem.parameters if name.text in t.free_names(body)]
    range = page.context.variables[names[0].text].range
    if names[1:] or body == names[0] or range.integer or range.values:
        return posterior.quantiles(body, levels)
    slope = page.write(factored(page.sympy(body).diff(page.sympy(names[0]))))
    if not (side := monotony(body, slope, page.context)) or work.values_for(body, {names[0]: range}) is None:
        return posterior.quantiles(body, levels)
    own = posterior.quantiles(names[0], [level if side > 0 else 1 - level for level in levels])
    return own and monotone_quantiles(page.context, own, body, slope)


def write_intervals(work: Integration, posterior: Posterior) -> bool:
    """Returns whether there was one."""
    page, problem, opened = work.page, work.problem, False
    for name in work.quantities:
        with page.attempt():
            if (found := quantiles_of(work, posterior, quantity(problem, name), tails_of(problem))) is None:
                continue
            answer, discrete = interval_answer(page.context, problem, name, found), found.claim.discrete
            if not opened:
                page.section("interval", sentence("mmse.interval_heading"))
                page.say("mmse.interval", discrete=int(discrete), **percentages(work))
                opened = True
            if name in problem.derived:
                page.say("mmse.interval_of", name=name, monotone=int(found.ground == "monotone_quantiles"))
            range = page.context.variables.get(name.text, Variable(name)).range
            if (
                vague := not discrete
                and name in problem.parameters
                and is_unresolved(range, found.claim.values, page.context)
            ):
                page.say("mmse.unresolved")
            low, high = answer.claim.formula.children()
            event = Name("P")(t.chain(low, "<=", name, "<=", high), given=[DATA])
            page.follow(answer, t.chain(event, ">=" if discrete or vague else "approx", numeral(problem.level, True)))
            work.report(answer)
    return opened


def percentages(work: Integration) -> Mapping[str, str]:
    low, high = tails_of(work.problem)
    return {"level": percent(work.problem.level), "low": percent(low), "high": percent(high)}


def write_probabilities(work: Integration, posterior: Posterior) -> dict[Name, Result]:
    page, found = work.page, {}
    asked = work.problem.probabilities.items()
    events = {name: event for name, event in asked if f"posterior_probability.{name.text}" not in page.results}
    page.section("probability", sentence("mmse.probability_heading", count=len(events)))
    for name, event in events.items():
        with page.attempt(), work.scope():
            if t.free_names(event) & {x.text for x in work.problem.parameters if x not in work.unknowns}:
                raise Undecided(sentence("arrays.dependent"))
            page.say("mmse.probability", event=event)
            chance = posterior.chance((name, Name("P")(event, given=[DATA])), [event])
            found[name] = work.report(probability_answer(page.context, work.problem, name, chance))
    return found
