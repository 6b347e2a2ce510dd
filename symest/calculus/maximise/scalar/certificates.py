"""Each stage goes before the kernel as soon as a plan takes it up, whether or not it will be told."""

from __future__ import annotations

from typing import Any

import sympy

from ....formula.context import Variable
from ....formula.tree import Name
from ....kernel.facts import Fact, Refuted, Undecided
from ....kernel.slopes import ends_of_range, first_derivative_test, monotone
from .narrator import Narrator
from .stages import Monotone, Peak, Stage, Threshold


def certified(narrator: Narrator, stage: Stage) -> list[Fact[Any]]:
    """Of a stage that rests on the sign of the score. The others are judged where their candidates are compared."""
    program, page, facts = stage.program, narrator.page, list[Fact[Any]]()
    if not isinstance(stage, Monotone | Peak | Threshold) or program.is_discrete(stage.x):
        return facts
    limits = [g for g, sign in program.limits if g.has(stage.x) and sign.nonnegative and not g.has(sympy.Indexed)]
    x, margins = Name(stage.x.name), list(map(narrator.plainly, limits))
    function = narrator.plainly(sympy.Add(*(term for term in program.terms if term.has(stage.x))))
    ends = [narrator.plainly(end.value) for end in (stage.span.low, stage.span.high) if end.finite]
    new = [Variable(Name(u.name), role="parameter") for u in program.unknowns if u.name not in page.context.variables]
    try:
        with page.scope(page.context.declare(*new)), narrator.within(program):
            if ends:
                facts.append(ends_of_range(page.context, x, ends, margins))
            if stage.best is not None:
                facts.append(first_derivative_test(page.context, function, x, narrator.plainly(stage.best), margins))
            elif isinstance(stage, Monotone):
                facts.append(monotone(page.context, function, x, stage.direction))
    except Refuted:
        raise
    except Undecided:  # the judge finds no sample in this case, so perhaps there is none
        pass
    return facts
