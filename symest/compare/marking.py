"""Marks each step whose chain names one of the model's quantities. Any route to the right value is accepted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ..formula import tree as t
from ..formula.context import Variable
from ..formula.tree import Formula, Name
from ..formula.values import Undefined
from ..judge import judge
from ..judge.claims import Comparison, Verdict
from ..model.problem import Problem
from ..notes.meaning.densities import family, formulas
from ..notes.reference import Seen
from ..notes.report import Finding
from .conventions import Convention, conventions
from .counterexample import refutation
from .key import Key, written_out
from .letters import Translation, translated
from .mixtures import em_step
from .quantities import Quantities, Quantity, argument_of_likelihood, is_error, parameter_of

FREE_OF_DATA = {"prior", "log-prior", "Fisher information", "asymptotic variance"}


class Marker:
    def __init__(self, problem: Problem) -> None:
        self.key = Key(problem)
        self.aliases: dict[Name, Name] = {}  # the page's letter for our parameter, once a step has borne it out
        self.senses: dict[str, str] = {}
        self.slipped = False

    @property
    def variables(self) -> Sequence[Variable]:
        declared = self.key.context.variables
        named = (declared[name.text] for name in self.key.parameters)
        return [variable for variable in named if not any(map(t.free_names, variable.range.formulas + variable.shape))]

    def review(self, step: Seen) -> Finding | None:
        """After the first slip, the lines that carry it are left to the page's own check."""
        finding = step.finding
        self.slipped |= finding.verdict == "wrong"
        step = _with_named_density(step)
        if finding.verdict == "wrong" or step.sign not in ("=", "approx", "propto"):
            return None
        guess = self._guessed_alias(step)
        verdicts = []
        for quantity, verdict in self._verdicts(step, guess or self.aliases):
            if verdict.holds:
                self.aliases |= guess
                self.senses.update(quantity.sense)
                agrees = replace(
                    finding, verdict=verdict.kind, reason=f"it agrees with the model's {quantity.title}", suspect=False
                )
                return None if finding.holds else agrees
            verdicts.append((quantity, verdict))
        if guess or self.slipped or not verdicts or any(v.kind != "wrong" or q.tentative for q, v in verdicts):
            return None
        self.slipped = True
        quantity, verdict = verdicts[0]
        reason = f"this is not the model's {quantity.title}"
        for convention in conventions(self.key):
            if any(other.holds for _, other in self._verdicts(step, self.aliases, convention)):
                reason += f", but it is right if {convention.wording}"
                break
        if verdict.moved:  # the two may differ by a constant, but they differ by more
            gap = "difference from" if quantity.slack == "term" else "ratio to"
            return refutation(finding, verdict, reason, f"the {quantity.title}'s {gap} the right side")
        return refutation(finding, verdict, reason, f"the {quantity.title}")

    def _guessed_alias(self, step: Seen) -> dict[Name, Name]:
        """Another letter may be another parametrisation, so a guess can confirm a step but never refute one."""
        if self.aliases or len(self.key.parameters) != 1:
            return {}
        for node in (node for head in step.head for node in head.walk()):
            name = argument_of_likelihood(node) or parameter_of(node)
            if isinstance(name, Name):
                known = self.key.is_in_own_names(name) or name in self.key.problem.derived
                return {} if known else {name: self.key.parameters[0]}
        return {}

    def _verdicts(
        self, step: Seen, aliases: dict[Name, Name], convention: Convention | None = None
    ) -> Iterator[tuple[Quantity, Verdict]]:
        """Under each reading of the right side; but a far-fetched one, such as X to the power T, may make no sense."""
        for rank, reading in enumerate(step.right):
            found = list(self._against_quantities(reading, step, aliases, convention))
            if rank == 0 and not found:
                yield Quantity("", reading), Verdict("unchecked")
            yield from (pair for pair in found if rank == 0 or pair[1].kind != "unchecked")

    def _against_quantities(
        self, reading: Formula, step: Seen, aliases: dict[Name, Name], convention: Convention | None
    ) -> Iterator[tuple[Quantity, Verdict]]:
        for head in step.head:
            if found := em_step(self.key, head, reading, step.context):
                yield found[0], self._judged(found[0], step.sign, found[1], with_data=False)
                return
        right = None
        with suppress(Undefined):
            right = self._translated(reading, step, aliases)
        if right is None or right.formula == t.number(0):
            return
        if convention:
            estimated = next(filter(None, (parameter_of(node) for head in step.head for node in head.walk())), None)
            right = replace(right, formula=convention.undone(right.formula, estimated))
        names = t.free_names(right.formula)
        general = any(name.text in names for name in (*self.key.sequences, *self.key.sizes))
        with_data = self.key.problem.has_data and not general
        for head in step.head:
            for quantity in Quantities(self.key, aliases, self.senses, with_data).named_by(head):
                # Bare numbers may come from data that the model does not have.
                if general or with_data or quantity.title in FREE_OF_DATA and names:
                    quantity = replace(quantity, tentative=quantity.tentative or _is_loose(quantity, step, right))
                    verdict = self._judged(quantity, step.sign, right, with_data)
                    yield quantity, verdict
                    if verdict.holds:
                        return

    def _translated(self, right: Formula, step: Seen, aliases: dict[Name, Name]) -> Translation | None:
        """The estimates that the right side uses are ours, and so are the other parameters in an estimate."""
        own = [name.text for name in (*self.key.parameters, *aliases)]
        right = written_out(right, step.context.free(*own))
        estimating = any(parameter_of(node) for head in step.head if not is_error(head) for node in head.walk())
        estimates = {}
        for name in map(Name, sorted(t.free_names(right))):
            hat = name.accented("hat") if estimating and name.text in own else name
            if parameter_of(hat) and (found := list(Quantities(self.key, aliases, {}, False).named_by(hat))):
                estimates[name] = found[0].formula
        return translated(t.substitute(right, estimates), self.key, aliases)

    def _judged(self, quantity: Quantity, sign: str, right: Translation, with_data: bool) -> Verdict:
        key, theirs = self.key, right.formula
        context = (key.context_with_data if with_data else key.context).assume(*quantity.assumptions)
        if right.single:
            context = context.fix({size.text: Fraction(1) for size in key.sizes})
        ours = quantity.formula
        varying = tuple(name for name in quantity.varying or key.parameters if name.text in t.free_names(ours))
        if quantity.slack == "loss":
            # Two functions differ by a factor and a term when their changes from a fixed point are proportional.
            fixed = {name: name.accented("check") for name in varying}
            context = context.declare(*(replace(context.variables[old.text], name=new) for old, new in fixed.items()))
            sign, ours, theirs = "propto", ours - t.substitute(ours, fixed), theirs - t.substitute(theirs, fixed)
        elif quantity.slack == "term":
            sign, theirs = "=", theirs + t.CONST
        elif sign == "propto" or quantity.slack == "factor" or right.has_constant:
            sign = "propto"
        elif any(isinstance(node, t.Number) and node.decimals for node in t.Listing((theirs, ours)).walk()):
            sign = "approx"
        return judge(Comparison(ours, sign, theirs, varying), context)


def _is_loose(quantity: Quantity, step: Seen, right: Translation) -> bool:
    """People write ∝ before a log-likelihood for any rescaling of it, and a letter C may be no mere constant."""
    return step.sign == "propto" and quantity.slack == "term" or right.has_constant and not quantity.slack


def _with_named_density(step: Seen) -> Seen:
    """`θ | x ~ Beta(9, 5)` as an equation of densities, with one reading for each parametrisation."""
    match step:
        case Seen((t.Apply(_, (variate,)), *_), _, "sim" | "=", (t.Apply(given=()) as law, *_)) if family(law):
            named = formulas(family(law) or "", variate, law.arguments, variate, vector=False)
            return replace(step, sign="=", right=tuple(named))
    return step
