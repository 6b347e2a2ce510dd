"""A fact is a claim that has been checked. Only the judge and the theorems of this package make one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import InitVar, dataclass, replace
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from ..algebra.scalars import Scalars
from ..derivation import Check, Sentence, sentence
from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.tree import INFINITY, Formula, Relation, call, chain, number
from ..formula.values import Undefined
from ..judge import judge
from ..judge.claims import Claim, Comparison
from ..judge.convergence import diverges_past, poles_of
from ..model.problem import Problem
from .summaries import spelt_out

C = TypeVar("C", covariant=True)
T = TypeVar("T")
J = TypeVar("J", bound=Claim)
P = ParamSpec("P")

_SEAL = object()


class Undecided(Exception):
    """The argument cannot go on. The steps so far stand, and what was still to come is reported as undecided."""

    def __init__(self, reason: Sentence) -> None:
        super().__init__(reason)
        self.reason = reason


class Refuted(Exception):
    """One of our own steps is false, or a theorem was misapplied: an internal error.

    It is no kind of `Undecided`, so that a method which does without what it cannot decide does not pass over this.
    """

    reason = sentence("page.refuted")


@dataclass(frozen=True, eq=False)
class Fact(Generic[C]):
    """`claim` holds at every point of `context` that meets `conditions`. `ground` is `judge`, or a theorem's name."""

    claim: C
    context: Context
    standing: Check
    ground: str
    premises: tuple[Fact[Any], ...]
    conditions: tuple[Relation, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("a fact comes from the judge or from a theorem")


def judged(claim: J, context: Context) -> Fact[J]:
    verdict = judge(claim, context)
    if verdict.kind == "wrong":
        raise Refuted(f"{claim}: {verdict}")
    if verdict.kind == "unchecked":
        raise Undecided(sentence("page.unchecked")) from ValueError(f"{verdict.reason}: {claim}")
    return Fact(claim, context, verdict.kind, "judge", (), (), _SEAL)


def confirm(claim: Claim, context: Context) -> None:
    """For what a rule proposes that no result rests on, though it decides which argument is given."""
    if (verdict := judge(claim, context, quick=True)).kind == "wrong":
        raise Refuted(f"{claim}: {verdict}")


def is_broken(relation: Relation, context: Context) -> bool:
    """Whether the given values make it false."""
    with suppress(Undefined):
        return bool(context.values) and evaluate(call("indicator", relation), context) == 0
    return False


def is_somewhere_nonzero(formula: Formula, context: Context) -> bool:
    """Proved by a point at which it is not zero. An analytic function is then zero on a thin set at most."""
    return judge(Comparison(formula, "=", number(0)), context, quick=True).kind == "wrong"


def weakest(facts: Iterable[Fact[Any]]) -> Check:
    standings = {fact.standing for fact in facts}
    order: tuple[Check, ...] = ("cited", "sampled", "proved")
    return next((standing for standing in order if standing in standings), "given")


class Hypotheses:
    """What a theorem asks before it concludes. It starts from the conditions of the facts that it was handed."""

    def __init__(self, context: Context, premises: Iterable[Fact[Any]]) -> None:
        self.premises, self.checked = list(premises), list[Fact[Any]]()
        self.conditions = list(dict.fromkeys(each for fact in self.premises for each in fact.conditions))
        self.context = context.assume(*(each for each in self.conditions if each not in context.assumptions))

    def within(self, problem: Problem, with_data: bool = False) -> None:
        """From here on only the model counts, with the conditions and our definitions, and no other assumption."""
        context = self.context.free(*problem.variables)
        self.context = replace(
            context,
            variables={**context.variables, **problem.variables},
            values={**context.values, **problem.values} if with_data else {},
            assumptions=(*problem.constraints, *self.conditions),
        )

    def check(self, *claims: Claim, context: Context | None = None) -> None:
        """Hypotheses that hold unless a rule is at fault."""
        self.checked += [judged(claim, context or self.context) for claim in claims]

    def total(self, integral: Formula, value: Formula, context: Context | None = None) -> None:
        """The integral or the series has this value, and no condition for it to converge has been lost."""
        context = context or self.context
        self.check(Comparison(integral, "=", value), context=context)
        near = [pole for pole in poles_of(value, context) if not Scalars(context).holds(chain(pole, ">", 0))]
        self.demand(not diverges_past(near, integral, context), "the integral converges")

    def can_evaluate(self, formula: Formula) -> bool:
        """Whether it has a finite value at the points that the judge tries."""
        return judge(Comparison(call("abs", formula), "<", INFINITY), self.context, quick=True).holds

    def demand(self, holds: object, what: str) -> None:
        """The same, of a hypothesis about form."""
        if not holds:
            raise Refuted(f"a theorem needs that {what}")

    def require(self, holds: object, otherwise: Sentence) -> None:
        """A hypothesis that a model may well fail to meet."""
        if not holds:
            raise Undecided(otherwise)

    def prove(self, relation: Relation, otherwise: Sentence) -> None:
        """An inequality that must be proved, since sampling would not do. The judge then tries to refute it."""
        self.require(Scalars(self.context).holds(relation), otherwise)
        self.check(*(Comparison(*link) for link in relation.links()))

    def suppose(self, *relations: Relation) -> None:
        """What cannot be proved becomes a condition of the conclusion, and of all that follows from it."""
        for relation in relations:
            known = relation in self.conditions or Scalars(self.context).holds(relation)
            if known is None and (unfolded := relation.map(lambda side: spelt_out(side, self.context))) != relation:
                known = Scalars(self.context).holds(unfolded)
            is_false = known is False or not known and is_broken(relation, self.context)
            self.require(not is_false, sentence("page.condition_fails", condition=relation))
            if not known:
                self.conditions.append(relation)
                self.context = self.context.assume(relation)


def theorem(
    cited: bool = True,
) -> Callable[[Callable[Concatenate[Hypotheses, P], T]], Callable[Concatenate[Context, P], Fact[T]]]:
    """Makes a theorem of a function that asks for its hypotheses and builds its conclusion.

    The facts among its arguments are its premises. One that is not `cited` is mere logic or a definition, and its
    conclusion stands as well as what it had checked.
    """

    def declare(statement: Callable[Concatenate[Hypotheses, P], T]) -> Callable[Concatenate[Context, P], Fact[T]]:
        @wraps(statement)
        def applied(context: Context, /, *arguments: P.args, **keywords: P.kwargs) -> Fact[T]:
            asked = Hypotheses(context, _facts((*arguments, *keywords.values())))
            conclusion = statement(asked, *arguments, **keywords)
            standing = "cited" if cited else weakest(asked.checked or asked.premises)
            premises = (*asked.premises, *asked.checked)
            return Fact(
                conclusion, asked.context, standing, statement.__name__, premises, tuple(asked.conditions), _SEAL
            )

        return applied

    return declare


def _facts(arguments: Iterable[object]) -> Iterable[Fact[Any]]:
    for argument in arguments:
        if isinstance(argument, Fact):
            yield argument
        elif isinstance(argument, tuple | list | dict):
            yield from _facts(argument.values() if isinstance(argument, dict) else argument)
