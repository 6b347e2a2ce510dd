"""A question about a step, with some of the page's definitions written out, put to the judge."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...formula import tree as t
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.tree import Formula, Name
from ...formula.values import Undefined, Unevaluable
from ...frozen import frozen
from ...judge import judge
from ...judge.claims import Claim, Comparison, Consequence, Verdict
from ...judge.trials import residual
from ..meaning.grounding import USUAL, Grounding, Setting, Unsuited, Variant
from ..meaning.unfolding import Unfolding, atoms
from ..names import CONSTANT, contains, is_numeric, size
from .integrands import integrands
from .screen import Screen
from .sketch import NO_VALUE, TOO_LONG

# The effort spent on one step is counted, not timed, so that a verdict does not depend on the machine.
MAX_EFFORT = 700_000
NODE, HEARING = 60, 60_000  # for each node that is prepared, and for a case that the judge must hear unscreened
MAX_JUDGED = 25_000  # nodes in the sketches of a claim that the judge can still evaluate in good time


@frozen
class Question:
    """Does `written` stand in this relation to `source`?

    Besides the signs of a comparison there are:

    - `const`: equal up to a term. Each of `varyings` is a guess at the names that a constant is free of;
    - `alike`: two objectives in `unknown` that differ by a term and a positive factor;
    - `primitive`: `written` has the derivative `source` in `unknown`;
    - `solves`: `source` is an equation, and `written` a value of `unknown`;
    - `follows`: both are equations in `unknown`;
    - `scaled`: one equation is a multiple of the other.
    """

    source: Formula
    sign: str
    written: Formula
    varyings: tuple[tuple[Name, ...], ...] = ()
    unknown: Name | None = None
    centred: bool = False  # the random letters are independent, with mean zero

    @property
    def is_solving(self) -> bool:
        return self.sign in ("solves", "follows", "scaled")


@dataclass
class Effort:
    """What one step has cost so far, in nodes sketched."""

    spent: int = 0
    limit: int = MAX_EFFORT

    def allow(self, more: int, reserve: int = 0) -> None:
        self.limit = min(self.spent + more, MAX_EFFORT + reserve)

    @property
    def is_spent(self) -> bool:
        return self.spent > self.limit


def _counts_in_order(nodes: list[Formula], context: Context) -> Iterator[t.Relation]:
    """A counter-example to a formula with `n - k` should have k < n."""
    for node in nodes:
        match node:
            case t.Add((Name("n" | "N") as whole, t.Neg(Name(text) as part))) if text in context.variables:
                yield t.chain(part, "<", whole)


def _has_decimals(formula: Formula) -> bool:
    return any(isinstance(node, t.Number) and node.decimals for node in formula.walk())


def _with_exact_inputs(formula: Formula) -> Formula:
    """A decimal with one significant digit, such as 0.05, is no rounded result."""
    if isinstance(formula, t.Number) and formula.decimals and formula.value * 10**formula.decimals < 10:
        return t.number(formula.value)
    return (
        formula.map(_with_exact_inputs)
        if not isinstance(formula, t.At)
        else replace(formula, body=_with_exact_inputs(formula.body))
    )


def _without_added_constants(formula: Formula) -> Formula:
    """Whoever redoes a counter-example leaves out `+ const`, which is 1 in the trials."""
    if isinstance(formula, t.Add):
        formula = t.Add(tuple(t.CONST if term in (CONSTANT, t.Neg(CONSTANT)) else term for term in formula.terms))
    return formula.map(_without_added_constants)


@dataclass(eq=False)
class Trial:
    question: Question
    unfolding: Unfolding
    setting: Setting
    effort: Effort
    verdict: Verdict | None = None
    claim: Claim | None = None
    _screens: dict[Variant, Screen] = field(default_factory=dict)

    @cached_property
    def left(self) -> Formula:
        return self.unfolding(self.question.source)

    @cached_property
    def right(self) -> Formula:
        return self.unfolding(self.question.written)

    @cached_property
    def strange(self) -> frozenset[str]:
        """What the written side depends on and the source does not."""
        return atoms(self.right) - atoms(self.left)

    @cached_property
    def lost(self) -> frozenset[str]:
        may_vanish = self.question.sign not in ("=", "approx") or self.is_loose
        if may_vanish or contains(self.left, t.Derivative, t.Limit):
            return frozenset()
        return atoms(self.left) - atoms(self.right)

    @property
    def distance(self) -> int:
        return len(self.strange) + len(self.lost)

    @cached_property
    def is_loose(self) -> bool:
        return any(CONSTANT.text in t.free_names(side) for side in (self.left, self.right))

    @cached_property
    def has_decimals(self) -> bool:
        return _has_decimals(self.left + self.right)

    def posed(self, left: Formula, right: Formula) -> tuple[Formula, Formula]:
        match self.question.sign, self.question.unknown:
            case "solves", Name() as unknown if isinstance(left, t.Relation):
                return t.At(left.sides[0], unknown, right), t.At(left.sides[1], unknown, right)
            case "scaled", _ if isinstance(left, t.Relation) and isinstance(right, t.Relation):
                return residual(left), residual(right)
            case "primitive", Name() as unknown:
                return left, t.Derivative(right, (unknown,))
            case "alike", Name() as unknown:
                other = unknown.accented("star")
                return left - t.At(left, unknown, other), right - t.At(right, unknown, other)
        return left, right

    @cached_property
    def varyings(self) -> list[tuple[Name, ...]]:
        present = t.free_names(self.left) | t.free_names(self.right)
        found = (
            sorted({text for name in option for text in t.free_names(self.unfolding(name))} & present)
            for option in self.question.varyings
        )
        return [tuple(map(Name, option)) for option in dict.fromkeys(map(tuple, found)) if option]

    @cached_property
    def grounding(self) -> Grounding:
        sides = self.posed(self.left, self.right)
        self.effort.spent += NODE * sum(map(size, sides))
        loose = self.is_loose or self.question.sign in ("propto", "const")
        varying = [name for option in self.varyings for name in option] if loose else []
        compared = [t.Listing(sides, "")] if self.question.sign == "follows" else sides
        return Grounding(self.setting, compared, varying, self.question.centred)

    def claims(self, left: Formula, right: Formula) -> Iterator[Claim]:
        """Any one of them would make the step right."""
        sign, unknown = self.question.sign, self.question.unknown
        left, right = map(self.grounding.ground, self.posed(left, right))
        if sign == "follows" and unknown and isinstance(left, t.Relation) and isinstance(right, t.Relation):
            yield Consequence(left, right, unknown)
            return
        if sign == "alike" and unknown:
            # The right side is 2·right where the two rise together, and 2·right², which is no multiple, where not.
            agreement = t.call("sign", left) * t.call("sign", right)
            yield Comparison(left, "propto", (1 + agreement) * right + (1 - agreement) * right**2, (unknown,))
            return
        if sign == "scaled":
            divisors = [node.denominator for node in left.walk() if isinstance(node, t.Div)][:2]
            for factor in (t.number(1), t.number(2), 1 / t.number(2), *divisors):
                yield from (Comparison(t.Mul((signed, left)), "=", right) for signed in (factor, t.Neg(factor)))
            return
        loose = sign == "=" and self.is_loose and not isinstance(self.question.source, t.Derivative)
        for varying in self.varyings if loose or sign in ("propto", "const") else ():
            if sign != "propto":
                yield Comparison(left, "=", right + t.CONST, varying)
            if sign != "const":
                yield Comparison(left, "propto", right, varying)
        if sign in ("=", "approx", "solves") and is_numeric(right) and _has_decimals(_with_exact_inputs(left) + right):
            yield Comparison(_with_exact_inputs(left), "approx", right)
        elif sign != "propto" or not self.varyings:
            yield Comparison(left, sign if sign[0] in "<>" else "=", right)

    def ask(self, left: Formula, right: Formula, variant: Variant = USUAL) -> tuple[Claim | None, Verdict]:
        """The first claim that holds, or else the first. Here `wrong` is only a first impression."""
        answers = []
        try:
            for claim in self.claims(left, right):
                answers.append((claim, self._heard(claim, variant)))
                if answers[-1][1].holds:
                    return answers[-1]
        except Unsuited as error:
            return None, Verdict("unchecked", str(error))
        return answers[0]

    def _heard(self, claim: Claim, variant: Variant) -> Verdict:
        context = self.grounding.context(variant)
        screen = self._screens.setdefault(variant, Screen(context))
        before = screen.work
        if self._is_manifold:
            return Verdict("unchecked", TOO_LONG)
        try:
            look = screen.look(claim)
        except Undefined as error:
            return Verdict("unchecked", str(error))
        finally:
            self.effort.spent += screen.work - before
        if look == "false":
            return Verdict("wrong")
        has_integral = contains(self.left + self.right, t.Integral)
        is_long = screen.work - before > MAX_JUDGED // (1 + has_integral)
        if is_long or (look == "unsure" and (self.effort.is_spent or has_integral and self.grounding.has_unknowns)):
            return Verdict("unchecked", TOO_LONG)
        if look == "unsure":
            self.effort.spent += HEARING if has_integral else HEARING // 8
            if not (verdict := judge(claim, context, quick=True)).holds:
                return verdict
        return judge(claim, context)

    @cached_property
    def _is_manifold(self) -> bool:
        """Whether an integral stands within another, or meets the derivative of an arbitrary function."""
        both = self.left + self.right
        is_nested = any(isinstance(node, t.Integral) and contains(node.body, t.Integral) for node in both.walk())
        return is_nested or (contains(both, t.Integral) and contains(both, t.Derivative) and contains(both, t.Apply))

    def is_mended(self, left: Formula, right: Formula) -> bool:
        """Whether it holds with these sides. Each of many edits is tried, so integrals are not worked out."""
        within = integrands(left, right) if self.question.sign == "=" else None
        return self.ask(*(within or (left, right)))[1].holds

    def run(self, variant: Variant = USUAL) -> bool:
        claim, verdict = self.ask(self.left, self.right, variant)
        if verdict.holds or self.verdict is None:
            self.claim, self.verdict = claim, verdict
        return verdict.holds

    @property
    def is_refuted(self) -> bool:
        if self.verdict is None:
            self.run()
        return self.verdict is not None and self.verdict.kind == "wrong"

    @cached_property
    def is_multiple(self) -> bool:
        """Whether one side is the negative of the other, or its double."""
        pairs = ((t.Neg(self.left), self.right), (2 * self.left, self.right), (self.left, 2 * self.right))
        return any(self.ask(*pair)[1].holds for pair in pairs)

    @cached_property
    def is_void(self) -> bool:
        """Whether the written side, unlike the other, has no real value: the logarithm of a negative, say."""
        is_undefined = self.verdict is not None and self.verdict.reason == NO_VALUE and self.question.sign == "="
        return is_undefined and not contains(self.right, t.Integral) and self.ask(self.left, self.left)[1].holds

    def refutation(self) -> Verdict:
        """The judge's own verdict, with its counter-example in small numbers."""
        assert self.claim is not None
        claim, context = self.claim, self.grounding.context(USUAL)
        if isinstance(claim, Comparison) and claim.varying:
            left, right = map(_without_added_constants, (claim.left, claim.right))
            claim = replace(claim, left=left, right=right)
        if not (self.is_void and isinstance(claim, Comparison)):
            counts = list(_counts_in_order(self.grounding.nodes, context))
            natural = judge(claim, context.assume(*counts))
            return natural if natural.kind == "wrong" or not counts else judge(claim, context)
        # Any point at which the left side has a value will do, and one that refutes a = a + 1 is such a point.
        verdict = judge(replace(claim, right=claim.left + 1), context)
        try:
            evaluate(claim.right, context.fix(verdict.counterexample))
        except Undefined as error:
            if verdict.sides and not isinstance(error, Unevaluable):
                return replace(verdict, sides=verdict.sides[:1])
        return Verdict("unchecked", NO_VALUE)
