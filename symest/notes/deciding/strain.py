"""The worlds that a doubter would choose: where an inequality is tightest, and the far parts of a stated range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from ...formula import tree as t
from ...formula.values import Divergent, Undefined
from ..names import letters
from ..worlds import arithmetic as a
from ..worlds.world import MAX_WORK, World
from .trial import MANY_WORLDS, Trial

STARTS = 3
FINEST, FARTHEST = 1e-8, 8  # nudges, on the scale of logarithms


def tightest(trial: Trial) -> World | None:
    """Where the inequality fails, or its sides meet though it is strict: by descent from the tightest worlds tried."""
    if trial.sense[0] not in "<>" or trial.cast.equations or t.Derivative in trial.cast.kinds:
        return None
    gaps = {world: found for world in trial.worlds if (found := _gap(trial, world))}
    for world in sorted(gaps, key=lambda world: gaps[world][0] / gaps[world][1])[:STARTS]:
        gap, least = gaps[world][0], -max(trial.cast.tolerance, 1e-7) * gaps[world][1]
        for world, gap, scale in _descent(trial, world, gap):  # noqa: B020
            if gap < min(least, -1e-7 * scale):
                return world
        if trial.is_strict and not trial.cast.orders and _touches(trial, world, gap):
            return world
    return None


def _gap(trial: Trial, world: World) -> tuple[float, float] | None:
    """By how much it holds, and the size of its sides."""
    with suppress(Undefined):
        if world.is_possible:
            left, right = (a.number(world.of(side)) for side in trial.sides)
            if 0 < (scale := abs(left) + abs(right)) < 1e100:
                return (right - left) * (1 if trial.sense[0] == "<" else -1), scale
    return None


def _descent(trial: Trial, world: World, gap: float) -> Iterator[tuple[World, float, float]]:
    """One value at a time, with a step that halves when none gains."""
    step, limit = 1.0, trial.effort.spent + MAX_WORK // STARTS
    while step > FINEST and trial.effort.spent < limit:
        before = gap
        for slot, sign in product(list(world.drawn), (1, -1)):
            other = world.nudged(slot, sign * step)
            if abs(other.nudges[slot]) < FARTHEST and (found := _gap(trial, other)) and found[0] < gap:
                world, gap = other, found[0]
                yield world, *found
        step /= 1 if gap < before else 2


def _touches(trial: Trial, world: World, gap: float) -> bool:
    """Whether the gap closes here and opens on both sides, unlike one that only fades towards the end of a range."""
    around = ([_gap(trial, world.nudged(slot, by)) for by in (0.3, -0.3)] for slot in list(world.drawn))
    return any(all(x and x[0] > max(1e4 * abs(gap), 1e-6 * x[1]) for x in pair) for pair in around)


def one_sided(trial: Trial) -> World | None:
    """Where one side alone has a value, though the page gives each letter a range or makes it a law's parameter."""
    cast, scope = trial.cast, trial.question.scope
    is_partial = any(call.function in ("log", "sqrt") for call in cast.calls) or "worked" in cast.supposed
    if trial.sense != "=" or trial.question.premise or not is_partial or cast.has_arrays or t.Apply in cast.kinds:
        return None
    parameters = letters(*(law.family for _, law in scope.model))
    is_tame = t.Moment not in cast.kinds and all(call.function != "exp" for call in cast.calls)  # nothing underflows
    ranged = {x: scope.range(x.text) or is_tame and scope.natural_range(x.text) for x in letters(*trial.sides)}
    is_ranged = all((allowed or x in parameters) and x.text not in cast.counts for x, allowed in ranged.items())
    if not (is_ranged and any(ranged.values())):
        return None
    limit = trial.effort.spent + MAX_WORK
    for seed in range(MANY_WORLDS // 2):
        with suppress(Undefined):
            world = trial.world(seed, "wide" if seed % 2 else "simple") if trial.effort.spent < limit else None
            if world and {_has_value(world, side) for side in trial.sides} == {True, False}:
                return world
    return None


def _has_value(world: World, side: t.Formula) -> bool:
    """Within an integral or a series, any failure but divergence may be that of machine numbers."""
    try:
        world.of(side)
    except Undefined as error:
        if not isinstance(error, Divergent) and (type(error) is not Undefined or "worked" in world.cast.supposed):
            raise
        return False
    return True
