"""Every kind of matrix derivation can be written in Korean."""

import re

import pytest

import symest

DATA = "x = [[1, 2], [2, 1], [3, 5], [0, 1]]; y = [1, 0, 1, 1]"


@pytest.mark.parametrize(
    "model",
    [
        "x ~ MVN(mu, Sigma); x = [[1, 2], [2, 1], [3, 5]]; derive fisher, bias",
        f"w: vector(d); y[i] ~ Bernoulli(sigmoid(w'*x[i] + b)); {DATA}",
        f"w: vector(d); y[i] ~ Normal(w'*x[i], v); w ~ MVN(0, v*I); v ~ InverseGamma(2, 1); {DATA}; derive predictive",
        "z[0] ~ Normal(0, 1); z[t] ~ Normal(z[t-1], 2); y[t] ~ Normal(z[t], 3); latent z; y = [1, 2]",
    ],
)
def test_no_english_is_left(model):
    prose = re.sub(r"```.*?```|\$\$.*?\$\$|\$.*?\$", "", symest.derive(model, lang="ko").to_markdown(), flags=re.S)
    prose = prose.replace("주변가능도(evidence)", "")  # Bayes' rule glosses the term on purpose
    assert re.findall("[a-z]{3,}", prose) == []
