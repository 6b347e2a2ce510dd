"""A sign that is proved must hold at every point that the facts allow."""

from __future__ import annotations

from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import exp, log, sqrt

from symest.algebra.signs import Facts, Sign

a, b, c = sympy.symbols("a b c", real=True)
POSITIVE, NONNEGATIVE = Sign.POSITIVE, Sign.NONNEGATIVE
UNIT = ((a, POSITIVE), (1 - a, POSITIVE))


@pytest.mark.parametrize(
    ("facts", "expression", "expected"),
    [
        ((*UNIT, (b, POSITIVE), (c - b, POSITIVE)), -b / a**2 - (c - b) / (1 - a) ** 2, Sign.NEGATIVE),
        (UNIT, a - a**3, POSITIVE),
        (UNIT, 2 * a - 1, Sign.ANY),
        (UNIT, log(a), Sign.NEGATIVE),
        ((), a**2 - 2 * a * b + b**2, NONNEGATIVE),
        ((), exp(a) - 1 - a, NONNEGATIVE),
        ((), sympy.ceiling(a) - a, NONNEGATIVE),
        (((b, NONNEGATIVE),), sqrt(a**2 + b) - a, NONNEGATIVE),
        (((b, POSITIVE),), sqrt(a**2 + b) - a, POSITIVE),
        (((a, POSITIVE),), 1 / a - sympy.polygamma(1, a), Sign.NEGATIVE),
        (((a, POSITIVE), (b, POSITIVE)), sympy.polygamma(1, a + b) - sympy.polygamma(1, a), Sign.NEGATIVE),
        (((a, POSITIVE), (a * b - c**2, NONNEGATIVE)), b - c**2 / a, NONNEGATIVE),
        (((a - b, Sign.ZERO),), a**2 - b**2, Sign.ZERO),
    ],
)
def test_known_signs(facts, expression, expected):
    assert Facts(facts).sign(expression) is expected


ATOMS = st.sampled_from([a, b, a, b, a * b, a**2, exp(a), abs(b), sqrt(1 + b**2), 1 / (1 + a**2), sympy.S.One])
SUMS = st.lists(st.tuples(st.integers(-2, 2), ATOMS), min_size=1, max_size=3).map(
    lambda terms: sympy.Add(*(weight * atom for weight, atom in terms))
)
FACTS = st.lists(st.tuples(SUMS, st.sampled_from([POSITIVE, NONNEGATIVE])), min_size=1, max_size=3)
GRID = list(product([sympy.Rational(Fraction(k, 2)) for k in (-6, -2, -1, 0, 1, 2, 5)], repeat=2))


@given(FACTS, SUMS, SUMS)
def test_no_allowed_point_contradicts_a_proof(facts, factor, rest):
    expression = sympy.expand(facts[0][0] * factor + rest)
    proved = Facts(tuple(facts)).sign(expression)

    def sign_at(e, point):
        return Sign.of(int(sympy.sign(e.xreplace(dict(zip((a, b), point))).evalf(30, chop=1e-20))))

    allowed = (point for point in GRID * (proved is not Sign.ANY) if all(sign_at(g, point) in s for g, s in facts))
    assert all(sign_at(expression, point) in proved for point in allowed)
