"""The grammar of statements, one method for each kind."""

from __future__ import annotations

from fractions import Fraction
from itertools import groupby, takewhile

from ..errors import LimitError, ModelError, Place
from ..formula.tree import Apply, Formula, Index, Name, Number
from .constants import MAX_DIMENSION, check_size, constant, literal
from .declarations import Declarations, is_count, subject
from .draft import Draft, Equation
from .families import BUILT, WRITTEN, find_family
from .literals import Given, given
from .pasted import MAX_PASTED, MISLEADING, UNGRAMMATICAL, rewrite
from .problem import GOALS
from .spelling import listed, quoted, spell, suggestion
from .tokens import Token

MAX_NAMES = MAX_STATEMENTS = 300
SUMMARIES = ("sum", "count", "mean", "prod", "max", "min", "median")
FUNCTIONALS = ("P", "E", "Var", "quantile")  # of the distribution of one observation
_SHAPES = {"vector": 1, "matrix": 2, "function": 0, "integer": 0}
_KEYWORDS = ("known", "latent", "derive", "classify")
SPREADS = ("var", "sd", "std", "variance")
_INFIX = ("in", "known", "and", "is", "are")
_FILLERS = ("let", "suppose", "assume", "given", "where", "with", "prior", "data", "model", "likelihood")
_PARTS = {"crlb": "fisher", "information": "fisher", "variance": "bias", "mse": "bias", "likelihood": "mle"}
_PARTS |= {"lrt": "test", "power": "test", "wald": "test", "sufficient": "sufficiency", "mvue": "umvue", "mvu": "umvue"}
_PARTS |= {"ci": "interval", "confidence": "interval", "mom": "moments", "elbo": "variational", "kalman": "filter"}
_QUESTIONS = ("test", "level", "start")  # keywords only where no name could stand


def parse(tokens: list[Token], place: Place) -> Draft:
    return _Statements(tokens, Draft(place)).read()


