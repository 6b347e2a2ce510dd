"""A family typed out as a `density` or a `pmf` gives the same results as its name.

Every family meets the first two questions, and the others go round. With `SYMEST_EXHAUSTIVE=1` each meets them all.
"""

import os
import re

import numpy as np
import pytest

import symest
from symest.model.families import FAMILIES

COUNTS, SIZES, SHARES = [1, 0, 2, 1, 3], [1.5, 2.25, 1.25, 3, 4.5], [0.2, 0.7, 0.4, 0.55]
# The range of t, a prior, two of its values, and a link onto it.
REAL = "", ("Normal", ["1", "4"]), [1, 3], "a + b*z[i]"
POSITIVE = "t > 0", ("Gamma", ["3", "2"]), [1, 5], "exp(a + b*z[i])"
UNIT = "0 < t < 1", ("Beta", ["2", "3"]), [0.25, 0.75], "sigmoid(a + b*z[i])"
WHOLE = "t: integer; t >= 0", ("Poisson", ["3"]), [3, 5], None
# The arguments, the kind of the parameter t, and the data.
MODELS = {
    "Bernoulli": (["t"], UNIT, [1, 0, 1, 1]),
    "Binomial": (["4", "t"], UNIT, COUNTS),
    "Poisson": (["t"], POSITIVE, COUNTS),
    "Geometric": (["t"], UNIT, COUNTS),
    "NegativeBinomial": (["2", "t"], UNIT, COUNTS),
    "DiscreteUniform": (["0", "t"], WHOLE, COUNTS),
    "Uniform": (["0", "t"], POSITIVE, SIZES),
    "Normal": (["t", "2"], REAL, SIZES),
    "LogNormal": (["t", "2"], REAL, SIZES),
    "Exponential": (["t"], POSITIVE, SIZES),
    "Gamma": (["2", "t"], POSITIVE, SIZES),
    "InverseGamma": (["3", "t"], POSITIVE, SIZES),
    "Weibull": (["2", "t"], POSITIVE, SIZES),
    "Beta": (["t", "1"], POSITIVE, SHARES),
    "ChiSquared": (["t"], POSITIVE, SIZES),
    "Rayleigh": (["2*t + 1"], POSITIVE, SIZES),
    "Laplace": (["0", "t"], POSITIVE, SIZES),
    "Cauchy": (["t", "1"], REAL, SIZES),
    "Logistic": (["t", "1"], REAL, SIZES),
    "StudentT": (["3", "t", "1"], REAL, SIZES),
    "Pareto": (["1", "t"], POSITIVE, SIZES),
    "InverseGaussian": (["t", "2"], POSITIVE, SIZES),
}
# The family is that of the member x[i], in the parameter t.
QUESTIONS = {
    "quality": "x[i] ~ {law}; derive mle, fisher, bias",
    "posterior": "x[i] ~ {law}; t ~ {prior}; derive posterior",
    "estimators": "x[i] ~ {law}; derive moments, sufficiency, umvue, blue",
    "approximations": "x[i] ~ {law}; t ~ {prior}; derive laplace, gibbs, variational, lmmse",
    "inference": "x[i] ~ {law}; test t = {null}; derive asymptotics, interval, test",
    "decisions": "x[i] ~ {law}; t ~ {prior}; loss(t, d) = abs(d - t); derive bayes, risk, predictive",
    "regression": "x[i] ~ {regression}; z = {covariate}; derive mle, fisher",
    "mixture": "c[i] ~ {label}; x[i] ~ {component}; latent c; start q = 0.5; start t = {starts}",
}
STRIDE = 1 if os.environ.get("SYMEST_EXHAUSTIVE") else 11
BASIC = ("quality", "posterior")


def named(name, arguments, variate=None):
    return f"{name}({', '.join(arguments)})"


def typed_out(name, arguments, variate="x"):
    family = FAMILIES[name]
    letters = {letter: f"({each})" for letter, each in zip(family.arguments.values(), arguments)} | {"x": variate}
    parts = (
        re.sub(r"[A-Za-z]+", lambda word: letters.get(word[0], word[0]), text)
        for text in (family.density, family.support)
    )
    return f"{'pmf' if family.discrete else 'density'}({', '.join(filter(None, parts))})"


def assert_same(by_name, typed):
    """Returns whether anything was decided."""
    by_name, typed = (symest.derive(text).to_dict() for text in (by_name, typed))
    assert not [each for each in typed["warnings"] if "fault in symest" in each or "algebra failed" in each]
    by_name, typed = by_name["results"], typed["results"]
    for key, result in by_name.items():
        assert (typed[key]["status"], typed[key].get("maximum")) == (result["status"], result.get("maximum")), key
        for field in result.keys() & {"value", "interval"}:
            np.testing.assert_allclose(typed[key][field], result[field], rtol=1e-6, atol=1e-12, err_msg=key)
    return any(result["status"] != "undecided" for result in by_name.values())


def test_every_family_of_numbers_is_tried():
    arrays = {"MultivariateNormal", "Categorical", "Dirichlet", "Multinomial", "Wishart", "InverseWishart"}
    assert {name for name, family in FAMILIES.items() if family.density and family.arguments} - arrays == set(MODELS)


