"""False steps that would pass in careless worlds, and the true steps next to them."""

import pytest

from symest.notes.check import check_text

FALSE = [
    # One point does not stand for an integral, nor the middle of a range for its ends.
    r"\int_0^1 x^2 dx = (\int_0^1 x dx)^2",
    r"\int_0^1 \log g(x) dx = \log \int_0^1 g(x) dx",
    r"\int_0^\infty p(x) dx = \int_1^\infty p(x) dx",
    r"\int_{-\infty}^3 g(x) dx = \int_{-\infty}^\infty g(x) dx",
    r"\int_{-\infty}^\infty |x| e^{-x^2} dx = \int_{-\infty}^\infty x e^{-x^2} dx",
    r"\int_0^\infty \min(x, 5) e^{-x} dx = \int_0^\infty x e^{-x} dx",
    r"\sum_{x \in A} p(x) = 1",
    r"\sum_{x \ge k} p(x) = \sum_{x > k} p(x)",
    r"\sum_{i=6}^n x_i = \sum_{i=7}^n x_i",
    r"\lim_{x \to 0} \frac{|x|}{x} = 1",
    r"\lim_{n \to \infty} (-1)^n = 1",
    # Letters may be negative where the step itself allows for it, and large.
    r"E[\max(X, 0)] = E[X]",
    r"E[X I(X > 0)] = E[X]",
    r"2 |x - 50| = 2 (50 - x)",
    # Subscripts tell laws and norms apart.
    r"E_\theta[X] = E_{\theta_0}[X]",
    r"Var_\theta(X) = Var_\phi(X)",
    r"P_\theta(X > a) = P_0(X > a)",
    r"\|A\|_2 = \|A\|_F",
    r"(A^{-1})^T = A^{-1}",
    r"\mathbf{A} \mathbf{B} = \mathbf{B} \mathbf{A}",
    r"\log_2 8 = \ln 8",
    r"\sum_{i=1}^{n-1} x_i = (n - 1) \bar x",
    # Rounding is to the nearest digit.
    r"\frac{1}{3} = 0.34",
    r"\sqrt{2} = 1.5",
    r"0.50 - 0.49 = 0.03",
]
FALSE_ON_THE_PAGE = [
    r"$x \in \mathbb{R}$. $$y = \sqrt{x^2} = x$$",
    r"$X \sim Exp(a)$ with rate $a$. $$E[X] = a$$",
    r"$X \sim Exp(a)$, with density $$f(x) = a e^{-a x}$$ $$E[X] = a$$",
    r"$X_i \sim N(m, s^2)$ are correlated. $$Var(\bar X) = s^2/n$$",
    r"$X$ and $Y$ are uncorrelated. $$p(x, y) = p(x) p(y)$$",
    r"We do not assume that they are independent. $$E[XY] = E[X] E[Y]$$",
    r"The columns are linearly independent. $$E[XY] = E[X] E[Y]$$",
    *(rf"$A$ is {kind}symmetric. $$\nabla_x x^T A x = 2 A x$$" for kind in ("not ", "a", "skew-")),
    r"$X$ is not continuous. $$P(X < a) = P(X \le a)$$",
    r"$X \sim Poisson(2)$. $$P(X < 1.5) = e^{-2}$$",
    r"$X \in \mathbb{R}^{n \times p}$. $$z = (X^T X)^{-1} = X^{-1} X^{-T}$$",
    r"For square matrices, $$z = (A + B)^2 = A^2 + 2 A B + B^2$$",
    r"$$q = 1 - p$$ $$z = \frac{d}{dp} (p q) = q$$",
    r"The errors are independent. $$z = Var(X_i - \bar X) = Var(X_i) + Var(\bar X)$$",
    r"The errors are independent. $$S = X + Y$$ $$z = Cov(S, X) = 0$$",
    r"$$z = \hat y_i^2 + 1 = y_i^2 + 1$$",
    r"$$u = t^2$$ $$z = \int_0^1 u \, dt = u$$",
    r"$$p(t \mid x) \propto t + 1 \propto t + 2$$",
    r"For $n = 2$ we have little. In general, $$y = n^2 = 2n$$",
    r"$$x_{t+1} = a x_t$$ $$x_t = a^t x_1$$",
    r"$$y = (a + b)^2 = a^2 + b^2$$ Hence $$y = a^2 + b^2$$",
    r"$$\bar x = \frac1n \sum_{i=1}^n x_i$$ $$y = \sum_{i=1}^m (x_i - \bar x) = 0$$",
    r"$$\sum_{i=1}^n \frac{1}{i} \le 3$$",
    r"$$n! \le 10^n$$",
    r"$u = u(t)$. $$z = \frac{d}{dt} (u t) = u$$",
    r"$$\mathbf{a} \times \mathbf{b} = \mathbf{b} \times \mathbf{a}$$",
    r"$$z = (\hat\theta - 1)^2 = (\theta - 1)^2$$",
    r"$$p(a, b \mid x) = a^2 b^3 \propto a^2$$",
    r"$X \sim N(0, 1)$. $$P(X = 0) = \frac{1}{\sqrt{2\pi}}$$",
    r"$$\sum_{i=1}^n x_i = \sum_{i=1}^n y_i$$ $$\Rightarrow x_i = y_i$$",
    r"$X \sim N(0, 1)$, $Y \sim N(0, 1)$ are uncorrelated. $$X + Y \sim N(0, 2)$$",
    r"$v \sim Exp(1)$, $X \mid v \sim N(0, v)$. $$X \sim N(0, 1)$$",
    r"$\theta \sim Exp(1)$, $X \mid \theta \sim N(\theta, 1)$. $$X \sim N(1, 2)$$",
    r"$$X^T X = \sum_{i=1}^n x_i x_i^T = X X^T$$",
    r"$$\sin x = \sin y$$ $$\Rightarrow x = y$$",
    # A parameter in a subscript, or behind a defined letter, still varies.
    r"$$w = \arg\max_\theta p_\theta(x) \pi(\theta) = \arg\max_\theta \pi(\theta)$$",
    r"$$w = \nabla_\phi E_{q_\phi(z)}[\log q_\phi(z)] = E_{q_\phi(z)}[\nabla_\phi \log q_\phi(z)]$$",
    r"$$w = \log p_\theta(x) = \log p_\theta(x, z) - \log p_{\theta^{old}}(z | x)$$",
    r"$$w = P_0(A) = 1 - P_1(A^c)$$",
    r"Let $q = 1 - p$. $$L(p) = p^k q^{n-k} \propto p^k$$",
    r"Let $Z = \sum_{k=1}^K e^{a_k}$. $$\frac{\partial}{\partial a_j} (a_j - \log Z) = 1$$",
    r"$$L(a, b) = \frac{b^a}{\Gamma(a)} e^{-b x} \propto b^a e^{-b x}$$",
    r"$$p(t | x) \propto t^a e^{-t} \propto -t^a e^{-t}$$",
    r"Let $f(x) = x^2$. Now let $f(x) = x^3$. $$f'(x) = 2x$$",
    # What is declared a matrix is no number.
    r"Let $A$ and $P$ be $n \times n$ matrices. $$z = P^{-1} A P = A$$",
    r"Let $A \in \mathbb{R}^{n \times n}$. $$\frac{\partial}{\partial A} \operatorname{tr}(A) = 1$$",
    r"Let $X$ be an $n \times p$ matrix. $$X^T (y - X\beta) = 0$$ so $$y = X\beta$$",
    r"$X \sim N(0, 1)$. $$w = \int_0^\infty f_X(x) dx = 1$$",
    r"$$w = \sum_{k=1}^{K-1} p(x | z = k) p(z = k) = p(x)$$",
    r"$$w = \lim_{n \to \infty} \int_0^1 n x^n dx = 0$$",
    r"$$w = 1 - (1 - p)^{365} = 1 - (1 - p)^{364}$$",
    r"$$w = \frac{6n}{(n + 1)(n + 2)} \ge 1$$ with equality only for $n = 1, 2$.",
    r"They are independent. $$w = \frac{Cov(X, Y)}{Var(X)} = \frac{Cov(X, Y)}{Var(Y)}$$",
]
# What stands for @ makes the page false in the first form, and true in the second.
PAIRS = [
    (r"$X$ and $Y$ are independent. $$Var(X + @) = Var(X) + Var(@)$$", "Z", "Y"),
    (r"$X$ and $Y$ are independent. $$p(x, @) = p(x) p(@)$$", "z", "y"),
    (r"$X$ and $Y$ are uncorrelated. $$E[X@ Y] = E[X@] E[Y]$$", "^2", ""),
    (r"$X$ has mean zero. $$Var(@) = E[@^2]$$", "Y", "X"),
    (r"Being symmetric here, $A$ has real roots. $$\nabla_x x^T @ x = 2 @ x$$", "B", "A"),
    (r"$$z = E[X @] = @ E[X]$$", "Y", "a"),
    (r"$X \sim Exp(a)$. $$E[X] = 1/a$$ $$Var(X) = @$$", "a^2", "1/a^2"),
    (r"$$@ a = @ b$$ $$\Rightarrow a = b$$", "x^T", "x"),
]
# True where k = n, or where two indices meet. What stands for @ changes which values the letters draw.
SPECIAL = [
    r"{n \choose k} @ (p - q)^{n-k} = {n \choose k} @ (p + q)^{n-k}",
    r"@ a_{ij} = @ a_{ji}",
    r"@ (x_i - \bar x) (x_j - \bar x) = @ (x_i - \bar x)^2",
    r"@ \delta_{ij} x_i = @ \delta_{ij} x_1",
    r"@ (x_i - x_j) (x_j - x_k) (x_i - x_k) u = @ (x_i - x_j) (x_j - x_k) (x_i - x_k) u^2",
]
TRUE = [
    r"\int_0^1 (g(x) + 2 h(x)) dx = \int_0^1 g(x) dx + 2 \int_0^1 h(u) du",
    r"\int_0^1 \int_0^1 g(x) h(u) dx du = \int_0^1 g(x) dx \int_0^1 h(u) du",
    r"\sum_{x \in \mathcal{X}} p(x) = 1",
    r"\sum_{x \in A} 2 p(x) = 2 \sum_{x \in A} p(x)",
    r"\lim_{x \to 0^+} \frac{|x|}{x} = 1",
    r"E[\max(X, 0)] - E[\max(-X, 0)] = E[X]",
    r"E_\theta[2 X] = 2 E_\theta[X]",
    r"\frac{2}{3} = 0.667",
    r"\frac{2}{3} = 0.666",
]


