"""A model once every name has its role, range and shape: what the methods start from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from fractions import Fraction

from ..derivation import Sentence
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.tree import Fold, Formula, Listing, Name, Relation, mul, number, substitute
from ..formula.values import Value
from ..frozen import frozen
from .arithmetic import count

LEVEL = Fraction(95, 100)
CLASSICAL = ("mle", "fisher", "bias", "moments", "sufficiency", "umvue", "blue", "asymptotics", "interval", "test")
# These need a prior.
BAYESIAN = (
    *("posterior", "map", "mmse", "evidence", "predictive"),
    *("lmmse", "bayes", "risk", "laplace", "gibbs", "variational"),
)
HIDDEN = ("em", "filter", "smoother")  # these need a latent variable
GOALS = (*CLASSICAL, *BAYESIAN, *HIDDEN)


@frozen
class Notation:
    """The author's letters for the sample size and its index. They give way to the model's own names."""

    size: str = "N"
    index: str = "n"


@frozen
class Span:
    """`for index in first..last`. `size` is the name that fixes its length: the N of `1..N`, `0..N-1` or `-N..N`."""

    index: Name
    first: Formula
    last: Formula
    size: Formula

    @property
    def count(self) -> Formula:
        return count(self.first, self.last)

    def fold(self, operator: str, body: Formula) -> Fold:
        return Fold(operator, body, self.index, self.first, self.last)


@frozen
class Distribution:
    """The right of one `~`, with the model's definitions substituted.

    `variates` are `x_n` for a sample and `θ` for a prior; a joint density has several. `density` is the whole density
    on the support, as a textbook writes it, however the law was built; it is None only for `Jeffreys` and `Moments`.
    `support` has a range for each variate, which may depend on parameters and on the variates before it. `Discrete` and
    `Point` also list their `(value, probability)` pairs in `table`. `arguments` are as declared; `standard` restates
    them in the family's first parametrisation (a variance for `sd=`).

    `family` is a name of `families.FAMILIES`, or says what the law was built from:

        density, pmf  the user's own formula
        improper      the user's own prior, of any total mass
        cdf           its distribution function, `arguments["cdf"]`
        Moments       nothing but `arguments["mean"]` and `arguments["variance"]`; the members are uncorrelated
        truncated     `inner`, given that it falls in `support`, which has the probability `arguments["mass"]`
        censored      `inner`. With `arguments["event"]`, an observed d_n, the density is f^d S^(1 - d): a factor of the
                      likelihood, but no law of the variate, since the censoring is not modelled. With
                      `arguments["low"]` or `arguments["high"]`, the limits are `atoms`.
        mixture       `components`, as (weight, law) pairs
        entries       `inner`, the law of the entry w_j, independently for each j of `span`; the variate is all of w

    `atoms` are the (value, probability) pairs of a law that is otherwise continuous. There the density is that
    probability, so an integral over the support must add them. An `improper` density holds only up to a constant, and
    its mass may be infinite: `Flat`, `Jeffreys`, `improper`, and what is built from them.
    """

    family: str
    variates: tuple[Formula, ...]
    density: Formula | None
    support: tuple[Range, ...]
    discrete: bool
    arguments: Mapping[str, Formula] = field(default_factory=dict)
    standard: Mapping[str, Formula] = field(default_factory=dict)
    table: tuple[tuple[Formula, Formula], ...] = ()
    inner: Distribution | None = None
    components: tuple[tuple[Formula, Distribution], ...] = ()
    atoms: tuple[tuple[Formula, Formula], ...] = ()
    span: Span | None = None

    @property
    def givens(self) -> Formula:
        """Its formulas with its own variates, and their entries, taken out. What is left is what it depends on."""
        ends = (end for support in self.support for end in support.formulas)
        whole = Listing((*([self.density] if self.density else self.arguments.values()), *ends))
        return substitute(whole, dict.fromkeys(self.variates, number(0)))

    @property
    def parts(self) -> tuple[Distribution, ...]:
        """The laws that this one was built from."""
        return (self.inner,) if self.inner else tuple(law for _, law in self.components)

    def bounds(self, context: Context) -> list[Relation]:
        """The support of the variates that are numbers. That of an array is its declared range and structure."""
        names = (getattr(x, "base", x) for x in self.variates)
        scalar = (not (isinstance(x, Name) and context.variables[x.text].shape) for x in names)
        return list(
            filter(None, (r.relation(x) for x, r, is_one in zip(self.variates, self.support, scalar) if is_one))
        )

    @property
    def improper(self) -> bool:
        return self.family in ("Flat", "Jeffreys", "improper") or any(part.improper for part in self.parts)


@frozen
class Sample:
    """One distribution for each value of the indices of `spans`: one span, or two with the outer first.

    The members are independent given what their distribution names. `lag` is how far back it looks, and is 0 unless the
    sample is a chain or is driven by one. An observed chain is conditioned on its first `lag` members, which its span
    leaves out. A latent chain has a `start`; a `latent` sample without one is of independent hidden variables.
    """

    names: tuple[Name, ...]
    distribution: Distribution
    spans: tuple[Span, ...]
    lag: int = 0
    latent: bool = False
    start: Distribution | None = None  # of z_0
    noise: Name | None = None  # where it was declared as a mean plus this noise

    def fold(self, operator: str, body: Formula) -> Formula:
        """The `sum`, `prod`, `max` or `min` of `body` over the sample."""
        for span in reversed(self.spans):
            body = span.fold(operator, body)
        return body

    @property
    def count(self) -> Formula:
        return mul(*(span.count for span in self.spans))

    @property
    def indices(self) -> tuple[Name, ...]:
        return tuple(span.index for span in self.spans)

    @property
    def index(self) -> Name:
        return self.spans[-1].index

    @property
    def size(self) -> Name:
        assert isinstance(size := self.spans[-1].size, Name)
        return size

    @property
    def first(self) -> int:
        """The first index, of a sample that starts at a number."""
        return int(evaluate(self.spans[-1].first, Context()))

    @property
    def last(self) -> Formula:
        return self.spans[-1].last


@frozen
class Estimator:
    """The user's own estimator of `target`, a parameter or a derived quantity.

    `formula` is in folds over the sample, with a mean written as (1/N) Σ x_n; `written` is for display, and has x̄ for
    it. `constants` are the names to be chosen, which are among the variables as `known`.
    """

    name: Name
    formula: Formula
    written: Formula
    target: Name
    constants: tuple[Name, ...] = ()


@frozen
class Loss:
    """What it costs to decide on `decision`, a name of its own, when the truth is `target`."""

    target: Name
    decision: Name
    formula: Formula


@frozen
class Provenance:
    """Where the data came from: the headings of each name's columns, or their numbers if the table is not `headed`.

    `codings` has the number for each word of a column of words, and `unused` the headings of the other columns.
    """

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    codings: Mapping[str, Mapping[str, Fraction]] = field(default_factory=dict)
    unused: tuple[str, ...] = ()
    file: str = ""
    sheet: str = ""
    rows: int = 0
    headed: bool = True


@frozen
class Problem:
    """`variables` holds every name, sizes, dimensions and indices included, in order of appearance.

    A parameter that is written only as a square is the one name `sigma^2`. In `theta[c[n]]`, and in `mu[i]` of a sample
    with two indices, the parameter's `length` is the number of classes or groups. `constraints` are the limits that no
    single name's range can hold, such as `a < b`. `values` has the data, the known values, and the sizes and dimensions
    that follow from them; `summaries` has data given as `sum(x) = 7`, each keyed by its sum over the sample.

    `derived` defines the functions of parameters alone. Those that were declared through `P`, `E`, `Var` or `quantile`
    are ordinary formulas there, and `declared` has them as they were written. `probabilities` has the event of each
    posterior probability, `q = P(theta > 1/2)`.

    `goals` are words of `GOALS`, or `classify`, for the new observation in `classify`. `null` is the null hypothesis:
    all of its relations hold. `level` is the coverage of intervals, and one minus the size of tests. `starts` has where
    an iteration begins, shaped like `values`. With no `loss`, it is the squared error.

    `spellings` has the names that the model writes in another way: `b[0]` for `b_0`. `inferred` lists the names whose
    range or size was not declared but worked out from a density or the data, which the reader must be told.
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
    declared: Mapping[Name, Formula] = field(default_factory=dict)
    probabilities: Mapping[Name, Relation] = field(default_factory=dict)
    estimators: tuple[Estimator, ...] = ()
    null: tuple[Relation, ...] = ()
    level: Fraction = LEVEL
    starts: Mapping[str, Value] = field(default_factory=dict)
    loss: Loss | None = None
    provenance: Provenance = Provenance()

    def named(self, *roles: str) -> tuple[Name, ...]:
        return tuple(variable.name for variable in self.variables.values() if variable.role in roles)

    @property
    def parameters(self) -> tuple[Name, ...]:
        return self.named("parameter")

    def is_single(self, sample: Sample) -> bool:
        """Whether it is one observation, which is then written as one."""
        return len(sample.spans) == 1 and isinstance(size := sample.count, Name) and self.values.get(size.text) == 1

    @property
    def has_data(self) -> bool:
        return bool(self.summaries) or any(name.text in self.values for name in self.named("observed"))

    @property
    def context(self) -> Context:
        """The model in general: no name has its value yet."""
        return Context(self.variables, assumptions=self.constraints)
