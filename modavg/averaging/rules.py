"""From the estimator's `weights` argument to weights for fitted candidates, and the error to expect of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modavg import checks
from modavg.averaging import criteria
from modavg.candidates import Candidate
from modavg.checks import Array
from modavg.linalg.fits import Fits
from modavg.linalg.spectrum import covariance_shrinkage
from modavg.signal.posterior import Posterior, fit_posterior
from modavg.theory.plugin import plugin_criterion, stationary_weights
from modavg.weights import honest_error, optimal_weights, relaxed_weights

SIMPLEX_RULES: dict[str, Any] = {"jackknife": criteria.jackknife_criterion, "mallows": criteria.mallows_criterion}


def fixed_weights(rule: Any, m: int) -> Array | None:
    """Check `rule`, and return its weights if they do not depend on the data."""
    if isinstance(rule, str):
        checks.one_of("weights", rule, ["auto", *SIMPLEX_RULES, "paper", "paper-specified", "equal"])
        return np.full(m, 1 / m) if rule == "equal" else None
    if callable(rule):
        return None
    given = checks.finite("weights", rule, 1)
    if len(given) != m or abs(given.sum() - 1) > 1e-6:
        raise ValueError(f"weights must be {m} numbers that sum to 1, got {len(given)} that sum to {given.sum():g}.")
    return given.copy()


@dataclass
class Weighing:
    """Holds what the weights and their error both need, so that each is computed once."""

    fits: Fits
    candidates: list[Candidate]

    @cached_property
    def posterior(self) -> Posterior:
        return fit_posterior(self.fits.data, self.candidates)

    @cached_property
    def distances(self) -> Array:
        return criteria.distances(self.fits, self.posterior)

    @cached_property
    def leave_one_out(self) -> Array:
        return criteria.jackknife_criterion(self.fits.data.X, self.fits.data.y, self.candidates, self.fits)

    @cached_property
    def jackknife_weights(self) -> Array:
        return optimal_weights(self.leave_one_out, "simplex")

    def weights(self, rule: Any) -> Array:
        X, y, m = self.fits.data.X, self.fits.data.y, len(self.candidates)
        if rule == "auto":
            return relaxed_weights(self.distances)
        if rule == "jackknife":
            return self.jackknife_weights
        if rule in ("paper", "paper-specified"):
            return stationary_weights(plugin_criterion(X, y, self.candidates, specified=rule != "paper"))
        rule = SIMPLEX_RULES[rule] if isinstance(rule, str) else rule
        if getattr(rule, "func", rule) in (*SIMPLEX_RULES.values(), criteria.posterior_criterion):
            H = rule(X, y, self.candidates, self.fits)
        else:
            H = rule(X.copy(), y.copy(), self.candidates, self.fits.coefs.copy())
        if np.shape(H) != (m, m):
            raise ValueError(f"The weights function must return a {m} x {m} matrix, but gave the shape {np.shape(H)}.")
        return optimal_weights(H, "simplex")

    def error(self, weights: Array, rule: Any) -> float:
        """The squared error on a new row, of weights that `rule` learned from this data; None if they are fixed."""
        H, n = self.leave_one_out, len(self.fits.loo)
        if rule is None:
            return float(weights @ H @ weights)
        # Leave-one-out misjudges the default's weights, and any chosen among large candidates. The posterior
        # does better, unless rows weigh very unevenly or columns are too correlated for its covariance.
        largest = self.fits.dof.max() / n
        rows = self.fits.data.effective_rows
        if (rule == "auto" or largest > 0.6) and rows > 0.7 * n and covariance_shrinkage(self.posterior.spectrum) > 0.3:
            return float(self.posterior.error + weights @ self.distances @ weights)
        return honest_error(H, weights, self.jackknife_weights, rows, 1 + min(1, 2 * largest))
