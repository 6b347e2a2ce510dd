"""The laws and definitions that are stated in words, as in "X is Poisson with mean λ"."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import parts
from . import cues
from .calculus import usual_limits
from .dots import stacked
from .reader import Reader
from .tokens import Item

if TYPE_CHECKING:
    from .document import Line

Said = list[tuple[Formula | None, str]]  # the formulas of a sentence, each with the words after it
_MOMENTS = Name("Moments")  # any law with this mean and this variance
_VERB = re.compile(r"\W*((be|is|are|has|have|follows?|i\.?i\.?d|standard|sean?|son|es|una?)\b|[이가은는을를])")
# Any other word may make it another law: "the square of a standard normal", "skew normal".
_PLAIN = re.compile(
    r"""be|is|are|has|have|follows?|an?|the|i|d|iid|independent(ly)?|identically|and|distribut\w+|random|sample|size
    |drawn|variables?|observations|from|of|with|each|common|unknown|known|law|population|standard|on|success|probability
    |rate|scale|shape|mean|zero|variance|parameters?|white|noise|wgn|[^a-z]+|sean?|son|es|una?|con|de|y|media|nula
    |varianza|tasa|parámetros?|aleatorias?|independientes|estándar""",
    re.X,
)
_ERRORS = re.compile(r"\b(errors?|noise|disturbances?|shocks?|innovations?|errores|ruido)\b|오차|잡음")
_OTHERWISE = re.compile(
    r"(?i)\b(not|instead|posterior|given(?!:)|under|mixture|log)\b|condition|approx|asympt|사후|조건부"
)
_KIND = re.compile(r"\b[Aa]n? ((?:standard )?\w+) (?:random )?(?:variable|vector|latent)\s*$")
_LABEL = re.compile(
    r"(\b(mean|media|(varian|par[aá]met)\w+|rate|tasa|scale|shape|probability|on|and|y)|평균|분산|모수)\w?\s*$"
)
_SPREAD = "(mean|media|평균).*(varian|분산)"
_NAMES = re.compile(r"\b((?i:write|writing|use) _ for|(?i:let) _ (denote|stand for)|(?i:factor|write) _ as)$")
_DIAGONAL = re.compile(
    r"^(is|be)( an?| the)? diagonal( matrix)? with( diagonal)? (entries|elements)$|^[은는] 대각 ?성분이$"
)
_ORDERS = {  # of the labels, as the family has its arguments
    "Normal": _SPREAD,
    "Gamma": "shape.*(rate|scale)|parameters",
    "Exponential": "^(?!.*varian)",
    **dict.fromkeys(("Beta", "Binomial", "Laplace"), "parameters"),
}


def told(line: Line) -> tuple[Formula, t.Apply] | None:
    """What the rest of the line's sentence gives a law to, and that law."""
    subject, last = line.members[0].formula, line.members[-1]
    if last.sign not in "=" or not subject:
        return None
    rest = list(takewhile(lambda other: other.inline, line.section.fellows[line.position + 1 : line.position + 6]))
    said = _sentence([line, *rest])
    after = " ".join(words for _, words in said)
    if _OTHERWISE.search(f"{line.sentence[-40:]} {after}") or cues.alters_a_law(after):
        return None
    for error in getattr(last.formula, "terms", ())[-1:]:
        if _is_variate(error) and (law := _of_the_errors(said)):
            return error, law
    if not (line.inline and _is_variate(subject)) or subject == Name("n") or cues.takes_a_part(line.sentence):
        return None
    if said[1:] and said[0][0] and said[1][0] and said[0][1].strip() in ("and", "y", "e", "와", "과"):
        return (subject, shared[1]) if (shared := rest[0].told) else None
    if kind := _KIND.search(line.sentence):  # "a Poisson variable Y with mean μ" is "Y is Poisson with mean μ"
        said[0] = said[0][0], f"is {kind[1]} {said[0][1].lstrip()}"
    return (subject, law) if (law := _of_the_subject(said)) else None


