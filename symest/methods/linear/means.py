"""The unknowns of the mean, one at a time: a linear equation for each, and a square that shows it is the maximum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, SCALAR, Expression, Factor, Symbol, Term, added, identity, product, zero
from ...algebra.matrices.lemmas import Linear, common_denominator, linear
from ...algebra.matrices.operations import expand, held, inverse, size, substitute, trace
from ...algebra.matrices.writing import write
from ...calculus.products import Statistics
from ...calculus.workings import Workings, kind, nonsingular, variable
from ...density.squares import HALF, Gaussian, effects
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import integers
from ...formula.tree import Formula, Name, Relation, chain, equal
from .likelihood import LogLikelihood


@dataclass(frozen=True)
class Stage:
    """The equation `form` = 0 for one unknown, whose root may hold the unknowns of later stages.

    `curvature` is the same equation before it was cleared of the covariance: minus the gradient. `grams` are the
    coefficients that the data may leave singular, and `samples` are the places of the samples that took part.
    """

    unknown: Name
    form: Linear
    curvature: Linear
    grams: tuple[Expression, ...] = ()
    samples: frozenset[int] = frozenset()

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return tuple(nonsingular(write(gram), gram.shape) for gram in self.grams)


def mean_gradient(gaussians: Sequence[Gaussian], unknown: Symbol) -> Expression:
    return gradient(added(one.quadratic for one in gaussians) * -HALF, unknown)


def by(head: Formula, unknown: Symbol) -> t.Derivative:
    return t.Derivative(head, (unknown.formula,), "partial" if unknown.shape == SCALAR else "nabla")


def is_intercept(unknown: Symbol, one: Gaussian) -> bool:
    """Whether the unknown is added to the mean as it stands."""
    forms, _ = effects(one.residual, [unknown])
    return any(held(form.term).terms[0].likeness == product(Factor(unknown)).terms[0].likeness for form in forms)


def estimate_means(
    workings: Workings, likelihood: LogLikelihood, unknowns: Sequence[Name]
) -> tuple[list[Stage], LogLikelihood]:
    """Returns the log-likelihood with the estimates in place of the unknowns.

    Intercepts go first, and so centre the data; among them, those of a single sample go before the shared ones.
    """

    def turn(name: Name) -> tuple[bool, int]:
        involved = [one for one in likelihood.gaussians if name.text in one.residual.names]
        return not any(is_intercept(workings.symbol(name), one) for one in involved), len(involved)

    statistics, waiting = Statistics(workings), sorted(unknowns, key=turn)
    stages: list[Stage] = []
    while waiting:
        name, *waiting = waiting
        if any(name.text in one.residual.names for one in likelihood.gaussians):
            stages.append(_solve(statistics, likelihood, name, stages))
            likelihood = _complete_square(workings, likelihood, stages[-1], list(map(workings.symbol, waiting)))
        else:
            stage, likelihood = _unidentified(workings, likelihood, name)
            stages.append(stage)
    _substitute_back(workings, stages)
    return stages, likelihood


def _solve(statistics: Statistics, likelihood: LogLikelihood, name: Name, earlier: Sequence[Stage]) -> Stage:
    workings, page, unknown = statistics.workings, statistics.workings.page, statistics.workings.symbol(name)
    page.section("first-order", sentence("linear.first_order", unknown=name))
    involved = {k: one for k, one in enumerate(likelihood.gaussians) if name.text in one.residual.names}
    condition = equal(
        write(_differentiate(workings, likelihood.head, name, [*involved.values()])), write(zero(unknown.shape))
    )

    names = [parameter.text for parameter in likelihood.parameters]
    parts = [(expand(-mean_gradient([one], unknown), names), one) for one in involved.values()]
    descent = added(statistics.named(part, one, is_intercept(unknown, one)) for part, one in parts)
    statistics.introduce()
    clearing = common_denominator(descent)
    form = linear(clearing * descent, unknown)
    intercept = any(is_intercept(unknown, one) for one in involved.values())
    stage = Stage(name, form, linear(descent, unknown), () if intercept else _grams(form), frozenset(involved))

    normal, solution = equal(write(form.term), write(-form.rest)), equal(name, write(form.root))
    at_once = normal == solution or intercept and len(form.left.terms) == 1 and form.left.is_isotropic
    factor = None if clearing == identity(ONE) else write(clearing)
    aim = "solve" if at_once else "collect" if intercept else "normal"
    page.say("linear.equation", unknown=name, factor=factor, left=not clearing.commutes, aim=aim, scalar=not name.bold)
    if at_once:
        page.rescale(condition, solution, write(inverse(form.left) * clearing))
        return stage
    page.rescale(condition, normal, write(clearing))
    page.assume(*stage.conditions)
    _sample_enough_rows(workings, [*involved.values()], [*earlier, stage])
    scalar = all(gram.shape == SCALAR for gram in stage.grams)
    page.say("linear.solve", unknown=name, grams=tuple(map(write, stage.grams)), scalar=scalar)
    page.rescale(normal, solution, write(inverse(form.left)), write(inverse(form.right)))
    return stage


def _differentiate(workings: Workings, head: Formula, name: Name, involved: Sequence[Gaussian]) -> Expression:
    page, unknown = workings.page, workings.symbol(name)
    slope, by_rows = mean_gradient(involved, unknown), all(one.residual.shape == SCALAR for one in involved)
    if kind(unknown.shape) != "matrix":
        workings.page.use(*["inner_gradient"] * name.bold if by_rows else ["quadratic_gradient"])
        page.say("linear.gradient", unknown=name, vector=name.bold, by_rows=by_rows, single=not involved[0].span)
        page.show(equal(by(head, unknown), write(slope)))
        return slope
    workings.page.use("quadratic_differential", "cyclic")
    with page.scope():
        page.declare(variable(change := name.accented("d"), unknown.shape))
        page.say("linear.matrix_differential", unknown=name, change=t.Transpose(change))
        page.show(equal(t.Differential(head), write(trace(workings.read(change).T * held(slope)))))
        page.say("linear.matrix_gradient", change=t.Transpose(change))
    return slope


def _grams(form: Linear) -> tuple[Expression, ...]:
    """What must be invertible on either side of the unknown, without a count that multiplies it."""
    grams = []
    for side in (form.left, form.right):
        first, *others = side.terms
        if not others and first.word:
            grams.append(product(*first.word))
        elif side.terms != (Term(),):
            grams.append(Expression(side.terms) if side.is_isotropic else side)
    return tuple(grams)


def _sample_enough_rows(workings: Workings, involved: Sequence[Gaussian], stages: Sequence[Stage]) -> None:
    """With fewer rows than coefficients the equations are singular, so the judge need not draw such sizes."""
    page, (one, *others) = workings.page, involved
    coefficients = added(size(stage.grams[-1].shape[0] if stage.grams else ONE) for stage in stages)
    by_rows = one.span and one.span.index.text in effects(one.residual, [stages[-1].form.unknown])[0][0].term.names
    rows, skipped = (one.span.last, one.span.first - 1) if one.span and by_rows else (one.residual.shape[0], 0)
    if not others and isinstance(rows, Name) and rows.text not in coefficients.names:
        page.context = page.context.narrow(rows, integers(write(coefficients + size(ONE) * skipped)))


def _unidentified(workings: Workings, likelihood: LogLikelihood, name: Name) -> tuple[Stage, LogLikelihood]:
    """An unknown that has dropped out: every value is as good as any other, and zero stands for them."""
    unknown = workings.symbol(name)
    workings.page.say("linear.dropped", unknown=name)
    workings.page.paragraph()
    hat = workings.define(unknown.shape, workings.zeros(unknown.shape), name.accented("hat").text, role="parameter")
    head = likelihood.head.map(lambda part: hat if part == name else part)
    others = tuple(other for other in likelihood.parameters if other != name)
    nothing = linear(zero(unknown.shape), unknown)
    return Stage(name, nothing, nothing), replace(likelihood, head=head, parameters=others)


def _complete_square(
    workings: Workings, likelihood: LogLikelihood, stage: Stage, waiting: Sequence[Symbol]
) -> LogLikelihood:
    """Shows that the root is the best value of its unknown whatever the others are, and puts it in."""
    page, unknown, root = workings.page, stage.unknown, stage.form.root
    provisional = any(root.names & t.free_names(other.formula) for other in waiting)
    best = workings.name(root, unknown.accented("star" if provisional else "hat").text, role="parameter")
    simple = isinstance(write(root), Name)
    at = root if simple else workings.factor(best)
    head = likelihood.head.map(lambda part: write(at) if part == unknown else part)
    square = stage.curvature.square(workings.factor(unknown) - at) * HALF
    workings.page.use(*["square"] * unknown.bold)
    page.say("linear.square", unknown=unknown, best=write(at), named=not simple, noun=sentence("maximum.likelihood"))
    page.show(chain(likelihood.head, "=", head - write(square), "<=", head))
    page.say("linear.square_sign", unknown=unknown, best=write(at), others=len(head.arguments) > 1)
    page.paragraph()
    change = {stage.form.unknown.formula: root if provisional else at}
    gaussians = tuple(replace(one, residual=substitute(one.residual, change)) for one in likelihood.gaussians)
    rest = tuple(name for name in likelihood.parameters if name != unknown)
    if not provisional:
        return LogLikelihood(head, likelihood.constant, gaussians, rest)
    workings.quantities.remove(best)
    gaussians = tuple(_abbreviated(workings, one, waiting) for one in gaussians)
    shorter = page.fresh("ell")(*(argument for argument in head.arguments if argument != write(at)))
    profile = LogLikelihood(shorter, likelihood.constant, gaussians, rest)
    page.say("linear.profile", best=write(at), rest=rest)
    page.define(shorter, head, write(profile.body))
    page.let(shorter, write(profile.body))
    return profile


def _abbreviated(workings: Workings, one: Gaussian, waiting: Sequence[Symbol]) -> Gaussian:
    """Names each variable from which a fit on other covariates has been subtracted, as it is too long to carry."""
    heads = []

    def short(part: Expression) -> Expression:
        inverted = any(factor.inverted for term in part.terms for factor in term.word)
        divided = any(power < 0 and base in workings.quantities for term in part.terms for base, power in term.scalars)
        if not inverted and not divided:
            return part
        if part.terms[0].number < 0:
            return -short(-part)
        if part.is_row:
            return short(part.T).T
        first = next(node for node in write(part).walk() if isinstance(node, Name))
        span = one.span if one.span and one.span.index.text in part.names else None
        letter = first.text.split(":")[-1]
        heads.append(workings.member(part, span, f"tilde:{letter}", f"check:{letter}"))
        return workings.read(heads[-1])

    shortened = one.collected(waiting, short)
    if heads:
        workings.page.say("linear.partialled")
        workings.display(*heads)
    return shortened


def _substitute_back(workings: Workings, stages: Sequence[Stage]) -> None:
    """Defines the estimate of each unknown whose root held later ones."""
    hats = {stage.unknown: stage.unknown.accented("hat") for stage in stages}
    late = [stage for stage in reversed(stages) if hats[stage.unknown] not in workings.quantities]
    for stage in late:
        root = t.substitute(write(stage.form.root), hats)
        workings.define(stage.form.unknown.shape, root, hats[stage.unknown].text, role="parameter")
    if late:
        workings.page.say("linear.substitute_back", unknowns=tuple(stage.unknown for stage in late))
        workings.display(*(hats[stage.unknown] for stage in late))
