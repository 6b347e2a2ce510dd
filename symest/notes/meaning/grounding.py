"""From two written formulas to two that the judge can evaluate, with a context that declares every name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import permutations

from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Context, Range, Variable, integers
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ..names import CONSTANT, estimated, name_of
from ..reading.document import Line
from . import ranges, shapes
from .evidence import Evidence, infer
from .ranges import Ranges
from .shapes import ONE, Misfit, Typing, key
from .unknowns import Unknowns

WEIGHTS = (Fraction(1, 2), Fraction(1, 3), Fraction(1, 6))  # of the outcomes on which expectations are taken


@frozen
class Variant:
    """A way of filling in what the page leaves unsaid."""

    default: Range = POSITIVE
    symmetric: bool = False
    integration: Range | None = None
    sizes: tuple[Name, ...] = ()
    binary: bool = False
    simplex: str = ""  # the sequence that sums to 1
    indices: tuple[int, ...] = ()  # the values of the free indices


USUAL = Variant()


@dataclass
class Setting:
    line: Line
    evidence: Evidence
    ranges: Ranges
    learnt: dict[str, str] = field(default_factory=dict)  # the kinds of the arrays, in the first formulas that fitted


class Unsuited(Exception):
    """The two sides cannot be compared; the message says why."""


@dataclass
class Grounding:
    """`ground` also serves for formulas that differ a little from the two sides."""

    setting: Setting
    sides: Sequence[Formula]
    varying: Sequence[Name] = ()
    centred: bool = False
    _contexts: dict[Variant, Context] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.unknowns = Unknowns(self.sides, self.varying)
        self.plain = [self.unknowns.known(side) for side in self.sides]
        self.nodes = list(dict.fromkeys(node for side in self.plain for node in side.walk()))
        typing = infer(self.plain, self.setting.evidence, self.setting.learnt)
        if typing is None:
            raise Unsuited("the shapes of its vectors and matrices could not be made to fit")
        self.typing: Typing = typing
        self.setting.learnt = {
            k: kind for k, kind in typing.kinds.items() if kind == "vector" and k.islower()
        } | self.setting.learnt
        self.units = dict(unit for side in self.plain for unit in _all_units(side))
        self.finished = cache(self._finished)
        self.open_sizes = self._open_sizes()

    def ground(self, formula: Formula) -> Formula:
        return self.finished(self.unknowns.known(formula))

    @property
    def has_unknowns(self) -> bool:
        return bool(self.unknowns.names) or any(isinstance(node, t.Moment) for node in self.nodes)

    def _shape(self, node: Formula) -> shapes.Shape:
        try:
            return self.typing.shape(node) if self.typing.kinds else None
        except Misfit:
            return None

    def _is_identity(self, node: Formula) -> bool:
        return shapes.is_identity(node) and self.typing.kinds.get(key(node) or "") == "matrix"

    def _finished(self, node: Formula) -> Formula:
        if self._is_identity(node):
            only = Name(self.open_sizes[0]) if len(self._all_sizes()) == 1 and self.open_sizes else None
            known = [size for size in self._all_sizes() if not isinstance(size, str)]
            return t.Identity(shapes.identity_size(node) or only or (known[0] if len(self._all_sizes()) == 1 else None))
        match node:
            case Name():
                return self._own_name(node)
            case t.Index(Name() as base, indices):
                return t.Index(base, tuple(map(self.finished, indices)))
            case t.Call("abs", (inside,)) if shape := self._shape(inside):
                return t.call("norm" if ONE in shape else "det", self.finished(inside))
            case t.Derivative(body, (variable,)) if all(
                ONE not in (self._shape(x) or (ONE,)) for x in (body, variable)
            ):
                return t.Derivative(t.call("tr", self.finished(body)), (self.finished(variable),))
            case t.Moment(operator, arguments):
                return self._moment(operator, [self.finished(argument) for argument in arguments])
        return node.map(self.finished)

    def _own_name(self, name: Name) -> Name:
        """`x` may stand beside a sequence `x_i` of which it is not the whole."""
        indexed = [found for found in self.units if found[0] == name.text and found[1]]
        is_apart = any(not self.typing.is_entry(estimated(name).text + "[]" * arity) for _, arity in indexed)
        return name.accented("whole") if is_apart else name

    def _moment(self, operator: str, arguments: list[Formula]) -> Formula:
        if operator != "E":
            first, last = (part - self._moment("E", [part]) for part in (arguments[0], arguments[-1]))
            return self._moment("E", [t.Mul((first, t.Transpose(last)))])
        random = self.unknowns.random
        if self.centred:  # exact for a polynomial of the second degree in letters that each take two opposite values
            present = sorted(random & t.free_names(arguments[0]))
            ends = [_alone(arguments[0], present, text, sign) / 2 for text in present for sign in (1, -1)]
            return t.add(*ends, (1 - len(present)) * _alone(arguments[0], present, "", 0))
        copies = [_copied(arguments[0], random, outcome) for outcome in range(len(WEIGHTS))]
        return t.Add(tuple(t.Mul((t.number(weight), copy)) for weight, copy in zip(WEIGHTS, copies)))

    def _all_sizes(self) -> list[shapes.Dimension]:
        found = (self.typing.of_key(k) for k in self.typing.kinds if not shapes.is_identity(Name(k.rstrip("[]"))))
        return [
            size
            for size in dict.fromkeys(self.typing.size(part) for shape in found for part in shape or ())
            if size != ONE
        ]

    def _open_sizes(self) -> list[str]:
        return [size for size in self._all_sizes() if isinstance(size, str)]

    def variants(self) -> Iterator[Variant]:
        """The other sensible ways of filling in what is unsaid, as far as they bear on these formulas."""
        nodes = self.nodes
        if len(ranges.picking_indices(self.plain)) == 2:
            yield from (Variant(indices=values) for values in ((1, 2), (1, 1)))
        if "matrix" in self.typing.kinds.values():
            yield Variant(symmetric=True)
        if any(isinstance(node, t.Call) and node.function in ("abs", "det", "tr", "rank") for node in nodes):
            counts = [Name(text) for text, arity in self.units if not arity and text in "nNpdDkKmMqT"]
            for chosen in list(permutations(counts, min(len(counts), len(self.open_sizes))))[:6]:
                yield from [Variant(sizes=chosen, symmetric=True)] if chosen else []
        if any(isinstance(node, t.Integral) and node.low is None for node in nodes):
            yield from (Variant(integration=allowed) for allowed in (REALS, POSITIVE, ranges.UNIT))
        if any(isinstance(node, t.Cases | t.Limit | t.Fold | t.Integral | t.Call) for node in nodes):
            yield Variant(default=ranges.UNIT)
            yield Variant(default=Range(t.number(2)))

    def context(self, variant: Variant) -> Context:
        if variant not in self._contexts:
            self._contexts[variant] = self._context(variant)
        return self._contexts[variant]

    def _context(self, variant: Variant) -> Context:
        named = dict(zip(self.open_sizes, variant.sizes))

        def size(dimension: shapes.Dimension) -> Formula:
            found = self.typing.size(dimension)
            return named.get(found, Name(found)) if isinstance(found, str) else found

        whole = ranges.whole_numbers(self.plain)
        sizes = {name for found in self._all_sizes() for name in t.free_names(size(found))}
        identities = list(filter(None, (shapes.identity_size(node) for node in self.nodes if self._is_identity(node))))
        sizes |= t.free_names(t.Listing(tuple(identities)))
        variables = {text: Variable(Name(text), integers(2)) for text in sorted(sizes)}
        narrower = {(size(a), size(b)) for a, b in self.typing.narrower if size(a) != size(b)}
        for _, wide in narrower:
            if isinstance(wide, Name) and wide.text in variables:
                least = 4 if any(b != wide and a != wide and (b, wide) in narrower for a, b in narrower) else 3
                variables[wide.text] = Variable(wide, integers(least, 4))
        for narrow, _ in narrower:
            if isinstance(narrow, Name) and narrow.text in variables:
                variables[narrow.text] = Variable(narrow, integers(2 + any(b == narrow for _, b in narrower), 3))
        for (text, arity), name in self.units.items():
            if text not in sizes:
                variable = self._variable(name, arity, variant, whole, size)
                if variable.shape or variable.name.text not in variables or not variables[variable.name.text].shape:
                    variables[variable.name.text] = variable
        for text in self.unknowns.functions:
            variables[text] = Variable(Name(text), POSITIVE, structure="function")
        for text in self.unknowns.random & variables.keys():
            variables |= {
                (copy := f"{text}#{k}"): replace(variables[text], name=Name(copy)) for k in range(len(WEIGHTS))
            }
        orders = [
            r for r in self.setting.ranges.assumptions(self.setting.line) if all(self._is_number(s) for s in r.sides)
        ]
        values = (
            dict(zip(ranges.picking_indices(self.plain), map(Fraction, variant.indices))) if variant.indices else {}
        )
        return Context(variables, values={**values, CONSTANT.text: Fraction(1)}, assumptions=tuple(orders))

    def _is_number(self, node: Formula) -> bool:
        return isinstance(node, Name) and (node.text, 0) in self.units and not self.typing.of_key(estimated(node).text)

    def _variable(
        self,
        name: Name,
        arity: int,
        variant: Variant,
        whole: Mapping[str, Range],
        size: Callable[[shapes.Dimension], Formula],
    ) -> Variable:
        found = estimated(name).text + "[]" * arity
        if arity and self.typing.is_entry(found) and (name.text, 0) in self.units:
            arity, found = 0, found.rstrip("[]")
        shape = tuple(map(size, self.typing.of_key(found) or ()))
        allowed = self._range(name, variant, whole)
        name = name if arity else self._own_name(name)
        if not shape:
            if (
                arity == 1
                and variant.simplex == name.text
                and (ends := [end for end in self._ends(name) if isinstance(end, Name)])
            ):
                return Variable(name, shape=(ends[0],), structure="simplex")
            return Variable(
                name, ranges.BINARY if arity and variant.binary else allowed, length=self._length(name, arity)
            )
        evidence = self.setting.evidence
        is_symmetric = (
            variant.symmetric
            or found in evidence.symmetric
            or found not in evidence.transposed
            and found in self._inverted
        )
        structure = "positive definite" if shape[0] == shape[1] and is_symmetric else ""
        is_indexed = any(text == name.text and indices for text, indices in self.units) and not arity
        allowed = allowed if is_indexed else REALS
        return Variable(
            name, allowed, shape=shape[:1] if shape[1] == ONE else shape, length=(None,) * arity, structure=structure
        )

    @cached_property
    def _inverted(self) -> set[str]:
        """The matrices that stand where only a covariance usually does."""
        calls = [node for node in self.nodes if isinstance(node, t.Call) and node.function in ("abs", "det")]
        insides = [node.children()[0] for node in (*calls, *(n for n in self.nodes if isinstance(n, t.Pow)))]
        return {found for inside in insides for found, _ in shapes.units(inside)}

    @cached_property
    def _probabilities(self) -> set[str]:
        return set(ranges.probabilities(self.plain))

    def _ends(self, name: Name) -> list[Formula | None]:
        """For each use of a sequence, the end of the sum from 1 whose index it carries."""

        def search(node: Formula, ends: Mapping[Formula, Formula]) -> Iterator[Formula | None]:
            if isinstance(node, t.Fold) and node.low == ONE and isinstance(node.high, Name):
                ends = {**ends, node.variable: node.high}
            if isinstance(node, t.Index) and node.base == name:
                yield ends.get(node.indices[0])
            for child in node.children():
                yield from search(child, ends)

        return list(dict.fromkeys(end for side in self.plain for end in search(side, {})))

    def _length(self, name: Name, arity: int) -> tuple[Formula | None, ...]:
        """A sequence of known length can be shown in a counter-example."""
        ends = self._ends(name) if arity == 1 else []
        return (self.finished(ends[0]),) if len(ends) == 1 and ends[0] else (None,) * arity

    def _range(self, name: Name, variant: Variant, whole: Mapping[str, Range]) -> Range:
        line, known, text = self.setting.line, self.setting.ranges, estimated(name).text
        declared = known.declared(name, line)
        for node in self.nodes:
            if isinstance(node, t.Integral) and node.variable == name and node.low is None:
                return variant.integration or declared or ranges.of_integration(node)
        if declared and not all(
            found in dict(shapes.units(t.Listing(tuple(self.plain)))) for found in _names(declared)
        ):
            declared = integers(declared.low or 1) if declared.integer and text not in whole else None
        if text in whole and not (declared and (declared.integer or declared.values)):
            return whole[text]
        if name.text.startswith("?"):
            return POSITIVE
        suggested = known.suggested(name, line) or (ranges.UNIT if text in self._probabilities else None)
        return suggested if suggested and declared in (None, POSITIVE) else declared or variant.default


def _names(allowed: Range) -> frozenset[str]:
    return t.free_names(t.Listing(tuple(end for end in (allowed.low, allowed.high) if end)))


def _all_units(formula: Formula) -> Iterator[tuple[tuple[str, int], Name]]:
    """Each name with the number of its indices."""
    if isinstance(formula, Name):
        yield from [((formula.text, 0), formula)] if formula != CONSTANT else []
    elif isinstance(formula, t.Index) and isinstance(formula.base, Name):
        yield (formula.base.text, len(formula.indices)), formula.base
        yield from _all_units(t.Listing(formula.indices))
    else:
        for child in formula.children():
            yield from _all_units(child)


def _alone(formula: Formula, random: Sequence[str], kept: str, sign: int) -> Formula:
    """With one random letter times `sign`, and the others at zero."""
    if isinstance(formula, Name | t.Index) and (name := name_of(formula)) and name.text in random:
        return t.Mul((t.number(sign * (name.text == kept)), _copied(formula, frozenset(random), 0)))
    return formula.map(lambda child: _alone(child, random, kept, sign))


def _copied(formula: Formula, random: frozenset[str], outcome: int) -> Formula:
    if isinstance(formula, Name):
        return Name(f"{formula.text}#{outcome}") if formula.text in random else formula
    return formula.map(lambda child: _copied(child, random, outcome))
