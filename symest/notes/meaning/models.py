"""The page's own model as a witness: the densities, likelihood, posterior and moments that follow from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..costs import cost
from ..names import is_probability, name_of
from . import densities
from .definitions import Meaning
from .instances import instantiated

if TYPE_CHECKING:
    from .scope import Scope

MODEL = "the model that the page states"
_INDEX, _VALUE, _P = Name("i'"), Name("x'"), Name("p")


def meanings(scope: Scope, node: Formula) -> Iterator[Meaning]:
    name = name_of(node) if isinstance(node, Name | t.Apply) else None
    if isinstance(node, t.Moment):
        yield from _moments(scope, node)
    elif name and name.text in (*names.LIKELIHOODS, *names.LOG_LIKELIHOODS):
        yield from _likelihoods(scope, node, name.text in names.LOG_LIKELIHOODS)
    elif isinstance(node, t.Apply) and densities.family(node):
        yield from _named(scope, densities.parts(node)[0], node)
    elif isinstance(node, t.Apply) and (is_probability(node) or name == Name("f")) and name != Name("q"):
        yield from _by_law(scope, node)
        yield from _by_bayes(scope, node)


def _named(scope: Scope, variate: Formula | None, law: t.Apply) -> Iterator[Meaning]:
    """In each of the family's parametrisations."""
    family, arguments = densities.family(law) or "", densities.parts(law)[1]
    if variate is not None:
        vector = scope.symbols.evidence.shows_arrays([variate, *arguments[1:]])
        vector &= any(name.bold or not names.letter(name).islower() for name in names.letters(t.Listing(arguments[1:])))
        price = cost("convention" if family in densities.SETTLED else "guess")
        for body in densities.formulas(family, variate, arguments, scope.spans("j", "k")[0][1], vector):
            yield Meaning(body, price, basis=f"the {family} density")


