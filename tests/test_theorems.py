"""Each theorem that a step may cite, tried numerically with SciPy."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from symest.narrate.page import THEOREMS


def bayes(random):
    joint = random.dirichlet(np.ones(12)).reshape(3, 4)
    prior = joint.sum(axis=1)
    likelihood = joint[:, 0] / prior
    assert likelihood * prior / (likelihood @ prior) == pytest.approx(joint[:, 0] / joint[:, 0].sum())


def cochran(random):
    design, noise = random.normal(size=(7, 3)), random.normal(scale=2, size=(4000, 7))
    projection = np.eye(7) - design @ np.linalg.pinv(design)
    assert stats.kstest(((noise @ projection) ** 2).sum(axis=1) / 4, stats.chi2(4).cdf).pvalue > 1e-3


def cramer_rao(random):
    counts, p = np.arange(9), random.uniform(0.2, 0.8)
    estimator, weights = random.normal(size=9), stats.binom.pmf(counts, 8, p)
    slope = estimator @ (stats.binom.pmf(counts, 8, p + 1e-6) - stats.binom.pmf(counts, 8, p - 1e-6)) / 2e-6
    assert weights @ estimator**2 - (weights @ estimator) ** 2 >= slope**2 * p * (1 - p) / 8


def dirichlet(random):
    a = random.uniform(2, 4, 3)
    area = integrate.dblquad(lambda q, p: np.prod(np.abs([p, q, 1 - p - q]) ** (a - 1)), 0, 1, 0, lambda p: 1 - p)[0]
    assert area == pytest.approx(special.gamma(a).prod() / special.gamma(a.sum()), rel=1e-4)


def eigenvalues(random):
    a, b = stats.wishart(6, np.eye(4)).rvs(2, random)
    values = np.linalg.eigvals(product := np.linalg.inv(a) @ b)
    assert np.isreal(values).all() and (values > 0).all()
    assert (values.sum(), values.prod()) == pytest.approx((np.trace(product), np.linalg.det(product)))


def independence(random):
    (x, y), (p, q) = random.normal(size=(2, 5)), random.dirichlet(np.ones(5), 2)
    joint = np.outer(p, q)
    variance = (joint * np.add.outer(x, y) ** 2).sum() - (joint * np.add.outer(x, y)).sum() ** 2
    assert variance == pytest.approx(p @ x**2 - (p @ x) ** 2 + q @ y**2 - (q @ y) ** 2)


def invariance(random):
    data = random.poisson(2, 30)

    def best(rate, bounds):
        return optimize.minimize_scalar(lambda u: -stats.poisson.logpmf(data, rate(u)).sum(), bounds=bounds).x

    assert best(lambda u: -np.log(u), (0.01, 0.99)) == pytest.approx(np.exp(-best(float, (0.1, 9))), rel=1e-3)


def jensen(random):
    x, weights = random.uniform(0.1, 9, 6), random.dirichlet(np.ones(6))
    assert weights @ np.log(x) < np.log(weights @ x)


def lagrange(random):
    w = random.uniform(1, 3, 3)
    simplex = optimize.LinearConstraint(np.ones(3), 1, 1)
    p = optimize.minimize(lambda p: -w @ np.sqrt(p), np.ones(3) / 3, bounds=[(1e-6, 1)] * 3, constraints=simplex).x
    gradient = w / (2 * np.sqrt(p))
    assert gradient == pytest.approx(np.full(3, gradient.mean()), rel=2e-2)


def markov(random):
    start, move, emit = (random.dirichlet(np.ones(3), size) for size in (None, 3, 3))
    seen_first = np.einsum("a,a,ab->ab", start, emit[:, 0], move)
    assert seen_first / seen_first.sum(axis=1, keepdims=True) == pytest.approx(move)


def rank(random):
    points = random.normal(size=(4, 6))
    deviations = points - points.mean(axis=0)
    assert np.linalg.matrix_rank(deviations.T @ deviations) == 3


@pytest.mark.parametrize("theorem", sorted(THEOREMS))
@pytest.mark.parametrize("seed", range(2))
def test_theorem(theorem, seed):
    globals()[theorem.replace("-", "_")](np.random.default_rng(seed))
