"""The Laplace approximation: expand the logarithm of the joint density to second order about its mode."""

from __future__ import annotations

from contextlib import suppress

import sympy

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR
from ...algebra.matrices.operations import upright
from ...algebra.matrices.reading import read
from ...algebra.matrices.writing import write
from ...algebra.rewriting import factored
from ...algebra.scalars import has_arrays
from ...calculus.marginalise.factors import separate
from ...calculus.marginalise.integration import DATA, Integration
from ...calculus.workings import Workings
from ...density.split import split
from ...density.terms import Term, terms_of, written
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tidy import ZERO, tidy
from ...formula.tree import Formula, Name
from ...formula.values import Unevaluable
from ...kernel.facts import Undecided
from ...kernel.laplace import curvature, gaussian_volume, laplace_evidence, laplace_variance, smooth_peak
from ...kernel.posteriors import log_of
from ...rules import NoMatch, rule
from .estimates import estimator
from .mode import Modes
from .rule import Joint, without_constant


def write_laplace(work: Integration, joint: Joint, modes: Modes) -> None:
    page, names = work.page, tuple(joint.region.ranges)
    page.section("laplace", sentence("laplace.heading"))
    _require_smooth(work, joint)
    several = len(names) > 1 or names[0].bold
    logarithm = separate(work, joint.product, names).logarithm if work.likelihood else log_of(joint.product)
    hats = {name: estimator(name, "MAP") for name in names}
    formula = _hessian(work, logarithm, names) or curvature(logarithm, names)
    peak = smooth_peak(page.context, joint.weight, modes, hats, logarithm, formula)
    letter, log_joint = page.fresh("H", "J", "A", bold=several), t.call("log", work.density(DATA, *names))
    page.say("laplace.expand", several=int(several), hessian=letter)
    page.follow(
        peak,
        t.equal(letter(*names), curvature(log_joint, names), *[formula] * (formula != curvature(logarithm, names))),
    )
    page.declare(*(Variable(hat, shape=page.context.variables[name.text].shape) for name, hat in hats.items()))
    closed = {hats[name]: t.Group(each) for name, each in peak.claim.formulas.items() if not any(x.bold for x in names)}
    at_mode = _shortened(work, t.substitute(peak.claim.formula, closed)) if closed else None
    height = letter(*hats.values())
    page.say("laplace.normal", several=int(several), covariance=height**-1)
    for name in names:
        short = at_mode and _variance(work, at_mode, names.index(name))
        answer = laplace_variance(page.context, peak, name, short)
        if name != names[0]:
            page.say("laplace.likewise", name=name)
        head = t.Moment("Cov" if name.bold else "Var", (name,), (DATA,))
        work.show_approximately(answer, head, *[height**-1] * (len(names) == 1), *filter(None, [short]))
        work.report(answer)
    if joint.prior.standing != "proper":
        reason = without_constant(work, joint.prior, "laplace_log_evidence")
        page.say(reason.key, **reason.slots)
        return
    whole = at_mode and t.substitute(peak.claim.height, closed) + gaussian_volume(peak.claim, page.context, at_mode)
    answer = laplace_evidence(page.context, peak, whole)
    page.say("laplace.evidence")
    general = t.substitute(log_joint, hats) + gaussian_volume(peak.claim, page.context, height)
    work.show_approximately(answer, t.call("log", work.density(DATA)), general)
    work.report(answer)
    if any(mode.claim.result.maximum != "global" for mode in modes.values()):
        page.say("laplace.one_peak")


def _require_smooth(work: Integration, joint: Joint) -> None:
    ranges, variables = joint.region.ranges, work.page.context.variables
    kinks = (
        node
        for node in joint.product.walk()
        if isinstance(node, t.Cases) or getattr(node, "function", "") in ("abs", "max", "min", "indicator", "floor")
    )
    texts = {name.text for name in ranges}
    if any(range.integer or range.values for range in ranges.values()) or any(t.free_names(x) & texts for x in kinks):
        raise Undecided(sentence("laplace.not_smooth"))
    if any(variables[text].structure or variables[text].length or variables[text].shape[1:] for text in texts):
        raise Undecided(sentence("laplace.not_free"))


@rule
def _hessian(work: Integration, log: Formula, names: tuple[Name, ...]) -> Formula | None:
    """Minus the second derivatives of the logarithm, where they have a formula."""
    page = work.page
    with suppress(NoMatch, Unevaluable):
        if not has_arrays(log, page.context):
            logarithm = page.sympy(log)
            rows = [[_bent(work, logarithm, row, column) for column in names] for row in names]
            return t.Array(tuple(map(tuple, rows))) if names[1:] else rows[0][0]
        if not names[1:] and names[0].bold:
            terms = (term for term in terms_of(log) if term.holds(*names))
            bends = (_of_vector(work, term, names[0]) for term in terms)
            return written(term for term in bends if term.body != ZERO)
    return None


def _bent(work: Integration, logarithm: sympy.Expr, row: Name, column: Name) -> Formula:
    page = work.page
    terms = sympy.Add.make_args(logarithm)
    return page.write(sympy.Add(*(-term.diff(page.sympy(row)).diff(page.sympy(column)) for term in terms)))


def _of_vector(work: Integration, term: Term, name: Name) -> Term:
    """A quadratic has a constant Hessian; and f(aᵀw) has f''(aᵀw) a aᵀ."""
    page, u = work.page, Name("any:u")
    products = (x for x in term.body.walk() if isinstance(x, t.Mul) and len(x.factors) == 2)
    inner = next((x for x in products if name in x.factors or t.Transpose(name) in x.factors), None)
    outer = t.substitute(term.body, {inner: u}) if inner else term.body
    if inner is None or name.text in t.free_names(outer) or read(inner, page.context).shape != SCALAR:
        square = split(term.body, name, page.context).coefficients.get(name * t.Transpose(name))
        return Term(write(read(square, page.context) * -2) if square else ZERO, term.spans)
    symbol = Workings(page).symbol(name)
    direction = gradient(upright(read(inner, page.context), symbol), symbol)
    with page.scope():
        page.declare(Variable(u, role="parameter"))
        scalars = page.scalars()
        bend = scalars.write(factored(-scalars.sympy(outer).diff(scalars.sympy(u), 2)))
    return Term(tidy(t.mul(t.substitute(bend, {u: inner}), write(direction * direction.T))), term.spans)


def _shortened(work: Integration, formula: Formula) -> Formula:
    if isinstance(formula, t.Array):
        return formula.map(lambda entry: _shortened(work, entry))
    expression = work.page.sympy(formula)
    return work.page.write(factored(expression)) if not expression.has(sympy.Sum) else formula


@rule
def _variance(work: Integration, hessian: Formula, k: int) -> Formula:
    rows = hessian.rows if isinstance(hessian, t.Array) else ((hessian,),)
    matrix = sympy.Matrix([[work.page.sympy(entry) for entry in row] for row in rows])
    return work.page.write(factored((matrix.minor(k, k) if rows[1:] else 1) / matrix.det(method="berkowitz")))
