"""Unknowns that enter only through one combination of them, and so cannot be told apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import Expr

from ....algebra.rewriting import differentiated, expanded
from ....algebra.signs import Sign, SignCondition
from ....rules import rule
from .intervals import End, Interval
from .program import Program
from .stages import ChangeOfVariable


@rule
def ridge(program: Program) -> ChangeOfVariable | None:
    """Takes a combination such as a + b or pq for an unknown in place of one of its own, if another then drops out."""
    if len(program.unknowns) < 2 or not program.spares or not all(program.height.has(x) for x in program.unknowns):
        return None
    if not all(g.free_symbols <= set(program.unknowns) for g, _ in program.limits):  # the support may tell them apart
        return None
    for combination in dict.fromkeys(_combinations(program)):
        x = next((x for x in program.unknowns if _can_stand_for(program, combination, x)), None)
        if x is not None and (change := _change(program, combination, x)):
            return change
    return None


def _can_stand_for(program: Program, combination: Expr, x: Expr) -> bool:
    """It is linear in x, and the limits on x carry over to it, even at an edge where its slope vanishes."""
    slope, signs = differentiated(combination, x), [sign for g, sign in program.limits if g.has(x)]
    if slope == 0 or slope.has(x) or signs and not program.inside.sign(slope).strict:
        return False
    return program.edge_sign(slope).nonzero or not any(sign.nonzero for sign in signs)


def _combinations(program: Program) -> Iterator[Expr]:
    smooth = {x for x in program.unknowns if not program.is_discrete(x)}
    for node in sympy.ordered({node for term in program.terms for node in term.atoms(sympy.Add, sympy.Mul)}):
        parts = [part for part in node.args if part.free_symbols and part.free_symbols <= smooth]
        combination = node.func(*parts)
        if len(combination.free_symbols) > 1 and not combination.has(sympy.log):
            yield -combination if combination.could_extract_minus_sign() else combination


def _change(program: Program, combination: Expr, x: Expr) -> ChangeOfVariable | None:
    slope, offset = differentiated(combination, x), combination.xreplace({x: sympy.S.Zero})
    u = sympy.Symbol(program.spares[0], real=True)
    inverse = (u - offset) / slope
    unknowns = tuple(u if other == x else other for other in program.unknowns)
    limits = tuple(_limit(program, g.xreplace({x: inverse}), sign) for g, sign in program.limits)
    if (sign := program.edge_sign(combination)).nonnegative and (u, sign) not in limits:
        limits += ((u, sign),)
    changed = replace(program, unknowns=unknowns, limits=limits, spares=program.spares[1:]).at({x: inverse})
    height = expanded(changed.height)
    if not (idle := tuple(other for other in unknowns if not height.has(other))):
        return None
    if changed.height.has(*idle):
        changed = replace(changed, terms=tuple(height.as_ordered_terms()))
    return ChangeOfVariable(
        program, x, Interval(End(-sympy.oo), End(sympy.oo), limits), (), inverse, u, combination, idle, changed
    )


def _limit(program: Program, g: Expr, sign: Sign) -> SignCondition:
    above, below = g.as_numer_denom()
    side = program.inside.sign(below).strict
    return (side * above, sign) if side else (g, sign)
