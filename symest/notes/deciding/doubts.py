"""Which rows of the table of costs the layout and the prose of a step call for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import Undefined
from .. import names
from ..costs import cost
from ..meaning.conventions import HAT
from ..meaning.definitions import Meaning, is_head
from ..meaning.densities import family
from ..meaning.page import ZERO, Equation, is_recurrent
from ..meaning.ranges import is_over_outcomes
from ..meaning.unfolding import atoms, terms
from ..names import contains, is_numeric, size
from ..reading import cues
from ..reading.document import Line
from ..worlds.cast import is_density
from .step import Step
from .trial import Trial

if TYPE_CHECKING:
    from .search import Explanation

SHORT, LONG = 5, 24  # nodes in a side


def is_worth_trying(trial: Trial) -> bool:
    """A letter with no formula equals nothing but itself; and θ̂ = θ is not shown by taking the hat off."""
    left, right = trial.sides
    if trial.question.premise:
        return True
    if trial.question.sense[0] in "<>" and contains(left + right, t.Apply, t.Optimum):
        return False  # which side is larger for a made-up function says nothing
    for bare, other in ((left, right), (right, left)):
        is_free = isinstance(bare, Name | t.Index) or isinstance(bare, t.Apply) and not is_density(bare)
        is_free &= not any(isinstance(part, t.Apply) for part in bare.children())  # f(f⁻¹(x)) is x
        if is_free and trial.question.sense[0] not in "<>" and not atoms(bare) <= atoms(other):
            return False
    return size(left) > 2 or all(meaning.basis != HAT for meaning in trial.unfolding.meanings)


def has_no_value(trial: Trial) -> bool:
    """Whether one side has a value where the other has none, as after a slip that makes an integral diverge."""
    if trial.sense not in ("=", "digits") or trial.question.premise:
        return False
    try:
        return any(trial.test(side, side, is_edit=True) == "holds" for side in trial.sides)
    except Undefined:
        return False


def restated(trial: Trial) -> Meaning | None:
    """The formula that the left side had, if the step gives it a second one."""
    left, chosen = trial.question.left, trial.unfolding.chosen
    if not is_head(left) or isinstance(left, t.Derivative) and left not in chosen:
        return None
    return chosen.get(left) or (chosen.get(left.children()[0]) if isinstance(left, t.Pow | t.Call) else None)


def is_operation(formula: Formula) -> bool:
    """Whether it asks to be worked out, as an integral, a named density or a product of densities does."""
    if isinstance(formula, t.Mul | t.Neg):
        return any(map(is_operation, formula.children())) or all(isinstance(f, t.Apply) for f in formula.children())
    kinds = t.Integral | t.Derivative | t.Between | t.Limit | t.Moment | t.Optimum | t.Fold
    return isinstance(formula, kinds) or family(formula) is not None


def doubt(step: Step, trial: Trial) -> tuple[float, str]:
    """What it costs to take the step for something other than an identity, and the row that says what."""
    line, main = step.line, _main_doubt(step, trial)
    earlier = restated(trial)
    source = (
        trial.question.premise.line if trial.question.premise else earlier and earlier.source and earlier.source.line
    )
    words = f"{step.page.words_since(source, line)} {step.said}" if source and not line.claimed else step.said
    is_hedged = (
        bool(step.right.note) or cues.is_loose(step.said) or step.sign == "approx" and not is_numeric(trial.sides[0])
    )
    if main != "chain":
        is_hedged |= line.has_condition or line.is_case or cues.announces_another(words)
    if main in ("restated", "resumed") and source and not line.claimed:
        between = step.page.lines[source.position + 1 : line.position]
        near = (one for one in between if step.page.displays_between(one, line) < 2)
        is_bound = line.inline and cues.binds(line.prose)
        if is_bound or line.statement in source.statement.conditions or any(map(_opens_a_case, near)):
            return cost("named"), "named"
    rows = "hedged" * is_hedged, "foreign" * cues.is_foreign(words), "in passing" * (line.inline and main != "chain")
    return cost(main, *rows), main


def _opens_a_case(line: Line) -> bool:
    sign = line.members[-1].sign
    return line.is_case or sign == "sim" or sign[:1] in ("<", ">") and not cues.assumes(line.sentence)


def _doubt_of_a_row(step: Step, premise: Equation, unknown: Formula | None) -> str:
    """Whether the row is meant to follow from the premise, and is not a second equation or another estimate."""
    line, page = step.line, step.page
    name = names.name_of(unknown) if unknown else None
    if line.statement.implied:
        return "solution"
    if premise.line is line:  # the model's own first-order condition
        return (
            "solution"
            if name and cues.mentions("likelihood", f"{line.sentence} {name.text.replace('_', ' ')}")
            else "imposed"
        )
    if premise.relation.sides[0] == unknown or line.statement in premise.line.statement.conditions:
        return "imposed"
    since = (
        other for other in page.equations if other.line.position > premise.line.position and other.line in page.solved
    )
    roots = [
        other.line
        for other in since
        if unknown and names.without_hats(other.relation.sides[0]) == names.without_hats(unknown)
    ]
    if roots:  # it has been solved already: this is the second root, or something else
        return "solution" if roots[-1].statement.passage is line.statement.passage else "imposed"
    is_next = not page.displays_between(premise.line, line) and (premise.by or premise.line in page.solved)
    return "solution" if is_next or name and names.is_estimate(name) and premise.by else "imposed"


def _main_doubt(step: Step, trial: Trial) -> str:
    line, question = step.line, trial.question
    left, right = step.lefts[0], step.right.readings[0]
    after = cues.first_sentence(line.statement.passage.after)
    if step.place == 1 and (cues.denies(line.sentence) or len(line.members) == 2 and cues.retracts(after)):
        return "denied"
    if premise := question.premise:
        return _doubt_of_a_row(step, premise, question.unknown)
    if is_numeric(left) and is_numeric(right):
        return "chain" if size(left) + size(right) > 2 and step.sign[0] not in "<>" or step.place > 1 else "imposed"
    if step.sign == "sim":
        return "operation"
    if step.sign[0] in "<>":
        return "operation"  # nobody imposes what can never hold
    if isinstance(right, Name) and right not in trial.unfolding.chosen and right.text not in atoms(trial.sides[0]):
        return "named"
    if is_numeric(right) and size(right) < 4 and not is_numeric(trial.sides[0]):
        is_long = step.place > 1 or size(left) > LONG
        return "identity" if right == ZERO and is_long and not step.is_set_to_zero else "imposed"
    if step.place > 1 and not (is_head(left) and size(left) < SHORT and restated(trial)):
        return "imposed" if left == ZERO else "chain"
    if earlier := restated(trial):
        if line.claimed and isinstance(right, t.Cases):
            return "named"  # the proof takes its cases one at a time
        is_worked = isinstance(left, t.Derivative) and earlier.source is not None and earlier.source.head != left
        if is_worked or line.claimed or family(left):
            return "operation"
        if earlier.is_lenient or is_recurrent(left, right):
            return "named"
        source = earlier.source.line if earlier.source and not line.inline else None
        is_near = source and source.section is line.section and not step.page.displays_between(source, line)
        return "resumed" if is_near else "restated"
    if is_operation(left):
        return "operation"
    if is_head(left) and not (isinstance(left, t.Apply) and is_density(left)):
        return "restated" if isinstance(left, t.Call) and trial.sides[0] != left else "named"
    following = step.page.lines[line.position + 1 : line.position + 2]
    is_solved = len(line.members) == 2 and any(other.statement.implied for other in following)
    is_long = len(line.members) > 2 or min(size(left), size(right)) >= 4 and size(left) + size(right) > 8
    return (
        "identity" if is_long and not (is_solved or line.statement.implied or cues.supposes(step.said)) else "imposed"
    )


def discounts(step: Step, slip: Explanation) -> Iterator[str]:
    """What makes it likelier that an edit mends the step by chance, or stands for a reason that the author had."""
    trial, question = slip.trial, slip.trial.question
    both, cast = t.Listing(trial.sides), trial.cast
    # Numbers that were given for one example may not be meant for a formula that still has letters, nor for a bound.
    has_values = any(meaning.is_value for meaning in trial.unfolding.meanings)
    yield "inside" * (has_values and slip.slip == "direction")
    yield "may vanish" * (has_values and not is_numeric(both) and not question.premise)
    if slip.mended is None:
        is_open = (
            not cast.kinds.isdisjoint((t.Apply, t.Moment, t.Optimum))
            or cast.is_flat
            or cast.has_arrays
            or cast.is_piecewise
        )
        is_open |= (
            any(isinstance(node, t.Fold) and node.high == names.UNKNOWN_SIZE for node in cast.nodes)
            and not question.premise
        )
        is_open |= any(isinstance(node, t.Fold) and is_over_outcomes(node) for node in cast.nodes) or bool(cast.follows)
        members = {node.base for node in cast.nodes if isinstance(node, t.Index)}
        is_open |= any(term in members for term in terms(both))  # n beside the n_i may be their total
        is_open |= (
            t.free_names(trial.sides[0]) != t.free_names(trial.sides[1]) and not question.premise and not trial.varying
        )
        is_open |= (
            any(
                isinstance(n, t.Fold) and isinstance(n.body, t.Index) and not all(n in s.walk() for s in trial.sides)
                for n in terms(question.left)
            )
            and not question.premise
        )
        is_open |= question.premise is not None and not (question.premise.by or step.line.statement.implied)
        is_open |= names.CONSTANT.text in t.free_names(both)
        yield "may vanish" * (
            slip.slip != "direction" and is_open and not _repeats_a_term(question.right, question.left)
        )
        return
    written = question.left if slip.on_left else question.right
    before, after = trial.unfolding(written), trial.unfolded(slip.mended)
    yield "short" * (max(size(written), size(slip.mended)) < SHORT and not question.premise)
    # A letter that stands nowhere else can have no reason to equal another.
    elsewhere = (
        t.free_names(side) for line in step.line.section.fellows if line is not step.line for side in line.formulas
    )
    gone, is_stray = atoms(before) - atoms(after), False
    if gone and gone.isdisjoint(atoms(trial.sides[slip.on_left])) and slip.slip == "symbol":
        is_stray = gone.isdisjoint(frozenset().union(*elsewhere)) and step.page.lines[1:] != []
    is_other = atoms(after) != atoms(before) and not is_stray
    is_chance = contains(both, t.Moment) or bool(cast.variates)
    # A function with no formula may have any symmetry, so an edit inside it shows nothing.
    kinds = (t.Apply, t.Moment) if slip.slip == "symbol" else (t.Apply,)
    old, new = ({term for term in terms(side) if isinstance(term, kinds)} for side in (before, after))
    is_inside = not new <= old or new != old and slip.slip == "sign"
    is_inside |= any(isinstance(n, t.Moment) and is_numeric(n) for n in cast.nodes)
    is_inside |= contains(both, t.Moment) and any(
        isinstance(n, t.Pow) and isinstance(n.base, t.Neg) for n in cast.nodes
    )
    is_dropped = (
        slip.slip == "stray part"
        and slip.on_left
        or slip.slip == "lost part"
        and _is_written(slip.mended, written, question.left)
    )
    is_inside &= step.sign != "sim" and (slip.slip != "operator" or contains(both, t.Moment))
    may_vanish = is_chance and slip.slip in ("stray part", "lost part", "factor")
    may_vanish |= is_dropped and not question.premise or is_other and slip.slip != "symbol"
    may_vanish |= not {names.letter(Name(text)) for text in gone}.isdisjoint(
        names.letter(Name(text)) for text in atoms(after)
    )
    may_vanish |= cast.is_flat and slip.slip not in ("sign", "digit")
    may_vanish |= cast.is_piecewise and bool(step.line.statement.conditions or slip.slip.endswith(("symbol", "part")))
    yield "inside" if is_inside else "may vanish" if may_vanish else "other letters" * is_other
    yield "long" * (size(written) > LONG and not (may_vanish or is_inside))
    earlier = restated(trial)
    is_copy = (
        earlier is not None
        and earlier.source is not None
        and names.without_hats(slip.mended) == names.without_hats(earlier.body)
    )
    is_copy |= (
        question.premise is not None
        and slip.mended in question.premise.relation.sides
        and not step.line.statement.implied
    )
    is_elsewhere = any(m.source and m.source.line.section is not step.line.section for m in trial.unfolding.meanings)
    is_copy |= slip.slip == "negation" and step.place == 1 and is_elsewhere  # a loss, for a log-likelihood
    yield "variant" * (is_copy and not step.line.claimed and not cues.summarises(step.line.section.title))


def _is_written(mended: Formula, written: Formula, other: Formula) -> bool:
    """Whether what the edit puts in is a sum or a product that stands in the other side, and so may be 0 or 1."""
    added = [part for part in mended.walk() if part not in written.walk() and size(part) > 2]
    return any(part in other.walk() for part in added)


def _repeats_a_term(written: Formula, other: Formula) -> bool:
    """Whether a long term stands twice in a sum, as one does that was copied and never changed."""
    bodies = [
        [term.body if isinstance(term, t.Neg) else term for term in getattr(side, "terms", ())]
        for side in (written, other)
    ]
    return (
        any(size(term) > SHORT and bodies[0].count(term) > 1 >= bodies[1].count(term) for term in bodies[0])
        and len(bodies[0]) == 2
    )
