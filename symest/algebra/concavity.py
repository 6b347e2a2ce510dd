"""Proofs that a function of several unknowns is concave, by the rules that keep concavity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Expr

from .rewriting import expanded, factored
from .signs import Facts


def is_affine(e: Any, unknowns: Sequence[Any]) -> bool:
    return is_smooth(e, unknowns) and not any(expanded(e.diff(x)).has(*unknowns) for x in unknowns)


def is_concave(e: Any, unknowns: Sequence[Any], facts: Facts) -> bool:
    """True only if that is proved on every convex set where `facts` hold."""
    unknowns = [x for x in unknowns if e.has(x)]
    if not unknowns or is_affine(e, unknowns):
        return True
    if e.is_Add:
        rest = _without_log_beta(e, unknowns, facts)
        if all(is_concave(term, unknowns, facts) for term in sympy.Add.make_args(rest)):
            return True
    elif isinstance(e, sympy.Sum):
        return is_concave(e.function, unknowns, facts)
    else:
        constant, varying = e.as_independent(*unknowns, as_Add=False)
        sign = facts.sign(constant)
        if varying.is_Add or isinstance(varying, sympy.Sum):
            body = varying.function if isinstance(varying, sympy.Sum) else varying
            return is_concave(sympy.Add(*(constant * term for term in sympy.Add.make_args(body))), unknowns, facts)
        if sign.nonnegative and isinstance(varying, sympy.log) and is_affine(varying.args[0], unknowns):
            return True
        if sign.nonpositive and _is_known_convex(varying, unknowns, facts):
            return True
    return _bends_down_along_one_direction(e, unknowns, facts)


def is_smooth(e: Any, unknowns: Sequence[Any]) -> bool:
    rough = e.atoms(sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Piecewise, sympy.floor, sympy.ceiling)
    return not any(node.has(*unknowns) for node in rough)


def is_a_shape(e: Expr, unknowns: Sequence[Expr]) -> bool:
    """Whether an unknown is a shape of an incomplete Gamma or Beta function, whose derivative has no usual name."""
    shapes = [node.args[0] for node in e.atoms(sympy.uppergamma, sympy.lowergamma)]
    return any(each.has(*unknowns) for each in shapes + [x for node in e.atoms(sympy.betainc) for x in node.args[:2]])


def is_continuous(e: Expr, unknowns: Sequence[Expr], facts: Facts) -> bool:
    """Whether it is proved to have no pole where `facts` hold. The sign of a derivative says nothing across one."""

    def is_regular(node: Expr) -> bool:
        if isinstance(node, sympy.gamma | sympy.loggamma | sympy.polygamma):
            return facts.sign(node.args[-1]).positive
        if isinstance(node, sympy.tan):
            return bool(facts.sign(sympy.cos(node.args[0])).strict)
        if node.is_Pow and not node.exp.is_integer:
            return facts.sign(node.base).positive or facts.sign(node.base).nonnegative and facts.sign(node.exp).positive
        if isinstance(node, sympy.log):
            return facts.sign(node.args[0]).positive
        return not node.is_Pow or facts.sign(node.exp).nonnegative or bool(facts.sign(node.base).strict)

    return all(is_regular(node) for node in sympy.ordered(e.atoms(sympy.Function, sympy.Pow)) if node.has(*unknowns))


def _is_known_convex(e: Any, unknowns: Sequence[Any], facts: Facts) -> bool:
    """|affine|, a log-convex function, and its logarithm."""
    if isinstance(e, sympy.Abs):
        return is_affine(e.args[0], unknowns)
    return _is_log_convex(e.args[0] if isinstance(e, sympy.log) else e, unknowns, facts)


def _is_log_convex(e: Any, unknowns: Sequence[Any], facts: Facts) -> bool:
    """By Hölder's inequality, sums and integrals of log-convex functions are log-convex."""
    if not e.has(*unknowns):
        return facts.sign(e).nonnegative
    if e.is_Add or e.is_Mul or isinstance(e, sympy.Sum):
        return all(_is_log_convex(part, unknowns, facts) for part in ([e.function] if e.is_Add == e.is_Mul else e.args))
    if isinstance(e, sympy.gamma | sympy.beta):
        return all(is_affine(x, unknowns) and facts.sign(x).positive for x in e.args)
    base, exponent = e.as_base_exp()
    return not base.has(*unknowns) and facts.sign(base).positive and is_affine(exponent, unknowns)


def _without_log_beta(e: Any, unknowns: Sequence[Any], facts: Facts) -> Any:
    """Gathers c (log Γ(a + b) - log Γ(a) - log Γ(b)) into -c log B(a, b)."""
    for whole in sympy.ordered(e.atoms(sympy.gamma)):
        if len(parts := sympy.Add.make_args(whole.args[0])) == 2 and all(part in unknowns for part in parts):
            split = sympy.Add(*(sympy.log(sympy.gamma(part)) for part in parts)) - sympy.log(sympy.beta(*parts))
            return sympy.expand_mul(e.xreplace({sympy.log(whole): split}))
    return e


def _bends_down_along_one_direction(e: Any, unknowns: Sequence[Any], facts: Facts) -> bool:
    """A Hessian of rank one is negative semidefinite if its diagonal is not positive."""
    if not is_smooth(e, unknowns) or not is_continuous(e, unknowns, facts):
        return False
    first, *slopes = [e.diff(x) for x in unknowns]
    if any(factored(slope / first).has(*unknowns) for slope in slopes):
        return False
    return all(facts.sign(slope.diff(x)).nonpositive for slope, x in zip([first, *slopes], unknowns))
