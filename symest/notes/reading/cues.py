"""What the prose round a formula says about it. A cue is only ever a hint, in English or Korean."""

from __future__ import annotations

import re

DISPLAY = "\f"  # stands in the prose for a display
_HEADING = re.compile(r"^(#{1,6})[ \t]+(.*)|\\(chapter|(?:sub)*section|paragraph)\*?\s*[{\[](.*)|^(.+)\n={3,}$", re.M)
_OPENS = r"(?:^|\\begin\{{|\\textbf\{{|\\emph\{{|\\noindent\s)[ \t#*_>]*(?:\d[\d.]*\s*)?(?:{})(?![a-z])"
_THEOREM = re.compile(_OPENS.format("theorem|thm|lemma|proposition|prop|corollary|claim|정리|보조정리"), re.I | re.M)
_PROOF = re.compile(_OPENS.format("proof|증명"), re.I | re.M)
_FRESH = re.compile(
    _OPENS.format("example|exercise|problem|question|case|예제|예시|문제") + r"|^[\s{]*\\item|^---+$", re.I | re.M
)
_SUMMARY = re.compile(r"result|summar|conclu|recap|answer|결과|요약|결론|정리", re.I)
_STAGES = re.compile(
    r"\b(the|log|likelihood|function|score|first|second|order|conditions?|derivatives?|gradient|sufficient|statistics?"
    r"|posterior|evidence|kernel|simplif\w+|step|solv\w+|solution|estimat\w+|maxim\w+|normali[sz]\w+|constant)\b"
    r"|\b(collect\w+|factors?|products?|expand\w+|complet\w+|square|taking|differentiat\w+)\b"
    r"|로그|가능도|우도|충분통계량|미분|조건|사후|추정",
    re.I,
)
_SUPPOSES = re.compile(
    r"\b(if|unless|when|whenever|suppos\w+|assum\w+|requir\w+|impos\w+|constrain\w*|subject to|condition|hypothes\w+"
    r"|solv\w+|equat(e|es|ing)|set(ting)?|let(ting)?|defin\w+|choos\w+|such that|want|need|must|satisf\w+|under|only"
    r"|model|test|whether|replac\w+|updat\w+)\b|가정|조건|만족|라면|라 하|정의|놓|풀",
    re.I,
)
_CONTRASTS = re.compile(
    r"\b(instead|rather|unbiased|alternativ\w+|whereas|contrast|another|different|modif\w+|correct(ed|ion)|suppos\w+"
    r"|consider|compare\w*|version|redefin\w+|regulari[sz]\w+|penal\w+|smooth\w+)\b|대신|반면|불편|다른",
    re.I,
)
_HEDGES = re.compile(
    r"\b(other|if|case|similarly|likewise|however|but|sometimes|often|negative|averag\w+|scal(e|ed|ing)|new)\b"
    r"|경우|라면",
    re.I,
)
_CONTINUES = re.compile(
    r"\b(th(us|en|erefore)|hence|so|giv(es|ing)|get|obtain\w*|yield\w*|becomes?|follows?|leads?|find|have|finally"
    r"|simplif\w+|rewrit\w+|written|express\w+|substitut\w+|plug\w*|insert\w*|combin\w+|expand\w*|collect\w*|rearrang\w+"
    r"|develop\w*|apply\w*|using|taking|recall|that is|i\.e|equivalent\w*|log(arithm\w*)?|impl(y|ies)|reduces?"
    r"|together|solv\w+|multipl\w+|divid\w+|complet\w+|sum\w*|add\w*|cancel\w*|factor\w*)\b"
    r"|\b(put\w* .{0,30}(into|back)|write out|matching|roots?)\b"
    r"|따라서|그러므로|그러면|므로|즉|정리하|대입|취하|둔다면|두면|결국|다시 쓰",
    re.I,
)
_CASE = re.compile(r"\b(if|when|unless|whenever|at|case)\b(?!.*\b(define|let|write|then))|[|&][ _and]*$", re.I)
_DENIES = re.compile(
    r"\b(wrong\w*|mistak\w+|incorrect\w*|false\w*|tempt\w+|fallacy)\b|(not|n't) (true|hold|have|write)|틀", re.I
)
_LOOSE = re.compile(
    r"\b(ignor\w+|dropp?\w*|omit\w*|neglect\w*|discard\w*|up to|approximat\w+|roughly|asymptotic\w*|taylor|large)\b"
    r"|무시|생략|근사",
    re.I,
)
_REASONS = re.compile(
    r"\b(equat(e|ing)|set(ting)?|match\w*|requir\w+|impos\w+|assum\w+|suppos\w+|under|if|when|since|because|zero"
    r"|vanish\w*|cancel\w*|cent(er|r)\w*|orthogonal|same|equal|symmetr\w+|labels?|normali[sz]\w+|standardi[sz]\w+)\b"
    r"|놓|가정|때문|이므로|라면",
    re.I,
)
_STATIONARY = re.compile(
    r"\b(zero|vanish\w*|stationary|first.order|maximi[sz]\w+|minimi[sz]\w+|solv\w+)\b|\b0(?![.\d])", re.I
)
_MARKUP = re.compile(r"\\[a-zA-Z]+(\{[^}]*\})?|<[^>]*>|\{#[^}]*\}")
_SUBJECTS = {
    "binary": r"bern|binary|indicator|coin|one.hot|logistic|베르누이|동전",
    "independent": r"independ|uncorrelated|\bi\.?i\.?d|random sample|독립",
    "structure": r"ortho|idempot|project|diagonal|commut|unit |eigen|triangular|permut|cent(er|r)|직교|대각|고유",
}
_FAMILIAR = re.compile(
    r"\b(the|is|are|of|and|we|to|that|this|with|for|which|gives?|get|so|thus|hence|then)\b|[가-힣]", re.I
)


