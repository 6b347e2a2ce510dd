"""A density by cases of the observation is a product: g = g₁^I g₀^(1 - I), where I indicates the first case."""

from __future__ import annotations

from collections.abc import Collection

from ..algebra.scalars import Scalars
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Name
from ..model.problem import Distribution
from ..rules import rule

MAX_CASES = 8
Case = tuple[Formula, Formula]  # what is 1 in this case and 0 in the others, and the density there


@rule
def cases_of(law: Distribution, unknowns: Collection[Name], context: Context) -> list[Case]:
    """The density stays whole where a case moves with an unknown, or its formula could be negative in another case."""
    assert law.density is not None
    cases = _taken_apart(ONE, law.density, law.variates[0], unknowns, context, MAX_CASES)
    is_sound = cases[1:] and all(part != ZERO and Scalars(context).holds(t.chain(part, ">=", 0)) for _, part in cases)
    return cases if is_sound else [(ONE, law.density)]


def _taken_apart(
    share: Formula, density: Formula, x: Formula, unknowns: Collection[Name], context: Context, room: int
) -> list[Case]:
    for node in density.walk() if room > 1 else ():
        match node:
            case t.Cases(((inside, t.Relation() as condition), *others)) if others and others[-1][1] is None:
                outside = t.Cases(tuple(others)) if others[1:] else others[0][0]
            case t.Call("indicator", (t.Relation() as condition,)):
                inside, outside = ONE, ZERO
            case _:
                continue
        if x in condition.sides and not any(part in unknowns for part in condition.walk()):
            switch = t.call("indicator", condition)
            there, elsewhere = (t.substitute(density, {node: each}) for each in (inside, outside))
            if condition == t.equal(x, value := condition.sides[1]) and x in there.walk():
                there = Scalars(context).simplified(t.substitute(there, {x: value}))
            shares = (each if share == ONE else share * each for each in (switch, 1 - switch))
            parts = zip(shares, map(tidy, (there, elsewhere)))
            return [case for part in parts for case in _taken_apart(*part, x, unknowns, context, room // 2)]
    return [(share, density)]
