"""Maximum likelihood for a model with classes, as a few ordinary problems."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from ...derivation import Result, sentence
from ...formula.context import POSITIVE, Context, Range, Variable, integers
from ...formula.tree import Fold, Formula, Name, add, call, equal, free_names, number
from ...formula.values import Column, Matrix, Value, exact, plain
from ...model.problem import Problem, Sample
from ..page import Page, Undecided
from .labels import Classes, Label, of_class, parts, restated, written
from .stage import Stage, subproblem
from .table import show_estimates, summarise

MAX_JOINT = 6  # classes, when they have to be fitted all at once

Values = dict[str, Value]


def fit(page: Page, classes: Classes) -> Values:
    """The known values and the estimates, those of a class under names such as θ_1."""
    problem = classes.problem
    sequences = {name.text for name in (classes.name, *classes.sequences, *classes.per_class)}
    values = {text: value for text, value in problem.values.items() if text not in sequences}
    for label in classes.labels:
        given = classes.values(label, label)
        values |= {text: given[text] for name in classes.per_class if (text := of_class(name, label).text) in given}
    if not problem.parameters:
        return values
    groups = list(_groups(problem))
    _split(page, classes, len(groups) > 1)
    for samples, names in groups:
        own = [name for name in names if name in classes.per_class]
        shared = [name for name in names if name not in own]
        if own and not _by_class(page, classes, samples, own, shared, values):
            _jointly(page, classes, samples, own, shared, values)
        elif shared:
            _shared(page, classes, samples, shared, values)
    summarise(page, classes, values)
    return values


def _groups(problem: Problem) -> Iterator[tuple[list[Sample], list[Name]]]:
    """Samples that no parameter and no constraint ties to the others."""
    parameters = {name.text for name in problem.parameters}
    ties = [free_names(parts(sample.distribution)) & parameters for sample in problem.samples]
    groups: list[frozenset[str]] = []
    for tie in filter(None, (*ties, *(free_names(constraint) & parameters for constraint in problem.constraints))):
        groups = [group for group in groups if not group & tie] + [tie.union(*(g for g in groups if g & tie))]
    for group in sorted(groups, key=lambda group: next(k for k, tie in enumerate(ties) if tie & group)):
        samples = [sample for sample, tie in zip(problem.samples, ties) if tie & group]
        yield samples, [name for name in problem.parameters if name.text in group]


def _split(page: Page, classes: Classes, several: bool) -> None:
    problem, n, k = classes.problem, classes.index, classes.k
    terms = (call("log", sample.distribution.density) for sample in problem.samples if sample.distribution.density)
    page.results["log_likelihood"] = Result("closed", Fold("sum", add(*terms), n, number(1), classes.size))
    page.section("likelihood", sentence("classes.split"))
    page.say("classes.independent", label=classes.label, random=classes.sample is not None, several=several)
    if not any(name in problem.parameters for name in classes.per_class):
        return
    p, variates = page.fresh("p", "f", "q"), [x for sample in classes.features for x in sample.distribution.variates]
    shared = [name for name in problem.parameters if name not in classes.per_class and _in_features(classes, name)]

    def total(label: Formula, where: bool) -> Formula:
        term = call("log", p(*variates, given=[*(name[label] for name in classes.per_class), *shared]))
        return Fold("sum", term, n, number(1), classes.size, equal(classes.label, label) if where else None)

    # The identity holds for any density, so it is judged for an arbitrary one.
    labels = Range(values=tuple(map(number, classes.labels))) if classes.labels else integers(1, classes.count)
    general = Context().declare(
        *(problem.variables[text] for text in sorted(free_names(classes.count) | {classes.size.text})),
        Variable(p, POSITIVE, structure="function"),
        Variable(classes.name, labels, length=(classes.size,)),
        *(Variable(name, length=(None,)) for name in (*classes.sequences, *classes.per_class)),
    )
    page.say("classes.group")
    with page.scope(general):
        page.show(equal(total(classes.label, False), classes.total(lambda label: total(written(label), True), k)))
    own = tuple(of_class(name, k) for name in classes.per_class if name in problem.parameters)
    data = tuple(of_class(name, k)[n] for name in classes.sequences)
    page.say("classes.one_class", own=own, k=k, size=of_class(classes.size, k), data=data, index=n)


def _in_features(classes: Classes, name: Name) -> bool:
    return any(name.text in free_names(parts(sample.distribution)) for sample in classes.features)


def _within(
    classes: Classes, samples: Iterable[Sample], unknown: Iterable[Name], labels: Sequence[Label], values: Values
) -> Problem:
    """One sample for each of these classes."""
    changes = [classes.changes(label) for label in labels]
    separate = [
        replace(
            sample,
            names=tuple(of_class(name, label) for name in sample.names),
            distribution=restated(sample.distribution, change),
            size=of_class(sample.size, label),
        )
        for label, change in zip(labels, changes)
        for sample in samples
    ]
    variables = {text: variable for label in labels for text, variable in classes.variables(label).items()}
    variables[classes.k.text] = Variable(classes.k, classes.problem.variables[classes.name.text].range)
    return subproblem(classes.problem, separate, unknown, variables, values, changes)


def _by_class(
    page: Page, classes: Classes, samples: list[Sample], own: list[Name], shared: list[Name], values: Values
) -> bool:
    """Fits class k once for all. False, with nothing written, if its estimates depend on a shared parameter."""
    k, problem = classes.k, classes.problem
    unknown = [of_class(name, k) for name in own]
    if any(
        isinstance(node, type(classes.label)) and node.base in own and node.indices != (classes.label,)
        for c in problem.constraints
        for node in c.walk()
    ):
        raise Undecided(sentence("classes.tied"))
    known = {text: value for text, value in values.items() if text in problem.values and text != classes.size.text}
    general = Stage.derive(_within(classes, samples, unknown, [k], known), page)
    results = [general.result(name) for name in unknown]
    formulas = [f for result in results for f in (result.formula, *result.conditions) if f]
    depends = {text for formula in formulas for text in general.page.context.dependencies(formula)}
    if shared and (
        depends & {name.text for name in shared} or any(r.status != "closed" or r.maximum != "global" for r in results)
    ):
        return False
    if shared:
        page.say("classes.hold_shared", shared=tuple(shared))
    fitted = {
        label: _of_class(page, classes, general, samples, unknown, known | classes.values(label, k))
        for label in classes.rows or ()
    }
    general.write(page, sentence("classes.of_class", k=k, names=tuple(unknown)))
    for name, generic, result in zip(own, unknown, results):
        if score := general.page.results.get(f"score.{generic.text}"):
            page.results[f"score.{name.text}"] = replace(score, expression=None)
        _collect(page, name, result, {label: found[generic] for label, found in fitted.items()}, values)
    if fitted:
        show_estimates(page, classes, general, own, known, values)
    return True


def _of_class(
    page: Page, classes: Classes, general: Stage, samples: list[Sample], unknown: list[Name], values: Values
) -> dict[Name, Result]:
    """By the general formulas where they apply to this class's data, and otherwise by a derivation of its own."""
    if values[of_class(classes.size, classes.k).text] == 0:
        return dict.fromkeys(unknown, Result("not unique", reason=sentence("classes.empty")))
    found = {name: general.estimate(name, values) for name in unknown}
    if all(value is not None for value in found.values()):
        return {name: replace(general.result(name), value=value) for name, value in found.items()}
    stage = Stage.derive(_within(classes, samples, unknown, [classes.k], values), page)
    return {name: replace(stage.result(name), value=stage.value(name)) for name in unknown}


