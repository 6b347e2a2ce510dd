import numpy
import pytest
from matplotlib.figure import Figure
from scipy import stats

import symest


@pytest.fixture
def drawn(monkeypatch):
    """The axes of a model's first figure."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (figures.append(self), save(self, *a, **k)))

    def drawn(model, data=None):
        symest.derive(model, data).to_markdown(figures=True)
        return figures[0].axes[0]

    return drawn


def test_the_log_likelihood_with_its_maximum(drawn):
    counts = [2, 0, 3, 1, 1, 4, 0, 2]
    curve, mark = drawn("x ~ Poisson(lambda)", {"x": counts}).lines
    rates, heights = curve.get_data()
    assert heights[1:] == pytest.approx([stats.poisson(rate).logpmf(counts).sum() for rate in rates[1:]])
    assert mark.get_xdata()[0] == pytest.approx(13 / 8)
    assert rates[0] < 0.7 and 3 < rates[-1] < 6


def test_prior_likelihood_and_posterior(drawn):
    prior, likelihood, posterior, *marks = drawn("x ~ Bernoulli(theta); theta ~ Beta(5, 3); x = [1, 0, 1, 1]").lines
    xs = prior.get_xdata()[1:-1]
    assert prior.get_ydata()[1:-1] == pytest.approx(stats.beta(5, 3).pdf(xs))
    assert posterior.get_ydata()[1:-1] == pytest.approx(stats.beta(8, 4).pdf(xs))
    assert numpy.ptp(likelihood.get_ydata()[1:-1] / (xs**3 * (1 - xs))) < 1e-9
    assert sorted(mark.get_xdata()[0] for mark in marks) == pytest.approx([2 / 3, 0.7, 0.75])


def test_a_narrow_posterior_fills_the_window_and_does_not_underflow(drawn):
    axes = drawn("x ~ Bernoulli(theta); theta ~ Beta(2, 2); sum(x) = 7000; N = 10000")
    xs, heights = axes.lines[2].get_data()
    assert heights == pytest.approx(stats.beta(7002, 3002).pdf(xs))
    assert 0.66 < xs[0] < 0.69 and 0.71 < xs[-1] < 0.74


def test_the_shading_changes_at_the_boundary(drawn):
    model = "c[n] ~ Discrete(1: 1/2, 2: 1/2); x[n] ~ Normal(mu[c[n]], 1); classify x = 1"
    first, second = drawn(model, {"c": [1, 1, 2, 2], "x": [-1, 1, 2, 4]}).patches
    assert [first.get_x() + first.get_width(), second.get_x()] == pytest.approx([1.5, 1.5], abs=0.05)


def test_two_parameters_get_contours(drawn):
    axes = drawn("x ~ Normal(mu, sigma^2); x = [1, 2, 4, 5]")
    assert axes.collections[-1].get_offsets().tolist() == [[3, 2.5]]


def test_contours_close_round_a_tilted_ridge(drawn):
    axes = drawn("y[i] ~ Normal(w*x[i] + b, 1); x = [1, 2, 3, 4]; y = [2, 2.9, 4.2, 5]")
    outer = axes.collections[0].get_paths()[0].vertices
    assert outer[0] == pytest.approx(outer[-1])
    # It lies 3 below the peak, and the variance of the slope is 1/5.
    assert numpy.ptp(outer[:, 0]) == pytest.approx(2 * (2 * 3 / 5) ** 0.5, rel=0.03)


def test_a_likelihood_that_sums_over_the_data_at_every_point(drawn):
    sample = stats.cauchy.rvs(size=500, random_state=0).round(2)
    locations, heights = drawn("x ~ Cauchy(m, 1)", {"x": sample}).lines[0].get_data()
    assert heights == pytest.approx(stats.cauchy.logpdf(sample[:, None], locations).sum(axis=0))


def test_a_figure_needs_data():
    with pytest.raises(symest.ExportError, match="needs data"):
        symest.derive("x ~ Bernoulli(theta)").to_markdown(figures=True)
