"""The text of `symest families`."""

from __future__ import annotations

from .families import FAMILIES, Family

_WITHOUT_FORMULA = {
    "Discrete": ("Discrete(value: probability, ...)", "the listed values, as data or as a prior"),
    "Point": ("Point(value)", "one certain value, as data or as a prior"),
    "Moments": ("Moments(mean, variance)", "any distribution with these moments; its members are uncorrelated"),
    "Flat": ("Flat()", "a constant prior, which may be improper"),
    "Jeffreys": ("Jeffreys()", "the prior proportional to the root of the Fisher information, which may be improper"),
}
_NOTES = {
    "Binomial": "n is known",
    "Geometric": "x counts the failures before the first success",
    "NegativeBinomial": "x counts the failures before success number r",
    "Normal": "the second argument is the variance, not the standard deviation",
    "LogNormal": "the mean and the variance are those of log(x)",
    "MultivariateNormal": "x has d entries; Sigma is positive definite; 0 is the zero vector and I the identity",
    "Categorical": "p is a vector of d probabilities that add up to 1",
    "Dirichlet": "x is a vector of probabilities that add up to 1; k runs over its entries",
    "Multinomial": "x is a vector of counts that add up to n, which is known; p is a vector or a list of probabilities",
    "Wishart": "x and V are positive definite d by d matrices; k runs from 1 to d",
    "InverseWishart": "x and V are positive definite d by d matrices; k runs from 1 to d",
}
_OWN = """\
density(formula, conditions)
    your own density and its support: x ~ density(theta*x^(theta - 1), 0 < x < 1)

pmf(formula, conditions)
    the same on the integers: x ~ pmf((1 - theta)^x*theta, x >= 0)

cdf(formula, conditions)
    by its distribution function: x ~ cdf((x/b)^a, 0 <= x <= b)

improper(formula, conditions)
    a prior of any total: theta ~ improper(1/theta, theta > 0)

truncated(distribution, conditions)
    given the conditions: x ~ truncated(Poisson(lambda), x >= 1)

censored(distribution, event=d), censored(distribution, low=a, high=b)
    only known to exceed the recorded value where d is 0; or recorded as the limit that it passes

weight*distribution + weight*distribution
    a mixture: theta ~ 0.75*Beta(2, 8) + 0.25*Beta(8, 2)

Write the arguments in order, as in x ~ Normal(mu, sigma^2), or by keyword. Family names ignore letter case.
"""


def families_listing() -> str:
    return "\n".join([*map(_entry, FAMILIES.values()), _OWN])


def _entry(family: Family) -> str:
    if family.name in _WITHOUT_FORMULA:
        return "{}\n    {}\n".format(*_WITHOUT_FORMULA[family.name])
    arguments = ", ".join(word if word == letter else f"{word}={letter}" for word, letter in family.arguments.items())
    support = family.support + ", whole numbers" * family.discrete or "every x"
    rows = {
        "probability" if family.discrete else "density": family.density,
        "support": support,
        "limits": family.limits.replace(";", ","),
        "or give": ", ".join(
            f"{word}= ({other.replaces} = {other.meaning})" for word, other in family.alternatives.items()
        ),
        "note": _NOTES.get(family.name),
        "also spelt": ", ".join(family.spellings.split()),
    }
    return f"{family.name}({arguments})\n" + "".join(f"    {label:12} {text}\n" for label, text in rows.items() if text)
