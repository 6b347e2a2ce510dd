"""`sigma^2` as one name."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction

from ..errors import ModelError
from ..formula.tree import Formula, Index, Name, Pow, Relation, call, number
from ..formula.values import Column
from .arithmetic import settle
from .constants import constant
from .draft import Draft, everywhere, names_in


def spelt_squares(draft: Draft) -> None:
    """A variance typed `sigma2` is σ², unless a `sigma` or a `sigma1` beside it makes the 2 a subscript."""
    spreads = [line.arguments.get(key) for line in draft.laws for key in ("variance", "covariance")]
    for root in ("sigma", "tau", "s"):
        old, new = Name(f"{root}2"), Name(f"{root}^2")
        rivals = {root, f"{root}1", f"{root}_1", f"{root}3"} & draft.places.keys()
        powers = any(isinstance(node, Pow) and _is_root(node.base, old.text) for node in draft.nodes())
        defined = any(old in line.head.walk() for line in draft.definitions)
        if old.text in names_in(filter(None, spreads)) and not (rivals or powers or defined):
            draft.rename(old.text, new.text)
            draft.spellings[new.text] = old.text


def stated_squares(draft: Draft) -> None:
    """Where a statement is about `sigma^2`, as `known sigma^2` is, that is the model's name."""
    for square in dict.fromkeys([*draft.stated, *draft.distributed]):
        if square.endswith("^2") and (root := square.removesuffix("^2")) in names_in(draft.nodes()):
            if root in draft.distributed or any(line.head == Name(root) for line in draft.definitions):
                raise ModelError(f"`{root}` is declared already, so `{square}` follows from it", draft.where(square))
            _square(root, draft)


def written_squares(draft: Draft, parameters: Collection[str]) -> list[str]:
    """Renames, and returns, the parameters that the distributions write only as a square."""
    formulas = [formula for line in draft.declarations for formula in line.formulas]
    roots = [
        text
        for text in parameters
        if text not in draft.distributed
        and only_squared(text, formulas)
        and all(_squared_bound(bound, text) for bound, _ in draft.bounds if text in names_in([bound]))
    ]
    for root in roots:
        _square(root, draft)
    return roots


def only_squared(text: str, formulas: list[Formula]) -> bool:
    nodes = [node for formula in formulas for node in formula.walk()]
    return sum(_is_even_power(node, text) for node in nodes) == nodes.count(Name(text)) > 0


def _is_root(node: Formula, text: str) -> bool:
    return (node.base if isinstance(node, Index) else node) == Name(text)


def _is_even_power(node: Formula, text: str) -> bool:
    return isinstance(node, Pow) and _is_root(node.base, text) and (constant(node.exponent) or 1) % 2 == 0


def _squared(node: Formula, text: str) -> Formula:
    name = Name(f"{text}^2")
    return Index(name, node.indices) if isinstance(node, Index) else name


def _squared_bound(bound: Formula, text: str) -> Formula | None:
    """`1 < sigma < 2` as `1 < sigma^2 < 4`; None if the root may be negative."""
    if only_squared(text, [bound]):
        return bound
    if not isinstance(bound, Relation) or "in" in bound.signs:
        return None
    ends = [constant(side) for side in bound.sides if side != Name(text)]
    if all(end is not None and end >= 0 for end in ends):
        return replace(bound, sides=tuple(settle(side**2) for side in bound.sides))
    return None


def _square(root: str, draft: Draft) -> None:
    square = f"{root}^2"

    def rule(node: Formula) -> Formula | None:
        if isinstance(node, Pow) and _is_even_power(node, root):
            half = Fraction(constant(node.exponent) or 0) / 2
            return _squared(node.base, root) if half == 1 else _squared(node.base, root) ** number(half)
        return call("sqrt", _squared(node, root)) if _is_root(node, root) else None

    draft.bounds = [
        (_squared_bound(bound, root) or bound, place) if root in names_in([bound]) else (bound, place)
        for bound, place in draft.bounds
    ]
    draft.rewrite(everywhere(rule))
    draft.known = [square if text == root else text for text in draft.known]
    if isinstance(draft.values.get(root), Fraction):
        draft.assign(square, draft.values.pop(root) ** 2, draft.where(root))
    if root in draft.starts:
        value, place = draft.starts.pop(root)
        squared = value**2 if isinstance(value, Fraction) else Column.of(entry**2 for entry in value)
        draft.starts[square] = squared, place
    if root in draft.spellings:
        draft.spellings[square] = draft.spellings.pop(root) + "^2"
