"""Every derivation opens by saying each name's role and the parametrisation, in both languages."""

import re

import pytest

from symest.api import Derivation
from symest.derivation import Transcript
from symest.methods.opening import opening, title
from symest.model import read_model
from symest.model.families import FAMILIES
from symest.narrate.page import Page


def written(model, lang="en"):
    problem = read_model(model)
    opening(page := Page(problem.context), problem)
    transcript = Transcript(title(problem), "", problem.goals, page.sections(), {})
    return " ".join(Derivation(transcript).to_markdown(lang=lang).split())


SAID = {
    "x ~ Bernoulli(theta)": [
        "# Maximum likelihood estimation for the Bernoulli model",
        r"We observe $N$ independent values $x_1, \dots, x_N$",
        r"The unknown parameter is $\theta$, with $0 \le \theta \le 1$.",
    ],
    "x ~ Bernoulli(theta); theta ~ Beta(a, 2); x = [1, 0, 1, 1]": [
        "# Posterior, MAP and MMSE estimates for the Bernoulli model",
        r"Given $\theta$, the $N$ observed values",
        "We take $a$ as known, with $a > 0$.",
        r"$\mathcal D = (1, 0, 1, 1)$, so $N = 4$",
    ],
    "x ~ Normal(mu, sd=s); s = 2": ["standard deviation $s$", "We take $s = 2$ as known"],
    "x ~ Gamma(a, scale=s)": ["shape $a$ and scale $s$"],
    "x ~ Geometric(p)": ["counts the failures"],
    "x ~ Uniform(a, b)": ["$a$ and $b$, with $a < b$"],
    "x ~ density(t*x^(t-1), 0 < x < 1)": ["No range is given for $t$, so we take $t > 0$"],
    "y[i] ~ Bernoulli(sigmoid(w'*x[i]))": ["logistic regression", "known covariates", "are vectors in"],
    "y[i] = a*x[i] + eps[i]; eps ~ N(0, v)": [r"added noise $\epsilon_i$"],
    "x ~ Poisson(r); sum(x) = 7; N = 10; tau = exp(-r)": ["x_n = 7", r"We also estimate $\tau"],
    f"x ~ Poisson(r); x = {list(range(100))}": ["$N = 100$", r"\dots, 99)"],
    "x ~ Categorical(p); x = [1, 3]": ["the largest one observed, $K = 3$"],
    "y ~ MVN(X*w, I); X = [[1, 0], [1, 1]]; y = [1, 2]": ["We observe one vector", "1 & 1"],
    "c[n] ~ Bernoulli(p); x[n] ~ Exp(r[c[n]]); classify x = 1": ["class labels", "Each class has its own $r$"],
    "z[0] ~ N(0, 1); z[t] ~ N(z[t-1], q); y[t] ~ N(z[t], 1); latent z": ["# The Kalman filter", "never observed"],
    "x[n] ~ N(A*r^n, 1) for n in 0..N-1; known r": [r"$x_0, \dots, x_{N - 1}$", r"for $n = 0, \dots, N - 1$"],
    "y[i,j] ~ N(mu[i], v) for i in 1..k, j in 1..n": ["$k$ groups of $n$ values", r"Each group has its own $\mu$"],
    "t ~ censored(Exp(r), event=d)": [
        "censored exponential",
        "$d_n = 0$, the true value is only known to exceed $t_n$",
    ],
    "x ~ censored(N(mu, 1), low=0, high=5)": ["below $0$ is recorded as $0$, and one above $5$"],
    "x ~ truncated(Exp(r), x < 2)": [r"truncated to $0 \le x_n < 2$"],
    "x ~ Bern(p); p ~ 0.75*Beta(2, 8) + 0.25*Beta(8, 2); q = P(p > 1/2)": ["(weight $0.75$)", "posterior probability"],
    "x ~ Moments(mu, 2)": ["uncorrelated", "linear in the data"],
    "x ~ N(mu, v); T = c*mean(x); T estimates mu": [r"$T = c \bar x$ estimates $\mu$, and for the best choice of $c$"],
    "x ~ N(mu, v); test mu <= 0; level 0.9; derive interval": ["coverage $0.9$", "significance level $0.1$"],
    "x ~ Exp(r); r ~ improper(1/r, r > 0); loss(r, d) = abs(d - r)": ["proportional to", "The decision $d$ costs"],
    "z ~ Cat(p); x ~ N(mu[z], 1); latent z; start mu = [0, 1]": ["normal mixture", r"starts from $\mu = (0, 1)$"],
    "y[i] ~ N(w'*x[i], 1); w[j] ~ Laplace(0, 1)": ["the $w_j$ are independent"],
    "x ~ N(mu, 1); mu ~ Flat; theta = exp(mu)": [r"We also estimate $\theta = e^\mu$"],
    "x ~ MVN(H*theta, C); N = 1; theta ~ MVN(0, I); known H, C": ["We observe one vector"],
}


@pytest.mark.parametrize(("model", "phrases"), SAID.items(), ids=range(len(SAID)))
def test_what_is_said(model, phrases):
    text = written(model)
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.parametrize("model", SAID, ids=range(len(SAID)))
def test_korean_has_no_english(model):
    assert re.findall(r"[a-z]{2,}", re.sub(r"\$\$.*?\$\$|\$.*?\$|```text", "", written(model, "ko"))) == []


@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"Discrete", "Flat", "Jeffreys", "Dirichlet"}))
def test_every_parametrisation_is_put_into_words(name):
    for form in FAMILIES[name].forms:
        model = f"x ~ {name}({', '.join(f'{word}={letter}' for word, letter in zip(form, 'abc'))})"
        for lang in ("en", "ko"):
            first = " ".join(re.split(r"\. ", written(model, lang))[: 1 + (name == "Moments")])
            assert all(re.search(rf"\$(\\mathbf )?{letter}\$", first) for letter in "abc"[: len(form)])
