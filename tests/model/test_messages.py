"""Bad input gets one message with the place, the cause and what to do; input past a limit gets it at once."""

import pytest

from symest import LimitError, ModelError
from symest.model import read_model

COIN, MEAN, MVN = "x ~ Bernoulli(theta); ", "x ~ Normal(mu, 1); ", "x ~ MVN(mu, Sigma); "
CLASSES = "c[n] ~ Discrete(1: 1/2, 2: 1/2); x[n] ~ Normal(mu[c[n]], 1); "
CHAIN = "z[t] ~ Normal(a*z[t-1], q); y[t] ~ Normal(z[t], r); "

# ▶ marks the place that the message points at.
REFUSED = {
    # Syntax
    "x ~ Normal▶(mu, 1": "a `)` is missing",
    "x ~ Normal(mu, 1)▶)": "closes no `(`",
    "x ~ Normal(mu*▶, 1)": "expected a name, a number or `(`",
    "x ~ Bernoulli(theta) ▶theta ~ Beta(2, 2)": "`;` or a line break",
    "x ~ Normal(▶__import__('os').getpid(), 1)": "`__import__` is not a name",
    "x ~ Normal(▶\\hat\\mu, 1)": "found `\\hat`",
    "x ~ Bernoulli(1/2▶theta)": "write `1/(2*theta)` or `1/2*theta`",
    "x ~ Bernoulli(e^-2▶theta)": "write `exp(-2*theta)` or `exp(-2)*theta`",
    "x ~ Bernoulli(▶theta(1-theta))": "write `theta*(1 - theta)`",
    "x ~ Normal(▶log mu, 1)": "`log(mu)`",
    "x ~ Normal(▶sin^2(mu), 1)": "`sin(x)^2`",
    "x ~ Normal(▶\\sqrt[3]{mu}, 1)": "`x^(1/3)`",
    "▶x ~ Normal((1 - p)^T, 1)": "declare `known T`",
    "x ~ Bernoulli(▶sigmod(t))": "did you mean `sigmoid`?",
    "y[i] ~ Normal(▶f(x[i]), 1)": "declare `f: function`",
    # Families
    "x ~ ▶Bernouli(theta)": "did you mean `Bernoulli`?",
    "x ~ ▶B(10, p)": "`Binomial` or `Beta`",
    "x ~ ▶dnorm(mu, 1)": "did you mean `Normal`?",
    "▶x ~ Normal(mu)": "write `Normal(mean, variance)`",
    "▶x ~ Gamma(a, scal=b)": "did you mean `scale`?",
    "▶x ~ Normal(mu, -1)": "Normal needs `variance > 0`",
    "▶x ~ Binomial(10.5, p)": "a whole number",
    "▶x ~ Binomial(p, 10)": "the first argument, here `p`, is known",
    "▶x ~ Flat()": "only for priors",
    MEAN + "▶mu ~ Uniform(-inf, inf)": "write `Flat()`",
    # Pasted from notes
    "x = ▶N(mu, 1)": "write `x ~ N(…)`",
    "▶x ~ N(x | mu, 1)": "leave the variate out",
    "▶f(x; t) = t*x^(t-1)": "write `x ~ density(t*x^(t-1))`",
    "▶f(x) = t*x^(t-1), 0 < x < 1": "write `x ~ density(t*x^(t-1),0<x<1)`",
    COIN + "▶p(theta) = 2*theta": "write `theta ~ density(2*theta, …)`",
    "y[i] ~ Bernoulli(p[i]); ▶logit(p[i]) = b*x[i]": "`p[i] = sigmoid(b*x[i])`",
    "▶y ~ a + b*x": "a regression is `y[i] ~ Normal(",
    "▶y[i] = a + b*x[i] + eps[i]": "eps ~ Normal(0, sigma^2)",
    "▶x ~ Uniform{1, ..., k}": "`DiscreteUniform(1, k)`",
    "▶x ~ p*N(a, 1) + q*N(b, 1)": "1 minus the others",
    "▶x ~ 0.5*N(a, 1) + 0.6*N(b, 1)": "add up to 1.1",
    "x ~ ▶N(a, 1) + N(b, 1)": "needs its weight",
    "▶x ~ truncated(Exp(r), x < 0)": "no probability",
    "▶x ~ truncated(Exp(r))": "say what is kept",
    "x ~ censored(Exp(r)▶, at=3)": "event=d",
    "▶x ~ cdf(2*x^a, 0 < x < 1); a > 0": "from 0 to 1",
    "▶x ~ improper(1/x, x > a)": "only for priors",
    "▶x ~ Multinomial(5, p); x = [1, 2, 3]": "add up to the number of trials",
    "x[n] ~ N(a*n, 1) for n in -M..M; ▶x = [1, 2]": "`2*M + 1`",
    "▶y[i,j] ~ N(mu[i], 1) for i in 1..k, l in 1..n": "write two indices",
    "x ~ Cauchy(a, 1); ▶m = E(x)": "does not exist",
    "x ~ N(mu, 1); ▶m = P(x = 0)": "has probability 0",
    "x ~ N(mu, 1); ▶q = P(mu > 0)": "without a prior",
    "x ~ Cat(p); ▶p[1] = p[2]": "cannot be set by itself",
    "w: vector(2); y[i] ~ N(w'*x[i], 1); ▶w[1] = 0": "cannot be set by itself",
    "x ~ Cat(p); x = [1, 2]; ▶d = p[1] - p[3]": "no `p[3]`",
    "x ~ N(mu, 1); ▶T = mean(x) - mu; T estimates mu": "cannot use `mu`",
    "x ~ N(mu, 1); ▶T = 2*x; T estimates mu": "a whole sample",
    "x ~ N(mu, 1); T = sum(x)/▶n; T estimates mu": "the sample size is `N`",
    "x ~ Exp(r); test ▶r = -1": "no value",
    "x ~ Exp(r); test ▶r != 1": "the alternative is the rest",
    "x ~ Exp(r); derive ▶test": "without a null hypothesis",
    "x ~ Exp(r); level ▶0.05": "`level 0.95`",
    "z ~ Exp(1); x ~ Exp(r*z); latent z; start ▶r = -1": "out of range",
    "▶x[0] = A + w[0]; w ~ Normal(0, 1)": "`x = A + w; N = 1`",
    "theta[j] ~ N(mu, t); ▶y[j] ~ N(theta[j], 1); known mu, t": "add `latent theta`",
    "y[i] ~ Poisson(r); ▶i = 1, ..., n": "for i in 1..n",
    "▶y_{ij} ~ Normal(mu_i, 1)": "two indices",
    MEAN + "▶\\sum_{i=1}^n x_i = 2": "`sum(x) = 2`",
    MEAN + "▶x <- c(1, 2)": "`x = [1,2]`",
    MEAN + "▶mu unknown": "leave out `unknown`",
    # Names
    COIN + "▶wins = [1, 0]": "does not use `wins`",
    COIN + "▶X = [1, 0]": "did you mean `x`?",
    COIN + "known ▶sigma": "does not use `sigma`",
    COIN + "▶thet > 0": "did you mean `theta`?",
    COIN + "sum(x) = 3; ▶n = 10": "the sample size is `N`",
    COIN + "▶thetta ~ Beta(2, 2)": "did you mean `theta`?",
    COIN + "▶tau = 2*x": "it depends on the data",
    COIN + "▶x ~ Poisson(r)": "two distributions",
    "x ~ Normal(mu, 1/▶N)": "`N` is the sample size",
    "▶x ~ Normal(mu, 1); mu = 2": "`mu` is given a value",
    MEAN + "▶mu = mu + 1": "in terms of itself",
    MEAN + "mu ~ N(m, 1); ▶m ~ N(mu, 1)": "and so on itself",
    COIN + "derive ▶posterior": "without a prior",
    COIN + "derive ▶crlb": "`derive fisher`",
    COIN + "derive ▶fischer": "did you mean `fisher`?",
    # Ranges
    MEAN + "▶1 < mu < 0": "no value of `mu`",
    MEAN + "0 < mu > ▶1": "point one way",
    MEAN + "▶mu < 0 or mu > 1": "one interval",
    MEAN + "mu in ▶{0, 2, ..., 10}": "steps of 1",
    "x ~ Normal(a, b); ▶0 < a, b < 1": "two readings",
    MEAN + "▶x > 0": "to truncate",
    COIN + "▶theta ~ Uniform(2, 3)": "the prior gives no probability",
    COIN + "▶theta ~ Discrete(0.5: 0.5, 1.5: 0.5)": "gives probability to `1.5`",
    "y[i] ~ N(b*log(x[i]), 1); ▶x = [2, -1]": "`x[2]` is -1, which is out of range",
    "y[i] ~ N(b, v*x[i]); ▶x = [2, -1]": "`x[2]` is -1, which is out of range",
    # Totals
    "▶x ~ pmf(theta^x*(1-theta)^x, 0 <= x <= 1); 0 < theta < 1": "sum to `1 + theta*(1 - theta)`, not 1",
    "▶x ~ pmf(theta^x*(1-theta)^x, 0 <= x <= 1)": "sum to `1 + theta*(1 - theta)`, not 1",
    "▶x ~ pmf(p^x*(1-p)^(1-x)); 0 < p < 1": "give its support",
    "▶x ~ pmf((1-t)^x*t, x >= 1)": "sum to `1 - t`, not 1",
    "▶x ~ density(x/t^2, 0 < x < t)": "integrates to `1/2`, not 1",
    "▶x ~ density(exp(-t*x), x > 0)": "integrates to `1/t`, not 1",
    "▶x ~ density(t*exp(-t*x))": "infinity, not 1; give its support",
    "▶x ~ density(t*(3*x - 1/2) + 1 - t, 0 < x < 1); 0 < t < 1": "is negative at",
    "▶x ~ density(log(t)/(t - 1)*t^x, 0 < x < 1)": "give the range",
    "▶x ~ density(t*u^(t-1), 0 < u < 1)": "`x` is not in its own density",
    "▶x ~ Discrete(0: t, 1: 2*t, 2: 1 - 2*t)": "sum to `1 + t`, not 1",
    COIN + "▶theta ~ Discrete(0.2: 0.33, 0.5: 0.33, 0.8: 0.33)": "sum to 0.99, not 1",
    COIN + "▶theta ~ density(theta, 0 < theta < 1)": "integrates to `1/2`",
    "x ~ Poisson(t); ▶t ~ density(1/t, t > 0)": "`Jeffreys()`",
    # Data
    COIN + "▶x = [1, 0, 7]": "`x[3]` is 7, which is outside the support",
    "x ~ Poisson(r); ▶x = [1.5]": "whole numbers",
    "▶x ~ Binomial(n, p); x = [1, 2]; n = [3, 1]": "at i = 2",
    "x ~ Normal(mu, sigma^2); ▶sigma^2 = -4": "out of range",
    COIN + "▶x = [H, T]": "code a category as a number",
    COIN + "▶x = [1, 0]; N = 3": "`x` has 2 values, but `N` is 3",
    "y[i] ~ N(a*x[i], 1); x = [1, 2, 3]; ▶y = [2, 3]": "the lengths differ",
    "y[i] ~ N(a*▶x[i], 1); y = [2, 3]": "`x` has none",
    MEAN + "x = 1▶, 0, 1": "square brackets",
    MEAN + "x ▶= [1,5, 2,3]": "could be a separator or part of a number",
    MEAN + "x ▶= [1,000, 250]": "could be a separator or part of a number",
    MEAN + "x ▶= [1, 2 -3]": "a comma seems to be missing before `-3`",
    MEAN + "x = [1]; ▶x = [2]": "a value twice",
    MEAN + "x = [1]; ▶sum(x) = 1": "has its data already",
    COIN + "▶sum(x) = 12; N = 10": "no sample of 10",
    COIN + "▶count(x = 1) = 7; count(x = 0) = 2; N = 10": "the counts add up to 9",
    COIN + "▶count(x = 2) = 7; N = 10": "2 is outside the support",
    MEAN + "▶sum(x) = 6; sum(x^2) = 1; N = 3": "must be at least 12",
    MEAN + "▶max(x) = 3; min(x) = 5": "between `min` and `max`",
    "x[t] ~ N(a*x[t-1], 1); ▶x = [1]": "at least 2 values",
    # Shapes
    MVN + "▶Sigma = [[1, 2], [2, 1]]": "`Sigma` is a covariance, but `[[1, 2], [2, 1]]` is not positive definite",
    MVN + "▶Sigma = [[1, 0.5], [0.2, 1]]": "not symmetric",
    MVN + "▶x = [[1, 2], [2, 3, 4]]": "row 2 of `x` has 3 entries, but row 1 has 2",
    MVN + "Sigma = [[1, 0], [0, 1]]; ▶x = [[1, 2, 3]]": "length 3, but the model needs a vector of length d (d = 2",
    "▶x ~ MVN(mu, sigma^2)": "add `*I`",
    "▶y[i] ~ N(w'*x[i], v); w: vector(3); x: vector(2)": "length 3 and `x[i]` is a vector of length 2",
    "▶y[i] ~ MVN(A*x[i], S); A: matrix(2, 3); S: matrix(3, 3)": "3 by 3 matrix, where a 2 by 2 matrix is needed",
    MEAN + "▶x = [[1, 2], [3, 4]]": "write `MVN(mean, covariance)`",
    # Classes and chains
    "▶" + CLASSES + "x = [1, 2]": "add `latent c`",
    CLASSES + "classify ▶y = 1": "the new value of `x`",
    MEAN + "classify ▶x = 1": "needs class labels",
    CHAIN + "latent ▶z": "add `z[0] ~ Normal(m, P)`",
    CHAIN + "▶z[0] ~ Normal(0, 1)": "`latent z`",
}


