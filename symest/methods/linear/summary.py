"""What is reported of a normal posterior: its moments for each unknown, credible intervals, and the evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from statistics import NormalDist

from ...algebra.matrices.expression import SCALAR
from ...algebra.matrices.operations import inverse
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import values as v
from ...formula.matrices import determinant
from ...formula.numerals import rounded
from ...formula.tree import Array, Formula, Listing, Moment, Name, Relation, call, equal
from ...formula.values import Value
from ...model.problem import Problem
from .data import MAX_SHOWN, part, positions, put_in, reported, show_values, state_values, value_of
from .square import Square
from .workings import Workings, nonsingular

DATA = Name("cal:D")
QUANTILE = NormalDist().inv_cdf(0.975)


def written_out(workings: Workings, square: Square) -> tuple[Formula, Formula]:
    """The posterior mean and covariance, with Λ and h in full unless they are made of blocks."""
    if square.form is None:
        return workings.page.context.definitions[square.mean], square.precision**-1
    return write(square.form.root), write(inverse(square.form.left))


def summarise(
    workings: Workings,
    problem: Problem,
    square: Square,
    formulas: Mapping[str, Formula],
    proper: bool,
    predictive: Relation | None,
) -> None:
    """`formulas` has the results that are not about one unknown. It is empty if only the MAP estimate is wanted."""
    page, precision = workings.page, workings.factor(square.precision)
    conditions = () if proper else (nonsingular(square.precision, precision.shape),)
    mean, covariance = written_out(workings, square)
    results = {key: Result("closed", formula, conditions=conditions) for key, formula in formulas.items()}
    for key, moment in ({"map": mean} | ({"mmse": mean, "posterior_variance": covariance} if formulas else {})).items():
        formula = moment if square.form else equal(_stacked_head(problem, key), moment)
        result = Result("closed", formula, maximum="global" if key == "map" else None, conditions=conditions)
        results |= {f"{key}.{name.text}": result for name in problem.parameters}
    page.section("result", sentence("page.result"))
    scalar = precision.shape == SCALAR
    page.say(
        "linear.posterior_result", whole=bool(formulas), unknown=square.unknown, scalar=scalar, conditions=conditions
    )
    page.let(spread := Moment("Var" if scalar else "Cov", (square.unknown,), (DATA,)), write(inverse(precision)))
    page.show(equal(square.mean, mean), *[equal(spread, covariance)] * bool(formulas))
    if formulas and proper:
        page.say("linear.evidence_result")
        page.show(equal(call("log", workings.density(DATA)), formulas["log_evidence"]))
    if predictive:
        page.say("linear.predictive_result")
        page.show(predictive)
    if problem.has_data:
        _with_data(workings, problem, square, results)
    if formulas and not proper:
        results |= dict.fromkeys(("evidence", "log_evidence"), Result("none", reason=sentence("linear.no_evidence")))
        page.say("linear.no_evidence")
    page.results |= results


def _stacked_head(problem: Problem, key: str) -> Formula:
    if key == "posterior_variance":
        return Moment("Cov", (Array(tuple((name,) for name in problem.parameters)),), (DATA,))
    return Array(tuple((name.accented("hat").labelled(key.upper()),) for name in problem.parameters))


def _with_data(workings: Workings, problem: Problem, square: Square, results: dict[str, Result]) -> None:
    page, covariance = workings.page, write(inverse(workings.factor(square.precision)))
    page.section("data", sentence("linear.data_heading"))
    page.context = replace(page.context, assumptions=problem.constraints)
    put_in(page, problem, [square.mean])
    needed = page.context.dependencies(square.mean) - {square.mean.text}
    show_values(page, [name for name in workings.quantities if name.text in needed], first=True)
    page.section("result", sentence("page.result"))
    if (precision := value_of(page, square.precision)) is not None and determinant(precision) == 0:
        reason = sentence("linear.improper", precision=square.precision)
        page.say(reason.key, **reason.slots)
        results |= {key: Result("not unique" if key.startswith("map.") else "none", reason=reason) for key in results}
        return
    if (mean := value_of(page, square.mean)) is None:
        return
    page.fix({square.mean.text: mean})
    spread = page.value(covariance)
    page.say("linear.posterior_value", whole="posterior" in results, scalar=v.is_scalar(spread))
    state_values(page, [square.mean, *[covariance] * ("posterior" in results)])
    rows = []
    for name, places in positions(workings, problem.parameters).items():
        centre, block = part(mean, places, range(1)), part(spread, places, places)
        vector = workings.symbol(name).shape
        scalar, matrix = vector == SCALAR, (vector[0], vector[0])
        for key, value, shape in (
            ("map", centre, vector),
            ("mmse", centre, vector),
            ("posterior_variance", block, matrix),
        ):
            if (key := f"{key}.{name.text}") in results:
                results[key] = replace(results[key], value=reported(value, shape))
        if "posterior" in results:
            intervals = [_interval(centre.rows[k][0], block.rows[k][k]) for k in range(len(places))]
            ends = v.plain(intervals[0] if scalar else intervals)
            results[f"credible_interval.{name.text}"] = Result("numeric", interval=ends)
            entries = [name] if scalar else [name[k + 1] for k in range(len(places))]
            rows += [
                (e, rounded(m), Listing(tuple(map(rounded, i)), "[]"))
                for e, m, i in zip(entries, centre.entries, intervals)
            ]
    if 0 < len(rows) <= MAX_SHOWN:
        page.say("linear.intervals")
        page.table((sentence("linear.parameter"), sentence("linear.posterior_mean"), sentence("linear.interval")), rows)
    if (
        "evidence" in results
        and (formula := results["log_evidence"].formula)
        and (value := value_of(page, formula)) is not None
    ):
        results["log_evidence"] = replace(results["log_evidence"], value=v.plain(value))
        results["evidence"] = replace(results["evidence"], value=v.plain(v.precision.mp.exp(v.real(value))))
        page.say("linear.evidence_value")
        state_values(page, [call("log", workings.density(DATA))])


def _interval(mean: Value, variance: Value) -> list[Value]:
    reach = QUANTILE * v.precision.mp.sqrt(v.real(variance))
    return [v.real(mean) - reach, v.real(mean) + reach]
