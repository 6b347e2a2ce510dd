"""Gives each sample an index and a size, and finds the covariates and the per-class names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ..errors import LimitError, ModelError
from ..formula.tree import Add, Formula, Index, Name, Neg, Number, substitute
from .draft import Declaration, Draft, everywhere, names_in
from .problem import Notation
from .spelling import listed, quoted, spell

MAX_LAG = 24
_N = Name("N")


def index_samples(draft: Draft, notation: Notation) -> None:
    """Samples of one size may share an index; samples of two sizes never do, even if they are written with one."""
    positions = [position for position, line in enumerate(draft.declarations) if line.kind == "sample"]
    written = {position: _written_index(draft.declarations[position], draft) for position in positions}
    sizes = _Sizes(draft, notation)
    counts = {position: sizes.name(_written_size(position, written, draft)) for position in positions}
    for position, index in written.items():
        if index and index not in counts.values():
            draft.sizes.setdefault(index, counts[position])
    for position, index in written.items():
        line, size = draft.declarations[position], counts[position]
        if index is None or draft.sizes.get(index) != size:
            shared = [other for other, its in draft.sizes.items() if its == size and isinstance(other, Name)]
            new = shared[0] if shared else draft.fresh(notation.index, "n", "i", "j", "k", "t")
            line = line if index is None else line.map(partial(substitute, replacements={index: new}))
            index, draft.sizes[new] = new, size
        draft.roles |= {index.text: "index", size.text: "size"}
        draft.lengths |= dict.fromkeys(line.texts, size)
        draft.declarations[position] = replace(line, index=index)
    for text in draft.named("index", "size"):
        if text in draft.distributed or draft.roles[text] == "index" and text in (*draft.values, *draft.known):
            hint = "; the sample size is `N`" if text in draft.values else ""
            raise ModelError(
                f"`{text}` counts the observations, so it cannot be anything else{hint}", draft.where(text)
            )
    attach_indices(draft)
    draft.declarations = [_scanned(line, draft) for line in draft.declarations]


def _written_size(position: int, written: Mapping[int, Name | None], draft: Draft) -> Formula | None:
    """The line's own count, or that of the lines with the same index."""
    line, index = draft.declarations[position], written[position]
    if line.span:
        return line.span.size
    spans = (draft.declarations[other].span for other, its in written.items() if its == index)
    sizes = list(dict.fromkeys(span.size for span in spans if span))
    if len(sizes) > 1 and index:
        advice = f"say which, as in `for {index.text} in 1..{spell(sizes[0])}`"
        raise ModelError(f"`{index.text}` runs to {listed(map(spell, sizes), 'or')}; {advice}", line.place)
    return sizes[0] if len(sizes) == 1 else None


class _Sizes:
    """The name for each size: as written, or our own letter for `N` and for a number."""

    def __init__(self, draft: Draft, notation: Notation) -> None:
        self.draft, self.notation = draft, notation
        self.names: dict[Formula | None, Name] = {}

    def name(self, written: Formula | None) -> Name:
        if isinstance(written, Name) and written != _N:
            return written
        written = None if written == _N else written
        if written not in self.names:
            self.names[written] = self._default() if written is None else self._numbered(written)
        return self.names[written]

    def _default(self) -> Name:
        draft, letter = self.draft, self.notation.size
        indices = [line.index for line in draft.declarations if line.index]
        dimensions = [size for _, sizes in draft.shapes.values() for size in sizes]
        if letter in (*draft.distributed, *names_in([*draft.nodes(), *indices, *dimensions])):
            letter = "N"
        if "N" in names_in(
            formula for line in draft.declarations if "N" not in line.texts for formula in line.formulas
        ):
            raise _size_as_argument("N", draft)
        if "N" in draft.distributed:
            return draft.fresh("n", "m", "M")
        draft.places.setdefault(letter, draft.place)
        if letter != "N" and "N" in draft.values:
            draft.assign(letter, draft.values.pop("N"), draft.where("N"))
        draft.rewrite(lambda formula: substitute(formula, {_N: Name(letter)}))
        return Name(letter)

    def _numbered(self, written: Formula) -> Name:
        assert isinstance(written, Number)
        draft = self.draft
        if any(not line.span for line in draft.lines("sample")):
            draft.places.setdefault("N", draft.place)
        name = draft.fresh(self.notation.size, "N", "M")
        draft.values[name.text] = Fraction(written.value)
        return name


