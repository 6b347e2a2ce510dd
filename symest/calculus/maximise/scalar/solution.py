"""The maximum for the data at hand, where there is no formula for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

import sympy
from sympy import Expr

from ....algebra.asymptotes import INFINITE
from ....algebra.concavity import is_smooth
from ....algebra.rewriting import merged
from ....algebra.signs import Facts
from ....derivation import Result, sentence
from ....formula import tree as t
from ....formula.evaluate import evaluate
from ....formula.numerals import numeral, places, rounded
from ....formula.values import Undefined, Value, exact, real
from ....judge.claims import Comparison
from ....kernel.facts import Refuted, Undecided
from ....numerics.roots import precise_root
from .data import GivenNumbers
from .degenerate import exact_fit, without_idle
from .elimination import eliminate
from .findings import Peaks, Point, as_value
from .narrator import Narrator
from .program import Program
from .stages import Candidates, Monotone, SinglePeak, slope
from .steps import no_maximum

RESOLUTION = 1e-30  # a root beyond it may be the work of rounded coefficients
MAX_ROOTED = 14  # rows of a sum whose every stationary point is found exactly
DIGITS = 5
SAME = 1e-7  # relative difference within which two tied peaks share a coordinate
STEP = Fraction(1, 10**4)  # relative size of the moves by which a peak is checked
SLACK = t.number(Fraction(1, 10**12))


def solve_for_data(
    narrator: Narrator, program: Program, core: Program, single: bool, data: GivenNumbers, results: dict[Expr, Result]
) -> dict[Expr, Result]:
    """With `single`, it is proved that every local maximum is a global one."""
    if program.choices.keys() & set(program.unknowns):
        raise Undecided(sentence("maximise.no_form"))
    numbers = replace(core, terms=merged(map(data.put, core.terms)), facts=Facts(), letters=(), numeric=True)
    numbers = replace(numbers, limits=tuple((data.put(g), sign) for g, sign in program.limits))
    spelled = cache(lambda: replace(numbers, terms=merged(map(data.exactly, core.terms))))
    active = without_idle(numbers, spelled, data)
    if idle := tuple(x for x in program.unknowns if x not in active.unknowns):
        reason = sentence("maximise.idle", f=narrator.noun, names=tuple(map(narrator.name, idle)))
        narrator.say("state", reason=reason)
        rest = solve_for_data(narrator, active, active, single, data, {x: results[x] for x in active.unknowns})
        if (first := rest[active.unknowns[0]]).status == "none":
            return dict.fromkeys(results, first)
        return {x: rest.get(x, Result("not unique", maximum=first.maximum, reason=reason)) for x in results}
    found = _find(narrator, numbers, spelled, single, data)
    if found.peaks and (why := exact_fit(narrator, program, data, found.peaks[0])):
        found = Peaks(none=why)
    if found.none:
        narrator.say("with_data", reason=found.none)
        return dict.fromkeys(results, Result("none", reason=found.none))
    narrator.say(found.method, count=len(found.peaks))
    if len(found.peaks) > 1 and not found.interval:
        _compare(narrator, program, found, data)
    _show_peaks(narrator, core, data, found.peaks[: found.ties])
    if _is_on_edge(numbers, data, found.peaks[0]):
        results = {x: replace(result, formula=narrator.problem(core)) for x, result in results.items()}
        if found.method != "one_sign":
            narrator.say("on_edge")
    if found.maximum != "global":
        narrator.say("not_proved_global")
    return _results(narrator, found, results)


def _find(
    narrator: Narrator, program: Program, spelled: Callable[[], Program], single: bool, data: GivenNumbers
) -> Peaks:
    """A polynomial equation is solved exactly, unless a search is proof enough.

    `program` has its irrational numbers rounded, and `spelled` gives it exactly, with its sums written out.
    """
    x, summed = program.unknowns[0], program.height.has(sympy.Sum)
    rational = not any(part.has(x) for term in slope(program.terms, x) for part in _transcendental(term))
    few = all(high - low < MAX_ROOTED for total in program.height.atoms(sympy.Sum) for _, low, high in total.limits)
    if rational and few and not (single and summed):
        terms = merged(data.put(data.spelled_out(term)) for term in program.terms)
        found = _exactly(narrator, replace(program, terms=terms), data)
        if found and all(not value or RESOLUTION < abs(real(value)) < 1 / RESOLUTION for (value,) in found.peaks):
            return found
    if (bracketed := single and _is_plain_interval(program)) and not summed:
        narrator.confirm(program.terms, x, slope(program.terms, x))
    if bracketed and not summed and (found := _by_bracketing(program, data)):
        return found
    from .peaks import approximately

    found = approximately(narrator, program, spelled, data, single) or (
        _exactly(narrator, spelled(), data) if few else None
    )
    if not (found := found or (_by_bracketing(program, data) if bracketed and summed else None)):
        raise Undecided(sentence("maximise.no_peak", f=narrator.noun))
    return found


def _transcendental(e: Expr) -> list[Expr]:
    return [*e.atoms(sympy.Function), *(power for power in e.atoms(sympy.Pow) if not power.exp.is_Integer)]


def _is_plain_interval(program: Program) -> bool:
    x, *others = program.unknowns
    smooth = not others and not program.is_discrete(x) and is_smooth(program.height, [x])
    return smooth and all(g.free_symbols == {x} for g, _ in program.limits)


def _by_bracketing(program: Program, data: GivenNumbers) -> Peaks | None:
    """Slower than floating point on many rows, but nothing overflows."""
    (x,) = program.unknowns
    low, high = (real(data.value(end)) if (end := program.end(x, side)).is_finite else None for side in (-1, 1))
    score = data.function(sympy.Add(*slope(program.terms, x)), x)
    try:
        zero = precise_root(lambda value: -real(score(value)), low, high)
    except Undefined:
        return None
    return None if zero is None else Peaks(((zero,),), "concave_search", "global")


def _exactly(narrator: Narrator, program: Program, data: GivenNumbers) -> Peaks | None:
    """One unknown, whose score has a fixed sign or is a ratio of polynomials."""
    x, *others = program.unknowns
    if others or x in program.integers or any(g.has(sympy.Indexed) for g, _ in program.limits):
        return None
    stage = eliminate(program, x)
    if not isinstance(stage, Monotone | SinglePeak | Candidates) or stage.conditions:
        return None
    if stage.best is None:
        return Peaks(none=no_maximum(narrator, stage))
    points, ties = [stage.best], 1
    if isinstance(stage, Candidates):
        lower = [c for c in stage.candidates if c not in stage.winners and not c.side and c.height not in INFINITE]
        points = [c.point for c in (*stage.winners, *sorted(lower, key=lambda c: -c.height.evalf()))]
        ties = len(stage.winners)
    if None in (values := [data.value(point) for point in points]):
        return None
    method = "one_sign" if isinstance(stage, Monotone) else "every_root"
    return Peaks(tuple((as_value(value),) for value in values), method, "global", ties)


def _at(program: Program, point: Point) -> dict[str, Value]:
    return {x.name: value for x, value in zip(program.unknowns, point)}


def _is_on_edge(program: Program, data: GivenNumbers, peak: Point) -> bool:
    if any(map(program.is_discrete, program.unknowns)) or not is_smooth(program.height, program.unknowns):
        return False
    margins = (data.least(g, _at(program, peak)) for g, sign in program.limits if not sign.nonzero)
    tolerance = SAME * min(abs(real(value)) or SAME for value in peak)
    return any(margin is not None and abs(real(margin)) < tolerance for margin in margins)


def _compare(narrator: Narrator, program: Program, found: Peaks, data: GivenNumbers) -> None:
    context = narrator.page.context.fix(data.context.values)
    try:
        rows = [(*peak, evaluate(narrator.head, context, _at(program, peak))) for peak in found.peaks]
    except Undefined:  # it has a constant term that the data leave open
        return
    header = (*map(narrator.name, program.unknowns), narrator.head)
    narrator.page.table(header, ([rounded(value, DIGITS) for value in row] for row in rows))
    narrator.say("highest_peak" if found.ties == 1 else "highest_peaks")


def _show_peaks(narrator: Narrator, program: Program, data: GivenNumbers, peaks: tuple[Point, ...]) -> None:
    """The judge confirms, in high precision, that no small move of one unknown does better."""
    names, function = tuple(map(narrator.name, program.unknowns)), narrator.plainly(program.height)

    def height(point: Point) -> t.Formula:
        return t.substitute(function, {name: t.number(exact(value)) for name, value in zip(names, point)})

    valued = (peak for peak in peaks if data.value(program.height, _at(program, peak)) is not None)  # 0 log 0 is not
    around = ((peak, [height(moved) for moved in _neighbours(program, data, peak)]) for peak in valued)
    claims = [Comparison(height(peak) + SLACK, ">=", t.call("max", *others)) for peak, others in around if others]
    apart = [_point((name,), (value,)) for name, value in zip(names, peaks[0])]
    shown = apart if len(peaks) == 1 else [_point(names, peak) for peak in peaks]
    with narrator.page.scope(replace(narrator.page.context.fix(data.context.values), assumptions=())):
        try:
            narrator.page.conclude(shown, *claims)
        except Refuted:
            raise Undecided(sentence("maximise.inaccurate")) from None


def _neighbours(program: Program, data: GivenNumbers, peak: Point) -> Iterator[Point]:
    """Those that are allowed."""
    for k, x in enumerate(program.unknowns):
        step = Fraction(1) if x in program.integers else (abs(exact(peak[k])) or 1) * STEP
        for moved in ((*peak[:k], exact(peak[k]) + side * step, *peak[k + 1 :]) for side in (-1, 1)):
            margins = [(data.least(g, _at(program, moved)), sign) for g, sign in program.limits]
            if all(g is not None and (g > 0) - (g < 0) in sign.examples() for g, sign in margins):
                yield moved


def _results(narrator: Narrator, found: Peaks, results: dict[Expr, Result]) -> dict[Expr, Result]:
    names, best = tuple(map(narrator.name, results)), found.peaks[: found.ties]
    points = tuple(_point(names, peak) for peak in best)
    tie = "maximise.tie" if found.maximum == "global" else "maximise.local_tie"
    reason = sentence("maximise.numerical_interval" if found.interval else tie, points=points)
    for x, values in zip(results, zip(*best)):
        low, high = min(map(float, values)), max(map(float, values))
        results[x] = replace(results[x], value=values[0], maximum=found.maximum)
        if high - low > SAME * max(abs(low), abs(high)):
            interval = (low, high) if found.interval else None
            results[x] = replace(results[x], status="not unique", formula=None, interval=interval, reason=reason)
    return results


def _point(names: tuple[t.Name, ...], peak: Point) -> t.Relation:
    """`θ ≈ 2.8284`, or `(w, c) = (0.75, -0.5)`."""
    plain = all(type(value) is Fraction and places(value) is not None for value in peak)
    values = tuple(numeral(value, decimals=True) if plain else rounded(value, DIGITS) for value in peak)
    left, right = (t.Listing(items) if len(items) > 1 else items[0] for items in (names, values))
    return t.chain(left, "=" if plain else "approx", right)
