"""The statements of a model, sorted by kind. Each stage of reading refines them, until they make a `Problem`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ..derivation import Sentence
from ..errors import ModelError, Place
from ..formula.tree import Array, Formula, Listing, Name, Relation, number, substitute
from ..frozen import frozen
from .arithmetic import count
from .families import WRITTEN
from .literals import Given
from .problem import Provenance

Change = Callable[[Formula], Formula]


@frozen
class Loop:
    """`for index in first..last`, as it was written."""

    index: Name | None
    first: Formula
    last: Formula


@frozen
class Extent:
    """The positions of a sequence's members. `size` is the name that fixes how many there are."""

    first: Formula
    last: Formula
    size: Name

    @property
    def count(self) -> Formula:
        return count(self.first, self.last)


@frozen
class Declaration:
    """One `~`. A `density` or `pmf` has the one argument `density`, and `conditions` for its support.

    `outer` is the first of two indices. A truncated, censored or mixed law has those that it is built from as `parts`,
    and a mixture has their weights as its arguments. `kind` is `sample`, `prior`, or `start` for z₀; a prior with an
    index is on each entry. `lag` is how far back in its sample it looks. `dimension` is the length of the family's
    vectors, and `vector` says that `Moments` are of one. A normal density of a vector that was typed out keeps the
    `constant` that stood before its exponential.
    """

    names: tuple[Name, ...]
    index: Formula | None
    family: str
    arguments: Mapping[str, Formula]
    place: Place
    conditions: tuple[Formula, ...] = ()
    table: tuple[tuple[Formula, Formula], ...] = ()
    loops: tuple[Loop, ...] = ()
    outer: Formula | None = None
    parts: tuple[Declaration, ...] = ()
    noise: Name | None = None
    kind: str = ""
    lag: int = 0
    dimension: Formula | None = None
    vector: bool = False
    constant: Formula | None = None

    @property
    def own_formulas(self) -> list[Formula]:
        return [*self.arguments.values(), *self.conditions, *(part for row in self.table for part in row)]

    @property
    def formulas(self) -> list[Formula]:
        return [*(formula for part in self.parts for formula in part.formulas), *self.own_formulas]

    @property
    def texts(self) -> list[str]:
        return [name.text for name in self.names]

    @property
    def indices(self) -> tuple[Formula, ...]:
        return tuple(index for index in (self.outer, self.index) if index is not None)

    @property
    def span(self) -> Loop | None:
        """The loop of the inner index."""
        return next((loop for loop in self.loops if loop.index is None or loop.index != self.outer), None)

    @property
    def laws(self) -> list[Declaration]:
        """Each law that this one is built from, as a line of its own, and last itself."""
        return [*(law for part in self.inherited for law in part.laws), self]

    @property
    def inherited(self) -> list[Declaration]:
        left = {field: getattr(self, field) for field in ("names", "index", "outer", "kind", "dimension")}
        return [replace(part, **left) for part in self.parts]

    @property
    def is_written_out(self) -> bool:
        """Whether the right side is in terms of the names on the left."""
        return any(law.family in (*WRITTEN, "truncated") for law in self.laws)

    @property
    def is_binary(self) -> bool:
        match self.conditions:
            case [Relation((low, _, high), ("<=", "<=")) | Relation((_, Listing((low, high))), ("in",))]:
                return self.family == "pmf" and (low, high) == (number(0), number(1))
        return self.family == "Bernoulli"

    @property
    def is_label(self) -> bool:
        """Whether its values can tell classes apart."""
        return self.is_binary or self.family in ("Discrete", "Categorical")

    def map(self, change: Change) -> Declaration:
        """With `change` applied to each formula on the right."""
        return replace(
            self,
            arguments={keyword: change(argument) for keyword, argument in self.arguments.items()},
            conditions=tuple(map(change, self.conditions)),
            table=tuple((change(value), change(probability)) for value, probability in self.table),
            parts=tuple(part.map(change) for part in self.parts),
            constant=self.constant and change(self.constant),
        )

    def each_law(self, change: Callable[[Declaration], Declaration]) -> Declaration:
        return change(replace(self, parts=tuple(part.each_law(change) for part in self.inherited)))


def listed_out(law: Declaration) -> Declaration:
    """A categorical law whose probabilities are listed is a table of them."""
    if law.family != "Categorical" or not isinstance(probabilities := law.arguments["p"], Array):
        return law
    table = tuple((number(k), entry) for k, entry in enumerate(probabilities.children(), 1))
    return replace(law, family="Discrete", arguments={}, table=table)


@frozen
class Equation:
    """A definition, a summary of the data, or a loss."""

    head: Formula
    body: Formula
    place: Place
    loops: tuple[Loop, ...] = ()

    @property
    def span(self) -> Loop | None:
        return self.loops[-1] if self.loops else None