def _collect(page: Page, name: Name, general: Result, found: dict[Fraction, Result], values: Values) -> None:
    """One result for all classes: a list in label order, or the first failure."""
    solved = {label: result for label, result in found.items() if result.status in ("closed", "numeric")}
    values |= {of_class(name, label).text: result.value for label, result in solved.items() if result.value is not None}
    result = replace(general, expression=None)
    if failed := [label for label in found if label not in solved]:
        first = found[failed[0]]
        result = Result(first.status, reason=sentence("classes.in_class", label=number(failed[0]), reason=first.reason))
    elif found:
        weakest = max(
            found.values(),
            key=lambda r: (r.status == "numeric", ["global", "local", "unproved", None].index(r.maximum)),
        )
        listed = [result.value for result in found.values()]
        value = None if any(item is None for item in listed) else plain(listed)
        result = replace(
            result if general.status == weakest.status else weakest,
            expression=None,
            value=value,
            maximum=weakest.maximum,
            reason=None,
        )
    page.results[f"mle.{name.text}"] = result


def _shared(page: Page, classes: Classes, samples: list[Sample], shared: list[Name], values: Values) -> None:
    """With each class's own values put in, these are known numbers that vary with n: covariates."""
    problem, changes, variables, data = classes.problem, {}, {}, dict(classes.problem.values)
    used = free_names(parts(samples[0].distribution)).union(*(free_names(parts(s.distribution)) for s in samples))
    definitions = []
    for name in (name for name in classes.per_class if name.text in used):
        old = problem.variables[name.text]
        covariate = page.fresh("m", "a", "b", "r", "s", bold=name.bold)
        page.declare(Variable(covariate))
        changes[name[classes.label]] = covariate[classes.index]
        variables[covariate.text] = replace(old, name=covariate, role="covariate", length=(classes.size,))
        source = name.accented("hat") if name in problem.parameters else name
        definitions.append(equal(covariate[classes.index], source[classes.label]))
        if classes.rows is not None:
            found = {label: values.get(of_class(name, label).text) for label, rows in classes.rows.items() if rows}
            if any(value is None for value in found.values()):
                raise Undecided(sentence("classes.needs_own", shared=tuple(shared)))
            data[covariate.text] = _by_row(found, problem.values[classes.name.text])
    changed = [replace(sample, distribution=restated(sample.distribution, changes)) for sample in samples]
    stage = Stage.derive(subproblem(problem, changed, shared, variables, data, [changes]), page)
    is_label = classes.sample in samples and not definitions
    heading = sentence("classes.of_labels" if is_label else "classes.of_shared", names=tuple(shared))
    introduction = sentence(
        "classes.profile",
        shared=tuple(shared),
        fitted=any(n in problem.parameters for n in classes.per_class),
        definitions=tuple(definitions),
    )
    stage.write(page, heading, introduction if definitions else None)
    _adopt(page, stage, [*shared, *stage.problem.derived], values, own_names=not definitions)


