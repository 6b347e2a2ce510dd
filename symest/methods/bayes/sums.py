"""Bayes' rule for a likelihood that is told as a sum of logarithms. Arrays go first, and leave a product in numbers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from ...calculus.marginalise.arrays import in_numbers
from ...calculus.marginalise.integration import DATA, Integration, Weight, density_letter
from ...calculus.marginalise.quadratic import Square, quadratic_in
from ...calculus.marginalise.region import confine
from ...calculus.values import is_singular, put_in, show_values, value_of
from ...calculus.workings import Workings
from ...density.logarithm import logarithm
from ...density.terms import Term, terms_of, written
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula
from ...kernel.arrays import flat_direction, whole_posterior
from ...kernel.facts import Undecided
from ...kernel.posteriors import by_bayes, evidence_answer, in_parameters, is_free, reweighted, times_prior
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..goals import promised
from ..mle import log_likelihood
from ..study import Study
from .arrays import Block, BlockPosterior, integrate_arrays
from .evidence import AVERAGING, Integrated, integrate
from .mode import write_mode
from .moments import ClosedForm
from .numerical import Quadrature
from .prior import Beliefs
from .rule import Joint, NoPosterior, record_evidence

Conclude = Callable[[Integration, Callable[[], tuple[Joint, Integrated]]], None]


def in_logarithms(study: Study, prior: Beliefs, conclude: Conclude) -> None:
    page = study.page
    is_counted = all(isinstance(sample.distribution.density, t.Index) for sample in study.problem.samples)
    page.section("likelihood", sentence("likelihood.heading"))
    with nullcontext() if is_counted else page.inline():
        found = study.once(log_likelihood)
    problem, model = study.problem, found.density
    support = [tie for tie in model.claim.ties if tie not in problem.constraints]
    if not is_free(t.Listing(tuple(support)), problem.parameters, page.context):
        raise Undecided(sentence("arrays.moving"))
    observed = in_parameters(page.context, problem, model, t.call("exp", model.claim.formula), ())
    with page.scope():
        workings = Workings(page)
        workings.density = density_letter(problem)
        joint = _write_rule(page, problem, workings, prior, observed, found.head)
        blocks, weight = _reduced(workings, problem, joint)
        work = Integration(page, problem)
        conclude(work, partial(_integrate, work, workings, joint, blocks, weight))


def _write_rule(
    page: Page, problem: Problem, workings: Workings, prior: Beliefs, observed: Weight, log_head: Formula
) -> Joint:
    """The priors join the exponent, unless they are mixtures or tables."""
    p, names = workings.density, problem.parameters
    page.section("bayes", sentence("posterior.rule_heading"))
    page.let(p(DATA, given=names), observed.claim.formula)
    page.let(p(*names), prior.density)
    head, weight = p(DATA, given=names) * p(*names), times_prior(page.context, observed, prior.fact)
    page.say("posterior.rule", evidence=p(DATA))
    page.say("arrays.likelihood", logarithm=t.equal(t.call("log", p(DATA, given=names)), log_head))
    page.state(by_bayes(page.context, weight, p(*names, given=[DATA]), head, p(DATA)))
    page.context = weight.claim.within(page.context)
    logs, factors = list(observed.claim.formula.children()), []
    for factor in prior.densities:
        if isinstance(factor, t.Add | t.Cases):
            factors.append(factor)
        elif factor != ONE:
            logs.append(_as_inner_products(page, logarithm(factor, page.context)))
    weight = reweighted(page.context, weight, t.mul(t.call("exp", written(terms_of(t.add(*logs)))), *factors))
    return Joint(head, weight, weight.claim.formula, False, prior, observed)


@rule
def _as_inner_products(page: Page, log: Formula) -> Formula:
    """Σ_j w_j² is wᵀw."""
    terms = []
    for term in terms_of(log):
        squares = (x for x in term.body.walk() if isinstance(x, t.Pow) and x.exponent == t.number(2))
        entry = next((x.base for x in squares if isinstance(x.base, t.Index) and len(term.spans) == 1), None)
        vector = entry and page.context.variables[min(t.free_names(entry.base))]
        if (
            entry
            and vector
            and len(vector.shape) == 1
            and not vector.length
            and entry.indices == (term.spans[0].index,)
        ):
            weight = tidy(t.substitute(term.body, {entry**2: ONE}))
            if is_free(weight, [vector.name, term.spans[0].index], page.context):
                term = Term(t.mul(weight, t.Transpose(vector.name), vector.name))
        terms.append(term)
    return written(terms)


def _reduced(workings: Workings, problem: Problem, joint: Joint) -> tuple[list[Block], Weight | None]:
    """The arrays' laws, and what is left once they are integrated out; None if that is not needed, or not found."""
    page, (sample, *others) = workings.page, problem.samples
    label = sample.size.text if not others and sample.last != ONE and sample.size.text.isalpha() else ""
    needed = problem.probabilities or not {*AVERAGING, "posterior", "evidence", "test"}.isdisjoint(problem.goals)
    before = list(workings.quantities)
    try:
        with page.tentatively():
            if not needed and not ((found := quadratic_in(workings, joint.weight)).is_anchored and found.is_whole):
                raise NoMatch
            blocks = integrate_arrays(workings, joint.weight, t.call("log", joint.head), label)
            weight = blocks[-1].after if blocks else joint.weight
            if names := tuple(weight.claim.ranges):
                weight = in_numbers(workings, weight, label)
                page.say("arrays.product", names=names)
                page.follow(
                    weight, t.equal(workings.density(DATA, *names) if blocks else joint.head, weight.claim.formula)
                )
            return blocks, weight
    except NoMatch:
        workings.quantities = before
        if needed:
            page.abandon(reason := sentence("summary.open", several=int(len(problem.parameters) > 1), data=1))
            for key in promised(problem):
                if key.startswith(("posterior", "evidence", "log_evidence", "mmse", "predictive", "bayes")):
                    page.undecided(key, reason)
        elif joint.prior.standing != "proper":
            page.say("map.if_proper")
        return [], None


