"""The written formula: an immutable tree that keeps order and brackets.

SymPy rewrites `3(1 - θ) - θ` as it is built. These nodes rewrite nothing, so the formula that is printed is the
formula that is judged. Python's operators build them: `3 * (1 - theta) - theta`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, fields, replace
from fractions import Fraction
from typing import Any, ClassVar, TypeVar, Union

from ..frozen import frozen

Operand = Union["Formula", int, Fraction]
F = TypeVar("F", bound="Formula")


class Formula:
    """Base of every node."""

    __match_args__: tuple[str, ...] = ()
    _parts: ClassVar[Any]  # the values of its fields
    _compared: ClassVar[Any]  # its kind, and the fields that are not mere looks
    _children: tuple[Formula, ...] | None = None
    _hash = 0

    def __add__(self, other: Operand) -> Formula:
        return add(self, other)

    def __radd__(self, other: Operand) -> Formula:
        return add(other, self)

    def __sub__(self, other: Operand) -> Formula:
        return add(self, Neg(operand(other)))

    def __rsub__(self, other: Operand) -> Formula:
        return add(other, Neg(self))

    def __neg__(self) -> Formula:
        return Neg(self)

    def __mul__(self, other: Operand) -> Formula:
        return mul(self, other)

    def __rmul__(self, other: Operand) -> Formula:
        return mul(other, self)

    def __truediv__(self, other: Operand) -> Formula:
        return Div(self, operand(other))

    def __rtruediv__(self, other: Operand) -> Formula:
        return Div(operand(other), self)

    def __pow__(self, other: Operand) -> Formula:
        return Pow(self, operand(other))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._parts(self)

    def children(self) -> tuple[Formula, ...]:
        if (known := self._children) is None:
            known = self.__dict__["_children"] = tuple(_nodes(self._parts(self)))
        return known

    def map(self: F, change: Callable[[Formula], Formula]) -> F:
        """The same node with `change` applied to each child; itself, with all that it remembers, if none changes."""
        if not (children := self.children()):
            return self
        changed = list(map(change, children))
        if all(map(operator.is_, children, changed)):
            return self
        mapped = type(self)(*_refilled(self._parts(self), iter(changed)))
        mapped.__dict__["_children"] = tuple(changed)
        return mapped

    def walk(self) -> Iterator[Formula]:
        """This node and all below it."""
        if (below := self.__dict__.get("_below")) is None:
            below, stack = [], [*self.children()[::-1]]
            while stack:
                below.append(node := stack.pop())
                if (known := node.__dict__.get("_below")) is None:
                    stack += node.children()[::-1]
                else:
                    below += known
            self.__dict__["_below"] = below
        return iter([self, *below])


def _nodes(parts: Iterable[Any]) -> list[Formula]:
    nodes = []
    for part in parts:
        if isinstance(part, Formula):
            nodes.append(part)
        elif type(part) is tuple:
            nodes += _nodes(part)
    return nodes


def _refilled(parts: Iterable[Any], nodes: Iterator[Formula]) -> list[Any]:
    """With the next of `nodes` in the place of each formula."""
    return [
        next(nodes) if isinstance(part, Formula) else tuple(_refilled(part, nodes)) if type(part) is tuple else part
        for part in parts
    ]


@frozen
class Number(Formula):
    """An integer that is not negative, or a decimal with `decimals` places. Build one with `number` or `decimal`."""

    value: Fraction
    decimals: int = 0


@frozen
class Name(Formula):
    """A symbol, spelt `[accent:]letter[_subscript][^2]`, so that a SymPy symbol of the same text stands for it.

    `theta`, `x_new`, `S_xy`, `x_(N)`, `m_t|t-1`, `sigma^2`, `bar:x`, `hat:theta_MLE`, `hat:sigma_MLE^2`. The accents
    are hat, bar, tilde, check, dot, prime, star, cal, bb and rm (upright); `d:A` is the differential of `A`.
    """

    text: str
    bold: bool = field(default=False, compare=False)

    def __getitem__(self, indices: Operand | tuple[Operand, ...]) -> Index:
        return Index(self, tuple(map(operand, indices if isinstance(indices, tuple) else (indices,))))

    def __call__(self, *arguments: Operand, given: Iterable[Formula] = ()) -> Apply:
        return Apply(self, tuple(map(operand, arguments)), tuple(given))

    __iter__ = None  # indexing would otherwise make a name an endless sequence

    @property
    def stem(self) -> str:
        """`hat:mu` for `hat:mu_0`."""
        return self.text.partition("_")[0]

    @property
    def label(self) -> str:
        """The subscript."""
        return self.text.partition("_")[2]

    def accented(self, accent: str) -> Name:
        return Name(f"{accent}:{self.text}", self.bold)

    def labelled(self, label: str) -> Name:
        """With `label` added to the subscript."""
        stem = self.text.removesuffix("^2")
        return Name(stem + ("," if "_" in stem else "_") + label + self.text[len(stem) :], self.bold)


@frozen
class Constant(Formula):
    """One of the module's constants, such as `PI`."""

    name: str


