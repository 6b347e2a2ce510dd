"""Homework against a model. The right answers are the textbook's."""

import pytest

from symest.checker import Checker

COIN, WAITS, COUNTS = "x ~ Bernoulli(theta)", "x ~ Exponential(lambda)", "x ~ Poisson(lambda)"
NORMAL, LINE = "x ~ Normal(mu, sigma^2)", "y[i] ~ Normal(w*x[i], sigma^2)"
TOSSES = "x ~ Bernoulli(theta); theta ~ Uniform(0, 1); x = [1, 0, 1, 1]"
BENT = "x ~ Bernoulli(theta); theta ~ Beta(a, b)"
VECTORS = "x ~ MVN(mu, Sigma)"
MIXED = "z[n] ~ Categorical(p); x[n] ~ Exponential(lambda[z[n]]); latent z"
PAIR = "x ~ Normal(mu, v); mu ~ Normal(0, 9); v ~ InverseGamma(3, 2)"
SUM = r"\sum_{i=1}^n"

# The model, a formula with ⟦⟧ for one place in it, what is right there, and a slip.
ANSWERS = [
    (WAITS, r"\hat\lambda_{\mathrm{MOM}} = ⟦⟧", r"1/\bar x", r"\bar x"),
    (COUNTS, r"\hat\lambda_{BLUE} = ⟦⟧", r"\bar x", r"2 \bar x"),
    (COUNTS, r"\mathrm{Var}(\hat\lambda_{MLE}) = ⟦⟧", r"\lambda/n", r"\lambda^2/n"),
    ("x ~ Uniform(0, b); T = 2*mean(x); T estimates b", r"\mathrm{MSE}(T) = \frac{b^2}{⟦⟧}", "3n", "4n"),
    (COIN, r"\mathrm{CRLB} = ⟦⟧", r"\theta(1 - \theta)/n", r"\theta/n"),
    (NORMAL, r"\mathrm{CRLB}(\sigma^2) = ⟦⟧", r"2\sigma^4/n", r"\sigma^4/n"),
    (WAITS, r"\mathrm{avar}(\hat\lambda) = ⟦⟧", r"\lambda^2", r"1/\lambda^2"),
    (f"{COUNTS}; lambda ~ Gamma(a, b)", r"\mathrm{Bmse}(\hat\lambda) = \frac{a}{⟦⟧}", "b(b + n)", "b + n"),
    (f"{COUNTS}; test lambda = 1", r"\mathrm{Wald} = \frac{n (\bar x - 1)^2}{⟦⟧}", r"\bar x", "1"),
    (f"{COUNTS}; test lambda = 1", r"\mathrm{LM} = \frac{n (\bar x - 1)^2}{⟦⟧}", "1", r"\bar x"),
    (WAITS, r"\hat\lambda_{UMVU} = ⟦⟧", rf"\frac{{n-1}}{{{SUM} x_i}}", rf"\frac{{n}}{{{SUM} x_i}}"),
    ("x ~ Normal(mu, 1); test mu = 0", r"-2 \log \Lambda = ⟦⟧", r"n \bar x^2", r"\frac{n}{2} \bar x^2"),
    (WAITS, r"\hat\lambda = ⟦⟧", r"1/\bar x", r"\bar x"),
    (WAITS, r"\hat\lambda_{MLE} = ⟦⟧", rf"\frac{{n}}{{{SUM} x_i}}", rf"\frac{{n-1}}{{{SUM} x_i}}"),
    (WAITS, r"\hat\lambda = ⟦⟧", r"n / \sum_i t_i", r"1 / \sum_i t_i"),
    (WAITS, r"L(\lambda) = ⟦⟧ e^{-\lambda \sum x_i}", r"\lambda^n", r"\lambda"),
    (WAITS, rf"\ell(\lambda) = n \log \lambda ⟦⟧ \lambda {SUM} x_i", "-", "+"),
    (WAITS, rf"\frac{{d\ell}}{{d\lambda}} = ⟦⟧ - {SUM} x_i", r"\frac{n}{\lambda}", r"\frac{1}{\lambda}"),
    (WAITS, r"\ell''(\lambda) = ⟦⟧", r"-n/\lambda^2", r"n/\lambda^2"),
    (WAITS, r"f(x \mid \lambda) = ⟦⟧", r"\lambda e^{-\lambda x}", r"\frac{1}{\lambda} e^{-x/\lambda}"),
    (COIN, r"L(\theta) = \prod_{i=1}^n \theta^{x_i} (1-\theta)^{⟦⟧}", "1-x_i", "x_i"),
    (COIN, r"\hat\theta = ⟦⟧", rf"\frac{{1}}{{n}} {SUM} x_i", rf"{SUM} x_i"),
    (f"{COIN}; sum(x) = 7; N = 10", r"\hat\theta = ⟦⟧", "0.7", "0.3"),
    (f"{COIN}; sum(x) = 7; N = 10", r"L(\theta) = \binom{10}{7} \theta^7 (1-\theta)^{⟦⟧}", "3", "10"),
    (f"{COUNTS}; x = [2, 0, 3]", r"\hat\lambda \approx ⟦⟧", "1.67", "1.5"),
    (COUNTS, rf"\log L(\lambda) = ⟦⟧ + \log\lambda {SUM} x_i", r"-n\lambda", r"-\lambda"),
    (NORMAL, rf"\hat\sigma^2 = \frac{{1}}{{⟦⟧}} {SUM} (x_i - \bar x)^2", "n", "n-1"),
    (NORMAL, rf"\hat\sigma^2 = \frac{{1}}{{n}} {SUM} (x_i - \hat\mu)^{{⟦⟧}}", "2", "3"),
    (NORMAL, rf"\ell(\mu, \sigma^2) = -⟦⟧ \log \sigma^2 - \frac{{1}}{{2\sigma^2}} {SUM} (x_i-\mu)^2", r"\frac n2", "n"),
    (NORMAL, rf"\frac{{\partial \ell}}{{\partial \mu}} = \frac{{1}}{{⟦⟧}} {SUM} (x_i-\mu)", r"\sigma^2", r"\sigma"),
    (LINE, rf"\hat w = \frac{{{SUM} x_i y_i}}{{{SUM} ⟦⟧}}", "x_i^2", "y_i^2"),
    ("x ~ Uniform(0, theta)", r"\hat\theta = ⟦⟧", r"\max_i x_i", r"2 \bar x"),
    ("x ~ Uniform(0, theta)", r"\hat\theta = ⟦⟧", r"x_{(n)}", r"x_{(1)}"),
    ("x ~ Uniform(0, theta)", r"\hat\theta = ⟦⟧(x_1, \dots, x_n)", r"\max", r"\min"),
    ("y[i] ~ Normal(w*x[i] + b, v)", rf"L(w, b) = {SUM} (y_i - w x_i ⟦⟧ b)^2", "-", "+"),
    ("X: matrix(n, d); known X; y ~ MVN(X*w, v*I); N = 1", r"\hat w = ⟦⟧ X^T y", "(X^T X)^{-1}", "(X^T X)"),
    (VECTORS, rf"\hat\Sigma = \frac{{1}}{{⟦⟧}} {SUM} (x_i - \bar x)(x_i - \bar x)^T", "n", "n - 1"),
    (COUNTS, rf"\ell(\lambda) = ⟦⟧ + \log\lambda {SUM} x_i + C", r"-n\lambda", r"-\lambda"),
    (f"{WAITS}; tau = 1/lambda", r"\hat\tau = ⟦⟧", r"\bar x", r"1/\bar x"),
    (TOSSES, r"\theta \mid x \sim \mathrm{Beta}(⟦⟧, 2)", "4", "3"),
    (f"{COUNTS}; lambda ~ Gamma(a, b)", r"p(\lambda \mid x) = \mathrm{Gamma}(a + n \bar x, ⟦⟧)", "b + n", "b + 1"),
    (f"{WAITS}; mean(x) = 2.5; N = 8", r"\hat\lambda = ⟦⟧", "0.4", "2.5"),
    (f"{NORMAL}; sum(x) = 10; sum(x^2) = 40; N = 5", r"\hat\sigma^2 = ⟦⟧", "4", "5"),
    (f"{WAITS}; mean(x) = 2.5; N = 8", r"\ell(\lambda) = 8 \log \lambda - ⟦⟧ \lambda", "20", "2.5"),
    ("x ~ Geometric(p)", r"\hat p = ⟦⟧", r"\frac{1}{1 + \bar x}", r"\frac{1}{\bar x}"),
    ("x ~ Gamma(alpha, 1); x = [1, 2, 4]", r"\hat\alpha \approx ⟦⟧", "2.48", "2.33"),
    (TOSSES, r"p(D) = ⟦⟧", r"\frac{1}{20}", r"\frac{1}{5}"),
    (TOSSES, r"p(\theta \mid D) = ⟦⟧ \theta^3 (1-\theta)", "20", "12"),
    (TOSSES, r"p(\theta \mid x) \propto \theta^{⟦⟧} (1-\theta)", "3", "4"),
    (TOSSES, r"\hat\theta_{MAP} = ⟦⟧", "3/4", "2/3"),
    (TOSSES, r"\mathbb{E}[\theta \mid D] = ⟦⟧", "2/3", "3/4"),
    (BENT, rf"\hat\theta_{{MAP}} = \frac{{a + {SUM} x_i - 1}}{{a + b + n - ⟦⟧}}", "2", "1"),
    (f"{COIN}; theta ~ Beta(2, 2)", r"p(\theta) = ⟦⟧", r"6\theta(1-\theta)", r"6\theta^2(1-\theta)"),
    (
        MIXED,
        r"r_{ik} = \frac{⟦⟧ e^{-\lambda_k x_i}}{\sum_{j=1}^K p_j \lambda_j e^{-\lambda_j x_i}}",
        r"p_k \lambda_k",
        "p_k",
    ),
    (MIXED, rf"\hat p_k = \frac{{1}}{{⟦⟧}} {SUM} \gamma_{{ik}}", "n", "K"),
    (MIXED, rf"\lambda_k^{{\text{{new}}}} = \frac{{⟦⟧}}{{{SUM} r_{{ik}} x_i}}", rf"{SUM} r_{{ik}}", "n"),
    (PAIR, rf"p(v \mid \mu, x) \propto v^{{⟦⟧}} \exp(-(2 + \frac12 {SUM} (x_i - \mu)^2)/v)", "-n/2 - 4", "-n/2 - 3"),
    (PAIR, rf"E[\mu \mid v, x] = \frac{{{SUM} x_i}}{{n + ⟦⟧}}", "v/9", "1/9"),
    (COUNTS, r"I(\lambda) = ⟦⟧", r"n/\lambda", r"n/\lambda^2"),
    (COUNTS, r"I(\lambda) = ⟦⟧", r"1/\lambda", r"\lambda"),
]


