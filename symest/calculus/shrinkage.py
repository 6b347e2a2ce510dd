"""A posterior mean as a weighted average of the prior mean and of what the unit's own data say."""

from __future__ import annotations

import sympy

from ..algebra.rewriting import factored
from ..algebra.scalars import Scalars
from ..density.logarithm import logarithm
from ..density.split import split
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import Formula
from ..frozen import frozen
from ..judge import typical_sign
from ..rules import NoMatch, rule


@frozen
class Shrinkage:
    """The posterior mean is `weight` times the prior mean, plus the rest of the weight times `own`."""

    weight: Formula
    own: Formula


@rule
def shrinkage(mean: Formula, prior_mean: Formula, log_likelihood: Formula, x: Formula, context: Context) -> Shrinkage:
    """`own` is where the unit's own log-likelihood of x is level. The weight must not depend on the observations."""
    scalars, u = Scalars(context, lambda part: typical_sign(part, context)), sympy.Dummy()
    terms = split(log_likelihood, x, context).coefficients.items()
    slope = sympy.Add(
        *(scalars.sympy(c) * scalars.sympy(each).xreplace({scalars.sympy(x): u}).diff(u) for each, c in terms)
    )
    top = sympy.expand_mul(sympy.together(slope).as_numer_denom()[0])
    if not top.has(u) or (rate := factored(top.diff(u))).has(u) or rate == 0:
        raise NoMatch
    own = factored(-top.xreplace({u: 0}) / rate)
    weight = scalars.write(factored((scalars.sympy(mean) - own) / (scalars.sympy(prior_mean) - own)))
    if any(context.variables[text].role == "observed" for text in t.free_names(weight)):
        raise NoMatch
    return Shrinkage(weight, scalars.write(own))


@frozen
class CompletedSquare:
    """A quadratic log-density in x, as its value at `centre` less (x - centre)²/(2 `variance`)."""

    centre: Formula
    variance: Formula


@rule
def peak(log: Formula, x: Formula, context: Context) -> CompletedSquare:
    scalars, terms = Scalars(context), split(log, x, context).coefficients
    if terms.keys() != {x, x**2}:
        raise NoMatch
    variance = -1 / (2 * scalars.sympy(terms[x**2]))
    return CompletedSquare(
        scalars.write(factored(variance * scalars.sympy(terms[x]))), scalars.write(factored(variance))
    )


@rule
def within_and_between(
    data: Formula, x: Formula, own: CompletedSquare, prior: CompletedSquare, context: Context
) -> Formula:
    """log ∫ exp(data) dx under a normal prior: the fit within the unit, and its distance from the prior mean."""
    scalars = Scalars(context)
    total = scalars.write(scalars.sympy(prior.variance + own.variance))
    ratio = scalars.write(factored(scalars.sympy(own.variance / total)))
    between = t.Group(own.centre - prior.centre) ** 2 / (2 * total)
    return t.substitute(data, {x: own.centre}) + t.number(1) / 2 * t.Group(logarithm(ratio, context)) - between
