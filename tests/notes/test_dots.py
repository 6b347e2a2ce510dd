"""Matrices and series with dots, gradients, sums under a condition, and functions that go by name."""

from random import Random

import numpy as np
import pytest
from scipy import special

from .steps import last


def matrix(*rows):
    return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"


DESIGN = "$$X = " + matrix("1 & x_1", r"\vdots & \vdots", "1 & x_n") + "$$ Then "
SPREADS = matrix(r"\sigma_1^2 & \cdots & 0", r"\vdots & \ddots & \vdots", r"0 & \cdots & \sigma_n^2")
TOTAL, CUBIC = r"\sum_{i=1}^n ", "$$f(x, y) = x^2 y + y^3$$ "
BELL = r"\exp\left(-\frac12 (\mathbf x - \mathbf m)^T \Sigma^{-1} (\mathbf x - \mathbf m)\right)"
# The page, what stands for @ in the true step, and the slip.
WRONG = [
    (DESIGN + "$$X^T X = " + matrix(f"@ & {TOTAL} x_i", f"{TOTAL} x_i & {TOTAL} x_i^2") + "$$", "n", "1"),
    ("$$" + matrix(r"1 & \cdots & 1") + matrix("y_1", "y_2", r"\vdots", "y_n") + f"= {TOTAL} @$$", "y_i", "y_i^2"),
    (rf"$$\Sigma = {SPREADS}$$ so $$|\Sigma| = \prod_{{i=1}}^n \sigma_i^@$$", "2", "3"),
    (
        rf"$$W = diag(w_1, \dots, w_n)$$ $$\mathbf X^T W \mathbf X = {TOTAL} @ \mathbf x_i \mathbf x_i^T$$",
        "w_i",
        "w_i^2",
    ),
    (r"$$z = E[X_1] + \dots + E[X_n] = \mu + \dots + \mu = @ \mu$$", "n", "n^2"),
    (r"$$\underbrace{p \cdots p}_{k} \underbrace{(1-p) \cdots (1-p)}_{n-k} = p^k (1-p)^{n @ k}$$", "-", "+"),
    (r"$$\sin x = x - \frac{x^3}{@} + \frac{x^5}{120} - \cdots$$", "6", "3"),
    (CUBIC + r"$$\nabla f = (2xy, x^2 + @ y^2)$$", "3", "2"),
    (CUBIC + r"$$\nabla^2 f(x, y) = " + matrix("2y & 2x", "2x & @ y") + "$$", "6", "3"),
    (r"$$\frac{d^3}{d\theta^3} \log\theta = \frac{@}{\theta^3}$$", "2", "1"),
    (r"$$\frac{d^4}{dt^4} e^{t^2/2} \Big|_{t=0} = @$$", "3", "4"),
    (r"$$\frac{\partial}{\partial w_j} f(w)^2 = @ f(w) \frac{\partial f(w)}{\partial w_j}$$", "2", "3"),
    (rf"$$\int {BELL} d\mathbf x = |2\pi\Sigma|^{{@}}$$", "1/2", "-1/2"),
    (r"$$\sum_{\substack{j=1 \\ j \ne i}}^n x_j = \sum_{j=1}^n x_j @ x_i$$", "-", "+"),
    (r"$$\sum_{m=0, m \ne k}^{N-1} x_m = \sum_{m=0}^{N-1} x_m @ x_k$$", "-", "+"),
    (rf"$$\left({TOTAL} x_i\right)^2 = {TOTAL} x_i^2 + @ \sum_{{1 \le i < j \le n}} x_i x_j$$", "2", "3"),
    (rf"$$\sum_{{i \in [n]}} (x_i + 1) = {TOTAL} x_i @ n$$", "+", "-"),
    (r"$$\prod_{i: y_i = 1} p_i \prod_{i: y_i = 0} (1 - p_i) = \prod_{i=1}^n p_i^{y_i} (1 - p_i)^{1 @ y_i}$$", *"-+"),
    (r"$$\|\beta\|_1 + \|\beta\|_2^2 = \sum_{j=1}^p (|\beta_j| + @ \beta_j^2)$$", "", "2"),
    (r"$$g(p) = \arcsin\sqrt p$$ $$g'(p) = \frac{1}{@\sqrt{p(1-p)}}$$", "2", "4"),
    (r"$$\frac{d}{dx} \operatorname{sen} x = @ \cos x$$", "", "-"),
    (
        r"$$\nabla_w \sigma(w^T x) = \sigma(w^T x) (1 @ \sigma(w^T x)) x$$",
        *"-+",
    ),
]
# Each is true, and is read only in part.
UNDECIDED = [
    r"$$\frac{d}{dx} \operatorname{sinc}(x) = \frac{x \cos x - \sin x}{x^2}$$",
    r"$$\frac{d}{dx} \lg x = \frac{1}{x \ln 2}$$",
    r"$$\frac{p}{1 - (1-p)^2} = p + p(1-p)^2 + p(1-p)^4 + \cdots$$",
    r"$$z = f(0) + 0 + 0 + \dots = f(0)$$",
    r"$$z = \sigma^2 + \dots + \sigma^2 = (n-1) \sigma^2$$",
    r"$$[a_1, \dots, a_n] " + matrix("b_1", r"\vdots", "b_n") + f"= {TOTAL} a_i b_i$$",
    "$$z = " + matrix(r"I & \cdots & I") + matrix("a_1 I", r"\vdots", "a_n I") + f"= {TOTAL} a_i I$$",
]
FALSE = [
    r"$$\sum_{j \ne i} x_j = \sum_j x_j$$",
    "$$" + matrix("x_1", "x_3", r"\vdots", "x_n") + "=" + matrix("x_1", r"\vdots", "x_n") + "$$",
    "$$" + matrix(r"a_1 & \cdots & 1", r"\vdots & \ddots & \vdots", r"0 & \cdots & a_n") + r"= diag(a_1, \dots, a_n)$$",
    r"$$p \cdots p \, q \cdots q = (pq)^n$$",
    rf"$$\sum_{{i: x_i > 0}} x_i = {TOTAL} x_i$$",
    rf"$$\sum_{{i: y_i \ne 1}} x_i = {TOTAL} x_i$$",
    r"$$\sum_{x: g(x) = y} p(x) (a + b) = \sum_{x: g(x) = y} p(x) (a - b)$$",
    r"$$\|\mathbf x\|_1 = \|\mathbf x\|_\infty$$",
    r"$$\int e^{-(\mathbf x^T \mathbf x)^2} d\mathbf x = \int e^{-\mathbf x^T \mathbf x} d\mathbf x$$",
    r"$$\arcsin(\sin x) = x$$",
    r"$$\|\beta\|_1 = \sum_{j=1}^p \beta_j$$",
    r"$$\|\beta\|_\infty = \max_j \beta_j$$",
]


