"""The laws that are stated in words: "let X₁, …, Xₙ be iid N(μ, σ²)", or "X is Poisson with mean λ"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...formula import tree as t
from ...formula.tree import Formula, Name
from . import cues

_MOMENTS = Name("Moments")  # any law with this mean and this variance
_VERB = re.compile(r"\W*((be|is|are|has|have|follows?|i\.?i\.?d|standard|sean?|son|es|una?)\b|[이가은는을를])")
# Any other word may make it another law: "the square of a standard normal", "skew normal".
_PLAIN = re.compile(
    r"""be|is|are|has|have|follows?|an?|the|i|d|iid|independent(ly)?|identically|and|distribut\w+|random|sample|size|drawn
    |variables?|observations|from|of|with|each|common|unknown|known|law|population|standard|on|success|probability|rate
    |scale|shape|mean|zero|variance|parameters?|white|noise|wgn|[^a-z]+|sean?|son|es|una?|con|de|y|media|nula|varianza
    |tasa|parámetros?|aleatorias?|independientes|estándar""",
    re.X,
)
_ERRORS = re.compile(r"\b(errors?|noise|errores|ruido)\b|오차|잡음")
_OTHERWISE = re.compile(
    r"\b(not|instead|posterior|given(?!:)|condition\w*|under|mixture|log|approx\w+|asympt\w+)\b|사후|조건부|아니", re.I
)
_PARAMETER = re.compile(
    r"(\b(mean|media|varian[cz][ea]|par[aá]met\w+|rate|tasa|scale|shape|probability|on|and|y)|평균이?|분산이?|모수가?)\s*$"
)
_SPREAD = "(mean|media|평균).*(varian|분산)"
_LABELS = {  # of the arguments, in the order that the family has them
    "Normal": _SPREAD,
    "Gamma": "shape.*(rate|scale)|parameters",
    "Exponential": "^(?!.*varian)",
    **dict.fromkeys(("Beta", "Binomial", "Laplace"), "parameters"),
}
Said = Sequence[tuple[Formula | None, str]]  # inline formulas, each with the words after it


def told(before: str, said: Said) -> t.Apply | None:
    """The law that the rest of the sentence gives to the first formula."""
    words, *_ = sentence = _words(said)
    arguments: list[Formula] = []
    if _OTHERWISE.search(" ".join([before[-40:], *sentence])) or re.search(
        r"(?<!distribution)(?<!each) of\s*$", before
    ):
        return None
    for (formula, _), after in zip(said[1:], sentence[1:]):
        is_named = _PARAMETER.search(words) or cues.laws(words.rstrip("(").rpartition(" ")[2])  # as in Poisson($λ$)
        if isinstance(formula, t.Apply) and not arguments:
            return formula if _is_plain(words) and not _ERRORS.search(after[:12]) else None
        if formula and is_named:
            arguments.append(formula)
        elif words.strip(" (,") and not words.endswith("size "):  # or it is an aside, such as n ≥ 2
            break
        if arguments and not (_PARAMETER.search(after) and _PLAIN.fullmatch("".join(after.split()[:1]))):
            break
        words += f" {after}"
    words = words if arguments else words.partition(",")[0]
    return _named(words, arguments) if _is_plain(words) else None


def of_errors(said: Said) -> t.Apply | None:
    """The law that the sentence gives to "the errors"."""
    sentence = _words(said)
    words = " ".join(sentence)
    for (formula, _), before, after in zip(said[1:], sentence, sentence[1:]):
        if formula and _ERRORS.search(before + after[:12]) and not _OTHERWISE.search(words):
            is_centred = cues.mentions("centred", words) and re.search(r"(varian\w+|분산이?)\s*$", before)
            return formula if isinstance(formula, t.Apply) else _MOMENTS(0, formula) if is_centred else None
    return None


def _words(said: Said) -> list[str]:
    """Those after each formula, as far as the sentence goes."""
    found = [cues.sentences(after) for _, after in said]
    last = next((k for k, sentences in enumerate(found) if sentences[1:]), len(found))
    return [sentences[0] for sentences in found[: last + 1]]


def _named(words: str, arguments: list[Formula]) -> t.Apply | None:
    if not arguments:
        return Name("Normal")(0, 1) if cues.mentions("normal", words) else None
    for family in cues.laws(words)[:1]:
        is_ordered = re.search(_LABELS.get(family, ""), words)
        return Name(family)(*getattr(arguments[0], "items", arguments)) if is_ordered else None
    is_centred = cues.mentions("centred", words) and "varian" in words and not arguments[1:]
    return (
        _MOMENTS(*[0] * is_centred, *arguments) if is_centred or re.search(_SPREAD, words) and arguments[1:] else None
    )


def _is_plain(words: str) -> bool:
    """Whether they say what the subject is, and do not qualify it."""
    found = re.findall(r"\w+", words.lower())
    is_known = all(_PLAIN.fullmatch(word) or cues.laws(word) or cues.laws(word[:-1]) for word in found)
    return bool(_VERB.match(words)) and is_known and not cues.alters_a_law(words)
