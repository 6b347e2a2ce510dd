"""An author's notation. It changes how a formula is printed, and never what it says."""

from __future__ import annotations

import re
from dataclasses import replace

from ..derivation import Transcript
from ..errors import ExportError
from ..formula.latex import Conventions, latex
from ..formula.tree import Apply, Formula, Name
from .entries import entries
from .options import DENSITY, RENAMING, TRANSPOSES, Options

SPARE = "UVWZYG"


class Notation:
    """What depends on the roles of the names needs the transcript."""

    def __init__(self, options: Options, transcript: Transcript | None = None) -> None:
        self.options = options
        self._names: dict[str, str] = {}
        self._conventions = Conventions(options.log)
        if transcript and (options.density or options.names or (options.member, options.estimator) != ("x_n", "MLE")):
            self._fit(transcript)

    def latex(self, formula: Formula) -> str:
        return self.styled(latex(self._renamed(formula) if self._names else formula, self._conventions))

    def styled(self, source: str) -> str:
        """For the formulas that stand in the sentences themselves, too."""
        if self.options.log == "ln":
            source = re.sub(r"\\log(?![_A-Za-z])", r"\\ln", source)
        if self.options.vectors == "plain":
            source = re.sub(r"\\(?:mathbf|boldsymbol)(?![A-Za-z]) ?", "", source)
        if self.options.estimator != "none":
            source = source.replace(r"\mathrm{MLE}", rf"\mathrm{{{self.options.estimator}}}")
        return source.replace(r"^\top", TRANSPOSES[self.options.transpose])

    def _renamed(self, formula: Formula) -> Formula:
        if isinstance(formula, Name):
            return replace(formula, text=self._names.get(formula.text, formula.text))
        return formula.map(self._renamed)

    def _fit(self, transcript: Transcript) -> None:
        options, variables = self.options, transcript.context.variables
        nodes = [node for entry in entries(transcript, options) for line in entry.formulas() for node in line.walk()]
        used = {node.text for node in nodes if isinstance(node, Name)}
        own = {text for text in used if re.search(rf"(?<![\w']){re.escape(text)}(?!\w)", _uncommented(transcript))}

        if options.estimator == "none":
            self._names = {text: bare for text in used if (bare := re.sub(r"[_,]MLE\b", "", text)) not in used}
        wanted = {found[1]: found[2] for found in map(RENAMING.fullmatch, options.names.split(",")) if found}
        renamed = {old: new for old, new in wanted.items() if old in used - own}
        spare = (letter for letter in SPARE if letter not in {*used, *wanted.values()})
        sizes = {text for text, variable in variables.items() if variable.role in ("size", "index")}
        in_the_way = sorted((set(renamed.values()) & used) - own - sizes - renamed.keys())  # ours, so they give way
        self._names |= dict(zip(in_the_way, spare)) | renamed

        densities = [node for node in nodes if isinstance(node, Apply) and isinstance(node.function, Name)]
        letter = next((node.function for node in densities if node.given), None)
        if (form := DENSITY.fullmatch(options.density)) and isinstance(letter, Name):
            if form[1] not in own:  # what had the letter takes the one that is set free
                self._names |= {form[1]: letter.text} | {letter.text: form[1]}
            random = {name for node in densities if node.function == letter for name in node.arguments}
            fixed = {
                v.name.text for v in variables.values() if v.role in ("parameter", "known") and v.name not in random
            }
            self._conventions = replace(self._conventions, fixed=frozenset(fixed if form[2] == ";" else ()))
        if options.member == "x[n]":
            sequences = {
                text for text, v in variables.items() if v.length and v.role in ("observed", "covariate", "latent")
            }
            self._conventions = replace(self._conventions, sequences=frozenset(sequences))

        for old, new in wanted.items():
            if old in self._names and [self._names.get(text, text) for text in used].count(new) > 1:
                raise ExportError(f"{old} cannot be written {new}, which stands for something else here")


def _uncommented(transcript: Transcript) -> str:
    return re.sub("#.*", "", transcript.source)
