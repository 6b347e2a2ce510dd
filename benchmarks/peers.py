"""The same problems for symest, for SymPy in expert hands, and for Maxima. The peers give only the final answer.

Run as `peers.py WHO WORK`, it prints the seconds that the work takes in a fresh process, imports aside.
"""

import contextlib
import pkgutil
import sys
import time
from importlib import import_module

import sympy
from sympy import IndexedBase, Sum, exp, log, oo, pi, symbols

t, a, b, v, S, Q, F = symbols("t a b v S Q F", positive=True)
m, c = symbols("m c", real=True)
N, n = symbols("N n", integer=True, positive=True)
x, y = IndexedBase("x", positive=True)[n], IndexedBase("y", real=True)[n]


def normal(value, mean, variance):
    return -log(2 * pi * variance) / 2 - (value - mean) ** 2 / (2 * variance)


# The model, one observation's log-density, and the parameters.
ESTIMATES = [
    ("x ~ Bernoulli(t)", x * log(t) + (1 - x) * log(1 - t), [t]),
    ("x ~ Binomial(10, t)", x * log(t) + (10 - x) * log(1 - t), [t]),
    ("x ~ Geometric(t)", x * log(1 - t) + log(t), [t]),
    ("x ~ Poisson(t)", x * log(t) - t, [t]),
    ("x ~ Exponential(t)", log(t) - t * x, [t]),
    ("x ~ Rayleigh(t)", log(x) - 2 * log(t) - x**2 / (2 * t**2), [t]),
    ("x ~ density(t*x^(t-1), 0 < x < 1); t > 0", log(t) + (t - 1) * log(x), [t]),
    ("y ~ Normal(m, 1)", normal(y, m, 1), [m]),
    ("y ~ Normal(m, v)", normal(y, m, v), [m, v]),
    ("x ~ LogNormal(m, v)", normal(log(x), m, v) - log(x), [m, v]),
    ("x ~ InverseGaussian(a, t)", log(t) / 2 - t * (x - a) ** 2 / (2 * a**2 * x), [a, t]),
    ("y[n] ~ Normal(m*x[n] + c, v)", normal(y, m * x + c, v), [c, m, v]),
]
# The model, and the integral of likelihood times prior in the sufficient statistics (F = N - S), constants aside.
EVIDENCE = [
    ("x ~ Bernoulli(t); t ~ Beta(a, b)", t ** (a + S - 1) * (1 - t) ** (b + F - 1), (t, 0, 1)),
    ("x ~ Geometric(t); t ~ Beta(a, b)", t ** (a + N - 1) * (1 - t) ** (b + S - 1), (t, 0, 1)),
    ("x ~ Poisson(t); t ~ Gamma(a, b)", t ** (a + S - 1) * exp(-(b + N) * t), (t, 0, oo)),
    ("x ~ Exponential(t); t ~ Gamma(a, b)", t ** (a + N - 1) * exp(-(b + S) * t), (t, 0, oo)),
    ("x ~ Normal(0, t); t ~ InverseGamma(a, b)", t ** (-a - N / 2 - 1) * exp(-(b + Q / 2) / t), (t, 0, oo)),
    (
        "x ~ Normal(m, v); known v; m ~ Normal(c, b)",
        exp(-(Q - 2 * m * S + N * m**2) / (2 * v) - (m - c) ** 2 / (2 * b)),
        (m, -oo, oo),
    ),
]


def by_symest(work):
    import symest

    models = [row[0] for row in ESTIMATES] if work == "estimates" else [f"{row[0]}; derive evidence" for row in EVIDENCE]
    for model in models:
        derivation = symest.derive(model)
        assert all(result.status == "closed" for result in derivation.values()), model
        derivation.to_markdown()


def by_sympy(work):
    for _, integrand, limits in EVIDENCE if work == "evidence" else []:
        sympy.integrate(integrand, limits)
    for model, density, parameters in ESTIMATES if work == "estimates" else []:
        scores = [sympy.factor_terms(sympy.expand(Sum(density.diff(p), (n, 1, N)))).doit() for p in parameters]
        assert sympy.solve(scores, parameters, dict=True), model


def maxima_script(work):
    def text(expression):
        return str(expression).replace("**", "^").replace("pi", "%pi").replace("oo", "inf")

    lines = ["declare(sum, linear)", "assume(a > 0, b > 0, v > 0, S > 0, Q > 0, F > 0, N > 0)"]
    lines += ["declare([a, b], noninteger)"]
    for _, integrand, limits in EVIDENCE if work == "evidence" else []:
        lines.append(f"integrate({text(integrand)}, {', '.join(map(text, limits))})")
    for _, density, parameters in ESTIMATES if work == "estimates" else []:
        scores = ", ".join(f"sum(expand(diff({text(density)}, {p})), n, 1, N)" for p in parameters)
        lines.append(f"solve(ev([{scores}], simp), {parameters})")
    return "$ ".join(lines) + "$"


if __name__ == "__main__":
    who, work = sys.argv[1:]
    if who == "symest":
        for package in ("symest.algebra", "symest.methods", "symest.model"):
            for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
                with contextlib.suppress(ImportError):
                    import_module(module.name)
        import_module("symest.api")
    start = time.perf_counter()
    {"symest": by_symest, "sympy": by_sympy}[who](work)
    print(time.perf_counter() - start)
