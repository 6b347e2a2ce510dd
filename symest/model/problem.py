"""A model once every name has its role, range and shape: what the methods start from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..derivation import Sentence
from ..formula.context import Context, Range, Variable
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Value


@dataclass(frozen=True)
class Notation:
    """The author's letters for the sample size and its index. They give way to the model's own names."""

    size: str = "N"
    index: str = "n"


@dataclass(frozen=True)
class Distribution:
    """The right of one `~`, with the model's definitions substituted.

    `variates` are `x_n` for a sample and `θ` for a prior; a joint density has several. `density` is written as a
    textbook writes it, and is None for `Jeffreys`. `support` has a range for each variate, which may depend on
    parameters and on the variates before it. `Discrete` and `Point` also list their `(value, probability)` pairs.
    `family` is the contract's name, or `density` or `pmf`. `arguments` are as declared; `standard` restates them in the
    family's first parametrisation (a variance for `sd=`).
    """

    family: str
    variates: tuple[Formula, ...]
    density: Formula | None
    support: tuple[Range, ...]
    discrete: bool
    arguments: Mapping[str, Formula] = field(default_factory=dict)
    standard: Mapping[str, Formula] = field(default_factory=dict)
    table: tuple[tuple[Formula, Formula], ...] = ()


@dataclass(frozen=True)
class Sample:
    """One distribution for each `index` from `first` to `size`. `first` is 2 for a chain conditioned on its start."""

    names: tuple[Name, ...]
    distribution: Distribution
    index: Name
    size: Name
    first: int = 1
    latent: bool = False
    start: Distribution | None = None  # of z_0, in a state-space model
    noise: Name | None = None  # where it was declared as a mean plus this noise


@dataclass(frozen=True)
class Problem:
    """`variables` holds every name, sizes, dimensions and indices included, in order of appearance.

    A parameter that is written only as a square is the one name `sigma^2`. `theta[c[n]]` is a parameter whose `length`
    is the number of classes. `constraints` are the limits that no single name's range can hold, such as `a < b`.
    `derived` defines the functions of parameters alone. `values` has the data, the known values, and the sizes and
    dimensions that follow from them; `summaries` has data given as `sum(x) = 7`, each keyed by its sum over the sample.
    `goals` are words of `derive`, or `classify`, for the new observation in `classify`. `spellings` has the names that
    the model writes in another way: `b[0]` for `b_0`. `inferred` lists the names whose range or size was not declared
    but worked out from a density or the data, which the reader must be told.
    """

    source: str
    variables: Mapping[str, Variable]
    samples: tuple[Sample, ...]
    priors: tuple[Distribution, ...] = ()
    constraints: tuple[Relation, ...] = ()
    derived: Mapping[Name, Formula] = field(default_factory=dict)
    values: Mapping[str, Value] = field(default_factory=dict)
    summaries: Mapping[Formula, Value] = field(default_factory=dict)
    goals: tuple[str, ...] = ("mle",)
    classify: Mapping[str, Value] = field(default_factory=dict)
    warnings: tuple[Sentence, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    inferred: tuple[str, ...] = ()

    def named(self, *roles: str) -> tuple[Name, ...]:
        return tuple(variable.name for variable in self.variables.values() if variable.role in roles)

    @property
    def parameters(self) -> tuple[Name, ...]:
        return self.named("parameter")

    @property
    def has_data(self) -> bool:
        return bool(self.summaries) or any(name.text in self.values for name in self.named("observed"))

    @property
    def context(self) -> Context:
        """The model in general: no name has its value yet."""
        return Context(self.variables, assumptions=self.constraints)
