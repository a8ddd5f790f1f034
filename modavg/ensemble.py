"""The estimator that averages fits on random columns and rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.base import LinearAverage
from modavg.candidates import random_candidates
from modavg.checks import Seed
from modavg.data import prepare
from modavg.solvers import solve


class RandomEnsembleRegressor(LinearAverage):
    """The equally weighted random ensemble of Section 2.3."""

    def __init__(
        self,
        n_estimators: int = 30,
        *,
        feature_fraction: float,
        sample_fraction: float,
        fit_intercept: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.feature_fraction = feature_fraction
        self.sample_fraction = sample_fraction
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Draw the members and fit them."""
        m = checks.count("n_estimators", self.n_estimators)
        design, response, _ = self._read(X, y, None)
        data = prepare(design, response, self.fit_intercept)
        n, p = data.X.shape
        members = random_candidates(n, p, m, self.feature_fraction, self.sample_fraction, self.random_state)
        self.feature_fraction_, self.sample_fraction_ = self.feature_fraction, self.sample_fraction
        fits = solve(data, members, n_jobs=self.n_jobs)
        self._store(data, members, np.full(m, 1 / m), fits.coefs.mean(axis=0), fits.offsets.mean())
        return self
