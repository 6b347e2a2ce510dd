"""Where a derivation defines each of its symbols, so that a view which leaves that out can still define them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from ...derivation import Paragraph, Step, sentence
from ...formula.context import Context
from ...formula.tree import Apply, Div, Formula, Index, Name, Relation, equal, free_names, substitute
from ..entries import Entry, formulas_in

MAX_IN_LINE = 34  # nodes of the definitions that stand in a sentence
_OF_THE_MODEL = ("size", "index", "observed", "covariate", "parameter", "latent")


def symbol(formula: Formula) -> Formula | None:
    """What a left side can define: a name, or a function. `p` is a different function for each list of arguments."""
    match formula:
        case Name():
            return formula
        case Index(Name() as name) | Apply(Name() as name, _, ()) if name.text != "p":
            return name
    return formula if isinstance(formula, Apply) else None


def symbols_in(formulas: Iterable[Formula]) -> Iterator[Formula]:
    for formula in formulas:
        free = free_names(formula)
        for node in formula.walk():
            if isinstance(node, Name) and node.text in free or isinstance(node, Apply) and symbol(node) is node:
                yield node


class Symbols:
    def __init__(self, whole: list[Entry], context: Context) -> None:
        given = {variable.name for variable in context.variables.values() if variable.role in _OF_THE_MODEL}
        self.definitions: dict[Formula, list[tuple[Entry, Relation]]] = {}
        self.first: dict[Formula, Entry] = {}  # where it is introduced, perhaps only in words
        for entry in whole:
            for formula in entry.formulas():
                if isinstance(formula, Relation) and formula.signs[0] == "=" and entry.part != "model":
                    head = symbol(formula.sides[0])
                    if head is not None and head not in given and head not in symbols_in(formula.sides[1:2]):
                        self.definitions.setdefault(head, []).append((entry, formula))
            for name in symbols_in(entry.formulas()):
                self.first.setdefault(name, entry)
        self.given = given | {name for name, entry in self.first.items() if entry.part == "model"}

    def defined_by(self, entry: Entry) -> list[Formula]:
        """A line such as "for these data, S = 3" defines nothing."""
        return [
            head
            for head, definitions in self.definitions.items()
            if any(place.place == entry.place and self._defines(head, line) for place, line in definitions)
        ]

    def _defines(self, head: Formula, line: Relation) -> bool:
        return line == self.definitions[head][0][1] or any(map(free_names, line.sides[1:]))

    def meaning(self, entry: Entry) -> frozenset[Formula]:
        """The definitions on which its formulas rest."""
        found: dict[Formula, Formula] = {}
        waiting = list(symbols_in(entry.formulas()))
        while waiting:
            if (name := waiting.pop()) in self.definitions and name not in found:
                found[name] = self.definitions[name][0][1]
                waiting += symbols_in([found[name]])
        return frozenset(found.values())

    def _spelt_out(self, entry: Entry, settled: set[Formula], places: set[int]) -> Entry:
        """`ℓ(θ) = log L(θ) = …` has no need of the name L, if this would be the first of it."""
        line = entry.displayed[0] if entry.displayed else None
        if not (isinstance(line, Relation) and isinstance(entry.block, Step)):
            return entry
        first, *middle, last = line.sides
        for name in set(symbols_in(middle)) - settled - set(symbols_in((first, last, *entry.displayed[1:]))):
            place, definition = self.definitions.get(name, [(entry, line)])[0]
            if (
                place.place not in places
                and isinstance(head := definition.sides[0], Apply)
                and len(definition.sides) == 2
            ):
                middle = [substitute(side, {head: definition.sides[1]}) for side in middle]
        formulas = (Relation((first, *middle, last), line.signs), *entry.displayed[1:])
        return replace(entry, block=replace(entry.block, formulas=formulas))

    def defined(self, shown: list[Entry], known: Collection[Formula] = ()) -> list[Entry]:
        """With a "where" after the first use of each symbol whose definition is not shown by then."""
        settled, places, kept = {*self.given, *known}, {entry.place for entry in shown}, list[Entry]()
        for entry in shown:
            settled.update(self.defined_by(entry))
            entry = self._spelt_out(entry, settled, places)
            missing, waiting = list[Relation](), [*symbols_in(entry.formulas())]
            while waiting:
                if (name := waiting.pop(0)) in settled or name not in self.first:
                    continue
                settled.add(name)
                if not isinstance(name, Name) or name.text.startswith("rm:"):  # a density or a law explains itself
                    continue
                if name in self.definitions:
                    place, definition = self.definitions[name][0]
                    if place.place not in places:
                        missing.append(_ends(definition))
                        waiting += symbols_in(missing[-1:])
                elif self.first[name].place not in places and (said := _introduction(name, self.first[name])):
                    settled.update(symbols_in(formulas_in(said.sentences)))
                    kept.append(replace(entry, block=said, labels=()))
            kept += [entry, *_where(entry, missing)]
        return kept


def _ends(definition: Relation) -> Relation:
    """Its left side, and the last form of it that is exact and general."""
    exact = [side for _, _, side in takewhile(lambda link: link[1] == "=", definition.links())]
    return equal(definition.sides[0], next(filter(free_names, reversed(exact)), exact[0]))


def _introduction(name: Name, entry: Entry) -> Paragraph | None:
    """The first sentence that speaks of it, unless that leads into a display."""
    sentences = entry.sentences[: -1 if entry.displayed else None]
    said = [said for said in sentences if name in symbols_in(formulas_in(said))]
    return Paragraph(tuple(said[:1])) if said else None


def _where(entry: Entry, missing: list[Relation]) -> list[Entry]:
    if not missing:
        return []
    nodes = [node for line in missing for node in line.walk()]
    large = len(nodes) > MAX_IN_LINE or any(isinstance(node, Div) and len([*node.walk()]) > 4 for node in nodes)
    lead = sentence("document.where", definitions=() if large else tuple(missing), displayed=bool(entry.displayed))
    block = Step((lead,), tuple(missing), "given") if large else Paragraph((lead,))
    return [replace(entry, block=block, labels=(), needed=False)]
