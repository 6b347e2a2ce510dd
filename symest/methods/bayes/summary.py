"""The estimates side by side, and how they are related."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from ...calculus.joint.summary import nodes
from ...calculus.marginalise.integration import DATA, Integration
from ...derivation import Phrase, Result, sentence
from ...formula import tree as t
from ...formula.numerals import rounded, stated
from ...formula.tree import Formula, Name
from ...formula.values import Value
from ...kernel.averages import bracketed
from .average import write_weighted_average
from .estimates import estimator, percent
from .evidence import Integrated
from .figure import add_plot
from .rule import Joint

MAX_ROWS = 25
MAX_CELL = 40  # nodes in a formula that fits into the table


def write_summary(work: Integration, joint: Joint, found: Integrated) -> None:
    page, parts, variables = work.page, found.parts, work.problem.variables
    names = [x for x in work.problem.parameters if not (variables[x.text].shape or variables[x.text].length)]
    compared = work.wants("posterior") and work.likelihood
    page.section("result", sentence("page.result"))
    peaks = _likelihood_peaks(work, joint) if compared else {}
    if found.arrays:
        found.arrays.write_laws()
    for name in (name for name in work.problem.parameters if name not in names):
        _write_array(work, name)
    if not found.arrays and len(parts) == 1 and (named := parts[0].named) and not named.truncated:
        page.say("summary.posterior", distribution=work.written_law(named))
    rows = [row for name in (*names, *work.problem.derived) for row in _rows(work, name, peaks.get(name))]
    rows += _other_rows(work)
    if is_open(work):
        page.say("summary.open", several=int(len(names) > 1), data=int(work.problem.has_data))
    if rows:
        page.table([sentence(f"summary.column_{key}") for key in ("name", "definition", "value")], rows)
    if compared:
        _compare_modes(work, joint, peaks)
        if len(parts) == 1 and names[0] in peaks:
            write_weighted_average(work, joint, parts[0], peaks[names[0]])
    page.paragraph()
    if found.arrays and (answer := work.answers.get("log_evidence")) and answer.claim.result.status == "closed":
        value = page.results["log_evidence"].value
        page.say("linear.evidence_result")
        head = t.call("log", work.density(DATA))
        page.follow(
            answer,
            t.equal(head, answer.claim.formula) if value is None else t.chain(head, "approx", work.rounded(value)),
        )
    _restate(work)
    page.paragraph()
    if work.likelihood:
        add_plot(work, joint, peaks)


def _write_array(work: Integration, name: Name) -> None:
    """Its results in formulas, or with the data in numbers: for a sequence or probabilities, a row for each member."""
    page, variable = work.page, work.problem.variables[name.text]
    listed = variable.structure == "simplex" or bool(variable.length)
    heads: dict[str, Formula] = {"map": estimator(name, "MAP"), "mmse": estimator(name, "MMSE")}
    heads |= {
        kind: t.Moment("Var" if listed or variable.shape[1:] else "Cov", (name,), (DATA,))
        for kind in ("posterior_variance", "laplace_variance")
    }
    found = {kind: result for kind in heads if (result := page.results.get(f"{kind}.{name.text}"))}
    if not listed and "map" in found and "mmse" in found and found["map"].formula == found["mmse"].formula:
        heads["map"] = t.equal(heads["map"], heads["mmse"])
        del found["mmse"]
    values = {kind: result.value for kind, result in found.items() if result.value is not None}
    columns = [dict(_numbered(each)) for each in values.values()]
    if listed and columns and all(each.keys() == columns[0].keys() for each in columns):
        rows = [[*map(t.number, at), *(_exact_and_rounded(each[at]) for each in columns)] for at in columns[0]]
        spans = max((work.answers[f"{kind}.{name.text}"].claim.spans for kind in values), key=len)
        places = [x for x, _ in zip((*(span.index for span in spans), *map(Name, "kji")), next(iter(columns[0])))]
        page.table([*places, *(sentence(f"summary.{kind}", name=name) for kind in values)], rows[:MAX_ROWS])
        return
    for kind, result in found.items():
        what = "both" if isinstance(heads[kind], t.Relation) else kind
        label = sentence("summary.array_is", what=what, name=name, whole=len(variable.shape) == 1 and not listed)
        if kind in values and not listed and len(str(values[kind]).split(",")) <= MAX_ROWS:
            page.say("summary.array", label=label, conditions=())
            page.follow(work.answers[f"{kind}.{name.text}"], t.chain(heads[kind], "approx", work.rounded(values[kind])))
        elif kind not in values and result.status == "closed" and result.formula:
            by_members = listed or bool(work.answers[f"{kind}.{name.text}"].claim.spans)
            page.say("summary.array", label=label, conditions=result.conditions)
            page.follow(
                work.answers[f"{kind}.{name.text}"],
                result.formula if by_members else t.equal(heads[kind], result.formula),
            )
        elif result.reason and result.status != "undecided":
            page.say(result.reason.key, **result.reason.slots)


def _numbered(value: Any, *place: int) -> Iterator[tuple[tuple[int, ...], float]]:
    if isinstance(value, float):
        yield place, value
    else:
        yield from (each for k, item in enumerate(value, 1) for each in _numbered(item, *place, k))


def _exact_and_rounded(value: float) -> Formula:
    short = Fraction(value).limit_denominator(10**3)
    return _sides(short) if float(short) == value else rounded(Fraction(value))


def _sides(value: Value) -> Formula:
    """`3/10 = 0.3`, for a cell of a table."""
    sides = stated(Name("#"), value)
    rest = t.Relation(sides.sides[1:], sides.signs[1:])
    return rest if rest.signs else rest.sides[0]


def _restate(work: Integration) -> None:
    """The results that are too wide for the table, where they were asked for by name."""
    new = [name.labelled("new") for name in work.problem.samples[0].names]
    for key, head in (("evidence", work.density(DATA)), ("predictive", work.density(*new, given=[DATA]))):
        if key not in work.problem.goals or not (result := work.page.results.get(key)):
            continue
        if result.status == "closed" and result.formula:
            work.page.say(f"summary.{key}")
            formula = work.shown[result.formula]
            formula = result.formula if nodes(result.formula) <= MAX_CELL else formula
            shown = work.with_value(head, formula) if result.value is not None else t.equal(head, formula)
            work.page.follow(work.answers[key], shown)
        elif result.value is not None:
            work.page.say(f"summary.{key}")
            work.page.follow(work.answers[key], t.chain(head, "approx", rounded(Fraction(result.value))))
        elif result.reason:
            work.page.say(result.reason.key, **result.reason.slots)
        else:
            work.page.say(f"summary.{key}_numeric")


def _is_level(work: Integration, joint: Joint) -> bool:
    """Whether the prior is constant where it is not zero."""
    chances = ({value for value, _ in d.cases} if isinstance(d, t.Cases) else {d} for d in joint.prior.densities)
    return all(len(each) == 1 and work.is_free(*each) for each in chances)


def _covers(work: Integration, joint: Joint) -> bool:
    """Whether the prior allows every value that the likelihood does."""
    own = {name: work.problem.variables[name.text].range for name in work.problem.parameters}
    ranges = joint.prior.region.ranges
    return all(
        not r.values and (*work.ends(r), r.integer) == (*work.ends(own[name]), own[name].integer)
        for name, r in ranges.items()
    )


def _likelihood_peaks(work: Integration, joint: Joint) -> Mapping[Name, Result]:
    from .mode import likelihood_peak

    names = work.problem.parameters
    if _is_level(work, joint) and _covers(work, joint):
        found = {name: result for name in names if (result := work.page.results.get(f"map.{name.text}"))}
    else:
        found = dict(likelihood_peak(work, joint.likelihood))
    return {
        name: r for name, r in found.items() if r.status == "closed" or r.status == "numeric" and r.value is not None
    }


def is_open(work: Integration) -> bool:
    """Whether the posterior is known only up to an integral that was not worked out."""
    found = [work.page.results.get(f"mmse.{name.text}") for name in work.problem.parameters]
    return any(each and each.status == "numeric" and each.value is None for each in found)


def _rows(work: Integration, name: Name, peak: Result | None) -> list[list[Phrase]]:
    kinds = ("map", "mmse", "posterior_variance", "credible_interval", "bayes", "bayes_risk", "laplace_variance")
    results = {"mle": peak, **{kind: work.page.results.get(f"{kind}.{name.text}") for kind in kinds}}
    label, level = (
        name if len(work.problem.parameters) > 1 or work.problem.derived else None,
        percent(work.problem.level),
    )

    def cell(kind: str, result: Result) -> Phrase:
        """A formula by cases is displayed, and so needs a left side."""
        shown = _cell(work, result)
        by_cases = isinstance(shown, t.Cases) and kind in ("mle", "map", "mmse")
        return t.equal(estimator(name, kind.upper()), shown) if by_cases and isinstance(shown, Formula) else shown

    return [
        [sentence(f"summary.{kind}", name=label), sentence(f"summary.{kind}_is", level=level), cell(kind, result)]
        for kind, result in results.items()
        if result and _is_worth_a_row(result)
    ]


def _other_rows(work: Integration) -> list[list[Phrase]]:
    rows: dict[str, list[Phrase]] = {
        f"posterior_probability.{name.text}": [name, Name("P")(event, given=[DATA])]
        for name, event in work.problem.probabilities.items()
    }
    for key in ("bayes_factor", "laplace_log_evidence"):
        rows[key] = [sentence(f"summary.{key}"), sentence(f"summary.{key}_is")]
    found = ((row, work.page.results.get(key)) for key, row in rows.items())
    return [[*row, _cell(work, result)] for row, result in found if result and _is_worth_a_row(result)]


def _is_worth_a_row(result: Result) -> bool:
    if result.reason and result.reason.key == "summary.open":
        return False
    return result.status != "numeric" or result.value is not None or result.interval is not None


def _cell(work: Integration, result: Result) -> Phrase:
    formula = result.formula
    if result.status == "numeric" and result.value is not None:
        return rounded(Fraction(float(result.value)))
    if result.interval and result.status == "numeric":
        return formula or bracketed(*result.interval)
    if result.status != "closed" or formula is None:
        return sentence(f"summary.{result.status.replace(' ', '_')}")
    if not work.likelihood and isinstance(result.value, float):
        return _exact_and_rounded(result.value)
    if (value := work.value(formula) if work.is_free(formula) else None) is not None:
        return _sides(value)
    if nodes(formula) > MAX_CELL / 2:
        formula = work.shown.get(formula, formula)
    return sentence("summary.provided", formula=formula, conditions=result.conditions) if result.conditions else formula


def _is_same(work: Integration, first: Result, second: Result) -> bool:
    if first.value is not None and second.value is not None:
        return abs(float(first.value) - float(second.value)) <= 1e-12 * abs(float(first.value))
    return first.formula == second.formula and first.conditions == second.conditions


def _compare_modes(work: Integration, joint: Joint, peaks: Mapping[Name, Result]) -> None:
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


def _coincidence(work: Integration, joint: Joint, peaks: Mapping[Name, Result]) -> Phrase:
    """Why a prior that is not constant leaves the peak where it was."""
    (name, peak), *others = peaks.items()
    span = joint.region.ranges[name]
    if others or peak.status != "closed" or peak.formula is None or span.values or span.integer:
        return None
    if (value := work.value(peak.formula)) in [work.value(end) for end in span.formulas]:
        return sentence("summary.at_end")
    slope = t.At(t.Derivative(joint.prior.density, (name,)), name, peak.formula)
    return sentence("summary.stationary") if value is not None and work.value(slope) == 0 else None
