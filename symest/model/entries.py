"""The entries of vectors: an index that runs over them in a sum, and a prior on each of them."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial

from ..errors import ModelError
from ..formula.tidy import tidy
from ..formula.tree import Fold, Formula, Index, Name, Transpose, add, free_names, mul, number, substitute
from .arithmetic import settle
from .constants import constant
from .draft import Declaration, Draft, Loop, everywhere, names_in
from .families import SIMPLICES
from .spelling import quoted, spell

MAX_WRITTEN_OUT = 30  # terms of a sum


def counters(draft: Draft) -> dict[str, Loop]:
    """The index of each `sum(… for k in 1..p)`."""
    folds = [node for node in draft.nodes() if isinstance(node, Fold)]
    return {fold.variable.text: Loop(fold.variable, fold.low, fold.high) for fold in reversed(folds)}


def write_out_folds(draft: Draft) -> None:
    """A sum such as Σ φ_k x_{t-k} looks back by a different lag in each term, so it is written out."""

    def written(line: Declaration) -> Declaration:
        def rule(node: Formula) -> Formula | None:
            if not isinstance(node, Fold):
                return None
            indices = [index for part in node.body.walk() if isinstance(part, Index) for index in part.indices]
            if all(index == node.variable or node.variable.text not in free_names(index) for index in indices):
                return None
            given = {Name(text): number(draft.values[text]) for text in free_names(node.high) if _is_whole(text, draft)}
            low, high = constant(node.low), constant(substitute(node.high, given))
            if low is None or high is None or high - low >= MAX_WRITTEN_OUT:
                advice = f"so its range must be in numbers, with at most {MAX_WRITTEN_OUT} terms"
                raise ModelError(f"{quoted(node)} does arithmetic on its index, {advice}", line.place)
            for name in given:
                draft.known.append(name.text)
                draft.roles[name.text] = "known"
            for part in node.body.walk():
                if isinstance(part, Index) and part.indices == (node.variable,) and isinstance(part.base, Name):
                    draft.shapes.setdefault(part.base.text, ("vector", (number(high - low + 1),)))
                    draft.origins |= {part.base.text: node.low} if low != 1 else {}
            terms = (term_at(node, k) for k in range(int(low), int(high) + 1))
            return change((add if node.operator == "sum" else mul)(*terms))

        change = everywhere(rule)
        return line.map(change)

    draft.declarations = list(map(written, draft.declarations))


def _is_whole(text: str, draft: Draft) -> bool:
    value = draft.values.get(text)
    return isinstance(value, Fraction) and value % 1 == 0


def term_at(fold: Fold, position: int) -> Formula:
    def settled(node: Formula) -> Formula | None:
        return Index(node.base, tuple(map(settle, node.indices))) if isinstance(node, Index) else None

    return tidy(everywhere(settled)(substitute(fold.body, {fold.variable: number(position)})))


def is_on_entries(line: Declaration, draft: Draft) -> bool:
    """As `w[j] ~ Laplace(0, b)` is, where the other lines use `w` as a vector, or by class or by group."""
    text, others = line.texts[0], [other for other in draft.declarations if other is not line]
    if not isinstance(line.index, Name) or line.outer or line.noise or text in (*draft.values, *draft.latent):
        return False
    inner = {*map(Name, counters(draft))}
    for other in others:
        for node in (node for formula in other.formulas for node in formula.walk()):
            if isinstance(node, Index) and node.base == Name(text):
                index, *second = node.indices
                return not second and (isinstance(index, Index) or index in inner or index == other.outer)
    nodes = [node for other in others for formula in other.formulas for node in formula.walk()]
    vector = draft.shapes.get(text, ("",))[0] == "vector" or Transpose(Name(text)) in nodes
    return vector and Name(text) in nodes and line.family not in ("MultivariateNormal", *SIMPLICES)


def name_counters(draft: Draft) -> None:
    """Gives a role to the indices that run over entries, and to the names at their ends."""
    draft.counters |= counters(draft)
    outer = {line.outer for line in draft.declarations}
    samples = {
        index for line in draft.lines("sample") for index in (*line.indices, *(loop.index for loop in line.loops))
    }
    for position, line in enumerate(draft.declarations):
        for node in (node for formula in line.formulas for node in formula.walk() if isinstance(node, Fold)):
            if node.variable in samples:
                advice = "give the sum an index of its own, as in `sum(A[k]*r[k]^n for k in 1..p)`"
                raise ModelError(f"`{node.variable.text}` counts the observations; {advice}", line.place)
        if line.kind == "prior" and isinstance(line.index, Name) and line.index not in outer:
            index = draft.fresh("j", "k", "l") if line.index in samples else line.index
            line = line.map(partial(substitute, replacements={line.index: index}))
            draft.declarations[position] = replace(line, index=index)
            draft.counters.setdefault(index.text, line.span)
    sequences = [spell(node.base) for node in draft.nodes() if isinstance(node, Index)]
    for text in draft.counters:
        if text in (*draft.distributed, *draft.values, *draft.known, *sequences):
            raise ModelError(f"`{text}` is an index, so it cannot be anything else", draft.where(text))
    for formula, place in ((formula, line.place) for line in draft.lines("sample") for formula in line.formulas):
        if loose := sorted(free_names(formula) & draft.counters.keys() - set(names_in(filter(None, samples)))):
            raise ModelError(f"`{loose[0]}` is an index, and has no value outside its own sum or line", place)
    draft.roles |= dict.fromkeys(draft.counters, "index")


def index_priors(draft: Draft) -> None:
    """A prior on a name that has a value for each group, or for each hidden class, is on each of those values."""
    for position, line in enumerate(draft.declarations):
        text = line.texts[0]
        if line.kind != "prior" or not (text in draft.groups or text in draft.classes):
            continue
        if line.index is None and (text in draft.groups or draft.classes[text] in draft.latent):
            outer = [index for index, extent in draft.sizes.items() if extent == draft.groups.get(text)]
            index = outer[0] if outer else draft.fresh("k", "j", "l")
            draft.roles.setdefault(spell(index), "index")
            members = {name: name[index] for name in line.names}
            draft.declarations[position] = replace(line.map(partial(substitute, replacements=members)), index=index)
        elif text in draft.classes:
            for node in (node for formula in line.formulas for node in formula.walk()):
                if isinstance(node, Index) and node.indices == (line.index,):
                    draft.classes[spell(node.base)] = draft.classes[text]


def dimensions(draft: Draft) -> list[str]:
    """The names at the ends of the sums."""
    ends = [end for node in draft.nodes() if isinstance(node, Fold) for end in (node.low, node.high)]
    ends += [end for loop in draft.counters.values() if loop for end in (loop.first, loop.last)]
    return names_in(ends)
