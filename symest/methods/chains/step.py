"""One step of the chain, within which each member of a sequence is a name of its own; and how a step is told."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula, Name
from ...kernel.answers import Answer
from ...kernel.chains import Link, chain_rule
from ...kernel.facts import Fact, Undecided
from ..study import Study

Law = Fact[Link]


class TimeStep:
    """`index` and `other` are free to run over the states, where those are finitely many."""

    def __init__(self, study: Study) -> None:
        self.page, self.problem = page, problem = study.page, study.problem
        hidden = [sample for sample in problem.samples if sample.latent]
        self.observed = [sample for sample in problem.samples if not sample.latent]
        if len(hidden) != 1 or hidden[0].start is None or any(s.spans != hidden[0].spans for s in self.observed):
            raise Undecided(sentence("kalman.not_linear"))
        self.hidden, self.start, self.time = hidden[0], hidden[0].start, hidden[0].index
        self.names = self._named()
        self.state, self.earlier, *_ = self.names.values()
        self.range = page.context.variables[self.state.text].range
        self.p = page.fresh("p", "f", "q")
        self.past, self.present, self.all = (self.at(Name("cal:D"), time) for time in ("t-1", "t", "N"))
        self.index = self._over_states("j", "i", "l", "m")
        self.other = self._over_states("k", "l", "m", "s")

    def at(self, letter: Name, time: str) -> Name:
        """With the model's own letters in a label such as `t|t-1`."""
        own = {"t": self.time.text, "N": self.hidden.size.text}
        return letter.labelled("".join(own.get(character, character) for character in time))

    def _over_states(self, *letters: str) -> Name:
        name = self.page.fresh(*letters)
        self.page.declare(Variable(name, self.range, "index"))
        return name

    def _named(self) -> dict[Formula, Name]:
        time, chain, variables = self.time, self.hidden.names[0], self.page.context.variables
        laws = [sample.distribution for sample in self.problem.samples]
        parts = t.Listing(
            tuple(part for law in laws for part in (*law.variates, *law.standard.values(), law.density) if part)
        )
        found = [node for node in parts.walk() if isinstance(node, t.Index) and isinstance(node.base, Name)]
        times: dict[tuple[Formula, ...], str] = {(time,): "t", (time - 1,): "t-1"}
        names: dict[Formula, Name] = {}
        for member in dict.fromkeys([chain[time], chain[time - 1], *found]):
            assert isinstance(member.base, Name)
            if member.indices in times:
                names[member] = self.at(member.base, times[member.indices])
                self.page.declare(replace(variables[member.base.text], name=names[member], length=()))
        looks_back = (chain[time - 1] in part.walk() for s in self.observed if (part := s.distribution.density))
        left = (node for node in t.substitute(parts, names).walk() if isinstance(node, t.Index))
        if any(looks_back) or any(time.text in t.free_names(node) for node in left):
            raise Undecided(sentence("kalman.not_linear"))
        return names


class Telling(ABC):
    """Each method displays a law that the calculus has found, and returns it with names for its parts.

    `forward` and `backward` are the quantities of the two recursions, in order, and `before` and `later` their inputs.
    """

    def __init__(self, step: TimeStep) -> None:
        self.step, self.page = step, step.page
        self.forward: list[Formula] = []
        self.backward: list[Formula] = []
        self.before: tuple[Formula, ...] = ()
        self.later: tuple[Formula, ...] = ()
        self.start: tuple[Formula, ...] = ()  # what `before` is at the first step

    @abstractmethod
    def supposed(self) -> Law: ...

    @abstractmethod
    def predicted(self, found: Law, transition: Law, before: Law) -> Law: ...

    @abstractmethod
    def updated(self, found: Law, forecast: Law, emission: Law, prior: Law, last: bool) -> tuple[Law, Law]: ...

    @abstractmethod
    def turned(self, found: Law, transition: Law, before: Law, predicted: Law) -> Law: ...

    @abstractmethod
    def supposed_later(self) -> Law: ...

    @abstractmethod
    def smoothed(self, found: Law, backward: Law, later: Law) -> Law: ...

    @abstractmethod
    def log_density(self, forecast: Link) -> Formula: ...

    @abstractmethod
    def summarise(self, smoothed: bool) -> None: ...

    def given(self, law: Law) -> tuple[Formula, ...]:
        """The observations that a belief has taken in."""
        step = self.step
        seen = [step.names[sample.distribution.variates[0]] for sample in step.observed]
        used = [name for name in seen if name.text in law.claim.history and name != law.claim.variate]
        return (step.present,) if used == seen else (step.past, *used)

    def head(self, law: Law) -> Formula:
        return self.step.p(law.claim.variate, given=self.given(law))

    def display(self, *heads: Formula) -> None:
        self.page.given(*(t.equal(head, self.page.context.definitions[head]) for head in heads))

    def evidence(self, forecasts: Sequence[Law]) -> Fact[Answer]:
        page, step = self.page, self.step
        page.section("evidence", sentence("kalman.evidence_heading"))
        terms = {t.call("log", self.head(law)): self.log_density(law.claim) for law in forecasts}
        answer = chain_rule(page.context, step.problem, forecasts, t.add(*terms.values()))
        page.say("kalman.chain_rule")
        page.define(t.call("log", step.p(step.all)), step.hidden.fold("sum", t.add(*terms)))
        for pair in terms.items():
            page.say("kalman.term", normal=bool(forecasts[0].claim.moments))
            page.show(t.equal(*pair))
        return answer
