"""What each name in a step is: its shape, its range, and whether it is random or moves with another."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property

from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Range, integers
from ...formula.evaluate import ORDER
from ...formula.tree import Formula, Name, Relation
from ...frozen import frozen
from ..meaning import ranges, shapes
from ..meaning.densities import BINARY, UNIT, family
from ..meaning.evidence import infer, outside_moments
from ..meaning.scope import Scope
from ..meaning.structure import GENERAL
from ..meaning.unfolding import Sides, terms
from ..names import (
    PLUS_MINUS,
    contains,
    degree,
    estimated,
    free,
    is_probability,
    label_of,
    letter,
    letters,
    name_of,
    parts,
    sample_of,
)
from ..reading.lexicon import GREEK
from .draws import Key

Supposed = Mapping[str, Formula | None]
_STRUCTURES = {
    "symmetric": ["symmetric"],
    "diagonal": ["diagonal"],
    "projection": ["symmetric", "idempotent"],
    "orthogonal": ["orthonormal"],
}
_KINKED = "indicator", "min", "max", "sign", "abs", "Lp", "floor", "arctan"


@frozen
class Spread:
    """The mean and the variance that the page gives a random variable, which `head` names with its indices."""

    head: Formula
    mean: Formula | None
    variance: Formula | None
    is_normal: bool = False
    basis: str = ""

    @property
    def moments(self) -> list[Formula]:
        """Those of the two that are stated."""
        return [part for part in (self.mean, self.variance) if part]


class Cast:
    """`supposed` maps the name of each supposition in `costs.TABLE` to what it is about, if anything.

    `ranks` orders the names as they first stand, and `variates` are what a density with no formula is a density of.
    """

    def __init__(
        self, sides: Sides, scope: Scope, supposed: Supposed, equations: list[Relation], spreads: Sequence[Spread]
    ) -> None:
        self.scope, self.symbols, self.supposed, self.equations = scope, scope.symbols, supposed, equations
        self.spreads = {name.text: spread for spread in spreads if (name := name_of(spread.head))}
        stated = [t.chain(spread.head, "=", spread.mean) for spread in spreads if spread.mean]
        stated += [t.chain(t.Moment("Var", (s.head,)), "=", s.variance) for s in spreads if s.variance]
        self.formulas = [t.Relation(tuple(sides), ("=",)), *equations, *stated]
        self.nodes = list(dict.fromkeys(node for formula in self.formulas for node in formula.walk()))
        self.kinds = kinds = set(map(type, self.nodes))
        shaped = (x for x in stated if _shows_a_shape(x.sides[1]))  # a vector of variance σ² has the covariance σ²I
        typed = supposed.get("shapes") or t.Listing((self.formulas[0], *equations, *shaped), "")
        typing = None if "scalars" in supposed else infer([typed], self.symbols.evidence)
        typing = None if typing and not typing.kinds and _hidden(sides[0]) != _hidden(sides[1]) else typing
        self.is_flat = typing is None  # its arrays are taken to be 1 by 1, which can refute but never confirm
        self.typing = typing or shapes.Typing({}, {})
        for found, kind in self.typing.kinds.items() if "structure" in supposed else ():
            if kind == "matrix" and scope.structure(found) - {"orthonormal", GENERAL}:  # so it is square
                self.typing.join(*self.typing.of_key(found) or (shapes.ONE,) * 2)
        self.calls = [node for node in self.nodes if isinstance(node, t.Call)]
        self.densities = [node for node in self.nodes if isinstance(node, t.Apply) and is_density(node)]
        self.arities = {n.base.text: len(n.indices) for n in parts(t.Index, *self.formulas) if type(n.base) is Name}
        self.ranks = {name.text: rank for rank, name in enumerate(n for n in self.nodes if isinstance(n, Name))}
        self.variates = free(*(part for density in self.densities for part in density.arguments))
        self.has_series = any(isinstance(node, t.Fold) and node.high == t.INFINITY for node in self.nodes)
        self.has_arrays = any(kind != "scalar" for kind in self.typing.kinds.values())
        self._chances = {*ranges.probabilities(self.formulas), *self.symbols.chances}
        self.identities = set(filter(self._is_identity, self.nodes))
        self.counts = ranges.whole_numbers(self.formulas) | dict.fromkeys(self._sizes(), ranges.SIZE)
        self.random = self._random([*sides, *equations]) if t.Moment in kinds else frozenset()
        self.follows = self._followers() if t.Derivative in kinds else {}
        is_worked = "worked" in supposed or not kinds.isdisjoint((t.Derivative, t.Limit, t.Between))
        self.tolerance = 2e-5 if is_worked else 1e-7 if equations or self.typing.kinds else 1e-10
        self.needs = cache(self._needs) if self.random or self.follows else t.free_names
        self.range, self.shape = cache(self._range), cache(self._shape)

    @cached_property
    def is_piecewise(self) -> bool:
        calls = {call.function for call in self.calls if free(call)} - ({"abs"} if self.has_arrays else set())
        calls |= {node.operator for node in self.nodes if isinstance(node, t.Optimum)}
        roots = (call.arguments[0] for call in self.calls if call.function == "sqrt")
        calls |= {"abs" for x in roots if isinstance(x, t.Pow) and isinstance(x.base, t.Add)}  # √((a - b)²)
        return t.Cases in self.kinds or not calls.isdisjoint(_KINKED)

    @property
    def listed(self) -> dict[str, tuple[Formula, ...]]:
        """The variates that take only the values which the step writes, with those values."""
        return {text: one.values for text, one in self.counts.items() if one.values and text in self.variates}

    @cached_property
    def parameters(self) -> set[str]:
        """The Greek letters that densities are only ever given, as θ is in p(x | θ). A factor may have dropped one."""
        givens = [set(letters(*density.given)) for density in self.densities] or [set()]
        given = set.intersection(*givens) if "factorised" in self.supposed else set.union(*givens)
        return {name.text for name in given if letter(name) in GREEK} - self.variates

    @cached_property
    def continuous(self) -> frozenset[str]:
        """The variates that an inequality integrates over. In an equation or the entropy H, that may be a sum."""
        over = (node.variable for node in self.nodes if isinstance(node, t.Integral) and "order" in self.supposed)
        return frozenset() if "H" in free(*self.scope.line.formulas) else free(*over) & self.variates

    @cached_property
    def is_steep(self) -> bool:
        """Whether a large exponent may make a term too small to show, as in 1 - (1 - p)³⁶⁵."""
        raised = (x for x in self.nodes if isinstance(x, t.Pow) or getattr(x, "function", "") == "exp")
        series = (x for x in self.nodes if isinstance(x, t.Fold) and free(x) and not contains(x, t.Index))
        ends = (x.high for x in series)  # a long one is all but its limit
        numbers = parts(t.Number, *(x.children()[-1] for x in raised if free(x)), *ends)
        return any(number.value > 12 for number in numbers) and not self.kinds & {t.Integral, t.Derivative}

    @cached_property
    def has_few_values(self) -> bool:
        """Whether some letter has so few that several worlds may all fall in a special case, such as k = n."""
        allowed = [self.range(text, 0) for text in free(*self.formulas) - self.arities.keys()]
        is_few = any(one.values or one.integer and one not in (ranges.SIZE, ranges.PLACE) for one in allowed)
        return is_few or allowed.count(ranges.PLACE) > 1

    @cached_property
    def lessened(self) -> set[str]:
        """The n of each n - 2, which would be 0 or 1 in the smallest samples, and so equal to its own square."""
        sums = (x.terms for x in self.nodes if isinstance(x, t.Add))
        return {n.text for n, *rest in sums if isinstance(n, Name) and rest == [t.number(-2)]}

    @cached_property
    def has_a_run(self) -> bool:
        return any(isinstance(node, t.Fold) or node == t.DOTS for node in self.formulas[0].walk())

    @property
    def has_one_variate(self) -> bool:
        return len(self.random) == 1 and self.random.isdisjoint(self.arities)

    @cached_property
    def order(self) -> float:
        """The highest moment that the step takes of its random variables."""
        moments = (node for node in self.nodes if isinstance(node, t.Moment))
        return max((_order(moment, self.random) for moment in moments), default=0)

    @cached_property
    def normals(self) -> set[str]:
        """The random variables whose moments are those of a normal law also past the second."""
        is_needed = "independent" in self.supposed and 2 < self.order < 6 and not self.has_arrays
        return {text for text, spread in self.spreads.items() if spread.is_normal and is_needed}

    @cached_property
    def is_determined(self) -> bool:
        """Whether the stated laws fix the value of every moment, so that nothing about them is made up."""
        stated = {text for text, spread in self.spreads.items() if spread.mean and spread.variance}
        is_apart = ("independent" in self.supposed or self.has_one_variate) and "centred" not in self.supposed
        is_known = self.random <= (stated if self.order <= 2 else self.normals)
        is_mixed = any(Name(text) in terms(side) for side in self.formulas for text in self.arities)  # X beside Xᵢ
        return bool(stated) and is_apart and is_known and not is_mixed and not self.kinds & {t.Apply, t.Optimum}

    def model_of(self, key: Key) -> Key:
        """The variable whose law it has: where the members of a sample are drawn alike, that is the first."""
        if "alike" not in self.supposed:
            return key
        fellows = (text for text in self.ranks if sample_of(Name(text)) == sample_of(Name(key[0])) and not key[1])
        first = min(fellows, default=key[0])
        return first, (1.0,) * self.arities.get(first, 0)

    def may_be_large(self, text: str) -> bool:
        """Whether it is the only count, and the work grows no faster than it does."""
        is_nested = any(any(parts(t.Fold, node.body)) for node in self.nodes if isinstance(node, t.BINDERS))
        counts = self.counts.keys() & free(*self.formulas)
        return counts == {text} and not (is_nested or self.has_arrays or self.random or self.range(text, 0).values)

    @cached_property
    def dimensions(self) -> list[shapes.Dimension]:
        found = (self.typing.of_key(k) for k in self.typing.kinds if not shapes.is_identity(Name(k.rstrip("[]"))))
        sizes = dict.fromkeys(self.typing.size(part) for shape in found for part in shape or ())
        return [size for size in sizes if size != shapes.ONE]

    def _sizes(self) -> list[str]:
        sizes = [*self.dimensions, *map(shapes.identity_size, self.identities), self.supposed.get("dimension")]
        return sorted(free(*(size for size in sizes if isinstance(size, Formula))))

    def _is_identity(self, node: Formula) -> bool:
        return shapes.is_identity(node) and (self.is_flat or self.typing.kinds.get(shapes.key(node) or "") == "matrix")

    def _shape(self, text: str, arity: int) -> shapes.Shape:
        return self.typing.of_key(shapes.key_of(text, arity))

    def is_entry(self, text: str, arity: int) -> bool:
        return self.typing.is_entry(shapes.key_of(text, arity))

    def structure(self, text: str, arity: int) -> set[str]:
        """As the page says or the trial supposes. What stands where a covariance does, never transposed, is one."""
        found = shapes.key_of(text, arity)
        said = {word for word in self.scope.structure(found) if word == "symmetric" or "structure" in self.supposed}
        if found in self._inverted and found not in {*self.symbols.evidence.transposed, "A", "B", "X"}:
            said.add("symmetric")
        return said.union(*(words for name, words in _STRUCTURES.items() if self.is_supposed(name, text)))

    def is_supposed(self, name: str, text: str) -> bool:
        """Of this letter, or of all."""
        return name in self.supposed and (not (group := self.supposed[name]) or text in free(group))

    @cached_property
    def _inverted(self) -> set[str]:
        insides = [x.base for x in self.nodes if isinstance(x, t.Pow) and not isinstance(x.exponent, t.Number)]
        insides += [call.arguments[0] for call in self.calls if call.function in ("abs", "det")]
        insides += [spread.variance for spread in self.spreads.values() if spread.variance]
        return {found for inside in insides for found, _ in shapes.units(inside)}

    def _range(self, text: str, arity: int) -> Range:
        text = estimated(Name(text)).text
        declared = ranges.SIGN if text == PLUS_MINUS.text else self.scope.range(text)
        declared = declared or (None if self.equations else self.scope.natural_range(text))  # solving keeps each sign
        declared = declared.interior() if declared and "order" not in self.supposed else declared
        is_cut = any(call.function in ("sqrt", "log", "max", "indicator") and text in free(call) for call in self.calls)
        is_cut |= any(isinstance(x, t.Pow) and isinstance(x.base, t.Pow) and text in free(x.base) for x in self.nodes)
        is_cut |= "order" in self.supposed or any(text in free(event) for event in self.events)
        if declared == REALS and (not is_cut or "positive" in self.supposed):
            declared = None  # it matters only where something is cut off at 0
        if declared and not free(*declared.formulas) <= self.ranks.keys() - {text}:
            declared = integers(declared.low or 1) if declared.integer else None  # its ends are not in the step
        if text in self.counts and not (declared and declared.values):
            is_endless = ranges.SIZE not in self.counts.values() and not self.has_arrays
            return integers(1, 4) if is_endless and self.counts[text] == ranges.PLACE else self.counts[text]
        if not declared and (label := self.supposed.get("two values")) and label.children()[0] == Name(text):
            return Range(values=label.children()[1].children())
        if "whole" in self.supposed and not declared and text in free(*self.events):
            return integers(1)
        if arity and "binary" in self.supposed and not declared and text not in self._chances:
            return BINARY
        if text in self._chances and (not declared or declared == POSITIVE and not self.has_series):
            return UNIT
        return declared or (REALS if self._is_signed(text) else POSITIVE)

    def _is_signed(self, text: str) -> bool:
        """Nobody takes the absolute value or the positive part of what is known to be positive."""
        cuts = [call for call in self.calls if call.function in ("abs", "sign") or t.number(0) in call.arguments]
        cuts += [call for call in self.calls if call.function == "indicator" and text in self.random]
        curved = (x for x in self.nodes if isinstance(x, t.Call | t.Div) and not any(parts(t.Moment, x)))
        inside = not self.is_flat and text in free(*cuts)
        inside |= "order" in self.supposed and text in self.random - free(*curved)
        inside = inside and not self.has_arrays or text in free(*(x for x in self.calls if x.function == "Lp"))
        return "signed" in self.supposed or inside and "positive" not in self.supposed

    @cached_property
    def events(self) -> dict[Formula, Formula]:
        """Those that say more than that a variable has a value, each with the letter that is taken to be random."""
        found: dict[Formula, Formula] = {}
        for event in (x for density in self.densities for x in density.children() if isinstance(x, Relation)):
            own = {x: name for x in terms(event) if isinstance(x, Name | t.Index) and (name := name_of(x))}
            if event.signs == ("=",) and event.sides[0] in own:
                found[event] = event.sides[0]
            elif own and set(event.signs) <= ORDER.keys() and not contains(event, t.Fold):
                found[event] = min(own, key=lambda x: self._fixedness(own[x].text))
        ranged = {x for event, x in found.items() if event != t.chain(x, "=", event.children()[-1])}
        return {event: x for event, x in found.items() if x in ranged}

    def subject(self, event: Formula) -> Formula | None:
        """Also of an event that an edit has changed."""
        is_order = isinstance(event, Relation) and set(event.signs) <= ORDER.keys()
        known = (x for x in self.events.values() if is_order and x in event.walk())
        return self.events.get(event) or next(known, None)

    def _fixedness(self, text: str) -> tuple[bool, bool, int, int]:
        uses = sum(name.text == text for name in parts(Name, *self.densities))  # what is done to each side stands often
        return text not in self.symbols.random, not (_look(text)[0] or ":" in text), uses, self.ranks[text]

    @cached_property
    def orders(self) -> list[Relation]:
        """What the page says of pairs of these letters, that a sum runs upwards, and that j ≠ i skips a term."""
        found = [order for order in self.scope.page.ranges.orders(self.scope.line) if free(order) <= self.ranks.keys()]
        found += [t.chain(e.sides[0], e.signs[0], e.sides[2]) for e in parts(Relation, *self.events) if e.signs[1:]]
        bound = {node.variable.text for node in self.nodes if isinstance(node, t.BINDERS)}
        for fold in (node for node in self.nodes if isinstance(node, t.Fold)):
            is_free = free(fold.low, fold.high) <= free(self.formulas[0]) - bound
            if is_free and (fold.low not in map(t.number, (0, 1)) or isinstance(fold.high, t.Add)):
                found.append(t.chain(fold.low, "<=", fold.high))
            if is_free and fold.where and free(other := fold.where.sides[-1]) <= free(self.formulas[0]) - bound:
                found.append(t.chain(fold.low, "<=", other, "<=", fold.high))
        return [order for order in found if not any(self.shape(text, 0) for text in free(order))]

    def _random(self, sides: Sequence[Formula]) -> frozenset[str]:
        """A letter in an expectation is random, unless it also stands outside or is a parameter."""
        moments = [node for node in self.nodes if isinstance(node, t.Moment)]
        inside = free(*(part for node in moments for part in node.arguments))
        inside -= {*self.counts, *(name.text for n in self.nodes if isinstance(n, t.Apply) and (name := name_of(n)))}
        given = free(*(getattr(part, "sides", [part])[0] for node in moments for part in node.given))
        fixed = [outside_moments(side) for side in sides]
        stated = free(*(part for s in self.spreads.values() for part in s.moments))
        fixed += map(Name, stated - self.spreads.keys())
        fixed += [v for node in self.nodes if isinstance(node, t.Derivative) for v in node.variables]
        marked = self.symbols.random | self.spreads.keys()
        found = (inside - free(*fixed) - self.symbols.constant) | given
        if "constants" not in self.supposed:  # nobody takes the mean of a constant alone
            found |= {name.text for node in moments if (name := name_of(node.arguments[0])) and name.text in inside}
        sums = (node.terms for node in self.nodes if isinstance(node, t.Add))  # nor centres one
        found |= free(*(x for terms in sums for x in terms if name_of(x) and t.Neg(t.Moment("E", (x,))) in terms))
        found = found or inside & marked or (frozenset() if "constants" in self.supposed else inside)
        if not found.isdisjoint(marked) and ("constants" in self.supposed or self.spreads):
            looks = {_look(text) for text in found & marked}
            found = frozenset(text for text in found if text in marked or _look(text) in looks and not self.spreads)
        if "constants" in self.supposed:
            found -= {text for text in found - marked - self.arities.keys() if letter(Name(text)) in ("alpha", "beta")}
        found |= self.spreads.keys() - inside  # a parameter with a law of its own
        samples = {letter(Name(x)) for x in found if x in self.arities or x.startswith("bar:") or "(" in x}
        others = (x for x in letters(*moments) if samples and x.text in inside - found)
        return found | {x.text for x in others if samples & self.scope.made_of(x)}  # as X̄ is of the Xᵢ

    def _followers(self) -> dict[str, set[str]]:
        """In du/dx with no formula for u, u is some function of x."""
        found: dict[str, set[str]] = {}
        derivatives = [node for node in self.nodes if isinstance(node, t.Derivative)]
        # The variables of a Jacobian are independent of each other.
        apart = free(*(by for node in derivatives for by in node.variables if t.Array in self.kinds))
        for node in derivatives:
            for by in {name.text for name in map(name_of, node.variables) if name} - free(node.body):
                for text in free(node.body) - self.counts.keys() - apart:
                    found.setdefault(text, set()).add(by)
        return found

    def _needs(self, node: Formula) -> frozenset[str]:
        """The names whose values this one's depends on."""
        if isinstance(node, Name):
            spread = self.spreads.get(node.text)
            stated = spread.moments if spread else ()
            return frozenset({node.text, *self.follows.get(node.text, ())}).union(*map(self.needs, stated))
        inner = frozenset().union(*map(self.needs, node.children()))
        return inner - self.random | free(*node.given) if isinstance(node, t.Moment) else inner

    @cached_property
    def arguments(self) -> dict[str, str]:
        """For the X of each f_X(u), the u with which it is first written."""
        return {label_of(x): u.text for x in reversed(self.densities) if isinstance(u := x.arguments[0], Name)}

    @cached_property
    def measures(self) -> dict[Formula, str]:
        """One model's densities go by several letters. Two letters for the same variables are two models."""
        first: dict[Hashable, str] = {}
        apart = {text for text in map(measure_of, self.densities) if letter(Name(text)) in ("q", "r")}
        for node in self.densities:
            text, written = measure_of(node), (node.arguments, node.given)
            about = tuple(free(*part) for part in written)
            loosely: list[Hashable] = [about] if "_" in text else []  # P_θ and P₀, of any events
            label = re.match(r"[^_]+_(?:hat:|prime:)?(theta|phi|\d)", text)  # under θ and under θ_old
            loosely += [re.sub(r"\d", "0", label[1])] if label else []
            if any(first.setdefault(of, text) != text for of in (written, *loosely)):
                apart.add(text)
        return {node.function: text if (text := measure_of(node)) in apart else "" for node in self.densities}


def _order(moment: t.Moment, random: frozenset[str]) -> float:
    if not random.isdisjoint(free(*moment.given)):
        return math.inf
    return sum(degree(part, random) for part in moment.arguments) * (1 + (moment.operator == "Var"))


def _shows_a_shape(moment: Formula) -> bool:
    return not all(letter(x) in ("sigma", "tau") for x in letters(moment))


def _hidden(side: Formula) -> set[Formula]:
    """The arguments that are worked out from matrices, to which no shapes are given."""
    return {x for call in parts(t.Apply, side) for x in call.children() if any(parts(t.Transpose, x))}


def measure_of(density: t.Apply) -> str:
    return getattr(name_of(density), "text", "")


def is_density(node: t.Apply) -> bool:
    name = name_of(node)
    is_marked = name is not None and letter(name) == "f" and name.text[2:3].isupper()  # f_X
    return is_probability(node) or is_marked or (family(node) is not None and bool(node.given))


def _look(text: str) -> tuple[bool, bool]:
    return letter(Name(text))[:1].isupper(), len(letter(Name(text))) > 1
