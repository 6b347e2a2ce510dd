"""The table of laws against SciPy, and what the theorems on the law of a statistic refuse."""

from fractions import Fraction

import pytest
from scipy import stats

from symest.calculus.sampling import law_of, mean_of, standardise
from symest.calculus.sampling.cochran import as_normal
from symest.calculus.sampling.exponential import factorise, minimise
from symest.calculus.sampling.pivots import quantile_of
from symest.formula import tree as t
from symest.formula.context import Context
from symest.formula.evaluate import evaluate
from symest.kernel.facts import Refuted, Undecided
from symest.kernel.intervals import Q, exact_interval, quantile
from symest.kernel.normal_samples import cochran, normal_combination
from symest.kernel.sampling import ratio, sum_by_generating_function, transform_of_term
from symest.kernel.standard import Standard
from symest.kernel.sufficiency import complete
from symest.kernel.unbiased import Event, lehmann_scheffe, product_mean, rao_blackwell
from symest.model import read_model
from symest.narrate.page import Page

N, S, X = t.Name("N"), t.Name("s"), t.Name("w")


def posed(text):
    problem = read_model(text)
    sample = problem.samples[0]
    return Page(problem.context), problem, sample, sample.distribution.variates[0]


def standard(family, *arguments):
    return Standard(family, tuple(t.operand(Fraction(str(x)) if isinstance(x, float) else x) for x in arguments))


def number(formula):
    return float(evaluate(formula, Context()))


LAWS = [
    (standard("Normal", 1, 4), stats.norm(1, 2), 2),
    (standard("Gamma", 2.5, 3), stats.gamma(2.5, scale=1 / 3), 2),
    (standard("Poisson", 2.5), stats.poisson(2.5), 2),
    (standard("Binomial", 7, 0.3), stats.binom(7, 0.3), 2),
    (standard("NegativeBinomial", 3, 0.4), stats.nbinom(3, 0.4), 2),
    (standard("ChiSquared", 5), stats.chi2(5), 2),
    (standard("StudentT", 4), stats.t(4), -2),
    (standard("StudentT", 5000), stats.t(5000), 9),
    (standard("F", 3, 8), stats.f(3, 8), 2),
    (standard("Beta", 600, 440.5), stats.beta(600, 440.5), Fraction(3, 5)),
]


@pytest.mark.parametrize(("law", "reference", "x"), LAWS)
def test_a_standard_law_has_its_density_and_tails(law, reference, x):
    at, x, counts = t.number(x), float(x), law.support.integer
    expected = (reference.pmf if counts else reference.pdf)(x), reference.cdf(x), reference.sf(x - counts)
    assert [number(f(at)) for f in (law.density, law.below, law.above)] == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(("law", "reference"), [each[:2] for each in LAWS[:5]])
def test_a_standard_law_has_its_generating_function(law, reference):
    base = 0.5 if law.support.integer else 2.718281828459045**-0.5
    span = {"lb": -40, "ub": 40} if law.family == "Normal" else {}
    assert number(law.transform(t.number(Fraction(1, 2)))) == pytest.approx(reference.expect(lambda x: base**x, **span))


def test_a_sum_has_only_the_law_of_its_generating_function():
    page, problem, sample, x = posed("x ~ Exponential(l)")
    rate, total = t.Name("l"), sample.fold("sum", x)
    term = transform_of_term(page.context, problem, sample, x, S, X, rate / (rate + S))
    assert sum_by_generating_function(page.context, problem, total, [term], Standard("Gamma", (N, rate)))
    with pytest.raises(Refuted):
        sum_by_generating_function(page.context, problem, total, [term], Standard("Gamma", (N - 1, rate)))
    with pytest.raises(Refuted):  # a sample is not independent of itself
        sum_by_generating_function(page.context, problem, 2 * total, [term, term], Standard("Gamma", (2 * N, rate)))


