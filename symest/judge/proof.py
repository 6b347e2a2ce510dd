"""Exact reduction: a claim is proved when the difference of its sides has the normal form 0, or a known sign."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from ..formula import tree as t
from ..formula.context import Context
from .claims import Claim, Comparison, Consequence, Rescaling
from .points import conditions
from .polynomials import Polynomial, Unreduced, add, scale
from .reduction import Reduction
from .signs import Signs
from .trials import has_constant, residual


def proves(claim: Claim, context: Context) -> bool:
    match claim:
        case Comparison(left, "=" | "approx", right) if left == right:
            return True
        case Comparison(left, "propto", right, varying):
            return _by(
                claim, context, lambda r: _is_free(r, add(r.log(left, {}), scale(r.log(right, {}), -1)), varying)
            )
        case Comparison(left, "=", right, varying) if has_constant(claim):
            return _by(claim, context, lambda r: _is_free(r, r.of(left - right, {}), varying))
        case Comparison(left, "=", right):
            return _by(claim, context, lambda r: r.ring.is_zero(r.of(left - right, {})))
        case Comparison(left, ">" | ">=" as sign, right):
            return _exceeds(left, right, sign == ">", context)
        case Comparison(left, "<" | "<=" as sign, right):
            return _exceeds(right, left, sign == "<", context)
        case Rescaling(before, after, factor, None):
            expected = t.Mul((factor, residual(before)))
            return any(proves(Comparison(side, "=", residual(after)), context) for side in (expected, -expected))
        case Consequence(t.Relation((name, root), ("=",)), t.Relation(_, ("=",)) as conclusion, unknown):
            return name == unknown and proves(
                Comparison(t.At(residual(conclusion), unknown, root), "=", t.number(0)), context
            )
    return False


def _by(claim: Comparison, context: Context, test: Callable[[Reduction], bool]) -> bool:
    """A claim that writes out a sum or a product is about what the names stand for, so it is tried that way first."""
    left = meaning[0] if (meaning := context.meaning(claim.left)) else claim.left
    for thorough in (True, False) if t.Fold in t.kinds(left) | t.kinds(claim.right) else (False, True):
        reduction = Reduction(context, thorough)
        with suppress(Unreduced):
            if test(reduction):
                return True
        if not thorough and not reduction.kept_a_name:
            break
    return False


def _exceeds(more: t.Formula, less: t.Formula, strictly: bool, context: Context) -> bool:
    gap = more if less == t.number(0) else -less if more == t.number(0) else more - less
    variables = filter(None, map(context.variables.get, sorted(t.free_names(gap))))
    ranges = [each.bounds for each in variables if each.bounds and not each.length and not each.atoms]
    with suppress(Unreduced):
        side, strict = Signs(Reduction(context, False), [*conditions([gap], context), *ranges], strictly).of(gap)
        return side > 0 and strict if strictly else side >= 0
    return False


def _is_free(reduction: Reduction, p: Polynomial, varying: tuple[t.Name, ...]) -> bool:
    return reduction.ring.names(p).isdisjoint(name.text for name in varying)
