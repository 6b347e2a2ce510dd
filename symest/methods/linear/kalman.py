"""The Kalman filter: a normal prediction, then the normal posterior, which Woodbury's identity brings to gain form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR, Expression, added
from ...algebra.matrices.lemmas import linear, woodbury
from ...algebra.matrices.operations import bracket, held, inverse, replace_product, substitute
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, equal
from ...kernel.facts import Undecided
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch
from .gaussian import HALF, NORMAL, Gaussian, effects, normal, symmetric
from .identities import identities_used
from .recursion import Recursion, run
from .square import Affine, Square, average_out, completed
from .workings import DEFINITE, Workings, matching


@dataclass(frozen=True)
class Belief:
    """The state is normal with these moments, given these observations."""

    mean: Name
    covariance: Name
    given: tuple[Formula, ...]

    def moments(self, workings: Workings) -> tuple[Expression, Expression]:
        return workings.factor(self.mean), workings.factor(self.covariance)


@dataclass(frozen=True)
class Step:
    """One time step. `members` gives each name such as y_t the member of a sequence that it stands for."""

    workings: Workings
    index: Name
    state: Name
    earlier: Name
    members: Mapping[Name, Formula]
    letters: tuple[Name, Name]

    def label(self, letter: str, *others: str, time: str) -> list[str]:
        return [Name(text).labelled(time.replace("t", self.index.text)).text for text in (letter, *others)]

    def moments(self, time: str) -> list[str]:
        return [self.label(letter.text, time=time)[0] for letter in self.letters]

    def link(self, sample: Sample, unknown: Name) -> Affine:
        """Brackets keep the design and the covariance whole, whatever they are made of, for Woodbury's identity."""
        names = {member: name for name, member in self.members.items()}
        variate, mean, covariance = (
            t.substitute(f, names) for f in (*sample.distribution.variates, *sample.distribution.standard.values())
        )
        symbol = self.workings.symbol(unknown)
        forms, offset = effects(self.workings.read(mean), [symbol])
        spread = symmetric(self.workings, covariance)
        hidden = {name.text for name, member in self.members.items() if _is_state(member, self.members[self.state])}
        if hidden & (offset.names | spread.names) or not forms:
            raise NoMatch
        return Affine(variate, bracket(forms[0].left), offset, bracket(spread, "noise"))


def _is_state(member: Formula, state: Formula) -> bool:
    return isinstance(member, t.Index) and isinstance(state, t.Index) and member.base == state.base


def kalman_filter(page: Page, problem: Problem) -> None:
    workings = Workings(page)
    hidden, observed = [s for s in problem.samples if s.latent], [s for s in problem.samples if not s.latent]
    origin = hidden[0].start if len(hidden) == 1 else None
    families = {sample.distribution.family for sample in problem.samples}
    if origin is None or origin.family not in (*NORMAL, "Point") or not families <= set(NORMAL):
        raise Undecided(sentence("kalman.not_linear"))
    step = _one_step(workings, problem, hidden[0])
    with matching("kalman.not_linear"):
        transition = step.link(hidden[0], step.earlier)
        links = [step.link(sample, step.state) for sample in observed]
    start = (origin.table[0][0], t.number(0)) if origin.family == "Point" else tuple(origin.standard.values())
    past, present = (Name(step.label("cal:D", time=time)[0]) for time in ("t-1", "t"))
    before = _suppose(step, past, [link.variate for link in links], start)
    belief, terms = _predict(step, transition, before), []
    for count, link in enumerate(links, 1):
        last = count == len(links)
        given = (present,) if last else (*belief.given, link.variate)
        prior, time = belief, "t" if last else f"t,{count}"
        belief, square = _update(step, link, prior, time, given)
        terms.append(_innovation(step, link, prior, _gain_form(step, link, prior, belief, square, time)))
    increment = _log_evidence(step, hidden[0], terms)
    _report(step, before, belief, start)
    identities_used(workings)
    if problem.has_data:
        inputs = {name: member for name, member in step.members.items() if name not in (step.state, step.earlier)}
        moments = dict(zip((before.mean, before.covariance), start))
        run(
            workings,
            problem,
            Recursion(step.index, hidden[0].size, inputs, moments, belief.mean, belief.covariance, increment),
        )


