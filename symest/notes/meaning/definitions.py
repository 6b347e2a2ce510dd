"""What the page says each term stands for."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ..names import is_numeric, name_of, without_hats
from ..reading.document import Line, Member
from . import densities

REACH = 40  # the definitions of one term that are kept in view, on each side of a line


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
        case t.Pow(inner, t.Number(value=2)) | t.Call("log" | "abs" | "det" | "tr", (inner,)):
            return is_head(inner)
        case t.Neg(t.Call() as inner) | t.Derivative(inner) | t.Integral(inner) | t.At(inner):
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
        if head is None or not (is_head(head) or (k == 0 and _is_worth_keeping(head))):
            continue
        following = list(_equal_run(members[k + 1 :]))
        preceding = [(members[k - 1], member.sign == "propto")] if k and member.sign in ("=", ":=", "propto") else []
        bodies = [(m, loose, False) for m, loose in reversed(following)] + [(m, loose, True) for m, loose in preceding]
        bodies.sort(key=lambda body: body[0].formula is None or is_numeric(body[0].formula))
        for body, loose, backward in bodies:
            is_imposed = body.formula == t.number(0) and isinstance(head, t.Derivative | t.At)
            if body.formula is not None and not (is_imposed or _is_list(body.formula) or _is_signature(head, body)):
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


def _is_signature(head: Formula, body: Member) -> bool:
    """`Φ = Φ(x)` says only what Φ depends on."""
    return any(isinstance(reading, t.Apply) and reading.function == head for reading in body.readings)


def _is_list(formula: Formula) -> bool:
    return isinstance(formula, t.Listing) and (t.DOTS in formula.items or formula.brackets in ("", "{}"))


def _is_worth_keeping(formula: Formula) -> bool:
    """The left of a constraint such as `Σ y_j = n`, which later lines may replace by its right."""
    return isinstance(formula, t.Fold | t.Mul | t.Integral | t.Call | t.Pow) and not is_numeric(formula)


def _equal_run(members: list[Member]) -> Iterator[tuple[Member, bool]]:
    loose = False
    for member in members:
        if member.sign not in ("=", ":=", "propto"):
            return
        loose |= member.sign == "propto"
        yield member, loose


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


class Entries(dict[Hashable, list[Definition]]):
    def near(self, wanted: Hashable, line: Line) -> list[Definition]:
        """Only those round the line, so that a long book costs no more for each page than a short one."""
        found = self.get(wanted, [])
        here = bisect_left(found, line.position, key=lambda definition: definition.line.position)
        return found[max(here - REACH, 0) : here + REACH]


class Glossary:
    """Every definition on the page, and every law. `estimates` files `θ̂ = …` under θ."""

    def __init__(self, lines: list[Line]) -> None:
        self.entries, self.estimates = Entries(), Entries()
        self.laws: list[Law] = []
        for line in lines:
            for definition in _definitions(line):
                self.entries.setdefault(key(definition.head), []).append(definition)
                self.estimates.setdefault(key(without_hats(definition.head)), []).append(definition)
            for left, sign, right in line.links():
                if sign == "sim" and isinstance(right, t.Apply) and densities.family(right):
                    listed = left.arguments if isinstance(left, t.Apply) else getattr(left, "items", (left,))
                    self.laws.append(Law(line, variate_of(listed), getattr(left, "given", ()), right))
