"""Results of a first course, held against the page's own laws. Each is the textbook's, beside a slip in it."""

import pytest

from symest.notes.check import check_text

from .steps import last

NORMAL = r"$X_i \sim N(\mu, \sigma^2)$ iid. $$S^2 = \frac1{n-1}\sum_{i=1}^n (X_i - \bar X)^2$$ "
REGRESSION = r"$y = X\beta + \epsilon$, $\epsilon \sim N(0, \sigma^2 I)$. $$\hat\beta = (X^TX)^{-1}X^Ty$$ "
POISSON = r"$X_i \sim Poisson(\lambda)$. $$\ell(\lambda) = \sum_i X_i \log\lambda - n\lambda$$ "
HIERARCHY = r"$\theta \sim N(m, \tau^2)$, $X \mid \theta \sim N(\theta, \sigma^2)$. "
# The page, what stands for @ in the textbook, and the slip.
RESULTS = [
    (POISSON + r"$$I(\lambda) = -E[\ell''(\lambda)] = @$$", r"\frac{n}{\lambda}", r"\frac{n}{\lambda^2}"),
    (r"$X_i \sim Bernoulli(p)$. The Fisher information is $$I(p) = \frac{n}{p (1 @ p)}$$", "-", "+"),
    (NORMAL + r"$$Var(S^2) = \frac{2\sigma^4}{@}$$", "n - 1", "n"),
    (NORMAL + r"$$E\left[\frac{n-1}{n} S^2\right] = @ \sigma^2$$", r"\frac{n-1}{n}", r"\frac{n}{n-1}"),
    (REGRESSION + r"$$Var(\hat\beta) = \sigma^2 @$$", "(X^TX)^{-1}", "X^TX"),
    (REGRESSION + r"$$\hat\beta \sim N(\beta, \sigma^2 @)$$", "(X^TX)^{-1}", "X^TX"),
    (r"$X \sim N(0_n, I_n)$. $$\mu + A X \sim N(A 0_n @ \mu, A I_n A^T)$$", "+", "-"),
    (r"$$z = (a - b)^T (a - b) = a^T a + 0_p^T (a - b) @ 2 a^T b + b^T b$$", "-", "+"),
    (HIERARCHY + r"$$X \sim N(m, \sigma^2 @ \tau^2)$$", "+", "-"),
    (r"$Y_i \sim N(\mu_i, \sigma_i^2)$ $$z = a E(Y_1) + b E(Y_2) = a \mu_1 @ b \mu_2$$", "+", "-"),
    (r"$X \sim \chi^2_n$ $$Var(X) = @$$", "2n", "n"),
    (r"$X \sim Poisson(\lambda)$. Its mgf is $$M(t) = e^{\lambda(e^t @ 1)}$$", "-", "+"),
    (r"$X \sim Exp(\lambda)$ with rate $\lambda$. $$F_X(x) = 1 - e^{@\lambda x}$$", "-", ""),
    (r"The normal density is $$f(x) = \frac{1}{\sqrt{2\pi@}} e^{-(x-\mu)^2/2\sigma^2}$$", r"\sigma^2", r"\sigma"),
    (r"포아송 분포는 $$p(x \mid \lambda) = \frac{\lambda^x e^{@\lambda}}{x!}$$", "-", ""),
    (r"The binomial pmf is $$P(X = k) = {n \choose k} p^k (1-p)^{@}$$", "n-k", "n"),
    (r"$$E_{N(\mu, \sigma^2)}[x^2] = \mu^2 @ \sigma^2$$", "+", "-"),
    (r"$$z = 1 - \Pr(X \le a) = 1 @ F_X(a)$$", "-", "+"),
    (r"$$z = \|y - X\beta\|^2 = \sum_{i=1}^n (y_i @ x_i^T\beta)^2$$", "-", "+"),
    (r"$$\frac{\partial}{\partial \sigma^{-2}} \log \sigma^2 = -\sigma^{@2}$$", "", "-"),
]
# Only the mean and the variance of these laws can be compared.
SUMS = [
    (NORMAL + r"$$\frac{(n-1) S^2}{\sigma^2} \sim \chi^2_{@}$$", "n-1", "n"),
    (r"$X_i \sim Exp(\lambda)$ iid, with rate $\lambda$. $$\sum_{i=1}^n X_i \sim Gamma(n, @\lambda)$$", "", "n"),
]
RIGHT_BUT_UNDECIDED = [
    r"$X \sim Poisson(\lambda)$ truncated at zero. $$E[X] = \frac{\lambda}{1 - e^{-\lambda}}$$",
    r"$X \sim N(\mu, 1)$. Under $H_0$, $$E[X^2] = 1$$",
    r"$X_i \sim Bin(n, p_i)$. $$Cov(X_i, X_j) = -n p_i p_j$$",
    r"$X \sim Bin(n, p)$, $X_i \sim Bern(p)$. $$E(X) = E(X_1 + \ldots + X_n)$$",
    r"$X \sim Exp(\lambda)$. $$F_X(x) = \int_{-\infty}^x Exp(z; \lambda) dz$$",
    r"A Gaussian kernel is $$f(x) = \exp(-\frac{(x - \mu)^2}{2\sigma^2})$$",
    r"For the binomial model the likelihood is $$p(k \mid \theta) = \theta^k (1 - \theta)^{n-k}$$",
    r"$$e = -1$$",
    r"$$z = a (b + c) = a \compose b + a \compose c$$",
    r"$$\|Y - X\beta\|^2 \le 0.1 \|Y\|^2$$",
    r"$$\mathbf{I} = \mathbf{D}^H \mathbf{D}$$ $$\mathbf{I} = \mathbf{D} \mathbf{D}^H$$",
]
MISPRINTS = [
    (r"$$F = \frac{s_1^2}{s_@^2}$$", "2", "1"),
    (r"$$L = \sum_{j=1}^k \log \Gamma(y_@ + 1)$$", "j", "i"),
    (r"$$w_i = 2 a_@ + b$$", "i", "j"),
    (r"$$g(\mu) = c \, N(\mu; @ v)$$", "m,", ""),
]


