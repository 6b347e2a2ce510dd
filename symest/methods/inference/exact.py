"""The test whose statistic has a known law: its p-value and its power, and what the likelihood ratio says of it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import sympy

from ...algebra.neatness import neat
from ...calculus.sampling import regions
from ...calculus.sampling.pivots import almost_surely, quantile_of, solved_for
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range, Variable
from ...formula.numerals import numeral
from ...formula.tree import Name
from ...formula.values import Unevaluable
from ...kernel import exact_tests
from ...kernel.answers import Answer
from ...kernel.exact_tests import HIGH, ExactTest, hypothesis, simple_alternative
from ...kernel.facts import Fact, Undecided
from ...kernel.intervals import with_numbers
from ...kernel.standard import Standard
from ...kernel.sufficiency import holds_parameter
from ...kernel.testing import restrictions
from ...rules import NoMatch
from ..study import Study
from .figure import plot_power
from .laws import laws_for, pivot_for
from .results import each, in_chances
from .sources import told_likelihood
from .sufficiency import factorised


def exact_test(study: Study) -> Fact[ExactTest]:
    page, problem = study.page, study.problem
    if len(restrictions(problem)) > 1:
        raise Undecided(sentence("test.several"))
    with _between_values(study):
        test = _from_pivot(study)
        page.say("test.under_null", count=test.claim.law.support.integer, one_sided=hypothesis(problem)[1] != "=")
        named = [t.equal(test.claim.statistic, test.claim.written)] * (test.claim.statistic != test.claim.written)
        page.state(test, beside=named)
        _p_value(study, test)
        with each(study, "power", otherwise=sentence("test.no_power")):
            _power(study, test)
            _most_powerful(study, test)
    return test


@contextmanager
def _between_values(study: Study) -> Iterator[None]:
    """The laws hold for all values between those that a parameter may take, and their signs are then evident."""
    page, before = study.page, study.page.context.variables
    for name in study.problem.parameters:
        values = before[name.text].range.values
        if values and all(not t.free_names(each) for each in values):
            page.context = page.context.narrow(name, Range(min(values, key=page.value), max(values, key=page.value)))
    try:
        yield
    finally:
        for name in study.problem.parameters:
            page.context = page.context.narrow(name, before[name.text].range)


def _from_pivot(study: Study) -> Fact[ExactTest]:
    page, problem = study.page, study.problem
    a, _, b = hypothesis(problem)
    if not all(holds_parameter(side, problem, page.context) for side in (a, b)):
        forms = [(a, b) if holds_parameter(a, problem, page.context) else (b, a)]
    else:
        forms = [(a - b, t.number(0)), (a / b, t.number(1))]
    laws = laws_for(study, forms[0][0])
    fact = pivot_for(study, laws)
    pivot, law, provided = fact.claim.statistic, fact.claim.law, almost_surely(page, problem, laws)
    assert isinstance(law, Standard)
    statistic, at_null = regions.under_null(page, problem, fact.claim, a, b)
    if not law.support.integer:
        page.let(letter := page.fresh("Z" if law.family == "Normal" else "T", "U", "V"), statistic)
        statistic = letter
    for quantity, bound in forms:
        with suppress(NoMatch):
            solution, _ = solved_for(
                page, problem, *(law.dual(pivot) if law.support.integer else (pivot, law)), quantity, provided
            )
            return exact_tests.exact_test(
                page.context, problem, fact, quantity, bound, solution, statistic, at_null, provided
            )
    raise NoMatch


def _p_value(study: Study, test: Fact[ExactTest]) -> None:
    page, (x, law, tails) = study.page, (test.claim.statistic, test.claim.law, test.claim.tails)
    answer = exact_tests.exact_p_value(page.context, study.problem, test)
    sides = [0] if law.family == "StudentT" and tails[1:] else tails
    study.report(answer := in_chances(study, answer, law, [(side, x) for side in sides]))
    kind = "end" if test.claim.watches_end else "both" if tails[1:] else "high" if HIGH in tails else "low"
    page.say("test.p_value", kind=kind)
    with page.scope():
        page.state(answer, Name("p_value"))


def _power(study: Study, test: Fact[ExactTest]) -> None:
    page, problem, claim = study.page, study.problem, test.claim
    share, fixed = claim.share(problem), None
    if claim.law.support.integer:
        fixed = with_numbers(claim.law, study.data)
        letters = [page.fresh("c", "k").labelled(str(k)) for k in (1, 2)] if claim.tails[1:] else [page.fresh("c", "k")]
        critical = [regions.critical_count(page, fixed, side, share) for side in claim.tails] if fixed else letters
        answer = exact_tests.power_of_count(page.context, problem, test, critical)
    else:
        quantiles = [
            quantile_of(page, problem, claim.law, 1 - share if side == HIGH else share) for side in claim.tails
        ]
        critical = [each.claim.formula for each in quantiles]
        stretch, shift = regions.stretch_and_shift(page, problem, claim)
        answer = exact_tests.power_by_pivot(page.context, problem, test, quantiles, stretch, shift)
        points = (exact_tests.as_pivot(c, stretch, shift) for c in critical)
        answer = in_chances(study, answer, claim.law, () if claim.general.divisor else zip(claim.tails, points))
    sides = exact_tests.reached(fixed, claim.tails, critical)
    region = tuple(t.chain(claim.statistic, ">=" if side == HIGH else "<=", c) for side, c in sides)
    if claim.watches_end and hypothesis(problem)[1] == "=":
        region += (t.chain(claim.statistic, ">", 1),)
    result = study.report(answer)
    size, count = numeral(1 - problem.level, True), claim.law.support.integer
    page.paragraph()
    if not region:
        page.say("test.never", size=size)
        return
    page.say(
        "test.region",
        region=region,
        size=size,
        share=numeral(share, True),
        count=count,
        given=tuple(c for c in result.conditions if c not in answer.conditions),
    )
    page.say("test.power", count=count, student=bool(claim.general.divisor))
    with page.scope():
        page.state(answer, head := page.fresh("beta", "pi", "gamma")(*_held(study, answer)))
    plot_power(study, answer, head)


def _held(study: Study, answer: Fact[Answer]) -> list[Name]:
    return [name for name in study.problem.parameters if name.text in t.free_names(answer.claim.formula)]


def _most_powerful(study: Study, test: Fact[ExactTest]) -> None:
    """Where there is one natural parameter, and the alternative lies to one side of a value of the parameter."""
    page, problem, form = study.page, study.problem, study.once(factorised)
    (name, *others), (a, _, b) = problem.parameters, hypothesis(problem)
    if others or not form or form.claim.ends or len(form.claim.sums) != 1 or test.claim.tails[1:] or name not in (a, b):
        return
    other, bound = (
        simple_alternative(problem) or page.fresh(name.labelled("1").text, name.labelled("A").text),
        b if a == name else a,
    )
    if page.sympy(t.substitute(form.claim.natural[0], {name: bound})).has(sympy.zoo, sympy.nan):
        return  # the null hypothesis rules some outcomes out
    with page.scope():
        if isinstance(other, Name) and other.text not in problem.variables:
            page.declare(replace(page.context.variables[name.text], name=other))
        slope, intercept = (
            page.write(neat(page.sympy(t.substitute(part, {name: other}) - t.Group(t.substitute(part, {name: bound})))))
            for part in (form.claim.natural[0], -form.claim.partition)
        )
    head, _ = study.once(told_likelihood)
    fact = exact_tests.neyman_pearson(page.context, problem, form, test, other, slope, intercept, head)
    page.say("test.neyman_pearson", null=t.equal(name, bound), other=t.equal(name, other))
    page.state(fact)
    page.say("test.monotone", statistic=form.claim.sums[0], simple=bool(simple_alternative(problem)))


def reduce_ratio(study: Study, ratio: Fact[Answer]) -> None:
    """Says what the likelihood-ratio test asks of the statistic, where the ratio is a function of it."""
    page, problem, test = study.page, study.problem, study.once(exact_test).claim
    x, statistic = page.fresh("t", "u", "w", "r"), test.statistic
    if hypothesis(problem)[1] != "=":
        return
    with suppress(NoMatch, Unevaluable), page.scope():
        function, slope = regions.in_statistic(page, problem, ratio.claim.formula, test, x)
        page.assume(
            *(each for each in (*ratio.conditions, *study.once(exact_test).conditions) if "=" not in each.signs)
        )
        with page.scope():
            page.declare(Variable(x, replace(test.law.support, integer=False).interior()))
            falling = page.scalars().holds(t.chain(slope, "<", 0))
            point = None if falling else regions.turning_point(page, slope, x)
            page.checked(t.equal(t.Derivative(function, (x,)), slope))
            if point:
                page.checked(t.equal(t.substitute(slope, {x: point}), 0))
            even = point == t.number(0) and neat(page.sympy(function - t.substitute(function, {x: -x}))) == 0
        page.let(head := -2 * t.call("log", page.fresh("Lambda", "lambda", "R")), ratio.claim.formula)
        function, slope = (t.substitute(each, {x: statistic}) for each in (function, slope))
        page.paragraph()
        if function != ratio.claim.formula:
            page.say("test.reduce")
            page.show(t.equal(head, function))
        page.say("test.shape_of_ratio", x=statistic, slope=slope, point=point, even=even, head=head)
