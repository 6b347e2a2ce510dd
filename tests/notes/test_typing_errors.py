"""Slips of the hand: a transpose, a sum, a function or a condition left out, and one letter for another."""

import re

import pytest

from symest.notes.check import check_text

from .steps import last

SQUARES = r"$$z = (y - X\beta)^T (y - X\beta) = "
LINEAR = r"$y = X\beta + \epsilon$. $$z = \frac{\partial}{\partial\beta} (y - X\beta)^T (y - X\beta) = "
GROUPS = r"$$S = \sum_{i=1}^k \sum_{j=1}^{n_i} (y_{ij} - d_i)^2$$ "
# The page, what stands for @ in the true step, and the slip.
WRONG = [
    (SQUARES + r"y^T y - 2 \beta^T X^T y + \beta@ X^T X \beta$$", "^T", ""),
    (r"$$z = \operatorname{tr}(S^{-1} (x - m) (x - m)^T) = (x - m)@ S^{-1} (x - m)$$", "^T", ""),
    (r"$$z = \sum_{i=1}^n a (x_i - m) = a @ x_i - n a m$$", r"\sum_{i=1}^n", ""),
    (r"$$z = \sum_{k=0}^n 2 r^k c_k = 2 \sum_{k=@}^n r^k c_k$$", "0", "1"),
    (r"$$z = \int_0^1 a t^2 e^{-t} \, dt = a \int_0^1 t^2 e^{-t} \, d@$$", "t", "u"),
    (r"$$z = \log \frac{a}{b} + c = \log a - @ b + c$$", r"\log", ""),
    (r"$$z = c \exp(a) \exp(-b/2) = c @(a - b/2)$$", r"\exp", ""),
    (r"$$z = E[2 X + 3 Y + X Y] = 2 E[X] + 3 E[@] + E[X Y]$$", "Y", "X"),
    (r"It is defined as $$p(a | b) = @$$", r"\frac{p(a, b)}{p(b)}", r"\frac{p(b)}{p(a, b)}"),
    (r"$$z = \frac{b^a y^{a-1}}{\Gamma(a) b^a} e^{-y} = \frac{1}{\Gamma(a)} y^{a@} e^{-y}$$", "-1", ""),
    (r"$$p(t | y) \propto t^2 (1 - t) \cdot 3 t \cdot 9 t = @ t^4 (1 - t)$$", "27", "54"),
    (GROUPS + r"$$\frac{\partial S}{\partial d_i} = @ \sum_{j=1}^{n_i} (y_{ij} - d_i)$$", "-2", "2"),
    (r"$$P^\perp = I - P$$ $$z = \mathbf{x}^T P^\perp \mathbf{x} = \mathbf{x}^T (I @ P) \mathbf{x}$$", "-", "+"),
    (r"$$\cal{L}(p) = p^k (1-p)^m$$ $$z = \log \cal{L}(p) = k \log p @ m \log(1-p)$$", "+", "-"),
    (r"$$z = \bf{x}^T \bf{y} + (a + b)^2 = \bf{y}^T \bf{x} + a^2 @ 2 a b + b^2$$", "+", "-"),
    # With the model put in for y, both sides of this one would be 0.
    (LINEAR + r"@ \frac{\partial}{\partial\beta} (\beta^T X^T X \beta - 2 y^T X \beta)$$", "", r"\frac{1}{2}"),
]
SUSPECT = [
    (r"$$z = \int_0^1 a t^2 g(t) \, dt = a \int_0^1 t^2 g(t) \, d@$$", "t", "u"),
    (r"$$p(a | b) = \frac{p(b@) p(a)}{p(b)}$$", " | a", ""),
    (r"$$\frac{\partial}{\partial A} \operatorname{tr}(A B) = B@$$", "^T", ""),
    (r"$$\frac{\partial}{\partial A} x^T A y = @$$", "x y^T", "y x^T"),
    (r"The covariance is $$z = H^T C^{-1} H + H^T H = H@ (C^{-1} + I) H$$", "^T", ""),
    (r"$$z = X@ (I - X (X^T X)^{-1} X^T) y = X^T y - X^T X (X^T X)^{-1} X^T y$$", "^T", ""),
    (r"$$z = 2 \sum_{i=1}^n x_i = \sum_{i@1}^n 2 x_i$$", "=", "-"),
    (r"Let $X \perp @$. $$Var(X + Y) = Var(X) + Var(Y)$$", "Y", "Z"),
    (r"Let $X \perp\!\!\!\perp Y@$. $$E[X Y] = E[X] E[Y]$$", "", r" \mid Z"),
    (r"Let $X @\perp Y$. $$E[X Y] = E[X] E[Y]$$", "", r"\not"),
]
UNCONFIRMED = [
    (r"$$z = \mathbf{A} \mathbf{b} = @$$", r"(\mathbf{b}^T \mathbf{A}^T)^T", r"\mathbf{b}^T \mathbf{A}^T"),
    (r"Write $\bar x$ for the @ of the sample. $$\sum_{i=1}^n (x_i - \bar x) = 0$$", "mean", "midrange"),
    (r"$$M(m) = \log R$$ $$z = M(@) - M(m) = 0$$", "m", "m_1"),
]
RIGHT = [
    r"$$y_j \sim \mathrm{Bin}(n, p_j)$$ $$p(y | p_j) = \mathrm{Bin}(y_j; n, p_j)$$",
    r"$$P(F = f) = \sum P(F = f, S = s)$$",
    r"In a Markov chain, $$p(x, y, z) = p(x) p(y | x) p(z | y)$$",
    r"$$A(m) = \log p(y | t, m)$$ Hence $$A(m) = \log p(y | t)$$",
    r"The matrices $A$ and $B$ commute. $$z = (A B)^{-1} = A^{-1} B^{-1}$$",
    r"$$\ell(m) = -\frac{n}{2} \log 2\pi - \sum_i (x_i - m)^2 / 2 = -\sum_i (x_i - m)^2 / 2$$",
    r"$$\frac{\partial}{\partial \mathbf{x}} \mathbf{A} \mathbf{x} = \mathbf{A}^T$$",
]
# Each holds, and is false without any one of its transposes.
MATRICES = [
    SQUARES + r"y^T y - 2 \beta^T X^T y + \beta^T X^T X \beta$$",
    r"Their covariance matrix is $$z = E[(X - E[X]) (Y - E[Y])^T] = E[X Y^T] - E[X] E[Y]^T$$",
    r"With the covariance $\Sigma$, $$z = (A \Sigma A^T + B \Sigma A^T)^T = A \Sigma A^T + A \Sigma B^T$$",
    r"$$z = (\mathbf{H} \mathbf{u} + \mathbf{w})^T \mathbf{v} = \mathbf{u}^T \mathbf{H}^T \mathbf{v}"
    r" + \mathbf{w}^T \mathbf{v}$$",
]