def test_a_chain_has_no_independent_terms():
    page, problem, sample, x = posed("x[n] ~ Normal(a*x[n-1], 1)")
    with pytest.raises(Undecided, match="sampling.dependent"):
        law_of(page, problem, sample.fold("sum", x))


def test_cochran_counts_what_was_fitted():
    page, problem, sample, x = posed("x ~ Normal(m, 1)")
    mean, normal, half = sample.fold("sum", x) / N, [as_normal(page, sample)], t.number(Fraction(1, 2))
    squares, fit = sample.fold("sum", (x - mean) ** 2), ([[t.number(1)]], [mean - t.Name("m")])
    assert cochran(page.context, problem, squares, normal, *fit, Standard("Gamma", ((N - 1) / 2, half)))
    with pytest.raises(Refuted):
        cochran(page.context, problem, squares, normal, *fit, Standard("Gamma", (N / 2, half)))
    other = read_model("x ~ Laplace(m, 1)")
    with pytest.raises(Refuted):
        normal_combination(other.context, other, mean, normal, [1 / N], Standard("Normal", (t.Name("m"), 1 / N)))


def test_only_independent_statistics_make_a_ratio_or_a_product():
    page, problem, sample, x = posed("x ~ Normal(0, v)")
    laws = [law_of(page, problem, sample.fold("sum", term)) for term in (x, x**2)]
    top, bottom = (standardise(page, law) for law in laws)
    student = top.claim.statistic / t.call("sqrt", bottom.claim.statistic / N)
    with pytest.raises(Refuted):
        ratio(page.context, problem, top, bottom, student, Standard("StudentT", (N,)))
    with pytest.raises(Refuted):
        product_mean(page.context, problem, *(mean_of(page, problem, law, X, X) for law in laws))


def test_conditioning_gives_only_the_conditional_probability():
    page, problem, sample, x = posed("x ~ Poisson(l)")
    total, event = law_of(page, problem, sample.fold("sum", x)), Event(sample, x, 1, "=", t.number(0))
    chance = t.call("exp", -t.Name("l"))
    assert rao_blackwell(page.context, problem, total, event, X, (1 - 1 / N) ** X, chance)
    with pytest.raises(Refuted):
        rao_blackwell(page.context, problem, total, event, X, t.call("exp", -X / N), chance)


def test_lehmann_and_scheffe_need_completeness():
    page, problem, sample, x = posed("x ~ Normal(m, m^2); m > 0")
    form = minimise(page, problem, factorise(page, problem))
    mean = mean_of(page, problem, law_of(page, problem, sample.fold("sum", x)), X, X / N)
    with pytest.raises(Undecided, match="sufficiency.curved"):
        complete(page.context, problem, form)
    with pytest.raises(Refuted):
        lehmann_scheffe(page.context, problem, form, mean, t.Name("m"), t.Name("any:T0") / N)


def test_an_interval_has_its_own_quantiles_in_their_order():
    page, problem, sample, x = posed("x ~ Exponential(l); N = 3")
    total = sample.fold("sum", x)
    pivot, positive = standardise(page, law_of(page, problem, total)), [t.chain(total, ">", 0)]
    law, solution = pivot.claim.law, Q / (2 * total)
    quantiles = [quantile_of(page, problem, law, Fraction(k, 40)) for k in (1, 39)]
    ends = [t.substitute(solution, {Q: each.claim.formula}) for each in quantiles]
    assert number(quantiles[1].claim.meaning) == pytest.approx(stats.chi2.ppf(0.975, 6))
    assert exact_interval(page.context, problem, pivot, t.Name("l"), solution, quantiles, ends, positive)
    with pytest.raises(Refuted):
        exact_interval(page.context, problem, pivot, t.Name("l"), solution, quantiles, ends[::-1], positive)
    with pytest.raises(Refuted):
        quantile(page.context, problem, law, Fraction(39, 40), t.number(14))
