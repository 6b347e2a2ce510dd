"""From two written formulas to two that the judge can evaluate, with a context that declares every name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import permutations

from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Range, Variable, integers
from ..formula.tree import Formula, Name
from . import ranges, shapes
from .document import Line
from .names import CONSTANT, estimated, is_probability, letter, name_of
from .ranges import Ranges
from .shapes import ONE, Evidence, Misfit, Typing, key

WEIGHTS = (Fraction(1, 2), Fraction(1, 3), Fraction(1, 6))  # of the outcomes on which expectations are taken
_SLOT = Name("·")


@dataclass(frozen=True)
class Variant:
    """A way of filling in what the page leaves unsaid."""

    default: Range = POSITIVE
    symmetric: bool = False
    integration: Range | None = None
    sizes: tuple[Name, ...] = ()
    binary: bool = False
    simplex: bool = False


@dataclass
class Setting:
    line: Line
    evidence: Evidence
    ranges: Ranges


class Unsuited(Exception):
    """The two sides cannot be compared; the message says why."""


class _Unknowns:
    """Replaces whatever has no formula, such as `p(x | θ)`, by an arbitrary number or function."""

    def __init__(self, sides: Sequence[Formula], varying: Sequence[Name]) -> None:
        nodes = [node for side in sides for node in side.walk()]
        self.moving = {node.variable for node in nodes if isinstance(node, t.BINDERS)} | set(varying)
        self.moving |= {
            n for node in nodes if isinstance(node, t.Derivative) for n in map(name_of, node.variables) if n
        }
        self.one_law = len({node.given for node in nodes if isinstance(node, t.Moment)}) == 1
        self.random = _inside_moments_only(sides)
        self.names: dict[Formula, Name] = {}
        self.functions: set[str] = set()
        self.known = cache(self._known)

    def _known(self, node: Formula) -> Formula:
        match node:
            case t.Apply(function, arguments, ()) if not is_probability(node) and all(map(_is_plain, arguments)):
                slots = function.indices if isinstance(function, t.Index) else ()
                pattern = t.Apply(name_of(function) or function, (_SLOT,) * len(arguments))
                return self.function(pattern, [*slots, *map(self.known, arguments)])
            case t.Moment() if not self.one_law or self.random.isdisjoint(t.free_names(t.Listing(node.arguments))):
                return self.unknown(node)
            case t.Derivative(body, variables) if _hides(body, variables):
                return self.unknown(node)
            case t.Apply() | t.Optimum():
                return self.unknown(node)
            case t.Listing(items, "[]" | "()") if all(map(_is_plain, items)):
                return t.Array(tuple((self.known(item),) for item in items))
            case t.Transpose(t.Listing() as column):
                return self.known(column)
        return node.map(self.known)

    def unknown(self, node: Formula) -> Formula:
        slots: list[Formula] = []

        def pattern(part: Formula) -> Formula:
            if isinstance(part, t.Relation) and part.signs == ("=",) and isinstance(part.sides[0], Name):
                if isinstance(part.sides[1], t.Number) or part.sides[1] in self.moving:
                    slots.append(part.sides[1])
                    return Name(part.sides[0].text.lower())
            if isinstance(part, t.Index) and isinstance(part.base, Name) and part.base not in self.moving:
                slots.extend(part.indices)
                return part.base[_SLOT]
            if part in self.moving:
                slots.append(part)
            return part if isinstance(part, t.BINDERS) else part.map(pattern)

        shape = replace(node.map(pattern), function=node.function) if isinstance(node, t.Apply) else node.map(pattern)
        if isinstance(node, t.Apply) and isinstance(node.function, t.Index):
            shape = replace(shape, function=node.function.base)  # type: ignore[type-var]
        return self.function(shape, slots)

    def function(self, pattern: Formula, arguments: Sequence[Formula]) -> Formula:
        name = self.names.setdefault(pattern, Name(f"?{len(self.names)}"))
        if not arguments:
            return name
        self.functions.add(name.text)
        return t.Apply(name, tuple(arguments))


def _is_plain(argument: Formula) -> bool:
    return not isinstance(argument, t.Relation | t.Listing) and argument != t.DOTS


def _hides(body: Formula, variables: Sequence[Formula]) -> bool:
    """Whether the body depends on the variables in some way that is not written, as in dL/dθ."""
    written = t.free_names(body)
    absent = any(name.text not in written for name in map(name_of, variables) if name)
    return absent and (isinstance(body, Name | t.Index) or any(_may_be_function(node) for node in body.walk()))


def _may_be_function(node: Formula) -> bool:
    return isinstance(node, Name) and (letter(node) in ("ell", "l") or letter(node)[:1].isupper() and node.text != "N")


def _inside_moments_only(sides: Sequence[Formula]) -> frozenset[str]:
    """A letter is taken to be random if it never stands outside an expectation."""

    def outside(node: Formula) -> Formula:
        return t.number(1) if isinstance(node, t.Moment) else node.map(outside)

    counts = ranges.whole_numbers(sides)
    everywhere = t.Listing(tuple(sides))
    return t.free_names(everywhere) - t.free_names(outside(everywhere)) - counts.keys() - {"I", "n", "N"}


@dataclass
class Grounding:
    """`ground` also serves for formulas that differ a little from the two sides."""

    setting: Setting
    sides: Sequence[Formula]
    varying: Sequence[Name] = ()
    _contexts: dict[Variant, Context] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.unknowns = _Unknowns(self.sides, self.varying)
        self.plain = [self.unknowns.known(side) for side in self.sides]
        typing = shapes.infer(self.plain, self.setting.evidence)
        if typing is None:
            raise Unsuited("the shapes of its vectors and matrices could not be made to fit")
        self.typing: Typing = typing
        self.units = dict(unit for side in self.plain for unit in _all_units(side))
        self.finished = cache(self._finished)
        self.open_sizes = self._open_sizes()

    def ground(self, formula: Formula) -> Formula:
        return self.finished(self.unknowns.known(formula))

    @property
    def has_unknowns(self) -> bool:
        return bool(self.unknowns.names) or any(isinstance(n, t.Moment) for side in self.plain for n in side.walk())

    def _shape(self, node: Formula) -> shapes.Shape:
        try:
            return self.typing.shape(node) if self.typing.kinds else None
        except Misfit:
            return None

    def _finished(self, node: Formula) -> Formula:
        if shapes.is_identity(node) and self.typing.kinds.get(key(node) or "") == "matrix":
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
        nodes = [node for side in self.plain for node in side.walk()]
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
        identities = [
            n.size for side in self.sides for n in self.ground(side).walk() if isinstance(n, t.Identity) and n.size
        ]
        sizes |= t.free_names(t.Listing(tuple(identities)))
        variables = {text: Variable(Name(text), integers(2)) for text in sorted(sizes)}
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
        return Context(variables, values={CONSTANT.text: Fraction(1)}, assumptions=tuple(orders))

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
            if arity == 1 and variant.simplex and (ends := [end for end in self._ends(name) if isinstance(end, Name)]):
                return Variable(name, shape=(ends[0],), structure="simplex")
            return Variable(
                name, ranges.BINARY if arity and variant.binary else allowed, length=self._length(name, arity)
            )
        evidence = self.setting.evidence
        is_symmetric = (
            variant.symmetric
            or found in evidence.symmetric
            or found not in evidence.transposed
            and self._is_inverted(found)
        )
        structure = "positive definite" if shape[0] == shape[1] and is_symmetric else ""
        is_indexed = any(text == name.text and indices for text, indices in self.units) and not arity
        allowed = allowed if is_indexed else REALS
        return Variable(
            name, allowed, shape=shape[:1] if shape[1] == ONE else shape, length=(None,) * arity, structure=structure
        )

    def _is_inverted(self, found: str) -> bool:
        """Whether a matrix stands where only a covariance usually does."""
        for node in (node for side in self.plain for node in side.walk()):
            match node:
                case t.Pow(inside) | t.Call("abs" | "det", (inside,)) if found in dict(shapes.units(inside)):
                    return True
        return False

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
        return (ends[0],) if len(ends) == 1 else (None,) * arity

    def _range(self, name: Name, variant: Variant, whole: Mapping[str, Range]) -> Range:
        line, known, text = self.setting.line, self.setting.ranges, estimated(name).text
        declared = known.declared(name, line)
        for node in (node for side in self.plain for node in side.walk()):
            if isinstance(node, t.Integral) and node.variable == name and node.low is None:
                return variant.integration or declared or ranges.of_integration(node)
        if declared and not all(
            found in dict(shapes.units(t.Listing(tuple(self.plain)))) for found in _names(declared)
        ):
            declared = integers(declared.low or 1) if declared.integer else None
        if text in whole and not (declared and (declared.integer or declared.values)):
            return whole[text]
        if name.text.startswith("?"):
            return POSITIVE
        suggested = known.suggested(name, line) or (ranges.UNIT if text in ranges.probabilities(self.plain) else None)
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


def _copied(formula: Formula, random: frozenset[str], outcome: int) -> Formula:
    if isinstance(formula, Name):
        return Name(f"{formula.text}#{outcome}") if formula.text in random else formula
    return formula.map(lambda child: _copied(child, random, outcome))
