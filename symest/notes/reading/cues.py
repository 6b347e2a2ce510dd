"""What the prose round a formula says about it. A cue is only ever a hint, in English, Korean or Spanish."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

_HEADING = re.compile(
    r"^(#{1,6})[ \t]+(.*)|\\(chapter|(?:sub)*section|paragraph)\*?\s*[{\[]([^}\n]*)|^(.+)\n(?:={3,}|-{3,})$", re.M
)
_OPENS = (  # and not a word in the middle of a sentence, with which a line happens to start
    r"(?:^(?!(?-i:[ \t>]*[a-z]+)\b(?! ?\d|:))|\\begin\{{|\\textbf\{{|\\emph\{{|\\noindent\s)"
    r"[ \t#*_>]*(?:\d[\d.]*\s*)?(?:{})s?(?![a-z])"
)
_THEOREM = re.compile(_OPENS.format("theorem|thm|lemma|proposition|prop|corollary|claim|정리|보조정리"), re.I | re.M)
_PROOF = re.compile(_OPENS.format("proof|증명"), re.I | re.M)
_FRESH = re.compile(
    _OPENS.format(
        "example|exercise|problem|question|q(?=\\d)|case|ejemplo|ejercicio|beispiel|aufgabe|exemple|exercice|problema|예제|예시|문제"
    )
    + r"|^[\s{]*\\item(?!\[\(?[a-z]+\))|(?<![^\n]\n)^---+$",
    re.I | re.M,
)
_MARKUP = re.compile(r"\\[a-zA-Z]+(\{[^}]*\})?|<[^>]*>|\{#[^}]*\}")
_UNSPOKEN = re.compile(r"(?<=\])\([^)]*\)|\\(?:label|\w*ref|cite\w*)\{[^}]*\}|\\[a-zA-Z]+")  # links and commands
_CONDITIONALLY = r"conditional(ly)? independ|independent\b.{0,30}(given|within)|조건부 독립"
_SUBJECTS = {
    "binary": r"bern|binary|dummy var|indicator|coin|one.hot|logistic|베르누이|동전",
    "conditional": rf"{_CONDITIONALLY}|\bi\.?i\.?d|observations|samples",
    "given": rf"{_CONDITIONALLY}|^\W*(given|conditional on)\b.*independ",
    "continuous": r"continu[oa]|densi|\bpdf|normal\b|gauss|exponen[tc]ial|연속|밀도|정규",
    "density": r"densi|\bp\.?[dm]\.?f|mass function|distribu|밀도|질량",
    "normal": r"standard normal|표준 ?정규|normal est[aá]ndar",
    "whole": r"discret|integer|\bcounts?\b|number of|\bBin|poisson|geom[eé]tri|이산|정수|이항|포아송",
    "even": r"s[yi]m+[eé]tr(y|ía)|symmetric (about|around)\W+(zero|0\W|the origin)|\bt[- ]distri|Student|대칭",
    "projection": r"idempoten|pro[jy]ec[tc]i|(hat|cent(e?r)ing) matrix|멱등|사영",
    "independent of": r"(?<!, )(?<!and )independent of(?! each| one)",
    "independent": r"(?<!pairwise )independ|\bWGN|\bi\.?i\.?d|random sample|mean.field|randomi[sz]ed|독립",
    "alike": r"(\bi\.?i\.?d|identically|(same|common) (distribution|law)|random sample|idénticamente"
    r"|(동일한|같은) 분포)(?![^,;]{0,24}(error|noise|step|increment|innovation|ruido|오차))",
    "level": r"stationar|homos[ck]|balanced|white noise|exchangeab|\bi\.?i\.?d|random sample|(are|is) constant"
    r"|(same|equal|common|constant) (size|varian)|estacionari|정상 ?(성|과정)|등분산",
    "approximate": r"app?roxima|as[yi]m?[pn]t[oó]ti|central limit|\bCLT|large (enough |samples?|_)|근사|점근|극한",
    "irregular": r"uniform|pareto|(support|range)\b.{0,30}depend|misspecif|true (value|param)|균등|균일|참값",
    "factorised": r"independ|\bi\.?i\.?d|Markov|\bgraph|network|factori[sz]|hierarch|exchangeab|naive|독립|마르코프",
    "correlation": r"correla[tc]i|상관",
    "uncorrelated": r"uncorrelated|pairwise indep|no correlac|무상관",
    "dependent": r"\b(are|be) (\w+ly )?(dependent|correlated)|not (\w+ )?independent|without replacement|비복원"
    r"|exchangeable|\b(auto)?(dependent|correlated) (seq|sampl|obs|data|draws|err|noise)|Brownian|random walk"
    r"|common correlation|equicorrel|\b(AR|MA) ?\(|auto(regress|correl)|MCMC|multinomial counts",
    "held out": r"independent of the (training|fit)",
    "paired": r"paired|matched pairs|emparejad|대응 ?표본",
    "unknown": r"both (\w+ )?unknown|ambos desconocidos",
    "bits": r"\bin bits\b",
    "nats": r"\bnats?\b",
    "matrices": r"matrices|행렬",
    "rate": r"\brates?\b|inverse.scale|\btasa",
    "scale": r"(?<!inverse.)\bscale|escala|척도",
    "variance": r"varian[cz]|분산",
    "deviation": r"standard dev|\bs\.?d\b|desviación|표준 ?편차",
    "precision": r"precisi[oó]n|정밀도",
    "centred": r"(zero|0)[ -]mean|mean[ -](of )?zero|cent(e?r)(ed|ad)|white|\bWGN|media (nula|cero)|평균이 0",
    "symmetric": r"s[yi]m+[eé]tri|대칭",
    "covariance": r"s[yi]m+[eé]tri|covarian|precision|definit[ea]\b|대칭|공분산",
    "orthogonal": r"^(?!.*columns.*orthog).*orth?o(go(?!nal col)|no)"
    r"|unitary|rotation matri|eigen(vec|dec)|\bSVD|직교|고유",
    "total": r"(sums?|adds?( up)?) to (one|1)|simplex|probability vector|multiplier|normali[sz]ed|합이 1"
    r"|one.hot|(transition|stochastic) matri",
    "base 2": r"\bbits?\b|\bbase\W+(2|two)\b|entrop|perplexity|information gain|mutual information|비트|엔트로피",
    "base 10": r"\bbase\W+(10|ten)\b|\bdB\b|decibel|common log|상용 ?로그",
    "likelihood": r"likelihood|\b(MLE?|MAP)\b|verosimilitud|가능도|우도",
    "maximum": r"m[aá]xim|(?<![a-z])(MLE|MAP)\b|\bmode\b|최[대댓]|극[대댓]",
    "minimum": r"m[ií]nim|negative log|\bNLL|\bloss|\bcost|least|최[소솟]|극[소솟]|음의 로그|손실",
    "other centre": r"\b((be|denotes?|for) the|Sea\s+la) (\w+ )?(median|mid|mode\b|weighted|trimmed|geometric|harmonic)"
    r"|^\s*[은는을를] ?중앙값",
    "hypothesis": r"hypothes|hipótesis|\bunder\b|\bbajo\b|\btest|가설",
    "square": r"square matri|is (square|invertible)|matriz cuadrada|정방",
    "diagonal": r"diagonal|commut|conmut|대각",
    "sample variance": r"sample (variance|standard dev)|표본 ?분산|varianza muestral",
    "expansion": r"taylor|maclaurin|expan[ds]|\bsmall|(st|nd|rd|ing).order|lineari[sz]|delta method|pequeñ|테일러|전개",
    "large": r"\blarge|\bbig|\bgrand|\bgrows|infinit|크[면고]|큰",
    "information": r"Fisher|피셔",
    "F": r"\bc\.?d\.?f|distribution function|distribución acumul|분포 ?함수",
    "M": r"\bm\.?g\.?f|moment.generating|generadora de momentos|적률",
}
_PARAMETERS = "rate", "scale", "variance", "deviation", "precision"
_LAWS = {
    "Normal": "normal|gaussian[ao]?|정규|가우시안",
    "Exponential": "(?<!familia )exponen[tc]ial(?! fam)|지수 ?분포",
    "Poisson": "poisson|포아송",
    "Binomial": "(?<!negative )binomial|이항",
    "Bernoulli": "bernoulli|베르누이",
    "Beta": "beta|베타",
    "Gamma": "(?<!inverse )gamma|감마",
    "Laplace": "laplace|라플라스",
    "Uniform": "uniform(ly|e)?|균등|균일",
}
# What these words touch on is denied, or is meant in another sense.
_UNSAID = re.compile(
    r"(\bnot\b(?! only)|n't|\b(without|none|neither|never)\b)[^.,;]{0,50}"
    r"|\b(non|skew|anti|cross(?=.cov))[- ]?\w+( mean)?|\b(asym|discont)\w+"
    r"|(drop|relax)\w* the \w+|linearly independent|independent (variable\b|increments)"
    r"|the independent variables of|orthogonal (to(?! each| one)|proj|compl)|(독립|대칭|연속)\S* ?(아니|않)",
    re.I,
)
_FAMILIAR = re.compile(
    r"\b(the|is|are|of|and|we|to|that|this|with|for|which|gives?|get|so|thus|hence|then)\b|[가-힣]", re.I
)


def _cue(words: str = "(?!)", pattern: str = "(?!)") -> Callable[[str], bool]:
    """Whether some prose has one of these whole words, or the pattern anywhere."""
    return lambda prose: bool(re.search(rf"\b(?:{words})\b|{pattern}", prose, re.I))


summarises = _cue(r"results?|summar\w+|conclu\w+|recap\w*|answers?|resum\w+|resultados?", "결과|요약|결론|정리")
# What follows may be imposed rather than derived.
supposes = _cue(
    r"if|unless|when|whenever|suppos\w+|assum\w+|requir\w+|impos\w+|constrain\w*|subject to|condition|hypothes\w+"
    r"|solv\w+|equat(e|es|ing)|set(ting)?|let(ting)?|defin\w+|choos\w+|such that|want|need|must|satisf\w+|under|only"
    r"|model|test|whether|matching|equilibrium|where(?=\W*$)|replac\w+|updat\w+"
    r"|si|cuando|sup[oó]n\w+|asum\w+|sea|impon\w+|restricci\w+|condici\w+|igualando|deb[ea]n?|cumpl[ai]\w*",
    "가정|조건|만족|라면|라 하|정의|놓|풀",
)
# The words say outright that something different follows.
announces_another = _cue(
    r"instead|rather|(un)?biased|alternativ\w+|whereas|contrast|another|different|modif\w+|correct(ed|ion|ing)|suppos\w+"
    r"|consider\w*|compare\w*|version|redefin\w+|regulari[sz]\w+|penal\w+|smooth\w+"
    r"|remark|in place of|ridge|lasso|without|two.sided|en cambio|en lugar|insesgad\w+",
    "대신|반면|불편|다른",
)
# What follows is worked out from what went before.
concludes = _cue(
    r"therefore|thus|hence|so|then|becomes?|gives?|get|obtain\w*|yields?|follows|have|find|recall|again|above|finally"
    r"|(simplif|rewrit|substitut|expand|rearrang|equivalent|plug|combin|tak|reduc|expres)\w*|written|that is|i\.e"
    r"|entonces|tanto|luego|obt[ie]+n\w+|resulta\w*|queda|sustitu\w+|decir|tiene",
    "따라서|그러므로|즉|정리|대입|얻|된다|됩니다|쓸 수|같",
)
# The words say no more than an arrow does.
infers = _cue(
    pattern=r"^\W*(and |which |y )?(therefore|thus|hence|so( that)?|whence|giving|gives|yields|implies|solves to"
    r"|solving gives|(por (lo )?tanto)|luego|de donde|따라서|그러므로|이므로)\W*$"
)
# The step rests on something that is said in words alone.
gives_a_reason = _cue(pattern=r"^\W*(since|because|as|by|with|for|ya que|como)\b[^_]*$|므로[^_]*$")
# The words say what something is like, or in what setting the step is taken.
states_a_fact = _cue(
    pattern=r"^\W*(since|because|under|at|absorbing|by the \w+ (equality|condition)|for an?|ya que|como|bajo)\b"
    r"|^\W*(for|when|with)\b.*_|므로"
    r"|(?<!this )(?<!it )(?<!that )(?<!we )\b(is|are|has|have|shares?|es|son) [^.]*\w(\.\s*$| ?,? (and )?(so|hence)\b)"
)
# An equals sign may leave something out.
is_loose = _cue(
    r"ignor\w+|dropp?\w*|omit\w*|neglect\w*|discard\w*|absorb\w*|up to|app?roxima\w+|roughly|as[yi]m?[pn]t[oó]ti\w+"
    r"|taylor|large|big|small|limit|negligible|(first|second|leading).order(?! cond)|linear(i[sz]\w+| terms)",
    "despreci|무시|생략|근사",
)
# A proof works out one case, from which the words go on to the whole.
reduces = _cue(r"single|one (observation|trial|tail)|enough|suffices|without loss|wlog|may (take|assume)|induction")
closes = _cue(
    r"complet\w+|conclu\w+|prov\w+|proof|claim\w*|required|desired|equivalent|identical|theorem|where|eqref|demostr\w+",
    "증명",
)
# A special case is over.
generalises = _cue(r"in general|general(?! (form|sol))|otherwise|arbitrary|under the alternative|en general", "일반적")
# A condition is taken on for all that follows, and is not one case among others.
assumes = _cue(r"assum\w+|since|because|note|asum\w+|como|ya que", "가정")
opens_a_case = _cue(
    r"(if|when|unless|whenever|at|case|si|cuando|caso)\b(?!.*\b(define|let|write|then))", "[|&][ _and]*$"
)
denies = _cue(
    r"wrong\w*|mistak\w+|incorrect\w*|false\w*|tempt\w+|fallacy|convention|naive\w*|contradiction",
    "common error|think that|(not|n't) (true|hold|have|write)|disprove|true or false|is it true|틀",
)
# The words after a formula say that it is false.
retracts = _cue("fals[eao]|wrong|incorrect[ao]?|mistake|contradiction|not (true|correct|hold|valid|right)", "틀|잘못")
# The derivative that follows is no identity, but the first-order condition.
sets_to_zero = _cue(pattern=r"\b(set|equat)\w*\b[^.]*\bto (zero|0)\b")
seeks_stationary_point = _cue(r"[zc]ero|vanish\w*|stationary|first.order|m(ax|in)imi[sz]\w+|solv\w+", r"\b0(?![.\d])")
# What follows says what a letter of the formula before stands for.
explains = _cue(pattern=r"^\W*(here|where|with|using|donde|con|siendo|où|avec|wobei|mit|여기서|단,|其中)(?![a-z])")
# A law is meant only in part.
alters_a_law = _cue(
    r"truncat\w+|truncad\w+|censor\w+|half|double|folded|shifted|inflated|restricted|improper"
    r"|discrete uniform|(a|the|fair|sided) die|dice",
    "절단",
)
depends = _cue(pattern=r"^\W*(is|be|as)? ?(an? (\w+ )?function of|depends on|es función de|depende de)\W*$")
# They stand between a formula and its range.
joins = _cue(pattern=r"^[\s,(]*(for( all| any)?|on|if|when|where|with|si|para|단)?[\s,]*$")
restricts = _cue(r"provided|long as|assuming|valid|requires?|need|only|whenever|siempre que|sólo")  # what went before
# The next letter is the variable.
varies = _cue(
    pattern=r"(respect to|w\.r\.t\.?|respecto (a|de)|[Aa]s a function of|(posterior|conditional) (of|for))"
    r"( \w+){0,3}\s*$"
)
# The formula, which `_` stands for, is the subject of a second clause.
parts_clauses = _cue(pattern=r"\b(be|is|are|has|have)\b.*\b(and|while|but)\s+(let\s+)?_\s+(be|is|has|an?|any)\b")
changes_a_law = _cue(
    r"(?-i:If|When|For the)|instead|now|under|power|posterior|after|approximat\w+|CLT|central limit|rule|the values",
    "대신|근사",
)
# The words after a number say that it is not the plain result.
rescales = _cue(pattern=r"^\W*(per ?cent|thousand|[mb]illion|minutes|rounded (up|down)|after)")
nears = _cue(pattern=r"\b(about|around|near|as|alrededor de)\s*$")  # the point that follows
# The values that were given before may no longer hold.
starts_over = _cue(r"instead|now|repeat\w*|suppos\w+|if|chang\w+|new|another|ahora", "대신|이제|바[꾸뀌]")
attains = _cue("equality|igualdad", "등호")  # what follows is where a bound is met, and no range
redefines = _cue(r"now (on|let|define|take)|redefin\w+|instead|ahora sea", "다시 정의|이제부터")
has_a_size = _cue(
    pattern=r"^\s*(be|is|are)(\s+(an?|the))?\s*_\s*((\w+\s+){0,3}?matri|with\b|and\b|[,.])"
)  # for which `_` stands
is_a_statistic = _cue(pattern=r"^\s*(be|is|denotes?) their\b")
takes_a_part = _cue(pattern=r"(?<!distribution)(?<!each) of\s*$")  # as in "the logarithm of X is normal"
normalises = _cue(pattern=r"^\s*(be|is|denotes?) (an?|the) (partition func|normali[sz](\w+ (const|factor)|er))")
is_random = _cue(pattern=r"^\s*(be|is)( an?)? random\b")
# The words take back an assumption of independence.
withdraws = _cue(
    pattern=r"\b(now|instead)\b[^.]*\b(correlat|disjoint|dependent|exclusive)|\b(drop|relax)\w* (the|this)"
)
asks = _cue("whether", r"\?\s*$|\bif\b.*\bwere\b")
is_listed = _cue(pattern=r"\n[ \t]*([-*+]|\d+[.)])[ \t][^\n]*$")  # it stands in an item of a list
ends_sentence = _cue(pattern=r"[.?!](\s|$)")


def heading(prose: str) -> str | None:
    """The words of the headings in the prose."""
    titles = [match[2] or match[4] or match[5] or "" for match in _HEADING.finditer(prose)]
    return " ".join(titles) + " " if titles else None


def sentences(prose: str) -> list[str]:
    return re.split(r"(?<=[.?!])(?<!i\.d\.)\s+|\n\s*\n", prose)


def last_sentence(prose: str) -> str:
    return sentences(_UNSPOKEN.sub("", prose).strip())[-1][-300:]


def first_sentence(prose: str) -> str:
    return re.split(r"(?<=[.?!:])\s|\n\s*\n", prose.strip(), maxsplit=1)[0][:200]


def role(prose: str) -> str | None:
    """`theorem` or `proof`, if the prose opens one."""
    starts = [(found.start(), cue is _PROOF) for cue in (_THEOREM, _PROOF) for found in cue.finditer(prose)]
    return None if not starts else "proof" if max(starts)[1] else "theorem"


def starts_afresh(prose: str) -> bool:
    return bool(_FRESH.search(prose) or _THEOREM.search(prose))


def mentions(subject: str, prose: str) -> bool:
    """Whether the words touch on one of the `_SUBJECTS`."""
    return bool(re.search(_SUBJECTS[subject], prose if subject == "dependent" else _UNSAID.sub("", prose), re.I))


def laws(prose: str) -> list[str]:
    """The families that the words name, and do not alter."""
    found = (law for law, words in _LAWS.items() if re.search(rf"(?<![\w-])({words})(?![a-z-])", prose, re.I))
    return [] if alters_a_law(prose) or "kernel" in prose else list(found)


def labels(prose: str) -> Iterator[tuple[str, str]]:
    """Each word such as `rate` or `variance` that is said of a number, with that number; or of the `_`, with none."""
    value = r"(?:(?<![\d./])(?P<number>\d+(?:\.\d+)?)(?![\d/])|_)"
    for word, cue in ({"mean": r"\bmean|\bmedia|평균"} | {word: _SUBJECTS[word] for word in _PARAMETERS}).items():
        for pattern in (rf"(?:{cue})\w*(?: (?:of|is|parameter|de))?\s*{value}", rf"{value}\s*is the (?:{cue})"):
            yield from ((word, found["number"] or "") for found in re.finditer(pattern, prose, re.I))


def order(prose: str) -> int:
    """That to which the words take an expansion, or 0."""
    found = re.findall(r"\b(first|second|third)[- ]order", prose.lower())
    return ("first", "second", "third").index(found[0]) + 1 if len(found) == 1 else 0


def is_foreign(prose: str) -> bool:
    """Whether there are words here that may hold a cue which we cannot read."""
    words = _MARKUP.sub("", prose)
    return len(re.findall(r"[^\W\d_]", words)) > (16 if words.isascii() else 4) and not _FAMILIAR.search(words)


def shape_word(prose: str) -> str | None:
    """`matrix` or `vector`, if the words just before a symbol call it one."""
    found = re.search(r"(matri(?:x|ces)|vectors?|행렬|벡터)(?:\]\([^)]*\))?\W{0,3}$", prose, re.I)
    return None if not found else "matrix" if found[1].lower().startswith(("matri", "행렬")) else "vector"


def predicated(prose: str) -> str:
    """The words just after a symbol that say what it is."""
    verb = r"\s*(?:is|are|be|denotes?|has(?= ortho)|(?:an?|the)(?= [\w -]*(?:matrix|vector))|[가이은는](?=.*행렬))\s"
    rest = prose[found.end() :] if (found := re.match(verb, prose)) else ""
    end = r"[.;:]|\b(?:orthogonal to|of|in|for|to|by|from|not|non|skew|anti|with|whose|if|or|but|so|then)\b|아니"
    return " ".join(re.split(rf"{end}|(?<=\w),? the\b", rest)[0].split()[:6])


def predicate(prose: str) -> str | None:
    """`matrix` or `vector`, if the words just after a symbol call it that."""
    found = re.search(r"matri|vector|symmetric|positive.def|diagonal\b(?! e)|idempotent", predicated(prose))
    return found and ("vector" if found[0] == "vector" else "matrix")


def sign_word(before: str, prose: str) -> str | None:
    """`real` or `negative`, if the words just before or after a symbol call it that."""
    if re.search(r"(all|any|every) (real( numbers?)?|constant)\s*$|모든 실수\s*$", before):
        return "real"
    found = re.match(
        r"\s*(?:is|are|be)\s+(?:an?y?\s+)?(real|negative)(?:\s+(?:number|constant)s?)?(?:[,.]|\s+and)", prose
    )
    return found and found[1]


def describes(prose: str) -> bool:
    """Whether these few words, between a size and a symbol, describe the symbol: `n × p design matrix X`."""
    words = re.sub(r"\]\([^)]*\)", "", prose)
    return len(words.split()) <= 4 and not re.search(r"[,.;]|\b(and|or|is|with|of)\b", words)
