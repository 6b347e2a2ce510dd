"""The Cramér–Rao bound for each parameter that is a number, and for each function of them."""

from __future__ import annotations

from dataclasses import dataclass

import sympy
from sympy import Expr

from ...algebra.neatness import neat, size
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.tree import Derivative, Formula, Name, Relation, chain, equal
from ...kernel.answers import Answer
from ...kernel.bounds import Bound, cramer_rao, not_estimable
from ...kernel.facts import Fact
from ...kernel.information import Information
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import first_match, rule
from ..sampling import Design
from ..sampling.means import exceeds
from ..workings import matching
from .blocks import of_blocks, of_classes, of_directions, of_simplex
from .one import is_in_numbers, written

MAX_WRITTEN = 22  # symbols; a longer bound is named and not written out
MAX_INVERTED = 3  # rows of a block that is inverted in symbols

Bounds = dict[Name, Fact[Bound] | Fact[Answer]]  # an answer says that there is none


def bounds_of(page: Page, problem: Problem, information: Fact[Information]) -> Bounds:
    """Of each parameter; and where all are numbers, of each derived quantity too."""
    if not is_in_numbers(information.claim, page.context):
        with matching("information.no_inverse"):
            return dict(first_match((of_simplex, of_classes, of_blocks, of_directions), page, problem, information))
    inequality = _Inequality(page, problem, information)
    return {name: inequality.bound(name) for name in (*information.claim.parameters, *problem.derived)}


@dataclass
class _Inverse:
    """A generalised inverse, which is None if it is too large for symbols. `flat` spans the null space."""

    matrix: sympy.Matrix
    flat: list[Expr]
    determinants: list[Expr]


@rule
def _inverted(matrix: sympy.Matrix, design: Design) -> _Inverse:
    """Block by block, each as its adjugate over its determinant. Sums of covariates are restated in the statistics."""
    held = {part: design.restated(part) for part in sympy.ordered(matrix.atoms(sympy.Sum))}
    matrix = matrix.xreplace(held)
    masks = {part: sympy.Dummy() for part in sympy.ordered(matrix.atoms(sympy.Sum, sympy.Integral, sympy.Derivative))}
    masked, released = matrix.xreplace(masks), {mask: part for part, mask in masks.items()}
    found = _Inverse(sympy.zeros(*matrix.shape), [], [])
    for rows in masked.connected_components():
        if len(rows) > MAX_INVERTED or len(rows) > 1 and max(map(size, masked.extract(rows, rows))) > MAX_WRITTEN:
            return _Inverse(None, [], [])
        kept: list[int] = []
        dropped: list[int] = []
        for row in rows:  # the matrix is semidefinite, so a row that makes a minor vanish depends on the others
            minor = masked.extract([*kept, row], [*kept, row]).det(method="laplace")
            (dropped if neat(minor) == 0 else kept).append(row)
        block = masked.extract(kept, kept)
        determinant = neat(block.det(method="laplace"))
        inverse = (block.adjugate(method="laplace") / determinant).applyfunc(neat) if kept else block
        for j, row in enumerate(kept):
            for k, column in enumerate(kept):
                found.matrix[row, column] = inverse[j, k].xreplace(released)
        units = (sympy.eye(matrix.rows)[:, row] for row in dropped)
        found.flat += [(unit - found.matrix * matrix * unit).applyfunc(neat) for unit in units]
        found.determinants.append(determinant.xreplace(released))
    return found


