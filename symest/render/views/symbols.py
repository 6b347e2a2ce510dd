"""Where a derivation defines each of its symbols, so that a view which leaves that out can still define them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from ...derivation import Paragraph, Step, sentence
from ...formula.context import Context
from ...formula.tree import Apply, Div, Formula, Index, Name, Relation, equal, free_names, substitute
from ..entries import Entry, formulas_in
from ..prose import Prose

MAX_IN_LINE = 34  # nodes of the definitions that stand in a sentence
_EQUALS = ("=", "approx")
_OF_THE_MODEL = ("size", "index", "observed", "latent")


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
        opening = set(symbols_in(formula for entry in whole if entry.part == "model" for formula in entry.formulas()))
        given |= {each.name for each in context.variables.values() if each.role in ("parameter", "covariate")} & opening
        self.definitions: dict[Formula, list[tuple[Entry, Relation]]] = {}
        self.first: dict[Formula, Entry] = {}  # where it is introduced, perhaps only in words
        for entry in whole:
            for formula in entry.formulas():
                if isinstance(formula, Relation) and formula.signs[0] == "=" and entry.part != "model":
                    head = symbol(formula.sides[0])
                    if head is not None and head not in given and head not in symbols_in(formula.sides[1:2]):
                        self.definitions.setdefault(head, []).append((entry, formula))
            for line in (line for line in entry.displayed if isinstance(line, Relation) and line.signs == ("=", "=")):
                if isinstance(name := line.sides[1], Name) and name not in given and name not in self.first:
                    self.definitions[name] = [(entry, equal(*line.sides[1:]))]  # named on the way, as in μ = x̃ = …
            for name in symbols_in(entry.formulas()):
                self.first.setdefault(name, entry)
        self.estimates = {x: body for x, body in context.definitions.items() if is_estimate(x)}
        nodes = (node for entry in whole for formula in entry.formulas() for node in formula.walk())
        densities = {node.function for node in nodes if isinstance(node, Apply) and node.given}
        self.given = given | opening | densities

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
        """The definitions on which its formulas rest. A result that states an estimate rests on no other form of it."""
        found: dict[Formula, Formula] = {}
        stated = {line.children()[0] for line in entry.displayed if entry.part == "result" and line.children()}
        waiting = [name for name in symbols_in(entry.formulas()) if not (name in stated and is_estimate(name))]
        while waiting:
            if (name := waiting.pop()) in self.definitions and name not in found:
                found[name] = self.definitions[name][0][1]
                waiting += symbols_in([found[name]])
        return frozenset(found.values())

    def spelt_out(self, entry: Entry, shown: list[Entry]) -> Entry:
        """`ℓ(θ) = log L(θ) = …` has no need of the name L, if its definition is not shown."""
        line = entry.displayed[0] if entry.displayed else None
        if not isinstance(line, Relation):
            return entry
        first, *middle, last = line.sides
        for name in set(symbols_in(middle)) - self.given - set(symbols_in((first, last, *entry.displayed[1:]))):
            place, definition = self.definitions.get(name, [(entry, line)])[0]
            is_shown = any(other.place == place.place and other.displayed for other in shown)
            if not is_shown and isinstance(head := definition.sides[0], Apply) and len(definition.sides) == 2:
                middle = [substitute(side, {head: definition.sides[1]}) for side in middle]
        return entry.showing(Relation((first, *middle, last), line.signs), *entry.displayed[1:])

    def defined(self, shown: list[Entry], known: Collection[Formula], prose: Prose) -> list[Entry]:
        """With a "where" after the first use of each symbol whose definition is not shown by then."""
        settled, places, kept = {*self.given, *known}, {entry.place for entry in shown}, list[Entry]()
        on_page = {(entry.place, head) for entry in shown for head in _heads(entry)}
        for entry in shown:
            settled.update(set(self.defined_by(entry)) & _heads(entry), _stated(entry))
            missing, waiting = list[Relation](), [*symbols_in(entry.formulas())]
            while waiting:
                if (name := waiting.pop(0)) in settled:
                    continue
                settled.add(name)
                if not isinstance(name, Name) or name.text.startswith("rm:"):  # a density or a law explains itself
                    continue
                if name in self.definitions:
                    place, definition = self.definitions[name][0]
                    if (place.place, name) not in on_page:
                        missing.append(_ends(definition))
                        waiting += symbols_in(missing[-1:])
                elif name in self.estimates:
                    missing.append(equal(name, self.estimates[name]))
                    waiting += symbols_in(missing[-1:])
                elif name in self.first and self.first[name].place not in places:
                    if said := _introduction(name, self.first[name], prose):
                        settled.update(symbols_in(formulas_in(said.sentences)))
                        kept.append(replace(entry, block=said, labels=()))
            if valued := _with_definition(entry, missing):
                entry, missing = valued, missing[1:]
            if not entry.displayed and any(line.sides[0] in _heads(entry) for line in missing):  # before its value
                kept += [*_where(entry, missing, "document.let"), entry]
            else:
                kept += [entry, *_where(entry, missing, "document.where")]
        return kept


def _with_definition(entry: Entry, missing: list[Relation]) -> Entry | None:
    """`Z = ∫… ≈ 0.49`, for a display that gives only the value."""
    match entry.displayed, missing:
        case [Relation((name, value), signs)], [definition, *_] if definition.sides[0] == name and not free_names(
            value
        ):
            return entry.showing(Relation((*definition.sides, value), (*definition.signs, *signs)))
    return None


def _heads(entry: Entry) -> set[Formula | None]:
    return {symbol(line.sides[0]) for line in entry.formulas() if isinstance(line, Relation)}


def _stated(entry: Entry) -> Iterator[Formula]:
    """`a = b = …` says what b is, as well as a. An estimate that is equated with anything needs no more."""
    for line in (node for formula in entry.displayed for node in formula.walk() if isinstance(node, Relation)):
        names = [side for side, sign in zip(line.sides, line.signs) if isinstance(side, Name) and sign in _EQUALS]
        names += [last for last in line.sides[-1:] if isinstance(last, Name) and line not in entry.displayed]
        yield from (name for name in names if is_estimate(name) or name is not line.sides[0] and line.signs[0] == "=")


def is_estimate(name: Formula) -> bool:
    return isinstance(name, Name) and name.text.startswith("hat:")


def _ends(definition: Relation) -> Relation:
    """Its left side, and the last form of it that is exact and general."""
    exact = [side for _, _, side in takewhile(lambda link: link[1] == "=", definition.links())]
    return equal(definition.sides[0], next(filter(free_names, reversed(exact)), exact[0]))


def _introduction(name: Name, entry: Entry, prose: Prose) -> Paragraph | None:
    """The first sentence that speaks of it, unless that leads into a display."""
    sentences = entry.sentences[: -1 if entry.displayed else None]
    said = [said for said in sentences if name in symbols_in(formulas_in(said))]
    return Paragraph((prose.shortened(said[0], "assumed"),)) if said else None


def _where(entry: Entry, missing: list[Relation], key: str) -> list[Entry]:
    if not missing:
        return []
    nodes = [node for line in missing for node in line.walk()]
    large = len(nodes) > MAX_IN_LINE or any(isinstance(node, Div) and len([*node.walk()]) > 4 for node in nodes)
    lead = sentence(key, definitions=() if large else tuple(missing), displayed=bool(entry.displayed))
    block = Step((lead,), tuple(missing), "given") if large else Paragraph((lead,))
    return [replace(entry, block=block, labels=(), needed=False)]
