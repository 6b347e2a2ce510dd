"""The page, with the vectors, matrices and sums that a derivation has named."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from sympy import Sum

from ..algebra.matrices.expression import ONE, SCALAR, Expression, Shape, Span, Symbol, symbol
from ..algebra.matrices.reading import SYMMETRIC, read, shape_of
from ..algebra.matrices.writing import write
from ..algebra.rewriting import factored
from ..algebra.signs import sides
from ..algebra.sums import worked_out
from ..derivation import Phrase, sentence
from ..formula.context import POSITIVE, REALS, Variable
from ..formula.tree import Fold, Formula, Identity, Name, Relation, Transpose, call, chain, equal, number
from ..formula.values import Unevaluable
from ..judge.claims import Comparison
from ..kernel.facts import Undecided
from ..narrate.page import Page
from ..rules import NoMatch

DEFINITE = "positive definite"


@dataclass
class Workings:
    """`quantities` are in the order of their definitions, which is the order in which numbers are put into them.
    `residuals` are names for the deviations from the fitted means, and `sums` has the name of each sum. A quantity that
    depends on one of the `labels`, as a class's mean does on k, has it for a subscript."""

    page: Page
    quantities: list[Name] = field(default_factory=list)
    residuals: list[Formula] = field(default_factory=list)
    sums: dict[Expression, Expression] = field(default_factory=dict)
    labels: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        self.density = self.page.fresh("p", "f", "q")

    def read(self, formula: Formula) -> Expression:
        return read(formula, self.page.context)

    def symbol(self, name: Name) -> Symbol:
        variable = self.page.context.variables[name.text]
        return Symbol(variable.name, shape_of(variable), variable.structure in SYMMETRIC, variable.role == "parameter")

    def free(self, shape: Shape, *candidates: str, structure: str = "", role: str = "statistic") -> Name:
        """Declares a new name of this shape."""
        name = self.page.fresh(*candidates, bold=shape != SCALAR)
        self.page.declare(variable(name, shape, structure, role))
        return name

    def define(
        self, shape: Shape, body: Formula, *candidates: str, structure: str = "", role: str = "statistic"
    ) -> Name:
        """A new name for the formula. Its definition is not displayed yet."""
        name = self.free(shape, *self.labelled(body, candidates), structure=structure, role=role)
        self.page.let(name, body)
        self.quantities.append(name)
        return name

    def labelled(self, body: Formula, candidates: Iterable[str]) -> list[str]:
        names = [Name(text) for text in candidates]
        for label in self.labels:
            if label.text in self.page.context.dependencies(body):
                names = [name if label.text in _subscripts(name) else name.labelled(label.text) for name in names]
        return [name.text for name in names]

    def name(self, expression: Expression, *candidates: str, role: str = "statistic") -> Name:
        structure = "symmetric" if expression.is_symmetric else ""
        return self.define(expression.shape, write(expression), *candidates, structure=structure, role=role)

    def member(self, expression: Expression, span: Span | None, *candidates: str) -> Formula:
        """A new name for the expression, with the index of the span if there is one."""
        name = self.page.fresh(*self.labelled(write(expression), candidates), bold=expression.shape != SCALAR)
        self.page.declare(replace(variable(name, expression.shape), length=(span.last,) if span else ()))
        head = name[span.index] if span else name
        self.page.let(head, write(expression))
        return head

    def zeros(self, shape: Shape) -> Formula:
        """A zero that knows its shape, for where it has no neighbour to give it one."""
        if shape == SCALAR:
            return number(0)
        name = Name(f"size{len(self.page.context.variables)}:0", bold=True)  # printed as 0
        down, across = (call("diag", Identity(size)) for size in shape)
        self.page.declare(variable(name, shape))
        self.page.let(name, 0 * down * Transpose(across))
        return name

    def factor(self, name: Name) -> Expression:
        """The name as a factor of a word, even if it is a scalar."""
        found = self.symbol(name)
        return symbol(found.formula, found.shape, found.symmetric, found.leads)

    def definition(self, head: Formula) -> Relation:
        return equal(head, self.page.context.definitions[head])

    def display(self, *heads: Formula) -> None:
        """Displays definitions that have been made, side by side. A sum such as Σ n² is worked out."""
        page, definitions = self.page, [self.definition(head) for head in heads]
        values = [self.closed(each.sides[1]) for each in definitions]
        if not any(values):
            page.given(*definitions)
            return
        shown = (equal(*each.sides, value) if value else each for each, value in zip(definitions, values))
        page.conclude(shown, *(Comparison(head, "=", value) for head, value in zip(heads, values) if value))

    def closed(self, formula: Formula) -> Formula | None:
        """The closed form of a sum that holds no data, if it has one."""
        context = self.page.context
        variables = (context.variables.get(text) for text in context.dependencies(formula))
        if any(each and (each.length or each.shape) for each in variables) or Fold not in map(type, formula.walk()):
            return None
        with suppress(Unevaluable):
            value = worked_out(self.page.sympy(formula, expand=True), sides(context))
            return None if value.has(Sum) else self.page.write(factored(value))
        return None


def _subscripts(name: Name) -> list[str]:
    return name.text.removesuffix("^2").partition("_")[2].split(",")


def variable(name: Name, shape: Shape, structure: str = "", role: str = "statistic") -> Variable:
    if shape == SCALAR:
        return Variable(name, POSITIVE if structure in (DEFINITE, "diagonal") else REALS, role)
    sizes = shape[:1] if shape[1] == ONE else shape
    return Variable(name, REALS, role, sizes, structure=structure)


def nonsingular(square: Formula, shape: Shape) -> Relation:
    """That a positive semidefinite matrix, or a number that is not negative, is invertible."""
    return chain(square if shape == SCALAR else call("det", square), ">", 0)


def alphabetical(names: Iterable[Name]) -> list[Name]:
    return sorted(names, key=lambda name: (name.text.casefold(), name.text))


def kind(shape: Shape) -> str:
    return "scalar" if shape == SCALAR else "vector" if shape[1] == ONE else "matrix"


@contextmanager
def matching(reason: str, /, **slots: Phrase) -> Iterator[None]:
    """Where no lemma fits, the argument stops for this reason."""
    try:
        yield
    except NoMatch:
        raise Undecided(sentence(reason, **slots)) from None
