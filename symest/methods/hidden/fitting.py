"""EM on the data: where it starts, where it settles, and the mixture that it fits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...derivation import Curve, Plot, Sentence, sentence
from ...formula import tree as t
from ...formula.evaluate import evaluate
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.completion import renamed
from ...kernel.facts import Fact
from ...kernel.hidden import components
from ...kernel.iterations import Iteration, Rounds, Scheme, after_rounds, as_values, iterated
from ..iterating import neutral, shares_by_rank, tell_run, valued
from ..study import Study
from .e_step import EStep
from .likelihood import MarginalModel

if TYPE_CHECKING:
    from ...numerics.iteration import Point

MAX_DRAWN = 2000  # observations in a histogram


@frozen
class Fit:
    """Each parameter was iterated under its `current` name. `stopped` says why there is no limit."""

    iteration: Fact[Iteration]
    current: dict[Name, Name]
    stopped: Sentence | None


def fit(
    study: Study, model: MarginalModel, scheme: Fact[Scheme], current: dict[Name, Name], steps: Sequence[EStep]
) -> Fit:
    page, problem = study.page, study.problem
    page.section("iterations", sentence("iteration.heading"))
    if chosen := tuple(name for name in current if name.text not in problem.starts):
        page.say("em.own_start", names=chosen)
    iteration = iterated(page.context, scheme, problem, _start(study, scheme.claim, current, steps))
    stopped = tell_run(page, iteration, model.head, {name: old.text for name, old in current.items()})
    limits = []
    for name, old in current.items():
        if iteration.claim.run.rounds:
            study.report(after_rounds(page.context, iteration, f"em_step.{name.text}", old, 1))
        elif stopped:
            page.undecided(f"em_step.{name.text}", stopped)
        if stopped:
            page.undecided(f"em_limit.{name.text}", stopped)
        elif shown := valued(
            study.report(after_rounds(page.context, iteration, f"em_limit.{name.text}", old, None)).value
        ):
            limits.append(t.chain(name, "approx", shown))
    page.section("result", sentence("page.result"))
    if stopped:
        page.say(stopped.key, **stopped.slots)
        page.warnings.append(stopped)
    else:
        page.say("em.settles", rounds=iteration.claim.run.rounds, values=tuple(limits))
        _draw(study, model, iteration.claim, current)
    return Fit(iteration, current, stopped)


def _start(study: Study, scheme: Scheme, current: dict[Name, Name], steps: Sequence[EStep]) -> Point:
    """What `start` leaves open comes from one M step, with the data shared among the components in their order."""
    import numpy as np

    from ...numerics.indexed import as_floats

    problem, context = study.problem, study.page.context.fix(study.problem.values)
    start = {old.text: neutral(context.variables[old.text], context) for old in current.values()}
    given = {old.text: as_floats(problem.starts[x.text]) for x, old in current.items() if x.text in problem.starts}
    given = {text: value.reshape(start[text].shape) for text, value in given.items()}
    if len(given) == len(start):
        return given
    rounds, labels = Rounds(scheme, context), [step for step in steps if step.law.claim.law.family == "pmf"]
    rounds.numbers.set(start | given)
    for step in (step for step in labels if len(step.law.claim.spans) == 1):
        values = step.means[0].claim.values(context)
        count = int(evaluate(values[0].count, context)) if values else max(len(step.means), 2)
        shares = shares_by_rank(problem, count)
        names = (getattr(each.claim.formula, "base", each.claim.formula).text for each in step.means)  # type: ignore[union-attr]
        rounds.numbers.set(
            dict(
                zip(
                    names,
                    [shares]
                    if values
                    else shares.T[::-1]
                    if step.means[0].claim.body == step.law.claim.variate
                    else shares.T,
                )
            )
        )
    return start | {text: value for text, value in rounds.advance().items() if np.isfinite(value).all()} | given


def _draw(study: Study, model: MarginalModel, iteration: Iteration, current: dict[Name, Name]) -> None:
    """The weighted components and their sum, over the data; for one number without covariates."""
    import numpy as np

    from ...numerics.indexed import as_floats

    problem, found = study.problem, components(model.likelihood.claim.formula)
    observed = problem.named("observed", "covariate")
    if not found or len(observed) > 1 or (data := as_floats(problem.values[observed[0].text])).ndim > 1:
        return
    rows, x = found[0], Name(observed[0].text)
    inside = rows.body.children()[0]
    if isinstance(inside, t.Fold):
        first, last = (int(evaluate(end, iteration.context)) for end in (inside.low, inside.high))
        weights: list[Formula] = [
            t.substitute(inside.body, {inside.variable: t.number(k)}) for k in range(first, last + 1)
        ]
    else:
        weights = found[1]
    weights = [renamed(t.substitute(weight, {x[rows.variable]: x}), current) for weight in weights]
    curves = [Curve(sentence("em.component", number=k), weight) for k, weight in enumerate(weights, 1)]
    variable = problem.variables[x.text]
    context = iteration.context.fix(as_values(iteration.run.points[iteration.run.rounds], iteration.context))
    cloud = tuple((value,) for value in np.sort(data)[:: 1 + len(data) // MAX_DRAWN].tolist())
    study.page.plots.append(
        Plot(
            "mixture",
            (x,),
            (variable.range,),
            (*curves, Curve(sentence("em.mixture"), t.add(*weights))),
            (),
            context.declare(replace(variable, length=(), origin=())),
            ((sentence("em.data"), cloud),),
        )
    )
