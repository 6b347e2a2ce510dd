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
ESTIMATES = {"mle": "mle", "ml": "mle", "map": "map", "mmse": "mmse", "bayes": "mmse"}
TITLES = {"mle": "maximum likelihood estimate", "map": "MAP estimate", "mmse": "posterior mean"}


@dataclass(frozen=True)
class Quantity:
    """`slack` is what a person may drop: a `factor` or a `term` free of the parameters, or nothing."""

    title: str
    formula: Formula
    slack: str = ""
    assumptions: tuple[t.Relation, ...] = ()


def parameter_of(name: Formula) -> Name | None:
    """θ for θ̂ or θ_MLE; None if the name does not mark an estimate."""
    if not isinstance(name, Name):
        return None
    accents, letter, subscript, _ = spelling(name.text)
    own = [part for part in subscript.split(",") if part and part.lower() not in ESTIMATES]
    marked = accents in (("hat",), ("star",)) or not accents and ",".join(own) != subscript
    return Name("_".join([letter, *own])) if marked else None


class Quantities:
    def __init__(self, key: Key, aliases: dict[Name, Name], with_data: bool) -> None:
        self.key, self.aliases, self.with_data = key, aliases, with_data

    def named_by(self, head: Formula) -> Iterator[Quantity]:
        """The likeliest first."""
        match head:
            case t.Group(body):
                yield from self.named_by(body)
            case t.Neg(body):
                yield from (replace(q, title=f"negative {q.title}", formula=-q.formula) for q in self.named_by(body))
            case t.Call("log", (body,)):
                for q in self.named_by(body):
                    if not q.title.startswith(("log", "negative")):
                        slack = "term" if q.slack or q.title == "posterior" else ""
                        yield replace(q, title=f"log-{q.title}", formula=t.call("log", q.formula), slack=slack)
            case t.Pow(base, t.Number() as exponent) if parameter_of(base):
                yield from (replace(q, formula=q.formula**exponent) for q in self.named_by(base))
            case t.Derivative(body, variables):
                by = tuple(t.substitute(variable, self.aliases) for variable in variables)
                if all(self._is_parameter(variable) for variable in by):
                    for q in self.named_by(body):
                        title = f"{'second ' * (len(by) == 2)}derivative of the {q.title}"
                        yield replace(
                            q, title=title, formula=t.Derivative(q.formula, by), slack=q.slack.replace("term", "")
                        )
            case t.Moment("E" | "Var" as operator, (Name() as name,), given) if given and self._is_parameter(name):
                kind, title = (
                    ("mmse", TITLES["mmse"]) if operator == "E" else ("posterior_variance", "posterior variance")
                )
                yield from self._result(f"{kind}.{self.aliases.get(name, name).text}", title)
            case Name() if parameter_of(head):
                yield from self._estimates(head)
            case Name() if head not in self.key.parameters:
                yield from self._likelihoods(head)
            case t.Apply(Name() as function, arguments, given):
                yield from self._applied(function, arguments, given)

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
        if spelling(function.text).letter not in DENSITIES:
            yield from self._likelihoods(function)
        elif all(map(self._is_parameter, arguments)) and given and all(map(self._is_data, given)):
            if len(arguments) == len(self.key.parameters):
                yield from self._result("posterior", "posterior")
        elif self._is_data(arguments[0]) and any(map(self._is_parameter, arguments + given)):
            yield from self._likelihood(log=False)
        elif all(map(self._is_data, arguments)) and not given and self.key.problem.priors:
            yield from self._result("evidence", "evidence")

    def _likelihoods(self, name: Name) -> Iterator[Quantity]:
        """Authors differ on which of L and ℓ has the logarithm, and some minimise a loss L."""
        letter = spelling(name.text).letter
        if letter in LIKELIHOODS | LOG_LIKELIHOODS:
            yield from self._likelihood(log=letter in LOG_LIKELIHOODS)
            yield from self._likelihood(log=letter in LIKELIHOODS)
            for q in self._likelihood(log=True):
                yield replace(q, title=f"negative {q.title}", formula=-q.formula)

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

    def _result(self, key: str, title: str) -> Iterator[Quantity]:
        if found := self.key.result(key, self.with_data):
            yield Quantity(title, found[0], assumptions=found[1])
