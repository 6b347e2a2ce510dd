"""The finding for a slip: which row slipped, a counter-example that can be redone, and the correction."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import Undefined
from ..costs import TABLE, Change, cost
from ..meaning.definitions import is_head
from ..meaning.functions import USUAL
from ..meaning.page import Equation
from ..meaning.unfolding import atoms, terms
from ..names import CONSTANT, SAMPLE_SIZES, contains, free, is_probability, letter, letters, name_of, parts
from ..reading.lexicon import is_a_word
from ..report import Finding
from ..wording import is_written, listed, shown, spoken
from ..worlds import arithmetic as a
from ..worlds.world import World
from . import doubts
from .correction import corrected
from .discounts import is_bypassed
from .edits import is_odd
from .search import Explanation, Search
from .step import Step
from .suppositions import worked_out
from .trial import Trial

_FAILURES = {
    "primitive": ("the right side does not have the integrand as its derivative", "the integrand", "the derivative"),
    "alike": ("the two sides do not rise and fall together", "the ratio of their changes", ""),
    "factor": ("the two sides are not proportional", "their ratio", ""),
    **dict.fromkeys(("term", "either"), ("the two sides differ by more than a constant", "their difference", "")),
}
TERMS = "the first term that differs", "the one that is written"
RIVAL = 1.0  # an edit of the other side that costs this much more is as likely
Witness = tuple[dict[str, str], str]
TRIES = 12
_NO_VALUE = "undefined"


def refuted(step: Step, slip: Explanation, search: Search) -> Finding | None:
    """None if no counter-example can be shown."""
    reason, *labels = _described(step, slip)
    fuller = [one for one in search.nearest[-1:] if one.question is slip.trial.question and not slip.trial.supposed]
    simpler = atoms(t.Listing(slip.trial.sides)) | free(*SAMPLE_SIZES)
    fuller = [one for one in fuller if one.unfolding.cost < cost("guess") and atoms(t.Listing(one.sides)) < simpler]
    if not (shown := next(filter(None, (witness(trial, *labels) for trial in [*fuller, slip.trial])), None)):
        return None
    finding = replace(step.finding("wrong", reason), counterexample=shown[0], witness=shown[1])
    step.page.slipped[step.right] = None if slip.on_left else slip.mended
    if slip.trial.question.premise:
        step.page.solved.add(step.line)
    is_anchored = step.place == 1 or step.is_left_settled
    rivals = [] if is_anchored else takewhile(lambda other: other.cost < slip.cost + RIVAL, search)
    edits = {one.on_left: one for one in reversed([slip, *rivals]) if one.mended is not None}
    right, left = edits.get(False), None if is_anchored else edits.get(True)
    if right and left and not is_bypassed(step, right):
        mends = [f"{x} on the {side}" for side, x in (("left", _text(step, left)), ("right", _text(step, right))) if x]
        either = f": it would hold with {', or with '.join(mends)}" * bool(mends)
        return replace(finding, reason=f"{reason}; either row may have slipped{either}")
    if left and not right:
        is_near = step.left.side.passage.file == finding.file and step.left.side.passage.cell == finding.cell
        line = min(step.left.number, finding.line) if is_near else finding.line
        return replace(finding, line=line, reason=reason + _would_hold(step, left))
    return replace(finding, suggestion=_text(step, right) if right else "")


def suspected(step: Step, slip: Explanation, doubt: str) -> Finding:
    """What the page would have to say more of is what the worlds made up: a function, a law, or else the letters."""
    sides, cast = slip.trial.sides, slip.trial.cast
    is_uneven = slip.trial.sense == "alike" and slip.trial.outcome == "fails"
    if is_uneven and not witness(slip.trial, *_described(step, slip)[1:]):
        return step.unchecked("the sides change at different rates, though together at the points tried", suspect=True)
    made_up = [name for call in parts(t.Apply, *sides) if (name := name_of(call))]
    unknown = letters(*sides) if step.left.has_unknown_command or step.right.has_unknown_command else made_up
    if words := [
        name for name in unknown if is_a_word(letter(name)) and is_written(name.text) and name.text not in USUAL
    ]:
        return step.unchecked(f"it depends on what {spoken(words[0])} is, which the page does not say")
    made_up = made_up or [name for name in letters(*sides) if name.text in cast.random] or list(letters(*sides))
    named = ", ".join(dict.fromkeys(spoken(name) for name in made_up[:6] if is_written(name.text))) or "a number"
    unsaid = TABLE[doubt].wording.format(named)
    reason = f"it fails as written{using(slip.trial)}, and is right only if {unsaid}"
    return step.unchecked(reason + _would_hold(step, slip), suspect=True)


def _would_hold(step: Step, slip: Explanation) -> str:
    return f"; it would hold with {text}" + " on the left" * slip.on_left if (text := _text(step, slip)) else ""


def _text(step: Step, slip: Explanation) -> str:
    """The author's side with the edit made. What was compared may be only a part of that side, such as an objective."""
    member, question = step.left if slip.on_left else step.right, slip.trial.question
    part, mended = question.left if slip.on_left else question.right, slip.mended
    if mended is None or is_odd(part, mended):
        return ""
    written = next((reading for reading in member.readings if part in reading.walk()), member.readings[0])
    if isinstance(written, t.Optimum) and written.operator == "argmin":  # a minimum was compared as a maximum
        part, mended = written.body, mended.body if isinstance(mended, t.Neg) else t.Neg(mended)
    elif step.sign == "sim" and isinstance(mended, t.Apply) and mended.given:
        part, mended = written, t.Apply(mended.function, mended.given)
    elif question.expansion and isinstance(written, t.Add) and written != part:  # the rest was left out
        kept = (mended,) if len(written.terms) == 2 else getattr(mended, "terms", (mended,))
        part, mended = written, t.Add((*kept, written.terms[-1]))
    whole = t.substitute(written, {part: mended})
    return corrected(step.line, member, written, whole) if part in written.walk() else ""