def _one_step(workings: Workings, problem: Problem, hidden: Sample) -> Step:
    """Within one step, each member of a sequence is a name of its own."""
    page, index = workings.page, hidden.index
    parts = [part for s in problem.samples for part in (*s.distribution.variates, *s.distribution.standard.values())]
    found = [node for part in parts for node in part.walk() if isinstance(node, t.Index)]
    times: dict[tuple[Formula, ...], str] = {(index,): index.text, (index - 1,): f"{index.text}-1"}
    members = {}
    for member in dict.fromkeys([hidden.names[0][index], hidden.names[0][index - 1], *found]):
        if index.text in t.free_names(member):
            if member.indices not in times or not isinstance(member.base, Name):
                raise Undecided(sentence("kalman.not_linear"))
            name = member.base.labelled(times[member.indices])
            page.declare(replace(page.context.variables[member.base.text], name=name, length=()))
            members[name] = member
    state, earlier, *_ = members
    letters = page.fresh("m", "mu", "nu"), page.fresh("P", "Sigma" if state.bold else "V", "C")
    return Step(workings, index, state, earlier, members, letters)


def _suppose(step: Step, past: Name, variates: Sequence[Formula], start: Sequence[Formula]) -> Belief:
    workings, page = step.workings, step.workings.page
    rows, columns = workings.symbol(step.state).shape
    mean, covariance = step.moments("t-1")
    belief = Belief(
        workings.free((rows, columns), mean), workings.free((rows, rows), covariance, structure=DEFINITE), (past,)
    )
    page.section("prior", sentence("kalman.recursion_heading"))
    page.say("kalman.suppose", past=past, time=step.index - 1, state=step.earlier, scalar=not step.state.bold)
    page.define(
        step.workings.density(step.earlier, given=belief.given),
        normal(workings, step.earlier, *belief.moments(workings)),
    )
    page.say("kalman.start", index=step.index, start=_initial(step, start), point=start[1] == t.number(0))
    return belief


def _initial(step: Step, start: Sequence[Formula]) -> tuple[Formula, ...]:
    return tuple(
        equal(Name(text, step.state.bold), value)
        for text, value in zip(step.moments("0"), start)
        if Name(text) != value
    )


def _predict(step: Step, transition: Affine, before: Belief) -> Belief:
    workings, page = step.workings, step.workings.page
    page.section("prediction", sentence("kalman.prediction_heading"))
    prior = before.moments(workings)
    moments = (transition.mean(prior[0]), transition.spread(prior[1]))
    mean, covariance = (workings.name(moment, text) for moment, text in zip(moments, step.moments("t|t-1")))
    page.say("kalman.moments", state=step.state, earlier=step.earlier, scalar=not step.state.bold)
    workings.display(mean, covariance)
    page.say("kalman.predict", earlier=step.earlier)
    belief = Belief(mean, covariance, before.given)
    head = step.workings.density(step.state, given=before.given)
    average_out(workings, head, transition, step.earlier, prior, belief.moments(workings))
    return belief


def _update(step: Step, link: Affine, prior: Belief, time: str, given: tuple[Formula, ...]) -> tuple[Belief, Square]:
    """The normal posterior, as for any normal prior and linear observation."""
    workings, page, state = step.workings, step.workings.page, step.state
    mean, covariance = prior.moments(workings)
    page.section("posterior", sentence("kalman.update_heading", y=link.variate))
    likelihood = normal(workings, link.variate, link.mean(workings.factor(state)), link.covariance)
    joint, head = likelihood * normal(workings, state, mean, covariance), page.fresh("J", "G", "Phi")(state)
    gaussians = _factors(step, link, prior)
    page.say("kalman.bayes", y=link.variate, state=state, exponent=head, again=len(prior.given) > 1)
    page.define(head, write(added(one.quadratic for one in gaussians)))
    page.checked(t.chain(joint, "propto", t.call("exp", -head / 2)), [state])
    count = len(workings.quantities)
    square = completed(workings, head, gaussians, step.moments(time)[0], step.label("", time=time)[0][1:])
    belief = Belief(
        square.mean, workings.name(inverse(workings.factor(square.precision)), step.moments(time)[1]), given
    )
    del workings.quantities[count:]  # the recursion is run in gain form
    page.say("kalman.posterior", covariance=workings.definition(belief.covariance), scalar=not state.bold)
    page.let(workings.density(state, given=given), joint / t.Integral(joint, state))
    page.show(equal(workings.density(state, given=given), normal(workings, state, *belief.moments(workings))))
    return belief, square


def _factors(step: Step, link: Affine, prior: Belief) -> list[Gaussian]:
    (mean, covariance), z = prior.moments(step.workings), step.workings.factor(step.state)
    error = held(step.workings.read(link.variate) - link.offset) - link.design * z
    return [Gaussian(z - mean, covariance), Gaussian(error, link.covariance)]


