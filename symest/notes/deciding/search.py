"""One best-first search over readings, definitions, suppositions and slips, for the cheapest that explains a step."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice, takewhile
from typing import Any

from ...formula import tree as t
from ...formula.tree import Formula
from ...frozen import frozen
from ..costs import LENIENT, MARGIN, Change, cost
from ..meaning.definitions import is_head
from ..meaning.kinship import is_dependent
from ..meaning.shapes import units
from ..meaning.unfolding import Unfolding, atoms, unfoldings, variations
from ..names import contains, estimated, is_estimate, is_numeric, letters, size
from ..worlds.arithmetic import TooLong
from . import doubts
from .discounts import discounts, is_bypassed
from .edits import COMMON, RARE, edits
from .mixups import remarked
from .step import Step
from .suppositions import suppositions, worked_out
from .trial import Question, Trial

# What may have been spent when a task of up to this cost is taken up, so that no kind of explanation starves the next.
BUDGETS = ((cost("sign"), 30_000), (LENIENT, 60_000), (cost("factor"), 85_000), (math.inf, 125_000))
EDITING = 25  # the effort of making one edit
FAR, NEAR = 5, 2  # sides that differ in more things than these are not equal; are not one edit apart
MAX_MARKS = 8
SMALL = 120  # nodes, up to which suppositions are also tried with every definition written out
Task = partial[Any]
_OPPOSITE = {"<": ">", "<=": ">", ">": "<", ">=": "<"}


@frozen
class Explanation:
    """The step holds in `trial`; or, if there is a `slip`, it fails there and would hold with one side `mended`."""

    cost: float
    trial: Trial
    slip: str = ""
    mended: Formula | None = None
    on_left: bool = False


def _is_solved(question: Question, name: Formula) -> bool:
    meaning = question.scope.stated(name)
    return meaning is not None and meaning.line in question.scope.page.solved and name in question.right.walk()


class Search:
    """`nearest` are the trials of the plain reading whose sides come closest to depending on the same things."""

    def __init__(self, step: Step, asked: list[Question]) -> None:
        self.step, self.plain = step, next(iter(asked), None)
        self.nearest: list[Trial] = []
        self.tried: list[Trial] = []
        self.is_complete = True
        self._is_mended = False
        self._queue: list[tuple[float, int, Task | Explanation]] = []
        self._budget = 0
        self._order = count()
        self._seen: set[object] = set()
        for question in asked:
            self._add(question.cost, partial(self._open, question))

    def __iter__(self) -> Iterator[Explanation]:
        """The cheapest first."""
        while self._queue:
            price, _, task = heapq.heappop(self._queue)
            self._budget = next(budget for most, budget in BUDGETS if price < most)
            if isinstance(task, Explanation):
                yield task
            elif self.step.effort.spent > self._budget and task.func not in (self._explore, self._unmended):
                self.is_complete = False
            elif found := task():
                yield found

    def _add(self, price: float, task: Task | Explanation) -> None:
        heapq.heappush(self._queue, (price, next(self._order), task))

    def _open(self, question: Question) -> None:
        kept = frozenset(node for node in question.unknown.walk()) if question.unknown else frozenset()
        if question.expansion:  # what is near a point is not at it
            kept |= {x for pair in question.expansion.near for x in letters(*pair)}
            kept |= {name for name in letters(question.right) if is_estimate(name)}
        if not question.premise:  # beside its estimate, a parameter is free
            written = letters(question.left, question.right)
            is_formula = self.step.place == 1 and isinstance(question.left, t.Apply)  # for every value of its arguments
            kept |= {x for x in letters(question.right) if is_formula and x in question.left.children()[1:]}
            kept |= {estimated(name) for name in written if is_estimate(name) and _is_solved(question, estimated(name))}
        trials = self._queued(question, unfoldings(question.scope, question.compared, kept))
        if not trials:
            return
        least = min(trial.distance for trial in trials)
        close = [trial for trial in trials if trial.distance == least]
        if close[0].unfolding.fixes and trials[0].distance <= NEAR:  # they may have met only by that
            least, close = trials[0].distance, [trials[0], *close]
        # The fewest definitions that bring the sides together, and the most that do so without fixing a letter.
        free = [trial for trial in close if not trial.unfolding.fixes]
        joined = [trial for trial in free if not any(trial.apart)]
        nearest = list(dict.fromkeys([close[0], *[x for x in joined if x.is_even][:1], *joined[-1:], *free[-1:]]))
        self.nearest = nearest if question is self.plain else self.nearest
        is_usual = all(
            change.row.kind == "reading" or change.name in ("capital", "truncated") for change in question.changes
        )
        is_usual &= all(change.name not in ("notation", "fewer", "both constants") for change in question.changes)
        for trial in nearest if is_usual and least <= FAR else ():
            supposes = trial is nearest[0] or trial.cost < 1 and sum(map(size, trial.sides)) < SMALL
            self._add(trial.cost + cost("worked"), partial(self._explore, trial, True, supposes))
        for trial in [x for x in free if x not in nearest and x.cost < 1][:2] if is_usual and not least else ():
            self._add_slips(trial, COMMON)  # with only some definitions written out
        if question is self.plain and question.sense in ("=", "factor", "term", "either"):
            self._add(nearest[-1].cost + cost("symbol"), partial(self._remark, nearest[-1]))
        is_loose = [change.name for change in question.changes] in (["dropped"], ["rescaled"], ["copied"])
        if is_loose and least <= NEAR:  # a slip still shows
            self._add_slips(nearest[0], COMMON)
        if is_usual and question.sense != "roughly":
            met = list(dict.fromkeys(term for trial in trials for term in trial.unfolding.chosen))
            self._add(question.cost + cost("other side"), partial(self._vary, question, kept, met, least))

    def _vary(self, question: Question, kept: frozenset[Formula], met: list[Formula], least: int) -> None:
        found = variations(question.scope, question.compared, kept, met)
        trials = [one for one in self._queued(question, found, min(least, NEAR)) if one.distance <= least]
        for trial in sorted(trials, key=lambda trial: (trial.distance, trial.cost))[:2]:
            is_closer = trial.distance < least
            self._add(trial.cost + cost("worked"), partial(self._explore, trial, is_closer, is_closer))

    def _trials(self, question: Question, found: Iterable[Unfolding]) -> Iterator[Trial]:
        for unfolding in found:
            if self.step.effort.spent > self._budget:
                self.is_complete = False
                break
            trial = Trial(question, unfolding, self.step.effort)
            self.step.effort.spent += sum(map(size, trial.sides)) // 2
            yield trial

    def _queued(self, question: Question, found: Iterable[Unfolding], reach: int = FAR) -> list[Trial]:
        trials = []
        for trial in self._trials(question, found):
            premise = question.premise and trial.unfolding(question.premise.relation)
            identity = trial.sides, premise, question.sense, question.varying, question.also, question.expansion
            if identity not in self._seen:
                self._seen.add(identity)
                trials.append(trial)
                if trial.distance <= reach and doubts.is_worth_trying(trial):
                    is_astray = trial.distance > min(one.distance for one in trials) + 1  # not worth an integration
                    for one in (trial, *(() if is_astray else worked_out(trial))):
                        self._add(one.cost, partial(self._try, one))
        return trials

    def _try(self, trial: Trial) -> Explanation | None:
        self.tried.append(trial)
        is_told = any(change.stated or change.name == "equation" for change in trial.supposed)
        if trial.outcome == "void" and is_told and isinstance(trial.obstacle, TooLong):
            self.is_complete = False  # no world was found that meets what the page says
        if trial.outcome != "holds":
            return None
        if trial.sides[0] != trial.sides[1] and trial.cast.is_flat and Change("scalars") not in trial.supposed:
            is_forced = bool(trial.question.changes) and not any(one.cast.is_flat for one in self.nearest)
            if is_forced or any(change.name != "worked" for change in trial.supposed):
                return None
            self._add(trial.cost + cost("transpose"), partial(self._refit, trial))
            self._add((misfit := trial.supposing(Change("misfit"))).cost, Explanation(misfit.cost, misfit))
            return None
        return Explanation(trial.cost, trial)

    def _refit(self, trial: Trial) -> None:
        """It holds for numbers and no shapes fit it: would they with one transpose more or less?"""
        left, right = trial.question.left, trial.question.right
        is_plain = all(change.name == "row" for change in trial.question.changes)
        found = (trial.asking(right=new) for new in edits("transpose", right, left) if is_plain)
        afforded = takewhile(lambda _: self.step.effort.spent < self._budget, found)
        for mended in islice((one for one in afforded if not one.cast.is_flat and one.outcome == "holds"), 1):
            written = trial.supposing(Change("shapes", t.Listing(tuple(mended.cast.formulas), "")))
            self._found(Explanation(0, written, "transpose", mended.question.right))

    def _explore(self, trial: Trial, in_full: bool, supposes: bool) -> None:
        """What would save a trial that fails, and what slips would make it fail."""
        if not doubts.is_worth_trying(trial):
            return
        worked = next(worked_out(trial), None)
        is_termwise = all(contains(side, t.Integral) or t.INFINITY in side.walk() for side in trial.sides)
        bases = [trial] if worked is None else [trial, worked] if is_termwise or trial.cast.variates else [worked]
        for base in bases:
            self._add_slips(base, (*COMMON, *RARE * (in_full and base is bases[0])))
        if not supposes:
            return
        is_joint = is_dependent(self.step.line.section) or getattr(trial.question.left, "operator", "") == "Cov"
        for other in suppositions(bases[0]):
            self._add(other.cost, partial(self._try, other))
            is_stated = all(change.row.kind == "reading" for change in other.supposed)
            is_denied = Change("independent") in other.supposed and (is_joint or other.is_entangled)
            if other.supposed[-1].name != "centred" and not is_denied:  # under the first, too much is 0
                self._add_slips(other, (*COMMON, *(RARE if other.is_determined else RARE[:1] * is_stated)))

    def _add_slips(self, trial: Trial, kinds: tuple[str, ...]) -> None:
        limit = doubts.doubt(self.step, trial)[0] + MARGIN - trial.cost_under_a_slip
        limit -= cost("long") * (size(trial.question.right) > doubts.LONG)
        if trial.sense in _OPPOSITE:
            kinds = ("direction",) * (not trial.supposed and doubts.is_worth_trying(trial))
        elif Change("scalars") in trial.supposed:
            kinds = ("sign", "digit")  # between numbers, a power is too easily found that stands for a transpose
        elif Change("worked") in trial.supposed[-1:] or kinds[-1:] == RARE[-1:] and not any(worked_out(trial)):
            kinds += ("arithmetic" if all(map(is_numeric, trial.sides)) else "unmended",)
        kinds = tuple(kind for kind in kinds if kind != "transposed" or trial.cast.has_arrays)
        left = trial.question.left  # to edit what is being worked out is to ask another question
        is_named = self.step.place == 1 and (is_head(left) or doubts.is_operation(left) and contains(left, t.Apply))
        is_named |= is_numeric(trial.sides[0]) and isinstance(trial.question.right, t.Number)
        is_settled = self.step.is_left_settled or Change("copied") in trial.changes
        is_editable = trial.sense not in ("solves", "alike", "near") and not (is_named or is_settled)
        is_averaged = trial.spreads or contains(t.Listing(trial.sides), t.Moment) and trial.cast.variates
        for kind in kinds if trial.distance <= NEAR + 2 * bool(is_averaged) else ():
            is_either = kind in (*COMMON[:-1], *RARE[:-1]) and (kind != "brackets" or self.step.place > 1)
            for on_left in (False, True)[: 1 + (is_either and is_editable)]:
                if (price := cost(kind, "on the left" * on_left)) < limit:
                    price = max(trial.cost_under_a_slip + price, trial.cost + 0.01)
                    work = self._unmended if kind in ("arithmetic", "unmended") else self._mend
                    self._add(price, partial(work, trial, kind, on_left))

    def _mend(self, trial: Trial, kind: str, on_left: bool) -> None:
        if trial.outcome == "holds" or trial.outcome == "void" and not doubts.has_no_value(trial):
            return
        left, right = trial.question.left, trial.question.right
        if kind == "direction":
            opposite = trial.asking(sense=_OPPOSITE[trial.sense])
            is_closed = atoms(trial.sides[1]) <= atoms(trial.sides[0]) or is_numeric(trial.sides[0])
            if is_closed and opposite.outcome == "holds":
                is_sure = opposite.supposing(Change("signed")).outcome == "holds"
                self._found(Explanation(0, trial, kind), "one-signed" * (not is_sure))
            return
        after = [row.formula] if (row := self.step.following) and row.formula else []
        borrowed = t.Listing((*trial.question.compared[:1], left, trial.sides[0], *after))
        found = edits(kind, *((left, right) if on_left else (right, borrowed)))
        for mended in self._mending(trial, kind, found, on_left):
            self._found(Explanation(0, trial, kind, mended, on_left))

    def _remark(self, trial: Trial) -> None:
        """A letter with other marks has other definitions, so the mended step is unfolded afresh."""
        if doubts.doubt(self.step, trial)[0] + MARGIN < cost("symbol") or not doubts.is_worth_trying(trial):
            return
        for mended in islice((x for x in remarked(self.step, trial) if x != trial.question.left), MAX_MARKS):
            question = replace(trial.question, right=mended)
            met = (x for x in self._trials(question, unfoldings(question.scope, question.compared)) if not x.distance)
            if any(x.cost < cost("far") and doubts.is_worth_trying(x) and x.outcome == "holds" for x in met):
                if trial.outcome == "fails":
                    self._found(Explanation(0, trial, "symbol", mended))
                return

    def _unmended(self, trial: Trial, kind: str, _: bool) -> None:
        is_near = not any(trial.apart) or trial.is_determined or self.step.follows_from_a_law and not trial.apart[1]
        is_near = is_near or not trial.apart[1] and is_bypassed(self.step, Explanation(0, trial, kind))
        if is_near and (kind == "arithmetic" or not self._is_mended) and trial.outcome == "fails":
            self._found(Explanation(0, trial, kind), "unsure" * (kind == "unmended" and not self.is_complete))

    def _found(self, slip: Explanation, *more: str) -> None:
        self._is_mended = True
        rows = {slip.slip, "on the left" * slip.on_left, *more, *discounts(self.step, slip)}
        slip = replace(slip, cost=slip.trial.cost_under_a_slip + cost(*sorted(rows)))
        self._add(slip.cost, slip)

    def _mending(self, trial: Trial, kind: str, found: Iterable[Formula], on_left: bool) -> list[Formula]:
        question, effort = trial.question, self.step.effort
        is_shaped = kind == "symbol" and trial.cast.has_arrays
        shaped = dict(units(t.Listing(trial.sides))).keys() if is_shaped else None
        for new in found:
            effort.spent += EDITING
            if effort.spent > self._budget:
                self.is_complete = False
                break
            sides = (new, question.right) if on_left else (question.left, new)
            if sides[0] == sides[1] and (self.step.place == 1 or kind in RARE) and self.step.sign != "sim":
                self._is_mended |= kind == "index"
                continue  # nobody starts with a = a, and a row that only puts one thing for another is a substitution
            if (
                kind in RARE
                and not on_left
                and question.left in new.walk()
                and question.left not in question.right.walk()
            ):
                continue  # nor is a side mended by putting the other into it
            pair = trial.unfolded(sides[0]), trial.unfolded(sides[1])
            if shaped and not shaped <= dict(units(t.Listing(pair))).keys():  # the slip may have misled the shapes
                if not (other := trial.asking(left=sides[0], right=sides[1])).cast.is_flat and other.outcome == "holds":
                    return [new]
            elif trial.test(*pair, is_edit=True) == "holds":
                return [new]
        return []
