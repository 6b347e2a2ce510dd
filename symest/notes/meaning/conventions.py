"""What a term stands for unless the page says otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..names import is_probability, letter, name_of, without_hats
from . import densities, moments
from .definitions import HAT, MEAN, Meaning

if TYPE_CHECKING:
    from .scope import Scope

_INDEX = Name("i'")
_FUNCTIONS = {"Phi": "Phi", "psi": "digamma", "sigma": "sigmoid", "Beta": "beta", "prime:psi": "trigamma"}


def meanings(scope: Scope, node: Formula) -> Iterator[Meaning]:
    if isinstance(node, t.Integral):
        yield from _total_of_density(node)
    elif isinstance(node, t.Moment):
        yield from moments.meanings(scope, node)
    elif isinstance(node, Name | t.Index | t.Apply) and (name := name_of(node)):
        if isinstance(node, t.Apply):
            yield from _densities(scope, node)
            yield from _functions(node, name)
        else:
            yield from _letters(scope, node, name)
        if name.text in names.LOG_LIKELIHOODS and not isinstance(node, t.Index):
            yield from _log_likelihoods(scope, node)


def _letters(scope: Scope, node: Formula, name: Name) -> Iterator[Meaning]:
    stem, _, label = name.text.partition("_")
    if stem.startswith("bar:") and stem[4:5].isalpha():
        yield from _means(scope, node, name)
    elif names.is_estimate(name):
        is_apart = any(names.beside_their_parameters(side).count(name) for side in scope.line.formulas)
        solution = scope.solution(without_hats(node)) if is_apart else None
        yield solution or Meaning(without_hats(node), basis=HAT)
    elif stem in ("S", "SS") and label.lower() in ("xx", "xy", "yy") and isinstance(node, Name):
        first, second = (Name(data)[_INDEX] - Name(data).accented("bar") for data in label.lower())
        total = t.Fold("sum", t.Mul((first, second)), _INDEX, t.number(1), scope.sizes("i")[0])
        yield Meaning(total, basis="the usual sums of squares", doubtful=True)
    elif name.text == "delta" and isinstance(node, t.Index) and len(node.indices) == 2:
        yield Meaning(t.call("indicator", t.Relation(node.indices, ("=",))), basis="Kronecker's δ", doubtful=True)
    elif node == Name("q") and "p" in scope.line.section.usage.values:
        yield Meaning(1 - Name("p"), basis="q = 1 − p", doubtful=True)


def _means(scope: Scope, node: Formula, name: Name) -> Iterator[Meaning]:
    data, label = name.text[4:].partition("_")[::2]
    sizes = [Name(label)] if label in ("n", "N") else node.indices if isinstance(node, t.Index) else None
    if label and sizes is None:
        return
    for size in sizes or scope.sizes(f"{data}_", "i"):
        total = t.Fold("sum", Name(data, name.bold)[_INDEX], _INDEX, t.number(1), size)
        yield Meaning(total / size, basis=MEAN, doubtful=isinstance(node, t.Index))


def _log_likelihoods(scope: Scope, node: Formula) -> Iterator[Meaning]:
    for likelihood in map(Name, names.LIKELIHOODS):
        other = replace(node, function=likelihood) if isinstance(node, t.Apply) else likelihood
        if scope.defines(other):
            yield Meaning(t.call("log", other), basis="the log-likelihood as log L")
            yield Meaning(-t.call("log", other), basis="the negative log-likelihood")


def _densities(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    variate, law = densities.parts(node)[0], node
    if densities.family(node) is None:
        variate, law = _law(scope, node) if is_probability(node) or name_of(node) == Name("f") else (None, node)
    if variate is None or (family := densities.family(law)) is None:
        return
    arguments = densities.parts(law)[1]
    vector = scope.evidence.shows_arrays([variate, *arguments[1:]])
    for body in densities.formulas(family, variate, arguments, scope.sizes("j", "k")[0], vector):
        yield Meaning(body, basis=f"the {family} density", doubtful=family not in densities.SETTLED)


def _law(scope: Scope, node: t.Apply) -> tuple[Formula | None, t.Apply]:
    """The law that `x ~ …` gave for the density `p(x | θ)`."""
    event = node.arguments[0]
    subject, value = (event.sides[0], event.sides[-1]) if isinstance(event, t.Relation) else (event, event)
    name, given = name_of(subject), t.free_names(t.Listing(node.given))
    if len(node.arguments) != 1 or name is None or (isinstance(event, t.Relation) and event.signs != ("=",)):
        return None, node
    laws = list(islice(scope.laws(name), 4))
    has_rivals = len(laws) > 1 and laws[0].line.statement.passage is laws[1].line.statement.passage
    for law in () if has_rivals or name_of(node) == Name("q") else laws:
        stated = t.free_names(t.Listing(law.given))
        if given <= t.free_names(law.family) | stated and (not stated or given):
            is_sample = isinstance(law.variate, t.Index) and not isinstance(subject, t.Index)
            return (None, node) if is_sample and name_of(law.variate) == name else (value, law.family)
    return None, node


def _total_of_density(integral: t.Integral) -> Iterator[Meaning]:
    """A named density integrates to 1."""
    factors = integral.body.factors if isinstance(integral.body, t.Mul) else (integral.body,)
    moving = [factor for factor in factors if integral.variable.text in t.free_names(factor)]
    if integral.low is None and len(moving) == 1 and isinstance(moving[0], t.Apply) and densities.family(moving[0]):
        variate, arguments = densities.parts(moving[0])
        if variate == integral.variable and integral.variable.text not in t.free_names(t.Listing(arguments)):
            yield Meaning(t.Mul((t.number(1), *(f for f in factors if f is not moving[0]))), basis="a density's total")


def _functions(node: t.Apply, name: Name) -> Iterator[Meaning]:
    first, count = node.arguments[0], len(node.arguments) + len(node.given)
    if name.text in _FUNCTIONS and count == 1 + (name.text == "Beta") and not node.given:
        yield Meaning(t.call(_FUNCTIONS[name.text], *node.arguments), basis=f"the usual {letter(name)}")
    if name.text in ("phi", "varphi") and count == 1:
        normal = t.call("exp", -(first**2) / 2) / t.call("sqrt", 2 * t.PI)
        yield Meaning(normal, basis="the standard normal density", doubtful=True)
    if name.text == "B" and len(node.given) == 2:
        yield Meaning(t.call("incbeta", first, *node.given), basis="the incomplete Beta function")
    if name.text == "logit" and count == 1:
        yield Meaning(t.call("log", first / (1 - first)), basis="the usual logit")
    if name.text.lower() in ("bias", "mse") and isinstance(first, Name) and names.is_estimate(first):
        error = first - names.estimated(first)
        yield Meaning(
            t.Moment("E", (error if name.text.lower() == "bias" else error**2,)), basis=f"the usual {name.text}"
        )
