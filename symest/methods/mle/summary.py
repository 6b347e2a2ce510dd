"""The estimates of a model with vectors, classes or many coefficients, stated: the formulas, and then the numbers."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from itertools import groupby

from ...algebra.matrices.writing import write
from ...calculus.joint.telling import is_conditional
from ...calculus.maximise.components import MAX_LISTED, at
from ...calculus.maximise.evaluation import with_data
from ...calculus.maximise.spreads import enough, fitted_count, gathered
from ...calculus.maximise.work import LogDetForm, Work
from ...calculus.values import state_values, value_of
from ...derivation import Phrase, Result, sentence
from ...formula import tree as t
from ...formula.numerals import exact_and_rounded, numeral, stated
from ...formula.tree import Formula, Name, Relation, equal
from ...formula.values import Value, flattened
from ...kernel.answers import Answer
from ...kernel.components import labels
from ...kernel.estimates import estimate
from ...kernel.facts import Fact
from ...kernel.maxima import SOLVED
from ..study import Study
from .result import write_equations

MAX_ROWS = 20  # of a table with a row for each category


def state_arrays(study: Study, work: Work) -> dict[Name, Fact[Answer]]:
    page, problem, claim = study.page, study.problem, work.claim
    answers = {name: estimate(page.context, work.fact, name, f"mle.{name.text}") for name in problem.parameters}
    results = {name: study.report(answer) for name, answer in answers.items()}
    page.section("result", sentence("page.result"))
    first = problem.variables[problem.parameters[0].text]
    if len(results) == 1 and first.structure == "simplex" and not first.length and claim.indices:
        _state_proportions(study, work, problem.parameters[0])
    else:
        _state_formulas(study, work)
        _state_equations(work, results)
        _state_values(work, results)
    levels = {each.maximum for each in results.values() if each.status in SOLVED} - {"global"}
    if levels and not claim.coupled:
        page.say("mle.local" if levels == {"local"} else "mle.unproved")
    for result, group in groupby((name for name in results if results[name].status not in SOLVED), results.__getitem__):
        page.say("linear.result_missing", names=tuple(group), status=result.status, reason=result.reason)
    page.paragraph()
    return answers


def _state_formulas(study: Study, work: Work) -> None:
    """They hold in general, even where these data break a condition."""
    page, claim, definitions = study.page, work.general.claim, study.page.context.definitions
    closed = {name: each for name, each in claim.estimates.items() if each.status == "closed" and each.formula}
    closed = {
        x: each
        for x, each in closed.items()
        if x not in claim.indices or claim.hats[x] in definitions or work.member_hat(x) in definitions
    }
    entries = [
        x
        for x, each in closed.items()
        if isinstance(each.formula, t.Index) and each.formula.base in claim.hats.values()
    ]
    order = [*(x for x in closed if x not in study.problem.parameters), *study.problem.parameters]
    shown = {x: closed[x].formula for x in order if x in closed and x not in entries}
    if not shown:
        return
    relations = list(dict.fromkeys(c for each in closed.values() for c in each.conditions if isinstance(c, Relation)))
    definite = [each for each in relations if getattr(each.sides[0], "function", "") == "det"]
    matrices = tuple(each.sides[0].children()[0] for each in definite)
    conditions: list[Phrase] = [sentence("linear.definite", matrices=matrices)] * bool(matrices)
    conditions += [each for each in relations if each not in definite]
    nodes = page.context.unfolded(t.Listing(tuple(formula for formula in shown.values() if formula)))
    has_median = any(isinstance(node, t.Fold) and node.operator == "median" for node in nodes)
    if has_median:
        partial = int(any(name not in closed for name in study.problem.parameters))
        page.say("mle.closed", conditions=tuple(conditions), always=0, names=tuple(shown), partial=partial, noun=None)
    elif all(name in closed for name in study.problem.parameters):
        page.say("linear.result", conditions=tuple(conditions), count=len(study.problem.parameters), unique=True)
    elif any(each.status == "not unique" for each in claim.estimates.values()):
        page.say("linear.result", conditions=tuple(conditions), count=len(shown), unique=False)
    else:
        page.say("mle.closed", conditions=tuple(conditions), always=0, names=tuple(shown), partial=1, noun=None)
    with page.scope():
        page.assume(*(each for each in relations if "=" not in each.signs))
        forms = (equal(work.estimator(x), _written_out(work, formula)) for x, formula in shown.items() if formula)
        page.show(*forms, beside=map(work.workings.definition, work.workings.residuals))
    if has_median:
        page.say("mle.any_median")
    if entries:
        page.say("maximum.entries_are", names=tuple(entries), vector=closed[entries[0]].formula.base)  # type: ignore[union-attr]
    if len(closed) == len(claim.estimates) and not any(
        is_conditional(each, study.problem) for each in study.problem.samples
    ):
        for spread in work.spreads:
            _remark_on_sampling(work, spread, with_bias="bias" not in study.problem.goals)
    page.paragraph()


def _written_out(work: Work, formula: Formula) -> Formula:
    """With the sum in place of a scatter, or of a statistic that is the whole estimate."""
    definitions = work.page.context.definitions
    scatters = (each.sides[0] for each, failure in work.claim.provisos.items() if failure == "unbounded")
    names = (each.children()[0] if isinstance(each, t.Call) else each for each in scatters)
    sums = [name for name in names if not isinstance(definitions.get(name), t.Call)]
    match formula:  # the scatter of one class
        case t.Mul((t.Div(t.Number(1), Name()), Name() as scatter)) if isinstance(definitions.get(scatter), t.Fold):
            sums.append(scatter)
    if isinstance(formula, t.Div) and formula.numerator in sums:
        formula = 1 / formula.denominator * formula.numerator
    sums += [formula] * (formula in work.workings.quantities)
    return t.substitute(formula, {head: definitions[head] for head in sums if head in definitions})


def _remark_on_sampling(work: Work, spread: LogDetForm, with_bias: bool) -> None:
    """By Cochran's theorem, the scatter is that of so many independent deviations as there are degrees of freedom."""
    if (taken := fitted_count(work, spread)) is None:
        return
    page, left, count = work.page, gathered(spread.count - taken), write(spread.count)
    if taken.terms or spread.kind == "full":
        page.say("linear.almost_surely", scatter=spread.scatter, scalar=spread.is_scalar, enough=enough(spread, taken))
    if taken.terms and with_bias:
        hat, mean = work.hat(spread.unknown), left / count * spread.unknown
        covariates = any(each.grams for each in work.equations)  # collinear ones take fewer degrees of freedom
        page.say("linear.biased", hat=hat, mean=mean, left=left, count=count, covariates=covariates)


