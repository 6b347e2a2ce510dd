"""The law of the hidden variables given the data at the current value, and the means that Q needs under it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...calculus.condition import condition, value_index
from ...calculus.expect import Mean, mean, root_of, spread, square, statistics
from ...calculus.marginalise import marginalise
from ...calculus.naming import show_probabilities
from ...density import Law, LogDensity
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Range, Variable
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.completion import given_the_record, renamed
from ...kernel.densities import is_finite, on_support
from ...kernel.expectations import restated_mean
from ...kernel.facts import Undecided
from ...kernel.hidden import at_current
from ...kernel.summaries import spelt_out
from ...model.problem import Problem
from ...narrate.page import Page
from .likelihood import MarginalModel, records, show_conditional, variate

NOT_NEGATIVE = replace(POSITIVE, low_closed=True)


@frozen
class EStep:
    """For one hidden variable. Each of the `means` is written in names of its own."""

    law: Law
    means: list[Mean]


def current_names(page: Page, parameters: Sequence[Name]) -> dict[Name, Name]:
    """θ' for each θ, inside the parameter space."""
    current = {name: name.accented("prime") for name in parameters}
    for name, old in current.items():
        variable = page.context.variables[name.text]
        low, high = (end and renamed(end, current) for end in (variable.range.low, variable.range.high))
        page.declare(replace(variable, name=old, range=replace(variable.range, low=low, high=high).interior()))
    ties = (tie.map(lambda side: renamed(side, current)) for tie in page.context.assumptions)
    page.assume(*(tie for tie in ties if tie not in page.context.assumptions))
    return current


def e_step(
    page: Page, declared: Problem, model: MarginalModel, complete: LogDensity, current: dict[Name, Name]
) -> list[EStep]:
    """Each hidden variable is taken given the later ones, and then summed out."""
    page.section("em", sentence("em.e_step"))
    page.say("em.current", values=tuple(current.values()))
    now, steps = at_current(page.context, model.joint, current), []
    observed = declared.named("observed")
    censored = [sample for sample in declared.samples if sample.distribution.family == "censored"]
    for position, name in enumerate(model.hidden):
        later = [variate(model.problem, other) for other in model.hidden[position + 1 :]]
        given = [*later, *records(model.problem, name), *current.values()]
        if censored:
            sample, x = censored[position], variate(model.problem, name)
            law = given_the_record(page.context, now, sample, name, current)
            event = [sample.distribution.arguments[key] for key in sample.distribution.arguments if key == "event"]
            page.say("em.record", name=x, seen=sample.distribution.variates[0])
            given = [*sample.distribution.variates, *event, *current.values()]
        elif is_finite(now.claim.ranges[name]):
            law = condition(page, now, name)
            page.say("em.responsibility", name=law.claim.variate)
            steps.append(EStep(law, show_probabilities(page, law, given, "r", "gamma", "rho")))
        else:
            law = show_conditional(
                page, now, name, model.p(name, given=[*model.hidden[position + 1 :], *observed, *current.values()])
            )
        if len(steps) == position:
            steps.append(EStep(law, _named_means(page, complete, law, given, [] if censored else later)))
        if later and not censored:
            now = marginalise(page, now, name)
    return steps


def _named_means(page: Page, complete: LogDensity, law: Law, given: list[Formula], labels: list[Formula]) -> list[Mean]:
    """A square is told by the variance, which keeps the form of a quadratic."""
    x, means, is_record = law.claim.variate, list[Mean](), law.claim.law.family == "unseen"
    wanted = statistics(page, complete.claim.formula, law)
    for statistic in wanted:
        if t.free_names(statistic) & {name.text for name in complete.claim.variates}:
            raise Undecided(sentence("em.tangled", statistic=statistic))
    plain: dict[Formula, Formula] = {}
    page.say("em.statistics", statistics=wanted)
    for statistic in wanted:
        found, context = mean(page, statistic, law), on_support(page.context, law.claim.density)
        plain[statistic] = found.claim.formula
        if root := root_of(statistic, wanted, context):
            first = means[wanted.index(root)].claim.formula
            variance = spread(plain[root], plain[statistic], context)
            letters = ["s^2"] * ("s" not in context.variables) + ["v", "c"]
            name = _name(page, law, variance, labels, NOT_NEGATIVE, *letters)
            means.append(restated_mean(page.context, found, name + square(first, context)))
            with page.scope():
                page.define(t.Moment("Var", (root,), tuple(given)), name, *[variance] * (variance != name))
            continue
        with page.scope(context):
            positive = page.scalars().holds(t.chain(statistic, ">=", 0))
        letters = ["w", "u"] if positive and not is_record else ["m", "e"] if statistic == x else ["g", "h"]
        name = _name(
            page,
            law,
            found.claim.formula,
            labels,
            (NOT_NEGATIVE if is_record else POSITIVE) if positive else REALS,
            *letters,
        )
        with page.scope():
            page.state(found, *[name] * (name != found.claim.formula), t.Moment("E", (statistic,), tuple(given)))
        means.append(restated_mean(page.context, found, name))
    return means


def _name(page: Page, law: Law, formula: Formula, labels: list[Formula], range: Range, *letters: str) -> Formula:
    """Defines a name for the formula, with an index for the unit and for each label on which it depends."""
    if isinstance(formula, Name | t.Index):
        return formula
    context, name = page.context, page.fresh(*letters)
    if context.variables[law.claim.name.text].shape:
        raise Undecided(sentence("density.no_mean", statistic=law.claim.variate))
    places: dict[Formula, Formula] = {
        s.index: s.index for s in law.claim.spans if s.index.text in context.dependencies(formula)
    }
    for label in (x for x in labels if t.free_names(x) <= context.dependencies(formula)):
        z = next(node for node in label.walk() if isinstance(node, Name))
        places[label] = value_index(page, law.claim.density.formula, z, law.claim.density.ranges[z]) or page.fresh("k")
    page.declare(Variable(name, range, "statistic", length=(None,) * len(places)))
    page.let(
        name[tuple(places.values())] if places else name,
        t.substitute(spelt_out(formula, context) if places.keys() & labels else formula, places),
    )
    return name[tuple(places)] if places else name


@contextmanager
def as_given(page: Page, steps: Sequence[EStep]) -> Iterator[None]:
    """Inside, the means are any numbers in their ranges: the M step does not care how they were computed."""
    names = {Name(text) for step in steps for each in step.means for text in t.free_names(each.claim.formula)}
    definitions = page.context.definitions
    aside = {head: body for head, body in definitions.items() if getattr(head, "base", head) in names}
    page.context = replace(page.context, definitions={x: body for x, body in definitions.items() if x not in aside})
    try:
        yield
    finally:
        page.context = replace(page.context, definitions={**aside, **page.context.definitions})
