from fractions import Fraction
from random import Random

import sympy

from symest.algebra.polynomials import Polynomial, monomial

X = sympy.symbols("x:3")


def drawn(random):
    numbers = [1, -1, 2, Fraction(-3, 4)]
    terms = range(random.randint(1, 4))
    return Polynomial({monomial(random.randrange(3) for _ in X): random.choice(numbers) for _ in terms})


def in_sympy(p):
    assert all(p.values()) and all(each == monomial(each) for each in p)
    return sympy.Poly(sum(sympy.Rational(c) * sympy.prod(map(pow, X, each)) for each, c in p.items()), *X, domain="QQ")


def test_the_arithmetic_is_sympys():
    random = Random(0)
    for _ in range(60):
        p, q, k = drawn(random), drawn(random), random.randrange(3)
        a, b = in_sympy(p), in_sympy(q)
        assert in_sympy(p * q - p**2 + q) == a * b - a**2 + b and not p - p
        assert (p.lead, p.degree(k)) == (a.LC(), a.degree(k))
        for power in range(3):
            assert in_sympy(p.coefficient(k, power)).as_expr() == a.as_expr().coeff(X[k], power)
        assert (p * q).quotient(q) == p and (p.quotient(q) is None) == bool(a.rem(b))
