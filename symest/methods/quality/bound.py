"""The Cramér–Rao bound on the variance of an unbiased estimator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from ...algebra.signs import sign
from ...calculus.joint import Likelihood
from ...derivation import Result, Sentence, sentence
from ...formula import tree as t
from ...formula.tree import Derivative, Formula, Name, Relation, chain, equal
from ...model.problem import Problem
from ...narrate.page import Page
from ..mle.estimates import Estimates
from .fisher import Information, Irregular, fisher_information, written
from .forms import is_closed, neat, record, size
from .observation import inside
from .standard_errors import standard_errors
from .sums import Design

MAX_WRITTEN = 22  # symbols; a longer bound is named and not written out
MAX_INVERTED = 3  # rows of a block that is inverted in symbols


def information(page: Page, problem: Problem, likelihood: Likelihood, estimates: Estimates | None) -> None:
    parameters = tuple(sorted(problem.parameters, key=lambda name: (name.text.casefold(), name.text)))
    targets: dict[Name, Formula] = {**{name: name for name in parameters}, **problem.derived}
    page.section("fisher", sentence("quality.fisher"))
    with page.scope(inside(page.context, parameters)):
        try:
            fisher = fisher_information(page, problem, parameters, whole=True)
        except Irregular as irregular:
            page.say(irregular.reason.key, **irregular.reason.slots)
            page.results["fisher"] = Result("none", reason=irregular.reason)
            _no_bound(page, problem, targets, irregular.reason)
            page.section("result", sentence("page.result"))
            page.say("quality.irregular")
            return
        page.assume(*fisher.conditions)
        matrix = fisher.matrix if len(parameters) > 1 else fisher.matrix[0]
        size_of = t.call("tr", fisher.head) if len(parameters) > 1 else fisher.head
        finite = () if is_closed(fisher.matrix) else (chain(size_of, "<", t.INFINITY),)
        if finite:
            page.say("quality.if_finite", condition=finite[0])
        record(page, likelihood, "fisher", fisher.formula, matrix, (*fisher.conditions, *finite))

        page.section("cramer-rao", sentence("quality.cramer_rao"))
        inequality = _Inequality(page, likelihood, fisher, parameters)
        inequality.conditions += finite
        bounds = {name: bound for name, target in targets.items() if (bound := inequality.bound(name, target))}
        _state(page, bounds, tuple(name for name in targets if name not in bounds), inequality.conditions)
        if problem.has_data and bounds:
            standard_errors(page, likelihood, estimates, fisher, bounds)


def _no_bound(page: Page, problem: Problem, names: Iterable[Name], why: Sentence) -> None:
    for name in names:
        for key in ("crlb", "standard_error")[: 1 + problem.has_data]:
            page.results[f"{key}.{name.text}"] = Result("none", reason=why)


def _state(page: Page, bounds: Mapping[Name, Formula], lost: tuple[Name, ...], conditions: Iterable[Relation]) -> None:
    if lost:
        page.say("quality.not_estimable", names=lost)
    page.section("result", sentence("page.result"))
    if bounds:
        estimators = [name.accented("tilde") for name in bounds]
        page.say("quality.bounds", estimators=tuple(estimators), names=tuple(bounds), conditions=tuple(conditions))
        variances = (t.Moment("Var", (estimator,)) for estimator in estimators)
        page.cite("cramer-rao", *(chain(left, ">=", right) for left, right in zip(variances, bounds.values())))
    if lost:
        page.say("quality.no_bound", names=lost)


@dataclass
class _Inverse:
    """A generalised inverse, which is None if it is too large for symbols. `flat` spans the null space."""

    matrix: Any
    flat: list[Any]
    determinants: list[Any]


def _inverted(matrix: Any, design: Design) -> _Inverse:
    """Block by block, each as its adjugate over its determinant. Sums of covariates are restated in the statistics."""
    held = {part: design.restated(part) for part in sympy.ordered(matrix.atoms(sympy.Sum))}
    matrix = matrix.xreplace(held)
    masks = {part: sympy.Dummy() for part in sympy.ordered(matrix.atoms(sympy.Sum, sympy.Integral))}
    masked, released = matrix.xreplace(masks), {mask: part for part, mask in masks.items()}
    found = _Inverse(sympy.zeros(*matrix.shape), [], [])
    for rows in masked.connected_components():
        if len(rows) > MAX_INVERTED or len(rows) > 1 and max(map(size, masked.extract(rows, rows))) > MAX_WRITTEN:
            return _Inverse(None, [], [])
        kept: list[int] = []
        dropped: list[int] = []
        for (
            row
        ) in rows:  # the matrix is positive semidefinite, so a row that makes a minor vanish depends on the others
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

    def __init__(self, page: Page, likelihood: Likelihood, fisher: Information, parameters: tuple[Name, ...]) -> None:
        self.page, self.likelihood, self.fisher, self.parameters = page, likelihood, fisher, parameters
        design = Design(page, likelihood)
        self.inverse = _inverted(fisher.matrix, design)
        self.conditions = [*fisher.conditions, *self._invertible()]
        page.assume(*self.conditions)
        matrix, self.several = self.inverse.matrix, len(parameters) > 1
        if self.inverse.flat:
            self._show_flat()
        elif self.several and matrix is not None and max(map(size, matrix)) <= MAX_WRITTEN:
            sums = ((part, design.restated(part)) for part in sympy.ordered(fisher.matrix.atoms(sympy.Sum)))
            restated = tuple(page.checked(equal(page.write(old), page.write(new))) for old, new in sums if old != new)
            page.say("quality.inverse", diagonal=matrix.is_diagonal(), restated=restated)
            page.show(equal(fisher.head**-1, page.write(sympy.ImmutableMatrix(matrix))))
        elif self.several:
            page.say("quality.inverse_unwritten")

    def _invertible(self) -> list[Relation]:
        """What the covariates must satisfy. In the parameters alone, a determinant vanishes on a thin set at most."""
        page = self.page
        if self.inverse.matrix is None or any(size(entry) > MAX_WRITTEN for entry in self.inverse.matrix):
            return [chain(t.call("det", self.fisher.head) if len(self.parameters) > 1 else self.fisher.head, ">", 0)]
        covariates = {name.text for name in self.likelihood.problem.named("covariate")}
        factors = (f for d in self.inverse.determinants for f in sympy.Mul.make_args(sympy.numer(d)))
        bases = dict.fromkeys(factor.as_base_exp()[0] for factor in factors)
        open_ = {
            base: sign(base, page.context) for base in bases if page.context.dependencies(page.write(base)) & covariates
        }
        return [
            chain(page.write(b), ">" if known.nonnegative else "!=", 0)
            for b, known in open_.items()
            if not known.nonzero
        ]

    def _show_flat(self) -> None:
        page = self.page
        page.say("quality.singular", several=len(self.inverse.flat) > 1)
        directions = (written(page, sympy.ImmutableMatrix(direction)) for direction in self.inverse.flat)
        page.show(
            *(equal(self.fisher.head * direction, t.ZERO_ARRAY if self.several else 0) for direction in directions)
        )

    def bound(self, name: Name, target: Formula) -> Formula | None:
        """None if no unbiased estimator has a finite variance."""
        page, head, inverse = self.page, self.fisher.head, self.inverse.matrix
        gradient = sympy.ImmutableMatrix([neat(page.sympy(target).diff(page.sympy(by))) for by in self.parameters])
        if any(neat(gradient.dot(direction)) != 0 for direction in self.inverse.flat):
            _no_bound(page, self.likelihood.problem, [name], sentence("quality.not_estimable", names=(name,)))
            return None
        expression = None if inverse is None else neat((gradient.T * inverse * gradient)[0])
        short = expression is not None and (size(expression) <= MAX_WRITTEN or self.inverse.flat)
        if name not in self.parameters:
            general = self._carried(name, target, gradient)
        elif self.inverse.flat:
            general = self._solved(name, gradient)
        elif self.several:
            general = t.Index(head**-1, (t.number(self.parameters.index(name) + 1),) * 2)
        else:
            page.say("quality.reciprocal")
            general = 1 / head
        formula = page.write(expression) if short else general
        if isinstance(general, t.Index):
            page.checked(equal(general, formula))
        else:
            page.show(equal(general, formula)) if short else page.given(general)
        key, closed = f"crlb.{name.text}", is_closed(self.fisher.matrix)
        record(page, self.likelihood, key, formula, expression, self.conditions, closed)
        return formula

    def _carried(self, name: Name, target: Formula, gradient: Any) -> Formula:
        """The bound for a function of the parameters."""
        page = self.page
        page.say("quality.derived", definition=equal(name, target), several=self.several)
        page.let(name, target)
        if not self.several:
            page.show(equal(Derivative(name, self.parameters), page.write(gradient[0])))
            page.say("quality.derived_bound", several=False, name=name)
            return Derivative(name, self.parameters) ** 2 / self.fisher.head
        vector = page.fresh("g", "h", "u", bold=True)
        partials = t.Array(tuple((Derivative(name, (by,), "partial"),) for by in self.parameters))
        page.define(vector, partials, page.write(gradient))
        if self.inverse.flat:
            return self._solved(name, gradient)
        page.say("quality.derived_bound", several=True, name=name)
        return t.Transpose(vector) * self.fisher.head**-1 * vector

    def _solved(self, name: Name, gradient: Any) -> Formula:
        """With no inverse, any solution of I v = g does the work of I⁻¹ g."""
        page = self.page
        solution = page.write(sympy.ImmutableMatrix(self.inverse.matrix * gradient).applyfunc(neat))
        page.say("quality.estimable", name=name)
        page.show(equal(self.fisher.head * solution, page.write(gradient)))
        page.say("quality.solved_bound")
        return t.Transpose(page.write(gradient)) * solution
