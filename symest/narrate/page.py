"""The page on which a method writes its argument. Each formula is judged as it is written down."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from ..algebra.scalars import Scalars
from ..derivation import Block, Check, Paragraph, Phrase, Plot, Result, Section, Sentence, Step, Table, sentence
from ..errors import SymestError
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.from_sympy import Style, from_sympy
from ..formula.to_sympy import to_sympy
from ..formula.tree import CONST, Formula, Name, Relation, equal, operand, substitute
from ..formula.values import Value, plain
from ..judge import typical_sign
from ..judge.claims import Claim, Comparison, Consequence, Rescaling
from ..kernel.answers import Answer
from ..kernel.data import Data
from ..kernel.facts import Fact, Refuted, Undecided, judged, weakest
from ..rules import NoMatch
from .decimals import Decimals

J = TypeVar("J", bound=Claim)


class Page:
    """`say` gathers sentences, and the next display takes them as its reason."""

    def __init__(self, context: Context, decimals: Decimals | None = None, draft: bool = False) -> None:
        self.context = context
        self.decimals = decimals or Decimals()
        self.draft = draft  # whether only its conclusions are wanted, and nobody will read it
        self.results: dict[str, Result] = {}
        self.warnings: list[Sentence] = []
        self.plots: list[Plot] = []
        self.identities: list[str] = []  # of matrix calculus, for the table that follows the opening
        self.stopped: Sentence | None = None  # why the argument last broke off
        self.reasons: dict[str, Sentence | None] = {}  # why it broke off before each of these results
        self._sections = [Section("model", None, (), numbered=False)]
        self._said: list[Sentence] = []
        self._signs: dict[Hashable, int] = {}
        self._routine = self._inline = False

    def section(self, part: str, heading: Sentence, numbered: bool = True) -> None:
        self.paragraph()
        if not self._inline:
            self._sections.append(Section(part, heading, (), numbered))

    def use(self, *identities: str) -> None:
        self.identities += [identity for identity in identities if identity not in self.identities]

    def say(self, key: str, /, **slots: Phrase) -> None:
        """A relation in a slot is only quoted; pass it through `checked` if the sentence asserts it."""
        self._said.append(Sentence(key, slots))

    def paragraph(self) -> None:
        """Ends the paragraph, so that what was said is no part of the next step's reason."""
        if self._said:
            self._append(Paragraph(self._take()))

    def table(self, header: Iterable[Phrase], rows: Iterable[Iterable[Phrase]]) -> None:
        self.paragraph()
        self._append(Table(tuple(header), tuple(map(tuple, rows))))

    def sections(self) -> tuple[Section, ...]:
        """All that was written: the identities used follow the opening, and all results share the last section."""
        self.paragraph()
        written = [self.decimals.applied(section) for section in self._sections if section.blocks]
        results = tuple(block for section in written if section.part == "result" for block in section.blocks)
        last = [Section("result", sentence("page.result"), results, numbered=False)] if results else []
        body = [section for section in written if section.part != "result"]
        return (*sorted(body, key=lambda section: (section.part != "model", section.part != "identities")), *last)

    def include(self, sections: Iterable[Section]) -> None:
        """Takes in what was written on another page."""
        self.paragraph()
        self._sections += sections

    def define(self, head: Formula, body: Formula, *then: Formula, beside: Iterable[Formula] = ()) -> None:
        """Displays `head = body = then…`. The first sign defines `head`, and the others are judged."""
        self.context = self.context.define(head, body)
        relation = equal(head, body, *then)
        rest = [Comparison(*link) for link in relation.links()][1:]
        self._display((relation, *beside), self.verify(*rest) if rest else "given")

    def given(self, *formulas: Formula) -> None:
        """Displays an assumption of the model, or an equation that is being imposed."""
        self._display(formulas, "given")

    def show(self, *relations: Relation, beside: Iterable[Formula] = (), varying: Iterable[Name] = ()) -> None:
        """Displays chains, every link of which is judged. `beside` holds ranges, and definitions already made."""
        self._display((*relations, *beside), self.verify(*_comparisons(relations, varying)))

    def follow(self, fact: Fact[Any], *formulas: Formula, judging: Iterable[Claim] = ()) -> None:
        """Displays formulas that are built from what the fact says, and from the claims that are judged here."""
        self._display(formulas, weakest([fact, *map(self.judged, judging)]))

    def rescale(
        self, before: Relation, after: Relation, factor: Formula | int = 1, right_factor: Formula | None = None
    ) -> None:
        """Displays `after`: the equation `before`, rearranged and multiplied by a factor that is never zero."""
        self._display((after,), self.verify(Rescaling(before, after, operand(factor), right_factor)))

    def solve(self, before: Relation, after: Relation, unknown: Name) -> None:
        """Displays `after`, an equation with the same solutions as `before` in the range of `unknown`."""
        self._display((after,), self.verify(Consequence(after, before, unknown), Consequence(before, after, unknown)))

    def conclude(self, formulas: Iterable[Formula], *claims: Claim) -> None:
        """Displays formulas whose content is `claims`, which must be built from the very formulas shown."""
        self._display(tuple(formulas), self.verify(*claims))

    def checked(self, relation: Relation, varying: Iterable[Name] = ()) -> Relation:
        """The relation, once judged, for use in a sentence or a table."""
        self.verify(*_comparisons([relation], varying))
        return relation

    def verify(self, *claims: Claim) -> Check:
        """The weakest verdict on the claims; a claim that does not hold stops the argument."""
        return weakest([self.judged(claim) for claim in claims])

    def judged(self, claim: J) -> Fact[J]:
        return judged(claim, self.context)

    def state(
        self, fact: Fact[Any], *heads: Formula, beside: Iterable[Formula] = (), at: Mapping[Any, Formula] | None = None
    ) -> None:
        """Displays what a theorem concluded: a relation, or a formula, for which the heads stand from here on.

        `at` puts other letters for some that are free in the formula.
        """
        claim = fact.claim
        self.assume(*(condition for condition in fact.conditions if condition not in self.context.assumptions))
        if isinstance(claim, Comparison | Relation):
            shown = claim if isinstance(claim, Relation) else Relation((claim.left, claim.right), (claim.sign,))
        elif not heads:
            shown = claim.formula
        else:
            formula = substitute(claim.formula, at or {})
            for head in heads:
                self.let(head, formula)
            shown = equal(*heads, formula if getattr(claim, "normalised", True) else formula + CONST)
        self._display((shown, *beside), fact.standing)

    def state_all(self, stated: Iterable[tuple[Fact[Any], Formula]]) -> None:
        """Several facts side by side, each with its head."""
        facts, heads = zip(*stated)
        for fact, head in zip(facts, heads):
            self.assume(*(condition for condition in fact.conditions if condition not in self.context.assumptions))
            self.let(head, fact.claim.formula)
        self._display(tuple(equal(head, fact.claim.formula) for fact, head in zip(facts, heads)), weakest(facts))

    def state_each(self, facts: Sequence[Fact[Any]], shown: Iterable[Formula] = ()) -> None:
        """Several relations side by side. `shown` may abridge their chains."""
        self.assume(*dict.fromkeys(c for fact in facts for c in fact.conditions if c not in self.context.assumptions))
        claims = [fact.claim for fact in facts]
        whole = [Relation((c.left, c.right), (c.sign,)) if isinstance(c, Comparison) else c.formula for c in claims]
        for short, chain in zip(shown := tuple(shown) or whole, whole, strict=True):
            if not set(short.children()) <= set(chain.children()):
                raise Refuted("a display says more than its fact")
        self._display(tuple(shown), weakest(facts))

    def state_equations(self, fact: Fact[Any]) -> None:
        """An answer that is a list of equations. They define nothing, since a fixed point stands on both sides."""
        self._display(fact.claim.formula.children(), fact.standing)

    def report(self, fact: Fact[Answer], data: Data) -> Result:
        """Makes the answer a result, with the conditions on which it rests and what the data make of it.

        A formula is no result for data that break one of those conditions, unless they were maximised as they are.
        """
        result = fact.claim.result
        result = replace(result, conditions=tuple(dict.fromkeys((*result.conditions, *fact.conditions))))
        relations = (each for each in result.conditions if isinstance(each, Relation))
        is_attained = fact.claim.key.startswith(("mle.", "map.")) and result.value is not None
        if result.status in ("closed", "numeric") and not is_attained and (broken := data.breaks(relations)):
            raise Undecided(sentence("page.condition_fails", condition=broken))
        if result.status == "closed" and result.formula:
            value = data.members(result.formula, fact.claim.spans) if result.value is None else result.value
            expression = data.expression_later(result.formula) if result.expression is None else result.expression
            result = replace(result, expression=expression, value=value)
        if result.value is not None and not isinstance(result.value, int | float | list):
            result = replace(result, value=plain(result.value))
        self.results[fact.claim.key] = result
        return result

    def undecided(self, key: str, reason: Sentence) -> None:
        """The one result that needs no fact."""
        self.results[key] = Result("undecided", reason=reason)

    @contextmanager
    def routine(self) -> Iterator[None]:
        """What is displayed inside is algebra that a brief account leaves out."""
        outer, self._routine = self._routine, True
        try:
            yield
        finally:
            self._routine = outer

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """What is derived inside is checked like the rest, and its definitions and results stay, but it is not told."""
        told = self._sections, self._said, self.identities
        self._sections, self._said, self.identities = self._sections[-1:], [], []
        try:
            yield
        finally:
            self._sections, self._said, self.identities = told

    @contextmanager
    def inline(self) -> Iterator[None]:
        """What is told inside stays in the section that is open."""
        outer, self._inline = self._inline, True
        try:
            yield
        finally:
            self._inline = outer

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """If a rule turns out not to match, nothing that was told or defined inside remains."""
        before = self.context, list(self._sections), list(self._said), list(self.identities)
        try:
            yield
        except NoMatch:
            self.context, self._sections, self._said, self.identities = before
            raise

    def let(self, head: Formula, body: Formula | int) -> None:
        """Defines `head` with no display: the prose says what it is."""
        self.context = self.context.define(head, body)

    def declare(self, *variables: Variable) -> None:
        self.context = self.context.declare(*variables)

    def assume(self, *relations: Relation) -> None:
        self.context = self.context.assume(*relations)

    def fix(self, values: Mapping[str, Value]) -> None:
        self.context = self.context.fix(values)

    @contextmanager
    def scope(self, context: Context | None = None) -> Iterator[None]:
        """What is assumed or defined inside holds only there."""
        outer = self.context
        self.context = context or outer
        try:
            yield
        finally:
            self.context = outer

    @contextmanager
    def attempt(self, *keys: str) -> Iterator[None]:
        """Keeps the steps that were reached, and says why there are no more. SYMEST_DEBUG lets our own faults out.

        With `keys`, that reason is given for those results alone.
        """
        earlier = self.stopped
        self.stopped = None if keys else earlier
        try:
            yield
        except SymestError:
            raise
        except Exception as error:
            expected = isinstance(error, Undecided) and not error.__cause__
            if not expected and os.environ.get("SYMEST_DEBUG"):
                raise
            fault = sentence("page.fault", kind=type(error).__name__)
            reason = error.reason if isinstance(error, Undecided | Refuted) else fault
            self.abandon(reason)
            if not expected:
                self.warnings.append(reason)
        if keys:
            self.reasons = {**dict.fromkeys(keys if self.stopped else (), self.stopped), **self.reasons}
            self.stopped = earlier

    def abandon(self, reason: Sentence) -> None:
        """Drops the sentences that announced a step which never came, and says why the argument stops."""
        self._said, self.stopped = [sentence("page.stopped"), reason], reason
        self.paragraph()

    def fresh(self, *candidates: str, bold: bool = False) -> Name:
        """The first candidate that is not in use, since our symbols give way to the model's."""
        context = self.context
        heads = [getattr(head, "function", getattr(head, "base", head)) for head in context.definitions]
        used = {*context.variables, *context.values, *(head.text for head in heads if isinstance(head, Name))}
        taken = used | {name.removesuffix("^2") for name in used}
        spare = (Name(candidates[0]).labelled(str(k)).text for k in range(1, len(taken) + 2))
        return Name(next(name for name in (*candidates, *spare) if name not in taken), bold)

    def write(self, expression: Any) -> Formula:
        """A SymPy expression as a textbook would write it."""
        return from_sympy(expression, Style(self.context, self._typical_sign))

    def scalars(self) -> Scalars:
        """`write` and `sympy` for a number that holds vectors or matrices."""
        return Scalars(self.context, self._typical_sign)

    def sympy(self, formula: Formula, expand: bool = False) -> Any:
        """The formula for SymPy; with `expand`, in the declared names alone, with every definition written out."""
        return to_sympy(formula, self.context, expand)

    def value(self, formula: Formula) -> Value:
        """Exact where it is rational. Raises `Undefined` if the context's values do not fix it."""
        return evaluate(formula, self.context)

    def _typical_sign(self, formula: Formula) -> int:
        context = self.context
        key = (formula, context.assumptions, *map(context.variables.get, sorted(context.dependencies(formula))))
        if key not in self._signs:
            self._signs[key] = typical_sign(formula, context)
        return self._signs[key]

    def _take(self) -> tuple[Sentence, ...]:
        said, self._said = tuple(self._said), []
        return said

    def _append(self, block: Block) -> None:
        self._sections[-1] = replace(self._sections[-1], blocks=(*self._sections[-1].blocks, block))

    def _display(self, formulas: tuple[Formula, ...], check: Check) -> None:
        self._append(Step(self._take(), formulas, check, self._routine))


def _comparisons(relations: Iterable[Relation], varying: Iterable[Name]) -> list[Comparison]:
    names = tuple(varying)
    return [Comparison(*link, names) for relation in relations for link in relation.links()]