@pytest.mark.parametrize(("page", "right", "slip"), WRONG)
def test_the_true_step_is_confirmed_and_the_slip_is_found(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize("page", UNDECIDED)
def test_what_is_not_known_raises_no_alarm(page):
    finding = last(page)
    assert (finding.verdict, finding.suspect) == ("unchecked", False)


@pytest.mark.parametrize("page", FALSE)
def test_a_false_step_is_not_confirmed(page):
    assert not last(page).holds


@pytest.mark.parametrize(
    ("name", "function"),
    {
        r"\arcsin": np.arcsin,
        r"\cos^{-1}": np.arccos,
        r"\tan^{-1}": np.arctan,
        r"\tanh^{-1}": np.arctanh,
        r"\sec": lambda x: 1 / np.cos(x),
        r"\csc": lambda x: 1 / np.sin(x),
        r"\cot": lambda x: 1 / np.tan(x),
        r"\operatorname{sech}": lambda x: 1 / np.cosh(x),
        r"\operatorname{erfc}": special.erfc,
        r"\operatorname{erf}^{-1}": special.erfinv,
        r"\operatorname{probit}": special.ndtri,
        r"\operatorname{lgamma}": special.gammaln,
        r"\operatorname{trigamma}": lambda x: special.polygamma(1, x),
        r"\operatorname{logit}^{-1}": special.expit,
        r"\operatorname{softplus}": lambda x: np.logaddexp(0, x),
    }.items(),
)
def test_a_named_function_has_the_values_that_scipy_gives(name, function):
    tenths = Random(name).randint(1, 9)
    page, value = rf"$$z = 2 {name}({tenths}/10) = @$$", 2 * float(function(tenths / 10))
    assert last(page, f"{value:.5f}").holds
    assert not last(page, f"{value * 1.1:.5f}").holds


def test_a_design_matrix_with_dots_is_the_one_that_numpy_writes_out():
    random = Random(2)
    for _ in range(4):
        size, power = random.randint(4, 9), random.randint(2, 3)
        design = np.array([[1, k, k**power] for k in range(size + 1)])
        rows = [f"1 & {k} & {k}^{power}" for k in (0, 1, size)]
        page = "$$X = " + matrix(*rows[:2], r"\vdots & \vdots & \vdots", rows[2]) + r"$$ $$z = \det(X^T X) = @$$"
        value = round(np.linalg.det(design.T @ design))
        assert last(page, str(value)).holds
        assert not last(page, str(2 * value)).holds
