"""The functions that authors call by name and need not define."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...formula import tree as t
from ...formula.tree import Formula


def _arcsine(x: Formula) -> Formula:
    """By the half angle, which has a value at ±1 too."""
    return 2 * t.call("arctan", x / (1 + t.call("sqrt", 1 - x**2)))


_FORMULAS: dict[str, Callable[[Formula], Formula]] = {
    "Phi": partial(t.call, "Phi"),
    "inverse:Phi probit": partial(t.call, "Phi_inverse"),
    "erfc": lambda x: 1 - t.call("erf", x),
    "inverse:erf": lambda x: t.call("Phi_inverse", (x + 1) / 2) / t.call("sqrt", 2),
    "psi Psi digamma": partial(t.call, "digamma"),
    "prime:psi trigamma": partial(t.call, "trigamma"),
    "lgamma": lambda x: t.call("log", t.call("gamma", x)),
    "logit inverse:sigmoid": lambda p: t.call("log", p / (1 - p)),
    "sigma logistic inverse:logit": partial(t.call, "sigmoid"),
    "softplus": lambda x: t.call("log", 1 + t.call("exp", x)),
    "ReLU relu": lambda x: t.call("max", x, 0),
    "sec": lambda x: 1 / t.call("cos", x),
    "csc": lambda x: 1 / t.call("sin", x),
    "cot": lambda x: t.call("cos", x) / t.call("sin", x),
    "sech": lambda x: 1 / t.call("cosh", x),
    "arcsin inverse:sin": _arcsine,
    "arccos inverse:cos": lambda x: t.PI / 2 - _arcsine(x),
    "inverse:tan": partial(t.call, "arctan"),
    "artanh inverse:tanh": lambda x: t.call("log", (1 + x) / (1 - x)) / 2,
}
USUAL = {name: formula for names, formula in _FORMULAS.items() for name in names.split()}
