"""Warnings, where a model has one reading by the rules but its author may well have meant another."""

from __future__ import annotations

import re

from ..derivation import sentence
from ..formula.names import GREEK
from ..formula.tree import Name, free_names, number
from .draft import Declaration, Draft
from .families import FAMILIES
from .ranges import bare


def add_cautions(draft: Draft) -> None:
    for line in draft.laws:
        _variance(line, draft)
        _misplaced(line, draft)
    parameters = draft.named("parameter")
    for text in parameters:
        if re.fullmatch(r"[xX]_?\d*", text) and text not in draft.distributed and len(parameters) > 1:
            draft.warnings.append(sentence("warning.covariate", name=Name(text), text=text))
    for text in draft.named("parameter", "covariate"):
        if text not in draft.stated and text not in draft.distributed and (factors := _run_together(text, draft)):
            draft.warnings.append(sentence("warning.product", text=text, product="*".join(factors)))


def _variance(line: Declaration, draft: Draft) -> None:
    variance = line.arguments.get("variance", number(1))
    text = bare(variance) or ""
    if re.fullmatch(r"(sigma|sd|std|stdev|se)(_\w+|\d+)?", text):
        draft.warnings.append(sentence("warning.variance", name=Name(text), text=text, family=line.family))
    if line.family == "Normal" and (text == "Sigma" or "I" in free_names(variance) and text != "I"):
        draft.warnings.append(sentence("warning.scalar", name=Name(text or "I")))


def _misplaced(line: Declaration, draft: Draft) -> None:
    """In `Gamma(shape, scale)` the name `scale` stands where the rate does."""
    if family := FAMILIES.get(line.family):
        keywords = {word for word in (*family.arguments, *family.alternatives, *family.synonyms) if len(word) > 2}
        for keyword, argument in line.arguments.items():
            if (text := bare(argument) or "") in keywords - {keyword} and family.synonyms.get(text) != keyword:
                draft.warnings.append(sentence("warning.keyword", text=text, keyword=keyword, family=line.family))


def _run_together(text: str, draft: Draft) -> tuple[str, str] | None:
    """`wx[i]`, or `thetax` in a model that has `x`: a letter or a Greek name, and then another name."""
    others = {*draft.roles} - {*draft.named("index", "size")} | ({"x"} if draft.roles[text] == "covariate" else set())
    for cut in range(1, len(text)):
        first, second = text[:cut], text[cut:]
        if text not in GREEK and second in others and (first in GREEK or len(first) == 1 or first in others):
            return first, second
    return None