def _by_law(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """`p(x | θ)` after `x ~ …`; of a whole sample, it is the product over the observations."""
    event = node.arguments[0]
    subject, value = (event.sides[0], event.sides[-1]) if isinstance(event, t.Relation) else (event, event)
    name, given = name_of(subject), t.free_names(t.Listing(node.given))
    if len(node.arguments) != 1 or name is None or (isinstance(event, t.Relation) and event.signs != ("=",)):
        return
    laws = list(islice(scope.laws(name), 4))
    has_rivals = len(laws) > 1 and laws[0].line.statement.passage is laws[1].line.statement.passage
    for law in () if has_rivals else laws:
        stated = t.free_names(t.Listing(law.given))
        if given <= t.free_names(law.family) | stated and (not stated or given):
            if isinstance(law.variate, t.Index) and isinstance(value, Name) and name_of(law.variate) == name:
                index = law.variate.indices[0]
                if isinstance(index, Name) and len(law.variate.indices) == 1:
                    yield from (_sampled(scope, m, index, name) for m in _named(scope, law.variate, law.family))
            else:
                yield from _named(scope, value, law.family)
            return


def _sampled(scope: Scope, density: Meaning, index: Name, data: Name) -> Meaning:
    product = t.Fold("prod", density.body, index, *scope.spans(f"{data.text}_", index.text)[0])
    return Meaning(product, density.cost + cost("model"), basis=MODEL)


def _by_bayes(scope: Scope, node: t.Apply) -> Iterator[Meaning]:
    """A posterior is proportional to the joint density, or to the likelihood times the prior."""
    if not node.given or not all(isinstance(part, Name | t.Pow) for part in node.arguments + node.given):
        return
    joint, prior = t.Apply(_P, node.given + node.arguments), t.Apply(_P, node.arguments)
    likelihood = t.Apply(_P, node.given, node.arguments)
    if scope.stated(joint):
        yield Meaning(t.Mul((names.CONSTANT, joint)), cost("model"), basis="Bayes' rule")
    elif scope.meanings(prior) and any(meaning.basis != "Bayes' rule" for meaning in scope.meanings(likelihood)):
        yield Meaning(t.Mul((names.CONSTANT, likelihood, prior)), cost("model"), basis="Bayes' rule")


def _likelihoods(scope: Scope, node: Formula, is_log: bool) -> Iterator[Meaning]:
    for letter in map(Name, names.LIKELIHOODS if is_log else ()):
        if scope.stated(other := replace(node, function=letter) if isinstance(node, t.Apply) else letter):
            yield Meaning(t.call("log", other), cost("convention"), basis="the log-likelihood as log L")
            yield Meaning(-t.call("log", other), cost("guess"), basis="the negative log-likelihood")
            return
    parameters = t.free_names(names.without_hats(t.Listing(getattr(node, "arguments", ()))))
    for meaning in _of_the_data(scope, parameters) if scope.line.section.says("likelihood") else ():
        hats = {names.estimated(name): name for name in names.letters(node) if names.is_estimate(name)}
        body = t.substitute(meaning.body, hats)
        yield replace(meaning, body=t.call("log", body) if is_log else body)


def _of_the_data(scope: Scope, parameters: frozenset[str]) -> Iterator[Meaning]:
    """The density that the page gave last with these parameters, at the data that this section writes."""
    written = [node for line in scope.line.section.lines for side in line.formulas for node in side.walk()]
    indexed = {node.base.text for node in written if isinstance(node, t.Index) and isinstance(node.base, Name)}
    indexed |= {node.text[4:] for node in written if isinstance(node, Name) and node.text.startswith("bar:")}
    for variate, density in islice(_densities(scope, parameters), 3):
        name = name_of(variate)
        assert name is not None
        data = next((Name(text) for text in (name.text, name.text.swapcase()) if text in indexed), None)
        members = {node for node in density.body.walk() if isinstance(node, t.Index) and node.base == name}
        if members - {variate} and isinstance(variate, t.Index):
            return  # a chain, whose first member may be given
        if data and not any(isinstance(node, t.Fold) for node in density.body.walk()):
            index = variate.indices[0] if isinstance(variate, t.Index) else _INDEX
            if isinstance(index, Name):
                yield _sampled(
                    scope, replace(density, body=instantiated(density.body, {variate: data[index]})), index, data
                )
        elif not data or isinstance(variate, Name):
            body = instantiated(density.body, {variate: Name(name.text.lower())} if isinstance(variate, Name) else {})
            yield Meaning(body, density.cost + cost("model", "model"), basis=MODEL)


def _densities(scope: Scope, parameters: frozenset[str]) -> Iterator[tuple[Formula, Meaning]]:
    for line in reversed(scope.page.lines[: scope.line.position]):
        found: list[tuple[Formula, Meaning]] = []
        for law in (law for law in scope.page.glossary.laws if law.line is line):
            found += [(law.variate, meaning) for meaning in _named(scope, law.variate, law.family)]
        match line.formulas[:1]:
            case [t.Apply(Name(text), (event,)) as head] if is_probability(head) or text[0] == "f":
                stated = scope.stated(head)
                found += [(event.sides[-1] if isinstance(event, t.Relation) else event, stated)] if stated else []
        found = [
            (x, m)
            for x, m in found
            if isinstance(x, Name | t.Index) and parameters <= t.free_names(m.body) - t.free_names(x)
        ]
        if found and parameters:
            yield from found
            return


def _moments(scope: Scope, node: t.Moment) -> Iterator[Meaning]:
    """E g(X) is the integral, or the sum, of g against the density."""
    subject = node.arguments[0]
    if node.given or len(node.arguments) > 1 or scope.symbols.evidence.shows_arrays(node.arguments):
        return
    drawn = t.free_names(subject) & scope.symbols.random
    law = next(scope.laws(Name(min(drawn)), exactly=True), None) if len(drawn) == 1 else None
    uses: set[Formula] = {
        part for part in subject.walk() if isinstance(part, t.Index) and name_of(part) == Name(min(drawn or "?"))
    }
    if not law or law.given or len(uses) > 1 or names.contains(subject, t.Moment, t.Apply, *t.BINDERS):
        return
    body, family = (
        t.substitute(subject, {uses.pop() if uses else Name(min(drawn)): _VALUE}),
        densities.family(law.family),
    )
    for mean in densities.averages(law.family, _VALUE):
        moment = mean(body) if node.operator == "E" else mean(body**2) - mean(body) ** 2
        yield Meaning(moment, cost("model"), basis=f"the {family} density", is_lenient=True)
