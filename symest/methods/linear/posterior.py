"""Normal priors on the unknowns of a linear mean: the posterior and the evidence, by completing the square."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...algebra.matrices.expression import ONE, SCALAR, Expression, added, identity, zero
from ...algebra.matrices.operations import held, inverse, log_det, size, substitute
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, call, equal
from ...model.problem import Problem
from ..page import Undecided
from .gaussian import HALF, LOG_2PI, NORMAL, Gaussian, effects, gaussian, gaussians_of, normal, span_of
from .likelihood import densities, why_logs_add
from .square import Affine, Square, average_out, completed
from .structure import require_free
from .summary import DATA, summarise, written_out
from .workings import Workings, kind, matching


@dataclass(frozen=True)
class Joint:
    """`product`, the likelihood times the prior, is exp(`constant` - `exponent`/2)."""

    product: Formula
    constant: Name
    exponent: t.Apply
    samples: tuple[Gaussian, ...]
    priors: tuple[Gaussian, ...]
    proper: bool


def normal_priors(workings: Workings, problem: Problem) -> tuple[list[Gaussian], list[Formula], bool]:
    """Displays the priors. Returns the normal ones, their densities, and whether no parameter's prior is flat."""
    page, letter = workings.page, workings.density
    page.section("prior", sentence("linear.prior_heading"))
    priors, heads, covered = [], [], set()
    for prior in problem.priors:
        (name,) = prior.variates[:1]
        if prior.family != "Flat":
            with matching("linear.prior_not_normal", unknown=name):
                priors.append(gaussian(workings, prior))
            assert prior.density is not None
            given = [
                other for other in problem.parameters if other != name and other.text in t.free_names(prior.density)
            ]
            heads.append(letter(name, given=given))
            covered.add(name)
            page.say("linear.prior", unknown=name)
            page.define(heads[-1], prior.density)
    if flat := tuple(name for name in problem.parameters if name not in covered):
        page.say("linear.flat", unknowns=flat)
    for name in problem.parameters:
        if any(name.text in one.covariance.names for one in priors) or kind(workings.symbol(name).shape) == "matrix":
            raise Undecided(sentence("linear.prior_on_spread", unknown=name))
        require_free(workings, problem, name)
    symbols = list(map(workings.symbol, problem.parameters))
    with matching("linear.not_linear"):
        return [one.collected(symbols) for one in priors], heads, not flat


def posterior(workings: Workings, problem: Problem) -> None:
    page, goals = workings.page, set(problem.goals)
    joint = _joint(workings, problem)
    size_label = problem.samples[0].size.text if len(problem.samples) == 1 and span_of(problem.samples[0]) else ""
    page.section("square", sentence("linear.square_heading"))
    if not joint.proper:
        page.say("linear.flat_condition")
    mean = page.fresh(
        *(Name(letter).labelled(size_label).text if size_label else letter for letter in ("m", "mu", "nu"))
    )
    square = completed(workings, joint.exponent, (*joint.priors, *joint.samples), mean.text, size_label)
    formulas: dict[str, Formula] = {}
    if goals & {"posterior", "evidence", "mmse", "predictive"}:
        formulas |= _normalised(workings, joint, square)
    _point_estimates(workings, joint, square, with_mean=bool(formulas))
    predictive = _predictive(workings, problem, joint, square) if "predictive" in goals else None
    if predictive:
        formulas["predictive"] = page.context.definitions[predictive.sides[1]]
    summarise(workings, problem, square, formulas, joint.proper, predictive)
    if "predictive" in goals and not predictive:
        page.results["predictive"] = Result("undecided", reason=sentence("linear.no_predictive"))


def _joint(workings: Workings, problem: Problem) -> Joint:
    page, parameters = workings.page, problem.parameters
    letter = workings.density
    priors, heads, proper = normal_priors(workings, problem)
    page.section("likelihood", sentence("linear.likelihood_heading"))
    logs = densities(workings, problem)
    with matching("linear.not_linear"):
        samples = [one.collected(list(map(workings.symbol, parameters))) for one in gaussians_of(workings, problem)]
    for name in parameters:
        if any(name.text in one.covariance.names for one in samples):
            raise Undecided(sentence("linear.prior_on_spread", unknown=name))
    likelihood = letter(DATA, given=parameters)
    page.let(likelihood, call("exp", logs))
    page.say(why_logs_add(problem))
    page.show(equal(call("log", likelihood), logs, write(added(one.log_density() for one in samples))))

    page.section("bayes", sentence("linear.bayes_heading"))
    constant = workings.name(added(one.normaliser() for one in (*samples, *priors)), "c", "C", "kappa", role="known")
    exponent = page.fresh("Q", "J", "G")(*parameters)
    product = t.mul(likelihood, *heads)
    page.say("linear.bayes")
    page.cite("bayes", t.chain(letter(*parameters, given=[DATA]), "propto", product))
    page.say("linear.exponent", count=len(parameters), first=parameters[0])
    page.define(exponent, write(added(one.quadratic for one in (*samples, *priors))))
    page.say("linear.joint", constant=constant)
    page.show(equal(product, call("exp", constant - exponent / 2)), beside=[workings.definition(constant)])
    return Joint(product, constant, exponent, tuple(samples), tuple(priors), proper)


