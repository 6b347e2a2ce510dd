"""Data from outside the model's text: a file, a data frame, a mapping of names to values, or one bare sample."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..errors import ModelError, Place
from ..formula.tree import Index
from .definitions import defined, unused
from .draft import Draft, names_in
from .literals import given, side_by_side
from .spelling import listed
from .tokens import plain_name


def add_data(draft: Draft, data: Any) -> None:
    from .tables import Table, match_columns, read_table

    used = names_in(formula for formula, _ in draft.located())
    outputs = [defined(line).text for line in draft.definitions if isinstance(line.head, Index)]
    observed = [text for line in draft.declarations for text in line.texts if text not in used or line.index]
    observed = [text for text in dict.fromkeys(outputs + observed) if text not in used or text not in outputs]
    observed = sorted((text for text in observed if text not in draft.latent), key=used.__contains__)
    observed = observed if not outputs else [text for text in observed if text not in used] or observed
    indices = names_in(node.indices[0] for node in draft.nodes() if isinstance(node, Index))
    indices += names_in(line.index for line in draft.declarations if line.index)
    others = [text for text in used if text not in indices and text not in draft.values and text != "N"]
    names = [text for text in dict.fromkeys([*draft.distributed, *outputs, *others]) if text not in draft.latent]
    table = read_table(data) if isinstance(data, str | os.PathLike) else data
    place = Place(table.file) if isinstance(table, Table) else Place()
    header = getattr(data, "columns", None) if not isinstance(table, Table) else None
    header = getattr(getattr(data, "dtype", None), "names", None) if header is None else header
    if isinstance(table, Table):
        for name in set(table.columns) - set(names):
            raise unused(name, draft, place)
        vectors = [text for line in draft.declarations if line.family == "MultivariateNormal" for text in line.texts]
        values = table.select(names, observed or names, vectors)
    elif header is not None:
        labels = list(header)
        if not (matches := match_columns([str(label) for label in labels], names, {})):
            example = f"`data={{'{(observed or names)[0]}': frame[{labels[-1] if labels else ''!r}]}}`"
            raise ModelError(f"no column has a name that the model uses; choose one, as in {example}")
        values = {name: side_by_side([given(data[labels[k]], name) for k in found]) for name, found in matches.items()}
    elif isinstance(data, Mapping):
        values = {(name := plain_name(str(key))): given(value, name) for key, value in data.items()}
    elif len(observed) == 1:
        values = {observed[0]: given(data, observed[0])}
    else:
        raise ModelError(
            f"give the data as a mapping from names to values, since the model has {listed(observed or names)}"
        )
    for name, value in values.items():
        draft.assign(name, value, place)
