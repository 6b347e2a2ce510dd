"""What is asked beyond the goals: quantities to estimate, own estimators, a hypothesis, a loss, and starts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce

from ..errors import ModelError, Place
from ..formula.context import Context, Range, Variable
from ..formula.tidy import tidy
from ..formula.tree import (
    INFINITY,
    Call,
    Div,
    Fold,
    Formula,
    Index,
    Moment,
    Name,
    Relation,
    chain,
    free_names,
    substitute,
)
from ..formula.values import Value
from ..frozen import frozen
from . import expectations
from .arithmetic import count
from .binding import Binder
from .constants import constant
from .draft import Draft, Equation, everywhere, names_in
from .indexing import extents_of
from .inequalities import decide, intersect, isolate, links
from .problem import Distribution, Estimator, Loss, Sample
from .ranges import membership
from .roles import is_posterior_probability
from .spelling import listed, quoted, spell, suggestion
from .statements import FUNCTIONALS
from .summaries import folded, is_summary
from .validation import check_value, value_of

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "!=": "="}
_USAGE = {"P": "P(x > 0)", "E": "E(x)", "Var": "Var(x)", "quantile": "quantile(x, 0.95)"}


def _is_functional(node: Formula) -> bool:
    return isinstance(node, Call) and node.function in FUNCTIONALS


def check_placement(draft: Draft) -> None:
    """A definition may have carried `mean(x)` or `P(…)` to where it has no meaning."""
    located = [(formula, line.place) for line in draft.declarations for formula in line.formulas]
    for formula, place in (*located, *draft.bounds):
        for node in formula.walk():
            if _is_functional(node) or is_summary(node):
                raise ModelError(f"{quoted(node)} cannot be part of a distribution or a range", place)


@frozen
class Questions:
    """`context` is the model in general, and `values` what is given."""

    draft: Draft
    samples: tuple[Sample, ...]
    context: Context
    values: Mapping[str, Value]

    def _definitions(self) -> Iterator[tuple[Name, Equation]]:
        """Of quantities, as against estimators and posterior probabilities."""
        for line in self.draft.definitions:
            if spell(line.head) not in self.draft.estimates and not is_posterior_probability(line.body, self.draft):
                yield Name(spell(line.head)), line

    def derived(self) -> dict[Name, Formula]:
        draft, derived = self.draft, {}
        for name, line in self._definitions():
            body = self._worked_out(line.body, line.place)
            roles = {draft.roles[text] for text in free_names(body)}
            if "parameter" in roles and roles <= {"parameter", "known", "size"}:
                derived[name] = self._in_range(body, line.place)
            elif name.text not in draft.substituted:
                cause = "it depends on the data" if roles & {"observed", "covariate"} else "it depends on no parameter"
                cause += f"; if it is an estimator, add `{name.text} estimates …`" * ("observed" in roles)
                raise ModelError(f"the model does not use {quoted(name)}, and cannot estimate it: {cause}", line.place)
        return derived

    def declared(self) -> dict[Name, Formula]:
        """As a reader knows them: P(x_n > 0), E[x_n]."""

        def written(node: Formula) -> Formula | None:
            if not isinstance(node, Call) or not _is_functional(node):
                return None
            first, *others = (self._members(argument) for argument in node.arguments)
            if node.function == "quantile":
                return Call("quantile", (first, *others))
            return Name("P")(first) if node.function == "P" else Moment(node.function, (first,))

        lines = [(name, line.body) for name, line in self._definitions() if any(map(_is_functional, line.body.walk()))]
        return {name: everywhere(written)(body) for name, body in lines}

    def _in_range(self, formula: Formula, place: Place) -> Formula:
        """Refuses `p[4]` where there are three."""
        given = self.context.fix(self.values)
        for node in formula.walk():
            if isinstance(node, Index) and (variable := self.context.variables.get(spell(node.base))):
                firsts = [*variable.origin, *[None] * 3]
                for index, size, first in zip(node.indices, (*variable.length, *variable.shape), firsts):
                    position, low = constant(index), value_of(first, given) if first else 1
                    if position is None or low is None:
                        continue
                    if not low <= position < low + (value_of(size, given) or position + 1) or position % 1:
                        raise ModelError(f"there is no {quoted(node)}: the index is out of range", place)
        return formula

    def _members(self, formula: Formula) -> Formula:
        variates = {name: x for sample in self.samples for name, x in zip(sample.names, sample.distribution.variates)}
        return everywhere(lambda node: variates.get(node.base if isinstance(node, Index) else node))(formula)  # type: ignore[call-overload]

    def _worked_out(self, formula: Formula, place: Place) -> Formula:
        def rule(node: Formula) -> Formula | None:
            return (
                self._functional(node.map(everywhere(rule)), place)
                if isinstance(node, Call) and _is_functional(node)
                else None
            )

        return everywhere(rule)(formula)

    def _functional(self, node: Call, place: Place) -> Formula:
        kind, arguments = node.function, node.arguments
        if len(arguments) != 1 + (kind == "quantile") or isinstance(arguments[0], Relation) != (kind == "P"):
            raise ModelError(f"write `{kind}` as in `{_USAGE[kind]}`", place)
        samples = [sample for sample in self.samples if free_names(node) & {name.text for name in sample.names}]
        if not samples:
            advice = "a posterior probability stands alone, as in `q = P(theta > 1/2)`" if kind == "P" else ""
            advice = advice or "the posterior mean and variance of a parameter come with `derive posterior`"
            raise ModelError(f"{quoted(node)} must be about an observation; {advice}", place)
        law, body = samples[0].distribution, self._members(arguments[0])
        law = law.inner if law.inner and "event" in law.arguments else law
        others = [text for text in free_names(law.density or body) if self.draft.roles[text] in ("observed", "latent")]
        if (
            len(samples) > 1
            or len(others) > 1
            or samples[0].lag
            or self.context.variables[samples[0].names[0].text].shape
        ):
            cause = "one observation of one number, whose distribution depends on no other variable"
            raise ModelError(
                f"{quoted(node)} must be about {cause}; write it out as a formula in the parameters", place
            )
        if law.family == "Moments" and kind in ("E", "Var") and body == law.variates[0]:
            return law.standard["mean" if kind == "E" else "variance"]
        if law.density is None or law.family == "censored" or law.atoms and kind == "quantile":
            raise ModelError(
                f"{quoted(node)} cannot be worked out for `{law.family}`; write it out as a formula", place
            )
        if isinstance(body, Relation):
            return self._probability(law, body, place)
        if kind == "quantile":
            return self._quantile(law, body, node, place)
        found = (expectations.expectation if kind == "E" else expectations.variance)(law, body, self.context)
        if found == INFINITY:
            raise ModelError(
                f"{quoted(node)} does not exist: its {'sum' if law.discrete else 'integral'} diverges", place
            )
        return found

    def _probability(self, law: Distribution, event: Relation, place: Place) -> Formula:
        (x,), signs = law.variates, event.signs
        if event.sides[0] == x and signs in (("=",), ("in",)):
            kept = Range(values=event.sides[1:]) if signs == ("=",) else membership(event)
            if not law.discrete and not law.atoms:
                raise ModelError(f"{quoted(event)} has probability 0, since the distribution is continuous", place)
            return expectations.probability(law, kept, self.context)
        opposite = (
            chain(event.sides[0], _OPPOSITE[signs[0]], event.sides[1])
            if len(signs) == 1 and signs[0] in _OPPOSITE
            else None
        )
        if opposite and signs == ("!=",):
            return tidy(1 - self._probability(law, opposite, place))
        if interval := self._interval(law, event):
            return expectations.probability(law, interval, self.context)
        if opposite and (interval := self._interval(law, opposite)):
            return tidy(1 - expectations.probability(law, interval, self.context))
        raise ModelError(f"write the event {quoted(event)} as bounds on the observation, as in `P(0 < x < 1)`", place)

    def _interval(self, law: Distribution, event: Relation) -> Range | None:
        if not set(event.signs) <= {"<", "<=", ">", ">="}:
            return None
        found = [part for link in links(event) for part in isolate(link, names_in(law.variates)[:1], self.context)]
        if any(link.left != law.variates[0] for link in found):
            return None
        return reduce(lambda a, link: intersect(a, link.range(), self.context), found, Range())

    def _quantile(self, law: Distribution, body: Formula, node: Call, place: Place) -> Formula:
        share = node.arguments[1]
        if body != law.variates[0] or any(
            decide(link, self.context) is False for link in links(chain(0, "<", share, "<", 1))
        ):
            raise ModelError("write a quantile as in `quantile(x, 0.95)`, with a probability between 0 and 1", place)
        if law.discrete or (found := expectations.quantile(law, share, self.context)) is None:
            raise ModelError(
                f"no formula in the parameters was found for {quoted(node)}; write it out if there is one", place
            )
        return found

    def probabilities(self) -> dict[Name, Relation]:
        found = {}
        for line in self.draft.definitions:
            if is_posterior_probability(line.body, self.draft):
                event = line.body.children()[0] if len(line.body.children()) == 1 else None
                if not isinstance(event, Relation) or free_names(event).isdisjoint(self.draft.distributed):
                    raise ModelError(
                        "`P(…)` is about an observation, `P(x > 0)`, or a parameter with a prior", line.place
                    )
                found[Name(spell(line.head))] = self._about_parameters(event, line.place)
        return found

    def null(self) -> tuple[Relation, ...]:
        found = tuple(self._about_parameters(relation, place) for relation, place in self.draft.null)
        closed = Context({text: _closure(variable) for text, variable in self.context.variables.items()})
        for relation, (_, place) in zip(found, self.draft.null):
            verdicts = [decide(link, closed) for link in links(relation)] if "in" not in relation.signs else [None]
            if "!=" in relation.signs:
                raise ModelError("state the null hypothesis, as in `test mu = 0`; the alternative is the rest", place)
            if False in verdicts or all(verdicts):
                cause = "no value" if False in verdicts else "every value"
                raise ModelError(f"{quoted(relation)} holds for {cause} that the model allows", place)
        return found

    def _about_parameters(self, relation: Formula, place: Place) -> Relation:
        relation = self._in_range(self._worked_out(relation, place), place)
        assert isinstance(relation, Relation)
        roles = {self.draft.roles[text] for text in free_names(relation)}
        if "parameter" not in roles or not roles <= {"parameter", "known", "size"}:
            hint = "".join(suggestion(text, self.draft.named("parameter")) for text in names_in([relation])[:1])
            names = f" {listed(self.draft.named('parameter'))}" if self.draft.named("parameter") else ""
            raise ModelError(f"{quoted(relation)} must be about the unknown parameters{names} alone{hint}", place)
        return relation

    def _target(self, written: Formula, derived: Mapping[Name, Formula], place: Place) -> Name:
        names = [*(self.context.variables[text].name for text in self.draft.named("parameter")), *derived]
        text = {typed: own for own, typed in self.draft.spellings.items()}.get(spell(written), spell(written))
        if target := next((name for name in names if name.text == text), None):
            return target
        advice = suggestion(text, map(spell, names)) if isinstance(written, Name) else ""
        advice = advice or f"; name it first, as in `tau = {spell(written) if not isinstance(written, Name) else '…'}`"
        raise ModelError(f"{quoted(written)} is no unknown parameter, and no quantity defined from one{advice}", place)

    def estimators(self, derived: Mapping[Name, Formula]) -> tuple[Estimator, ...]:
        draft, found = self.draft, []
        lines = {spell(line.head): line for line in draft.definitions}
        elsewhere = [formula for line in draft.declarations for formula in line.formulas]
        for text, (target, place) in draft.estimates.items():
            if text not in lines:
                raise ModelError(f"define the estimator, as in `{text} = 2*mean(x)`", place)
            body, place = self._whole_samples(lines[text].body, lines[text].place), lines[text].place
            if unknown := [name for name in names_in([body]) if draft.roles[name] in ("parameter", "latent")]:
                raise ModelError(f"an estimator is made from the data, so it cannot use {listed(unknown)}", place)
            formula = self._in_range(folded(body, draft, place, self._inner_indices()), place)
            if loose := [
                name for name in names_in([formula]) if name in free_names(formula) and draft.roles.get(name) == "index"
            ]:
                raise ModelError(f"`{loose[0]}` is an index, and has no value outside a sum", place)
            given = (*names_in(elsewhere), *draft.values, *draft.known)
            constants = [name for name in names_in([body]) if draft.roles[name] == "known" and name not in given]
            target = self._target(target, derived, draft.estimates[text][1])
            found.append(
                Estimator(Name(text), formula, _with_bars(formula, draft), target, tuple(map(Name, constants)))
            )
        return tuple(found)

    def _inner_indices(self) -> dict[Formula, Name]:
        taken = {*self.draft.places, *self.context.variables}
        spare = (Name(text) for text in (*"mjlki", *(f"m_{k}" for k in range(len(taken) + 9))) if text not in taken)
        return dict(zip(self.draft.sizes, spare))

    def _whole_samples(self, formula: Formula, place: Place) -> Formula:
        """Outside a summary, the name of a sample of one stands for its member."""

        def rule(node: Formula) -> Formula | None:
            if is_summary(node) or isinstance(node, Index):
                return node
            if not isinstance(node, Name) or not (extents := extents_of(node.text, self.draft)):
                return None
            if any(value_of(extent.count, Context(values=self.values)) != 1 for extent in extents):
                advice = f"write `mean({node.text})`, `sum({node.text})` or `{node.text}[1]`, or add `N = 1`"
                raise ModelError(f"`{node.text}` is a whole sample; {advice}", place)
            return Index(node, tuple(extent.first for extent in extents))

        return everywhere(rule)(formula)

    def loss(self, derived: Mapping[Name, Formula]) -> Loss | None:
        for line in self.draft.losses:
            _, written, decision = line.head.children()
            target = self._target(written, derived, line.place)
            body = substitute(line.body, {name: formula for name, formula in derived.items() if name != target})
            roles = {self.draft.roles.get(text, "") for text in free_names(body) - {target.text}}
            if not {target.text, spell(decision)} <= free_names(body) or not roles <= {
                "parameter",
                "known",
                "size",
                "statistic",
            }:
                raise ModelError(f"the loss is a formula in {quoted(target)} and {quoted(decision)}", line.place)
            return Loss(target, self.context.variables[spell(decision)].name, body)
        return None


def _closure(variable: Variable) -> Variable:
    """A hypothesis may put a parameter at an end of its range."""
    return replace(variable, range=replace(variable.range, low_closed=True, high_closed=True))


def _with_bars(formula: Formula, draft: Draft) -> Formula:
    """With x̄ for the mean of a whole sample."""

    def rule(node: Formula) -> Formula | None:
        match node:
            case Div(Fold("sum", Index(Name() as name, (index,)), variable, low, high), size):
                whole = [(extent.first, extent.last) for extent in extents_of(name.text, draft)] == [(low, high)]
                if whole and index == variable and size == count(low, high):
                    return name.accented("bar")
        return None

    return everywhere(rule)(formula)


def bind_starts(draft: Draft, binder: Binder) -> dict[str, Value]:
    """Before the ranges are found, since a list fixes the number of components."""
    starts = {}
    for text, (value, place) in draft.starts.items():
        if draft.roles[text] not in ("parameter", "latent"):
            raise ModelError(f"`{text}` is not estimated, so no iteration starts from it", place)
        starts[text] = binder.bind(binder.variables[text], value, place)
    return starts


def check_starts(starts: Mapping[str, Value], draft: Draft, context: Context) -> None:
    for text, value in starts.items():
        check_value(context.variables[text], value, context, draft.starts[text][1])
