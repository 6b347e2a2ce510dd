"""The estimates side by side, how they are related, and the figure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from ...algebra.integrals import reduced
from ...algebra.rewriting import factored
from ...derivation import Curve, Phrase, Plot, Result, sentence
from ...formula import tree as t
from ...formula.numerals import rounded, stated
from ...formula.tree import Formula, Name
from ...formula.values import plain
from ..likelihood.summary import nodes
from .factors import separate
from .moments import estimator
from .posterior import Marginal
from .rule import Joint, with_counts
from .workings import DATA, Workings

MAX_CELL = 40  # nodes in a formula that fits into the table


def write_summary(work: Workings, joint: Joint, parts: Sequence[Marginal]) -> None:
    page, names = work.page, work.problem.parameters
    page.section("result", sentence("page.result"))
    peaks = _likelihood_peaks(work, joint) if work.wants("posterior") else {}
    if len(parts) == 1 and (named := parts[0].named) and not named.truncated:
        page.say("summary.posterior", distribution=named.formula(work))
    rows = [row for name in names for row in _rows(work, name, peaks.get(name))]
    if rows:
        page.table([sentence(f"summary.column_{key}") for key in ("name", "definition", "value")], rows)
    if work.wants("posterior"):
        _compare_modes(work, joint, peaks)
        if len(parts) == 1 and names[0] in peaks:
            _weighted_average(work, joint, parts[0], peaks[names[0]])
    page.paragraph()
    _restate(work)
    page.paragraph()
    _plot(work, joint, peaks)


def _restate(work: Workings) -> None:
    """The results that are too wide for the table, where they were asked for by name."""
    new = [name.labelled("new") for name in work.problem.samples[0].names]
    for key, head in (("evidence", work.density(DATA)), ("predictive", work.density(*new, given=[DATA]))):
        if key not in work.problem.goals or not (result := work.page.results.get(key)):
            continue
        if result.status == "closed" and result.formula:
            work.page.say(f"summary.{key}")
            formula = work.shown[result.formula]
            formula = result.formula if nodes(result.formula) <= MAX_CELL else formula
            work.page.given(work.with_value(head, formula) if result.value is not None else t.equal(head, formula))
        elif result.value is not None:
            work.page.say(f"summary.{key}")
            work.page.given(t.chain(head, "approx", rounded(Fraction(result.value))))
        elif result.reason:
            work.page.say(result.reason.key, **result.reason.slots)
        else:
            work.page.say(f"summary.{key}_numeric")


def _is_level(work: Workings, joint: Joint) -> bool:
    """Whether the prior is constant where it is not zero."""
    chances = ({value for value, _ in d.cases} if isinstance(d, t.Cases) else {d} for d in joint.prior.densities)
    return all(len(each) == 1 and work.is_free(*each) for each in chances)


def _covers(work: Workings, joint: Joint) -> bool:
    """Whether the prior allows every value that the likelihood does."""
    own = {name: work.problem.variables[name.text].range for name in work.problem.parameters}
    ranges = joint.prior.region.ranges
    return all(
        not r.values and (*work.ends(r), r.integer) == (*work.ends(own[name]), own[name].integer)
        for name, r in ranges.items()
    )


def _likelihood_peaks(work: Workings, joint: Joint) -> Mapping[Name, Result]:
    from .mode import likelihood_peak

    names = work.problem.parameters
    if _is_level(work, joint) and _covers(work, joint):
        found = {name: result for name in names if (result := work.page.results.get(f"map.{name.text}"))}
    else:
        found = dict(likelihood_peak(work))
    return {
        name: r for name, r in found.items() if r.status == "closed" or r.status == "numeric" and r.value is not None
    }


def _rows(work: Workings, name: Name, peak: Result | None) -> list[list[Phrase]]:
    kinds = ("map", "mmse", "posterior_variance", "credible_interval")
    results = {"mle": peak, **{kind: work.page.results.get(f"{kind}.{name.text}") for kind in kinds}}
    label = name if len(work.problem.parameters) > 1 else None
    return [
        [sentence(f"summary.{kind}", name=label), sentence(f"summary.{kind}_is"), _cell(work, result)]
        for kind, result in results.items()
        if result
    ]


def _cell(work: Workings, result: Result) -> Phrase:
    formula = result.formula
    if result.status == "numeric" and result.value is not None:
        return rounded(Fraction(plain(result.value) if not isinstance(result.value, float) else result.value))
    if formula and result.interval and result.status == "numeric":
        return formula
    if result.status != "closed" or formula is None:
        return sentence(f"summary.{result.status.replace(' ', '_')}")
    if (value := work.value(formula) if work.is_free(formula) else None) is not None:
        sides = stated(Name("#"), value)
        rest = t.Relation(sides.sides[1:], sides.signs[1:])
        return rest if rest.signs else rest.sides[0]
    if nodes(formula) > MAX_CELL / 2:
        formula = work.shown.get(formula, formula)
    if nodes(formula) > MAX_CELL:
        return sentence("summary.above")
    return sentence("summary.provided", formula=formula, conditions=result.conditions) if result.conditions else formula


def _is_same(work: Workings, first: Result, second: Result) -> bool:
    if first.value is not None and second.value is not None:
        return abs(float(first.value) - float(second.value)) <= 1e-12 * abs(float(first.value))
    return first.formula == second.formula and first.conditions == second.conditions


def _compare_modes(work: Workings, joint: Joint, peaks: Mapping[Name, Result]) -> None:
    names = work.problem.parameters
    modes = [work.page.results.get(f"map.{name.text}") for name in names]
    if len(peaks) < len(names) or not all(mode and mode.status in ("closed", "numeric") for mode in modes):
        return
    same = all(mode and _is_same(work, mode, peaks[name]) for name, mode in zip(names, modes))
    if all(len(range.values) == 1 for range in joint.region.ranges.values()):
        work.page.say("summary.certain")
    elif _is_level(work, joint):
        if same or all(peak.value is not None for peak in peaks.values()):
            work.page.say("summary.level" if _covers(work, joint) else "summary.inside" if same else "summary.outside")
    elif same and work.problem.has_data:
        work.page.say("summary.coincide", why=_coincidence(work, joint, peaks))


def _coincidence(work: Workings, joint: Joint, peaks: Mapping[Name, Result]) -> Phrase:
    """Why a prior that is not constant leaves the peak where it was."""
    (name, peak), *others = peaks.items()
    span = joint.region.ranges[name]
    if others or peak.status != "closed" or peak.formula is None or span.values or span.integer:
        return None
    if (value := work.value(peak.formula)) in [work.value(end) for end in span.formulas]:
        return sentence("summary.at_end")
    slope = t.At(t.Derivative(joint.prior.density, (name,)), name, peak.formula)
    return sentence("summary.stationary") if value is not None and work.value(slope) == 0 else None


def _mean(work: Workings, density: Formula, name: Name, range: Any) -> Any:
    """For SymPy; None unless it is a rational function."""
    kernel = separate(work, density, [name]).kernel
    top, bottom = (work.total(each, name, range) for each in (name * kernel, kernel))
    if top.status != "finite" or bottom.status != "finite" or top.conditions:
        return None
    mean = reduced(top.value / bottom.value, work.sign)
    return mean if mean.is_rational_function() else None


def _weighted_average(work: Workings, joint: Joint, part: Marginal, peak: Result) -> None:
    """If the weight that puts the mean between the MLE and the prior mean is the same for all data of this size."""
    page, name, likelihood = work.page, part.stage.name, work.likelihood
    result = page.results.get(f"mmse.{name.text}")
    assert likelihood is not None
    if joint.prior.standing != "proper" or not part.named or part.named.truncated or likelihood.support:
        return
    if not result or result.status != "closed" or result.formula is None or peak.status != "closed":
        return
    x = page.sympy(name)
    slope = sympy.numer(sympy.together(page.sympy(likelihood.log).diff(x)))
    root = _only_root(slope, x)
    before = _mean(work, joint.prior.density, name, part.stage.range)
    after = _mean(work, joint.general, name, part.stage.range) if joint.in_numbers else page.sympy(result.formula)
    if root is None or before is None or after is None or factored(root - before) == 0:
        return
    weight = factored((after - before) / (root - before))
    observed = {each.text for each in work.problem.named("observed")}
    if work.general.dependencies(page.write(weight)) & observed or work.sign(weight * (1 - weight)) != 1:
        return
    estimate = page.write(root)
    if peak.value is not None and not _is_same(work, peak, work.closed(estimate)):
        return
    _write_average(work, joint, name, weight, estimate, page.write(before), result.formula)


def _only_root(polynomial: Any, x: Any) -> Any:
    """Of a line, or of a line times a power of x."""
    line = sympy.Mul(*(f for f in sympy.Mul.make_args(factored(polynomial)) if f.is_Add and f.has(x)))
    return None if (slope := line.diff(x)) == 0 or slope.has(x) else factored(-line.xreplace({x: 0}) / slope)


def _write_average(
    work: Workings, joint: Joint, name: Name, weight: Any, estimate: Formula, before: Formula, mean: Formula
) -> None:
    page, sample = work.page, work.problem.samples[0]
    size = page.sympy(sample.size)
    worth = factored(size * (1 - weight) / weight)
    counted = len(work.problem.samples) == 1 and not worth.has(size) and not work.problem.named("covariate")
    counted = counted and sample.first == 1
    shares = [page.write(factored(share)) for share in (weight, 1 - weight)]
    formulas = [*shares, estimate, before, page.write(worth)]
    if joint.in_numbers:
        formulas = [_unreduced(work, f) if f in shares else with_counts(work, f) for f in formulas]
    first, second, estimate, before, count = formulas
    page.say("summary.average", mean=before, count=count if counted else None, one=int(count == t.number(1)))
    average = t.Mul((first, estimate), dots=True) + t.Mul((second, before), dots=True)
    hat = estimator(name, "MMSE")
    page.let(hat, mean)
    page.show(work.with_value(hat, average))


def _unreduced(work: Workings, share: Formula) -> Formula:
    """4/6, in which the reader can still see the two counts."""
    return share.map(lambda part: with_counts(work, part)) if isinstance(share, t.Div) else with_counts(work, share)


def _plot(work: Workings, joint: Joint, peaks: Mapping[Name, Result]) -> None:
    page, names, likelihood = work.page, work.problem.parameters, work.likelihood
    assert likelihood is not None
    context, head = page.context, work.posterior(*names)
    ranges = tuple(joint.prior.region.ranges[name] for name in names)
    used = context.dependencies(t.Listing((head, *(end for range in ranges for end in range.formulas))))
    free = {text for text in used if text in context.variables and not context.meaning(Name(text))} - set(
        context.values
    )
    if len(names) > 2 or not work.problem.has_data or not free <= {name.text for name in names}:
        return
    normalised = "posterior" in page.results
    curves = [
        Curve(sentence("summary.curve_posterior"), _within(context.definitions[head], joint), scaled=not normalised)
    ]
    if len(names) == 1:
        shape = separate(work, likelihood.product, names).kernel
        inside = (t.call("indicator", relation) for relation in likelihood.support)
        curves[:0] = [
            Curve(sentence("summary.curve_prior"), joint.prior.density, scaled=joint.prior.standing != "proper"),
            Curve(sentence("summary.curve_likelihood"), t.mul(shape, *inside), scaled=True),
        ]
    marks = []
    for kind in ("mle", "map", "mmse"):
        results = [peaks.get(name) if kind == "mle" else page.results.get(f"{kind}.{name.text}") for name in names]
        if all(result and result.value is not None for result in results):
            point = tuple(float(result.value) for result in results if result)
            marks.append((sentence(f"summary.{kind}", name=None), point))
    page.plots.append(Plot("posterior", names, ranges, tuple(curves), tuple(marks), context))


def _within(density: Formula, joint: Joint) -> Formula:
    """Zero outside the region, where the data narrow it."""
    relations = [relation for relation in joint.region.relations if relation not in joint.prior.region.relations]
    for relation in (*relations, *joint.region.couplings):
        density = t.Cases(((density, relation), (t.number(0), None)))
    return density