PI, E, INFINITY = Constant("pi"), Constant("e"), Constant("infinity")
EULER_GAMMA = Constant("euler")
ZERO_ARRAY = Constant("zero")  # the zero vector or matrix of whatever shape fits
CONST = Constant("const")  # "+ const": any term free of the names that a claim lets vary
DOTS = Constant("dots")


@frozen
class Identity(Formula):
    """The identity matrix. The size is not printed; it is needed only where no neighbour fixes it."""

    size: Formula | None = None


@frozen
class Index(Formula):
    """`x_n`: a member of a sequence, or an entry of a vector or matrix, counted from 1."""

    base: Formula
    indices: tuple[Formula, ...]


@frozen
class Add(Formula):
    terms: tuple[Formula, ...]


@frozen
class Neg(Formula):
    body: Formula


@frozen
class Mul(Formula):
    """A product in the order written, which matters for matrices. `dots` prints a dot between all factors."""

    factors: tuple[Formula, ...]
    dots: bool = field(default=False, compare=False)


@frozen
class Div(Formula):
    numerator: Formula
    denominator: Formula
    slash: bool = field(default=False, compare=False)


@frozen
class Pow(Formula):
    """A power; the exponent -1 on a matrix is its inverse."""

    base: Formula
    exponent: Formula


@frozen
class Group(Formula):
    """Brackets that precedence does not need. The printer supplies those that it does need."""

    body: Formula


@frozen
class Transpose(Formula):
    body: Formula


@frozen
class Call(Formula):
    """A standard function: a key of `functions.FUNCTIONS`, or `indicator` of a relation."""

    function: str
    arguments: tuple[Formula, ...]


@frozen
class Apply(Formula):
    """`L(θ)`, `f(x_n)`, or with `given`, `p(x_n | θ)`. The context defines it, or declares an arbitrary function."""

    function: Formula
    arguments: tuple[Formula, ...]
    given: tuple[Formula, ...] = ()


@frozen
class Fold(Formula):
    """`sum`, `prod`, `max`, `min` or `median` of `body` for `index` from `low` to `high`, where `where` holds."""

    operator: str
    body: Formula
    variable: Name
    low: Formula
    high: Formula
    where: Relation | None = None


@frozen
class Integral(Formula):
    """With no limits, the integral runs over the variable's whole range, which for a vector is all of space."""

    body: Formula
    variable: Name
    low: Formula | None = None
    high: Formula | None = None


@frozen
class Between(Formula):
    """`[F(t)]_low^high`, which is F(high) - F(low), with a limit where F has no value."""

    body: Formula
    variable: Name
    low: Formula
    high: Formula


@frozen
class Limit(Formula):
    """`side` is +1 from above, -1 from below, and 0 from whichever side has values."""

    body: Formula
    variable: Name
    point: Formula
    side: int = 0


