"""The result as the reader sees it: its forms, the numbers put in, derived quantities, and the figure."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pytest
from scipy import stats

import symest
from symest.derivation import Plot
from symest.formula.evaluate import evaluate
from symest.methods.plan import transcribe
from symest.model import read_model

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 5]
HAT = r"_{\mathrm{MLE}}"


def displays(model: str) -> list[str]:
    return [step["latex"].replace(HAT, "").rstrip(",.") for step in symest.derive(model).to_dict()["steps"]]


def results(model: str, data: dict[str, Any] | None = None) -> dict[str, Any]:
    return dict(symest.derive(model, data).to_dict()["results"])


@pytest.mark.parametrize(
    ("model", "shown"),
    [
        ("x ~ Bernoulli(p); x = [1, 0, 1]", r"\hat p = \frac{2}{3} \approx 0.6667"),
        ("x ~ Normal(m, 1); x = [1.2, -0.7, 2.9]", r"\hat m = \frac{3.4}{3} \approx 1.133"),
        ("x ~ Uniform(0, t); x = [1, 2.5]", r"\hat t = 2.5"),
        ("x ~ Rayleigh(s); x = [2, 2]", r"\hat s = \sqrt{\frac{8}{2 \cdot 2}} = \sqrt{2} \approx 1.414"),
        ("x ~ Pareto(1, a); x = [2, 3]", r"\hat a \approx \frac{2}{1.79176} \approx 1.116"),
        ("x ~ Binomial(n, p); x = [1, 2]", r"\hat p = \frac{3}{2 n}"),
        ("x ~ Exponential(r); mean(x) = 4", r"\hat r = \frac{1}{4} = 0.25"),
        ("x ~ Exponential(r)", r"\hat r = \frac{N}{S} = \frac{1}{\bar x}"),
        ("x ~ Discrete(0: 1 - p, 1: p)", r"\hat p = \frac{N_1}{N}"),
        ("y[i] ~ Normal(w*x[i] + b, v)", r"\hat b = \bar y - \hat w \bar x"),
        ("y[i] ~ Normal(w*x[i], v)", r"\hat v = \frac{1}{N} \sum_{i=1}^{N} (y_i - \hat w x_i)^2"),
        (
            "x ~ Normal(m, v); N = 10; sum(x) = 20; sum(x^2) = 50",
            r"S_{xx} = \sum_{n=1}^{N} x_n^2 - N \bar x^2 = 50 - 10 \cdot 2^2 = 10",
        ),
    ],
)
def test_the_result_is_written_as_by_hand(model: str, shown: str) -> None:
    assert any(display.startswith(shown) for display in displays(model))


def test_a_line_from_summaries_equals_the_line_from_data() -> None:
    sums = "N = 5; sum(x) = 15; sum(y) = 20; sum(x*y) = 66; sum(x^2) = 55; sum(y^2) = 86"
    found, fit = results(f"y[i] ~ Normal(w*x[i] + b, v); {sums}"), stats.linregress(X, Y)
    variance = np.mean((np.array(Y) - fit.slope * np.array(X) - fit.intercept) ** 2)
    assert [found[f"mle.{name}"]["value"] for name in "wbv"] == pytest.approx([fit.slope, fit.intercept, variance])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("x ~ Bernoulli(p); sum(x) = 7", "`N = "),
        ("x ~ Normal(m, v); mean(x) = 2; N = 10", "`sum(x^2) = "),
        ("x ~ Uniform(0, t); mean(x) = 3; N = 4", "`max(x) = "),
        ("x ~ Gamma(a, b); N = 10; sum(x) = 20", "`sum(log(x)) = "),
        ("x ~ Discrete(1: t^2, 2: 2*t*(1 - t), 3: (1 - t)^2); count(x = 1) = 5; N = 20", "`count(x = "),
        ("x ~ Poisson(r); count(x = 0) = 109; N = 200", "`sum(x) = "),
        ("x ~ Cauchy(m, 1); N = 10; sum(x) = 20", "x = [...]"),
        ("x[t] ~ Normal(a*x[t-1], 1); N = 5; sum(x) = 3", "x = [...]"),
    ],
)
def test_too_few_summaries_are_an_error_that_says_what_to_add(model: str, words: str) -> None:
    with pytest.raises(symest.SymestError) as error:
        symest.derive(model)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("law", "counts", "estimate"),
    [
        ("Poisson(t)", {0: 109, 1: 65, 2: 22, 3: 3, 4: 1}, 0.61),  # Bortkiewicz's horse kicks
        ("Discrete(1: 1/2 + t/4, 2: (1 - t)/4, 3: (1 - t)/4, 4: t/4)", {1: 125, 2: 18, 3: 20, 4: 34}, 0.6268215),  # Rao
    ],
)
def test_a_frequency_table_stands_for_the_data(law: str, counts: dict[int, int], estimate: float) -> None:
    table = "; ".join(f"count(x = {value}) = {count}" for value, count in counts.items())
    assert results(f"x ~ {law}; {table}; N = {sum(counts.values())}")["mle.t"]["value"] == pytest.approx(estimate)


def test_summaries_may_stand_for_more_rows_than_could_be_listed() -> None:
    found = results("x ~ Normal(m, v); N = 10^9; sum(x) = 2*10^9; sum(x^2) = 5*10^9")
    assert (found["mle.m"]["value"], found["mle.v"]["value"]) == (2, 1)
    assert results("x ~ Normal(m, 1); N = 10^9; sum(x) = 3")["mle.m"]["value"] == 3e-9


def test_the_variance_survives_a_large_mean() -> None:
    """NIST's NumAcc4, whose certified mean is 10000000.2 and sample standard deviation 0.1."""
    found = results("x ~ Normal(m, v)", {"x": [10000000.2, *[10000000.1, 10000000.3] * 500]})
    assert found["mle.m"]["value"] == 10000000.2
    assert found["mle.v"]["value"] == pytest.approx(0.1**2 * 1000 / 1001, rel=1e-15)


