"""The predictive distribution: the density of one new observation, averaged over the posterior."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...algebra.integrals import reduced
from ...algebra.rewriting import shortest, size
from ...calculus.joint.summary import nodes
from ...calculus.marginalise.factors import separate, under_one_root, worked_out
from ...calculus.marginalise.integration import DATA, InfiniteIntegral, Integration
from ...calculus.marginalise.region import confine, open_spans, solved
from ...calculus.marginalise.stages import closed_order, integrate_out
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import integers
from ...formula.tidy import ONE
from ...formula.tree import Formula, Name
from ...judge.claims import Comparison
from ...kernel.averages import (
    NewObservation,
    average_by_values,
    exact_average,
    integral_average,
    new_observation,
    no_predictive,
    predictive_answer,
    predictive_integral,
)
from ...kernel.facts import Undecided
from ...kernel.posteriors import integrated, on_region, over, over_all, weighted
from ...narrate.ranges import range_relation
from .estimates import Mean, Posterior
from .mixture import Mixture
from .moments import ClosedForm
from .numerical import Quadrature
from .posterior import say_name, textbook
from .table import BayesTable


def open_predictive(work: Integration) -> tuple[NewObservation, Formula, Formula]:
    """Displays the density of a new observation. Returns it with its head, and the head of the predictive density."""
    page, names, law = work.page, work.problem.parameters, work.problem.samples[0].distribution
    page.section("predictive", sentence("predictive.heading"))
    new = new_observation(work.problem)
    for member, name in new.renamed.items():
        if isinstance(member, t.Index) and isinstance(member.base, Name) and isinstance(name, Name):
            old = page.context.variables[member.base.text]
            page.declare(replace(old, name=name, range=new.ranges.get(name, old.range), length=(), role="observed"))
    own = work.density(*new.ranges, given=names)
    page.say("predictive.new", new=tuple(new.ranges), names=names, discrete=int(law.discrete))
    page.define(own, new.density, beside=[] if law.table else (*limits_of(new), *new.moving))
    return new, own, work.density(*new.ranges, given=[DATA])


def limits_of(new: NewObservation) -> list[t.Relation]:
    return [limit for name, range in new.ranges.items() if (limit := range_relation(range, name))]


def write_predictive(work: Integration, posterior: Posterior) -> None:
    if any(work.problem.variables[name.text].shape for name in work.problem.samples[0].names):
        raise Undecided(sentence("predictive.of_vector"))
    page, known, (new, own, head) = work.page, dict(work.abbreviations), open_predictive(work)
    names = tuple(new.ranges)
    page.say("predictive.average", discrete=int(work.problem.samples[0].distribution.discrete))
    try:
        if isinstance(posterior, Mixture) and not new.moving and not isinstance(new.density, t.Cases):
            mean = posterior.average((head,), new.density)
        elif isinstance(posterior, BayesTable):
            mean = posterior.average((head,), new.density, *new.moving)
        else:
            mean = _by_values(work, posterior, new) or _integrated(work, posterior, new, head, own)
    except InfiniteIntegral as error:
        verdict = sentence("predictive.infinite")
        work.rule_out(no_predictive(page.context, work.problem, error.fact, verdict), error.reason)
        return
    formula = mean.claim.formula
    if mean.ground == "exact_average" and isinstance(posterior, ClosedForm):
        formula = _simplified(work, head, t.substitute(formula, work.defined_since(known)), names)
    if not mean.claim.numeric:
        _interpret(work, names, head, formula)
    work.report(predictive_answer(page.context, work.problem, mean, formula, work.data), *limits_of(new))


def _simplified(work: Integration, head: Formula, formula: Formula, new: tuple[Name, ...]) -> Formula:
    """In the new observation itself, and with the Gamma functions cancelled if that helps."""
    page, before = work.page, work.page.context.definitions[head]
    forms = [formula]
    if not any(getattr(node, "function", "") in ("max", "min", "beta") for node in formula.walk()):
        factors = separate(work, formula, new)
        constant = page.write(reduced(page.sympy(factors.constant), work.sign))
        forms.append(under_one_root(work, min(constant, factors.constant, key=nodes), factors.kernel))
    formula = min(forms, key=nodes)
    if formula != before and (nodes(formula) < nodes(before) - 3 or t.free_names(formula) != t.free_names(before)):
        page.say("predictive.simplify", new=new)
        page.show(t.equal(head, formula))
        return formula
    return before


def _by_values(work: Integration, posterior: Posterior, new: NewObservation) -> Mean | None:
    """Where an observation takes a few listed values, each has its own integral."""
    page, (name, *others), (x, *_) = work.page, work.problem.parameters, new.ranges
    if others or not isinstance(posterior, ClosedForm) or not work.problem.samples[0].distribution.table:
        return None
    assert isinstance(new.density, t.Cases)
    weights = [weighted(page.context, posterior.density, chance) for chance, _ in new.density.cases]
    range = posterior.density.claim.ranges[name]
    totals = [work.total(weight.claim.formula, name, range) for weight in weights]
    if any(total.status != "finite" or total.conditions for total in totals):
        return None
    means = []
    for (chance, value), weight, total in zip(new.density.cases, weights, totals):
        found = integrated(page.context, weight, [name], ONE, weight.claim.formula, page.write(total.reduced))
        page.let(integral := over(chance * posterior.head, name, range), found.claim.formula)
        work.show(found, Name("P")(value or x, given=[DATA]), integral, found.claim.formula)
        means.append(exact_average(page.context, found))
    return average_by_values(page.context, new.density, x, *means)


def _integrated(work: Integration, posterior: Posterior, new: NewObservation, head: Formula, own: Formula) -> Mean:
    page, posterior = work.page, posterior.numerical() if isinstance(posterior, Mixture) else posterior
    if isinstance(posterior, Quadrature):
        mean = predictive_integral(page.context, posterior.table, new.density, *new.moving)
        inside = (t.call("indicator", link) for link in new.moving)
        page.follow(mean, t.equal(head, over_all(t.mul(own, posterior.head, *inside), posterior.ranges)))
        page.say("predictive.numerical")
        return mean
    assert isinstance(posterior, ClosedForm) and isinstance(head, t.Apply)
    weight = weighted(page.context, posterior.density, new.density, *new.moving)
    found, definitions = solved(work, weight)
    needed = work.assume(*open_spans(work, found)) if new.moving else ()
    weight = on_region(page.context, work.problem, weight, found.ranges, found.couplings, *needed)
    inside = (t.call("indicator", link) for link in found.couplings)
    page.follow(weight, t.equal(head, over_all(t.mul(own, posterior.head, *inside), found.ranges)), *definitions)
    if needed:
        page.say("predictive.possible", conditions=needed)
    confine(work, found.ranges)
    if found.couplings or not (order := closed_order(work, weight.claim.formula, found.ranges)):
        page.say("predictive.numerical")
        return integral_average(page.context, weight)
    heads = [own * posterior.head, *(work.posterior(*head.arguments, *order[k + 1 :]) for k, _ in enumerate(order))]
    return exact_average(page.context, integrate_out(work, weight, order, heads)[-1].after)


def _interpret(work: Integration, new: tuple[Name, ...], head: Formula, formula: Formula) -> None:
    """The chance of a one, if that says all; or else the family of the density."""
    page, (name, *others) = work.page, new
    range = page.context.variables[name.text].range
    if others:
        return
    if range == integers(0, 1):
        at_one = worked_out(t.substitute(formula, {name: t.number(1)}))
        lowest = shortest(reduced(page.sympy(at_one), work.sign))
        chance = Name("P")(t.equal(name, 1), given=[DATA])
        page.let(chance, t.At(head, name, t.number(1)))
        page.say("predictive.one")
        sides = [at_one] * (not t.free_names(at_one)) + [page.write(lowest)] * (size(lowest) < 20)
        page.show(work.with_value(chance, *(sides or [at_one])))
        return
    kernel = separate(work, formula, [name]).kernel
    with suppress(Undecided):  # a wrong kernel would match no family, and so go unseen
        page.verify(Comparison(formula, "propto", kernel, (name,)))
    if (named := work.recognise(kernel, name, range)) and not named.truncated:
        page.checked(t.equal(formula, textbook(work, named, name)))
        say_name(work, named, name)
