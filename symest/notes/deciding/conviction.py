"""When a step that fails is to be called wrong.

Many true lines are not identities, and many identities lean on something that only the prose says. So a refuted step is
wrong only if a small edit mends it, or if nothing could be hidden in it: both sides depend on the same things, and
the page puts no constraint on them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...formula import tree as t
from ...formula.tree import Formula, Name
from .. import names
from ..meaning.definitions import Meaning, is_head
from ..meaning.densities import family
from ..meaning.ranges import picking_indices
from ..meaning.unfolding import atoms, completed
from ..names import contains, is_numeric, letter, size
from ..reading import cues
from . import excuses, grounds, misreading, slips
from .equations import ZERO
from .inquiry import Answer
from .slips import Slip
from .step import Step
from .trial import Effort, Question, Trial
from .unmistakable import is_unmistakable

FAR = 3  # sides that differ in more things than this are not one edit apart


def convict(step: Step, answer: Answer, is_excusable: bool = False) -> Slip | None:
    """The slip, if the step deserves to be called wrong. `is_excusable`: it holds under some lenient reading."""
    if not answer.others or answer.obstacle or (step.place == 1 and is_denied(step)):
        return None
    near = [trial for trial in answer.nearest if trial.distance <= FAR and grounds.are_likely(step, trial)]
    firm = [trial for trial in near if not is_excusable and grounds.are_firm(step, trial)]
    found = _on_firm_grounds(step, answer, firm) if firm else None
    if found is None:
        weak = [trial for trial in near if trial not in firm and not trial.distance][:2]
        found = slips.find(weak, partial(is_unmistakable, step), False) if _may_be_tried(step, weak) else None
    if found is None or excuses.by_custom(step, found):
        return None
    return replace(found, shown=_shown(step, found.trial, answer))


def _may_be_tried(step: Step, trials: list[Trial]) -> bool:
    if not trials or not _is_meant_as_identity(step, trials[0]):
        return False
    return not any(excuses.by_kind_of_data(step, trial) for trial in trials[:2])


def _on_firm_grounds(step: Step, answer: Answer, trials: list[Trial]) -> Slip | None:
    if not _may_be_tried(step, trials):
        return None
    question = answer.nearest[0].question
    source_too = question.sign in ("=", "propto") and not isinstance(question.source, t.Derivative)
    found = slips.find(list(dict.fromkeys([*trials[:3], *trials[-1:]])), partial(_admits, step), source_too)
    is_settled = answer.exhausted and any(other.unfolding.is_coherent and other.verdict for other in answer.others)
    if found or not is_settled:
        return found
    return next((Slip(trial) for trial in trials if _hides_nothing(step, trial)), None)


def is_denied(step: Step) -> bool:
    """Whether the author shows the line as a mistake, or as a mere convention."""
    after = cues.first_sentence(step.line.statement.passage.after)
    is_disowned = cues.retracts(after) or cues.stipulates(step.line.sentence)
    return cues.denies(step.line.sentence) or (len(step.line.members) == 2 and is_disowned)


def _shown(step: Step, trial: Trial, answer: Answer) -> Trial:
    question = trial.question
    assert answer.scope is not None
    unfolding = completed(answer.scope, trial.unfolding, t.Listing((question.source, question.written)))
    fuller = Trial(question, unfolding, trial.setting, Effort())
    is_usable = question.unknown not in unfolding.chosen and grounds.are_firm(step, fuller) and fuller.is_refuted
    return fuller if is_usable else trial


def _is_meant_as_identity(step: Step, trial: Trial) -> bool:
    source, written = trial.question.source, trial.question.written
    if misreading.is_likely(source, written):
        return False
    if trial.question.is_solving or trial.question.unknown:
        return True
    if is_numeric(source) and is_numeric(written):
        return size(source) + size(written) > 3
    if trial.question.sign == "approx" and not is_numeric(trial.left):
        return False
    if ZERO in (source, written):
        return step.line.formulas[0] != source and isinstance(source, t.Integral | t.Limit)
    if isinstance(written, Name) and step.place == 1:
        return False
    if step.place > 1 or step.sign == "sim" or is_head(source) or _is_operation(source):
        return True
    is_long = len(step.line.members) > 2 or (min(size(source), size(written)) >= 4 and size(source + written) > 9)
    return is_long and not (cues.supposes(step.said) or step.line.statement.implied or _is_solved_next(step))


def _is_solved_next(step: Step) -> bool:
    """Whether the next line is a further row of a solution."""
    for line in step.argument.lines[step.line.position + 1 : step.line.position + 2]:
        first = line.members[0].formula
        is_solution = isinstance(first, Name) and names.estimated(first).text in t.free_names(step.line.formulas[0])
        return len(step.line.members) == 2 and len(line.members) > 1 and (line.statement.implied or is_solution)
    return False


def _is_operation(formula: Formula) -> bool:
    """Whether it asks to be worked out, as an integral, a named density or a product of densities does."""
    if isinstance(formula, t.Mul):
        calls = [factor for factor in formula.factors if isinstance(factor, t.Apply)]
        return len(calls) == len(formula.factors) and any(call.given for call in calls)
    return isinstance(formula, t.Integral | t.Derivative | t.Between | t.Limit) or family(formula) is not None


def _admits(step: Step, slip: Slip) -> bool:
    """Whether an edit would show a slip, rather than some reason that the page gives in words."""
    trial, kind, question = slip.trial, slip.kind, slip.trial.question
    if question.sign == "alike":
        return kind == "sign"
    if _may_be_symmetric(trial):
        return False
    if kind not in ("sign", "factor", "exponent") and contains(trial.left, t.Moment):
        return kind == "omitted" and not slip.restored
    if kind not in ("sign", "factor", "exponent") and step.line.inline and is_head(question.source):
        return False  # a variant that is mentioned in passing
    if slip.in_source and (earlier := grounds.restates(trial)) and not step.line.claimed:
        return earlier.source is not None and kind not in ("drop", "symbol") and not slip.removed
    if kind == "symbol":
        return _is_mix_up(step, slip)
    if kind in ("drop", "term", "omitted") and not _is_accident(step, slip):
        return False
    if kind == "offset" and _is_bare_equation(step, question):
        return False
    return not slip.removed or (slip.in_source and step.line.claimed and bool(grounds.restates(trial)))


def _may_be_symmetric(trial: Trial) -> bool:
    """Whether it has f(-x) or E[(-X)³], of a function or a law that may be even."""
    both = trial.left + trial.right
    kinds = (t.Apply, t.Pow) if contains(both, t.Moment) else (t.Apply,)
    insides = (node.children()[isinstance(node, t.Apply)] for node in both.walk() if isinstance(node, kinds))
    return any(isinstance(inside, t.Neg) for inside in insides)


def _is_bare_equation(step: Step, question: Question) -> bool:
    """Whether nothing but its look says that the line is an identity."""
    is_worked_out = is_head(question.source) or _is_operation(question.source) or question.unknown is not None
    return len(step.line.members) == 2 and not (is_worked_out or question.is_solving or step.sign == "sim")


def _is_mix_up(step: Step, slip: Slip) -> bool:
    """Whether one symbol stands for another by mistake, and not because the two are equal or one is a new name."""
    question = slip.trial.question
    if isinstance(question.written, t.Relation) or size(question.source if slip.in_source else question.written) < 3:
        return False
    if _is_bare_equation(step, question):
        return False
    if slip.removed:
        return all(_is_stray(step, text, slip) for text in slip.removed)
    if slip.restored and not _could_not_vanish(step, slip):
        is_misspelt = len({text for text, _ in slip.trial.grounding.units}) < len(slip.trial.grounding.units)
        return (
            not slip.in_source
            and (is_misspelt or _repeats_a_term(question.written, t.Neg))
            and not cues.qualifies(step.said)
        )
    return True


def _is_accident(step: Step, slip: Slip) -> bool:
    """Whether a term or a factor that came or went had no reason to."""
    trial = slip.trial
    if cues.is_loose(step.said) or grounds.is_constrained(step, trial):
        return False
    if slip.restored and slip.kind != "drop" and not _could_not_vanish(step, slip):
        return False
    if slip.kind == "omitted":
        return not grounds.may_be_special(step, trial) or _puts_in_an_inverse(slip)
    has_gone = slip.in_source == (slip.kind == "drop") and not trial.question.is_solving
    return not (grounds.may_be_special(step, trial) or (has_gone and _may_vanish(step, trial)))


def _puts_in_an_inverse(slip: Slip) -> bool:
    assert slip.edit is not None
    before, after = (
        sum(isinstance(n, t.Pow) for n in f.walk()) for f in (slip.trial.question.written, slip.edit.formula)
    )
    return after > before


def _repeats_a_term(formula: Formula, sign: Callable[[Formula], Formula] = lambda term: term) -> bool:
    """Whether a long term stands twice in a sum, as one does that was copied and never changed."""
    terms = formula.terms if isinstance(formula, t.Add) else ()
    return any(size(term) > 4 and sign(term) in terms[k + 1 :] for k, term in enumerate(terms))


def _may_vanish(step: Step, trial: Trial) -> bool:
    """Whether a term may have gone for a reason, as cross terms do at an estimate."""
    written = atoms(t.Listing((trial.question.source, trial.question.written)))
    return cues.qualifies(step.said) or any(names.is_estimate(Name(text)) for text in written)


def _could_not_vanish(step: Step, slip: Slip) -> bool:
    """A letter may go because it is 1, or 0; but not the size of a sample, and not while an equation is solved."""
    is_size = slip.restored <= {"n", "N"} and not cues.contrasts(step.said)
    question = slip.trial.question
    return not slip.in_source and (is_size or question.is_solving or isinstance(question.source, t.Derivative))


def _is_stray(step: Step, text: str, slip: Slip) -> bool:
    """Whether a letter on one side only has no meaning on the page that could account for it."""
    trial, name = slip.trial, Name(text)
    other = trial.right if slip.in_source else trial.left
    if "[" in text:  # a function with no formula: it is as stray as the letters that it is given
        given = (part for n in trial.question.written.walk() if isinstance(n, t.Apply) for part in n.given)
        strangers = [part.text for part in given if isinstance(part, Name) and part.text not in atoms(other)]
        return bool(strangers) and not slip.in_source and all(_is_stray(step, found, slip) for found in strangers)
    if letter(name) in {letter(Name(found)) for found in atoms(other)} or not letter(name).isalpha():
        return False
    near = (line for line in step.line.section.fellows if abs(line.position - step.line.position) < 200)
    near = (line for line in near if not any(_is_formal(name, side) for side in line.formulas[:1]))
    using = [line for line in near if line is not step.line and any(text in atoms(side) for side in line.formulas)]
    if any(line.inline or line.formulas[0] == name for line in using) or step.line.formulas[0] == name:
        return False
    if not (trial.strange if slip.in_source else trial.lost):
        return not slip.in_source
    return not using and any(meaning.basis.endswith("density") for meaning in trial.unfolding.meanings)


def _is_formal(name: Name, head: Formula) -> bool:
    return isinstance(head, t.Apply) and not names.is_probability(head) and name in head.arguments + head.given


def _dated(side: Formula) -> set[Formula]:
    return {node for node in side.walk() if isinstance(node, t.Index) and contains(t.Listing(node.indices), t.Add)}


def _leans_on_the_unsaid(trial: Trial) -> bool:
    """Whether it may use a recursion, the sign of what stands in an absolute value, or the total of some weights."""
    if _dated(trial.left) != _dated(trial.right):
        return True
    for node in trial.grounding.nodes:
        match node:
            case t.Cases() | t.Call("abs" | "sign" | "indicator" | "max" | "min") if not trial.grounding.typing.kinds:
                return True
            case t.Fold("sum", t.Index(Name() as summed)) if letter(summed) not in "xXyY":
                return True
    return False


def _hides_nothing(step: Step, trial: Trial) -> bool:
    question = trial.question
    source, written = question.source, question.written
    if trial.distance or not trial.is_refuted or trial.unfolding.is_varied:
        return False
    if is_numeric(written) and (is_numeric(source) or question.sign == "solves" and len(atoms(source)) == 1):
        return True
    if step.place > 1 and size(written) > 24 and _repeats_a_term(written) and not _repeats_a_term(source):
        return not cues.qualifies(step.said)
    if question.is_solving or question.sign == "alike" or grounds.restates(trial) or step.line.inline:
        return False
    if (is_numeric(written) and not is_numeric(trial.left)) or (step.place == 1 and not _is_operation(source)):
        return False
    if _leans_on_the_unsaid(trial) or (isinstance(source, t.Derivative) and not trial.unfolding.is_coherent):
        return False
    meanings = trial.unfolding.meanings
    if not all(_is_plain_fact(step, meaning) for meaning in meanings):
        return False
    both = t.Listing((trial.left, trial.right))
    if any(names.is_estimate(Name(text)) or text.startswith("#") for text in atoms(both)):
        return False
    indexed = [text for text, _ in trial.grounding.units]
    is_unclear = len(set(indexed)) < len(indexed) or len(picking_indices([both])) > 1 or trial.grounding.has_unknowns
    is_qualified = cues.qualifies(step.said) or grounds.has_condition(step.line)
    return not (
        is_unclear or is_qualified or grounds.is_constrained(step, trial) or grounds.may_be_special(step, trial)
    )


def _is_plain_fact(step: Step, meaning: Meaning) -> bool:
    """A short value in the text, such as `μ = 2σ`, often comes with others that are given only in words."""
    if meaning.source is None:
        return not meaning.guessed
    other = meaning.source.line
    is_special_case = meaning.is_value or (other.inline and size(meaning.body) < 5)
    return other.section is step.line.section and other.position < step.line.position and not is_special_case
