"""What else might be true of the worlds in which a step is meant: stated on the page, or left unsaid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from itertools import chain, islice, product

from ...formula import tree as t
from ...formula.context import REALS
from ...formula.tree import Formula, Name
from ..costs import Change
from ..meaning import densities, ranges
from ..meaning.definitions import Meaning, is_head
from ..meaning.kinship import is_dependent
from ..meaning.models import mean_and_variance
from ..meaning.scope import Scope
from ..meaning.shapes import ONE, key
from ..meaning.unfolding import Unfolding, atoms
from ..names import (
    CONSTANT,
    contains,
    estimated,
    free,
    is_estimate,
    is_numeric,
    letter,
    letters,
    name_of,
    parts,
    sample_of,
)
from ..reading import cues
from ..reading.lexicon import GREEK
from ..worlds.cast import Cast, Spread
from .edits import symbols_in
from .trial import Trial

MAX_EQUATIONS = 3
_LABELS = densities.BINARY.values, ranges.SIGN.values
_INDEX = Name("i'")


def worked_out(trial: Trial) -> Iterator[Trial]:
    """With its integrals and series given their true values, where the trial only compared them term by term."""
    if any(parts(t.Integral, *trial.sides)) or any(fold.high == t.INFINITY for fold in parts(t.Fold, *trial.sides)):
        yield supposing(trial, Change("worked"))


def supposing(trial: Trial, *changes: Change, spreads: tuple[Spread, ...] = ()) -> Trial:
    return Trial(trial.question, trial.unfolding, trial.effort, trial.supposed + changes, spreads or trial.spreads)


def suppositions(trial: Trial) -> Iterator[Trial]:
    cast, section = trial.cast, trial.question.scope.line.section
    says = section.says

    def assumed(name: str, subject: Formula | None = None) -> Change:
        return Change(name, subject, stated=bool(says(name)))

    def is_said(name: str, of: Set[str], least: int = 1) -> bool:
        """By a sentence that names these variables, or too few to be about some in particular."""
        drawn = of | cast.symbols.random
        is_conditional = any(getattr(node, "given", ()) for node in cast.nodes)
        weaker = [*says("given") * (not is_conditional)]  # X and Y may be independent of Z, or given Z, and no more
        weaker += [one for one in says("independent of") if one[2:] and _stems([one[-1].text]) - _stems(of)]
        said = (one for one in says(name) if name != "independent" or not any(one is other for other in weaker))
        named = [_stems(x.text for x in found if x.text in drawn or letter(x).isupper()) for found in said]
        if name != "independent" and any(trial.question.scope.stated(Name(text)) for text in of):
            return False  # what is said of the noise is not said of what is made of it
        return bool(named) and (min(map(len, named)) < least or _stems(of) <= set().union(*named))

    if trial.sense[0] in "<>":
        return
    equations = [Change("equation", relation) for relation in _constraints(trial)]
    sets: list[list[Change]] = [[equation] for equation in equations] + [equations] * (len(equations) > 1)
    calls = {call.function for call in cast.calls}
    if "matrix" in cast.typing.kinds.values():
        for symmetric in (*_called_symmetric(trial), Change("symmetric")):
            sets += [[symmetric], *[[symmetric, *equations]] * bool(equations)]
        sets.append([Change("scalars")])
        sets += [[Change(kind)] for kind in ("projection", "diagonal") if says(kind)]
        sets += [[assumed("orthogonal", group), Change("symmetric", stated=True)] for group in _transposed(cast)]
    if cast.has_arrays and (not cast.dimensions or any(isinstance(size, str) for size in cast.dimensions)):
        powers = [node.exponent for node in cast.nodes if isinstance(node, t.Pow)]
        known = [Name(text) for text, allowed in cast.counts.items() if allowed == ranges.SIZE]
        found = dict.fromkeys([*known, *letters(*powers, *trial.sides)])
        counts = (n for n in found if not cast.shape(n.text, 0) and len(n.text) == 1)
        if (
            calls & {"abs", "det", "tr", "rank"}
            or t.Fold in cast.kinds
            or any(text.startswith("ones") for text in cast.ranks)
        ):
            sets += [[Change("dimension", name)] for name in counts][:3]
    elif any(cast.range(name.text, cast.arities.get(name.text, 0)) == REALS for name in letters(*trial.sides)):
        sets.append([Change("positive")])
    if "log" in calls and (is_numeric(*trial.sides) or any(x.base == t.number(2) for x in parts(t.Pow, *trial.sides))):
        is_natural = "\\ln" in trial.question.scope.line.statement.passage.tex or says("nats") and not says("bits")
        sets += [[Change("base", t.number(b), bool(says(f"base {b}")))] for b in (2, 10) if not is_natural]
    if t.Index in cast.kinds and t.Fold in cast.kinds:
        sets += [
            [assumed("total", total) if _is_by_rows(total) else Change("total", total)]
            for total in dict.fromkeys(_totals(cast.nodes))
        ][:3]
    if t.Index in cast.kinds and says("binary"):
        sets.append([Change("binary")])
    labels = [name for name in letters(*trial.sides) if name.text in ("y", "z")]
    for label in () if cast.has_arrays or cast.events else labels:
        sets += [[Change("two values", t.chain(label, "in", t.Listing(values, "{}")))] for values in _LABELS]
    alike = [Change("alike")] * _are_drawn_alike(trial.question.scope, _fellow_members(cast))
    sets += [alike] * bool(alike)
    if cast.variates:
        given, *others = {density.given for density in cast.densities}
        is_stated = not others and is_said("independent", cast.variates, 2) and (not given or says("conditional"))
        is_customary = bool(says("factorised")) or any(trial.apart)  # a condition may go unwritten throughout
        conditions = [x for density in cast.densities for x in density.given]
        is_customary |= trial.sense == "factor" and bool(conditions) or any(map(_is_a_state, conditions))
        is_stated = is_stated and not trial.is_entangled
        apart = Change("apart" if is_stated else "factorised" if is_customary else "independent")
        sets += [[apart], *[[*alike, apart]] * bool(alike)]
        is_bare = all(subject in event.children() for event, subject in cast.events.items())
        subjects = free(*cast.events.values())
        laws = [law for x in letters(*cast.events.values()) for law in islice(trial.question.scope.laws(x), 1)]
        shown = {"continuous" if densities.is_continuous(law.family) else "whole" for law in laws}
        is_counted = any(not subjects.isdisjoint(free(*named)) for named in says("whole"))
        for kind in ("continuous", "even", *["whole"] * is_bare) if cast.events else ():
            is_stated = shown == {kind} if laws else is_said(kind, subjects) and (kind == "whole" or not is_counted)
            sets.append([Change(kind, stated=is_stated)])
    yield from (supposing(trial, *changes) for changes in sets)
    if cast.random:
        yield supposing(trial, Change("constants"))
        centrings = [Change("centred", stated=is_said("centred", cast.random))]
        named = tuple(x for x in letters(*trial.sides) if x.text in cast.random and is_said("centred", {x.text}))
        centrings += [Change("centred", t.Listing(named, ""), True)] * (0 < len(named) < len(cast.random))
        is_told_apart = is_said("independent", cast.random, 2)
        is_told_apart |= is_said("uncorrelated", cast.random, 2) and cast.order <= 2
        is_sorted = any("(" in text for text in cast.random)  # order statistics are never independent
        is_tied = any(len(free(x)) > 1 for x in parts(t.Moment, trial.question.right) if x.operator == "Cov")
        for spreads in dict.fromkeys(_spreads(trial, *choice) for choice in product((0, -1), (False, True))):
            is_sample = any(isinstance(spread.head, t.Index) for spread in spreads) or _is_one_chain(cast, spreads)
            is_worked = any(spread.mean and contains(spread.mean, t.Integral, t.Fold) for spread in spreads)
            stated = [Change("worked")] * is_worked + [Change("moments")] * bool(spreads)
            is_apart = (is_told_apart or is_sample and not is_dependent(section)) and not trial.is_entangled
            apart = Change("independent", stated=is_apart and not (is_sorted or is_tied and not cast.arities))
            for changes in filter(None, (stated, [*stated, apart], alike and [*stated, *alike, apart])):
                yield supposing(trial, *changes, spreads=spreads)
            for centred, more in product(centrings, ([], [apart])):
                yield supposing(trial, *stated, *more, centred, spreads=spreads)


def _is_a_state(condition: Formula) -> bool:
    """A parameter or an earlier state, given which the rest is taken to be independent without a word."""
    is_dated = any(t.Add in t.kinds(x) or x.indices == (Name("t"),) for x in parts(t.Index, condition))
    return is_dated or any(letter(x) in GREEK for x in letters(condition))


def _fellow_members(cast: Cast) -> list[Formula]:
    """The random variables of which one is singled out beside others of its sample, as X₁ is beside X₂ or ΣXᵢ."""
    random, step = cast.random | free(*cast.events.values()) - cast.counts.keys(), cast.formulas[0]
    found = [x for x in dict.fromkeys(symbols_in(step)) if random & free(x) and name_of(x)]
    singled = {sample_of(x) for x in found if free(x) <= free(step)}
    shown = Counter(sample_of(x) for x in found + [x for x in found if isinstance(x, t.Index) and t.Fold in cast.kinds])
    return [x for x in found if sample_of(x) in singled and shown[sample_of(x)] > 1]


def _are_drawn_alike(scope: Scope, members: list[Formula]) -> bool:
    """By their laws, or by words, which vouch for one sample and not for its weights or what is made of it."""
    laws = {x: next(scope.laws(name_of(x) or CONSTANT, exactly=True), None) for x in members}
    lawless = {sample_of(x) for x in members if not laws[x]}
    named = {sample_of(x) for found in scope.line.section.says("alike") for x in found}
    are_common = all(law.is_common if law else not scope.meanings(x) for x, law in laws.items())
    return bool(members) and are_common and lawless <= named and len(lawless) < 2


def _called_symmetric(trial: Trial) -> list[Change]:
    """Unless it is called so outright, what is random, or is transposed and never inverted, is no covariance."""
    section, written = trial.question.scope.line.section, set(letters(*trial.cast.formulas))
    inverted = {key(x.base) for line in section.lines for x in parts(t.Pow, *line.formulas)}
    oblong = {found.rstrip("[]()") for found in trial.cast.symbols.evidence.transposed - inverted} | trial.cast.random
    said = [{x for x in named if letter(x)[:1].isupper()} or written for named in section.says("covariance")]
    group = {x for named in said for x in named if estimated(x).text not in oblong}.union(*section.says("symmetric"))
    return [Change("symmetric", t.Listing(tuple(sorted(group, key=str)), ""), stated=True)] * bool(group & written)


def _stems(texts: Iterable[str]) -> set[str]:
    return {letter(Name(text)).lower() for text in texts}


def _constraints(trial: Trial) -> list[t.Relation]:
    """The equations above that tie together what the step depends on."""
    scope, involved = trial.question.scope, atoms(t.Listing(trial.sides))
    found, written = [], letters(trial.question.left, trial.question.right)
    is_general = not any(map(is_estimate, written)) and not scope.line.members[2:] and is_head(trial.question.left)
    left_free = {estimated(name).text for name in written if is_estimate(name) and estimated(name) in written}
    used = {scope.line, *(meaning.line for meaning in trial.unfolding.chosen.values())}  # no line vouches for itself
    for equation in reversed(scope.page.equations[-30:] if not trial.question.premise else ()):
        # A first-order condition holds only at the estimate; and beside its estimate, a parameter is free.
        is_restated = equation.relation.sides[0] == trial.question.left and is_general
        if equation.by and is_general or is_restated or left_free & atoms(equation.relation):
            continue
        is_idle = equation.tacit and not cues.sets_to_zero(scope.page.words_since(equation.line, scope.line))
        if not (is_idle or equation.defines or equation.line in used or contains(equation.relation, t.Integral)):
            tied = atoms(equation.relation.map(trial.unfolding))
            found += [equation.relation] if tied and tied <= involved else []
    return list(dict.fromkeys(found))[:MAX_EQUATIONS]


def _transposed(cast: Cast) -> list[Formula]:
    """The matrices that stand transposed: each alone, and all together."""
    found = (node.body for node in cast.nodes if isinstance(node, t.Transpose) and isinstance(node.body, Name))
    names = tuple(name for name in found if ONE not in (cast.shape(name.text, 0) or (ONE,)))[:3]
    return [t.Listing(group, "") for group in dict.fromkeys([*zip(names), names]) if group]


def _totals(nodes: list[Formula]) -> Iterator[t.Relation]:
    """That weights sum to 1, if they are called p or their sum is written; that data have the mean taken off them."""
    for fold in (node for node in nodes if isinstance(node, t.Fold) and node.operator == "sum"):
        varying = [x for x in getattr(fold.body, "factors", [fold.body]) if fold.variable.text in free(x)]
        if len(varying) == 1 and isinstance(varying[0], t.Index) and fold.high != t.INFINITY:
            yield t.chain(replace(fold, body=varying[0]), "=", 1)
        for part in fold.body.walk():
            match part:
                case t.Mul((t.Index(Name("p" | "pi" | "q")) as weight, *_)):
                    yield t.chain(replace(fold, body=weight), "=", 1)
                case t.Add((t.Index(), t.Neg(Name("mu" | "m")))):
                    yield t.chain(replace(fold, body=part), "=", 0)


def _is_by_rows(total: t.Relation) -> bool:
    """It is the rows of a stochastic matrix that sum to 1."""
    fold = next(parts(t.Fold, total))
    return getattr(fold.body, "indices", [fold.variable])[-1] == fold.variable


def _is_one_chain(cast: Cast, spreads: tuple[Spread, ...]) -> bool:
    """Whether each variable but one is a parameter of another's law, so that the laws give their joint one."""
    parameters = free(*(part for spread in spreads for part in spread.moments))
    return bool(spreads) and len(cast.random - parameters) == 1


