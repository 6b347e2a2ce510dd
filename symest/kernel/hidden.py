"""EM: the expected complete log-likelihood, why its maximiser climbs, and when there is no top to climb to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..derivation import Result, Sentence, sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, Variable
from ..formula.tree import Formula, Name
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer
from .completion import renamed
from .data import Data
from .densities import Conditional, Density, declared, on_support, span_of
from .facts import Fact, Hypotheses, theorem
from .iterations import Iteration, Scheme, Update, as_values
from .maxima import Maximum
from .summaries import spelt_out


def ancestors(fact: Fact[Any]) -> Iterator[Fact[Any]]:
    """The fact, and all on which it rests."""
    seen, waiting = {fact}, [fact]
    while waiting:
        yield (each := waiting.pop())
        waiting += (premise for premise in each.premises if premise not in seen)
        seen.update(each.premises)


@theorem(cited=False)
def at_current(given: Hypotheses, joint: Fact[Density], current: Mapping[Name, Name]) -> Density:
    """The same density, at another value of the parameters."""
    old = joint.claim
    given.demand(given.context.dependencies(old.formula).isdisjoint(x.text for x in current.values()), "they are new")
    ties = tuple(tie.map(lambda side: renamed(side, current)) for tie in old.ties)
    variates = tuple(name for name in old.variates if name not in current)
    ranges = {current.get(name, name): range for name, range in old.ranges.items()}
    return replace(old, variates=variates, formula=renamed(old.formula, current), ranges=ranges, ties=ties)


@theorem(cited=False)
def in_the_parameters(given: Hypotheses, joint: Fact[Density], parameters: Sequence[Name], formula: Formula) -> Density:
    """As a function of the parameters, up to a term that is free of them. The support must not move with them."""
    old = joint.claim
    random = {name.text for name in old.variates if name not in parameters}
    moving = (
        tie for tie in old.ties if t.free_names(tie) & random and t.free_names(tie) & {x.text for x in parameters}
    )
    given.require(not any(moving), sentence("em.moving_support"))
    claim = Comparison(old.formula, "=", formula + t.CONST, tuple(parameters))
    given.check(claim, context=on_support(given.context, old))
    return replace(old, variates=tuple(parameters), formula=formula, normalised=False)


@theorem(cited=False)
def as_declared(given: Hypotheses, marginal: Fact[Density], problem: Problem) -> Density:
    """Hidden variables of our own have left the density of the data as the model declares it."""
    model = declared(given.context, problem, True)
    given.check(
        Comparison(marginal.claim.formula, "=", model.claim.formula), context=on_support(given.context, model.claim)
    )
    return marginal.claim


@theorem(cited=False)
def em_update(given: Hypotheses, best: Fact[Maximum], name: Name, formula: Formula) -> Answer:
    """The maximiser of Q, in the form that is shown."""
    claim, found = best.claim, best.claim.estimates[name]
    given.demand(claim.density and claim.density.kind == "expected", "it is Q that was maximised")
    given.demand(found.status == "closed" and found.formula, "the maximiser is a formula")
    given.context = given.context.assume(*(each for each in claim.provisos if each not in given.context.assumptions))
    given.check(Comparison(formula, "=", found.formula or formula))
    spans = tuple(span_of(k, given.context) for k in claim.place_of(name))
    return Answer(f"em.{name.text}", Result("closed", formula, conditions=found.conditions), spans)


@theorem(cited=False)
def em_search(
    given: Hypotheses, expected: Fact[Density], name: Name, searched: Sequence[Name], head: Formula
) -> Answer:
    """Where the maximiser has no formula, the update is its definition. All that is `searched` is sought together."""
    given.demand(expected.claim.kind == "expected" and name in searched, "it is Q")
    given.check(Comparison(head, "=", expected.claim.formula))
    return Answer(f"em.{name.text}", Result("reduced", t.Optimum("argmax", head, tuple(searched))))


@theorem()
def jensen(
    given: Hypotheses,
    likelihood: Fact[Density],
    expected: Fact[Density],
    laws: Sequence[Fact[Conditional]],
    current: Mapping[Name, Name],
) -> Comparison:
    """ℓ(θ) - ℓ(θ') ≥ Q(θ) - Q(θ'), where Q is the mean of the complete log-density given the data at θ'."""
    ell, q = likelihood.claim.formula, expected.claim.formula
    given.demand([law.claim for law in laws] == list(expected.claim.under), "Q is the mean under these laws")
    (complete,) = (fact.premises[0] for fact in ancestors(expected) if fact.ground == "in_the_parameters")
    for position, law in enumerate(laws):
        sources = [fact.premises[0] for fact in ancestors(law) if fact.ground == "at_current"]
        given.demand(sources == [complete], "each law is a conditional of the complete density at the current value")
        earlier = {each.claim.name.text for each in laws[:position]}
        given.demand(earlier.isdisjoint(t.free_names(law.claim.formula)), "what is averaged over does not come back")
    hidden = {name.text for name in complete.claim.variates if given.context.variables[name.text].role == "latent"}
    given.demand(hidden == {law.claim.name.text for law in laws}, "every hidden variable is averaged over")
    given.demand(hidden.isdisjoint(t.free_names(ell)), "the likelihood is that of the data alone")
    claim = Comparison(ell - t.Group(renamed(ell, current)), ">=", q - t.Group(renamed(q, current)))
    given.check(claim, context=on_support(given.context, likelihood.claim))
    return claim


