from random import Random

import sympy

from symest.algebra.factoring import factorised
from symest.algebra.rewriting import differentiated, gathered, multiplied_out

SYMBOLS = sympy.symbols("x a N S_xy theta #0 x2 x10", positive=True)


def random_expression(random, depth):
    if not depth:
        return random.choice([*SYMBOLS, *SYMBOLS[:3], sympy.Integer(2), sympy.Rational(-3, 4), sympy.S.One])
    a, b = (random_expression(random, random.randrange(depth)) for _ in range(2))
    return random.choice([a + b, a - b, a - b, a * b, a / (b or 1), a**2, (a * (a - b)).expand(), a + sympy.exp(b)])


def test_it_is_what_sympy_gives():
    random = Random(0)
    for _ in range(300):
        expression = random_expression(random, 4)
        if not expression.has(sympy.zoo, sympy.nan):
            assert factorised(expression) == sympy.factor(expression), expression


def test_gathering_is_what_sympy_gives():
    random = Random(2)
    for _ in range(300):
        expression = random_expression(random, 3) * random_expression(random, 1) ** random.choice([1, -1, -2])
        if not expression.has(sympy.zoo, sympy.nan):
            assert gathered(expression) == sympy.factor_terms(expression), expression


def test_the_derivative_is_what_sympy_gives():
    random, x = Random(1), SYMBOLS[0]
    for _ in range(100):
        a, b = random_expression(random, 3), random_expression(random, 2)
        expression = random.choice([a * b, a * sympy.log(b + x), (a + x) ** b, sympy.sqrt(a) * sympy.gamma(b + x)])
        if not expression.has(sympy.zoo, sympy.nan):
            assert differentiated(expression, x) == expression.diff(x), expression


def test_multiplying_out_is_what_sympy_gives():
    random = Random(3)
    for _ in range(300):
        expression = random_expression(random, 3) * random_expression(random, 2) ** random.choice([1, 2, 3])
        if not expression.has(sympy.zoo, sympy.nan):
            assert multiplied_out(expression) == sympy.expand(expression), expression
