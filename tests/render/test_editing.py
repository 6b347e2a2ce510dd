"""What an editor would mend, on real derivations."""

import re
from functools import cache

import pytest

import symest

derived = cache(symest.derive)
COIN = "x ~ Bernoulli(theta); theta ~ Beta(a, b)"
FILTER = "latent z; z[0] ~ Normal(0, v); z[t] ~ Normal(z[t-1], q); y[t] ~ Normal(z[t], r)"
RATE = "x ~ Poisson(l); test l = 1.2"
TREND = "x[n] = A + B*n + w[n]; w ~ Normal(0, 1); derive mle, fisher"


def page(model, **options):
    return derived(model).to_markdown(**options)


def displays(text):
    return [display.rstrip(".,") for display in re.findall(r"\$\$\n(.*?)\n\$\$", text, re.S)]


@pytest.mark.parametrize("model", [COIN, FILTER, RATE])
def test_brief_is_short_and_has_the_same_steps_in_both_languages(model):
    brief = page(model, detail="brief")
    assert len(brief) < 0.6 * len(page(model))
    assert displays(brief) == displays(page(model, detail="brief", lang="ko"))
    assert not re.search(r"\b(?:is|are|gives|with|to) (?:The|So|This|Here)\b", brief)


def test_a_standard_posterior_is_recognised_by_proportionality_unless_the_evidence_is_asked_for():
    assert r"\propto" in page(COIN, detail="brief") and r"\int" not in page(COIN, detail="brief")
    assert r"\int" in page(COIN, detail="brief", parts=["evidence"])


def test_measurements_give_decimals_and_counts_give_fractions():
    assert r"\frac{31}{30}" not in page("x ~ Normal(mu, 1); x = [0.5, 1.2, 1.4]")
    assert r"\frac{7}{3}" in page("x ~ Poisson(l); x = [1, 2, 4]")


def test_a_null_value_stays_the_decimal_that_was_typed():
    assert r"\frac{(S - 1.2 N)^2}{S}" in page(RATE) and r"\frac{(S - 1.2 N)^2}{1.2 N}" in page(RATE)


def test_a_trend_is_written_as_in_a_book_and_needs_more_than_one_point():
    assert "N (N^2 - 1)" in page(TREND)
    assert derived(TREND)["mle.B"].conditions


def test_numbers_beside_a_letter_are_multiplied_out():
    last = displays(page("x ~ Uniform(-t, t); t ~ Pareto(1, 2); x = [-3, 2]; derive predictive"))[-1]
    assert r"\frac{2 M^4}{5 \max(M, " in last


def test_the_m_step_does_not_call_its_objective_a_likelihood():
    model = "latent z; z ~ Categorical(p); x ~ Poisson(l[z]); derive em"
    m_step = page(model).partition("M step\n")[2].partition("\n## ")[0]
    assert "objective is strictly concave" in m_step and "log-likelihood is strictly" not in m_step
    assert "Q_1" not in m_step  # which would read as Q_k for the first class


def test_our_letter_gives_way_to_the_authors_choice():
    renamed = page(RATE, names={"S": "W"})
    assert r"W = \sum_{n=1}^{N} x_n" in renamed and r"W = \frac{(" not in renamed


def test_a_signal_in_noise_may_have_a_prior():
    assert derived("x[n] = A + w[n]; w ~ Normal(0, 1); A ~ Normal(0, 1); x = [1, 2]")["mmse.A"].value == 1
