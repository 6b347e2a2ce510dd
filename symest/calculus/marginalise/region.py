"""Where a density is not zero: the inequalities of the model, solved for each parameter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Range
from ...formula.evaluate import ORDER
from ...formula.tidy import tidy
from ...formula.tree import Name, Relation
from ...frozen import frozen
from ...kernel.posteriors import on_region
from ...model.inequalities import Link, intersect, isolate, whole
from ...rules import rule
from .integration import Integration, Weight


@frozen
class Region:
    """A range for each parameter, and the `couplings` that no single range can hold."""

    ranges: Mapping[Name, Range]
    couplings: tuple[Relation, ...] = ()

    @property
    def is_listed(self) -> bool:
        return all(range.values for range in self.ranges.values())

    @property
    def relations(self) -> tuple[Relation, ...]:
        return (*filter(None, (range.relation(name) for name, range in self.ranges.items())), *self.couplings)


def region(work: Integration, ranges: Mapping[Name, Range], relations: Iterable[Relation]) -> Region:
    """The part of `ranges` on which the relations hold. Of two rival ends that cannot be compared, it takes the max."""
    found, couplings = dict(ranges), []
    for link in (Link(*link) for relation in relations for link in relation.links()):
        inside = [name for name in ranges if name.text in t.free_names(link.relation)]
        if len(inside) == 1 and (narrower := _narrowed(work, found[inside[0]], link, inside[0])):
            found[inside[0]] = narrower
        elif inside:
            couplings.append(link.relation)
    with work.page.scope():
        confine(work, found)
        work.page.context = replace(work.page.context, assumptions=_others(work, couplings))
        return Region(found, tuple(link for link in couplings if not _is_implied(work, link)))


def confine(work: Integration, ranges: Mapping[Name, Range]) -> None:
    """From here on, each parameter lies inside its range."""
    for name, range in ranges.items():
        work.page.context = work.page.context.narrow(name, range.interior())


def is_empty(work: Integration, range: Range) -> bool:
    if range.low is None or range.high is None:
        return False
    return work.sign(work.page.sympy(range.high - range.low)) in ((-1,) if range.integer else (-1, 0))


def _others(work: Integration, couplings: list[Relation]) -> tuple[Relation, ...]:
    return tuple(relation for relation in work.page.context.assumptions if relation not in couplings)


def _is_implied(work: Integration, link: Relation) -> bool:
    (left, kind, right), *_ = link.links()
    return kind in ORDER and (side := work.sign(work.page.sympy(left - right))) is not None and ORDER[kind](side, 0)


@rule
def _narrowed(work: Integration, range: Range, link: Link, name: Name) -> Range | None:
    """The part of the range on which the inequality holds, if that can be solved for the name."""
    context = work.page.context
    if link.sign[0] not in "<>":
        return None
    bounds = isolate(link, [name.text], context)
    if any(bound.left != name or name.text in t.free_names(bound.right) for bound in bounds):
        return None
    for bound in () if range.values else bounds:
        end = tidy(bound.right) if name in link else work.page.write(work.page.sympy(bound.right))
        part = bound._replace(right=end).range()
        range = intersect(range, whole(part, context) if range.integer else part, context)
    return range


def with_named_ends(work: Integration, range: Range) -> tuple[Range, list[Relation]]:
    """With a name for each end that is the greater or the less of two, and the definitions of those names."""
    definitions = []
    for field, letters in (("low", ("m", "l")), ("high", ("M", "h"))):
        end = getattr(range, field)
        if isinstance(end, t.Call) and end.function in ("max", "min"):
            signs = [work.sign(work.page.sympy(each)) == 1 for each in end.arguments]
            positive = any(signs) if end.function == "max" else all(signs)
            name = work.abbreviate(end, *letters, range=replace(POSITIVE if positive else REALS, integer=range.integer))
            work.page.assume(*(t.chain(name, ">=" if end.function == "max" else "<=", each) for each in end.arguments))
            definitions.append(t.equal(name, end))
            range = replace(range, **{field: name})  # type: ignore[arg-type]
    return range, definitions


def solved(work: Integration, weight: Weight, named: bool = True) -> tuple[Region, list[Relation]]:
    """The weight's region with its ties solved, and the definitions of the ends that it names."""
    found = region(work, weight.claim.ranges, weight.claim.ties)
    ranges, definitions = dict(found.ranges), []
    for name, range in found.ranges.items() if named else ():
        ranges[name], new = with_named_ends(work, range)
        definitions += new
    return replace(found, ranges=ranges), definitions


def open_spans(work: Integration, found: Region) -> tuple[Relation, ...]:
    """That each range is not empty, where this is not known."""
    spans = (t.chain(r.low, "<=" if r.integer else "<", r.high) for r in found.ranges.values() if r.low and r.high)
    return tuple(span for span in spans if work.sign(work.page.sympy(span.sides[1] - span.sides[0])) is None)


def nested(work: Integration, weight: Weight) -> Iterator[Weight]:
    """The same weight with no ties, for each unknown whose range can take them all and is never empty."""
    old = weight.claim
    for name, range in old.ranges.items():
        if all(name.text in t.free_names(tie) for tie in old.ties) and not (range.integer or range.values):
            with work.page.scope():
                work.page.context = replace(work.page.context, assumptions=_others(work, list(old.ties)))
                found = region(work, {name: range}, old.ties)
                own = found.ranges[name]
                is_open = open_spans(work, found) or is_empty(work, own)
            if not found.couplings and not is_open and not any(isinstance(end, t.Call) for end in own.formulas):
                yield on_region(work.page.context, work.problem, weight, {**old.ranges, name: own}, ())
