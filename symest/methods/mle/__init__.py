"""Maximum likelihood: take the logarithm of the joint density, maximise it, and state the estimates.

Other goals share its parts through `Study.once`: `factorised`, `log_likelihood`, `estimates`, and `mle` itself.
"""

from __future__ import annotations

from ...calculus.joint.telling import LogLikelihood, as_sum, as_written, by_counts, is_product, of_product
from ...calculus.maximise.operation import worked
from ...calculus.maximise.work import Work
from ...derivation import sentence
from ...kernel.data import Data
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum
from ...rules import first_match
from ..study import Study, factorised
from .estimates import Estimates, hat
from .invariance import derived_estimates
from .reduction import reduce_to_loss
from .result import state_numbers
from .scores import report_scores
from .summary import state_arrays

__all__ = ["Estimates", "LogLikelihood", "estimates", "factorised", "fitted", "log_likelihood", "mle"]


def log_likelihood(study: Study) -> LogLikelihood:
    page, problem = study.page, study.problem
    if any(sample.distribution.density is None for sample in problem.samples):
        raise Undecided(sentence("page.no_density"))
    if any(sample.latent for sample in problem.samples):
        raise Undecided(sentence("page.no_method"))
    if is_product(problem):
        return of_product(page, study.once(factorised))
    study.problem = problem = as_written(problem)
    page.declare(*(new for text, new in problem.variables.items() if page.context.variables.get(text) != new))
    return first_match((by_counts, as_sum), page, problem)


def _argument(study: Study) -> Work:
    return _maximised(study, study.once(log_likelihood))


def estimates(study: Study) -> Fact[Maximum]:
    """Tells the argument, and states no result."""
    return study.once(_argument).fact


def mle(study: Study) -> Estimates:
    return _stated(study, study.once(log_likelihood), study.once(_argument))


def fitted(study: Study, found: LogLikelihood) -> Estimates:
    """The same for a log-likelihood that the page has shown, such as a marginal one."""
    return _stated(study, found, _maximised(study, found))


def _maximised(study: Study, found: LogLikelihood) -> Work:
    page, problem, product = study.page, study.problem, found.scalar
    report_scores(study, found)
    if product and any(problem.variables[name.text].structure == "function" for name in problem.parameters):
        return reduce_to_loss(page, product, found)
    if not product:
        return worked(page, found.density, problem.parameters, found.head, data=study.data)
    data = Data(problem, page.context, product.values)
    try:
        return worked(page, found.density, problem.parameters, found.head, data=data, hat=hat, level=product.head)
    except Undecided:
        product.require(product.log)
        raise


def _stated(study: Study, found: LogLikelihood, work: Work) -> Estimates:
    page = study.page
    answers = state_numbers(study, found, work) if found.scalar else state_arrays(study, work)
    answers |= derived_estimates(study, found, work)
    results = {name: answer.claim.result for name, answer in answers.items()}
    hats = {name: work.claim.hats.get(name) or work.hat(name) for name in answers}
    return Estimates(work.fact, answers, hats, results, found.head, page.context)
