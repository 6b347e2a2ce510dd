"""How the estimators of a linear normal model vary from sample to sample: their covariances, bias and squared error."""

from __future__ import annotations

from collections.abc import Iterator

from ...algebra.matrices.expression import SCALAR, Expression, added, scalar, zero
from ...algebra.matrices.operations import held, inverse, loosened, trace
from ...algebra.matrices.writing import write
from ...calculus.values import failing, reported, value_of
from ...calculus.workings import Workings, matching
from ...density.squares import effects
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.tree import Formula, Moment, Name, call, equal
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from ...model.problem import Problem
from .covariances import Spread
from .fit import Fit, fitted_count, gathered
from .likelihood import is_conditional


def require_fixed_design(problem: Problem) -> None:
    if any(is_conditional(sample, problem) for sample in problem.samples):
        raise Undecided(sentence("information.random_design"))


def errors(fit: Fit) -> dict[Name, Expression]:
    """The error of each mean's estimator. In it, each unknown stands for the error of its own stage's root: these
    are independent, and the inverse of the stage's curvature is their covariance."""
    if dropped := [stage.unknown for stage in fit.stages if not stage.form.left.terms]:
        raise Undecided(sentence("linear.unidentified", unknown=dropped[0]))
    found: dict[Formula, Expression] = {}
    for stage in reversed(fit.stages):
        with matching("linear.no_linear_equation"):
            forms, _ = effects(stage.form.root, [later.form.unknown for later in fit.stages if later.unknown in found])
        inherited = (form.left * found[form.unknown.formula] * form.right for form in forms)
        found[stage.unknown] = fit.workings.factor(stage.unknown) + added(inherited)
    return {stage.unknown: found[stage.unknown] for stage in fit.stages}


