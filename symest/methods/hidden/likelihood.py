"""The likelihood of the data alone, with the hidden variables summed or integrated out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...calculus.condition import condition, members_of, proportional
from ...calculus.expect import counted
from ...calculus.joint import joint
from ...calculus.marginalise import marginalise
from ...calculus.naming import show_law, written_law
from ...calculus.shrinkage import peak, within_and_between
from ...calculus.spikes import find_spike
from ...density import Law, LogDensity
from ...density.logarithm import logarithm, one_constant
from ...density.terms import Term, terms_of, written
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...judge.claims import Comparison
from ...kernel.completion import completed
from ...kernel.densities import for_each, is_finite, member, on_support, restated, summed
from ...kernel.facts import Fact, Undecided
from ...kernel.hidden import as_declared, spike
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch
from ..study import Study


@frozen
class MarginalModel:
    """`problem` has a hidden label for each law that was written as a mixture. `head` stands for the `likelihood`.

    The `hidden` names are integrated out in that order. `posteriors` has the laws that were shown on the way.
    """

    problem: Problem
    joint: LogDensity
    hidden: tuple[Name, ...]
    likelihood: LogDensity
    head: t.Apply
    p: Name
    posteriors: dict[Name, Law]


def marginal(study: Study) -> MarginalModel:
    page, parameters = study.page, study.problem.parameters
    if any(sample.start or sample.lag for sample in study.problem.samples if sample.latent):
        raise Undecided(sentence("em.chain"))
    page.section("likelihood", sentence("em.likelihood_heading"))
    problem = with_hidden(page, study.problem, "mixture", "z", "c", "u")
    p, whole = page.fresh("p", "f", "g"), joint(page, problem)
    hidden = tuple(sorted(problem.named("latent"), key=lambda name: is_finite(whole.claim.ranges[name])))
    density, posteriors = whole, {}
    for name in hidden:
        if {"mle", "mmse"} & {*problem.goals} and hidden == (name,) and not is_finite(whole.claim.ranges[name]):
            page.say("em.joint")
            page.state(whole, t.call("log", p(*problem.named("observed"), name, given=parameters)))
            posteriors[name] = show_conditional(
                page, whole, name, p(name, given=problem.named("observed") + parameters)
            )
        density = marginalise(page, density, name)
        page.say(
            "em.sum_out" if is_finite(whole.claim.ranges[name]) else "em.integrate_out", name=variate(problem, name)
        )
    density = as_declared(page.context, density, study.problem) if problem is not study.problem else density
    if not all(is_finite(whole.claim.ranges[name]) for name in hidden):
        density = _recognised(
            page, restated(page.context, density, one_constant(density.claim.formula, page.context)), problem
        )
    for law in (law for law in posteriors.values() if law.claim.law.family == "Normal" and not problem.priors):
        with suppress(Undecided, NoMatch):
            density = _by_groups(page, density, problem, law)
    if not hidden:
        page.say("em.censored")
    if problem.priors:
        page.say("em.with_prior")
    page.state(density, head := page.fresh("ell", "l", "J")(*parameters))
    return MarginalModel(problem, whole, hidden, density, head, p, posteriors)


def with_hidden(page: Page, problem: Problem, family: str, *letters: str) -> Problem:
    """With a hidden variable for what each `mixture` or `censored` law leaves unseen."""
    for sample in problem.samples:
        if sample.distribution.family == family:
            problem = completed(problem, {sample.names[0]: (name := page.fresh(*letters))})
            page.declare(problem.variables[name.text])
            page.say(f"em.hidden_{family}", name=variate(problem, name), seen=sample.distribution.variates[0])
    return problem


def variate(problem: Problem, name: Name) -> Formula:
    """z_n."""
    return next(
        sample.distribution.variates[sample.names.index(name)] for sample in problem.samples if name in sample.names
    )


def records(problem: Problem, name: Name) -> list[Formula]:
    """What was observed of the same unit as the hidden variable: x_n for z_n."""
    spans = next(sample.spans for sample in problem.samples if name in sample.names)
    seen = (sample for sample in problem.samples if not sample.latent)
    return [x for sample in seen for x in (sample.distribution.variates if sample.spans == spans else sample.names)]


def show_conditional(page: Page, density: LogDensity, name: Name, head: Formula) -> Law:
    law = condition(page, density, name)
    page.say("em.conditional", name=name)
    with page.routine():
        page.state(proportional(page, density, name), t.call("log", head))
    return show_law(page, law, head)


def _recognised(page: Page, density: LogDensity, problem: Problem) -> LogDensity:
    """In the form of the law that the data have, where that is a standard one."""
    observed: Sequence[Name] = problem.named("observed")
    with suppress(Undecided, NoMatch):
        if len(observed) == 1 and not problem.priors and not is_finite(density.claim.ranges[observed[0]]):
            law = condition(page, density, observed[0])
            log = logarithm(law.claim.formula, on_support(page.context, density.claim))
            density = restated(page.context, density, summed(log, law.claim.spans))
            page.say("em.marginal_law", law=t.chain(law.claim.variate, "sim", written_law(law)))
    return density


def layers(page: Page, problem: Problem) -> tuple[LogDensity, LogDensity]:
    """The density of the hidden variables, and that of the data given them."""
    hidden, seen = ([x for x in problem.samples if x.latent == wanted] for wanted in (True, False))
    return joint(page, replace(problem, samples=tuple(hidden))), joint(page, replace(problem, samples=tuple(seen)))


def _by_groups(page: Page, density: LogDensity, problem: Problem, law: Law) -> LogDensity:
    """Where a unit has several observations, their squares are split into those within the unit and between units."""
    under, (layer, data) = law.claim, layers(page, problem)
    context, terms = on_support(page.context, under.density), list(terms_of(data.claim.formula))
    if (
        not all(term.spans[:-1] == under.spans for term in terms)
        or condition(page, layer, under.name).claim.law.family != "Normal"
    ):
        raise NoMatch
    unit = written(Term(term.body, term.spans[-1:]) for term in terms)
    own, prior = (
        peak(x, under.variate, context) for x in (unit, members_of(page, layer.claim.formula, under.name).body)
    )
    if t.free_names(own.centre) & {name.text for name in problem.parameters}:
        raise NoMatch
    name = page.fresh(problem.named("observed")[0].accented("bar").text, "c")
    page.declare(for_each(Variable(name, role="observed"), under.spans))
    page.let(centre := member(name, under.spans), own.centre)
    each = within_and_between(
        unit, under.variate, replace(own, centre=centre), prior, on_support(page.context, under.density)
    )
    page.say("em.within_and_between", centre=t.equal(centre, own.centre))
    return restated(page.context, density, written(map(counted, terms_of(summed(each, under.spans)))))


def unbounded(study: Study) -> Fact[Comparison] | None:
    """Shows that the likelihood has no maximum, if one component can become a spike."""
    page, model = study.page, study.once(marginal)
    epsilon = page.fresh("varepsilon", "delta")
    try:
        found = find_spike(model.likelihood.claim.formula, epsilon, on_support(page.context, model.likelihood.claim))
        fact = spike(page.context, model.likelihood, found.pair, found.path, epsilon, found.power)
    except NoMatch:
        return None
    if model.problem.priors or study.data.breaks(fact.conditions):
        return None
    page.section("unbounded", sentence("em.unbounded_heading"))
    path = tuple(t.equal(member, value) for member, value in found.path.items())
    page.say("em.spike", path=path, conditions=fact.conditions, growth=epsilon**-found.power, epsilon=epsilon)
    page.say("em.unbounded", head=model.head, epsilon=epsilon)
    page.paragraph()
    return fact
