"""A typed density of a vector is known to be normal by its exponent, and its constant is then judged."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from math import prod

from ..errors import ModelError
from ..formula import tree as t
from ..formula.context import Context
from ..formula.numerals import numeral
from ..formula.tidy import ONE, tidy
from ..formula.tree import Formula, Index, Name, Transpose
from ..judge import judge
from ..judge.claims import Comparison
from .draft import Declaration, Draft, names_in
from .problem import Distribution
from .spelling import quoted

ADVICE = (
    "only the normal density of a vector can be typed out, with no support, "
    "as in `density(det(2*pi*S)^(-1/2)*exp(-(x - mu)'*S^-1*(x - mu)/2))`"
)


def by_exponent(line: Declaration, draft: Draft) -> Declaration:
    """c exp(-a (x - μ)ᵀ P (x - μ)) has the mean μ and the precision 2aP."""
    x = Index(line.names[0], line.indices) if line.indices else line.names[0]
    turned = (node.body for formula in line.own_formulas for node in formula.walk() if isinstance(node, Transpose))
    if line.family != "density" or not any(_mean(each, x) for each in turned):
        return line
    above, below = _factors(line.arguments["density"])
    varying = [each for each in above if x in each.walk()]
    match varying:
        case [t.Call("exp", (exponent,)) | t.Pow(t.Constant("e"), exponent)] if not (line.conditions or line.names[1:]):
            arguments = _arguments(exponent, x)
        case _:
            arguments = None
    constant = tidy(t.mul(*(each for each in above if each not in varying)) / t.mul(*below))
    if not arguments or any(x in each.walk() for each in (constant, *arguments.values())):
        raise ModelError(ADVICE, line.place)
    powers = names_in(node.exponent for node in constant.walk() if isinstance(node, t.Pow))
    if len(sizes := [text for text in powers if text not in names_in(arguments.values())]) == 1:
        draft.shapes.setdefault(line.texts[0], ("vector", (Name(sizes[0]),)))
    return replace(line, family="MultivariateNormal", arguments=arguments, constant=constant)


def _factors(formula: Formula) -> tuple[list[Formula], list[Formula]]:
    """Above the line and below it, in order, with -1 for a minus sign."""
    match formula:
        case t.Group(body):
            return _factors(body)
        case t.Neg(body):
            return _factors(t.Mul((t.number(-1), body))) if body != ONE else ([formula], [])
        case t.Mul(factors):
            aboves, belows = zip(*map(_factors, factors))
            return [x for each in aboves for x in each], [x for each in belows for x in each]
        case t.Div(top, bottom):
            (a, b), (c, d) = _factors(top), _factors(bottom)
            return a + d, b + c
    return [formula] * (formula != ONE), []


def _arguments(exponent: Formula, x: Formula) -> dict[str, Formula] | None:
    above, below = _factors(exponent)
    match [k for k, each in enumerate(above) if x in each.walk()]:
        case [first, last] if above[first] == Transpose(above[last]) and (mean := _mean(above[last], x)):
            matrices, numbers = above[first + 1 : last], [*above[:first], *above[last + 1 :]]
        case _:
            return None
    if numbers.count(t.number(-1)) % 2 == 0:
        return None
    numbers = [each for each in numbers if each != t.number(-1)]
    over, under = (prod(f.value for f in each if isinstance(f, t.Number)) for each in (below, numbers))
    top, bottom = ([f for f in each if not isinstance(f, t.Number)] for each in (below, numbers))
    if not over * under:
        return None
    share = numeral(Fraction(over) / (2 * under))
    match matrices:
        case [t.Pow(matrix, power)] if power == t.number(-1):
            return {"mean": mean, "covariance": tidy(t.mul(share, t.mul(*top) / t.mul(*bottom), matrix))}
        case [] if not bottom:
            return {"mean": mean, "covariance": tidy(t.mul(share, *top, t.Identity()))}
    scale = t.mul(*bottom) / t.mul(share, *top)
    return {"mean": mean, "precision": tidy(t.mul(scale, *(matrices or [t.Identity()])))}


def _mean(residual: Formula, x: Formula) -> Formula | None:
    """From x - μ, or from μ - x."""
    terms = residual.terms if isinstance(residual, t.Add) else (residual,)
    for k, term in enumerate(terms):
        if term in (x, t.Neg(x)):
            return tidy(t.add(*(-each if term == x else each for each in (*terms[:k], *terms[k + 1 :]))))
    return None


def check_constant(line: Declaration, law: Distribution, context: Context) -> None:
    assert line.constant and law.density
    needed = tidy(t.mul(*law.density.children()[:-1]))
    if judge(Comparison(line.constant, "=", needed), context).kind not in ("proved", "sampled"):
        advice = f"with this exponent, the factor in front is {quoted(needed)}"
        raise ModelError(f"the density does not integrate to 1; {advice}", line.place)
