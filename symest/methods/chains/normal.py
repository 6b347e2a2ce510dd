"""The chain told where all is normal: the Kalman filter, and the smoother of Rauch, Tung and Striebel."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from ...algebra.matrices.expression import SCALAR, Expression, identity, symbol
from ...algebra.matrices.operations import held, inverse
from ...algebra.matrices.reading import read, shape_of
from ...algebra.matrices.writing import write
from ...calculus.links import design, moments_of
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Variable
from ...formula.tree import Formula, Name, equal
from ...kernel.chains import BY_MOMENTS, Link, Moments, normal_density, restated_link, supposed
from ...kernel.facts import Undecided
from .step import Law, Telling, TimeStep

DEFINITE = "positive definite"
HALF = Fraction(1, 2)


class NormalChain(Telling):
    def __init__(self, step: TimeStep) -> None:
        super().__init__(step)
        self.scalar = not step.state.bold
        self.letters = self.page.fresh("m", "mu", "nu"), self.page.fresh("P", "V" if self.scalar else "Sigma", "C")
        self.start = self._start()

    def _start(self) -> Moments:
        step, law = self.step, self.step.start
        if law.family in (*BY_MOMENTS, "Point"):
            mean, covariance, *_ = *law.standard.values(), t.number(0)
            return mean, covariance
        if not law.density or law.discrete or law.support[0].formulas:
            raise Undecided(sentence("kalman.not_linear"))
        density = t.substitute(law.density, {law.variates[0]: step.earlier})
        moments = moments_of(density, step.earlier, self.page.context)
        self.page.checked(equal(density, normal_density(step.earlier, moments, self.page.context)))
        return moments

    def supposed(self) -> Law:
        page, step = self.page, self.step
        self.before = moments = self._free("t-1")
        page.section("prior", sentence("kalman.recursion_heading"))
        page.say("kalman.suppose", past=step.past, time=step.time - 1, state=step.earlier, scalar=self.scalar)
        belief = supposed(page.context, step.earlier, "past", moments)
        page.define(self.head(belief), self._normal(belief.claim))
        page.say("kalman.start", index=step.time, start=self._initial(), point=self.start[1] == t.number(0))
        return belief

    def predicted(self, found: Law, transition: Law, before: Law) -> Law:
        page, step = self.page, self.step
        page.section("prediction", sentence("kalman.prediction_heading"))
        moments = self._named(self._image(transition.claim, before.claim), "t|t-1")
        self.forward += moments
        page.say("kalman.moments", state=step.state, earlier=step.earlier, scalar=self.scalar)
        self.display(*moments)
        page.say("kalman.predict", earlier=step.earlier)
        return self._averaged(found, moments, transition, before)

    def updated(self, found: Law, forecast: Law, emission: Law, prior: Law, last: bool) -> tuple[Law, Law]:
        """By completing the square, and then in gain form, which holds for singular covariances too."""
        page, step, link = self.page, self.step, emission.claim
        time = "t" if last else f"t,{len(self.given(prior))}"
        (m, P), H, y = self._read(prior.claim), held(design(link, page.context)), self._factor(link.variate)
        expected, spread = self._image(link, prior.claim)
        S = self._define(spread, step.at(page.fresh("S", "U"), time))
        K = self._define(P * H.T * inverse(self._factor(S)), step.at(page.fresh("K", "G"), time))
        gain, error = self._factor(K), held(y - expected)
        shrunk = held(identity(P.shape[0]) - gain * H) * P
        moments = self._named((m + gain * error, shrunk), time)
        self.forward += [S, K, *moments]
        belief = restated_link(page.context, found, moments)
        page.section("posterior", sentence("kalman.update_heading", y=link.variate))
        if self._read(link)[1].terms:
            self._by_the_square(belief, link, prior, S, K, time)
        else:
            page.say("kalman.regression", y=link.variate, state=step.state, inner=self._definition(S))
            self.display(K, *moments)
        page.say("kalman.innovation", y=link.variate, inner=S, scalar=y.shape == SCALAR)
        return belief, self._averaged(forecast, (write(expected), S), emission, prior)

    def _by_the_square(self, belief: Law, link: Link, prior: Law, S: Name, K: Name, time: str) -> None:
        page, step, scalar = self.page, self.step, self.scalar
        assert belief.claim.moments and prior.claim.moments and link.moments
        mean, covariance = belief.claim.moments
        z, H, gain = self._factor(step.state), held(design(link, page.context)), self._factor(K)
        centre, noise = self._read(link)
        (m, P), R, y = self._read(prior.claim), inverse(noise), self._factor(link.variate)
        offset = read(link.moments[0], page.context).split([step.state.text])[1]
        deviation, error, level = held(z - m), held(y - centre), held(y - offset)
        J, first = page.fresh("J", "G", "Phi")(step.state), page.context.definitions[K]
        with page.scope():
            self._declare(prior.claim.moments[1], P, DEFINITE)  # the square needs a density
            page.say("kalman.bayes", y=link.variate, state=step.state, exponent=J, again=len(self.given(prior)) > 1)
            page.define(J, write(deviation.T * inverse(P) * deviation + error.T * R * error))
            joint = self._normal(link) * self._normal(prior.claim)
            page.checked(t.chain(joint, "propto", t.call("exp", -J / 2)), [step.state])
            precision = self._define(inverse(P) + H.T * R * H, step.at(page.fresh("Lambda", "Omega"), time))
            pull = self._define(inverse(P) * m + H.T * R * level, step.at(page.fresh("h", "g"), time))
            page.say("linear.coefficients", unknown=step.state, precision=precision, information=pull, scalar=scalar)
            self.display(precision, pull)
            A, h, square = self._factor(precision), self._factor(pull), held(z - self._factor(mean))
            with page.routine():
                page.say("linear.multiplied_out", unknown=step.state)
                quadratic = A * z * z - h * z * 2 if scalar else z.T * A * z - z.T * h * 2
                page.show(equal(J, write(quadratic) + t.CONST), varying=[step.state])
            page.say("linear.completed", centre=page.checked(equal(mean, write(inverse(A) * h))))
            page.show(equal(J, write(square.T * A * square) + t.CONST), varying=[step.state])
            page.say("kalman.posterior", covariance=page.checked(equal(covariance, write(inverse(A)))), scalar=scalar)
            page.let(self.head(belief), joint / t.Integral(joint, step.state))
            page.show(equal(self.head(belief), self._normal(belief.claim)))

            page.section("gain", sentence("kalman.gain_heading"))
            page.say("kalman.woodbury", precision=precision, inner=self._definition(S), scalar=scalar)
            page.show(equal(covariance, write(P - P * H.T * inverse(self._factor(S)) * H * P)))
            second = self._factor(covariance) * H.T * R
            page.say("kalman.gain", scalar=scalar)
            page.show(equal(K, first))
            with page.routine():
                page.say("kalman.second_form", scalar=scalar)
                page.show(equal(K, write(second)))
            surprise = held(y - self._image(link, prior.claim)[0])
            page.say("kalman.mean", prior=write(m), precision=precision, information=pull)
            page.show(equal(mean, write(m + second * surprise), write(m + gain * surprise)))
            page.say("kalman.covariance", scalar=scalar)
            page.show(self._definition(covariance))
        page.say("kalman.singular", prior=write(P), inner=S, scalar=scalar)
        page.paragraph()

    def turned(self, found: Law, transition: Law, before: Law, predicted: Law) -> Law:
        page, step = self.page, self.step
        page.section("backward", sentence("kalman.backward_heading"))
        (m, P), (ahead, spread) = self._read(before.claim), self._read(predicted.claim)
        G = self._define(
            P * held(design(transition.claim, page.context)).T * inverse(spread),
            step.at(page.fresh("G", "J", "L"), "t-1"),
        )
        gain = self._factor(G)
        moments = write(m + gain * held(self._factor(step.state) - ahead)), write(P - gain * spread * gain.T)
        backward = restated_link(page.context, found, moments)
        self.backward.append(G)
        page.say("kalman.markov", earlier=step.earlier, state=step.state, past=step.past, all=step.all)
        page.say("kalman.backward_gain", earlier=step.earlier, state=step.state, gain=self._definition(G))
        self._state(backward, step.p(step.earlier, given=[step.state, step.all]))
        return backward

    def supposed_later(self) -> Law:
        self.later = moments = self._free("t|N")
        return supposed(self.page.context, self.step.state, "future", moments)

    def smoothed(self, found: Law, backward: Law, later: Law) -> Law:
        page, step = self.page, self.step
        page.section("smoother", sentence("kalman.smoother_heading"))
        gain, (m, P), (mean, spread) = (
            self._factor(self.backward[0]),
            map(self._factor, self.before),
            self._read(later.claim),
        )
        ahead, forecast = map(self._factor, self.forward[:2])
        moments = self._named((m + gain * held(mean - ahead), P + gain * held(spread - forecast) * gain.T), "t-1|N")
        self.backward += moments
        page.say(
            "kalman.suppose_later",
            state=step.state,
            all=step.all,
            moments=self.later,
            last=equal(step.time, step.hidden.size),
        )
        page.say("kalman.average_back", earlier=step.earlier, state=step.state, scalar=self.scalar)
        self.display(*moments)
        smoothed = restated_link(page.context, found, moments)
        page.say("kalman.smoothed_law")
        self._state(smoothed, step.p(step.earlier, given=[step.all]))
        return smoothed

    def log_density(self, forecast: Link) -> Formula:
        assert forecast.moments
        mean, spread = (read(moment, self.page.context) for moment in forecast.moments)
        error, rows = held(self._factor(forecast.variate) - mean), spread.shape[0]
        size = write(spread) if spread.shape == SCALAR else t.call("det", write(spread))
        half = t.number(1) / 2
        return (
            -(rows / 2 * t.call("log", 2 * t.PI))
            - half * t.call("log", size)
            + write(error.T * inverse(spread) * error * -HALF)
        )

    def summarise(self, smoothed: bool) -> None:
        page, step, names = self.page, self.step, self.forward
        if not self.scalar:
            page.use("square", "woodbury", "push_through")
        page.section("result", sentence("page.result"))
        page.say("kalman.result", index=step.time, start=self._initial())
        self.display(*names[:2])
        for first in range(2, len(names), 4):
            page.say("kalman.result_gain")
            self.display(*names[first : first + 2])
            page.say("kalman.result_update")
            self.display(*names[first + 2 : first + 4])
        page.say("kalman.map_mmse", mean=names[-2], state=step.state, covariance=names[-1], scalar=self.scalar)
        page.paragraph()
        if smoothed:
            page.say("kalman.result_back", index=step.time, size=step.hidden.size)
            self.display(self.backward[0])
            page.say("kalman.result_smooth")
            self.display(*self.backward[1:])
            page.say("kalman.smoother_lesson", scalar=self.scalar)
            page.paragraph()

    def _initial(self) -> tuple[Formula, ...]:
        names = (Name(self.step.at(letter, "0").text, not self.scalar) for letter in self.letters)
        return tuple(equal(name, value) for name, value in zip(names, self.start) if name != value)

    def _image(self, link: Link, belief: Link) -> tuple[Expression, Expression]:
        noise, (m, P), H = self._read(link)[1], self._read(belief), held(design(link, self.page.context))
        assert link.moments
        return read(t.substitute(link.moments[0], {belief.variate: write(m)}), self.page.context), H * P * H.T + noise

    def _averaged(self, found: Law, moments: Moments, link: Law, belief: Law) -> Law:
        law = restated_link(self.page.context, found, moments)
        integral = t.Integral(self._normal(link.claim) * self._normal(belief.claim), belief.claim.variate)
        has_density = self._read(link.claim)[1].terms
        self._state(law, self.head(law), *[integral] * bool(has_density))
        return law

    def _state(self, law: Law, *heads: Formula) -> None:
        self._normal(law.claim)
        self.page.state(law, *heads)

    def _normal(self, law: Link) -> Formula:
        """`N(x | m, P)`, defined on the page as that density."""
        assert law.moments
        self.page.let(law.formula, normal_density(law.variate, law.moments, self.page.context))
        return law.formula

    def _read(self, law: Link) -> Sequence[Expression]:
        assert law.moments
        return [read(each, self.page.context) if law.parent else self._factor(each) for each in law.moments]

    def _factor(self, name: Formula) -> Expression:
        """As a factor of a word, so that its place is kept even if it is a number."""
        assert isinstance(name, Name)
        variable = self.page.context.variables[name.text]
        return symbol(variable.name, shape_of(variable), bool(variable.structure))

    def _declare(self, name: Formula, like: Expression, structure: str = "") -> Name:
        assert isinstance(name, Name)
        rows, columns = like.shape
        shape = () if like.shape == SCALAR else (rows,) if columns == t.number(1) else like.shape
        name = Name(name.text, bool(shape))
        range = POSITIVE if structure == DEFINITE and not shape else REALS
        self.page.declare(Variable(name, range, "statistic", shape, structure=structure * bool(shape)))
        return name

    def _define(self, body: Expression, name: Name) -> Name:
        name = self._declare(name, body, "symmetric" * body.is_symmetric)
        self.page.let(name, write(body))
        return name

    def _named(self, moments: Sequence[Expression], time: str) -> Moments:
        mean, covariance = (self.step.at(letter, time) for letter in self.letters)
        self.page.let(covariance := self._declare(covariance, moments[1], "symmetric"), write(moments[1]))
        return self._define(moments[0], mean), covariance

    def _free(self, time: str) -> Moments:
        z, (mean, covariance) = self._factor(self.step.state), (self.step.at(letter, time) for letter in self.letters)
        return self._declare(mean, z), self._declare(covariance, z * z.T, DEFINITE)

    def _definition(self, name: Formula) -> t.Relation:
        return equal(name, self.page.context.definitions[name])
