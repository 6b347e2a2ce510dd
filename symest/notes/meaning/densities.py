"""Named distributions: their densities, in each common parametrisation, and the ranges that they imply."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from ...errors import ModelError
from ...formula import tree as t
from ...formula.context import POSITIVE, Range, integers
from ...formula.tree import Formula, Name
from ...model.distributions import distribution
from ...model.families import FAMILIES, find_family
from ..names import estimated, is_numeric, letter, name_of

# Authors agree on these, up to the parametrisations that the families list.
SETTLED = (
    *("Normal", "MultivariateNormal", "LogNormal", "Beta", "Gamma", "Exponential", "ChiSquared", "Dirichlet"),
    *("Bernoulli", "Binomial", "Poisson", "Multinomial"),
)
UNIT, BINARY = Range(t.number(0), t.number(1)), Range(values=(t.number(0), t.number(1)))
_SUPPORTS = {"Bernoulli": BINARY, "Beta": UNIT, "Poisson": integers(0), "Geometric": integers(0)}
_SUPPORTS |= dict.fromkeys(("Exponential", "Gamma", "ChiSquared", "LogNormal"), POSITIVE)
_ENTRY = Name("j'")
Average = Callable[[Formula], Formula]


def family(formula: Formula) -> str | None:
    """The family that `N(x; μ, σ²)` or `Beta(a, b)` names."""
    function = formula.function if isinstance(formula, t.Apply) else None
    return _family(function) if isinstance(function, Name) else None


@lru_cache(maxsize=1024)
def _family(function: Name) -> str | None:
    word = re.sub(r"^d(?=norm|beta|gamma|binom|pois|exp|unif)", "", text := letter(function))  # as R names them
    if len(word) == 1 and word not in "NU" or text in ("beta", "gamma") or re.search(r"_[A-Z]", function.text):
        return None
    if found := find_family(word):
        return found.name
    named = [name for name in (*FAMILIES, "Multinomial") if len(word) > 2 and name.lower().startswith(word.lower())]
    return "Multinomial" if "Multinomial" in named else named[0] if len(named) == 1 else None


def parts(call: t.Apply) -> tuple[Formula | None, tuple[Formula, ...]]:
    """The variate, if one is written, and the arguments."""
    if call.given and len(call.arguments) == 1:
        return call.arguments[0], call.given
    name = family(call)
    if name in FAMILIES and not call.given and len(call.arguments) == len(FAMILIES[name].arguments) + 1:
        return call.arguments[0], call.arguments[1:]
    return None, call.arguments + call.given


def formulas(name: str, x: Formula, arguments: Sequence[Formula], size: Formula, vector: bool) -> Iterator[Formula]:
    """The density at `x`. `size` is the number of categories, for the families that have them."""
    if name == "Multinomial":
        if len(arguments) == 2 and isinstance(x, Name) and isinstance(arguments[1], Name):
            cell = arguments[1][_ENTRY] ** x[_ENTRY] / t.call("factorial", x[_ENTRY])
            yield t.call("factorial", arguments[0]) * t.Fold("prod", cell, _ENTRY, t.number(1), size)
        return
    found = FAMILIES["MultivariateNormal" if name == "Normal" and vector else name]
    arguments = [argument.sides[-1] if isinstance(argument, t.Relation) else argument for argument in arguments]
    if len(arguments) != len(found.arguments) or not found.density or not arguments:
        return
    if name in ("Dirichlet", "Categorical") and not all(isinstance(part, Name) for part in (x, *arguments)):
        return
    size = t.call("rank", arguments[-1]) if found.name == "MultivariateNormal" else size
    orders = [arguments, arguments[::-1]] if name in ("Binomial", "Pareto", "Weibull") else [arguments]
    for order in orders:
        for form in found.forms:
            with suppress(ModelError):  # arguments that the family cannot have
                law = distribution(found.name, x, dimension=size, entry=_ENTRY, **dict(zip(form, order)))
                yield from filter(None, [law.density])
    if name == "Geometric":
        yield (1 - arguments[0]) ** (x - 1) * arguments[0]


def average(density: Formula, variate: Name, support: Range) -> Average:
    """What takes a function of `variate` to its mean."""
    over: Callable[..., Formula] = partial(t.Fold, "sum") if support.integer else t.Integral
    return lambda body: over(t.Mul((body, density)), variate, support.low or -t.INFINITY, support.high or t.INFINITY)


def averages(law: t.Apply, variate: Name) -> Iterator[Average]:
    """For each parametrisation of a law."""
    name, arguments = family(law) or "", law.arguments + law.given
    own = {"Uniform": Range(arguments[0], arguments[-1]), "Binomial": integers(0, arguments[0]), "Normal": Range()}
    if support := (_SUPPORTS | own | {"Bernoulli": integers(0, 1), "Geometric": None}).get(name):
        yield from (average(one, variate, support) for one in formulas(name, variate, arguments, variate, False))


def stated_ranges(left: Formula, law: Formula) -> dict[str, Range]:
    """What `x ~ Bernoulli(p)` says of x and p."""
    name = family(law)
    if name is None or not isinstance(law, t.Apply):
        return {}
    variate, arguments = parts(law)
    found: list[tuple[Formula, Range]] = []
    if name in ("Bernoulli", "Binomial", "Geometric", "NegativeBinomial") and arguments:
        found.append((arguments[-1], UNIT))
    if name == "Binomial" and len(arguments) == 2:
        found.append((arguments[0], integers(2)))
    if support := _SUPPORTS.get(name):
        subject = variate or (left.arguments[0] if isinstance(left, t.Apply) else left)
        found += [(part, support) for part in getattr(subject, "items", [subject])]
    plain = [(name_of(part), allowed) for part, allowed in found if isinstance(part, Name | t.Index)]
    return {estimated(part).text: allowed for part, allowed in plain if part and not is_numeric(part)}
