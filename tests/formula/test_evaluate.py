import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from symest.formula import tree as t
from symest.formula import values as v
from symest.formula.context import POSITIVE, REALS, Context, Law, Variable, integers
from symest.formula.evaluate import evaluate
from symest.formula.tree import INFINITY, Name, call, number
from symest.formula.values import Column, Matrix, Undefined, Unevaluable, plain, real

x, k, n, N, A, u = map(Name, ["x", "k", "n", "N", "A", "u"])
ZERO, ONE, HALF = number(0), number(1), Fraction(1, 2)
ROWS = [[4, 1, 0], [1, 3, -1], [0, -1, 2]]
MATRICES = Context().declare(Variable(u, shape=(number(3),))).fix({"A": Matrix.of(map(Fraction, r) for r in ROWS)})


def value(formula, context=None):
    return float(real(evaluate(formula, context or Context())))


def over_sample(body, operator="sum"):
    return t.Fold(operator, body, n, ONE, N)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (t.Integral(x**-HALF * (1 - x) ** -HALF, x, ZERO, ONE), math.pi),
        (call("log", t.Integral(x**3000 * (1 - x) ** 2000, x, ZERO, ONE)), special.betaln(3001, 2001)),
        (t.Integral(call("exp", -((x - 10**7) ** 2) * 50), x, -INFINITY, INFINITY), math.sqrt(math.pi / 50)),
        (t.Integral(1 / (1 + x**2), x, -INFINITY, INFINITY), math.pi),
        (t.Integral(call("exp", -call("abs", x - 3)), x, -INFINITY, INFINITY), 2),
        (t.Integral(x * call("exp", -(x**2)), x, -INFINITY, INFINITY), 0),
        (t.Integral(x**-3, x, number(2), INFINITY), 1 / 8),
        (t.Fold("sum", number(30) ** k / call("factorial", k), k, ZERO, INFINITY), math.exp(30)),
        (t.Fold("sum", 1 / k**2, k, ONE, INFINITY), math.pi**2 / 6),
        (t.Between(x * call("log", x) - x, x, ZERO, ONE), -1),
        (t.Limit((1 + 1 / x) ** x, x, INFINITY), math.e),
        (t.Limit(call("log", x), x, ZERO, 1), -math.inf),
        (t.At(t.Derivative(call("log", call("gamma", x)), (x, x)), x, number(3)), special.polygamma(1, 3)),
        (ZERO**0, 1),
    ],
)
def test_calculus(formula, expected):
    assert value(formula) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    "formula",
    [
        1 / (ONE - 1),
        call("log", -1),
        call("sqrt", -1),
        call("gamma", 0),
        t.Integral(1 / x, x, ZERO, ONE),
        t.Integral(1 / x, x, ONE, INFINITY),
        t.Fold("sum", 1 / k, k, ONE, INFINITY),
        t.Limit(call("sin", x), x, INFINITY),
        number(9) ** number(9) ** number(9) ** 9,
    ],
)
def test_no_value(formula):
    with pytest.raises(Undefined):
        evaluate(formula, Context())


def test_matrices_agree_with_numpy():
    inverse = np.linalg.inv(ROWS)
    assert np.allclose(plain(evaluate(A**-1, MATRICES)), inverse)
    assert np.allclose(plain(evaluate(t.Derivative(call("log", call("det", A)), (A,)), MATRICES)), inverse.T)
    assert np.allclose(plain(evaluate(A**HALF * A**HALF - t.Identity(), MATRICES)), ROWS - np.eye(3))
    gradient = t.At(t.Derivative(t.Transpose(u) * A * u, (u,)), u, t.Array(((ONE,), (ZERO,), (ONE,))))
    assert np.allclose(plain(evaluate(gradient, MATRICES)), 2 * np.array(ROWS) @ [1, 0, 1])
    gaussian = t.Integral(call("exp", -(t.Transpose(u) * A * u / 2)), u)
    assert value(gaussian, MATRICES) == pytest.approx(1 / stats.multivariate_normal(cov=inverse).pdf([0, 0, 0]))
    with pytest.raises(Unevaluable):
        evaluate(A + 1, MATRICES)


@pytest.mark.parametrize("size", [5, 500, 5000])
def test_long_data_gives_what_numpy_gives(size):
    data = np.random.default_rng(size).integers(1, 900, size)
    context = Context().fix({"x": Column(data.tolist(), 100), "N": Fraction(size)})
    context, data = context.define(Name("bar:x"), over_sample(x[n]) / N), data / 100
    assert type(evaluate(over_sample((x[n] - Name("bar:x")) ** 2), context)) is Fraction
    for formula, expected in [
        (over_sample((x[n] - Name("bar:x")) ** 2), size * data.var()),
        (over_sample(call("log", x[n])), np.log(data).sum()),
        (over_sample(x[n], "median"), np.median(data)),
        (over_sample(call("indicator", t.chain(x[n], ">", 4))), (data > 4).sum()),
        (t.Fold("sum", x[n] * x[n - 1], n, number(2), N), data[1:] @ data[:-1]),
    ]:
        assert value(formula, context) == pytest.approx(expected)


def test_moments_under_a_law():
    poisson = Law(k, integers(0), number(3) ** k * call("exp", -3) / call("factorial", k))
    assert value(t.Moment("Var", (k,)), Context().distribute(poisson)) == pytest.approx(3)
    sample = Context().declare(Variable(x, REALS, length=(N,))).fix({"N": Fraction(3)})
    sample = sample.distribute(Law(x, POSITIVE, 2 * call("exp", -2 * x)))
    assert value(t.Moment("E", (over_sample(x[n]) ** 3,)), sample) == pytest.approx(stats.gamma(3, 0, 0.5).moment(3))


def test_a_remembered_sum_still_varies_with_its_index():
    mean, Fold = Name("m"), t.Fold
    context = Context().define(mean, Fold("sum", n * k, n, number(1), number(3)))
    inner = Fold("sum", call("abs", mean + 1) * mean, k, number(1), number(2))
    assert evaluate(Fold("sum", mean + inner, k, number(1), number(2)), context) == 6 + 12 + 2 * (7 * 6 + 13 * 12)


@given(st.lists(st.fractions(), min_size=2, max_size=5), st.integers(-4, 4))
def test_quick_rational_arithmetic_is_that_of_fractions(numbers, exponent):
    a, b, *_ = numbers
    pairs = [(v.total(numbers), sum(numbers)), (v.product(numbers), math.prod(numbers)), (v.negative(a), -a)]
    pairs += [(v.over(a, b), a / b), (v.power(b, Fraction(exponent)), b**exponent)] if b else []
    assert all(found.as_integer_ratio() == right.as_integer_ratio() for found, right in pairs)
    assert v.compare(a, b) == (a > b) - (a < b)