@frozen
class At(Formula):
    """`body |_{variable = value}`: work out the body, derivatives included, and then substitute."""

    body: Formula
    variable: Name
    value: Formula


@frozen
class Derivative(Formula):
    """By each of `variables` in turn: a name or an entry of one. `style` is `d`, `partial`, `nabla` or `prime`.

    The derivative of a scalar by a vector or matrix has that shape; of a vector by a vector, it is the Jacobian.
    """

    body: Formula
    variables: tuple[Formula, ...]
    style: str = field(default="d", compare=False)


@frozen
class Differential(Formula):
    """`d body`: its linear change when each name `A` whose `d:A` is declared moves by `d:A`."""

    body: Formula


@frozen
class Moment(Formula):
    """`E[X | given]`, `Var(X | given)` or `Cov(X, Y | given)`, as `operator` says."""

    operator: str
    arguments: tuple[Formula, ...]
    given: tuple[Formula, ...] = ()


@frozen
class Optimum(Formula):
    """`argmax`, `argmin`, `max`, `min` or `sup` over `variables`. It has a value only where the context defines it."""

    operator: str
    body: Formula
    variables: tuple[Formula, ...]


@frozen
class Array(Formula):
    """A matrix written out, by rows; its entries may be blocks. A vector has one entry in each row."""

    rows: tuple[tuple[Formula, ...], ...]


@frozen
class Listing(Formula):
    """Items between `brackets`: a tuple `()`, a set `{}`, an interval such as `[]` or `(]`, or bare with ``."""

    items: tuple[Formula, ...]
    brackets: str = "()"


@frozen
class Cases(Formula):
    """The value of the first case whose condition holds. The condition None reads "otherwise"."""

    cases: tuple[tuple[Formula, Relation | None], ...]


@frozen
class Relation(Formula):
    """A chain. Its signs are `=`, `!=`, `<`, `<=`, `>`, `>=`, `approx`, `propto`, `sim`, `to` and `in`."""

    sides: tuple[Formula, ...]
    signs: tuple[str, ...]

    def links(self) -> Iterator[tuple[Formula, str, Formula]]:
        return zip(self.sides, self.signs, self.sides[1:])


def _remembered_hash(node: Formula) -> int:
    """Formulas key every table of definitions, and a dataclass would hash the whole tree anew each time."""
    if not node._hash:
        node.__dict__["_hash"] = hash(node._compared(node))
    return node._hash


def _is_equal(node: Formula, other: Any) -> bool:
    """Most that are compared are of different kinds, which needs no second opinion from the other side."""
    return node is other or type(node) is type(other) and node._compared(node) == node._compared(other)


def _equip(kind: Any) -> None:
    parts = operator.attrgetter("__class__", *kind.__match_args__)
    kind._parts = staticmethod(lambda node: parts(node)[1:])
    kind._compared = operator.attrgetter("__class__", *(each.name for each in fields(kind) if each.compare))
    kind.__hash__, kind.__eq__ = _remembered_hash, _is_equal


for _kind in Formula.__subclasses__():
    _equip(_kind)
Number._children = Name._children = Constant._children = ()
# A Fraction is slow to hash and to compare.
Number._compared = staticmethod(lambda node: (node.value.as_integer_ratio(), node.decimals))

BINDERS = (Fold, Integral, Between, Limit, At)
_SMALL = [Fraction(k) for k in range(5)]


def number(value: int | Fraction) -> Formula:
    """An integer or a fraction, with its sign."""
    if type(value) is int and 0 <= value < len(_SMALL):
        return Number(_SMALL[value])
    if value < 0:
        return Neg(number(-value))
    top = Number(Fraction(value.numerator))
    return top if value.denominator == 1 else Div(top, Number(Fraction(value.denominator)))


def decimal(value: Fraction, decimals: int) -> Formula:
    """`value` rounded to so many places."""
    size = Number(round(abs(value), decimals), decimals)
    return Neg(size) if value < 0 and size.value else size


