"""Whether an integral or a series with no closed form converges, by the power that its terms are like at each end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import sympy
from sympy import Expr

from .concavity import is_continuous
from .integrals import Sign, Total
from .signs import Facts

U = sympy.Symbol("#u", positive=True)  # grows as the end is approached


class End(NamedTuple):
    """`place` tends to `point` as u grows. An integrand like u^p is integrable there just if p is below `critical`."""

    point: Expr
    side: int
    place: Expr
    critical: int


def approaches(ends: tuple[Expr, Expr], discrete: bool) -> Iterator[End]:
    """The ends at which a total may diverge. Towards a finite one, dx = du/u²."""
    for point, side in zip(ends, (-1, 1)):
        if point.is_infinite:
            yield End(point, side, side * U, -1)
        elif not discrete:
            yield End(point, side, point - side / U, 1)


def zeros_inside(factors: Iterable[Expr], x: Expr, ends: tuple[Expr, Expr], sign: Sign) -> Iterator[Expr]:
    """Of those factors that are linear in x."""
    for factor in factors:
        if (slope := factor.diff(x)) != 0 and not slope.has(x):
            root = -factor.xreplace({x: sympy.S.Zero}) / slope
            if all(gap.is_infinite or sign(gap) == 1 for gap in (root - ends[0], ends[1] - root)):
                yield root


def order(logarithm: Expr, facts: Facts) -> Expr | None:
    """p, if it is p log u plus something with a finite limit. That of a sum over the sample is N times a term's."""
    orders = []
    for term in sympy.Add.make_args(logarithm):
        coefficient, rest = term.as_independent(U, as_Add=False)
        members = {x: sympy.Dummy(**x.base.label.assumptions0) for x in sympy.ordered(rest.atoms(sympy.Indexed))}
        if isinstance(rest, sympy.Sum):
            ((_, first, last),) = rest.limits
            coefficient, rest = coefficient * (last - first + 1), rest.function.xreplace(members)
        if (power := _order(rest, facts)) is None:
            return _order(logarithm, facts) if logarithm.free_symbols == {U} else None
        orders.append(coefficient * power)
    return sympy.Add(*orders)


def _order(logarithm: Expr, facts: Facts) -> Expr | None:
    if (power := _limit(logarithm / sympy.log(U), facts)) is None or power.is_infinite:
        return None
    remainder = _limit(logarithm - power * sympy.log(U), facts)
    is_settled = remainder is not None and not remainder.is_infinite
    return power if is_settled and not sympy.Tuple(power, remainder).atoms(sympy.Dummy) else None


def convergence(weight: Expr, density: Expr, x: Expr, ends: tuple[Expr, Expr], discrete: bool, facts: Facts) -> Total:
    """Of the total of |weight| · density, where that of the density is finite. The total has no value.

    `facts` place x between the ends.
    """
    if len(branches := list(_branches(weight, x))) > 1:
        totals = [convergence(branch, density, x, ends, discrete, facts) for branch in branches]
        return Total("finite" if all(each.status == "finite" and not each.conditions for each in totals) else "unknown")
    status, conditions = "finite" if is_continuous(weight, [x], facts) else "unknown", []
    for _, _, place, critical in approaches(ends, discrete):
        if _limit(abs(weight.xreplace({x: place})), facts) not in (None, sympy.oo):
            continue
        logarithm = _logarithm((weight * density).xreplace({x: place}))
        if (power := _limit(logarithm / sympy.log(U), facts)) == -sympy.oo:
            continue
        if power == sympy.oo:
            return Total("divergent")
        if power is None or not facts.sign(margin := critical - power).positive:
            # At the critical power, a factor that tends to zero may yet save it.
            if power is None or _limit(logarithm - power * sympy.log(U), facts) in (None, -sympy.oo):
                status = "unknown"
            elif facts.sign(margin).nonpositive:
                return Total("divergent")
            else:
                conditions.append(margin)
    return Total("finite", conditions=tuple(conditions)) if status == "finite" else Total("unknown")


def _branches(e: Expr, x: Expr) -> Iterator[Expr]:
    """Expressions one of which it equals at every point; a sine or a cosine that is a factor is at most 1."""
    waves = [factor for factor in sympy.Mul.make_args(e) if isinstance(factor.as_base_exp()[0], sympy.sin | sympy.cos)]
    if waves and all(wave.as_base_exp()[1].is_positive for wave in waves):
        yield from (sympy.S.Zero, e / sympy.Mul(*waves))
        return
    for node in sympy.ordered(e.atoms(sympy.Max, sympy.Min, sympy.Piecewise)):
        if node.has(x):
            values = [value for value, _ in node.args] if isinstance(node, sympy.Piecewise) else node.args
            yield from (branch for value in values for branch in _branches(e.xreplace({node: value}), x))
            return
    yield e


def _logarithm(product: Expr) -> Expr:
    """Of its size, up to a bounded term: by Stirling, log Γ(z) is (z - 1/2) log z - z."""
    terms = []
    for factor in sympy.Mul.make_args(product.rewrite([sympy.factorial, sympy.binomial], sympy.gamma)):
        base, power = factor.as_base_exp()
        if isinstance(base, sympy.gamma) and (z := base.args[0]).diff(U).is_positive:
            terms.append(power * ((z - sympy.S.Half) * sympy.log(z) - z))
        elif factor.has(U):
            terms.append(power * sympy.log(abs(base)))
    return sympy.Add(*terms)


def _limit(e: Expr, facts: Facts) -> Expr | None:
    if (value := _proposed_limit(e)) is None:
        return None
    value = value.replace(sympy.sign, lambda z: sympy.Integer(facts.sign(z).strict) or sympy.nan)
    vague = value.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Limit, sympy.AccumBounds)
    return None if vague and value not in (sympy.oo, -sympy.oo) else value


@cache
def _proposed_limit(e: Expr) -> Expr | None:
    """SymPy guesses the sign of a symbol that it needs in an exponent, so the growth must hang on no unknown one."""
    exponents = (node.as_base_exp()[1] for node in e.atoms(sympy.exp, sympy.Pow) if node.has(U))
    rates = (exponent.diff(U) if exponent.has(U) else exponent for exponent in exponents)
    if e.has(sympy.Sum, sympy.Product) or any(not each.is_positive for rate in rates for each in rate.free_symbols):
        return None
    if any(part.has(U) for node in e.atoms(sympy.gamma, sympy.beta) for part in node.atoms(sympy.exp)):
        return None  # it is like no power, and SymPy would not finish
    try:
        return sympy.limit(e, U, sympy.oo)
    except (NotImplementedError, ValueError, sympy.PoleError):
        return None
