"""Models in which classes, categories and matrices meet, against counting and the textbook's formulas in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import symest

RANDOM = np.random.default_rng(3)
POINTS = np.round(np.r_[RANDOM.normal(0, 1, (8, 2)), RANDOM.normal(4, 0.7, (8, 2))], 2)
COUNTS = np.array([[5, 1, 0], [4, 1, 1], [0, 2, 4], [1, 0, 5], [3, 2, 1], [0, 1, 5]])
CLASSES = np.array([1, 1, 2, 2, 1, 2])
SCALE = np.array([[2, 0.5], [0.5, 1]])


def results(model, **data):
    return symest.derive(model, {k: np.asarray(v).tolist() for k, v in data.items()}).to_dict()["results"]


def test_the_mode_of_a_precision_under_a_wishart_prior():
    found = results("x ~ MVN(0, inv(L)); L ~ Wishart(5, V); derive map", x=POINTS, V=SCALE)
    posterior = np.linalg.inv(np.linalg.inv(SCALE) + POINTS.T @ POINTS)
    assert_allclose(found["map.L"]["value"], stats.wishart(5 + len(POINTS), posterior).mode())


@pytest.mark.parametrize("rows", [POINTS[:2], POINTS[:4], np.outer([1, 2, 3, 4, 5, 6, 7], [1, 2])])
def test_an_improper_law_is_no_posterior(rows):
    """Under a flat prior it would be inverse Wishart with N - d - 1 degrees of freedom, which must exceed d - 1."""
    found = results("x ~ MVN(0, S); S ~ Flat(); derive posterior", x=rows)
    assert {found[key]["status"] for key in ("posterior", "mmse.S")} <= {"none", "undecided"}


def test_five_rows_make_that_posterior_proper():
    found = results("x ~ MVN(0, S); S ~ Flat()", x=POINTS[:5])
    assert_allclose(found["map.S"]["value"], stats.invwishart(2, POINTS[:5].T @ POINTS[:5]).mode())


def test_naive_bayes_on_word_counts():
    model = "c[n] ~ Categorical(q); x[n] ~ Multinomial(6, p[c[n]]); classify x = [2, 2, 2]"
    found = results(model, c=CLASSES, x=COUNTS)
    shares = [COUNTS[k == CLASSES].sum(0) / 18 for k in (1, 2)]
    joints = [stats.multinomial(6, each).pmf([2, 2, 2]) for each in shares]
    assert_allclose(found["mle.p"]["value"], shares)
    assert found["class"]["value"] == 1 + np.argmax(joints)
    assert found["class_probability"]["value"] == pytest.approx(max(joints) / sum(joints))


def test_the_transitions_of_a_markov_chain_are_counted():
    path = np.array([1, 1, 2, 1, 2, 2, 2, 1, 1, 1])
    found = results("y[n] ~ Categorical(A[x[n]])", x=path[:-1], y=path[1:])
    assert_allclose(found["mle.A"]["value"], [[3 / 5, 2 / 5], [1 / 2, 1 / 2]])


def test_em_for_a_mixture_of_multinomials():
    model = "z[n] ~ Categorical(q); x[n] ~ Multinomial(6, p[z[n]]); latent z; derive em"
    found = results(f"{model}; start q = [0.5, 0.5]; start p = [[0.6, 0.2, 0.2], [0.2, 0.2, 0.6]]", x=COUNTS)
    q, p = np.full(2, 0.5), np.array([[0.6, 0.2, 0.2], [0.2, 0.2, 0.6]])
    for _ in range(500):
        weights = q * np.exp(COUNTS @ np.log(p).T)
        weights /= weights.sum(1, keepdims=True)
        q, p = weights.mean(0), weights.T @ COUNTS / (6 * weights.sum(0))[:, None]
    assert_allclose(found["em_limit.p"]["value"], p, atol=1e-4)


def test_a_correlation_inside_a_covariance():
    rows = POINTS[:8]
    found = results("x ~ MVN(0, [[1, r], [r, 1]]); -1 < r < 1", x=rows)
    best = optimize.minimize_scalar(
        lambda r: -stats.multivariate_normal(cov=[[1, r], [r, 1]]).logpdf(rows).sum(), bounds=(-0.99, 0.99)
    )
    assert found["mle.r"]["value"] == pytest.approx(best.x, abs=1e-4)


def test_a_mean_along_a_given_direction():
    found = results("x ~ MVN(t*a, I); a = [1, 2]", x=POINTS)
    assert found["mle.t"]["value"] == pytest.approx(POINTS.mean(0) @ [1, 2] / 5)


def test_the_concentration_of_a_dirichlet_sample():
    rows = np.array([[0.2, 0.3, 0.5], [0.1, 0.6, 0.3], [0.3, 0.3, 0.4], [0.25, 0.15, 0.6]])
    best = optimize.minimize(lambda u: -stats.dirichlet(np.exp(u)).logpdf(rows.T).sum(), np.zeros(3), tol=1e-9)
    assert_allclose(results("x ~ Dirichlet(a)", x=rows)["mle.a"]["value"], np.exp(best.x), rtol=1e-4)


def test_the_information_in_multinomial_counts():
    """The bound is the variance of the shares, which attain it."""
    found = results("x ~ Multinomial(6, p); derive fisher", x=COUNTS)
    variances = np.diag(stats.multinomial(36, COUNTS.sum(0) / 36).cov()) / 36**2
    assert_allclose(found["standard_error.p"]["value"], np.sqrt(variances))


def test_a_dirichlet_prior_for_each_class():
    found = results("x[n] ~ Multinomial(6, p[c[n]]); p[k] ~ Dirichlet([1, 2, 3])", c=CLASSES, x=COUNTS)
    rows = [np.array([1, 2, 3]) + COUNTS[k == CLASSES].sum(0) for k in (1, 2)]
    assert_allclose(found["mmse.p"]["value"], [stats.dirichlet(row).mean() for row in rows])
    assert_allclose(found["posterior_variance.p"]["value"], [stats.dirichlet(row).var() for row in rows])
    assert_allclose(found["map.p"]["value"], [(row - 1) / (row - 1).sum() for row in rows])
    ends = [np.transpose(stats.beta(row, row.sum() - row).interval(0.95)) for row in rows]
    assert_allclose(found["credible_interval.p"]["interval"], ends)


def test_the_evidence_of_a_markov_chain_is_a_product_of_urns():
    """From state 1 the steps go to 2, 1, and from state 2 to 2, 1: each urn starts with a ball of each colour."""
    found = results("y[t] ~ Categorical(p[y[t-1]]); p[k] ~ Dirichlet([1, 1])", y=[1, 2, 2, 1, 1])
    assert found["evidence"]["value"] == pytest.approx((1 / 2 * 1 / 3) ** 2)


def test_a_small_concentration_in_one_class_leaves_no_mode():
    found = results("y[n] ~ Categorical(p[c[n]]); p[k] ~ Dirichlet([0.5, 0.5, 0.5])", c=[1, 1, 2, 2], y=[1, 2, 3, 3])
    assert found["map.p"]["status"] == "none" and "p_{1, 3}" in found["map.p"]["reason"]


def test_the_modes_of_the_classes_are_numbered():
    model = "y[n] ~ Categorical(p[c[n]]); p[k] ~ Dirichlet([2, 2]); c = [1, 1, 2]; y = [1, 2, 2]; derive map"
    page = symest.derive(model).to_markdown()
    assert r"\hat{\mathbf p}_ {2, \mathrm{MAP}} = \begin{pmatrix} \frac{1}{3}" in page


def test_mean_field_for_a_mixture_of_multinomials():
    model = "z[n] ~ Categorical(q); x[n] ~ Multinomial(6, p[z[n]]); latent z; derive variational"
    found = results(f"{model}; q ~ Dirichlet([1, 1]); p[k] ~ Dirichlet([1, 1, 1])", x=COUNTS)
    r = np.eye(2)[CLASSES - 1]
    for _ in range(200):
        shares, rows = 1 + r.sum(0), 1 + r.T @ COUNTS
        logs = special.digamma(shares) + COUNTS @ (special.digamma(rows).T - special.digamma(rows.sum(1)))
        r = special.softmax(logs, axis=1)
    means = rows / rows.sum(1, keepdims=True)
    assert_allclose(sorted(found["variational_mean.p"]["value"]), sorted(means.tolist()), atol=1e-4)


@pytest.mark.parametrize(
    "law, best",
    [
        ("Uniform(0, t[c[n]]*x[n]); x[n] > 0", lambda x, y: max(y / x)),
        ("density(exp(t[c[n]] + x[n] - y), y > t[c[n]] + x[n])", lambda x, y: min(y - x)),
    ],
)
def test_an_end_that_moves_with_a_covariate_in_each_class(law, best):
    x, y = np.array([1, 2, 1, 4, 3, 2]), np.array([2.5, 3.5, 2, 7, 3.2, 5])
    found = results(f"y[n] ~ {law}", c=CLASSES, x=x, y=y)
    assert_allclose(found["mle.t"]["value"], [best(x[k == CLASSES], y[k == CLASSES]) for k in (1, 2)])


def test_walds_intervals_for_the_weights_of_a_logistic_regression():
    x, y = np.c_[np.ones(5), np.arange(5)], np.array([0, 1, 0, 1, 1])
    found = results("w: vector(d); y[i] ~ Bernoulli(1/(1 + exp(-w'*x[i]))); derive interval", x=x, y=y)
    w = optimize.root(lambda w: x.T @ (y - special.expit(x @ w)), [0, 0]).x
    information = x.T * (special.expit(x @ w) * special.expit(-x @ w)) @ x
    ends = stats.norm(w, np.diag(np.linalg.inv(information)) ** 0.5).interval(0.95)
    assert_allclose(found["wald_interval.w"]["interval"], np.transpose(ends), rtol=1e-6)


def test_an_empty_category_has_no_wald_interval():
    assert results("x ~ Categorical(p); derive interval", x=[1, 3, 3])["wald_interval.p"]["status"] == "none"


def test_the_information_in_counts_whose_cells_have_a_formula():
    """Rao's linkage data, against the curvature of the log-likelihood at the expected counts."""
    cells = lambda t: np.array([2 + t, 1 - t, 1 - t, t]) / 4  # noqa: E731
    model = "x ~ Multinomial(197, [1/2 + t/4, (1 - t)/4, (1 - t)/4, t/4]); derive fisher"
    found = results(model, x=[125, 18, 20, 34])
    t, step = found["mle.t"]["value"], 1e-4
    heights = [197 * cells(t) @ np.log(cells(t + k * step)) for k in (-1, 0, 1)]
    assert found["standard_error.t"]["value"] == pytest.approx((-np.diff(heights, 2)[0] / step**2) ** -0.5, rel=1e-5)


