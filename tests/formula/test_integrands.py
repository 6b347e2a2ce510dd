"""Machine numbers stand in for an integrand only where they are as good as its sixty digits."""

from contextlib import suppress
from fractions import Fraction
from random import Random

import mpmath
import pytest

from symest.formula import integrands
from symest.formula import tree as t
from symest.formula.context import Context
from symest.formula.evaluate import Evaluator, evaluate
from symest.formula.values import real

x, a, f = t.Name("x"), t.Name("a"), t.Name("f")


def random_formula(random, depth):
    if not depth:
        return random.choice([x, x, 1 - x, t.number(Fraction(random.randint(1, 9), 7)), t.number(1)])
    left, right = (random_formula(random, random.randrange(depth)) for _ in range(2))
    calls = [t.call(name, left) for name in integrands.FUNCTIONS]
    return random.choice([left + right, left - right, left * right, left / right, left**right, left**3, *calls])


def test_the_error_is_within_its_bound():
    random, compared = Random(0), 0
    for _ in range(400):
        formula = random_formula(random, 4)
        rough = integrands.in_floats(Evaluator(Context()), t.Integral(formula, x), {})
        for at in (random.uniform(-3, 3), 10 ** random.uniform(-12, 1), 1 - 10 ** random.uniform(-12, 0)):
            with suppress(ArithmeticError):
                value, error = rough((at, integrands.ROUNDING)) if rough else 1 / 0
                assert abs(real(evaluate(formula, Context(), {"x": at})) / value - 1) <= 1.01 * error, formula
                compared += 1
    assert compared > 600


@pytest.mark.parametrize(
    "body, high, expected",
    [
        ((1 - x) ** Fraction(-99, 100), t.number(1), 100),
        ((t.call("exp", x / 10**14) - 1) * 10**14, t.number(1), 0.5),
        (x**4000 * (1 - x) ** 6000, t.number(1), mpmath.beta(4001, 6001)),
        (f(2 * x), t.INFINITY, 0.5),
    ],
)
def test_poles_cancellation_and_underflow_keep_their_digits(body, high, expected):
    context = Context().define(f(a), t.call("exp", -a))
    assert abs(evaluate(t.Integral(body, x, t.number(0), high), context) / expected - 1) < 1e-9


def test_an_integral_can_still_be_differentiated():
    slope = t.Derivative(t.Integral(t.call("exp", -a * x), x, t.number(0), t.INFINITY), (a,))
    assert abs(evaluate(slope, Context(), {"a": 2}) + 0.25) < 1e-9


def test_what_is_remembered_in_a_sum_follows_its_indices():
    n, k, j = t.Name("n"), t.Name("k"), t.Name("j")
    one, three = t.number(1), t.number(3)
    context = Context().define(f[n, k], (a * n + k) / t.Fold("sum", a * n + j, j, one, three))
    total = t.Fold("sum", t.Fold("sum", k * f[n, k], k, one, three), n, one, three)
    evaluator = Evaluator(context, budget=10_000)
    for value in (Fraction(1), Fraction(2), Fraction(1, 2), Fraction(1, 3)):
        expected = sum(k * (value * n + k) / (3 * value * n + 6) for n in (1, 2, 3) for k in (1, 2, 3))
        assert evaluator.value(total, {"a": value}) == expected


@pytest.mark.parametrize("error", [0.0, 1e-11, 1e-5])
def test_numbers_are_told_apart_just_past_the_tolerance(error):
    evaluator, random = Evaluator(Context()), Random(0)
    evaluator.error = error
    for _ in range(300):
        size = Fraction(random.uniform(-9, 9)) * Fraction(10) ** random.randint(-400, 400)
        times = Fraction(2 ** random.uniform(-5, 5)) * random.choice([-1, 1])
        other = size + abs(size) * times * Fraction(evaluator.tolerance())
        assert evaluator.compare(real(other), real(size)) == (times > 1) - (times < -1)
