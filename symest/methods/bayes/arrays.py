"""Unknowns that are not single numbers: each is integrated out by its standard law, and summarised from that law."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy

from ...algebra.matrices.expression import ONE, SCALAR, Expression, identity, zero
from ...algebra.matrices.operations import held, inverse
from ...algebra.matrices.writing import write
from ...calculus.condition import entry_index, entry_of, index_over
from ...calculus.expect import moments, spread
from ...calculus.marginalise.arrays import StandardBlock, by_law
from ...calculus.marginalise.integration import DATA, InfiniteIntegral, Integration, Weight
from ...calculus.marginalise.quadratic import Square, complete, quadratic_in, unknown_part
from ...calculus.naming import written_law
from ...calculus.products import in_blocks
from ...calculus.values import MAX_SHOWN, interval_rows
from ...calculus.workings import Workings
from ...density import Law
from ...density.logarithm import logarithm
from ...density.squares import effects, squares_of
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula.context import integers
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...judge.claims import Comparison
from ...kernel import arrays as theorems
from ...kernel.answers import Answer, consequently_none
from ...kernel.arrays import Elliptical, Normal
from ...kernel.densities import span_of
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import is_free, log_of
from ...model.problem import Span
from ...narrate.collecting import collected
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .estimates import Posterior, estimator, expectation, percentages
from .mode import Modes, write_mode
from .predictive import open_predictive

Block = Square | StandardBlock


def integrate_arrays(workings: Workings, weight: Weight, log_head: Formula, label: str) -> list[Block]:
    """In turn, until only numbers are left. Raises `NoMatch` if one of them has no standard law."""
    page, blocks = workings.page, list[Block]()
    while arrays := [x for x in weight.claim.ranges if (v := page.context.variables[x.text]).shape or v.length]:
        try:
            blocks.append(complete(workings, weight, quadratic_in(workings, weight), log_head, label))
        except NoMatch:
            if not blocks:
                page.say("arrays.logarithms")
                _show_logarithm(page, weight, log_head)
            name = min(arrays, key=lambda x: bool(page.context.variables[x.text].structure))
            page.section("posterior", sentence("arrays.heading", name=name))
            page.say("arrays.as_function", name=name)
            blocks.append(by_law(workings, weight, name, label))
        weight = blocks[-1].after
        log_head = t.call("log", workings.density(DATA, *weight.claim.ranges))
        _write_law(workings, blocks[-1], log_head)
    return blocks


def names_of(block: Block) -> tuple[Name, ...]:
    return block.law.claim.names if isinstance(block, Square) else (block.law.claim.name,)


def _normal_head(law: Normal) -> Formula:
    return t.Apply(Name("cal:N"), (law.variate,), (law.centre, law.covariance))


def _student_head(law: Elliptical) -> Formula:
    return t.Apply(Name("rm:t"), (law.normal.variate,), (law.freedom or ONE, law.normal.centre, law.scale))


def _write_law(workings: Workings, block: Block, log_head: Formula) -> None:
    page, law, later = workings.page, block.law.claim, tuple(block.after.claim.ranges)
    given = [*(name for name in later if name.text in page.context.dependencies(law.formula)), DATA]
    if isinstance(law, Normal):
        page.section("posterior", sentence("arrays.heading", name=law.variate if later else None))
        page.say("arrays.normal", unknown=law.variate, given=tuple(given[:-1]))
        page.let(shown := _normal_head(law), law.formula)
        page.follow(block.law, t.equal(workings.density(law.variate, given=given), shown))
    else:
        page.say("density.each" if law.spans else "density.normalised", member=law.variate)
        page.follow(block.law, t.equal(workings.density(law.variate, given=given), law.formula))
    page.section(
        "marginal" if later else "evidence",
        sentence("arrays.integral_heading", names=names_of(block) if later else None),
    )
    page.say("arrays.integral", names=names_of(block), last=int(not later))
    _show_logarithm(page, block.after, log_head)


def _show_logarithm(page: Page, weight: Weight, head: Formula) -> None:
    tidied = collected(page, whole := log_of(weight.claim.formula))
    page.follow(weight, t.equal(head, tidied), judging=[Comparison(whole, "=", tidied)] * (tidied != whole))


@dataclass
class BlockPosterior:
    """What the blocks' laws give, once `mixing` is the law of a scale and `posterior` that of all the numbers."""

    work: Integration
    workings: Workings
    joint: Weight
    blocks: Sequence[Block]
    mixing: Law | None
    posterior: Posterior | None
    marginal: Fact[Elliptical] | None = None
    means: dict[Name, Fact[Answer]] = field(default_factory=dict)

    @property
    def square(self) -> Square | None:
        return next((block for block in self.blocks if isinstance(block, Square)), None)

    @property
    def simplices(self) -> list[Law]:
        return [x.law for x in self.blocks if isinstance(x, StandardBlock) and x.law.claim.law.family == "Dirichlet"]

    def _averaged(self, normal: Fact[Normal]) -> Fact[Elliptical] | None:
        """Over the scale, where that gives a standard law."""
        context, factor = self.work.page.context, normal.claim.factor
        laws = (self.mixing, *(block.law for block in self.blocks if isinstance(block, StandardBlock)))
        law = next((x for x in laws if x and x.claim.name.text in t.free_names(factor)), None)
        if factor == ONE:
            return theorems.averaged_over_scale(context, normal, None)
        x, family = (law.claim.name, law.claim.law.family) if law else (None, "")
        inverted = x is not None and factor in (1 / x, x**-1) and family in ("Gamma", "Wishart")
        is_whole = law and law.claim.law.support[0].interior().formulas in ((), (t.number(0),))
        if is_whole and (inverted or factor == x and family in ("InverseGamma", "InverseWishart")):
            return theorems.averaged_over_scale(context, normal, law)
        return None

    def _say_student(self, law: Fact[Elliptical], head: Formula) -> None:
        page, own = self.work.page, law.claim
        page.follow(law, t.equal(head, _student_head(own)))
        page.say(
            "scale.student",
            freedom=own.freedom,
            centre=own.normal.centre,
            width=own.scale,
            scalar=own.normal.size == ONE,
        )
        page.paragraph()

    def write_marginal(self) -> None:
        if not (square := self.square) or not (law := self._averaged(square.law)):
            return
        self.marginal, page, own = law, self.work.page, square.law.claim
        if law.claim.freedom:
            page.section("marginal", sentence("scale.marginal_heading", unknown=own.variate))
            page.say("arrays.mixture", unknown=own.variate, factor=own.factor)
            self._say_student(law, self.work.posterior(own.variate))

    def written_out(self, square: Square) -> Formula:
        """The centre, with the precision in full unless it is made of blocks."""
        centre = square.law.claim.centre
        return write(square.form.root) if square.form else self.work.general.definitions[centre]

    def write_mode(self) -> Modes:
        work, page, square = self.work, self.work.page, self.square
        if not square or square is not self.blocks[0]:
            return self._unbounded() or write_mode(work, self.joint, self.joint.claim.formula)
        own, rest = square.law.claim, dict[Name, Fact[Answer]]()
        page.section("map", sentence("map.heading"))
        page.say("arrays.mode", unknown=own.variate, others=tuple(square.top.claim.ranges))
        page.follow(square.law, t.equal(estimator(own.variate, "MAP"), own.centre, self.written_out(square)))
        with page.scope(work.general):
            remark_on_ridge(self.workings, square)
        if square.top.claim.ranges:
            page.say("arrays.profile")
            rest = dict(write_mode(work, square.top, square.top.claim.formula, own.centre))
        found = {
            name: theorems.normal_mode(
                work.general, square.law, name, self.written_out(square), work.data, *rest.values()
            )
            for name in own.names
        }
        for answer in found.values() if work.wants("map") else ():
            work.report(answer)
        return found | rest

    def _unbounded(self) -> Modes:
        work = self.work
        for law in self.simplices:
            with suppress(Undecided):
                answer = theorems.unbounded_on_simplex(work.general, law, work.data, *self._spans(law))
                work.page.section("map", sentence("map.heading"))
                work.rule_out(answer)
                keys = {name: f"map.{name.text}" for name in work.problem.parameters}
                found = {name: consequently_none(work.general, answer, key) for name, key in keys.items()}
                for each in found.values():
                    work.report(each)
                return found
        return {}

    def write_moments(self, order: int) -> None:
        for block in self.blocks:
            with self.work.page.attempt():
                found = self._of_normal(block, order) if isinstance(block, Square) else self._of_standard(block, order)
                for answer in list(found):
                    if reason := self.work.report(answer).reason:
                        self.work.page.say(reason.key, **reason.slots)

    def _of_normal(self, square: Square, order: int) -> Iterator[Fact[Answer]]:
        work, page, own = self.work, self.work.page, square.law.claim
        head = expectation(own.variate) if order == 1 else t.Moment("Cov", (own.variate,), (DATA,))
        if law := self.marginal:
            nu, formula = law.claim.freedom, self.written_out(square) if order == 1 else law.claim.scale
            if order == 2 and nu:
                (front, *unit) = formula.factors if isinstance(formula, t.Mul) else (formula,)
                formula = tidy(t.mul(page.scalars().simplified(nu / (nu - 2) * front), *unit))
            elif order == 2 and square.form:
                formula = write(inverse(square.form.left))
            answers = [theorems.elliptical_moment(work.general, law, x, order, formula, work.data) for x in own.names]
            key, conditions = (
                "arrays.mean" if order == 1 else "arrays.covariance",
                answers[0].conditions[len(law.conditions) :],
            )
            if answers[0].claim.result.formula:
                page.say(key, unknown=own.variate, student=int(bool(nu)), conditions=conditions)
        elif self.posterior:
            body = t.call("sqrt", own.factor) if order == 1 else own.factor
            page.say("arrays.iterated", unknown=own.variate, body=body, order=order)
            try:
                mean = self.posterior.average((expectation(body),), body)
            except InfiniteIntegral as error:
                raise Undecided(error.reason) from None
            answers = [theorems.iterated_moment(page.context, square.law, x, order, mean, work.data) for x in own.names]
            formula = own.centre if order == 1 else expectation(body) * own.unit
            page.say("arrays.hence")
        else:
            raise Undecided(sentence("arrays.dependent"))
        if answers[0].claim.result.formula:
            page.follow(
                answers[0],
                t.equal(*[estimator(own.variate, "MMSE")] * (order == 1), head, *[own.centre] * (order == 1), formula),
            )
        yield from answers

    def _spans(self, law: Law) -> tuple[Span, ...]:
        page, own = self.work.page, law.claim
        if own.law.family != "Dirichlet":
            return own.spans
        j = entry_index(page, own.name, *(span.index for span in own.spans))
        return *own.spans, span_of(j, page.context)

    def _of_standard(self, block: StandardBlock, order: int) -> Iterator[Fact[Answer]]:
        work, page, law = self.work, self.work.page, block.law
        name, family = law.claim.name, sentence(f"family.{law.claim.law.family}")
        with page.scope(work.general):
            if law.claim.law.family.endswith("Wishart"):
                size = page.context.variables[name.text].shape[0]
                i = index_over(page, integers(1, size))
                spans = [Span(k, ONE, size, size) for k in (i, index_over(page, integers(1, size), i))] * (order - 1)
                answer = theorems.wishart_moment(page.context, law, work.data, *spans)
                member: Formula = Name(name.text)[tuple(span.index for span in spans)] if spans else name
            else:
                first, *second = (mean for _, mean in zip(range(order), moments(page, law)))
                member, spans = first.claim.body, list(self._spans(law))
                if second:
                    formula = spread(first.claim.formula, second[0].claim.formula, page.context)
                    answer = theorems.member_variance(page.context, first, second[0], formula, *spans)
                else:
                    answer = theorems.member_mean(page.context, first, member, first.claim.formula, *spans)
            if answer.claim.result.formula:
                conditions = tuple(each for each in answer.conditions if each not in law.conditions)
                page.say("arrays.standard", member=member, family=family, order=order, conditions=conditions)
                head = expectation(member) if order == 1 else t.Moment("Var", (member,), (DATA,))
                page.follow(answer, t.equal(head, answer.claim.formula))
            if order == 1:
                self._remark_on_counts(law, answer)
            self.means.setdefault(name, answer)
            yield answer

    def _remark_on_counts(self, law: Law, mean: Fact[Answer]) -> None:
        """If a concentration is the prior's plus a count, the mean lies between the prior mean and the proportion."""
        page, problem = self.work.page, self.work.problem
        if law.claim.law.family != "Dirichlet" or law.claim.spans or len(problem.samples) > 1:
            return
        (span,), (alpha,), size = self._spans(law), law.claim.law.standard.values(), problem.samples[0].count
        parts = page.context.definitions.get(t.Index(alpha, (span.index,)), ONE).children()
        counts = [part for part in parts if getattr(page.context.definitions.get(part), "operator", "") == "sum"]
        if len(parts) == 2 and len(counts) == 1:
            (own,) = (part for part in parts if part not in counts)
            total = page.fresh("A", "B", "M")
            page.let(total, span.fold("sum", own))
            page.say("categorical.weighted", total=total)
            shares = size / (total + size) * (counts[0] / size) + total / (total + size) * (own / total)
            page.let(head := expectation(entry_of(page, law.claim)), mean.claim.formula)
            page.show(t.equal(head, shares), beside=[t.equal(total, span.fold("sum", own))])

    def write_intervals(self, opened: bool) -> None:
        work, page, rows = self.work, self.work.page, list[list[Phrase]]()
        for block in self.blocks:
            for name in names_of(block):
                with suppress(Undecided):
                    if isinstance(block, StandardBlock):
                        answer = theorems.member_intervals(
                            work.general, work.problem, block.law, work.data, *self._spans(block.law)
                        )
                    elif self.marginal:
                        answer = theorems.elliptical_intervals(
                            work.general, work.problem, self.marginal, name, work.data
                        )
                    else:
                        continue
                    rows += interval_rows(name, work.report(answer).interval)
        if 0 < len(rows) <= MAX_SHOWN:
            if not opened:
                page.section("interval", sentence("mmse.interval_heading"))
                page.say("mmse.interval", discrete=0, **percentages(work))
            page.say("arrays.entries", beta=int(bool(self.simplices)))
            page.table((sentence("linear.parameter"), sentence("arrays.interval", **percentages(work))), rows)

    def write_predictive(self) -> None:
        work, page = self.work, self.work.page
        with page.scope(work.general):
            if not self.means and not self.square:
                with page.quietly():
                    self.write_moments(1)
            new, _, head = open_predictive(work)
            (x, *others), block = new.ranges, self.square or self.blocks[0]
            if isinstance(new.density, t.Index) and (
                mean := self.means.get(Name(str(getattr(new.density.base, "text", ""))))
            ):
                answer = theorems.picked_entry(page.context, work.problem, mean, work.data)
                page.say("predictive.average", discrete=1)
                page.say("arrays.picked")
                page.follow(answer, t.equal(head, answer.claim.formula))
                work.report(answer)
                return
            try:
                parts = (
                    _affine(self.workings, new.density, x, work.problem.parameters, self.square) if not others else None
                )
            except NoMatch:
                parts = None
            normal = parts and theorems.next_normal(page.context, work.problem, block.law, *parts)
            if not normal or not (law := self._averaged(normal)):
                raise Undecided(sentence("arrays.no_predictive"))
            if self.square:
                page.say(
                    "linear.predictive", new=x, unknown=self.square.law.claim.variate, scalar=normal.claim.size == ONE
                )
                page.let(shown := _normal_head(normal.claim), normal.claim.formula)
                later = [name for name in work.problem.parameters if name.text in t.free_names(normal.claim.factor)]
                page.follow(normal, t.equal(work.posterior(x, given=later), shown))
            if law.claim.freedom:
                page.say("arrays.mixture", unknown=x, factor=normal.claim.factor)
                self._say_student(law, head)
            result = work.report(theorems.elliptical_predictive(page.context, law))
            work.shown[result.formula or head] = (
                _student_head(law.claim) if law.claim.freedom else _normal_head(normal.claim)
            )

    def write_combinations(self) -> None:
        """The derived quantities and the probabilities that are linear in the entries of a normal vector."""
        work, page, problem, whole = self.work, self.work.page, self.work.problem, self.marginal
        events = {
            name: tidy(x.sides[0] - x.sides[1])
            for name, x in problem.probabilities.items()
            if x.signs[0][0] in "<>" and not x.signs[1:]
        }
        for name, body in ({**problem.derived, **events} if whole and not whole.claim.normal.names[1:] else {}).items():
            assert whole is not None
            with suppress(NoMatch), page.attempt(), page.scope(work.general):
                law = theorems.combination(
                    page.context, problem, whole, name, *_linear(work, body, whole.claim.normal.variate)
                )
                own = law.claim
                page.section(
                    "probability" if name in events else "marginal",
                    sentence("arrays.heading", name=body if name in events else name),
                )
                page.say("arrays.combination", body=body, unknown=whole.claim.normal.variate)
                shown = _student_head(own) if own.freedom else _normal_head(own.normal)
                page.follow(law, t.equal(work.posterior(body), t.substitute(shown, {name: body})))
                if name in events:
                    answers = [theorems.elliptical_chance(page.context, problem, law, work.data)]
                else:
                    spread = own.freedom / (own.freedom - 2) * t.Group(own.scale) if own.freedom else own.scale
                    moments = enumerate((own.normal.centre, spread), 1)
                    answers = [
                        theorems.elliptical_moment(page.context, law, name, *each, work.data) for each in moments
                    ]
                    if work.data.value(own.scale) is not None:
                        answers.append(theorems.elliptical_intervals(page.context, problem, law, name, work.data))
                for answer in answers:
                    work.report(answer)
        for simplex in (each for each in self.simplices if not each.claim.spans):
            for name, body in problem.derived.items():
                with suppress(NoMatch), page.attempt(), page.scope(work.general):
                    self._on_simplex(simplex, name, *_linear(work, body, Name(simplex.claim.name.text)))

    def _on_simplex(self, law: Law, name: Name, weights: dict[Formula, Formula], offset: Formula) -> None:
        work, page = self.work, self.work.page
        page.section("marginal", sentence("arrays.heading", name=name))
        page.say("arrays.contrast", body=work.problem.derived[name], unknown=law.claim.name)
        for order, head in enumerate((expectation(name), t.Moment("Var", (name,), (DATA,))), 1):
            answer = theorems.dirichlet_combination(page.context, work.problem, law, name, weights, offset, order)
            work.report(answer)
            page.follow(answer, t.equal(head, answer.claim.formula))

    def write_decisions(self) -> None:
        work, names = self.work, tuple(name for block in self.blocks for name in names_of(block))
        work.page.section("decision", sentence("decision.heading"))
        for mean in filter(None, (work.answers.get(f"mmse.{name.text}") for name in names)):
            work.report(theorems.squared_error(work.general, work.problem, mean))
        work.page.say("arrays.squared_error", names=names)

    def write_laws(self) -> None:
        page = self.work.page
        for block in self.blocks:
            if isinstance(block, StandardBlock):
                page.say("arrays.result", name=block.law.claim.variate, law=written_law(block.law))
            elif self.marginal:
                student = int(bool(self.marginal.claim.freedom))
                page.say("arrays.result_normal", name=block.law.claim.variate, student=student)


