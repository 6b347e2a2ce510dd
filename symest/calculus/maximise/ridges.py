"""Unknowns that enter only through one combination of them, and so cannot be told apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy

from ...algebra.rewriting import expanded
from ...algebra.signs import Fact, Sign
from .intervals import End, Interval
from .landscape import Landscape
from .stages import Change


def ridge(land: Landscape) -> Change | None:
    """Takes a combination such as a + b or pq for an unknown in place of one of its own, if another then drops out."""
    if len(land.unknowns) < 2 or not land.spares or not all(land.height.has(x) for x in land.unknowns):
        return None
    if not all(g.free_symbols <= set(land.unknowns) for g, _ in land.limits):  # the support may tell them apart
        return None
    for combination in dict.fromkeys(_combinations(land)):
        x = next((x for x in land.unknowns if _can_stand_for(land, combination, x)), None)
        if x is not None and (change := _change(land, combination, x)):
            return change
    return None


def _can_stand_for(land: Landscape, combination: Any, x: Any) -> bool:
    """It is linear in x, and the limits on x carry over to it, even at an edge where its slope vanishes."""
    slope, signs = combination.diff(x), [sign for g, sign in land.limits if g.has(x)]
    if slope == 0 or slope.has(x) or signs and not land.inside.sign(slope).strict:
        return False
    return land.edge_sign(slope).nonzero or not any(sign.nonzero for sign in signs)


def _combinations(land: Landscape) -> Iterator[Any]:
    smooth = {x for x in land.unknowns if not land.is_discrete(x)}
    for node in sympy.ordered({node for term in land.terms for node in term.atoms(sympy.Add, sympy.Mul)}):
        parts = [part for part in node.args if part.free_symbols and part.free_symbols <= smooth]
        combination = node.func(*parts)
        if len(combination.free_symbols) > 1 and not combination.has(sympy.log):
            yield -combination if combination.could_extract_minus_sign() else combination


def _change(land: Landscape, combination: Any, x: Any) -> Change | None:
    slope, offset = combination.diff(x), combination.xreplace({x: sympy.S.Zero})
    u = sympy.Symbol(land.spares[0], real=True)
    inverse = (u - offset) / slope
    unknowns = tuple(u if other == x else other for other in land.unknowns)
    limits = tuple(_limit(land, g.xreplace({x: inverse}), sign) for g, sign in land.limits)
    if (sign := land.edge_sign(combination)).nonnegative and (u, sign) not in limits:
        limits += ((u, sign),)
    changed = replace(land, unknowns=unknowns, limits=limits, spares=land.spares[1:]).at({x: inverse})
    height = expanded(changed.height)
    if not (idle := tuple(other for other in unknowns if not height.has(other))):
        return None
    if changed.height.has(*idle):
        changed = replace(changed, terms=tuple(height.as_ordered_terms()))
    return Change(land, x, Interval(End(-sympy.oo), End(sympy.oo), limits), (), inverse, u, combination, idle, changed)


def _limit(land: Landscape, g: Any, sign: Sign) -> Fact:
    above, below = g.as_numer_denom()
    side = land.inside.sign(below).strict
    return (side * above, sign) if side else (g, sign)
