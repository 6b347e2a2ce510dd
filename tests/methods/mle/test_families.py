"""Every scalar family, end to end, against scipy.stats and a numerical optimiser."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pytest
import sympy
from scipy import integrate, optimize, stats

import symest
from symest.model.families import FAMILIES

NOT_SCALAR_DATA = {"MultivariateNormal", "Categorical", "Dirichlet", "Flat", "Jeffreys", "Point"}
NOT_SCALAR_DATA |= {"Moments", "Multinomial", "Wishart", "InverseWishart"}


@dataclass(frozen=True)
class Case:
    """`law` is SciPy's distribution for the parameters, which have the values `truth`."""

    model: str
    law: Callable[..., Any]
    truth: dict[str, float]
    closed: bool = True

    def log_likelihood(self, point: Any, data: Any) -> float:
        with np.errstate(all="ignore"):
            law = self.law(*point)
            total = (law.logpmf(data) if hasattr(law, "logpmf") else law.logpdf(data)).sum()
        return -np.inf if np.isnan(total) else float(total)

    def estimates(self, data: list[float]) -> list[Any]:
        results = symest.derive(f"x ~ {self.model}", data={"x": data})
        return [results[f"mle.{name}"] for name in self.truth]

    def optimised(self, data: list[float]) -> Any:
        start = np.array(list(self.truth.values()), float)
        with np.errstate(all="ignore"):
            return optimize.minimize(lambda point: -self.log_likelihood(point, data), start, method="Nelder-Mead")

    def sample(self, size: int) -> list[float]:
        drawn = self.law(*self.truth.values()).rvs(size, random_state=np.random.default_rng(7))
        return np.round(drawn, 3).tolist()


def table(p: float) -> Any:
    inside = 0 <= p <= 1
    return stats.binom(2, p if inside else np.nan)


CASES = [
    Case("Bernoulli(p)", stats.bernoulli, {"p": 0.4}),
    Case("Binomial(6, p)", lambda p: stats.binom(6, p), {"p": 0.3}),
    Case("Poisson(r)", stats.poisson, {"r": 2.5}),
    Case("Geometric(p)", lambda p: stats.geom(p, loc=-1), {"p": 0.3}),
    Case("NegativeBinomial(3, p)", lambda p: stats.nbinom(3, p), {"p": 0.4}),
    Case("Discrete(0: (1-p)^2, 1: 2*p*(1-p), 2: p^2)", table, {"p": 0.4}),
    Case("DiscreteUniform(1, k)", lambda k: stats.randint(1, np.floor(k) + 1), {"k": 9}),
    Case("Uniform(a, b)", lambda a, b: stats.uniform(a - 1e-12, b - a + 2e-12), {"a": -1, "b": 2}),
    Case("Normal(m, v)", lambda m, v: stats.norm(m, np.sqrt(v)), {"m": 1, "v": 2}),
    Case("Normal(m, sd=s)", stats.norm, {"m": 1, "s": 2}),
    Case("Normal(1, precision=t)", lambda t: stats.norm(1, 1 / np.sqrt(t)), {"t": 2}),
    Case("LogNormal(m, v)", lambda m, v: stats.lognorm(np.sqrt(v), scale=np.exp(m)), {"m": 0.5, "v": 0.4}),
    Case("Exponential(r)", lambda r: stats.expon(scale=1 / r), {"r": 0.5}),
    Case("Exponential(scale=s)", lambda s: stats.expon(scale=s), {"s": 2}),
    Case("Gamma(3, scale=s)", lambda s: stats.gamma(3, scale=s), {"s": 2}),
    Case("Gamma(a, b)", lambda a, b: stats.gamma(a, scale=1 / b), {"a": 3, "b": 2}, closed=False),
    Case("InverseGamma(3, b)", lambda b: stats.invgamma(3, scale=b), {"b": 2}),
    Case("Weibull(2, s)", lambda s: stats.weibull_min(2, scale=s), {"s": 2}),
    Case("Weibull(k, s)", lambda k, s: stats.weibull_min(k, scale=s), {"k": 1.5, "s": 2}, closed=False),
    Case("Beta(a, 1)", lambda a: stats.beta(a, 1), {"a": 2}),
    Case("Beta(a, b)", stats.beta, {"a": 2, "b": 3}, closed=False),
    Case("ChiSquared(k)", stats.chi2, {"k": 4}, closed=False),
    Case("Rayleigh(s)", lambda s: stats.rayleigh(scale=s), {"s": 2}),
    Case("Laplace(m, b)", stats.laplace, {"m": 1, "b": 2}),
    Case("Cauchy(m, 1)", stats.cauchy, {"m": 1}, closed=False),
    Case("Logistic(m, 2)", lambda m: stats.logistic(m, 2), {"m": 1}, closed=False),
    Case("StudentT(4, m, 1)", lambda m: stats.t(4, m), {"m": 1}, closed=False),
    Case("Pareto(m, a)", lambda m, a: stats.pareto(a, scale=m - 1e-12), {"m": 2, "a": 3}),
    Case("InverseGaussian(m, s)", lambda m, s: stats.invgauss(m / s, scale=s), {"m": 2, "s": 3}),
]
EDGES = [
    ("Bernoulli(p)", [0, 0, 0], 0),
    ("Bernoulli(p)", [1], 1),
    ("Binomial(6, p)", [6, 6], 1),
    ("Poisson(p)", [0, 0], 0),
    ("Geometric(p)", [0, 0], 1),
    ("NegativeBinomial(3, p)", [0, 0, 0], 1),
    ("Discrete(0: (1-p)^2, 1: 2*p*(1-p), 2: p^2)", [2, 2], 1),
    ("Normal(p, 1)", [2.5], 2.5),
    ("Exponential(p)", [0, 0], None),
    ("Normal(m, p)", [2, 2, 2], None),
    ("LogNormal(m, p)", [3], None),
    ("Laplace(m, p)", [1, 1, 1], None),
    ("Pareto(m, p)", [2, 2], None),
    ("InverseGaussian(m, p)", [2, 2], None),
    ("Uniform(a, p)", [2, 2], None),
]


