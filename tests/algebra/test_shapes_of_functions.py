"""Roots, limits, concavity and equal forms."""

from __future__ import annotations

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import exp, gamma, log, oo, sqrt

from symest.algebra.asymptotes import is_unbounded, towards
from symest.algebra.concavity import is_concave
from symest.algebra.rewriting import derivative, merged, scaled, shortest, split
from symest.algebra.roots import cleared, polynomials, real_roots, roots
from symest.algebra.signs import Facts, Sign

x, y, k = sympy.symbols("x y k", real=True)
p, q = sympy.symbols("p q", positive=True)
UNIT = Facts(((x, Sign.POSITIVE), (1 - x, Sign.POSITIVE)))


def test_clearing_keeps_only_the_factor_that_changes_sign():
    product = cleared(3 / x - 1 / (1 - x), UNIT, x)
    assert sympy.expand(product.numerator * product.constant) == 3 - 4 * x
    assert sympy.expand(product.multiplier) == x - x**2


@pytest.mark.parametrize(
    ("expression", "unknown", "scale", "coefficients"),
    [
        (3 - k * exp(2 * x), x, exp(2 * x), [3, -k]),
        (sqrt(p) - p + 1, p, sqrt(p), [1, 1, -1]),
        (x**2 - 1, x, x, [-1, 0, 1]),
    ],
)
def test_the_scale_on_which_an_equation_is_polynomial(expression, unknown, scale, coefficients):
    found, (table,) = polynomials([expression], unknown, Facts())
    assert (found.u, table) == (scale, coefficients)


def test_a_transcendental_equation_has_no_such_scale():
    assert polynomials([x - exp(x)], x, Facts()) is None


@given(st.integers(-5, 5).filter(bool), st.integers(-9, 9), st.integers(-9, 9))
def test_the_first_root_of_a_quadratic_is_where_it_falls(a, b, c):
    if b * b > 4 * a * c:
        falling, rising = map(float, roots([sympy.Integer(n) for n in (c, b, a)]))
        assert sorted([falling, rising]) == pytest.approx(sorted(np.roots([a, b, c])))
        assert 2 * a * falling + b < 0


def test_real_roots():
    found = real_roots([sympy.Integer(n) for n in (2, -2, -1, 1)])
    assert list(map(float, found)) == pytest.approx([-(2**0.5), 1, 2**0.5])


@pytest.mark.parametrize(
    ("expression", "end", "expected"),
    [(p * log(x), 0, -oo), (-p / (1 - x), 1, -oo), (x * log(x), 0, None), (k * log(x), 0, None), (exp(-1 / x), 0, 0)],
)
def test_limits(expression, end, expected):
    assert towards(expression, x, sympy.Integer(end), UNIT) == expected


@pytest.mark.parametrize(
    ("expression", "unbounded"),
    [
        (-4 * log(p) - log(1 + 9 / p**2), True),
        (-2 * log(p) - log(1 + 9 / p**2), False),
        (-log(p) - 1 / p, False),
        (-log(p) / p - 1 / p - log(gamma(1 / p)), True),
        (-log(p) / p - 2 / p - log(gamma(1 / p)), False),
    ],
)
def test_growth_without_bound(expression, unbounded):
    assert is_unbounded(expression, p) is unbounded


@pytest.mark.parametrize(
    ("expression", "unknowns", "concave"),
    [
        (x - log(1 + exp(x + k * y)), [x, y], True),
        (-abs(x - y) - x**2, [x, y], True),
        (log(gamma(p + q)) - log(gamma(p)) - log(gamma(q)), [p, q], True),
        (log(1 + k * x), [x], True),
        (-log(1 + x**2), [x], False),
        (-((x * y - 1) ** 2), [x, y], False),
        (abs(x), [x], False),
        (k * log(p), [p], False),
    ],
)
def test_concavity(expression, unknowns, concave):
    assert is_concave(expression, unknowns, Facts()) is concave


PIECES = st.sampled_from([x, k, 1 - x, log(1 + exp(-k * x)), 1 / (1 + (k - x) ** 2), exp(x / p), sympy.Rational(-3, 2)])


@given(st.lists(PIECES, min_size=1, max_size=3))
def test_no_rewriting_changes_a_value(factors):
    product, point = sympy.Mul(*factors), {x: sympy.Rational(2, 7), k: sympy.Rational(-5, 3), p: 2}
    forms = [scaled(*factors), shortest(product), sympy.Mul(*split(product, x)), sympy.Add(*merged([product]))]
    assert [float(form.subs(point)) for form in forms] == pytest.approx([float(product.subs(point))] * 4)
    assert float(derivative(product, x).subs(point)) == pytest.approx(float(product.diff(x).subs(point)))
