"""Exercises in the style of a first course, each with an answer that was worked out by hand or by SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special

X = np.array([0.8, 2.3, 1.1, 3.7, 0.4, 1.9, 2.6])
SHARES, COUNTS, EXPOSURES = X / 4, np.array([4, 6, 5, 7, 5, 3, 5]), np.array([1, 2, 1, 3, 2, 1, 2])
LOG_VARIANCE = np.log((X**2).mean() / X.mean() ** 2)
SHAPE = optimize.brentq(lambda k: special.gamma(1 + 2 / k) / special.gamma(1 + 1 / k) ** 2 - np.exp(LOG_VARIANCE), 1, 9)

# The model, the point at which formulas are read, and the right value of each result.
EXERCISES = {
    "power density": (
        f"x ~ density(t*x^(t - 1), 0 < x < 1); t > 0; x = {SHARES.tolist()}; derive moments",
        {},
        {"moments.t": SHARES.mean() / (1 - SHARES.mean())},
    ),
    "binomial with both unknown": (
        "x ~ pmf(binomial(k, x)*p^x*(1 - p)^(k - x), 0 <= x <= k); k > 0; 0 < p < 1;"
        f"x = {COUNTS.tolist()}; derive moments",
        {},
        {"moments.k": 25 / (5 - COUNTS.var()), "moments.p": 1 - COUNTS.var() / 5},
    ),
    "lognormal": (
        f"x ~ LogNormal(m, v); x = {X.tolist()}; derive moments",
        {},
        {"moments.v": LOG_VARIANCE, "moments.m": np.log(X.mean()) - LOG_VARIANCE / 2},
    ),
    "weibull": (
        f"x ~ Weibull(k, s); x = {X.tolist()}; derive moments",
        {},
        {"moments.k": SHAPE, "moments.s": X.mean() / special.gamma(1 + 1 / SHAPE)},
    ),
    "largest against mean": (
        "x ~ Uniform(0, t); T = (N + 1)/N*max(x); U = 2*mean(x); T estimates t; U estimates t; derive bias",
        {"N": 5, "t": 2},
        {"bias.T": 0, "mse.T": 4 / 35, "mse.U": 4 / 15},
    ),
    "two estimators of a rate": (
        "x ~ Poisson(r); T = mean(x); U = sum((x - mean(x))^2)/(N - 1); T estimates r; U estimates r; derive bias",
        {"N": 5, "r": 3},
        {"bias.U": 0, "variance.T": 3 / 5, "variance.U": 3 / 5 + 18 / 4},
    ),
    "midrange": (
        "x ~ Uniform(t - 1/2, t + 1/2); T = (min(x) + max(x))/2; T estimates t; derive bias",
        {"N": 5, "t": 1},
        {"bias.T": 0, "variance.T": 1 / 84},
    ),
    "three observations": (
        "x ~ Normal(m, v); T = (x[1] + 2*x[2] + x[3])/4; T estimates m; derive bias",
        {"N": 3, "m": 1, "v": 2},
        {"bias.T": 0, "variance.T": 0.75},
    ),
    "damped exponential": (
        "x[n] = A*r^n + w[n] for n in 0..N-1; w ~ Normal(0, v); known r, v; 0 < r < 1; derive fisher",
        {"N": 4, "r": 0.5, "v": 2},
        {"crlb.A": 2 / (1 + 1 / 4 + 1 / 16 + 1 / 64)},
    ),
    "phase of a sinusoid": (
        "x[n] = A*cos(2*pi*f*n + phi) + w[n] for n in 0..N-1; w ~ Normal(0, v); known A, f, v; derive fisher",
        {"N": 4, "A": 2, "f": 0.1, "phi": 0.3, "v": 3},
        {"crlb.phi": 3 / (4 * np.sin(0.2 * np.pi * np.arange(4) + 0.3) ** 2).sum()},
    ),
    "counts with exposures": (
        f"y[i] ~ Poisson(r*t[i]); t = {EXPOSURES.tolist()}; y = {COUNTS.tolist()}; derive blue",
        {},
        {"blue.r": 35 / 12},
    ),
    "credibility": (
        f"x ~ Poisson(r); r ~ Gamma(3, 2); x = {COUNTS.tolist()}; derive lmmse",
        {},
        {"lmmse.r": 38 / 9, "lmmse_mse.r": 3 / 18},
    ),
}


@pytest.mark.parametrize("name", EXERCISES)
def test_exercise(derived, name):
    model, point, expected = EXERCISES[name]
    results = derived(model)
    assert [results[key].get("reason") for key in expected] == [None] * len(expected)
    assert {key: results[key].at(**point) if point else results[key]["value"] for key in expected} == approx(expected)
