"""The steps that argue each kind of stage."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from ...algebra.asymptotes import INFINITE, towards
from ...algebra.rewriting import expanded, factored, shortest, size
from ...algebra.signs import Sign
from ...derivation import Phrase, Sentence, sentence
from ...formula import tree as t
from ...formula.numerals import rounded, stated
from ...formula.tree import Formula
from ...judge import judge
from ...judge.claims import Comparison, Maximiser
from .calculus import differentiate, second_order, set_to_zero, show_roots, solve
from .data import Data
from .script import Script
from .stages import Candidate, Empty, Equation, Flat, Median, Monotone, Peak, Rivals, Stage, Threshold

MAX_ARGUMENT = 12  # symbols in a maximiser that is written as the argument of the likelihood
MAX_TABLED = 7  # symbols in a height that is shown beside its value


def argue(script: Script, stage: Stage, data: Data) -> None:
    with script.within(stage.land, stage.x, stage.span):
        match stage:
            case Empty():
                script.part("first-order")
                script.say("state", reason=no_maximum(script, stage))
            case Flat():
                _flat(script, stage)
            case Monotone():
                _monotone(script, stage)
            case Peak():
                _peak(script, stage)
            case Rivals():
                _rivals(script, stage, data)
            case Median():
                _median(script, stage)
            case Threshold():
                _threshold(script, stage)
    script.page.paragraph()


def no_maximum(script: Script, stage: Stage) -> Sentence:
    """Why a stage without a best value has none."""
    if isinstance(stage, Empty):
        return sentence("maximise.impossible", x=script.name(stage.x))
    if isinstance(stage, Rivals):
        point, height = stage.winners[0].point, stage.winners[0].height
    else:
        assert isinstance(stage, Monotone)
        point, height = stage.span.end(stage.direction).value, stage.summit
    key = "unbounded" if height == sympy.oo else "never_reached" if point in INFINITE else "open_end"
    return sentence(f"maximise.{key}", **script.approach(stage.land, stage.x, point))


def allowed(script: Script, stage: Stage) -> Formula | None:
    return script.range(stage.span).relation(script.name(stage.x))


def conclude(script: Script, stage: Stage, best: Formula | None = None) -> None:
    """Displays the maximiser, which the judge tries against other allowed values."""
    x, best = script.name(stage.x), best or script.write(stage.best)
    with script.page.scope():
        if stage.x in stage.land.integers or stage.x in stage.land.choices:
            script.page.context = script.page.context.narrow(x, script.general.variables[x.text].range)
        function = script.sum(term for term in stage.land.terms if term.has(stage.x))
        script.page.conclude([t.equal(x, best)], Maximiser(function, {x: best}))


def _flat(script: Script, stage: Flat) -> None:
    script.part("score")
    span = allowed(script, stage)
    script.say("flat", x=script.name(stage.x))
    script.page.show(t.equal(script.derivative(stage.x), 0))
    script.say("flat_so", x=script.name(stage.x), span=span)


def _monotone(script: Script, stage: Monotone) -> None:
    x, rising = script.name(stage.x), stage.direction > 0
    script.part("score")
    if stage.x in stage.land.integers:
        script.say("as_real", x=x)
    differentiate(script, stage, stage.comparison)
    script.part("monotonicity")
    script.say("monotone", x=x, rising=rising, span=allowed(script, stage))
    if stage.best is None:
        script.say("state", reason=no_maximum(script, stage))
    else:
        script.say("at_end", x=x, rising=rising)
        conclude(script, stage)


def _peak(script: Script, stage: Peak) -> None:
    script.part("score")
    differentiate(script, stage)
    script.part("first-order")
    solve(script, stage, set_to_zero(script, stage, stage.equation))
    script.part("second-order")
    second_order(script, stage)
    if stage.clipped:
        script.part("constraint")
        script.say("clipped", x=script.name(stage.x), span=allowed(script, stage))
        conclude(script, stage)
    elif script.over == script.start.unknowns == (stage.x,):
        _end_points(script, stage)


def _end_points(script: Script, stage: Peak) -> None:
    x, level, land = script.name(stage.x), script.objective.level, stage.land
    ends = [end.value for end in (stage.span.low, stage.span.high) if end.closed]
    if not ends or any(towards(land.height, stage.x, end, land.inside) != -sympy.oo for end in ends):
        return
    points = tuple(map(script.write, ends))
    if level and script.headed and size(stage.best) <= MAX_ARGUMENT:
        zeros = [t.substitute(level, {x: point}) for point in points]
        peak = t.substitute(level, {x: _inline(script.write(stage.best))})
        relation = t.Relation((*zeros, t.number(0), peak), ("=",) * len(zeros) + ("<",))
        context = script.general.assume(*script.relations(stage.conditions))
        if all(judge(Comparison(*link), context, quick=True).holds for link in relation.links()):
            with script.page.scope(context):
                script.part("end-points")
                script.say("end_points", count=len(ends))
                script.page.show(relation)
            return
    script.say("vanishes", level=script.level, points=tuple(t.equal(x, p) for p in points))


def _inline(formula: Formula) -> Formula:
    return replace(formula, slash=True) if isinstance(formula, t.Div) else formula


def _rivals(script: Script, stage: Rivals, data: Data) -> None:
    x = script.name(stage.x)
    if isinstance(stage.relaxed, Peak):
        script.part("score")
        script.say("as_real", x=x)
        _peak(replace(script, headed=False), replace(stage.relaxed, land=replace(stage.land, integers=frozenset())))
    elif stage.equation:
        script.part("score")
        differentiate(script, stage)
        script.part("first-order")
        set_to_zero(script, stage, stage.equation)
        _stationary_points(script, stage, stage.equation)
    script.part("comparison")
    script.say("neighbours" if stage.relaxed else "candidates" if stage.equation else "choices", x=x)
    if len(stage.candidates) > 1:
        script.page.table((x, script.head), _rows(script, stage, data))
    if stage.best is None:
        script.say("state", reason=no_maximum(script, stage))
    elif stage.tied:
        script.say("state", reason=tie(script, stage, data))
    else:
        script.say("only_candidate" if len(stage.candidates) == 1 else "highest", open=len(stage.winners) > 1)
        if stage.winners[0].by_limit:
            script.page.given(t.equal(x, script.write(stage.best)))
            return
        with script.page.scope(script.page.context.fix(data.context.values)):
            conclude(script, stage)


def tie(script: Script, stage: Rivals, data: Data) -> Sentence:
    def point(place: Any) -> t.Relation:
        x, formula, value = script.name(stage.x), script.write(place), data.value(place)
        return t.equal(x, formula) if value is None or place.is_Rational else stated(x, value, formula)

    return sentence("maximise.tie", points=tuple(point(winner.point) for winner in stage.winners))


def _stationary_points(script: Script, stage: Rivals, equation: Equation) -> None:
    if zeros := (*stage.stationary, *stage.discarded):
        script.say("roots", count=len(zeros))
        show_roots(script, equation, zeros)
    if stage.discarded:
        u = script.write(equation.scale.u)
        roots = tuple(t.equal(u, script.write(root)) for root in stage.discarded)
        script.say("discarded", roots=roots, span=allowed(script, stage))


def _rows(script: Script, stage: Rivals, data: Data) -> list[tuple[Phrase, Phrase]]:
    def row(candidate: Candidate) -> tuple[Phrase, Phrase]:
        point, height = script.write(candidate.point), script.write(candidate.height)
        if not candidate.side and not candidate.by_limit and candidate.height not in INFINITE:
            script.page.checked(t.equal(script.at(stage.x, point), height))
        if not candidate.height.is_Rational and (value := data.value(candidate.height)) is not None:
            height = stated(height, value) if size(candidate.height) <= MAX_TABLED else rounded(value)
        if not candidate.point.is_number and (value := data.value(candidate.point)) is not None:
            point = stated(point, value)
        return sentence("maximise.approached", point=point) if candidate.side else point, height

    return [row(candidate) for candidate in stage.candidates]


def _median(script: Script, stage: Median) -> None:
    page, x = script.page, script.name(stage.x)
    deviations = script.write(stage.deviations)
    symbol = stage.name
    median = script.general.definitions[symbol]
    assert isinstance(median, t.Fold)
    script.part("score")
    script.say("deviations", x=x, total=deviations)
    signs = replace(
        median,
        operator="sum",
        body=t.call("sign", x - t.Group(median.body) if isinstance(median.body, t.Add) else x - median.body),
    )
    scale = script.write(factored(abs(stage.deviations.function.args[0].diff(stage.x))))
    page.show(t.equal(t.Derivative(deviations, (x,)), signs if scale == t.number(1) else scale * signs))
    script.part("first-order")
    script.say("median", x=x, term=median.body)
    page.let(symbol, median)
    if stage.best.is_Symbol:
        page.conclude([t.equal(x, symbol, median)], Maximiser(-deviations, {x: symbol}))
    else:
        page.given(t.equal(symbol, median))
        script.say("clipped_median", span=allowed(script, stage))
        conclude(script, stage)
    script.say("median_even", size=median.high - median.low + 1 if median.low != t.number(1) else median.high)


def _threshold(script: Script, stage: Threshold) -> None:
    page, x, kink = script.page, script.name(stage.x), script.write(stage.kink)
    script.part("score")
    script.say("kink", x=x, kink=kink)
    for side, piece in ((1, stage.right), (-1, stage.left)):
        where = t.chain(x, ">" if side > 0 else "<", kink)
        with script.within(stage.land.assuming((side * (stage.x - stage.kink), Sign.POSITIVE))):
            script.say("piece", where=where)
            page.show(t.equal(script.derivative(stage.x), script.sum(piece.score)))
        script.say("piece_peak", clipped=bool(piece.clipped))
        conclude(script, piece)
    script.part("comparison")
    script.say("threshold", kink=kink)
    conclude(script, stage)
    centre, width = (shortest(expanded((stage.left.best + side * stage.right.best) / 2)) for side in (1, -1))
    if not centre.has(sympy.Min, sympy.Max) and len(stage.right.roots) == 1 and stage.right.equation.scale.u == stage.x:
        script.say("soft", centre=script.write(centre), kink=kink, width=script.write(width))