def covariance_factors(fit: Fit, first: Expression, second: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Pairs P, Q: the covariance of the entry (j, k) of one error and (l, m) of the other is the sum of P_jl Q_km."""
    for stage in fit.stages:
        with matching("linear.no_linear_equation"):
            pairs = list(zip(*(effects(error, [stage.form.unknown])[0] for error in (first, second))))
        for a, b in pairs:
            left, right = inverse(stage.curvature.left), inverse(stage.curvature.right)
            yield held(a.left) * left * held(b.left).T, held(a.right).T * right * held(b.right)


def _number(expression: Expression) -> Expression:
    return expression if expression.commutes else scalar(loosened(expression))


def covariance(fit: Fit, first: Expression, second: Expression) -> Expression:
    """Of two errors that are numbers or vectors."""
    shape = first.shape[0], second.shape[0]
    return added((_number(right) * left for left, right in covariance_factors(fit, first, second)), shape)


def bias(fit: Fit, problem: Problem) -> None:
    workings, page = fit.workings, fit.workings.page
    page.section("bias", sentence("information.bias_heading"))
    require_fixed_design(problem)
    if fit.coupled:
        raise Undecided(sentence("information.no_formula"))
    found = _of_means(fit, problem) if fit.stages else {}
    for spread in fit.spreads:
        taken = fitted_count(fit, spread)
        if taken is not None and (spread.unknown in problem.parameters or spread.kind == "diagonal"):
            found[spread.unknown] = _of_spread(workings, spread, taken)
    found = {name: found[own] for name in problem.parameters if (own := _stand_in(fit, name)) in found}
    if found:
        _report_bias(fit, problem, found)
    if missing := tuple(name for name in problem.parameters if name not in found):
        page.section("bias", sentence("information.bias_rest", names=missing))
        raise Undecided(sentence("information.no_moments", names=missing))


def _stand_in(fit: Fit, name: Name) -> Name:
    """The unknown that is the parameter's transpose or its diagonal matrix, or else the parameter."""
    linear = (t.Transpose(name), call("diag", name))
    return next((unknown for unknown, meaning in fit.aliases.items() if meaning in linear), name)


def _squared_error(name: Name) -> Formula:
    error = name.accented("hat") - name
    return Moment("E", ((call("norm", error) if name.bold else error) ** 2,))


def _of_means(fit: Fit, problem: Problem) -> dict[Name, tuple[Formula, Formula]]:
    workings, page, found = fit.workings, fit.workings.page, errors(fit)
    with page.scope():
        for sample in problem.samples:
            mean = next(iter(sample.distribution.standard.values()))
            page.let(
                sample.distribution.variates[0],
                call("exp", mean) if sample.distribution.family == "LogNormal" else mean,
            )
        page.say("information.unbiased", names=tuple(found))
        hats = [(name.accented("hat"), name) for name in found]
        page.conclude(
            (equal(Moment("E", (hat,)), name) for hat, name in hats), *(Comparison(h, "=", n) for h, n in hats)
        )
    squares = {
        name: write(added(_number(trace(p)) * _number(trace(q)) for p, q in covariance_factors(fit, error, error)))
        for name, error in found.items()
    }
    page.say("information.mean_error", count=len(found))
    page.cite("independence", *(equal(_squared_error(name), square) for name, square in squares.items()))
    return {name: (write(zero(workings.symbol(name).shape)), square) for name, square in squares.items()}


def _of_spread(workings: Workings, spread: Spread, taken: Expression) -> tuple[Formula, Formula]:
    """A sum of ν independent outer products has the mean νC, and the variances of its entries add up to ν times those
    of one, which are C_jj C_kk + C_jk²."""
    page, unknown, count, left = workings.page, spread.unknown, write(spread.count), gathered(spread.count - taken)
    hat, square = unknown.accented("hat"), unknown**2 if spread.is_scalar else call("tr", unknown**2)
    times, one = (left, square + call("tr", unknown) ** 2) if spread.kind == "full" else (2 * left, square)
    spreading = (
        Moment("E", (call("norm", spread.scatter - left * unknown) ** 2,))
        if unknown.bold
        else Moment("Var", (spread.scatter,))
    )
    page.say("information.cochran", scatter=spread.scatter, freedom=left, unknown=unknown, kind=spread.kind)
    page.cite("cochran", equal(Moment("E", (spread.scatter,)), left * unknown), equal(spreading, times * one))
    shift = -(gathered(taken) / count * unknown) if taken.terms else write(zero(workings.symbol(unknown).shape))
    page.say("information.spread_bias", hat=hat, count=count)
    page.conclude(
        [equal(Moment("E", (hat,)) - unknown, left / count * unknown - unknown, shift)],
        Comparison(left / count * unknown - unknown, "=", shift),
    )
    parts = times / count**2 * one
    parts = parts + (gathered(taken) / count) ** 2 * square if taken.terms else parts
    if spread.kind == "full":
        share = write(held(spread.count - taken + taken * taken) * inverse(held(spread.count) * held(spread.count)))
        error = share * square + left / count**2 * call("tr", unknown) ** 2
    else:
        error = gathered((spread.count - taken) * 2 + taken * taken) / count**2 * square
    page.say("information.spread_error")
    page.conclude([equal(_squared_error(unknown), parts, error)], Comparison(parts, "=", error))
    return shift, error


def _report_bias(fit: Fit, problem: Problem, found: dict[Name, tuple[Formula, Formula]]) -> None:
    workings, page, rows = fit.workings, fit.workings.page, []
    conditions = tuple(condition for stage in fit.stages for condition in stage.conditions)
    for name, formulas in found.items():
        shape, diagonal = workings.symbol(name).shape, call("diag", name) in fit.aliases.values()
        shift, error = (t.substitute(formula, fit.aliases) for formula in formulas)
        shift = t.substitute(shift, {call("diag", name): name}) if diagonal else shift
        rows.append((name.accented("hat"), shift, error))
        sized = workings.zeros(shape) if shift in (t.ZERO_ARRAY, t.number(0)) else shift
        with page.scope(page.context.declare(problem.variables[name.text]).fix(problem.values)):
            for key, formula, value, form in (("bias", shift, sized, shape), ("mse", error, error, SCALAR)):
                number = value_of(page, value, undefined=True)
                page.results[f"{key}.{name.text}"] = Result(
                    "closed", formula, value=None if number is None else reported(number, form), conditions=conditions
                )
    page.section("result", sentence("page.result"))
    with page.scope(page.context.fix(problem.values)):
        if failing(page, conditions):
            lacking = Result("none", reason=sentence("information.no_estimator"))
            page.results |= {f"{key}.{name.text}": lacking for name in found for key in ("bias", "mse")}
            page.say("information.no_estimator")
            return
    page.say("information.bias_result", arrays=any(name.bold for name in found))
    page.table(map(sentence, ("information.estimator", "information.bias", "information.mse")), rows)
