"""The Bayes estimate: the decision whose loss has the least posterior mean."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import sympy
from sympy import Expr

from ...algebra.integrals.kernel import like_terms
from ...algebra.rewriting import factored, shortest
from ...algebra.signs import sign
from ...calculus.marginalise.integration import InfiniteIntegral, Integration
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Context, Variable
from ...formula.numerals import rounded
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...formula.values import Unevaluable
from ...judge.claims import Comparison
from ...kernel.answers import Answer
from ...kernel.averages import Tabulated, quantity
from ...kernel.decisions import (
    convex_loss,
    decision_answer,
    least_expected_loss,
    linear_loss,
    loss_of,
    quantile_answer,
    symmetric_median,
    weighted_quantile,
    with_means,
    zero_one_loss,
)
from ...kernel.facts import Fact, Undecided
from ...model.problem import Loss
from ...rules import NoMatch, rule
from .estimates import Posterior, estimator, expectation, quantiles_of
from .mixture import Mixture
from .moments import ClosedForm, lowest_terms
from .numerical import Quadrature

TIE = Fraction(1, 10**9)  # a level just above one that discrete values reach exactly has the next of them
Mode = Callable[[Name], Fact[Answer]]


def targets(work: Integration) -> tuple[Name, ...]:
    loss = work.problem.loss
    declared = [loss.target] if loss and loss.target in work.quantities else []
    return tuple(dict.fromkeys([*declared, *work.unknowns]))


def write_decisions(work: Integration, posterior: Posterior, mode: Mode) -> None:
    work.page.section("decision", sentence("decision.heading"))
    for name in targets(work):
        with work.page.attempt(), work.scope():
            work.report(decide(work, posterior, name, mode))


def decide(work: Integration, posterior: Posterior, name: Name, mode: Mode) -> Fact[Answer]:
    page, own = work.page, work.problem.loss
    d = own.decision if own else page.fresh("d", "a", "t")
    page.declare(Variable(d, role="parameter"))
    loss, head = loss_of(work.problem, name, d), page.fresh("L", "cal:L", "C")(name, d)
    page.say("decision.loss", name=name, decision=d, declared=int(bool(own and own.target == name)))
    page.define(head, loss.formula)
    for by_form in (_by_quantile, _by_mode, _by_means, _by_convexity):
        try:
            with page.tentatively():
                return by_form(work, posterior, loss, expectation(head), mode)
        except (NoMatch, Unevaluable):
            continue
        except InfiniteIntegral as error:
            page.say(error.reason.key, **error.reason.slots)
            raise Undecided(sentence("decision.infinite")) from None
    raise Undecided(sentence("decision.unsolved"))


@rule
def _costs(work: Integration, loss: Loss, power: int) -> tuple[Formula, Formula, Formula]:
    """Of a decision that is too high by u, and of one that is too low by u, over u to this power: both fixed,
    but for a common weight, which comes last."""
    page, u = work.page, sympy.Dummy(positive=True)
    d, target = page.sympy(loss.decision), page.sympy(quantity(work.problem, loss.target))
    formula, parameters = page.sympy(loss.formula), [page.sympy(name) for name in work.problem.parameters]
    costs = [sympy.factor_terms(sympy.expand(formula.subs(d, target + side * u))) for side in (1, -1)]
    costs = [factored(_larger(work, cost) / u**power) for cost in costs]
    (over, weight), (under, same) = (cost.as_independent(u, *parameters, as_Add=False) for cost in costs)
    if weight != same or weight.has(u) or 0 in costs:
        raise NoMatch
    return page.write(over), page.write(under), page.write(weight)


def _larger(work: Integration, cost: Expr) -> Expr:
    """Of two terms of opposite signs."""

    def chosen(node: Expr) -> Expr:
        signs = [work.sign(each.xreplace(dict.fromkeys(each.atoms(sympy.Dummy), 1))) for each in node.args]
        return node.args[signs.index(1)] if signs in ([1, -1], [-1, 1]) else node

    return cost.replace(lambda node: isinstance(node, sympy.Max), chosen)


def _by_quantile(work: Integration, posterior: Posterior, loss: Loss, head: Formula, mode: Mode) -> Fact[Answer]:
    page, problem, name, d = work.page, work.problem, loss.target, loss.decision
    over, under, weight = _costs(work, loss, 1)
    found, hat = linear_loss(page.context, problem, loss, over, under, weight), estimator(name, "B")
    level, body = page.write(factored(page.sympy(found.claim.formula))), quantity(problem, name)
    if weight != ONE:
        answer = weighted_quantile(page.context, problem, found, _table(posterior))
        page.say("decision.weighted", weight=weight, level=level)
        return _numerically(work, answer, hat)
    below, above = (Name("P")(t.chain(name, side, d), given=head.children()[1:]) for side in "<>")
    page.say("decision.linear", decision=d, name=name, over=over, under=under)
    page.follow(found, t.equal(t.Derivative(head, (d,), "partial"), tidy(over * below - under * above)))
    share = work.value(level)
    page.say("decision.quantile", level=level, median=int(share == Fraction(1, 2)))
    own = posterior.own(body) if isinstance(posterior, ClosedForm) and posterior.centre(body) else None
    if own and own.law and share == Fraction(1, 2):
        page.say("decision.symmetric")
        work.show(answer := symmetric_median(page.context, found, own.law), hat, answer.claim.formula)
        return answer
    quantiles = quantiles_of(work, posterior, body, [share]) if type(share) is Fraction else None
    if share and quantiles and quantiles.claim.discrete:
        quantiles = quantiles_of(work, posterior, body, [share, share + TIE])
    answer = quantile_answer(page.context, problem, found, level, quantiles)
    result = answer.claim.result
    if result.reason:
        page.say(result.reason.key, **result.reason.slots)
    else:
        numbers = [] if result.value is None else [t.chain(hat, "approx", rounded(Fraction(result.value)))]
        page.follow(answer, t.substitute(answer.claim.formula, {d: hat}), *numbers)
    return answer


def _table(posterior: Posterior) -> Fact[Tabulated]:
    numerical = posterior.numerical() if isinstance(posterior, ClosedForm | Mixture) else posterior
    if not isinstance(numerical, Quadrature):
        raise NoMatch
    return numerical.table


def _numerically(work: Integration, answer: Fact[Answer], hat: Name) -> Fact[Answer]:
    value = answer.claim.result.value
    work.page.follow(
        answer, t.equal(hat, answer.claim.formula) if value is None else t.chain(hat, "approx", work.rounded(value))
    )
    return answer


def _by_convexity(work: Integration, posterior: Posterior, loss: Loss, head: Formula, mode: Mode) -> Fact[Answer]:
    page, d = work.page, work.page.sympy(loss.decision)
    try:
        slope, bend = (page.write(factored(page.sympy(loss.formula).diff(d, order))) for order in (1, 2))
    except NotImplementedError:
        raise NoMatch from None
    answer = convex_loss(page.context, work.problem, loss, slope, bend, _table(posterior))
    page.say("decision.convex", bend=t.chain(bend, ">=", 0), equation=t.equal(expectation(slope), 0))
    return _numerically(work, answer, estimator(loss.target, "B"))


def _by_mode(work: Integration, posterior: Posterior, loss: Loss, head: Formula, mode: Mode) -> Fact[Answer]:
    (over, under, weight), range = _costs(work, loss, 0), work.page.context.variables.get(loss.target.text)
    if over != under or weight != ONE or work.problem.parameters != (loss.target,) or not range:
        raise NoMatch
    if not (range.range.integer or range.range.values):
        raise Undecided(sentence("decision.continuous"))
    answer = zero_one_loss(work.page.context, work.problem, loss, over, mode(loss.target))
    work.page.say("decision.zero_one", name=loss.target)
    if answer.claim.result.status == "closed":
        work.page.state(answer, estimator(loss.target, "B"))
    return answer


@rule
def _separated(work: Integration, loss: Loss) -> tuple[dict[Name, Formula], Formula]:
    """The functions of the parameters that the loss multiplies by functions of the decision; and the loss in names for
    them, without the terms that are free of the decision."""
    page, parameters = work.page, [work.page.sympy(name) for name in work.problem.parameters]
    d, means, terms = page.sympy(loss.decision), dict[Expr, Name](), []
    formula = page.sympy(loss.formula)
    for log in sympy.ordered(formula.atoms(sympy.log)):  # log(d/θ) is log d - log θ
        rest, own = log.args[0].as_independent(d, as_Add=False)
        if own != 1 and not own.has(*parameters) and work.sign(rest) == 1:
            formula = formula.xreplace({log: sympy.log(rest) + sympy.expand_log(sympy.log(own))})
    for term in sympy.Add.make_args(sympy.expand(formula, log=False)):
        top, bottom = sympy.fraction(term)
        coefficient, function = (top / sympy.factor(bottom)).as_independent(*parameters, as_Add=False)
        if function.has(d):
            raise NoMatch
        terms += [(coefficient, function)] * coefficient.has(d)
    by_shape: dict[Expr, Expr] = {}
    for coefficient, function in terms:
        for shape, factor in like_terms(coefficient, d).items():
            by_shape[shape] = by_shape.get(shape, 0) + factor * function
    expected = []
    for shape, function in by_shape.items():
        factor, function = sympy.factor(function).as_independent(*parameters, as_Add=False)
        if function != 1 and work.sign(function) == -1:
            factor, function = -factor, -function
        name = means.setdefault(function, Name(f"any:M_{len(means)}")) if function != 1 else None
        expected.append(t.mul(page.write(factor * shape), *filter(None, [name])))
    return {name: page.write(function) for function, name in means.items()}, tidy(t.add(*expected))


@rule
def _least(work: Integration, expected: Formula, decision: Name, context: Context) -> tuple[Formula, Formula]:
    """Where the slope is zero; and the curvature, or else the slope over the distance from there, if it is positive."""
    with work.page.scope(context):
        page, d, slope = work.page, work.page.sympy(decision), work.page.sympy(expected).diff(work.page.sympy(decision))
        top = sympy.expand(sympy.numer(sympy.together(slope)))
        terms = like_terms(top, d)
        roots = [-terms.get(1, 0) / terms[d]] if set(terms) - {1} == {d} else _roots(terms, d)
        for root in roots:
            for positive in (slope.diff(d), factored(slope / (d - root))):
                if sign(positive, context).positive:
                    return page.write(shortest(root)), page.write(positive)
    raise NoMatch


def _roots(terms: dict[Expr, Expr], d: Expr) -> list[Expr]:
    """Of two terms that are powers or exponentials."""
    if len(terms) != 2:
        return []
    (first, a), (second, b) = sorted(terms.items(), key=lambda term: sympy.default_sort_key(term[0]), reverse=True)
    base, power = sympy.powsimp(first / second).as_base_exp()
    if base == sympy.E and not (rate := power / d).has(d):
        return [sympy.expand_log(sympy.log(-b / a)) / rate]
    return [(-b / a) ** (1 / power)] if base == d else []


def _by_means(work: Integration, posterior: Posterior, loss: Loss, head: Formula, mode: Mode) -> Fact[Answer]:
    page, d, hat = work.page, loss.decision, estimator(loss.target, "B")
    divides = (node.children()[-1] for node in loss.formula.walk() if isinstance(node, t.Div) or _is_log(node))
    roots = (node for node in loss.formula.walk() if isinstance(node, t.Call) and node.function == "sqrt")
    needs_sign = any(d.text in t.free_names(part) for part in (*divides, *roots))
    page.declare(Variable(d, POSITIVE if needs_sign else REALS, "parameter"))
    means, expected = _separated(work, loss)
    page.checked(t.equal(loss.formula, t.substitute(expected, means) + t.CONST), [d])
    best, positive = _least(work, expected, d, with_means(page.context, means))
    found = least_expected_loss(page.context, work.problem, loss, means, expected, best, positive)
    heads = {name: expectation(body) for name, body in means.items()}
    page.say("decision.linearity", decision=d, positive=int(needs_sign))
    page.follow(found, t.equal(head, t.substitute(expected, heads) + t.CONST))
    with page.scope(with_means(page.context, means)):
        slope = page.write(page.sympy(expected).diff(page.sympy(d)))
        page.say("decision.slope", decision=d)
        shown = t.equal(t.Derivative(head, (d,), "partial"), t.substitute(slope, heads))
        page.conclude([shown], Comparison(t.Derivative(expected, (d,)), "=", slope))
    page.say("decision.least")
    page.follow(found, t.equal(hat, t.substitute(best, heads)))
    averages = []
    for name, body in means.items():
        page.say("decision.mean", body=body)
        averages.append(posterior.average((heads[name],), body))
    values = {name: each.claim.formula for name, each in zip(means, averages)}
    exact = None if any(each.claim.numeric for each in averages) else lowest_terms(work, t.substitute(best, values))
    answer = decision_answer(page.context, found, averages, exact)
    if not isinstance(best, Name):
        if exact:
            page.say("decision.put_in")
            work.show(answer, hat, exact)
        elif (value := answer.claim.result.value) is not None:
            page.say("decision.put_in")
            page.follow(answer, t.chain(hat, "approx", rounded(Fraction(value))))
    return answer


def _is_log(node: Formula) -> bool:
    return isinstance(node, t.Call) and node.function == "log"
