"""Proofs that a function with no closed-form maximiser has no peak but the highest."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from ...algebra.concavity import is_affine, is_concave, is_continuous, is_smooth
from ...algebra.rewriting import gathered, merged, scaled, shortest, size, split
from ...algebra.signs import Sign
from ...formula import tree as t
from .calculus import MAX_SHOWN
from .landscape import Landscape
from .script import Script
from .stages import slope


def core_of(land: Landscape) -> Landscape:
    """A function with the same maximisers: c·g(θ) and c·log g(θ) rise and fall with g, or with -g if c < 0."""
    constant, varying = split(gathered(land.height), *land.unknowns)
    if not (sign := land.inside.sign(constant).strict) or varying.is_Add and constant.is_number:
        return land
    inner = varying.args[0] if isinstance(varying, sympy.log) else varying
    return replace(land, terms=merged(sign * term for term in sympy.Add.make_args(inner)))


def show_single_peak(script: Script, land: Landscape, core: Landscape) -> bool:
    """Writes the proof, if one is found, that every local maximum is a global one."""
    convex = all(is_affine(g, land.unknowns) and sign.nonnegative for g, sign in land.limits)
    if not convex or land.choices or len(land.unknowns) > 1 and any(map(land.is_discrete, land.unknowns)):
        return False
    return (
        _by_second_derivative(script, land)
        or _by_rules(script, land, core)
        or _on_a_logarithmic_scale(script, land)
        or _in_units_of_the_scale(script, land)
    )


def _falling(terms: tuple[Any, ...], land: Landscape) -> tuple[Any, str] | None:
    """The derivative of these terms and how it compares with zero, if it is short and never positive."""
    x, *others = land.unknowns
    if others or not is_smooth(land.height, [x]) or size(total := sympy.Add(*slope(terms, x))) > MAX_SHOWN:
        return None
    sign, whole = land.inside.sign(total), is_continuous(sympy.Tuple(land.height, *terms), [x], land.inside)
    return (shortest(total), "<" if sign.negative else "<=") if sign.nonpositive and whole else None


def _by_second_derivative(script: Script, land: Landscape) -> bool:
    x = land.unknowns[0]
    if not (found := _falling(slope(land.terms, x), land)):
        return False
    script.part("second-order")
    script.say("second", integer=x in land.integers)
    script.page.show(t.chain(script.derivative(x, 2), "=", script.write(found[0]), found[1], 0))
    trigammas = found[0].atoms(sympy.polygamma)
    if len(trigammas) == 1 and any(node.is_Add for node in sympy.Mul.make_args(found[0])):
        z = script.write(trigammas.pop().args[1])
        script.say("trigamma", inequality=script.page.checked(t.chain(t.call("trigamma", z), ">", 1 / z)))
    elif len(trigammas) > 1:
        script.say("trigamma_falls")
    script.say("concave_so", strictly=found[1] == "<", integer=x in land.integers)
    return True


def _by_rules(script: Script, land: Landscape, core: Landscape) -> bool:
    itself = is_concave(land.height, land.unknowns, land.inside)
    if not itself and (core is land or not is_concave(core.height, core.unknowns, core.inside)):
        return False
    script.part("second-order")
    if not itself:
        script.say("concave_core", core=script.sum(core.terms))
        return True
    curved = [term for term in land.terms if not is_affine(term, land.unknowns)]
    inside = sympy.Tuple(*(log.args[0] for log in land.height.atoms(sympy.log) if land.varies(log)))
    script.say(
        "concave_by_rules",
        terms=tuple(map(script.write, curved)),
        each=all(is_concave(term, land.unknowns, land.inside) for term in curved),
        sums=any(land.varies(part) for part in inside.atoms(sympy.Sum, sympy.exp)),
        integrals=inside.has(sympy.gamma, sympy.beta),
        kinks=not is_smooth(land.height, land.unknowns),
    )
    return True


def _on_a_logarithmic_scale(script: Script, land: Landscape) -> bool:
    """x f′(x) is the derivative by log x."""
    x, name = land.unknowns[0], script.name(land.unknowns[0])
    if not land.inside.sign(x).positive or not is_smooth(land.height, [x]):
        return False
    if not (found := _falling(merged(scaled(x, term) for term in slope(land.terms, x)), land)):
        return False
    script.part("second-order")
    script.say("logarithmic", x=name)
    outer = t.Derivative(t.Group(name * script.derivative(x)), (name,))
    script.page.show(t.chain(outer, "=", script.write(found[0]), found[1], 0))
    script.say("logarithmic_so", x=name)
    return True


def _in_units_of_the_scale(script: Script, land: Landscape) -> bool:
    """(x - m)/s is linear in m/s and 1/s."""
    limited = [x for x in land.unknowns if any(g.has(x) for g, _ in land.limits)]
    if len(limited) != 1 or not land.inside.sign(scale := limited[0]).positive:
        return False
    height = land.height.xreplace({x: 1 / x if x == scale else x / scale for x in land.unknowns})
    height = sympy.expand_mul(height).replace(lambda node: node == sympy.log(1 / scale), lambda _: -sympy.log(scale))
    if not is_concave(height, land.unknowns, land.facts.assume((scale, Sign.POSITIVE))):
        return False
    script.part("second-order")
    tops = (t.number(1) if x == scale else script.name(x) for x in land.unknowns)
    script.say("concave_in", coordinates=tuple(t.Div(top, script.name(scale), slash=True) for top in tops))
    return True
