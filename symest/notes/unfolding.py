"""The ways of writing out definitions in two formulas, from the fewest to all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..formula import tree as t
from ..formula.tree import Formula, Name
from .definitions import Meaning, Scope
from .names import CONSTANT, is_probability, name_of, size
from .shapes import is_identity

MAX_TERMS = 24
MAX_SIZE = 4_000
MAX_VARIATIONS = 20


@dataclass(eq=False)
class Unfolding:
    """A meaning for each of some terms. `kept` are the names that stay as they are."""

    chosen: Mapping[Formula, Meaning]
    _done: dict[Formula, Formula] = field(default_factory=dict)

    def __call__(self, formula: Formula) -> Formula:
        if not self.chosen:
            return formula
        if formula not in self._done:
            self._done[formula] = formula  # stands meanwhile, should a definition lead back to it
            self._done[formula] = self._unfolded(formula)
        return self._done[formula]

    def _unfolded(self, node: Formula) -> Formula:
        if meaning := self.chosen.get(node):
            return self(meaning.body)
        if isinstance(node, Name):
            return node
        if isinstance(node, t.Apply):
            return node if _is_opaque(node) else replace(node, arguments=tuple(map(self, node.arguments)))
        if isinstance(node, t.Index) and isinstance(node.base, Name):
            return node
        moving = [name for variable in _variables(node) if (name := name_of(variable)) in self.chosen]
        if moving and isinstance(name := moving[0], Name):
            inside = Unfolding({term: meaning for term, meaning in self.chosen.items() if term != name})(node)
            return t.At(inside, name, self(name)) if isinstance(node, t.Derivative) else inside
        if isinstance(node, t.Derivative):
            return replace(node, body=self(node.body))
        return node.map(self)

    @property
    def meanings(self) -> list[Meaning]:
        return list(self.chosen.values())


def _variables(node: Formula) -> tuple[Formula, ...]:
    return (node.variable,) if isinstance(node, t.BINDERS) else node.variables if isinstance(node, t.Derivative) else ()


def _is_opaque(call: t.Apply) -> bool:
    return is_probability(call) or bool(call.given)


def terms(formula: Formula, bound: frozenset[Formula] = frozenset()) -> Iterator[Formula]:
    """The parts that might be defined, outermost first."""
    if formula in bound or isinstance(formula, t.Number | t.Constant):
        return
    if not isinstance(formula, t.Add | t.Neg | t.Div):
        yield formula
    if isinstance(formula, t.Apply):
        inside = () if _is_opaque(formula) else formula.arguments
    else:
        inside = () if isinstance(formula, t.Index) and isinstance(formula.base, Name) else tuple(formula.children())
    if isinstance(formula, t.BINDERS):
        bound |= {formula.variable}
    for child in inside:
        yield from terms(child, bound)


def atoms(formula: Formula) -> frozenset[str]:
    """What the value depends on, as far as can be seen: free letters, and functions with no formula."""
    found: frozenset[str] | None = formula.__dict__.get("_atoms")
    if found is None:
        found = formula.__dict__["_atoms"] = _atoms(formula)
    return found


def _atoms(node: Formula) -> frozenset[str]:
    if isinstance(node, Name):
        return frozenset() if node == CONSTANT or is_identity(node) else frozenset([node.text])
    if isinstance(node, t.Apply) and _is_opaque(node):
        letters = [
            {str(n and n.text).lower() for p in part for n in [_subject(p)]} for part in (node.arguments, node.given)
        ]
        return frozenset([f"{_subject(node.function)}{sorted(letters[0])}{sorted(letters[1])}"])
    inside = frozenset().union(*map(atoms, node.children()))
    if isinstance(node, t.Integral | t.Between | t.Limit | t.Fold):
        return inside - {node.variable.text}
    if isinstance(node, t.At):
        return atoms(node.body) - {node.variable.text} | atoms(node.value)
    return inside


def _subject(argument: Formula) -> Name | None:
    return name_of(argument.sides[0] if isinstance(argument, t.Relation) else argument)


def unfoldings(
    scope: Scope, left: Formula, right: Formula, kept: frozenset[Formula], varied: bool
) -> Iterator[Unfolding]:
    """With the likeliest meaning of each term first, and then with another meaning for one term at a time."""
    met: dict[Formula, None] = {}
    for unfolding in _grown(scope, left, right, kept, {}):
        met |= dict.fromkeys(unfolding.chosen)
        yield unfolding
    options = [(rank, term) for term in met if varied for rank in range(1, len(scope.meanings(term)))]
    for rank, term in sorted(options, key=lambda option: option[0])[:MAX_VARIATIONS]:
        yield from (u for u in _grown(scope, left, right, kept, {term: rank}) if term in u.chosen)


def _grown(
    scope: Scope, left: Formula, right: Formula, kept: frozenset[Formula], ranks: Mapping[Formula, int]
) -> Iterator[Unfolding]:
    """First the terms that only one side has, then those that the sides use unequally, then the rest."""
    unfolding, refused, stage = Unfolding({}), set(kept), -1
    for _ in range(MAX_TERMS):
        sides = unfolding(left), unfolding(right)
        counts = [
            Counter(term for term in terms(side) if term not in refused and scope.meanings(term)) for side in sides
        ]
        if sum(map(size, sides)) > MAX_SIZE:
            return
        options = {
            term: _urgency(term, scope.meanings(term)[ranks.get(term, 0)], counts, sides)
            for term in (*counts[0], *counts[1])
        }
        term = min(options, key=lambda option: options[option], default=None)
        if term is None or options[term][0] > max(stage, 0) or stage == 1 or atoms(sides[0]) == atoms(sides[1]):
            yield unfolding
        if term is None:
            return
        stage, meaning = options[term][0], scope.meanings(term)[ranks.get(term, 0)]
        refused.add(term)
        uses = sum(other.source is meaning.source for other in unfolding.meanings if meaning.source)
        is_recursive = name_of(term) is not None and name_of(term) in map(name_of, terms(meaning.body))
        if term not in terms(unfolding(meaning.body)) and uses < (2 if is_recursive else 4):
            unfolding = Unfolding({**unfolding.chosen, term: meaning})
    yield unfolding


def _urgency(
    term: Formula, meaning: Meaning, counts: list[Counter[Formula]], sides: tuple[Formula, Formula]
) -> tuple[int, ...]:
    here, there = counts[0][term], counts[1][term]
    lone = not (here and there)
    other = atoms(sides[bool(here)])
    is_guess = (
        meaning.is_value
        or meaning.basis.startswith("a hat")
        or (meaning.source is not None and meaning.source.backward)
    )
    stage = (2 if is_guess else 0) if lone else 1 if here != there and not is_guess else 4 if is_guess else 3
    return (
        stage,
        not isinstance(term, t.Apply | t.Derivative | t.Integral),
        -len(atoms(meaning.body) & other - atoms(term)),
    )