@pytest.mark.parametrize(("page", "true", "slip"), WRONG)
def test_a_slip_is_found_and_its_correction_holds(page, true, slip):
    assert last(page, true).holds
    step = last(page, slip)
    assert step.verdict == "wrong"
    if step.suggestion:
        assert last(f"{page.rpartition(' = ')[0]} = {step.suggestion}$$").holds


@pytest.mark.parametrize(("page", "true", "slip"), SUSPECT)
def test_a_slip_that_something_unsaid_would_save_is_suspect(page, true, slip):
    assert last(page, true).holds
    assert last(page, slip).suspect


@pytest.mark.parametrize(("page", "true", "false"), UNCONFIRMED)
def test_no_letter_is_given_another_meaning_to_confirm_a_step(page, true, false):
    assert last(page, true).holds
    assert not last(page, false).holds


@pytest.mark.parametrize("page", RIGHT)
def test_what_authors_knowingly_leave_out_raises_neither_an_alarm_nor_a_warning(page):
    assert not any(step.suspect or step.verdict == "wrong" for step in check_text(page).findings)


@pytest.mark.parametrize("page", MATRICES)
def test_no_lost_transpose_is_confirmed(page):
    assert last(page).holds
    for mark in re.compile(r"\^T").finditer(page, page.rindex(" = ")):
        assert not last(page[: mark.start()] + page[mark.end() :]).holds


def test_a_lost_transpose_is_reported_as_shapes_that_do_not_fit():
    step = last(WRONG[0][0])
    assert step.reason == "the shapes of the vectors and matrices on the right do not fit"
    assert step.suggestion == r"y^T y - 2 \beta^T X^T y + \beta^T X^T X \beta"


def test_a_font_switch_ends_with_its_side():
    page = r"\begin{align} a &= \bf x + y = \bf y + x \\ b &= (u + v)^2 \\ &= u^2 @ 2 u v + v^2 \end{align}"
    assert last(page, "+").verdict == "proved"
    assert last(page, "-").latex == "(u + v)^2 = u^2 - 2 u v + v^2"
