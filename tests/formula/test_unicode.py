import random
import re
from fractions import Fraction

import pytest

from symest.formula.latex import latex
from symest.formula.tree import Add, Div, Group, Mul, Neg, Pow, number
from symest.formula.unicode import columns, unicode


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"S \log \theta + (N - S) \log(1 - \theta)", "S log θ + (N − S) log(1 − θ)"),
        (r"-\frac{S}{\theta^2} - \frac{N - S}{(1 - \theta)^2} < 0", "−S/θ² − (N − S)/(1 − θ)² < 0"),
        (r"\hat\theta_{\mathrm{MLE}} = \frac{1}{N} \sum_{n=1}^{N} x_n", "θ̂_MLE = (1/N) ∑ₙ₌₁ᴺ xₙ"),
        (r"\theta^{x_n} (1 - \theta)^{1 - x_n}", "θ^xₙ (1 − θ)^(1 − xₙ)"),
        (r"\frac{1}{\sqrt{2 \pi \sigma^2}}", "1/√(2πσ²)"),
        (r"\frac{d^2 \ell}{d \theta^2}", "d²ℓ/dθ²"),
        (r"\int_0^1 \theta^3 (1 - \theta) \ d\theta", "∫₀¹ θ³(1 − θ) dθ"),
        (r"p(\theta \mid \mathcal D), \qquad 0 \le \theta \le 1", "p(θ | D),    0 ≤ θ ≤ 1"),
        (r"(\mathbf x - \boldsymbol\mu)^\top \boldsymbol\Sigma^{-1}", "(x − μ)ᵀ Σ⁻¹"),
        (r"\log \frac{a}{b}", "log (a/b)"),
        (r"\frac{\frac{a}{b}}{c}", "(a/b)/c"),
        (r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}", "Γ(a) Γ(b)/Γ(a + b)"),
        (r"\begin{pmatrix} 1 & -2 \\ 3 & 4 \end{pmatrix}", "[1, −2; 3, 4]"),
        (r"\mathop{\mathrm{arg\ max}}\limits_{\theta} L(\theta)", "arg max_θ L(θ)"),
        (r"x \in (0, 1]", "x ∈ (0, 1]"),
        (r"\left. f(x) \right\rvert_{x = 1}", "f(x)|ₓ₌₁"),
        (r"e^{-\lambda x} \lambda", "e^(−λx) λ"),
        (r"\frac{1}{2.5}", "1/2.5"),
        (r"\frac{3!}{14!}", "3!/14!"),
    ],
)
def test_reads_as_a_person_would_type_it(source, text):
    assert unicode(source) == text


def arithmetic(random_source, depth):
    """A formula and its exact value."""
    if not depth:
        return number(value := random_source.randint(2, 30)), Fraction(value)
    (a, x), (b, y) = (arithmetic(random_source, random_source.randrange(depth)) for _ in "ab")
    choices = [(Add((a, b)), x + y), (Add((a, Neg(b))), x - y), (Mul((a, b)), x * y), (Neg(a), -x), (Group(a), x)]
    choices += [(Pow(a, number(2)), x**2), *([(Div(a, b), x / y), (Div(a, b, slash=True), x / y)] if y else [])]
    return random_source.choice(choices)


def test_one_line_keeps_the_value_by_the_usual_precedence():
    random_source = random.Random(0)
    for _ in range(500):
        formula, value = arithmetic(random_source, 5)
        python = unicode(latex(formula)).translate(str.maketrans({"−": "-", "·": "*", "²": "**2"}))
        python = re.sub(r"(?<=[\d)]) ?(?=\()|(?<=\)) ?(?=\d)", "*", python)
        assert eval(re.sub(r"\d+", r"F(\g<0>)", python), {"F": Fraction}) == value, python  # noqa: S307


def test_columns_count_hangul_twice_and_accents_not_at_all():
    assert columns("가능도 θ̂") == 8
