"""The full conditionals of a Gibbs sampler: the law of each unknown, given the data and all the other unknowns."""

from __future__ import annotations

from contextlib import suppress

from ..calculus.condition import condition, proportional, truncation
from ..calculus.expect import moments, spread
from ..calculus.joint import joint
from ..calculus.naming import show_law, show_probabilities, written_family, written_law
from ..density import Law, LogDensity
from ..derivation import Phrase, sentence
from ..formula import tree as t
from ..formula.numerals import stated
from ..formula.tree import Formula, Name
from ..kernel.answers import Answer
from ..kernel.conditionals import full_conditional, full_conditional_kernel, mean_of, variance_of
from ..kernel.data import Data
from ..kernel.facts import Fact, Undecided
from ..rules import NoMatch
from .hidden.likelihood import with_hidden
from .study import Study

DATA = Name("cal:D")


def gibbs(study: Study) -> None:
    page, problem = study.page, study.problem
    p, density, unknowns = study.once(whole_joint)
    rows = []
    for name in unknowns:
        page.section("gibbs", sentence("gibbs.heading", name=name))
        with page.attempt():
            rows.append(_conditional(study, density, name, p(name, given=[*(x for x in unknowns if x != name), DATA])))
    page.section("result", sentence("page.result"))
    page.say("gibbs.sweep")
    if any(prior.improper for prior in problem.priors):
        page.say("gibbs.improper")
    if any(row[2] or row[3] for row in rows):
        page.table(map(sentence, ("gibbs.unknown", "gibbs.law", "gibbs.mean", "gibbs.variance")), rows)
    else:
        page.table(map(sentence, ("gibbs.unknown", "gibbs.law")), (row[:2] for row in rows))
    if any(result.value is not None for key, result in page.results.items() if key.startswith("conditional_")):
        page.say("gibbs.at_start")


def whole_joint(study: Study) -> tuple[Name, LogDensity, list[Name]]:
    """Shows the joint density of the data and the unknowns. Gives its letter, the density, and the unknowns."""
    page = study.page
    page.section("joint", sentence("gibbs.joint_heading"))
    problem = with_hidden(page, study.problem, "mixture", "z", "c", "u")
    p, density = page.fresh("p", "f", "g"), joint(page, problem)
    unknowns = [name for name in problem.named("latent", "parameter") if name in density.claim.variates]
    page.say("gibbs.joint")
    page.state(density, t.call("log", p(DATA, *unknowns)))
    return p, density, unknowns


def _conditional(study: Study, density: LogDensity, name: Name, head: t.Apply) -> list[Phrase]:
    """Derives it, and gives its row in the table of results."""
    page = study.page
    page.say("gibbs.keep", name=name)
    try:
        law = condition(page, density, name)
    except Undecided as error:
        if error.reason.key.startswith("page."):
            raise
        kernel = full_conditional_kernel(page.context, log_kernel := proportional(page, density, name))
        page.state(log_kernel, t.call("log", head), beside=kernel.claim.result.conditions)
        study.report(kernel)
        if not (whole := truncation(page, log_kernel, name)):
            page.say("gibbs.kernel", name=name)
            return [name, sentence("gibbs.only_kernel"), None, None]
        page.say("gibbs.truncated", family=sentence(f"family.{whole.claim.family}"))
        page.follow(whole, written := written_family(whole.claim))
        return [whole.claim.variates[0], sentence("gibbs.cut", law=written), None, None]
    if law.claim.law.family == "pmf":
        page.say("gibbs.finite", name=law.claim.variate, several=bool(law.claim.spans))
        shares = show_probabilities(page, law, head.given, "r", "rho", "w")
        study.report(full_conditional(page.context, law))
        return [law.claim.variate, sentence("gibbs.shares", shares=tuple(x.claim.formula for x in shares)), None, None]
    page.state(proportional(page, density, name), t.call("log", head))
    law = show_law(page, law, head, name.text.removesuffix("^2").replace("_", ""))
    study.report(full_conditional(page.context, law))
    return [law.claim.variate, written_law(law), *_moments(study, law)]


def _moments(study: Study, law: Law) -> list[Phrase]:
    """The mean and the variance, as far as they exist."""
    page, cells, stated_already = study.page, list[Phrase](), set[Formula](law.conditions)
    at_start = Data(study.problem, page.context, study.problem.starts)

    def report(answer: Fact[Answer]) -> None:
        if broken := at_start.breaks(answer.conditions):
            page.undecided(answer.claim.key, sentence("page.condition_fails", condition=broken))
            cells.append(None)
            return
        result, formula = page.report(answer, at_start), answer.claim.formula
        value = at_start.value(formula)
        shown = formula if value is None else stated(formula, value)
        provided = tuple(each for each in result.conditions if value is None and each not in stated_already)
        stated_already.update(provided)
        cells.append(sentence("gibbs.provided", value=shown, conditions=provided) if provided else shown)

    with suppress(Undecided, NoMatch):
        found = moments(page, law)
        report(mean_of(page.context, first := next(found), "conditional_mean"))
        second = next(found)
        variance = spread(first.claim.formula, second.claim.formula, page.context)
        report(variance_of(page.context, first, second, variance, "conditional_variance"))
    return [*cells, None, None][:2]