def _integrate(
    work: Integration, workings: Workings, joint: Joint, blocks: list[Block], weight: Weight | None
) -> tuple[Joint, Integrated]:
    page = work.page
    if weight is None:
        return joint, Integrated()
    if blocks and work.wants("evidence", "mmse", "predictive", "bayes"):
        work.goals.add("posterior")  # a standard law gives the rest in a line each
    if work.problem.has_data:
        _put_in(work, workings, blocks)
    work.assume(*weight.conditions)
    if not weight.claim.ranges and work.wants("evidence"):
        record_evidence(work, joint.prior, partial(evidence_answer, page.context, weight), weight.claim.formula)
    if work.problem.has_data:
        page.section("data", sentence("linear.data_heading"))
        show_values(page, workings.quantities, first=True)
        work.values = page.context.values
    if names := tuple(weight.claim.ranges):
        work.unknowns, head = names, work.density(DATA, *names) if blocks else joint.head
        confine(work, weight.claim.ranges)
        if blocks:
            page.let(head, weight.claim.formula)
        rest = replace(joint, head=head, weight=weight, general=weight.claim.formula)
        found = integrate(work, rest)
    else:
        work.unknowns, rest, found = (), joint, Integrated(None, weight)
    if not blocks:
        return rest, found
    if not found.total:
        return joint, Integrated()
    closed = found.posterior if isinstance(found.posterior, ClosedForm) else None
    mixing = found.parts[0].law if len(found.parts) == 1 else None
    arrays = BlockPosterior(work, workings, joint.weight, blocks, mixing, found.posterior)
    if work.wants("mmse", "predictive"):
        rests = (
            [closed.density] if closed else [found.posterior.table] if isinstance(found.posterior, Quadrature) else []
        )
        if rests or not names:
            work.report(whole_posterior(page.context, work.problem, *(block.law for block in blocks), *rests))
        arrays.write_marginal()
    return rest, replace(found, arrays=arrays, whole=joint)


def _put_in(work: Integration, workings: Workings, blocks: list[Block]) -> None:
    page, squares = work.page, [block for block in blocks if isinstance(block, Square)]
    page.context = replace(page.context, assumptions=work.problem.constraints)
    put_in(page, work.problem, [square.law.claim.centre for square in squares])
    for square in (each for each in squares if each.law.conditions):
        if (value := value_of(page, square.precision)) is not None and is_singular(value):
            own = square.law.claim
            fact = flat_direction(work.general, square.before, own.names, square.precision, own.factor, value)
            if work.wants("map"):
                with page.attempt():
                    write_mode(work, square.before, square.before.claim.formula)
            raise NoPosterior(sentence("linear.improper", precision=square.precision), fact)