def verdicts(model, text):
    return [finding.verdict for finding in Checker(model, 60).text(text).findings]


@pytest.mark.parametrize(("model", "formula", "right", "slip"), ANSWERS)
def test_a_right_answer_passes_and_a_slip_is_found(model, formula, right, slip):
    assert verdicts(model, formula.replace("⟦⟧", right)) in (["proved"], ["sampled"])
    assert verdicts(model, formula.replace("⟦⟧", slip)) == ["wrong"]


CONSISTENT = r"""
Let $S = \sum_{i=1}^n x_i$.
$$L(\theta) = \theta^S (1-\theta)^{FAILURES}$$
$$\ell(\theta) = S \log\theta + (FAILURES) \log(1-\theta)$$
$$\ell'(\theta) = \frac{S}{\theta} - \frac{FAILURES}{1-\theta} = 0$$
$$\hat\theta = \frac{S}{S + FAILURES}$$
"""


def test_a_wrong_start_is_reported_once_and_only_with_the_model():
    assert "wrong" not in verdicts(COIN, CONSISTENT.replace("FAILURES", "n - S"))
    assert "wrong" not in verdicts(None, CONSISTENT.replace("FAILURES", "n"))
    (slip,) = Checker(COIN, 60).text(CONSISTENT.replace("FAILURES", "n")).wrong
    assert (slip.line, slip.reason) == (3, "this is not the model's likelihood")


