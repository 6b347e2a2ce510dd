"""The maximum over one unknown, whatever its range and whether or not the function has kinks."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Expr

from ....algebra.concavity import is_a_shape, is_smooth
from ....algebra.rewriting import expanded, merged, size, split
from ....kernel.facts import Refuted
from ....rules import rule
from .candidates import among
from .conditions import Conditions
from .intervals import Interval, interval
from .program import Program
from .smooth import SignChart
from .stages import Empty, Flat, Median, Monotone, SinglePeak, Stage, Threshold, Unsolved


def eliminate(program: Program, x: Expr) -> Stage | None:
    """None if no exact argument is found. Even then the kernel checks the range and the score, which decided so."""
    if (stage := _proposed(program, x)) is None:
        return None
    if stage.program.facts.known != (*program.facts.known, *stage.conditions):
        raise Refuted("the conditions of a stage are not those under which its signs were proved")
    program.certify(program, stage)
    return None if isinstance(stage, Unsolved) else stage


@rule
def _proposed(program: Program, x: Expr) -> Stage | None:
    conditions = Conditions(_without_idle_kinks(program, x))
    if is_a_shape(program.height, [x]) or (span := interval(x, conditions)) is None:
        return None
    unsolved = Unsolved(conditions.program, x, span, tuple(conditions.assumed), None)
    return _on_interval(x, span, conditions) or unsolved


def _on_interval(x: Expr, span: Interval, conditions: Conditions) -> Stage | None:
    program = conditions.program
    if span.empty:
        return Empty(program, x, span, tuple(conditions.assumed), None)
    if x in program.choices:
        return _choice(x, span, conditions)
    if not program.height.has(x):
        return Flat(program, x, span, tuple(conditions.assumed), x)
    if is_smooth(program.height, [x]):
        stage = SignChart(x, span, conditions).stage()
    else:
        stage = _median(x, span, conditions) or _threshold(x, span, conditions)
    if x in program.integers and not isinstance(stage, Monotone | Flat):
        # A function with one peak is largest, among the integers, on one side of the peak or the other.
        if not isinstance(stage, SinglePeak):
            return None
        below = sympy.floor(stage.best)
        above = sympy.ceiling(stage.best) if span.high.finite else below + 1
        return among(x, [below, above], span, conditions, relaxed=stage)
    return stage


def _without_idle_kinks(program: Program, x: Expr) -> Program:
    """|u| is u or -u where the region lies to one side of the kink."""
    kinks = [node for node in sympy.ordered(program.height.atoms(sympy.Abs)) if node.has(x)]
    plain = {node: side * node.args[0] for node in kinks if (side := program.inside.sign(node.args[0]).strict)}
    return replace(program, terms=merged(term.xreplace(plain) for term in program.terms)) if plain else program


def _choice(x: Expr, span: Interval, conditions: Conditions) -> Stage | None:
    program, allowed = conditions.program, []
    for point in program.choices[x]:
        limits = [(program.with_data(g.xreplace({x: point})), sign) for g, sign in program.limits if g.has(x)]
        signs = [(program.facts.sign(g), sign) for g, sign in limits]
        if all(found & sign for found, sign in signs):
            if not all(found in sign for found, sign in signs):
                return None
            allowed.append(point)
    if not allowed:
        return Empty(program, x, span, tuple(conditions.assumed), None)
    return among(x, allowed, span, conditions)


def _clipped(point: Expr, span: Interval, conditions: Conditions) -> Expr | None:
    """The allowed value nearest to the point. Past an open end there is none, so the point is assumed not to be."""
    best = point
    for side in (-1, 1):
        end = span.end(side)
        if end.finite and not conditions.program.inside.sign(margin := side * (end.value - point)).positive:
            if end.closed:
                best = (sympy.Min if side > 0 else sympy.Max)(best, end.value, evaluate=False)
            elif not conditions.require(margin):
                return None
    return best


def _median(x: Expr, span: Interval, conditions: Conditions) -> Stage | None:
    program = conditions.program
    weight, deviations = split(sympy.Add(*(term for term in program.terms if term.has(x))), x)
    if deviations not in program.medians or not program.inside.sign(weight).negative or span.punctured:
        return None
    best = _clipped(program.medians[deviations], span, conditions)
    return None if best is None else Median(conditions.program, x, span, tuple(conditions.assumed), best, deviations)


def _threshold(x: Expr, span: Interval, conditions: Conditions) -> Stage | None:
    """g(x) - κ|x - k| is the smaller of g(x) ∓ κ(x - k), so its maximiser is the median of k and theirs."""
    program = conditions.program
    kinks = [node for node in program.height.atoms(sympy.Abs) if node.has(x)]
    if len(kinks) != 1 or kinks[0].has(sympy.Indexed) or span.punctured:
        return None
    distance, inner = sympy.Dummy(), kinks[0].args[0]
    steepness, weight = inner.diff(x), program.height.xreplace({kinks[0]: distance}).diff(distance)
    direction = program.inside.sign(steepness).strict
    if (steepness * weight).has(x, distance) or not direction or not program.inside.sign(weight).negative:
        return None
    kink = -inner.xreplace({x: sympy.S.Zero}) / steepness
    ends = [(side, end) for side in (-1, 1) if (end := span.end(side)).finite]
    if not all(conditions.require(side * (end.value - kink)) for side, end in ends):
        return None
    sides = []
    for side in (1, -1):
        terms = merged(term.xreplace({kinks[0]: side * direction * inner}) for term in program.terms)
        conditions.program = replace(conditions.program, terms=terms)
        stage = SignChart(x, span, conditions).stage() if is_smooth(conditions.program.height, [x]) else None
        piece = conditions.program
        piece.certify(piece, stage or Unsolved(piece, x, span, (), None))
        if not isinstance(stage, SinglePeak):
            return None
        sides.append(replace(stage, best=min(stage.best, expanded(stage.best), key=size)))
    right, left = sides
    shared = sympy.Add(*set(sympy.Add.make_args(right.best)) & set(sympy.Add.make_args(left.best)))
    cases = [
        (side.best, beyond(shared, kink + shared - side.best) if shared != 0 else beyond(side.best, kink))
        for side, beyond in ((right, sympy.Gt), (left, sympy.Lt))
    ]
    program, best = (
        replace(conditions.program, terms=program.terms),
        sympy.Piecewise(*cases, (kink, True), evaluate=False),
    )
    return Threshold(program, x, span, tuple(conditions.assumed), best, kink, right, left)
