"""A part of the model that is an ordinary estimation problem, derived on a page of its own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from ...derivation import Paragraph, Result, Section, Sentence
from ...formula.context import Variable
from ...formula.evaluate import Evaluator, evaluate
from ...formula.tree import Formula, Listing, Name, Relation, free_names, substitute
from ...formula.values import Matrix, Undefined, Value
from ...model.problem import Problem, Sample
from ..page import Page
from .labels import parts


def subproblem(
    whole: Problem,
    samples: Iterable[Sample],
    unknown: Iterable[Name],
    variables: Mapping[str, Variable],
    values: Mapping[str, Value],
    changes: Iterable[Mapping[Formula, Formula]] = ({},),
) -> Problem:
    """Any other parameter is held known, and any other sample's observations are covariates."""
    samples, sought = tuple(samples), {name.text for name in unknown}
    variables = {**whole.variables, **variables}
    own = {name.text for sample in samples for name in sample.names}
    used = own | free_names(Listing(tuple(f for s in samples for f in (parts(s.distribution), s.index, s.size))))
    for text in sorted(used & variables.keys()):
        variable = variables[text]
        ends = (variable.range.low, variable.range.high) if variable.role != "index" else ()
        used |= free_names(Listing(tuple(filter(None, (*variable.shape, *ends)))))

    def adapted(text: str, variable: Variable) -> Variable:
        if variable.role == "index" and len(samples) and len({s.size for s in samples}) == 1:
            return replace(variable, range=replace(variable.range, high=samples[0].size))
        role = {"parameter": "known", "observed": "covariate"}.get(variable.role, variable.role)
        return variable if text in own | sought else replace(variable, role=role)

    kept = {text: adapted(text, variable) for text, variable in variables.items() if text in used}
    restrictions = (substitute(constraint, change) for change in changes for constraint in whole.constraints)
    constraints = tuple(c for c in dict.fromkeys(restrictions) if isinstance(c, Relation) and free_names(c) <= used)
    derived = {
        name: body for name, body in whole.derived.items() if free_names(body) & sought and free_names(body) <= used
    }
    return replace(
        whole,
        variables=kept,
        samples=samples,
        constraints=constraints,
        derived=derived,
        values={text: value for text, value in values.items() if text in used},
        goals=("mle",),
        classify={},
    )


@dataclass(frozen=True)
class Stage:
    problem: Problem
    page: Page

    @staticmethod
    def derive(problem: Problem, outer: Page) -> Stage:
        """The letters that the outer page uses are not used again."""
        taken = (variable for text, variable in outer.context.variables.items() if text not in problem.variables)
        page = Page(problem.context.declare(*(Variable(variable.name, role="index") for variable in taken)))
        if any(sample.distribution.family == "Categorical" for sample in problem.samples):
            from ..categorical import categorical

            categorical(page, problem)
        elif any(variable.shape for variable in problem.variables.values()):
            from ..linear import linear_model

            linear_model(page, problem)
        else:
            from ..likelihood import likelihood
            from ..mle import maximum_likelihood

            maximum_likelihood(page, problem, likelihood(page, problem))
        return Stage(problem, page)

    def result(self, name: Name) -> Result:
        return self.page.results[f"mle.{name.text}"]

    def estimate(self, name: Name, values: Mapping[str, Value]) -> Value | None:
        """The closed form at these values, exactly; None if there is none, or its conditions fail."""
        result, context = self.result(name), self.page.context.fix(values)
        if result.status != "closed" or result.formula is None:
            return None
        try:
            if not all(Evaluator(context).holds(condition, {}) for condition in result.conditions):
                return None
            variable = self.problem.variables[name.text]
            if variable.structure != "simplex":
                return evaluate(result.formula, context)
            (k,) = (text for text in free_names(result.formula) if context.variables[text].role == "index")
            entries = range(1, int(evaluate(variable.shape[0], context)) + 1)
            return Matrix.vector(evaluate(result.formula, context, {k: entry}) for entry in entries)
        except Undefined:
            return None

    def value(self, name: Name) -> Value | None:
        """For the problem's own data; exact where a formula gives it."""
        if (found := self.result(name).value) is None:
            return None
        exact = self.estimate(name, self.problem.values)
        if exact is not None or not isinstance(found, list):
            return Fraction(found) if exact is None else exact
        return Matrix.of(map(Fraction, row if isinstance(row, list) else [row]) for row in found)

    def write(self, page: Page, heading: Sentence, introduction: Sentence | None = None) -> None:
        """As one section: its result is not yet the final one."""
        sections = self.page.sections()
        page.include(section for section in sections if section.part == "identities")
        steps = sorted((s for s in sections if s.part != "identities"), key=lambda section: section.part == "result")
        blocks = [Paragraph((introduction,))] if introduction else []
        page.include(
            [Section("estimate", heading, (*blocks, *(block for section in steps for block in section.blocks)))]
        )
        heads = (getattr(head, "function", getattr(head, "base", head)) for head in self.page.context.definitions)
        new = (head for head in heads if isinstance(head, Name) and head.text not in page.context.variables)
        page.declare(*map(Variable, new))
        page.warnings += self.page.warnings
