"""From a person's letters to the model's: n for N, y for x, p for θ."""

from __future__ import annotations

from dataclasses import dataclass

from ..formula import tree as t
from ..formula.names import spelling
from ..formula.tree import Formula, Name
from .key import Key

SIZES = {"n", "N", "m", "M"}
CONSTANTS = {"C", "c"}


@dataclass(frozen=True)
class Translation:
    """`single` says that the formula is about one observation, written with no index or with a free one.

    `has_constant` says that it had an unnamed constant, such as C, for which 1 now stands.
    """

    formula: Formula
    single: bool
    has_constant: bool


def translated(formula: Formula, key: Key, aliases: dict[Name, Name]) -> Translation | None:
    """None if the formula keeps a letter that cannot be placed."""
    variables = key.problem.variables
    formula = t.substitute(_with_own_indices(_over_the_sample(formula, key)), aliases)
    indexed = dict.fromkeys(node.base for node in formula.walk() if isinstance(node, t.Index))
    letters = {name: Name(spelling(name).letter) for name in sorted(t.free_names(formula))}
    averaged = {Name(name): letter for name, letter in letters.items() if spelling(name).accents == ("bar",)}
    theirs = [name for name in dict.fromkeys([*indexed, *averaged.values()]) if isinstance(name, Name)]
    data = _matched(
        [name for name in theirs if name.text not in variables], [n for n in key.sequences if n not in theirs]
    )
    free_indices = {
        Name(name): t.number(1)
        for node in formula.walk()
        if isinstance(node, t.Index)
        for index in node.indices
        for name in t.free_names(index) & t.free_names(formula)
        if name not in key.sizes
    }
    constants = {
        Name(name): t.number(1) for name in letters if letters[name].text in CONSTANTS and name not in variables
    }
    changes: dict[Name, Formula] = {**data, **free_indices, **constants}
    for name, letter in letters.items():
        ours = data.get(letter, letter)
        is_foreign = name not in variables or variables[name].role == "index"
        if name in SIZES and is_foreign and len(key.sizes) == 1 and Name(name) not in changes:
            changes[Name(name)] = key.sizes[0]
        elif ours in key.sequences and (statistic := _statistic(Name(name), ours, key)):
            changes[Name(name)] = statistic
    formula, bare = _observation_for_bare_name(t.substitute(formula, changes), key)
    return Translation(formula, bare or bool(free_indices), bool(constants)) if key.is_in_own_names(formula) else None


def _over_the_sample(formula: Formula, key: Key) -> Formula:
    """Σ_i x_i, max_i x_i and max(x_1, …, x_n) run over the whole sample."""
    formula = formula.map(lambda child: _over_the_sample(child, key))
    first, size = t.number(1), key.sizes[0]
    match formula if len(key.sizes) == 1 else None:
        case Name(unwritten) if unwritten.startswith("#"):
            return size
        case t.Optimum("max" | "min" as operator, t.Index(_, (Name() as index,)) as body, over) if over == (index,):
            return t.Fold(operator, body, index, first, size)
        case t.Apply(Name("max" | "min" as operator), (t.Index(Name() as data), *middle, t.Index(_, (last,)))):
            if t.DOTS in middle:
                return t.Fold(operator, data[Name("#")], Name("#"), first, last)
    return formula


def _with_own_indices(formula: Formula, depth: int = 0) -> Formula:
    """Renames what sums bind, so that no letter put in later is captured."""
    if isinstance(formula, t.Fold):
        index = Name(f"#{depth}")
        body, where = (part and t.substitute(part, {formula.variable: index}) for part in (formula.body, formula.where))
        formula = t.Fold(formula.operator, body, index, formula.low, formula.high, where)  # type: ignore[arg-type]
    return formula.map(lambda child: _with_own_indices(child, depth + isinstance(formula, t.Fold)))


def _matched(theirs: list[Name], ours: list[Name]) -> dict[Name, Name]:
    """By letter case, and then by elimination."""
    pairs = {their: our for their in theirs for our in ours if their.text.lower() == our.text.lower()}
    theirs, ours = [name for name in theirs if name not in pairs], [name for name in ours if name not in pairs.values()]
    return pairs | (dict(zip(theirs, ours)) if len(theirs) == len(ours) == 1 else {})


def _statistic(name: Name, sequence: Name, key: Key) -> Formula | None:
    """The sample mean or an extreme, where the page takes the notation for granted."""
    accents, _, subscript, _ = spelling(name.text)
    index, (size, *_) = Name("#"), key.problem.variables[sequence.text].length
    if size is None:
        return None
    if accents == ("bar",):
        return t.Fold("sum", sequence[index], index, t.number(1), size) / size
    extreme = {"(1)": "min", "min": "min", "(n)": "max", "max": "max"}.get(subscript.lower())
    return t.Fold(extreme, sequence[index], index, t.number(1), size) if extreme and not accents else None


def _observation_for_bare_name(formula: Formula, key: Key) -> tuple[Formula, bool]:
    def change(node: Formula) -> Formula:
        if isinstance(node, Name) and node in key.sequences:
            return node[1]
        return node if isinstance(node, t.Index) and node.base in key.sequences else node.map(change)

    changed = change(formula)
    return changed, changed != formula
