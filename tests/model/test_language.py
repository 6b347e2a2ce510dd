"""The model language: each statement, the roles, and what people paste from notes."""

from fractions import Fraction

import pytest

from symest.formula.context import Context
from symest.formula.evaluate import evaluate
from symest.formula.tree import Name
from symest.model import Notation, read_model
from symest.model.spelling import spell


def meaning(model):
    """All that a model comes to, but for its text."""
    problem = read_model(model)
    samples = [(s.names, s.distribution.density, s.distribution.support, s.size, s.first) for s in problem.samples]
    priors = sorted(repr((prior.variates, prior.density, prior.support)) for prior in problem.priors)
    return samples, priors, dict(problem.variables), problem.derived, problem.values, problem.summaries, problem.goals


def names(model, role):
    return " ".join(name.text for name in read_model(model).named(role))


def ranges(model):
    problem = read_model(model)
    variables = [problem.variables[name.text] for name in problem.named("parameter", "known")]
    relations = [*(variable.range.relation(variable.name) for variable in variables), *problem.constraints]
    return "; ".join(map(spell, filter(None, relations)))


NORMAL = "x ~ Normal(mu, sigma^2)"
SAMPLE = "X[i] ~ Normal(mu, sigma^2) for i in 1..n"
LINE = "y[i] ~ Normal(beta_0 + beta_1*x[i], sigma^2)"
COIN = "x ~ Bernoulli(theta); theta ~ Beta(a, b); x = [1, 0]"
POWER = "x ~ density(theta*x^(theta - 1), 0 < x < 1)"
SAME = {
    NORMAL: [
        "x ~ N(μ, σ²)",
        "x ∼ 𝒩(𝜇, 𝜎²).",
        r"x \sim \mathcal{N}(\mu, \sigma^{2})",
        r"$x \sim \mathcal N\left(\mu,\, \sigma^2\right)$",
        "x ~ gaussian(mu, sigma**2)  # a comment; x = 1",
        "x | mu, sigma^2 ~ NORMAL(mu,\n sigma^2)",
        "Let x ~ N(variance=sigma^2, mean=mu), i.i.d.",
        "\ufeff\r\nx ~ N(mu, sigma2);;\r\n",
        "x ~ N(mu, sigma^2); sigma > 0; mu in R",
        "x[n] ~ N(mu, sigma^2) for n in 1..N",
    ],
    SAMPLE: [
        "X_1, …, X_n iid ~ N(μ, σ²)",
        "X1, X2, ..., Xn ~ iid N(μ, σ²)",
        r"X_1, \dots, X_n \overset{\text{iid}}{\sim} N(\mu, \sigma^2)",
        "X_i ~ N(mu, sigma^2), i = 1, 2, ..., n",
        "X[i] ~ N(mu, sigma^2) for i in 1:n",
    ],
    LINE: [
        "y[i] = beta_0 + beta_1*x[i] + eps[i]; eps ~ Normal(0, sigma^2)",
        "y[i] = beta_0 + beta_1*x[i] + sigma*e[i] with e ~ Normal(0, 1)",
        r"y_i = \beta_0 + \beta_1 x_i + \varepsilon_i, \varepsilon_i \sim N(0, \sigma^2)",
        "yᵢ ~ N(β₀ + β₁xᵢ, σ²)",
        "y[i] ~ Normal(beta[0] + beta[1]*x[i], sigma^2)",
        "mu[i] = beta_0 + beta_1*x[i]; y[i] ~ Normal(mu[i], sigma^2)",
        "y[i] ~ Normal(f(x[i]), sigma^2); f(u) = beta_0 + beta_1*u",
    ],
    COIN: [
        "x = [1, 0]\ntheta ~ Beta(a, b)\nx ~ Bern(θ)",
        "x | θ ~ Ber(θ), prior: θ ~ Beta(a, b), x = (1, 0)",
        "x ~ Bernoulli(theta); theta ~ Beta(a, b); known a, b; x = [1 0]; derive posterior",
        "x ~ Bernoulli(theta); theta ~ Beta(a, b); x = [1,\n 0,]; x in {0, 1}",
    ],
    POWER: [
        "x ~ density(theta*x^(theta - 1)), 0 < x < 1",
        "x ~ pdf(θ x^{θ − 1}, x in (0, 1))",
        "x ~ density(theta*x^(theta - 1), x > 0, x < 1); theta > 0",
    ],
    "x ~ Uniform(0, theta)": ["x ~ Uniform([0, theta])", "x ~ U[0, θ]", "x ~ unif(0, θ)"],
    "x ~ Exponential(scale=s)": ["x ~ Exp(mean=s)"],
    "x ~ ChiSquared(k)": ["x ~ χ²(k)", "x ~ chi-squared(k)"],
    "x ~ Bernoulli(p); 0 < p <= 1/2": ["x ~ Bernoulli(p), p in (0, 1/2]", "x ~ Bernoulli(p); ½ ≥ p > 0"],
    NORMAL + "; known sigma^2": ["x ~ N(μ, σ²) with σ² known", "x ~ N(μ, σ²), where σ² is known"],
    "x ~ Poisson(r); mean(x) = 1.5; N = 4": ["x ~ Pois(r); x̄ = 1.5; N = 4", r"x ~ Pois(r); \bar{x} = 1.5; N = 4"],
    "x ~ Bern(p); sum(x = 1) = 7; sum(x = 0) = 3; N = 10": ["x ~ Bern(p); count(x = 1) = 7; count(x == 0) = 3"],
    "x[t] ~ Normal(phi*x[t-1], v)": ["x_t = φ x_{t-1} + ε_t; ε_t ~ N(0, v)"],
    "y[i] ~ N(a*x1[i] + b*x2[i], 1)": ["y_i ~ N(a x_{i1} + b x_{2i}, 1)"],
    "y[i] ~ N(w'*x[i], v)": ["y[i] ~ N(w^T x[i], v)", r"y_i ~ N(\mathbf{w}^\top \mathbf{x}_i, v)"],
    "x ~ MVN(0, Sigma)": ["x ~ MVN(mu, Sigma); mu = 0"],
    "x ~ MVN(mu, I)": ["x ~ MultivariateNormal(mu, Sigma); Sigma = I"],
    "c[n] ~ Bernoulli(p); x[n] ~ N(mu[c[n]], 1)": ["c ~ Bernoulli(p); x ~ N(mu[c], 1)"],
}


