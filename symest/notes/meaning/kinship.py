"""Which random variables have a part in common, so that what the page says of independence is not meant of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from itertools import combinations, permutations, product
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import is_estimate, letter, letters, name_of, offset_of, parts, sample_of
from ..reading import cues
from ..reading.document import Line, Section
from .evidence import outside_moments

if TYPE_CHECKING:
    from .scope import Scope

_DATA = Name("#data")  # of which an estimate with no formula is made; as an index, all the members of a sample
_ANY, _ANOTHER = Name("#any"), Name("#another")
_NOISES = {"e", "epsilon"}
_VARIATES = {*"UVWXYZuvwxyz", *_NOISES}
MAX_DEPTH = 3


def is_dependent(section: Section) -> bool:
    """Whether the words say so of a sample, or the page gives its members a covariance."""
    links = (link for line in section.lines if line.inline for link in line.links())
    given = (x for x, _, value in links if isinstance(x, t.Moment) and x.arguments[1:] and value != t.number(0))
    return bool(section.says("dependent")) or any(all(isinstance(x, t.Index) for x in y.arguments) for y in given)


def _is_withdrawn(line: Line) -> bool:
    """Whether the words have turned to another case since they last spoke of independence."""
    words = " _ ".join(one.prose for one in line.section.fellows[: line.position + 1])
    return cues.withdraws(re.split(r"(?<!the )independ", words)[-1])


def are_entangled(scope: Scope, joint: Formula, random: frozenset[str], fixed: frozenset[str]) -> bool:
    """Two in one moment or probability, as X and X + Y are; unless a sentence calls just those two independent."""
    if _is_withdrawn(scope.line) or isinstance(joint, t.Apply) and _has_a_member_and_the_total(joint):
        return True
    says = scope.line.section.says
    vouched = [set(named) for named in says("independent")]
    said = {x.text for named in vouched for x in named if letter(x) in _VARIATES}  # it may name their means too
    drawn = random | said | {x.text for x, _ in scope.model}
    variables = (x for index in (_ANY, _ANOTHER) for x in _variables(joint, index) if _name(x).text in random)
    roots = {x: _roots(scope, x, drawn, fixed, ()) for x in dict.fromkeys(variables)}
    told = {*letters(*(x for _, law in scope.model for x in law.given)), *(x[0] for x in says("given") if x)}
    parents = told.intersection(letters(*joint.given)) if isinstance(joint, t.Moment) else set()  # of what is averaged
    covariances = (scope.stated(t.Moment("Cov", pair)) for pair in permutations(roots, 2))
    if any(meaning.is_value and meaning.body != t.number(0) for meaning in filter(None, covariances)):
        return True
    for one, other in combinations(roots, 2):
        if (stem := letter(_name(one))) == letter(_name(other)):
            is_told = any(stem in map(letter, named[:1]) for named in says("dependent"))
        elif {_name(one), _name(other)} in vouched and _name(one) not in parents and _name(other) not in parents:
            continue
        else:
            is_told = bool(says("paired")) or (_name(one) in parents) != (_name(other) in parents)
        is_derived = roots[one] != {one} or roots[other] != {other}
        if says("held out") and _NOISES & {stem, letter(_name(other))}:  # a fit is not made of the noise that tests it
            is_derived &= {_DATA} not in (roots[one], roots[other])
        if is_told or is_derived and any(_meet(*pair) for pair in product(roots[one], roots[other])):
            return True
    return False


def _has_a_member_and_the_total(joint: t.Apply) -> bool:
    totals = [fold for fold in parts(t.Fold, joint) if fold.low in (t.number(0), t.number(1)) and not fold.where]
    members = (x for part in joint.children() if not any(parts(t.Fold, part)) for x in _variables(part, _ANY))
    summed = {sample_of(x) for x in parts(t.Index, *totals)}
    return not summed.isdisjoint(map(sample_of, members))


def _name(variable: Formula) -> Name:
    return name_of(variable) or _DATA


def _variables(node: Formula, index: Name) -> Iterator[Formula]:
    """With `index` for each index that a sum runs through."""
    if isinstance(node, Name) or isinstance(node, t.Index) and isinstance(node.base, Name):
        yield node
    elif isinstance(node, t.Fold):
        yield from _variables(t.substitute(node.body, {node.variable: index}), index)
    else:
        yield from (x for child in node.children() for x in _variables(child, index))


def _roots(scope: Scope, x: Formula, drawn: Set[str], fixed: Set[str], path: tuple[Formula, ...]) -> set[Formula]:
    """Itself and the random variables that its formula has, unless they lead back to it."""
    is_open = len(path) < MAX_DEPTH and x not in path
    bodies = [outside_moments(m.body) for m in scope.meanings(x)[:is_open] if not m.is_lenient]
    inner = (y for body in bodies for y in _variables(body, _DATA) if y != x and _name(y).text not in fixed)
    if (found := {root for y in inner for root in _roots(scope, y, drawn, fixed, (*path, x))}) and x not in found:
        return {x, *found}
    name = _name(x)
    if name.text.startswith("bar:"):  # a mean with no formula is still made of its sample
        return {x, Name(name.text.removeprefix("bar:"))[_DATA]}
    told = (line for line in scope.line.section.fellows if line.formulas == [x] and cues.is_a_statistic(line.after))
    is_statistic = is_estimate(name) or letter(name) == "S" and isinstance(x, Name) or any(told)
    return {_DATA if is_statistic else x} if drawn & {name.text, name.text.upper()} else set()


def _covers(members: Formula, other: Formula) -> bool:
    """The x[n - k] of a sum over k take in x[n] and x[n - l], but not x[n + 1]; and there are none before x[0]."""
    match getattr(members, "indices", ()), getattr(other, "indices", ()):
        case [t.Add((*start, t.Neg(lag)))], [index] if lag == _DATA:
            (base, last), (own, place) = offset_of(t.add(*start)), offset_of(index)
            return not (isinstance(base, t.Neg) or base == own and place > last)
    return _DATA in members.children()


def _meet(one: Formula, other: Formula) -> bool:
    is_whole = _covers(one, other) or _covers(other, one)
    short, long = sorted((sample_of(x).lower() for x in (one, other)), key=len)
    return _DATA in (one, other) or one == other or is_whole and short in (long, Name(long).stem)
