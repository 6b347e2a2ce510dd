"""Steps whose truth depends on the setting that the words give them."""

import pytest

from symest.notes.check import check_text

from .steps import last

# The page, what stands for @ in the true step, and the mistake.
PAIRS = [
    # Objectives with the same maximiser
    (r"$$\arg\min_\beta \|y - X\beta\| = \arg\min_\beta \|y @ X\beta\|^2$$", "-", "+"),
    (r"$$\arg\max_t \log L(t) = \arg\@_t \sqrt{L(t)}$$", "max", "min"),
    (r"$$\arg\max_t \log p(x|t) + \log p(t) = \arg\max_t p(x|t) @ p(t)$$", "", "+"),
    (r"$$\arg\min_t -\frac1n \sum_i \log p(x_i|t) = \arg\max_t \@_i p(x_i|t)$$", "prod", "sum"),
    (r"$$\arg\max_m -\frac n2 \log \sum_i (x_i - m)^2 + c = \arg\@_m \sum_i (x_i - m)^2$$", "min", "max"),
    (r"$$\arg\max_m (\sum_i (x_i - m)^2)^{-n/2} = \arg\@_m \sum_i (x_i - m)^2$$", "min", "max"),
    (r"$$\arg\min_w (w^2 + w + 1)^{1/2} = \arg\min_w w^2 @ w$$", "+", "-"),
    (r"Let $R = w^2$. $$\arg\min_w |y - w|^@ + R = \arg\min_w (y - w)^2 + R$$", "2", "1"),
    (r"$$\arg\min_w RSS + \lambda |w| = \arg\min_w RSS + \lambda |w|^@$$", "1", "2"),
    (r"$$\arg\max_t \log p_t(x) + \log p(t) = \arg\max_t \log p_t(x) + @ p(t)$$", r"\log", ""),
    (r"$$\arg\max_t \log p_t(x) @ \log p(t) = \arg\max_t p_t(x) p(t)$$", "+", r"\cdot"),
    (r"$$\arg\max_w \frac{2}{\|w\|} = \arg\@_w \frac12 \|w\|^2$$", "min", "max"),
    (r"$$\ell(\mu) = -\frac n2 \log 2\pi - \frac12 \sum (x_i - \mu)^2 \propto @ \sum (x_i - \mu)^2$$", "-", ""),
    # Notation
    (r"$$\int_0^2 x e^{x^2} dx = @ \int_0^2 e^{x^2} d(x^2)$$", r"\frac12", "2"),
    (r"$$\int_0^\infty x \, d(-e^{-\lambda x}) = @$$", r"1/\lambda", r"\lambda"),
    (r"$$\int_{-\infty}^\infty e^{-u^2} d(2\sigma u + \mu) = @ \sigma \sqrt\pi$$", "2", ""),
    (r"$X \sim Poisson(\lambda)$. $$m = \sum_{x \in \mathcal X} x p(x) = @$$", r"\lambda", r"\lambda^2"),
    (r"$$\theta^{t+1} = \theta^t - \eta \theta^t$$ $$\theta^{t+1} = (1 @ \eta) \theta^t$$", "-", "+"),
    (r"$$x^{k+1} = x^k x@$$", "", "^2"),
    (r"Let $f(x) = x^2$, so $f(y) = y^2$ and $\nabla f = 2x$. $$f(x + h) = x^2 + @ xh + h^2$$", "2", ""),
    # What the words say of an expansion
    (r"Expanding about $x = @$, $$e^x \approx 1 + x$$", "0", "1"),
    (r"To @ order, $$e^x \approx 1 + x$$", "first", "second"),
    (r"As $x \to @$, $$\frac{1}{1 + x} = 1 - x + O(x^2)$$", "0", r"\infty"),
    # Signs and supports
    (r"Let $X \sim @$. $$\log x^2 = 2 \log x$$", "Exp(1)", "N(0, 1)"),
    (r"Let $\rho$ be the @. $$\sqrt{\sigma^2 \rho^2} = \rho \sigma$$", "radius", "correlation"),
    (r"Let $X \sim N(\mu, \sigma^2)$. $$c = \sqrt{\sigma^2/\mu^2} = \sigma/@$$", r"|\mu|", r"\mu"),
    (r"Let $X > 0$ be continuous. $$P(1/X \le y) = P(X @ 1/y)$$", r"\ge", r"\le"),
    (r"Let $f(x, y) = 2$ for $x > 0, y > 0, x + y < 1$. $$\int_0^1 f(0.25, y) \, dy = @$$", "1.5", "2"),
    (r"Let $X \sim Gamma(\alpha, \beta)$ with mean $\alpha/\beta$. $$Var(X) = \alpha @ \beta^2$$", "/", ""),
    (r"Let $X \sim Gamma(\alpha, \beta)$ with mean $\alpha \beta$. $$Var(X) = \alpha @ \beta^2$$", "", "/"),
    (r"Let $\bar a_t = \prod_{s=1}^t a_s$. $$b = \bar a_t + \bar a_t = 2 \bar a@$$", "_t", ""),
    (r"The prior of $\mu$ has mean zero. $$b = E[(x - \mu)^2] = x^2 - 2 @ E[\mu] + E[\mu^2]$$", "x", "y"),
    # Matrices
    (r"Let $W_1, W_2$ be the weight matrices. $$W_2 (W_1 x + b) = @ x + W_2 b$$", "W_2 W_1", "W_1 W_2"),
    (r"Let $\Sigma$ be symmetric and $A$ any matrix. $$\nabla_x x^T @ x = 2 @ x$$", r"\Sigma", "A"),
    (r"Let $P$ be a transition matrix. $$\sum_i \pi_j P_{@} = \pi_j$$", "ji", "ij"),
    # What is independent of what
    (r"$X$ and $Y$ are independent, $Var(X) = 4$, $Var(Y) = 9$. $Cov(X, Y) = @$. $$Var(X + Y) = 13$$", "0", "3"),
    (r"$P(A) = 0.3$, so $P(A^c) = 0.7$. @ $$P(A^c) = 0.7$$", "Hence", "Now suppose $P(A) = 0.6$."),
    (
        r"Eggs hatch independently: $X \mid N \sim Bin(N, p)$. $$Var(X) = E[Var(X @)] + Var(E[X \mid N])$$",
        r"\mid N",
        "",
    ),
    (r"Given $A$, the $Y_j$ are independent. $$Var(Y_j) = E[Var(Y_j \mid A)] + Var(E[Y_j @])$$", r"\mid A", ""),
    (r"Let $X_1, \dots, X_n$ be iid and $T$ be @. $$E[X_1 T] = E[X_1] E[T]$$", "independent", "their sum"),
    (r"Let $X_i \sim N(0, 1)$ be @. $$Var(X_1 + X_2) = 2$$", "independent", "autocorrelated"),
    (r"Let $X_1, X_2$ be iid $N(\mu, 1)$@. $$Cov(X_1, X_2) = 0$$", "", r" and $\mu \sim N(0, 1)$"),
    (r"The features are independent@. $$p(x_1, x_2) = p(x_1) p(x_2)$$", "", " within each class"),
    (r"$X$ and $Y$ are independent. Now @. $$E[XY] = E[X] E[Y]$$", "multiply", "drop the independence"),
    (
        r"Let $X_t = \phi X_{t-1} + \epsilon_t$ with iid errors. $$Var(@_t + @_{t-1}) = Var(@_t) + Var(@_{t-1})$$",
        r"\epsilon",
        "X",
    ),
]
# True in the setting that the words give, which the checker does not know.
SPECIAL = [
    r"A chain is reversible if $$\pi(x) P(x, y) = \pi(y) P(y, x)$$",
    r"The proposal is symmetric, so $$\frac{\pi(y) q(x|y)}{\pi(x) q(y|x)} = \frac{\pi(y)}{\pi(x)}$$",
    r"Since $D_i$ is a dummy variable, $$\sum_i D_i^2 = \sum_i D_i$$",
    r"Under homoskedasticity, $$v = \sum_i c_i^2 \sigma_i^2 = \sigma^2 \sum_i c_i^2$$",
    r"The features are standardised. $$b = \frac{\sum_i x_i r_i}{\sum_i x_i^2} = \frac1n \sum_i x_i r_i$$",
    r"For spins $s_i$, $$(s_1 + s_2)^2 = s_1^2 + s_2^2 + 2 s_1 s_2 = 2 + 2 s_1 s_2$$",
    r"At convergence, $$x_{k+1} = x_k - \eta f'(x_k) = x_k$$",
    r"By the information equality, $$V = J^{-1} K J^{-1} = J^{-1}$$",
    r"The residual is $$e_i = y_i - m_i$$ In the code we use $$e_i = m_i - y_i$$",
]
CUSTOMARY = [
    r"$$p(x_{1:t}, z_t, z_{t-1}) = p(x_{1:t-1}, z_{t-1}) p(z_t \mid z_{t-1}) p(x_t \mid z_t)$$",
    r"$$p(\tilde y \mid y) = \int p(\tilde y \mid \theta) p(\theta \mid y) \, d\theta$$",
    r"$$p(\theta \mid y, X) = \frac{p(y \mid X, \theta) p(\theta)}{p(y \mid X)}$$",
]
MISPRINTS = [
    (r"$$Q(p) = F^{-1}(@)$$", "p", "x"),
    (r"$$\beta_@ = 0, \quad j = 1, \dots, p$$", "j", "i"),
    (r"$$f(x) = (1 + x)^{(d_@ + d_2)/2}$$", "1", "2"),
    (r"$$s_t = \sum_{@=0}^\infty h_k x_{t-k}$$ $$\sum_k h_k x_k = 1$$", "k", "t"),
    ("**Theorem:** $$Q(p) = F^{-1}(@)$$\n\n**Proof:** $$Q(p) = F^{-1}(@)$$", "p", "x"),
]


