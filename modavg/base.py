"""What the two estimators share: reading input, storing the average and predicting from it."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from modavg import checks
from modavg.checks import Array
from modavg.linalg.design import Design

# float32 is widened as it is centred, which saves a copy.
FLOATS = [np.float64, np.float32]


class Part(Protocol):
    """What `candidate_table` shows of a candidate, given or automatic."""

    @property
    def kind(self) -> str: ...

    @property
    def size(self) -> float: ...


class LinearAverage(RegressorMixin, BaseEstimator):
    """A weighted average of linear fits, which is itself one linear model."""

    fit_intercept: bool
    estimate_error: bool | Literal["auto"]

    def _read(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Array, Array, Array | None]:
        """Forget any earlier fit and check the data."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise ValueError(f"fit_intercept must be True or False, got {self.fit_intercept!r}.")
        design, response = validate_data(self, X, y, dtype=FLOATS, y_numeric=True, ensure_min_samples=2)
        weight = None if sample_weight is None else checks.sample_weight(sample_weight, len(design))
        return design, checks.finite("y", response), weight

    def _wants_error(self, learned: bool) -> bool:
        if self.estimate_error not in ("auto", True, False):
            raise ValueError(f"estimate_error must be 'auto', True or False, got {self.estimate_error!r}.")
        return learned if self.estimate_error == "auto" else bool(self.estimate_error)

    def _store(
        self, design: Design, candidates: Sequence[Part], weights: Array, coef: Array, offset: float | Array
    ) -> None:
        self.candidates_, self.weights_, self.coef_ = candidates, weights, coef
        self.intercept_ = design.intercept(coef, offset)

    def candidate_table(self) -> dict[str, list[str] | Array]:
        """Each candidate's kind, size, weight and own estimated error, as columns for ``pandas.DataFrame``.

        Size counts columns or, for automatic candidates, degrees of freedom. The errors are NaN if none was estimated.
        """
        check_is_fitted(self, "coef_")
        return {
            "kind": [c.kind for c in self.candidates_],
            "size": np.array([c.size for c in self.candidates_]),
            "weight": self.weights_.copy(),
            "error": np.array(getattr(self, "candidate_errors_", self.weights_ * np.nan)),
        }

    def predict(self, X: ArrayLike) -> Array:
        """Return ``X @ coef_ + intercept_``."""
        check_is_fitted(self, "coef_")
        return validate_data(self, X, dtype=FLOATS, reset=False) @ self.coef_ + self.intercept_
