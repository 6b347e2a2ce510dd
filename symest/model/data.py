"""Data from outside the model's text: a file, a data frame, a mapping of names to values, or one bare sample."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ..derivation import sentence
from ..errors import ModelError, Place
from ..formula.tree import Formula, Index, Mul, Name, Number, Transpose
from .cells import BadCell, read_words
from .definitions import absorb_noise, defined, unused, write_out
from .draft import Draft, names_in
from .headers import Wanted, match_columns
from .indexing import events
from .literals import Given, extent, given, side_by_side
from .problem import Provenance
from .roles import sort_declarations
from .spelling import listed
from .tables import Table, check_rows, read_table
from .tokens import plain_name


def add_data(draft: Draft, data: Any) -> None:
    data = read_table(data) if isinstance(data, str | os.PathLike) else data
    place = Place(data.file) if isinstance(data, Table) else Place()
    if isinstance(data, Table):
        wanted = _wanted(draft)
        if strays := [name for name in data.columns if name not in (*wanted.names, *draft.values)]:
            raise unused(strays[0], draft, place)
        values, draft.provenance = data.select(wanted)
    else:
        values, draft.provenance = _from_python(data, draft)
    for name, value in values.items():
        if name in draft.values:
            raise ModelError(f"`{name}` has a value in the model and in the data; leave one out", draft.where(name))
        check_rows(max(extent(value), default=0), place)
        draft.assign(name, value, place)
    if unused_headings := draft.provenance.unused:
        others = [name for name in _wanted(draft).names if name not in draft.distributed]
        for name, found in match_columns(unused_headings, Wanted(others, [], others))[0].items():
            headings = ",".join(unused_headings[k] for k in found)
            draft.warnings.append(sentence("warning.like_a_column", name=Name(name), text=name, headings=headings))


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
    inner = [node for node in draft.nodes() if isinstance(node, Mul) and any(map(_is_row, node.factors))]
    means = [
        line.arguments["mean"] for line in draft.declarations if line.texts[0] in vectors and "mean" in line.arguments
    ]
    products = [*inner, *(node for mean in means for node in mean.walk() if isinstance(node, Mul))]
    factors = names_in(node for node in products if not any(isinstance(part, Index) for part in node.walk()))
    sequences = {*observed, *names_in(node.base for node in indexed), *draft.known}
    return Wanted(names, needed, sequences, vectors, factors, _labels(draft), ragged=sizes and len(observed) > 1)


def _is_row(factor: Formula) -> bool:
    return isinstance(factor, Transpose)


def _labels(draft: Draft) -> dict[str, list[Fraction]]:
    """The values that each class label takes, or none if they are 1, 2, …"""
    indices = (index for node in draft.nodes() if isinstance(node, Index) for index in node.indices)
    labels: dict[str, list[Fraction]] = {text: [] for text in names_in(k.base for k in indices if isinstance(k, Index))}
    for line in draft.declarations:
        if line.is_label:
            values = [value.value for value, _ in line.table if isinstance(value, Number)]
            if len(values) == len(line.table):
                labels[line.texts[0]] = [Fraction(0), Fraction(1)] if line.is_binary else values
    return labels


def _observed(draft: Draft) -> list[str]:
    """The samples that would be left if no name had data."""
    trial = replace(draft, declarations=[*draft.declarations], definitions=[*draft.definitions], substituted=set())
    absorb_noise(trial)
    write_out(trial)
    sort_declarations(trial)
    return [text for line in trial.lines("sample") for text in (*line.texts, *events(line))]


def _from_python(data: Any, draft: Draft) -> tuple[dict[str, Given], Provenance]:
    labels, codings = _labels(draft), {}

    def read(value: Any, name: str, called: str) -> Given:
        entries = value.tolist() if hasattr(value, "tolist") and getattr(value, "ndim", 0) == 1 else value
        if isinstance(entries, list | tuple) and entries and all(isinstance(entry, str) for entry in entries):
            try:
                if words := read_words(entries, labels.get(name)):
                    value, codings[name] = words
            except BadCell as bad:
                raise ModelError(f"entry {bad.row + 1} of `{called}`: {bad.cause}") from None
        return given(value, called)

    if isinstance(data, Mapping):
        values = {(name := plain_name(str(key))): read(value, name, name) for key, value in data.items()}
    elif (keys := getattr(data, "columns", getattr(getattr(data, "dtype", None), "names", None))) is not None:
        keys, wanted = list(keys), _wanted(draft)
        matches, doubts = match_columns(list(map(str, keys)), wanted)
        if missing := [name for name in wanted.needed or wanted.names[: not matches] if name not in matches]:
            example = f"`data={{'{missing[0]}': frame[{keys[-1] if keys else ''!r}]}}`"
            raise ModelError(f"the data frame has no column `{missing[0]}`; choose one, as in {example}")
        if doubts:
            raise ModelError(f"{doubts[0].partition(';')[0]}; give the data as a mapping from names to values")
        parts = {name: [read(data[keys[k]], name, str(keys[k])) for k in found] for name, found in matches.items()}
        values = {name: side_by_side(columns, name) for name, columns in parts.items()}
    elif len(needed := (wanted := _wanted(draft)).needed) == 1:
        values = {needed[0]: read(data, needed[0], needed[0])}
    else:
        raise ModelError(f"give the data as a mapping from names to values, for {listed(needed or wanted.names)}")
    return values, Provenance(codings=codings)
