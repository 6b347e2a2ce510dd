"""Bayes' rule misquoted: a stray factor, a probability across the fraction bar, or a condition the wrong way round.

The counter-example makes all the variables independent, so no assumption of independence could rescue the line.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from math import prod

from ...formula import tree as t
from ...formula.tree import Formula
from .. import wording
from ..meaning import probability
from ..report import Finding
from .conviction import is_denied
from .step import Step

Factors = tuple[Formula, ...]


def misquoted(step: Step, left: Formula, right: Formula) -> Finding | None:
    if step.sign != "=" or not (isinstance(left, t.Apply) and left.given and isinstance(right, t.Div)):
        return None
    above, below = _factors(right.numerator), _factors(right.denominator)
    if sum(not isinstance(factor, t.Number) for factor in above) < 2 or step.right.note or is_denied(step):
        return None
    quotients = (t.Div(_product(top), _product(bottom)) for top, bottom in _edits(above, below, left.function))
    mended = next((quotient for quotient in quotients if probability.follows(left, "=", quotient)), None)
    variables = dict.fromkeys(map(probability.variable_of, left.arguments + left.given))
    chances = {variable: Fraction(1, k) for k, variable in enumerate(variables, 2)}
    ours, top, bottom = (_if_independent(factors, chances) for factors in ((left,), above, below))
    if mended is None or not (ours and top and bottom) or ours == top / bottom:
        return None
    point = {wording.spoken(replace(left, arguments=(of,), given=())): str(chance) for of, chance in chances.items()}
    listed = ", ".join(f"{name} = {chance}" for name, chance in point.items())
    return replace(
        step.finding("wrong", "this is not Bayes' rule"),
        counterexample=point,
        witness=f"under independence, at {listed} the left side is {ours} and the right side is {top / bottom}",
        suggestion=wording.typeset(mended),
    )


def _factors(formula: Formula) -> Factors:
    return formula.factors if isinstance(formula, t.Mul) else (formula,)


def _product(factors: Factors) -> Formula:
    return factors[0] if len(factors) == 1 else t.Mul(factors)


def _edits(above: Factors, below: Factors, letter: Formula) -> Iterator[tuple[Factors, Factors]]:
    top, bottom = (tuple(factor for factor in part if not isinstance(factor, t.Number)) for part in (above, below))
    yield top, bottom
    for k, factor in enumerate(above):
        if len(below) == 1:
            yield (*above[:k], *below, *above[k + 1 :]), (factor,)
        # Under another letter, f(θ | x) may be a likelihood.
        if isinstance(factor, t.Apply) and factor.given and factor.function == letter:
            turned = replace(factor, arguments=factor.given, given=factor.arguments)
            yield (*above[:k], turned, *above[k + 1 :]), below


def _if_independent(factors: Factors, chances: Mapping[Formula, Fraction]) -> Fraction | None:
    """Every joint probability is then the product of the chances of its variables."""
    value = Fraction(1)
    for factor in factors:
        if isinstance(factor, t.Number):
            value *= factor.value
            continue
        if (powers := probability.powers(factor)) is None:
            return None
        joints = [(variables, power) for (_, variables), power in powers.items() if power]
        if not all(variables <= chances.keys() for variables, _ in joints):
            return None
        value *= prod(chances[variable] ** power for variables, power in joints for variable in variables)
    return value
