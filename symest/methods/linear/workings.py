"""The page, with what a matrix derivation keeps track of: the quantities that it names and the identities it uses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...algebra.matrices.expression import ONE, SCALAR, Expression, NoMatch, Shape, Symbol, symbol
from ...algebra.matrices.reading import SYMMETRIC, read, shape_of
from ...algebra.matrices.writing import write
from ...derivation import Phrase, sentence
from ...formula.context import POSITIVE, REALS, Variable
from ...formula.tree import Formula, Name, Relation, call, chain, equal
from ..page import Page, Undecided

DEFINITE = "positive definite"


@dataclass
class Workings:
    """`quantities` are in the order of their definitions, which is the order in which numbers are put into them."""

    page: Page
    quantities: list[Name] = field(default_factory=list)
    identities: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.density = self.page.fresh("p", "f", "q")

    def use(self, *identities: str) -> None:
        self.identities += [identity for identity in identities if identity not in self.identities]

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

    def define(self, shape: Shape, body: Formula, *candidates: str, structure: str = "", role: str = "statistic") -> Name:
        """A new name for the formula. Its definition is not displayed yet."""
        name = self.free(shape, *candidates, structure=structure, role=role)
        self.page.let(name, body)
        self.quantities.append(name)
        return name

    def name(self, expression: Expression, *candidates: str, role: str = "statistic") -> Name:
        structure = "symmetric" if expression.is_symmetric else ""
        return self.define(expression.shape, write(expression), *candidates, structure=structure, role=role)

    def factor(self, name: Name) -> Expression:
        """The name as a factor of a word, even if it is a scalar."""
        found = self.symbol(name)
        return symbol(found.formula, found.shape, found.symmetric, found.leads)

    def definition(self, head: Formula) -> Relation:
        return equal(head, self.page.context.definitions[head])

    def display(self, *heads: Formula) -> None:
        """Displays definitions that have been made, side by side."""
        self.page.given(*map(self.definition, heads))


def variable(name: Name, shape: Shape, structure: str = "", role: str = "statistic") -> Variable:
    if shape == SCALAR:
        return Variable(name, POSITIVE if structure == DEFINITE else REALS, role)
    sizes = shape[:1] if shape[1] == ONE else shape
    return Variable(name, REALS, role, sizes, structure=structure)


def nonsingular(square: Formula, shape: Shape) -> Relation:
    """That a positive semidefinite matrix, or a number that is not negative, is invertible."""
    return chain(square if shape == SCALAR else call("det", square), ">", 0)


def kind(shape: Shape) -> str:
    return "scalar" if shape == SCALAR else "vector" if shape[1] == ONE else "matrix"


@contextmanager
def matching(reason: str, /, **slots: Phrase) -> Iterator[None]:
    """Where no lemma fits, the argument stops for this reason."""
    try:
        yield
    except NoMatch as error:
        raise Undecided(sentence(reason, **slots)) from error