def test_another_letter_can_confirm_an_answer_but_may_be_another_parametrisation():
    assert verdicts(COIN, r"\hat p = \bar x") in (["proved"], ["sampled"])
    assert "wrong" not in verdicts(WAITS, r"\hat\mu = \bar x")


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (COIN, r"\hat\theta = 0.7"),
        (COIN, r"L(\theta) = \theta^k (1-\theta)^{n-k}"),
        (NORMAL, rf"\tilde\sigma^2 = \frac{{1}}{{n-1}} {SUM} (x_i - \bar x)^2"),
        (NORMAL, rf"\hat\sigma^2_{{\mathrm{{unbiased}}}} = \frac{{1}}{{n-1}} {SUM} (x_i - \bar x)^2"),
        (WAITS, r"\ell'(\lambda) = 0"),
        (WAITS, rf"\ell'(\lambda) = \frac{{n}}{{\lambda}} - {SUM} x_i = 0"),
        (WAITS, r"\ell(\lambda) = \log\lambda - \lambda \bar x"),
        (WAITS, r"\ell(\hat\lambda) = -n \log \bar x - n"),
        (WAITS, r"P(X > x \mid \lambda) = e^{-\lambda x}"),
        (WAITS, r"F(x \mid \lambda) = 1 - e^{-\lambda x}"),
        (COIN, r"P(X = 1 \mid \theta) = \theta"),
        (COIN, r"p(x \mid \theta) = \binom{n}{x} \theta^x (1-\theta)^{n-x}"),
        (NORMAL, rf"\ell(\mu) = -\frac{{1}}{{2\sigma^2}} {SUM} (x_i-\mu)^2"),
        (NORMAL, rf"L(\mu) = {SUM} (x_i-\mu)^2"),
        ("x ~ Uniform(0, theta)", r"L(\theta) = \theta^{-n}"),
    ],
)
def test_what_may_mean_something_else_is_not_called_wrong(model, text):
    assert "wrong" not in verdicts(model, text)


