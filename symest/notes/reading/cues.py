"""What the prose round a formula says about it. A cue is only ever a hint, in English or Korean."""

from __future__ import annotations

import re

_HEADING = re.compile(r"^(#{1,6})[ \t]+(.*)|\\(chapter|(?:sub)*section|paragraph)\*?\s*[{\[](.*)|^(.+)\n={3,}$", re.M)
_OPENS = r"(?:^|\\begin\{{|\\textbf\{{|\\emph\{{|\\noindent\s)[ \t#*_>]*(?:\d[\d.]*\s*)?(?:{})(?![a-z])"
_THEOREM = re.compile(_OPENS.format("theorem|thm|lemma|proposition|prop|corollary|claim|정리|보조정리"), re.I | re.M)
_PROOF = re.compile(_OPENS.format("proof|증명"), re.I | re.M)
_FRESH = re.compile(
    _OPENS.format(
        "example|exercise|problem|question|case|ejemplo|ejercicio|beispiel|aufgabe|exemple|exercice|problema|예제|예시|문제"
    )
    + r"|^[\s{]*\\item|^---+$",
    re.I | re.M,
)
_SUMMARY = re.compile(r"result|summar|conclu|recap|answer|결과|요약|결론|정리", re.I)
_SUPPOSES = re.compile(
    r"\b(if|unless|when|whenever|suppos\w+|assum\w+|requir\w+|impos\w+|constrain\w*|subject to|condition|hypothes\w+"
    r"|solv\w+|equat(e|es|ing)|set(ting)?|let(ting)?|defin\w+|choos\w+|such that|want|need|must|satisf\w+|under|only"
    r"|model|test|whether|replac\w+|updat\w+"
    r"|si|cuando|sup[oó]n\w+|asum\w+|sea|impon\w+|restricci\w+|condici\w+|igualando|deb[ea]n?|cumpl[ai]\w*)\b"
    r"|가정|조건|만족|라면|라 하|정의|놓|풀",
    re.I,
)
_CONTRASTS = re.compile(
    r"\b(instead|rather|unbiased|alternativ\w+|whereas|contrast|another|different|modif\w+|correct(ed|ion)|suppos\w+"
    r"|consider|compare\w*|version|redefin\w+|regulari[sz]\w+|penal\w+|smooth\w+"
    r"|en cambio|en lugar|otr[oa]|consid[eé]r\w+|insesgad\w+)\b|대신|반면|불편|다른",
    re.I,
)
_CASE = re.compile(
    r"\b(if|when|unless|whenever|at|case|si|cuando|caso)\b(?!.*\b(define|let|write|then))|[|&][ _and]*$", re.I
)
_DENIES = re.compile(
    r"\b(wrong\w*|mistak\w+|incorrect\w*|false\w*|tempt\w+|fallacy|convention)\b|(not|n't) (true|hold|have|write)|틀",
    re.I,
)
_LOOSE = re.compile(
    r"\b(ignor\w+|dropp?\w*|omit\w*|neglect\w*|discard\w*|up to|approximat\w+|roughly|asymptotic\w*|taylor|large)\b"
    r"|\b(despreci|aproxima|asint[oó]ti|descart)|무시|생략|근사",
    re.I,
)
_STATIONARY = re.compile(
    r"\b(zero|vanish\w*|stationary|first.order|maximi[sz]\w+|minimi[sz]\w+|solv\w+)\b|\b0(?![.\d])|\bcero", re.I
)
_EXPLAINS = re.compile(r"\W*(here|where|with|using|donde|con|siendo|où|avec|wobei|mit|여기서|단,|其中)(?![a-z])", re.I)
_MARKUP = re.compile(r"\\[a-zA-Z]+(\{[^}]*\})?|<[^>]*>|\{#[^}]*\}")
_SUBJECTS = {
    "binary": r"bern|binary|indicator|coin|one.hot|logistic|베르누이|동전",
    "independent": r"independ|uncorrelated|no correlac|\bWGN|\bi\.?i\.?d|random sample|독립",
    "centred": r"(zero|0)[ -]mean|mean (of )?zero|cent(e?r)(ed|ad)|white|\bWGN|media (nula|cero)|평균이 0",
    "symmetric": r"s[yi]m+[eé]tri|covarian|precision|definit[ea]\b|대칭|공분산",
    "orthogonal": r"orth?o(go|no)|unitary|eigenvec|\bSVD|직교|고유",
    "total": r"(sums?|adds?( up)?) to (one|1)|simplex|probability vector|multiplier|normali[sz]ed|합이 1",
    "likelihood": r"likelihood|\b(MLE?|MAP)\b|verosimilitud|가능도|우도",
}
_FAMILIAR = re.compile(
    r"\b(the|is|are|of|and|we|to|that|this|with|for|which|gives?|get|so|thus|hence|then)\b|[가-힣]", re.I
)


def heading(prose: str) -> str | None:
    """The words of the headings in the prose."""
    titles = [match[2] or match[4] or match[5] or "" for match in _HEADING.finditer(prose)]
    return " ".join(titles) + " " if titles else None