@pytest.mark.parametrize(("page", "true", "mistake"), PAIRS)
def test_the_true_step_is_confirmed_and_the_mistake_is_not(page, true, mistake):
    assert last(page, true).holds
    assert not last(page, mistake).holds


@pytest.mark.parametrize("page", SPECIAL)
def test_a_special_case_is_not_called_wrong(page):
    assert last(page).verdict in ("given", "unchecked")


@pytest.mark.parametrize("words", ["", "Since $x$ is a count, "])
def test_words_excuse_no_wrong_sign(words):
    assert last(words + r"$$y = (x - 1)(x + 1) = x^2 + 1$$").verdict == "wrong"


@pytest.mark.parametrize(("falling", "of"), [(r"\frac{1}{w^T w}", "w^T w"), (r"\frac{p(x|v)}{p(x|w)}", "p(x|w)")])
def test_objectives_are_refuted_only_by_two_points_that_they_rank_differently(falling, of):
    page = rf"$$\arg\max_w {falling} = \arg\@_w {of}$$"
    assert last(page, "min").verdict != "wrong"
    assert last(page, "max").verdict == "wrong"


def test_without_such_words_a_lost_power_is_wrong():
    assert last(r"Hence $$(y - p)^2 = y^2 - 2yp + p^2 = y - 2yp + p^2$$").verdict == "wrong"


@pytest.mark.parametrize("page", CUSTOMARY)
def test_data_may_be_independent_given_the_parameter(page):
    assert last(page).verdict == "unchecked" and not last(page).suspect


def test_a_sentence_that_has_ended_imposes_nothing():
    assert last(r"Let $X \sim N(0, 1)$. $$(a + b)^2 = a^2 + b^2$$").verdict == "wrong"
    assert last(r"Let $a$ and $b$ satisfy $$(a + b)^2 = a^2 + b^2$$").verdict == "given"


@pytest.mark.parametrize(("page", "right", "misprint"), MISPRINTS)
def test_a_misprinted_letter_is_suspect(page, right, misprint):
    clean, faulty = (check_text(page.replace("@", letter)).findings[0] for letter in (right, misprint))
    assert not clean.suspect
    assert faulty.suspect and "misprinted" in faulty.reason
