"""The unknowns of the mean, one at a time: a linear equation for each, and a square that shows it is the maximum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import ONE, SCALAR, Expression, Factor, Symbol, added, identity, product, zero
from ...algebra.matrices.lemmas import Linear, common_denominator, linear
from ...algebra.matrices.operations import expand, held, inverse, substitute
from ...algebra.matrices.writing import write
from ...derivation import sentence
from ...formula import tree
from ...formula.tree import Derivative, Formula, Name, Relation, chain, equal
from .gaussian import HALF, Gaussian, effects
from .likelihood import LogLikelihood
from .statistics import Statistics
from .workings import Workings, kind, nonsingular, variable


@dataclass(frozen=True)
class Stage:
    """The equation `form` = 0 for one unknown, whose root may hold the unknowns of later stages.

    `gram` is the coefficient that the data may leave singular, if there is one.
    """

    unknown: Name
    form: Linear
    gram: Expression | None

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return () if self.gram is None else (nonsingular(write(self.gram), self.gram.shape),)


def mean_gradient(gaussians: Sequence[Gaussian], unknown: Symbol) -> Expression:
    return gradient(added(one.quadratic for one in gaussians) * -HALF, unknown)


def by(head: Formula, unknown: Symbol) -> Derivative:
    return Derivative(head, (unknown.formula,), "partial" if unknown.shape == SCALAR else "nabla")


def is_intercept(unknown: Symbol, one: Gaussian) -> bool:
    """Whether the unknown is added to the mean as it stands."""
    forms, _ = effects(one.residual, [unknown])
    return any(held(form.term).terms[0].likeness == product(Factor(unknown)).terms[0].likeness for form in forms)


def estimate_means(
    workings: Workings, likelihood: LogLikelihood, unknowns: Sequence[Name]
) -> tuple[list[Stage], LogLikelihood]:
    """Returns the log-likelihood with the estimates in place of the unknowns. Intercepts go first, and so centre the data."""
    statistics, stages = Statistics(workings), []
    waiting = sorted(map(workings.symbol, unknowns), key=lambda u: not any(is_intercept(u, g) for g in likelihood.gaussians))
    while waiting:
        unknown, *waiting = waiting
        if any(one.residual.names & tree.free_names(unknown.formula) for one in likelihood.gaussians):
            stage, curvature = _solve(workings, statistics, likelihood, unknown)
            likelihood = _complete_square(workings, likelihood, stage, curvature, waiting)
        else:
            stage, likelihood = _unidentified(workings, likelihood, unknown)
        stages.append(stage)
    _substitute_back(workings, stages)
    return stages, likelihood


def _solve(
    workings: Workings, statistics: Statistics, likelihood: LogLikelihood, unknown: Symbol
) -> tuple[Stage, Linear]:
    """Also returns minus the gradient, whose coefficients are the curvature."""
    page, name = workings.page, unknown.formula
    assert isinstance(name, Name)
    page.section("first-order", sentence("linear.first_order", unknown=name))
    involved = [one for one in likelihood.gaussians if name.text in one.residual.names]
    slope, nothing = mean_gradient(involved, unknown), write(zero(unknown.shape))
    by_rows = all(one.residual.shape == SCALAR for one in involved)
    workings.use(*_identities(unknown, by_rows))
    page.say("linear.gradient", unknown=name, kind=kind(unknown.shape), by_rows=by_rows, change=name.accented("d"))
    page.show(equal(by(likelihood.head, unknown), write(slope)))

    intercept = any(is_intercept(unknown, one) for one in involved)
    parts = [(expand(-mean_gradient([one], unknown), _unknowns(likelihood)), one) for one in involved]
    descent = added(statistics.named(part, one, is_intercept(unknown, one)) for part, one in parts)
    statistics.introduce()
    clearing = common_denominator(descent)
    form = linear(clearing * descent, unknown)
    normal = equal(write(form.term), write(-form.rest))
    factor = None if clearing == identity(ONE) else write(clearing)
    page.say("linear.normal_equation", unknown=name, factor=factor, left=not clearing.commutes, normal=not intercept, scalar=unknown.shape == SCALAR)
    page.rescale(equal(write(slope), nothing), normal, write(clearing))

    stage = Stage(name, form, None if intercept else _gram(form))
    page.assume(*stage.conditions)
    if (solution := equal(name, write(form.root))) != normal:
        gram = stage.gram and write(stage.gram)
        page.say("linear.solve", unknown=name, gram=gram, scalar=stage.gram is not None and stage.gram.shape == SCALAR)
        page.rescale(normal, solution, write(inverse(form.left)), write(inverse(form.right)))
    return stage, linear(descent, unknown)


def _unidentified(workings: Workings, likelihood: LogLikelihood, unknown: Symbol) -> tuple[Stage, LogLikelihood]:
    """An unknown that has dropped out: every value is as good as any other, and zero stands for them."""
    name = unknown.formula
    assert isinstance(name, Name)
    workings.page.say("linear.unidentified", unknown=name)
    workings.page.paragraph()
    hat = workings.name(zero(unknown.shape), name.accented("hat").text, role="parameter")
    head = likelihood.head.map(lambda part: hat if part == name else part)
    others = tuple(other for other in likelihood.parameters if other != name)
    return Stage(name, linear(zero(unknown.shape), unknown), None), replace(likelihood, head=head, parameters=others)


def _unknowns(likelihood: LogLikelihood) -> list[str]:
    return [name.text for name in likelihood.parameters]


def _identities(unknown: Symbol, by_rows: bool) -> list[str]:
    if kind(unknown.shape) == "matrix":
        return ["quadratic_differential", "cyclic"]
    return ["quadratic_gradient"] if not by_rows else ["inner_gradient"] * (unknown.shape != SCALAR)


def _gram(form: Linear) -> Expression:
    """The side that holds the sums of products. The other is the identity."""
    return form.left if form.right == identity(form.right.shape[0]) else form.right


def _complete_square(
    workings: Workings, likelihood: LogLikelihood, stage: Stage, curvature: Linear, waiting: Sequence[Symbol]
) -> LogLikelihood:
    """Shows that the root is the best value of its unknown whatever the others are, and puts it in."""
    page, unknown, root = workings.page, stage.form.unknown, stage.form.root
    provisional = any(root.names & tree.free_names(other.formula) for other in waiting)
    best = workings.name(root, stage.unknown.accented("star" if provisional else "hat").text, role="parameter")
    simple = len(root.terms) == 1 and isinstance(write(root), Name)
    at = root if simple else workings.read(best) if unknown.shape != SCALAR else workings.factor(best)
    gaussians = [replace(g, residual=substitute(g.residual, {stage.unknown: root if provisional else at})) for g in likelihood.gaussians]
    head = likelihood.head.map(lambda part: write(at) if part == stage.unknown else part)
    square = curvature.square(product(Factor(unknown)) - at) * HALF
    workings.use("square")
    page.say("linear.square", unknown=stage.unknown, best=write(at), named=not simple)
    page.show(chain(likelihood.head, "=", head - write(square), "<=", head))
    page.say("linear.square_sign", unknown=stage.unknown, best=write(at), equality=equal(stage.unknown, write(at)), others=len(head.arguments) > 1)
    page.paragraph()
    parameters = tuple(name for name in likelihood.parameters if name != stage.unknown)
    if not provisional:
        return replace(likelihood, head=head, gaussians=tuple(gaussians), parameters=parameters)
    workings.quantities.remove(best)
    gaussians = [_abbreviated(workings, one, waiting) for one in gaussians]
    profile = LogLikelihood(page.fresh("ell")(*(a for a in head.arguments if a != write(at))), likelihood.constant, tuple(gaussians), parameters)
    page.say("linear.profile", best=write(at), profile=profile.head, rest=parameters)
    page.define(profile.head, head, write(profile.body))
    page.let(profile.head, write(profile.body))
    return profile


def _abbreviated(workings: Workings, one: Gaussian, waiting: Sequence[Symbol]) -> Gaussian:
    """Names each variable from which a fit on other covariates has been subtracted, as it is too long to carry."""
    page, heads = workings.page, []

    def short(part: Expression) -> Expression:
        if not any(factor.inverted for term in part.terms for factor in term.word):
            return part
        if part.terms[0].number < 0:
            return -short(-part)
        if part.is_row:
            return short(part.T).T
        first = next(node for node in write(part).walk() if isinstance(node, Name))
        name = page.fresh("tilde:" + first.text.split(":")[-1], bold=part.shape != SCALAR)
        page.declare(replace(variable(name, part.shape), length=(one.span.last,) if one.span else ()))
        heads.append(name[one.span.index] if one.span else name)
        page.let(heads[-1], write(part))
        return workings.read(heads[-1])

    forms, rest = effects(one.residual, waiting)
    residual = held(short(rest)) + added(replace(f, left=short(f.left), right=short(f.right)).term for f in forms)
    if heads:
        page.say("linear.partialled")
        workings.display(*heads)
    return replace(one, residual=residual)


def _substitute_back(workings: Workings, stages: Sequence[Stage]) -> None:
    """Defines the estimate of each unknown whose root held later ones."""
    page, hats = workings.page, {stage.unknown: stage.unknown.accented("hat") for stage in stages}
    late = [stage for stage in reversed(stages) if hats[stage.unknown] not in workings.quantities]
    for stage in late:
        page.declare(variable(hats[stage.unknown], stage.form.unknown.shape, role="parameter"))
        page.let(hats[stage.unknown], tree.substitute(write(stage.form.root), hats))
        workings.quantities.append(hats[stage.unknown])
    if late:
        page.say("linear.substitute_back", unknowns=tuple(stage.unknown for stage in late))
        workings.display(*(hats[stage.unknown] for stage in late))
