"""The estimator that averages fits on random columns and rows."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from modavg import checks, limits
from modavg.base import LinearAverage
from modavg.candidates import random_candidates
from modavg.checks import Array, Seed
from modavg.ensemble.tuning import tune_fractions
from modavg.linalg.design import prepare
from modavg.linalg.fits import solve
from modavg.theory.ensemble import average_of


def _given(name: str, fraction: float | Literal["auto"]) -> float | None:
    if isinstance(fraction, str):
        checks.one_of(f"{name}, if not a number,", fraction, ["auto"])
        return None
    return float(checks.fraction(name, fraction, 0))


class RandomEnsembleRegressor(LinearAverage):
    r"""The mean :math:`\frac1m \sum_i b_i` of least-squares fits on random columns and rows.

    This is the ensemble of :ref:`Theorem 2.6 <theorem-2-6>`. By default it chooses its subset sizes from
    the data; see :doc:`/chapters/tuning`.

    Parameters
    ----------
    n_estimators : int
        The number of members :math:`m`.
    feature_fraction, sample_fraction : float or "auto"
        :math:`\alpha` and :math:`\eta`, in (0, 1]. "auto" minimises the predicted error of `n_estimators` members.
    ridge : float
        Each member's penalty, as in :class:`Candidate`.
    estimate_error : bool or "auto"
        Whether to compute `prediction_error_`; "auto" does if a fraction is "auto".
    fit_intercept : bool
        Centre each member on its own rows.
    random_state : int, Generator or RandomState, optional
        Seed of the subsets.
    n_jobs : int, optional
        Threads that fit members.

    Attributes
    ----------
    coef_, intercept_ : array and float
        The average, as one linear model.
    candidates_, weights_ : list and array
        The members and their equal weights. Row positions skip any rows of weight 0.
    feature_fraction_, sample_fraction_ : float
        The fractions used.
    prediction_error_ : float
        The squared error on a new row, noise included, by exact leave-one-out.

    Examples
    --------
    >>> X, y = draw_data(100, np.full(200, 0.1), 1.0, random_state=0)
    >>> model = RandomEnsembleRegressor(random_state=0).fit(X, y)
    >>> print(model.predicted_error(1) > model.prediction_error_ > model.predicted_error(np.inf))
    True
    """

    def __init__(
        self,
        n_estimators: int = 30,
        *,
        feature_fraction: float | Literal["auto"] = "auto",
        sample_fraction: float | Literal["auto"] = "auto",
        ridge: float = 0.0,
        estimate_error: bool | Literal["auto"] = "auto",
        fit_intercept: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.feature_fraction = feature_fraction
        self.sample_fraction = sample_fraction
        self.ridge = ridge
        self.estimate_error = estimate_error
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw the members and fit them. `sample_weight` weighs each row's squared error."""
        m, ridge = checks.count("n_estimators", self.n_estimators), float(checks.nonnegative("ridge", self.ridge, 0))
        limits.check_candidate_count("n_estimators", m)
        alpha, eta = _given("feature_fraction", self.feature_fraction), _given("sample_fraction", self.sample_fraction)
        wants_error = self._wants_error(learned=alpha is None or eta is None)
        X, y, weight = self._read(X, y, sample_weight)
        limits.check_gram_size(
            *(X.shape if alpha is None or eta is None else (round(eta * len(y)), round(alpha * X.shape[1])))
        )
        with limits.blas_threads(X.size * min(X.shape)):
            design = prepare(X, y, self.fit_intercept, weight)
            if alpha is None or eta is None:
                alpha, eta = tune_fractions(design, m, alpha, eta, ridge)
            members = random_candidates(len(design.y), X.shape[1], m, alpha, eta, self.random_state, ridge=ridge)
            fits = solve(design, members, loo=wants_error, n_jobs=self.n_jobs)
            if wants_error:
                self.candidate_errors_ = np.einsum("ij,ij->j", fits.loo, fits.loo) / len(design.y)
                self.prediction_error_ = float(np.mean(fits.loo.mean(axis=1) ** 2))
            self.feature_fraction_, self.sample_fraction_ = alpha, eta
            self._store(design, members, np.full(m, 1 / m), fits.coefs.mean(axis=0), fits.offsets.mean())
        return self

    def predicted_error(self, n_estimators: ArrayLike) -> Array:
        """The error on a new row with other numbers of members, ``inf`` included, at the same fractions.

        It extends equation 21 from the members at hand, to show when more stop helping.
        """
        check_is_fitted(self, "prediction_error_", msg="Fit this %(name)s with estimate_error=True first.")
        m, alone = len(self.candidates_), self.candidate_errors_.mean()
        if m < 2:
            raise ValueError(
                "The error of other sizes is found from pairs of members. Fit with n_estimators of 2 or more."
            )
        return average_of(n_estimators, alone, np.maximum((m * self.prediction_error_ - alone) / (m - 1), 0))
