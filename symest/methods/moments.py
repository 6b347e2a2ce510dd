"""The method of moments: match the lowest raw moments that determine the parameters, and solve for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

import sympy
from sympy import Expr

from ..algebra.neatness import is_closed, neat
from ..algebra.signs import sign
from ..calculus.averages import Observation
from ..calculus.averages.observation import conditions_of
from ..calculus.moment_equations import roots_of
from ..calculus.sampling import Design, NoExpectation
from ..calculus.sampling.means import inside
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import REALS, Range, Variable
from ..formula.numerals import numeral, rounded, stated
from ..formula.tree import Formula, Name, equal
from ..formula.values import Value
from ..kernel.divergence import no_mean_over_one
from ..kernel.facts import Fact, Undecided, is_somewhere_nonzero
from ..kernel.moments import (
    Matched,
    Solution,
    matched,
    moment_estimate,
    moment_solution,
    no_moment_estimate,
    numerical_moment_estimate,
    sample_moment,
)
from ..model.problem import Sample
from ..narrate.page import Page
from ..rules import NoMatch
from .study import Study

SPARE_ORDERS = 2  # moments that may say nothing new
MAX_GAP = 1e-14  # a sum of squared relative gaps that counts as zero
NOT_NEGATIVE = Range(t.number(0), low_closed=True)


def moments(study: Study) -> None:
    page, problem = study.page, study.problem
    plain = all(len(sample.names) == 1 and not sample.latent and not sample.lag for sample in problem.samples)
    if not plain or any(
        x.shape or x.structure or x.length and x.role == "parameter" for x in problem.variables.values()
    ):
        raise Undecided(sentence("moments.dependent"))
    page.context = inside(page.context, problem.parameters)
    page.section("moments", sentence("moments.heading"))
    page.say("moments.idea")
    outer = page.context.assumptions
    if equations := _equations(study):
        page.section("moment-equations", sentence("moments.equations_heading"))
        page.say("moments.equate", count=len(equations))
        page.given(*(each.claim.formula for each in equations))
        try:
            with page.tentatively():
                solution = _solved(study, equations)
        except NoMatch:
            _numerically(study, equations)
        else:
            _state(study, solution)
    page.context = replace(page.context, assumptions=outer)


def _equations(study: Study) -> list[Fact[Matched]]:
    """A moment is kept if it says something that the lower ones do not. With too few, the results say so."""
    page, problem, found = study.page, study.problem, list[Fact[Matched]]()
    design, symbols = Design(page, problem), list(map(page.sympy, problem.parameters))
    observations = [Observation(page, problem, sample) for sample in problem.samples]
    last = len(symbols) + SPARE_ORDERS
    for order, observation in product(range(1, last + 1), observations):
        sample, power = observation.sample, observation.variates[0] ** order
        try:
            mean = observation.average(power)
        except NoExpectation:
            return _lacking(study, observation, order)
        if not is_closed(page.sympy(mean.claim.value)):
            raise Undecided(sentence("sampling.no_mean", statistic=page.write(power)))
        value = design.simplest(design.total(sample, page.sympy(mean.claim.value)) / page.sympy(sample.count))
        conditions = conditions_of([mean], page)
        page.say("moments.moment", order=order, x=sample.distribution.variates[0], conditions=conditions)
        observation.tell([mean])
        if not _independent(page, [*(each.claim.value for each in found), value], symbols):
            page.say("moments.nothing_new", constant=not page.sympy(value).has(*symbols))
            continue
        name = _name(page, sample, order, len(observations) > 1)
        found.append(matched(page.context, problem, sample, order, mean, name, value))
        if len(found) == len(symbols):
            page.say("moments.sample_moments", count=len(found), alike=all(o.is_identical for o in observations))
            page.given(*(equal(each.claim.name, page.context.definitions[each.claim.name]) for each in found))
            return found
    raise Undecided(sentence("moments.undetermined", order=last))


def _name(page: Page, sample: Sample, order: int, several: bool) -> Name:
    x, definition = sample.names[0], sample_moment(sample, order)
    label = f"{x.text}{order}" if several else str(order)
    name = x.accented("bar") if order == 1 else page.fresh(f"m_{label}", f"M_{label}")
    positive = order % 2 == 0 or sign(sample.distribution.variates[0], page.context).nonnegative
    own = page.context.variables[x.text].range
    bounded = order == 1 and own.low and own.high and not t.free_names(t.Listing(own.formulas))
    range = Range(own.low, own.high, True, True) if bounded else NOT_NEGATIVE if positive else REALS
    if name not in page.context.definitions:
        page.declare(Variable(name, range, "statistic"))
        page.let(name, definition)
    return name


def _independent(page: Page, values: Sequence[Formula], symbols: Sequence[Expr]) -> bool:
    slopes = sympy.ImmutableMatrix([[page.sympy(value).diff(symbol) for symbol in symbols] for value in values])
    return is_somewhere_nonzero(t.call("det", page.write(slopes) * t.Transpose(page.write(slopes))), page.context)


def _lacking(study: Study, observation: Observation, order: int) -> list[Fact[Matched]]:
    page, problem = study.page, study.problem
    if len(problem.samples) > 1:
        raise Undecided(sentence("quality.infinite"))
    fact = no_mean_over_one(page.context, problem, observation.sample, page.write(observation.variates[0] ** order))
    names = (*problem.parameters, *problem.derived)
    (result, *_) = [study.report(no_moment_estimate(page.context, problem, fact, order, name)) for name in names]
    if order == 1:
        _show_tail(observation)
    page.section("result", sentence("page.result"))
    assert result.reason is not None
    page.say(result.reason.key, **result.reason.slots)
    return []


def _show_tail(observation: Observation) -> None:
    page, law = observation.page, observation.law
    assert law.density is not None
    page.say(
        "moments.integrand", discrete=law.discrete, x=law.variates[0], limits=law.support[0].relation(law.variates[0])
    )
    page.show(equal(law.variates[0] * law.density, page.write(neat(observation.variates[0] * observation.density))))
    page.say("moments.diverges", discrete=law.discrete)


def _solved(study: Study, equations: Sequence[Fact[Matched]]) -> Fact[Solution]:
    page, problem = study.page, study.problem
    values, spreads = {each.claim.name: each.claim.value for each in equations}, {}
    for first, second in product((each.claim for each in equations), repeat=2):
        if (first.order, second.order) == (1, 2) and first.sample == second.sample:
            spread = _spread(page, first, second, len(problem.samples) > 1)
            spreads[spread] = (first.name, second.name)
            values[spread] = page.write(neat(page.sympy(values.pop(second.name) - first.value**2)))
            page.say("moments.variance")
            page.show(equal(second.value - first.value**2, values[spread]))
    estimates, provided = roots_of(page, problem, values)
    fact = moment_solution(page.context, problem, equations, spreads, estimates, provided)
    page.say("moments.solve", names=problem.parameters, spreads=tuple(equal(x, values[x]) for x in spreads))
    page.state_equations(fact)
    return fact


def _spread(page: Page, first: Matched, second: Matched, several: bool) -> Name:
    sample = first.sample
    name = page.fresh(*(f"{letter}_{sample.names[0].text}^2" if several else f"{letter}^2" for letter in "sSd"))
    page.declare(Variable(name, NOT_NEGATIVE, "statistic"))
    page.say("moments.spread")
    squares = 1 / sample.count * sample.fold("sum", (sample.distribution.variates[0] - first.name) ** 2)
    page.define(name, squares, second.name - first.name**2)
    return name


def _numerically(study: Study, equations: Sequence[Fact[Matched]]) -> None:
    """A search for the points at which the squared relative gaps add up to zero. It must find just one."""
    page, problem, data = study.page, study.problem, study.data
    moments: dict[Name, Value] = {each.claim.name: data.value(each.claim.name) for each in equations}
    unsolved = Undecided(sentence("moments.unsolved", names=problem.parameters))
    needed = page.context.dependencies(t.Listing(tuple(each.claim.value for each in equations)))
    free = {text for text in needed if text in problem.variables and problem.variables[text].role != "index"}
    if None in moments.values() or free - problem.values.keys() - {name.text for name in problem.parameters}:
        raise unsolved
    from ..numerics.objective import Objective
    from ..numerics.search import search

    gaps = ((e.claim.value - numeral(m)) / numeral(abs(m) or Fraction(1)) for e, m in zip(equations, moments.values()))
    ranges = {name: replace(page.context.variables[name.text].range, integer=False) for name in problem.parameters}
    objective = Objective.of(-t.add(*(gap**2 for gap in gaps)), page.context.fix(problem.values), ranges)
    roots = [peak for peak in search(objective).peaks if objective.height(peak) > -MAX_GAP]
    if len(roots) != 1:
        raise unsolved
    point = {name.text: Fraction(float(x)) for name, x in zip(ranges, roots[0])}
    names = (*problem.parameters, *problem.derived)
    answers = [numerical_moment_estimate(page.context, problem, equations, point, name) for name in names]
    values = tuple(t.chain(_hat(x), "approx", rounded(each.claim.result.value)) for x, each in zip(names, answers))
    page.section("result", sentence("page.result"))
    page.say("moments.numerical", moments=tuple(stated(x, value) for x, value in moments.items()), values=values)
    for answer in answers:
        study.report(answer)


def _hat(name: Name) -> Name:
    return name.accented("hat").labelled("MOM")


def _state(study: Study, solution: Fact[Solution]) -> None:
    page, problem = study.page, study.problem
    names = (*problem.parameters, *problem.derived)
    answers = {_hat(name): moment_estimate(page.context, problem, solution, name) for name in names}
    results = {hat: study.report(answer) for hat, answer in answers.items()}
    page.section("result", sentence("page.result"))
    page.say("moments.result", conditions=solution.conditions, count=len(names))
    if reason := next(iter(results.values())).reason:
        page.state_equations(solution)
        page.say(reason.key, **reason.slots)
        return
    page.state_all((answer, hat) for hat, answer in answers.items())
    if valued := {hat: value for hat in answers if (value := study.data.value(hat)) is not None}:
        used = [
            x
            for x in solution.claim.population
            if x.text in t.free_names(t.Listing(tuple(solution.claim.estimates.values())))
        ]
        numbers = {x: value for x in used if (value := study.data.value(x)) is not None}
        with page.scope(page.context.fix({**problem.values, **{x.text: value for x, value in numbers.items()}})):
            page.say("moments.numbers", values=tuple(page.checked(stated(x, value)) for x, value in numbers.items()))
            page.show(*(stated(hat, value) for hat, value in valued.items()))
    ends = t.Listing(tuple(e for s in problem.samples for support in s.distribution.support for e in support.formulas))
    if any(name.text in t.free_names(ends) for name in problem.parameters):
        page.say("moments.support_lesson")
    if whole := tuple(name for name in problem.parameters if problem.variables[name.text].range.integer):
        page.say("moments.whole_lesson", names=whole)
    page.say("moments.lesson")