def test_a_median_is_not_passed_off_as_the_only_maximiser() -> None:
    assert "need not be unique" in symest.derive("x ~ Laplace(m, 1)").to_markdown()
    assert "need not be unique" not in symest.derive("x ~ Laplace(m, 1); x = [1, 2, 7]").to_markdown()


def test_long_data_are_not_listed() -> None:
    short, long = (symest.derive("x ~ Poisson(r)", {"x": [3, 1] * rows}).to_markdown() for rows in (100, 10_000))
    assert len(long) < len(short) + 50


def test_an_estimate_beyond_floating_point_is_still_stated() -> None:
    found = results("x ~ Normal(m, v); x = [1e300, 2e300]")
    assert (found["mle.m"]["value"], found["mle.v"]["status"], found["mle.v"].get("value")) == (1.5e300, "closed", None)


def test_a_chain_of_two_states_gives_the_transition_frequencies() -> None:
    model = "z[t] ~ Bernoulli(a*z[t-1] + b*(1 - z[t-1])); 0 <= a <= 1; 0 <= b <= 1"
    found = results(model, {"z": [1, 1, 1, 0, 0, 1, 1, 0, 0, 0]})
    assert [(found[key]["status"], found[key]["value"]) for key in ("mle.a", "mle.b")] == [
        ("closed", 3 / 5),
        ("closed", 1 / 4),
    ]


@pytest.mark.parametrize(
    ("model", "status", "value"),
    [
        ("x ~ Poisson(r); c = exp(-r); x = [1, 2, 0, 4]", "closed", math.exp(-7 / 4)),
        ("x ~ Bernoulli(p); c = log(p/(1 - p)); mean(x) = 0.3", "closed", math.log(3 / 7)),
        ("x ~ Gamma(a, b); c = a/b; x = [1, 2, 4]", "numeric", 7 / 3),
        ("x ~ Bernoulli(p); c = p/(1 - p); x = [1, 1]", "none", None),
        ("x ~ Exponential(r); c = 1/r; x = [0, 0]", "none", None),
        ("x ~ Laplace(m, 1); c = 1 - 2*m; x = [1, 2, 3, 4]", "not unique", [-5, -3]),
        ("x ~ Laplace(m, 1); c = m^2; x = [-1, 1]", "undecided", None),
    ],
)
def test_invariance(model: str, status: str, value: Any) -> None:
    result = results(model)["mle.c"]
    assert (result["status"], result.get("value", result.get("interval"))) == (status, value and pytest.approx(value))


def test_a_derived_quantity_states_where_it_has_a_value() -> None:
    assert set(results("x ~ Bernoulli(p); c = log(p/(1 - p))")["mle.c"]["conditions"]) == {"S > 0", "N > S"}


@pytest.mark.parametrize(
    ("law", "average"),
    [
        ("Normal(f(x[i]), v)", r"\mathrm{MSE}(f) = \frac{1}{N} \sum_{i=1}^{N} (y_i - f(x_i))^2"),
        ("Laplace(f(x[i]), v)", r"\mathrm{MAE}(f) = "),
        ("Normal(f(x[i]), v*x[i]^2)", r"\mathrm{WMSE}(f) = "),
        ("Bernoulli(f(x[i]))", r"H(f) = -\frac{1}{N}"),
    ],
)
def test_an_unknown_function_minimises_its_loss(law: str, average: str) -> None:
    model = f"f: function; y[i] ~ {law}"
    assert results(model)["mle.f"]["status"] == "reduced"
    assert any(display.startswith(average) for display in displays(model))


def test_a_scale_inside_the_loss_keeps_its_normalising_term() -> None:
    """Without log s, the Cauchy loss would be least at an infinite scale."""
    assert r"\log s" in displays("f: function; y[i] ~ Cauchy(f(x[i]), s)")[-1]


def figure(model: str) -> Plot:
    (plot,) = transcribe(read_model(model)).plots
    return plot


def height(plot: Plot, x: float) -> float:
    return float(evaluate(plot.curves[0].formula, plot.context, {plot.axes[0].text: x}))


def test_the_figure_is_the_log_likelihood_with_its_maximisers_marked() -> None:
    plot = figure("x ~ Laplace(m, 1); x = [1, 2, 4, 7]")
    assert [point for _, point in plot.marks] == [(2,), (4,)]
    assert height(plot, 0.5) == pytest.approx(stats.laplace.logpdf([1, 2, 4, 7], 0.5).sum())


def test_summaries_give_the_figure_up_to_a_constant() -> None:
    plot, data = figure("x ~ Poisson(r); N = 3; sum(x) = 7"), [1, 2, 4]
    rise = (stats.poisson.logpmf(data, 3) - stats.poisson.logpmf(data, 1)).sum()
    assert height(plot, 3) - height(plot, 1) == pytest.approx(rise)
