"""Which columns of a table hold which of the model's names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, takewhile

from .tokens import plain_name

Chosen = Mapping[str, Sequence[str]]  # the headings that the user gives for a name
Matches = dict[str, list[int]]


@dataclass(frozen=True)
class Wanted:
    """Any of `names` may have a column, and each of `needed` must. With `ragged`, the samples differ in size."""

    names: Sequence[str]
    needed: Sequence[str]
    vectors: Sequence[str] = ()
    ragged: bool = False


def match_columns(header: Sequence[str], names: Iterable[str], chosen: Chosen) -> Matches:
    """The positions of each name's columns: those chosen, else its own, else a vector's `x1`, `x2`, …"""
    wanted = [name for name in names if name not in chosen]
    exact: dict[str, int] = {}
    alike: dict[str, int] = {}
    for position, cell in enumerate(map(_plain, header)):
        exact.setdefault(cell, position)
        bare = _plain(re.sub(r" ?[(\[][^()\[\]]*[)\]]$", "", cell))  # without its unit
        if bare in wanted:
            alike[bare] = alike.get(bare, position)
        elif cell not in wanted:
            alike.setdefault(cell.casefold(), position)
            alike.setdefault(bare.casefold(), position)

    def find(*spellings: str) -> int | None:
        words = list(map(_plain, spellings))
        found = [*map(exact.get, words), *map(alike.get, words), *(alike.get(word.casefold()) for word in words)]
        return next((position for position in found if position is not None), None)

    matches = {name: [find(heading) for heading in headings] for name, headings in chosen.items()}
    taken = {position for positions in matches.values() for position in positions if position is not None}
    for name in sorted(wanted, key=lambda name: name not in exact):
        positions = [find(name)]
        if positions == [None] and not {f"{name}1", f"{name}_1"} & set(wanted):
            numbered = (find(f"{name}{k}", f"{name}_{k}") for k in count(int(find(f"{name}0", f"{name}_0") is None)))
            positions = list(takewhile(lambda position: position is not None, numbered))
        if taken.isdisjoint(positions):
            matches[name] = positions
            taken |= set(positions) - {None}  # type: ignore[arg-type]
    return {name: [k for k in found if k is not None] for name, found in matches.items() if found and None not in found}


def _plain(heading: str) -> str:
    return plain_name(" ".join(heading[:200].split()))
