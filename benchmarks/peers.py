"""The same problems for symest, for SymPy in expert hands, and for Maxima. The peers give only the final answer.

Run as `peers.py WHO WORK`, it prints the processor seconds of each problem as a JSON list. Each has a process to
itself, forked once the imports are done, so that none gains from what another left in a cache.
"""

import json
import multiprocessing
import re
import subprocess
import sys
import time

import sympy
from sympy import IndexedBase, Sum, exp, factorial, gamma, log, oo, pi, sqrt, symbols

t, a, b, v, S, Q, F = symbols("t a b v S Q F", positive=True)
m, c = symbols("m c", real=True)
N, n = symbols("N n", integer=True, positive=True)
x, y = IndexedBase("x", positive=True)[n], IndexedBase("y", real=True)[n]


def bell(deviation, variance):
    return exp(-(deviation**2) / (2 * variance)) / sqrt(2 * pi * variance)


# The model, one observation's density, and the parameters.
ESTIMATES = [
    ("x ~ Bernoulli(t)", t**x * (1 - t) ** (1 - x), [t]),
    ("x ~ Poisson(t)", exp(-t) * t**x / factorial(x), [t]),
    ("x ~ Geometric(t)", t * (1 - t) ** x, [t]),
    ("x ~ Exponential(t)", t * exp(-t * x), [t]),
    ("x ~ Rayleigh(t)", x * exp(-(x**2) / (2 * t**2)) / t**2, [t]),
    ("x ~ Pareto(1, t)", t / x ** (t + 1), [t]),
    ("y ~ Normal(m, v); known v", bell(y - m, v), [m]),
    ("y ~ Normal(m, v)", bell(y - m, v), [m, v]),
    ("x ~ LogNormal(m, v)", bell(log(x) - m, v) / x, [m, v]),
    ("x ~ InverseGaussian(t, v)", bell((x - t) / t, x / v) / x, [t, v]),
    ("y[n] ~ Normal(m*x[n] + c, v); known v", bell(y - m * x - c, v), [m, c]),
]
# The model, and the integral of likelihood times prior, which the expert has put in the sufficient statistics:
# S is the sum, Q the sum of squares, and F = N - S.
EVIDENCE = [
    ("x ~ Bernoulli(t); t ~ Beta(a, b)", t ** (a + S - 1) * (1 - t) ** (b + F - 1) / sympy.beta(a, b), (t, 0, 1)),
    ("x ~ Poisson(t); t ~ Gamma(a, b)", t ** (a + S - 1) * exp(-(b + N) * t) * b**a / gamma(a), (t, 0, oo)),
    (
        "y ~ Normal(m, v); known v; m ~ Normal(c, a)",
        exp(-(N * m**2 - 2 * S * m + Q) / (2 * v)) * bell(m - c, a),
        (m, -oo, oo),
    ),
]
WORK = {"estimates": ESTIMATES, "evidence": EVIDENCE}
# Solved first, off the clock, so that neither side is charged for what it imports on first use.
WARM_UP = [
    ("x ~ Gamma(2, t)", t**2 * x * exp(-t * x), [t]),
    ("x ~ Gamma(2, t); t ~ Exponential(1)", t**a * exp(-t), (t, 0, oo)),
]


def log_of(density):
    return sympy.expand_log(log(density), force=True)


def by_symest(model, expression, over):
    """With every step, its check, and the Markdown. With a prior, that is the posterior and its summaries too."""
    import symest

    derivation = symest.derive(model)
    assert all(result.status == "closed" for result in derivation.values()), model
    derivation.to_markdown()


def by_sympy(model, expression, over):
    """The expert goes straight to Meijer's G-functions, and asks for no conditions of convergence."""
    if isinstance(over, tuple):
        assert not sympy.simplify(sympy.integrate(expression, over, meijerg=True, conds="none")).has(sympy.Integral)
    else:
        total = Sum(log_of(expression), (n, 1, N))
        scores = [sympy.factor_terms(total.diff(parameter).expand()).doit() for parameter in over]
        assert sympy.solve(scores, over, dict=True), model


def by_maxima(model, expression, over):
    """The seconds by Maxima's own clock. It stops to ask whether exponents are integers, and is told no."""

    def text(expression):
        return str(expression).replace("**", "^").replace("pi", "%pi").replace("oo", "inf")

    def command(expression, over):
        if isinstance(over, tuple):
            return f"integrate({text(expression)}, {', '.join(map(text, over))})"
        scores = ", ".join(f"sum(expand(diff({text(log_of(expression))}, {p})), n, 1, N)" for p in over)
        return f"solve(ev([{scores}], simp), {over})"

    lines = ["declare(sum, linear)", "assume(a > 0, b > 0, v > 0, S > 0, Q > 0, F > 0, N > 0)"]
    lines += [command(*problem[1:]) for problem in WARM_UP]
    # Its clock ticks in hundredths of a second, which is longer than most of these take.
    lines += ["start: elapsed_run_time()", f"thru 20 do {command(expression, over)}"]
    script = "$ ".join([*lines, 'print("seconds", (elapsed_run_time() - start)/20)']) + "$"
    arguments = ["maxima", "--very-quiet", f"--batch-string={script}"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as maxima:
        maxima.stdin.write("no;\n" * 500)
        maxima.stdin.flush()
        output = maxima.stdout.read(200_000)  # left without an answer, it asks for ever
        maxima.kill()
    seconds = re.search(r"^seconds (\S+)", output, re.MULTILINE)
    return float(seconds[1]) if seconds else float("nan")


def timed(solve, problem):
    start = time.process_time()
    solve(*problem)
    return time.process_time() - start


def seconds_of_each(who, problems):
    if who == "maxima":
        return [by_maxima(*problem) for problem in problems]
    solve = {"symest": by_symest, "sympy": by_sympy}[who]
    for problem in WARM_UP:
        solve(*problem)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        return [pool.apply(timed, (solve, problem)) for problem in problems]


if __name__ == "__main__":
    print(json.dumps(seconds_of_each(sys.argv[1], WORK[sys.argv[2]])))