@pytest.mark.parametrize(("page", "right", "slip"), RESULTS)
def test_a_result_is_confirmed_and_a_slip_in_it_is_found(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize(("page", "right", "slip"), SUMS)
def test_two_moments_refute_a_law_but_do_not_confirm_it(page, right, slip):
    assert last(page, right).reason.startswith("the mean and the variance are right")
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize("page", RIGHT_BUT_UNDECIDED)
def test_a_law_or_a_letter_that_is_meant_otherwise_raises_no_alarm(page):
    assert last(page).verdict != "wrong"


@pytest.mark.parametrize(("page", "right", "slip"), MISPRINTS)
def test_a_definition_that_nobody_could_mean_is_suspect(page, right, slip):
    assert not last(page, right).suspect
    assert last(page, slip).suspect


def test_a_value_in_a_later_sentence_does_not_confirm_a_function_everywhere():
    assert not check_text(r"$$f(t) = 1 + t$$ $$f(t) = e^t$$ with $t = 0$ as the start.").findings[1].holds


def test_a_sum_of_variables_with_laws_has_their_means():
    page = r"$r = s + w$, $s \sim N(a, v^2)$, $w \sim N(0, q^2)$. $$z = E[r s] - a E[s] - E[r] a + a^2 = E[r s] - a^2$$"
    assert last(page).holds


def test_a_correction_brackets_a_sum_so_that_it_shows_in_print():
    page = r"$$s = \frac{e^a}{1 + \sum_k e^{b_k}}$$ Taking logs, $$\log s = a - \log \sum_k e^{b_k}$$"
    assert last(page).suggestion == r"a - \log (1 + \sum_k e^{b_k})"
