"""Bounds, peaks and roots."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, stats

from symest.formula.context import POSITIVE, REALS, Context
from symest.formula.tree import Name, call, chain, number
from symest.numerics.ascent import ascend
from symest.numerics.enclosures import Enclosure, enclose
from symest.numerics.floats import on_arrays
from symest.numerics.objective import Objective
from symest.numerics.roots import root
from symest.numerics.search import search

x, y = Name("x"), Name("y")
UNARY = [
    "exp",
    "abs",
    "sign",
    "floor",
    "ceil",
    "sin",
    "cos",
    "tan",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "erf",
    "Phi",
    "sigmoid",
]
FORMULAS = [call(name, x * (1 - x) / 2) for name in UNARY]
FORMULAS += [call("log", call(name, x**2 + x + 1)) for name in ("gamma", "factorial", "sqrt", "abs")]
FORMULAS += [
    1 / (x - 1),
    x**3 - x**-2,
    call("max", x, x**2),
    call("min", x, 1 - x),
    number(2) ** x,
    call("log", 1 + call("exp", x)),
]
FORMULAS += [x * call("indicator", chain(0, "<", x, "<=", 2)), call("log", call("binomial", x**2 + 3, number(2)))]


@pytest.mark.parametrize("formula", FORMULAS)
def test_values_and_slopes_lie_within_their_bounds(formula):
    random = np.random.default_rng(1)
    low = random.uniform(-4, 4, 300)
    high = low + 10 ** random.uniform(-3, 0.5, 300)
    found = enclose(formula, Context(), {"x": Enclosure.variable(low, high)})
    points = np.linspace(low, high, 20)
    values = on_arrays(formula, Context(), {"x": points})
    for seen, bounds in ((values, found.value), (np.diff(values, axis=0) / np.diff(points, axis=0), found.slope)):
        slack = 1e-8 * (1 + abs(seen))
        assert ((bounds.low <= seen + slack) & (seen - slack <= bounds.high)).all()
        assert np.median(bounds.high - bounds.low) < 3


def test_a_narrow_peak_far_from_a_wide_one():
    spike = 3 * call("exp", -((number(10**5) * x - 123456789) ** 2))
    found = search(Objective.of(1 / (1 + x**2) + spike, Context(), {x: REALS}))
    assert found.peaks[0] == pytest.approx([1234.56789], rel=1e-10)


def test_a_peak_and_its_curvature():
    log = 30 * call("log", y) - y * (4 + 5 * (x - number(Fraction(7, 2))) ** 2)
    objective = Objective.of(log, Context(), {x: REALS, y: POSITIVE})
    (peak,) = search(objective).peaks
    assert peak == pytest.approx([3.5, 7.5], rel=1e-8)
    assert objective.derivatives(peak)[1] == pytest.approx(np.diag([-75, -30 / 7.5**2]), rel=1e-6, abs=1e-6)


def test_a_vector_within_bounds():
    objective = Objective(lambda points: -optimize.rosen(points.T), [-2] * 4, [0.8] * 4)
    right = optimize.minimize(optimize.rosen, [0.5] * 4, jac=optimize.rosen_der, bounds=[(-2, 0.8)] * 4, tol=1e-14)
    ascent = ascend(objective, np.full(4, 0.5))
    assert ascent.at_peak and ascent.end == pytest.approx(right.x, abs=1e-6)


def test_roots_at_every_scale():
    assert root(lambda z: stats.norm.cdf(z) - 0.025) == pytest.approx(stats.norm.ppf(0.025), rel=1e-14)
    assert root(lambda z: math.log(z) + 600, 0) == pytest.approx(math.exp(-600), rel=1e-12)
