"""A part of the model that is an ordinary estimation problem, derived on a page of its own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import dropwhile, takewhile

from ...derivation import Block, Paragraph, Result, Section, Sentence, Step, sentence
from ...formula.context import Variable
from ...formula.evaluate import Evaluator, evaluate
from ...formula.tree import Fold, Formula, Index, Listing, Name, Relation, free_names, substitute
from ...formula.values import Matrix, Undefined, Value
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from .labels import parts

MIN_STEPS = 2  # of a likelihood that has a section of its own
# Remarks on the distribution of a statistic, which hold only for covariates that are fixed in advance.
SAMPLING = ("likelihood.sufficient", "linear.almost_surely")


def subproblem(
    whole: Problem,
    samples: Iterable[Sample],
    unknown: Iterable[Name],
    variables: Mapping[str, Variable],
    values: Mapping[str, Value],
    changes: Iterable[Mapping[Formula, Formula]] = ({},),
    goals: tuple[str, ...] = ("mle",),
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
        goals=goals,
        classify={},
    )


@dataclass(frozen=True)
class Stage:
    """It is `profiled` if its covariates are estimates, made from the same observations."""

    problem: Problem
    page: Page
    profiled: bool = False

    @staticmethod
    def derive(problem: Problem, outer: Page, reserved: Iterable[Name] = ()) -> Stage:
        """The names that the outer page uses are not used again, nor are those in `reserved`."""
        from ..goals import dispatch

        taken = (*(variable.name for variable in outer.context.variables.values()), *reserved)
        others = (Variable(name, role="index") for name in taken if name.text not in problem.variables)
        page = Page(problem.context.declare(*others))
        with page.attempt():
            dispatch(page, problem)
        return Stage(problem, page)

    def result(self, name: Name, kind: str = "mle") -> Result:
        missing = Result("undecided", reason=self.page.stopped or sentence("classes.no_estimate"))
        return self.page.results.get(f"{kind}.{name.text}", missing)

    def abbreviations(self, formula: Formula) -> dict[Formula, Formula]:
        """The definitions on which the formula rests, each after the one that uses it."""
        context = self.page.context
        heads = (node for node in context.unfolded(formula) if isinstance(node, Name | Index))
        return {head: context.definitions[head] for head in heads if head in context.definitions}

    def estimate(self, name: Name, values: Mapping[str, Value]) -> Value | None:
        """The closed form at these values, exactly; None if there is none, or its conditions fail."""
        result, context = self.result(name), self.page.context.fix(values)
        if result.status != "closed" or result.formula is None:
            return None
        if any(isinstance(node, Fold) and node.operator == "median" for node in context.unfolded(result.formula)):
            return None  # it is one maximiser, which need not be the only one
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

    def write(self, page: Page, likelihood: Sentence, maximum: Sentence, introduction: Sentence | None = None) -> None:
        """As two sections with these headings. Its result is not yet the final one."""
        sections = self.sections()
        first = [block for section in takewhile(_is_likelihood, sections) for block in section.blocks]
        second = [block for section in dropwhile(_is_likelihood, sections) for block in section.blocks]
        opening = [Paragraph((introduction,))] if introduction else []
        if sum(isinstance(block, Step) for block in first) < MIN_STEPS:
            first, second, opening = [], [*opening, *first, *second], []
        page.include([Section("likelihood", likelihood, (*opening, *first)), Section("estimate", maximum, (*second,))])

    def hand_over(self, page: Page) -> None:
        """Its statistics keep their names, and its warnings stand."""
        heads = (head for head in self.page.context.definitions if isinstance(head, Name))
        page.declare(*(Variable(head) for head in heads if head.text not in page.context.variables))
        page.warnings += self.page.warnings
        page.use(*self.page.identities)

    def sections(self) -> list[Section]:
        sections = self.page.sections()
        if not self.profiled:
            return list(sections)
        return [replace(s, blocks=tuple(filter(None, map(_without_sampling, s.blocks)))) for s in sections]


def _is_likelihood(section: Section) -> bool:
    return section.part in ("model", "density", "likelihood", "statistics", "log-likelihood")


def _without_sampling(block: Block) -> Block | None:
    if isinstance(block, Step):
        return replace(block, reason=tuple(said for said in block.reason if said.key not in SAMPLING))
    if isinstance(block, Paragraph):
        kept = tuple(said for said in block.sentences if said.key not in SAMPLING)
        return Paragraph(kept) if kept else None
    return block
