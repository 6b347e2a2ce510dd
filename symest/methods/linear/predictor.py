"""A family whose parameters all enter through one linear predictor η, reduced to a scalar function of η."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from ...algebra.matrices.expression import SCALAR
from ...algebra.signs import Sign, sign
from ...calculus.workings import Workings
from ...density.squares import effects
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Context, Range, Variable
from ...formula.tree import Formula, Name
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch

# Stand-ins for exp(η) and sigmoid(η), in which the derivatives are rational and their signs can be proved.
GROWTH, SHARE = Name("exp:eta"), Name("sigmoid:eta")


def linear_predictor(workings: Workings, problem: Problem, parameters: Sequence[Name]) -> Formula:
    """The one part of the family's arguments that holds these parameters, and is linear in them."""
    names = {name.text for name in parameters}
    unknowns = list(map(workings.symbol, parameters))

    def largest(formula: Formula) -> Iterator[Formula]:
        if not t.free_names(formula) & names:
            return
        try:
            expression = workings.read(formula)
            forms, rest = effects(expression, unknowns)
            is_linear = expression.shape == SCALAR and len(forms) == len(unknowns) and not rest.names & names
        except NoMatch:
            is_linear = False
        if is_linear and not isinstance(formula, t.Neg):
            yield formula
        elif isinstance(formula, Name):
            raise NoMatch
        else:
            for child in formula.children():
                yield from largest(child)

    (sample, *others), distribution = problem.samples, problem.samples[0].distribution
    assert distribution.density is not None
    found = {part for formula in distribution.standard.values() or [distribution.density] for part in largest(formula)}
    ends = [end for support in distribution.support for end in support.formulas]
    if others or len(found) != 1 or any(t.free_names(end) & names for end in ends) or len(sample.names) > 1:
        raise NoMatch
    return found.pop()


@dataclass(frozen=True)
class RowFunction:
    """One observation's log-density and its first two derivatives in η, for SymPy, in terms of the stand-ins."""

    page: Page
    context: Context
    eta: Name
    value: Any
    slope: Any
    curvature: Any

    def written(self, expression: Any, eta: Formula) -> Formula:
        with self.page.scope(self.context):
            x, u = map(self.page.sympy, (self.eta, GROWTH))
            formula = self.page.write(expression.xreplace({u: sympy.exp(x)}))
        return t.substitute(self._ordered(formula), {SHARE: t.call("sigmoid", eta), self.eta: eta})

    def _ordered(self, formula: Formula) -> Formula:
        """With the coefficients first, as in y η and m s (1 - s)."""

        def place(factor: Formula) -> int:
            varies = t.free_names(factor) & {self.eta.text, SHARE.text}
            return 0 if not varies else 2 if isinstance(factor, t.Add) else 1

        formula = formula.map(self._ordered)
        return t.Mul(tuple(sorted(formula.factors, key=place))) if isinstance(formula, t.Mul) else formula

    def sign(self, expression: Any) -> Sign:
        return sign(expression, self.context)

    def expected_curvature(self, observation: Formula) -> tuple[Any, Any] | None:
        """With the observation's mean, if that was needed: a slope that is linear in it has mean zero only there."""
        with self.page.scope(self.context):
            y = self.page.sympy(observation)
        if not self.curvature.has(y):
            return self.curvature, None
        if any(sympy.cancel(part.diff(y)).has(y) for part in (self.slope, self.curvature)):
            return None
        mean = sympy.factor(-self.slope.xreplace({y: sympy.S.Zero}) / self.slope.diff(y))
        return sympy.factor(self.curvature.xreplace({y: mean})), mean


def row_function(page: Page, density: Formula, eta: Name, limits: list[t.Relation]) -> RowFunction:
    """`density` and the `limits` on the family's arguments are in terms of `eta`. The limits must hold for every η."""
    context = page.context.declare(
        Variable(eta, role="parameter"),
        Variable(GROWTH, POSITIVE, "parameter"),
        Variable(SHARE, Range(t.number(0), t.number(1)), "parameter"),
    )
    with page.scope(context):
        x, u, s, function = map(page.sympy, (eta, GROWTH, SHARE, density))
        gaps = [page.sympy(a - b if kind[0] == ">" else b - a) for limit in limits for a, kind, b in limit.links()]
    free = Context(context.variables)

    def in_growth(expression: Any) -> Any:
        return expression.replace(sympy.exp, lambda power: _split(power, x, u))

    if not all(sign(in_growth(gap), free).positive for gap in gaps):
        raise Undecided(sentence("regression.restricted"))
    value = sympy.collect(_logarithm(in_growth(function), u).xreplace({sympy.log(u): x}), [x, sympy.log(1 + u)])
    value = sympy.collect(value, u, sympy.expand) if value.has(sympy.exp) else value
    slope = value.diff(x) + u * value.diff(u)
    curvature = slope.diff(x) + u * slope.diff(u)
    if slope.has(sympy.Derivative, sympy.sign, sympy.Piecewise, sympy.Abs, sympy.re):
        raise Undecided(sentence("regression.kink"))
    if slope.has(1 / (1 + u)):
        slope, curvature = (sympy.cancel(part.xreplace({u: s / (1 - s)})) for part in (slope, curvature))
    curvature = min(sympy.factor(curvature), sympy.factor_terms(sympy.together(curvature)), key=sympy.count_ops)
    return RowFunction(page, free, eta, value, sympy.factor_terms(sympy.collect(slope, s)), curvature)


def logarithm(density: Formula) -> Formula:
    """Factor by factor, as a reader would first write it."""
    match density:
        case t.Mul(factors):
            return t.add(*(logarithm(factor) for factor in factors if factor != t.number(1)))
        case t.Div(top, bottom):
            below = logarithm(bottom)
            terms = [-term for term in (below.terms if isinstance(below, t.Add) else [below])]
            return t.add(*[logarithm(top)] * (top != t.number(1)), *terms)
        case t.Call("exp", (exponent,)) | t.Pow(t.Constant("e"), exponent):
            return exponent
        case t.Pow(base, exponent):
            return exponent * t.call("log", base)
    return t.call("log", density)


def _split(power: Any, x: Any, u: Any) -> Any:
    """exp(kη + c) as u^k exp(c), with u = exp(η)."""
    power = power.replace(sympy.exp, lambda inner: _split(inner, x, u))
    k = power.coeff(x)
    return u**k * sympy.exp(power - k * x) if k.is_Rational else sympy.exp(power)


def _logarithm(product: Any, u: Any) -> Any:
    """Factor by factor. Each base that holds u is a positive rational function of it, and is factored in turn."""
    terms = []
    for factor in sympy.Mul.make_args(product):
        base, power = factor.as_base_exp()
        parts = sympy.factor(base) if base.has(u) else base
        if base is sympy.E:
            terms.append(power)
        elif base.has(u) and (parts.is_Mul or parts.is_Pow):
            terms += [power * term for term in sympy.Add.make_args(_logarithm(parts, u))]
        else:
            terms.append(power * sympy.log(parts))
    return sympy.Add(*terms)
