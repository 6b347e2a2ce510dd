import re

import pytest

RATE = "x ~ Exponential(a)"


def blocks(*pairs):
    return "\n".join(f"MARK\n\n```symest {options}\n{model}\n```\n" for options, model in pairs)


@pytest.mark.parametrize("detail", ["full", "brief"])
@pytest.mark.parametrize("second", [("continue", "derive fisher"), ("", f"{RATE}; derive mle, fisher")])
def test_what_was_derived_is_cited_and_not_derived_again(built, detail, second):
    _, first, second = built(blocks(("", RATE), second), detail=detail).split("MARK")
    assert r"N \log a - a S" in first and r"N \log a" not in second and r"\frac{N}{a^2}" in second
    cited = re.findall(r" \((\d)\)[., ]", second)
    assert cited and set(cited) == set(re.findall(r"\\qquad \((\d)\)", first))


def test_another_model_or_a_named_part_is_shown_whole(built):
    source = blocks(("", RATE), ("", "x ~ Poisson(a)"), ("part=log-likelihood", RATE))
    _, _, poisson, again = (page := built(source)).split("MARK")
    assert r"S = \sum" in poisson and r"N \log a" in again and "qquad (" not in page


def test_another_prior_has_its_own_posterior(built):
    normal = "x ~ Normal(mu, 1); mu ~ Normal({}, 1); derive map, mmse"
    second = built(blocks(("", normal.format(0)), ("", normal.format("m")))).split("MARK")[2]
    assert r"\hat\mu_{\mathrm{MAP}}" in second and r"\sum_{n=1}^{N} (x_n - \mu)^2" not in second


def test_a_block_continues_the_one_that_it_names_with_its_data(built, lecture):
    lecture("x\n1\n3\n", "x.csv")
    source = blocks(("label=one data=x.csv", f"{RATE}; derive fisher"), ("", "y ~ Poisson(b)"))
    page = built(source + blocks(("continue=one detail=result", "a ~ Gamma(5, 6)"))).split("MARK")[3]
    assert "0.7" in page and "Cramér" not in page  # the posterior mean is (5 + 2)/(6 + 4)


def test_data_may_come_later_and_the_goals_stand(built):
    source = blocks(("", f"{RATE}; a ~ Gamma(5, 6); derive map"), ("continue", "x = [1, 3]"))
    page = built(source).split("MARK")[2]
    assert "0.6" in page and "MMSE" not in page


def test_a_label_still_resolves_when_its_step_is_known_or_routine(built):
    source = blocks(("", RATE), ("continue label=b", "derive fisher")) + "\nSee \\ref{b:density}.\n"
    for detail in ("full", "brief", "result"):
        page = built(source, detail=detail).split("MARK")[2]
        assert re.search(r"See \d\.", page) and r"a e^{-a x_n}" in page


def test_another_letter_for_the_sample_size_is_announced(built):
    page = built(blocks(("", RATE), ("", "x[i] ~ Poisson(a) for i in 1..m"), ("", "x[i] ~ Geometric(a) for i in 1..m")))
    assert page.count("now written $m$, and not $N$") == 1


def test_an_exercise_that_continues_asks_only_for_what_is_new(built):
    second = built(blocks(("exercise", RATE), ("exercise continue", "derive fisher"))).split("MARK")[2]
    assert "Fisher information" in second and "log-likelihood" not in second


@pytest.mark.parametrize("detail", ["full", "brief"])
def test_an_estimate_is_not_stated_again_with_its_standard_error(built, detail):
    source = blocks(("", "x ~ Poisson(a); x = [2, 0, 3]"), ("continue", "derive fisher, bias"))
    _, first, second = built(source, detail=detail).split("MARK")
    assert "is the sample mean" in first and "is the sample mean" not in second
