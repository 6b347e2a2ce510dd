"""Which of the model's quantities the left side of a chain may name."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..formula import tree as t
from ..formula.names import spelling
from ..formula.tree import Formula, Name
from .key import Key

LIKELIHOODS = {"L", "Lik", "lik"}
LOG_LIKELIHOODS = {"ell", "l", "LL", "loglik"}
DENSITIES = {"p", "P", "f", "Pr", "pi"}
INFORMATIONS = {"I"}
USUAL = {"likelihood", "log-likelihood"}
ESTIMATES = {"mle": "mle", "ml": "mle", "map": "map", "mmse": "mmse", "bayes": "bayes"}
ESTIMATES |= dict.fromkeys(("umvu", "umvue", "mvu", "mvue"), "umvue")
ESTIMATES |= {"mom": "moments", "blue": "blue", "lmmse": "lmmse"}
TITLES = {"mle": "maximum likelihood estimate", "map": "MAP estimate", "mmse": "posterior mean"}
TITLES |= {"bayes": "Bayes estimate"}
TITLES |= {"umvue": "unbiased estimate of least variance", "moments": "estimate by the method of moments"}
TITLES |= {"blue": "best linear unbiased estimate", "lmmse": "linear estimate of least mean squared error"}
ERRORS = {"Bias": ("bias", "bias"), "bias": ("bias", "bias"), "MSE": ("mse", "mean squared error")}
# What is called by a word, alone or with the parameter in brackets. A single letter may be something else.
WORDS = dict.fromkeys(("CRLB", "CRB"), ("crlb.{}", "Cramér–Rao bound"))
WORDS |= dict.fromkeys(("avar", "Avar", "AVar"), ("asymptotic_variance.{}", "asymptotic variance"))
WORDS |= dict.fromkeys(("Bmse", "BMSE"), ("bayes_risk.{}", "Bayes risk"))
WORDS |= dict.fromkeys(("Wald", "W"), ("wald.statistic", "Wald statistic"))
WORDS |= dict.fromkeys(("Rao", "LM"), ("score_test.statistic", "score statistic"))


@dataclass(frozen=True)
class Quantity:
    """`slack` is what a person may drop: a `factor`, a `term`, both (a `loss`), or nothing.

    What is dropped is free of `varying`, the parameters that the head lists, or of all if it lists none. `sense` is
    the head's letter with the meaning that it was given here. A `tentative` one can confirm a step but not refute it.
    """

    title: str
    formula: Formula
    slack: str = ""
    assumptions: tuple[t.Relation, ...] = ()
    varying: tuple[Name, ...] = ()
    sense: tuple[tuple[str, str], ...] = ()
    tentative: bool = False


def parameter_of(name: Formula) -> Name | None:
    """θ for θ̂ or θ_MLE; None if the name does not mark an estimate."""
    if not isinstance(name, Name):
        return None
    accents, letter, subscript, _ = spelling(name.text)
    own = [part for part in subscript.split(",") if part and part.lower() not in ESTIMATES]
    marked = accents in (("hat",), ("star",)) or not accents and ",".join(own) != subscript
    return Name("_".join([letter, *own])) if marked else None


def is_error(head: Formula) -> bool:
    """Whether it is the bias, the variance or the mean squared error of something, a formula in the true parameters."""
    named = isinstance(head, t.Apply) and getattr(head.function, "text", "").removeprefix("rm:") in ERRORS | WORDS
    return named or isinstance(head, t.Moment) and head.operator == "Var" and not head.given


def argument_of_likelihood(head: Formula) -> Formula | None:
    """θ for L(θ) or ℓ(θ; x)."""
    match head:
        case t.Apply(Name(text), (argument, *_)) if spelling(text).letter in LIKELIHOODS | LOG_LIKELIHOODS:
            return argument
    return None


class Quantities:
    """`senses` holds what each letter has been found to mean so far on the page."""

    def __init__(self, key: Key, aliases: dict[Name, Name], senses: dict[str, str], with_data: bool) -> None:
        self.key, self.aliases, self.senses, self.with_data = key, aliases, senses, with_data

    def named_by(self, head: Formula) -> Iterator[Quantity]:
        """The likeliest first."""
        match head:
            case t.Group(body):
                yield from self.named_by(body)
            case t.Neg(t.Mul((t.Number(2), t.Call("log", (Name("Lambda"),))))):
                yield from self._result("lrt.statistic", "likelihood-ratio statistic")
            case t.Neg(body):
                yield from (replace(q, title=f"negative {q.title}", formula=-q.formula) for q in self.named_by(body))
            case t.Call("log", (body,)):
                for q in self.named_by(body):
                    if q.title in ("likelihood", "prior", "posterior", "evidence", "full conditional"):
                        slack = "term" if q.slack or q.title != "evidence" else ""
                        yield replace(q, title=f"log-{q.title}", formula=t.call("log", q.formula), slack=slack)
            case t.Pow(base, t.Number() as exponent) if parameter_of(base):
                yield from (replace(q, formula=q.formula**exponent) for q in self.named_by(base))
            case t.Derivative(body, variables):
                by = tuple(t.substitute(variable, self.aliases) for variable in variables)
                if all(self._is_parameter(variable) for variable in by):
                    yield from self._derivatives(body, by)
            case t.Moment("E" | "Var" as operator, (name,), given) if any(map(self._is_parameter, given)):
                moment = "mean" if operator == "E" else "variance"
                yield from self._conditional(f"conditional_{moment}", f"conditional {moment}", name, given)
            case t.Moment("E" | "Var" as operator, (Name() as name,), given) if given and self._is_parameter(name):
                kind, title = (
                    ("mmse", TITLES["mmse"]) if operator == "E" else ("posterior_variance", "posterior variance")
                )
                yield from self._result(f"{kind}.{self.aliases.get(name, name).text}", title)
            case Name("B_01" | "BF_01"):
                yield from self._result("bayes_factor", "Bayes factor")
            case Name(text) | t.Apply(Name(text), (_,), ()) if text in WORDS:
                yield from self._called(text, getattr(head, "arguments", self.key.parameters))
            case t.Moment("Var", (Name() as estimator,), ()):
                yield from self._error("variance", "variance", estimator)
            case t.Apply(Name(text), (Name() as estimator,), ()) if text.removeprefix("rm:") in ERRORS:
                yield from self._error(*ERRORS[text.removeprefix("rm:")], estimator)
            case Name() if parameter_of(head):
                yield from self._estimates(head)
            case Name() if head in self.key.parameters:  # it may as well be a root that is about to be discarded
                yield from (replace(q, tentative=True) for q in self._estimates(head.accented("hat")))
            case Name():
                yield from self._likelihoods(head)
            case t.Apply(Name() as function, arguments, given):
                yield from self._applied(function, arguments, given)

    def _called(self, word: str, subjects: tuple[Formula, ...]) -> Iterator[Quantity]:
        """An asymptotic variance is written with the sample size or without it."""
        kind, title = WORDS[word]
        squares = {root**2: square for square, root in self.key.roots.items()}
        subject = subjects[0].map(lambda part: parameter_of(part) or part)
        name = squares.get(subject, parameter_of(subject) or subject)
        if isinstance(name, Name) and (len(subjects) == 1 or "{}" not in kind):
            for q in self._result(kind.format(self.aliases.get(name, name).text), title):
                yield replace(q, tentative=len(word) == 1)
                yield from [replace(q, formula=q.formula / self.key.sizes[0])] * kind.startswith("asymptotic")

    def _derivatives(self, body: Formula, by: tuple[Formula, ...]) -> Iterator[Quantity]:
        """An unusual sense counts only once the page has shown it, or every slip of a sign would pass for a loss."""
        for q in self.named_by(body):
            if all(sense in USUAL or letter in self.senses for letter, sense in q.sense):
                title = f"{'second ' * (len(by) == 2)}derivative of the {q.title}"
                slack = {"term": "", "loss": "factor"}.get(q.slack, q.slack)
                yield replace(q, title=title, formula=t.Derivative(q.formula, by), slack=slack)

    def _is_parameter(self, formula: Formula) -> bool:
        name = formula.base if isinstance(formula, t.Pow) else formula
        return isinstance(name, Name) and self.aliases.get(name, name) in self.key.parameters

    def _is_data(self, formula: Formula) -> bool:
        name = formula.base if isinstance(formula, t.Index) else formula
        letters = {"d", *(sequence.text.lower() for sequence in self.key.sequences)}
        return name == t.DOTS or isinstance(name, Name) and spelling(name.text).letter.lower() in letters

    def _applied(
        self, function: Name, arguments: tuple[Formula, ...], given: tuple[Formula, ...]
    ) -> Iterator[Quantity]:
        if not all(self._is_parameter(part) or self._is_data(part) for part in arguments + given):
            return
        letter = spelling(function.text).letter
        listed = t.free_names(t.substitute(t.Listing(arguments), self.aliases))
        varying = tuple(name for name in self.key.parameters if name.text in listed)
        if letter in INFORMATIONS:
            yield from self._informations()
        elif letter not in DENSITIES:
            yield from (replace(q, varying=varying) for q in self._likelihoods(function))
        elif all(map(self._is_parameter, arguments)) and all(map(self._is_data, given)):
            if varying == self.key.parameters and given:
                yield from self._result("posterior", "posterior")
            elif varying == self.key.parameters and letter != "f" and (prior := self.key.prior()):
                yield Quantity("prior", prior, "factor" if self.key.has_improper_prior else "")
        elif len(arguments) == 1 and self._is_parameter(arguments[0]):
            found = self._conditional("conditional", "full conditional", arguments[0], given)
            yield from (replace(q, slack="factor", varying=varying) for q in found)
        elif self._is_data(arguments[0]) and any(map(self._is_parameter, arguments + given)):
            yield from self._likelihood(log=False)
        elif all(map(self._is_data, arguments)) and not given and self.key.problem.priors:
            yield from self._result("evidence", "evidence")

    def _conditional(self, kind: str, title: str, name: Formula, given: tuple[Formula, ...]) -> Iterator[Quantity]:
        """Only if it is given the data and every other parameter."""
        named = t.free_names(t.Listing((name, *given)))
        whole = named >= {x.text for x in self.key.parameters} and any(map(self._is_data, given))
        if whole and isinstance(name, Name) and name in self.key.problem.parameters:
            yield from self._result(f"{kind}.{name.text}", title)

    def _likelihoods(self, name: Name) -> Iterator[Quantity]:
        """Authors differ on which of L and ℓ has the logarithm; some average it, and some minimise a loss."""
        letter = spelling(name.text).letter
        if letter not in LIKELIHOODS | LOG_LIKELIHOODS:
            return
        found = [*self._likelihood(log=letter in LOG_LIKELIHOODS), *self._likelihood(log=letter in LIKELIHOODS)]
        for q in self._likelihood(log=True):
            found.append(replace(q, title=f"average {q.title}", formula=q.formula / t.add(*self.key.sizes)))
            found.append(replace(q, title=f"negative {q.title}", formula=-q.formula))
            found += [replace(found[-1], title="loss", slack="loss")] * (letter == "L")
        for q in found:
            if self.senses.get(name.text, q.title) == q.title:
                yield replace(q, sense=((name.text, q.title),))

    def _informations(self) -> Iterator[Quantity]:
        """Of the whole sample, or of one observation."""
        if len(self.key.parameters) == len(self.key.sizes) == 1:
            for q in self._result("fisher", "Fisher information"):
                yield from (q, replace(q, formula=q.formula / self.key.sizes[0]))

    def _likelihood(self, log: bool) -> Iterator[Quantity]:
        if formula := self.key.likelihood(log, self.with_data):
            yield Quantity("log-likelihood", formula, "term") if log else Quantity("likelihood", formula, "factor")

    def _estimates(self, hat: Name) -> Iterator[Quantity]:
        theirs = parameter_of(hat)
        assert theirs is not None
        name = self.aliases.get(theirs, theirs)
        square = next((square for square, root in self.key.roots.items() if root == name), None)
        labels = [ESTIMATES[part] for part in spelling(hat.text).subscript.lower().split(",") if part in ESTIMATES]
        for kind in labels or (["map", "mmse", "mle"] if self.key.problem.priors else ["mle"]):
            for q in self._result(f"{kind}.{(square or name).text}", TITLES[kind]):
                yield replace(q, formula=t.call("sqrt", q.formula)) if square else q

    def _error(self, kind: str, title: str, estimator: Name) -> Iterator[Quantity]:
        """Of an estimator that the model declares, or of one that is labelled as that of maximum likelihood."""
        labels = spelling(estimator.text).subscript.lower().split(",")
        if any(own.name == estimator for own in self.key.problem.estimators):
            yield from self._result(f"{kind}.{estimator.text}", title)
        elif (name := parameter_of(estimator)) and any(ESTIMATES.get(label) == "mle" for label in labels):
            yield from self._result(f"{kind}.{self.aliases.get(name, name).text}", title)

    def _result(self, key: str, title: str) -> Iterator[Quantity]:
        if found := self.key.result(key, self.with_data):
            yield Quantity(title, found[0], assumptions=found[1])
