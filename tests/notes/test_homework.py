"""What homework is made of: laws in words, densities with their supports, intervals and worked numbers."""

import pytest
from scipy import stats

from symest.notes.check import check_text

from .steps import last

SAMPLE = r"Let $X_1, \dots, X_n$ be "
TRIANGLE = r"Let $X$ have density $f(x) = 2x/\theta^2$ for $0 < x < \theta$. "
POWER = SAMPLE + r"iid with density $f(x; \theta) = \theta x^{\theta - 1}$, $0 < x < 1$. "
SLOPE = r"$Y_i = \beta x_i + \epsilon_i$, with iid $N(0, \sigma^2)$ errors. $$b = \frac{\sum_i x_i Y_i}{\sum_i x_i^2}$$"
RANDOM_SUM = (
    r"The $X_i$ have mean $m$ and variance $v$. $$S = \sum_{i=1}^N X_i$$ $$E[S | N] = Nm$$ $$Var(S | N) = Nv$$ "
)
NORMAL_SCORES = r"""$$\ell(\mu) = -\sum_{i=1}^n (x_i - \mu)^2$$ $$\ell'(\mu) = 2 \sum_{i=1}^n (x_i - \mu) = 0$$"""
# The page, what stands for @ in the textbook, and the slip.
RESULTS = [
    ("$y = (a + b)^2$\n\n$= a^2 @ 2 a b + b^2$", "+", "-"),
    (r"$$\log p(m | y) = -(m - y)^2 - m^2 + C = -2 m^2 @ 2 m y + C'$$", "+", "-"),
    (r"$$z = Var(3 M) = @ Var(M)$$", "9", "3"),
    (r"$$z = Var(\frac{n + 1}{n} M) = \left(\frac{n + 1}{n}\right)@ Var(M)$$", "^2", ""),
    (r"$$J(w) = (y - X w)^T (y - X w) + c w^T w$$ $$\nabla J = -2 X^T (y - X w) @ 2 c w$$", "+", "-"),
    (SAMPLE + r"iid $N(\mu, \sigma^2)$. $$E[\bar X^2] = \mu^2 + \sigma^2/n@$$", "", "^2"),
    (SAMPLE + r"Poisson with mean $\lambda$. $$Var(\bar X) = \lambda@/n$$", "", "^2"),
    (SAMPLE + r"Poisson($\lambda$). $$V(\bar X) = \lambda@/n$$", "", "^2"),
    (SAMPLE + r"a random sample of size $n$ from $Bernoulli(p)$. $$Var(\bar X) = p (1 @ p)/n$$", "-", "+"),
    (SAMPLE + r"iid with mean $m$ and variance $v$. $$E[\bar X^2] = m^2 @ v/n$$", "+", "-"),
    (r"$X_1, \dots, X_n$이 서로 독립이고 $Bernoulli(p)$를 따른다. $$Var(\bar X) = p (1 @ p)/n$$", "-", "+"),
    (r"Let $X$ be uniform on $(0, \theta)$. $$E[X^2] = \theta^2/@$$", "3", "2"),
    (r"Let $X$ be gamma with shape $a$ and scale $b$. $$E[X] = a b@$$", "", "^{-1}"),
    (r"Let $X$ be exponential with mean $1/\lambda$. $$P(X > t) = e^{@\lambda t}$$", "-", ""),
    (r"Let $X$ and $Y$ be independent standard normals. $$Var(a X - b Y) = a^2 @ b^2$$", "+", "-"),
    (r"$X \sim N(0, \sigma^2/n)$. $$E[X^2] = @$$", r"\sigma^2/n", r"\sigma^4/n^2"),
    (r"$X_i \sim N(\mu, \sigma^2)$, $\sigma = 2$. $$Var(\bar X) = @/n$$", "4", "2"),
    (SLOPE + r" $$Var(b) = \frac{\sigma^2}{\sum_i x_i@}$$", "^2", ""),
    (TRIANGLE + r"$$E[X] = @\theta/3$$", "2", ""),
    (TRIANGLE + r"$$E[X] = \int_0^\theta \frac{2 x@}{\theta^2} dx$$", "^2", ""),
    (TRIANGLE + r"The cdf is $$F(x) = x^2/\theta@$$", "^2", ""),
    (r"Let $X$ have density $f(x) = 3x^2$, $0 < x < 1$. $$P(X < 1/2) = 1/@$$", "8", "4"),
    (r"Let $X$ have density $f(x) = 2x$ for $0 < x < 1$. $$z = \int_{-1}^1 f(x) dx = @$$", "1", "0"),
    (POWER + r"$$Var(\bar X) = \frac{\theta}{n (\theta + 2) (\theta + 1)@}$$", "^2", ""),
    (POWER + r"The Fisher information is $$I(\theta) = 1/\theta@$$", "^2", ""),
    (r"$$P(X = k) = p (1 - p)^{k-1}, \quad k = 1, 2, \dots$$ $$E[X] = 1/p@$$", "", "^2"),
    (r"$$f_X(x) = \begin{cases} e^{a - x} & x \ge a \\ 0 & \text{else} \end{cases}$$ $$E[X] = a @ 1$$", "+", "-"),
    (r"$$P(M \le t) = (t/\theta)^n$$ $$f_M(t) = n t^{n@}/\theta^n$$", "-1", ""),
    (r"$X | p \sim Bin(n, p)$, $p \sim Beta(a, b)$ $$p \mid X = x \sim Beta(a + x, b + n @ x)$$", "-", "+"),
    (NORMAL_SCORES + r" $$\hat\mu = \frac{1}{@n} \sum_{i=1}^n X_i$$", "", "2"),
    (r"$$z = (1 - x/n)^n \to e^{@x}$$", "-", ""),
    (r"$a_t \sim WN(0, \sigma^2)$ $$E[(a_t - b a_{t-1})^2] = (1 @ b^2) \sigma^2$$", "+", "-"),
    (r"$$\mathbb{C}\mathrm{ov}(X, X - Y) = \mathbb{V}\mathrm{ar}(X) @ \mathbb{C}\mathrm{ov}(X, Y)$$", "-", "+"),
    (r"$$\frac12 c a^2 = 1 \quad \rightarrow \quad c = \frac{2}{a@}$$", "^2", ""),
    (RANDOM_SUM + r"$$z = E[Var(S | N)] + Var(E[S | N]) = v E[N] + m@ Var(N)$$", "^2", ""),
    (r"$$3.5 \pm 3.20 = (0.30, 6.@0)$$", "7", "5"),
    (r"$u = x^2/2$ $$du = @x \, dx$$", "", "2"),
    (r"$$\Phi^{-1}(0.95) \approx @$$", f"{stats.norm.ppf(0.95):.3f}", f"{stats.norm.ppf(0.975):.3f}"),
    (r"$$B(a, b) = \frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b@)}$$", "", "-1"),
    (r"$$\int_{-\infty}^\infty e^{-x^2} dx = @ \int_0^\infty e^{-x^2} dx$$", "2", ""),
    (r"$$\int_{-\infty}^\infty x^2 e^{-|x|/b} dx = @ b^3$$", "4", "2"),
    (r"$$z = \sum_{k \ge 0} \frac{s^k}{k!} = e^{@s}$$", "", "-"),
    (r"$f(x, y) = 8xy$ on $0 < x < y < 1$. $$z = \int_0^y 8xy \, dx = @y^3$$", "4", "8"),
    (r"$\lambda_1 \ge \dots \ge \lambda_d$. $$z = (5 - \lambda)(2 - \lambda) = \lambda^2 @ 7\lambda + 10$$", "-", "+"),
    (r"$$p(x \mid r) = \frac{\Gamma(x + r + 1)}{\Gamma(x + r) (r + 1)} = \frac{x + r}{r @ 1}$$", "+", "-"),
    (
        r"$$z = \log E_{q_\phi(z)}[p_\theta(x, z)/q_\phi(z)] @ E_{q_\phi(z)}[\log \frac{p_\theta(x, z)}{q_\phi(z)}]$$",
        ">=",
        "<=",
    ),
]
# The same, where the slip could be saved by something that the page does not say.
DOUBTFUL = [
    (r"$$z \le n (1 - 1/n)^m \le n e^{-m@n}$$", "/", " "),
    (r"$$p (1 - p) > 0.16 \iff (p - 0.2) (p - 0.8) @ 0$$", "<", ">"),
    (r"$$z = \prod_{j=1}^n I(x_j \ge a) = I(x_{(@)} \ge a)$$", "1", "n"),
    (r"Let $0 < p < 1$. $$2p^2 - 5p + 2 = 0$$ $$\Rightarrow p = @$$", "1/2", "2"),
    (r"$X$ and $Y$ are @independent. $$z = E[XY] = E[X] E[Y]$$", "", "conditionally "),
    (r"Let $X$ and $Y$ be independent@. $$z = Var(X + Y) = Var(X) + Var(Y)$$", "", " of $Z$"),
    (r"Let $X$ be symmetric about @. $$z = P(X < -1) = P(X > 1)$$", "$0$", "5"),
    (r"$u$ is a @. $$z = \frac{d}{dt} (u t) = u$$", "constant", "function of $t$"),
]
FALSE = [
    r"$$x^2 = 4$$ $$\Rightarrow x = 2$$",
    r"$$\frac{135 - 2.1 \cdot 63}{3} = 0.675$$",
    r"$$Cov(X, Y) \le Var(X) Var(Y)$$",
    r"$$Cov(X, Y)^2 \le Var(X) Var(Y)/2$$",
    r"$$E[(X + Y)^2] \ge E[X^2] + E[Y^2]$$",
    r"For $a, b \in \mathbb{R}$, $$(a + b)^2 \ge a^2 + b^2$$",
    r"For $0 < p < 1$, $$p (1 - p) < 1/4$$",
    r"For $0 < p < 1$, $$p (1 - p) \ge 0.01$$",
    r"Let $c$ be negative. $$c x < c y$$ $$\Rightarrow x < y$$",
    r"$X | m \sim N(m, s^2)$, $m \sim N(0, v^2)$. Marginally, $$Var(X) = s^2$$",
    r"$X \sim N(0, 4)$, where 4 is the variance. $$z = Var(X) = 16$$",
    r"$X \sim N(5, 1)$. By symmetry, $$z = P(X < -1) = P(X > 1)$$",
    r"$X_i \sim U(0, a)$. $$E[\max_i X_i] = a/2$$",
    r"$N \sim Poisson(a)$. $$S = \sum_{i=1}^N X_i$$ $$z = Var(S) = E[Var(S | N)]$$",
    r"$U_1, \dots, U_n$ are independent. $$z = Var(U_{(n)} - U_{(1)}) = Var(U_{(n)}) + Var(U_{(1)})$$",
    r"Let $A$, $B$, $C$ be pairwise independent. $$P(A \cap B \cap C) = P(A) P(B) P(C)$$",
    r"Let $X$ have mean zero and $Y$ be independent of $X$. $$z = Var(XY) = Var(X) Var(Y)$$",
    r"Let $X$ be gamma with rate $b$ and shape $a$. $$E[X] = b/a$$",
    r"Let $X$ be double exponential with rate $a$. $$z = E[X] = 1/a$$",
    r"Let $\log X$ be normal with mean $m$ and variance $v$. $$z = E[X] = m$$",
    r"For the exponential distribution $$P(X > t) = a e^{-a t}$$",
    r"$$H(X) = \log k$$ $$z = H(X) = H(Y)$$",
]
RIGHT = [
    r"Let $Y$ be the average of four $N(0, 1)$ variables. $$Var(Y) = 1/4$$",
    r"Let $X$ be the square of a standard normal. $$Var(X) = 2$$",
    r"Suppose the logarithm of $X$ is normal with mean $m$ and variance $v$. $$E[X] = e^{m + v/2}$$",
    r"The density is $f(x) = x$ for $0 < x < 1$ and $f(x) = 2 - x$ for $1 < x < 2$. $$\int_0^2 f(x) dx = 1$$",
    r"Let $F(x) = 1 - e^{-x}$, $x > 0$. $$z = F(1) - F(-1) = 1 - e^{-1}$$",
    r"$X \sim Bin(100, 0.5)$. By the CLT, $$P(X > 60) \approx 0.0228$$",
    r"$X \sim N(100, 225)$. If the mean rises to 115, $$P(X > 130) = 0.1587$$",
    r"With probability $1/2$, $X \sim N(0, 1)$, and otherwise $X \sim N(2, 1)$. $$Var(X) = 2$$",
    r"$$\bar x = \frac{61 + \cdots + 74}{8} = 67.5$$",
    r"$$S = 12,450 - 10 \times 35^2 = 200$$",
    r"The total is $250 \times 8000 = 2$ million.",
    r"$$z = \frac{1 \pm \sqrt{9}}{2} = 2, -1$$",
    r"$$\frac{4.8}{\sqrt{64}} = 0.6 \text{ m}$$",
    r"$$p = \frac{3}{5} = 0.6, \qquad \text{s.e.} = \sqrt{0.24/400}$$",
    r"$$Q = E[z x^T]$$ $$b = \beta + Q^{-1} \cdot 0 = \beta$$",
    r"$$x^k = A x^{k-1} = A^2 x^{k-2}$$",
    r"$$\ell(\lambda) = n \log\lambda - \lambda \sum_i x_i$$ The MLE of the mean is $$\hat\theta = \bar x$$",
    r"The double exponential distribution has $$f(x) = \frac{a}{2} e^{-a |x|}$$",
    r"$$V(Y^2) = a^2$$ $$V(\hat a) = a^2/n$$",
    r"$$1.645 \sqrt{0.3576/n} \le 0.04 \iff n \ge (1.645/0.04)^2 (0.3576) \approx 604.8$$",
    r"$$\int_{x \in A} f_X(x) dx = P(X \in A)$$ $$z = P(X < 1) + P(X \in A) = P(X < 2)$$ is false.",
]