def last_sentence(prose: str) -> str:
    sentences = re.split(r"(?<=[.?!])\s+(?=\S)|\n\s*\n(?=\S)", re.sub(r"\]\([^)]*\)", "]", prose).strip())
    return sentences[-1][-300:]


def role(prose: str) -> str | None:
    """`theorem` or `proof`, if the prose opens one."""
    starts = [
        (m.start(), name) for name, cue in (("theorem", _THEOREM), ("proof", _PROOF)) for m in cue.finditer(prose)
    ]
    return max(starts)[1] if starts else None


def starts_afresh(prose: str) -> bool:
    return bool(_FRESH.search(prose) or _THEOREM.search(prose))


def summarises(title: str) -> bool:
    return bool(_SUMMARY.search(title))


def supposes(sentence: str) -> bool:
    """Whether what follows may be imposed rather than derived."""
    return bool(_SUPPOSES.search(sentence))


def announces_another(prose: str) -> bool:
    """Whether the words say outright that something different follows."""
    return bool(_CONTRASTS.search(prose))


def explains(sentence: str) -> bool:
    """Whether what follows says what a letter of the formula before stands for."""
    return bool(_EXPLAINS.match(sentence))


def binds(prose: str, after: str) -> bool:
    """Whether what follows gives a letter a value for one use, as in "apply the formula with a = 2"."""
    before = re.search(r"\b(with|taking|putting|con|tomando|haciendo|poniendo)\s*$", prose, re.I)
    return bool(
        before or re.match(r"\s*([을를]\s*(대입|넣)|으?로\s*(두|놓|잡|하))", after)
    )  # Korean says it afterwards


def assumes(sentence: str) -> bool:
    """Whether a condition is taken on for all that follows, and is not one case among others."""
    return bool(re.search(r"\b(assum\w+|since|because|note)\b|가정", sentence, re.I))


def ends_sentence(prose: str) -> bool:
    return bool(re.search(r"[.?!](\s|$)", prose))


def moment_word(prose: str) -> str | None:
    """`E` or `Var`, if the words just before a symbol call it the mean or the variance."""
    found = re.search(r"(\bmean|\bmedia|expected value|평균|(varian[cz][ea]?|분산))(\]\([^)]*\))?\W{0,3}$", prose)
    return None if not found else "Var" if found[2] else "E"


def opens_a_case(sentence: str) -> bool:
    return bool(_CASE.search(sentence))


def denies(sentence: str) -> bool:
    return bool(_DENIES.search(sentence))


def retracts(sentence: str) -> bool:
    """Whether the words after a formula say that it is false."""
    return bool(re.search(r"\b(false|wrong|incorrect|mistake|not (true|correct|hold|valid|right))\b|틀|잘못", sentence))


def first_sentence(prose: str) -> str:
    return re.split(r"(?<=[.?!:])\s|\n\s*\n", prose.strip(), maxsplit=1)[0][:200]


def is_loose(sentence: str) -> bool:
    """Whether an equals sign may leave something out."""
    return bool(_LOOSE.search(sentence))


def seeks_stationary_point(prose: str) -> bool:
    return bool(_STATIONARY.search(prose))


def mentions(subject: str, prose: str) -> bool:
    """Whether the words touch on one of the `_SUBJECTS`."""
    return bool(re.search(_SUBJECTS[subject], prose, re.I))


def is_foreign(prose: str) -> bool:
    """Whether there are words here that may hold a cue which we cannot read."""
    words = _MARKUP.sub("", prose)
    return len(re.findall(r"[^\W\d_]", words)) > (16 if words.isascii() else 4) and not _FAMILIAR.search(words)


def shape_word(prose: str) -> str | None:
    """`matrix` or `vector`, if the words just before a symbol call it one."""
    found = re.search(r"(matri(?:x|ces)|vectors?|행렬|벡터)(?:\]\([^)]*\))?\W{0,3}$", prose, re.I)
    return None if not found else "matrix" if found[1].lower().startswith(("matri", "행렬")) else "vector"


def predicate(prose: str) -> str | None:
    """`symmetric`, `matrix` or `vector`, if the words just after a symbol call it that."""
    found = re.match(
        r"\s*(?:is|are|be|denotes?)\s+((?:[\w\[\]-]+,?\s+){0,5}?)(matri|vector|symmetric|positive.def)", prose
    )
    if not found or re.search(r"\b(of|in|for|to|by|from)\b", found[1]):
        return None
    if found[2] == "vector":
        return "vector"
    return "symmetric" if re.search("symm|positive|covariance|precision", found[0]) else "matrix"


def describes(prose: str) -> bool:
    """Whether these few words, between a size and a symbol, describe the symbol: `n × p design matrix X`."""
    words = re.sub(r"\]\([^)]*\)", "", prose)
    return len(words.split()) <= 4 and not re.search(r"[,.;]|\b(and|or|is|with|of)\b", words)


def names_symmetric(prose: str) -> bool:
    return bool(re.search(r"(symmetric|definite|covariance|precision)\W+(\w+\W+)?$", prose))