def _size_as_argument(text: str, draft: Draft) -> ModelError:
    return ModelError(
        f"`{text}` is the sample size, so it cannot be in a distribution's arguments; use another letter there",
        draft.where(text),
    )


def _written_index(line: Declaration, draft: Draft) -> Name | None:
    if line.index is not None and not isinstance(line.index, Name):
        advice = "a chain is written `x[t] ~ Normal(phi*x[t-1], v)`"
        raise ModelError(
            f"the index on the left of `~` is a plain letter, not {quoted(line.index)}; {advice}", line.place
        )
    inside = [node.indices[0] for formula in line.formulas for node in formula.walk() if isinstance(node, Index)]
    plain = [index for index in inside if not isinstance(index, Index)]
    letters = [text for text in names_in(plain) if text not in draft.distributed and text not in draft.values]
    letters = names_in(filter(None, [line.index, line.span.index if line.span else None, *map(Name, letters)]))
    if len(letters) > 1:
        raise ModelError(f"this line has the indices {listed(letters)}; use one throughout", line.place)
    return Name(letters[0]) if letters else None


def attach_indices(draft: Draft) -> None:
    """Within a sample's line, the bare name of a sequence stands for its current member."""

    def attached(line: Declaration) -> Declaration:
        def rule(node: Formula) -> Formula | None:
            if isinstance(node, Index):
                return Index(node.base, tuple(map(change, node.indices)))
            if isinstance(node, Name) and node.text in draft.lengths and line.index:
                if line.kind != "sample" or draft.lengths[node.text] != draft.sizes[line.index]:
                    raise ModelError(f"`{node.text}` belongs to another sample, so this line cannot use it", line.place)
                return node[line.index]
            return None

        change = everywhere(rule)
        return line.map(change)

    draft.declarations = [attached(line) for line in draft.declarations]


def _scanned(line: Declaration, draft: Draft) -> Declaration:
    """Notes what the line's indices say about the names that carry them."""
    lag = 0
    for node in (node for formula in line.formulas for node in formula.walk()):
        if isinstance(node, Name) and draft.roles.get(node.text) == "size":
            raise _size_as_argument(node.text, draft)
        if isinstance(node, Name) and line.kind != "sample" and node.text in draft.lengths:
            raise ModelError(f"a prior cannot depend on the data `{node.text}`", line.place)
        if not isinstance(node, Index) or not isinstance(node.base, Name):
            continue
        text, index = node.base.text, node.indices[0]
        if isinstance(index, Number) and text in draft.shapes:
            continue
        if line.kind == "sample" and isinstance(index, Index) and text not in draft.lengths:
            if draft.classes.setdefault(text, spell(index.base)) != spell(index.base):
                raise ModelError(f"`{text}` is indexed by two different labels", line.place)
            continue
        step = _lag(index, line.index) if line.kind == "sample" else None
        if step is None or line.index is None or text in draft.classes:
            advice = "an index is the line's own, `x[t]`; an earlier one, `x[t-1]`; or a class, `theta[c[t]]`"
            raise ModelError(f"cannot use {quoted(node)} here: {advice}", line.place)
        if draft.lengths.setdefault(text, draft.sizes[line.index]) != draft.sizes[line.index]:
            raise ModelError(f"`{text}` belongs to another sample, so this line cannot use it", line.place)
        if text in line.texts and not step and "density" not in line.arguments:
            raise ModelError(f"the distribution of {quoted(node)} cannot depend on {quoted(node)} itself", line.place)
        draft.roles.setdefault(text, "covariate")
        if (lag := max(lag, step)) > MAX_LAG:
            raise LimitError(f"{quoted(node)} looks further back than the limit of {MAX_LAG} steps", line.place)
    if line.span and line.span.first not in (1, lag + 1):
        raise ModelError(f"count the observations from 1, not from {line.span.first}", line.place)
    return replace(line, lag=lag)


def _lag(written: Formula, index: Formula | None) -> int | None:
    match written:
        case Add((first, Neg(Number(step, 0)))) if first == index:
            return int(step)
    return 0 if written == index else None