@theorem(cited=False)
def em_scheme(
    given: Hypotheses,
    bound: Fact[Comparison],
    likelihood: Fact[Density],
    expected: Fact[Density],
    answers: Sequence[Fact[Answer]],
    current: Mapping[Name, Name],
    new: Mapping[Name, Name],
) -> Scheme:
    """Whatever does not lower Q does not lower ℓ. `new` names the next value, which a closed form defines."""
    given.demand(bound.ground == "jensen" and bound.premises[:2] == (likelihood, expected), "the bound is of these two")
    updates, searched = [], {}
    for (name, old), answer in zip(current.items(), answers, strict=True):
        given.demand(answer.claim.key == f"em.{name.text}" and expected in ancestors(answer), "it maximises this Q")
        variable = given.context.variables[name.text]
        if answer.claim.result.status == "closed":
            updates.append(Update(old, answer.claim.spans, answer.claim.formula))
            continue
        given.require(not variable.structure and not variable.range.integer, sentence("em.no_search", name=name))
        given.require(
            not any(name.text in t.free_names(tie) for tie in expected.claim.ties), sentence("em.no_search", name=name)
        )
        updates.append(Update(old, (), new[name]))
        searched[new[name]] = old
    objective = renamed(likelihood.claim.formula, current)
    return Scheme(objective, (tuple(updates),), searched, renamed(expected.claim.formula, new))


@theorem(cited=False)
def candidate(given: Hypotheses, iteration: Fact[Iteration], limit: Fact[Answer], key: str) -> Answer:
    """Where EM settles is offered as the estimate, with no claim that it is a maximum."""
    given.demand(iteration in limit.premises and iteration.claim.run.outcome == "settled", "it is the limit")
    return Answer(key, replace(limit.claim.result, maximum="unproved"))


def components(likelihood: Formula) -> tuple[t.Fold, list[Formula], list[t.Relation]] | None:
    """Of Σ_n log Σ_k w_nk: the outer sum, two or more of the weights, and what it takes for there to be so many."""
    match likelihood:
        case t.Fold("sum", t.Call("log", (t.Add(weights),))):
            return likelihood, list(weights), []
        case t.Fold("sum", t.Call("log", (t.Fold("sum", weight, k, first, last),))):
            second = t.number(2) if first == t.number(1) else first + 1
            return likelihood, [t.substitute(weight, {k: x}) for x in (first, second)], [t.chain(last, ">=", second)]
    return None


