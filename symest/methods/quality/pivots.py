"""An estimator that is a function of one random quantity, and its averages over that quantity's distribution."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import sympy

from ...algebra.convergence import convergence
from ...algebra.integrals import Total
from ...algebra.signs import facts_of, sign
from ...derivation import sentence
from ...formula.context import Context, Law, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, add, equal
from ...kernel.facts import Undecided
from ...narrate.page import Page
from .estimator import Estimator
from .forms import exceeds, neat
from .observation import Divergent, ends, total_over, written_total
from .sums import Design


@dataclass(frozen=True)
class Core:
    """The smallest part of an estimator that holds all of its randomness, in statistics and in raw sums.

    The estimator is `function` of it, where it is the symbol `symbol`.
    """

    expression: Any
    opened: Any
    name: Name
    symbol: Any
    function: Any

    @staticmethod
    def of(page: Page, estimator: Estimator, design: Design) -> Core:
        symbols = [page.sympy(statistic.name) for statistic in estimator.statistics]
        part = estimator.expression
        while not part.is_Symbol and len(random := [arg for arg in part.args if arg.has(*symbols)]) == 1:
            if part.is_Add and part != estimator.expression and part.is_polynomial(*symbols):
                break
            part = random[0]
        counts = estimator.statistics[0].sample.distribution.discrete
        if len(symbols) == 1 and (counts or not part.is_polynomial(*symbols) or part.diff(symbols[0]).has(*symbols)):
            part = symbols[0]
        if part.is_Mul:
            part = part.as_independent(*symbols, as_Add=False)[1]
        flip = -1 if sign(part, page.context).nonpositive else 1
        name = page.write(part) if part.is_Symbol and flip == 1 else page.fresh("T", "W", "U", "V")
        assert isinstance(name, Name)
        symbol = sympy.Symbol(
            name.text, **{"positive" if sign(flip * part, page.context).nonnegative else "real": True}
        )
        function = estimator.expression.subs(part, flip * symbol)
        return Core(flip * part, flip * design.opened(page.write(part)), name, symbol, function)

    def introduce(self, page: Page, estimator: Estimator) -> None:
        page.say("quality.function_of", hat=estimator.hat, pivot=self.name)
        if self.expression.is_Symbol:
            page.show(equal(estimator.hat, page.write(self.function)))
            return
        page.let(self.name, page.write(self.expression))
        page.show(
            equal(estimator.hat, page.write(self.function)), beside=[equal(self.name, page.write(self.expression))]
        )


def without_data(context: Context) -> Context:
    """Where a statistic is a random variable in its own right, and no longer a function of the data."""
    random = {text for text, variable in context.variables.items() if variable.role == "observed"}
    facts = tuple(fact for fact in context.assumptions if not context.dependencies(fact) & random)
    return replace(context, laws=(), assumptions=facts)


@dataclass(frozen=True)
class Pivot:
    """The estimator is `function` of the quantity `name`. Its density on `range` is `head`, which is `density`.

    That holds where everything in `conditions` is positive.
    """

    name: Name
    function: Any
    range: Range
    head: Formula
    density: Formula
    conditions: tuple[Any, ...] = ()

    def average(self, page: Page, estimator: Estimator) -> None:
        page.context = without_data(page.context).declare(Variable(self.name, self.range, "observed"))
        page.context = page.context.distribute(Law(self.name, self.range, self.density))
        page.let(self.head, self.density)
        page.assume(*(exceeds(page, condition) for condition in self.conditions))
        s = page.sympy(self.name)
        function = self.function.xreplace({old: s for old in self.function.free_symbols if old.name == s.name})
        page.let(estimator.hat, page.write(function))
        density = page.sympy(self.density)
        if poles := _poles(page, function, s, self.range):
            raise Divergent(sentence("quality.pole", hat=estimator.hat, point=equal(self.name, page.write(poles[0]))))
        pieces = _pieces(page, function, s, self.range)
        totals = [_added([total_over(page, g**k * density, s, part) for g, part in pieces]) for k in (1, 2)]
        if totals[0].status != "divergent" and any(total.status == "unknown" for total in totals):
            return self._unworked(page, estimator, function)

        def moment(order: int) -> tuple[Any, tuple[Any, ...]]:
            total = totals[order - 1]
            if total.status == "divergent":
                raise Divergent(sentence("quality.no_moment", power=tidy(estimator.hat**order)))
            conditions = tuple(exceeds(page, condition) for condition in total.conditions)
            page.assume(*conditions)
            page.say(
                "quality.average",
                conditions=conditions,
                first=order == 1,
                split=len(pieces) > 1,
                discrete=self.range.integer,
            )
            value = neat(total.reduced)
            parts = (self._weighted(page, page.write(g**order), part) for g, part in pieces if g != 0)
            page.define(estimator.power(order), add(*parts), page.write(value))
            needed = (c for c in self.conditions if not any((c - d).is_nonnegative for d in total.conditions))
            return value, (*needed, *total.conditions)

        return estimator.from_moments(moment)

    def _weighted(self, page: Page, formula: Formula, part: Range | None = None) -> Formula:
        return written_total(page, tidy(formula * self.head), self.name, part or self.range)

    def _unworked(self, page: Page, estimator: Estimator, function: Any) -> None:
        """The integrals or the sums are the answer, as far as they converge."""
        estimate, target = page.write(function), page.write(estimator.target)
        formulas = self._weighted(page, estimate) - target, self._weighted(page, (estimate - target) ** 2)
        s, density, error = page.sympy(self.name), page.sympy(self.density), function - estimator.target
        total, limits = sympy.Sum if self.range.integer else sympy.Integral, (s, *ends(page, self.range))
        expressions = total(function * density, limits) - estimator.target, total(error**2 * density, limits)
        heads, facts = (estimator.bias_head, estimator.mse_head), facts_of(page.context)
        tests = [convergence(function**k, density, s, limits[1:], self.range.integer, facts) for k in (1, 2)]
        verdicts = list(takewhile(lambda test: test.status == "finite", tests))
        if verdicts:
            page.say("quality.unworked", discrete=self.range.integer)
            page.given(*map(equal, heads, formulas[: len(verdicts)]))
        for kind, expression, formula, test in zip(("bias", "mse"), expressions, formulas, verdicts):
            estimator.conclude(kind, expression, (*self.conditions, *test.conditions), formula)
        if len(verdicts) < 2:
            power = tidy(estimator.hat ** (len(verdicts) + 1))
            if tests[len(verdicts)].status == "divergent":
                raise Divergent(sentence("quality.no_moment", power=power))
            raise Undecided(sentence("quality.may_diverge", power=power))


def _is_inside(page: Page, point: Any, range: Range) -> bool:
    low, high = ends(page, range)
    return all(gap == sympy.oo or sign(gap, page.context).positive for gap in (point - low, high - point))


def _poles(page: Page, function: Any, s: Any, range: Range) -> list[Any]:
    """Points inside a continuous range, where the density is positive and a rational function is not integrable."""
    if range.integer or not function.is_rational_function(s):
        return []
    factors = sympy.factor_list(sympy.denom(sympy.cancel(function)), s)[1]
    roots = (neat(s - line / line.diff(s)) for line, _ in factors if sympy.degree(line, s) == 1)
    return [root for root in roots if _is_inside(page, root, range)]


def _pieces(page: Page, function: Any, s: Any, range: Range) -> list[tuple[Any, Range]]:
    """A maximum or a minimum of a constant and a linear function, on each side of the point where they meet."""
    if not isinstance(function, sympy.Max | sympy.Min) or range.integer or len(function.args) != 2:
        return [(function, range)]
    constant, line = sorted(function.args, key=lambda part: part.has(s))
    corner = neat(s - (line - constant) / line.diff(s))
    rises = sign(line.diff(s), page.context).positive
    if constant.has(s) or corner.has(s) or not rises or not _is_inside(page, corner, range):
        return [(function, range)]
    below, above = (constant, line) if isinstance(function, sympy.Max) else (line, constant)
    return [(below, replace(range, high=page.write(corner))), (above, replace(range, low=page.write(corner)))]


def _added(totals: list[Total]) -> Total:
    if unfinished := [total for total in totals if total.status != "finite"]:
        return unfinished[0]
    conditions = tuple(condition for total in totals for condition in total.conditions)
    return replace(totals[0], value=sympy.Add(*(total.value for total in totals)), conditions=conditions)


def density_head(page: Page, name: Name) -> Formula:
    return page.fresh("f", "g", "h")(name)
