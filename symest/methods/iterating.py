"""What EM and mean field share once there are data: where to start, and how to tell of a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..derivation import Plot, Sentence, Series, sentence
from ..formula import tree as t
from ..formula.context import Context, Variable, integers
from ..formula.evaluate import evaluate
from ..formula.numerals import rounded
from ..formula.tree import Formula, Name
from ..formula.values import Matrix, Value
from ..kernel.facts import Fact, Undecided
from ..kernel.iterations import Iteration
from ..model.problem import Problem
from ..narrate.page import Page
from .study import Study

if TYPE_CHECKING:
    from ..numerics.floats import Floats
    from ..numerics.iteration import Run

MAX_SHOWN = 12  # numbers of one unknown, in a table
MAX_DRAWN = 60  # iterations


def can_run(study: Study, formula: Formula, iterated: Iterable[Name]) -> bool:
    """Whether the data fix all that is not iterated. If they fix only some of it, says what is lacking."""
    page, problem = study.page, study.problem
    names = page.context.dependencies(formula) - {name.text for name in iterated}
    needed = (v for v in problem.variables.values() if v.role in ("observed", "covariate", "known", "size"))
    lacking = tuple(v.name for v in needed if v.name.text not in problem.values and (v.name.text in names))
    if lacking and problem.has_data:
        page.say("iteration.lacking", names=lacking)
    return not lacking and problem.has_data


@contextmanager
def promising(page: Page, keys: Iterable[str]) -> Iterator[None]:
    """If the run cannot be made, its results say why."""
    try:
        yield
    except Undecided as error:
        for key in keys:
            page.undecided(key, error.reason)
        raise


def neutral(variable: Variable, context: Context) -> Floats:
    """A value well inside the range that favours no member or entry. `context` has the sizes."""
    import numpy as np

    from ..numerics.objective import ends

    sizes = [int(evaluate(size, context)) for size in (*filter(None, variable.length), *variable.shape)]
    if variable.structure in ("positive definite", "diagonal"):
        return np.ones(sizes) * np.eye(sizes[-1])
    low, high = ends(variable.range, context)
    inside = next(x for x in ((low + high) / 2, low + 1, high - 1, 0.0) if np.isfinite(x))
    return np.full(sizes, 1 / sizes[-1] if variable.structure == "simplex" else inside)


def shares_by_rank(problem: Problem, count: int) -> Floats:
    """For each observation, `count` shares that lean to its place among the sorted data. Components then differ."""
    import numpy as np

    from ..numerics.indexed import as_floats

    data = as_floats(problem.values[problem.named("observed")[0].text])
    rows = data.reshape(len(data), -1)
    ranks = np.argsort(np.argsort(rows[:, rows.var(axis=0).argmax()], kind="stable"))
    return np.eye(count)[ranks * count // len(rows)] * 0.99 + 0.01 / count


def valued(value: Any, digits: int = 4) -> Formula | None:
    """Floats as a result holds them, rounded for the page. None if there are too many to show."""
    import numpy as np

    def exact(item: Any) -> Value:
        if np.ndim(item) == 2 and len(item) == len(item[0]) and np.allclose(item, np.transpose(item)):
            return Matrix.of(map(Fraction, row) for row in item)
        return tuple(map(exact, item)) if np.ndim(item) else Fraction(str(float(item)))  # 0.6, as typed

    return rounded(exact(np.asarray(value).tolist()), digits) if np.size(value) <= MAX_SHOWN else None


def tell_run(page: Page, iteration: Fact[Iteration], objective: Formula, shown: Mapping[Name, str]) -> Sentence | None:
    """A table and a figure of the climb. `shown` has the iterated name for each heading. Says why it has no limit."""
    import numpy as np

    run = iteration.claim.run
    small = {
        name: text for name, text in shown.items() if np.ndim(first := run.points[0][text]) < 2 and np.size(first) < 5
    }
    rows = [
        [t.number(k), *(valued(point[text]) for text in small.values()), valued(run.heights[k], 6)]
        for k, point in run.points.items()
    ]
    page.table([sentence("iteration.round"), *small, objective], rows)
    if run.rounds > 1:
        climb = tuple(enumerate(run.heights[: MAX_DRAWN + 1]))
        axis, series = (Name("i"),), (Series(objective, climb),)
        page.plots.append(Plot("climb", axis, (integers(0),), (), (), Context(), series=series))
    if run.outcome == "settled":
        page.say("iteration.settled", objective=objective, rounds=run.rounds)
        return None
    if run.outcome == "unsettled":
        reason = sentence("iteration.unsettled", objective=objective, rounds=run.rounds)
    else:
        reason = sentence(f"iteration.{run.outcome}", round=run.rounds + 1, culprit=_culprit(page, run, shown))
    page.say(reason.key, **reason.slots)
    return reason


def _culprit(page: Page, run: Run, shown: Mapping[Name, str]) -> Formula | None:
    """The positive unknown, or member of one, that has no value any more or whose size has changed most."""
    import numpy as np

    changes: list[tuple[float, Formula]] = []
    for name, text in shown.items():
        variable = page.context.variables[name.text]
        if not run.broken or variable.structure == "simplex":
            continue
        first, last = run.points[0][text], run.broken[text]
        for place in np.ndindex(first.shape[: len(variable.length)]):
            before, after = (np.linalg.det(x[place]) if x[place].ndim == 2 else x[place].sum() for x in (first, last))
            is_size = variable.structure == "positive definite" or variable.range.low == t.number(0)
            with np.errstate(all="ignore"):
                change = (
                    np.nan_to_num(abs(np.log(abs(after / before))), nan=np.inf) if is_size or np.isnan(after) else 0
                )
            changes.append((change, name[tuple(k + 1 for k in place)] if place else name))
    return max(changes, key=lambda pair: pair[0])[1] if changes else None
