"""Regressions and normal vectors, with too few rows and collinear columns among them, against linear algebra."""

import numpy as np
from scipy import optimize, special, stats

from .case import against


def design(random):
    rows, columns = random.choice([2, 3, 5, 8, 12]), random.choice([2, 3])
    x = random.integers(-3, 4, (rows, columns)) / 2
    if random.random() < 0.15:
        x[:, -1] = 2 * x[:, 0]
    return x


def free_entries(x):
    """Whether the design leaves a coefficient open."""
    return np.linalg.matrix_rank(x) < x.shape[1]


def regression(seed):
    random = np.random.default_rng(seed)
    x = design(random)
    y = (x @ random.integers(-2, 3, x.shape[1]) + (random.random() > 0.1) * random.normal(size=len(x))).round(1)
    law = random.choice(["Normal(w'*x[i], v)", "density(exp(-(y[i] - w'*x[i])^2/(2*v))/sqrt(2*pi*v)); v > 0"])
    text = f"w: vector(d); y[i] ~ {law}; x = {x.tolist()}; y = {y.tolist()}"
    if random.random() < 0.4:
        covariance = np.linalg.inv(x.T @ x / 2 + np.eye(x.shape[1]) / 3)
        evidence = stats.multivariate_normal.logpdf(y, cov=3 * x @ x.T + 2 * np.eye(len(x)))
        expected = {"mmse.w": covariance @ x.T @ y / 2, "posterior_variance.w": covariance, "log_evidence": evidence}
        return against(f"{text}; v = 2; w ~ MVN(0, 3*I)", lambda: expected)(*expected)
    w = np.linalg.lstsq(x, y, rcond=None)[0]
    if (v := np.mean((y - x @ w) ** 2)) < 1e-20:
        return against(text, lambda: {"mle.v": {"none"}})("mle.v")
    return against(text, lambda: {"mle.w": {"not unique"} if free_entries(x) else w, "mle.v": v})("mle.w", "mle.v")


def logistic(seed):
    random = np.random.default_rng(seed)
    x = np.vstack([x := design(random), x[::-1] * random.choice([1, -1, 2])])
    y = random.integers(0, 2, len(x))
    signed = x * (2 * y[:, None] - 1)

    def expected():
        separating = optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(x)), bounds=(-1, 1))
        if separating.fun < -1e-9:
            return {"mle.w": {"none"}}
        if free_entries(x):
            return {"mle.w": {"not unique"}}
        found = optimize.root(lambda w: signed.T @ special.expit(-signed @ w), np.zeros(x.shape[1]), tol=1e-12)
        return {"mle.w": found.x}

    text = f"w: vector(d); y[i] ~ Bernoulli(sigmoid(w'*x[i])); x = {x.tolist()}; y = {y.tolist()}"
    return against(text, expected)("mle.w")


def normal_vectors(seed):
    x = design(np.random.default_rng(seed))
    spread = np.cov(x.T, bias=True)
    singular = free_entries(x - x.mean(axis=0))
    expected = {"mle.Sigma": {"none"}} if singular else {"mle.mu": x.mean(axis=0), "mle.Sigma": spread}
    return against(f"x ~ MVN(mu, Sigma); x = {x.tolist()}", lambda: expected)(*expected)
