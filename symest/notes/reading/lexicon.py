"""The vocabulary of LaTeX maths, as far as the reader knows it."""

from __future__ import annotations

import re


def _table(text: str) -> dict[str, str]:
    """From lines `meaning: spelling spelling ...`; on a line with no meaning, each word stands for itself."""
    lines = (line.strip().rpartition(": ") for line in text.strip().split("\n"))
    return {spelling: meaning or spelling for meaning, _, spellings in lines for spelling in spellings.split()}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SYNONYMS = _table(r"""
    \frac: \dfrac \tfrac \cfrac
    \binom: \dbinom \tbinom
    \{: \lbrace
    \}: \rbrace
    [: \lbrack
    ]: \rbrack
    |: \vert
    \|: \Vert \parallel
    \\: \cr \newline
    \epsilon: \varepsilon
    \theta: \vartheta
    \rho: \varrho
    (: \lparen \lgroup
    ): \rparen \rgroup
    \cdot: \centerdot
    \int: \intop
    \eqno: \leqno
    \sim: \~ \thicksim
""")
TYPED = _table(r"""
    -: − –
    ': ′
    \cdot: × · ⋅ ∙ ∗
    /: ÷ ∕
    \le: ≤
    \ge: ≥
    \ne: ≠ !=
    \approx: ≈ ~=
    \propto: ∝
    \sim: ∼ ~
    \equiv: ≡
    \in: ∈
    \infty: ∞ inf
    \sum: ∑
    \prod: ∏
    \int: ∫
    \partial: ∂
    \nabla: ∇
    \sqrt: √
    \dots: … ⋯
    \implies: ⇒ ⇔ ∴ => <=> ->
    \to: →
    \ell: ℓ
    \top: ⊤
    \perp: ⊥ ⫫
    \mid: ∣
    \|: ‖
    \pm: ± +/-
    \cap: ∩
    \cup: ∪
""")
IGNORED = _words(r"""
    \$ \, \; \: \! \> ~ \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag \thinspace \enspace
    \medspace \allowbreak \small \large \Large \normalsize \footnotesize \qedhere \hfill \hline \strut \mathstrut \relax
    \xspace \qed \square \blacksquare \Box \checkmark \displaybreak \protect \boldmath \/ \begingroup \endgroup
    \pause \numberthis \IEEEnonumber \scriptscriptstyle \tiny \scriptsize \LARGE \huge \Huge \negthinspace
""")
SIGNS = _table(r"""
    =: = ==
    :=: := \coloneqq \eqqcolon \triangleq \equiv \doteq \defeq \coloneq \eqdef =:
    !=: \ne \neq
    <: < \lt
    >: > \gt
    <=: <= \le \leq \leqslant \leqq
    >=: >= \ge \geq \geqslant \geqq
    approx: \approx \simeq \cong \fallingdotseq \approxeq
    propto: \propto \varpropto
    sim: \sim
    in: \in
    gets: \leftarrow \gets \mapsto
    to: \to \rightarrow \longrightarrow
    other: \downarrow \uparrow \ll \gg << >> \subset \subseteq \notin \succ \asymp
    other: \succeq \prec \preceq \lesssim \gtrsim \supset \supseteq \rightsquigarrow
""")
MARKS = _table(r"""
    + - , ; . ! & \\
    .: ?
    *: * \cdot \times \ast \cdotp
    /: / \div
    :: \colon :
    %: \% %
    |: | \rvert
    ||: \|
    given: \mid
    cap: \cap
    cup: \cup
    not: \neg \lnot
    gap: \quad \qquad \eqno
    space: \space
    dots: \dots \ldots \cdots \vdots \ddots \dotsc \dotsb \dotsm \hdots
    implies: \Rightarrow \implies \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow \therefore \leftrightarrow
    for: \forall \because \exists \land \wedge
    frac: \over
    binom: \choose
    prime: \prime
    star: \star
    dot: \bullet \circ
    top: \top \intercal
    dagger: \dagger
    perp: \perp \bot \indep \Perp \upmodels
""")
GREEK = _words("""
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi varphi chi psi
    omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell
""")
SYNONYMS |= {rf"\up{name}": rf"\{name}" for name in GREEK}
SYNONYMS |= {rf"\var{name}": rf"\{name}" for name in GREEK if name.istitle()}
ACCENTS = _table("""
    hat: hat widehat
    bar: bar overline
    tilde: tilde widetilde
    check: check breve
    dot ddot
""")
FONTS = _table("""
    bold: overrightarrow mathbf boldsymbol bm pmb vec bf underline symbf mathbfit bold
    cal: mathcal mathscr cal mathfrak
    bb: mathbb mathds mathbbm Bbb
""")
TEXTS = _words("""
    text textrm textsf textit textbf texttt textnormal textup textsc mbox hbox mathrm mathsf mathit mathtt operatorname
    rm sf it intertext shortintertext emph
""")
SKIPPED = _words("label tag phantom hphantom vphantom hspace vspace mspace noalign ref eqref")
WRAPPERS = _words("""
    boxed underbrace overbrace mathop mathbin mathrel mathord cancel bcancel xcancel mathclap mathrlap mathllap
""")
ALTERNATIVES = _words("only alt temporal")  # of Beamer
# Operators that have no counterpart in a formula. Any other unknown command is taken for a name.
FOREIGN = _words("""
    otimes oplus odot bigcup bigcap setminus mod bmod pmod not lor vee oint emptyset varnothing
    triangle backslash Sexpr
""")
FUNCTIONS = _table("""
    log: log ln Log
    exp sqrt cos sinh cosh tanh erf diag rank sec csc cot sech
    sin: sin sen
    tan: tan tg
    arcsin: arcsin arcsen
    arccos: arccos
    arctan: arctan atan arctg
    artanh: artanh arctanh atanh
    sign: sign sgn
    det: det Det
    tr: tr Tr trace Trace
    sigmoid: sigmoid expit
""")
MOMENTS = _table("""
    E: E bb:E
    Var: Var var bb:V
    Cov: Cov cov
""")
NORMS = _words("1 p infty")  # other than the Euclidean
OPERATORS = _words("sum prod int iint iiint lim max min sup inf arg argmax argmin nabla partial")
WORDS = frozenset([*FUNCTIONS, *OPERATORS, "infty", "Pr"])
CONSTANTS = _words("const constant constants Const Constant cst cte konst")
CONNECTIVES = _words("""
    and or where with for if when since because so then thus hence therefore as by otherwise else iff i.e s.t all any
    at is given using let but also which implies gives giving yielding whence si con para donde entonces cuando
""")
_NAMES = _words("""
    Var var Cov cov Corr Pr const MSE RSS SSE SSR SST TSS ESS MLE MAP LL NLL KL ELBO Bias bias SE SD Bin Ber Bern Beta
    Gam Exp Poi Pois Unif Dir Geo Geom Cat Mult LR LLR BF AIC BIC DIC SS lik WN
""") | WORDS - {"int", "inf", "sum", "sup", "tg"}


def is_a_word(name: str) -> bool:
    """Whether it names one function in particular, as `sinc` does and `f` does not, and we do not know which."""
    return len(name) > 1 and name.isalpha() and name not in GREEK | _NAMES


def word_at(run: str) -> str:
    """The word that a run of adjacent letters starts with: often just its first letter, as in `np` or `HPH`."""
    if run in _NAMES or (run in GREEK and len(run) > 2) or not run.isascii():
        return run
    if prefix := re.match("log|ln|exp|arg", run):
        return prefix[0] if len(run) - prefix.end() < 4 else run
    is_word = re.fullmatch("[A-Za-z][a-z]{3,}|([A-Z][a-z]{2,}){2}", run) and re.search("[aeiou]", run[1:])
    return run if is_word and "log" not in run else run[0]