def _state_equations(work: Work, results: Mapping[Name, Result]) -> None:
    page, claim = work.page, work.general.claim
    numeric = {name: each for name, each in claim.estimates.items() if each.status == "numeric" and each.formula}
    if claim.coupled:
        page.say("linear.result_coupled")
        page.follow(work.general, *(each.formula for each in numeric.values() if each.formula))
    elif work.regression:
        found = work.regression
        page.say("regression.result", goal="mle", concave=found.is_concave, unknown=found.unknown)
        workings, equation = work.workings, next(iter(numeric.values())).formula
        predictor = equal(found.eta, write(found.design.T * workings.factor(found.unknown) + found.offset))
        stack = [found.unknown, write(found.design)] * (len(found.columns) > 1)
        shown = (*filter(None, [equation]), page.checked(predictor), *map(workings.definition, stack))
        page.follow(work.general, *shown)
    elif numeric and all(results[name].value is None for name in numeric if name in results):
        write_equations(page, work.general, numeric)


def _state_values(work: Work, results: Mapping[Name, Result]) -> None:
    page, claim, values = work.page, work.claim, dict[Name, Value]()
    valued = [name for name, result in results.items() if result.value is not None]
    if not valued or not work.data or not work.data.problem.has_data:
        return
    with with_data(work):
        for name in valued:
            value, hat = claim.point[name.text], claim.hats[name]
            if page.context.variables[name.text].length:
                k = claim.indices.get(name) or Name("k")
                places = labels(k, page.context) if name in claim.indices else _places(work, name, len(value))
                members = zip(places[:MAX_LISTED], value)
                values |= {at(Name(work.hat(name.labelled(k.text)).text, hat.bold), k, x): each for x, each in members}
            else:
                values[hat] = value
        page.fix({hat.text: value for hat, value in values.items()})
        page.say(
            "linear.result_values", count=len(values), numerical=all(results[x].status == "numeric" for x in valued)
        )
        state_values(page, values)


def _places(work: Work, name: Name, count: int) -> list[Fraction]:
    origin = next(iter(work.page.context.variables[name.text].origin), t.number(1))
    if isinstance(origin, t.Listing):
        return list(map(work.page.value, origin.items))
    return [work.page.value(origin) + k for k in range(count)]


def _state_proportions(study: Study, work: Work, p: Name) -> None:
    page, result, k = study.page, work.claim.estimates[p], work.claim.indices[p]
    assert isinstance(result.formula, t.Div)
    count, total, head = result.formula.numerator, result.formula.denominator, work.estimator(p)
    page.say("categorical.estimate")
    page.show(equal(head, result.formula))
    if result.value is None:
        return
    with with_data(work):
        page.say("categorical.with_data", size=stated(total, page.value(total)))
        places = labels(k, page.context)
        if len(places) > MAX_ROWS:
            page.say("categorical.first_rows", shown=MAX_ROWS, all=len(places))
        rows = zip(map(t.number, places[:MAX_ROWS]), flattened(result.value))
        page.table(
            (k, count, head),
            ((x, numeral(value_of(page, t.At(count, k, x))), exact_and_rounded(value)) for x, value in rows),
        )
