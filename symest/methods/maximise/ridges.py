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
    for combination in dict.fromkeys(_combinations(land)):
        for x in (x for x in land.unknowns if combination.has(x)):
            if not combination.diff(x).has(x):
                if change := _change(land, combination, x):
                    return change
                break
    return None


def _combinations(land: Landscape) -> Iterator[Any]:
    smooth = {x for x in land.unknowns if not land.is_discrete(x)}
    for node in sympy.ordered({node for term in land.terms for node in term.atoms(sympy.Add, sympy.Mul)}):
        parts = [part for part in node.args if part.free_symbols and part.free_symbols <= smooth]
        combination = node.func(*parts)
        if len(combination.free_symbols) > 1 and not combination.has(sympy.log):
            yield -combination if combination.could_extract_minus_sign() else combination


def _change(land: Landscape, combination: Any, x: Any) -> Change | None:
    slope, offset = combination.diff(x), combination.xreplace({x: sympy.S.Zero})
    if not land.inside.sign(slope).strict and any(g.has(x) for g, _ in land.limits):
        return None
    u = sympy.Symbol(land.spares[0], **{"positive" if land.inside.sign(combination).positive else "real": True})
    inverse = (u - offset) / slope
    unknowns = tuple(u if other == x else other for other in land.unknowns)
    limits = tuple(_limit(land, g.xreplace({x: inverse}), sign) for g, sign in land.limits)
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
