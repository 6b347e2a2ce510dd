"""The question that a model sets, in words and in parts, with its hints and its worked answer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from string import ascii_lowercase

from .. import derivation
from ..derivation import Phrase, Sentence, Transcript, sentence
from ..errors import ExportError
from ..formula.numerals import numeral
from ..formula.tree import Name, chain, equal, free_names
from ..model.problem import BAYESIAN, Problem
from ..render.document import Block, Document, Paragraph, Section, Source, Step, blocks
from ..render.entries import STAGES, Entry, entries, is_aim
from ..render.prose import Prose
from ..render.views.brief import is_routine
from ..render.views.symbols import Symbols

MAX_PRINTED = 30
# The tasks that a goal sets, where that is not just the one of its own name.
_TASKS = {
    "mle": ("likelihood", "mle"),
    "posterior": ("posterior", "map", "mmse"),
    **dict.fromkeys(("fisher", "bias", "asymptotics"), ("likelihood", "mle", "{}")),
}
# The parts of a derivation that answer a task, where that is not just the one of its own name.
_ANSWERS = {
    "likelihood": "density likelihood statistics log-likelihood",
    "mle": STAGES["maximum"],
    "posterior": f"prior likelihood {STAGES['posterior']}",
    "fisher": STAGES["information"],
    "bias": "bias best-constant comparison",
    "moments": STAGES["moments"],
    "blue": "two-moments blue",
    "lmmse": "two-moments lmmse",
    "filter": "prediction posterior gain",
}


@dataclass(frozen=True)
class Exercise:
    """`said` is the opening of the block that it continues, and `settled` the goals that were met there.

    It `restates` the model if other blocks have come between.
    """

    problem: Problem
    transcript: Transcript
    prose: Prose
    said: list[Entry]
    settled: tuple[str, ...] = ()
    restates: bool = False

    def question(self, number: int, data_file: str, hints: tuple[str, ...], hinting: bool) -> Section:
        prose, whole = self.prose, entries(self.transcript, self.prose.options)
        lead = prose(sentence("exercise.exercise", number=number))
        opening = [*blocks([*self._statement(whole)], prose), *self._data(data_file, whole)]
        if not opening or not isinstance(opening[0], Paragraph | Step):
            opening.insert(0, Paragraph(""))
        asked, chosen = [_led(opening[0], lead), *opening[1:]], self._chosen(hints, whole)
        for task, letter in self._tasks().items():
            asked.append(Paragraph(prose(Sentence(f"exercise.{task}", self._slots(task))), letter))
            steps = [entry for entry in whole if entry.displayed and entry.part in _answers(task)]
            own = [entry for entry in chosen if entry in steps or task == [*self._tasks()][-1]]
            chosen = [entry for entry in chosen if entry not in own]
            if hinting:
                asked += self._hint(own or _midway(steps, prose) * prose.options.hints, whole)
        return Section(f"{prose.options.label}:question", "", 0, tuple(asked))

    def answer(self, question: Section, worked: Document) -> Document:
        """The question has stated the model already. Each part's letter stands where its answer starts."""
        sections = [replace(s, blocks=tuple(b for b in s.blocks if not isinstance(b, Source))) for s in worked.sections]
        sections = [section for section in sections if section.blocks]
        letters = self._tasks()
        for k, section in enumerate(sections):
            if task := next((task for task in letters if section.part in _answers(task)), None):
                sections[k] = replace(section, blocks=(_led(section.blocks[0], letters.pop(task)), *section.blocks[1:]))
        lead, first = self.prose(sentence("exercise.solution")), sections[0].blocks[0] if sections else None
        if isinstance(first, Paragraph | Step) and not sections[0].heading:
            led = _led(first, f"{lead} {first.lead}".strip())
            sections[0] = replace(sections[0], blocks=(led, *sections[0].blocks[1:]))
        else:
            question = replace(question, blocks=(*question.blocks, Paragraph("", lead)))
        return replace(worked, sections=(question, *sections))

    def _tasks(self) -> dict[str, str]:
        """Each with its letter. One that continues another does not ask again for what leads up to it."""
        goals = [goal for goal in self.problem.goals if goal not in self.settled] or self.problem.goals
        tasks = [task.format(goal) for goal in goals for task in _TASKS.get(goal, ("{}",))]
        if self.said:
            tasks = [task for task in tasks if task in goals or task not in ("likelihood", "mle")]
        parts = {section.part for section in self.transcript.sections}
        tasks = [task for task in dict.fromkeys(tasks) if task in goals or parts & set(_answers(task))]
        return {task: f"({letter})" * (len(tasks) > 1) for task, letter in zip(tasks, ascii_lowercase)}

    def _slots(self, task: str) -> dict[str, Phrase]:
        problem = self.problem
        asked = (*problem.parameters, *problem.derived)
        if task in BAYESIAN:
            asked = tuple(name for name in asked if any(name in prior.variates for prior in problem.priors)) or asked
        own = tuple(estimator.name for estimator in problem.estimators)
        return {"names": asked, "data": problem.has_data, "count": len(asked), "own": own}

    def _statement(self, whole: list[Entry]) -> Iterator[Entry]:
        """The opening without its aims, and any density that has no name."""
        before = [] if self.restates else self.said
        said = [earlier for entry in before for earlier in entry.sentences]
        for entry in whole:
            if entry.part == "model" and entry.block not in [earlier.block for earlier in before]:
                new = (s for s in entry.sentences if s not in said and not is_aim(s))
                entry = entry.saying(tuple(new))
                if entry.sentences or not isinstance(entry.block, derivation.Paragraph):
                    yield replace(entry, labels=())
        laws = [*(sample.distribution for sample in self.problem.samples), *self.problem.priors]
        for law in laws if not before else ():
            if law.density is not None and law.family in ("density", "pmf", "improper"):
                given = [
                    p for p in self.problem.parameters if p.text in free_names(law.density) and p not in law.variates
                ]
                written = chain(
                    Name("f" if "p" in self.problem.variables else "p")(*law.variates, given=given),
                    "propto" if law.improper else "=",
                    law.density,
                )
                reason = sentence("exercise.density", names=law.variates, discrete=law.discrete)
                yield replace(whole[0], block=derivation.Step((reason,), (written,), "given"), labels=())

    def _data(self, file: str, whole: list[Entry]) -> list[Block]:
        """The student may not have the file, so a few more numbers are printed than an opening would list."""
        problem, prose = self.problem, self.prose
        names = [name for name in problem.named("covariate", "observed") if name.text in problem.values]
        columns = {name: problem.values[name.text] for name in names}
        keys = {said.key for entry in whole for said in entry.sentences}
        if not file or self.said or keys & {"opening.data", "opening.column"}:
            return []
        if not columns or any(name.bold or len(column) > MAX_PRINTED for name, column in columns.items()):
            return [Paragraph(prose(sentence("exercise.data_file", file=PurePath(file).name)))]
        lists = tuple(prose.latex(equal(name, numeral(column, decimals=True))) for name, column in columns.items())
        return [Step(prose(sentence("exercise.data")), lists, "given")]

    def _chosen(self, hints: tuple[str, ...], whole: list[Entry]) -> list[Entry]:
        start = len(f"eq-{self.prose.options.label}-")
        displays = {label[start:]: entry for entry in whole for label in entry.labels if label.startswith("eq-")}
        if unknown := [hint for hint in hints if hint not in displays]:
            parts = ", ".join(dict.fromkeys(entry.part for entry in displays.values()))
            raise ExportError(f"there is no display {unknown[0]!r} to give as a hint; the parts are {parts}")
        return [displays[hint] for hint in hints]

    def _hint(self, steps: list[Entry], whole: list[Entry]) -> list[Block]:
        if not steps:
            return []
        said = [(sentence("exercise.on_the_way", further=k > 0),) for k in range(len(steps))]
        shown = [replace(step.saying(words), labels=()) for step, words in zip(steps, said)]
        first, *rest = blocks(Symbols(whole, self.transcript.context).defined(shown, (), self.prose), self.prose)
        return [_led(first, self.prose(sentence("exercise.hint"))), *rest]


def _answers(task: str) -> list[str]:
    return _ANSWERS.get(task, task).split()


def _midway(steps: list[Entry], prose: Prose) -> list[Entry]:
    """The first step that matters, short of the answer."""
    steps = [step for step in steps if step.part not in ("density", "prior")]
    return ([step for step in steps[:-1] if not is_routine(step, prose)] or steps[:-1])[:1]


def _led(block: Block, lead: str) -> Block:
    return replace(block, lead=lead) if isinstance(block, Paragraph | Step) else block
