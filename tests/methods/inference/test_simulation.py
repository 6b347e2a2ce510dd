"""Unbiasedness, coverages, sizes and powers, against seeded simulation. Each formula is derived once."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import symest
from symest.formula.evaluate import evaluate
from symest.methods.plan import transcribe
from symest.model import read_model

SIZE, RUNS = 5, 600


def simulated(model, law, formula_of, runs=RUNS, size=SIZE):
    """The values of one formula of the results, on samples from the law."""
    transcript = transcribe(read_model(f"{model}; N = {size}"))
    formula, samples = formula_of(transcript.results), law.rvs((runs, size), random_state=7).round(6)
    contexts = (
        transcript.context.fix({"N": Fraction(size), "x": tuple(Fraction(str(x)) for x in sample.tolist())})
        for sample in samples
    )
    return np.array([evaluate(formula, context) for context in contexts], float)


def agrees(values, mean):
    return abs(np.mean(values) - mean) < 3.5 * np.std(values) / len(values) ** 0.5


@pytest.mark.parametrize(
    ("model", "law", "truth"),
    [
        ("x ~ Poisson(l); q = P(x = 1)", stats.poisson(1.3), stats.poisson.pmf(1, 1.3)),
        ("x ~ Exponential(l); q = P(x > 2)", stats.expon(scale=2), np.exp(-1)),
        ("x ~ Normal(m, v); q = m^2", stats.norm(0.5, 2), 0.25),
        ("x ~ Uniform(a, b); q = b - a", stats.uniform(1, 3), 3),
    ],
)
def test_the_umvue_is_unbiased(model, law, truth):
    assert agrees(simulated(f"{model}; derive umvue", law, lambda results: results["umvue.q"].formula), truth)


@pytest.mark.parametrize(
    ("model", "law", "truth"),
    [
        ("x ~ Normal(q, v)", stats.norm(1, 3), 1),
        ("x ~ Uniform(-q, q)", stats.uniform(-2, 4), 2),
        ("x ~ Pareto(q, a)", stats.pareto(1.5, scale=2), 2),
    ],
)
def test_an_exact_interval_misses_equally_often_on_each_side(model, law, truth):
    def ends(results):
        return results["exact_interval.q"].formula.sides[1]

    low, high = simulated(f"{model}; level 0.8; derive interval", law, ends).T
    assert agrees(truth < low, 0.1) and agrees(high < truth, 0.1)


def test_the_interval_of_a_count_is_that_of_clopper_and_pearson():
    for count in (0, 2, 6):
        found = symest.derive(f"x ~ Binomial(6, p); x = [{count}]; derive interval")["exact_interval.p"]
        assert found.interval == pytest.approx(tuple(stats.binomtest(count, 6).proportion_ci()))


@pytest.mark.parametrize(
    ("model", "null", "other", "point"),
    [
        ("x ~ Normal(m, v); test m = 1", stats.norm(1, 2), stats.norm(2.5, 2), {"m": 2.5, "v": 4}),
        ("x ~ Exponential(l); test l >= 2", stats.expon(scale=0.5), stats.expon(scale=0.8), {"l": 1.25}),
        ("x ~ Uniform(0, b); test b = 2", stats.uniform(0, 2), stats.uniform(0, 2.2), {"b": 2.2}),
    ],
)
def test_an_exact_test_has_its_size_and_its_power(model, null, other, point):
    model += "; level 0.8"
    size, power = (
        simulated(model, law, lambda results: results["exact.p_value"].formula, runs=300) <= 0.2
        for law in (null, other)
    )
    transcript = transcribe(read_model(f"{model}; N = {SIZE}"))
    values = {name: Fraction(str(value)) for name, value in {**point, "N": SIZE}.items()}
    assert agrees(size, 0.2)
    assert agrees(power, float(evaluate(transcript.results["power"].formula, transcript.context.fix(values))))


def test_wilks_gives_the_size_in_a_large_sample():
    values = simulated(
        "x ~ Rayleigh(s); test s = 2", stats.rayleigh(scale=2), lambda r: r["lrt.p_value"].formula, 300, 30
    )
    assert agrees(values <= 0.2, 0.2)


def test_large_samples_keep_the_digits_of_a_small_tail():
    found = symest.derive("x ~ Normal(m, v); N = 100000; mean(x) = 0.03; sum(x^2) = 100090; test m <= 0")
    assert found["exact.p_value"].value == pytest.approx(stats.t.sf(0.03 * 99999**0.5, 99999), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("model", "key", "status"),
    [
        ("x ~ Poisson(l); q = 1/l; derive umvue", "umvue.q", "none"),
        ("x ~ Normal(t, t^2); t > 0; derive umvue", "umvue.t", "undecided"),
        ("x ~ Exponential(l); x = [2]; derive umvue", "umvue.l", "undecided"),
        ("x ~ Uniform(-t, 2*t); derive sufficiency", "sufficient", "undecided"),
        ("x ~ Uniform(0, t); t > 1; derive sufficiency", "sufficient", "undecided"),
        ("x ~ Normal(m, 1); q = m^2; derive interval", "exact_interval.q", "undecided"),
        ("x ~ Normal(m, 1); q = 1/m; derive interval", "exact_interval.q", "undecided"),
        ("x ~ Normal(m, 1); m >= 0; x = [1, 2]; test m = 0", "lrt.p_value", "none"),
        ("x ~ Bernoulli(p); x = [1, 0, 1]; test p = 1", "score_test.p_value", "none"),
        ("x ~ Uniform(0, t); x = [1, 2]; test t = 4", "lrt.p_value", "none"),
    ],
)
def test_a_theorem_is_not_used_without_its_hypotheses(model, key, status):
    found = symest.derive(model)
    assert found[key].status == status and found[key].reason and not found.to_dict()["warnings"]