def model(name, question, write):
    arguments, (limits, prior, values, link), data = MODELS[name]

    def law(parameter):
        return write(name, [re.sub(r"\bt\b", parameter, each) for each in arguments], "x[i]")

    parts = {"law": law("t"), "prior": write(*prior, "t"), "null": values[1], "starts": values}
    parts |= {"regression": law(link or "t"), "covariate": [1, 0, 2, 1, 3][: len(data)]}
    parts |= {"label": write("Bernoulli", ["q"], "c[i]"), "component": law("t[c[i]]")}
    return f"{QUESTIONS[question].format(**parts)}; x = {data}; {limits * (question != 'regression')}"


PAIRS = [
    (name, question) for name in MODELS for question in QUESTIONS if MODELS[name][1][3] or question != "regression"
]
FURTHER = [pair for pair in PAIRS if pair[1] not in BASIC][::-STRIDE]


@pytest.mark.parametrize("name, question", [pair for pair in PAIRS if pair[1] in BASIC] + FURTHER)
def test_a_sample_and_its_prior(name, question, monkeypatch):
    if question not in BASIC:  # a step that cannot be checked is then undecided in both
        monkeypatch.delenv("SYMEST_DEBUG")
    decided = assert_same(model(name, question, named), model(name, question, typed_out))
    assert decided or question not in BASIC


def normal(x, mean, covariance, size="d"):
    return (
        f"density((2*pi)^(-{size}/2)*det({covariance})^(-1/2)*exp(-({x} - {mean})'*{covariance}^-1*({x} - {mean})/2))"
    )


ROWS, DESIGN = "x = [[1, 2], [0, 1], [3, 1], [2, 5], [1, 1]]", "H = [[1, 2], [0, 1], [3, 1]]; y = [1, 2, 4]"
REGRESSION = f"y[i] ~ Normal(w'*x[i], 1); {ROWS}; y = [1, 2, 3, 4, 1]"
EACH, LABELS, TALLIES = "for k in 1..K", "x = [1, 2, 2, 3]", "x = [[2, 3, 5], [1, 1, 8]]"
DIRICHLET = f"density(gamma(sum(a[k] {EACH}))*prod(p[k]^(a[k] - 1)/gamma(a[k]) {EACH}), sum(p) = 1)"
GAMMA_D = "(2^(nu*d/2)*pi^(d*(d - 1)/4)*prod(gamma((nu + 1 - j)/2) for j in 1..d))"
SCALE = "nu = 5; V = [[2, 1], [1, 3]]"
# A model with gaps, and what fills them: by name, then typed out.
OTHERS = [
    (f"x ~ {{}}; {ROWS}", ["MVN(mu, S)"], [normal("x", "mu", "S")]),
    (f"x ~ {{}}; {ROWS}", ["MVN(mu, v*I)"], ["density(1/(2*pi*v)*exp(-(mu - x)'*(mu - x)/(2*v)))"]),
    (f"x ~ {{}}; {ROWS}", ["MVN(0, precision=P)"], ["density(sqrt(det(P/(2*pi)))*exp(-0.5*x'*P*x))"]),
    (f"{REGRESSION}; w ~ {{}}", ["MVN(0, 3/2*I)"], ["density((3*pi)^(-d/2)*exp(-w'*w/3))"]),
    (f"{REGRESSION}; w[j] ~ {{}}; derive map", ["Laplace(0, 1/4)"], ["density(2*exp(-4*abs(w[j])))"]),
    (
        f"y[i] ~ {{}}; {ROWS}; y = [1, 0, 2, 3, 1]",
        ["Poisson(exp(w'*x[i]))"],
        ["pmf(exp(y[i]*w'*x[i] - exp(w'*x[i]))/y[i]!, y[i] >= 0)"],
    ),
    (
        f"y[i] ~ {{}}; {ROWS}; y = [1, 0, 0, 0, 1]",
        ["Bernoulli(sigmoid(w'*x[i]))"],
        [typed_out("Bernoulli", ["sigmoid(w'*x[i])"], "y[i]")],
    ),
    (f"y = H*w + e; e ~ {{}}; {DESIGN}", ["MVN(0, v*I)"], ["density((2*pi*v)^(-m/2)*exp(-e'*e/(2*v)))"]),
    (
        f"c[n] ~ {{}}; x[n] ~ {{}}; {ROWS}; c = [0, 1, 0, 1, 1]; classify x = [1, 1]",
        ["Bernoulli(p)", "MVN(mu[c[n]], S)"],
        ["pmf(p^c[n]*(1 - p)^(1 - c[n]), c[n] in {0, 1})", normal("x[n]", "mu[c[n]]", "S")],
    ),
    (
        "z[0] ~ {}; z[t] ~ {}; y[t] ~ Normal(c'*z[t], 1); latent z; derive smoother"
        "; m = [0, 1]; Q = [[2, 1], [1, 1]]; A = [[1, 1], [0, 1]]; c = [1, 0]; y = [1, 3]",
        ["MVN(m, Q)", "MVN(A*z[t-1], Q)"],
        [normal("z[0]", "m", "Q"), normal("z[t]", "A*z[t-1]", "Q")],
    ),
    ("x ~ {}; x = [1, 4, 2]; derive mle, moments", ["Uniform(a, b)"], ["density(1/(b - a), a <= x <= b)"]),
    ("x ~ {}; x = [90]", ["Binomial(200, p)"], [typed_out("Binomial", ["200", "p"])]),
    (f"x ~ {{}}; {LABELS}; derive mle, fisher, bias", ["Categorical(p)"], ["pmf(p[x], 1 <= x <= K)"]),
    (
        f"x ~ {{}}; p ~ {{}}; {LABELS}; a = [1, 2, 4]",
        ["Categorical(p)", "Dirichlet(a)"],
        [f"pmf(prod(p[k]^(x == k) {EACH}), 1 <= x <= K)", DIRICHLET],
    ),
    (
        f"x ~ Categorical(p); p ~ {{}}; {LABELS}",
        ["Dirichlet(2, 3, 1)"],
        ["density(60*p[1]*p[2]^2, p[1] + p[2] + p[3] = 1, p > 0)"],
    ),
    (
        f"x ~ Categorical(p); p ~ {{}}; {LABELS}",
        ["Dirichlet(1/2, 1/2, 1/2)"],
        ["density(1/(2*pi*prod(sqrt(p[k]) for k in 1..3)), sum(p) = 1)"],
    ),
    (
        f"x[i] ~ {{}}; {TALLIES}; derive mle, fisher",
        ["Multinomial(10, p)"],
        [f"pmf(10!/prod(x[i, k]! {EACH})*prod(p[k]^x[i, k] {EACH}), sum(x[i]) = 10)"],
    ),
    (
        f"x ~ {{}}; {TALLIES}",
        ["Multinomial(10, [t^2, 2*t*(1 - t), (1 - t)^2])"],
        ["pmf(10!/(x[1]!*x[2]!*x[3]!)*(t^2)^x[1]*(2*t*(1 - t))^x[2]*((1 - t)^2)^x[3], x[1] + x[2] + x[3] = 10)"],
    ),
    (
        f"x ~ MVN(0, S); S ~ {{}}; {ROWS}; {SCALE}",
        ["InverseWishart(nu, V)"],
        [f"density(det(V)^(nu/2)/{GAMMA_D}*det(S)^(-(nu + d + 1)/2)*exp(-tr(V*S^-1)/2))"],
    ),
    (
        f"x ~ MVN(0, precision=P); P ~ {{}}; {ROWS}; {SCALE}",
        ["Wishart(nu, V)"],
        [f"density(det(P)^((nu - d - 1)/2)*exp(-1/2*tr(P*V^-1))/det(V)^(nu/2)/{GAMMA_D})"],
    ),
    (
        f"x ~ MVN(0, precision=P); P: matrix(2, 2); P ~ {{}}; {ROWS}",
        ["Wishart(3, I/2)"],
        ["density(2/pi*exp(-tr(P)))"],
    ),
]