def defined(line: Line) -> Formula | None:
    """What the words after a lone name say that it is: "write Ḡ for …", or "S is diagonal with entries …"."""
    following = line.section.fellows[line.position + 1 : line.position + 2]
    if not (line.inline and following and following[0].inline) or line.members[1:] or following[0].members[1:]:
        return None
    body, words, after = following[0].members[0].formula, " ".join(following[0].prose.split()), following[0].after
    if body is None or cues.takes_a_part(line.sentence) or not re.match(r"\s*([.,;)]|and\b|$|인 대각)", after):
        return None
    if _NAMES.search(f"{line.sentence.strip()} _ {words}") and body.children():
        return body
    indices = {index for member in parts(t.Index, body) for index in member.indices}
    if _DIAGONAL.search(words) and len(indices) == 1 and isinstance(index := indices.pop(), Name):
        low, high = usual_limits(Reader(line.section.usage, {}, None), Item("word", "sum"), index, body)
        return t.call("diag", stacked(body, index, low, high))
    return None


def _sentence(lines: list[Line]) -> Said:
    said: Said = []
    for line in lines:
        words, *later = cues.sentences(line.statement.passage.after)
        said.append((None if line.members[1:] else line.members[0].formula, words))
        if later:
            break
    return said


def _is_variate(formula: Formula) -> bool:
    return all(isinstance(x, Name | t.Index) or x == t.DOTS for x in getattr(formula, "items", [formula]))


def _of_the_subject(said: Said) -> t.Apply | None:
    words = said[0][1]
    arguments: list[Formula] = []
    for formula, after in said[1:]:
        if isinstance(formula, t.Apply) and not arguments:
            return formula if _is_plain(words) and not _ERRORS.search(after[:12]) else None
        if formula and (_LABEL.search(words) or cues.laws(words.rstrip("(").rpartition(" ")[2])):  # or Poisson($λ$)
            arguments.append(formula)
        elif words.strip(" (,") and not words.endswith("size "):  # or it is an aside, such as n ≥ 2
            break
        if arguments and not (_LABEL.search(after) and _PLAIN.fullmatch(after.split()[0])):
            break
        words += f" {after}"
    words = words if arguments else re.split(",|(?<=normal) (?:and|in)\\b", words)[0]
    return _named(words, arguments) if _is_plain(words) else None


def _of_the_errors(said: Said) -> t.Apply | None:
    words = " ".join(words for _, words in said)
    is_centred = cues.mentions("centred", words) or "noise of varian" in words and "mean" not in words
    for (_, before), (formula, after) in zip(said, said[1:]):
        if formula and _ERRORS.search(before + after[:12]):
            is_variance = is_centred and re.search(r"(varian\w+|분산이?)\s*$", before)
            return formula if isinstance(formula, t.Apply) else _MOMENTS(0, formula) if is_variance else None
    return None


def _named(words: str, arguments: list[Formula]) -> t.Apply | None:
    if not arguments:
        return Name("Normal")(0, 1) if cues.mentions("normal", words) else None
    for family in cues.laws(words)[:1]:
        is_ordered = re.search(_ORDERS.get(family, ""), words)
        return Name(family)(*getattr(arguments[0], "items", arguments)) if is_ordered else None
    if arguments[1:]:
        return _MOMENTS(*arguments) if re.search(_SPREAD, words) else None
    return _MOMENTS(0, *arguments) if cues.mentions("centred", words) and "varian" in words else None


def _is_plain(words: str) -> bool:
    """Whether they say what the subject is, and do not qualify it."""
    found = re.findall(r"\w+", words.lower())
    is_known = all(_PLAIN.fullmatch(word) or cues.laws(word.removesuffix("s")) for word in found)
    return bool(_VERB.match(words)) and is_known and not cues.alters_a_law(words)
