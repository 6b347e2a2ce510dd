"""The Kalman filter: a normal prediction, then the normal posterior, which Woodbury's identity brings to gain form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR, Expression, NoMatch, added
from ...algebra.matrices.lemmas import linear, woodbury
from ...algebra.matrices.operations import bracket, held, inverse, replace_product, substitute
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.evaluate import Evaluator
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name, equal
from ...formula.values import Undefined, Unevaluable, Value
from ...model.problem import Problem, Sample
from ..page import Page, Undecided
from .data import is_small, reported, rounded_off
from .gaussian import HALF, NORMAL, Gaussian, effects, normal
from .identities import identities_used
from .square import Affine, average_out, completed
from .workings import DEFINITE, Workings, matching

MAX_ROWS = 10  # of the table of a run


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
        spread = self.workings.read(covariance)
        hidden = {name.text for name, member in self.members.items() if _is_state(member, self.members[self.state])}
        if hidden & (offset.names | spread.names) or not forms:
            raise NoMatch
        return Affine(variate, bracket(forms[0].left), offset, bracket(spread))


def _is_state(member: Formula, state: Formula) -> bool:
    return isinstance(member, t.Index) and isinstance(state, t.Index) and member.base == state.base


def kalman_filter(page: Page, problem: Problem) -> None:
    workings = Workings(page)
    hidden, observed = [s for s in problem.samples if s.latent], [s for s in problem.samples if not s.latent]
    families = [part.family for s in problem.samples for part in (s.distribution, s.start) if part]
    if len(hidden) != 1 or hidden[0].start is None or not set(families) <= set(NORMAL):
        raise Undecided(sentence("kalman.not_linear"))
    step = _one_step(workings, problem, hidden[0])
    with matching("kalman.not_linear"):
        transition = step.link(hidden[0], step.earlier)
        links = [step.link(sample, step.state) for sample in observed]
    start = tuple(hidden[0].start.standard.values())
    past, present = (Name(step.label("cal:D", time=time)[0]) for time in ("t-1", "t"))
    before = _suppose(step, past, [link.variate for link in links], start)
    belief, terms = _predict(step, transition, before), []
    for count, link in enumerate(links, 1):
        last = count == len(links)
        given = (present,) if last else (*belief.given, link.variate)
        belief, term = _update(step, link, belief, "t" if last else f"t,{count}", given)
        terms.append(term)
    increment = _log_evidence(step, hidden[0], terms)
    _report(step, before, belief, start)
    identities_used(workings)
    if problem.has_data:
        _run(step, problem, hidden[0].size, dict(zip((before.mean, before.covariance), start)), belief, increment)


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
    page.say("kalman.start", index=step.index, start=_initial(step, start))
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


def _update(step: Step, link: Affine, prior: Belief, time: str, given: tuple[Formula, ...]) -> tuple[Belief, Formula]:
    """Also returns the log-density of the observation, given those before it."""
    workings, page, state = step.workings, step.workings.page, step.state
    mean, covariance = prior.moments(workings)
    z, y = workings.factor(state), workings.read(link.variate)
    gaussians = [Gaussian(z - mean, covariance), Gaussian(held(y - link.offset) - link.design * z, link.covariance)]
    exponent = added(one.quadratic for one in gaussians)
    page.section("posterior", sentence("kalman.update_heading", y=link.variate))
    joint = normal(workings, link.variate, link.mean(z), link.covariance) * normal(workings, state, mean, covariance)
    head = Name(page.fresh("J", "G", "Phi").text)(state)
    page.say("kalman.bayes", y=link.variate, state=state, exponent=head)
    page.define(head, write(exponent))
    page.checked(t.chain(joint, "propto", t.call("exp", -head / 2)), [state])
    count = len(workings.quantities)
    square = completed(workings, head, gaussians, step.moments(time)[0], step.label("", time=time)[0][1:])
    del workings.quantities[count:]
    centre, spread = square.mean, workings.name(inverse(workings.factor(square.precision)), step.moments(time)[1])
    workings.quantities.remove(spread)
    belief = Belief(centre, spread, given)
    page.say("kalman.posterior", covariance=workings.definition(spread), scalar=not state.bold)
    page.let(step.workings.density(state, given=given), joint / t.Integral(joint, state))
    page.show(equal(step.workings.density(state, given=given), normal(workings, state, *belief.moments(workings))))

    page.section("gain", sentence("kalman.gain_heading"))
    assert square.form is not None
    lemma = woodbury(square.form.left)
    inner = workings.name(lemma.inner, *step.label("S", "U", time=time))
    inner_inverse = inverse(workings.factor(inner))
    workings.use(*["woodbury", "push_through"] * state.bold)
    page.say("kalman.woodbury", precision=square.precision, inner=workings.definition(inner), scalar=not state.bold)
    page.show(equal(spread, write(lemma.inverse(inner_inverse))))
    gain = workings.name(lemma.pushed_through(inner_inverse), *step.label("K", "G", time=time))
    weight = workings.factor(spread) * lemma.u * inverse(lemma.c)
    page.say("kalman.gain", scalar=not state.bold)
    page.define(gain, write(lemma.pushed_through(inner_inverse)), write(weight))
    pull = substitute(gradient(exponent, workings.symbol(state)) * -HALF, {state: mean})
    moved = mean + workings.factor(spread) * pull
    by_gain = replace_product(moved, weight, workings.factor(gain))
    page.say("kalman.mean", prior=prior.mean, precision=square.precision, information=square.information)
    page.show(equal(centre, write(moved), write(by_gain)))
    shrunk = replace_product(lemma.inverse(inner_inverse), lemma.pushed_through(inner_inverse), workings.factor(gain))
    shrunk = linear(shrunk, workings.symbol(prior.covariance)).term
    page.say("kalman.covariance", scalar=not state.bold)
    page.show(equal(spread, write(shrunk)))
    page.let(centre, write(by_gain))
    page.let(spread, write(shrunk))
    workings.quantities += [centre, spread]

    page.say("kalman.innovation", y=link.variate, inner=inner, scalar=link.covariance.shape == SCALAR)
    forecast = link.mean(mean)
    average_out(
        workings,
        step.workings.density(link.variate, given=prior.given),
        link,
        state,
        (mean, covariance),
        (forecast, workings.factor(inner)),
    )
    one = Gaussian(y - forecast, workings.factor(inner))
    return belief, equal(
        t.call("log", step.workings.density(link.variate, given=prior.given)), write(one.log_density())
    )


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


def _run(
    step: Step, problem: Problem, size: Name, start: Mapping[Name, Formula], belief: Belief, increment: Formula
) -> None:
    """Evaluates the definitions on the page once for each time, each from the values that the last one left."""
    page = step.workings.page
    context = page.context.fix(problem.values)
    evaluator, rows = Evaluator(context), step.workings.symbol(step.state).shape[0]
    inputs = {name.text: member for name, member in step.members.items() if name not in (step.state, step.earlier)}
    history, evidence = [], Fraction(0)
    try:
        moments = [evaluator.value(formula, {}) for formula in start.values()]
        if start[next(iter(start))] == t.ZERO_ARRAY and step.state.bold:
            moments[0] = v.Matrix.vector([Fraction(0)] * v.integer(evaluator.value(rows, {})))
        for time in range(1, v.integer(evaluator.value(size, {})) + 1):
            at: dict[str, Value] = {step.index.text: Fraction(time)}
            at |= {text: evaluator.value(member, at) for text, member in inputs.items()}
            at |= {name.text: value for name, value in zip(start, moments)}
            for name in step.workings.quantities:
                at[name.text] = evaluator.value(context.definitions[name], at)
            moments = [rounded_off(at[name.text]) for name in (belief.mean, belief.covariance)]
            evidence = v.plus(evidence, evaluator.value(increment, at))
            history.append(moments)
    except Unevaluable:
        return  # a known name has no value, so the result stays a formula
    except Undefined:
        raise Undecided(sentence("kalman.undefined")) from None
    for key, name, values in zip(("filter.mean", "filter.variance"), (belief.mean, belief.covariance), zip(*history)):
        shape = step.workings.symbol(name).shape
        page.results[key] = replace(page.results[key], value=[reported(value, shape) for value in values])
    page.results["log_evidence"] = replace(page.results["log_evidence"], value=v.plain(evidence))
    page.section("result", sentence("page.result"))
    _tabulate(page, step.index, belief, history)
    page.say("kalman.evidence_value", value=rounded(evidence, 6))


def _tabulate(page: Page, index: Name, belief: Belief, history: Sequence[Sequence[Value]]) -> None:
    """A matrix would make a row too tall, so the table has the means, and the variances on the diagonal."""
    times = range(1, len(history) + 1)
    shown = times if len(times) <= MAX_ROWS else [*times[: MAX_ROWS // 2], *times[-MAX_ROWS // 2 :]]

    def cell(value: Value) -> Formula:
        if v.is_scalar(value):
            return rounded(value)
        entries = value.entries if value.shape[1] == 1 else [row[k] for k, row in enumerate(value.rows)]
        return rounded(entries)

    if not is_small(history[0][1]):
        return
    vector = belief.mean.bold
    page.say(
        "kalman.table",
        vector=vector,
        covariance=belief.covariance,
        count=len(history),
        abridged=len(shown) < len(times),
    )
    header = (index, belief.mean, t.call("diag", belief.covariance) if vector else belief.covariance)
    page.table(header, [(time, *map(cell, history[time - 1])) for time in shown])
