"""Closed forms are held against mpmath's quadrature and summation."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Rational, binomial, exp, factorial, gamma, log, oo, pi, sqrt

from symest.algebra.integrals import integrate, known_sign, reduced, series

x, m = sp.symbols("x m", real=True)
a, b, s, p = sp.symbols("a b s p", positive=True)
k, n = sp.Symbol("k", integer=True), sp.Symbol("n", integer=True, positive=True)
POINT = {a: Rational(7, 2), b: Rational(9, 4), s: Rational(3, 2), m: Rational(-1, 3), p: Rational(2, 7), n: 6}
HALF = Rational(1, 2)
NORMAL = exp(-((x - m) ** 2) / (2 * s)) / sqrt(2 * pi * s)
LAPLACE = exp(-Abs(x - m) / s) / (2 * s)
LOGNORMAL = exp(-((log(x) - m) ** 2) / (2 * s)) / (x * sqrt(2 * pi * s))
WEIBULL = a / s * (x / s) ** (a - 1) * exp(-((x / s) ** a))
STUDENT = gamma((a + 1) / 2) / (gamma(a / 2) * sqrt(a * pi) * s) * (1 + ((x - m) / s) ** 2 / a) ** (-(a + 1) / 2)
CAUCHY = 1 / (pi * s * (1 + ((x - m) / s) ** 2))
WALD = sqrt(a / (2 * pi * x**3)) * exp(-a * (x - s) ** 2 / (2 * s**2 * x))
GAMMA = b**a * x ** (a - 1) * exp(-b * x) / gamma(a)


def sign(expression):
    """As `known_sign`, with p and e^-a below 1."""
    return known_sign(expression.xreplace({p: p / (1 + p), exp(-a): 1 / (1 + a)}))


DENSITIES = [
    (x ** (a - 1) * (1 - x) ** (b - 1) / sp.beta(a, b), 0, 1),
    (GAMMA, 0, oo),
    (b**a * x ** (-a - 1) * exp(-b / x) / gamma(a), 0, oo),
    (NORMAL, -oo, oo),
    (LAPLACE, -oo, oo),
    (LOGNORMAL, 0, oo),
    (WEIBULL, 0, oo),
    (STUDENT, -oo, oo),
    (CAUCHY, -oo, oo),
    (WALD, 0, oo),
    (x / s**2 * exp(-(x**2) / (2 * s**2)), 0, oo),
    (a * s**a / x ** (a + 1), s, oo),
    (a * s**a / (x + s) ** (a + 1), 0, oo),
    (b * exp(-b * (x - m)), m, oo),
    (exp(-(x - m) / s) / (s * (1 + exp(-(x - m) / s)) ** 2), -oo, oo),
    (exp(-(x - m) / s - exp(-(x - m) / s)) / s, -oo, oo),
    (a * b * x ** (a - 1) * (1 - x**a) ** (b - 1), 0, 1),
    (a * b * x ** (a - 1) / (1 + x**a) ** (b + 1), 0, oo),
    (a**2 / (1 + a) * (1 + x) * exp(-a * x), 0, oo),
    (2 * (s - x) / s**2, 0, s),
    (1 / s, m, m + s),
    ((1 + p * x) / 2, -1, 1),
    (sqrt(2 / (pi * s)) * exp(-(x**2) / (2 * s)), 0, oo),
    (2 / (pi * (1 + x**2)), 0, oo),
    (2 * sqrt(s**2 - x**2) / (pi * s**2), -s, s),
    (1 - Abs(x), -1, 1),
    (-(a**2) * x ** (a - 1) * log(x), 0, 1),
    (p * a * exp(-a * x) + (1 - p) * b * exp(-b * x), 0, oo),
    ((1 + p * sp.cos(x)) / (2 * pi), 0, 2 * pi),
    (log(1 + s) * (1 + s) ** x / s, 0, 1),
    (sqrt(s / (2 * pi)) * exp(-s / (2 * (x - m))) / (x - m) ** Rational(3, 2), m, oo),
]


@pytest.mark.parametrize(("density", "low", "high"), DENSITIES, ids=str)
def test_a_density_comes_to_exactly_one(density, low, high):
    total = integrate(density, x, low, high, sign)
    assert (total.reduced, total.conditions) == (1, ())


def quadrature(integrand, low, high):
    low, high = (sp.S(end).subs(POINT) for end in (low, high))
    cuts = [low, *(cut for cut in (POINT[m], 0, 1, 3) if low < cut < high), high]
    cuts[-1] = 20 if integrand.has(exp(x)) and high == oo else high  # mpmath cannot take e^(-e^x) far out
    function = sp.lambdify(x, integrand.subs(POINT), "mpmath")
    return float(mpmath.quad(function, [mpmath.mpf(float(cut)) for cut in cuts]))


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (x**4 * NORMAL, -oo, oo),
        (x**3 * NORMAL, 0, oo),
        (x**2 * NORMAL, -2, 1),
        (x * NORMAL, -oo, 1),
        (exp(b * x) * NORMAL, -oo, oo),
        (Abs(x - m) * NORMAL, -oo, oo),
        (x**2 * LAPLACE, -oo, oo),
        (x * LOGNORMAL, 0, oo),
        (log(x) ** 2 * LOGNORMAL, 0, oo),
        (x**2 * WEIBULL, 0, oo),
        (log(x) * WEIBULL, 0, oo),
        (x**2 * STUDENT, -oo, oo),
        ((x - m) ** 2 / (s**2 + (x - m) ** 2) ** 2 * CAUCHY, -oo, oo),
        (x**2 * WALD, 0, oo),
        (WALD / x, 0, oo),
        ((x - s) ** 2 * GAMMA, 0, oo),
        (log(x) ** 2 * GAMMA, 0, oo),
        (GAMMA, 1, oo),
        (GAMMA, 0, 2),
        (GAMMA, 1, 2),
        (x ** (-a) * exp(-b / x), 1, 4),
        (x**2 * exp(x), -oo, 1),
        (x ** (a - 1) * (1 - x) ** b, 0, HALF),
        (x ** (a - 1) * (1 - x) ** b, HALF, 1),
        (x ** (a - 1) * (1 - x) ** b, Rational(1, 4), HALF),
        (x**a * (1 - x) ** b * (1 + x**2), 0, 1),
        (x**3 * (1 - x) * (2 + x) ** 2, 0, 1),
        (x**9 * (1 - x) ** 8 * (2 + x) ** 2, 0, 1),
        (((1 + x) / 2) ** a * ((1 - x) / 2) ** b, -1, 1),
        (x**b / (s + x) ** (a + b), 0, oo),
        (log(1 - x) * x**a, 0, 1),
        (log(x) * a * s**a / x ** (a + 1), s, oo),
        (log(x) / x, 1, 3),
        (1 / x, 1, s),
        (x ** (-a) * exp(-b / x**2), 0, oo),
        ((1 / (1 + exp(-x))) ** a * (1 - 1 / (1 + exp(-x))) ** b, -oo, oo),
        (exp(a * x - b * exp(x)), -oo, oo),
        (sqrt(x**2), -1, 2),
    ],
    ids=str,
)
def test_a_closed_form_agrees_with_quadrature(integrand, low, high):
    total = integrate(integrand, x, low, high)
    assert all(condition.subs(POINT) > 0 for condition in total.conditions)
    expected = pytest.approx(quadrature(integrand, low, high), rel=1e-8)
    assert float(total.value.subs(POINT)) == expected
    assert float(total.reduced.subs(POINT)) == expected


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (x * CAUCHY, -oo, oo),
        (x**2 * CAUCHY, -oo, oo),
        (sp.S.One, -oo, oo),
        (1 / x, 0, 1),
        (x**m, 0, oo),
        (x**a / (1 - x), 0, 1),
        (exp(-b * x) / x, 0, oo),
        (exp(-b / x) / sqrt(x), 0, oo),
        (exp(m * x), -oo, oo),
        (exp(x**2), -oo, oo),
        (x**2 - x, 0, oo),
    ],
    ids=str,
)
def test_divergence_is_proved(integrand, low, high):
    assert integrate(integrand, x, low, high).status == "divergent"


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [(NORMAL * CAUCHY, -oo, oo), (1 / x**2, -1, 1), ((exp(-x) - exp(-2 * x)) / x, 0, oo), (x**x, 0, 1)],
    ids=str,
)
def test_what_fits_no_form_is_unknown(integrand, low, high):
    assert integrate(integrand, x, low, high).status == "unknown"


def test_open_conditions_are_reported():
    assert integrate(x * a * s**a / x ** (a + 1), x, s, oo).conditions == (a - 1,)
    assert integrate(exp(m * x) * GAMMA, x, 0, oo).conditions == (b - m,)


def test_half_integer_exponents():
    assert integrate(sqrt(x) * sqrt(1 - x), x, 0, 1).reduced == pi / 8


def test_gamma_ratios_cancel():
    assert reduced(sp.beta(a + 2, b) / sp.beta(a, b)) == a * (a + 1) / ((a + b) * (a + b + 1))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 14), st.integers(-1, 9), st.lists(st.integers(-3, 3), max_size=3), st.sampled_from([1, HALF]))
def test_a_polynomial_times_a_beta_kernel(first, second, coefficients, high):
    integrand = x**first * (1 - x) ** Rational(second, 2) * (20 + sum(c * x**j for j, c in enumerate(coefficients)))
    assert float(integrate(integrand, x, 0, high).value) == pytest.approx(quadrature(integrand, 0, high), rel=1e-6)


POISSON = exp(-a) * a**k / factorial(k)
BINOMIAL = binomial(n, k) * p**k * (1 - p) ** (n - k)
NEGATIVE_BINOMIAL = binomial(k + a - 1, k) * p**a * (1 - p) ** k
MASSES = [
    (POISSON, 0, oo),
    (BINOMIAL, 0, n),
    (BINOMIAL.subs(n, 10), 0, 10),
    (NEGATIVE_BINOMIAL, 0, oo),
    (p * (1 - p) ** (k - 1), 1, oo),
    ((k + 1) * p**2 * (1 - p) ** k, 0, oo),
    (p**k * (1 - p) ** (1 - k), 0, 1),
    (-(p**k) / (k * log(1 - p)), 1, oo),
    (1 / n, 1, n),
    (2 * k / (n * (n + 1)), 1, n),
    ((1 - exp(-a)) * exp(-a * k), 0, oo),
    (a**k / ((exp(a) - 1) * factorial(k)), 1, oo),
]


@pytest.mark.parametrize(("mass", "low", "high"), [*MASSES, (6 / (pi * k) ** 2, 1, oo)], ids=str)
def test_probabilities_add_up_to_exactly_one(mass, low, high):
    total = series(mass, k, low, high, sign)
    assert (total.reduced, total.conditions) == (1, ())


@pytest.mark.parametrize(("mass", "low", "high"), MASSES, ids=str)
@pytest.mark.parametrize("function", [(k - s) ** 2, exp(-k)], ids=str)
def test_an_expectation_agrees_with_the_sum_of_its_terms(function, mass, low, high):
    term = sp.lambdify(k, (function * mass).subs(POINT), "mpmath")
    expected = sum(term(mpmath.mpf(j)) for j in range(low, min(sp.S(high).subs(POINT), 150) + 1))
    total = series(function * mass, k, low, high, sign)
    assert float(total.reduced.subs(POINT)) == pytest.approx(float(expected), rel=1e-9)


@pytest.mark.parametrize("term", [1 / k, (1 + a) ** k, k], ids=str)
def test_a_divergent_series(term):
    assert series(term, k, 1, oo).status == "divergent"
