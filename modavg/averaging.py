"""The estimator that weighs candidates."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks, criteria, limits
from modavg.base import LinearAverage
from modavg.candidates import Candidate, check_candidates, without_rows
from modavg.checks import Array
from modavg.data import prepare
from modavg.solvers import Fits, solve
from modavg.weights import optimal_weights, relaxed_weights, stationary_weights

RULES: dict[str, Any] = {
    "auto": criteria.posterior_criterion,
    "jackknife": criteria.jackknife_criterion,
    "mallows": criteria.mallows_criterion,
}
PRINTED_RULES = {
    "paper": criteria.plugin_criterion,
    "paper-specified": partial(criteria.plugin_criterion, specified=True),
}


def _fixed_weights(weights: Any, m: int) -> Array | None:
    """The weights, if they do not depend on the data."""
    if isinstance(weights, str):
        checks.one_of("weights", weights, [*RULES, *PRINTED_RULES, "equal"])
        return np.full(m, 1 / m) if weights == "equal" else None
    if callable(weights):
        return None
    given = checks.finite("weights", weights, 1)
    if len(given) != m or abs(given.sum() - 1) > 1e-6:
        raise ValueError(f"weights must be {m} numbers that sum to 1, got {len(given)} that sum to {given.sum():g}.")
    return given.copy()


def _learned_weights(rule: Any, fits: Fits, candidates: list[Candidate]) -> Array:
    X, y = fits.data.X, fits.data.y
    X.flags.writeable = y.flags.writeable = False
    if isinstance(rule, str) and rule in PRINTED_RULES:
        return stationary_weights(PRINTED_RULES[rule](X, y, candidates))
    if rule == "auto":
        return relaxed_weights(criteria.posterior_criterion(X, y, candidates, fits))
    rule = RULES[rule] if isinstance(rule, str) else rule
    ours = getattr(rule, "func", rule) in RULES.values()
    H = np.asarray(rule(X, y, candidates, fits if ours else fits.coefs.copy()))
    if H.shape != (len(candidates),) * 2:
        raise ValueError(
            f"The weights function must return a {len(candidates)} x {len(candidates)} matrix, got {H.shape}."
        )
    return optimal_weights(H, "simplex")


def _optimism(fits: Fits, H: Array, weights: Array) -> float:
    """How far the leave-one-out error `H` flatters weights that saw the same data.

    No weights can be trusted to beat the least leave-one-out error plus what choosing on it hides: 2 / n of it
    for each free weight, as in Mallows' Cp. Simulation shows that large candidates double this.
    """
    best, n = optimal_weights(H, "simplex"), len(fits.loo)
    free = np.linalg.matrix_rank(H[best > 0][:, best > 0], hermitian=True, rtol=1e-10) - 1
    floor = best @ H @ best * (1 + 2 * (1 + min(1, 2 * fits.dof.max() / n)) * free / n)
    return max(float(floor - weights @ H @ weights), 0.0)


class ModelAveragingRegressor(LinearAverage):
    """The model average of equation 6."""

    def __init__(
        self,
        candidates: Any,
        *,
        weights: Any = "auto",
        estimate_error: bool | str = "auto",
        fit_intercept: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.candidates = candidates
        self.weights = weights
        self.estimate_error = estimate_error
        self.fit_intercept = fit_intercept
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the candidates and weigh them. `sample_weight` weighs each row's squared error."""
        self._fit_given(*self._read(X, y, sample_weight))
        return self

    def _fit_given(self, X: Array, y: Array, weight: Array | None) -> None:
        given = check_candidates(self.candidates, len(y), X.shape[1], getattr(self, "feature_names_in_", None))
        weights = _fixed_weights(self.weights, len(given))
        learned, wants_error = weights is None, self._wants_error(weights is None)
        candidates = without_rows(given, weight)
        with limits.blas_threads(X.size * min(X.shape)):
            data = prepare(X, y, self.fit_intercept, weight)
            fits = solve(data, candidates, loo=learned or wants_error, n_jobs=self.n_jobs)
            weights = _learned_weights(self.weights, fits, candidates) if weights is None else weights
            if wants_error:
                H = criteria.jackknife_criterion(data.X, data.y, candidates, fits)
                self.candidate_errors_ = H.diagonal().copy()
                self.prediction_error_ = float(weights @ H @ weights)
                if learned:
                    # The default rule is not tuned to these errors, and in simulation needs half the correction.
                    self.prediction_error_ += _optimism(fits, H, weights) / (2 if self.weights == "auto" else 1)
            self._store(data, given, weights, weights @ fits.coefs, weights @ fits.offsets)
