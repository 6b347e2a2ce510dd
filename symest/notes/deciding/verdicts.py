"""From the cheapest explanation of a step to its verdict, and the reason."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...formula import tree as t
from ...formula.context import Context, Variable
from ...formula.tree import Formula, Name
from ...formula.values import Divergent, OutOfReach
from ...judge import judge
from ...judge.claims import Comparison
from ...judge.proof import proves
from .. import names
from ..costs import MARGIN, TABLE, Change, cost
from ..meaning.definitions import is_head
from ..meaning.page import ZERO, differentiated, is_recurrent
from ..meaning.ranges import whole_numbers
from ..names import contains, free, is_numeric, parts, size
from ..reading import cues
from ..reading.dots import UNCLEAR
from ..report import Finding
from ..wording import spoken
from ..worlds.cast import is_density
from . import blame, doubts
from .misprints import improper, oddities
from .questions import questions
from .reservations import reservations
from .search import Explanation, Search
from .step import Step
from .trial import Trial

_IMPOSED = ("def", "!", "triangle", "delta", "set")  # written over the sign
_LAW = "a distribution, assumed or stated"
MAX_PROOF = 250  # nodes


def decide(step: Step) -> Finding:
    if settled := _unasked(step):
        return settled
    if not (asked := list(questions(step))) and not step.is_asymptotic:
        return step.given(_LAW) if step.sign == "sim" else step.unchecked("it is not said what the constant is free of")
    search, doubted = Search(step, asked), None
    for explanation in search:
        if not explanation.slip:
            held = step.line.claimed and _misprinted(step) or _held(step, explanation.trial)  # a proof may repeat it
            return doubted or held if not held.holds and doubted else held
        price, row = doubts.doubt(step, explanation.trial)
        if explanation.cost < price and (wrong := blame.refuted(step, explanation, search)):
            return wrong
        if explanation.cost < price + MARGIN and not doubted and TABLE[row].wording:
            doubted = blame.suspected(step, explanation, row)
    return doubted or _misprinted(step) or _undecided(step, search)


def _misprinted(step: Step) -> Finding | None:
    oddity = next(oddities(step), "")
    for law in [law for law in step.page.laws if law.line is step.line and law.is_written_out and step.place == 1]:
        if not oddity and (oddity := improper(step, law)):
            step.page.laws.remove(law)  # later steps must not lean on it: it may be one piece of a density
    return step.unchecked(f"it may be misprinted: {oddity}", suspect=True) if oddity else None


def _unasked(step: Step) -> Finding | None:
    """The steps that claim nothing, and those whose claim we cannot state."""
    left, right, line = step.left.formula, step.right.formula, step.line
    if step.right.side.passage.switched_off:
        return step.unchecked("checking is switched off here")
    if step.sign in (":=", "gets", "in", "!=") or step.right.note.lower() in _IMPOSED:
        return step.given("a definition or a condition")
    if line.statement.hypothesis:
        return step.given("a hypothesis")
    if line.statement.aside and step.place == 1 and (left is None or is_head(left) or isinstance(left, t.Listing)):
        return step.given("a condition or a definition")
    if misprint := step.right.misprint or step.place == 1 and step.left.misprint:
        return step.unchecked(f"it cannot be meant as it is printed: {misprint}", suspect=True)
    if left is None or right is None:
        is_named = step.place == 1 and step.sign == "=" and _is_new(step, left)
        if is_named or step.sign == "sim":
            return step.given("a definition" if is_named else _LAW)
        return step.unchecked(f"a side could not be read: {step.left.problem or step.right.problem}")
    if step.sign == "other" or step.sign == "to" and not step.tends:
        is_condition = (names.name_of(left) or isinstance(left, t.Listing)) and size(right) < 3
        is_condition |= any(text.startswith(("bb:", "cal:")) for text in free(left))  # f: ℝⁿ → ℝ
        return step.given("a condition") if is_condition else step.unchecked("this sign is not one that is checked")
    if any(isinstance(side, t.Listing) and (not side.brackets or t.DOTS in side.items) for side in (left, right)):
        return step.given("a list of values")
    if step.place > 1 and names.PLUS_MINUS in {*left.walk()} - {*right.walk()} and not isinstance(right, t.Listing):
        return step.unchecked("it is not said which sign is taken")
    if t.DOTS in (left, right) or names.trails_off(left):
        is_list = all(side == t.DOTS or is_head(side) for side in (left, right))
        return step.given("a list") if is_list else step.unchecked("dots stand for what is not written")
    if _may_be_complex(t.Listing((left, right))) and not (step.place == 1 and _is_new(step, left)):
        return step.unchecked("it may be about complex numbers")
    sides = [side for side in (left, right) if not is_numeric(side) or side == t.PI]
    sides = [] if contains(left, t.Moment) and contains(right, t.Moment) else sides
    is_lone = step.place == 1 or all(member.sign[:1] in "<>" for member in line.members)
    if step.sign[0] in "<>" and sides and is_lone and not (line.statement.implied and len(line.members) == 2):
        if all(isinstance(x, t.Index | t.Constant | t.Listing) or is_head(x) and size(x) < 4 for x in sides):
            return step.given("a range")
        if step.is_supposed or line.statement.aside:
            return step.given("a condition")
    return None


def _may_be_complex(formula: Formula) -> bool:
    """Whether an i or a j that is no index stands as a factor, or a matrix is conjugated."""
    factors = {factor for product in parts(t.Mul, formula) for factor in product.factors}
    if any(x.exponent == Name("H") and getattr(x.base, "text", "").isupper() for x in parts(t.Pow, formula)):
        return True
    return any(Name(unit) in factors for unit in {"i", "j"} & t.free_names(formula) - whole_numbers([formula]).keys())


def _is_new(step: Step, side: Formula | None) -> bool:
    """Whether it is a symbol, or a function, that has had no formula so far."""
    named = side.children()[0] if isinstance(side, t.Call | t.Pow | t.Neg) and is_head(side) else side
    return isinstance(named, Name | t.Index | t.Apply) and is_head(side) and not step.scope.stated(named)


def _held(step: Step, trial: Trial) -> Finding:
    question, premise = trial.question, trial.question.premise
    for kind in ("custom", "assumption"):
        if unsaid := [change for change in trial.changes if change.row.kind == kind]:
            said = " and ".join(map(blame.worded, unsaid))
            if unsaid == [Change("scalars")] and doubts.has_matrices(step, trial):
                return step.unchecked("it fails as written, and holds only if its matrices are numbers", suspect=True)
            if kind == "custom":
                return step.unchecked(said)
            if cost(doubts.doubt(step, trial)[1]) < cost("sign"):  # no slip could be shown in such a line
                return step.given("an assumption, or an equation being imposed")
            return step.unchecked(f"it fails as written, and holds only if {said}", suspect=True)
    if _repeats_a_value(step, trial):
        return step.given("a value or a case, as before")
    reservation = next(reservations(step, trial), None)
    if premise:
        step.page.solved.add(step.line)
        if premise.tacit and not question.unknown:
            return step.given(f"the derivative on line {premise.line.members[-1].number} is set to zero")
    elif step.place == 1 and step.line.statement.implied and trial.unfolding.chosen and not reservation:
        step.page.solved.add(step.line)
    if reservation:
        return reservation
    exactly = _exactly(trial)
    if exactly is False:
        return step.unchecked("the sides agree only to the first ten digits")
    is_endless = isinstance(trial.obstacle, Divergent | OutOfReach) or trial.cast.has_series
    where = " where they converge" * (is_endless and "worked" in trial.cast.supposed and not is_numeric(*trial.sides))
    step.page.bases.update(trial.bases)
    step.left.prefer(question.left)
    step.right.prefer(question.right)
    return step.finding("proved" if exactly else "sampled", _why(step, trial) + where + blame.using(trial))


def _repeats_a_value(step: Step, trial: Trial) -> bool:
    """Whether it only says `x = 0` again, as a sentence does that takes up a case."""
    meaning = trial.unfolding.chosen.get(trial.question.left) if step.line.inline and step.place == 1 else None
    return bool(meaning and meaning.is_lenient and meaning.source and meaning.body == trial.question.right)


def _exactly(trial: Trial) -> bool | None:
    """Whether the judge's exact algebra shows it; False if that refutes numbers which agree on the machine."""
    cast, (left, right) = trial.cast, trial.posed(*trial.sides)
    if left == right:
        return True
    is_supposed = trial.supposed and "worked" not in cast.supposed or cast.equations
    if trial.sense[0] in "<>" or trial.sense in ("alike", "units", "roughly", "near") or is_supposed or cast.has_arrays:
        return None
    if cast.follows or cast.kinds & {t.Moment, t.Listing, t.Optimum} or size(left) + size(right) > MAX_PROOF:
        return None
    if is_numeric(left + right) and not cast.kinds & {t.Integral, t.Limit, t.Fold} and "base" not in cast.supposed:
        verdict = judge(Comparison(left, "=", right), Context())
        return verdict.kind == "proved" or (False if verdict.kind == "wrong" and trial.sense == "=" else None)
    arities = {text: cast.arities.get(text, 0) for text in cast.ranks}
    variables = {text: Variable(Name(text), cast.range(text, k), length=(None,) * k) for text, k in arities.items()}
    right = right + t.CONST if trial.sense in ("term", "either") else right
    varying = tuple(map(Name, trial.varying)) if trial.sense in ("factor", "term", "either") else ()
    sign = "propto" if trial.sense == "factor" else "="
    return proves(Comparison(left, sign, right, varying), Context(variables)) or None


