"""Maximum likelihood for a model with classes, as a few ordinary problems."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ...derivation import Result, sentence
from ...formula.context import Variable
from ...formula.tree import Formula, Listing, Name, equal, free_names, number, substitute
from ...formula.values import Column, Matrix, Value, exact, plain
from ...kernel.facts import Undecided
from ...model.problem import Sample
from ...narrate.page import Page
from .labels import Classes, hat, of_class, parts, restated
from .splitting import groups, split_likelihood
from .stage import Stage, subproblem
from .table import show_estimates, summarise

MAX_JOINT = 6  # classes, when they have to be fitted all at once
SOLVED = ("closed", "numeric")
QUALITY = {"fisher": ("crlb", "standard_error"), "bias": ("bias", "mse")}

Values = dict[str, Value]


def fit(page: Page, classes: Classes) -> Values:
    """The known values and the estimates, those of a class under names such as θ_1."""
    problem, fitting = classes.problem, _Fitting(page, classes)
    if not problem.parameters:
        return fitting.values
    separate = list(groups(problem))
    split_likelihood(page, classes, len(separate) > 1)
    # The information is that of all parameters at once, and the class sizes are taken as given.
    assessed = (
        len(separate) == 1 and classes.sample not in separate[0][0] and not QUALITY.keys().isdisjoint(problem.goals)
    )
    for samples, names in separate:
        own = [name for name in names if name in classes.per_class]
        shared = [name for name in names if name not in own]
        if own and classes.sample in samples:
            raise Undecided(sentence("classes.mixed"))
        if assessed or own and not fitting.by_class(samples, own, shared):
            fitting.jointly(samples, own, shared, assessed)
        elif shared:
            fitting.shared(samples, shared)
    if not assessed:
        summarise(page, classes, fitting.values, fitting.abbreviations)
    return fitting.values


class _Fitting:
    """`abbreviations` has the definitions of the names in the estimates' formulas."""

    def __init__(self, page: Page, classes: Classes) -> None:
        self.page, self.classes, self.problem = page, classes, classes.problem
        self.stages: list[Stage] = []
        self.abbreviations: dict[Formula, Formula] = {}
        sequences = {name.text for name in (classes.name, *classes.sequences, *classes.per_class)}
        self.values = {text: value for text, value in self.problem.values.items() if text not in sequences}
        self.known = {text: value for text, value in self.values.items() if text != classes.size.text}
        for label in classes.labels:
            given = classes.values(label, label)
            self.values |= {t: given[t] for name in classes.per_class if (t := of_class(name, label).text) in given}

    def _keep(self, stage: Stage) -> None:
        self.stages.append(stage)
        stage.hand_over(self.page)

    def _within(
        self,
        samples: Iterable[Sample],
        unknown: Iterable[Name],
        labels: Sequence[Fraction | None],
        values: Values,
        goals: tuple[str, ...] = ("mle",),
    ) -> Stage:
        """With one sample for each of these classes."""
        classes = self.classes
        changes = [classes.changes(label) for label in labels]
        separate = [
            replace(
                sample,
                names=tuple(of_class(name, label) for name in sample.names),
                distribution=restated(sample.distribution, change),
                spans=(replace(sample.spans[0], last=of_class(sample.size, label), size=of_class(sample.size, label)),),
            )
            for label, change in zip(labels, changes)
            for sample in samples
        ]
        variables = {text: variable for label in labels for text, variable in classes.variables(label).items()}
        variables[classes.k.text] = Variable(classes.k, self.problem.variables[classes.name.text].range)
        problem = subproblem(self.problem, separate, unknown, variables, values, changes, goals)
        return Stage.derive(problem, self.page, reserved=[classes.k])

    def by_class(self, samples: list[Sample], own: list[Name], shared: list[Name]) -> bool:
        """Fits class k once for all. False, with nothing written, if its estimates depend on a shared parameter."""
        page, classes, k = self.page, self.classes, self.classes.k
        general = self._within(samples, own, [None], self.known)
        results = {name: general.result(name) for name in own}
        formulas = Listing(tuple(f for result in results.values() for f in (result.formula, *result.conditions) if f))
        tied = general.page.context.dependencies(formulas) & {name.text for name in shared}
        if shared and (tied or any(r.status != "closed" or r.maximum != "global" for r in results.values())):
            return False
        fitted = {label: self._of_class(general, samples, own, label) for label in classes.rows or ()}
        self._keep(general)
        data = tuple(name[classes.index] for sample in samples for name in sample.names)
        opening = sentence("classes.one_class", k=k, own=tuple(own), size=classes.size, data=data, shared=tuple(shared))
        estimating = sentence("classes.of_class", names=tuple(own))
        general.write(page, sentence("classes.class_likelihood"), estimating, opening)

        subscripts = self._subscripts(general)
        for name, result in results.items():
            if score := general.page.results.get(f"score.{name.text}"):
                page.results[f"score.{name.text}"] = _relabelled(score, subscripts)
            for head, body in general.abbreviations(result.formula or Listing(())).items():
                self.abbreviations[substitute(head, subscripts)] = substitute(body, subscripts)
            self._collect(name, _relabelled(result, subscripts), {c: found[name] for c, found in fitted.items()})
        closed = {
            n: substitute(r.formula, subscripts) for n, r in results.items() if r.status == "closed" and r.formula
        }
        if closed:
            page.say("classes.restore", k=k)
            page.given(*(equal(classes.estimator(name, formula), formula) for name, formula in closed.items()))
        if fitted:
            show_estimates(page, classes, general, own, self.known, self.values)
        return True

    def _subscripts(self, stage: Stage) -> dict[Formula, Formula]:
        """Gives the subscript k back to all that belongs to one class."""
        classes, context = self.classes, stage.page.context
        own = {classes.size, *classes.sequences, *classes.per_class}
        texts = {name.text for name in own}
        heads = (head for head in context.definitions if isinstance(head, Name))
        own |= {head for head in heads if context.dependencies(head) & texts}
        return {name: of_class(name, classes.k) for name in own}

    def _of_class(self, general: Stage, samples: list[Sample], own: list[Name], label: Fraction) -> dict[Name, Result]:
        """By the general formulas where they apply to this class's data, and otherwise by a derivation of its own."""
        values = self.known | self.classes.values(label, None)
        if values[self.classes.size.text] == 0:
            return dict.fromkeys(own, Result("not unique", reason=sentence("classes.empty")))
        found = {name: general.estimate(name, values) for name in own}
        if all(value is not None for value in found.values()):
            return {name: replace(general.result(name), value=value) for name, value in found.items()}
        stage = self._within(samples, own, [None], values)
        subscripts = self._subscripts(stage)
        return {name: replace(_relabelled(stage.result(name), subscripts), value=stage.value(name)) for name in own}

    def _collect(self, name: Name, general: Result, found: Mapping[Fraction, Result], kind: str = "mle") -> None:
        """One result for all classes: a list in label order, or the first failure."""
        solved = {label: result for label, result in found.items() if result.status in SOLVED}
        if kind == "mle":
            self.values |= {of_class(name, c).text: r.value for c, r in solved.items() if r.value is not None}
        if failed := [label for label in found if label not in solved]:
            first = min(failed, key=lambda label: found[label].status != "none")
            reason = sentence("classes.in_class", label=number(first), reason=found[first].reason)
            general = Result(found[first].status, reason=reason)
        elif found:
            strength = ["global", "local", "unproved", None]
            weakest = max(
                found.values(), key=lambda result: (result.status == "numeric", strength.index(result.maximum))
            )
            listed = [result.value for result in found.values()]
            value = None if None in listed else plain(listed) if kind == "mle" else listed
            general = general if general.status == weakest.status else weakest
            general = replace(general, expression=None, value=value, maximum=weakest.maximum, reason=None)
        self.page.results[f"{kind}.{name.text}"] = general

    def shared(self, samples: list[Sample], shared: list[Name]) -> None:
        """With each class's own values put in, these are known numbers that vary with n: covariates."""
        page, classes, problem = self.page, self.classes, self.problem
        used = free_names(Listing(tuple(parts(sample.distribution) for sample in samples)))
        per_class = [name for name in classes.per_class if name.text in used]
        changes: dict[Formula, Formula] = {}
        definitions: dict[Formula, Formula] = {}
        variables, data = {}, dict(problem.values)
        for name in per_class:
            covariate = page.fresh("m", "a", "b", "r", "s", bold=name.bold)
            page.declare(Variable(covariate))
            changes[name[classes.label]] = member = covariate[classes.index]
            definitions[member] = (hat(name) if name in problem.parameters else name)[classes.label]
            old = problem.variables[name.text]
            variables[covariate.text] = replace(old, name=covariate, role="covariate", length=(classes.size,))
            if classes.rows is not None:
                found = {c: self.values.get(of_class(name, c).text) for c, rows in classes.rows.items() if rows}
                if any(value is None for value in found.values()):
                    raise Undecided(sentence("classes.needs_own", shared=tuple(shared)))
                data[covariate.text] = _by_row(found, problem.values[classes.name.text])
        changed = [replace(sample, distribution=restated(sample.distribution, changes)) for sample in samples]
        profiled = any(name in problem.parameters for name in per_class)
        stage = Stage.derive(subproblem(problem, changed, shared, variables, data, [changes]), page)
        self._keep(stage := replace(stage, profiled=profiled))
        if classes.sample in samples and not per_class:
            stage.write(page, sentence("classes.label_likelihood"), sentence("classes.of_labels"))
        else:
            listed = tuple(equal(*definition) for definition in definitions.items())
            introduction = sentence("classes.profile", shared=tuple(shared), fitted=profiled, definitions=listed)
            likelihood, maximum = (
                sentence(f"classes.{key}", names=tuple(shared)) for key in ("shared_likelihood", "of_shared")
            )
            stage.write(page, likelihood, maximum, introduction if listed else None)
        self._adopt(stage, [*shared, *stage.problem.derived], ("mle", "score"), own_names=not per_class)
        self.abbreviations |= definitions

    def _adopt(self, stage: Stage, names: list[Name], kinds: Iterable[str], own_names: bool) -> None:
        """A SymPy form is kept only if it is in the model's own names."""
        for name in names:
            for kind in kinds:
                if result := stage.result(name) if kind == "mle" else stage.page.results.get(f"{kind}.{name.text}"):
                    self.page.results[f"{kind}.{name.text}"] = result if own_names else replace(result, expression=None)
            self.abbreviations |= stage.abbreviations(stage.result(name).formula or Listing(()))
            if (value := stage.value(name)) is not None:
                self.values[name.text] = value

    def jointly(self, samples: list[Sample], own: list[Name], shared: list[Name], assessed: bool) -> None:
        """The classes as separate samples that have some parameters in common."""
        page, classes = self.page, self.classes
        labels = [label for label in classes.labels if classes.rows is None or classes.rows[label]]
        if not 0 < len(labels) <= MAX_JOINT:
            raise Undecided(sentence("classes.too_many", limit=MAX_JOINT))
        data = self.values | {text: value for label in labels for text, value in classes.values(label, label).items()}
        unknown = [*(of_class(name, label) for name in own for label in labels), *shared]
        goals = tuple(goal for goal in QUALITY if assessed and goal in self.problem.goals)
        self._keep(stage := self._within(samples, unknown, labels, data, ("mle", *goals)))
        members = tuple(of_class(name, classes.k)[classes.index] for sample in samples for name in sample.names)
        page.say("classes.assessed" if assessed else "classes.tied", shared=tuple(shared))
        page.say("classes.jointly", k=classes.k, size=of_class(classes.size, classes.k), data=members)
        if assessed:
            page.include(stage.sections())
        else:
            stage.write(page, sentence("classes.joint_likelihood"), sentence("classes.of_all"))
        kinds = [kind for goal in goals for kind in QUALITY[goal] if kind != "standard_error" or self.problem.has_data]
        self._adopt(stage, shared, ("mle", "score", *kinds), own_names=False)
        if fisher := stage.page.results.get("fisher"):
            page.results["fisher"] = replace(fisher, expression=None)
        for name, kind in ((name, kind) for name in own for kind in ("mle", *kinds)):
            found = dict.fromkeys(classes.labels, Result("not unique", reason=sentence("classes.empty")))
            found |= {label: stage.result(of_class(name, label), kind) for label in labels}
            if kind == "mle":
                found |= {c: replace(found[c], value=stage.value(of_class(name, c))) for c in labels}
            formula = Listing(tuple(result.formula for result in found.values() if result.formula))
            self.abbreviations |= stage.abbreviations(formula)
            conditions = tuple(dict.fromkeys(c for result in found.values() for c in result.conditions))
            self._collect(name, replace(found[labels[0]], formula=formula, conditions=conditions), found, kind)


def _relabelled(result: Result, subscripts: Mapping[Formula, Formula]) -> Result:
    conditions = tuple(substitute(condition, subscripts) for condition in result.conditions)
    formula = result.formula and substitute(result.formula, subscripts)
    return replace(result, formula=formula, conditions=conditions, expression=None)


def _by_row(found: dict[Fraction, Value], labels: Column) -> Value:
    if any(isinstance(value, Matrix) for value in found.values()):
        return tuple(found[label] for label in labels)
    column = Column.of(map(exact, found.values()))
    numerators = {int(label * labels.denominator): numerator for label, numerator in zip(found, column.numerators)}
    return Column([numerators[label] for label in labels.numerators], column.denominator)
