"""What the names in a formula mean: ranges, shapes, definitions and assumptions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any

from ..frozen import frozen, unique
from .tree import (
    Apply,
    Fold,
    Formula,
    Index,
    Listing,
    Name,
    Number,
    Operand,
    Relation,
    chain,
    free_names,
    number,
    operand,
)


@frozen
class Range:
    """An interval whose missing ends are infinite, its integers, or the listed `values`."""

    low: Formula | None = None
    high: Formula | None = None
    low_closed: bool = False
    high_closed: bool = False
    integer: bool = False
    values: tuple[Formula, ...] = ()

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(end for end in (self.low, self.high) if end is not None) + self.values

    def interior(self) -> Range:
        is_kept = self.integer or not (self.low_closed or self.high_closed)
        return self if is_kept else replace(self, low_closed=False, high_closed=False)

    def relation(self, subject: Formula) -> Relation | None:
        """`0 <= θ < 1`, `θ > 0` or `x ∈ {1, 2}`; None for the whole line."""
        if self.values:
            return chain(subject, "in", Listing(self.values, "{}"))
        upper: list[Formula | str] = [] if self.high is None else ["<=" if self.high_closed else "<", self.high]
        if self.low is None:
            return chain(subject, *upper) if upper else None
        if not upper:
            return chain(subject, ">=" if self.low_closed else ">", self.low)
        return chain(self.low, "<=" if self.low_closed else "<", subject, *upper)


def integers(low: Operand, high: Operand | None = None) -> Range:
    return Range(operand(low), None if high is None else operand(high), True, high is not None, integer=True)


REALS = Range()
POSITIVE = Range(number(0))


@frozen
class Variable:
    """A name that a claim is made for all values of.

    `range` bounds each entry. `shape` is () for a scalar, (d,) for a vector and (d, k) for a matrix. `length` makes it
    a sequence x_1 … x_N of such things, one item for each index; None there leaves that index unbounded. `structure`
    is `symmetric`, `positive definite`, `diagonal` (and positive), `simplex`, or `function` for an arbitrary smooth
    function with values in `range`. `role` orders terms in print: `known`, `size`, `statistic`, `observed`,
    `covariate`, `parameter`, `latent` or `index`. `origin` has the first value of each index, where it is not 1,
    or lists them all, where they are labels such as -1 and 1. `atoms` are values that a continuous variate takes with
    positive probability, as at a limit of detection.
    """

    name: Name
    range: Range = REALS
    role: str = "known"
    shape: tuple[Formula, ...] = ()
    length: tuple[Formula | None, ...] = ()
    structure: str = ""
    origin: tuple[Formula, ...] = ()
    atoms: tuple[Formula, ...] = ()

    @cached_property
    def limits(self) -> tuple[Formula, ...]:
        """The sizes and the ends of its range that are not plain numbers."""
        return tuple(each for each in (*self.shape, *self.range.formulas, *self.atoms) if not isinstance(each, Number))

    @cached_property
    def bounds(self) -> Relation | None:
        """Its range, as a relation."""
        return self.range.relation(self.name)

    @cached_property
    def key(self) -> str:
        """The whole declaration, in a form that is quick to hash and to compare."""
        return repr(self)


@frozen
class Law:
    """The density, or on integers the probability, by which a `Moment` with the same `given` averages over `variate`.

    If the variate is a sequence, its members are independent with this law, and `density` is in the bare name.
    """

    variate: Name
    range: Range
    density: Formula
    given: tuple[Formula, ...] = ()


# What a context remembers that rests on its variables alone, and on its definitions alone.
_OF_VARIABLES = ("positions", "indices", "dimensions")
_OF_DEFINITIONS = ("head_types", "head_names", "_patterns", "_dependencies", "_unfolded")


@unique
class Context:
    """Immutable: each method returns a larger context.

    A definition's head is a name, or any formula that is matched as written, such as `p(θ | D)`. The heads `L(θ)` and
    `μ_n`, with names for arguments, also match `L(1/2)` and `μ_3`; and `L(θ)` matches the bare `L`. Definitions are
    macros: they see the variables that are bound where they are used. `values` fix names at data (see `values.Value`).
    A name has one meaning, the latest of its declaration, its definition and its value.
    """

    variables: Mapping[str, Variable] = field(default_factory=dict)
    definitions: Mapping[Formula, Formula] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    assumptions: tuple[Relation, ...] = ()
    laws: tuple[Law, ...] = ()

    def declare(self, *variables: Variable) -> Context:
        new = {variable.name.text: variable for variable in variables}
        return self.free(*new)._with_variables(new) if new else self

    def define(self, head: Formula, body: Operand) -> Context:
        context = self.free(head.text) if isinstance(head, Name) else self
        definitions = dict(context.definitions)
        definitions.pop(head, None)
        return context._changed(_OF_VARIABLES, definitions=definitions | {head: operand(body)})

    def fix(self, values: Mapping[str, Any]) -> Context:
        context = self.free(*values)
        return (
            context._changed(_OF_VARIABLES + _OF_DEFINITIONS, values={**context.values, **values}) if values else self
        )

    def free(self, *names: str) -> Context:
        """Without the definitions and values of these names."""
        if self.head_names.isdisjoint(names) and self.values.keys().isdisjoint(names):
            return self
        definitions = {h: b for h, b in self.definitions.items() if not (isinstance(h, Name) and h.text in names)}
        values = {name: value for name, value in self.values.items() if name not in names}
        return self._changed(_OF_VARIABLES, definitions=definitions, values=values)

    def assume(self, *relations: Relation) -> Context:
        if not relations:
            return self
        context = object.__new__(Context)  # nothing that a context remembers depends on its assumptions
        context.__dict__.update(self.__dict__, assumptions=self.assumptions + relations)
        return context

    def narrow(self, name: Name, range: Range) -> Context:
        """With another range for the name, which keeps its definition or value."""
        if (old := self.variables.get(name.text)) and old.range == range:
            return self
        return self._with_variables({name.text: replace(old or Variable(name), range=range)})

    def distribute(self, law: Law) -> Context:
        others = tuple(old for old in self.laws if (old.variate, old.given) != (law.variate, law.given))
        return replace(self, laws=(*others, law))

    def _with_variables(self, new: Mapping[str, Variable]) -> Context:
        hides = not self.head_names.isdisjoint(new.keys() - self.variables.keys())  # the bare L of a defined L(θ)
        return self._changed(() if hides else _OF_DEFINITIONS, variables={**self.variables, **new})

    def _changed(self, kept: tuple[str, ...], **fields: object) -> Context:
        """With these fields, and with what it remembers under the names `kept`."""
        context, own = object.__new__(Context), self.__dict__
        context.__dict__.update({name: own[name] for name in self.__match_args__ + kept if name in own}, **fields)
        return context

    def meaning(self, formula: Formula) -> tuple[Formula, dict[str, Formula]] | None:
        """The body that defines `formula`, and what the head's arguments stand for; None if it has no definition."""
        if type(formula) not in self.head_types or type(formula) is Name and formula.text not in self.head_names:
            return None
        if (body := self.definitions.get(formula)) is not None:
            return body, {}
        if isinstance(formula, Name):
            head = None if formula.text in self.variables else self._patterns.get((Apply, formula, None))
            return None if head is None else (self.definitions[head], {})
        if (found := _signature(formula)) and (head := self._patterns.get(found[0])) and (pattern := _signature(head)):
            pairs = zip(pattern[1], found[1])
            return self.definitions[head], {old.text: new for old, new in pairs if isinstance(old, Name) and old != new}
        return None

    @cached_property
    def _patterns(self) -> dict[tuple[Any, ...], Formula]:
        patterns: dict[tuple[Any, ...], Formula] = {}
        for head in self.definitions:
            if (found := _signature(head)) and all(isinstance(argument, Name) for argument in found[1]):
                patterns[found[0]] = patterns[(*found[0][:2], None)] = head
        return patterns

    def dependencies(self, formula: Formula) -> frozenset[str]:
        """Every name on which the value may depend, through definitions too."""
        if not self.definitions:
            return free_names(formula)
        if (known := self._dependencies.get(formula)) is None:
            known = self._dependencies[formula] = free_names(formula)  # stands meanwhile, should a definition recurse
            waiting = [formula]
            while waiting:
                node = waiting.pop()
                if type(node) is Number or type(node) is Name and node.text not in self.head_names:
                    continue
                if type(node) in self.head_types and (found := self.meaning(node)):
                    known |= self.dependencies(found[0]) - found[1].keys()
                if isinstance(node, Fold):  # its index is bound in the definitions behind its body too
                    for part in filter(None, (node.body, node.where)):  # an integral round it may bind its own names
                        known |= self.dependencies(part) - free_names(part) - {node.variable.text}
                waiting += (node.low, node.high) if isinstance(node, Fold) else node.children()
            self._dependencies[formula] = known
        return known

    @cached_property
    def _dependencies(self) -> dict[Formula, frozenset[str]]:
        return {}

    @cached_property
    def head_types(self) -> frozenset[type]:
        """The kinds of node that may have a definition."""
        return frozenset([Name, *map(type, self.definitions)])

    @cached_property
    def head_names(self) -> frozenset[str]:
        """The names that may have one."""
        heads = (head.function if isinstance(head, Apply) else head for head in self.definitions)
        return frozenset(head.text for head in heads if isinstance(head, Name))

    @cached_property
    def defined_ranges(self) -> list[Relation]:
        """What the declarations say of the numbers that have a definition."""
        variables = (self.variables.get(head.text) for head in self.definitions if isinstance(head, Name))
        return [each.bounds for each in variables if each and each.bounds and not each.shape and not each.length]

    @cached_property
    def rows(self) -> int:
        """Of the longest data."""
        return max((len(value) for value in self.values.values() if isinstance(value, Sequence)), default=0)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of each name, in the order of declaration."""
        return {text: k for k, text in enumerate(self.variables)}

    @cached_property
    def indices(self) -> frozenset[str]:
        return frozenset(text for text, variable in self.variables.items() if variable.role == "index")

    @cached_property
    def dimensions(self) -> tuple[str, ...]:
        """The names that give a vector or a matrix its size."""
        sizes = (size for variable in self.variables.values() for size in variable.shape)
        return tuple(dict.fromkeys(size.text for size in sizes if isinstance(size, Name)))

    def unfolded(self, formula: Formula) -> Iterator[Formula]:
        """Every node of the formula and of the definitions behind it."""
        if (nodes := self._unfolded.get(id(formula))) is None:
            nodes, seen, waiting = [], {formula}, [formula]
            while waiting:
                for node in waiting.pop().walk():
                    nodes.append(node)
                    if type(node) in self.head_types and (found := self.meaning(node)) and found[0] not in seen:
                        seen.add(found[0])
                        waiting.append(found[0])
            self._unfolded[id(formula)] = nodes  # which start with the formula, and so keep its id its own
        return iter(nodes)

    @cached_property
    def _unfolded(self) -> dict[int, list[Formula]]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """Without what it remembers."""
        return {name: self.__dict__[name] for name in self.__match_args__}


def _signature(formula: Formula) -> tuple[tuple[Any, ...], tuple[Formula, ...]] | None:
    if isinstance(formula, Apply) and not formula.given:
        return (Apply, formula.function, len(formula.arguments)), formula.arguments
    if isinstance(formula, Index):
        return (Index, formula.base, len(formula.indices)), formula.indices
    return None