@dataclass
class Draft:
    """`shapes` has a kind (`vector`, `matrix`, `function`, `integer`) and its dimensions for each declared name.

    `places` has each name's first appearance, and `stated` the statement that gives it a value, a range or a role.
    `sizes` has the extent that goes with each index, `lengths` that of each sequence, and `groups` that of the outer
    index, for the names that carry it. `classes` has the label that indexes each per-class name. `counters` has the
    ends of each index that runs over a vector, and `origins` the first position in a vector where that is not 1.
    `substituted` has the defined names that another statement uses, and `estimates` the target of each own estimator.
    `entries` are the left sides of equations such as `p[1] = …`, as they were written.
    """

    place: Place
    declarations: list[Declaration] = field(default_factory=list)
    definitions: list[Equation] = field(default_factory=list)
    summaries: list[Equation] = field(default_factory=list)
    bounds: list[tuple[Formula, Place]] = field(default_factory=list)
    values: dict[str, Given] = field(default_factory=dict)
    shapes: dict[str, tuple[str, tuple[Formula, ...]]] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)
    latent: list[str] = field(default_factory=list)
    goals: dict[str, Place] = field(default_factory=dict)
    classify: dict[str, Given] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    stated: dict[str, Place] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    entries: dict[str, Place] = field(default_factory=dict)
    warnings: list[Sentence] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    sizes: dict[Formula, Extent] = field(default_factory=dict)
    lengths: dict[str, Extent] = field(default_factory=dict)
    groups: dict[str, Extent] = field(default_factory=dict)
    counters: dict[str, Loop | None] = field(default_factory=dict)
    origins: dict[str, Formula] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    inferred: list[str] = field(default_factory=list)
    substituted: set[str] = field(default_factory=set)
    provenance: Provenance = Provenance()
    estimates: dict[str, tuple[Formula, Place]] = field(default_factory=dict)
    null: list[tuple[Formula, Place]] = field(default_factory=list)
    losses: list[Equation] = field(default_factory=list)
    starts: dict[str, tuple[Given, Place]] = field(default_factory=dict)
    level: Fraction | None = None

    def lines(self, *kinds: str) -> list[Declaration]:
        return [line for line in self.declarations if line.kind in kinds]

    @property
    def laws(self) -> list[Declaration]:
        return [law for line in self.declarations for law in line.laws]

    def named(self, *roles: str) -> list[str]:
        return [text for text, role in self.roles.items() if role in roles]

    def located(self) -> Iterator[tuple[Formula, Place]]:
        """Every formula but the heads of definitions."""
        yield from ((formula, line.place) for line in self.declarations for formula in line.formulas)
        yield from ((line.body, line.place) for line in (*self.definitions, *self.losses))
        yield from ((line.head, line.place) for line in self.summaries)
        yield from (*self.bounds, *self.null)

    def nodes(self) -> Iterator[Formula]:
        return (node for formula, _ in self.located() for node in formula.walk())

    def rewrite(self, change: Change) -> None:
        self.declarations = [line.map(change) for line in self.declarations]
        self.definitions = [replace(line, body=change(line.body)) for line in self.definitions]
        self.summaries = [replace(line, head=change(line.head)) for line in self.summaries]
        self.bounds = [(change(relation), place) for relation, place in self.bounds]
        self.null = [(change(relation), place) for relation, place in self.null]
        self.losses = [replace(line, body=change(line.body)) for line in self.losses]

    @property
    def distributed(self) -> list[str]:
        """The names on the left of a `~`."""
        return [text for line in self.declarations for text in line.texts]

    def assign(self, name: str, value: Given, place: Place) -> None:
        if name in self.values:
            raise ModelError(f"`{name}` is given a value twice", place)
        self.values[name], self.stated[name] = value, place

    def rename(self, old: str, new: str) -> None:
        renaming = {Name(old): Name(new)}
        self.rewrite(lambda formula: substitute(formula, renaming))
        self.declarations = [
            replace(line, names=tuple(renaming.get(name, name) for name in line.names)) for line in self.declarations
        ]
        self.known = [new if text == old else text for text in self.known]
        for table in (self.values, self.places, self.stated):
            if old in table:
                table[new] = table.pop(old)
        self.starts = {new if text == old else text: start for text, start in self.starts.items()}

    def where(self, name: str) -> Place:
        return self.stated.get(name) or self.places.get(name) or self.places.get(name.removesuffix("^2")) or self.place

    def fresh(self, *candidates: str) -> Name:
        """The first candidate that the model does not use, since our own symbols give way."""
        taken = {name.removesuffix("^2") for name in (*self.places, *self.values)}
        spare = (f"{candidates[0]}_{k}" for k in range(1, len(taken) + 2))
        text = next(name for name in (*candidates, *spare) if name not in taken)
        self.places[text] = self.place
        return Name(text)


def names_in(formulas: Iterable[Formula]) -> list[str]:
    """In order of appearance."""
    return list(dict.fromkeys(node.text for formula in formulas for node in formula.walk() if isinstance(node, Name)))


def everywhere(rule: Callable[[Formula], Formula | None]) -> Change:
    """The change that applies `rule` from the top down, and looks no further inside what the rule has replaced."""

    def change(formula: Formula) -> Formula:
        return rule(formula) or formula.map(change)

    return change
