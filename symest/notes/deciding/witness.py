"""A counter-example in small numbers, with every value that a person needs to redo it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import Undefined
from ..meaning.unfolding import terms
from ..names import CONSTANT, contains, is_probability, letters, parts
from ..wording import is_written, listed, shown, spoken
from ..worlds import arithmetic as a
from ..worlds.world import World
from .suppositions import worked_out
from .trial import Trial

Witness = tuple[dict[str, str], str]
TRIES = 12
_NO_VALUE = "not a real number"


def witness(trial: Trial, left: str, right: str) -> Witness | None:
    """The point, and a sentence with the two values there. `right` is empty where one value should stay constant."""
    if (worked := next(worked_out(trial), None)) and "worked" not in trial.cast.supposed and not trial.cast.variates:
        if worked.outcome == "fails" and not contains(t.Listing(trial.sides), t.Apply):
            return witness(worked, left, right)
        trial = trial.asking(left=_integrands(trial.question.left), right=_integrands(trial.question.right))
        left, right = (f"{side}, taken term by term," if right and side else side for side in (left, right))
    match trial.question.left, trial.question.right:
        case t.Apply(law, ours) as call, t.Apply(other, theirs) if law == other and trial.sense == "=":
            for pair in zip(ours, theirs):
                part = trial.asking(left=pair[0], right=pair[1])
                if part.outcome == "fails" and not is_probability(call):
                    return witness(part, "the one argument", "the other")
    if trial.sense == "either":
        is_added = any(isinstance(side, t.Add) for side in trial.sides)
        bare = (_without_constants(side) for side in (trial.question.left, trial.question.right))
        trial = trial.asking(left=next(bare), sense="term" if is_added else "factor", right=next(bare))
        left = "their difference" if is_added else "their ratio"
    for styles in (("apart", "simple"), ("generic", "wide")):
        if found := list(islice(_witnesses(trial, styles, left, right), 3)):
            return min(found, key=lambda one: len(one[1]))
    return None


def _integrands(formula: Formula) -> Formula:
    if isinstance(formula, t.Apply) and not is_written(getattr(formula.function, "text", "")):
        return t.number(1)  # the region of an integral
    is_endless = isinstance(formula, t.Integral) or isinstance(formula, t.Fold) and formula.high == t.INFINITY
    return _integrands(formula.children()[0]) if is_endless else formula.map(_integrands)


def _without_constants(formula: Formula) -> Formula:
    """Whoever redoes a counter-example leaves out `+ const`."""
    if isinstance(formula, t.Add):
        formula = t.add(*(term for term in formula.terms if term not in (CONSTANT, t.Neg(CONSTANT))))
    return formula.map(_without_constants)


def _witnesses(trial: Trial, styles: tuple[str, ...], left: str, right: str) -> Iterator[Witness]:
    sides = trial.posed(*trial.sides)
    for style, seed in ((style, seed) for style in styles for seed in range(TRIES)):
        world, values = None, []
        with suppress(Undefined):
            if (world := trial.world(seed, style)) and _is_natural(trial, world):
                found = trial.compare(*sides, seed, style)
                is_noise = found is not None and a.magnitude(a.minus(*found[1][:2])) < 1e-9 and trial.sense != "alike"
                values = [] if not found or found[0] or is_noise else [shown(value) for value in found[1]]
        if world and not values and trial.outcome == "void":
            values = [_value(world, side) for side in sides]
            values = values if values.count(_NO_VALUE) == 1 else []
        if not world or not values or values[0] == values[1] and trial.sense != "alike":
            continue
        point = _point(trial, world)
        sentence = f"{left} is {values[0]} and {right} is {values[1]}"
        if not right:
            worlds = filter(None, (trial.world(seed, style, move) for move in range(1, 2 + (trial.sense == "alike"))))
            moves = [listed({k: x for k, x in _point(trial, w).items() if x != point.get(k)}) for w in worlds]
            if trial.sense == "alike" and values[0] == values[1]:
                yield point, f"from {listed(point)} to {moves[0]}, {left} is {values[0]}"
                continue
            first, at = (f" up to {moves[0]}", "up to") if moves[1:] else ("", "at")
            sentence = f"{left} is {values[0]}{first}, but {at} {moves[-1]} it is {values[1]}"
        yield point, f"at {listed(point)} {sentence}" if point else sentence


def _value(world: World, side: Formula) -> str:
    try:
        return shown(world.of(side))
    except Undefined:
        return _NO_VALUE


def _is_natural(trial: Trial, world: World) -> bool:
    """In small numbers, a difference of two letters such as n - k should be positive."""
    sums = parts(t.Add, *trial.cast.formulas) if world.is_simple and world.seed < TRIES - 3 else ()
    gaps = (total for total in sums if [type(node) for node in total.walk()] == [t.Add, Name, t.Neg, Name])
    values = (world.of(gap) for gap in gaps if t.free_names(gap) <= t.free_names(trial.cast.formulas[0]))
    return all(a.is_matrix(value) or value > 0 for value in values)


def _point(trial: Trial, world: World) -> dict[str, str]:
    """The letters that were drawn, and the terms of the step that are not worked out from them by hand."""
    sides, cast = t.Listing(trial.posed(*trial.sides)), trial.cast
    opaque = [term for term in terms(sides) if contains(term, t.Moment, t.Apply) or cast.follows]
    opaque = [term for term in opaque if isinstance(term, t.Moment | t.Apply | t.Derivative)]
    bound = {node.variable.text for node in sides.walk() if isinstance(node, t.BINDERS)}
    outer = [term for term in opaque if bound.isdisjoint(t.free_names(term))]
    outer = [term for term in outer if not any(other != term and term in other.walk() for other in outer)]
    free = t.free_names(t.substitute(sides, dict.fromkeys(outer, CONSTANT)))
    members: dict[str, dict[tuple[float, ...], str]] = {}
    for ((text, indices), salt), value in sorted(world.drawn.items(), key=lambda item: item[0]):
        if text in free and salt == (-world.salt if text in world.moved else 1) and is_written(text):
            members.setdefault(text, {})[indices] = shown(value)
    point: dict[str, str] = {}
    for text, values in sorted(members.items(), key=lambda item: (item[0] not in cast.counts, item[0].lower())):
        if len(values) > 1 and list(values) == [(k + 1.0,) for k in range(len(values))] and t.Fold in cast.kinds:
            point[text] = f"({', '.join(values.values())})"
        else:
            for at, shown_value in values.items():
                point[Name(text).labelled(",".join(f"{k:g}" for k in at)).text if at else text] = shown_value
    written = trial.question.left, trial.question.right
    defined = [name for name in letters(*written) if name in trial.unfolding.chosen and name not in written]
    for term in [*defined, *outer[:8]]:
        with suppress(Undefined):
            name = term.text if isinstance(term, Name) else spoken(term)
            point |= {name: shown(world.of(trial.unfolding(term)))} if all(map(is_written, t.free_names(term))) else {}
    return point