def _spreads(trial: Trial, form: int, is_marginal: bool) -> tuple[Spread, ...]:
    """Those of the step's random variables and, if it is `marginal`, those of the parameters of their laws."""
    cast = trial.cast
    found: dict[Name, Spread] = {}
    is_conditional = any(isinstance(node, t.Moment) and node.given for node in cast.nodes)
    waiting = [name for name in letters(*trial.sides) if name.text in cast.random and not is_conditional]
    for name in waiting:
        if name not in found and (spread := _spread(trial, name, form, is_marginal)):
            parameters = letters(*spread.moments)
            if any(name in letters(*found[x].moments) for x in parameters if x in found):
                continue  # each is given in terms of the other
            found[name] = spread
            waiting += [x for x in parameters if is_marginal and any(trial.question.scope.laws(x, exactly=True))]
    return tuple(found.values())


def _spread(trial: Trial, name: Name, form: int, is_marginal: bool) -> Spread | None:
    """The mean and the variance that the page gives: by a law in one of its forms, or by a formula."""
    scope, arity = trial.question.scope, trial.cast.arities.get(name.text, 0)
    if arity > 1:
        return None
    head: Formula = name[_INDEX] if arity else name
    given = (scope.stated(t.Moment(operator, (head,))) for operator in ("E", "Var"))
    mean, variance = (m.body if m and not contains(m.body, t.Integral) else None for m in given)
    law = next(chain(scope.laws(name, exactly=True), scope.laws(name) if arity else ()), None)
    is_normal, basis = law is not None and densities.family(law.family) in densities.NORMALS, ""
    if law and (not law.given or isinstance(law.variate, t.Index) or is_marginal):
        if isinstance(law.variate, t.Index) and arity and not is_numeric(*law.variate.indices):
            head = t.Index(name, law.variate.indices)
        if forms := mean_and_variance(scope, law.family):
            mean, variance, basis = forms[form]
            is_deviation = is_normal and isinstance(variance, Name) and variance**2 in trial.cast.nodes
            variance = variance**2 if is_deviation else variance
    unwritten = set(letters(*filter(None, (mean, variance)))) - set(letters(*trial.sides))
    known = ((x, meaning) for x in unwritten if (meaning := scope.stated(x)))
    values: dict[Formula, Meaning] = {x: m for x, m in known if free(m.body).isdisjoint(scope.symbols.random)}
    moments = (part and Unfolding({**trial.unfolding.chosen, **values})(part) for part in (mean, variance))
    mean, variance = (part if part and name.text not in free(part) else None for part in moments)
    return Spread(head, mean, variance, is_normal, basis) if mean or variance else None
