"""The Bayes factor: how much likelier the data are under the null hypothesis than under the alternative."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction

import sympy

from ...calculus.marginalise.factors import fraction, reciprocal, worked_out
from ...calculus.marginalise.integration import DATA, Integration, Weight
from ...calculus.marginalise.region import confine, is_empty, open_spans, solved
from ...calculus.marginalise.stages import closed_order, integrate_out
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.numerals import rounded
from ...formula.tidy import ONE
from ...formula.tree import Formula, Name
from ...kernel.answers import Answer
from ...kernel.averages import Tabulated
from ...kernel.decisions import evidence_ratio, odds_ratio, under_null
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import on_empty_region, on_region, reweighted
from ...rules import rule
from .estimates import Averaging, Posterior
from .moments import lowest_terms
from .numerical import Quadrature
from .rule import Joint, with_counts, without_constant

NULL, FACTOR = Name("H_0"), Name("B_01")


def write_bayes_factor(
    work: Integration,
    joint: Joint,
    total: Weight | Fact[Tabulated],
    posterior: Posterior,
    prior: Callable[[], Averaging],
) -> None:
    """`total` is the integral of the joint density."""
    page, problem, ranges = work.page, work.problem, joint.prior.region.ranges
    page.section("test", sentence("factor.heading"))
    page.say("factor.definition", null=problem.null, head=FACTOR)
    tested = [name for name in ranges if name.text in t.free_names(t.Listing(problem.null))]
    signs = {sign for relation in problem.null for sign in relation.signs}
    is_point = "=" in signs and not all(ranges[name].integer or ranges[name].values for name in tested)
    improper = any(law.improper for law in problem.priors if set(law.variates) & set(tested))
    if joint.prior.standing != "proper" and (improper or not is_point):
        reason = without_constant(work, joint.prior, "bayes_factor")
        page.say(reason.key, **reason.slots)
        return
    answer = _by_evidence(work, joint, total) if is_point else _by_odds(work, posterior, prior(), ranges)
    result = answer.claim.result
    if result.status == "closed":
        work.show(answer, FACTOR, answer.claim.formula)
    elif result.value is not None:
        page.follow(answer, t.chain(FACTOR, "approx", work.rounded(result.value)))
    else:
        page.state(answer, FACTOR)
    if (value := work.report(answer).value) is not None:
        page.say(
            "factor.favours",
            side=(value > 1) - (value < 1),
            factor=rounded(Fraction(max(value, 1 / value))) if value else None,
        )


def _by_odds(work: Integration, posterior: Posterior, prior: Averaging, ranges: Mapping[Name, Range]) -> Fact[Answer]:
    page, null = work.page, work.problem.null
    page.say("factor.odds")
    with work.scope():
        confine(work, ranges)
        before = prior.chance((Name("P")(NULL),), null)
    page.say("factor.posterior")
    after = posterior.chance((Name("P")(NULL, given=[DATA]),), null)
    p, q = after.claim.formula, before.claim.formula
    formula: Formula = t.Div(t.Div(p, 1 - p), t.Div(q, 1 - q))
    if not (after.claim.numeric or before.claim.numeric):
        odds_ratio(page.context, work.problem, after, before, None)  # says why, where there are no odds
        formula = lowest_terms(work, formula)
    page.say("factor.divide_odds")
    return odds_ratio(page.context, work.problem, after, before, formula)


@rule
def _fixed(work: Integration) -> dict[Name, Formula]:
    """The parameter that each equation fixes, in terms of those that stay free."""
    page, found = work.page, dict[Name, Formula]()
    for left, sign, right in (link for relation in work.problem.null for link in relation.links()):
        gap = page.sympy(t.substitute(left - right, found))
        slopes = ((name, gap.diff(page.sympy(name))) for name in work.problem.parameters)
        name, slope = next(((name, slope) for name, slope in slopes if slope.is_number and slope != 0), (None, None))
        if sign != "=" or name is None:
            raise Undecided(sentence("factor.no_prior"))
        value = page.write(sympy.expand(page.sympy(name) - gap / slope))
        found = {**{old: t.substitute(each, {name: value}) for old, each in found.items()}, name: value}
    return found


def _by_evidence(work: Integration, joint: Joint, total: Weight | Fact[Tabulated]) -> Fact[Answer]:
    page, head = work.page, work.density(DATA, given=[NULL])
    weight = under_null(page.context, work.problem, joint.likelihood, joint.prior.fact, _fixed(work))
    product = with_counts(work, weight.claim.formula) if joint.in_numbers else worked_out(weight.claim.formula)
    null: Weight | Fact[Tabulated] = reweighted(page.context, weight, product)
    if names := tuple(weight.claim.ranges):
        page.say("factor.others", names=names)
        page.state(null, work.density(DATA, *names, given=[NULL]))
        null = _total(work, null, head)  # type: ignore[arg-type]
    else:
        page.say("factor.point")
        work.show(null, head, product)
    constants = [each.constant if isinstance(each, Tabulated) else each.formula for each in (null.claim, total.claim)]
    page.say("factor.divide", evidence=work.density(DATA))
    ratio = fraction(constants[0], reciprocal(constants[1]))
    is_plain = not any(isinstance(node, t.Fold | t.Relation) for node in ratio.walk())
    return evidence_ratio(page.context, null, total, lowest_terms(work, ratio) if is_plain else ratio, work.data)


def _total(work: Integration, weight: Weight, head: Formula) -> Weight | Fact[Tabulated]:
    page, (found, _) = work.page, solved(work, weight, named=False)
    weight = on_region(page.context, work.problem, weight, found.ranges, found.couplings, *open_spans(work, found))
    if empty := [name for name, range in found.ranges.items() if is_empty(work, range)]:
        return on_empty_region(page.context, weight, empty[0])
    confine(work, found.ranges)
    if not found.couplings and (order := closed_order(work, weight.claim.formula, found.ranges)):
        page.let(first := work.density(DATA, *order, given=[NULL]), weight.claim.formula)
        heads = [work.density(DATA, *order[k:], given=[NULL]) for k in range(1, len(order))]
        return integrate_out(work, weight, order, [first, *heads, head])[-1].after
    quadrature = Quadrature(work, weight, head)
    if quadrature.is_fixed and not quadrature.grid:
        raise Undecided(sentence("evidence.unsettled"))
    page.say("evidence.numerical", discrete=0, solved=int(quadrature.is_fixed))
    table = quadrature.table.claim
    page.follow(
        quadrature.table, t.equal(head, table.integral if table.constant == ONE else table.constant * table.integral)
    )
    return quadrature.table
