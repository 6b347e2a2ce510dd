"""What a step takes from the rows and the words round it."""

import pytest

from symest.notes.check import check_text

from .steps import last

MEANS = r"$$\frac{\partial Q}{\partial \mu} = \sum_n r_n \frac{x_n - \mu}{v} = 0 \Rightarrow "
SPREAD = r"$$\frac{\partial Q}{\partial \sigma^2} = -\frac{n}{2\sigma^2} + \frac{S}{2\sigma^4} = 0 \Rightarrow "
# The page, what stands for @ in the true step, and the slip.
WRONG = [
    (r"We have $\mu = c + \phi\mu$, hence $\mu = c / (1 @ \phi)$.", "-", "+"),
    (r"$$\hat k \hat\theta = m, \qquad \hat k \hat\theta^2 = v$$ give $$\hat k = \frac{m@}{v}$$", "^2", ""),
    (
        r"$$p(\theta | y) \propto \theta^y e^{-\theta}$$ $$m = \int_0^\infty \theta p(\theta | y) d\theta = y @ 1$$",
        "+",
        "-",
    ),
    (r"$$f(x) \propto x, \quad 0 < x < 2$$ $$m = \int_0^2 x f(x) dx = \frac{@}{3}$$", "4", "8"),
    (r"The error is $$E(w) = w^2$$ $$z = E(3 w) = @ w^2$$", "9", "3"),
    (r"We write $m$ for $E[\hat f]$. $$z = E[(\hat f - m)^2] = E[\hat f^2] @ m^2$$", "-", "+"),
    (r"$$E(w) = (t - w x)^2$$ $$\frac{\partial E}{\partial w} = @ 2 (t - w x) x$$", "-", ""),
    (r"$$f(x) = \frac12 x^T x$$ $$g = \nabla f(x)^T d = @ x^T d$$", "", "2"),
    (r"$$s = \sum_{i=1}^n x_i = \sum_{i=1}^{n-1} x_i + x_{@}$$", "n", "n-1"),
    (
        r"$$J = \sum_i (y_i - \sum_j w_j x_{ij})^2$$"
        r" $$\frac{\partial J}{\partial w_k} = -2 \sum_i (y_i - \sum_j w_j x_{ij}) x_{i@}$$",
        "k",
        "j",
    ),
    (r"$$z = H(X) - [e H(X) + (1 - e) \cdot 0] = @ H(X)$$", "(1 - e)", "e"),
    (r"$$z = a \min(1, b / a) = \@(a, b)$$", "min", "max"),
    (r"The $p$-value is $2 (1 - \Phi(2.56)) \approx @$.", "0.0105", "0.0052"),
    ("Let $s = a + b$ in all\ncases. $$z = s - a = @ b$$", "", "2"),
    (
        r"Take $y = X\beta + u$, where the disturbances have mean zero and variance $\sigma^2$."
        r" $$V = X^T Var(y) X = @ X^T X$$",
        r"\sigma^2",
        r"\sigma",
    ),
]
RIGHT = [
    r"The groups have equal sizes. $$v = n_j x_j + n_k x_k = n_j (x_j + x_k)$$",
    r"The inverse of $S$ is diagonal with entries $1/s_i$. $$z = x^T S^{-1} x = \sum_{i=1}^n x_i^2 / s_i$$",
    r"$$z = \sum_i \sum_j w_{ij} (f_i^2 + f_j^2) = \sum_i \sum_j 2 w_{ij} f_i^2$$",
    r"$$\frac{\partial Q}{\partial \mu_1} = a - \mu_1 = 0$$ so $$\mu_1^{(t+1)} = a, \qquad \mu_2^{(t+1)} = 1 - a$$",
    r"At convergence, $$x_{t+1} = a x_t + b = a x_{t+1} + b$$",
    r"When $i = j$: $$v = p_i (1 - p_j) = p_i (1 - p_i)$$",
    r"$$Var(X) = p (1 - p)$$ So $$Var(X) = Var(p) = p - p^2$$",
    r"$$p(t | y) \propto e^{-t^2/2}$$ for positive values. $$\int_0^\infty t p(t | y) dt = \sqrt{2/\pi}$$",
    r"$$\frac{\partial L}{\partial w} = (w - y) x \Rightarrow w^{new} = w^{old} - \eta (w^{old} - y) x$$",
    r"$$\frac{\partial Q}{\partial v} = \frac{(x - \mu)^2}{v^2} - \frac1v = 0"
    r" \Rightarrow \tilde v = (x - \tilde\mu)^2$$",
]
FALSE = [
    r"$$\lim_{n \to \infty} \frac{X_n}{n} = 0$$",
    r"$$p(t) \propto t (1 - t)$$ $$\int_0^{1/2} p(t) dt = \frac{1}{12}$$",
    r"$$\arg\max_k \pi_k f_k(x) = \arg\max_k f_k(x)$$",
    r"The intercept $\alpha_i$ is a random effect. $$Var(\alpha_i + u_{it}) = Var(u_{it})$$",
    r"Let $y = X\beta + u$ with noise of variance $\sigma^2$ and mean $m$. $$E[y] = X\beta$$",
    r"$x$ and $u$ are random. $$z = Var(x + u) = \sigma_x^2 + \sigma_u^2$$",
]


@pytest.mark.parametrize(("page", "true", "slip"), WRONG)
def test_a_slip_is_found(page, true, slip):
    assert last(page, true).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize("name", [r"\mu^{new}", r"\mu^{(t+1)}", r"\mu^{t+1}", r"\mu_{t+1}", r"\tilde\mu", r"\mu_0"])
def test_a_first_order_condition_is_solved_under_any_name(name):
    page = MEANS + name + r" = \frac{\sum_n r_n x_n@}{\sum_n r_n}$$"
    assert last(page).holds
    assert last(page, "^2").verdict == "wrong"


@pytest.mark.parametrize("name", [r"(\sigma^2)^{new}", r"(\sigma^2)^*", r"\sigma^{2(t+1)}", r"\sigma_{new}^2"])
def test_a_mark_on_a_variance_is_no_power(name):
    page = SPREAD + name + r" = \frac{S}{@ n}$$"
    assert last(page).holds
    assert last(page, "2").verdict == "wrong"


def test_a_row_is_wrong_if_those_round_it_are_equal_whatever_its_terms_stand_for():
    page = r"$$z = E[(X - Y)^2] = E[X^2] + E[Y^2] + E[X] + 1 @"
    assert last(page, "$$").verdict != "wrong"
    assert check_text(page.replace("@", "= E[X^2] - 2 E[X Y] + E[Y^2]$$")).findings[1].verdict == "wrong"


def test_a_recursion_holds_at_any_lag():
    page = r"$$y_t = \phi y_{t-1} + e_t$$ $$z = y_{t+h} - e_{t+h} = \phi y_{t+h@}$$"
    assert last(page, "-1").holds
    assert not last(page).holds


def test_a_labelled_sigma_is_that_of_the_variable_in_the_line():
    assert last(r"$x$ and $u$ are independent. $$z = Var(x - u) = \sigma_x^2 + \sigma_u^2$$").holds


@pytest.mark.parametrize("page", RIGHT)
def test_a_right_page_raises_no_alarm(page):
    assert not any(step.verdict == "wrong" for step in check_text(page).findings)


@pytest.mark.parametrize("page", FALSE)
def test_a_false_step_is_not_confirmed(page):
    assert not last(page).holds