@pytest.mark.parametrize(("plain", "other"), [(plain, other) for plain in SAME for other in SAME[plain]])
def test_other_spellings(plain, other):
    assert meaning(other) == meaning(plain)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("-a^2", -9),
        ("2^a^2", 512),
        ("2**-a*8", 1),
        ("a/2/3", 0.5),
        ("1 - a - 1", -3),
        ("2a*(1 + 1)", 12),
        ("(a + 1)(a - 1)", 8),
        ("a!^2", 36),
        ("2a!", 12),
        ("e^a/exp(a - 1)/e^1", 1),
        ("ln(a)/log(a)", 1),
        ("sqrt(a^2 + 16) + abs(1 - a) + |a - 4|", 8),
        ("sin(a*pi/2) + cos(a*pi)", -2),
        ("gamma(a + 1)*beta(a, 1)*binomial(a, 2)", 6),
        ("sigmoid(log(a))", 0.75),
        (r"\frac12 a + \frac{a}{2} + \sqrt{a + 1}", 5),
        ("a × 2 − 1e-1·a", 5.7),
    ],
)
def test_expressions(written, value):
    mean = read_model(f"x ~ Normal({written}, v); a = 3").samples[0].distribution.arguments["mean"]
    assert float(evaluate(mean, Context(values={"a": Fraction(3)}))) == pytest.approx(value)