def test_class_means_whose_prior_shares_the_variance():
    """Given the variance the data are normal, so their marginal law is Student's."""
    y, same = np.array([1, 2, 3, 7, 0, 4]), np.equal.outer(CLASSES, CLASSES)
    found = results("y[n] ~ Normal(m[c[n]], v); m[k] ~ Normal(0, v); v ~ InverseGamma(2, 1)", c=CLASSES, y=y)
    marginal = stats.multivariate_t(np.zeros(6), (np.eye(6) + same) / 2, df=4)
    assert found["log_evidence"]["value"] == pytest.approx(marginal.logpdf(y))


def test_empirical_bayes_with_replicates():
    """The total of a group is negative binomial, and says all that the group does about a and b."""
    y = np.array([[1, 2, 3], [9, 6, 15], [0, 0, 1]])
    found = results("y[i, j] ~ Poisson(l[i]); l[i] ~ Gamma(a, b); latent l; derive mle", y=y)
    best = optimize.minimize(
        lambda u: -stats.nbinom(np.exp(u[0]), 1 / (1 + 3 / np.exp(u[1]))).logpmf(y.sum(1)).sum(), [0, 0], tol=1e-9
    )
    assert_allclose([found["mle.a"]["value"], found["mle.b"]["value"]], np.exp(best.x), rtol=1e-4)


