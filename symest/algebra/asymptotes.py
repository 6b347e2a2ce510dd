"""The limit of an expression at an end of an interval."""

from __future__ import annotations

from typing import Any

import sympy

from .rewriting import factored
from .signs import Facts, Sign

INFINITE = (sympy.oo, -sympy.oo)
MAX_FACTORED = 10**18
MAX_TERMS = 12  # of a sum whose limit SymPy is asked for


def towards(e: Any, x: Any, end: Any, facts: Facts) -> Any | None:
    """A finite expression, ±∞, or None for an indeterminate form. `facts` place x in the interval."""
    if not e.has(x):
        return e
    if e == x:
        return end
    if isinstance(e, sympy.Sum):
        term = towards(e.function, x, end, facts)
        return term if term is None or term in INFINITE or term == 0 else sympy.Sum(term, *e.limits)
    if isinstance(e, sympy.Piecewise):
        return None
    if e.is_Pow and e.exp.has(x):
        return towards(sympy.exp(e.exp * sympy.log(e.base), evaluate=False), x, end, facts)
    parts = [towards(argument, x, end, facts) for argument in e.args]
    if None in parts:
        return None
    infinite = {part for part in parts if part in INFINITE}
    if e.is_Add and infinite:
        return infinite.pop() if len(infinite) == 1 else None
    if e.is_Mul and infinite:
        signs = [int(sympy.sign(part)) if part in INFINITE else facts.sign(part).strict for part in parts]
        return sympy.Mul(*signs) * sympy.oo if all(signs) else None
    vanishes = not infinite and (e.is_Pow or isinstance(e, sympy.log)) and factored(parts[0]) == 0
    if e.is_Pow and (infinite or vanishes):
        growth = facts.sign(e.exp).strict * (-1 if vanishes else 1)
        sign = facts.sign(e).strict or (int(sympy.sign(parts[0])) if e.exp.is_odd and infinite else 0)
        return sympy.S.Zero if growth < 0 else sign * sympy.oo if growth and sign else None
    value = -sympy.oo if vanishes else e.func(*parts)
    return None if value not in INFINITE and value.has(*INFINITE, sympy.zoo, sympy.nan, sympy.AccumBounds) else value


def limit(e: Any, x: Any, end: Any, side: int, facts: Facts) -> Any | None:
    """As x comes from above (`side` 1) or below (-1). SymPy takes the indeterminate forms that hold no other symbol."""
    value = towards(e, x, end, facts)
    if value is None and e.free_symbols == {x} and not e.has(sympy.Sum) and not end.free_symbols:
        try:
            value = sympy.limit(e, x, end, "+" if side > 0 else "-")
        except (NotImplementedError, ValueError, sympy.PoleError):
            return None
        return value if value.is_extended_real and value.is_comparable else None
    return value


def is_unbounded(e: Any, x: Any) -> bool:
    """Whether an expression in x alone is proved to tend to +∞ as x falls to 0.

    Most often each term is like a multiple of log x, and the multiples can be added up.
    """
    facts = Facts(((x, Sign.POSITIVE),))
    if e.has(sympy.gamma, sympy.beta):
        e = sympy.expand_log(e.rewrite(sympy.beta, sympy.gamma))
        e = sympy.Add(*(_by_stirling(term, x, facts) for term in sympy.Add.make_args(e)))
        e = sympy.expand(sympy.expand_log(e).replace(sympy.log, _by_primes))
    terms = sympy.Add.make_args(e)
    total = sympy.S.Zero
    for term in terms:
        if (rate := limit(-term / sympy.log(x), x, sympy.S.Zero, 1, facts)) is None or rate in INFINITE:
            return len(terms) <= MAX_TERMS and limit(e, x, sympy.S.Zero, 1, facts) == sympy.oo
        total += rate
    return bool(total > 0)


def _by_stirling(term: Any, x: Any, facts: Facts) -> Any:
    """log Γ(z) differs from (z - 1/2) log z - z by something bounded as z grows."""
    weight, rest = term.as_coeff_Mul()
    if not isinstance(rest, sympy.log) or not isinstance(rest.args[0], sympy.gamma):
        return term
    z = sympy.factor(rest.args[0].args[0])
    grows = towards(z, x, sympy.S.Zero, facts) == sympy.oo
    return weight * ((z - sympy.S.Half) * sympy.log(z) - z) if grows else term


def _by_primes(argument: Any) -> Any:
    if not (argument.is_Rational and 0 < argument.p * argument.q < MAX_FACTORED):
        return sympy.log(argument)
    return sympy.Add(*(power * sympy.log(prime) for prime, power in sympy.factorrat(argument).items()))
