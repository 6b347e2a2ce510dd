"""Which parametrisation of a law the page means: a rate or a scale; a variance, a deviation or a precision."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import free, is_numeric, name_of, numeral, parts
from ..reading import cues
from . import densities

if TYPE_CHECKING:
    from .scope import Scope

T = TypeVar("T")
_FORMS = dict.fromkeys(("Exponential", "Gamma"), ("rate", "scale")) | {"Normal": ("variance", "deviation", "precision")}
_SPREADS: dict[Formula, str] = {Name("sigma"): "deviation", Name("sigma") ** 2: "variance"}
NEAR = 3  # formulas, before or after the law


def as_written(scope: Scope, law: t.Apply, forms: Iterable[T]) -> list[tuple[T, str]]:
    """Those that the page leaves open, each in words."""
    family = densities.family(law) or ""
    if family not in _FORMS:
        return [(form, f"the {family} density") for form in forms]
    found = {word: (form, f"the {family} density with a {word}") for form, word in zip(forms, _FORMS[family])}
    last = densities.parts(law)[1][-1:]
    said = list(_labels(scope, law)) if last else []
    labels = [(word, value) for word, value in said if word in found]
    for mean in (value for word, value in said if word == "mean" and family == "Gamma"):  # α/β, or αβ
        labels += [("rate", x) for x in mean.children()[1:] if isinstance(mean, t.Div)]
        labels += [("scale", x) for x in mean.children() if isinstance(mean, t.Mul)]
    if named := [word for word in found if last and (word, densities.valued(last[0])) in labels]:
        return [found[word] for word in named]
    denied = {word for word, value in labels if is_numeric(value, *last) or free(value) == free(*last)}
    denied |= {"precision"} if denied else set()
    words = [word for word in found if word not in denied] or list(found)
    used = [word for word in words if found[word][1] in scope.page.bases and not scope.line.section.says("scale")]
    return [found[word] for word in _hinted(scope, last, words) or used or words]


def _labels(scope: Scope, law: t.Apply) -> Iterator[tuple[str, Formula]]:
    """What is called a rate, a variance and so on, near where the law is stated. An exponential's mean is its scale."""
    line = next((one.line for one in scope.stated_laws if one.family == law), scope.line)
    mean = "scale" if densities.family(law) == "Exponential" else "mean"
    for other in scope.page.lines[max(line.position - NEAR, 0) : line.position + NEAR + 1]:
        for word, number in cues.labels(f"{other.prose}_ {other.after}"):
            values = [numeral(number)] if number else other.formulas
            yield from ((mean if word == "mean" else word, value) for value in values if other.inline or number)
        if len(sides := other.formulas) == 2 and sides[0] in _SPREADS and is_numeric(sides[1]):
            yield _SPREADS[sides[0]], sides[1]


def _hinted(scope: Scope, last: tuple[Formula, ...], words: list[str]) -> list[str]:
    """By a sentence that names the argument, by a written e^{-λx}, or by talk of a rate alone."""
    section = scope.line.section
    own = {name_of(x) for x in last if isinstance(x, Name | t.Index)}
    told = [word for word in words if any(own and own <= set(named) for named in section.says(word))]
    powers = (call for line in section.lines for call in parts(t.Call, *line.formulas) if call.function == "exp")
    is_factor = any(x in product.factors for product in parts(t.Mul, *powers) for x in last)
    if len(told) != 1 and "rate" in words and (is_factor or section.says("rate") and not section.says("scale")):
        return ["rate"]
    return told


def variances(scope: Scope, law: t.Apply) -> list[tuple[Formula, str]]:
    """What the second argument of a normal law may make its variance."""
    spread = densities.valued(law.arguments[1])
    return as_written(scope, law, [spread, spread**2, 1 / spread][: 1 if densities.is_squared(law.arguments[1]) else 3])
