"""EM: maximise the complete log-likelihood, averaged over the hidden variables given the data at the current value."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...calculus.condition import value_index
from ...calculus.expect import expect_log
from ...calculus.joint import joint
from ...calculus.maximise.operation import maximise
from ...density import LogDensity
from ...density.values import by_values, in_parameters
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...judge import judge
from ...judge.claims import Comparison
from ...kernel.answers import Answer
from ...kernel.densities import is_finite, on_support
from ...kernel.facts import Fact, Undecided
from ...kernel.hidden import em_scheme, em_search, em_update, in_the_parameters, jensen
from ...kernel.maxima import Maximum
from ...narrate.page import Page
from ...rules import NoMatch
from ..iterating import can_run, promising
from ..study import Study
from .e_step import EStep, as_given, current_names, e_step
from .fitting import Fit, fit
from .likelihood import MarginalModel, marginal, unbounded, variate, with_hidden
from .updates import written_out

Updates = list[tuple[Fact[Answer], Formula]]  # each with what it sets: a parameter, its member k, or several


def em(study: Study) -> Fit | None:
    page, parameters, model = study.page, study.problem.parameters, study.once(marginal)
    model, complete = _complete(page, model)
    current, new = current_names(page, parameters), {name: _new(name) for name in parameters}
    steps = e_step(page, study.problem, model, complete, current)
    is_mixture = all(step.law.claim.law.family == "pmf" for step in steps)
    with as_given(page, steps):
        q = complete
        for step in steps:
            q = expect_log(page, q, step.law, step.means)
        page.say("em.expected", finite=is_mixture)
        page.state(q, head := page.fresh("Q", "R")(*parameters))
        best = _m_step(page, q, head, parameters)
    updates = _updates(study, q, head, best, steps)

    page.section("em", sentence("em.climbs_heading"))
    bound = jensen(page.context, model.likelihood, q, [step.law for step in steps], current)
    gains = (each - t.substitute(each, current) for each in (model.head, head))
    page.say("em.climbs", bound=t.Relation(tuple(gains), (">=",)), prior=bool(study.problem.priors))
    spike = study.once(unbounded)

    page.section("result", sentence("page.result"))
    page.say("em.repeat", finite=is_mixture)
    with page.scope():
        page.state_all((update, member) for member, update in {member: x for x, member in updates}.items())
    for update, _ in updates:
        study.report(update)
    page.say("em.limit", unbounded=bool(spike))
    if not can_run(study, model.likelihood.claim.formula, parameters):
        return None
    with promising(page, [f"{kind}.{name.text}" for kind in ("em_step", "em_limit") for name in parameters]):
        scheme = em_scheme(page.context, bound, model.likelihood, q, [x for x, _ in updates], current, new)
        return fit(study, model, scheme, current, steps)


def _new(name: Name) -> Name:
    return name.accented("star")


def _complete(page: Page, model: MarginalModel) -> tuple[MarginalModel, LogDensity]:
    """The terms of the complete log-likelihood that hold a parameter, sorted by the value of each finite label."""
    page.section("em", sentence("em.complete_heading"))
    labels = [name for name in model.hidden if is_finite(model.joint.claim.ranges[name])]
    if (problem := with_hidden(page, model.problem, "censored", "y", "u", "s")) is not model.problem:
        if model.hidden:
            raise Undecided(sentence("em.censored_and_hidden"))
        model = replace(model, problem=problem, joint=joint(page, problem), hidden=problem.named("latent"))
    whole, parameters = model.joint.claim, problem.parameters
    formula = in_parameters(whole.formula, parameters, model.hidden, on_support(page.context, whole))
    for z in labels:
        k = value_index(page, whole.formula, z, whole.ranges[z])
        formula = by_values(formula, z, whole.ranges[z], k, on_support(page.context, whole), parameters)
    complete = in_the_parameters(page.context, model.joint, parameters, formula)
    page.say("em.complete", hidden=tuple(variate(problem, name) for name in model.hidden), finite=bool(labels))
    random = [name for name in whole.variates if name not in parameters]
    head = model.p(*random, *parameters) if problem.priors else model.p(*random, given=parameters)
    page.state(complete, t.call("log", head))
    return model, complete


def _m_step(page: Page, q: LogDensity, head: Formula, parameters: Sequence[Name]) -> Fact[Maximum] | None:
    """None if no rule finds the maximiser, which can still be sought numerically."""
    page.section("em", sentence("em.m_step"))
    page.say("em.like_a_likelihood", head=head)
    with suppress(NoMatch), page.tentatively(), page.inline():
        try:
            return maximise(page, q, parameters, head, hat=_new)
        except Undecided as error:
            if error.reason.key == "page.unchecked":
                raise
            raise NoMatch from None
    page.say("em.no_formula")
    return None


def _updates(study: Study, q: LogDensity, head: Formula, best: Fact[Maximum] | None, steps: Sequence[EStep]) -> Updates:
    """Each in the means of the E step and the updates before it."""
    page, updates = study.page, Updates()
    found = {x: each.formula for x, each in (best.claim.estimates if best else {}).items() if each.status == "closed"}
    kept = {text for step in steps for each in step.means for text in t.free_names(each.claim.formula)}
    kept |= {_new(name).text for name in study.problem.parameters}
    searched = [name for name in study.problem.parameters if name not in found]
    short = _whole_counts(study, [formula for formula in found.values() if formula])
    for name in study.problem.parameters:
        if not best or not (formula := found.get(name)):
            together = t.Listing(tuple(map(_new, searched))) if searched[1:] else _new(name)
            updates.append((em_search(page.context, q, name, searched, head), together))
            continue
        place, new = best.claim.place_of(name), _new(name)
        is_array = name.bold and len(place) == len(page.context.variables[name.text].length)
        member = Name(new.text, is_array)[place] if place else new
        updates.append(
            (em_update(page.context, best, name, written_out(formula, short, kept, place, page.context)), member)
        )
        short |= {formula: member} if isinstance(formula, Name) else {}
    return updates


def _whole_counts(study: Study, formulas: Sequence[Formula]) -> dict[Formula, Formula]:
    """The weights of all the components add up to the number of observations."""
    page, found = study.page, dict[Formula, Formula]()
    counts = dict.fromkeys(sample.count for sample in study.problem.samples)
    for node in dict.fromkeys(x for formula in formulas for x in formula.walk()):
        body = page.context.definitions.get(node, node)
        parts = body.terms if isinstance(body, t.Add) else (body.body,) if isinstance(body, t.Fold) else ()
        for count in counts if parts and all(part in page.context.definitions for part in parts) else ():
            if judge(Comparison(node, "=", count), page.context, quick=True).holds:
                page.say("em.total", total=page.checked(t.equal(node, count)))
                found[node] = count
    return found
