"""What may be supposed of a step's random variables: their moments, and which are independent or drawn alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice, product

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..costs import Change
from ..meaning import densities
from ..meaning.definitions import Meaning
from ..meaning.kinship import is_dependent
from ..meaning.models import mean_and_variance
from ..meaning.scope import Scope
from ..meaning.unfolding import Unfolding
from ..names import CONSTANT, INDEX, contains, free, is_numeric, letter, letters, name_of, parts, sample_of
from ..reading.lexicon import GREEK
from ..worlds.cast import Cast, Spread
from .edits import symbols_in
from .trial import Trial

_PARAMETERS = {"mu", "beta", "tau", "lambda", "sigma"}  # of which it may be only the prior that is centred


def of_densities(trial: Trial) -> Iterator[list[Change]]:
    cast, says, alike = trial.cast, trial.question.scope.line.section.says, _alike(trial)
    yield from [alike] * bool(alike)
    if not cast.variates:
        return
    given, *others = {density.given for density in cast.densities}
    is_stated = not others and _is_said(trial, "independent", cast.variates, 2) and (not given or says("conditional"))
    conditions = [x for density in cast.densities for x in density.given]
    is_customary = bool(says("factorised")) or any(trial.apart)  # a condition may go unwritten throughout
    is_customary |= trial.sense == "factor" and bool(conditions) or any(map(_is_a_state, conditions))
    apart = Change("apart" if is_stated and not trial.is_entangled else "factorised" if is_customary else "independent")
    yield from ([apart], *[[*alike, apart]] * bool(alike))
    is_bare = all(subject in event.children() for event, subject in cast.events.items())
    subjects = free(*cast.events.values())
    laws = [law for x in letters(*cast.events.values()) for law in islice(trial.question.scope.laws(x), 1)]
    shown = {"continuous" if densities.is_continuous(law.family) else "whole" for law in laws}
    is_counted = any(not subjects.isdisjoint(free(*named)) for named in says("whole"))
    for kind in ("continuous", "even", *["whole"] * is_bare) if cast.events else ():
        is_stated = shown == {kind} if laws else _is_said(trial, kind, subjects) and (kind == "whole" or not is_counted)
        yield [Change(kind, stated=is_stated)]


def of_moments(trial: Trial) -> Iterator[tuple[list[Change], tuple[Spread, ...]]]:
    if not trial.cast.random:
        return
    yield [Change("constants")], ()
    alike, centrings = _alike(trial), list(_centrings(trial))
    for spreads in dict.fromkeys(_spreads(trial, *choice) for choice in product((0, -1), (False, True))):
        is_worked = any(spread.mean and contains(spread.mean, t.Integral, t.Fold) for spread in spreads)
        stated, apart = [Change("worked")] * is_worked + [Change("moments")] * bool(spreads), _apart(trial, spreads)
        for changes in filter(None, (stated, [*stated, apart], alike and [*stated, *alike, apart])):
            yield changes, spreads
        for centred, more in product(centrings, ([], [apart])):
            yield [*stated, *more, centred], spreads


def _apart(trial: Trial, spreads: tuple[Spread, ...]) -> Change:
    """That the random variables are independent: as the page says, as is customary, or though it is not said."""
    trial = trial.supposing(Change("moments"), spreads=spreads) if spreads else trial  # whose means are not random
    cast, section = trial.cast, trial.question.scope.line.section
    is_told = _is_said(trial, "independent", cast.random, 2)
    is_told |= _is_said(trial, "uncorrelated", cast.random, 2) and cast.order <= 2
    is_sample = any(isinstance(spread.head, t.Index) for spread in spreads) or _is_one_chain(cast, spreads)
    is_sorted = any("(" in text for text in cast.random)  # order statistics are never independent
    is_tied = any(len(free(x)) > 1 for x in parts(t.Moment, trial.question.right) if x.operator == "Cov")
    is_barred = is_sorted or is_tied and not cast.arities
    if (is_told or is_sample and not is_dependent(section)) and not (is_barred or trial.is_entangled):
        return Change("independent", stated=True)
    is_customary = any(_is_a_state(x) for moment in parts(t.Moment, *trial.sides) for x in moment.given)
    return Change("factorised" if is_customary else "independent")


def _centrings(trial: Trial) -> Iterator[Change]:
    random = trial.cast.random
    yield Change("centred", stated=_is_said(trial, "centred", random) and _PARAMETERS.isdisjoint(_stems(random)))
    others = (x for x in letters(*trial.sides) if x.text in random and letter(x) not in _PARAMETERS)
    if 0 < len(named := tuple(x for x in others if _is_said(trial, "centred", {x.text}))) < len(random):
        yield Change("centred", t.Listing(named, ""), True)


def _alike(trial: Trial) -> list[Change]:
    return [Change("alike")] * _are_drawn_alike(trial.question.scope, _fellow_members(trial.cast))


def _is_said(trial: Trial, name: str, of: Set[str], least: int = 1) -> bool:
    """By a sentence that names these variables, or too few to be about some in particular."""
    cast, says = trial.cast, trial.question.scope.line.section.says
    drawn = of | cast.symbols.random
    is_conditional = any(getattr(node, "given", ()) for node in cast.nodes)
    weaker = [*says("given") * (not is_conditional)]  # X and Y may be independent of Z, or given Z, and no more
    weaker += [one for one in says("independent of") if one[2:] and _stems([one[-1].text]) - _stems(of)]
    said = (one for one in says(name) if name != "independent" or not any(one is other for other in weaker))
    matrices = {text for text, kind in cast.symbols.evidence.kinds.items() if kind == "matrix"}  # their covariances
    named = [
        _stems(x.text for x in one if x.text in drawn or letter(x).isupper() and x.text not in matrices) for one in said
    ]
    if name not in ("independent", "uncorrelated") and any(trial.question.scope.stated(Name(text)) for text in of):
        return False  # what is said of the noise is not said of what is made of it
    return bool(named) and (min(map(len, named)) < least or _stems(of) <= set().union(*named))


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


def _stems(texts: Iterable[str]) -> set[str]:
    return {letter(Name(text)).lower() for text in texts}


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
    head: Formula = name[INDEX] if arity else name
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