def source_of(premise: Equation, step: Step) -> str:
    if premise.line is step.line:
        return f"the first-order condition of the {'posterior' if contains(premise.relation, t.Call) else 'likelihood'}"
    return (
        f"the {'equation' if '=' in premise.relation.signs else 'inequality'} on line {premise.line.members[-1].number}"
    )


def _described(step: Step, slip: Explanation) -> tuple[str, str, str]:
    """What is wrong, and what the counter-example's two values are values of."""
    trial, left = slip.trial, slip.trial.question.left
    stated = [meaning.source for meaning in trial.unfolding.chosen.values() if meaning.source]
    where, sides = f" from line {stated[0].member.number}" if stated else "", ("the left side", "the right side")
    if premise := trial.question.premise:
        source = source_of(premise, step)
        if trial.sense == "solves":
            return f"this does not satisfy {source}{using(trial)}", "that equation's left side", "its right side"
        return f"this does not follow from {source}", *sides
    if Change("copied") in trial.changes:
        return f"the rows before and after have {spoken(left)} for {spoken(trial.question.right)}", "theirs", "this one"
    if Change("moments of a law") in trial.changes:
        return "these are not its mean and variance" + using(trial), "the true pair", "the pair that is written"
    if trial.question.expansion:
        return "this is not the expansion" + using(trial), *TERMS
    if trial.sense == "solves":
        return "the objective is not stationary there" + using(trial), "its derivative", "it should be"
    if slip.slip == "transpose" and trial.outcome == "void":
        return "the shapes of the vectors and matrices on the right do not fit" + using(trial), *sides
    if slip.slip == "direction":
        return "the inequality goes the other way" + using(trial), *sides
    if trial.sense in _FAILURES:
        reason, first, second = _FAILURES[trial.sense]
        return reason + using(trial), first, second
    if isinstance(left, t.Derivative) and is_head(left):
        derivative = "second " * (len(left.variables) == 2) + f"derivative of {spoken(left.body)}"
        return f"this is not the {derivative}{where or using(trial)}", "the derivative", sides[1]
    if (earlier := doubts.restated(trial)) and earlier.source:
        return f"this differs from the formula for {spoken(left)}{where}", "that formula", "this one"
    return "the two sides are not equal" + using(trial), *sides


def using(trial: Trial) -> str:
    """The definitions, conventions and readings that a trial rests on, as the end of a sentence."""
    meanings, equations = trial.unfolding.chosen.values(), trial.question.scope.page.equations
    imposed = {change.subject for change in trial.supposed}
    numbers = {meaning.source.member.number for meaning in meanings if meaning.source}
    numbers |= {equation.line.members[-1].number for equation in equations if equation.relation in imposed}
    used = [f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}"] if numbers else []
    used += trial.bases
    said = [f"using {' and '.join(used)}"] * bool(used)
    averaged = letters(*(moment.arguments[0] for moment in parts(t.Moment, *trial.sides)))
    fixed = trial.question.scope.symbols.random - trial.cast.random
    said += [f"with {spoken(name)} held fixed" for name in averaged if name.text in fixed]
    said += [
        f"if {spoken(Name(x))} has no other values" for x in trial.cast.listed if not trial.question.scope.range(x)
    ]
    for change in trial.changes:
        row = TABLE[change.name]
        lead = ("given that " if change.stated else "even if ") * (row.kind == "assumption")
        is_idle = change.name == "independent" and trial.cast.has_one_variate
        said += [lead + worded(change)] if row.wording and row.kind != "custom" and not is_idle else []
    return "".join(f", {part}" for part in said)


def worded(change: Change) -> str:
    return TABLE[change.name].wording.format(change.subject and spoken(change.subject))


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
        world, found = None, None
        with suppress(Undefined):
            if (world := trial.world(seed, style)) and _is_natural(trial, world):
                found = trial.compare(*sides, seed, style)
        failed = found[1] if found and not found[0] else []
        values, move = [shown(value) for value in failed], 1
        if trial.sense == "alike" and failed:  # rising at different rates, they may still peak together
            move = next((k for k, ratio in enumerate(failed, 1) if a.number(ratio) < 0), 0)
        if world and not values and trial.outcome == "void":
            values = [_value(world, side) for side in sides]
            values = values if values.count(_NO_VALUE) == 1 else []
        if not (world and values and move) or values[0] == values[1] and trial.sense != "alike":
            continue
        point = _point(trial, world)
        sentence = f"{left} is {values[0]} and {right} is {values[1]}"
        if not right and (other := trial.world(seed, style, move)):
            moved = listed({k: x for k, x in _point(trial, other).items() if x != point.get(k)})
            if trial.sense == "alike":
                yield point, f"from {listed(point)} to {moved}, {left} is {values[move - 1]}"
                continue
            sentence = f"{left} is {values[0]}, but at {moved} it is {values[1]}"
        yield point, f"at {listed(point)} {sentence}" if point else sentence


def in_world(trial: Trial, world: World) -> str:
    left, right = (_value(world, side) for side in trial.sides)
    return f"at {listed(_point(trial, world))} the left side is {left} and the right side is {right}"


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
    if trial.is_determined:  # its moments follow from the parameters
        free, outer = frozenset(cast.ranks) - bound - cast.random, []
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
    for term in [*defined * (not trial.is_determined), *outer[:8]]:
        with suppress(Undefined):
            name = term.text if isinstance(term, Name) else spoken(term)
            point |= {name: shown(world.of(trial.unfolding(term)))} if all(map(is_written, t.free_names(term))) else {}
    return point
