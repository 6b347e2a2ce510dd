"""Steps that hold at ordinary values and fail elsewhere, each beside the step that is right."""

import math
from fractions import Fraction

import pytest

from symest.notes.check import check_text

from .steps import last

PARETO = r"The density is $$f(x) = a x^{-a-1}, x > 1$$ with $a > 0$. "
SCORE = r"$$L(t) = t^3 (1-t)^2$$ $$L'(t) = 3 t^2 (1-t)^2 - 2 t^3 (1-t) = 0$$ "
HYPOTHESES = r"Under $H_0$, $X \sim N(0, 1)$. Under $H_1$, $X \sim N(1, 1)$. "
# What stands for @ makes the page false in the first form, and true in the second.
SUSPECT = [
    # An inequality fails in a narrow window, or its sides meet.
    (r"$$z = x^2 - 7 x + @ > 0$$", "12.2", "12.3"),
    (r"$$z = (x - 3.7)^2 + (y - 0.2)^2 + 1 \ge @$$", "1.001", "1"),
    (r"$$z = p (1 - p) @ 1/4$$", "<", r"\le"),
    (r"$$z = x + 2/x @ 2 \sqrt{2}$$", ">", r"\ge"),
    # One side has no value on a part of the stated range.
    (r"For $x @$, $$\log x^2 = 2 \log x$$", r"\in \mathbb{R}", "> 0"),
    (r"For $x \ne 0$, $$\log x^2 = 2 \log @$$", "x", "|x|"),
    (PARETO + r"$$E[X] = \frac{a}{a - 1}$$ @", "", "provided $a > 1$."),
    (r"$X \sim Exp(a)$ with rate $a$. For $t > 0$, $$M_X(t) = \frac{a}{a - t}$$ @", "", "for $t < a$."),
    (r"$X \sim Exp(a)$ with rate $a$. For $x @$, $$P(X \le x) = 1 - e^{-a x}$$", r"\in \mathbb{R}", "> 0"),
    # The derivative vanishes at a minimum too.
    (r"$$\ell(t) = @ (t s - n \log t)$$ The maximum likelihood estimate is $$\hat t = n / s$$", "", "-"),
    (SCORE + r"So the MLE is $$\hat t = @$$", "1", "3/5"),
    # The rounding of 2.1 could explain it, but nobody could redo it.
    (r"$$s = \frac{135 - 2.1 \cdot 63}{3} = @$$", "0.675", "0.9"),
    (r"$$z = \int_@^\infty x^{-2} e^{-1} dx = \frac{1}{3 e}$$", "0", "3"),
]
UNCONFIRMED = [
    (r"$X \sim @$. $$P(A) = P(A | X = 0) P(X = 0) + P(A | X = 1) P(X = 1)$$", "Poisson(2)", "Bernoulli(p)"),
    (r"$X \sim Bin(n, p)$. $$w = \sum_{k=@}^n P(Y = y | X = k) P(X = k) = P(Y = y)$$", "1", "0"),
    (
        r"Let $X_1, \dots, X_n$ be iid $N(\mu, 1)$ with $\mu @$. The MLE is $$\hat\mu = \bar X$$",
        r"\ge 0",
        r"\in \mathbb{R}",
    ),
    (r"$$f(x) = x^2 - 4 x$$ $$f'(x) = 2 x - 4 = 0$$ The @ is at $$x = 2$$", "maximum", "minimum"),
    (r"For $x @ 0$, $$\log(1 + x) < x$$", r"\ge", ">"),
    (r"For $n @ 1$, $$\frac{s^2}{n} < s^2$$", r"\ge", ">"),
    (r"$X \sim @$. $$z = P(X^2 \le y) = P(X \le \sqrt y)$$", "N(0, 1)", "U(0, 1)"),
    (r"For all real $x$, $$e^x @ 1 + x$$", ">", r"\ge"),
    (r"Let $X$ have density $f(x) = 2x$, $0 < x < 1$. For $x > 1$, $$z = P(X \le x) = @$$", "x^2", "1"),
    (r"$X \sim N(0, 1)$ under $H_0$ and $X \sim N(2, 1)$ under $H_1$. Under $H_1$, $$z = E[X^2] = @$$", "1", "5"),
    (HYPOTHESES + r"Under @, $$z = E[X] = 1$$", "the null hypothesis", "$H_1$"),
    (r"As a function of $@$, $$e^{-m} m^x / x! \propto e^{-m} m^x$$", "x", "m"),
    (r"$$z = @(X) \ge 0$$", "h", "H"),
    (r"$$z = @ \le 1$$", r"\int p(x)^2 dx", r"\sum_x p(x)^2"),
    (r"$$z = \sum_x p(x)^2 \ge @$$", "1/3", "0"),
    (r"$$z = \sum_{k=0}^{@} \frac{a^k}{k!} = e^a$$", "20", r"\infty"),
    (r"For $@$, $$z = \sum_{k=0}^\infty r^k = \frac{1}{1 - r}$$", "r > 0", "0 < r < 1"),
    (r"$X \sim U(0, 1)$. For $@$, $$z = P(X \le x) = x$$", "x > 1", "0 < x < 1"),
    (HYPOTHESES + r"Under $H_0$, $$z = E[X] = @$$", "1", "0"),
    (r"Let $X$ be continuous and $N$ be a count. $$z = P(@ > a) = 1 - P(@ < a)$$", "N", "X"),
    (r"$$z = \lambda^x e^{-\lambda} / x! \propto @$$", r"\lambda^x / x!", r"\lambda^x e^{-\lambda}"),
    (r"$$p(y = k | x) \propto \pi_k s_k e^{-x m_k} / 2 \propto \pi_k @ e^{-x m_k}$$", "", "s_k"),
    (r"Let $\bar x$ be the sample @. $$z = \sum_{i=1}^n (x_i - \bar x) = 0$$", "median", "mean"),
    (r"$$@ (a - b) = 0$$ so $$a = b$$", "x^T", "x"),
    (r"Let $D$ be a diagonal matrix and $B$ a square matrix. $$Z = D B = @$$", "B D", "D (B - D) + D^2"),
]

