from functools import cache

import pytest

import symest

derived = cache(symest.derive)
RATE, VECTORS = "x ~ Exponential(a)", "w: vector(d); y[i] ~ Normal(w'*x[i], 1)"


@pytest.mark.parametrize(
    ("model", "options", "present", "absent"),
    [
        (RATE, {"density": "f(x; theta)"}, "f(x_n; a)", r"\mid"),
        (RATE, {"density": "f(x | theta)"}, r"f(x_n \mid a)", "p("),
        ("x ~ Poisson(a); a ~ Gamma(2, 3)", {"density": "p(x; theta)"}, r"p(\mathcal D \mid a)", "; a)"),
        ("x ~ Exponential(f)", {"density": "f(x; theta)"}, "p(x_n; f)", "f("),
        (RATE, {"member": "x[n]"}, r"\sum_{n=1}^{N} x[n]", "x_"),
        (RATE, {"estimator": "ML"}, r"\hat a_{\mathrm{ML}}", "MLE"),
        (RATE, {"estimator": "none"}, r"\hat a = ", "MLE"),
        (RATE, {"names": {"S": "T"}}, r"\frac{N}{T}", "$S"),
        ("x ~ Exponential(S)", {"names": "S=T"}, r"\hat S", r"\hat T"),
        (VECTORS, {"transpose": "T"}, r"^{\mathsf T}", r"\top"),
        (VECTORS, {"transpose": "prime", "vectors": "plain"}, "w' x_i", r"\mathbf"),
    ],
)
def test_a_convention_holds_throughout(model, options, present, absent):
    page = derived(model).to_markdown(**options)
    assert present in page and absent not in page


def test_a_result_is_in_the_notation_too():
    assert "T" in symest.derive(RATE, names="S=T")["mle.a"].latex


def test_two_things_never_share_a_letter():
    with pytest.raises(symest.SymestError, match="S cannot be written N"):
        derived(RATE).to_markdown(names="S=N")
