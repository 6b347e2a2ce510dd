"""Quantiles of the standard laws, and exact confidence intervals."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import sympy

from ..algebra.signs import sign
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context, Variable
from ..formula.numerals import numeral
from ..formula.tidy import tidy
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import plain
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer
from .data import Data
from .facts import Fact, Hypotheses, theorem
from .sampling import Distributed
from .standard import STANDARD_NORMAL, UNIFORM, Standard
from .sufficiency import holds_parameter
from .unbiased import target_of

Q = Name("any:q")  # stands for the value of a pivot
PLACES = 8  # to which a quantile must give back its level


@frozen
class Quantile:
    """The law has `level` of its mass below `formula`: `head`, which may have a `meaning`, or its negative."""

    law: Standard
    level: Fraction
    formula: Formula
    head: Formula
    meaning: Formula | None


def with_numbers(law: Standard, data: Data) -> Standard | None:
    values = [data.value(argument) for argument in law.arguments]
    return None if None in values else Standard(law.family, tuple(map(numeral, values)))


@theorem(cited=False)
def quantile(given: Hypotheses, problem: Problem, law: Standard, level: Fraction, number: Formula | None) -> Quantile:
    """By definition. If the data fix the law, `number` is its quantile; for a symmetric law, the upper one."""
    if law == UNIFORM:
        return Quantile(law, level, point := numeral(level, decimals=True), point, None)
    turned = law.family in ("Normal", "StudentT") and level < Fraction(1, 2)
    share = 1 - level if turned else level
    letter = law.formula.children()[0]
    assert isinstance(letter, Name)
    head = (
        Name("rm:z")[numeral(share, True)] if law == STANDARD_NORMAL else letter[(*law.arguments, numeral(share, True))]
    )
    if law == STANDARD_NORMAL:
        number = t.call("Phi_inverse", numeral(share, True))
    elif number:
        fixed = with_numbers(law, Data(problem, given.context))
        given.demand(fixed, "the data fix the law")
        assert fixed
        if t.number(0) in fixed.arguments:  # all the mass is at an end
            given.check(Comparison(number, "=", t.number(int(fixed.arguments[0] != t.number(0)))))
        else:
            given.check(Comparison(fixed.below(number), "approx", t.decimal(share, PLACES)), context=Context())
    return Quantile(law, level, -head if turned else head, head, number)


def monotony(function: Formula, x: Name, context: Context) -> int:
    """1 if the function is proved to be continuous and to rise with x over its range, -1 if to fall, and else 0."""
    expression, symbol = to_sympy(function, context.free(*context.variables), expand=True), to_sympy(x, context)
    poles = (
        power.base for power in expression.atoms(sympy.Pow) if power.base.has(symbol) and not power.exp.is_positive
    )
    slope = sign(sympy.factor_terms(sympy.together(expression.diff(symbol))), context)
    smooth = not expression.has(sympy.Piecewise, sympy.floor, sympy.ceiling, sympy.tan)
    return (slope.positive - slope.negative) * (smooth and all(sign(base, context).nonzero for base in poles))


def bounded(
    given: Hypotheses, problem: Problem, key: str, name: Name, ends: Sequence[Formula], *used: Quantile
) -> Answer:
    """The interval between these ends, with their values where the data fix them."""
    context = given.context
    for each in used:
        context = context.define(each.head, each.meaning) if each.meaning else context
    values = [Data(problem, context).value(end) for end in ends]
    low, high = (None if value is None else plain(value) for value in values)
    interval = None if low is None or high is None else (low, high)
    return Answer(key, Result("closed", t.chain(name, "in", t.Listing(tuple(ends), "[]")), interval=interval))


@theorem()
def exact_interval(
    given: Hypotheses,
    problem: Problem,
    fact: Fact[Distributed],
    name: Name,
    solution: Formula,
    quantiles: Sequence[Fact[Quantile]],
    ends: Sequence[Formula],
    provided: Sequence[Relation],
) -> Answer:
    """The target is a monotone function, `solution`, of a pivot Q; so it lies between its values at two quantiles.

    For a count, Q is the number on which its law depends. The count's tail probability is a distribution function of
    Q, so each end is a quantile of that law, and the coverage is at least the level.
    """
    given.within(problem)
    given.suppose(*provided)
    law, statistic, tail = fact.claim.law, fact.claim.statistic, (1 - problem.level) / 2
    assert isinstance(law, Standard)
    pivot, laws = statistic, [law, law]
    if law.support.integer:
        pivot, laws = law.dual(statistic)[0], [law.dual(k)[1] for k in (statistic, statistic + 1)]
    for each, own, level in zip(quantiles, laws, (tail, 1 - tail), strict=True):
        given.demand((each.claim.law.family, each.claim.level) == (own.family, level), "the tails are equal")
        given.check(*(Comparison(a, "=", b) for a, b in zip(each.claim.law.arguments, own.arguments) if a != b))
    free = not holds_parameter(t.add(solution, *laws[0].arguments), problem, given.context)
    given.require(free, sentence("interval.no_pivot", name=name))
    given.check(Comparison(t.substitute(solution, {Q: pivot}), "=", target_of(problem, name)))
    context = given.context.declare(Variable(Q, laws[0].support))
    given.require(side := monotony(solution, Q, context), sentence("interval.not_monotone", name=name))
    for end, each in zip(ends, quantiles[::side], strict=True):
        at = {each.claim.head: Q} if each.claim.law != UNIFORM else {}
        general = t.substitute(solution, {Q: t.substitute(each.claim.formula, at)})
        given.check(Comparison(t.substitute(end, at), "=", tidy(general)), context=context)
    return bounded(given, problem, f"exact_interval.{name.text}", name, ends, *(each.claim for each in quantiles))