@rule
def _affine(
    workings: Workings, density: Formula, x: Name, parameters: Sequence[Name], square: Square | None
) -> tuple[Formula, ...]:
    """Of a new observation whose density is normal: its design, its offset, its noise and the factor of that; and its
    centre and covariance, but for the factor, once the block is averaged out."""
    context, names = workings.page.context, square.quadratic.names if square else ()
    squares = squares_of(logarithm(density, context), [x], context)
    if len(squares.gaussians) != 1 or x.text in squares.rest.names:
        raise NoMatch
    (one,), symbols, texts = squares.gaussians, list(map(workings.symbol, names)), {name.text for name in parameters}
    mean = workings.read(x) - one.residual
    mean = mean if x.text not in mean.names else workings.read(x) + one.residual
    forms, offset = effects(mean, symbols)
    factor = square.quadratic.factor if square else unknown_part(one.covariance, texts)
    noise = inverse(factor) * one.covariance
    if (noise.names | offset.names) & {*texts, x.text}:
        raise NoMatch
    if factor.shape != SCALAR:
        noise = Expression(noise.terms)
    if not square:
        return ONE, write(offset), write(noise), write(factor), write(offset), write(noise)
    lefts, own = {form.unknown: form.left for form in forms}, square.law.claim
    columns = [lefts.get(symbol, zero((one.residual.shape[0], symbol.shape[0]))).T for symbol in symbols]
    if columns[1:]:
        column = workings.free((own.size, one.residual.shape[0]), "a_new", "u_new")
        workings.page.say("linear.new_design", mean=t.Transpose(column) * own.variate)
        workings.page.define(column, in_blocks(workings, [[part] for part in columns]))
        columns = [workings.read(column)]
    design = columns[0].T if factor.shape == SCALAR else Expression(columns[0].terms)
    centre, unit = design * workings.read(own.centre) + offset, design * workings.read(own.unit) * design.T + noise
    plain = Expression(design.terms) if design.is_isotropic else design
    return write(plain), write(offset), write(noise), write(factor), write(centre), write(unit)


