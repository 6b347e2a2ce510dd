"""One representation of a log-density, and the laws that are recognised in it.

A `LogDensity` is a fact about the model (`kernel/densities.py`). Its formula is taken apart by `terms.py`, into terms
summed over index sets, and by `split.py`, into coefficients times statistics of one variate; `laws.py` knows the
standard laws by those statistics. All of this only proposes: a new fact comes from a theorem.
"""

from ..kernel.densities import Conditional, Density
from ..kernel.facts import Fact

LogDensity = Fact[Density]
Law = Fact[Conditional]
