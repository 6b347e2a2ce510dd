from fractions import Fraction

import pytest

from symest.formula.context import POSITIVE, Context, Law, Variable, integers
from symest.formula.evaluate import evaluate
from symest.formula.tree import Fold, Moment, Name, call, number
from symest.formula.values import Unevaluable

x, n, e = Name("x"), Name("n"), Name("e")
TOTAL = Fold("sum", x[n], n, number(1), number(3))
SAMPLE = Context().declare(Variable(x, length=(number(3),)))
DICE = SAMPLE.distribute(Law(x, integers(1, 6), number(1) / 6))


def mean(formula, context):
    return evaluate(Moment("E", (formula,)), context)


def test_moments_of_three_dice():
    rolls = [a + b + c for a in range(1, 7) for b in range(1, 7) for c in range(1, 7)]
    assert mean(TOTAL**3, DICE) == Fraction(sum(roll**3 for roll in rolls), 216)
    assert evaluate(Moment("Var", (TOTAL,)), DICE) == Fraction(35, 4)
    assert evaluate(Moment("Cov", (x[1], TOTAL)), DICE) == Fraction(35, 12)


def test_a_density_is_integrated():
    context = SAMPLE.distribute(Law(x, POSITIVE, call("exp", -x)))
    assert float(mean(TOTAL**2, context)) == pytest.approx(3 * 4)


def test_a_stated_mean_is_used_in_place_of_the_law():
    square = Fold("sum", e[n], n, number(1), number(3)) ** 2
    context = DICE.define(e[n], x[n] - number(7) / 2)
    assert mean(square, context) == Fraction(35, 4)
    assert mean(square, context.define(Moment("E", (e[n] ** 2,)), 10)) == 30


def test_no_guess_for_what_does_not_multiply_out():
    with pytest.raises(Unevaluable):
        mean(call("sqrt", TOTAL), DICE)
