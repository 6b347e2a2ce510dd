"""Maximum likelihood from censored data, against SciPy's densities and survival functions."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import symest

TIMES = np.array([0.8, 2.3, 1.1, 3.7, 0.4, 1.9, 2.6, 4.4, 1.5])
EVENTS = np.array([1, 1, 0, 1, 0, 1, 1, 0, 1])
LAWS = {
    "Rayleigh(a)": lambda a: stats.rayleigh(scale=a),
    "Weibull(a, b)": lambda a, b: stats.weibull_min(a, scale=b),
    "Gamma(a, b)": lambda a, b: stats.gamma(a, scale=1 / b),
    "Exponential(a)": lambda a: stats.expon(scale=1 / a),
}


@pytest.mark.parametrize(
    ("law", "how", "status"),
    [
        ("Rayleigh(a)", "event=d", "closed"),
        ("Weibull(a, b)", "event=d", "numeric"),
        ("Gamma(a, b)", "event=d", "numeric"),
        ("Exponential(a)", "high=3", "closed"),
        ("Exponential(a)", "low=1, high=3", "numeric"),
    ],
)
def test_the_estimate_maximises_the_censored_likelihood(law, how, status):
    low, high = 1 if "low" in how else 0, 3 if "high" in how else np.inf
    x, names = TIMES.clip(low, high), "ab"[: 1 + law.count(",")]
    data = {"x": x.tolist()} | ({"d": EVENTS.tolist()} if "event" in how else {})
    found = symest.derive(f"x ~ censored({law}, {how})", data=data).to_dict()["results"]

    def cost(logs):
        fit, beyond = LAWS[law](*np.exp(logs)), EVENTS == 0 if "event" in how else x == high
        return -np.select([beyond, x == low], [fit.logsf(x), fit.logcdf(x)], fit.logpdf(x)).sum()

    best = optimize.minimize(cost, np.zeros(len(names)), method="BFGS", options={"gtol": 1e-7})
    assert [found[f"mle.{name}"]["value"] for name in names] == approx(np.exp(best.x), rel=1e-4)
    assert found["mle.a"]["status"] == status
