"""The mean of a statistic over the tail in which a censored value lies."""

from __future__ import annotations

from dataclasses import replace

import sympy

from ..algebra.rewriting import expanded, factored
from ..algebra.scalars import Scalars
from ..density import Law
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, Context, Range, Variable
from ..formula.tidy import ONE
from ..formula.tree import Formula, Name
from ..judge import typical_sign
from ..kernel.completion import mean_given_the_record, tails
from ..kernel.densities import on_support
from ..kernel.expectations import Expectation
from ..kernel.facts import Fact, Undecided
from ..model.expectations import expectation
from ..model.problem import Distribution
from ..rules import rule

MASS = Name("any:mass")


def censored_mean(context: Context, statistic: Formula, law: Law) -> Fact[Expectation]:
    unseen, inside = law.claim.law, on_support(context, law.claim.density)
    assert unseen.inner
    means = [_over_tail(statistic, unseen, tail, inside) for _, tail in tails(unseen.inner)]
    return mean_given_the_record(context, law, statistic, means)


@rule
def _over_tail(statistic: Formula, law: Distribution, tail: Range, context: Context) -> Formula:
    moment, mass = (expectation(replace(law, support=(tail,)), each, context) for each in (statistic, ONE))
    if any(isinstance(node, t.Integral | t.Cases) or node == t.INFINITY for node in (moment + mass).walk()):
        raise Undecided(sentence("density.no_mean", statistic=statistic))
    return simplest(moment / mass, context)


def simplest(formula: Formula, context: Context) -> Formula:
    """A tail probability that divides, such as 1 - Φ(z), is kept whole, and the formula is written in its powers."""
    divisors = (node.denominator for node in formula.walk() if isinstance(node, t.Div))
    masses = [part for each in divisors for part in _factors(each) if any(map(_is_phi, part.walk()))]
    context = context.declare(Variable(MASS, POSITIVE))
    scalars = Scalars(context, lambda part: typical_sign(part, context))
    if not masses:
        return scalars.simplified(formula)
    mass, symbol = scalars.sympy(masses[0]), scalars.sympy(MASS)
    wave = min(mass.atoms(sympy.erf), key=sympy.default_sort_key)
    whole = scalars.sympy(t.substitute(formula, {masses[0]: MASS}))
    slope = mass.xreplace({wave: 1}) - mass.xreplace({wave: 0})
    whole = whole.replace(
        lambda node: isinstance(node, sympy.erf) and factored(node.args[0] / wave.args[0]) in (1, -1),
        lambda node: factored(node.args[0] / wave.args[0]) * (symbol - mass.xreplace({wave: 0})) / slope,
    )
    waves = {node: sympy.Dummy(positive=True) for node in sympy.ordered(whole.atoms(sympy.exp))}
    powers = sympy.collect(expanded(whole.xreplace(waves)), symbol, factored, evaluate=False)
    ordered = sorted(powers, key=lambda power: -power.as_coeff_exponent(symbol)[1])
    terms = ((power * powers[power]).xreplace({new: old for old, new in waves.items()}) for power in ordered)
    return t.substitute(t.add(*map(scalars.write, terms)), {MASS: masses[0]})


def _factors(node: Formula) -> list[Formula]:
    if isinstance(node, t.Pow | t.Group):
        return _factors(node.children()[0])
    return [part for factor in node.factors for part in _factors(factor)] if isinstance(node, t.Mul) else [node]


def _is_phi(node: Formula) -> bool:
    return isinstance(node, t.Call) and node.function == "Phi"
