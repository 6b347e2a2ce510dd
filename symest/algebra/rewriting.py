"""Equal forms of an expression, chosen for proving or for reading. None of them needs `simplify`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any

import sympy

from .factoring import factorised

MAX_FACTORED = 600  # symbols
MAX_POWER = 60
MAX_SURDS = 6  # such as √2, each of which is a further variable to SymPy
MAX_COMBINED = 40  # symbols in a summand that is put over one denominator
MASKED = (sympy.Sum, sympy.Integral, sympy.Function, sympy.Max, sympy.Min)


def nodes(expression: Any) -> list[Any]:
    """It and all its parts, several times as quickly as SymPy's traversals."""
    found = [expression]
    for node in found:
        found += node.args
    return found


def substituted(expression: Any, values: Mapping[Any, Any]) -> Any:
    """NaN where SymPy refuses, as it does to compare 1/0 with something."""
    try:
        return expression.xreplace(values)
    except (ValueError, TypeError):
        return sympy.nan


def masked(rewrite: Callable[[Any], Any], expression: Any) -> Any:
    """Rewrites round the sums over a sample, the roots and the functions other than exp, and leaves those alone."""
    whole = {node for node in nodes(expression) if isinstance(node, MASKED) and not isinstance(node, sympy.exp)}
    if not whole:
        return rewrite(expression)
    masks = {node: sympy.Symbol(f"#{k}") for k, node in enumerate(sympy.ordered(whole))}
    return rewrite(expression.xreplace(masks)).xreplace({mask: node for node, mask in masks.items()})


@lru_cache(maxsize=512)
def factored(expression: Any) -> Any:
    """Only the common factors are taken out of an expression that is too large."""
    powers = {node for node in nodes(expression) if node.is_Pow and node.exp.is_Rational}
    is_hard = sum(power.base.is_Rational for power in powers) > MAX_SURDS
    if is_hard or size(expression) > MAX_FACTORED or any(abs(power.exp.p) > MAX_POWER for power in powers):
        return gathered(expression)
    return masked(_factored_in_roots, expression)


def _factored_in_roots(expression: Any) -> Any:
    """SymPy takes b and √b for strangers."""
    orders: dict[Any, int] = {}
    for base, exponent in (node.args for node in nodes(expression) if node.is_Pow):
        if base.is_Symbol and base.is_positive and exponent.is_Rational and exponent.q > 1:
            orders[base] = math.lcm(orders.get(base, 1), exponent.q)
    if not orders:
        return factorised(expression)
    product = factorised(expression.xreplace({base: base**order for base, order in orders.items()}))
    return product.xreplace({base: sympy.root(base, order) for base, order in orders.items()})


def expanded(expression: Any) -> Any:
    return masked(lambda e: multiplied_out(e, power_base=False, log=False), expression)


def multiplied_out(expression: Any, **hints: bool) -> Any:
    """`sympy.expand`, which goes over and over even a polynomial in symbols and their reciprocals."""

    def is_plain(e: Any) -> bool:
        if e.is_Pow:
            return bool(e.exp.is_Integer and (e.base.is_Symbol or e.base.is_Add and 0 < e.exp.p <= 3))
        return bool(e.is_Add or e.is_Mul or e.is_Symbol or e.is_Rational)

    def times(first: Any, second: Any) -> Any:
        return sympy.Add(*(a * b for a in sympy.Add.make_args(first) for b in sympy.Add.make_args(second)))

    def opened(e: Any) -> Any:
        if e.is_Pow and e.base.is_Add:
            return reduce(times, [opened(e.base)] * e.exp.p)
        if e.is_Mul and (sums := [f for f in e.args if (f.base if f.is_Pow else f).is_Add]):
            return reduce(times, map(opened, sums), sympy.Mul(*(f for f in e.args if f not in sums)))
        return sympy.Add(*map(opened, e.args)) if e.is_Add else e

    return opened(expression) if all(map(is_plain, nodes(expression))) else sympy.expand(expression, **hints)


@lru_cache(maxsize=512)
def gathered(expression: Any) -> Any:
    """With the factors common to a sum's terms taken out, and nothing multiplied out."""
    return expression if _is_gathered(expression) else masked(sympy.factor_terms, expression)


def _is_gathered(expression: Any) -> bool:
    """Whether it is seen at a glance to be a product of whole powers of symbols, and of sums that share nothing."""
    _, rest = expression.as_coeff_Mul(rational=True)
    if rest.is_Add:
        return rest is expression and _shares_nothing(rest)
    bases = (f.base if f.is_Pow and f.exp.is_Integer else f for f in sympy.Mul.make_args(rest))
    return all(base.is_Symbol or base is sympy.S.One or base.is_Add and _shares_nothing(base) for base in bases)


def _shares_nothing(total: Any) -> bool:
    """A polynomial whose terms have no number, symbol or minus sign in common."""
    numbers, rests = zip(*(term.as_coeff_Mul() for term in total.args))
    factors = [f for rest in rests if rest is not sympy.S.One for f in sympy.Mul.make_args(rest)]
    if not all(f.is_Symbol or f.is_Pow and f.base.is_Symbol and f.exp.is_Integer and f.exp.p > 0 for f in factors):
        return False
    whole = [number.p for number in numbers if number.is_Integer]
    is_primitive = len(whole) == len(numbers) and math.gcd(*whole) == 1 and max(whole) > 0
    return is_primitive and not set.intersection(*(rest.free_symbols for rest in rests))


