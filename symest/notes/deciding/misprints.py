"""What nobody means, though no world refutes it: a letter out of its scope, or a part that cancels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..costs import Change
from ..meaning import densities
from ..meaning.definitions import is_head
from ..meaning.laws import Law
from ..meaning.unfolding import Unfolding
from ..names import (
    as_name,
    bound_by,
    contains,
    free,
    is_numeric,
    is_probability,
    letter,
    letters,
    operands,
    parts,
    size,
)
from ..wording import spoken
from .blame import witness
from .step import Step
from .trial import Question, Trial


def oddities(step: Step) -> Iterator[str]:
    left, right = step.left.readings[0], step.right.readings[0]
    for side in [left, right][step.place > 1 :]:
        yield from _of_sums(side)
        yield from _of_calls(side) if "cup" not in step.line.statement.passage.tex else ()  # which was written out
    if step.place == 1 and step.sign == "=":  # further down a chain, a part may be shown before it cancels
        yield from _of_a_definition(left, right)
        yield from _of_the_range(step)
        yield from _of_the_argument(step, left, right)


def _of_sums(side: Formula) -> Iterator[str]:
    folds = [fold for fold in parts(t.Fold, side) if not contains(fold.body, t.Listing) and t.DOTS not in fold.walk()]
    bound = {fold.variable for fold in folds}
    for fold in folds:
        index = fold.variable
        is_used = any(index.text in name.label for name in parts(Name, fold.body))
        is_used |= index in fold.body.walk() or bound_by(fold) != index or bool(fold.where)
        for member in () if is_used else parts(t.Index, fold.body):
            if isinstance(member.indices[0], Name) and bound.isdisjoint(member.indices):
                yield f"{spoken(member)} is the same for every {spoken(index)}"


def _of_calls(side: Formula) -> Iterator[str]:
    for call in parts(t.Apply, side):
        listed = [x for x in call.arguments + call.given if x != t.DOTS and not is_numeric(x)]
        twice = [x for x in listed if call.arguments.count(x) > 1]
        if densities.family(call) in densities.NORMALS and len(call.given) == 1:
            yield f"{spoken(call)} lacks its mean or its variance"
        elif twice and is_probability(call) and len(listed) > 2:
            yield f"{spoken(twice[0])} stands twice in one probability"


def _of_a_definition(head: Formula, body: Formula) -> Iterator[str]:
    match body:
        case t.Add((first, t.Neg(second))) | t.Div(first, second) if first == second and free(first):
            yield f"{spoken(first)} stands twice, and cancels"
    for first, *rest in (total.terms for total in parts(t.Add, body) if is_head(head)):
        if rest == [first] and "_" in getattr(as_name(first), "text", ""):
            yield f"{spoken(first)} is added to itself"
    ours = letters(*getattr(head, "indices", ()))
    for stray in _loose_indices(body) if ours and size(body) > 3 and free(*ours).isdisjoint(free(body)) else ():
        yield f"the left side has the index {spoken(ours[0])}, and the right side {spoken(stray)}"


def _loose_indices(*sides: Formula) -> list[Name]:
    found = letters(*(index for member in parts(t.Index, *sides) for index in member.indices))
    return [x for x in found if x.text in free(*sides) & set("ijklt")]


def _of_the_range(step: Step) -> Iterator[str]:
    """As in `βᵢ = 0, j = 1, …, p`."""
    sides, beside = step.line.formulas, [line.formulas for line in step.line.beside]
    for index, *values in filter(None, beside[:1] if len(beside) == 1 else ()):
        is_idle = isinstance(index, Name) and index.text in "ijkl" and index not in parts(Name, *sides)
        for other in _loose_indices(*sides) if is_idle and t.DOTS in parts(t.Constant, *values) else ():
            yield f"its index is {spoken(other)}, but the range beside it is that of {spoken(index)}"


def _of_the_argument(step: Step, left: Formula, right: Formula) -> Iterator[str]:
    """As in `Q(p) = F⁻¹(x)`, where nothing ties the two letters."""
    match left, right:
        case t.Apply(f, (Name() as u,), ()), t.Apply(g, (Name() as v,), ()) if f != g:
            is_tied = any(step.scope.meanings(x) for x in (u, v)) or is_probability(left) or not u.text.islower()
            if letter(u) != letter(v).lower() and not (is_tied or step.line.inline or step.is_supposed):
                yield f"the left side is a function of {spoken(u)}, and the right side of {spoken(v)}"


def improper(step: Step, law: Law) -> str:
    """A density has the total 1, unless a letter in it is a constant yet to be found, or has a formula."""
    total = law.family.arguments[0]
    uses, factors = Counter(total.walk()), operands(total.children()[0], t.Mul, t.Div)
    if any(uses[x] == 1 and x in factors or step.scope.meanings(x) for x in letters(total)):
        return ""
    trial = Trial(Question(total, "=", t.number(1), step.scope), Unfolding({}), step.effort, (Change("worked"),))
    point = witness(trial, "its total", "that of a law") if trial.outcome == "fails" else None
    return point[1] if point else ""
