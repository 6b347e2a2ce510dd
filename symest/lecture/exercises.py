"""The question that a model sets, and its worked answer."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath

from ..derivation import Phrase, Sentence, sentence
from ..formula.numerals import numeral
from ..formula.tree import equal
from ..model.problem import Problem
from ..render import spans
from ..render.document import Block, Document, Paragraph, Section, Source, Step
from ..render.prose import Prose

MAX_PRINTED = 30


def question(problem: Problem, number: int, data_file: str, prose: Prose) -> Section:
    asked = (*problem.parameters, *problem.derived)
    if "posterior" in problem.goals:
        asked = tuple(name for name in asked if any(name in prior.variates for prior in problem.priors)) or asked
    slots: dict[str, Phrase] = {"names": asked, "data": problem.has_data, "count": len(asked)}
    tasks = [Sentence(f"exercise.{goal}", slots) for goal in problem.goals]
    text = Paragraph(prose(*tasks), prose(sentence("exercise.exercise", number=number)))
    data = (_data(problem, data_file, prose),) if data_file else ()
    return Section(f"{prose.options.label}:question", "", 0, (text, Source(spans.literal(problem.source)), *data))


def _data(problem: Problem, file: str, prose: Prose) -> Block:
    """The student may not have the file, so a few numbers are printed too."""
    columns = {
        name: problem.values[name.text]
        for name in problem.named("covariate", "observed")
        if name.text in problem.values
    }
    if not columns or any(name.bold or len(column) > MAX_PRINTED for name, column in columns.items()):
        return Paragraph(prose(sentence("exercise.data_file", file=PurePath(file).name)))
    lists = tuple(prose.latex(equal(name, numeral(column, decimals=True))) for name, column in columns.items())
    return Step(prose(sentence("exercise.data")), lists, "given")


def answer(asked: Section, worked: Document, prose: Prose) -> Document:
    """The question has shown the model already."""
    sections = [replace(s, blocks=tuple(b for b in s.blocks if not isinstance(b, Source))) for s in worked.sections]
    first, *rest = [section for section in sections if section.blocks]
    lead = prose(sentence("exercise.solution"))
    if isinstance(opening := first.blocks[0], Paragraph) and not first.heading and not opening.lead:
        start = [replace(first, blocks=(replace(opening, lead=lead), *first.blocks[1:]))]
    else:
        start = [Section(f"{prose.options.label}:solution", "", 0, (Paragraph("", lead),)), first]
    return replace(worked, sections=(asked, *start, *rest))
