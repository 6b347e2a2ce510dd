"""Empirical Bayes: estimate the parameters from the marginal likelihood, and each hidden value given those."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ...calculus.condition import condition, members_of
from ...calculus.expect import Mean, mean, moments, spread
from ...calculus.naming import show_probabilities
from ...calculus.shrinkage import shrinkage
from ...density import Law
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.numerals import rounded
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.answers import Answer
from ...kernel.conditionals import mean_of, variance_of
from ...kernel.densities import for_each, member, on_support
from ...kernel.expectations import restated_mean
from ...kernel.facts import Fact, Undecided
from ...kernel.hidden import at_estimates, candidate, no_maximum
from ...kernel.iterations import after_rounds
from ...kernel.summaries import spelt_out
from ...rules import NoMatch
from ..iterating import valued
from ..mle import LogLikelihood, fitted
from ..study import Study
from .likelihood import MarginalModel, layers, marginal, records, unbounded

MAX_ROWS = 20  # units in the table of shrinkage


@frozen
class Fitted:
    answers: Mapping[Name, Fact[Answer]]
    hats: Mapping[Name, Name]


def estimates(study: Study) -> Fitted:
    page, problem, model = study.page, study.problem, study.once(marginal)
    hats = {name: name.accented("hat") for name in problem.parameters}
    if spike := study.once(unbounded):
        found = {x: no_maximum(page.context, spike, x, sentence("em.no_maximum")) for x in problem.parameters}
        said = sentence("em.no_maximum")
    elif any(page.context.variables[name.text].length for name in problem.parameters):
        found, said = _by_em(study), sentence("em.candidate")
    else:
        best = fitted(study, LogLikelihood(model.likelihood, model.head))
        return Fitted({name: best.answers[name] for name in hats}, {name: best.hats[name] for name in hats})
    page.section("result", sentence("page.result"))
    page.say(said.key)
    for answer in found.values():
        study.report(answer)
    return Fitted(found, hats)


def _by_em(study: Study) -> dict[Name, Fact[Answer]]:
    """The terms of a mixture do not separate, so its estimates are where EM settles."""
    from .em import em

    fit = study.once(em) if study.problem.has_data else None
    context = study.page.context
    if not fit or fit.stopped:
        raise Undecided(fit.stopped if fit and fit.stopped else sentence("em.needs_data"))
    limits = {name: after_rounds(context, fit.iteration, "", old, None) for name, old in fit.current.items()}
    return {name: candidate(context, fit.iteration, limit, f"mle.{name.text}") for name, limit in limits.items()}


def posterior_means(study: Study) -> None:
    page, problem, model = study.page, study.problem, study.once(marginal)
    best = study.once(estimates) if problem.parameters else Fitted({}, {})
    (name, *others) = model.hidden
    if others:
        raise Undecided(sentence("em.several_layers"))
    page.section("mmse", sentence("em.means_heading", name=name))
    given = [*records(problem, name), *problem.parameters]
    law = model.posteriors.get(name) or condition(page, model.joint, name)
    if law.claim.law.family == "pmf":
        page.say("em.responsibility", name=law.claim.variate)
        show_probabilities(page, law, given)
    first, own = next(found := moments(page, law)), None
    page.say("em.posterior_mean", name=law.claim.variate)
    page.state(first, head := t.Moment("E", (law.claim.variate,), tuple(given)))
    answers = [mean_of(page.context, first, "mmse")]
    with suppress(Undecided, NoMatch):
        second = next(found)
        variance = spread(first.claim.formula, second.claim.formula, page.context)
        answers.append(variance_of(page.context, first, second, variance, "posterior_variance"))
        if law.claim.law.family != "pmf":
            shrunk, own = _shrunk(study, model, first, head)
            answers[0] = mean_of(page.context, shrunk, "mmse")
    answers = [at_estimates(page.context, each, problem, best.answers, best.hats) for each in answers]
    for answer in answers:
        study.report(answer)
    page.section("result", sentence("page.result"))
    _table(study, law, own, answers[0], bool(best.answers))


def _shrunk(study: Study, model: MarginalModel, first: Mean, head: Formula) -> tuple[Mean, Formula]:
    """The posterior mean as a weighted average, and the unit's own estimate in that average."""
    page, under = study.page, first.claim.under
    layer, data = layers(page, model.problem)
    centre = mean(page, under.variate, condition(page, layer, under.name)).claim.formula
    context, formula = on_support(page.context, under.density), spelt_out(first.claim.formula, page.context)
    found = shrinkage(formula, centre, members_of(page, data.claim.formula, under.name).body, under.variate, context)
    with page.scope(context):
        between = page.checked(t.chain(0, "<", found.weight, "<", 1))
    spans = [span for span in under.spans if span.index.text in t.free_names(found.weight)]
    page.declare(for_each(Variable(letter := page.fresh("B", "W"), role="statistic"), spans))
    page.let(weight := member(letter, spans), between.sides[1])
    own = next((head for head, body in page.context.definitions.items() if body == found.own), found.own)
    shrunk = restated_mean(page.context, first, tidy(weight * centre + (1 - weight) * own))
    page.say("em.shrinkage", centre=centre, own=own, weight=weight)
    page.state(shrunk, head, beside=[t.equal(weight, found.weight)])
    return shrunk, own


def _table(study: Study, law: Law, own: Formula | None, answer: Fact[Answer], estimated: bool) -> None:
    page, spans = study.page, law.claim.spans
    result = page.results[answer.claim.key]
    if result.reason:
        page.say(result.reason.key, **result.reason.slots)
        return
    page.say("em.plug_in" if estimated else "em.posterior_mean", name=law.claim.variate)
    page.state(answer, head := member(law.claim.name.accented("hat"), spans))
    if estimated:
        page.say("em.plug_in_lesson", shrunk=own is not None)
    if isinstance(result.value, list) and len(spans) == 1 and len(result.value) <= MAX_ROWS:
        alone = study.data.members(own, spans) if own else None
        first = int(study.data.value(spans[0].first) or 0)
        columns = [*([map(rounded, alone)] if alone else []), map(valued, result.value)]
        rows = ([t.number(k), *cells] for k, cells in enumerate(zip(*columns), first))
        page.table([spans[0].index, *[own] * bool(alone), head], rows)
