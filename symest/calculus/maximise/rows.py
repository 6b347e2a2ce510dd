"""One term of a sum whose unknowns all enter through a linear predictor η, as a function of η."""

from __future__ import annotations

import sympy
from sympy import Expr

from ...algebra.rewriting import expanded
from ...algebra.signs import Sign, sign
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Context
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.predictors import GROWTH, SHARE, with_stand_ins
from ...narrate.page import Page
from ...rules import NoMatch, rule


@frozen
class RowFunction:
    """One observation's log-density and its first two derivatives in η, for SymPy, in terms of the stand-ins."""

    page: Page
    context: Context
    eta: Name
    value: Expr
    slope: Expr
    curvature: Expr

    def written(self, expression: Expr, eta: Formula) -> Formula:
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

    def sign(self, expression: Expr) -> Sign:
        return sign(expression, self.context)


@rule
def row_function(page: Page, term: Formula, eta: Name, limits: list[t.Relation]) -> RowFunction:
    """The `term` and the `limits` on the family's arguments are in terms of `eta`. The limits must hold for every η."""
    context = with_stand_ins(page.context, eta)
    with page.scope(context):
        x, u, s, function = map(page.sympy, (eta, GROWTH, SHARE, term))
        gaps = [page.sympy(a - b if kind[0] == ">" else b - a) for limit in limits for a, kind, b in limit.links()]
    free = Context(context.variables)

    def in_growth(expression: Expr) -> Expr:
        return expression.replace(sympy.exp, lambda power: _split(power, x, u))

    if not all(sign(in_growth(gap), free).positive for gap in gaps):
        raise NoMatch(sentence("regression.restricted"))
    opened = in_growth(function).replace(
        sympy.log, lambda product: _logarithm(product, u) if product.has(u) else sympy.log(product)
    )
    opened = opened.xreplace({sympy.log(u): x})
    value = min(sympy.collect(expanded(opened), [x, sympy.log(1 + u)]), opened, key=sympy.count_ops)
    value = sympy.collect(value, u, sympy.expand) if value.has(sympy.exp) else value
    slope = value.diff(x) + u * value.diff(u)
    curvature = slope.diff(x) + u * slope.diff(u)
    cuts = (when for each in slope.atoms(sympy.Piecewise) for _, when in each.args)
    corners = (*cuts, *slope.atoms(sympy.Derivative, sympy.sign, sympy.Abs, sympy.re))
    if any(corner.has(x, u) for corner in corners):
        raise NoMatch(sentence("regression.kink"))
    if slope.has(1 / (1 + u)):
        slope, curvature = (sympy.cancel(part.xreplace({u: s / (1 - s)})) for part in (slope, curvature))
    curvature = min(sympy.factor(curvature), sympy.factor_terms(sympy.together(curvature)), key=sympy.count_ops)
    return RowFunction(page, free, eta, value, sympy.factor_terms(sympy.collect(slope, s)), curvature)


def _split(power: Expr, x: Expr, u: Expr) -> Expr:
    """exp(kη + c) as u^k exp(c), with u = exp(η)."""
    power = power.replace(sympy.exp, lambda inner: _split(inner, x, u))
    k = power.coeff(x)
    return u**k * sympy.exp(power - k * x) if k.is_Rational else sympy.exp(power)


def _logarithm(product: Expr, u: Expr) -> Expr:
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
