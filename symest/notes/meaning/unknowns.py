"""Whatever has no formula, such as `p(x | θ)`, as an arbitrary number or function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import is_probability, is_random, name_of
from . import ranges

_SLOT = Name("·")
_CONSTANTS = ("a", "b", "c", "d", "t", "alpha", "beta", "mu", "sigma", "theta", "lambda")  # beside a capital or a hat


class Unknowns:
    """Replaces whatever has no formula, such as `p(x | θ)`, by an arbitrary number or function."""

    def __init__(self, sides: Sequence[Formula], varying: Sequence[Name]) -> None:
        nodes = [node for side in sides for node in side.walk()]
        self.moving = {node.variable for node in nodes if isinstance(node, t.BINDERS)} | set(varying)
        self.moving |= {
            n for node in nodes if isinstance(node, t.Derivative) for n in map(name_of, node.variables) if n
        }
        laws = {node.given for node in nodes if isinstance(node, t.Moment)}
        is_named_once = len(laws) == 2 and () in laws and all(_is_label(part) for law in laws for part in law)
        self.one_law = len(laws) == 1 or is_named_once
        self.random = _inside_moments_only(sides)
        transposed = (part for node in nodes if isinstance(node, t.Mul) for part in _beside_transposes(node))
        self.of_vectors = {name.text for part in transposed if isinstance(part, t.Index) and (name := name_of(part))}
        self.names: dict[Formula, Name] = {}
        self.functions: set[str] = set()
        self.known = cache(self._known)

    def _known(self, node: Formula) -> Formula:
        match node:
            case t.Apply(Name() as outer, (t.Apply(Name() as inner, (point,), ()),), ()) if _are_inverse(outer, inner):
                return self.known(point)
            case t.Apply(function, arguments, ()) if not is_probability(node) and all(map(_is_plain, arguments)):
                slots = function.indices if isinstance(function, t.Index) else ()
                pattern = t.Apply(name_of(function) or function, (_SLOT,) * len(arguments))
                return self.function(pattern, [*slots, *map(self.known, arguments)])
            case t.Moment() if not self.one_law or self.random.isdisjoint(t.free_names(t.Listing(node.arguments))):
                return self.unknown(node)
            case t.Derivative(body, variables) if _hides(body, variables):
                return self.unknown(node)
            case t.Index(Name() as base, (first, second)) if base.text in self.of_vectors:
                return t.Index(base[self.known(first)], (self.known(second),))
            case t.Apply() | t.Optimum():
                return self.unknown(node)
            case t.Listing(items, "[]" | "()") if all(map(_is_plain, items)):
                return t.Array(tuple((self.known(item),) for item in items))
            case t.Transpose(t.Listing() as column):
                return self.known(column)
        return node.map(self.known)

    def unknown(self, node: Formula) -> Formula:
        slots: list[Formula] = []

        def pattern(part: Formula) -> Formula:
            match part:
                case t.Relation((Name(text), value), ("=",)) if isinstance(value, t.Number) or value in self.moving:
                    slots.append(value)
                    return Name(text.lower())
            if isinstance(part, t.Index) and isinstance(part.base, Name) and part.base not in self.moving:
                slots.extend(part.indices)
                return part.base[_SLOT]
            if part in self.moving:
                slots.append(part)
            return part if isinstance(part, t.BINDERS) else part.map(pattern)

        shape = replace(node.map(pattern), function=node.function) if isinstance(node, t.Apply) else node.map(pattern)
        if isinstance(node, t.Apply) and isinstance(node.function, t.Index):
            shape = replace(shape, function=node.function.base)  # type: ignore[type-var]
        return self.function(shape, slots)

    def function(self, pattern: Formula, arguments: Sequence[Formula]) -> Formula:
        name = self.names.setdefault(pattern, Name(f"?{len(self.names)}"))
        if not arguments:
            return name
        self.functions.add(name.text)
        return t.Apply(name, tuple(arguments))


def _beside_transposes(product: t.Mul) -> Iterator[Formula]:
    """The factors of an inner product, whose entries a second index then picks, as in `x^{(i)}_j`."""
    for left, right in zip(product.factors, product.factors[1:]):
        if isinstance(left, t.Transpose):
            yield from (part for part in (left.body, right) if isinstance(part, t.Index) and len(part.indices) == 1)


def _is_label(condition: Formula) -> bool:
    return isinstance(condition, Name) and condition.text.startswith("under ")


def _are_inverse(first: Name, second: Name) -> bool:
    return first == second.accented("inverse") or second == first.accented("inverse")


def _is_plain(argument: Formula) -> bool:
    return not isinstance(argument, t.Relation | t.Listing) and argument != t.DOTS


def _hides(body: Formula, variables: Sequence[Formula]) -> bool:
    """Whether the body depends on the variables in some way that is not written, as in dL/dθ."""
    written = t.free_names(body)
    absent = any(name.text not in written for name in map(name_of, variables) if name)
    return absent and bool(written)


def _inside_moments_only(sides: Sequence[Formula]) -> frozenset[str]:
    """A letter is taken to be random if it never stands outside an expectation."""

    def outside(node: Formula) -> Formula:
        return t.number(1) if isinstance(node, t.Moment) else node.map(outside)

    counts = ranges.whole_numbers(sides)
    everywhere = t.Listing(tuple(sides))
    found = t.free_names(everywhere) - t.free_names(outside(everywhere)) - counts.keys() - {"I", "n", "N"}
    is_marked = any(is_random(Name(text)) for text in found)
    return frozenset(text for text in found if not (is_marked and text.partition("_")[0] in _CONSTANTS))
