"""Ways in which a step is false as it is written, and yet is what authors commonly and knowingly write."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...formula import tree as t
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.tree import Name
from ...formula.values import Undefined, is_scalar, real
from .. import names
from ..meaning.grounding import Variant
from ..names import is_numeric, letter
from ..reading import cues
from . import grounds
from .equations import ZERO, differentiated
from .slips import Slip
from .step import Step
from .trial import Question, Trial

_WEIGHTS = (
    "p",
    "q",
    "pi",
    "theta",
    "w",
    "phi",
    "gamma",
    "r",
    "alpha",
    "lambda",
    "mu",
    "omega",
    "f",
    "a",
    "c",
    "y",
    "t",
)


def by_kind_of_data(step: Step, trial: Trial) -> bool:
    """Whether it would hold for binary data, or for weights that sum to 1."""
    if not trial.is_refuted or trial.distance > 1:
        return False
    sequences = [Name(text) for text, arity in trial.grounding.units if arity == 1]
    variants = [Variant(simplex=name.text) for name in sequences if letter(name) in _WEIGHTS]
    logs = (node for node in trial.grounding.nodes if isinstance(node, t.Call) and node.function == "log")
    are_positive = any(isinstance(log.arguments[0], t.Index) for log in logs)
    has_more_labels = any(map(_is_third_label, trial.grounding.nodes))
    if sequences and not (are_positive or has_more_labels) and step.line.section.topic_says("binary"):
        variants.append(Variant(binary=True))
    return any(trial.ask(trial.left, trial.right, variant)[1].holds for variant in variants)


def _is_third_label(node: t.Formula) -> bool:
    match node:
        case t.Relation((t.Index(), t.Number(value=label)), ("=",)):
            return label > 1
    return False


def by_custom(step: Step, slip: Slip) -> bool:
    customs = (_is_rounded, _drops_a_constant, _scales_a_condition, _is_a_variant)
    return any(custom(step, slip) for custom in customs)


def _is_rounded(step: Step, slip: Slip) -> bool:
    """Whether two numbers differ only by rounding on the way, or up to a whole number."""
    trial = slip.trial
    if not (is_numeric(trial.left) and is_numeric(trial.right)) or trial.question.is_solving:
        return False
    with suppress(Undefined, OverflowError):
        sides = [evaluate(side, Context()) for side in (trial.left, trial.right)]
        if all(map(is_scalar, sides)):
            exact, shown = (float(real(side)) for side in sides)
            is_bare = isinstance(trial.right, t.Number) or trial.right.children()[1:] == (t.number(100),)
            is_inexact = trial.question.sign == "approx" or trial.has_decimals or (is_bare and exact % 1)
            slack = (0.06 if trial.question.sign == "approx" and not trial.has_decimals else 0.01) * abs(exact)
            if is_inexact and abs(exact - shown) < max(slack, is_bare and shown % 1 == 0 and exact > 1):
                return True
    return False


def _drops_a_constant(step: Step, slip: Slip) -> bool:
    """A constant is left out of a likelihood or a loss."""
    head, question = step.line.formulas[0], slip.trial.question
    if slip.kind not in ("", "drop", "factor", "term", "omitted") or question.sign != "=":
        return False
    signs = ["const", "propto"] if names.is_likelihood(head) else []
    if isinstance(head, t.Apply) and head.given and slip.kind != "factor" and (slip.in_source or slip.kind != "drop"):
        signs = signs or ["propto"] * _is_posterior(head)
    if slip.kind == "factor" and not slip.adds and not slip.trial.is_multiple:
        return False  # nothing was left out
    if slip.kind == "factor" or slip.kind == "omitted" and not slip.restored:
        signs = ["propto"] if signs and grounds.restates(slip.trial) else []
    return any(step.inquire([replace(question, sign=sign, varyings=question.varyings[:1])]).held for sign in signs)


def _is_posterior(density: t.Apply) -> bool:
    return any(len(letter(name)) > 1 for name in names.letters(t.Listing(density.arguments)))


def _scales_a_condition(step: Step, slip: Slip) -> bool:
    """A factor is left out of a derivative that is set to zero."""
    question, by = slip.trial.question, differentiated(slip.trial.question.source)
    name = names.name_of(by) if by else None
    is_condition = any(sign == "=" and ZERO in (left, right) for left, sign, right in step.line.links())
    if name is None or question.sign != "=" or not is_condition:
        return False
    scaled = Question(t.chain(question.source, "=", 0), "scaled", t.chain(question.written, "=", 0))
    return any(step.inquire([q]).held for q in (scaled, replace(question, sign="propto", varyings=((name,),))))


def _is_a_variant(step: Step, slip: Slip) -> bool:
    """A formula is given again but for one detail: the other root, or a variance with the divisor n - 1."""
    trial = slip.trial
    if slip.edit and slip.edit.formula == trial.question.source and trial.question.is_solving:
        return not step.line.statement.implied  # the next equation of a system
    if not (slip.edit and (earlier := grounds.restates(trial))) or step.line.claimed:
        return False
    name = names.name_of(trial.question.source)
    if name is not None and letter(name) in ("s", "S", "sigma", "Sigma") and slip.kind in ("offset", "drop"):
        return True
    is_estimate = (subject := names.name_of(step.line.formulas[0])) is not None and names.is_estimate(subject)
    if is_estimate and slip.kind in ("sign", "factor", "exponent") and not (slip.adds or slip.may_swap_roots):
        return False
    is_copy = slip.edit.formula == (trial.question.written if slip.in_source else earlier.body)
    return is_copy and earlier.source is not None and not cues.summarises(step.line.section.title)