def operand(value: Operand) -> Formula:
    return value if isinstance(value, Formula) else number(value)


def add(*terms: Operand) -> Formula:
    """One flat sum."""
    flat = [t for term in map(operand, terms) for t in (term.terms if isinstance(term, Add) else (term,))]
    return Add(tuple(flat)) if len(flat) > 1 else flat[0] if flat else number(0)


def mul(*factors: Operand) -> Formula:
    """One flat product, with the sign of its first factor in front."""
    flat = [f for item in map(operand, factors) for f in (item.factors if isinstance(item, Mul) else (item,))]
    if len(flat) > 1 and isinstance(flat[0], Neg):
        return Neg(mul(flat[0].body, *flat[1:]))
    return Mul(tuple(flat)) if len(flat) > 1 else flat[0] if flat else number(1)


def call(function: str, *arguments: Operand) -> Call:
    return Call(function, tuple(map(operand, arguments)))


def chain(*parts: Operand | str) -> Relation:
    """`chain(0, "<", theta, "<=", 1)`."""
    sides = tuple(operand(part) for part in parts if not isinstance(part, str))
    return Relation(sides, tuple(part for part in parts if isinstance(part, str)))


def equal(*sides: Operand) -> Relation:
    """`a = b = c`, leaving out a side that repeats the one before it."""
    written = [operand(side) for side in sides]
    kept = [side for k, side in enumerate(written) if k == 0 or side != written[k - 1]]
    kept = kept if len(kept) > 1 else kept * 2
    return Relation(tuple(kept), ("=",) * (len(kept) - 1))


def free_names(formula: Formula) -> frozenset[str]:
    """The names that the formula leaves unbound."""
    known: frozenset[str] | None = formula.__dict__.get("_free")
    if known is None:
        if isinstance(formula, Name):
            known = frozenset([formula.text])
        elif isinstance(formula, Number):
            known = frozenset()
        elif isinstance(formula, BINDERS):
            inside, outside = _scopes(formula)
            known = _union(inside) - {formula.variable.text} | _union(outside)
        else:
            known = _union(formula.children())
        formula.__dict__["_free"] = known
    return known


def kinds(formula: Formula) -> frozenset[type]:
    """The kinds of node in it."""
    known: frozenset[type] | None = formula.__dict__.get("_kinds")
    if known is None:
        known = formula.__dict__["_kinds"] = frozenset(map(type, formula.walk()))
    return known


def _union(formulas: Iterable[Formula]) -> frozenset[str]:
    return frozenset().union(*map(free_names, formulas))


def _scopes(binder: Formula) -> tuple[list[Formula], list[Formula]]:
    """The children in which the binder's variable is bound, and the others."""
    parts = {name: part for name in binder.__match_args__ if isinstance(part := getattr(binder, name), Formula)}
    inside = [parts.pop(name) for name in ("body", "variable", "where") if name in parts]
    return inside, list(parts.values())


def substitute(formula: Formula, replacements: Mapping[Any, Formula]) -> Formula:
    """Replaces whole subtrees, all at once, and leaves bound variables alone. Nothing is simplified.

    What replaces the vector x_n also takes its place in an entry x_{n,k}.
    """
    if formula in replacements:
        return replacements[formula]
    if type(formula) is Index and len(formula.indices) > 1:
        *place, entry = formula.indices
        if vector := replacements.get(Index(formula.base, tuple(place))):
            return Index(Name(vector.text) if isinstance(vector, Name) else vector, (substitute(entry, replacements),))
    if isinstance(formula, BINDERS) and formula.variable in replacements:
        inner = {old: new for old, new in replacements.items() if old != formula.variable}
        changes: dict[str, Any] = {
            name: substitute(part, inner if name in ("body", "variable", "where") else replacements)
            for name in formula.__match_args__
            if isinstance(part := getattr(formula, name), Formula)
        }
        return replace(formula, **changes)
    return formula.map(lambda child: substitute(child, replacements))
