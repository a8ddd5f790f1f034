"""What the two estimators share: reading input, storing the average and predicting from it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from modavg import checks
from modavg.checks import Array
from modavg.data import Data, prepare
from modavg.solvers import Fits


class LinearAverage(RegressorMixin, BaseEstimator):
    """A weighted average of linear fits, which is itself one linear model."""

    fit_intercept: bool

    def _read(self, X: ArrayLike, y: ArrayLike) -> Data:
        design, response = validate_data(self, X, y, dtype=[np.float64, np.float32], y_numeric=True)
        return prepare(design, checks.finite("y", response), self.fit_intercept)

    def _store(self, fits: Fits, candidates: list[Any], weights: Array) -> None:
        self.candidates_, self.weights_ = candidates, weights
        self.coef_ = weights @ fits.coefs
        self.intercept_ = float(fits.data.y_mean + weights @ fits.offsets - fits.data.x_mean @ self.coef_)

    def predict(self, X: ArrayLike) -> Array:
        """Return ``X @ coef_ + intercept_``."""
        check_is_fitted(self, "coef_")
        return validate_data(self, X, dtype=[np.float64, np.float32], reset=False) @ self.coef_ + self.intercept_