def _why(step: Step, trial: Trial) -> str:
    varying, premise = ", ".join(spoken(Name(text)) for text in trial.varying), trial.question.premise
    if premise:
        verb = "satisfies" if trial.question.unknown else "follows from"
        return f"it {verb} {blame.source_of(premise, step)}"
    if expansion := trial.question.expansion:
        return f"the sides agree to order {expansion.order}" if expansion.order else "the sides have the same limit"
    if Change("moments of a law") in trial.changes:
        return "it is linear in normal variables, and has this mean and variance"
    return {
        "=": "the two sides are equal",
        **dict.fromkeys(("digits", "units"), "it holds to the digits shown"),
        "factor": f"the sides are proportional in {varying}",
        "term": f"the sides differ by a term free of {varying}",
        "either": f"the sides differ by a constant free of {varying}",
        "alike": f"the sides rise and fall together in {varying}",
        "solves": "the objective is stationary there, and better at none of the points tried",
        "primitive": "the right side has the integrand as its derivative",
    }.get(trial.sense, "it holds wherever it was tried, with the letters that have no range positive")


def _undecided(step: Step, search: Search) -> Finding:
    """`given` is earned by a new symbol, a stated assumption or an imposed equation."""
    left, right = step.lefts[0], step.right.readings[0]
    if step.is_asymptotic and not names.trails_off(right):
        return _unexpanded(step, search)
    if reason := next(_earned(step, left, right), None):
        return step.given(reason)
    if names.trails_off(right):
        return step.unchecked(UNCLEAR)
    if not search.nearest or not (search.is_complete or search.nearest[-1].distance):
        return step.unchecked("there are too many ways to read it")
    nearest = search.nearest[-1]
    if nearest.linked and not nearest.distance and any(nearest.apart):
        return step.unchecked("the means and variances that the page states do not settle it")
    if lone := sorted(text for text in nearest.apart[0] | nearest.apart[1] if not set(text) & set("# ")):
        return step.unchecked(f"only one side depends on {spoken(Name(lone[0]))}, and the page does not link the two")
    tried = [trial for trial in search.tried if trial.unfolding is nearest.unfolding]
    if void := next((trial for trial in tried[:2] if trial.outcome == "void" and trial.sense != "roughly"), None):
        is_rooted = is_numeric(left, right) and any(call.function == "sqrt" for call in void.cast.calls)
        is_lost = is_rooted or isinstance(void.obstacle, Divergent) and not void.unfolding.chosen
        reason = str(void.obstacle or "no values were found that meet what the page says")
        return step.unchecked(reason, suspect=is_lost and t.INFINITY not in (left, right) and doubts.has_no_value(void))
    price, row = doubts.doubt(step, bare := search.nearest[0])
    if step.sign[0] in "<>":
        is_plain = not (any(nearest.apart) or doubts.is_opaque(nearest)) and price >= cost("operation")
        if is_plain and step.place > 1 and (point := blame.witness(nearest, "the left side", "the right side")):
            return step.unchecked(f"it holds only on some range that is not written: {point[1]}", suspect=True)
        return step.unchecked("it may lean on ranges or facts that are not written")
    is_claim = row in ("chain", "operation", "identity") and price >= cost("identity") and t.DOTS not in bare.cast.nodes
    is_understood = step.scope.model or step.line.section.says("independent")
    is_claim &= bool(is_understood) or not (doubts.is_opaque(bare) and cues.supposes(step.said))  # of what was made up
    if is_claim and bare.outcome == "fails" and not (bare.unfolding.chosen or bare.cast.follows or any(bare.apart)):
        # Nothing was guessed.
        return blame.suspected(step, Explanation(price, bare), "chain")
    return step.unchecked("the sides differ in general, but may agree under a condition given in words")


