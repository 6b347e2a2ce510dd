"""From a density to the terms of its logarithm, and back."""

from __future__ import annotations

from dataclasses import replace

import sympy

from ..algebra.scalars import Scalars
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tidy import tidy
from ..formula.tree import Formula
from ..rules import rule
from .terms import Term, terms_of, written


@rule
def logarithm(density: Formula, context: Context) -> Formula:
    """Of something positive. A product is opened only where the signs of its factors allow."""

    def is_positive(factor: Formula) -> bool:
        always = isinstance(factor, t.Call) and factor.function in ("det", "binomial", "factorial", "gamma")
        always = always or isinstance(factor, t.Fold) and is_positive(factor.body)
        always = always or getattr(factor, "function", "") == "exp"
        always = always or isinstance(factor, t.Mul | t.Div) and all(map(is_positive, factor.children()))
        base = factor.base if isinstance(factor, t.Pow) else None
        return always or bool(base and is_positive(base) or Scalars(context).holds(t.chain(factor, ">=", 0)))

    def is_switched(base: Formula) -> bool:
        """A hidden value may make it zero, where 0⁰ is 1 and 0 log 0 is nothing."""
        if isinstance(base, t.Index) and isinstance(base.base, t.Name):
            variable = context.variables.get(base.base.text)
            return bool(variable and variable.role == "latent" and (variable.range.integer or variable.range.values))
        return any(map(is_switched, base.children()))

    def opened(node: Formula) -> list[Formula]:
        match node:
            case t.Group(body):
                return opened(body)
            case t.Call("exp", (exponent,)) | t.Pow(t.Constant("e"), exponent):
                return list(map(_unnested, exponent.terms if isinstance(exponent, t.Add) else [exponent]))
            case t.Call("sqrt", (base,)):
                return [tidy(t.Div(t.number(1), t.number(2)) * t.call("log", base))]
            case t.Pow(base, exponent) if is_positive(base) and not is_switched(base):
                if isinstance(exponent, t.Add) and all(isinstance(term, t.Neg) for term in exponent.terms):
                    exponent = -t.add(*(tidy(-term) for term in exponent.terms))  # -(a + 1), and not (-a - 1)
                return [tidy(exponent * term) for term in opened(base)]
            case t.Mul() if not t.free_names(node):  # 2π
                pass
            case t.Mul() | t.Div() if sum(not is_positive(factor) for factor in node.children()) < 2:
                if isinstance(node, t.Div):
                    return opened(node.numerator) + [tidy(-term) for term in opened(node.denominator)]
                return [term for factor in node.children() for term in opened(factor)]
            case t.Cases(((inside, t.Relation() as where), (outside, None))) if outside == t.number(0):
                return [*opened(inside), t.call("log", t.call("indicator", where))]
            case t.Cases((*atoms, (elsewhere, None))) if all(_is_atom(when, context) for _, when in atoms):
                first, *others = (when for _, when in atoms if when)
                weights: list[Formula] = [t.call("indicator", when) for when in (first, *others)]
                away = t.call("indicator", t.Relation(first.sides, ("!=",)))
                weights.append(t.Group(1 - t.Group(t.add(*weights))) if others else away)
                parts = zip(weights, (*(mass for mass, _ in atoms), elsewhere))
                return [tidy(weight * t.Group(t.add(*opened(each)))) for weight, each in parts]
            case t.Fold("prod", body) if is_positive(body):
                return [replace(node, operator="sum", body=t.add(*opened(body)))]
        return [] if node == t.number(1) else [t.call("log", node)]

    return t.add(*opened(density))


def _is_atom(condition: Formula | None, context: Context) -> bool:
    """That an observation is at a given value, as at a limit of detection."""
    match condition:
        case t.Relation((t.Index(t.Name(text)), value), ("=",)):
            return context.variables[text].role == "observed" and not t.free_names(value)
    return False


@rule
def one_constant(log: Formula, context: Context) -> Formula:
    """With the terms of each sum that are plain numbers made one."""
    terms, scalars = list(terms_of(log)), Scalars(context)
    numbers = [term for term in terms if not t.free_names(term.body)]
    for spans in dict.fromkeys(term.spans for term in numbers):
        total = sympy.logcombine(sympy.Add(*(scalars.sympy(term.body) for term in numbers if term.spans == spans)))
        terms.append(Term(scalars.write(total), spans))
    return written(x for x in terms if x.body != t.number(0) and not any(x is old for old in numbers))


def _unnested(term: Formula) -> Formula:
    """a/(2·v/u) is u a/(2v)."""
    match term:
        case t.Neg(body):
            return -_unnested(body)
        case t.Div(top, t.Mul((*front, t.Div(above, below)))):
            return tidy(below * top / t.mul(*front, above))
    return term


@rule
def exponential(log: Formula) -> Formula:
    """As powers over powers, times the exponential of what is no logarithm."""
    above: list[Formula] = []
    below: list[Formula] = []
    exponent: list[Formula] = []
    for term in log.terms if isinstance(log, t.Add) else (log,):
        size, side = (term.body, below) if isinstance(term, t.Neg) else (term, above)
        *power, last = size.factors if isinstance(size, t.Mul) else (size,)
        if isinstance(last, t.Call) and last.function == "log" and not any(isinstance(x, t.Call) for x in power):
            half = power == [t.Div(t.number(1), t.number(2))]
            side.append(t.call("sqrt", *last.arguments) if half else last.arguments[0] ** t.mul(*power))
        else:
            exponent.append(term)
    return tidy(t.mul(*above) / t.mul(*below) * t.call("exp", t.add(*exponent)))
