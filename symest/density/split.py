"""A formula as coefficients times statistics of one variate, and a remainder."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import sympy
from sympy import Expr

from ..algebra.integrals.kernel import like_terms
from ..algebra.matrices.calculus import gradient
from ..algebra.matrices.expression import Expression, Symbol, zero
from ..algebra.matrices.lemmas import linear, log_det_minus_trace
from ..algebra.matrices.operations import inverse, substitute, upright
from ..algebra.matrices.reading import SYMMETRIC, read, shape_of
from ..algebra.matrices.writing import write
from ..algebra.rewriting import gathered
from ..algebra.scalars import Scalars
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import Formula, Name
from ..formula.values import Unevaluable
from ..frozen import frozen
from ..judge.claims import Comparison
from ..kernel.facts import confirm
from ..rules import NoMatch, first_match, rule

X = Name("any:x")  # stands for the variate, which may be a member of a sequence
HALF = Fraction(1, 2)


@frozen
class Split:
    """The formula is `remainder` plus each statistic times its coefficient; for arrays, entry by entry.

    The statistics of a number are whatever functions of it occur: x, x², 1/x, log x. Those of a vector are x and x xᵀ,
    and those of a positive definite matrix are log det X, with X or its inverse.
    """

    coefficients: Mapping[Formula, Formula]
    remainder: Formula


def split(formula: Formula, variate: Formula, context: Context) -> Split:
    """Raises `NoMatch` where an array enters in some other way."""
    name, indices = (variate.base, variate.indices) if isinstance(variate, t.Index) else (variate, ())
    assert isinstance(name, Name)
    whole = context.variables[name.text]
    shape = whole.shape[max(len(indices) - len(whole.length), 0) :]
    alone = replace(whole, name=X, length=(), shape=shape, structure=whole.structure * bool(shape))
    rules = [[of_number], [of_vector], [of_covariance, of_precision]][len(shape)]
    found = first_match(rules, t.substitute(formula, {variate: X}), context.declare(alone))
    parts = {t.substitute(key, {X: variate}): each for key, each in found.coefficients.items()}
    if not shape:
        terms = (t.Group(coefficient) * t.Group(statistic) for statistic, coefficient in parts.items())
        confirm(Comparison(formula, "=", t.add(*terms, found.remainder)), context)
    return Split(parts, found.remainder)


@rule
def of_number(formula: Formula, context: Context) -> Split:
    scalars = Scalars(context)
    try:
        x, expression = scalars.sympy(X), scalars.sympy(scalars.weighted(formula, X))
    except Unevaluable:
        raise NoMatch from None

    def open_logarithm(log: Expr) -> Expr:
        fixed, varying = log.args[0].as_independent(x, as_Add=False)
        factors = [*zip(fixed.as_numer_denom(), (1, -1)), *(f.as_base_exp() for f in sympy.Mul.make_args(varying))]
        positive = all(scalars.sign(base).positive for base, _ in factors)
        return sympy.Add(*(power * sympy.log(base) for base, power in factors)) if positive else log

    def is_backwards(factor: Expr) -> bool:
        """A fit less the observation, or a weight less 1."""
        observed = {text for text, variable in context.variables.items() if variable.role == "observed"}
        terms = factor.args if factor.is_Add else ()
        leading = [x for x in terms if observed & {str(s) for s in x.free_symbols}] or [x for x in terms if x.is_number]
        return bool(leading) and all(x.could_extract_minus_sign() for x in leading)

    def open_sum(total: Expr) -> Expr:
        *inner, (index, first, last) = total.limits
        body = open_sum(sympy.Sum(total.function, *inner)) if inner else total.function
        parts = []
        for statistic, coefficient in like_terms(body, x).items():
            for term in sympy.Add.make_args(coefficient):
                outside, inside = (gathered(term) * statistic).as_independent(index, as_Add=False)
                for difference in (factor for factor in sympy.Mul.make_args(inside) if is_backwards(factor)):
                    outside, inside = -outside, sympy.Mul(inside / difference, -difference)
                parts.append(outside * (last - first + 1 if inside == 1 else sympy.Sum(inside, (index, first, last))))
        return sympy.Add(*parts)

    expression = expression.replace(lambda node: isinstance(node, sympy.log) and node.has(x), open_logarithm)
    expression = expression.replace(lambda node: isinstance(node, sympy.Sum) and node.has(x), open_sum)
    terms = like_terms(expression, x)
    remainder = scalars.write(terms.pop(sympy.S.One, sympy.S.Zero))
    shortened = (min(each, gathered(each), key=sympy.count_ops) for each in terms.values())
    coefficients = dict(zip(map(scalars.write, terms), map(scalars.write, shortened)))
    if any(X.text in t.free_names(part) for part in (remainder, *coefficients.values())):
        raise NoMatch  # it hides in a matrix
    return Split(coefficients, remainder)


def _symbol(context: Context) -> Symbol:
    variable = context.variables[X.text]
    return Symbol(X, shape_of(variable), variable.structure in SYMMETRIC, True)


@rule
def of_vector(formula: Formula, context: Context) -> Split:
    """A quadratic has a linear gradient."""
    x, expression = _symbol(context), read(formula, context, hold=True)
    slope = linear(gradient(upright(expression.split([X.text])[0], x), x), x)
    parts = {X * t.Transpose(X): slope.left * HALF, X: slope.rest}
    return _split(parts, substitute(expression, {X: zero(x.shape)}))


@rule
def of_covariance(formula: Formula, context: Context) -> Split:
    found = log_det_minus_trace(read(formula, context, hold=True), _symbol(context))
    return _split({t.call("log", t.call("det", X)): found.count * -HALF, X**-1: found.scatter * -HALF}, found.rest)


@rule
def of_precision(formula: Formula, context: Context) -> Split:
    turned = substitute(read(formula, context, hold=True), {X: inverse(read(X, context))})
    found = log_det_minus_trace(turned, _symbol(context))
    return _split({t.call("log", t.call("det", X)): found.count * HALF, X: found.scatter * -HALF}, found.rest)


def _split(parts: Mapping[Formula, Expression], remainder: Expression) -> Split:
    return Split({statistic: write(each) for statistic, each in parts.items() if each.terms}, write(remainder))