@pytest.mark.parametrize(("marked", "message"), REFUSED.items(), ids=range(len(REFUSED)))
def test_refusals(marked, message):
    with pytest.raises(ModelError) as caught:
        read_model(marked.replace("▶", ""))
    assert message in caught.value.message
    assert caught.value.place.column == marked.index("▶") + 1


def test_a_message_names_the_file_and_shows_the_line():
    with pytest.raises(ModelError) as caught:
        read_model("# a coin\nx = [1,\n 0]\nx ~ Bernouli(p)", file="coin.model", line=10)
    lines = str(caught.value).splitlines()
    assert lines[0].startswith("coin.model:13:5: `Bernouli`")
    assert lines[1:] == ["    x ~ Bernouli(p)", "        ^"]


DOUBLING = "; ".join(f"a{k} = a{k + 1}*a{k + 1} + a{k + 1}" for k in range(25))
PAST_A_LIMIT = {
    "tower": "x ~ N(9^9^9*mu, 1)",
    "exponent": "x ~ N(mu^100000, 1)",
    "nested exponents": "x ~ N(((mu + 1)^900)^900, 1)",
    "factorial": "x ~ N(mu*1000000!, 1)",
    "factorial of a factorial": "x ~ N(mu*20!!, 1)",
    "exponential": "x ~ N(mu*exp(exp(exp(9))), 1)",
    "digits": "x ~ N(mu, 1); x = [1e999]",
    "long numeral": f"x ~ N({'9' * 5000}*mu, 1)",
    "brackets": f"x ~ N({'(' * 5000}mu{')' * 5000}, 1)",
    "signs": f"x ~ N({'-' * 5000}mu, 1)",
    "nested lists": f"x ~ N(mu, 1); x = {'[' * 5000}1{']' * 5000}",
    "terms": f"x ~ N({'mu + ' * 3000}1, 1)",
    "definitions that double": f"x ~ N(a0, 1); {DOUBLING}",
    "symbols": "x ~ N(mu, 1); " + "mu > 0; " * 30_000,
    "statements": "x ~ N(mu, 1); " + "mu > 0; " * 400,
    "names": f"x ~ N({' + '.join(f'a{k}' for k in range(400))}, 1)",
    "name": f"x ~ N({'a' * 100}, 1)",
    "table": f"x ~ Discrete({', '.join(f'{k}: p' for k in range(600))})",
    "dimension": "x ~ MVN(mu, I); mu: vector(100000)",
    "categories": "x ~ Categorical(p); x = [1, 100000]",
    "lag": "x[t] ~ N(a*x[t-1000000], 1)",
}


@pytest.mark.parametrize("model", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_limits(model):
    with pytest.raises(LimitError):
        read_model(model)


def test_long_data_is_within_the_limits_and_is_abridged():
    problem = read_model(f"x ~ N(mu, 1); x = {list(range(200_000))}")
    assert problem.values["N"] == 200_000
    assert len(problem.source) < 100
