"""Where no closed form is found: the estimating equations, and with data their numerical solution."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import sympy

from ...algebra.asymptotes import INFINITE
from ...algebra.concavity import is_affine, is_concave, is_smooth
from ...algebra.rewriting import gathered, merged, shortest, size
from ...algebra.roots import cleared, polynomials
from ...algebra.signs import Facts
from ...derivation import Result, Sentence, sentence
from ...formula import tree as t
from ...formula.evaluate import evaluate
from ...formula.numerals import rounded
from ...formula.tree import Formula
from ...formula.values import Undefined, Value, exact, real
from ...judge import judge
from ...judge.claims import Comparison
from ..page import Undecided
from .calculus import MAX_SHOWN, to_polynomial
from .climb import climb
from .data import Data
from .landscape import Landscape
from .script import Script
from .stages import Equation, Monotone, Peak, Rivals, slope
from .steps import no_maximum

MAX_SPELLED = 14  # rows of a sum whose every stationary point is found exactly
DIGITS = 5


@dataclass(frozen=True)
class Found:
    """`peaks` has the values of the unknowns at each, the highest first, and the first `ties` are equally high.

    `method` names the sentence that says how they were found and what that proves. With `none`, there is no maximum.
    """

    peaks: tuple[tuple[Value, ...], ...] = ()
    method: str = ""
    ties: int = 1
    interval: bool = False  # whether the points between the tied peaks are as high
    none: Sentence | None = None


def solve_numerically(script: Script, land: Landscape, data: Data | None, inline: bool) -> dict[Any, Result]:
    script = replace(script, headed=not inline)
    core = _core(land)
    convex_region = all(is_affine(g, land.unknowns) and sign.nonnegative for g, sign in land.limits)
    concave = convex_region and not land.integers and is_concave(core.height, core.unknowns, core.inside)
    with script.within(land):
        equations = _equations(script, land)
        if concave:
            _say_concave(script, land, core)
    results = {x: Result("numeric", equations[x], maximum="global" if concave else "unproved") for x in land.unknowns}
    if not data or not all(data.fixes(e, land.unknowns) for e in (core.height, *(g for g, _ in land.limits))):
        script.say("needs_data")
        script.page.paragraph()
        return results
    script.part("numerical")
    numbers = replace(core, terms=merged(map(data.put, core.terms)), facts=Facts(), numeric=True)
    numbers = replace(numbers, limits=tuple((data.put(g), sign) for g, sign in land.limits))
    found = _exactly(script, numbers, data)
    if found is None:
        from .peaks import approximately

        found = approximately(script, numbers, data, concave)
    return _report(script, land, core, found, data, results)


def _core(land: Landscape) -> Landscape:
    """A function with the same maximisers: c·g(θ) and c·log g(θ) rise and fall with g, or with -g if c < 0."""
    constant, varying = gathered(land.height).as_independent(*land.unknowns, as_Add=False)
    if not (sign := land.inside.sign(constant).strict) or varying.is_Add and constant.is_number:
        return land
    inner = varying.args[0] if isinstance(varying, sympy.log) else varying
    return replace(land, terms=merged(sign * term for term in sympy.Add.make_args(inner)))


def _equations(script: Script, land: Landscape) -> dict[Any, Formula]:
    page, names = script.page, tuple(map(script.name, land.unknowns))
    if land.integers & set(land.unknowns) or not is_smooth(land.height, land.unknowns):
        script.part("first-order")
        script.say("no_equations", names=names, integer=bool(land.integers & set(land.unknowns)))
        problem = t.Optimum("argmax", t.Group(script.sum(land.terms)), names)
        page.given(t.equal(names[0] if len(names) == 1 else t.Listing(names), problem))
        return dict.fromkeys(land.unknowns, t.equal(names[0] if len(names) == 1 else t.Listing(names), problem))
    scores = {x: slope(land.terms, x) for x in land.unknowns}
    script.part("score")
    for x, score in scores.items():
        script.say("differentiate_by", x=script.name(x))
        page.show(t.equal(script.derivative(x), script.sum(score)))
    script.part("estimating")
    equations: dict[Any, Formula] = {x: t.equal(script.sum(score), 0) for x, score in scores.items()}
    script.say("estimating", count=len(names))
    page.given(*equations.values())
    (x, score), *others = scores.items()
    total = sympy.Add(*score)
    if not others and total.is_rational_function(x) and not total.has(sympy.Sum) and size(total) < MAX_SHOWN:
        product = cleared(total, land.inside, x)
        if found := polynomials([product.numerator], x, land.inside):
            equation = Equation(product, found[0], found[1][0])
            equations[x] = to_polynomial(script, x, score, equation, t.equal(script.sum(score), 0))
    script.say("no_closed_form", count=len(names))
    return equations


def _say_concave(script: Script, land: Landscape, core: Landscape) -> None:
    (x, *others), page = land.unknowns, script.page
    terms = () if others or not is_smooth(land.height, [x]) else slope(slope(land.terms, x), x)
    sign = land.inside.sign(sympy.Add(*terms)) if terms and size(sympy.Add(*terms)) < MAX_SHOWN else None
    if sign and sign.nonpositive:
        script.part("second-order")
        script.say("second")
        second = script.write(shortest(sympy.Add(*terms)))
        page.show(t.chain(script.derivative(x, 2), "=", second, "<" if sign.negative else "<=", 0))
        if any(term.has(sympy.polygamma) for term in terms) and len(terms) > 1:
            name = script.name(x)
            script.say("trigamma", inequality=page.checked(t.chain(t.call("trigamma", name), ">", 1 / name)))
        script.say("concave_so")
    elif core is not land and land.height.has(sympy.log(core.height), sympy.log(-core.height)):
        script.say("concave_core", core=script.sum(core.terms))
    else:
        logs = {type(node).__name__ for log in land.height.atoms(sympy.log) for node in sympy.preorder_traversal(log)}
        script.say("concave_by_rules", holder=bool(logs & {"Sum", "gamma", "beta"}))


def _exactly(script: Script, land: Landscape, data: Data) -> Found | None:
    """One unknown, whose score has a fixed sign or is a ratio of polynomials."""
    x, *others = land.unknowns
    for total in land.height.atoms(sympy.Sum):
        _, low, high = total.limits[0]
        if high - low >= MAX_SPELLED or not total.function.diff(x).is_rational_function(x):
            return None
    if others or x in land.integers or any(g.has(sympy.Indexed) for g, _ in land.limits):
        return None
    stage = climb(replace(land, terms=merged(map(data.spelled_out, land.terms))), x)
    if not isinstance(stage, Monotone | Peak | Rivals) or stage.conditions:
        return None
    if stage.best is None:
        return Found(none=no_maximum(script, stage))
    points, ties = [stage.best], 1
    if isinstance(stage, Rivals):
        lower = [c for c in stage.candidates if c not in stage.winners and not c.side and c.height not in INFINITE]
        points, ties = (
            [c.point for c in (*stage.winners, *sorted(lower, key=lambda c: -c.height.evalf()))],
            len(stage.winners),
        )
    values = [data.value(point) for point in points]
    method = "one_sign" if isinstance(stage, Monotone) else "every_root"
    return Found(tuple((v if exact(v).denominator < 10**9 else real(v),) for v in values), method, ties)


def _report(
    script: Script, land: Landscape, core: Landscape, found: Found, data: Data, results: dict[Any, Result]
) -> dict[Any, Result]:
    page, names = script.page, tuple(map(script.name, land.unknowns))
    if found.none:
        script.say("with_data", reason=found.none)
        page.paragraph()
        return dict.fromkeys(results, Result("none", reason=found.none))
    script.say(found.method, count=len(found.peaks))
    if len(found.peaks) > 1 and not found.interval:
        context = page.context.fix(data.context.values)
        heights = [_height(script.head, context, names, peak) for peak in found.peaks]
        if None not in heights:
            page.table(
                (*names, script.head), ([rounded(v, DIGITS) for v in (*p, h)] for p, h in zip(found.peaks, heights))
            )
            script.say("highest_peak" if found.ties == 1 else "highest_peaks")
    for peak in found.peaks[: found.ties]:
        _show_peak(script, core, data, peak)
    maximum = "local" if found.method == "search" else "unproved" if found.method == "rough_search" else "global"
    if maximum != "global":
        script.say("not_proved_global")
    for k, (x, result) in enumerate(results.items()):
        values = sorted(peak[k] for peak in found.peaks[: found.ties])
        if abs(values[-1] - values[0]) <= 1e-7 * max(map(abs, values)):
            results[x] = replace(result, value=values[0], maximum=maximum)  # type: ignore[arg-type]
            continue
        shown = tuple(rounded(value, DIGITS) for value in (values[0], values[-1]))
        reason = sentence(
            "maximise.numerical_interval" if found.interval else "maximise.numerical_tie",
            x=names[k],
            low=shown[0],
            high=shown[1],
        )
        interval = (float(values[0]), float(values[-1])) if found.interval else None
        results[x] = Result("not unique", interval=interval, maximum=maximum, reason=reason)  # type: ignore[arg-type]
    page.paragraph()
    return results


def _height(function: Formula, context: Any, names: tuple[t.Name, ...], point: tuple[Value, ...]) -> Value | None:
    try:
        return evaluate(function, context, {name.text: value for name, value in zip(names, point)})
    except Undefined:
        return None


def _show_peak(script: Script, land: Landscape, data: Data, peak: tuple[Value, ...]) -> None:
    """The judge confirms, in high precision, that no small move of one unknown does better."""
    names = tuple(map(script.name, land.unknowns))
    at = {name.text: value for name, value in zip(names, peak)}
    function = script.plainly(land.height)
    claims, shown = [], []
    for x, name, value in zip(land.unknowns, names, peak):
        whole = x in land.integers
        shown.append(
            t.chain(name, "=" if whole else "approx", t.number(exact(value)) if whole else rounded(real(value), DIGITS))
        )
        step = Fraction(1) if whole else (abs(exact(value)) or Fraction(1)) / 10**4
        for moved in (exact(value) - step, exact(value) + step):
            limits = [(data.value(g, at | {name.text: moved}), sign) for g, sign in land.limits]
            if all(g is None or (g > 0) - (g < 0) in sign.examples() for g, sign in limits):
                claims.append(
                    Comparison(function + t.number(Fraction(1, 10**12)), ">=", t.At(function, name, t.number(moved)))
                )
    context = replace(data.context.fix(at), assumptions=())
    verdicts = [judge(claim, context, quick=True).kind for claim in claims]
    if "wrong" in verdicts:
        raise Undecided(sentence("maximise.inaccurate"))
    with script.page.scope(context):
        script.page.conclude(shown, *(claim for claim, kind in zip(claims, verdicts) if kind != "unchecked"))
