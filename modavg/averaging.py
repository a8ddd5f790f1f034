"""The estimator that weighs candidates."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.base import LinearAverage
from modavg.candidates import check_candidates
from modavg.criteria import plugin_criterion
from modavg.solvers import solve
from modavg.weights import stationary_weights


class ModelAveragingRegressor(LinearAverage):
    """The model average of equation 6. `weights` is "paper", "paper-specified", "equal" or an array."""

    def __init__(self, candidates: Any, *, weights: Any, fit_intercept: bool = True, n_jobs: int | None = None) -> None:
        self.candidates = candidates
        self.weights = weights
        self.fit_intercept = fit_intercept
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the candidates and weigh them."""
        data = self._read(X, y)
        candidates = check_candidates(self.candidates, *data.X.shape)
        if not isinstance(self.weights, str):
            weights = checks.finite("weights", self.weights, 1).copy()
            if len(weights) != len(candidates) or abs(weights.sum() - 1) > 1e-6:
                raise ValueError(f"weights must be {len(candidates)} numbers, one for each candidate, that sum to 1.")
        elif self.weights == "equal":
            weights = np.full(len(candidates), 1 / len(candidates))
        else:
            checks.one_of("weights", self.weights, ["paper", "paper-specified", "equal"])
            weights = stationary_weights(
                plugin_criterion(data.X, data.y, candidates, specified=self.weights != "paper")
            )
        self._store(solve(data, candidates, n_jobs=self.n_jobs), candidates, weights)
        return self