@pytest.mark.parametrize(("page", "right", "slip"), RESULTS)
def test_a_result_is_confirmed_and_a_slip_in_it_is_found(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize(("page", "right", "slip"), DOUBTFUL)
def test_a_result_is_confirmed_and_a_slip_that_something_unsaid_would_save_is_suspect(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).suspect


@pytest.mark.parametrize("page", FALSE)
def test_a_false_step_is_not_confirmed(page):
    assert not last(page).holds


@pytest.mark.parametrize("page", RIGHT)
def test_a_right_page_raises_neither_an_alarm_nor_a_warning(page):
    assert not [step for step in check_text(page).findings if step.verdict == "wrong" or step.suspect]


@pytest.mark.parametrize(
    ("density", "right", "slip"),
    [(r"f(x) = @x^2, \quad 0 < x < 1", "3", "2"), (r"P(X = k) = p (1 - p)^{k@}, \quad k = 1, 2, \dots", "-1", "")],
)
def test_a_density_whose_total_is_not_one_is_suspect(density, right, slip):
    first = {part: check_text(f"The density is $${density}$$".replace("@", part)).findings[0] for part in (right, slip)}
    assert first[right].verdict == "given"
    assert first[slip].suspect


def test_a_constant_that_is_yet_to_be_found_is_no_misprint():
    report = check_text(r"$X$ has the density $$f(x) = c x^2, \quad 0 < x < 1$$ $$c = 3$$ $$E[X] = 3/4$$")
    assert not report.findings[0].suspect
    assert report.findings[-1].holds


def test_an_inequality_is_not_confirmed_on_the_range_that_solves_it():
    assert [step.holds for step in check_text(r"$$2x + 1 > 4 \iff x > 3/2$$").findings] == [False, True]


def test_an_interval_may_be_typed_with_plain_signs():
    assert check_text("3.5 +/- 3.08 = (0.42, 6.58)", ".txt").findings[-1].holds
    assert check_text("3.5 +/- 3.08 = (0.42, 6.85)", ".txt").findings[-1].verdict == "wrong"
