"""An answer is a result with its key. It reaches the page and the JSON only as the conclusion of a theorem."""

from __future__ import annotations

from dataclasses import replace

from ..derivation import Result, Sentence
from ..formula.tree import Formula, Relation, substitute
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Span
from .facts import Fact, Hypotheses, theorem


@frozen
class Answer:
    """The result's formula is in the model's names and our abbreviations. Its conditions are those of the fact.

    With `spans`, the formula is that of one member, and the value is the list of them all.
    """

    key: str
    result: Result
    spans: tuple[Span, ...] = ()

    @property
    def formula(self) -> Formula:
        assert self.result.formula is not None
        return self.result.formula


def closed(key: str, formula: Formula, spans: tuple[Span, ...] = ()) -> Answer:
    return Answer(key, Result("closed", formula), spans)


@theorem(cited=False)
def restated_answer(given: Hypotheses, answer: Fact[Answer], formula: Formula, *provided: Relation) -> Answer:
    """The same answer in another form."""
    given.suppose(*provided)
    given.check(Comparison(answer.claim.formula, "=", formula))
    return replace(answer.claim, result=replace(answer.claim.result, formula=formula))


@theorem(cited=False)
def abbreviated_answer(given: Hypotheses, answer: Fact[Answer], *heads: Formula) -> Answer:
    """The same answer, with each head in place of what it stands for."""
    formula = substitute(answer.claim.formula, {given.context.definitions[head]: head for head in heads})
    return replace(answer.claim, result=replace(answer.claim.result, formula=formula))


@theorem(cited=False)
def consequently_none(given: Hypotheses, lacking: Fact[Answer], key: str, reason: Sentence | None = None) -> Answer:
    """What is defined by something that does not exist, as a mean is by a posterior, does not exist either."""
    given.demand(lacking.claim.result.status == "none", "the premise says that something does not exist")
    return Answer(key, Result("none", reason=reason or lacking.claim.result.reason))
