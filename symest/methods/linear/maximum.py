"""Why the stationary point in a covariance is the global maximum, and why there is none if the scatter is singular."""

from __future__ import annotations

from ...algebra.matrices.expression import ONE, SCALAR, scalar
from ...algebra.matrices.operations import held, log_det, size, trace
from ...algebra.matrices.writing import write
from ...calculus.workings import DEFINITE, Workings
from ...density.squares import HALF
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable, integers
from ...formula.tree import Formula, Name, call, chain, equal, number, substitute
from .covariances import Profile, Spread


def global_maximum(profile: Profile, with_means: bool) -> None:
    """The log-likelihood is not concave in a covariance, so its values are compared directly."""
    page = profile.workings.page
    page.section("second-order", sentence("linear.global_heading"))
    for spread in profile.spreads:
        with page.scope():
            profile.generalise()
            _compare(profile, spread)
        if spread != profile.spreads[-1]:
            page.paragraph()
    page.say("linear.global", unknowns=tuple(spread.unknown for spread in profile.spreads), means=with_means)


def _compare(profile: Profile, spread: Spread) -> None:
    workings, page, unknown = profile.workings, profile.workings.page, spread.unknown
    hat = unknown.accented("hat")
    ratio = workings.free((spread.rows, spread.rows), *(("u", "r") if spread.is_scalar else ("M", "B", "K")))
    page.let(ratio, hat / unknown if spread.is_scalar else unknown**-1 * hat)
    excess = write(trace(workings.read(ratio)) - size(spread.rows) - log_det(workings.read(ratio)))
    gain, multiple = substitute(profile.head, {unknown: hat}) - profile.head, write(held(spread.count) * HALF) * excess
    page.say(
        "linear.compare",
        unknown=unknown,
        estimate=workings.definition(hat),
        ratio=workings.definition(ratio),
        noun=sentence("maximum.likelihood"),
    )
    if spread.is_scalar:
        page.show(chain(gain, "=", multiple, ">=", 0))
        page.say("linear.log_bound", u=ratio, equality=equal(unknown, hat))
    else:
        page.show(equal(gain, multiple))
        _by_eigenvalues(workings, spread, ratio, excess)


def _by_eigenvalues(workings: Workings, spread: Spread, ratio: Name, excess: Formula) -> None:
    page, unknown, rows = workings.page, spread.unknown, spread.rows
    value, k = page.fresh("lambda", "kappa", "rho"), page.fresh("j", "l", "k")
    page.declare(Variable(value, POSITIVE, length=(rows,)), Variable(k, integers(1, rows), "index"))
    terms = t.Fold("sum", value[k] - 1 - call("log", value[k]), k, number(1), rows)
    root, hat = unknown ** number(-HALF), unknown.accented("hat")
    similar = None if spread.kind == "diagonal" else root * hat * root
    page.say("linear.eigenvalues", ratio=ratio, similar=similar, first=value[1], last=value[rows])
    page.checked(chain(excess, ">=", 0))
    page.checked(chain(terms, ">=", 0))
    page.cite("eigenvalues", chain(excess, "=", terms, ">=", 0))
    page.say("linear.log_bound_matrix", value=value[k], ratio=ratio, equality=equal(unknown, hat))


def unbounded(profile: Profile, spread: Spread) -> None:
    """With a singular scatter, the log-likelihood rises without bound as the covariance collapses."""
    with profile.workings.page.scope():
        profile.generalise()
        (_vanishing if spread.is_scalar else _collapsing)(profile, spread)


def _vanishing(profile: Profile, spread: Spread) -> None:
    page = profile.workings.page
    logarithm = write(held(spread.count) * log_det(profile.workings.read(spread.unknown)) * -HALF)
    page.say("linear.perfect_fit", scatter=spread.scatter, unknown=spread.unknown)
    page.show(equal(t.Limit(logarithm, spread.unknown, number(0), 1), t.INFINITY))


def _collapsing(profile: Profile, spread: Spread) -> None:
    workings, page, rows = profile.workings, profile.workings.page, spread.rows
    growth = workings.free(SCALAR, "t", "s", "tau", structure=DEFINITE)
    v, any_vector = workings.free((rows, ONE), "v", "u", "e"), workings.free((rows, ONE), "any:v")
    any_matrix = workings.free((rows, rows), "any:W", structure=DEFINITE)
    # Every unit vector v and scatter W with Wv = 0 arise so, from an arbitrary vector and matrix.
    page.let(v, any_vector / call("norm", any_vector))
    projection = t.Identity(rows) - v * t.Transpose(v)
    page.let(spread.scatter, projection * any_matrix * projection)
    covariance = (t.Identity(rows) + growth * v * t.Transpose(v)) ** -1
    rising = held(spread.count) * scalar(call("log", 1 + growth)) * HALF
    body = write(profile.without(spread) + rising - trace(workings.read(spread.scatter)) * HALF)
    choice = equal(spread.unknown, covariance)
    page.say(
        "linear.singular", scatter=spread.scatter, v=v, t=growth, covariance=choice, axis=spread.kind == "diagonal"
    )
    page.show(equal(substitute(profile.head, {spread.unknown: covariance}), body))
    page.say("linear.unbounded", t=growth)
    page.paragraph()
