"""Why a step that held in every world tried may still be false: what those worlds took for granted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..costs import Change
from ..meaning import shapes
from ..meaning.conventions import HAT
from ..meaning.densities import NORMALS, family, is_continuous
from ..meaning.laws import Law
from ..meaning.unfolding import Unfolding
from ..names import SAMPLE_SIZES, degree, estimated, free, is_estimate, letter, letters, parts
from ..report import Finding
from ..wording import spoken
from .blame import in_world
from .dependences import held_fixed, hidden_dependences, unfollowed
from .solutions import objections
from .step import Step
from .strain import one_sided, tightest
from .trial import Trial


def reservations(step: Step, trial: Trial) -> Iterator[Finding]:
    used = trial.unfolding.chosen.values()
    sources = [meaning.source for meaning in used if meaning.source]
    if Change("moments of a law") in trial.changes and not _is_normal(trial):
        yield step.unchecked("the mean and the variance are right, but the form of the law was not shown")
    if step.place == 1 and any(source.line is step.line for source in sources):
        yield step.unchecked("it passes from each index to the next, but its start was not checked")
    for wrong in (source.member for source in sources if source.member in step.page.slipped):
        yield step.unchecked(f"it agrees with line {wrong.number}, which is wrong")
    is_proved = step.line.claimed and any(not source.line.claimed for source in sources)
    proof = (member for line in step.page.lines if is_proved and not line.claimed for member in line.members)
    for wrong in (member for member in proof if member in step.page.slipped):
        yield step.unchecked(f"it agrees with its proof, in which line {wrong.number} is wrong")
    for source in sources if step.sign[0] in "<>" else ():
        if isinstance(source.head, t.Apply) and source.line.inline and source.line.section is not step.line.section:
            yield step.unchecked(f"it holds for the function of line {source.member.number}, which may be an example")
    for name, by in hidden_dependences(trial):
        is_free = isinstance(name, t.Index) and name in trial.question.right.walk()  # as a new parameter is
        reason = f"it holds only if {spoken(name)} does not depend on {spoken(by)}, as on this page it does"
        yield step.unchecked(reason, suspect="partial" not in step.line.statement.passage.tex and not is_free)
    for name, by in unfollowed(trial):
        yield step.unchecked(f"how {spoken(name)} depends on {spoken(by)} was not followed")
    if len(step.left.labels) == len(step.right.labels) and step.left.labels != step.right.labels:
        yield step.unchecked("it holds only if the different subscripts on its two sides mean the same")
    for name, is_slip in () if step.left.labels or step.right.labels else held_fixed(trial):
        yield step.unchecked(f"it holds only with {spoken(name)} held fixed", suspect=is_slip)
    for name in _conditions(trial):
        yield step.unchecked(f"it holds for a given {spoken(name)}, which has a law of its own")
    for law in _laws_used(trial) if step.sign == "=" else ():
        if law.is_approximate and law.line is not step.line:
            yield step.unchecked(f"it holds under the law of line {law.line.members[0].number}, which is approximate")
    for name in _squared(trial):
        yield step.unchecked(f"it holds only if {spoken(name)} is square", suspect=True)
    for name in _cut_short(step, trial):
        yield step.unchecked(f"it holds only if {spoken(name)} has no values but those written")
    if _freezes_an_estimate(trial) or {meaning.basis for meaning in used} == {HAT} and not trial.question.premise:
        yield step.unchecked("it holds only where the parameter equals its estimate")
    for term, meaning in trial.unfolding.chosen.items():
        match term:
            case t.Apply(Name("P"), (t.Relation((Name() as x, _), ("=",)),)) if not meaning.source:
                if any(is_continuous(law.family) for law in islice(step.scope.laws(x), 1)):
                    yield step.unchecked(f"it holds for the density of {spoken(x)}, but any one value has chance 0")
    yield from objections(step, trial)
    if (trial.spreads or trial.bases) and step.has_two_laws and step.line.section.says("hypothesis"):
        yield step.unchecked("it holds under the last law stated, but it is not said which hypothesis is meant")
    if world := tightest(trial) or one_sided(trial):
        if trial.cast.arities or t.Apply in trial.cast.kinds:  # the worlds made these up: weights may sum to 1
            yield step.unchecked("it may lean on ranges or facts that are not written")
        else:
            yield step.unchecked(f"it holds only on some range: {in_world(trial, world)}", not step.may_be_qualified)


def _freezes_an_estimate(trial: Trial) -> bool:
    """Whether it takes the hat off what is averaged, as in Bias(θ̂); or off one letter, where another lacks its own."""
    others = {term: meaning for term, meaning in trial.unfolding.chosen.items() if meaning.basis != HAT}
    if not (bared := trial.unfolding.chosen.keys() - others.keys()):
        return False
    averaged = letters(*parts(t.Moment, *map(Unfolding(others), trial.question.compared)))
    lines = trial.question.scope.line.section.lines
    marked = {estimated(x) for line in lines for x in letters(*line.formulas) if is_estimate(x) and letter(x) != "y"}
    is_mixed = not (trial.question.premise or marked.isdisjoint(letters(*trial.question.compared)))
    return is_mixed or not bared.isdisjoint(averaged)


def _is_normal(trial: Trial) -> bool:
    """Whether what is averaged is linear in variables that are jointly normal."""
    variate, scope = trial.unfolding(next(parts(t.Moment, trial.question.left)).arguments[0]), trial.question.scope
    random, says = trial.cast.random or free(variate) & scope.symbols.random, scope.line.section.says
    laws = [next((law for name, law in scope.model if name.text == text), None) for text in random]
    are_normal = all(law and family(law.family) in NORMALS for law in laws) and family(trial.question.right) in NORMALS
    is_linear = all(degree(spread.mean, random) < 2 for spread in trial.spreads if spread.mean)
    is_linear &= not any(degree(spread.variance, random) for spread in trial.spreads if spread.variance)
    is_joint = says("independent") or not says("uncorrelated")
    return are_normal and is_linear and bool(is_joint) and degree(variate, random) == 1


def _laws_used(trial: Trial) -> Iterator[Law]:
    """Those by which its unconditional moments were worked out."""
    bare = (x for x in parts(t.Moment, *trial.question.compared) if not x.given and trial.bases + [*trial.spreads])
    return (law for name in letters(*bare) for law in islice(trial.question.scope.laws(name, exactly=True), 1))


def _conditions(trial: Trial) -> Iterator[Name]:
    """Those of a conditional law that was taken for a margin, and that the step does not show."""
    scope, cast = trial.question.scope, trial.cast
    shown = cast.random | free(*parts(t.Moment, *trial.question.compared), *cast.densities)
    variates = (x for x in letters(*cast.densities) if "apart" in cast.supposed)
    for law in (*_laws_used(trial), *(law for x in variates for law in islice(scope.laws(x, exactly=True), 1))):
        unwritten = (x for x in letters(law.family) if x.text not in free(*scope.line.formulas))
        yield from (x for x in (*letters(*law.given), *unwritten) if x.text not in shown and any(scope.laws(x, True)))


def _squared(trial: Trial) -> Iterator[Formula]:
    """The X of (XᵀX)⁻¹, if the shapes fit only where it is square. Every residual is then 0, whatever is written."""
    cast, line, dimension = trial.cast, trial.question.scope.line, trial.cast.supposed.get("dimension")
    if not cast.has_arrays or line.section.says("square"):
        return
    inverted = {power.base for power in parts(t.Pow, *line.formulas)}
    for power in parts(t.Pow, *trial.question.compared, *(trial.sides if dimension else ())):
        match power:
            case t.Pow(t.Mul((t.Transpose(x), same)), t.Neg()) if x == same and x not in inverted:
                if "square" in cast.scope.structure(shapes.key(x) or ""):
                    continue
                rows, columns = map(cast.typing.size, cast.typing.of_key(shapes.key(x) or "") or (shapes.ONE,) * 2)
                if columns != shapes.ONE and (rows == columns or dimension in SAMPLE_SIZES):  # n counts rows
                    yield x


def _cut_short(step: Step, trial: Trial) -> Iterator[Name]:
    """The variables of a law of total probability whose first or last value, by the page's range, is left out."""
    ranged = free(*trial.cast.events.values())
    listed = {Name(text): values for text, values in trial.cast.listed.items() if text not in ranged}
    for fold in parts(t.Fold, step.left.readings[0], step.right.readings[0]) if trial.question.changes else ():
        events = (x.sides for x in parts(t.Relation, fold.body) if x.sides[1:] == (fold.variable,))
        listed |= {x: (fold.low, fold.high) for x, _ in events if isinstance(x, Name)}
    for name, values in listed.items():
        is_summed_out = (name.text in free(step.lefts[0])) != (name.text in free(step.right.readings[0]))
        allowed = step.scope.range(name.text) if is_summed_out else None
        if allowed and allowed.integer and not (allowed.low in values and {allowed.high, t.INFINITY} & {*values}):
            yield name
