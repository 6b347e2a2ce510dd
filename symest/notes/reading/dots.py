"""`x_1 + … + x_n`: the general term that dots stand for."""

from __future__ import annotations

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .tokens import Unreadable


def without_dots(operator: str, parts: list[Formula]) -> list[Formula]:
    """`x_1 + … + x_n` as a sum."""
    if len(parts) == 1 or not any(t.DOTS in (part, getattr(part, "body", None)) for part in parts):
        return parts
    k = next(k for k, part in enumerate(parts) if t.DOTS in (part, getattr(part, "body", None)))
    ends: set[tuple[Formula, Formula]] = set()
    index = Name("i'")
    general = _general(parts[k - 1], parts[k + 1], index, ends) if 0 < k < len(parts) - 1 else None
    if general is None or len(ends) != 1:
        raise Unreadable("the dots leave the general term unclear")
    folded = t.Fold(operator, general, index, *ends.pop())
    return without_dots(operator, [*parts[: k - 1], folded, *parts[k + 2 :]])


def _general(
    first: Formula, last: Formula, index: Name, ends: set[tuple[Formula, Formula]], slot: bool = False
) -> Formula | None:
    """The term of which both are instances. They may differ only in subscripts and arguments."""
    if first == last:
        return first
    if slot and isinstance(first, t.Number):
        ends.add((first, last))
        return index
    ours, theirs = list(first.children()), list(last.children())
    if not ours or len(ours) != len(theirs) or first.map(lambda _: index) != last.map(lambda _: index):
        return None
    slot = isinstance(first, t.Index | t.Apply | t.Relation)
    children = [_general(a, b, index, ends, slot) for a, b in zip(ours, theirs)]
    remaining = iter(children)
    return None if None in children else first.map(lambda child: next(remaining) or child)
