"""Pivots, their quantiles, and the target as a function of a pivot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeGuard

import sympy

from ...algebra.inverses import undone
from ...algebra.neatness import neat, size
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable
from ...formula.numerals import numeral
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...kernel.data import Data
from ...kernel.facts import Fact
from ...kernel.intervals import Q, Quantile, quantile, with_numbers
from ...kernel.sampling import Distributed
from ...kernel.standard import STANDARD_NORMAL, UNIFORM, Extreme, Standard
from ...kernel.sufficiency import holds_parameter
from ...model.problem import Problem
from ...narrate.page import Page
from ...numerics import quantiles
from ...rules import NoMatch, rule
from .images import ratio_of, standardise


def pivot_from(page: Page, problem: Problem, laws: Sequence[Fact[Distributed]]) -> Fact[Distributed]:
    """One statistic standardised, or the ratio of two. A count has no pivot, and stays as it is."""
    kinds = [getattr(law.claim.law, "family", "Extreme") for law in laws]
    counts = any(law.claim.law.support.integer for law in laws)
    if len(laws) == 1 and not (counts and kinds == ["Extreme"]):
        return laws[0] if counts else standardise(page, laws[0])
    if counts or kinds[1:] != ["Gamma"]:
        raise NoMatch
    top, bottom = (standardise(page, law, squares=True) for law in laws)
    return ratio_of(page, problem, top, bottom)


def quantile_of(page: Page, problem: Problem, law: Standard, level: Fraction) -> Fact[Quantile]:
    """Where it has a number, its head stands for that from here on."""
    fixed = None if law in (STANDARD_NORMAL, UNIFORM) else with_numbers(law, Data(problem, page.context))
    share = max(level, 1 - level) if law.family == "StudentT" else level
    fact = quantile(page.context, problem, law, level, _number(page, fixed, float(share)) if fixed else None)
    if fact.claim.meaning:
        page.let(fact.claim.head, fact.claim.meaning)
    return fact


@rule
def _number(page: Page, law: Standard, level: float) -> Formula:
    a, b, *_ = *(float(page.value(argument)) for argument in law.arguments), 1.0
    if not a or not b:
        return t.number(int(bool(a)))
    if law.family == "StudentT":
        found = quantiles.quantile("StudentT", (a, 0, 1), -math.inf, math.inf, level)
    elif law.family == "ChiSquared":
        found = quantiles.quantile("Gamma", (a / 2, 0.5), 0, math.inf, level)
    elif law.family == "F":
        share = quantiles.quantile("Beta", (a / 2, b / 2), 0, 1, level)
        found = b * share / (a * (1 - share))
    else:
        found = quantiles.quantile("Beta", (a, b), 0, 1, level)
    return numeral(Fraction(repr(found)))


@rule
def solved_for(
    page: Page, problem: Problem, pivot: Formula, law: Standard, target: Formula, provided: Sequence[Relation]
) -> tuple[Formula, bool]:
    """The target in the data and the value Q of the pivot, and whether it rises with Q."""
    with page.scope():
        page.declare(Variable(Q, law.support))
        page.assume(*provided)
        parameters, q = [page.sympy(x) for x in problem.parameters], page.sympy(Q)
        held = [node for node in (*pivot.walk(), *target.walk()) if _is_held(node, problem, page)]
        masks = {node: Name(f"any:r{k}") for k, node in enumerate(dict.fromkeys(held))}
        page.declare(*(Variable(mask, POSITIVE) for mask in masks.values()))
        expression = page.sympy(t.substitute(pivot, masks))
        if not (names := [x for x in parameters if expression.has(x)]):
            raise NoMatch
        inverse = undone(expression, names[0], q)
        if len(names) == 1:  # the target keeps the form in which it was written
            inside = page.write(min(inverse, sympy.expand(inverse), neat(inverse), key=size))
            solution = tidy(t.substitute(target, {page.write(names[0]): inside}))
        whole = page.sympy(t.substitute(target, masks)).xreplace({names[0]: inverse})
        forms = [form for form in (whole, sympy.expand(whole), neat(whole)) if not form.has(*parameters)]
        if not forms:
            raise NoMatch
        if len(names) > 1 or not any(isinstance(node, t.Call) for node in target.walk()):
            solution = page.write(min(forms, key=size))
        solution = t.substitute(solution, {mask: node for node, mask in masks.items()})
        slope = sympy.factor_terms(sympy.together(page.sympy(solution).diff(q)))
        return solution, sign(page.write(slope), page.context).positive


def _is_held(node: Formula, problem: Problem, page: Page) -> TypeGuard[t.Call]:
    """A standard error stays under its one root."""
    return isinstance(node, t.Call) and node.function == "sqrt" and not holds_parameter(node, problem, page.context)


def at_quantile(solution: Formula, quantile: Formula) -> Formula:
    """a + b q for a - b(-q)."""
    return tidy(t.substitute(solution, {Q: quantile}))


def almost_surely(page: Page, problem: Problem, laws: Sequence[Fact[Distributed]]) -> list[Relation]:
    """That each statistic lies inside its support, and that the design leaves the pivot no zero to divide by."""
    parameters, found = {name.text for name in problem.parameters}, []
    for claim in (law.claim for law in laws if not law.claim.law.support.integer):
        support = claim.law.support
        ends = [(end, sign) for end, sign in ((support.low, ">"), (support.high, "<")) if end]
        found += [t.chain(claim.statistic, sign, end) for end, sign in ends if not t.free_names(end) & parameters]
        if not isinstance(claim.law, Extreme):
            names = sorted(t.free_names(t.add(*claim.law.arguments)) - parameters)
            found += [t.chain(Name(name), ">", 0) for name in names if _may_vanish(page, Name(name))]
    return found


def _may_vanish(page: Page, name: Name) -> bool:
    known = sign(name, page.context)
    return known.nonnegative and not known.positive