@pytest.mark.parametrize(
    ("model", "observed", "covariates", "known", "parameters"),
    [
        ("x ~ Normal(mu, sigma^2)", "x", "", "", "mu sigma^2"),
        ("x ~ Normal(sigma, sigma^2)", "x", "", "", "sigma"),
        ("x ~ Normal(mu, sigma^2); sigma = 2", "x", "", "sigma", "mu"),
        ("x ~ Normal(mu, sigma^2); sigma^2 = 4", "x", "", "sigma^2", "mu"),
        ("x ~ Normal(0, sigma^2); sigma^2 ~ InverseGamma(a, b)", "x", "", "a b", "sigma^2"),
        ("x ~ Normal(mu, v); mu ~ Normal(m, 1)", "x", "", "v m", "mu"),
        ("x ~ Normal(mu, v); mu ~ Normal(m, 1); derive mle", "x", "", "m", "mu v"),
        ("x ~ Normal(mu, 1); mu ~ Normal(m, 1); m ~ Flat()", "x", "", "", "mu m"),
        ("x ~ Normal(E + I*S, gamma + beta*lambda)", "x", "", "", "E I S gamma beta lambda"),
        ("x ~ Bernoulli(pi)", "x", "", "", "pi"),
        ("x ~ Bernoulli(pi/2); 0 < pi < 1", "x", "", "", "pi"),
        ("x ~ Normal(2*pi*f, 1)", "x", "", "", "f"),
        ("x ~ Binomial(n, p)", "x", "", "n", "p"),
        ("y ~ Normal(a*x, 1); x = [1, 2]; y = [2, 3]", "y", "x", "", "a"),
        ("y ~ Normal(a*x, 1); x = 1; y = [2, 3]", "y", "", "x", "a"),
        ("y[i] ~ Normal(b[0] + b[1]*x[i], 1)", "y", "x", "", "b_0 b_1"),
        ("y[i] ~ Normal(a*x[i], 1); x ~ Normal(m, 1)", "y x", "", "", "a m"),
        ("y ~ Normal(x, v); x ~ Normal(m, 1); x = [1]; y = [2]", "y x", "", "", "v m"),
        ("f: function; y[i] ~ Normal(f(x[i]), 1)", "y", "x", "", "f"),
        ("c[n] ~ Discrete(1: 1/2, 2: 1/2); x[n] ~ Geometric(theta[c[n]])", "c x", "", "", "theta"),
        ("z[0] ~ N(m, P); z[t] ~ N(a*z[t-1], q); y[t] ~ N(z[t], 1); latent z", "y", "", "m P a q", ""),
    ],
)
def test_roles(model, observed, covariates, known, parameters):
    found = [names(model, role) for role in ("observed", "covariate", "known", "parameter")]
    assert found == [observed, covariates, known, parameters]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("x ~ Bernoulli(p); 1/2 <= p", "1/2 <= p <= 1"),
        ("x ~ Bernoulli(2*t)", "0 <= t <= 1/2"),
        ("x ~ Bernoulli(exp(-t))", "t >= 0"),
        ("x ~ Bernoulli(t/(1 + t)); t > -1", "t >= 0"),
        ("x ~ Normal(m, 1); |m| <= 1", "-1 <= m <= 1"),
        ("x ~ Normal(m, sigma^2); 1 < sigma < 2", "1 < sigma^2 < 4"),
        ("x ~ Normal(log(m), 1)", "m > 0"),
        ("x ~ Normal(sqrt(m - 1), 1)", "m >= 1"),
        ("x ~ Normal(m^(1/3) + a^3, 1)", "m >= 0"),
        ("x ~ Categorical(p); p ~ Dirichlet([pi, a - 1])", "0 <= p <= 1; a > 1"),
        ("x ~ Uniform(a, b)", "a < b"),
        ("x ~ Uniform(t, 2t)", "t > 0"),
        ("x ~ Discrete(0: t, 1: 2*t, 2: 1 - 3*t)", "0 <= t <= 1/3"),
        ("x ~ Discrete(1: p, 2: q, 3: 1 - p - q)", "0 <= p <= 1; 0 <= q <= 1; p + q <= 1"),
        ("x ~ MVN([0, 0], [[1, r], [r, 1]])", "-1 < r < 1"),
        (POWER, "theta > 0"),
        ("x ~ density((t + 1)*x^t, 0 < x < 1)", "t > -1"),
        ("x ~ density((1 + t*x)/2, -1 < x < 1)", "-1 <= t <= 1"),
        ("x ~ density((1 + t*cos(x))/(2*pi), 0 < x < 2*pi)", "-1 <= t <= 1"),
        ("x ~ density(p*exp(-x) + (1 - p)*2*exp(-2*x), x > 0)", "0 <= p <= 2"),
        ("x ~ density(1/(b - a), a < x < b)", "a < b"),
        ("x ~ density(1/(2*t), |x| <= t)", "t > 0"),
        ("x ~ density(exp(-abs(x - m))/2)", ""),
        ("x, y ~ density(a*b*exp(-a*x - b*y), x, y > 0)", "a > 0; b > 0"),
        ("x ~ pmf((1 - t)^x*t, x >= 0)", "0 < t <= 1"),
        ("x ~ pmf(-t^x/(x*log(1 - t)), x >= 1)", "0 < t < 1"),
        ("x ~ pmf(binomial(n, x)*p^x*(1 - p)^(n - x), 0 <= x <= n); known n", "n >= 0; 0 <= p <= 1"),
    ],
)
def test_ranges(model, expected):
    assert ranges(model) == expected


def test_only_an_undeclared_range_is_reported_as_inferred():
    assert read_model(POWER).inferred == ("theta",)
    assert read_model(POWER + "; theta > 1").inferred == ()


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("[0.1, -2e-3, 7]", "1/10 -1/500 7"),
        ("[1/3, −.5, +2.]", "1/3 -1/2 2"),
        ("[1 -2]", "1 -2"),
        ("[1.2\n-3.4\n-5]", "6/5 -17/5 -5"),
        ("[1,2,3, 4,5,6]", "1 2 3 4 5 6"),
        ("2.5", "5/2"),
    ],
)
def test_data_are_exact(written, values):
    problem = read_model(f"x ~ Normal(mu, 1); x = {written}")
    assert list(problem.values["x"]) == list(map(Fraction, values.split()))
    assert problem.values["N"] == len(values.split())


