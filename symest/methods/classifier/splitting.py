"""The log-likelihood of a model with classes falls into parts that can be maximised separately."""

from __future__ import annotations

from collections.abc import Iterator

from ...derivation import Result, sentence
from ...formula.context import POSITIVE, Context, Range, Variable, integers
from ...formula.tree import Fold, Formula, Name, add, call, equal, free_names, number
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from .labels import Classes, parts, written


def groups(problem: Problem) -> Iterator[tuple[list[Sample], list[Name]]]:
    """Samples that no parameter and no constraint ties to the others, with their parameters."""
    parameters = {name.text for name in problem.parameters}
    ties = [free_names(parts(sample.distribution)) & parameters for sample in problem.samples]
    found: list[frozenset[str]] = []
    for tie in filter(None, (*ties, *(free_names(constraint) & parameters for constraint in problem.constraints))):
        found = [group for group in found if not group & tie] + [tie.union(*(g for g in found if g & tie))]
    for group in sorted(found, key=lambda group: next(k for k, tie in enumerate(ties) if tie & group)):
        samples = [sample for sample, tie in zip(problem.samples, ties) if tie & group]
        yield samples, [name for name in problem.parameters if name.text in group]


def split_likelihood(page: Page, classes: Classes, several: bool) -> None:
    problem, n = classes.problem, classes.index
    terms = (call("log", sample.distribution.density) for sample in problem.samples if sample.distribution.density)
    page.results["log_likelihood"] = Result("closed", Fold("sum", add(*terms), n, number(1), classes.size))
    if not any(name in problem.parameters for name in classes.per_class):
        return
    variates = [x for sample in classes.features for x in sample.distribution.variates]
    used = {text for sample in classes.features for text in free_names(parts(sample.distribution))}
    shared = [name for name in problem.parameters if name not in classes.per_class and name.text in used]

    def total(label: Formula, where: bool) -> Formula:
        term = call("log", classes.density(*variates, given=[*(name[label] for name in classes.per_class), *shared]))
        return Fold("sum", term, n, number(1), classes.size, equal(classes.label, label) if where else None)

    page.section("splitting", sentence("classes.split"))
    page.say("classes.independent", label=classes.label, random=classes.sample is not None, several=several)
    page.say("classes.group", random=classes.sample is not None)
    with page.scope(_any_density(classes)):
        grouped = classes.total(lambda label: total(written(label), True), classes.k)
        page.show(equal(total(classes.label, False), grouped))


def _any_density(classes: Classes) -> Context:
    """Grouping the terms is right for any density, so it is judged for an arbitrary one."""
    labels = Range(values=tuple(map(number, classes.labels))) if classes.labels else integers(1, classes.count)
    return Context().declare(
        *(classes.problem.variables[text] for text in sorted(free_names(classes.count) | {classes.size.text})),
        Variable(classes.density, POSITIVE, structure="function"),
        Variable(classes.name, labels, length=(classes.size,)),
        *(Variable(name, length=(None,)) for name in (*classes.sequences, *classes.per_class)),
    )
