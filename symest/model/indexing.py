"""Gives each sample its indices and their extents, and finds the covariates and the names by class or by group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ..errors import LimitError, ModelError
from ..formula.tree import Add, Formula, Index, Name, Neg, Number, free_names, number, substitute
from .arithmetic import count, settle
from .constants import constant
from .draft import Declaration, Draft, Extent, Loop, everywhere, names_in
from .families import WISHARTS
from .literals import extent
from .problem import Notation
from .spelling import listed, quoted, spell

MAX_LAG = 24
_N, _ONE = Name("N"), number(1)


def index_samples(draft: Draft, notation: Notation) -> None:
    """Samples of one extent may share an index; samples of two never do, even if they are written with one."""
    sizes = _Sizes(draft, notation)
    _index_groups(draft, sizes)
    _separate_lengths(draft)
    positions = [position for position, line in enumerate(draft.declarations) if line.kind == "sample"]
    written = {position: _written_index(draft.declarations[position], draft) for position in positions}
    extents = {position: _extent(position, written, sizes) for position in positions}
    for position, index in written.items():
        if index and all(index != its.size for its in extents.values()):
            draft.sizes.setdefault(index, extents[position])
    for position, index in written.items():
        line, its = draft.declarations[position], extents[position]
        if index is None or draft.sizes.get(index) != its:
            shared = [other for other, same in draft.sizes.items() if same == its and other != line.outer]
            new = shared[0] if shared else draft.fresh(notation.index, "n", "i", "j", "k", "t")
            line = line if index is None else line.map(partial(substitute, replacements={index: new}))
            draft.sizes[new] = its
        else:
            new = index
        draft.lengths |= dict.fromkeys([*line.texts, *events(line)], its)
        draft.groups |= dict.fromkeys([*line.texts, *events(line)], draft.sizes[line.outer]) if line.outer else {}
        draft.declarations[position] = replace(line, index=new)
    for its in draft.sizes.values():
        for text in names_in([its.first, its.last]):
            draft.roles[text] = "known"
            draft.shapes |= {text: ("integer", ())} if text != its.size.text else {}
    for letter, its in draft.sizes.items():
        draft.roles |= {spell(letter): "index", its.size.text: "size"}
    for text in draft.named("index", "size"):
        if text in draft.distributed or draft.roles[text] == "index" and text in (*draft.values, *draft.known):
            hint = "; the sample size is `N`" if text in draft.values else ""
            raise ModelError(
                f"`{text}` counts the observations, so it cannot be anything else{hint}", draft.where(text)
            )
    attach_indices(draft)
    draft.declarations = [_scanned(line, draft) for line in draft.declarations]
    attach_indices(draft)


def events(line: Declaration) -> list[str]:
    """The `d` of `censored(…, event=d)`."""
    return [names_in([law.arguments["event"]])[0] for law in line.laws if "event" in law.arguments]


def _index_groups(draft: Draft, sizes: _Sizes) -> None:
    """The outer one of two indices has one extent in the whole model, and never the default size."""
    for index in dict.fromkeys(line.outer for line in draft.declarations if isinstance(line.outer, Name)):
        loops = [(loop, line) for line in draft.declarations for loop in line.loops if loop.index == index]
        if len({loop for loop, _ in loops}) > 1:
            raise ModelError(f"`{index.text}` is given two ranges", loops[-1][1].place)
        if not loops:
            size = draft.fresh("k", "K", "M")
            draft.sizes[index] = Extent(_ONE, size, size)
        else:
            draft.sizes[index] = sizes.extent(*loops[0], letters=("k", "K", "M"))


def _separate_lengths(draft: Draft) -> None:
    """Samples that have no index, and nothing to do with each other, may differ in length."""
    lines = draft.lines("sample")
    used = {text for line in lines for text in names_in(line.formulas) if text not in line.texts}
    if "N" in draft.values or any(line.index or line.loops or not used.isdisjoint(line.texts) for line in lines):
        return
    if any(len(extent(draft.values[text])) for text in used if text in draft.values):
        return
    lengths = {}
    for position, line in enumerate(draft.declarations):
        if line.kind == "sample" and line.texts[0] in draft.values:
            rank = 2 if line.family in WISHARTS else line.family in ("MultivariateNormal", "Multinomial", "Dirichlet")
            found = extent(draft.values[line.texts[0]])
            lengths[position] = found[0] if len(found) > rank else 1
    if len(set(lengths.values())) > 1:
        draft.places.setdefault("N", draft.place)
        first, *others = dict.fromkeys(lengths.values())
        sizes = {first: _N} | {length: draft.fresh("M", "L", "K") for length in others}
        for position, length in lengths.items():
            draft.declarations[position] = replace(
                draft.declarations[position], loops=(Loop(None, _ONE, sizes[length]),)
            )


def _extent(position: int, written: Mapping[int, Name | None], sizes: _Sizes) -> Extent:
    """By the line's own loop, or that of the lines with the same index."""
    draft = sizes.draft
    line, index = draft.declarations[position], written[position]
    if index and any(index == other.outer for other in draft.declarations):
        return draft.sizes[index]
    lines = [line] if line.span else [draft.declarations[other] for other, its in written.items() if its == index]
    extents = list(dict.fromkeys(sizes.extent(other.span, other) for other in lines if other.span))
    if len(extents) > 1 and index:
        advice = f"say which, as in `for {index.text} in {spell(extents[0].first)}..{spell(extents[0].last)}`"
        raise ModelError(
            f"`{index.text}` runs to {listed((spell(e.last) for e in extents), 'or')}; {advice}", line.place
        )
    return extents[0] if len(extents) == 1 else sizes.extent(Loop(None, _ONE, _N), line)


