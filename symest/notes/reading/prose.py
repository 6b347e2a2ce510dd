"""The laws that are stated in words: "let X₁, …, Xₙ be iid N(μ, σ²)", or "X is Poisson with mean λ"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...formula import tree as t
from ...formula.tree import Formula, Name
from . import cues

_VERB = re.compile(r"\W*((be|is|are|has|have|follows?|denotes?|forms?|i\.?i\.?d|sean?|son|es|una?)\b|[이가은는을를])")
_OTHERWISE = re.compile(
    r"\b(not|instead|posterior|given|condition\w*|under|mixture|noise|errors?|prior)\b|사후|조건부|아니", re.I
)
_PARAMETER = re.compile(
    r"(\b(mean|media|variance|varianza|par[aá]met\w+|rate|tasa|scale|shape|probability|on|and|y)|평균이?|분산이?|모수가?)\s*$"
)
_ORDERED = {"Normal": "(mean|media|평균).*(varia|분산)", "Gamma": "shape|param", "Beta": "param", "Binomial": "param"}


def told(said: Sequence[tuple[Formula | None, str]]) -> t.Apply | None:
    """The law of the first of some inline formulas, each of which comes with the words after it."""
    words = ""
    arguments: list[Formula] = []
    for k, (formula, after) in enumerate(said):
        if k and isinstance(formula, t.Apply) and not arguments and _VERB.match(words):
            return None if _is_qualified(words + cues.sentences(after)[0][:12]) else formula
        if k and words.strip(" (,") and not (formula and _PARAMETER.search(words)):
            break
        arguments += [formula] if k and formula and words.strip(" (,") else []
        words += f" {cues.sentences(after)[0]}"
        if cues.sentences(after)[1:]:
            break
    if not _VERB.match(words) or _is_qualified(words):
        return None
    if cues.mentions("normal", words) and not arguments:
        return Name("Normal")(0, 1)
    for family in cues.laws(words)[:1]:
        if arguments and re.search(_ORDERED.get(family, ""), words):
            return Name(family)(*getattr(arguments[0], "items", arguments))
    return None


def _is_qualified(words: str) -> bool:
    return len(words) > 160 or bool(_OTHERWISE.search(words)) or cues.is_loose(words) or cues.alters_a_law(words)
