"""The laws that a page gives its variables: after `~`, in words, or as a density written out with its support."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ..names import contains, free, is_probability, name_of
from ..reading import cues
from ..reading.document import Line
from . import densities
from .definitions import instantiated
from .ranges import bounds


@frozen
class Law:
    """`variate | given ~ family`."""

    line: Line
    variate: Formula
    given: tuple[Formula, ...]
    family: t.Apply

    @property
    def is_written_out(self) -> bool:
        return self.family.function == densities.STATED

    @property
    def is_common(self) -> bool:
        """Whether it is the same for every member of a sample."""
        return isinstance(self.variate, t.Index) and not contains(t.Listing((self.family, *self.given)), t.Index)

    @property
    def is_approximate(self) -> bool:
        """By a mark on its sign, as in ~ᵃ, or by its sentence."""
        note = self.line.members[-1].note
        is_marked = bool(note) and not cues.mentions("independent", note) and not note.startswith(("ind", "H"))
        return is_marked or cues.mentions("approximate", f"{self.line.sentence} _ {self.line.after}")

    def of(self, variate: Formula, given: tuple[Formula, ...]) -> t.Apply:
        """That of one member: Y₁ has the mean μ₁, if Yᵢ has μᵢ. Given X, it has X where it had x."""
        places = zip(getattr(self.variate, "indices", ()), getattr(variate, "indices", ()))
        actuals: dict[Formula, Formula] = {old: new for old, new in places if isinstance(old, Name)}
        actuals |= {Name(x.text.lower()): x for x in given if isinstance(x, Name)}
        return self.family.map(lambda part: instantiated(part, actuals))


def variate_of(listed: tuple[Formula, ...]) -> Formula:
    """`x_1, …, x_n` is `x_i`."""
    name = name_of(listed[0])
    return Name(name.stem, name.bold)[Name("i")] if name and t.DOTS in listed else listed[0]


def laws_of(line: Line) -> Iterator[Law]:
    for left, sign, right in line.links():
        is_density = sign == "=" and isinstance(left, t.Apply) and is_probability(left)
        if not (isinstance(right, t.Apply) and densities.family(right)):
            yield from _written_out(line, left, line.formulas[-1]) if left is line.members[0].formula else ()
        elif (sign == "sim" or is_density) and not _is_altered(line):
            right = t.Apply(right.function, densities.parts(right)[1]) if is_density else right
            listed = left.arguments if isinstance(left, t.Apply) else getattr(left, "items", (left,))
            is_each = isinstance(left, t.Listing) and not left.brackets and t.DOTS not in listed  # X, Y ~ …
            variates = {name_of(x): x for x in listed}.values() if is_each else [variate_of(listed)]
            yield from (Law(line, variate, getattr(left, "given", ()), right) for variate in variates)


def _is_altered(line: Line) -> bool:
    return cues.alters_a_law(f"{line.sentence} {line.after}")


def _written_out(line: Line, head: Formula, body: Formula) -> Iterator[Law]:
    """From `f(x; θ) = …, 0 < x < 1` or `P(X = k) = …, k = 1, 2, …`."""
    if not isinstance(head, t.Apply) or head.arguments[1:] or any(x.sign != "=" for x in line.members[1:]):
        return
    stem, _, label = getattr(head.function, "text", "").partition("_")
    *drawn, x = getattr(event := head.arguments[0], "sides", [event])
    cases = [case for case in getattr(body, "cases", ()) if case[0] != t.number(0)]
    for cut in (x for x in getattr(body, "factors", ()) if getattr(x, "function", "") == "indicator"):
        cases = [(t.mul(*(x for x in body.children() if x != cut)), cut.children()[0])]
    body, said = cases[0] if len(cases) == 1 else (body, _range_beside(line, x, label.isupper()))
    if not (isinstance(x, Name) and (allowed := bounds(x, said))) or contains(body, t.Apply, t.Cases):
        return
    if allowed.high and not allowed.low or getattr(said, "sides", ())[3:]:
        return  # the range may be that of a joint density
    near = line.section.fellows[max(line.position - 2, 0) : line.position + 3]
    if any(other is not line and other.formulas[:1] == [head] and any(domain(other, x)) for other in near):
        return  # it is given in pieces
    is_mass = stem == "P" and getattr(event, "signs", ()) == ("=",) and allowed.integer
    is_density = stem in ("f", "p", "pi") and not drawn
    if is_mass or is_density and (label.isupper() or head.given or line.section.says("density")):
        capital = Name(label[0] if label.isupper() else x.text.upper())
        is_written = label.isupper() or any(capital.text in free(*other.formulas) for other in line.section.fellows)
        given = tuple(part for part in head.given if free(part) & set("xyzXYZ"))  # the rest are parameters
        family = densities.STATED(densities.total(body, x, allowed))
        yield Law(line, drawn[0] if drawn else capital if is_written else x, given, family)


def _range_beside(line: Line, x: Formula, looks_back: bool) -> t.Relation | None:
    before = [other for other in line.section.fellows[: line.position][:-4:-1] if other.inline and looks_back]
    return next((other.relation for other in line.beside + before if other.relation and x in other.formulas), None)


def domain(line: Line, x: Formula) -> Iterator[t.Relation]:
    """The conditions on x under which the line's formula is said to hold, with the ends included."""
    for said in (other.relation for other in line.beside if other.relation and x in other.relation.walk()):
        if allowed := bounds(x, said):
            yield from filter(None, [replace(allowed, low_closed=True, high_closed=True).relation(x)])
        elif all(sign[0] in "<>" for sign in said.signs) and not contains(said, t.Listing):  # as x + y < 1 is
            yield replace(said, signs=tuple(f"{sign[0]}=" for sign in said.signs))