class _Inequality:
    """Var ≥ gᵀ I⁻¹ g, for the gradient g of whatever is estimated."""

    def __init__(self, page: Page, problem: Problem, information: Fact[Information]) -> None:
        self.page, self.problem, self.information = page, problem, information
        self.head, self.parameters = information.claim.head, information.claim.parameters
        self.several, design = len(self.parameters) > 1, Design(page, problem)
        whole = page.sympy(information.claim.formula)
        whole = whole if self.several else sympy.ImmutableMatrix([whole])
        self.inverse = _inverted(whole, design)
        self.conditions = self._invertible()
        page.assume(*self.conditions)
        matrix = self.inverse.matrix
        if self.inverse.flat:
            self._show_flat()
        elif self.several and matrix is not None and max(map(size, matrix)) <= MAX_WRITTEN:
            sums = ((part, design.restated(part)) for part in sympy.ordered(whole.atoms(sympy.Sum)))
            restated = tuple(page.checked(equal(page.write(old), page.write(new))) for old, new in sums if old != new)
            page.say("quality.inverse", diagonal=matrix.is_diagonal(), restated=restated)
            if len(self.parameters) == 2 and not matrix.is_diagonal():
                page.say("quality.determinant", value=page.checked(self._determinant()))
            page.show(equal(self.head**-1, page.write(sympy.ImmutableMatrix(matrix))))
        elif self.several:
            page.say("quality.inverse_unwritten")

    def _determinant(self) -> Relation:
        return equal(t.call("det", self.head), self.page.write(self.inverse.determinants[0]))

    def _invertible(self) -> list[Relation]:
        """What the design must satisfy. In the parameters alone, a determinant vanishes on a thin set at most."""
        page, found = self.page, []
        if self.inverse.matrix is None or any(size(entry) > MAX_WRITTEN for entry in self.inverse.matrix):
            return [chain(t.call("det", self.head) if self.several else self.head, ">", 0)]
        variables = self.problem.variables
        design = {text for text, x in variables.items() if x.role == "covariate" or x.structure == "function"}
        sizes = {text for text, variable in variables.items() if variable.role == "size"}
        factors = (f for d in self.inverse.determinants for f in sympy.Mul.make_args(sympy.numer(d)))
        for base in dict.fromkeys(factor.as_base_exp()[0] for factor in factors):
            names, known = page.context.dependencies(page.write(base)), sign(base, page.context)
            if not known.nonzero and names <= sizes and known.nonnegative:
                found.append(exceeds(page, base))
            elif not known.nonzero and (names & design or names <= sizes):
                found.append(chain(page.write(base), ">" if known.nonnegative else "!=", 0))
        return found

    def _show_flat(self) -> None:
        page = self.page
        page.say("quality.singular", several=len(self.inverse.flat) > 1)
        directions = (written(page, sympy.ImmutableMatrix(direction)) for direction in self.inverse.flat)
        page.show(*(equal(self.head * direction, t.ZERO_ARRAY if self.several else 0) for direction in directions))

    def bound(self, name: Name) -> Fact[Bound] | Fact[Answer]:
        page, problem, inverse = self.page, self.problem, self.inverse.matrix
        target = problem.derived.get(name, name)
        gradient = sympy.ImmutableMatrix([neat(page.sympy(target).diff(page.sympy(by))) for by in self.parameters])
        for direction in (each for each in self.inverse.flat if neat(gradient.dot(each)) != 0):
            flat = written(page, sympy.ImmutableMatrix(direction))
            return not_estimable(page.context, problem, self.information, name, flat)
        expression = None if inverse is None else neat((gradient.T * inverse * gradient)[0])
        short = expression is not None and (size(expression) <= MAX_WRITTEN or self.inverse.flat)
        solution = None
        general = self._carried(name, target, gradient) if name in problem.derived else None
        if self.inverse.flat:
            solution = written(page, sympy.ImmutableMatrix(inverse * gradient).applyfunc(neat))
            page.say("quality.estimable", name=name)
            page.show(equal(self.head * solution, written(page, gradient)))
            page.say("quality.solved_bound")
            general = t.Transpose(written(page, gradient)) * solution
        elif general:
            page.say("quality.derived_bound", several=self.several, name=name)
        elif not self.several:
            page.say("quality.reciprocal")
            general = 1 / self.head
        entry = general or t.Index(self.head**-1, (t.number(self.parameters.index(name) + 1),) * 2)
        formula = page.write(expression) if short else entry
        fact = cramer_rao(page.context, problem, self.information, name, formula, self.conditions, solution)
        if general:
            page.show(equal(general, formula)) if short else page.state(fact)
        return fact

    def _carried(self, name: Name, target: Formula, gradient: sympy.ImmutableMatrix) -> Formula:
        """The bound for a function of the parameters."""
        page = self.page
        page.say("quality.derived", definition=equal(name, target), several=self.several)
        page.let(name, target)
        if not self.several:
            page.show(equal(Derivative(name, self.parameters), page.write(gradient[0])))
            return Derivative(name, self.parameters) ** 2 / self.head
        vector = page.fresh("g", "h", "u", bold=True)
        partials = t.Array(tuple((Derivative(name, (by,), "partial"),) for by in self.parameters))
        page.define(vector, partials, page.write(gradient))
        return t.Transpose(vector) * self.head**-1 * vector
