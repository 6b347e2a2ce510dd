"""What does not exist is reported so, and the prose says what is true of the model at hand."""

import subprocess
import sys

import pytest
from scipy import integrate, special, stats

import symest

COIN = "x ~ Bernoulli(theta); "


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("x ~ Normal(0, sd=t); t ~ Flat(); x = [1.2]", "none none none none none"),
        ("x ~ Uniform(0, t); t ~ Flat(); x = [1.2]", "none none none none none"),
        ("x ~ Uniform(0, t); t ~ Flat(); x = [1.2, 3]", "none closed closed none none"),
        ("x ~ Exponential(scale=t); t ~ Flat(); x = [1, 2, 3]", "none closed closed closed none"),
        ("x ~ Cauchy(t, 1); t ~ Flat(); x = [1.2]", "none numeric numeric none none"),
        ("x[i] ~ Bernoulli(sigmoid(t*z[i])); t ~ Flat(); x = [1, 0]; z = [1, -1]", "none none none none none"),
        ("x ~ Poisson(t); t ~ Jeffreys(); x = [0, 0]", "none closed none closed closed"),
        ("x ~ Uniform(0, t); t ~ Uniform(0, 2); x = [1.2, 3]", "closed none none none none"),
        ("x ~ Bernoulli(t); t ~ Point(1); x = [1, 0]", "closed none none none none"),
        ("x ~ Bernoulli(t); t ~ Discrete(1/4: 1/2, 3/4: 1/2); x = [1, 0]", "closed closed not_unique closed closed"),
        ("x ~ Uniform(t - 1, t + 1); t ~ Flat(); x = [1.2, 2]", "none closed not_unique closed closed"),
        ("x ~ Uniform(0, t); t ~ Jeffreys(); x = [1]", "undecided undecided undecided undecided undecided"),
    ],
)
def test_statuses(model, expected):
    found = symest.derive(model)
    results = [found[key] for key in ("evidence", "posterior", "map.t", "mmse.t", "posterior_variance.t")]
    assert " ".join(result.status.replace(" ", "_") for result in results) == expected
    assert all(result.reason for result in results if result.status not in ("closed", "numeric"))


def test_a_condition_belongs_only_to_the_result_that_needs_it():
    found = symest.derive("x ~ Uniform(0, t); t ~ Pareto(m, a); derive posterior, predictive")
    assert found["posterior_variance.t"].conditions == ("a + N > 2",)
    assert found["mmse.t"].conditions == ()
    assert "a + N > 2" not in found["predictive"].conditions


@pytest.mark.parametrize(
    ("model", "said", "unsaid"),
    [
        (COIN + "theta ~ Uniform(0, 1); x = [1]", [r"\frac{\theta^2}{2}", "antiderivative"], ["Beta integral"]),
        (
            COIN + "theta ~ Uniform(0, 1); x = [1, 0, 1, 1]",
            [r"\frac{3! \cdot 1!}{5!} = \frac{1}{20}", r"\mathrm{Beta}(4, 2)", "constant over the whole", "as $2$ obs"],
            [],
        ),
        (COIN + "theta ~ Uniform(0, 1/2); x = [1, 0, 1, 1]", ["MLE lies outside", "truncated"], ["weighted average"]),
        (COIN + "theta ~ Uniform(0, 1/2); x = [1, 0, 0, 0]", ["MLE lies in that support"], ["whole parameter space"]),
        (COIN + "theta ~ Beta(2, 2); x = [1, 0]", ["slope happens to be zero", "conjugate"], []),
        (COIN + "theta ~ density(3*(1 + theta^2)/4, 0 < theta < 1); x = [1, 0]", [], ["conjugate", "equals the MLE"]),
        ("x ~ Poisson(t); t ~ Gamma(a, b); derive posterior, predictive", ["as $b$ obs", "NegativeBinomial"], []),
        ("x ~ Exponential(t); t ~ Gamma(a, b)", [r"\mathrm{Gamma}(a + N, b + S)"], ["weighted average"]),
        ("x ~ density(t*x^(t - 1), 0 < x < 1); t > 0; t ~ Exponential(1)", ["both have the Gamma kernel"], []),
        ("x ~ Normal(m, 4); m ~ Normal(0, 1)", ["Complete the square", "as $4$ obs"], []),
    ],
)
def test_remarks(model, said, unsaid):
    text = symest.derive(model).to_markdown()
    assert [phrase for phrase in said if phrase not in text] == []
    assert [phrase for phrase in unsaid if phrase in text] == []


def test_map_alone_needs_no_evidence():
    found = symest.derive(COIN + "theta ~ Beta(2, 2); sum(x) = 7; N = 10; derive map")
    assert list(found) == ["map.theta"]
    assert found["map.theta"].value == pytest.approx(8 / 12)


def test_summaries_fix_the_posterior_although_not_the_evidence():
    found = symest.derive("x ~ Poisson(t); t ~ Gamma(2, 1); sum(x) = 12; N = 5")
    assert (found["mmse.t"].value, found["evidence"].value) == (pytest.approx(14 / 6), None)
    with pytest.raises(symest.SymestError, match=r"sum\(x\^2\)"):
        symest.derive("x ~ Normal(0, v); v ~ InverseGamma(2, 3); mean(x) = 4; N = 10")


def test_the_coin_needs_neither_numpy_nor_scipy():
    model = COIN + "theta ~ Uniform(0, 1); x = [1, 0, 1, 1]"
    script = (
        f"import symest, sys; symest.derive({model!r}).to_markdown(); print({{'numpy', 'scipy'}} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("priors", ["a ~ Flat(); b ~ Flat()", "b ~ Flat(); a ~ Flat()"])
def test_a_flat_slope_needs_a_covariate_that_varies(priors):
    model = f"y[i] ~ Normal(a + b*x[i], 1); {priors}"
    assert "S_{xx} > 0" in symest.derive(model)["mmse.b"].conditions
    assert symest.derive(model, {"x": [1, 1, 1], "y": [1, 2, 3]})["posterior"].status == "none"


def test_a_tail_past_an_overflow_is_not_left_out():
    """exp(2a) overflows at a = 355, and the prior has a share 1/400 of the mean beyond. The mean is SciPy's."""
    found = symest.derive("x ~ InverseGaussian(exp(a), 0.5); x = [1.8, 1.8]; a ~ InverseGamma(2, 1); derive mmse")
    assert found["mmse.a"].status == "undecided" or found["mmse.a"].value == pytest.approx(0.93104, rel=1e-5)


def test_a_tail_past_the_reach_of_the_bounds_is_integrated():
    """The likelihood tends to 1, and the prior has a share 1/2230 beyond the overflow of exp(a)."""
    found = symest.derive("x ~ Geometric(sigmoid(a)); x = [0, 0, 0, 0]; a ~ Cauchy(0, 1); derive evidence")
    mass, _ = integrate.quad(lambda u: special.expit(stats.cauchy.ppf(u)) ** 4, 0, 1)
    assert found["evidence"].value == pytest.approx(mass, rel=1e-6)
