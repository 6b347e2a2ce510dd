"""Mistakes that students make, each beside the true step that it is taken for. None may be confirmed."""

import pytest

from .steps import last

NORMAL = r"Let $X_1, \dots, X_n$ be iid $N(\mu, \sigma^2)$"
TWO = NORMAL + r" and $Y_1, \dots, Y_m$ be iid $N(\nu, \sigma^2)$, independent. "
MODEL = r"Let $Y_i = \beta x_i + \epsilon_i$ with $\epsilon_i$ iid $N(0, \sigma^2)$. "
RATE = r"Let $X_1, \dots, X_n$ be iid $Exp(\lambda)$ with rate $\lambda$"
ROOT = r"Let $\theta > 0$. $$\theta^2 + \theta - m^2 = 0$$ $$\theta = \frac{-1 @ \sqrt{1 + 4m^2}}{2}$$"
# The page, what stands for @ in the true step, and the mistake.
PAIRS = [
    # What the second argument of a law is
    (r"Let $X \sim N(50, 16)$, with variance 16. $$P(X > 58) = 1 - \Phi(@)$$", "2", "0.5"),
    (r"Let $X \sim N(\mu = 100, \sigma^2 = 25)$. $$P(X < 110) = \Phi(@)$$", "2", "0.4"),
    (r"$\bar X \sim N(0, \sigma^2/n)$, so $$P(\bar X < c) = \Phi(\frac{c}{@})$$", r"\sigma/\sqrt n", r"\sigma^2/n"),
    (r"Let $X \sim N(\mu, \tau)$ where $\tau$ is the precision. $$Var(X) = @$$", r"1/\tau", r"\tau"),
    (r"Let $X \sim Exp(\theta)$ with mean $\theta$. $$P(X > t) = e^{-@}$$", r"t/\theta", r"\theta t"),
    (r"Let $X \sim Gamma(a, b)$, where $b$ is the inverse scale. $$E[X] = @$$", "a/b", "ab"),
    (r"Waiting times have mean 5, $X \sim Exp(1/5)$. $$P(X > 1) = e^{-@}$$", "1/5", "5"),
    (r"Let $X \sim Exp(\lambda)$, with mean $1/\lambda$. $$P(X > t) = e^{-@}$$", r"\lambda t", r"t/\lambda"),
    (r"Let $X \sim N(100, 25)$, so $\sigma = 5$. $$P(X < 110) = \Phi(10/@)$$", "5", "25"),
    (r"Heights have standard deviation 3, so $X \sim N(70, 9)$. $$P(X > 76) = 1 - \Phi(6/@)$$", "3", "9"),
    # The last digit
    (r"$$1 - 0.95 = @$$", "0.05", "0.04"),
    (r"$$0.6 + 0.3 = @$$", "0.9", "0.8"),
    (r"$$1 - 0.9332 = @$$", "0.0668", "0.0667"),
    (r"$$5 \pm 0.3 = (@, 5.3)$$", "4.7", "4.8"),
    (r"$$0.7 \cdot 0.7 = @$$", "0.5", "0.4"),
    # The support
    (r"Let $f(x) = e^{-x}$ for $x > 0$. $$g = \int_0^\infty f(x) f(z - x) \, dx = @ e^{-z}$$", "z", ""),
    (r"Let $f(x, y) = 2$ for $0 < x < y < 1$. $$f_X(x) = \int_0^1 f(x, y) \, dy = @$$", "2(1 - x)", "2"),
    (r"Let $f(x) = x/2$ for $0 \le x \le 2$. $$z = \int_1^3 f(x) \, dx = @$$", "3/4", "2"),
    (r"Let $p(k) = (1/2)^k$ for $k = 1, 2, \dots$. $$\sum_{k=0}^2 p(k) = @$$", "3/4", "7/4"),
    # What a posterior is a function of
    (r"The posterior of $\theta$ is $$\theta^x \theta^{\alpha - 1} \propto \theta^{x + \alpha @}$$", "- 1", ""),
    (r"$X \sim Bin(n, p)$, $p \sim Beta(2, 1)$. $$p^x \cdot 2p \propto p^{x + @}$$", "1", "2"),
    (r"Likelihood times prior: $$p^x (1-p)^n \cdot p \propto p^{x + @} (1-p)^n$$", "1", "2"),
    (
        r"$$p(\mu, \tau) = \exp(-\tau(b + \mu^2))$$ $$\log p(\mu, \tau) = @ b\tau - \tau\mu^2 + \mathrm{const}$$",
        "-",
        "",
    ),
    # What is said of some variables is not said of what is made of them
    (r"Let $X, Y$ be independent and $Z = X + Y$. $$Cov(X, Z) = @$$", "Var(X)", "0"),
    (r"Let $X, Y$ be independent, $U = X + Y$ and $V = X - Y$. $$Cov(U, V) = @$$", "Var(X) - Var(Y)", "0"),
    (r"Let $X_t = e_t + a e_{t-1}$ with iid $e_t \sim N(0, \sigma^2)$. $$Cov(X_t, X_{t-1}) = @$$", r"a\sigma^2", "0"),
    (MODEL + r"$$Var(Y_i - @) = Var(Y_i) + Var(@)$$", "Y_{i+1}", r"\hat Y_i"),
    (r"Take iid @ observations. $$Var(\bar X - \bar Y) = Var(\bar X) + Var(\bar Y)$$", "real", "paired"),
    (r"Let $Y = \mu + \epsilon$, where $\epsilon$ has mean zero. $$Var(@) = E[@^2]$$", r"\epsilon", "Y"),
    (r"Let $X$ be discrete, while $Y$ is continuous. $$P(@ < a) = P(@ \le a)$$", "Y", "X"),
    (r"Let $@$ be a random variable. $$E[\theta X] = \theta E[X]$$", "X", r"\theta"),
    (r"Let $X \mid p \sim Bin(n, p)$ and $p \sim Beta(a, b)$. $$Var(X @) = np(1-p)$$", r"\mid p", ""),
    (r"Let $X, Y$ be independent and let $S$ be their sum. $$Cov(X, @) = 0$$", "Y", "S"),
    (r"@ $$P(A \cap B) = P(A) P(B)$$", "$A$ and $B$ are independent.", "Are $A$ and $B$ independent?"),
    (r"Let $A$ and $B$ be independent. Now let them be @. $$P(A \cap B) = P(A) P(B)$$", "rare", "disjoint"),
    (RATE + r". $$P(X_1 = 0, \sum_{i=@}^n X_i = t) = P(X_1 = 0) P(\sum_{i=@}^n X_i = t)$$", "2", "1"),
    (r"$$E_q[\log p(x, z) - \log p(@)] = E_q[\log p(x, z)] - \log p(@)$$", "x", "z"),
    # One observation or all, and whose size
    (RATE + r". The Fisher information is $$I_@(\lambda) = \frac{n}{\lambda^2}$$", "n", "1"),
    (RATE + r". The Fisher information is $$I_@(\lambda) = \frac{1}{\lambda^2}$$", "1", "n"),
    (NORMAL + r", $\mu \sim N(m, \tau^2)$. $$Var(\mu \mid x) = (1/\tau^2 + @/\sigma^2)^{-1}$$", "n", "1"),
    (TWO + r"$$Var(\bar X - \bar Y) = \frac{\sigma^2}{n} + \frac{\sigma^2}{@}$$", "m", "n"),
    (NORMAL + r", @. The MLE is $$\hat\sigma^2 = \frac1n \sum (x_i - \mu)^2$$", r"$\mu$ known", "both unknown"),
    (RATE + r"@. The MLE is $$\hat\lambda = \frac{n}{\sum x_i}$$", "", ", right-censored"),
    (r"Let $X_1, \dots, X_m$ be iid $Bin(n, p)$. $$\sum (n - x_i) = @ n - \sum x_i$$", "m", "n"),
    (r"Let $x_1, \dots, x_n$ be the data. $$\sum_{i=1}^@ x_i = @ \bar x$$", "n", "r"),
    (r"Let $N$ be @ the iid $X_i$. $$Var(\sum_{i=1}^N X_i) = N Var(X_1)$$", "the number of", "independent of"),
    # Signs
    (r"Let $X \sim @$ and $Y = X^2$. $$\sqrt Y = X$$", "Exp(1)", "N(0, 1)"),
    (r"We test $H_1: \mu @ 0$. $$\mu \sum x_i > k$$ $$\sum x_i > k/\mu$$", ">", "<"),
    (r"Let $a @ b$. $$(a - b) \sum x_i > k$$ so $$\sum x_i > \frac{k}{a - b}$$", ">", "<"),
    (r"Let $a @ 0$ and $Y = aX + b$. $$F_Y(y) = F_X(\frac{y - b}{a})$$", ">", r"\ne"),
    (r"Let $X, Y$ be independent @. $$P(X/Y \le z) = P(X \le zY)$$", "and positive", "standard normal"),
    (r"Let $X_i \sim @$. $$n \bar x^2 > c$$ so $$\bar x > \sqrt{c/n}$$", r"Exp(\lambda)", r"N(\mu, 1)"),
    (ROOT, "+", "-"),
    # Calculus and matrices
    (r"Let $p = \lambda/n$. $$\lim_{n \to \infty} (1 - p)^n = @$$", r"e^{-\lambda}", "0"),
    (r"Let $\tau = 1/\sigma^2$. $$\frac{\partial}{\partial\tau} (\log @ - \tau S) = -S$$", "a", r"\sigma"),
    (r"Let $X \sim N(\mu, \Sigma)$. $$Cov(AX) = @$$", r"A \Sigma A^T", r"A^2 \Sigma"),
    (r"Let $P$ be the transition matrix. $$(P^2)_{ij} = \sum_k P_{ik} P_{@}$$", "kj", "jk"),
    (r"Let $r_i = e^{\beta x_i}$. $$\frac{d}{d\beta} \sum_i (\beta x_i - r_i) = \sum_i x_i @$$", "(1 - r_i)", ""),
    (r"Let $S = \sum_i (x_i - \mu)^2$. $$\frac{\partial}{\partial\mu} (@ + \mu^2) = 2\mu$$", "c", "S"),
    (r"Let $H = X (X^T X)^{-1} X^T$. $$tr(H) = tr(I_@)$$", "p", "n"),
    (r"Let $Q$ be $n \times p$ with orthonormal columns, $Q^T Q = I$. $$@ = I$$", "(Q^T Q)^2", "Q Q^T"),
    (r"Let $x \in \mathbb R^n$. $$\nabla_x \|x\|_2 = @$$", r"x / \|x\|_2", "1"),
    (r"The entropy in @ is $$-\frac12 \log \frac12 - \frac12 \log \frac12 = 1$$", "bits", "nats"),
]
# Each is true, for a reason that is given in words or not at all.
QUIET = [
    r"$$p(y, \mu) = \exp(-(\mu - m)^2 + k)$$ with $$k = \tau y^2$$ So $$p(y, \mu) \propto \exp(-(\mu - m)^2)$$",
    r"$E[X] = 7/12$ and $E[XY] = 1/3$, so $$Cov(X, Y) = \frac13 - \frac{49}{144}$$",
    r"Let $X \sim Poisson(\lambda)$. $$I(\lambda) = E[x/\lambda^2] = 1/\lambda$$",
    r"Let $T$ be the waiting time. $$P(T^2 \le y) = P(T \le \sqrt y)$$",
    r"Lifetimes have mean 1000 hours: $X \sim Exp(\lambda)$ with $\lambda = 1/1000$. $$P(X > 500) = e^{-1/2}$$",
    NORMAL + r". The MLE of $\sigma^2$ is $$\hat\sigma^2 = \frac1n \sum (x_i - \bar x)^2$$",
    RATE + r". The MLE is biased, so we use $$\hat\lambda = \frac{n-1}{\sum x_i}$$",
    MODEL + r"$$Var(Y_i - \hat Y_i) = Var(Y_i) - Var(\hat Y_i)$$",
    r"Let $B_t$ be Brownian motion with independent increments. $$Var(B_t - B_s) = Var(B_t) - Var(B_s)$$",
    r"Let $X_i \sim Bernoulli(p)$ be perfectly correlated. $$Var(\sum_{i=1}^n X_i) = n^2 p(1-p)$$",
    r"A die is rolled and $X \sim Uniform(1, 6)$ is the number shown. $$P(X \le 2) = 1/3$$",
    r"Let $X \sim N(50, 16)$, so that its standard deviation is 4. $$P(X < 58) = \Phi(2)$$",
]


@pytest.mark.parametrize(("page", "true", "mistake"), PAIRS)
def test_the_true_step_is_confirmed_and_the_mistake_is_not(page, true, mistake):
    assert last(page, true).holds
    assert not last(page, mistake).holds


@pytest.mark.parametrize("page", QUIET)
def test_a_true_step_raises_no_alarm(page):
    finding = last(page)
    assert finding.verdict != "wrong" and not finding.suspect
