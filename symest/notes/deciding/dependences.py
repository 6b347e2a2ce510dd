"""What a trial took to be constant, though on the page it moves with a letter or is random."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, pairwise, permutations

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..costs import cost
from ..meaning.definitions import Meaning
from ..meaning.scope import Scope
from ..meaning.unfolding import Unfolding, terms
from ..names import CONSTANT, contains, estimated, free, is_estimate, is_numeric, letter, letters, name_of, parts
from ..reading import cues
from ..worlds.cast import is_density
from .trial import UP_TO, Trial

_VARIATES = {"X", "Y", "Z"}


def hidden_dependences(trial: Trial) -> Iterator[tuple[Formula, Formula]]:
    """Each letter that the trial treats as free of another, where it does not hold with that letter written out."""
    cast, scope, lines = trial.cast, trial.question.scope, trial.question.scope.line.section.lines
    moved = _slopes_and_limits(trial)
    slopes = [by for _, by in moved]  # which are not dummies, as the variable of an integral is
    moved += [(node.body, node.variable) for node in parts(t.Integral, *trial.sides)]
    moved += [(side, by) for side in trial.sides for by in trial.question.varying if trial.sense in UP_TO]
    pairs = [(name, by) for body, by in moved for name in terms(body) if isinstance(name, Name | t.Index)]
    is_apart = not {"independent", "apart"}.isdisjoint(cast.supposed)
    drawn = [name for name in letters(*trial.sides) if is_apart and name.text in cast.random | cast.variates]
    for name, by in () if trial.question.premise else dict.fromkeys([*pairs, *permutations(drawn, 2)]):
        is_fellow = name_of(name) == name_of(by) and not is_numeric(*getattr(name, "indices", [by]))  # θⱼ and θᵢ
        if name == by or is_fellow or getattr(name_of(name), "text", "") in cast.follows:
            continue
        told = (one.formulas + two.formulas for one, two in pairwise(lines) if cues.depends(two.prose))
        if [name, by] in told or any(line.formulas == [name, t.Apply(name, (by,))] for line in lines):
            yield name, by
        if by in slopes and letter(name_of(by) or CONSTANT) not in "xyzXYZ":  # it moves with each parameter
            yield from [(name, by)] * any(line.formulas == [name] and cues.normalises(line.after) for line in lines)
        if (name, by) not in pairs:
            continue  # the formulas of two random variables are for `kinship` to compare
        if by in slopes and _is_a_function_of(scope, by, name):  # as τ = 1/σ² is of σ
            yield name, by
        for meaning in scope.meanings(name)[:1]:
            if name_of(by) in letters(meaning.body) and _moves_along(trial, name, meaning, by):
                unfolding = Unfolding({**trial.unfolding.chosen, name: meaning})
                outcome = Trial(trial.question, unfolding, trial.effort, trial.supposed, trial.spreads).outcome
                if outcome == "fails" or outcome == "void" and by in slopes:
                    yield name, by


def hides_a_slope(trial: Trial) -> bool:
    """Whether a definition brings a q(z) under a derivative by s, and the formula in s that q has is left out."""
    written = set(parts(t.Apply, *trial.question.compared))
    for slope in parts(t.Derivative, *trial.sides) if trial.unfolding.chosen else ():
        for density in (x for x in parts(t.Apply, slope.body) if is_density(x) and x not in written):
            bodies = (meaning.body for meaning in trial.question.scope.meanings(density)[:1])
            if free(*slope.variables) & free(*bodies) - free(density):
                return True
    return False


def _slopes_and_limits(trial: Trial) -> list[tuple[Formula, Formula]]:
    """What stands under each, and the letter that moves."""
    slopes = [(node.body, node.variables[0]) for node in parts(t.Derivative, *trial.sides)]
    return [*slopes, *((node.body, node.variable) for node in parts(t.Limit, *trial.sides))]


def _is_a_function_of(scope: Scope, name: Formula, other: Formula) -> bool:
    meaning = scope.stated(name) if isinstance(name, Name) and not is_estimate(name) else None
    return meaning is not None and not meaning.is_lenient and letters(meaning.body) == (other,)


def _moves_along(trial: Trial, term: Formula, meaning: Meaning, by: Formula) -> bool:
    """Data do not, though y = Xβ + ε; nor do the shares γᵢₖ, which are frozen at the values of the round before."""
    head, name = meaning.source.head if meaning.source else term, name_of(term) or CONSTANT
    is_own = meaning.cost < cost("other side") and type(head) is type(term) and name_of(head) == name
    sizes = (fold.high for fold in parts(t.Fold, meaning.body))
    may_be_data = letter(name) in "xyzXYZ" or not contains(t.Listing(trial.sides), t.Derivative, t.Limit)
    is_data = may_be_data and not free(meaning.body) <= free(*trial.sides, by, *sizes)
    is_share = isinstance(term, t.Index) and isinstance(meaning.body, t.Div) and any(parts(t.Apply, meaning.body))
    return is_own and not (is_data or is_share)


def unfollowed(trial: Trial) -> Iterator[tuple[Formula, Formula]]:
    """The laws of the worlds do not move with the letter of a derivative or a limit."""
    written = letters(*(side for line in trial.question.scope.line.section.lines for side in line.formulas))
    for limit in parts(t.Limit, *trial.sides):  # nor does the n of Xₙ, which is a label
        yield from ((x, limit.variable) for x in letters(limit.body) if Name(x.label) == limit.variable)
    for body, by in _slopes_and_limits(trial):
        laws = {getattr(x, "text", "").removeprefix("under ") for moment in parts(t.Moment, body) for x in moment.given}
        yield from ((x, by) for x in written if letter(x) in laws and Name(x.label) == by)
        for name in letters(*(x for x in parts(t.Moment, body) if by not in x.given)):
            if any(by in law.family.walk() for law in islice(trial.question.scope.laws(name), 1)):
                yield name, by


def held_fixed(trial: Trial) -> Iterator[tuple[Name, bool]]:
    """What a moment took for a constant, though it has a law or is spelt as if random; and whether that is a slip."""
    cast, scope = trial.cast, trial.question.scope
    told = [name_of(x) for line in scope.line.section.lines if cues.is_random(line.after) for x in line.formulas]
    for moment in parts(t.Moment, *trial.sides) if trial.sides[0] != trial.sides[1] and trial.sense != "solves" else ():
        given = {letter(name).lower() for name in letters(*moment.given)}
        has_variate = bool({letter(Name(x)) for x in free(*moment.arguments) & cast.random} & _VARIATES)
        called = {call.function for call in parts(t.Apply, moment)}
        for name in (x for x in letters(*moment.arguments) if x not in called):
            is_variate = name.text in _VARIATES and (has_variate or not cast.random) and not cast.has_arrays
            is_statistic = name.text.startswith("hat:") and estimated(name).text not in cast.random
            is_statistic |= name.text == "S" and has_variate and not cast.has_arrays
            is_drawn = is_statistic or name in told or any(scope.laws(name, exactly=True))
            is_latent = name.text == "z" and any(name in density.children() for density in cast.densities)
            is_random = is_latent or (is_variate or is_drawn and not given) and name.text not in cast.variates
            if is_random and name.text not in cast.random and letter(name).lower() not in given:
                yield name, name.text in _VARIATES and not given
