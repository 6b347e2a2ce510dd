"""An unknown covariance or variance that stands in a log determinant and a trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...algebra.matrices import operations
from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, SCALAR, Expression, Symbol, added, identity, scalar, zero
from ...algebra.matrices.lemmas import LogDetMinusTrace, linear, log_det_minus_trace
from ...algebra.matrices.operations import held, inverse, size, substitute, trace
from ...algebra.matrices.writing import write
from ...density.squares import HALF, Gaussian, squares_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable, integers
from ...formula.tree import Formula, Name, Relation, call, chain, equal, number
from ...frozen import frozen
from ...kernel.facts import Undecided
from ...kernel.maxima import holds_any, part
from ...kernel.optima import eigenvalue_bound, is_free, log_det_against_trace
from ...rules import NoMatch, rule
from ..products import SumsOfProducts
from ..workings import DEFINITE, Workings, variable
from .work import LogDetForm, Work

MAX_NAMES = 4  # in a deviation that is written out inside a scatter matrix


def by(head: Formula, unknown: Symbol) -> t.Derivative:
    return t.Derivative(head, (unknown.formula,), "partial" if unknown.shape == SCALAR else "nabla")


@frozen
class Profile:
    """The function in terms of the scatters. What is shown of it holds for any scatter matrices."""

    work: Work
    spreads: tuple[LogDetForm, ...]
    rest: Expression

    def terms(self, spread: LogDetForm, covariance: Expression) -> Expression:
        fit = trace(inverse(covariance) * self.work.workings.read(spread.scatter))
        return (held(spread.count) * operations.log_det(covariance) + fit) * -HALF

    def without(self, *spreads: LogDetForm) -> Expression:
        others = (other for other in self.spreads if other not in spreads)
        return self.rest + added(self.terms(each, self.work.workings.factor(each.unknown)) for each in others)

    def at(self, spread: LogDetForm, covariance: Expression) -> Relation:
        body = self.without(spread) + self.terms(spread, covariance)
        return equal(t.substitute(self.work.head, {spread.unknown: write(covariance)}), write(body))

    def generalise(self) -> None:
        page = self.work.page
        page.declare(*(variable(each.scatter, (each.rows, each.rows), each.structure) for each in self.spreads))
        page.let(self.work.head, write(self.without()))


def log_det(work: Work) -> Work:
    if work.is_plain:
        raise NoMatch
    profile = _stationary(work)
    page, work = work.page, profile.work
    page.section("second-order", sentence("linear.global_heading"))
    for spread in profile.spreads:
        with page.scope():
            profile.generalise()
            _compare(profile, spread)
        if spread != profile.spreads[-1]:
            page.paragraph()
    page.say("linear.global", unknowns=tuple(each.unknown for each in profile.spreads), means=bool(work.equations))
    page.section("existence", sentence("linear.existence_heading"))
    for spread in profile.spreads:
        _existence(profile, spread)
    return _eliminated(profile)


def given_the_means(work: Work, names: Sequence[Name]) -> Work:
    """The best spreads in terms of the other unknowns."""
    fact = part(work.page.context, work.fact, names, work.claim.formula)
    return _eliminated(_stationary(replace(work, fact=fact)))


def _stationary(work: Work) -> Profile:
    profile = _scatters(work)
    for spread in profile.spreads:
        _stationary_point(profile, spread)
    return profile


def _eliminated(profile: Profile) -> Work:
    work, page = profile.work, profile.work.page
    fact, head = work.fact, work.head
    for done, spread in enumerate(profile.spreads, 1):
        best, rest = page.context.definitions[work.hat(spread.unknown)], write(profile.without(*profile.spreads[:done]))
        fact = log_det_against_trace(
            page.context, fact, spread.unknown, write(spread.count), spread.scatter, best, rest
        )
    if fact.claim.unknowns:
        head = work.named(fact.claim.formula, *fact.claim.names)
        page.say("maximum.what_remains", names=fact.claim.names)
        page.define(head, fact.claim.formula)
    return replace(work, fact=fact, head=head, level=None, spreads=(*work.spreads, *profile.spreads))


@rule
def _form(function: Expression, unknown: Symbol) -> LogDetMinusTrace:
    return log_det_minus_trace(function, unknown)


def _scatters(work: Work) -> Profile:
    """Names what each unknown is set against."""
    workings, page, claim = work.workings, work.page, work.claim
    squares, unknowns = squares_of(claim.formula, claim.names, page.context, hold=True), []
    for name in claim.names:
        structure = "diagonal" if claim.variable(name).structure == "diagonal" else DEFINITE
        try:
            form = log_det_minus_trace(squares.body, workings.symbol(name))
        except NoMatch:
            continue
        known = form.scatter.terms and not holds_any(page.context, map(write, (form.count, form.scatter)), *claim.names)
        how_many = write(form.count)
        is_counted = workings.symbol(name).shape == SCALAR and any(isinstance(x, t.Fold) for x in how_many.walk())
        if is_counted and not page.scalars().holds(chain(how_many, ">", 0)):
            continue  # as the number of events in a censored sample may be 0
        unknowns += [name] * bool(known and is_free(claim, page.context, name, structure))
    matrices = {name.text for name in unknowns if workings.symbol(name).shape != SCALAR}
    texts = {name.text for name in unknowns}
    own = [one for one in squares.gaussians if one.covariance.names & texts]
    if not matrices and not any(one.span or one.residual.shape != SCALAR for one in own):
        raise NoMatch
    work = work.as_function()
    page.section("statistics", sentence("linear.scatter_heading", matrices=bool(matrices)))
    gaussians = [_shortened(workings, one) if one.covariance.names & matrices else one for one in squares.gaussians]
    rest, spreads = replace(squares, gaussians=tuple(gaussians)).body, []
    for place, unknown in enumerate(unknowns, 1):
        symbol = workings.symbol(unknown)
        form = _form(rest, symbol)
        letters = ("Q", "R", "G") if symbol.shape == SCALAR else ("W", "S", "V")
        labelled = [Name(letter).labelled(str(place)).text for letter in letters]
        scatter = workings.name(form.scatter, *(labelled if len(unknowns) > 1 else letters))
        if unknown.text in matrices and own:
            page.use("trace_trick")
            quadratic = (form.rest - rest) * 2 - form.count * operations.log_det(workings.read(unknown))
            page.say("linear.trace_trick", unknown=unknown, first=place == 1)
            page.show(equal(write(quadratic), call("tr", unknown**-1 * write(form.scatter))))
        if work.kind == "likelihood":
            page.say("linear.scatter", scalar=symbol.shape == SCALAR, unknown=unknown, several=len(unknowns) > 1)
        else:
            page.say("linear.scatter_and_prior", scalar=symbol.shape == SCALAR, unknown=unknown)
        workings.display(scatter)
        statistics = SumsOfProducts(workings)
        count = statistics.named(form.count, own[0]) if own and own[0].weight.scalars else form.count
        statistics.introduce()
        spread = LogDetForm(unknown, count, scatter, symbol.shape[0], "full" if unknown.text in matrices else "scalar")
        if claim.variable(unknown).structure == "diagonal":
            spread = replace(spread, kind="diagonal", scatter=_diagonal_part(workings, scatter, unknown))
        spreads.append(spread)
        rest = form.rest
    profile = Profile(work, tuple(spreads), rest)
    page.say("linear.with_scatter", noun=work.noun)
    page.show(equal(work.head, write(profile.without())))
    return profile


def _shortened(workings: Workings, one: Gaussian) -> Gaussian:
    if len(one.residual.names - {label.text for label in workings.labels}) <= MAX_NAMES:
        return one
    head = workings.member(one.residual, one.span, "r", "e", "s")
    workings.residuals.append(head)
    workings.page.say("linear.residual")
    workings.display(head)
    return replace(one, residual=workings.read(head))


def _diagonal_part(workings: Workings, scatter: Name, unknown: Name) -> Name:
    shape = workings.symbol(scatter).shape
    part = workings.define(shape, call("diag", call("diag", scatter)), "V", "U", "G", structure="symmetric")
    workings.page.say("linear.diagonal", unknown=unknown, scatter=scatter, part=part)
    traces = (call("tr", unknown**-1 * matrix) for matrix in (scatter, part))
    workings.page.show(equal(*traces), beside=[workings.definition(part)])
    return part


def _stationary_point(profile: Profile, spread: LogDetForm) -> None:
    work, page, unknown = profile.work, profile.work.page, spread.unknown
    page.section("first-order", sentence("linear.first_order", unknown=unknown))
    with page.scope():
        profile.generalise()
        condition, slope, clearing = (_by_variance if spread.is_scalar else _by_precision)(profile, spread)
        # Once cleared, the condition is linear in the covariance itself.
        form = linear(clearing * slope, work.workings.symbol(unknown))
        page.say("linear.solve_spread", unknown=unknown, scalar=spread.is_scalar, factor=write(clearing))
        page.rescale(condition, equal(unknown, write(form.root)), write(inverse(form.left) * clearing))
    work.estimated(unknown, (spread.rows, spread.rows), write(form.root))


def _by_variance(profile: Profile, spread: LogDetForm) -> tuple[Relation, Expression, Expression]:
    workings, page = profile.work.workings, profile.work.page
    variance, symbol = workings.factor(spread.unknown), workings.symbol(spread.unknown)
    slope = gradient(profile.terms(spread, variance), symbol)
    page.say("linear.by_variance", unknown=spread.unknown, scatter=spread.scatter)
    page.show(equal(by(profile.work.head, symbol), write(slope)))
    return equal(write(slope), 0), slope, variance * variance * 2


def _by_precision(profile: Profile, spread: LogDetForm) -> tuple[Relation, Expression, Expression]:
    workings, page, shape = profile.work.workings, profile.work.page, (spread.rows, spread.rows)
    precision = workings.free(shape, "Lambda", "Omega", "Psi", structure=spread.structure, role="parameter")
    covariance, change = inverse(workings.read(precision)), precision.accented("d")
    page.declare(variable(change, shape, "diagonal" if spread.kind == "diagonal" else "symmetric"))
    there = profile.at(spread, covariance)
    page.use("inverse_determinant", "jacobi", "trace_differential")
    page.say("linear.to_precision", change=equal(precision, spread.unknown**-1), scatter=spread.scatter)
    page.show(there)
    slope = gradient(profile.terms(spread, covariance), workings.symbol(precision)) * 2
    page.say("linear.differential")
    page.show(equal(t.Differential(there.sides[0]), write(trace(held(slope) * workings.read(change)) * HALF)))
    page.say("linear.vanishes", change=change, diagonal=spread.kind == "diagonal")
    condition = equal(write(slope), write(zero(shape)))
    with page.routine():
        page.given(condition)
    page.let(spread.unknown, write(covariance))
    return condition, substitute(slope, {precision: inverse(workings.read(spread.unknown))}), identity(ONE)


def _compare(profile: Profile, spread: LogDetForm) -> None:
    """The function is not concave in a covariance, so its values are compared directly."""
    work, unknown, rows = profile.work, spread.unknown, spread.rows
    workings, page, hat = work.workings, work.page, work.hat(unknown)
    if not page.scalars().holds(is_counted := chain(write(spread.count), ">", 0)):
        if work.data and work.data.breaks([is_counted]):
            raise Undecided(sentence("page.condition_fails", condition=is_counted))
        page.say("linear.positive_count", condition=is_counted)
        page.assume(is_counted)
    ratio = workings.free((rows, rows), *(("u", "r") if spread.is_scalar else ("M", "B", "K")))
    page.let(ratio, hat / unknown if spread.is_scalar else unknown**-1 * hat)
    excess = write(trace(workings.read(ratio)) - size(rows) - operations.log_det(workings.read(ratio)))
    gain, multiple = t.substitute(work.head, {unknown: hat}) - work.head, write(held(spread.count) * HALF) * excess
    estimate, definition = workings.definition(hat), workings.definition(ratio)
    page.say(
        "linear.compare", scalar=spread.is_scalar, unknown=unknown, estimate=estimate, ratio=definition, noun=work.noun
    )
    if spread.is_scalar:
        page.show(chain(gain, "=", multiple, ">=", 0))
        page.say("linear.log_bound", u=ratio, equality=equal(unknown, hat))
        return
    page.show(equal(gain, multiple))
    value, j = page.fresh("lambda", "kappa", "rho"), page.fresh("j", "l", "k")
    page.declare(Variable(value, POSITIVE, length=(rows,)), Variable(j, integers(1, rows), "index"))
    root = unknown ** number(-HALF)
    similar = None if spread.kind == "diagonal" else root * hat * root
    page.say("linear.eigenvalues", ratio=ratio, similar=similar, first=value[1], last=value[rows])
    page.state(eigenvalue_bound(page.context, ratio, value, j))
    page.say("linear.log_bound_matrix", value=value[j], ratio=ratio, equality=equal(unknown, hat))


def fitted_count(work: Work, spread: LogDetForm) -> Expression | None:
    """The degrees of freedom that the fitted means take from this spread's count, where that is a plain number of them.

    For a covariance matrix, each coordinate must be fitted on the same covariates.
    """
    claim, context = work.claim, work.page.context
    sizes = [context.variables.get(text) for text in spread.count.names]
    if work.kind != "likelihood" or not all(each and each.role == "size" for each in sizes):
        return None
    if claim.indices or claim.density is None and not work.workings.labels and claim.hats:
        return None
    forms = [each.form for each in reversed(work.equations) if spread.unknown.text in each.noise]
    if spread.is_scalar:
        return added(size(form.unknown.shape[0]) * size(form.unknown.shape[1]) for form in forms)
    if all(form.left.is_isotropic and form.unknown.shape[0] == spread.rows for form in forms):
        return added(size(form.unknown.shape[1]) for form in forms)
    return None


def gathered(count: Expression) -> Formula:
    """With the plain number at the end."""
    return write(Expression(tuple(sorted(count.terms, key=lambda term: not term.scalars))))


def enough(spread: LogDetForm, taken: Expression) -> Relation:
    """That the degrees of freedom which are left can fill the scatter."""
    needed = taken + size(spread.rows if spread.kind == "full" else ONE)
    if all(term.scalars for term in needed.terms):
        return chain(write(spread.count), ">=", gathered(needed))
    return chain(write(spread.count), ">", gathered(needed - size(ONE)))


def _existence(profile: Profile, spread: LogDetForm) -> None:
    """With a singular scatter, the function rises without bound as the covariance collapses."""
    page = profile.work.page
    if profile.work.kind != "likelihood":  # the scatter then holds the prior's terms, and is not that of the data
        return
    if not spread.is_scalar:
        page.say("linear.spanning", scatter=spread.scatter, size=spread.rows, diagonal=spread.kind == "diagonal")
    if spread.kind == "full" and (taken := fitted_count(profile.work, spread)) is not None:
        relations = gathered(taken) if taken.terms else None
        page.say("linear.rank", count=write(spread.count), taken=relations, one=relations == ONE)
        page.show(chain(call("rank", spread.scatter), "<=", gathered(spread.count - taken)))
        page.say("linear.enough", scatter=spread.scatter, enough=enough(spread, taken))
    page.paragraph()
    with page.scope():
        profile.generalise()
        (_vanishing if spread.is_scalar else _collapsing)(profile, spread)


def _vanishing(profile: Profile, spread: LogDetForm) -> None:
    work = profile.work
    logarithm = write(held(spread.count) * operations.log_det(work.workings.read(spread.unknown)) * -HALF)
    work.page.say("linear.perfect_fit", scatter=spread.scatter, unknown=spread.unknown)
    work.page.show(equal(t.Limit(logarithm, spread.unknown, number(0), 1), t.INFINITY))


def _collapsing(profile: Profile, spread: LogDetForm) -> None:
    workings, page, rows = profile.work.workings, profile.work.page, spread.rows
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
    choice, axis = equal(spread.unknown, covariance), spread.kind == "diagonal"
    page.say("linear.singular", scatter=spread.scatter, v=v, t=growth, covariance=choice, axis=axis)
    page.show(equal(t.substitute(profile.work.head, {spread.unknown: covariance}), body))
    page.say("linear.unbounded", t=growth)
    page.paragraph()
