"""The question that a model sets, and its worked answer."""

from __future__ import annotations

from dataclasses import replace

from ..derivation import Phrase, Sentence, sentence
from ..model.problem import Problem
from ..render import spans
from ..render.document import Document, Paragraph, Section, Source
from ..render.prose import Prose


def question(problem: Problem, number: int, prose: Prose) -> Section:
    asked = (*problem.parameters, *problem.derived)
    if "posterior" in problem.goals:
        asked = tuple(name for name in asked if any(name in prior.variates for prior in problem.priors)) or asked
    slots: dict[str, Phrase] = {"names": asked, "data": problem.has_data, "count": len(asked)}
    tasks = [Sentence(f"exercise.{goal}", slots) for goal in problem.goals]
    text = Paragraph(prose(*tasks), prose(sentence("exercise.exercise", number=number)))
    return Section(f"{prose.options.label}:question", "", 0, (text, Source(spans.literal(problem.source))))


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