RIGHT = [
    r"Let $X_1, \dots, X_n$ be iid $N(\mu, 1)$, $-\infty < \mu < \infty$. The MLE is $$\hat\mu = \bar X$$",
    r"Let $X_1, \dots, X_n$ be iid $N(\mu, 1)$ with $\mu \ge 0$. The MLE is $$\hat\mu = \max(\bar X, 0)$$",
    r"$N \sim Poisson(a)$. $$P(A) = P(A | N = 0) P(N = 0) + P(A | N > 0) P(N > 0)$$",
    r"Let $A$ and $B$ be diagonal matrices. Then $$(A B)^{-1} = A^{-1} B^{-1}$$",
    r"Under $H_0$, $X \sim N(0, 1)$. The power at $\mu = 2$ is $$P(X > 1.645) = 0.639$$",
    r"$$J(w) = (w^T x - y)^2$$ With respect to the input $x$, $$\nabla J = 2 (w^T x - y) w$$",
    r"$$f'(w) = w - y + c = 0$$ So, with the other case, $$\hat w = \max(y - c, 0)$$",
    r"$$S(t) = e^{-\theta t^k}$$ $$h(t) = k \theta t^{k-1}$$ With $r$ failures, $$\ln L = \sum_i d_i \ln h(t_i)"
    r" + \sum_i \ln S(t_i) = r \ln \theta - \theta \sum_i t_i^k + const$$",
    *(PARETO + rf"$$E[X] = \frac{{a}}{{a - 1}}$$ {words}" for words in ("as long as $a > 1$.", "if it converges.")),
    *(rf"$$z = \int_1^\infty x^{{-{a}}} dx = \frac{{1}}{{{a} - 1}}$$" for a in ("101/100", "a")),
]


def last_claim(page, part=""):
    return [step for step in check_text(page.replace("@", part)).findings if step.verdict != "given"][-1]


@pytest.mark.parametrize(("page", "false", "true"), SUSPECT)
def test_a_step_that_fails_only_in_places_is_pointed_out(page, false, true):
    step = last_claim(page, false)
    assert step.suspect or step.verdict == "wrong"
    assert last_claim(page, true).holds


@pytest.mark.parametrize(("page", "false", "true"), UNCONFIRMED)
def test_what_the_worlds_make_up_confirms_nothing(page, false, true):
    assert not last(page, false).holds
    assert last_claim(page, true).holds


@pytest.mark.parametrize("page", RIGHT)
def test_a_right_step_near_these_raises_neither_an_alarm_nor_a_warning(page):
    assert not any(step.suspect or step.verdict == "wrong" for step in check_text(page).findings)


@pytest.mark.parametrize("centre", [0.3, 1.7, 4.5, 12.5])
def test_the_point_at_which_an_inequality_fails_can_be_redone(centre):
    reason = last_claim(rf"$$z = (x - {centre})^2 + 1 \ge 1.001$$").reason
    assert abs(float(Fraction(reason.split("x = ")[1].split()[0])) - centre) < math.sqrt(0.001)


@pytest.mark.parametrize("step", [r"e^{-x} > 0", r"1 + x < e^x", r"\frac{x}{1 + x} < 1"])
def test_sides_that_meet_only_in_the_limit_keep_a_strict_inequality(step):
    assert last_claim(f"$$z = {step}$$").holds
