"""Named distributions: their densities, in each common parametrisation, and the ranges that they imply."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product

from ...errors import ModelError
from ...formula import tree as t
from ...formula.context import POSITIVE, Range, integers
from ...formula.tree import Formula, Name
from ...model.distributions import distribution
from ...model.families import FAMILIES, SIMPLICES, WISHARTS, find_family
from ..names import SAMPLE_SIZES, estimated, is_numeric, letter, name_of, operands

NORMALS = "Normal", "MultivariateNormal"
# Authors agree on these, up to the parametrisations that the families list.
SETTLED = (
    *(*NORMALS, "stated"),
    *("LogNormal", "Beta", "Gamma", "Exponential", "ChiSquared", "Dirichlet"),
    *("Bernoulli", "Binomial", "Poisson", "Multinomial", "InverseGamma"),
)
UNIT, BINARY = Range(t.number(0), t.number(1)), Range(values=(t.number(0), t.number(1)))
_SUPPORTS = {"Bernoulli": BINARY, "Beta": UNIT, "Poisson": integers(0), "Geometric": integers(0)}
_SUPPORTS |= dict.fromkeys(("Exponential", "Gamma", "ChiSquared", "LogNormal", "Weibull", "InverseGamma"), POSITIVE)
_ENTRY = Name("j'")
STATED = Name("#stated")  # the law of a density that is written out; its argument is the integral or the sum that is 1
Density = tuple[Formula, Range]  # with its support
Average = Callable[[Formula], Formula]


def family(formula: Formula) -> str | None:
    """The family that `N(x; μ, σ²)` or `Beta(a, b)` names."""
    function = formula.function if isinstance(formula, t.Apply) else None
    if function == Name("U") and not formula.children()[2:]:
        return None  # a score, or a utility
    return "stated" if function == STATED else _family(function) if isinstance(function, Name) else None


@lru_cache(maxsize=1024)
def _family(function: Name) -> str | None:
    word = "Inverse" * function.text.startswith("inverse:") + letter(function)
    word = word[1:] if len(word) > 3 and word[0] == "d" and find_family(word[1:]) else word  # as R names them
    is_letter = len(word) == 1 and word not in "NU" or letter(function) in ("beta", "gamma")
    if is_letter or re.search(r"_[A-Z]", function.text):
        return None
    if found := find_family("Moments" if word == "WN" else word):
        return found.name
    named = [name for name in FAMILIES if len(word) > 2 and name.lower().startswith(word.lower())]
    return "Multinomial" if "Multinomial" in named else named[0] if len(named) == 1 else None


def is_continuous(law: t.Apply) -> bool:
    if law.function == STATED:
        return isinstance(law.arguments[0], t.Integral)
    return not FAMILIES[family(law) or ""].discrete and family(law) != "Uniform"  # which may be over whole numbers


def parts(call: t.Apply) -> tuple[Formula | None, tuple[Formula, ...]]:
    """The variate, if one is written, and the arguments."""
    if call.given and len(call.arguments) == 1:
        return call.arguments[0], call.given
    name = family(call)
    if name in FAMILIES and not call.given and len(call.arguments) == len(FAMILIES[name].arguments) + 1:
        return call.arguments[0], call.arguments[1:]
    return None, call.arguments + call.given


def valued(argument: Formula) -> Formula:
    """The 25 of `σ² = 25`."""
    return argument.sides[-1] if isinstance(argument, t.Relation) else argument


def is_squared(argument: Formula) -> bool:
    """σ²/n is a variance, whatever the words say."""
    tops = (x for side in getattr(argument, "sides", [argument]) for x in operands(side, t.Mul, t.Div))
    return any(isinstance(x, t.Pow) and x.exponent == t.number(2) for x in tops)


def _laws(name: str, x: Formula, arguments: Sequence[Formula], size: Formula, vector: bool) -> Iterator[Density]:
    if name == "stated" and isinstance(one := arguments[0], t.Integral | t.Fold):
        yield t.substitute(one.body, {one.variable: x}), Range(one.low, one.high, integer=isinstance(one, t.Fold))
        return
    found = FAMILIES["MultivariateNormal" if name == "Normal" and vector else name]
    has_one_form = "variance" in found.arguments and bool(arguments) and is_squared(arguments[-1])
    arguments = list(map(valued, arguments))
    if len(arguments) != len(found.arguments) or not found.density or not arguments:
        return
    if name in SIMPLICES and not all(isinstance(part, Name) for part in (x, arguments[-1])):
        return
    size = t.call("rank", arguments[-1]) if found.name in ("MultivariateNormal", *WISHARTS) else size
    is_open = name in ("Pareto", "Weibull") or name == "Binomial" and arguments[0] not in SAMPLE_SIZES
    orders = [arguments, arguments[::-1]] if is_open else [arguments]
    for order, form in product(orders, found.forms[: 1 if has_one_form else None]):
        with suppress(ModelError):  # arguments that the family cannot have
            law = distribution(found.name, x, dimension=size, entry=_ENTRY, **dict(zip(form, order)))
            yield from [(law.density, law.support[0])] if law.density else []


def formulas(name: str, x: Formula, arguments: Sequence[Formula], size: Formula, vector: bool) -> Iterator[Formula]:
    """The density at `x`. `size` is the number of categories, for the families that have them."""
    yield from (density for density, _ in _laws(name, x, arguments, size, vector))
    if name == "Geometric" and arguments:
        yield (1 - arguments[0]) ** (x - 1) * arguments[0]


def average(density: Formula, variate: Name, support: Range) -> Average:
    """What takes a function of `variate` to its mean."""
    return lambda body: total(t.Mul((body, density)), variate, support)


def total(body: Formula, variate: Name, support: Range) -> Formula:
    over: Callable[..., Formula] = partial(t.Fold, "sum") if support.integer else t.Integral
    return over(body, variate, support.low or -t.INFINITY, support.high or t.INFINITY)


def variance(mean: Average, body: Formula) -> Formula:
    return mean(body**2) - mean(body) ** 2


def averages(law: t.Apply, variate: Name, below: t.Relation | None = None, roams: bool = False) -> Iterator[Average]:
    """For each parametrisation of a law; over its whole support, or as far as an event such as X < x goes.

    That x lies within the support, unless it is a number or `roams` over a range of its own.
    """
    if (name := family(law)) in (*SETTLED, "Uniform") and name not in (*SIMPLICES, "MultivariateNormal"):
        for density, span in _laws(name, variate, law.arguments + law.given, variate, False):
            if below:
                end, is_short = below.sides[1], span.integer and "<" in below.signs
                end = (t.call("ceil", end) if is_short and is_numeric(end) else end) - int(is_short)
                for clip, edge in (("max", span.low and span.low - int(span.integer)), ("min", span.high)):
                    end = t.call(clip, end, edge) if edge and (roams or is_numeric(end, edge)) else end
                span = replace(span, high=end)
            yield average(density, variate, span)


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
    support = _SUPPORTS.get(name)
    if name in ("Binomial", "Uniform") and arguments[1:]:
        support = integers(0, arguments[0]) if name == "Binomial" else Range(arguments[0], arguments[1])
    if support:
        subject = variate or (left.arguments[0] if isinstance(left, t.Apply) else left)
        found += [(part, support) for part in getattr(subject, "items", [subject])]
    plain = [(name_of(part), allowed) for part, allowed in found if isinstance(part, Name | t.Index)]
    return {estimated(part).text: allowed for part, allowed in plain if part and not is_numeric(part)}
