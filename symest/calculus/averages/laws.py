"""A statistic that is a function of one random quantity, and its averages over that quantity's distribution."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy
from sympy import Expr

from ...algebra.neatness import is_closed, neat
from ...algebra.signs import sign
from ...derivation import sentence
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, equal, substitute
from ...frozen import frozen
from ...kernel.data import Data
from ...kernel.divergence import no_mean_under_law, unworked_mean
from ...kernel.facts import Fact, Undecided
from ...kernel.means import Variance, mean_in_two_pieces, same_mean, variance_by_chi_squared, variance_from_square
from ...kernel.sampling import Distributed, Mean
from ...kernel.standard import Standard
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..sampling import Design, law_of, mean_of
from ..sampling.images import standard_image
from ..sampling.means import total_over
from .observation import ProvedInfinite, conditions_of


@frozen
class Function:
    """A statistic is `body` in x, where x stands for the quantity that has the law."""

    law: Fact[Distributed]
    x: Name
    body: Expr


class ByLaw:
    def __init__(self, page: Page, design: Design) -> None:
        self.page, self.design, self.problem = page, design, design.problem
        self._assumptions = page.context.assumptions  # so that each mean states its own conditions
        self._laws: dict[Expr, Fact[Distributed]] = {}
        self._functions: dict[Formula, Function] = {}

    def mean(self, statistic: Formula) -> Fact[Mean]:
        return self._moment(statistic, 1)

    def variance(self, mean: Fact[Mean]) -> Fact[Variance]:
        page, statistic = self.page, mean.claim.statistic
        function = self._function(statistic)
        law, x = function.law.claim.law, self._symbol(function)
        if isinstance(law, Standard) and law.family == "Gamma" and not (slope := function.body.diff(x)).has(x):
            scaled, slope = standard_image(page, function.law), neat(slope / (2 * page.sympy(law.arguments[1])))
            value = page.write(neat(slope**2 * 2 * page.sympy(scaled.claim.law.parts[0])))
            fact = variance_by_chi_squared(page.context, self.problem, scaled, statistic, page.write(slope), value)
            page.say("quality.chi_squared", hat=statistic, pivot=scaled.claim.statistic, freedom=scaled.claim.law.parts)
        else:
            square = self._moment(statistic, 2)
            first, second = (page.sympy(each.claim.value) for each in (mean, square))
            closed = is_closed(sympy.Tuple(first, second))
            value = page.write(neat(second - first**2)) if closed else square.claim.value - mean.claim.value**2
            fact = variance_from_square(page.context, self.problem, mean, square, False, value)
            page.say("quality.subtract_square")
        page.state(fact)
        return fact

    def _symbol(self, function: Function) -> Expr:
        with self.page.scope():
            self.page.declare(Variable(function.x, function.law.claim.law.support))
            return self.page.sympy(function.x)

    def _function(self, statistic: Formula) -> Function:
        page, design = self.page, self.design
        if statistic not in self._functions:
            expression = page.sympy(page.context.definitions.get(statistic, statistic))
            core, outer, u = _core(design, expression)
            page.checked(equal(page.write(expression), page.write(outer.xreplace({u: core}))))
            if core not in self._laws:
                try:
                    with page.quietly(), page.scope():
                        law_of(page, self.problem, page.write(core))
                except Undecided:
                    raise NoMatch from None
                self._laws[core] = law_of(page, self.problem, self._named(statistic, page.write(core)))
            law = self._laws[core]
            found = Function(law, page.fresh("s", "t", "u", "r"), outer)
            inner = _in_image(design, core, page.sympy(law.claim.statistic), self._symbol(found))
            self._functions[statistic] = replace(found, body=outer.xreplace({u: inner}))
        return self._functions[statistic]

    def _named(self, statistic: Formula, core: Formula) -> Formula:
        page = self.page
        if isinstance(core, Name):
            page.say("quality.function_of", hat=statistic, pivot=core, defined=False)
            return core
        name = page.fresh("Q", "W", "V", "U")
        page.say("quality.function_of", hat=statistic, pivot=name, defined=True)
        page.define(name, core)
        return name

    def _moment(self, statistic: Formula, order: int) -> Fact[Mean]:
        page, function, power = self.page, self._function(statistic), tidy(statistic**order)
        law, x, body = function.law, function.x, page.write(function.body**order)
        with page.scope(replace(page.context, assumptions=self._assumptions)):
            found = self._worked(function, order)
        if found is None or Data(self.problem, page.context).breaks(found.conditions):
            try:
                raise ProvedInfinite(no_mean_under_law(page.context, self.problem, law, power, x, body))
            except Undecided as stop:
                if type(stop) is not Undecided:
                    raise
        fact = found or unworked_mean(page.context, self.problem, law, x, body)
        fact = same_mean(page.context, self.problem, fact, power)
        discrete, split = law.claim.law.support.integer, fact.premises[0].ground == "mean_in_two_pieces"
        conditions, pivot = conditions_of([fact], page), law.claim.statistic
        page.say(
            "quality.average", conditions=conditions, first=order == 1, split=split, discrete=discrete, pivot=pivot
        )
        if found is None:
            page.say("quality.unworked", discrete=discrete)
        page.state(fact)
        return fact

    def _worked(self, function: Function, order: int) -> Fact[Mean] | None:
        page, law, x = self.page, function.law, function.x
        body, support = page.write(function.body**order), law.claim.law.support
        with suppress(NoMatch), page.scope():
            page.declare(Variable(x, support))
            corner, pieces, value = _in_pieces(page, function, order)
            return mean_in_two_pieces(page.context, self.problem, law, x, body, corner, pieces, value)
        at_ends = (substitute(body, {x: end}) for end in support.formulas if support.integer)
        if any(page.sympy(each).has(sympy.zoo, sympy.nan) for each in at_ends):
            return None
        try:
            return mean_of(page, self.problem, law, x, body)
        except Undecided:
            return None


@rule
def _core(design: Design, expression: Expr) -> tuple[Expr, Expr, Expr]:
    """The smallest part that holds all of the randomness, the expression with a symbol for that, and the symbol."""
    page, held = design.page, dict[Expr, Expr]()
    for node in (walk := sympy.preorder_traversal(expression)):
        if isinstance(node, sympy.Symbol | sympy.Sum | sympy.Product | sympy.Indexed):
            walk.skip()
            if design.is_random(page.write(node)):
                held.setdefault(node, sympy.Dummy(**{k: v for k, v in node.assumptions0.items() if k != "integer"}))
    part = whole = expression.xreplace(held)
    symbols, released = list(held.values()), {dummy: node for node, dummy in held.items()}
    if not symbols:
        raise NoMatch
    while not part.is_Symbol and len(random := [arg for arg in part.args if arg.has(*symbols)]) == 1:
        if part.is_Add and part != whole and part.is_polynomial(*symbols):
            break
        part = random[0]
    counts = any(sample.distribution.discrete for sample in design.problem.samples)
    if len(symbols) == 1 and (counts or not part.is_polynomial(*symbols) or part.diff(symbols[0]).has(*symbols)):
        part = symbols[0]
    if part.is_Mul:
        part = part.as_independent(*symbols, as_Add=False)[1]
    core, u = part.xreplace(released), sympy.Dummy(real=True)
    outer = whole.subs(part, u)
    if outer.has(*symbols):
        raise NoMatch
    if counts and (name := page.write(core)) in page.context.definitions and name not in design.orders:
        # Of counts, it is the total and not the mean that has a standard law.
        meaning = page.sympy(page.context.definitions[name])
        total = next(iter(sympy.ordered(meaning.atoms(sympy.Sum))), meaning)
        if (factor := meaning / total) != 1 and not design.is_random(page.write(factor)):
            return total, outer.xreplace({u: factor * u}), u
    return core, outer, u


def _in_image(design: Design, core: Expr, image: Expr, x: Expr) -> Expr:
    """The core, if x is its image under a shift and perhaps a change of sign."""
    if core == image:
        return x
    for side in (1, -1):
        shift = sympy.cancel(design.opened(design.page.write(core - side * image)))
        if not design.is_random(design.written(shift)):
            return side * x + design.closed(shift)
    raise NoMatch


@rule
def _in_pieces(page: Page, function: Function, order: int) -> tuple[Formula, tuple[Formula, Formula], Formula]:
    """A maximum or a minimum of a constant and a rising line: where they meet, its two formulas, and the mean."""
    body, s, law = function.body, page.sympy(function.x), function.law.claim.law
    if not isinstance(body, sympy.Max | sympy.Min) or law.support.integer or len(body.args) != 2:
        raise NoMatch
    constant, line = sorted(body.args, key=lambda part: part.has(s))
    corner = neat(s - (line - constant) / line.diff(s))
    if constant.has(s) or corner.has(s) or not sign(line.diff(s), page.context).positive:
        raise NoMatch
    below, above = (each**order for each in ((constant, line) if isinstance(body, sympy.Max) else (line, constant)))
    parts = replace(law.support, high=page.write(corner)), replace(law.support, low=page.write(corner))
    density = page.sympy(law.density(function.x))
    totals = [total_over(page, piece * density, s, part) for piece, part in zip((below, above), parts)]
    if any(total.status != "finite" or total.conditions for total in totals):
        raise Undecided(sentence("sampling.no_mean", statistic=page.write(body)))
    value = neat(sympy.Add(*(total.reduced for total in totals)))
    return page.write(corner), (page.write(below), page.write(above)), page.write(value)
