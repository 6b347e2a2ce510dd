"""The ways of writing out definitions in two formulas, from the fewest to all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import filterfalse

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import (
    CONSTANT,
    beside_their_parameters,
    contains,
    is_numeric,
    is_probability,
    name_of,
    size,
)
from ..reading.document import Line
from .definitions import HAT, Meaning
from .scope import Scope
from .shapes import is_identity

MAX_TERMS = 24
MAX_SIZE = 1_500
MAX_VARIATIONS = 12


@dataclass(eq=False)
class Unfolding:
    """A meaning for each of some terms.

    `is_varied`: one of them is not the likeliest. `is_coherent`: no term is left whose definition ties it to the rest.
    """

    chosen: Mapping[Formula, Meaning]
    is_varied: bool = False
    is_coherent: bool = True
    _done: dict[Formula, Formula] = field(default_factory=dict)

    def __call__(self, formula: Formula) -> Formula:
        if not self.chosen or self.chosen.keys().isdisjoint(terms(formula)):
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


def terms(formula: Formula) -> tuple[Formula, ...]:
    """The parts that might be defined, outermost first."""
    found: tuple[Formula, ...] | None = formula.__dict__.get("_terms")
    if found is None:
        found = formula.__dict__["_terms"] = tuple(_terms(formula))
    return found


def _terms(node: Formula) -> Iterator[Formula]:
    if not isinstance(node, t.Add | t.Neg | t.Div | t.Number | t.Constant):
        yield node
    if isinstance(node, t.Apply):
        inside = () if _is_opaque(node) else node.arguments
    else:
        inside = () if isinstance(node, t.Index) and isinstance(node.base, Name) else tuple(node.children())
    bound = node.variable if isinstance(node, t.BINDERS) else None
    for child in inside:
        yield from (term for term in terms(child) if term != bound) if bound else terms(child)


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
        parts = ([name.text.lower() for name in map(_subject, part) if name] for part in (node.arguments, node.given))
        return frozenset([f"{(name_of(node) or CONSTANT).text}{[sorted(set(part)) for part in parts]}"])
    inside = frozenset().union(*map(atoms, node.arguments if isinstance(node, t.Moment) else node.children()))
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
    apart = {name for side in (left, right) for name in beside_their_parameters(side)}
    kept |= {term for term in terms(left) + terms(right) if name_of(term) in apart and _has_only_hat(scope, term)}
    lineage: dict[Formula, frozenset[Line]] = {}
    met: dict[Formula, None] = {}
    in_numbers = is_numeric(right) or is_numeric(left)
    grown = partial(_grown, scope, left, right)
    for unfolding in grown(kept, {}, lineage, in_numbers):
        met |= dict.fromkeys(unfolding.chosen)
        yield unfolding
    if guesses := {term for term in met if _is_guess(scope.meanings(term)[0])}:
        yield from grown(kept | guesses, {}, {}, in_numbers)
    if any(len({meaning.is_value for meaning in scope.meanings(term)}) > 1 for term in met):
        yield from grown(kept, {}, {}, not in_numbers)
    options = [
        (rank + 2 * len(lineage.get(term, ())), rank, term)
        for term in (met if varied else ())
        if _is_uneven(term, left, right, lineage)
        for rank in range(1, len(scope.meanings(term)))
    ]
    for _, rank, term in sorted(options, key=lambda option: option[0])[:MAX_VARIATIONS]:
        yield from (u for u in grown(kept, {term: rank}, {}, in_numbers) if term in u.chosen)


def completed(scope: Scope, unfolding: Unfolding, sides: Formula) -> Unfolding:
    """With the terms written out that the other letters fix, so that a counter-example does not set x̄ apart from x."""
    for _ in range(MAX_TERMS):
        present = atoms(unfolding(sides))
        written = (term for term in terms(unfolding(sides)) if term not in unfolding.chosen)
        options = ((term, m) for term in written for m in list(filterfalse(_is_guess, scope.meanings(term)))[:1])
        sure = ((term, m) for term, m in options if not (m.doubtful or atoms(term) <= atoms(m.body)))
        tied = next(((term, m) for term, m in sure if set() < atoms(unfolding(m.body)) - {"n", "N"} <= present), None)
        if tied is None:
            break
        unfolding = Unfolding({**unfolding.chosen, tied[0]: tied[1]})
    return unfolding


def _is_uneven(term: Formula, left: Formula, right: Formula, lineage: Mapping[Formula, frozenset[Line]]) -> bool:
    """Another meaning seldom matters for what both sides use alike, or for what lies deep in their definitions."""
    ours, theirs = terms(left).count(term), terms(right).count(term)
    return ours != theirs or (not ours and len(lineage.get(term, ())) < 3) or size(left + right) < 40


def _grown(
    scope: Scope,
    left: Formula,
    right: Formula,
    kept: frozenset[Formula],
    ranks: Mapping[Formula, int],
    lineage: dict[Formula, frozenset[Line]],
    in_numbers: bool,
) -> Iterator[Unfolding]:
    """First the terms that only one side has, then those that the sides use unequally, then the rest.

    `lineage` notes the lines through which each term came in. None is used twice in a row of descent, so that a
    recursion is taken one step back and no further. `in_numbers` puts a term's value before its formula.
    """
    sizes = {node.high for node in terms(left) + terms(right) if isinstance(node, t.Fold)}
    unfolding, refused, stage = Unfolding({}), set(kept), -1
    lineage.update(dict.fromkeys(terms(left) + terms(right), frozenset()))

    def meaning_of(term: Formula) -> Meaning | None:
        used = lineage.get(term, frozenset())
        options = [] if term in refused else scope.meanings(term)
        if len(options) > 1:
            options = sorted(options, key=lambda m: (m.doubtful, m.source is None, m.is_value != in_numbers))
        options = [m for m in options[ranks.get(term, 0) :] if not (term in sizes and contains(m.body, t.Div, t.Pow))]
        fresh = (m for k, m in enumerate(options) if not m.source or (k == 0 and m.source.line not in used))
        return next(fresh, None)

    for _ in range(MAX_TERMS):
        sides = unfolding(left), unfolding(right)
        counts = [Counter(terms(side)) for side in sides]
        if sum(sum(count.values()) for count in counts) > MAX_SIZE:
            return
        meanings = {term: meaning for term in counts[0] | counts[1] if (meaning := meaning_of(term))}
        urgency = {term: _urgency(term, meaning, counts, sides) for term, meaning in meanings.items()}
        term = min(urgency, key=urgency.__getitem__, default=None)
        sure = (meaning for meaning in meanings.values() if not (_is_guess(meaning) or meaning.doubtful))
        unfolding.is_coherent = all((atoms(sides[0]) | atoms(sides[1])).isdisjoint(atoms(m.body)) for m in sure)
        is_even = atoms(sides[0]) == atoms(sides[1]) and stage < 3
        if term is None or urgency[term][0] > max(stage, 0) or stage in (-1, 1) or is_even:
            yield unfolding
        if term is None:
            return
        stage, meaning = urgency[term][0], meanings[term]
        refused.add(term)
        if term not in terms(unfolding(meaning.body)):
            descent = lineage.get(term, frozenset()).union([meaning.source.line] if meaning.source else [])
            lineage.update({new: descent for new in terms(meaning.body) if new not in lineage})
            unfolding = Unfolding({**unfolding.chosen, term: meaning}, bool(ranks))
    yield unfolding


def _has_only_hat(scope: Scope, term: Formula) -> bool:
    return all(meaning.basis == HAT for meaning in scope.meanings(term))


def _is_guess(meaning: Meaning) -> bool:
    is_backward = meaning.source is not None and meaning.source.backward
    return (
        meaning.is_value
        or meaning.guessed
        or (meaning.doubtful and meaning.source is not None)
        or meaning.basis == HAT
        or is_backward
    )


def _urgency(
    term: Formula, meaning: Meaning, counts: list[Counter[Formula]], sides: tuple[Formula, Formula]
) -> tuple[int, ...]:
    here, there = counts[0][term], counts[1][term]
    lone = not (here and there)
    other = atoms(sides[bool(here)])
    is_guess = _is_guess(meaning)
    stage = (2 if is_guess else 0) if lone else 1 if here != there and not is_guess else 4 if is_guess else 3
    return (
        stage,
        not isinstance(term, t.Apply | t.Derivative | t.Integral),
        -len(atoms(meaning.body) & other - atoms(term)),
    )
