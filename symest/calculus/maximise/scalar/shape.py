"""Proofs that a function with no closed-form maximiser has no peak but the highest."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Expr

from ....algebra.concavity import is_a_shape, is_affine, is_concave, is_continuous, is_smooth
from ....algebra.rewriting import gathered, merged, scaled, shortest, size, split
from ....algebra.signs import Sign
from ....formula import tree as t
from .calculus import MAX_SHOWN
from .narrator import Narrator
from .program import Program
from .stages import slope


def core_of(program: Program) -> Program:
    """A function with the same maximisers: c·g(θ) and c·log g(θ) rise and fall with g, or with -g if c < 0."""
    constant, varying = split(gathered(program.height), *program.unknowns)
    if not (sign := program.inside.sign(constant).strict) or varying.is_Add and constant.is_number:
        return program
    inner = varying.args[0] if isinstance(varying, sympy.log) else varying
    return replace(program, terms=merged(sign * term for term in sympy.Add.make_args(inner)))


def show_single_peak(narrator: Narrator, program: Program, core: Program) -> bool:
    """Writes the proof, if one is found, that every local maximum is a global one."""
    convex = all(is_affine(g, program.unknowns) and sign.nonnegative for g, sign in program.limits)
    if not convex or program.choices or len(program.unknowns) > 1 and any(map(program.is_discrete, program.unknowns)):
        return False
    return not is_a_shape(program.height, program.unknowns) and (
        _by_second_derivative(narrator, program)
        or _by_rules(narrator, program, core)
        or _on_a_logarithmic_scale(narrator, program)
        or _in_units_of_the_scale(narrator, program)
    )


def _falling(narrator: Narrator, terms: tuple[Expr, ...], program: Program) -> tuple[Expr, str] | None:
    """The derivative of these terms and how it compares with zero, if it is short and never positive."""
    x, *others = program.unknowns
    if others or not is_smooth(program.height, [x]) or size(total := sympy.Add(*slope(terms, x))) > MAX_SHOWN:
        return None
    narrator.confirm(terms, x, [total])
    sign, whole = program.inside.sign(total), is_continuous(sympy.Tuple(program.height, *terms), [x], program.inside)
    return (shortest(total), "<" if sign.negative else "<=") if sign.nonpositive and whole else None


def _by_second_derivative(narrator: Narrator, program: Program) -> bool:
    x = program.unknowns[0]
    if not (found := _falling(narrator, slope(program.terms, x), program)):
        return False
    narrator.part("second-order")
    narrator.say("second", integer=x in program.integers)
    narrator.page.show(t.chain(narrator.derivative(x, 2), "=", narrator.write(found[0]), found[1], 0))
    trigammas = found[0].atoms(sympy.polygamma)
    if len(trigammas) == 1 and any(node.is_Add for node in sympy.Mul.make_args(found[0])):
        z = narrator.write(trigammas.pop().args[1])
        narrator.say("trigamma", inequality=narrator.page.checked(t.chain(t.call("trigamma", z), ">", 1 / z)))
    elif len(trigammas) > 1:
        narrator.say("trigamma_falls")
    narrator.say("concave_so", strictly=found[1] == "<", integer=x in program.integers)
    return True


def _by_rules(narrator: Narrator, program: Program, core: Program) -> bool:
    itself = is_concave(program.height, program.unknowns, program.inside)
    if not itself and (core is program or not is_concave(core.height, core.unknowns, core.inside)):
        return False
    narrator.part("second-order")
    if not itself:
        narrator.say("concave_core", core=narrator.sum(core.terms))
        return True
    curved = [term for term in program.terms if not is_affine(term, program.unknowns)]
    inside = sympy.Tuple(*(log.args[0] for log in program.height.atoms(sympy.log) if program.varies(log)))
    narrator.say(
        "concave_by_rules",
        terms=tuple(map(narrator.write, curved)),
        each=all(is_concave(term, program.unknowns, program.inside) for term in curved),
        sums=any(program.varies(part) for part in inside.atoms(sympy.Sum, sympy.exp)),
        integrals=inside.has(sympy.gamma, sympy.beta),
        kinks=not is_smooth(program.height, program.unknowns),
    )
    return True


def _on_a_logarithmic_scale(narrator: Narrator, program: Program) -> bool:
    """x f′(x) is the derivative by log x."""
    x, name = program.unknowns[0], narrator.name(program.unknowns[0])
    if not program.inside.sign(x).positive or not is_smooth(program.height, [x]):
        return False
    if not (found := _falling(narrator, merged(scaled(x, term) for term in slope(program.terms, x)), program)):
        return False
    narrator.part("second-order")
    narrator.say("logarithmic", x=name)
    outer = t.Derivative(t.Group(name * narrator.derivative(x)), (name,))
    narrator.page.show(t.chain(outer, "=", narrator.write(found[0]), found[1], 0))
    narrator.say("logarithmic_so", x=name)
    return True


def _in_units_of_the_scale(narrator: Narrator, program: Program) -> bool:
    """(x - m)/s is linear in m/s and 1/s."""
    limited = [x for x in program.unknowns if any(g.has(x) for g, _ in program.limits)]
    if len(limited) != 1 or not program.inside.sign(scale := limited[0]).positive:
        return False
    height = program.height.xreplace({x: 1 / x if x == scale else x / scale for x in program.unknowns})
    height = sympy.expand_mul(height).replace(lambda node: node == sympy.log(1 / scale), lambda _: -sympy.log(scale))
    if not is_concave(height, program.unknowns, program.facts.assume((scale, Sign.POSITIVE))):
        return False
    narrator.part("second-order")
    tops = (t.number(1) if x == scale else narrator.name(x) for x in program.unknowns)
    narrator.say("concave_in", coordinates=tuple(t.Div(top, narrator.name(scale), slash=True) for top in tops))
    return True
