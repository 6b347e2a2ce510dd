"""Named distributions: their densities, in each common parametrisation, and the ranges that they imply."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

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
_ENTRY = Name("j'")


def family(formula: Formula) -> str | None:
    """The family that `N(x; μ, σ²)` or `Beta(a, b)` names."""
    if (
        not isinstance(formula, t.Apply)
        or not isinstance(formula.function, Name)
        or re.search(r"_[A-Z]", formula.function.text)
    ):
        return None
    word = letter(formula.function)
    if len(word) == 1 and word not in "NU" or word == "beta" or word == "gamma":
        return None
    if found := find_family(word):
        return found.name
    named = [name for name in (*FAMILIES, "Multinomial") if len(word) > 2 and name.lower().startswith(word.lower())]
    return "Multinomial" if "Multinomial" in named else named[0] if len(named) == 1 else None


def parts(call: t.Apply) -> tuple[Formula | None, tuple[Formula, ...]]:
    """The variate, if one is written, and the arguments."""
    if call.given and len(call.arguments) == 1:
        return call.arguments[0], call.given
    return None, call.arguments + call.given


def formulas(
    name: str, variate: Formula, arguments: Sequence[Formula], size: Formula, vector: bool
) -> Iterator[Formula]:
    """`size` is the number of categories, for the families that have them."""
    if name == "Multinomial":
        if len(arguments) == 2 and isinstance(variate, Name) and isinstance(arguments[1], Name):
            cell = arguments[1][_ENTRY] ** variate[_ENTRY] / t.call("factorial", variate[_ENTRY])
            yield t.call("factorial", arguments[0]) * t.Fold("prod", cell, _ENTRY, t.number(1), size)
        return
    found = FAMILIES["MultivariateNormal" if name == "Normal" and vector else name]
    arguments = [argument.sides[-1] if isinstance(argument, t.Relation) else argument for argument in arguments]
    if len(arguments) != len(found.arguments) or not found.density or not arguments:
        return
    if name in ("Dirichlet", "Categorical") and not all(isinstance(part, Name) for part in (variate, *arguments)):
        return
    size = t.call("rank", arguments[-1]) if found.name == "MultivariateNormal" else size
    orders = [arguments, arguments[::-1]] if name in ("Binomial", "Pareto", "Weibull") else [arguments]
    for order in orders:
        for form in found.forms:
            with suppress(ModelError):  # arguments that the family cannot have
                law = distribution(found.name, variate, dimension=size, entry=_ENTRY, **dict(zip(form, order)))
                yield from filter(None, [law.density])
    if name == "Geometric":
        yield (1 - arguments[0]) ** (variate - 1) * arguments[0]


def averages(law: t.Apply, variate: Name) -> Iterator[Callable[[Formula], Formula]]:
    """For each parametrisation of a law, what takes a function of `variate` to its mean."""
    name, arguments = family(law) or "", law.arguments + law.given
    ends: dict[str, tuple[Formula, ...]] = {"Normal": (-t.INFINITY, t.INFINITY), "Uniform": arguments}
    ends |= dict.fromkeys(("Bernoulli", "Beta"), (t.number(0), t.number(1))) | {"Binomial": (t.number(0), arguments[0])}
    ends |= dict.fromkeys(("Poisson", "Exponential", "Gamma", "ChiSquared", "LogNormal"), (t.number(0), t.INFINITY))
    if len(ends.get(name, ())) != 2:
        return
    over = partial(t.Fold, "sum") if FAMILIES[name].discrete else t.Integral
    for density in formulas(name, variate, arguments, variate, False):
        yield lambda body, weight=density: over(t.Mul((body, weight)), variate, *ends[name])  # type: ignore[misc,operator,arg-type]


def stated_ranges(left: Formula, law: Formula) -> dict[str, Range]:
    """What `x ~ Bernoulli(p)` says of x and p."""
    name = family(law)
    if name is None or not isinstance(law, t.Apply):
        return {}
    variate, arguments = parts(law)
    unit = Range(t.number(0), t.number(1))
    found: list[tuple[Formula, Range]] = []
    if name in ("Bernoulli", "Binomial", "Geometric", "NegativeBinomial") and arguments:
        found.append((arguments[-1], unit))
    if name == "Binomial" and len(arguments) == 2:
        found.append((arguments[0], integers(2)))
    supports = {"Bernoulli": Range(values=(t.number(0), t.number(1))), "Beta": unit, "Gamma": POSITIVE}
    if support := supports.get(name) or (integers(0) if name in ("Poisson", "Geometric") else None):
        subject = variate or (left.arguments[0] if isinstance(left, t.Apply) else left)
        found += [(part, support) for part in (subject.items if isinstance(subject, t.Listing) else [subject])]
    plain = [(name_of(part), allowed) for part, allowed in found if isinstance(part, Name | t.Index)]
    return {estimated(part).text: allowed for part, allowed in plain if part and not is_numeric(part)}