@pytest.mark.parametrize("text, by_name, typed", OTHERS)
def test_vectors_classes_and_filters(text, by_name, typed):
    assert assert_same(text.format(*by_name), text.format(*typed))


@pytest.mark.parametrize(
    "law, message",
    [
        ("density(exp(-x'*S^-1*x/2)/sqrt(det(S)))", "the factor in front is `(2*pi)^(-d/2)*det(S)^(-1/2)`"),
        ("density((2*pi*v)^(-d/2)*exp(-x'*x/v))", "does not integrate to 1"),
        ("density((2*pi*v)^(-d/2)*exp(x'*x/(2*v)))", "if it is normal"),
        ("density(s/(s + x'*x)^2/pi)", "if it is normal"),
        (f"density(prod(a[k]*x[k]^(a[k] - 1) {EACH}), sum(x) = 1)", "does not integrate to 1"),
        ("density(2*a*x[1]*(1 - x[2]), x[1] + x[2] = 1)", "if their law is Dirichlet's"),
        (DIRICHLET.replace("p[", "x[").replace("sum(p) = 1", "sum(x) = 2"), "if their law is Dirichlet's"),
        (f"pmf(prod(p[k]^x[k]/x[k]! {EACH}), sum(x) = 4)", "the factor in front is 24"),
        (f"pmf(n!*prod(p[k]^x[k] {EACH}), sum(x) = n)", "if multinomial"),
        (f"pmf(n!*prod(p[k]^x[k]/x[k]! {EACH}), sum(x) = n, x > 0)", "if multinomial"),
        ("density(exp(-tr(V*x)))", "declare the size"),
        ("density(det(V)*exp(-tr(V*x))); x: matrix(2, 2)", "does not integrate to 1"),
        ("density(det(V)*exp(-tr(V*x*x))); x: matrix(2, 2)", "if it is Wishart's"),
    ],
)
def test_another_density_of_an_array_is_refused(law, message):
    with pytest.raises(symest.SymestError, match=re.escape(message)):
        symest.derive(f"x ~ {law}")
