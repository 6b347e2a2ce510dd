"""Samples with one law, the score, pivots, and the greatest and least of a sample."""

from random import Random

import pytest
from scipy import stats

from .steps import last

IID = r"Let $X_1, \dots, X_n$ be iid. Then "
UNIFORM = r"Let $X_1, \dots, X_n$ be iid $U(0, \theta)$ and $M = \max(X_1, \dots, X_n)$. Then "
NORMAL = r"Let $X_1, \dots, X_n$ be iid $N(\mu, \sigma^2)$. Then "
PIVOT = r"Since $\frac{(n-1)S^2}{\sigma^2} \sim \chi^2_{n-1}$, "
SCORE = r"\frac{\partial}{\partial\theta} \log f(X; \theta)"
BEND = r"\frac{\partial^2}{\partial\theta^2} \log f(X; \theta)"
# The page, what stands for @ in the textbook, and the slip.
WRONG = [
    (IID + r"$$Var(\bar X) = \frac{Var(X_1)}{@}$$", "n", "n^2"),
    (IID + r"$$E\left[\left(\sum_{i=1}^n X_i\right)^2\right] = n E[X_1^2] + n(n @ 1) E[X_1]^2$$", "-", "+"),
    (IID + r"$$\prod_{i=1}^n P(X_i \le x) = P(X_1 \le x)^{@}$$", "n", "2n"),
    (r"Let $X_1, X_2$ be iid. Then $$Var(X_1 - X_2) = @ Var(X_1)$$", "2", "4"),
    (rf"$$E\left[\left({SCORE}\right)^2\right] = @ E\left[{BEND}\right]$$", "-", ""),
    (r"$$I(\theta) = E[\ell'(\theta)^2] = @ E[\ell''(\theta)]$$", "-", ""),
    (rf"$$Cov\left(T(X), {SCORE}\right) = @ E\left[T(X) {SCORE}\right]$$", "", "-"),
    (
        r"$$E\left[\frac{\partial \log f(X|\theta)}{\partial\theta_i}"
        r"\frac{\partial \log f(X|\theta)}{\partial\theta_j}\right]"
        r" = @ E\left[\frac{\partial^2 \log f(X|\theta)}{\partial\theta_i \partial\theta_j}\right]$$",
        "-",
        "",
    ),
    (
        IID + rf"$$Var\left(\sum_{{i=1}}^n {SCORE.replace('X', 'X_i')}\right) = @ Var\left({SCORE.replace('X', 'X_1')}"
        r"\right)$$",
        "n",
        "n^2",
    ),
    (r"$$E[X^2] = \int x^@ p(x) \, dx$$", "2", "3"),
    (r"$$E_\theta[T(X)] = \int T(x) p(x \mid \theta)@ \, dx$$", "", "^2"),
    (
        r"Let $X_1, \dots, X_n$ be iid $N(\mu, \sigma^2)$. The Fisher information is"
        r" $$I(\mu, \sigma^2) = \begin{pmatrix} n/\sigma^2 & 0 \\ 0 & n/(@\sigma^4) \end{pmatrix}$$",
        "2",
        "4",
    ),
    (r"$$I(\theta) = \frac{n}{\theta^2}$$ so $$I^{-1}(\theta) = \frac{\theta^@}{n}$$", "2", "3"),
    (PIVOT + r"$$Var(S^2) = \frac{@\sigma^4}{n-1}$$", "2", "4"),
    (PIVOT + r"$$E[S] = \sigma \sqrt{\frac{2}{n-1}} \frac{\Gamma(n/2)}{\Gamma((n @ 1)/2)}$$", "-", "+"),
    (r"Since $n \hat p \sim Bin(n, p)$, $$Var(\hat p) = \frac{p(1-p)}{@}$$", "n", "n^2"),
    (
        r"Let $T = \sum_{i=1}^n X_i \sim Gamma(n, \lambda)$ with rate $\lambda$. $$E[1/T] = \frac{\lambda}{n @ 1}$$",
        *"-+",
    ),
    (UNIFORM + r"$$E[M] = \frac{n}{n @ 1} \theta$$", "+", "-"),
    (UNIFORM + r"$$Var(M) = \frac{n\theta^2}{(n+1)^2 (n+@)}$$", "2", "3"),
    (
        r"$$Cov\begin{pmatrix} X \\ Y \end{pmatrix} = \begin{pmatrix} Var(X) & @ \\ Cov(X, Y) & Var(Y) \end{pmatrix}$$",
        "Cov(X, Y)",
        "2 Cov(X, Y)",
    ),
]
# What the page says in the place of @ makes the step true, or does not.
DEPENDS = [
    (r"Let $X_1, \dots, X_n$ be @. Then $$E[\bar X] = E[X_1]$$", "iid", "independent"),
    (r"Let $X_1, \dots, X_n$ be @. Then $$Var(\bar X) = Var(X_1)/n$$", "iid", "identically distributed"),
    (r"Let $Y_i = \beta x_i + e_i$ with $e_i$ iid. Then $$\sum_{i=1}^n E[@_i] = n E[@_1]$$", "e", "Y"),
    (IID + r"$$E[\log p(X_1 \mid \theta)] = E[\log p(X_2 @)]$$", r"\mid \theta", ""),
    (rf"Let $X \sim @$. Then $$E\left[{SCORE}\right] = 0$$", r"N(\theta, 1)", r"U(0, \theta)"),
    (rf"$$E_{{@}}\left[{SCORE}\right] = 0$$", r"\theta", r"\theta_0"),
    (rf"The support of $f$ @ on $\theta$. $$E\left[{SCORE}\right] = 0$$", "does not depend", "depends"),
    (rf"The model is @. $$E\left[{SCORE}\right] = 0$$", "regular", "misspecified"),
    (r"Let $Y_i$ be @. Then $$E[\bar Y] = E[Y_1]$$", "iid", "a trend with iid errors"),
    (r"$T \sim N(\theta, \tau^2)$ @. So $$E[T^2] = \theta^2 + \tau^2$$", "exactly", "approximately"),
    (r"$T_i \overset{@}{\sim} N(\theta, \tau^2)$. So $$E[T_i^2] = \theta^2 + \tau^2$$", "iid", "a"),
    (r"@, $(T - \theta)/\tau \sim N(0, 1)$. So $$E[T^2] = \theta^2 + \tau^2$$", "Here", "For large $n$"),
    (r"$@^2/\sigma^2 \sim \chi^2_1$. So $$E[@] = \sigma \sqrt{2/\pi}$$", "S", "Z"),
    (r"$$E[X_i \bar @] = E[X_i] \bar @$$", "c", "X"),
    (NORMAL + r"$$Var(X_i - \bar X) = @ \sigma^2$$", r"\frac{n-1}{n}", ""),
    (NORMAL + r"$$E[X_i - @] = \mu - @$$", "c", r"\bar X"),
    (r"Let $X \sim N(0, 1)$ and $w = @$. $$Var(X + w) = 1$$", "2a", "2X"),
    (r"$$E[X + @] = E[X] + @$$", "b", "Y"),
    (r"$$E[@ \epsilon] = @ E[\epsilon]$$", r"\beta", r"\hat\beta"),
    (r"$$E[\bar X / @] = E[\bar X] / @$$", r"\sigma", "S"),
    (r"$$E[XY \mid @] = Y E[X \mid @]$$", "Y", "Z"),
    (r"Let $X_i \sim U(0, 1)$ be @. $$E[X_{(n)}] = \frac{n}{n+1}$$", "independent", "pairwise independent"),
    (r"Let $X_i \sim U(0, 1)$, with $@ = r$. $$E[X_{(n)}] = \frac{n}{n+1}$$", "Var(X_i)", "Cov(X_i, X_j)"),
    (r"Let $X_i \sim N(\mu, 1)$ be a @ sequence. $$Var(\bar X) = 1/n$$", "finite", "correlated"),
    (r"For the @, $$E[\ell'(\theta)] = 0$$", "log-likelihood", "loss"),
    (r"$$E[X] = E[X \mid A] P(A) + E[X \mid A^c] P(@)$$", "A^c", "A"),
    (UNIFORM + r"$$P(M \le x) = (x/\theta)^{@}$$", "n", "n-1"),
    (r"$X_i \sim Exp(\lambda)$ with rate $\lambda$, $i = 1, \dots, n$. $$P(X_{(1)} > t) = e^{-@\lambda t}$$", "n", ""),
]
FALSE = [
    r"Let $X_1, \dots, X_n$ be iid with weights $w_i$. $$E[\sum_{i=1}^n w_i X_i] = n E[w_1 X_1]$$",
    r"$X$ and $Y$ are independent. So $$\frac{\partial}{\partial\theta} \log p(x \mid \theta) = 0$$",
    r"$$\frac{\partial}{\partial A_{ij}} f(A)^2 = 3 f(A) \frac{\partial f(A)}{\partial A_{ij}}$$",
    r"Since $\frac{\bar X - \mu}{S/\sqrt n} \sim N(0, 1)$, $$Var(\bar X) = S^2/n$$",
    r"Since $\sqrt n (\hat\theta - \theta) \overset{a}{\sim} N(0, 1)$, $$E[\hat\theta] = \theta$$",
    r"$X_1, \dots, X_n \sim Poisson(\lambda)$. $$E[X_{(n)}] = \lambda$$",
]


