"""Runs of variables, a law's parameter as its label, and the other notation of probabilistic models."""

import pytest

from symest.notes.check import check_text

from .steps import last

# The page, what stands for @ in the true step, and the mistake.
PAIRS = [
    (r"$$p(x_1, \dots, x_n) = \prod_{i=@}^n p(x_i \mid x_1, \dots, x_{i-1})$$", "1", "2"),
    (r"$$p(x_1, \dots, x_n) = p(x_1) \prod_{i=2}^n p(x_i \mid x_{i-1}@)$$", r", \dots, x_1", ""),
    (r"$$p(x_{1:T}) = \prod_{t=1}^T p(x_t \mid x_{@})$$", "<t", "t-1"),
    (r"$$p(x_{1:T}) = p(x_{1:t}) p(x_{t+1:T}@)$$", r" \mid x_{1:t}", ""),
    (r"$$p(x_{0:T}) = p(x_0) p(x_{1:T}@)$$", r" \mid x_0", ""),
    (r"$$p(z_t | x_{1:t}) = \frac{p(x_t | z_t, x_{1:t-1}) p(z_t | x_{1:t-1})}{p(x_t@)}$$", " | x_{1:t-1}", ""),
    (r"$$p(z_i \mid z_{-i}) = \frac{p(z)}{p(z_{@i})}$$", "-", ""),
    (r"$$\sum_{i=1}^n (x_i - x_{i-1}) = x_n - x_@$$", "0", "1"),
    (r"$$I(X; Y, Z) = I(X; Y) + I(X; Z@)$$", r" \mid Y", ""),
    (r"$$I(X; Y \mid Z) = H(X \mid Z) - H(X \mid Y@)$$", ", Z", ""),
    (r"$$\int \nabla_\theta p_\theta(x) f(x) dx = \int p_\theta(x) f(x) \nabla_\theta @ p_\theta(x) dx$$", r"\log", ""),
    (r"$$\nabla_\phi E_{q_\phi(z)}[f(z)] = E_{q_\phi(z)}[f(z) \nabla_\phi @ q_\phi(z)]$$", r"\log", ""),
    (r"$$\nabla_\theta \log (p(s) \pi_\theta(a|s)) = \nabla_\theta @ \pi_\theta(a|s)$$", r"\log", ""),
    (r"Let $q = q_\phi(z)$. $$\nabla_\@ E_q[f(z, \@)] = E_q[\nabla_\@ f(z, \@)]$$", "theta", "phi"),
    (r"$$\partial_\theta \int p_\theta(x) dx = @$$", "0", "1"),
    (r"Take $q(z) = N(\mu, \sigma^2)$. $$E_q[z^2] = \mu^2 @ \sigma^2$$", "+", "-"),
    (
        r"$A \sim N(\mu, \tau^2)$, $Y | A \sim N(A, \sigma^2)$. $$E[Var(Y|A)] + Var(E[Y|A]) = @ + \tau^2$$",
        r"\sigma^2",
        "1",
    ),
    (r"$$\frac{\partial}{\partial \theta_k} \frac12 (\theta^T x - y)^2 = (\theta^T x @ y) x_k$$", "-", "+"),
    (r"$$H(X \mid \hat X) = H(X, E \mid \hat X)$$ $$H(X \mid \hat X) = H(X) @ I(X; \hat X)$$", "-", "+"),
    (r"$$I(X; Y, Z) \ge @$$", "I(X; Y)", "I(X; Y) + I(X; Z)"),
    (r"$$I(X; Y \mid Z) \le @$$", "I(X; Y, Z)", "I(X; Y)"),
    (r"$$x^{k+1} = x^k - \eta g$$ $$\sum_{k=0}^{K-1} (f(x^k) - f(x^{k+1})) = f(x^0) - f(x^{@})$$", "K", "K-1"),
    (r"Let $f(x) = x^3$. $$\nabla f(x + h) = 3 (x @ h)^2$$", "+", "-"),
    (r"$$E_q[\log \frac{q_\phi(z|x)}{p(z)}] = @ KL(q_\phi(z|x) \| p(z))$$", "", "-"),
    (r"Let $X_1, \dots, X_p$ be iid. $$(p - 2)^2 E[\sum_{i=1}^p X_i] = (p - 2)@ \sum_{i=1}^p E[X_i]$$", "^2", ""),
    (r"$$K = LL^T$$ \section{Next} $$v = k^T K^{-1} k = k^T @ k$$", "L^{-T} L^{-1}", "L^{-1} L^{-T}"),
    (r"$$(LL^T)^{-1} = @$$", "L^{-T} L^{-1}", "L^{-1} L^{-T}"),
    (r"$$\sum_{a \in \mathcal @} p(a) = 1$$", "A", "B"),
    (r"$$\int_{\mathcal @} p(x) dx = 1$$", "X", "R_1"),
]
# Each pair differs in a mark that a reader could pass over.
MARKED = [
    ("f(x)_i", "f(x)_j"),
    ("E[x]_i", "E[x]_j"),
    (r"\langle xy \rangle_x", r"\langle xy \rangle_y"),
    (r"\int_{\mathcal R_1} p(x) dx", r"\int_{\mathcal R_2} p(x) dx"),
    (r"\int^a f(x) dx", r"\int^b f(x) dx"),
    (r"[a_0 \; \dots \; a_n] x", r"[a_0 \; \dots \; a_m] x"),
    (r"\partial_x^3 f(x)", r"\partial_x f(x)"),
    (r"\frac{\partial f}{\partial x}_i", r"\frac{\partial f}{\partial x}_j"),
    (r"\mathrm{tr}_1(A)", r"\mathrm{tr}_2(A)"),
    (r"\exp_2(x)", r"\exp(x)"),
    (r"\sum_i' x_i", r"\sum_i x_i"),
    (r"\sum_{i \ge 1}^n x_i", r"\sum_{i \ge 1}^m x_i"),
    (r"\overline{\lim}_{n \to \infty} (-1)^n", r"\lim_{n \to \infty} (-1)^n"),
]


@pytest.mark.parametrize(("page", "true", "mistake"), PAIRS)
def test_the_true_step_is_confirmed_and_the_mistake_is_not(page, true, mistake):
    assert last(page, true).holds
    assert not last(page, mistake).holds


def test_the_first_member_is_not_taken_for_a_free_one():
    law = r"$$X_t \mid X_{t-1} = x_{t-1} \sim Binomial(2N, \frac{x_{t-1}}{4N})$$ "
    assert not last(law + r"$$m = E[X_{t-2}] = X_0$$").holds


def test_an_inequality_that_may_go_either_way_is_not_said_to_go_the_other():
    assert last(r"$$I(X; Y \mid Z) \ge I(X; Y)$$").verdict == "unchecked"


@pytest.mark.parametrize(("one", "other"), MARKED)
def test_no_mark_is_passed_over(one, other):
    assert not last(f"$$2 {one} = 2 {other}$$").holds


@pytest.mark.parametrize(("between", "holds"), [("Next\n----", True), ("Next\n\n----", False)])
def test_an_underlined_heading_is_no_rule_between_two_topics(between, holds):
    page = f"$$c = (a + b)^2$$\n\n{between}\n\n$$c - a^2 = 2ab + b^2$$"
    assert check_text(page).findings[-1].holds == holds
