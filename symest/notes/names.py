"""Names as the reader spells them, and what their decorations conventionally mean."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from ..formula import tree as t
from ..formula.tree import Formula, Name

CONSTANT = Name("const")
UNKNOWN_SIZE = Name("#i")  # the end of a sum that does not show its range
LIKELIHOODS = ("L", "cal:L", "Lik", "lik")
LOG_LIKELIHOODS = ("ell", "l", "LL", "cal:l", "loglik")
_ESTIMATE = re.compile(r"^(?:hat|star):|[_,]\^?(?:mle?|map|ols|ls|opt|ridge|mom?|mm)(?=,|$)", re.I)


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
    text = _unmarked(name.text)
    return name if text == name.text else Name(text, name.bold)


@lru_cache(maxsize=4096)
def _unmarked(text: str) -> str:
    bare = _ESTIMATE.sub("", text)
    return bare if bare == text or "_" in bare else bare.replace(",", "_", 1)


def is_estimate(name: Name) -> bool:
    return estimated(name) is not name


def renamed(formula: Formula, change: Callable[[Name], Formula]) -> Formula:
    return change(formula) if isinstance(formula, Name) else formula.map(lambda child: renamed(child, change))


def without_hats(formula: Formula) -> Formula:
    return renamed(formula, estimated)


def is_probability(call: t.Apply) -> bool:
    """Whether the letter names a different function for each list of arguments, as `p` does."""
    name = name_of(call.function)
    if name is None or letter(name) in ("p", "P", "Pr", "q", "pi", "Prob"):
        return True
    return letter(name) in ("f", "g", "h", "r") and bool(call.given)


def is_likelihood(formula: Formula) -> bool:
    """Whether it is a likelihood or its logarithm, from which authors drop constants without a word."""
    if isinstance(formula, t.Neg) or (isinstance(formula, t.Call) and formula.function == "log"):
        return is_likelihood(formula.children()[0])
    name = name_of(formula)
    return name is not None and name.text.partition("_")[0] in (*LIKELIHOODS, *LOG_LIKELIHOODS, "J", "Q")


def integrated(body: Formula, variables: tuple[Formula, ...]) -> Formula:
    for variable in variables:
        body = t.Integral(body, variable) if isinstance(variable, Name) else body
    return body


def size(formula: Formula) -> int:
    if "_size" not in formula.__dict__:
        formula.__dict__["_size"] = 1 + sum(map(size, formula.children()))
    return int(formula.__dict__["_size"])


def contains(formula: Formula, *kinds: type) -> bool:
    return not set(map(type, formula.walk())).isdisjoint(kinds)


def letters(formula: Formula) -> tuple[Name, ...]:
    """The free names, in the order written."""
    free = t.free_names(formula)
    return tuple(dict.fromkeys(n for n in formula.walk() if isinstance(n, Name) and n.text in free and n != CONSTANT))


def is_numeric(formula: Formula) -> bool:
    return not t.free_names(formula)
