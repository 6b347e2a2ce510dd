"""The minimal sufficient statistic, the form of an exponential family, and completeness where that form gives it."""

from __future__ import annotations

from contextlib import suppress

import sympy

from ...algebra.inverses import undone
from ...algebra.neatness import neat
from ...calculus.joint.telling import has_arrays
from ...calculus.sampling.exponential import factorise, minimise
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula
from ...formula.values import Unevaluable
from ...kernel import sufficiency as theorems
from ...kernel.answers import Answer
from ...kernel.facts import Fact, Undecided
from ...kernel.sufficiency import Factorised
from ...rules import NoMatch
from ..study import Study
from . import estimates
from .sources import ranging, told_likelihood


def sufficiency(study: Study) -> None:
    page, problem = study.page, study.problem
    form, dimension = None, None
    if has_arrays(problem):
        statistic, dimension = estimates.sufficient(study)
    elif study.once(factorised) is None:
        statistic = _ordered_sample(study)
    else:
        form = study.once(minimal)
        page.say("sufficiency.ratio", sums=len(form.claim.sums), ends=len(form.claim.ends))
        statistic = theorems.sufficient(page.context, form)
        _completeness(study)
    page.section("result", sentence("page.result"))
    study.report(statistic)
    count = study.report(dimension or theorems.sufficient_dimension(page.context, problem, statistic)).formula
    page.say("sufficiency.result", names=problem.parameters)
    page.state(statistic, page.fresh("T", "U", "W")(t.Name("cal:D")))
    if form:
        _natural_form(study, form)
    page.say("sufficiency.lesson", reduced=bool(form or dimension), count=count, several=count != t.number(1))


def factorised(study: Study) -> Fact[Factorised] | None:
    """None where the data and the parameters do not come apart."""
    study.once(told_likelihood)
    try:
        with ranging(study, inside=True):
            return factorise(study.page, study.problem)
    except (NoMatch, Unevaluable):
        return None


def minimal(study: Study) -> Fact[Factorised]:
    page, problem = study.page, study.problem
    if not (form := study.once(factorised)) or not form.claim.statistics:
        raise Undecided(sentence("sufficiency.unsplit"))
    claim, names = form.claim, problem.parameters
    page.section("sufficiency", sentence("sufficiency.heading"))
    within = tuple(t.chain(end.extreme, "<=" if end.is_upper else ">=", end.end) for end in claim.ends)
    page.say("sufficiency.form", names=names, sums=claim.sums, within=within)
    log, _ = study.once(told_likelihood)
    with page.scope():
        page.state(form, log, beside=within)
    page.say("sufficiency.factorisation", statistics=claim.statistics)
    return minimise(page, problem, form)


def complete(study: Study) -> Fact[Factorised]:
    page, form = study.page, study.once(minimal)
    fact = theorems.complete(page.context, study.problem, form)
    page.paragraph()
    ends = tuple(end.end for end in fact.claim.ends)
    page.say("sufficiency.complete", natural=fact.claim.natural, ends=ends, statistics=fact.claim.statistics)
    return fact


def _completeness(study: Study) -> None:
    try:
        study.once(complete)
    except Undecided as refusal:
        study.page.paragraph()
        study.page.say(refusal.reason.key, **refusal.reason.slots)


def _ordered_sample(study: Study) -> Fact[Answer]:
    page, problem = study.page, study.problem
    page.section("sufficiency", sentence("sufficiency.heading"))
    for name in problem.parameters:
        with suppress(Undecided, Unevaluable):
            fact = theorems.ordered_sample(page.context, problem, name)
            page.say("sufficiency.singular", name=name, x=problem.samples[0].distribution.variates[0])
            return fact
    raise Undecided(sentence("sufficiency.unsplit"))


def _natural_form(study: Study, form: Fact[Factorised]) -> None:
    page, problem = study.page, study.problem
    if form.claim.ends:
        page.say("sufficiency.moving")
        for key in ("natural_parameter", "log_partition"):
            study.report(theorems.no_exponential_form(page.context, problem, key))
        return
    count = theorems.repetitions(problem)
    each = form.claim.partition if count == t.number(1) else page.write(page.sympy(form.claim.partition / count))
    natural = theorems.natural_parameter(page.context, form)
    partition = theorems.log_partition(page.context, problem, form, each)
    eta, letter = page.fresh("eta", "xi", bold=len(form.claim.natural) > 1), page.fresh("A", "B", "psi")
    page.say("sufficiency.natural", whole=count == t.number(1))
    page.state(natural, eta)
    page.let(letter, each)
    page.show(t.equal(letter, each, *_in_natural(study, form.claim, eta, each)))
    study.report(natural)
    study.report(partition)


def _in_natural(study: Study, form: Factorised, eta: t.Name, partition: Formula) -> list[Formula]:
    """The log-partition function in a single natural parameter, if that can be undone."""
    page, (name, *others) = study.page, study.problem.parameters
    with suppress(NoMatch):
        if not others and len(form.natural) == 1:
            inverse = undone(page.sympy(form.natural[0]), page.sympy(name), page.sympy(eta))
            written = page.sympy(partition).xreplace({page.sympy(name): inverse})
            return [page.write(written.replace(sympy.log, _turned))]
    return []


def _turned(argument: sympy.Expr) -> sympy.Expr:
    """-log(1 + e^η) for log(1 - e^η/(1 + e^η))."""
    top, bottom = sympy.fraction(argument := neat(argument))
    return -sympy.log(bottom / top) if top.is_number and bottom != 1 else sympy.log(argument)