def holds(page):
    return check_text(page).findings[-1].holds


@pytest.mark.parametrize("page", [*(f"$$z = {step}$$" for step in FALSE), *FALSE_ON_THE_PAGE])
def test_a_false_step_is_not_confirmed(page):
    assert not holds(page)


@pytest.mark.parametrize(("page", "false", "true"), PAIRS)
def test_what_is_said_of_one_thing_is_not_taken_of_another(page, false, true):
    assert not holds(page.replace("@", false))
    assert holds(page.replace("@", true))


@pytest.mark.parametrize("step", SPECIAL)
def test_a_step_that_is_true_in_a_special_case_is_not_confirmed_by_luck(step):
    assert not any(holds(f"$$y = {step.replace('@', ' '.join('bcdghrsw'[:k]))}$$") for k in range(9))


@pytest.mark.parametrize("step", TRUE)
def test_its_true_neighbour_is(step):
    assert holds(f"$$z = {step}$$")


def test_data_are_constant_under_a_derivative_though_the_model_has_the_parameter():
    assert holds(r"$$y = b x + \epsilon$$ $$z = \frac{d}{db} (y - b x)^2 = -2 x (y - b x)$$")


def test_a_random_letter_that_is_taken_out_of_an_expectation_is_named():
    assert "with a held fixed" in check_text(r"$a \sim N(0, 1)$. $$z = E[a X] = a E[X]$$").findings[-1].reason


@pytest.mark.parametrize(
    ("words", "step"), [("In bits,", r"\log 8 = 3"), ("To base 10,", r"\log 2.25 \approx 0.352")], ids=["2", "10"]
)
def test_a_logarithm_has_another_base_only_where_the_page_says_so(words, step):
    assert holds(f"{words} $${step}$$")
    assert check_text(f"$${step}$$").findings[-1].suspect
    assert not holds(rf"{words} $$\log 81 = 4$$")