def _unexpanded(step: Step, search: Search) -> Finding:
    if step.sign == "approx":
        return step.unchecked("an approximation whose accuracy is not stated")
    for trial in search.nearest[-1:] if search.is_complete else ():
        is_polynomial = names.degree(trial.sides[0], free(trial.sides[0])) < math.inf  # whose letter may be large
        is_plain = not (is_polynomial or any(trial.apart) or names.remainders(step.lefts[0]) or step.may_be_qualified)
        if is_plain and trial.outcome == "fails" and (point := blame.witness(trial, *blame.TERMS)):
            return step.unchecked(f"a term is wrong or missing{blame.using(trial)}: {point[1]}", suspect=True)
    return step.unchecked("it was not shown that the remainder is of this order")


def _earned(step: Step, left: Formula, right: Formula) -> Iterator[str]:
    line, is_first = step.line, step.place == 1
    if step.sign == "sim":
        yield _LAW
    if step.right.note and not step.right.note.startswith("("):
        yield "it holds under the condition written at the sign"
    if ZERO in (left, right) and any(map(differentiated, line.formulas)):
        yield "the derivative is set to zero"
    if step.sign[0] in "<>" and line.inline and size(left) + size(right) < 6:
        yield "a range"
    if step.sign not in ("=", "propto") or step.follows_from_a_law:
        return
    is_bare = isinstance(right, Name | t.Index) or isinstance(right, t.Pow) and is_head(right)
    is_chance = all(any(map(is_density, parts(t.Apply, side))) for side in (left, right))
    names_the_left = _is_new(step, left) and step.is_after_names
    names_the_right = _is_new(step, right) and (is_bare or not (is_first or is_chance))
    if (names_the_left or names_the_right) and not doubts.is_rule(left, right) or step.puts_a_name:
        yield "a definition"
    if is_first and isinstance(left, Name | t.Index | t.Apply | t.Pow) and is_head(left):
        if is_numeric(right) or is_recurrent(left, right) or line.inline or cues.announces_another(step.said):
            yield "a value, or a new meaning"
        earlier = None if line.claimed or cues.summarises(line.section.title) else step.scope.stated(left)
        if earlier and earlier.line and earlier.line.section is not line.section:
            yield "a new meaning, in a new section"
    if is_first and (step.is_supposed or line.is_case):
        yield "an assumption, or an equation being imposed"
    is_plain = len(line.members) == 2 and not contains(left + right, t.Integral, t.Moment, t.Limit, t.Derivative)
    if not line.statement.implied and (step.is_being_solved or is_plain and is_numeric(left) != is_numeric(right)):
        yield "an equation being imposed"
