import pytest
import sympy
from sympy import exp, log

from symest.algebra.sums import Summation, worked_out

n = sympy.Symbol("n", integer=True)
a, b, k = sympy.symbols("a b k", positive=True)
x, y, z = (sympy.IndexedBase(sympy.Symbol(name, positive=True))[n] for name in "xyz")
OVER_N = Summation((n,), frozenset("ab"))


@pytest.mark.parametrize(
    ("expression", "terms"),
    [
        ((x - a) ** 2 / x, {x: 1, 1: -2 * a, 1 / x: a**2}),
        (log(a * x), {1: log(a), log(x): 1}),
        (exp(a - x), {exp(-x): exp(a)}),
        ((x / a) ** k, {x**k: a**-k}),
        (y / (a * x + b * x), {y / x: 1 / (a + b)}),
    ],
)
def test_separable(expression, terms):
    assert OVER_N.separate(expression) == terms


@pytest.mark.parametrize("expression", [abs(x - a), log(1 + (x - a) ** 2), x**a, exp(a * x), 1 / (a + x)])
def test_inseparable(expression):
    assert OVER_N.separate(expression) is None


@pytest.mark.parametrize(
    ("residual", "constant", "columns"),
    [
        (y - z - a * x, 0, {y - z: 1, x: -a}),
        (y - a - b * (x - 3), 3 * b - a, {y: 1, x: -b}),
        (y - k - b * (x - k), 0, {y - k: 1, x - k: -b}),
    ],
)
def test_linear_form_has_few_columns(residual, constant, columns):
    form = OVER_N.linear_form(residual)
    assert (form.constant, form.columns) == (constant, columns)


def test_sums_over_a_concrete_index_are_worked_out():
    a, b, r = sympy.symbols("a b r", real=True)
    k, size, y = sympy.Symbol("k", integer=True), sympy.Symbol("N", integer=True, positive=True), sympy.IndexedBase("y")
    for term, left in [((a + b * k) ** 2, 0), (k / 2**k, 0), (k**2 + k * y[k], 1), (r**k, 1)]:
        found = worked_out(sympy.Sum(term, (k, 0, size - 1)))
        assert len(found.atoms(sympy.Sum)) == left
        assert sympy.expand(found.subs(size, 5).doit() - sum(term.subs(k, j) for j in range(5))).subs(r, 1) == 0