def _by_row(found: dict[Fraction, Value], labels: Column) -> Value:
    if any(isinstance(value, Matrix) for value in found.values()):
        return tuple(found[label] for label in labels)
    column = Column.of(map(exact, found.values()))
    numerators = {label * labels.denominator: numerator for label, numerator in zip(found, column.numerators)}
    return Column([numerators[label] for label in labels.numerators], column.denominator)


def _adopt(page: Page, stage: Stage, names: list[Name], values: Values, own_names: bool) -> None:
    """A SymPy form is kept only if it is in the model's own names."""
    for name in names:
        for key in (f"mle.{name.text}", f"score.{name.text}"):
            if result := stage.page.results.get(key):
                page.results[key] = result if own_names else replace(result, expression=None)
        if (value := stage.value(name)) is not None:
            values[name.text] = value


def _jointly(
    page: Page, classes: Classes, samples: list[Sample], own: list[Name], shared: list[Name], values: Values
) -> None:
    """The classes as separate samples that have some parameters in common."""
    labels = [label for label in classes.labels if classes.rows is None or classes.rows[label]]
    if not 0 < len(labels) <= MAX_JOINT:
        raise Undecided(sentence("classes.too_many", limit=MAX_JOINT))
    data = values | {text: value for label in labels for text, value in classes.values(label, label).items()}
    unknown = [*(of_class(name, label) for name in own for label in labels), *shared]
    stage = Stage.derive(_within(classes, samples, unknown, labels, data), page)
    page.say("classes.jointly", shared=tuple(shared))
    stage.write(page, sentence("classes.of_all"))
    _adopt(page, stage, shared, values, own_names=False)
    for name in own:
        found = dict.fromkeys(classes.labels, Result("not unique", reason=sentence("classes.empty")))
        found |= {label: replace(stage.result(n := of_class(name, label)), value=stage.value(n)) for label in labels}
        _collect(page, name, found[labels[0]], found, values)
