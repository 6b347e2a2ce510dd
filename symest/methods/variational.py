"""Mean-field variational inference: each factor is the full conditional, with its logarithm averaged over the rest."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..calculus.condition import condition, proportional
from ..calculus.expect import Mean, expect, expect_log, mean, moments, spread, statistics
from ..calculus.naming import letter, show_kernel, written_law
from ..density import Law, LogDensity
from ..density.laws import UNIT
from ..density.logarithm import logarithm
from ..density.values import switches
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Variable
from ..formula.numerals import rounded
from ..formula.tree import Formula, Name
from ..formula.values import Undefined
from ..kernel.conditionals import mean_of, variance_of
from ..kernel.densities import Conditional, for_each, on_support, summed
from ..kernel.facts import Fact, Undecided
from ..kernel.iterations import Iteration, after_rounds, in_the_limit, iterated, updated
from ..kernel.variational import (
    BestFactor,
    best_factor,
    coordinate_ascent,
    elbo,
    lower_bound,
    trial_factor,
    variational_update,
)
from ..narrate.page import Page
from ..rules import NoMatch
from .gibbs import DATA, whole_joint
from .iterating import can_run, neutral, promising, shares_by_rank, tell_run, valued
from .study import Study

if TYPE_CHECKING:
    from ..numerics.iteration import Point


def variational(study: Study) -> None:
    page = study.page
    p, density, unknowns = study.once(whole_joint)
    if switches(density.claim.formula, page.context):
        raise Undecided(sentence("variational.switch"))
    q, log_joint = page.fresh("q", "g", "h"), t.call("log", p(DATA, *unknowns))
    page.section("variational", sentence("variational.heading"))
    page.say("variational.product", factors=t.mul(*map(q, unknowns)), log_joint=log_joint)
    factors = [_factor(page, density, name) for name in unknowns]
    page.say("variational.families", laws=tuple(_declaration(factor) for factor in factors))
    known = _Means(page)
    steps = [_best(page, density, factor, factors, known, q) for factor in factors]
    updates = [variational_update(page.context, step) for step in steps]
    for update in updates:
        study.report(update)
    bound = _bound(page, density, factors, known, q, log_joint)
    if bound.claim.normalised:
        study.report(elbo(page.context, bound))
    page.section("result", sentence("page.result"))
    page.say("variational.repeat")
    for update in updates:
        page.state_equations(update)
    page.say("variational.lesson")
    letters = [update.name for step in steps for update in step.claim.updates]
    if can_run(study, bound.claim.formula, letters):
        page.section("iterations", sentence("iteration.heading"))
        steps.sort(key=lambda step: step.claim.factor.law.family == "trial")  # the labels tell the components apart
        with promising(page, [*(f"variational_mean.{name.text}" for name in unknowns), "elbo"]):
            scheme = coordinate_ascent(page.context, bound, steps)
            run = iterated(page.context, scheme, study.problem, _start(study, density, steps))
            if stopped := tell_run(page, run, Name("rm:ELBO"), {x: x.text for x in letters}):
                raise Undecided(stopped)
        _fixed_point(study, run, factors, bound)


def _factor(page: Page, density: LogDensity, name: Name) -> Law:
    """Of the family of the full conditional, with a letter for each argument."""
    with page.scope():
        law = condition(page, density, name)
    found, label = law.claim, name.text.removesuffix("^2").replace("_", "")
    if found.law.family != "pmf":
        letters = [letter(page, law, keyword, label, found.spans) for keyword in found.law.standard]
        return trial_factor(page.context, density, name, found.law.family, letters, *found.spans)
    r, (first, *_, last) = page.fresh("r", "rho", "w"), found.law.support[0].formulas
    if first not in (t.number(0), t.number(1)) or first == t.number(0) and last != t.number(1):
        raise Undecided(sentence("variational.values", name=name))
    shape = (last,) * (first == t.number(1))
    page.declare(for_each(Variable(r, UNIT, "statistic", shape, structure="simplex" * len(shape)), found.spans))
    return trial_factor(page.context, density, name, "pmf", [r], *found.spans)


def _declaration(factor: Law) -> Formula:
    law = factor.claim.law
    if law.family != "trial":
        return t.chain(factor.claim.variate, "sim", written_law(factor))
    family = "rm:Categorical" if isinstance(law.density, t.Index) else "rm:Bernoulli"
    return t.chain(factor.claim.variate, "sim", Name(family)(law.arguments["p"]))


class _Means:
    """The means of statistics under the factors. Each is shown where it is first needed."""

    def __init__(self, page: Page) -> None:
        self.page, self.found = page, dict[Formula, Mean]()

    def needed(self, body: Formula, factor: Law) -> list[Mean]:
        wanted = statistics(self.page, body, factor)
        if new := [mean(self.page, statistic, factor) for statistic in wanted if statistic not in self.found]:
            self.found |= {each.claim.body: each for each in new}
            self.page.say("variational.means", name=factor.claim.variate)
            self.page.state_all((each, t.Moment("E", (each.claim.body,))) for each in new)
        return [self.found[statistic] for statistic in wanted]

    def averaged(self, density: LogDensity, factors: Iterable[Law]) -> LogDensity:
        for factor in factors:
            if factor.claim.name in density.claim.variates or factor.claim.name.text in t.free_names(
                density.claim.formula
            ):
                density = expect_log(self.page, density, factor, self.needed(density.claim.formula, factor))
        return density


def _best(page: Page, density: LogDensity, factor: Law, factors: list[Law], known: _Means, q: Name) -> Fact[BestFactor]:
    name = factor.claim.name
    page.section("variational", sentence("variational.factor_heading", name=name))
    expected = known.averaged(proportional(page, density, name), (other for other in factors if other is not factor))
    page.say("variational.average", name=name)
    page.state(expected, head := t.call("log", q(name)))
    optimum = condition(page, expected, name)
    if factor.claim.law.family == "trial":
        page.say("variational.normalise", name=factor.claim.variate)
        best = best_factor(page.context, factor, optimum, _share(page, factor.claim, optimum))
    else:
        show_kernel(page, optimum, head)
        page.say("variational.match", law=written_law(factor))
        best = best_factor(page.context, factor, optimum)
    page.state_equations(variational_update(page.context, best))
    return best


def _share(page: Page, factor: Conditional, law: Law) -> Mean:
    """Under the law, the probability for which the factor has a letter: that of the value k, or of 1."""
    is_table = isinstance(factor.formula, t.Index)
    return mean(page, statistics(page, factor.formula, law)[0] if is_table else factor.variate, law)


def _bound(
    page: Page, density: LogDensity, factors: list[Law], known: _Means, q: Name, log_joint: Formula
) -> LogDensity:
    page.section("elbo", sentence("variational.bound_heading"))
    expected = known.averaged(density, factors)
    page.say("variational.energy")
    page.state(expected, energy := t.Moment("E", (log_joint,)))
    logs, heads = [], []
    for factor in factors:
        own = factor.claim
        body = summed(logarithm(own.formula, on_support(page.context, own.density)), own.spans)
        logs.append(expect(page, body, factor, known.needed(body, factor)))
        heads.append(t.Moment("E", (t.call("log", q(own.name)),)))
        page.say("variational.entropy", name=own.name)
        page.state(logs[-1], heads[-1])
    bound = lower_bound(page.context, expected, logs)
    page.say("variational.bound" if bound.claim.normalised else "variational.bound_improper")
    page.define(Name("rm:ELBO"), t.add(energy, *(-head for head in heads)))
    return bound


def _start(study: Study, density: LogDensity, steps: list[Fact[BestFactor]]) -> Point:
    """Each factor starts as the full conditional at `start`, as far as that has a value."""
    from ..numerics.indexed import OverIndices, as_floats

    page, problem, start = study.page, study.problem, dict[str, Any]()
    numbers = OverIndices(context := page.context.fix(problem.values))
    numbers.set({name.text: neutral(context.variables[name.text], context) for name in problem.parameters})
    numbers.set({text: as_floats(value) for text, value in problem.starts.items()})
    for step in steps:
        factor, updates = step.claim.factor, step.claim.updates
        start |= {x.name.text: neutral(context.variables[x.name.text], context) for x in updates}
        if factor.law.family == "trial" and not problem.starts and len(factor.spans) == 1:
            r = start[text := updates[0].name.text]
            start[text] = shares_by_rank(problem, r.shape[1]) if r.ndim > 1 else shares_by_rank(problem, 2)[:, 1]
            continue
        with page.scope(), suppress(Undefined):
            law = condition(page, density, factor.name)
            share = factor.law.family == "trial" and _share(page, factor, law)
            formulas = [share.claim.formula] if share else law.claim.law.standard.values()
            start |= {x.name.text: updated(numbers, replace(x, formula=f)) for x, f in zip(updates, formulas)}
    return start


def _fixed_point(study: Study, run: Fact[Iteration], factors: list[Law], bound: LogDensity) -> None:
    page, rows = study.page, []
    letters = [update.name for stage in run.claim.scheme.stages for update in stage]
    for factor in factors:
        cells = []
        if factor.claim.law.family == "trial":  # the means of its memberships
            key = f"variational_mean.{factor.claim.name.text}"
            r = next(name for name in letters if name in factor.claim.formula.walk())
            study.report(after_rounds(page.context, run, key, r, None))
            continue
        with suppress(Undecided, NoMatch):
            found = moments(page, factor)
            answer = mean_of(page.context, first := next(found), "variational_mean")
            cells.append(valued(study.report(in_the_limit(page.context, run, answer)).value))
            variance = spread(first.claim.formula, (second := next(found)).claim.formula, page.context)
            answer = variance_of(page.context, first, second, variance, "variational_variance")
            cells.append(valued(study.report(in_the_limit(page.context, run, answer)).value))
        rows.append([factor.claim.name, *cells, None, None][:3])
    page.section("result", sentence("page.result"))
    page.say("variational.fixed_point")
    page.table(map(sentence, ("gibbs.unknown", "gibbs.mean", "gibbs.variance")), (row for row in rows if row[1]))
    if bound.claim.normalised:
        value = study.report(in_the_limit(page.context, run, elbo(page.context, bound))).value
        page.say("variational.value", value=t.chain(Name("rm:ELBO"), "approx", rounded(Fraction(value), 6)))
