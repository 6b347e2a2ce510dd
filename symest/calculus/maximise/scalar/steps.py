"""The steps that argue each kind of stage."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Expr

from ....algebra.asymptotes import INFINITE, towards
from ....algebra.rewriting import expanded, factored, shortest, size
from ....algebra.signs import Sign
from ....derivation import Phrase, Sentence, sentence
from ....formula import tree as t
from ....formula.numerals import rounded, stated
from ....formula.tree import Formula
from ....judge import judge
from ....judge.claims import Comparison, Maximiser
from ....model.arithmetic import count
from .calculus import differentiate, second_order, set_to_zero, show_roots, solve
from .data import GivenNumbers
from .narrator import Narrator
from .stages import Candidate, Candidates, ClearedScore, Empty, Flat, Median, Monotone, SinglePeak, Stage, Threshold

MAX_ARGUMENT = 12  # symbols in a maximiser that is written as the argument of the likelihood
MAX_TABLED = 7  # symbols in a height that is shown beside its value


def argue(narrator: Narrator, stage: Stage, data: GivenNumbers) -> None:
    with narrator.within(stage.program, stage.x, stage.span):
        match stage:
            case Empty():
                narrator.part("first-order")
                narrator.say("state", reason=no_maximum(narrator, stage))
            case Flat():
                _flat(narrator, stage)
            case Monotone():
                _monotone(narrator, stage)
            case SinglePeak():
                _peak(narrator, stage)
            case Candidates():
                _compare(narrator, stage, data)
            case Median():
                _median(narrator, stage)
            case Threshold():
                _threshold(narrator, stage)
    narrator.page.paragraph()


def no_maximum(narrator: Narrator, stage: Stage) -> Sentence:
    """Why a stage without a best value has none."""
    if isinstance(stage, Empty):
        return sentence("maximise.impossible", x=narrator.name(stage.x))
    assert isinstance(stage, Monotone | Candidates)
    point, height = stage.approached.point, stage.approached.height
    key = "unbounded" if height == sympy.oo else "never_reached" if point in INFINITE else "open_end"
    return sentence(f"maximise.{key}", **narrator.approach(stage.program, stage.x, point))


def allowed(narrator: Narrator, stage: Stage) -> Formula | None:
    return narrator.range(stage.span).relation(narrator.name(stage.x))


def conclude(narrator: Narrator, stage: Stage, best: Formula | None = None) -> None:
    """Displays the maximiser, which the judge tries against other allowed values."""
    x, best = narrator.name(stage.x), best or narrator.write(stage.best)
    with narrator.page.scope():
        if stage.x in stage.program.integers or stage.x in stage.program.choices:
            narrator.page.context = narrator.page.context.narrow(x, narrator.general.variables[x.text].range)
        function = narrator.sum(term for term in stage.program.terms if term.has(stage.x))
        narrator.page.conclude([t.equal(x, best)], Maximiser(function, {x: best}))


def _flat(narrator: Narrator, stage: Flat) -> None:
    narrator.part("score")
    span = allowed(narrator, stage)
    narrator.say("flat", x=narrator.name(stage.x))
    narrator.page.show(t.equal(narrator.derivative(stage.x), 0))
    narrator.say("flat_so", x=narrator.name(stage.x), span=span)


def _monotone(narrator: Narrator, stage: Monotone) -> None:
    x, rising = narrator.name(stage.x), stage.direction > 0
    narrator.part("score")
    if stage.x in stage.program.integers:
        narrator.say("as_real", x=x)
    differentiate(narrator, stage, stage.comparison)
    narrator.part("monotonicity")
    narrator.say("monotone", x=x, rising=rising, span=allowed(narrator, stage))
    if stage.best is None:
        narrator.say("state", reason=no_maximum(narrator, stage))
    else:
        narrator.say("at_end", x=x, rising=rising)
        conclude(narrator, stage)


def _peak(narrator: Narrator, stage: SinglePeak) -> None:
    narrator.part("score")
    differentiate(narrator, stage)
    narrator.part("first-order")
    solve(narrator, stage, set_to_zero(narrator, stage, stage.equation))
    narrator.part("second-order")
    second_order(narrator, stage)
    if stage.clipped:
        narrator.part("constraint")
        narrator.say("clipped", x=narrator.name(stage.x), span=allowed(narrator, stage))
        conclude(narrator, stage)
    elif narrator.over == narrator.start.unknowns == (stage.x,):
        _end_points(narrator, stage)


def _end_points(narrator: Narrator, stage: SinglePeak) -> None:
    x, level, program = narrator.name(stage.x), narrator.objective.level, stage.program
    ends = [end.value for end in (stage.span.low, stage.span.high) if end.closed]
    if not ends or any(towards(program.height, stage.x, end, program.inside) != -sympy.oo for end in ends):
        return
    points = tuple(map(narrator.write, ends))
    if level and narrator.headed and size(stage.best) <= MAX_ARGUMENT:
        zeros = [t.substitute(level, {x: point}) for point in points]
        peak = t.substitute(level, {x: _inline(narrator.write(stage.best))})
        relation = t.Relation((*zeros, t.number(0), peak), ("=",) * len(zeros) + ("<",))
        context = narrator.general.assume(*narrator.relations(stage.conditions))
        if all(judge(Comparison(*link), context, quick=True).holds for link in relation.links()):
            with narrator.page.scope(context):
                narrator.part("end-points")
                narrator.say("end_points", count=len(ends))
                narrator.page.show(relation)
            return
    narrator.say("vanishes", level=narrator.level, points=tuple(t.equal(x, p) for p in points))


def _inline(formula: Formula) -> Formula:
    return replace(formula, slash=True) if isinstance(formula, t.Div) else formula


def _compare(narrator: Narrator, stage: Candidates, data: GivenNumbers) -> None:
    x = narrator.name(stage.x)
    if isinstance(stage.relaxed, SinglePeak):
        narrator.part("score")
        narrator.say("as_real", x=x)
        _peak(
            replace(narrator, headed=False),
            replace(stage.relaxed, program=replace(stage.program, integers=frozenset())),
        )
    elif stage.equation:
        narrator.part("score")
        differentiate(narrator, stage)
        narrator.part("first-order")
        set_to_zero(narrator, stage, stage.equation)
        _stationary_points(narrator, stage, stage.equation)
    narrator.part("comparison")
    narrator.say("neighbours" if stage.relaxed else "candidates" if stage.equation else "choices", x=x)
    if len(stage.candidates) > 1:
        narrator.page.table((x, narrator.head), _rows(narrator, stage, data))
    if stage.best is None:
        narrator.say("state", reason=no_maximum(narrator, stage))
    elif stage.tied:
        narrator.say("state", reason=tie(narrator, stage, data))
    else:
        narrator.say("only_candidate" if len(stage.candidates) == 1 else "highest", open=len(stage.winners) > 1)
        if stage.winners[0].by_limit:
            narrator.page.given(t.equal(x, narrator.write(stage.best)))
            return
        with narrator.page.scope(narrator.page.context.fix(data.context.values)):
            conclude(narrator, stage)


def tie(narrator: Narrator, stage: Candidates, data: GivenNumbers) -> Sentence:
    def point(place: Expr) -> t.Relation:
        x, formula, value = narrator.name(stage.x), narrator.write(place), data.value(place)
        return t.equal(x, formula) if value is None or place.is_Rational else stated(x, value, formula)

    return sentence("maximise.tie", points=tuple(point(winner.point) for winner in stage.winners))


def _stationary_points(narrator: Narrator, stage: Candidates, equation: ClearedScore) -> None:
    if zeros := (*stage.stationary, *stage.discarded):
        narrator.say("roots", count=len(zeros))
        show_roots(narrator, equation, zeros)
    if stage.discarded:
        u = narrator.write(equation.scale.u)
        roots = tuple(t.equal(u, narrator.write(root)) for root in stage.discarded)
        narrator.say("discarded", roots=roots, span=allowed(narrator, stage))


def _rows(narrator: Narrator, stage: Candidates, data: GivenNumbers) -> list[tuple[Phrase, Phrase]]:
    def row(candidate: Candidate) -> tuple[Phrase, Phrase]:
        point, height = narrator.write(candidate.point), narrator.write(candidate.height)
        if not candidate.side and not candidate.by_limit and candidate.height not in INFINITE:
            narrator.page.checked(t.equal(narrator.at(stage.x, point), height))
        if not candidate.height.is_Rational and (value := data.value(candidate.height)) is not None:
            height = stated(height, value) if size(candidate.height) <= MAX_TABLED else rounded(value)
        if not candidate.point.is_number and (value := data.value(candidate.point)) is not None:
            point = stated(point, value)
        return sentence("maximise.approached", point=point) if candidate.side else point, height

    return [row(candidate) for candidate in stage.candidates]


def _median(narrator: Narrator, stage: Median) -> None:
    page, x = narrator.page, narrator.name(stage.x)
    deviations = narrator.write(stage.deviations)
    symbol = stage.name
    median = narrator.general.definitions[symbol]
    assert isinstance(median, t.Fold)
    narrator.part("score")
    narrator.say("deviations", x=x, total=deviations)
    signs = replace(
        median,
        operator="sum",
        body=t.call("sign", x - t.Group(median.body) if isinstance(median.body, t.Add) else x - median.body),
    )
    scale = narrator.write(factored(abs(stage.deviations.function.args[0].diff(stage.x))))
    page.show(t.equal(t.Derivative(deviations, (x,)), signs if scale == t.number(1) else scale * signs))
    narrator.part("first-order")
    narrator.say("median", x=x, term=median.body)
    page.let(symbol, median)
    if stage.best.is_Symbol:
        page.conclude([t.equal(x, symbol, median)], Maximiser(-deviations, {x: symbol}))
    else:
        page.given(t.equal(symbol, median))
        narrator.say("clipped_median", span=allowed(narrator, stage))
        conclude(narrator, stage)
    narrator.say("median_even", size=count(median.low, median.high))


def _threshold(narrator: Narrator, stage: Threshold) -> None:
    page, x, kink = narrator.page, narrator.name(stage.x), narrator.write(stage.kink)
    narrator.part("score")
    narrator.say("kink", x=x, kink=kink)
    for side, piece in ((1, stage.right), (-1, stage.left)):
        where = t.chain(x, ">" if side > 0 else "<", kink)
        with narrator.within(stage.program.assuming((side * (stage.x - stage.kink), Sign.POSITIVE))):
            narrator.say("piece", where=where)
            page.show(t.equal(narrator.derivative(stage.x), narrator.sum(piece.score)))
        narrator.say("piece_peak", clipped=bool(piece.clipped))
        conclude(narrator, piece)
    narrator.part("comparison")
    narrator.say("threshold", kink=kink)
    conclude(narrator, stage)
    centre, width = (shortest(expanded((stage.left.best + side * stage.right.best) / 2)) for side in (1, -1))
    if not centre.has(sympy.Min, sympy.Max) and len(stage.right.roots) == 1 and stage.right.equation.scale.u == stage.x:
        narrator.say("soft", centre=narrator.write(centre), kink=kink, width=narrator.write(width))
