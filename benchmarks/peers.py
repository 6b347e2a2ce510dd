"""The same problems for symest, for SymPy in expert hands, and for Maxima. The peers give only the final answer.

Run as `peers.py WHO WORK`, it prints the seconds that the work takes in a fresh process, imports aside.
"""

import re
import subprocess
import sys
import time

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


# Solved first, off the clock, so that neither side is charged for what it imports on first use.
WARM_UP = {
    "estimates": [("x ~ NegativeBinomial(3, a)", x * log(1 - a) + 3 * log(a), [a])],
    "evidence": [("x ~ Gamma(2, v); v ~ Exponential(a)", v ** (2 * N) * exp(-(a + Q) * v), (v, 0, oo))],
}
WORK = {"estimates": ESTIMATES, "evidence": EVIDENCE}


def by_symest(work, problems):
    """With every step, its check, and the Markdown."""
    import symest

    for model, _, _ in problems:
        derivation = symest.derive(model + "; derive evidence" * (work == "evidence"))
        assert all(result.status == "closed" for result in derivation.values()), model
        derivation.to_markdown()


def by_sympy(work, problems):
    for model, expression, over in problems:
        if work == "evidence":
            sympy.integrate(expression, over)
        else:
            scores = [sympy.factor_terms(sympy.expand(Sum(expression.diff(p), (n, 1, N)))).doit() for p in over]
            assert sympy.solve(scores, over, dict=True), model


def by_maxima(work, problems):
    """The seconds by Maxima's own clock. It stops to ask whether exponents are integers, and is told no."""

    def text(expression):
        return str(expression).replace("**", "^").replace("pi", "%pi").replace("oo", "inf")

    lines = ["declare(sum, linear)", "assume(a > 0, b > 0, v > 0, S > 0, Q > 0, F > 0, N > 0)"]
    lines += ["start: elapsed_real_time()"]
    for _, expression, over in problems:
        if work == "evidence":
            lines.append(f"integrate({text(expression)}, {', '.join(map(text, over))})")
        else:
            scores = ", ".join(f"sum(expand(diff({text(expression)}, {p})), n, 1, N)" for p in over)
            lines.append(f"solve(ev([{scores}], simp), {over})")
    script = "$ ".join([*lines, 'print("seconds", elapsed_real_time() - start)']) + "$"
    command = ["maxima", "--very-quiet", f"--batch-string={script}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as maxima:
        maxima.stdin.write("no;\n" * 50)
        maxima.stdin.flush()
        output = maxima.stdout.read(50_000)  # left without an answer, it asks for ever
        maxima.kill()
    seconds = re.search(r"^seconds (\S+)", output, re.MULTILINE)
    return float(seconds[1]) if seconds else float("nan")


if __name__ == "__main__":
    who, work = sys.argv[1:]
    if who == "maxima":
        print(by_maxima(work, WORK[work]))
    else:
        solve = {"symest": by_symest, "sympy": by_sympy}[who]
        solve(work, WARM_UP[work])
        start = time.perf_counter()
        solve(work, WORK[work])
        print(time.perf_counter() - start)
