"""What else might be true of the worlds in which a step is meant: stated on the page, or left unsaid."""

from __future__ import annotations

from collections.abc import Iterator

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..costs import Change
from ..meaning import densities, ranges
from ..meaning.definitions import is_head
from ..meaning.shapes import ONE
from ..meaning.unfolding import atoms
from ..names import contains, estimated, is_estimate, is_numeric, letters
from ..worlds.cast import Cast, Spread
from .trial import Trial

MAX_EQUATIONS = 3
_INDEX = Name("i'")


def worked_out(trial: Trial) -> Iterator[Trial]:
    """With its integrals and series given their true values, where the trial only compared them term by term."""
    if any(
        isinstance(n, t.Integral) or isinstance(n, t.Fold) and n.high == t.INFINITY
        for side in trial.sides
        for n in side.walk()
    ):
        yield supposing(trial, Change("worked"))


def supposing(trial: Trial, *changes: Change, spreads: tuple[Spread, ...] = ()) -> Trial:
    return Trial(trial.question, trial.unfolding, trial.effort, trial.supposed + changes, spreads or trial.spreads)


def suppositions(trial: Trial) -> Iterator[Trial]:
    cast, says = trial.cast, trial.question.scope.line.section.says

    def assumed(name: str, subject: Formula | None = None) -> Change:
        return Change(name, subject, stated=says(name))

    if trial.sense[0] in "<>":
        return
    equations = [Change("equation", relation) for relation in _constraints(trial)]
    sets: list[list[Change]] = [[equation] for equation in equations] + [equations] * (len(equations) > 1)
    calls = {node.function for node in cast.nodes if isinstance(node, t.Call)}
    if "matrix" in cast.typing.kinds.values():
        symmetric = [assumed("symmetric")]
        sets += [symmetric, *[symmetric + equations] * bool(equations), [Change("scalars")]]
        sets += [
            [assumed("orthogonal", t.Listing(names, "")), Change("symmetric", stated=True)]
            for names in _transposed(cast)
        ]
    if cast.has_arrays and (not cast.dimensions or any(isinstance(size, str) for size in cast.dimensions)):
        powers = [node.exponent for node in cast.nodes if isinstance(node, t.Pow)]
        known = [Name(text) for text, allowed in cast.counts.items() if allowed == ranges.SIZE]
        found = dict.fromkeys([*known, *letters(t.Listing((*powers, *trial.sides)))])
        counts = (n for n in found if not cast.shape(n.text, 0) and len(n.text) == 1)
        sets += [
            [Change("dimension", name)]
            for name in counts
            if calls & {"abs", "det", "tr", "rank"} or t.Fold in cast.kinds
        ][:3]
    elif calls & {"abs", "sign"}:
        sets.append([Change("positive")])
    if trial.outcome == "void" and not cast.has_arrays:
        sets += [[Change("small")], [Change("large")]]
    if "log" in calls and all(map(is_numeric, trial.sides)):
        sets += [[Change("base", t.number(base))] for base in (2, 10)]
    if t.Index in cast.kinds and t.Fold in cast.kinds:
        sets += [[assumed("total", total)] for total in _totals(cast.nodes)]
    if t.Index in cast.kinds and says("binary"):
        sets.append([Change("binary")])
    if cast.variates:
        sets += [[Change("factorised")], *[[Change("continuous")]] * cast.has_events]
    yield from (supposing(trial, *changes) for changes in sets)
    if cast.random:
        spreads = tuple(_spreads(trial))
        is_sample = any(isinstance(spread.head, t.Index) for spread in spreads)
        stated, apart = (
            [Change("moments")] * bool(spreads),
            Change("independent", stated=is_sample or says("independent")),
        )
        yield supposing(trial, Change("constants"))
        for changes in (stated, [*stated, apart], [*stated, apart, assumed("centred")]):
            yield from [supposing(trial, *changes, spreads=spreads)] if changes else []


def _constraints(trial: Trial) -> list[t.Relation]:
    """The equations above that tie together what the step depends on."""
    scope, involved = trial.question.scope, atoms(t.Listing(trial.sides))
    found, written = [], letters(t.Listing((trial.question.left, trial.question.right)))
    for equation in reversed(scope.page.equations[-30:] if not trial.question.premise else ()):
        if (
            equation.by
            and not any(map(is_estimate, written))
            and not trial.question.scope.line.members[2:]
            and is_head(trial.question.left)
        ):
            continue  # a first-order condition holds only at the estimate
        if any(
            is_estimate(name) and estimated(name) in written and estimated(name).text in atoms(equation.relation)
            for name in written
        ):
            continue  # beside its estimate, a parameter is free
        tied = atoms(equation.relation.map(trial.unfolding))
        is_used = any(meaning.source and meaning.source.line is equation.line for meaning in trial.unfolding.meanings)
        if (
            tied
            and tied <= involved
            and not (equation.tacit or equation.defines or is_used or contains(equation.relation, t.Integral))
        ):
            found.append(equation.relation)
    return list(dict.fromkeys(found))[:MAX_EQUATIONS]


def _transposed(cast: Cast) -> list[tuple[Name, ...]]:
    """The matrices that stand transposed: each alone, and all together."""
    found = (node.body for node in cast.nodes if isinstance(node, t.Transpose) and isinstance(node.body, Name))
    names = tuple(name for name in found if ONE not in (cast.shape(name.text, 0) or (ONE,)))[:3]
    return [(name,) for name in names] + [names] * (len(names) > 1)


def _totals(nodes: list[Formula]) -> list[t.Relation]:
    """That some weights, whose sum is written, sum to 1."""
    folds = (node for node in nodes if isinstance(node, t.Fold) and node.operator == "sum")
    return [t.chain(fold, "=", 1) for fold in folds if isinstance(fold.body, t.Index) and fold.high != t.INFINITY][:3]


def _spreads(trial: Trial) -> Iterator[Spread]:
    """The means and variances that the page gives: by a normal law, by a formula, or in words."""
    scope, random = trial.question.scope, trial.cast.random
    if any(isinstance(node, t.Moment) and node.given for node in trial.cast.nodes):
        return
    members = {
        node.base.text: len(node.indices)
        for node in trial.cast.nodes
        if isinstance(node, t.Index) and isinstance(node.base, Name)
    }
    for name in (name for name in letters(t.Listing(trial.sides)) if name.text in random | scope.symbols.random):
        head: Formula = name[_INDEX] if members.get(name.text) == 1 else name
        mean, variance = ((m := scope.stated(t.Moment(operator, (head,)))) and m.body for operator in ("E", "Var"))
        law = next(scope.laws(name, exactly=True), None)
        if (
            law
            and not law.given
            and densities.family(law.family) in ("Normal", "MultivariateNormal")
            and len(law.family.arguments) == 2
        ):
            head = (
                law.variate
                if type(law.variate) is type(head)
                and not is_numeric(t.Listing(getattr(law.variate, "indices", (name,))))
                else head
            )
            mean, variance = law.family.arguments
            variance = variance**2 if isinstance(variance, Name) and variance**2 in trial.cast.nodes else variance
        elif len(random) == 1 and not name.text.startswith(("hat:", "bar:")):
            mean, variance = mean or scope.symbols.worded.get("E"), variance or scope.symbols.worded.get("Var")
        parts = (part and trial.unfolding(part) for part in (mean, variance))
        stated = [
            part if part and name.text not in t.free_names(part) and not contains(part, t.Integral) else None
            for part in parts
        ]
        if any(stated) and name.text in random and members.get(name.text, 0) < 2:
            yield Spread(head, *stated)
