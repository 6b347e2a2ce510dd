"""A maximisation under way: the fact so far, and how it is being told."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Literal

from ...algebra.matrices.expression import SCALAR, Expression, Shape, Term, product
from ...algebra.matrices.lemmas import Linear
from ...algebra.matrices.writing import write
from ...algebra.scalars import has_arrays
from ...density.squares import Squares, squares_of
from ...density.terms import terms_of
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.tree import Add, Fold, Formula, Name, Relation, free_names, kinds
from ...formula.values import Value
from ...frozen import frozen
from ...kernel.data import Data
from ...kernel.facts import Fact
from ...kernel.maxima import Maximum, holds_any
from ...narrate.page import Page
from ...rules import NoMatch
from ..workings import DEFINITE, Workings, nonsingular, variable
from .regression import Regression

Kind = Literal["likelihood", "posterior"]


@frozen
class NormalEquation:
    """`form` = 0 for one unknown, whose root may hold the unknowns that are eliminated later.

    `curvature` is the same equation before it was multiplied by `clearing`: minus the gradient. `noise` has the names
    in the covariances of its squares.
    """

    unknown: Name
    form: Linear
    curvature: Linear
    clearing: Expression
    is_intercept: bool
    noise: frozenset[str]

    @property
    def grams(self) -> tuple[Expression, ...]:
        """The coefficients that the data may leave singular, without a count that multiplies them."""
        grams = []
        for side in () if self.is_intercept else (self.form.left, self.form.right):
            first, *others = side.terms
            if not others and first.word:
                grams.append(product(*first.word))
            elif side.terms != (Term(),):
                grams.append(Expression(side.terms) if side.is_isotropic else side)
        return tuple(grams)

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return tuple(nonsingular(write(gram), gram.shape) for gram in self.grams)


@frozen
class LogDetForm:
    """The function holds `unknown` C only in -(count/2) log det C - ½ tr(C⁻¹ scatter)."""

    unknown: Name
    count: Expression
    scatter: Name
    rows: Formula
    kind: Literal["scalar", "diagonal", "full"]

    @property
    def is_scalar(self) -> bool:
        return self.kind == "scalar"

    @property
    def structure(self) -> str:
        return "diagonal" if self.kind == "diagonal" else DEFINITE

    @property
    def condition(self) -> Relation:
        return nonsingular(self.scatter, (self.rows, self.rows))


@frozen
class Work:
    """`head` stands for the fact's formula on the page. `solve` is the whole operation, for a rule that has parts.

    `equations` and `spreads` are what the data have yet to be put into. `chosen` has values for the unknowns that
    the data leave free, and `others` further such values, each with its reason.
    """

    workings: Workings
    fact: Fact[Maximum]
    head: Formula
    hat: Callable[[Name], Name]
    kind: Kind
    data: Data | None
    solve: Callable[[Work], Work]
    level: Formula | None = None
    expected: bool = False  # an expectation, as in an M step, which is not to be called the log-likelihood
    equations: tuple[NormalEquation, ...] = ()
    spreads: tuple[LogDetForm, ...] = ()
    regression: Regression | None = None
    in_general: Fact[Maximum] | None = None
    is_fitted: bool = False
    chosen: Mapping[str, Value] = field(default_factory=dict)
    others: tuple[tuple[Mapping[str, Value], Sentence], ...] = ()

    @property
    def page(self) -> Page:
        return self.workings.page

    @property
    def claim(self) -> Maximum:
        return self.fact.claim

    @cached_property
    def is_plain(self) -> bool:
        """Whether the unknowns meet no array and no sum over a sample, so that the rules for those need not look."""
        formula, texts = self.claim.formula, {name.text for name in self.claim.names}
        terms = formula.terms if isinstance(formula, Add) else (formula,)
        is_summed = any(Fold in kinds(term) and not texts.isdisjoint(free_names(term)) for term in terms)
        return not is_summed and not has_arrays(formula, self.page.context)

    @cached_property
    def squares(self) -> Squares:
        """One rule after another asks for them."""
        if self.is_plain:
            raise NoMatch
        return squares_of(self.claim.formula, self.claim.names, self.page.context)

    @property
    def has_data(self) -> bool:
        return bool(self.data and self.data.problem.has_data)

    @property
    def general(self) -> Fact[Maximum]:
        """The conclusion before the data were put into it."""
        return self.in_general or self.fact

    @property
    def noun(self) -> Sentence:
        return sentence("maximum.function" if self.expected else f"maximum.{self.kind}")

    def afresh(self, fact: Fact[Maximum], head: Formula, data: Data | None) -> Work:
        """For a part of the function, which has a fact of its own."""
        return Work(self.workings, fact, head, self.hat, self.kind, data, self.solve, expected=self.expected)

    def named(self, formula: Formula, *names: Name) -> t.Apply:
        """A new head for a function of the names, with a letter like that of this one. It is not displayed yet."""
        letter = getattr(self.head, "function", None)
        stem = (
            letter.text.partition("_")[0] if isinstance(letter, Name) and not getattr(self.head, "given", ()) else "g"
        )
        stems = self.workings.labelled(formula, [stem])
        by_class = any(each.length and each.role == "parameter" for each in self.page.context.variables.values())
        if by_class and stems == [stem] and all(name.text.isalpha() for name in names):  # 1 would read as a class
            stems.append(Name(stem).labelled(",".join(name.text for name in names)).text)
        head = self.page.fresh(*stems)(*names)
        self.page.let(head, formula)
        return head

    @property
    def is_function(self) -> bool:
        """Whether other values can be put for the head's arguments."""
        head = self.head
        return isinstance(head, t.Apply) and not head.given and set(self.claim.names) <= set(head.arguments)

    def estimated(self, name: Name, shape: Shape, formula: Formula) -> Name:
        """The unknown's hat, defined by the formula."""
        hat = Name(self.hat(name).text, shape != SCALAR)
        self.page.declare(variable(hat, shape, role="parameter"))
        self.page.let(hat, formula)
        return hat

    def with_values(self, values: Mapping[str, Value]) -> Work:
        data = self.data and Data(self.data.problem, self.page.context, {**self.data.values, **values})
        return replace(self, data=data)

    def member_hat(self, name: Name) -> Name:
        return self.hat(name.labelled(self.claim.indices[name].text))

    def estimator(self, name: Name) -> Formula:
        """What its formula is of: the estimate, or its member k; of probabilities, an entry."""
        hat, k = self.claim.hats[name], self.claim.indices.get(name)
        if k is None:
            return hat
        if not self.page.context.variables[name.text].length:
            return Name(hat.text)[k]
        member, entry = self.member_hat(name), self.claim.entries.get(name)
        return Name(member.text)[entry] if entry else member

    def restated(self, fact: Fact[Maximum]) -> Work:
        """Displays the same function in the fact's form, and goes on with that."""
        page, formula = self.page, fact.claim.formula
        if fact.ground == "subsample":
            page.state(fact, self.head)
        else:
            fixed = (
                x for x in terms_of(self.claim.formula) if not holds_any(page.context, [x.body], *fact.claim.names)
            )
            shown = formula + t.CONST if any(fixed) else formula
            page.show(t.equal(self.head, shown), varying=fact.claim.names)
        page.let(self.head, formula)
        return replace(self, fact=fact, level=None)

    def as_function(self) -> Work:
        if self.is_function:
            return self
        head = self.named(self.claim.formula, *self.claim.names)
        self.page.say("maximum.name_it")
        self.page.define(head, self.claim.formula)
        return replace(self, head=head, level=None)