def _gain_form(step: Step, link: Affine, prior: Belief, belief: Belief, square: Square, time: str) -> Name:
    """Defines the new moments anew, by the gain. Returns the name of the matrix that the gain inverts."""
    workings, page, scalar = step.workings, step.workings.page, not step.state.bold
    page.section("gain", sentence("kalman.gain_heading"))
    assert square.form is not None
    lemma = woodbury(square.form.left)
    inner = workings.name(lemma.inner, *step.label("S", "U", time=time))
    inner_inverse, spread = inverse(workings.factor(inner)), workings.factor(belief.covariance)
    workings.use(*["woodbury", "push_through"] * (not scalar))
    page.say("kalman.woodbury", precision=square.precision, inner=workings.definition(inner), scalar=scalar)
    page.show(equal(belief.covariance, write(lemma.inverse(inner_inverse))))

    first, second = lemma.pushed_through(inner_inverse), spread * lemma.u * inverse(lemma.c)
    gain = workings.name(first, *step.label("K", "G", time=time))
    page.say("kalman.gain", scalar=scalar)
    page.define(gain, write(first), write(second))

    mean, exponent = workings.factor(prior.mean), added(one.quadratic for one in _factors(step, link, prior))
    moved = mean + spread * substitute(gradient(exponent, workings.symbol(step.state)) * -HALF, {step.state: mean})
    by_gain = write(replace_product(moved, second, workings.factor(gain)))
    page.say("kalman.mean", prior=prior.mean, precision=square.precision, information=square.information)
    page.show(equal(belief.mean, write(moved), by_gain))

    shrunk = replace_product(lemma.inverse(inner_inverse), first, workings.factor(gain))
    form = linear(shrunk, workings.symbol(prior.covariance))
    shortened = t.Group(write(form.left)) * prior.covariance if scalar else write(form.term)
    page.say("kalman.covariance", scalar=scalar)
    page.show(equal(belief.covariance, shortened))
    page.let(belief.mean, by_gain)
    page.let(belief.covariance, shortened)
    workings.quantities += [belief.mean, belief.covariance]
    return inner


def _innovation(step: Step, link: Affine, prior: Belief, inner: Name) -> t.Relation:
    """The log-density of the observation, given those before it."""
    workings, moments = step.workings, prior.moments(step.workings)
    head, forecast = workings.density(link.variate, given=prior.given), link.mean(moments[0])
    workings.page.say("kalman.innovation", y=link.variate, inner=inner, scalar=link.covariance.shape == SCALAR)
    average_out(workings, head, link, step.state, moments, (forecast, workings.factor(inner)))
    error = Gaussian(workings.read(link.variate) - forecast, workings.factor(inner))
    return equal(t.call("log", head), write(error.log_density()))


def _log_evidence(step: Step, hidden: Sample, terms: Sequence[t.Relation]) -> Formula:
    """Returns what one step adds to the log-evidence."""
    page = step.workings.page
    page.section("evidence", sentence("kalman.evidence_heading"))
    whole = t.call("log", step.workings.density(Name("cal:D").labelled(hidden.size.text)))
    page.say("kalman.chain_rule")
    page.given(
        equal(whole, t.Fold("sum", t.add(*(term.sides[0] for term in terms)), step.index, t.number(1), hidden.size))
    )
    for term in terms:
        page.say("kalman.term")
        page.show(term)
    increment = t.add(*(term.sides[1] for term in terms))
    page.results["log_evidence"] = Result("closed", t.Fold("sum", increment, step.index, t.number(1), hidden.size))
    return increment


def _report(step: Step, before: Belief, belief: Belief, start: Sequence[Formula]) -> None:
    workings, page = step.workings, step.workings.page
    page.section("result", sentence("page.result"))
    names = workings.quantities
    page.say("kalman.result", index=step.index, start=_initial(step, start))
    workings.display(*names[:2])
    for first in range(2, len(names), 4):
        page.say("kalman.result_gain")
        workings.display(*names[first : first + 2])
        page.say("kalman.result_update")
        workings.display(*names[first + 2 : first + 4])
    page.say(
        "kalman.map_mmse", mean=belief.mean, state=step.state, covariance=belief.covariance, scalar=not step.state.bold
    )
    page.paragraph()
    for key, name in (("filter.mean", belief.mean), ("filter.variance", belief.covariance)):
        page.results[key] = Result("closed", page.context.definitions[name])