def _normalised(workings: Workings, joint: Joint, square: Square) -> dict[str, Formula]:
    """The evidence, and with it the posterior."""
    page, parameters = workings.page, joint.exponent.arguments
    mean, precision, information = map(workings.factor, (square.mean, square.precision, square.information))
    rows = mean.shape[0]
    page.section("evidence", sentence("linear.evidence_heading", proper=joint.proper))
    origin = {name: zero(workings.symbol(name).shape) for name in parameters if isinstance(name, Name)}
    at_origin = substitute(added(one.quadratic for one in (*joint.samples, *joint.priors)), origin)
    least = workings.name(at_origin - information.T * mean, "R", "E", "G")
    page.say("linear.least", unknown=square.unknown, exponent=joint.exponent.function)
    page.show(equal(joint.exponent, write(square.body) + least), beside=[workings.definition(least)])
    evidence = workings.density(DATA) if joint.proper else page.fresh("Z", "K")
    height = call("exp", joint.constant - least / 2)
    volume = (
        call("sqrt", 2 * t.PI / square.precision)
        if rows == ONE
        else (2 * t.PI) ** (rows / 2) / call("det", square.precision) ** t.number(HALF)
    )
    page.say("linear.integrate", unknown=square.unknown, proper=joint.proper)
    page.define(evidence, height * t.Integral(call("exp", write(square.body * -HALF)), square.unknown), height * volume)
    page.let(evidence, height * volume)
    formulas = {}
    if joint.proper:
        logarithm = joint.constant + write((size(rows) * LOG_2PI - log_det(precision) - workings.read(least)) * HALF)
        page.say("linear.log_evidence")
        page.show(equal(call("log", evidence), logarithm))
        formulas = {"evidence": height * volume, "log_evidence": logarithm}
    page.section("posterior", sentence("linear.posterior_heading"))
    density = normal(workings, square.unknown, mean, inverse(precision))
    page.say(
        "linear.posterior",
        mean=square.mean,
        covariance=write(inverse(precision)),
        scalar=rows == ONE,
        proper=joint.proper,
    )
    page.define(workings.density(*parameters, given=[DATA]), joint.product / evidence, density)
    return formulas | {"posterior": page.context.definitions[density]}


def _point_estimates(workings: Workings, joint: Joint, square: Square, with_mean: bool) -> None:
    page, hat = workings.page, square.unknown.accented("hat")
    page.section("map", sentence("linear.estimates_heading", with_mean=with_mean))
    page.say("linear.map", exponent=joint.exponent.function, mean=square.mean, with_mean=with_mean)
    page.checked(t.chain(write(square.body), ">=", 0))
    hats = [hat.labelled(label) for label in ("MAP", "MMSE")[: 1 + with_mean]]
    for name in hats:
        page.let(name, square.mean)
    page.show(equal(*hats, square.mean, written_out(workings, square)[0]))
    _remark_on_ridge(workings, joint, square)


def _remark_on_ridge(workings: Workings, joint: Joint, square: Square) -> None:
    """With noise of one variance and a prior that is round and centred at zero, the MAP estimate is ridge regression."""
    page, form = workings.page, square.form
    if form is None or (len(joint.samples), len(joint.priors)) != (1, 1):
        return
    (sample,), (prior,) = joint.samples, joint.priors
    varies = sample.span is not None and sample.span.index.text in sample.covariance.names
    round_ = sample.covariance.is_isotropic and prior.covariance.is_isotropic and not varies
    if round_ and prior.residual == workings.factor(square.unknown) and not form.left.is_isotropic:
        noise, spread = (held(Expression(one.covariance.terms)) for one in (sample, prior))
        squares = replace(sample, covariance=identity(sample.covariance.shape[0])).quadratic
        scaled, penalty = write(noise) * joint.exponent, write(noise * inverse(spread))
        page.say("linear.ridge", scaled=scaled, penalty=penalty)
        page.show(equal(scaled, write(squares) + penalty * call("norm", square.unknown) ** 2))
        page.say("linear.ridge_form", noise=write(noise))
        data_first = Expression(form.left.terms[::-1], form.left.shape)
        page.show(equal(square.mean, write(replace(form, left=noise * data_first, rest=noise * form.rest).root)))


def _predictive(workings: Workings, problem: Problem, joint: Joint, square: Square) -> t.Relation | None:
    page, (sample, *others) = workings.page, problem.samples
    page.section("predictive", sentence("linear.predictive_heading"))
    if others or sample.first > 1 or sample.distribution.family not in NORMAL:
        page.say("linear.no_predictive")
        return None
    parts = (*sample.distribution.variates, *sample.distribution.standard.values())
    members = {
        node: node.base
        for part in parts
        for node in part.walk()
        if isinstance(node, t.Index) and node.indices == (sample.index,)
    }
    names = {member: base.labelled("new") for member, base in (members or {parts[0]: parts[0]}).items()}
    for member, name in names.items():
        page.declare(replace(page.context.variables[members.get(member, member).text], name=name, length=()))
    variate, centre, spread = (t.substitute(part, names) for part in parts)
    unknowns = list(map(workings.symbol, problem.parameters))
    forms, offset = effects(workings.read(centre), unknowns)
    if len(forms) < len(unknowns) or sample.index.text in t.free_names(centre + spread):
        page.say("linear.no_predictive")
        return None
    design = forms[0].left
    if len(forms) > 1:
        column = workings.free((workings.symbol(square.unknown).shape[0], design.shape[0]), "a_new", "u_new")
        page.say("linear.new_design", unknown=square.unknown, mean=t.Transpose(column) * square.unknown)
        page.define(column, t.Array(tuple((write(form.left.T),) for form in forms)))
        design = workings.read(column).T
    link = Affine(variate, design, offset, workings.read(spread))
    prior = workings.factor(square.mean), inverse(workings.factor(square.precision))
    head = workings.density(variate, given=[DATA])
    page.say("linear.predictive", new=variate, unknown=square.unknown, scalar=link.covariance.shape == SCALAR)
    average_out(workings, head, link, square.unknown, prior, (link.mean(prior[0]), link.spread(prior[1])))
    return workings.definition(head)
