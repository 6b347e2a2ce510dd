"""Expectations over a chain that starts from its first observation.

A function g of the state for which E[g(x_t) | x_(t-1)] = r g(x_(t-1)) has E[g(x_t)] = r^(t-1) g(x_1). The polynomials
of this kind are found degree by degree, and the information is written in them.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Expr

from ...algebra.neatness import is_closed, neat, size
from ...algebra.signs import sign
from ...derivation import sentence
from ...formula.tree import Formula, Relation
from ...kernel.facts import Fact, Undecided
from ...kernel.information import Information, information_of_step, markov, seen_through
from ...kernel.sampling import Mean
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import rule
from ..averages import Observation
from ..sampling.means import ends, exceeds
from .one import written

MAX_DEGREE = 2


def over_chain(
    page: Page, problem: Problem, unit: Fact[Information]
) -> tuple[Fact[Information], sympy.ImmutableMatrix, tuple[Relation, ...]]:
    """The expected information of a step, its sum over the chain, and what that sum assumes."""
    sample, (past,) = unit.claim.sample, unit.claim.stand_ins.values()
    assert sample is not None
    observation = Observation(page, problem, seen_through(sample, unit.claim.stand_ins))
    (x,), z, matrix = observation.variates, page.sympy(past), page.sympy(unit.claim.formula)
    matrix = matrix if matrix.is_Matrix else sympy.ImmutableMatrix([matrix])
    if observation.law.discrete and ends(page, observation.law.support[0]) == (0, 1):
        matrix = (matrix.subs(z, 0) * (1 - z) + matrix.subs(z, 1) * z).applyfunc(neat)
    if not all(entry.is_polynomial(z) for entry in matrix):
        raise Undecided(sentence("quality.other_chain"))
    modes = _modes(observation, z, max(sympy.degree(entry, z) for entry in matrix))
    weights = {entry: _weights(entry, modes, z) for entry in matrix}
    moving = {g: rate for g, rate in modes.items() if g != 1 and any(weight[g] != 0 for weight in weights.values())}
    facts, conditions = _show_modes(observation, unit, z, moving) if moving else ([], ())

    def combined(factor: Callable[[Expr], Expr]) -> sympy.ImmutableMatrix:
        starts = {g: g.subs(z, x.base[1]) * factor(rate) for g, rate in modes.items()}
        return matrix.applyfunc(lambda entry: sympy.Add(*(_over(w) * starts[g] for g, w in weights[entry].items())))

    def weight(mode: Expr) -> Formula:
        return written(page, matrix.applyfunc(lambda entry: weights[entry][mode]))

    steps, pairs = page.sympy(sample.count), list(zip(map(weight, moving), facts))
    means = written(page, combined(lambda rate: rate ** (observation.indices[0] - 2)))
    step = information_of_step(page.context, problem, unit, weight(sympy.S.One), pairs, means)
    page.let(step.claim.head, step.claim.formula)
    return step, combined(lambda rate: steps if rate == 1 else (1 - rate**steps) / (1 - rate)), conditions


def _show_modes(
    observation: Observation, unit: Fact[Information], z: Expr, modes: dict[Expr, Expr]
) -> tuple[list[Fact[Mean]], tuple[Relation, ...]]:
    """The mean of each over the chain, and what must not vanish."""
    page, (x,) = observation.page, observation.variates
    divisors = {factor for g, rate in modes.items() for factor in _divisors(g, 1 / (1 - rate))}
    open_ = (divisor for divisor in sympy.ordered(divisors) if not sign(divisor, page.context).nonzero)
    conditions = tuple(Relation(exceeds(page, divisor).sides, ("!=",)) for divisor in open_)
    page.assume(*conditions)
    page.say("quality.modes", past=page.write(z), conditions=conditions, several=len(modes) > 1)
    images = {g.subs(z, x): page.write(rate) * page.write(g) for g, rate in modes.items()}
    page.state_each(steps := [observation.by_terms(page.write(g), g, image) for g, image in images.items()])
    rates = map(page.write, modes.values())
    facts = [markov(page.context, observation.problem, unit, step, rate) for step, rate in zip(steps, rates)]
    page.say("quality.iterate", first=page.write(x.base[1]))
    page.state_each(facts)
    return facts, conditions


def _over(ratio: Expr) -> Expr:
    """With 1 - φ² in the denominator, and not (φ - 1)(φ + 1)."""
    top, bottom = sympy.fraction(sympy.factor(ratio))
    outer, inner = sympy.sift(sympy.Mul.make_args(bottom), lambda factor: not factor.is_Add, binary=True)
    opened = min(sympy.expand(sympy.Mul(*inner)), sympy.Mul(*inner), key=size)
    side = -1 if opened.as_coeff_Add()[0] < 0 else 1
    return side * top / sympy.Mul(*outer) / (side * opened)


@rule
def _modes(observation: Observation, z: Expr, degree: int) -> dict[Expr, Expr]:
    """For each degree, the monic polynomial g in z that a step multiplies by a constant, with that constant."""
    (x,), modes = observation.variates, {sympy.S.One: sympy.S.One}
    for k in range(1, degree + 1):
        image = observation.mean(x**k)
        if k > MAX_DEGREE or not is_closed(image) or not image.is_polynomial(z) or sympy.degree(image, z) > k:
            raise Undecided(sentence("quality.other_chain"))
        rate = neat(sympy.expand(image).coeff(z, k))
        if any(sympy.expand(rate - lower) == 0 for lower in modes.values()):
            raise Undecided(sentence("quality.other_chain"))
        weights = _weights(image - rate * z**k, modes, z)
        mode = z**k + sympy.Add(*(weights[g] / (rate - lower) * g for g, lower in modes.items()))
        modes[sympy.Add(*(_over(c) * z**j for (j,), c in sympy.Poly(mode, z).terms()))] = rate
    return modes


def _weights(polynomial: Expr, modes: dict[Expr, Expr], z: Expr) -> dict[Expr, Expr]:
    """The coefficients of the polynomial in the modes."""
    weights = {}
    for k, g in reversed(list(enumerate(modes))):
        weights[g] = neat(sympy.Poly(polynomial, z).nth(k))
        polynomial = polynomial - weights[g] * g
    return weights


def _divisors(*expressions: Expr) -> list[Expr]:
    denominators = (sympy.denom(sympy.together(expression)) for expression in expressions)
    return [factor for denominator in denominators for factor, _ in sympy.factor_list(denominator)[1]]