def size(expression: Any) -> int:
    return sum([not node.args and node is not sympy.S.NegativeOne for node in nodes(expression)])


def shortest(expression: Any, *sources: Any) -> Any:
    """The form with the fewest symbols. A bracket that stands in one of `sources` is kept whole where it divides."""
    product = factored(expression)
    forms = [expression, product]
    if size(product) > 4:
        brackets = {node for source in sources for node in source.atoms(sympy.Add)}
        fitting = (bracket for bracket in sympy.ordered(brackets) if bracket.free_symbols <= product.free_symbols)
        forms[1:1] = [bracket * factored(product / bracket) for bracket in fitting]
    return min(forms, key=size)


def merged(terms: Iterable[Any]) -> tuple[Any, ...]:
    """The terms of a sum in the order given, with like terms added up."""
    coefficients: dict[Any, Any] = {}
    for term in terms:
        for part in term.as_ordered_terms() if term.is_Add else [term]:
            coefficient, rest = part.as_coeff_Mul()
            coefficients[rest] = coefficients.get(rest, 0) + coefficient
    return tuple(scaled(coefficient, rest) for rest, coefficient in coefficients.items() if coefficient != 0)


def scaled(*factors: Any) -> Any:
    """The product, but 3(1 - θ) is not multiplied out."""
    numbers, rests = zip(*(factor.as_coeff_Mul() for factor in factors))
    extra, rest = sympy.Mul(*rests).as_coeff_Mul()
    number = sympy.Mul(*numbers, extra)
    return sympy.Mul(number, rest, evaluate=False) if rest.is_Add and number not in (0, 1) else number * rest


def with_powers_joined(expression: Any) -> Any:
    """λ^(k + 1) for λ·λ^k, which SymPy keeps apart."""

    def repeats(node: Any) -> bool:
        return bool(node.is_Mul) and len({factor.as_base_exp()[0] for factor in node.args}) < len(node.args)

    if not any(map(repeats, nodes(expression))):
        return expression
    return expression.replace(repeats, lambda product: sympy.powsimp(product, combine="exp"))


def powers(product: Any) -> list[tuple[Any, Any]]:
    """Each factor as a base and a rational exponent."""
    factors = sympy.ordered(sympy.Mul.make_args(product))
    return [f.args if f.is_Pow and f.exp.is_Rational else (f, sympy.S.One) for f in factors]


def split(term: Any, *unknowns: Any) -> tuple[Any, Any]:
    """The factor that is free of the unknowns, and the rest."""
    varying, constant = sympy.sift(sympy.Mul.make_args(term), lambda factor: factor.has(*unknowns), binary=True)
    return scaled(sympy.S.One, *constant), sympy.Mul(*varying)


@lru_cache(maxsize=512)
def derivative(term: Any, x: Any) -> Any:
    """With constant factors brought out of the sums over a sample, and no fraction within a fraction."""
    constant, rest = split(term, x)
    slope = differentiated(rest, x)
    if slope.has(sympy.exp, sympy.Sum):
        slope = slope.replace(lambda node: node.is_Mul, _logistic)
        slope = slope.replace(lambda node: isinstance(node, sympy.Sum) and node.has(x), _pulled_out)
    if slope.is_Add and not rest.is_Add and not rest.is_Pow:
        return sympy.Add(*(scaled(constant, gathered(part)) for part in slope.args))
    return scaled(constant, gathered(slope))


@lru_cache(maxsize=1024)
def differentiated(e: Any, x: Any) -> Any:
    """`e.diff(x)`, in the same form. SymPy spends most of its time there asking whether each part is zero."""
    if not x.is_Symbol or not (e.is_Add or e.is_Mul or e.is_Pow or e.is_Atom or isinstance(e, sympy.log | sympy.exp)):
        return e.diff(x)
    if e == x or x not in e.free_symbols:
        return sympy.Integer(e == x)
    slopes = [differentiated(part, x) for part in e.args]
    if e.is_Add:
        return sympy.Add(*slopes)
    if e.is_Mul:
        return sympy.Add(*(sympy.Mul(*e.args[:k], d, *e.args[k + 1 :]) for k, d in enumerate(slopes) if d != 0))
    if e.is_Pow:
        by_base = slopes[0] * e.exp / e.base
        return e * (by_base if slopes[1] == 0 else slopes[1] * sympy.log(e.base) + by_base)
    return e.fdiff() * slopes[0]


def _logistic(product: Any) -> Any:
    """exp(z)/(1 ± exp(z)) is 1/(exp(-z) ± 1)."""
    for factor in sympy.ordered(product.args):
        for side in (1, -1) if isinstance(factor, sympy.exp) else ():
            if (share := 1 / (1 + side * factor)) in product.args:
                others = [other for other in product.args if other not in (factor, share)]
                return sympy.Mul(*others) / (1 / factor + side)
    return product


def _pulled_out(total: Any) -> Any:
    body = gathered(total.function)
    if (
        not body.is_Add
        and size(body) < MAX_COMBINED
        and any(sympy.denom(term).free_symbols for term in _terms_of_divisors(body))
    ):
        body = masked(sympy.together, body)
    constant, body = split(body, *total.variables)
    return scaled(constant, sympy.Sum(body, *total.limits))


def _terms_of_divisors(product: Any) -> list[Any]:
    divisors = [base for base, power in powers(product) if power < 0 and base.is_Add]
    return [term for divisor in divisors for term in divisor.args if not term.has(sympy.exp)]
