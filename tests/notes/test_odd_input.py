"""Any text gives a report, and what is too large is left unchecked while the page goes on."""

from random import Random

import pytest

from symest.notes import check
from symest.notes.check import check_text

PIECES = r"""
    x y_i n \theta \hat\mu \bar x \sigma^2 X^T \Sigma^{-1} 0 1 2 0.5 10 = = = + + - - \cdot / ^ _ { } ( ) [ ] | \|
    , ; ! ' \frac \frac{a}{b} \sqrt \log \exp e^ \sum \sum_{i=1}^n \prod_i \int \int_0^1 dx \frac{d}{dx} \partial
    \nabla_w \Gamma(
    \left( \right) \\ & \quad \text{if} \dots \le < \approx \propto \sim \in
    \Rightarrow E[ p(x|\theta) f(x) \infty \lim
    \begin{pmatrix} \end{pmatrix} \begin{cases} \end{cases} \binom \overset \mathbf \arg\max_w \operatorname{tr} N( \def
    \newcommand #1 % $ θ ² − 가 \over \mid \{ \} \langle \rangle :
""".split()  # noqa: SIM905
ATOMS = [
    r"x",
    r"y",
    r"x_i",
    r"n",
    r"\theta",
    r"\hat\theta",
    r"\bar{x}",
    r"\sigma^2",
    r"X",
    r"w^T",
    r"0",
    r"1",
    r"2",
    r"0.5",
    r"\pi",
    r"e",
    r"\infty",
    r"f(x)",
    r"p(x|\theta)",
    r"I",
    r"\ell(\theta)",
]  # noqa: SIM905
FORMS = r"""@+@ @-@ @\,@ (@)(@) \frac{@}{@} {@}^{@} \log(@) \exp(@) \sqrt{@} |@| \sum_{i=1}^n(@) \prod_i(@) E[@] (@)^T
    \frac{d}{d\theta}(@) \int_0^1(@)dx \Gamma(@) N(x;@,@) \mathrm{Var}(@) (@)^{-1}
    \arg\max_x(@)
    \mathrm{tr}(@) (@)!""".split()  # noqa: SIM905


def formula(random, depth):
    if depth == 0 or random.random() < 0.2:
        return random.choice(ATOMS)
    first, *others = random.choice(FORMS).split("@")
    return first + "".join(f" {formula(random, depth - 1)} {text}" for text in others)


def soup(random):
    return " ".join(random.choices(PIECES, k=random.randint(1, 14)))


def chain(random):
    sign = random.choice(["=", "=", "=", r"\propto", "<", r"\sim"])
    return f" {sign} ".join(formula(random, random.randint(0, 2)) for _ in range(random.randint(2, 3)))


@pytest.mark.parametrize(("make", "pages"), [(soup, 200), (chain, 15)])
def test_any_page_gives_a_report(make, pages):
    for seed in range(pages):
        random = Random(seed)
        page = "\n".join(f"$${make(random)}$$" for _ in range(3))
        report = check_text(page, random.choice([".md", ".tex"]))
        assert all(1 <= finding.line <= finding.end_line <= 3 for finding in report.findings), page


@pytest.mark.parametrize(
    "latex",
    [
        r"\def\a{\a} \a = 1",
        r"\def\a#1{\a{#1#1}} \a{x} = 1",
        r"\def\a{\b\b} \def\b{\a\a} \a = 1",
        "{" * 5000 + "x" + "}" * 5000 + " = 1 + y",
        r"\sqrt" * 3000 + " 2 = 1",
        "1 + " + "9" * 5000 + " = 2",
        "9^{9^{9^{9^9}}} = 2 + 2",
        r"\sum_{i=1}^{10^{15}} i = 2 + 2",
        r"2^{2^{2^{100}}} < 2 + 2",
    ],
    ids=range(9),
)
def test_the_absurd_is_unchecked_and_the_page_goes_on(latex):
    report = check_text(f"$${latex}$$\n\n$$(u + v)^2 = u^2 + 2uv + v^2$$")
    assert [finding.verdict for finding in report.findings] == ["unchecked", "proved"]


@pytest.mark.parametrize("call", ["I(X; Y; Z)", r"I(X; Y \| Z)", r"P(1, \dots, n \mid x)", "p(x_{:t}, x_{1:t:2})"])
def test_an_unusual_list_of_arguments_is_read_as_some_function(call):
    assert check_text(f"$${call} + {call} = 2 {call}$$").findings[0].holds
    assert not check_text(f"$${call} = H(X) - H(X \\mid Y)$$").findings[0].holds


def test_a_step_that_never_ends_is_unchecked_and_the_page_goes_on(monkeypatch):
    decide = check.decide

    def stuck(step):
        while step.line.position == 0:
            pass
        return decide(step)

    monkeypatch.setattr(check, "decide", stuck)
    report = check.Document.in_text("$$a = b$$ $$c = d$$", ".md", "-").checked(timeout=1.0)
    assert [finding.verdict for finding in report.findings] == ["unchecked", "given"]


def test_the_work_on_the_mean_of_an_endless_sum_of_labels_is_bounded_by_count():
    page = r"$u_k \in \{1, 2\}$. $$z = E\left[\sum_{k=0}^\infty 2^{-k} u_k\right] = 2 E[u_0] + 1$$"
    assert not check_text(page).findings[-1].holds  # no time limit is set here
