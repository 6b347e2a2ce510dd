import random
import re
from fractions import Fraction

import pytest

from symest.formula.breaking import Line, Margin, broken
from symest.formula.latex import latex
from symest.formula.tree import Div, Fold, Listing, Name, add, call, equal, mul, number
from symest.formula.unicode import unicode

x, n, theta = Name("x"), Name("n"), Name("theta")
TERMS = [(x[k] - theta) ** 2 for k in range(1, 15)]


def test_what_fits_stays_side_by_side():
    assert broken(["a = b", "b > 0"], Margin(30), ".") == [Line("", r"a = b, \qquad b > 0.")]


def test_a_chain_breaks_before_its_signs():
    side = latex(add(*TERMS[:4]))
    assert broken([f"L = {side} = {side} = 1"], Margin(30)) == [Line("L", f"= {side}"), Line("", f"= {side} = 1")]


@pytest.mark.parametrize("width", [22, 32, 40])
@pytest.mark.parametrize(
    "body",
    [
        add(*TERMS),
        mul(*TERMS),
        call("exp", -add(*TERMS) / 2),
        call("log", add(*TERMS) / add(*TERMS[1:])),
        Fold("sum", mul(*TERMS), n, number(1), Name("N")),
        Listing(tuple(map(number, range(60)))),
    ],
)
def test_long_formulas_end_inside_the_margin(body, width):
    lines = broken([latex(equal(Name("L")(theta), body))], Margin(width))
    assert len(lines) > 1 and Margin(width).holds(lines)
    for line in lines:
        assert line.right.count(r"\left") == line.right.count(r"\right")
        assert line.right.count("{") == line.right.count("}")
        assert not re.search(r"(\\log|\\exp|\\sum_\S+|[-+=])$", line.right)


def test_a_product_goes_to_the_next_line_whole():
    product = Fold("prod", mul(*TERMS[:3]), n, number(1), Name("N"))
    _, second = broken([latex(equal(Name("L"), mul(product, product)))], Margin(30))
    assert second.right == rf"\quad \times {latex(product)}"


def test_a_wide_matrix_is_known_not_to_fit():
    matrix = r"\begin{pmatrix} " + " & ".join(["123456"] * 12) + r" \end{pmatrix}"
    assert not Margin(30).holds(broken([f"A = {matrix}"], Margin(30)))


def test_breaking_keeps_the_value():
    random_source = random.Random(1)

    def arithmetic(depth):
        if not depth:
            return number(value := random_source.randint(2, 9999)), Fraction(value)
        (a, p), (b, q), (c, r) = (arithmetic(depth - 1) for _ in "abc")
        choices = [(a + b - c, p + q - r), (mul(a, b, c), p * q * r), ((a - b) ** 2, (p - q) ** 2)]
        return random_source.choice(choices + [(mul(Div(a, b), c), p / q * r)] * bool(q))

    for _ in range(60):
        formula, value = arithmetic(4)
        python = " ".join(unicode(line.left + line.right) for line in broken([latex(formula)], Margin(18)))
        python = python.translate(str.maketrans({"−": "-", "·": "*", "×": "*", "²": "**2"})).replace("⁻¹", "**-1")
        python = re.sub(r"(?<=[\d)]) ?(?=\()|(?<=\)) ?(?=\d)", "*", python)
        assert eval(re.sub(r"\d+", r"F(\g<0>)", python), {"F": Fraction}) == value, python  # noqa: S307
