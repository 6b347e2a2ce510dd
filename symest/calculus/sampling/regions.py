"""From a pivot to a test: its value under the null hypothesis, the critical values, and the likelihood ratio in it."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction

import sympy
from sympy import Expr

from ...algebra.inverses import undone
from ...algebra.neatness import neat
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.exact_tests import HIGH, ExactTest
from ...kernel.sampling import Distributed
from ...kernel.standard import Standard
from ...model.problem import Problem
from ...narrate.page import Page
from ...numerics.quantiles import SHARES
from ...rules import NoMatch, rule
from .spreads import beyond_one
from .sums import Design

ROUNDING = 1e-12  # of a tail that is exactly its share


@rule
def under_null(page: Page, problem: Problem, pivot: Distributed, a: Formula, b: Formula) -> tuple[Formula, Standard]:
    """The statistic and its law where a = b."""
    assert isinstance(pivot.law, Standard)
    parameters, gap = [page.sympy(name) for name in problem.parameters], page.sympy(a - b)
    name = next(x for x in parameters if gap.has(x))
    there = {name: undone(gap, name, sympy.S.Zero)}

    def fixed(formula: Formula) -> Formula:
        """Only the parts that hold a parameter are rewritten."""
        if not page.sympy(formula).has(*parameters):
            return formula
        if isinstance(formula, t.Div | t.Pow):
            whole = tidy(formula.map(fixed_or_same))
            if not page.sympy(whole).has(*parameters):
                return whole
        if (value := sympy.factor_terms(sympy.cancel(page.sympy(formula).xreplace(there)))).has(*parameters):
            raise NoMatch
        return page.write(value)

    def fixed_or_same(formula: Formula) -> Formula:
        with suppress(NoMatch):
            return fixed(formula)
        return formula

    return fixed(pivot.statistic), Standard(pivot.law.family, tuple(map(fixed, pivot.law.arguments)))


@rule
def stretch_and_shift(page: Page, problem: Problem, test: ExactTest) -> tuple[Formula, Formula]:
    """With which the statistic is made of the pivot."""
    design, general = Design(page, problem), test.general
    statistic, pivot = page.sympy(test.written), page.sympy(general.statistic)
    stretch = sympy.powsimp(sympy.expand_power_base(statistic / pivot, force=True), force=True)
    gap = (statistic - pivot) * (
        sympy.sqrt(page.sympy(general.divisor / test.law.arguments[0])) if general.divisor else 1
    )
    shift = sympy.factor(sympy.powdenest(sympy.expand_power_base(sympy.factor(gap), force=True), force=True))
    if not general.divisor and not design.is_random(written := page.write(neat(stretch))):
        return written, t.number(0)
    if not design.is_random(written := page.write(shift)):
        return t.number(1), written
    raise NoMatch


@rule
def critical_count(page: Page, law: Standard, side: int, share: Fraction) -> Formula:
    """The innermost count whose tail is within the share, by doubling and then halving."""

    def is_past(k: int) -> bool:
        first = k if side == HIGH else k + 1  # of the counts above
        level, dual = law.dual(t.number(first))
        a, b, *_ = *(float(page.value(each)) for each in dual.arguments), 1.0
        if first <= 0 or b <= 0:
            return first > 0
        x = float(page.value(level))
        reached, missed = SHARES["Gamma"](x, a / 2, 0.5) if dual.family == "ChiSquared" else SHARES["Beta"](x, a, b)
        return reached <= math.log(share) + ROUNDING if side == HIGH else missed > math.log(share) + ROUNDING

    below, above = -1, 1
    while not is_past(above):
        below, above = above, 2 * above
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (below, middle) if is_past(middle) else (middle, above)
    return t.number(above if side == HIGH else below)


@rule
def in_statistic(page: Page, problem: Problem, formula: Formula, test: ExactTest, x: Name) -> tuple[Formula, Formula]:
    """The formula as a function of the value x of the test's statistic, and its derivative."""
    design = Design(page, problem)
    with page.scope():
        page.declare(Variable(x, test.law.support))
        for name in (name for name in page.context.definitions if isinstance(name, Name)):
            if name.text in page.context.variables and not name.text.startswith(("hat:", "tilde:", "check:")):
                page.context = page.context.free(name.text)
        whole, statistic = (page.sympy(each, expand=True) for each in (formula, test.written))
        value = page.sympy(x)
    if whole.has(sympy.Max, sympy.Min, sympy.Piecewise, sympy.Abs):
        raise NoMatch
    random = [each for each in sympy.ordered(statistic.free_symbols) if design.is_random(page.write(each))]
    for name in random:
        with suppress(NoMatch):
            function = whole.xreplace({name: undone(statistic, name, value)})
            logs = {log: sympy.log(beyond_one(_simplified(log.args[0]))) for log in function.atoms(sympy.log)}
            logs |= {old: sympy.expand_log(new) for old, new in logs.items() if new.args and new.args[0].is_Pow}
            terms = sympy.Add.make_args(function)
            function = sympy.Add(*(term.xreplace(logs) if term.has(sympy.log) else _simplified(term) for term in terms))
            if not function.has(*random) and not design.is_random(written := page.write(function)):
                return written, page.write(neat(function.diff(value)))
    raise NoMatch


def _simplified(expression: Expr) -> Expr:
    return neat(sympy.powdenest(sympy.factor(sympy.expand(expression, log=False)), force=True))


@rule
def turning_point(page: Page, slope: Formula, x: Name) -> Formula:
    """Where a slope is proved to pass from negative to positive: it rises throughout, or has those two signs."""
    expression, value = page.sympy(slope), page.sympy(x)
    rises = sign(neat(expression.diff(value)), page.context).positive
    for part in (expression, *(log.args[0] - 1 for log in sympy.ordered(expression.atoms(sympy.log)))):
        with suppress(NoMatch):
            point = page.write(neat(undone(sympy.numer(sympy.together(part)), value, sympy.S.Zero)))
            sides = ((page.context.assume(t.chain(x, kind, point)), side) for kind, side in (("<", -1), (">", 1)))
            if rises or all(sign(side * expression, there).positive for there, side in sides):
                return point
    raise NoMatch