@pytest.mark.parametrize(
    "samples",
    [
        "x[i] ~ Exp(r) for i in 1..m; y[j] ~ Poisson(r) for j in 1..n",
        "x[i] ~ Exp(r) for i in 1..m; y[i] ~ Poisson(r) for i in 1..n",
        "x[n] ~ Exp(r) for n in 1..m; y[j] ~ Poisson(r) for j in 1..n",
        "x[i] ~ Exp(s[i]); s[i] = r for i in 1..m; y[j] ~ Poisson(r) for j in 1..n",
        "x_1, ..., x_m ~ Exp(r); y_1, ..., y_n ~ Poisson(r)",
    ],
)
def test_two_samples_have_two_sizes(samples):
    problem = read_model(samples + "; x = [1, 2]; y = [0, 1, 2]")
    assert [spell(problem.variables[sample.index.text].range.high) for sample in problem.samples] == ["m", "n"]
    assert [sample.size.text for sample in problem.samples] == ["m", "n"]
    assert (problem.values["m"], problem.values["n"], problem.parameters) == (2, 3, (Name("r"),))


def test_a_chain_is_conditioned_on_its_start():
    problem = read_model("x[t] ~ Normal(a*x[t-1] + b*x[t-2], 1)")
    assert problem.samples[0].first == 3
    assert [spell(problem.variables[text].range.low) for text in "Nt"] == ["3", "3"]


def test_only_a_function_of_parameters_is_estimated():
    problem = read_model("y[i] ~ Poisson(mu[i]); mu[i] = r*t[i]; tau = exp(-r)")
    assert {name.text: spell(body) for name, body in problem.derived.items()} == {"tau": "exp(-r)"}


@pytest.mark.parametrize(
    ("model", "goals"),
    [
        (NORMAL, "mle"),
        (COIN, "posterior"),
        (COIN + "; derive MLE and map, mmse, evidence", "mle map mmse evidence"),
        ("z[0] ~ N(0, 1); z[t] ~ N(z[t-1], 1); y[t] ~ N(z[t], 1); latent z", "filter"),
        ("c[n] ~ Discrete(-1: 0.3, 1: 0.7); x[n] ~ Normal(c[n]*m, 1); classify x = 0.1", "classify"),
    ],
)
def test_goals(model, goals):
    assert read_model(model).goals == tuple(goals.split())


def test_shapes_are_inferred():
    model = "y[i] ~ MVN(A*x[i] + b, v*I); x = [[1, 2, 3]]; y = [[1, 2]]"
    problem = read_model(model)
    sizes = {
        text: [problem.values[spell(size)] for size in v.shape] for text, v in problem.variables.items() if v.shape
    }
    assert sizes == {"y": [2], "A": [2, 3], "x": [3], "b": [2]}


def test_our_symbols_give_way():
    sample = read_model("x ~ Binomial(n, p)").samples[0]
    assert (sample.index.text, sample.size.text) == ("i", "N")
    sample = read_model("N ~ Poisson(r); N = [1, 2]").samples[0]
    assert (sample.index.text, sample.size.text) == ("i", "n")
    sample = read_model("x ~ Poisson(r); N = 3", notation=Notation("n", "i")).samples[0]
    assert (sample.index.text, sample.size.text) == ("i", "n")


@pytest.mark.parametrize(
    ("model", "warnings"),
    [
        (NORMAL, ""),
        (LINE, ""),
        ("x ~ Normal(mu, sigma)", "variance"),
        ("x ~ LogNormal(mu, sd)", "variance"),
        ("x ~ Normal(mu, sd=sigma)", ""),
        ("x ~ Normal(mu, v); mu ~ Normal(0, 1)", "no_prior"),
        ("x ~ Gamma(shape, scale)", "keyword"),
        ("x ~ Gamma(shape, scale=scale)", ""),
        ("x ~ Normal(pi, 1)", "pi"),
        ("x ~ Bernoulli(theta); thetta ~ Beta(a, b)", "sample_or_prior"),
        ("y ~ Normal(a + b*x, 1)", "covariate"),
        ("y[i] ~ Normal(wx[i] + b, 1)", "product"),
        ("x ~ Normal(mu, Sigma)", "scalar"),
        ("x[i] ~ Normal(mu, se[i])", "variance"),
        ("x ~ Exponential(mean)", "keyword"),
        ("y_i ~ Normal(a + bx_i, 1)", "product"),
    ],
)
def test_warnings(model, warnings):
    assert [warning.key for warning in read_model(model).warnings] == [f"warning.{key}" for key in warnings.split()]