class _Sizes:
    """The name for each size: as written, or our own letter for `N` and for a number."""

    def __init__(self, draft: Draft, notation: Notation) -> None:
        self.draft, self.notation = draft, notation
        self.names: dict[object, Name] = {}

    def extent(self, loop: Loop, line: Declaration, letters: tuple[str, ...] = ()) -> Extent:
        lags = [_lag(node.indices[-1], loop.index) or 0 for node in _indexed(line)]
        first = _ONE if constant(loop.first) == 1 + max(lags, default=0) else loop.first  # 2..T, of a chain from x_1
        length = count(first, loop.last)
        if (value := constant(length)) is not None:
            if (value, letters) not in self.names:
                self.names[value, letters] = self._numbered(Fraction(value), letters)
            size = self.names[value, letters]
            return Extent(first, settle(size + first - 1), size)
        names = names_in([length])
        slope = constant(settle(count(*(substitute(length, {Name(names[0]): number(k)}) for k in (1, 2))) - 1))
        nonlinear = [node for node in length.walk() if isinstance(node, Name)] != [Name(names[0])]
        if nonlinear or (slope or 0) < 1:
            advice = "as in `1..m`, `0..N-1` or `-M..M`"
            raise ModelError(
                f"one name must fix the length of a range, {advice}; here it is {quoted(length)}", line.place
            )
        size = Name(names[0])
        if size == _N:
            size = self.names[None] = self.names.get(None) or self._default()
        return Extent(substitute(first, {_N: size}), substitute(loop.last, {_N: size}), size)

    def _default(self) -> Name:
        draft, letter = self.draft, self.notation.size
        indices = [index for line in draft.declarations for index in line.indices]
        dimensions = [size for _, sizes in draft.shapes.values() for size in sizes]
        if letter in (*draft.distributed, *names_in([*draft.nodes(), *indices, *dimensions])):
            letter = "N"
        for line in draft.declarations:
            if "N" not in line.texts and "N" in names_in(line.formulas) and not uses_index(line):
                raise _size_as_argument("N", draft)
        if "N" in draft.distributed:
            return draft.fresh("n", "m", "M")
        draft.places.setdefault(letter, draft.place)
        if letter != "N" and "N" in draft.values:
            draft.assign(letter, draft.values.pop("N"), draft.where("N"))
        draft.rewrite(lambda formula: substitute(formula, {_N: Name(letter)}))
        return Name(letter)

    def _numbered(self, value: Fraction, letters: tuple[str, ...]) -> Name:
        draft = self.draft
        if any(not line.span for line in draft.lines("sample")):
            draft.places.setdefault("N", draft.place)
        name = draft.fresh(*letters or (self.notation.size, "N", "M"))
        draft.values[name.text] = value
        return name


def uses_index(line: Declaration) -> bool:
    """Whether an index enters the distribution as a number, as in cos(2πn/N)."""
    unindexed = everywhere(lambda node: node.base if isinstance(node, Index) else None)
    indices = {*line.indices, *(loop.index for loop in line.loops)}
    return any(Name(text) in indices for text in names_in(map(unindexed, line.formulas)))


def _size_as_argument(text: str, draft: Draft) -> ModelError:
    return ModelError(
        f"`{text}` is the sample size, so it cannot be in a distribution's arguments; use another letter there",
        draft.where(text),
    )


def _indexed(line: Declaration) -> Iterator[Index]:
    return (node for formula in line.formulas for node in formula.walk() if isinstance(node, Index))


def _written_index(line: Declaration, draft: Draft) -> Name | None:
    if line.index is not None and not isinstance(line.index, Name):
        advice = "a chain is written `x[t] ~ Normal(phi*x[t-1], v)`"
        raise ModelError(
            f"the index on the left of `~` is a plain letter, not {quoted(line.index)}; {advice}", line.place
        )
    plain = [index for node in _indexed(line) for index in node.indices if not isinstance(index, Index)]
    letters = [text for text in names_in(plain) if text not in (*draft.distributed, *draft.values, *draft.counters)]
    letters = names_in(filter(None, [line.index, line.span.index if line.span else None, *map(Name, letters)]))
    letters = [text for text in letters if Name(text) != line.outer]
    if len(letters) > 1:
        advice = f"use one throughout, or put both on the left, as in `{line.texts[0]}[{','.join(letters[:2])}]`"
        raise ModelError(f"this line has the indices {listed(letters)}; {advice}", line.place)
    return Name(letters[0]) if letters else None


