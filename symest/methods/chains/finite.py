"""The chain told where it has finitely many states: the forward and backward recursions of a hidden Markov model."""

from __future__ import annotations

from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable
from ...formula.tree import Formula, Name, equal
from ...kernel.chains import Link, restated_link, supposed
from ...kernel.facts import Undecided
from ...kernel.recursions import looked_up, table_of
from ...model.arithmetic import count
from .step import Law, Telling, TimeStep


class FiniteChain(Telling):
    def __init__(self, step: TimeStep) -> None:
        super().__init__(step)
        if not step.start.density or step.range.values:
            raise Undecided(sentence("kalman.not_linear"))
        self.alpha, self.gamma = self.page.fresh("alpha", "a", "u"), self.page.fresh("gamma", "g", "w")
        self.start = (t.substitute(step.start.density, {step.start.variates[0]: step.other}),)

    def supposed(self) -> Law:
        page, step = self.page, self.step
        self.before = (head := self._free(step.at(self.alpha, "t-1")),)
        page.section("prior", sentence("kalman.recursion_heading"))
        page.say(
            "markov.suppose", past=step.past, time=step.time - 1, belief=head, event=equal(step.earlier, step.other)
        )
        page.say("markov.start", index=step.time, start=self._initial())
        return supposed(page.context, step.earlier, "past", t.substitute(head, {step.other: step.earlier}))

    def predicted(self, found: Law, transition: Law, before: Law) -> Law:
        page, step = self.page, self.step
        page.section("prediction", sentence("kalman.prediction_heading"))
        page.say("markov.predict", earlier=step.earlier)
        return self._named(found, step.at(self.alpha, "t|t-1"), self.given(found), self.forward)

    def updated(self, found: Law, forecast: Law, emission: Law, prior: Law, last: bool) -> tuple[Law, Law]:
        page, step, y = self.page, self.step, emission.claim.variate
        time = "t" if last else f"t,{len(self.given(prior))}"
        page.section("posterior", sentence("kalman.update_heading", y=y))
        mass = step.at(page.fresh("c", "b", "r"), time)
        page.say("markov.forecast", y=y, state=step.state)
        page.state(forecast, mass, self.head(forecast))
        self.forward.append(mass)
        assert emission.claim.density and prior.claim.density
        posterior = restated_link(page.context, found, prior.claim.density / mass * emission.claim.density)
        page.say("markov.update", y=y)
        belief = self._named(posterior, step.at(self.alpha, time), self.given(found), self.forward)
        return belief, restated_link(page.context, forecast, mass)

    def turned(self, found: Law, transition: Law, before: Law, predicted: Law) -> Law:
        page, step = self.page, self.step
        page.section("backward", sentence("kalman.backward_heading"))
        assert before.claim.density and transition.claim.density and predicted.claim.density
        share = before.claim.density * transition.claim.density / predicted.claim.density
        backward = restated_link(page.context, found, share)
        page.say("kalman.markov", earlier=step.earlier, state=step.state, past=step.past, all=step.all)
        page.say("markov.turn")
        page.state(backward, step.p(step.earlier, given=[step.state, step.all]))
        return backward

    def supposed_later(self) -> Law:
        step = self.step
        self.later = (head := self._free(step.at(self.gamma, "t")),)
        return supposed(self.page.context, step.state, "future", t.substitute(head, {step.other: step.state}))

    def smoothed(self, found: Law, backward: Law, later: Law) -> Law:
        page, step = self.page, self.step
        page.section("smoother", sentence("kalman.smoother_heading"))
        event, last = equal(step.state, step.other), equal(step.time, step.hidden.size)
        page.say("markov.average_back", belief=self.later[0], event=event, last=last, state=step.state)
        return self._named(found, step.at(self.gamma, "t-1"), (step.all,), self.backward, step.index)

    def log_density(self, forecast: Link) -> Formula:
        assert forecast.density
        return t.call("log", forecast.density)

    def summarise(self, smoothed: bool) -> None:
        page, step = self.page, self.step
        page.section("result", sentence("page.result"))
        page.say("kalman.result", index=step.time, start=self._initial())
        self.display(self.forward[0])
        for first in range(1, len(self.forward), 2):
            page.say("kalman.result_update")
            self.display(*self.forward[first : first + 2])
        if smoothed:
            page.say("kalman.result_back", index=step.time, size=step.hidden.size)
            self.display(*self.backward)
        page.say("markov.lesson")
        page.paragraph()

    def _initial(self) -> tuple[Formula, ...]:
        return (equal(self.step.at(self.alpha, "0")(self.step.other), *self.start),)

    def _free(self, letter: Name) -> t.Apply:
        """Any probabilities of the states."""
        head, states = letter(self.step.other), self.step.range
        assert states.low and states.high
        self.page.declare(
            Variable(table_of(head), POSITIVE, shape=(count(states.low, states.high),), structure="simplex")
        )
        self.page.let(head, looked_up(head, states.low))
        return head

    def _named(
        self, law: Law, letter: Name, given: tuple[Formula, ...], recursion: list[Formula], state: Name | None = None
    ) -> Law:
        variate, state = law.claim.variate, state or self.step.other
        probability = Name("P")(equal(variate, state), given=given)
        self.page.state(law, letter(state), probability, at={variate: state})
        recursion.append(letter(state))
        return restated_link(self.page.context, law, letter(variate))
