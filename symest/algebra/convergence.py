"""Whether an integral or a series with no closed form converges, by the power that its terms are like at each end."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Expr

from .concavity import is_continuous
from .integrals import Total
from .signs import Facts

U = sympy.Symbol("#u", positive=True)  # grows as the end is approached


def convergence(weight: Expr, density: Expr, x: Expr, ends: tuple[Expr, Expr], discrete: bool, facts: Facts) -> Total:
    """Of the total of |weight| · density, where that of the density is finite. The total has no value.

    `facts` place x between the ends.
    """
    if len(branches := list(_branches(weight, x))) > 1:
        totals = [convergence(branch, density, x, ends, discrete, facts) for branch in branches]
        return Total("finite" if all(each.status == "finite" and not each.conditions for each in totals) else "unknown")
    status, conditions = "finite" if is_continuous(weight, [x], facts) else "unknown", []
    for end, side in zip(ends, (-1, 1)):
        if end.is_finite and discrete:
            continue
        # Towards a finite end, dx = du/u².
        place, jacobian = (side * U, 0) if end.is_infinite else (end - side / U, -2)
        if _limit(abs(weight.xreplace({x: place})), facts) not in (None, sympy.oo):
            continue
        logarithm = _logarithm((weight * density).xreplace({x: place}))
        if (power := _limit(logarithm / sympy.log(U), facts)) == -sympy.oo:
            continue
        if power == sympy.oo:
            return Total("divergent")
        if power is None or not facts.sign(margin := -1 - jacobian - power).positive:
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
    """SymPy guesses the sign of a symbol that it needs in an exponent, so each there must have a known one."""
    exponents = (node.as_base_exp()[1] for node in e.atoms(sympy.exp, sympy.Pow) if node.has(U))
    if any(not symbol.is_positive for exponent in exponents for symbol in exponent.free_symbols):
        return None
    try:
        value = sympy.limit(e, U, sympy.oo)
    except (NotImplementedError, ValueError, sympy.PoleError):
        return None
    value = value.replace(sympy.sign, lambda z: sympy.Integer(facts.sign(z).strict) or sympy.nan)
    vague = value.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Limit, sympy.AccumBounds)
    return None if vague and value not in (sympy.oo, -sympy.oo) else value
