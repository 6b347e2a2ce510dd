"""`sympy.factor`, several times as quick for a rational function of symbols, and with the same result.

SymPy puts the expression over one denominator, multiplies it out and factors it in dense form, with nothing kept from
call to call. Here each part is factored once, in sparse form, and most are seen at a glance to be irreducible.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from functools import lru_cache, reduce
from itertools import zip_longest

import sympy
from sympy import Expr, Rational
from sympy.polys.polyutils import _sort_gens

from .polynomials import Monomial, Polynomial, monomial

MAX_DEGREE = 60
# A number, and powers of irreducible polynomials, each with whole coefficients that share no factor and lead positive.
Factors = tuple[Rational, Mapping[Expr, int]]
Terms = Mapping[Monomial, int]
_PLAIN = sympy.Options((), {})


class _NotRational(Exception):
    pass


def factorised(expression: Expr) -> Expr:
    try:
        number, powers = _factors(expression)
    except _NotRational:
        steep = (node for node in sympy.ordered(expression.atoms(sympy.exp)) if _degree(node) > MAX_DEGREE)
        masks = {node: sympy.Symbol(f"#e{k}", positive=True) for k, node in enumerate(steep)}
        return sympy.factor(expression.xreplace(masks)).xreplace({mask: node for node, mask in masks.items()})
    product = sympy.Mul(*(base**power for base, power in powers.items()))
    return sympy.Mul(number, product, evaluate=False) if product.is_Add and abs(number) != 1 else number * product


def _degree(exponential: Expr) -> int:
    """SymPy takes exp(5329 u/100) for a power of exp(u/100), and would factor a polynomial of that degree."""
    terms = sympy.Add.make_args(sympy.expand(exponential.args[0]))
    return int(max(abs(term.as_coeff_Mul(rational=True)[0].p) for term in terms))


@lru_cache(maxsize=2048)
def _factors(e: Expr) -> Factors:
    if e.is_Rational and e != 0:
        return e, {}
    if _is_letter(e):
        return sympy.S.One, {e: 1}
    if e.is_Pow and e.exp.is_Integer:
        number, powers = _factors(e.base)
        return number**e.exp, {base: power * int(e.exp) for base, power in powers.items()}
    if e.is_Mul:
        return _product(*map(_factors, e.args))
    if e.is_Add and (line := _line(e)):
        return line
    if e.is_Add:
        return _sum([_factors(term) for term in e.args])
    raise _NotRational


def _is_letter(e: Expr) -> bool:
    """A dummy is not ordered by its name."""
    return isinstance(e, sympy.Symbol) and not e.is_Dummy


def _line(e: Expr) -> Factors | None:
    """A sum of symbols with whole coefficients that share no factor is irreducible."""
    terms = {symbol: number for number, symbol in (term.as_coeff_Mul() for term in e.args)}
    symbols = [symbol for symbol in terms if symbol is not sympy.S.One]
    if not all(map(_is_letter, symbols)) or not all(c.is_Integer for c in terms.values()):
        return None
    if len(terms) < len(e.args) or math.gcd(*map(int, terms.values())) != 1:
        return None
    leads_positive = terms[_in_order(frozenset(symbols))[0]].p > 0
    return (sympy.S.One, {e: 1}) if leads_positive else (sympy.S.NegativeOne, {-e: 1})


@lru_cache(maxsize=512)
def _in_order(symbols: frozenset[Expr]) -> tuple[Expr, ...]:
    """SymPy's order, which decides the signs."""
    by_name = {symbol.name: symbol for symbol in symbols}
    if not symbols or len(by_name) < len(symbols):
        raise _NotRational
    return tuple(by_name[name] for name in _sort_gens(list(by_name), opt=_PLAIN))


def _product(*parts: Factors) -> Factors:
    number, total = sympy.S.One, dict[Expr, int]()
    for coefficient, powers in parts:
        number *= coefficient
        for base, power in powers.items():
            total[base] = total.get(base, 0) + power
    return number, {base: power for base, power in total.items() if power}


def _sum(terms: list[Factors]) -> Factors:
    """What the terms share comes out, denominators too, and the rest is multiplied out."""
    bases = dict.fromkeys(base for _, powers in terms for base in powers)
    shared = {base: min(powers.get(base, 0) for _, powers in terms) for base in bases}
    symbols = _in_order(frozenset().union(*(base.free_symbols for base in bases)))
    denominator = math.lcm(*(number.q for number, _ in terms))

    def polynomial(e: Expr) -> Polynomial:
        if e.is_Add or e.is_Mul:
            return reduce(operator.add if e.is_Add else operator.mul, map(polynomial, e.args))
        if e.is_Pow:
            return polynomial(e.base) ** int(e.exp)
        return Polynomial.constant(int(e)) if e.is_Integer else Polynomial.variable(symbols.index(e))

    rest, written = Polynomial(), {base: polynomial(base) for base in bases}
    for number, powers in terms:
        left = (written[base] ** power for base in bases if (power := powers.get(base, 0) - shared[base]))
        rest += reduce(operator.mul, left, Polynomial.constant(number.p * denominator // number.q))
    if not rest:
        raise _NotRational
    lowest = tuple(map(min, zip_longest(*rest, fillvalue=0)))
    content, irreducible = _irreducible({monomial(map(operator.sub, each, lowest)): int(c) for each, c in rest.items()})
    found = {_expression(part, symbols): power for part, power in irreducible}
    return _product((Rational(content, denominator), shared), (1, dict(zip(symbols, lowest))), (1, found))


def _irreducible(p: Terms) -> tuple[int, list[tuple[Terms, int]]]:
    """Of a polynomial that no variable divides. Then a x + b is irreducible if a or b is a single term."""
    if len(p) == 1:
        return p[()], []
    degrees = list(zip_longest(*p, fillvalue=0))  # of each variable, term by term
    if any(max(own) == 1 and sum(own) in (1, len(p) - 1) for own in degrees):
        content = math.gcd(*p.values()) * (1 if p[max(p)] > 0 else -1)
        return content, [({each: c // content for each, c in p.items()}, 1)]
    whole = sympy.Poly(dict(zip(zip(*degrees), p.values())), sympy.symbols(f"g:{len(degrees)}"), domain=sympy.ZZ)
    number, parts = whole.factor_list()
    return int(number), [(part.as_dict(native=True), power) for part, power in parts]


def _expression(p: Terms, symbols: tuple[Expr, ...]) -> Expr:
    return sympy.Add(*(sympy.Mul(c, *(x**k for x, k in zip(symbols, each) if k)) for each, c in p.items()))
