"""The ways of writing out definitions in two formulas, from the fewest to all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..costs import cost
from ..names import COMPLEMENT, CONSTANT, is_numeric, is_probability, name_of, remembered, size
from ..reading.document import Line
from .definitions import Meaning
from .scope import Scope
from .shapes import is_identity

MAX_TERMS = 16
MAX_SIZE = 900
MAX_VARIATIONS = 10
LONE, UNEVEN, EVEN, LONE_VALUE, EVEN_VALUE = range(5)
Sides = tuple[Formula, Formula]
Terms = frozenset[Formula]
Rank = tuple[float, ...]


@dataclass(eq=False)
class Unfolding:
    """A meaning for each of some terms. It `fixes` a letter if it gives a value to one that both sides leave free."""

    chosen: Mapping[Formula, Meaning]
    fixes: bool = False
    _done: dict[Formula, Formula] = field(default_factory=dict)

    @property
    def cost(self) -> float:
        dearest = max((meaning.cost for meaning in self.chosen.values()), default=0)
        return dearest + len(self.chosen) * cost("definition") / 10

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
            return self._again(node.map(lambda child: child if _is_variate(child, node) else self(child)))
        if isinstance(node, t.Index) and isinstance(node.base, Name):
            return node
        moving = [name for variable in _variables(node) if (name := name_of(variable)) in self.chosen]
        if moving and isinstance(name := moving[0], Name):
            inside = Unfolding({term: meaning for term, meaning in self.chosen.items() if term != name})(node)
            return t.At(inside, name, self(name)) if isinstance(node, t.Derivative) else inside
        if isinstance(node, t.Derivative):
            return replace(node, body=self(node.body))
        if isinstance(node, t.Moment):
            return self._again(replace(node, arguments=tuple(map(self, node.arguments))))
        return self._again(node.map(self))

    def _again(self, node: Formula) -> Formula:
        """With its arguments written out, it may have a meaning that it had not before."""
        return self(node) if node in self.chosen else node


def _variables(node: Formula) -> tuple[Formula, ...]:
    return (node.variable,) if isinstance(node, t.BINDERS) else node.variables if isinstance(node, t.Derivative) else ()


def _is_variate(part: Formula, call: t.Apply) -> bool:
    """In p(x | θ) a letter says which density is meant, so it stays as it is."""
    return part is call.function or is_probability(call) and name_of(part) is not None


@remembered
def terms(node: Formula) -> tuple[Formula, ...]:
    """The parts that might be defined, outermost first."""
    if isinstance(node, t.Apply):
        inside = tuple(part for part in node.arguments + node.given if not _is_variate(part, node))
    else:
        inside = () if isinstance(node, t.Index) and isinstance(node.base, Name) else node.children()
    below = [term for child in inside for term in terms(child)]
    below = [term for term in below if term != node.variable] if isinstance(node, t.BINDERS) else below
    return tuple(below) if isinstance(node, t.Add | t.Neg | t.Number | t.Constant | t.Relation) else (node, *below)


@remembered
def atoms(node: Formula) -> frozenset[str]:
    """What the value depends on, as far as can be seen: free letters, and functions with no formula."""
    if isinstance(node, Name):
        return frozenset() if node in (CONSTANT, COMPLEMENT) or is_identity(node) else frozenset([node.text])
    if isinstance(node, t.Index):
        return atoms(node.base) - {"I"}
    if isinstance(node, t.Fold) and isinstance(node.high, Name) and node.high.text.startswith("#"):
        return atoms(node.body) - {node.variable.text}
    if isinstance(node, t.At):
        return atoms(node.body) - {node.variable.text} | atoms(node.value)
    inside = frozenset().union(*map(atoms, node.arguments if isinstance(node, t.Moment) else node.children()))
    return inside - {node.variable.text} if isinstance(node, t.BINDERS) else inside


def unfoldings(scope: Scope, pair: Sides, kept: Terms = frozenset()) -> Iterator[Unfolding]:
    """With the likeliest meaning of each term: values last, and then values as soon as one side needs them.

    What holds by the usual definitions alone is true, whatever else the page has found its terms to be.
    """
    yield Unfolding({})
    is_worked_out = any(map(is_numeric, pair))
    yield from _grown(scope, pair, kept, {}, is_worked_out)
    yield from _grown(scope, pair, kept, {}, not is_worked_out)
    calls = [term for side in pair for term in terms(side) if isinstance(term, t.Apply) and not is_probability(term)]
    ranks = (next((k for k, m in enumerate(scope.meanings(x)) if not m.source), 0) for x in calls)
    usual: dict[Formula, int] = dict(zip(calls, ranks))
    yield from _grown(scope, pair, kept, usual, is_worked_out) if sum(map(bool, usual.values())) > 1 else ()


def variations(scope: Scope, pair: Sides, kept: Terms, met: list[Formula]) -> Iterator[Unfolding]:
    """With another meaning, or none, for one term at a time."""
    choices = {term: [*scope.meanings(term)[1:], scope.meanings(term)[0]] for term in met}  # the last is to keep it
    options = [(m.cost + k / 4, rank, term) for k, term in enumerate(met) for rank, m in enumerate(choices[term], 1)]
    for _, rank, term in sorted(options, key=lambda option: option[0])[:MAX_VARIATIONS]:
        found = _grown(scope, pair, kept, {term: rank}, any(map(is_numeric, pair)))
        yield from (u for u in found if term in u.chosen or rank == len(scope.meanings(term)))


def _grown(scope: Scope, pair: Sides, kept: Terms, ranks: Mapping[Formula, int], eager: bool) -> Iterator[Unfolding]:
    """First the terms that only one side has, then those that the sides use unequally, then the rest.

    No line is used twice in a row of descent, so that a recursion is taken one step back and no further.
    """
    unfolding, refused = Unfolding({}), set(kept)
    lineage: dict[Formula, frozenset[Line]] = {}

    def meaning_of(term: Formula) -> Meaning | None:
        options = [] if term in refused else scope.meanings(term)
        if term not in ranks and len(options) > 1:
            options = sorted(options, key=lambda meaning: meaning.is_value != eager)
        fresh = (m for m in options[ranks.get(term, 0) :] if m.line not in lineage.get(term, ()))
        return next((m for m in fresh if term not in terms(unfolding(m.body))), None)

    for _ in range(MAX_TERMS):
        sides = unfolding(pair[0]), unfolding(pair[1])
        counts = [Counter(terms(side)) for side in sides]
        meanings = {term: meaning for term in counts[0] | counts[1] if (meaning := meaning_of(term))}
        if not meanings or size(sides[0]) + size(sides[1]) > MAX_SIZE:
            return
        urgency = {term: _urgency(term, meaning, counts, sides, eager) for term, meaning in meanings.items()}
        term = min(urgency, key=urgency.__getitem__)
        meaning = meanings[term]
        refused.add(term)
        if urgency[term][0] == EVEN_VALUE and meaning.is_value and scope.is_far(meaning.line):
            continue  # a number from some example above does not make an identity of the step
        descent = lineage.get(term, frozenset()).union(filter(None, [meaning.line]))
        lineage.update({new: descent for new in terms(meaning.body) if new not in counts[0] | counts[1]})
        unfolding = Unfolding({**unfolding.chosen, term: meaning}, unfolding.fixes or urgency[term][0] == EVEN_VALUE)
        yield unfolding


def _urgency(term: Formula, meaning: Meaning, counts: list[Counter[Formula]], sides: Sides, eager: bool) -> Rank:
    here, there = counts[0][term], counts[1][term]
    if any(term in node.variables for count in counts for node in count if isinstance(node, t.Derivative)):
        stage = EVEN_VALUE  # what a derivative is taken by is a variable first
    elif meaning.is_lenient:
        stage = EVEN_VALUE if here and there else LONE if eager else LONE_VALUE
    else:
        stage = EVEN if here == there else UNEVEN if here and there else LONE
    shared = atoms(meaning.body) & atoms(sides[bool(here)]) - atoms(term)
    is_composite = isinstance(term, t.Apply | t.Derivative | t.Integral | t.Moment)
    return stage, meaning.cost >= cost("guess"), not is_composite, -len(shared)