def test_a_bare_parameter_may_be_confirmed_as_the_estimate():
    assert verdicts(WAITS, r"\lambda = 1/\bar x") in (["proved"], ["sampled"])
    assert verdicts(WAITS, r"\lambda = -1/\bar x") == ["given"]


def test_a_slip_beyond_a_constant_is_shown_at_two_points():
    (slip,) = Checker(WAITS, 60).text(r"L(\lambda) = \lambda e^{-\lambda n \bar x}").wrong
    assert "the likelihood's ratio to the right side is" in slip.witness and ", but at λ = " in slip.witness


@pytest.mark.parametrize(
    ("model", "answer", "convention"),
    [
        ("x ~ Geometric(p)", r"\hat p = 1/\bar x", "x counts the trials"),
        ("x ~ Geometric(p)", rf"\ell(p) = n \log p + ({SUM} x_i - n) \log(1 - p)", "x counts the trials"),
        (WAITS, r"\hat\lambda = \bar x", "λ is the scale"),
        (WAITS, r"\hat\lambda = 2/\bar x", None),
    ],
)
def test_an_answer_under_another_convention_is_said_to_be_so(model, answer, convention):
    (slip,) = Checker(model, 60).text(answer).wrong
    assert f"right if {convention}" in slip.reason if convention else "right if" not in slip.reason
