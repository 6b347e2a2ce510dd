"""Data from outside the model's text: a file, a data frame, a mapping of names to values, or one bare sample."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import ModelError, Place
from ..formula.tree import Index
from .definitions import absorb_noise, defined, unused, write_out
from .draft import Draft, names_in
from .headers import Wanted, match_columns
from .literals import Given, given, side_by_side
from .roles import sort_declarations
from .spelling import listed
from .tables import Table, read_table
from .tokens import plain_name


def add_data(draft: Draft, data: Any) -> None:
    data = read_table(data) if isinstance(data, str | os.PathLike) else data
    place = Place(data.file) if isinstance(data, Table) else Place()
    if isinstance(data, Table):
        wanted = _wanted(draft)
        if strays := [name for name in data.columns if name not in (*wanted.names, *draft.values)]:
            raise unused(strays[0], draft, place)
        values = data.select(wanted)
    elif isinstance(data, Mapping):
        values = {(name := plain_name(str(key))): given(value, name) for key, value in data.items()}
    elif (header := getattr(data, "columns", getattr(getattr(data, "dtype", None), "names", None))) is not None:
        values = _from_frame(data, list(header), _wanted(draft))
    elif len(needed := (wanted := _wanted(draft)).needed) == 1:
        values = {needed[0]: given(data, needed[0])}
    else:
        raise ModelError(f"give the data as a mapping from names to values, for {listed(needed or wanted.names)}")
    for name, value in values.items():
        if name in draft.values:
            raise ModelError(f"`{name}` has a value in the model and in the data; leave one out", draft.where(name))
        draft.assign(name, value, place)


def _wanted(draft: Draft) -> Wanted:
    """The roles depend on which names have data, so this goes by the text alone."""
    used = names_in(formula for formula, _ in draft.located())
    indexed = [node for node in draft.nodes() if isinstance(node, Index)]
    indices = names_in(node.indices[0] for node in indexed if not isinstance(node.indices[0], Index))
    indices += names_in(line.index for line in draft.declarations if line.index)
    definitions = [defined(line).text for line in draft.definitions]
    observed = _observed(draft)
    others = [text for text in used if text not in (*indices, *definitions, "N") or text in draft.distributed]

    others = [text for text in others if text not in draft.values]
    names = [text for text in dict.fromkeys([*observed, *others]) if text not in draft.latent]
    needed = [text for text in observed if text in names and text not in draft.values]
    vectors = [text for line in draft.declarations if line.family == "MultivariateNormal" for text in line.texts]
    sizes = any(line.span for line in draft.declarations) or any(line.span for line in draft.definitions)
    return Wanted(names, needed, vectors, ragged=sizes and len(observed) > 1)


def _observed(draft: Draft) -> list[str]:
    """The samples that would be left if no name had data."""
    trial = replace(draft, declarations=[*draft.declarations], definitions=[*draft.definitions], substituted=set())
    absorb_noise(trial)
    write_out(trial)
    sort_declarations(trial)
    return [text for line in trial.lines("sample") for text in line.texts]


def _from_frame(frame: Any, labels: list[Any], wanted: Wanted) -> dict[str, Given]:
    matches = match_columns([str(label) for label in labels], wanted.names, {})
    if missing := [name for name in wanted.needed or wanted.names[: not matches] if name not in matches]:
        example = f"`data={{'{missing[0]}': frame[{labels[-1] if labels else ''!r}]}}`"
        raise ModelError(f"the data frame has no column `{missing[0]}`; choose one, as in {example}")
    columns = {k: given(frame[labels[k]], str(labels[k])) for found in matches.values() for k in found}
    return {name: side_by_side([columns[k] for k in found], name) for name, found in matches.items()}