def attach_indices(draft: Draft) -> None:
    """Within a sample's line, the bare name of a sequence stands for its current member."""

    def attached(line: Declaration) -> Declaration:
        def rule(node: Formula) -> Formula | None:
            if isinstance(node, Index):
                return Index(node.base, tuple(map(change, node.indices)))
            if isinstance(node, Name) and line.kind == "sample" and (extents := extents_of(node.text, draft)):
                fitting = [line.indices, line.indices[-1:], line.indices[:1]]
                indices = next((some for some in fitting if [draft.sizes[i] for i in some] == extents), None)
                if indices is None:
                    raise ModelError(f"`{node.text}` belongs to another sample, so this line cannot use it", line.place)
                return Index(node, indices)
            return None

        change = everywhere(rule)
        return line.map(change)

    draft.declarations = [attached(line) for line in draft.declarations]


def extents_of(text: str, draft: Draft) -> list[Extent]:
    return [table[text] for table in (draft.groups, draft.lengths) if text in table]


def _scanned(line: Declaration, draft: Draft) -> Declaration:
    """Notes what the line's indices say about the names that carry them."""
    for text in names_in(line.formulas):
        if draft.roles.get(text) == "size" and not uses_index(line):
            raise _size_as_argument(text, draft)
        if line.kind != "sample" and text in draft.lengths and text not in line.texts:
            raise ModelError(f"a prior cannot depend on the data `{text}`", line.place)
    return replace(line, lag=max((_member(node, line, draft) for node in _indexed(line)), default=0))


def _member(node: Index, line: Declaration, draft: Draft) -> int:
    """Returns how far back it looks."""
    text, indices = spell(node.base), node.indices
    if line.kind == "start" and (text, indices) == (line.texts[0], (line.index,)):
        return 0
    if is_entry(indices[-1], draft) and (len(indices) == 2 or text not in draft.lengths and _is_array(node, draft)):
        indices = indices[:-1]
        if not indices or is_entry(indices[0], draft):
            return 0
    if line.kind == "prior" and indices == (line.index,):  # of the same group
        draft.groups.setdefault(text, draft.sizes[indices[0]])
        return 0
    if line.kind == "sample" and len(indices) == 1 and isinstance(indices[0], Index) and text not in draft.lengths:
        if draft.classes.setdefault(text, spell(indices[0].base)) != spell(indices[0].base):
            raise ModelError(f"`{text}` is indexed by two different labels", line.place)
        return 0
    by_group = indices == (line.outer,)
    step = 0 if by_group else _lag(indices[-1], line.index) if line.kind == "sample" else None
    if step is None or text in draft.classes or indices[:-1] not in ((), (line.outer,)) or step and line.outer:
        advice = "an index is the line's own, `x[t]`; an earlier one, `x[t-1]`; or a class, `theta[c[t]]`"
        raise ModelError(f"cannot use {quoted(node)} here: {advice}", line.place)
    extents = [draft.sizes[index] for index in (line.indices[:1] if by_group else line.indices[-len(indices) :])]
    if extents_of(text, draft) not in ([], extents):
        raise ModelError(f"`{text}` belongs to another sample, so this line cannot use it", line.place)
    if by_group and text not in (*draft.values, *draft.known, *draft.lengths):
        draft.groups[text] = extents[0]
        return 0
    draft.lengths[text] = extents[-1]
    draft.groups |= {text: extents[0]} if len(extents) == 2 else {}
    if text in line.texts and not step and not line.is_written_out:
        raise ModelError(f"the distribution of {quoted(node)} cannot depend on {quoted(node)} itself", line.place)
    draft.roles.setdefault(text, "covariate")
    if step > MAX_LAG:
        raise LimitError(f"{quoted(node)} looks further back than the limit of {MAX_LAG} steps", line.place)
    return step


def is_entry(index: Formula, draft: Draft) -> bool:
    """Whether the index picks an entry of a vector, and no member of a sample."""
    return isinstance(index, Number) or spell(index) in draft.counters and index not in draft.sizes


def _is_array(node: Index, draft: Draft) -> bool:
    in_sums = (part for part in draft.nodes() if isinstance(part, Index) and spell(part.indices[-1]) in draft.counters)
    return bool(free_names(node.indices[-1])) or spell(node.base) in (*draft.shapes, *(spell(p.base) for p in in_sums))


def _lag(written: Formula, index: Formula | None) -> int | None:
    match written:
        case Add((first, Neg(Number(step, 0)))) if first == index:
            return int(step)
    return 0 if written == index else None