@pytest.mark.parametrize(("page", "right", "slip"), WRONG)
def test_the_textbook_is_confirmed_and_the_slip_is_found(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize(("page", "true", "false"), DEPENDS)
def test_nothing_is_taken_that_the_page_does_not_say(page, true, false):
    assert last(page, true).holds
    assert not last(page, false).holds


@pytest.mark.parametrize("page", FALSE)
def test_a_false_step_is_not_confirmed(page):
    assert not last(page).holds


def test_the_extremes_of_a_uniform_sample_have_scipys_beta_moments():
    random = Random(5)
    for _ in range(4):
        size, width, end = random.randint(2, 9), random.randint(2, 6), random.choice(["max", "min"])
        law = stats.beta(*(size, 1)[:: 1 if end == "max" else -1], scale=width)
        page = rf"$X_i \sim U(0, {width})$ iid. $$E\left[\left(\{end}_{{1 \le i \le {size}}} X_i\right)^2\right] = @$$"
        assert last(page, f"{law.moment(2):.4f}").holds
        assert not last(page, f"{law.moment(2) + 0.01:.4f}").holds


def test_a_pivot_gives_scipys_moments():
    random = Random(6)
    for _ in range(4):
        freedom, factor, shift = random.randint(3, 9), random.randint(2, 5), random.randint(1, 4)
        law = stats.chi2(freedom, loc=shift / factor, scale=1 / factor)
        page = rf"${factor} T - {shift} \sim \chi^2_{freedom}$, so $$E[T^3] = @$$"
        assert last(page, f"{law.moment(3):.3f}").holds
        assert not last(page, f"{law.moment(3) * 1.05:.3f}").holds