def test_each_goal_gives_its_own_reason():
    found = results("x ~ Multinomial(n, p); p ~ Dirichlet(a); derive predictive, risk, laplace")
    assert [key for key, each in found.items() if "Laplace" in each.get("reason", "")] == [
        "laplace_variance.p",
        "laplace_log_evidence",
    ]


@pytest.mark.parametrize(
    "model, key",
    [
        ("x ~ MVN(0, v*I); v ~ InverseGamma(2, 1); derive predictive", "predictive"),
        ("y[i, j] ~ Cauchy(m, 1); y = [[1, 2, 3], [9, 6, 15]]", "mle.m"),
    ],
)
def test_what_is_out_of_reach_is_undecided_and_no_fault(model, key):
    assert results(model)[key]["status"] == "undecided"


def test_a_shared_slope_needs_the_covariate_to_vary_within_a_class():
    x, y = np.array([1, 2, 3, 1, 2, 4]), np.array([1, 2.2, 2.9, 3, 4.1, 6.2])
    found = results("y[n] ~ Normal(a[c[n]] + b*x[n], s^2)", c=CLASSES, x=x, y=y)["mle.b"]
    assert found["value"] == pytest.approx(np.linalg.lstsq(np.c_[np.eye(2)[CLASSES - 1], x], y, rcond=None)[0][-1])
    assert "S_{xx, 1} + S_{xx, 2} > 0" in found["conditions"]


def test_counts_are_not_given_their_own_entries():
    page = symest.derive("x ~ Multinomial(10, [t^2, 2*t*(1 - t), (1 - t)^2]); x = [3, 5, 2]").to_markdown()
    assert r"p(\mathbf x \mid t)" in page and r"\sum_{n=1}^{1}" not in page


def test_the_labels_may_be_declared_last():
    found = results("y[n] ~ Exponential(l[c[n]]); c[n] ~ Categorical(p)")
    assert (found["mle.l"]["latex"], found["mle.p"]["latex"]) == (r"\frac{N_k}{S_k}", r"\frac{N_k}{N}")


def test_a_brief_account_keeps_the_estimates_of_the_classes():
    model = "y[n] ~ Poisson(t[c[n]]); t[k] ~ Gamma(2, 1); c = [1, 1, 2, 2]; y = [1, 2, 3, 3]"
    assert r"\dfrac{8}{3}" in symest.derive(model).to_markdown(detail="brief")
