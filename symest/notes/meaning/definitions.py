"""What the page says each term stands for."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import accumulate, takewhile
from operator import or_

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ..names import is_numeric, name_of, without_hats
from ..reading.document import Line, Member
from . import densities


@dataclass(frozen=True, eq=False)
class Definition:
    """`head = member`, as said on `line`. If `loose`, up to a factor. `inner` undoes `log H`, `H²` or `1/H`."""

    head: Formula
    member: Member
    line: Line
    loose: bool = False
    inner: tuple[str, ...] = ()
    backward: bool = False  # the head was written after the body


@dataclass(frozen=True, eq=False)
class Meaning:
    """One thing that a term may stand for. With no `source` it is a convention, named by `basis`."""

    body: Formula
    cost: float
    source: Definition | None = None
    basis: str = ""
    is_lenient: bool = False  # it fixes a letter that the step may mean to leave free

    @property
    def line(self) -> Line | None:
        return self.source.line if self.source else None

    @property
    def is_value(self) -> bool:
        return self.source is not None and is_numeric(self.body)


def is_head(formula: Formula | None) -> bool:
    """Whether `formula = …` may be naming something."""
    match formula:
        case Name() | t.Index(Name()) | t.Moment() | t.Optimum():
            return True
        case t.Apply():
            return densities.family(formula) is None
        case t.Pow(_, t.Number(value=2)) | t.Call("log" | "abs" | "det" | "tr") | t.Neg(t.Call()):
            return is_head(formula.children()[0])
        case t.Derivative(inner) | t.Integral(inner) | t.At(inner):
            return is_head(inner)
        case t.Pow(inner, t.Neg(t.Number(value=1))) | t.Div(t.Number(value=1), inner):
            return name_of(inner) is not None
    return False


def key(node: Formula) -> Hashable:
    match node:
        case Name(text) | t.Apply(Name(text)) | t.Apply(t.Index(Name(text))):
            return text
        case t.Index(Name(text), indices):
            return text, len(indices)
        case t.Derivative(Name(text) | t.Apply(Name(text)), variables):
            return text, tuple(map(without_hats, variables))
    return node


def _definitions(line: Line) -> Iterator[Definition]:
    """Each head in a chain stands for the sides that it is equal to, the last one first."""
    members = line.members
    for k, member in enumerate(members):
        head = member.formula
        # Later lines may replace the left of a constraint, such as `Σ y_j = n`, by its right.
        is_constrained = k == 0 and isinstance(head, t.Fold | t.Mul | t.Integral | t.Call | t.Pow)
        if head is None or not (is_head(head) or is_constrained and not is_numeric(head)):
            continue
        run = list(takewhile(lambda other: other.sign in ("=", ":=", "propto"), members[k + 1 :]))
        following = list(zip(run, accumulate((other.sign == "propto" for other in run), or_)))
        preceding = [(members[k - 1], member.sign == "propto")] if k and member.sign in ("=", ":=", "propto") else []
        bodies = [(m, loose, False) for m, loose in reversed(following)] + [(m, loose, True) for m, loose in preceding]
        bodies.sort(key=lambda body: body[0].formula is None or is_numeric(body[0].formula))
        for body, loose, backward in bodies:
            if _says_what_it_is(head, body):
                yield Definition(head, body, line, loose, backward=backward)
                for inner, undone in _unwrapped(head):
                    if not (loose and "exp" in undone or backward and isinstance(body.formula, t.Apply)):
                        yield Definition(inner, body, line, loose, undone, backward)


def _unwrapped(head: Formula, undone: tuple[str, ...] = ()) -> Iterator[tuple[Formula, tuple[str, ...]]]:
    """What else an equation for `1/σ²` defines, and what must be done to its right side to get that."""
    match head:
        case t.Pow(inner, t.Number(value=2)):
            undone += ("sqrt",)
        case t.Call("log", (inner,)):
            undone += ("exp",)
        case t.Pow(inner, t.Neg(t.Number(value=1))) | t.Div(t.Number(value=1), inner):
            undone += ("inverse",)
        case _:
            return
    yield inner, undone
    yield from _unwrapped(inner, undone)


def _says_what_it_is(head: Formula, body: Member) -> bool:
    """A derivative that is set to zero does not, nor a list of values, nor `Φ = Φ(x)`."""
    formula = body.formula
    if formula is None or formula == t.number(0) and isinstance(head, t.Derivative | t.At):
        return False
    is_list = isinstance(formula, t.Listing) and (t.DOTS in formula.items or formula.brackets in ("", "{}"))
    return not is_list and all(getattr(reading, "function", None) != head for reading in body.readings)


@frozen
class Law:
    """`variate | given ~ family`."""

    line: Line
    variate: Formula
    given: tuple[Formula, ...]
    family: t.Apply


def variate_of(listed: tuple[Formula, ...]) -> Formula:
    """`x_1, …, x_n` is `x_i`."""
    name = name_of(listed[0])
    return Name(name.text.partition("_")[0], name.bold)[Name("i")] if name and t.DOTS in listed else listed[0]


class Glossary:
    """Every definition on the page, and every law. `estimates` files `θ̂ = …` under θ."""

    def __init__(self, lines: list[Line]) -> None:
        self.entries: dict[Hashable, list[Definition]] = {}
        self.estimates: dict[Hashable, list[Definition]] = {}
        self.laws: list[Law] = []
        for line in lines:
            for definition in _definitions(line):
                self.entries.setdefault(key(definition.head), []).append(definition)
                self.estimates.setdefault(key(without_hats(definition.head)), []).append(definition)
            for left, sign, right in line.links():
                if sign == "sim" and isinstance(right, t.Apply) and densities.family(right):
                    listed = left.arguments if isinstance(left, t.Apply) else getattr(left, "items", (left,))
                    self.laws.append(Law(line, variate_of(listed), getattr(left, "given", ()), right))
