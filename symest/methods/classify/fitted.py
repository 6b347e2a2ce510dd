"""The distribution of a new observation under the fitted model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...formula.context import REALS, Context
from ...formula.evaluate import evaluate
from ...formula.tidy import tidy
from ...formula.tree import Formula, Index, Name, free_names, mul, number, substitute
from ...formula.values import Value
from ...kernel.densities import only_where
from ...model.problem import Distribution
from .labels import Classes, Label, hat, of_class, restated, written


def fitted(classes: Classes, distribution: Distribution, label: Label) -> Distribution:
    """That of a new observation in this class, with hats on the parameters."""
    problem = classes.problem
    changes: dict[Formula, Formula] = {name: hat(name) for name in problem.parameters}
    for name in classes.per_class:
        own = of_class(name, label)
        changes[name[classes.label]] = hat(own) if name in problem.parameters else own
    changes |= {name[classes.index]: name for name in classes.sequences}
    found = restated(distribution, changes | {classes.label: written(label)})
    match found.density:
        case Index(Name(text), indices):  # an entry of a probability vector, which is a number and so is not bold
            return replace(found, density=Index(Name(text), indices))
    return found


def observed(classes: Classes, label: Label) -> list[Distribution]:
    """The distributions of the new observation's features in this class."""
    return [fitted(classes, sample.distribution, label) for sample in classes.features]


def share(classes: Classes, label: Label) -> Formula:
    """The probability of the class before the features are seen."""
    assert classes.sample is not None
    distribution = fitted(classes, classes.sample.distribution, label)
    assert distribution.density is not None
    if not isinstance(label, Name) and distribution.table:
        return next(p for value, p in distribution.table if evaluate(value, Context()) == label)
    zero, one = number(0), number(1)
    return tidy(substitute(distribution.density, {one - zero: one, one - one: zero}))


def density(classes: Classes, label: Label) -> Formula:
    """Of the new observation, zero outside the support."""
    factors = []
    for distribution in observed(classes, label):
        factor = distribution.density
        assert factor is not None
        factors.append(only_where(factor, distribution.bounds(classes.problem.context), number(0)))
    return mul(*factors)


def context_of(classes: Classes, labels: Iterable[Label]) -> Context:
    """Any values of the estimates inside their ranges, and any new observation."""
    variables, letters = [], list(labels)
    for variable in classes.problem.variables.values():
        ends = (variable.range.low, variable.range.high)
        moves = any(name.text in free_names(end) for end in ends if end for name in classes.per_class)
        inner = replace(variable, length=(), range=variable.range.interior() if not moves else REALS)
        inner = replace(inner, origin=variable.origin[len(variable.length) :])
        names = [of_class(variable.name, c) for c in letters] if variable.name in classes.per_class else [variable.name]
        variables += [replace(inner, name=hat(name) if variable.role == "parameter" else name) for name in names]
    return Context().declare(*variables)


def estimates(classes: Classes) -> dict[str, Value]:
    """Under the names that `fitted` uses."""
    values = classes.values
    labels = {name: classes.labels if name in classes.per_class else [None] for name in classes.problem.parameters}
    names = [of_class(name, label) for name, each in labels.items() for label in each]
    return {**values, **{hat(name).text: values[name.text] for name in names if name.text in values}}