def number(expression: Any, data: list[float], point: dict[str, float]) -> float:
    """A result's SymPy expression at the data."""
    values = {**point, "N": len(data)}
    expression = expression.xreplace({s: values[s.name] for s in expression.atoms(sympy.Symbol) if s.name in values})
    expression = expression.replace(
        lambda node: isinstance(node, sympy.Sum),
        lambda node: sympy.Add(*(node.function.subs(node.variables[0], k + 1) for k in range(len(data)))),
    )
    members = expression.atoms(sympy.Indexed)
    return float(expression.xreplace({x: sympy.Rational(str(data[x.indices[0] - 1])) for x in members}))


def test_no_family_is_missing() -> None:
    assert {case.model.partition("(")[0] for case in CASES} == set(FAMILIES) - NOT_SCALAR_DATA


@cache
def general(model: str) -> Any:
    return symest.derive(f"x ~ {model}")


every_family = pytest.mark.parametrize("case", CASES, ids=lambda case: case.model)


@every_family
def test_density_sums_to_one(case: Case) -> None:
    log = general(case.model)["log_likelihood"].sympy
    x = sympy.Symbol("x")
    one = log.xreplace({s: (case.truth | {"N": 1}).get(s.name, s) for s in log.atoms(sympy.Symbol)}).doit()
    density = sympy.lambdify(x, sympy.exp(one.xreplace(dict.fromkeys(one.atoms(sympy.Indexed), x))), "mpmath")
    law = case.law(*case.truth.values())
    low, high = law.support()
    if hasattr(law, "logpmf"):
        total = sum(density(k) for k in range(int(low), int(min(high, 200)) + 1))
    else:
        total = sum(integrate.quad(density, *part)[0] for part in ((low, law.median()), (law.median(), high)))
    assert float(total) == pytest.approx(1)


@every_family
def test_log_likelihood_and_score(case: Case) -> None:
    data, truth = case.sample(9), np.array(list(case.truth.values()), float)
    results = general(case.model)
    assert number(results["log_likelihood"].sympy, data, case.truth) == pytest.approx(case.log_likelihood(truth, data))
    for name, step in zip(case.truth, 1e-6 * np.eye(len(truth))):
        if not case.model.startswith("DiscreteUniform"):
            slope = (case.log_likelihood(truth + step, data) - case.log_likelihood(truth - step, data)) / 2e-6
            assert number(results[f"score.{name}"].sympy, data, case.truth) == pytest.approx(slope, 1e-5, 1e-6)


@every_family
def test_estimate_matches_or_beats_an_optimiser(case: Case) -> None:
    data = case.sample(9)
    estimates = case.estimates(data)
    assert {result.status for result in estimates} == {"closed" if case.closed else "numeric"}
    assert case.log_likelihood([result.value for result in estimates], data) >= -case.optimised(data).fun - 1e-8
    for name, result in zip(case.truth, estimates):
        assert not case.closed or result.maximum == "global"
        if (formula := general(case.model)[f"mle.{name}"].sympy) is not None:
            assert number(formula, data, {}) == pytest.approx(result.value)


@every_family
def test_equal_observations(case: Case) -> None:
    """Counts sit at the bottom of their support. Where there is no maximum, the optimiser runs off to an extreme."""
    law = case.law(*case.truth.values())
    data = [float(law.support()[0]) if hasattr(law, "logpmf") else round(float(law.median()), 2)] * 2
    estimates, rival = case.estimates(data), case.optimised(data)
    if estimates[0].status in ("none", "none" if case.closed else "undecided"):
        assert -rival.fun > case.log_likelihood(list(case.truth.values()), data) + 5
    else:
        assert case.log_likelihood([result.value for result in estimates], data) >= -rival.fun - 1e-8


@pytest.mark.parametrize(("family", "data", "estimate"), EDGES)
def test_edge_data(family: str, data: list[float], estimate: float | None) -> None:
    result = symest.derive(f"x ~ {family}", data={"x": data}).to_dict()["results"]["mle.p"]
    assert (result["status"], result.get("value")) == ("none" if estimate is None else "closed", estimate)