class _Statements(Declarations):
    def read(self) -> Draft:
        while self.position < len(self.tokens):
            ahead = self.tokens[self.position : self.position + MAX_PASTED + 1]
            statement = list(takewhile(lambda token: token.kind != "end", ahead))
            if misreading := rewrite(statement, MISLEADING):
                raise misreading
            try:
                self._statement()
                self._separator()
            except ModelError as error:
                raise rewrite(statement, UNGRAMMATICAL) or error from None
            self._check_length(statement[0].place)
        return self.draft

    def _check_length(self, place: Place) -> None:
        draft = self.draft
        if len(draft.places) > MAX_NAMES:
            raise LimitError(f"the model has more than the limit of {MAX_NAMES} names", place)
        if len(draft.declarations) + len(draft.definitions) + len(draft.summaries) + len(draft.bounds) > MAX_STATEMENTS:
            raise LimitError(f"the model has more than the limit of {MAX_STATEMENTS} statements", place)

    def _separator(self) -> None:
        joined = self.accept(",", "and", "with", "where")
        self.accept("and", ".")
        if self.peek().kind == "end":
            self.take()
        elif not joined:
            raise self.unexpected("the end of the statement (`;` or a line break)")

    def _statement(self) -> None:
        if self.peek().text.lower() in _FILLERS:
            labelled = self.peek(1).kind == ":" and self.peek(2).text not in _SHAPES
            self.position += 2 if labelled else self.peek(1).kind == "name" and self.peek(1).text not in _INFIX
        first = self.peek()
        if first.text.lower() in _KEYWORDS and self.peek(1).kind in ("name", ":", "end") or self._question_follows():
            self.take()
            self.accept(":")
            getattr(self, f"_{first.text.lower()}")()
        elif first.kind == "name" and self.peek(1).text == "estimates":
            self._estimates()
        elif self._declaration_follows():
            self.declaration()
        elif first.kind == "name" == self.peek(1).kind and self.peek(1).text not in _INFIX:
            hint = (
                suggestion(first.text, (*_KEYWORDS, *_QUESTIONS))
                or "; a distribution is declared as `x ~ Normal(mu, 1)`"
            )
            raise ModelError(f"no statement starts with `{first.text} {self.peek(1).text}`{hint}", first.place)
        else:
            self._about(first.place)

    def _question_follows(self) -> bool:
        """A sign or a bracket may follow a name too, so there the word is a keyword unless the model uses it again."""
        word, labelled = self.peek().text, self.peek(1).kind == ":"
        if word.lower() not in _QUESTIONS:
            return False
        if (after := self.peek(1 + labelled)).kind in ("-", "+", "(", "[", "{", "|"):
            lines = groupby(self.tokens, lambda token: token.kind == "end")
            uses = [token.text for _, line in lines for token in takewhile(lambda x: x.text != "derive", line)]
            return labelled or uses.count(word) == 1
        return after.kind in ("name", "number") and after.text not in (*_INFIX, *_SHAPES, "estimates")

    def _test(self) -> None:
        if self.peek().text in ("H0", "H_0") and self.peek(1).kind == ":":
            self.position += 2
        if self.draft.null:
            raise ModelError("there is one `test`; join its conditions as in `test a = 0, b = 0`", self.peek().place)
        while True:
            place = self.peek().place
            self.draft.null.append((self.condition(self.expression(), "="), place))
            if self.peek(1).text in (*_KEYWORDS, *_QUESTIONS) or not self.accept(",", "and"):
                return

    def _level(self) -> None:
        place, written = self.peek().place, self.expression()
        check_size(written, place)
        if not (isinstance(level := constant(written), Fraction) and 0 < level < 1):
            raise ModelError("the level is a number between 0 and 1, as in `level 0.95`", place)
        if level < Fraction(1, 2):
            advice = f"for a test of size {spell(written)}, write `level {float(1 - level)}`"
            raise ModelError(f"the level is the coverage of an interval, so it is at least 1/2; {advice}", place)
        if self.draft.level is not None:
            raise ModelError("the level is given twice", place)
        self.draft.level = level

    def _start(self) -> None:
        for place in self.several():
            name = self._subject(self.expression(), place)
            self.expect("=")
            if isinstance(value := self._right_side(name, place), Formula):
                raise ModelError(f"an iteration starts from numbers, as in `start {name} = 1`", place)
            if name in self.draft.starts:
                raise ModelError(f"`{name}` is given a start twice", place)
            self.draft.starts[name] = value, place

    def _estimates(self) -> None:
        place, name = self.peek().place, self.name()
        self.take()
        if name.text in self.draft.estimates:
            raise ModelError(f"`{name.text}` estimates one quantity; give the other estimator a name of its own", place)
        self.draft.estimates[name.text] = self.expression(), place

    def _declaration_follows(self) -> bool:
        ahead = 0
        while self.peek(ahead).kind not in ("~", "end", ":", "=", "<", ">", "<=", ">="):
            ahead += 1
        return self.peek(ahead).kind == "~"

    def _subject(self, formula: Formula, place: Place) -> str:
        if isinstance(formula, Index) and not isinstance(formula.indices[0], Number):
            formula = formula.base
        if (text := subject(formula)) is None:
            raise ModelError(f"expected a name, but found {quoted(formula)}", place)
        self.draft.stated.setdefault(text, place)
        return text

    def _known(self) -> None:
        for place in self.several():
            head = self.expression()
            self.draft.known.append(self._subject(head, place))
            if self.accept("="):
                self._equation(head, place)

    def _latent(self) -> None:
        self.draft.latent += [self._subject(self.expression(), place) for place in self.several()]

    def _derive(self) -> None:
        for place in self.several():
            if self.peek().kind != "name":
                raise self.unexpected(listed(GOALS, "or"))
            if (goal := self.take().text.lower()) not in GOALS:
                hint = f"; it is part of `derive {_PARTS[goal]}`" if goal in _PARTS else suggestion(goal, GOALS)
                hint = hint or f"; choose from {listed(GOALS)}"
                raise ModelError(f"cannot derive `{goal}`{hint}", place)
            self.draft.goals.setdefault(goal, place)

    def _classify(self) -> None:
        for place in self.several():
            self.draft.goals.setdefault("classify", place)
            name = self.name().text
            self.expect("=")
            value = self._right_side(name, place)
            if isinstance(value, Formula) or name in self.draft.classify:
                raise ModelError(f"`classify` takes one new observation in numbers, as in `classify {name} = 1`", place)
            self.draft.classify[name] = value

    def _about(self, place: Place) -> None:
        """A shape, a range, a value or a definition."""
        heads = [self.expression() for _ in self.several()]
        if self.accept(":"):
            shape = self._shape()
            self.draft.shapes.update({self._subject(head, place): shape for head in heads})
        elif self.accept("known") or self.accept("is", "are") and self.expect("known"):
            self.draft.known += [self._subject(head, place) for head in heads]
        elif len(heads) == 1 and self.accept("="):
            self._equation(heads[0], place)
        else:
            relations = self.conditions(heads, "~", "=", ":")
            if "=" in relations[0].signs:
                raise ModelError("give each name its value in a statement of its own, as in `a = 1; b = 1`", place)
            self.draft.bounds += [(relation, place) for relation in relations]

    def _shape(self) -> tuple[str, tuple[Formula, ...]]:
        self._refuse_distribution("x")
        if not (kind := self.accept(*_SHAPES)):
            raise self.unexpected(listed(("vector(d)", "matrix(d, k)", "function", "integer"), "or"))
        sizes = self.expressions(")") if self.accept("(") else ()
        if not all(map(is_count, sizes)) or len(sizes) != _SHAPES[kind.text]:
            raise ModelError("write a shape as `vector(d)` or `matrix(d, k)`, in names or whole numbers", kind.place)
        if any(isinstance(size, Number) and size.value > MAX_DIMENSION for size in sizes):
            raise LimitError(f"this is past the limit of {MAX_DIMENSION} for a dimension", kind.place)
        return kind.text, sizes

    def _refuse_distribution(self, head: str) -> None:
        word = self.peek().text
        named = (
            word in (*WRITTEN[:2], *BUILT)
            or find_family(word)
            and word[0].isupper()
            and word not in ("Gamma", "Beta", "T", "U")
        )
        if named and self.peek(1).kind == "(":
            raise ModelError(f"a distribution follows `~`: write `{head} ~ {word}(…)`", self.peek().place)

    def _right_side(self, name: str, place: Place) -> Given | Formula:
        if self.peek().kind == "list":
            return given(self.take().entries, name, place)
        body = self.expression()
        if self.peek().kind == "," and self.peek(1).kind in ("number", "-") and self.peek(2).kind in (",", "end"):
            advice = f"write a list in square brackets, `{name} = [1, 0, 1]`, and a decimal with a point, `2.5`"
            raise ModelError(advice, self.peek().place)
        check_size(body, place)
        value = literal(body, name, place)
        return body if value is None else value

    def _equation(self, head: Formula, place: Place) -> None:
        self._refuse_distribution(spell(head))
        if isinstance(head, Apply):
            line = Equation(head, self.expression(), place)
            (
                self.draft.summaries if subject(head.function) in (*SUMMARIES, *SPREADS) else self.draft.definitions
            ).append(line)
            return
        if subject(head) is None and not isinstance(head, Index):
            advice = "solve the equation for one name, as in `q = 1 - p`"
            raise ModelError(f"only a name can be given a value or a definition, not {quoted(head)}; {advice}", place)
        name = self._subject(head, place)
        if isinstance(head, Index) and subject(head):
            self.draft.entries[spell(head)] = place
        right = self._right_side(name, place)
        if isinstance(right, Formula):
            head = Name(name) if subject(head) else head
            self.draft.definitions.append(Equation(head, right, place, self.loops()))
        else:
            self.draft.assign(name, right, place)
