"""Which names are unknown and which are known, with their ranges and shapes."""

from __future__ import annotations

from collections.abc import Iterable

from ...derivation import sentence
from ...formula.context import POSITIVE, Variable
from ...formula.matrices import is_positive_definite
from ...formula.tree import Formula, Index, Name, Relation, free_names
from ...formula.values import Matrix, is_scalar
from ...model.problem import Problem
from ...narrate.page import Page
from ...narrate.ranges import range_relation
from .data import equation


def state_parameters(page: Page, problem: Problem) -> None:
    parameters = _having(problem, "parameter")
    inferred = [variable for variable in parameters if variable.name.text in problem.inferred]
    if parameters:
        limits = _limits([variable for variable in parameters if variable not in inferred], problem)
        page.say("opening.parameters", names=problem.parameters, limits=(*limits, *_ties(problem, True)))
    if inferred:
        names, discrete = tuple(v.name for v in inferred), any(s.distribution.discrete for s in problem.samples)
        page.say("opening.inferred", names=names, limits=_limits(inferred, problem), discrete=discrete)
    if several := tuple(variable.name for variable in _having(problem, "parameter", "known") if variable.length):
        grouped = any(len(sample.spans) > 1 for sample in problem.samples)
        chained = any(sample.lag and sample.distribution.family == "Categorical" for sample in problem.samples)
        page.say(f"opening.per_{'group' if grouped else 'state' if chained else 'class'}", names=several)


def state_known(page: Page, problem: Problem) -> None:
    chosen = [name for estimator in problem.estimators for name in estimator.constants]
    known = [variable for variable in _having(problem, "known") if variable.name not in chosen]
    if known:
        values = [problem.values.get(variable.name.text) for variable in known]
        names = (equation(v.name, value) if is_scalar(value) else v.name for v, value in zip(known, values))
        symbolic = [variable for variable, value in zip(known, values) if value is None]
        page.say("opening.known", names=tuple(names), limits=_limits(symbolic, problem))
    if limits := (*_limits(_having(problem, "covariate"), problem), *_ties(problem, False)):
        page.say("opening.constraints", limits=limits)


def state_shapes(page: Page, problem: Problem) -> None:
    """Names of one shape share a clause."""
    groups: dict[tuple[str, tuple[Formula, ...]], list[Formula]] = {}
    for role in ("parameter", "known", "covariate"):
        for variable in _having(problem, role):
            if kind := _kind(variable, problem):
                groups.setdefault((kind, variable.shape), []).append(_subject(variable, problem))
    clauses = [
        sentence(f"opening.{kind}", names=tuple(names), **dict(zip(("rows", "columns"), shape)))
        for (kind, shape), names in groups.items()
    ]
    if clauses:
        page.say("opening.shapes", shapes=tuple(clauses))


def _having(problem: Problem, *roles: str) -> list[Variable]:
    return [variable for variable in problem.variables.values() if variable.role in roles]


def _ties(problem: Problem, on_parameters: bool) -> list[Relation]:
    """The constraints that hold parameters alone, or else the others."""
    parameters = {name.text for name in problem.parameters}
    return [tie for tie in problem.constraints if (free_names(tie) <= parameters) == on_parameters]


def _subject(variable: Variable, problem: Problem) -> Formula:
    """A covariate is spoken of by a typical member."""
    for sample in problem.samples:
        nodes = sample.distribution.density.walk() if sample.distribution.density and variable.length else ()
        for node in nodes:
            if isinstance(node, Index) and node.base == variable.name:
                indices = node.indices[: len(variable.length)]
                if all(isinstance(index, Name) for index in indices):
                    return Index(variable.name, indices)
    return variable.name[_class_index(problem)] if variable.length and variable.shape else variable.name


def _class_index(problem: Problem) -> Name:
    return Name(next((text for text in "kjlc" if text not in problem.variables), "k_1"))


def _limits(variables: Iterable[Variable], problem: Problem) -> tuple[Formula, ...]:
    relations = (range_relation(v.range, _subject(v, problem)) for v in variables if not v.shape)
    return tuple(filter(None, relations))


def _kind(variable: Variable, problem: Problem) -> str:
    if variable.structure in ("function", "simplex"):
        return variable.structure
    value = problem.values.get(variable.name.text)
    if variable.structure == "positive definite" and isinstance(value, Matrix) and not is_positive_definite(value):
        return "matrix"
    if len(variable.shape) == 2:
        return "definite" if variable.structure == "positive definite" else "matrix"
    return "" if not variable.shape else "positive_vector" if variable.range == POSITIVE else "vector"
