"""Which columns of a table hold which of the model's names."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from fractions import Fraction

from ..frozen import frozen
from .tokens import plain_name

Matches = dict[str, list[int]]


@frozen
class Wanted:
    """Any of `names` may have a column, and each of `needed` must. With `ragged`, the samples differ in size.

    The model's text shows that each of `sequences` is data. Any other name may be a parameter, which a column replaces
    only under its exact name; or, for the `factors` of a matrix product, as `X1`, `X2`, … `labels` has the values of
    each class label, and `chosen` the user's own headings.
    """

    names: Sequence[str]
    needed: Sequence[str]
    sequences: Collection[str]
    vectors: Collection[str] = ()
    factors: Collection[str] = ()
    labels: Mapping[str, Sequence[Fraction]] = field(default_factory=dict)
    ragged: bool = False
    chosen: Mapping[str, Sequence[str]] = field(default_factory=dict)


def match_columns(header: Sequence[str], wanted: Wanted) -> tuple[Matches, list[str]]:
    """The positions of each name's columns, and what is doubtful about them."""
    cells = list(map(_plain, header))
    bare = [_plain(re.sub(r" ?[(\[][^()\[\]]*[)\]]$", "", cell)) for cell in cells]  # without their units
    spellings = [cells, bare, [cell.casefold() for cell in cells], [cell.casefold() for cell in bare]]
    matches: Matches = {}
    doubts: list[str] = []

    def find(word: str, loose: bool = True, free: Collection[int] = range(len(cells))) -> list[int]:
        for level, spelt in enumerate(spellings[: 4 if loose else 1]):
            if found := [k for k in free if spelt[k] == (word if level < 2 else word.casefold())]:
                doubts.extend(f"two columns are called `{word}`; rename one" for _ in found[1:2])
                return found[:1]
        return []

    for name, headings in wanted.chosen.items():
        if all(found := [find(_plain(heading)) for heading in headings]):
            matches[name] = [k for (k,) in found]
    for name in sorted((name for name in wanted.names if name not in wanted.chosen), key=lambda name: name not in bare):
        taken = {k for found in matches.values() for k in found}
        free = [k for k in range(len(cells)) if k not in taken and (bare[k] == name or bare[k] not in wanted.names)]
        positions = find(name, loose := name in wanted.sequences, free)
        if not positions and (loose or name in wanted.factors):
            entry = re.compile(rf"{re.escape(name)}_?(\d+)", re.IGNORECASE * loose)
            entries = sorted((int(match[1]), k) for k in free if (match := entry.fullmatch(bare[k])))
            if entries[1:] or loose and entries and entries[0][0] <= 1:
                positions = [k for _, k in entries]
                if [number for number, _ in entries] != [*range(first := min(entries[0][0], 1), first + len(entries))]:
                    option = f"--column {name}={','.join(cells[k] for k in positions)}"
                    doubts.append(f"the entries of `{name}` are not numbered in turn; list them, as in `{option}`")
        if positions:
            matches[name] = positions
    return matches, doubts


def _plain(heading: str) -> str:
    return plain_name(" ".join(heading[:200].split()))