@theorem()
def spike(
    given: Hypotheses,
    likelihood: Fact[Density],
    pair: tuple[int, int],
    path: Mapping[Formula, Formula],
    epsilon: Name,
    power: Formula,
) -> Comparison:
    """A mixture's likelihood is unbounded if one component can grow without bound at one observation.

    Along `path`, the first weight of the `pair` is a constant over ε^power at the first observation. The second weight
    does not move, and keeps the other observations' densities away from zero.
    """
    old, found = likelihood.claim, components(likelihood.claim.formula)
    given.demand(found and old.kind == "marginal" and pair[0] != pair[1], "it is a sum over two components or more")
    assert found
    rows, (moved, other), enough = found[0], (found[1][k] for k in pair), found[2]
    given.context = on_support(given.context, old).declare(Variable(epsilon, POSITIVE))
    given.suppose(*enough)
    given.demand(t.substitute(other, path) == other and not old.ties, "the other component stays as it is")
    given.demand(not any(_is_a_cut(node) for node in (moved + other).walk()), "neither is ever zero")
    for member, value in path.items():
        variable = given.context.variables[next(node.text for node in member.walk() if isinstance(node, Name))]
        given.demand(variable.role == "parameter" and variable.structure != "simplex", "only parameters move")
        if variable.shape:
            wanted = variable.structure != "positive definite" or t.Identity(variable.shape[0]) in value.walk()
            given.demand(wanted and not variable.range.formulas, "the path stays in the parameter space")
        elif inside := variable.range.relation(value):
            given.prove(inside, sentence("page.condition_fails", condition=inside))
    peak = t.substitute(t.substitute(moved, {rows.variable: rows.low}), path)
    given.prove(t.chain(power, ">", 0), sentence("page.unchecked"))
    claim = Comparison(peak, "=", t.At(peak, epsilon, t.number(1)) / epsilon**power)
    given.check(claim, Comparison(peak * other, ">", t.number(0)))
    return claim


def _is_a_cut(node: Formula) -> bool:
    return isinstance(node, t.Cases) or isinstance(node, t.Call) and node.function in ("indicator", "max", "min")


@theorem(cited=False)
def no_maximum(given: Hypotheses, unbounded: Fact[Comparison], name: Name, reason: Sentence) -> Answer:
    given.demand(unbounded.ground == "spike", "the likelihood is unbounded")
    return Answer(f"mle.{name.text}", Result("none", reason=reason))


@theorem(cited=False)
def at_estimates(
    given: Hypotheses,
    answer: Fact[Answer],
    problem: Problem,
    estimates: Mapping[Name, Fact[Answer]],
    hats: Mapping[Name, Name],
) -> Answer:
    """An answer that holds for every value of the parameters, at their estimates."""
    old, found = answer.claim, {name: fact.claim.result for name, fact in estimates.items()}
    given.demand(all(fact.claim.key == f"mle.{x.text}" for x, fact in estimates.items()), "they are the estimates")
    if lacking := next((each for each in found.values() if each.status not in ("closed", "numeric")), None):
        return replace(old, result=Result("none" if lacking.status == "none" else "undecided", reason=lacking.reason))
    known = {name.text: each.value for name, each in found.items() if each.value is not None}
    data = Data(problem, given.context, as_values(known, given.context))
    given.require(not (broken := data.breaks(answer.conditions)), sentence("page.condition_fails", condition=broken))
    is_closed = all(each.status == "closed" for each in found.values())
    formula = renamed(spelt_out(old.formula, given.context), hats)
    conditions = tuple(dict.fromkeys(each for result in found.values() for each in result.conditions))
    value = data.members(old.formula, old.spans)
    return replace(
        old, result=Result("closed" if is_closed else "numeric", formula, value=value, conditions=conditions)
    )
