"""The command line's grammar and help."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from . import __version__
from .limits import DEFAULT_SECONDS
from .render.options import DETAILS, FORMATS, LANGUAGES, LECTURE_FORMATS, TRANSPOSES, VOCABULARIES

STYLE: dict[str, dict[str, Any]] = {
    "lang": {"choices": LANGUAGES, "help": "the language of the sentences"},
    "vocabulary": {"choices": VOCABULARIES, "help": "the Korean word for likelihood"},
    "log": {"choices": ("log", "ln"), "help": "how to write the natural logarithm"},
    "size": {"metavar": "LETTER", "help": "the letter for the sample size (default: N)"},
    "index": {"metavar": "LETTER", "help": "the letter for the index of an observation (default: n)"},
    "density": {"metavar": "FORM", "help": "how to write a density, such as 'f(x; theta)' (default: 'p(x | theta)')"},
    "member": {"choices": ("x_n", "x[n]"), "help": "how to write an observation"},
    "estimator": {"metavar": "LABEL", "help": "the subscript of a maximum likelihood estimate, or none (default: MLE)"},
    "names": {"metavar": "OURS=YOURS,…", "help": "your own letters for our statistics, such as S=T"},
    "transpose": {"choices": TRANSPOSES, "help": "how to write a transpose"},
    "vectors": {"choices": ("bold", "plain"), "help": "how to write vectors and matrices"},
    "detail": {"choices": DETAILS, "help": "how much to show (default: full, but brief on slides)"},
    "parts": {"metavar": "PART,…", "help": "show only these sections, such as evidence,result"},
    "figures": {"action": "store_true", "default": None, "help": "draw figures, when there is data"},
    "templates": {"metavar": "FOLDER", "help": "your own templates, which override ours"},
    "label": {"metavar": "NAME", "help": "starts each LaTeX label (default: the output's name)"},
}
DERIVE = """examples:
  symest derive "x ~ Bernoulli(theta)"
  symest derive "x ~ Normal(mu, sigma^2); x = [1.2, 0.4, 2.9]"
  symest derive "x ~ Bernoulli(theta); theta ~ Beta(2, 2); sum(x) = 7; N = 10"
  symest derive "y[i] ~ Normal(w*x[i] + b, sigma^2)" -o line.tex
  symest derive "x ~ density(theta*x^(theta-1), 0 < x < 1); theta > 0; derive mle, fisher"

A model is statements separated by ; or line breaks:
  x ~ Poisson(lambda)     independent observations; `symest families` lists the families
  lambda ~ Gamma(a, b)    a prior
  x = [2, 0, 3]           data; or summaries, such as sum(x) = 5; N = 3
  known a                 stays a symbol and is not estimated
  lambda > 1              narrows a range
  tau = exp(-lambda)      a derived quantity
  derive mle, bias        mle, posterior, map, mmse, evidence, predictive, fisher, bias or filter"""
CHECK = r"""examples:
  symest check -e '\frac{d}{dp} \log(1-p) = -\frac{1}{1-p}'
  symest check -e '\hat\lambda = 1/\bar x' --model "x ~ Exponential(lambda)"

The exit status is 1 if a step is wrong."""


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="symest",
        description="Checked, textbook-style derivations for statistical estimation.",
        epilog=DERIVE.partition("\n\n")[0],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"symest {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=purpose, description=purpose, epilog=epilog, formatter_class=top.formatter_class
        )

    derive = command("derive", "derive a model's estimates, step by step", DERIVE)
    derive.add_argument("model", metavar="MODEL", help="model text, a .model file, or - for standard input")
    derive.add_argument("--data", metavar="FILE", help="a CSV, TSV or .xlsx table, with the model's names as headers")
    derive.add_argument(
        "--column",
        metavar="NAME=HEADER,…",
        type=_column,
        action="append",
        default=[],
        help="take NAME from another column, or a vector from several",
    )
    derive.add_argument("--encoding", metavar="NAME", help="of the table and the model file, such as cp949 or cp1252")
    derive.add_argument("--decimal", choices=("point", "comma"), help="the table's decimal mark, if its cells hide it")
    _document(derive, FORMATS)

    check = command("check", "find the wrong step in derivations that a person wrote", CHECK)
    check.add_argument("files", metavar="FILE", nargs="*", help=".tex, .Rnw, .md, .txt, .qmd, .Rmd, .ipynb, folder, -")
    check.add_argument("-e", "--expression", metavar="LATEX", action="append", default=[], help="check this formula")
    check.add_argument("--model", help="also hold the steps against this model, as text or a file")
    check.add_argument("--format", choices=("text", "json", "github"), default="text", help="of the report")
    check.add_argument("-v", "--verbose", action="store_true", help="list every step, with its reason")

    build = command("build", "replace each symest block of a lecture with its derivation")
    build.add_argument("lecture", metavar="LECTURE", type=Path, help="a .md, .qmd, .ipynb or .tex file")
    build.add_argument("--solutions", action="store_true", help="work the exercises")
    build.add_argument("--hints", action="store_true", help="give a hint for each part of each exercise")
    build.add_argument("--watch", action="store_true", help="build again whenever a source is saved, until Ctrl-C")
    build.add_argument("--check", action="store_true", help="write nothing, and exit 1 if the output is out of date")
    _document(build, LECTURE_FORMATS)

    for timed in (derive, check, build):
        limit = f"for each model or document (default: {DEFAULT_SECONDS:g})"
        timed.add_argument("--timeout", metavar="SECONDS", type=float, default=DEFAULT_SECONDS, help=limit)
    command("families", "list the families, with their arguments and densities")
    return top


def _document(command: argparse.ArgumentParser, formats: tuple[str, ...]) -> None:
    command.add_argument("--to", metavar="FORMAT", choices=formats, help=", ".join(formats))
    command.add_argument("-o", "--output", metavar="FILE", type=Path, help="its ending implies the format")
    style = command.add_argument_group("style")
    for name, settings in STYLE.items():
        style.add_argument(f"--{name}", **settings)


def _column(text: str) -> tuple[str, list[str]]:
    name, _, headers = text.partition("=")
    if not name.strip() or not headers.strip():
        raise argparse.ArgumentTypeError(f"write NAME=HEADER, such as x=height, not {text!r}")
    return name.strip(), [header.strip() for header in headers.split(",")]