def heading(prose: str) -> tuple[int, str] | None:
    """The highest level among the headings in the prose, and their words."""
    found = [
        (len(match[1]), match[2]) if match[1] else (1 + (match[3] or "").count("sub"), match[4] or match[5] or "")
        for match in _HEADING.finditer(prose)
    ]
    return (min(level for level, _ in found), " ".join(title for _, title in found)) if found else None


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


def names_a_stage(title: str) -> bool:
    """Whether a heading opens the next stage of one derivation, rather than another model."""
    rest = _STAGES.sub("", title)
    return rest != title and len(re.findall(r"[^\W\d_]", rest)) <= 8


def supposes(sentence: str) -> bool:
    """Whether what follows may be imposed rather than derived."""
    return bool(_SUPPOSES.search(sentence))


def announces_another(prose: str) -> bool:
    """Whether the words say outright that something different follows."""
    return bool(_CONTRASTS.search(prose))


def contrasts(prose: str, readable_only: bool = False) -> bool:
    """Whether a letter may be about to get another formula."""
    lead = prose.rpartition(DISPLAY)[2]
    lead = lead[max((title.start() for title in _HEADING.finditer(lead)), default=0) :]  # a hedge ends with its section
    return announces_another(prose) or bool(_HEDGES.search(lead)) or (not readable_only and is_foreign(prose))


def continues(prose: str) -> bool:
    """Whether the words between two formulas, if there are any, say that the second comes from the first."""
    return bool(_CONTINUES.search(prose)) or not re.search(r"[^\W\d_]", _MARKUP.sub("", prose))


def explains(sentence: str) -> bool:
    """Whether what follows says what a letter of the formula before stands for."""
    return bool(re.match(r"\W*(here|where|with|여기서|단,)(?![a-z])", sentence, re.I))


def names_a_mean(prose: str) -> bool:
    return bool(re.search(r"\b(means?|averages?)\b|평균", prose, re.I))


def opens_a_case(sentence: str) -> bool:
    return bool(_CASE.search(sentence))


def opens_a_range(sentence: str) -> bool:
    return opens_a_case(sentence) or bool(re.match(r"\W*for _", sentence, re.I))


def denies(sentence: str) -> bool:
    return bool(_DENIES.search(sentence))


def stipulates(sentence: str) -> bool:
    return bool(re.search(r"\bconvention|관례|약속", sentence, re.I))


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
    """Whether data are `binary`, variables `independent`, or some matrix has a special `structure`."""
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


def qualifies(sentence: str) -> bool:
    """Whether the words may give a reason, unknown to us, for two different things to be equal."""
    return bool(_REASONS.search(sentence)) or is_loose(sentence) or is_foreign(sentence)
