"""Names as the reader spells them, and what their decorations conventionally mean."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..formula import tree as t
from ..formula.tree import Formula, Name

CONSTANT = Name("const")
LIKELIHOODS = ("L", "cal:L", "Lik", "lik")
LOG_LIKELIHOODS = ("ell", "l", "LL", "cal:l", "loglik")
_ESTIMATE = re.compile(r"^(?:hat|star):|[_,]\^?(?:mle?|map|ols|ls|opt)(?=,|$)", re.I)
_MAXIMUM_LIKELIHOOD = re.compile(r"[_,]\^?mle?(?=,|$)", re.I)


def letter(name: Name) -> str:
    """`mu` for `hat:mu_0`."""
    return name.text.partition("_")[0].rpartition(":")[2]


def name_of(formula: Formula) -> Name | None:
    """The name in `x`, `x_i`, `f(x)` or `σ²`."""
    match formula:
        case Name():
            return formula
        case t.Index(inner) | t.Apply(inner) | t.Pow(inner, t.Number(value=2)):
            return name_of(inner)
    return None


def estimated(name: Name) -> Name:
    """The parameter of which a hat, a star or a label such as MLE marks the estimate."""
    text = _ESTIMATE.sub("", name.text)
    return name if text == name.text else Name(text if "_" in text else text.replace(",", "_", 1), name.bold)


def is_estimate(name: Name) -> bool:
    return estimated(name) is not name


def is_maximum_likelihood(name: Name) -> bool:
    return bool(_MAXIMUM_LIKELIHOOD.search(name.text))


def renamed(formula: Formula, change: Callable[[Name], Formula]) -> Formula:
    return change(formula) if isinstance(formula, Name) else formula.map(lambda child: renamed(child, change))


def without_hats(formula: Formula) -> Formula:
    return renamed(formula, estimated)


def is_probability(call: t.Apply) -> bool:
    """Whether the letter names a different function for each list of arguments, as `p` does."""
    name = name_of(call.function)
    if name is None or letter(name) in ("p", "P", "Pr", "q", "pi", "Prob"):
        return True
    return letter(name) in ("f", "g", "h") and bool(call.given)


def is_likelihood(formula: Formula) -> bool:
    """Whether it is a likelihood or its logarithm, from which authors drop constants without a word."""
    if isinstance(formula, t.Neg) or (isinstance(formula, t.Call) and formula.function == "log"):
        return is_likelihood(next(formula.children()))
    name = name_of(formula)
    return name is not None and name.text.partition("_")[0] in (*LIKELIHOODS, *LOG_LIKELIHOODS, "J", "Q")


def size(formula: Formula) -> int:
    return sum(1 for _ in formula.walk())


def is_numeric(formula: Formula) -> bool:
    return not t.free_names(formula)
