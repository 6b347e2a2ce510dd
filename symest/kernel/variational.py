"""Mean field: the best factor given the others, and the lower bound on the evidence that each such choice raises."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..formula import tree as t
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Distribution, Span
from .answers import Answer, closed
from .densities import Conditional, Density, entry, is_finite, member, on_support, standard_law, summed
from .expectations import Expectation
from .facts import Fact, Hypotheses, theorem
from .iterations import Scheme, Update


@frozen
class BestFactor:
    """With the other factors fixed, these values of its letters make `factor` the best of all laws."""

    factor: Conditional
    others: tuple[Conditional, ...]
    updates: tuple[Update, ...]


@theorem(cited=False)
def trial_factor(
    given: Hypotheses, joint: Fact[Density], name: Name, family: str, letters: Sequence[Name], *spans: Span
) -> Conditional:
    """A law of our choosing, whose arguments are new letters. For finitely many values, they are the probabilities."""
    old, variate, variables = joint.claim, member(name, spans), given.context.variables
    given.demand(given.context.dependencies(old.formula).isdisjoint(x.text for x in letters), "the letters are new")
    arguments, range = [member(letter, spans) for letter in letters], old.ranges[name]
    if not is_finite(range):
        return Conditional(old, name, standard_law(family, variables[name.text], spans, arguments), spans)
    if variables[letters[0].text].structure == "simplex":
        density: Formula = letters[0][(*(span.index for span in spans), variate)]
    else:
        given.demand(range.formulas == (t.number(0), t.number(1)), "the variate is 0 or 1")
        density = arguments[0] ** variate * (1 - arguments[0]) ** (1 - variate)
    return Conditional(
        old, name, Distribution("trial", (variate,), density, (range,), True, {"p": arguments[0]}), spans
    )


@theorem()
def best_factor(
    given: Hypotheses, factor: Fact[Conditional], optimum: Fact[Conditional], share: Fact[Expectation] | None = None
) -> BestFactor:
    """The best factor is proportional to exp E[log p], with the mean over all the other factors.

    For finitely many values, `share` is the probability of one value under that law.
    """
    trial, best = factor.claim, optimum.claim
    unknowns = {name.text for name in trial.density.variates if given.context.variables[name.text].role != "observed"}
    left = unknowns & given.context.dependencies(best.density.formula)
    given.demand(best.name == trial.name and left == {best.name.text}, "all other unknowns are averaged out")
    given.demand(best.density.kind != "marginal" and _ends(best.spans) == _ends(trial.spans), "it is of the joint")
    letters = [x.base if isinstance(x, t.Index) else x for x in trial.law.arguments.values()]
    if share:
        given.demand(share.claim.under == best, "the probability is under the best law")
        values = share.claim.values(given.context)
        event = t.call("indicator", t.equal(best.variate, values[0].index if values else 1))
        given.demand(share.claim.body in (event, best.variate), "it is the probability that the letter stands for")
        found = [((*best.spans, *values), share.claim.formula)]
    else:
        given.demand(best.law.family == trial.law.family, "it is of the factor's family")
        found = [_entries(given, best, argument) for argument in best.law.standard.values()]
    updates = (Update(letter, *each) for letter, each in zip(letters, found, strict=True))  # type: ignore[arg-type]
    return BestFactor(trial, best.density.under, tuple(updates))


def _ends(spans: Sequence[Span]) -> list[tuple[Formula, Formula]]:
    return [(span.first, span.last) for span in spans]


def _entries(given: Hypotheses, law: Conditional, argument: Formula) -> tuple[tuple[Span, ...], Formula]:
    """A vector that is defined entry by entry is updated so."""
    for head, body in given.context.definitions.items():
        if isinstance(head, t.Index) and isinstance(k := head.indices[-1], Name) and head == entry(argument, k):
            (size,) = given.context.variables[law.name.text].shape
            return (*law.spans, Span(k, t.number(1), size, size)), body
    return law.spans, argument


def equation(update: Update, bold: bool) -> t.Relation:
    return t.Relation((member(Name(update.name.text, bold), update.spans), update.formula), ("=",))


@theorem(cited=False)
def variational_update(given: Hypotheses, best: Fact[BestFactor]) -> Answer:
    def is_array(update: Update) -> bool:
        variable = given.context.variables[update.name.text]
        return len(variable.length) + len(variable.shape) > len(update.spans)

    equations = tuple(equation(update, is_array(update)) for update in best.claim.updates)
    return closed(f"variational.{best.claim.factor.name.text}", t.Listing(equations, ""))


@theorem()
def lower_bound(given: Hypotheses, expected: Fact[Density], logs: Sequence[Fact[Expectation]]) -> Density:
    """E[log p] - Σ E[log q] is at most the log evidence. `logs` has the mean of each factor's own logarithm."""
    old = expected.claim
    given.demand([log.claim.under for log in logs] == list(old.under), "the means are under the same factors")
    given.demand(all(given.context.variables[x.text].role == "observed" for x in old.variates), "no unknown is left")
    for log in logs:
        factor = log.claim.under
        claim = Comparison(log.claim.body, "=", summed(t.call("log", factor.formula), factor.spans))
        given.check(claim, context=on_support(given.context, factor.density))
    return replace(old, formula=t.add(old.formula, *(-t.Group(log.claim.formula) for log in logs)))


@theorem(cited=False)
def elbo(given: Hypotheses, bound: Fact[Density]) -> Answer:
    given.demand(bound.ground == "lower_bound" and bound.claim.normalised, "it is the bound, constants and all")
    return closed("elbo", bound.claim.formula)


@theorem()
def coordinate_ascent(given: Hypotheses, bound: Fact[Density], steps: Sequence[Fact[BestFactor]]) -> Scheme:
    """Each update maximises the bound over one factor, so none lowers it."""
    factors = bound.claim.under
    for step in steps:
        given.demand(
            all(each in factors for each in (step.claim.factor, *step.claim.others)), "the factors are its own"
        )
    return Scheme(bound.claim.formula, tuple(step.claim.updates for step in steps))
