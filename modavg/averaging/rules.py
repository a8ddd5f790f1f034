"""From the estimator's `weights` argument to a rule: fitted candidates go in, and weights come out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.averaging import error
from modavg.averaging.criteria import Criterion, evaluate
from modavg.averaging.fitted import FittedCandidates
from modavg.checks import Array
from modavg.theory.plugin import plugin_criterion, stationary_weights
from modavg.weights import optimal_weights

# The cost of a unit of |w|², relative to the loss of the best single candidate. Without it, candidates that nearly
# coincide get huge weights of opposite sign. At 0.01 it costs under 0.5% of regret on the benchmark's problems.
WEIGHT_PRICE = 0.01


class Rule(NamedTuple):
    """`error` estimates the prediction error of the rule's weights. A rule that is not `learned` ignores the data."""

    weights: Callable[[FittedCandidates], Array]
    error: Callable[[FittedCandidates, Array], float] = error.by_size
    learned: bool = True


def _auto(fitted: FittedCandidates) -> Array:
    if not fitted.suits_posterior:
        return fitted.jackknife_weights
    H = fitted.distances
    return optimal_weights(H + WEIGHT_PRICE * H.diagonal().min() * np.eye(len(H)))


def _paper(fitted: FittedCandidates, specified: bool) -> Array:
    design = fitted.design
    return stationary_weights(plugin_criterion(design.X, design.y, fitted.candidates, specified=specified))


def _equal(fitted: FittedCandidates) -> Array:
    return np.full(len(fitted.candidates), 1 / len(fitted.candidates))


RULES = {
    "auto": Rule(_auto, error.by_posterior),
    "jackknife": Rule(lambda fitted: fitted.jackknife_weights),
    "mallows": Rule(lambda fitted: optimal_weights(fitted.mallows(), "simplex")),
    "paper": Rule(partial(_paper, specified=False)),
    "paper-specified": Rule(partial(_paper, specified=True)),
    "equal": Rule(_equal, error.by_leave_one_out, learned=False),
}


def as_rule(weights: str | ArrayLike | Criterion, m: int) -> Rule:
    """Check the estimator's argument against its `m` candidates."""
    if isinstance(weights, str):
        checks.one_of("weights", weights, RULES)
        return RULES[weights]
    if callable(weights):
        return Rule(lambda fitted: optimal_weights(evaluate(weights, fitted), "simplex"))
    given = checks.finite("weights", weights, 1)
    if len(given) != m or abs(given.sum() - 1) > 1e-6:
        raise ValueError(f"weights must be {m} numbers that sum to 1, got {len(given)} that sum to {given.sum():g}.")
    return Rule(lambda fitted: given.copy(), error.by_leave_one_out, learned=False)
