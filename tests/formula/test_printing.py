import pickle
import re
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from symest.formula import tree as t
from symest.formula.context import POSITIVE, Context, Range, Variable, integers
from symest.formula.evaluate import evaluate
from symest.formula.latex import latex
from symest.formula.numerals import rounded, stated
from symest.formula.tidy import tidy
from symest.formula.tree import Name, call, number
from symest.formula.values import Undefined, real
from symest.narrate.page import Page

a, b, theta, mu, v, N, S, x, n = map(Name, ["a", "b", "theta", "mu", "sigma^2", "N", "S", "x", "n"])
Sigma, u = Name("Sigma", bold=True), Name("u", bold=True)
PAGE = Page(
    Context().declare(
        Variable(a, POSITIVE),
        Variable(b, POSITIVE),
        Variable(N, integers(1), "size"),
        Variable(S, integers(0, N), "statistic"),
        Variable(x, role="observed", length=(N,)),
        Variable(theta, Range(number(0), number(1)), "parameter"),
        Variable(mu, role="parameter"),
        Variable(v, POSITIVE, "parameter"),
    )
)


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        (3 * (1 - theta) - theta, r"3 (1 - \theta) - \theta"),
        (a - (b + 1), "a - (b + 1)"),
        (a * -b, "a (-b)"),
        ((-a) ** 2, "(-a)^2"),
        ((a**b) ** 2, "(a^b)^2"),
        (call("log", a) * b, r"(\log a) b"),
        (call("factorial", 3) * call("factorial", 1), r"3! \cdot 1!"),
        (2 * number(Fraction(1, 3)), r"2 \cdot \frac{1}{3}"),
        (a ** (N / (2 * b)), "a^{N/(2 b)}"),
        (1 / (2 * v**2), r"\frac{1}{2 \sigma^4}"),
        (theta.accented("hat").labelled("MLE"), r"\hat\theta_{\mathrm{MLE}}"),
        (Name("p")(x[n], given=[theta]), r"p(x_n \mid \theta)"),
        (t.Derivative(Name("ell"), (v, v), "partial"), r"\frac{\partial^2 \ell}{\partial (\sigma^2)^2}"),
        (t.Fold("sum", x[n], n, number(1), N) * a, r"\left(\sum_{n=1}^{N} x_n\right) a"),
        (t.Transpose(u) * Sigma**-1 * u, r"\mathbf u^\top \boldsymbol\Sigma^{-1} \mathbf u"),
        (call("log", call("det", Sigma)), r"\log \det \boldsymbol\Sigma"),
        (Name("rate_new"), r"\mathrm{rate}_ {\mathrm{new}}"),
        (Name(r"a\input{x}%"), r"\mathrm{ainputx}"),
    ],
)
def test_written_forms(formula, printed):
    assert latex(formula) == printed


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        (20 * theta**3 - 20 * theta**4, r"20 \theta^3 (1 - \theta)"),
        (S / theta - (N - S) / (1 - theta), r"\frac{S - N \theta}{\theta (1 - \theta)}"),
        ((S + a) / (N + b + a), r"\frac{a + S}{a + b + N}"),
        (call("log", theta) * x[n], r"x_n \log \theta"),
        ((mu - x[n]) ** 2, r"(x_n - \mu)^2"),
        (1 / call("sqrt", 2 * t.PI * v), r"\frac{1}{\sqrt{2 \pi \sigma^2}}"),
    ],
)
def test_sympy_is_written_as_a_textbook_would(formula, printed):
    assert latex(PAGE.write(sympy.factor(PAGE.sympy(formula)))) == printed


def test_numbers_are_stated_exactly_and_then_rounded():
    assert latex(stated(a, Fraction(3, 4))) == r"a = \frac{3}{4} = 0.75"
    assert latex(stated(a, Fraction(-2, 3))) == r"a = -\frac{2}{3} \approx -0.6667"
    assert latex(stated(a, Fraction(5))) == "a = 5"
    assert latex(rounded(Fraction(1, 3 * 10**8))) == r"3.333 \cdot 10^{-9}"


def test_substitution_leaves_bound_variables_alone():
    integral = t.Integral(theta, theta, number(0), theta)
    assert t.substitute(integral, {theta: a}) == t.Integral(theta, theta, number(0), a)


def test_a_pickled_formula_keeps_its_order_and_no_hash():
    formula = 3 * (1 - theta) - theta
    hash(formula)
    assert b"_hash" not in pickle.dumps(formula)
    assert pickle.loads(pickle.dumps(formula)) == formula


FORMULAS = st.recursive(
    st.sampled_from([a, theta, mu, v, N, S, *map(number, range(4))]),
    lambda parts: st.one_of(
        *(st.builds(operation, parts, parts) for operation in (t.add, t.mul, t.Div, lambda p, q: p - q)),
        st.builds(t.Pow, parts, st.sampled_from([number(2), number(-1), number(Fraction(1, 2)), a])),
        st.builds(call, st.sampled_from(["log", "sqrt", "abs", "sigmoid"]), parts),
    ),
    max_leaves=7,
)
POINT = {"a": Fraction(7, 5), "theta": Fraction(2, 7), "mu": Fraction(-3, 2), "sigma^2": Fraction(5, 3), "N": 5, "S": 2}


@given(FORMULAS)
def test_rewriting_keeps_the_value_that_sympy_gives(formula):
    try:
        value = float(real(evaluate(formula, Context(), POINT)))
    except Undefined:
        return
    expression = PAGE.sympy(formula)
    expected = expression.subs({symbol: sympy.Rational(POINT[symbol.name]) for symbol in expression.free_symbols})
    assert value == pytest.approx(float(expected), abs=1e-12)
    for rewritten in (tidy(formula), PAGE.write(expression)):
        assert float(real(evaluate(rewritten, Context(), POINT))) == pytest.approx(value, abs=1e-12)
        assert not re.search(r"\\[^A-Za-z ]|[^A-Za-z0-9]_[^ ]", latex(rewritten)), "Markdown would alter it"