@rule
def _linear(work: Integration, body: Formula, vector: Formula) -> tuple[dict[Formula, Formula], Formula]:
    """The weight of each numbered entry of the vector, and the rest."""
    scalars, page = work.page.scalars(), work.page
    entries = list(dict.fromkeys(x for x in body.walk() if isinstance(x, t.Index) and x.base == vector))
    if not entries or any(t.free_names(entry.indices[0]) for entry in entries):
        raise NoMatch
    whole, symbols = scalars.sympy(body), [scalars.sympy(entry) for entry in entries]
    weights = {entry.indices[0]: scalars.write(whole.diff(x)) for entry, x in zip(entries, symbols)}
    if whole.has(sympy.Piecewise) or any(whole.diff(x).has(*symbols) for x in symbols):
        raise NoMatch
    offset = scalars.write(whole.xreplace(dict.fromkeys(symbols, sympy.S.Zero)))
    if not is_free(t.Listing((offset, *weights.values())), work.problem.parameters, page.context):
        raise NoMatch
    return weights, offset


def remark_on_ridge(workings: Workings, square: Square) -> None:
    """With noise of one variance and a prior that is round and centred at zero, the MAP is ridge regression."""
    page, form, own = workings.page, square.form, square.law.claim
    if len(square.quadratic.units) != 2 or not form or form.left.is_isotropic or own.factor != ONE:
        return
    sample, prior = square.quadratic.units
    is_round = sample.covariance.is_isotropic and prior.covariance.is_isotropic and not sample.weight.scalars
    if not is_round or write(prior.residual) != own.variate:
        return
    noise, width = (held(Expression(one.covariance.terms)) for one in (sample, prior))
    squares = replace(sample, covariance=identity(sample.covariance.shape[0])).quadratic
    unit, penalty, norm = write(noise) == ONE, write(noise * inverse(width)), t.call("norm", own.variate) ** 2
    scaled = square.head if unit else write(noise) * square.head
    page.say("linear.ridge", scaled=scaled, penalty=penalty)
    page.show(t.equal(scaled, write(squares) + (norm if penalty == ONE else penalty * norm)))
    if not unit:
        page.say("linear.ridge_form", noise=write(noise))
        data_first = Expression(form.left.terms[::-1], form.left.shape)
        page.show(t.equal(own.centre, write(replace(form, left=noise * data_first, rest=noise * form.rest).root)))
