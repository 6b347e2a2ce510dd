"""The statements of a model, sorted by kind. Each stage of reading refines them, until they make a `Problem`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..derivation import Sentence
from ..errors import ModelError, Place
from ..formula.tree import Formula, Name, substitute
from .literals import Given
from .problem import Provenance

Change = Callable[[Formula], Formula]


@dataclass(frozen=True)
class Span:
    """`for index in first..size`."""

    index: Name | None
    first: int
    size: Formula


@dataclass(frozen=True)
class Declaration:
    """One `~`. A `density` or `pmf` has the one argument `density`, and `conditions` for its support.

    `kind` is `sample`, `prior`, or `start` for z₀. `lag` is how far back in its sample it looks. `dimension` is the
    length of the family's vectors.
    """

    names: tuple[Name, ...]
    index: Formula | None
    family: str
    arguments: Mapping[str, Formula]
    place: Place
    conditions: tuple[Formula, ...] = ()
    table: tuple[tuple[Formula, Formula], ...] = ()
    span: Span | None = None
    noise: Name | None = None
    kind: str = ""
    lag: int = 0
    dimension: Formula | None = None

    @property
    def formulas(self) -> list[Formula]:
        return [*self.arguments.values(), *self.conditions, *(part for row in self.table for part in row)]

    @property
    def texts(self) -> list[str]:
        return [name.text for name in self.names]

    def map(self, change: Change) -> Declaration:
        """With `change` applied to each formula on the right."""
        return replace(
            self,
            arguments={keyword: change(argument) for keyword, argument in self.arguments.items()},
            conditions=tuple(map(change, self.conditions)),
            table=tuple((change(value), change(probability)) for value, probability in self.table),
        )


@dataclass(frozen=True)
class Equation:
    """A definition, or a summary of the data."""

    head: Formula
    body: Formula
    place: Place
    span: Span | None = None


@dataclass
class Draft:
    """`shapes` has a kind (`vector`, `matrix`, `function`, `integer`) and its dimensions for each declared name.

    `places` has each name's first appearance, and `stated` the statement that gives it a value, a range or a role.
    `sizes` has the sample size that goes with each index, `lengths` that of each sequence, and `classes` the label that
    indexes each per-class name. `substituted` has the defined names that another statement uses.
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
    warnings: list[Sentence] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    sizes: dict[Formula, Name] = field(default_factory=dict)
    lengths: dict[str, Name] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    inferred: list[str] = field(default_factory=list)
    substituted: set[str] = field(default_factory=set)
    provenance: Provenance = Provenance()

    def lines(self, *kinds: str) -> list[Declaration]:
        return [line for line in self.declarations if line.kind in kinds]

    def named(self, *roles: str) -> list[str]:
        return [text for text, role in self.roles.items() if role in roles]

    def located(self) -> Iterator[tuple[Formula, Place]]:
        """Every formula but the heads of definitions."""
        yield from ((formula, line.place) for line in self.declarations for formula in line.formulas)
        yield from ((line.body, line.place) for line in self.definitions)
        yield from ((line.head, line.place) for line in self.summaries)
        yield from self.bounds

    def nodes(self) -> Iterator[Formula]:
        return (node for formula, _ in self.located() for node in formula.walk())

    def rewrite(self, change: Change) -> None:
        self.declarations = [line.map(change) for line in self.declarations]
        self.definitions = [replace(line, body=change(line.body)) for line in self.definitions]
        self.summaries = [replace(line, head=change(line.head)) for line in self.summaries]
        self.bounds = [(change(relation), place) for relation, place in self.bounds]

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
