"""The order in which the unknowns are eliminated, and what happens where an assumption about the data fails."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field, replace
from functools import cached_property

import sympy
from sympy import Expr

from ....algebra.asymptotes import INFINITE
from ....algebra.concavity import is_affine, is_concave
from ....algebra.rewriting import factored, shortest, size, substituted
from ....algebra.signs import Sign, SignCondition
from ....frozen import unique
from .conditions import Conditions
from .elimination import eliminate
from .intervals import End, Interval
from .program import Program, unabridged
from .ridges import ridge
from .stages import ActiveConstraint, Candidates, Flat, Monotone, SinglePeak, Slack, Stage

MAX_ELIMINATIONS = 24  # for one plan
MAX_CARRIED = 200  # symbols in a maximiser that is put back
MAX_CARRIED_SUMS = 45  # if it has a sum over the sample that holds other unknowns


@unique
class Plan:
    """From `start`, each stage maximises the profile that the one before leaves. `rest` is what none could solve.

    A plan for degenerate samples says in `case` what marks them out from those of the general `origin`, and may have
    `inherited` the first stages of the general plan.
    """

    origin: Program
    start: Program
    stages: tuple[Stage, ...] = ()
    rest: Program | None = None
    case: tuple[SignCondition, ...] = ()
    inherited: tuple[Stage, ...] = ()

    @property
    def all_stages(self) -> tuple[Stage, ...]:
        return self.inherited + self.stages

    @property
    def eliminations(self) -> list[Stage]:
        return [stage for stage in self.all_stages if not isinstance(stage, Slack)]

    @property
    def fails(self) -> bool:
        """Whether the last stage shows that there is no maximum."""
        return bool(self.stages) and self.stages[-1].best is None

    @property
    def unsolved(self) -> tuple[Expr, ...]:
        return self.rest.unknowns if self.rest else ()

    @property
    def assumed(self) -> list[SignCondition]:
        """The conditions on the data alone."""
        return [fact for stage in self.all_stages for fact in stage.conditions if not stage.program.varies(fact[0])]

    @cached_property
    def solution(self) -> dict[Expr, Expr]:
        """By back-substitution. An unknown that is unsolved, or free to take any value, stands for itself."""
        values: dict[Expr, Expr] = {}
        for stage in () if self.fails else reversed(self.eliminations):
            best = substituted(stage.best, values)
            if isinstance(stage, Flat):
                low, high = (end.value.xreplace(values) for end in (stage.span.low, stage.span.high))
                best = low if stage.span.low.closed and stage.span.high.closed and factored(high - low) == 0 else best
            values[stage.x] = best if best == stage.best or best.has(sympy.Piecewise) else shortest(best)
        return {x: unabridged(value) for x, value in values.items()}

    @property
    def is_attained(self) -> bool:
        """Each stage takes the later unknowns to be inside their ranges, and its formula may blow up at an end."""
        values = (self.start.there(value) for value in self.solution.values() if not value.has(sympy.Piecewise))
        return not any(value.has(sympy.zoo, sympy.nan, *INFINITE) for value in values)

    @property
    def provisos(self) -> list[SignCondition]:
        """What the stages assume of the later unknowns, at the solution."""
        found = []
        for stage in self.eliminations:
            divisors = [power.base for power in sympy.ordered(stage.best.atoms(sympy.Pow)) if power.exp.is_negative]
            needs = [*stage.conditions, *((g, Sign.NONZERO) for g in divisors if g.free_symbols <= set(self.solution))]
            found += [(g.xreplace(self.solution), sign) for g, sign in needs if stage.program.varies(g)]
        facts = (self.rest or self.stages[-1].program).inside
        return [(g, sign) for g, sign in found if facts.sign(g) not in sign]

    @cached_property
    def branches(self) -> tuple[Branch, ...]:
        found = []
        for k, stage in enumerate(self.stages):
            program = self.stages[k - 1].profile if k else self.start
            for g, sign in stage.conditions:
                if not program.varies(g):
                    found.append(Branch(self, k, program, (g, sign)))
                program = program.assuming((g, sign))
        return tuple(found)


@unique
class Branch:
    """A condition that the `parent` plan came to assume after `done` stages, and the program as it stood then."""

    parent: Plan
    done: int
    program: Program
    condition: SignCondition
    _plans: dict[Sign, Plan] = field(default_factory=dict)

    def failures(self) -> list[Sign]:
        g, sign = self.condition
        possible = self.program.facts.sign(g) & ~sign
        return [failure for failure in (Sign.ZERO, Sign.NEGATIVE, Sign.POSITIVE) if failure & possible]

    def plan(self, failure: Sign) -> Plan:
        """Goes on from the stages that were done, or starts afresh if those lead to no point of the region."""
        if failure not in self._plans:
            origin, fact = self.parent.origin, (self.condition[0], failure)
            case, inherited = (*self.parent.case, fact), self.parent.inherited + self.parent.stages[: self.done]
            plan = replace(make_plan(self.program.in_case(fact)), origin=origin, case=case, inherited=inherited)
            if not plan.is_attained:
                afresh = origin.in_case(*((unabridged(g), sign) for g, sign in case))
                plan = replace(make_plan(afresh), origin=origin, case=case)
            self._plans[failure] = plan
        return self._plans[failure]


def make_plan(program: Program) -> Plan:
    """The first order of elimination that leaves at most one unknown unsolved, or else the one that leaves fewest."""
    best = Plan(program, program, rest=program)
    for stages, rest in _orders(program, iter(range(MAX_ELIMINATIONS))):
        plan = Plan(program, program, stages, rest)
        if len(plan.unsolved) < len(best.unsolved) and plan.is_attained:
            best = plan
            if len(best.unsolved) <= 1:
                break
    if best.rest and (stage := _at_a_wall(program)) and not (beyond := make_plan(stage.profile)).rest:
        return Plan(program, program, (stage, *beyond.stages))
    return best


def _at_a_wall(program: Program) -> Slack | ActiveConstraint | None:
    """For one linear limit that ties unknowns together, such as a ≤ b: does the maximiser without it meet it?"""
    walls = [(g, sign) for g, sign in program.limits if len(g.free_symbols & set(program.unknowns)) > 1]
    if len(walls) != 1 or walls[0][1] is not Sign.NONNEGATIVE or walls[0][0].has(sympy.Indexed):
        return None
    wall, x = walls[0][0], next(x for x in reversed(program.unknowns) if walls[0][0].has(x))
    linear = wall.diff(x).is_number and all(
        is_affine(g, program.unknowns) and sign.nonnegative for g, sign in program.limits
    )
    if not linear or any(map(program.is_discrete, program.unknowns)):
        return None
    whole = Interval(End(-sympy.oo), End(sympy.oo), ())
    free = make_plan(Slack(program, x, whole, (), x, wall).profile)
    if free.rest or free.fails or not all(isinstance(stage, SinglePeak | Monotone) for stage in free.stages):
        return None
    if not program.facts.sign(margin := shortest(wall.xreplace(free.solution))).negative:
        conditions = Conditions(program.assuming(*free.assumed))
        if not conditions.require(margin, Sign.NONNEGATIVE):
            return None
        return Slack(conditions.program, x, whole, (*free.assumed, *conditions.assumed), x, wall)
    if not is_concave(program.height, program.unknowns, free.start.inside):
        return None
    best = x - wall / wall.diff(x)
    limits = tuple(dict.fromkeys((g.xreplace({x: best}), sign) for g, sign in free.start.limits))
    return ActiveConstraint(
        program.assuming(*free.assumed), x, replace(whole, limits=limits), tuple(free.assumed), best, wall
    )


def _orders(program: Program, allowance: Iterator[int]) -> Iterator[tuple[tuple[Stage, ...], Program | None]]:
    if not program.unknowns:
        yield (), None
        return
    stage = None
    for stage in _stages(program, allowance):
        if stage.best is None:
            yield (stage,), None
        else:
            yield from (((stage, *later), rest) for later, rest in _orders(stage.profile, allowance))
    if not stage:
        yield (), program


def _stages(program: Program, allowance: Iterator[int]) -> Iterator[Stage]:
    """The simplest first, and last those that assume something of the other unknowns or find no maximum."""

    def effort(x: Expr) -> tuple[int, int]:
        terms = [term for term in program.terms if term.has(x)]
        return len(terms), sum(term.count(x) for term in terms)

    if change := ridge(program):
        yield change
        return
    postponed = []
    for x, _ in zip(sorted(program.unknowns, key=effort), allowance):
        stage = eliminate(program, x)
        if stage is None or not _can_be_carried_on(stage):
            continue
        if stage.best is None or isinstance(stage, Candidates) or any(program.varies(g) for g, _ in stage.conditions):
            postponed.append(stage)
        else:
            yield stage
    yield from sorted(postponed, key=lambda stage: stage.best is None)


def _can_be_carried_on(stage: Stage) -> bool:
    program, others = stage.program, [x for x in stage.program.unknowns if x != stage.x]
    if stage.best is None:
        # At a closed end of another unknown this one may drop out, and then a maximum may exist after all.
        closed = [g for g, sign in stage.span.limits if not sign.nonzero and g.has(*others)]
        score = sympy.Add(*stage.score)
        return not closed or not score.has(*others) or bool(program.edge_sign(score, closed).strict)
    by_cases = stage.best.atoms(sympy.Max, sympy.Min, sympy.Piecewise, sympy.floor, sympy.ceiling)
    # A weighted mean whose weights are unknown leaves a profile that is a difference of large sums.
    sums = [total for total in stage.best.atoms(sympy.Sum) if total.has(*others)]
    simple = len(sums) <= 1 and size(stage.best) < (MAX_CARRIED_SUMS if sums else MAX_CARRIED)
    return not others or simple and not any(node.has(*others) for node in by_cases)
