"""The estimator that weighs candidates."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from modavg import checks, limits
from modavg.averaging.automatic import fit_stack
from modavg.averaging.rules import Weighing, fixed_weights
from modavg.base import LinearAverage
from modavg.candidates import check_candidates, check_sizes, without_rows
from modavg.checks import Array, Index, Seed
from modavg.linalg.design import prepare
from modavg.linalg.fits import solve


def _splits(cv: Any, y: Array, weight: Array | None, random_state: Seed) -> list[tuple[Index, Index]]:
    """Training and held-out rows, numbered as they are once the rows of weight 0 are gone."""
    kept = np.ones(len(y), dtype=bool) if weight is None else weight > 0
    if isinstance(cv, Integral):
        # Files are often sorted, so the folds are shuffled; without a seed, always in the same way.
        order = np.random.default_rng(0 if random_state is None else random_state).permutation(kept.sum())
        fold = order % checks.count("cv", cv, least=2)
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]
    rows, position = np.arange(len(y)), np.cumsum(kept) - 1
    given = [(rows[train], rows[test]) for train, test in check_cv(cv).split(rows[:, None], y)]
    splits = [(position[train[kept[train]]], position[test[kept[test]]]) for train, test in given]
    if len(splits) < 2 or not all(len(a) and len(b) and len(np.unique([*a, *b])) == len(a) + len(b) for a, b in splits):
        raise ValueError(
            "cv must give two or more splits, each with training rows and other held-out rows, none repeated."
        )
    return splits


class ModelAveragingRegressor(LinearAverage):
    r"""The weighted average :math:`\sum_i w_i b_i` of linear fits, with weights learned from the data.

    This is :ref:`equation 6 <estimator>`. With no arguments it builds its own candidates, and is an
    alternative to choosing between ``RidgeCV``, ``LassoCV`` and PLS; see :doc:`/chapters/real-data`.

    Parameters
    ----------
    candidates : "auto" or list of Candidate
        "auto" makes ridge, screened, reweighted and forward-selected fits in each fold; predictions then do
        not depend on the columns' units or order. Given candidates use the columns as they are, and may
        name the columns of a data frame.
    weights : str, array or callable
        "auto" is the only choice for automatic candidates. Given ones also take "jackknife", "mallows",
        "equal", "paper" (:ref:`Corollary 2.4 <corollary-2-4>`), "paper-specified"
        (:ref:`Corollary 2.2 <corollary-2-2>`), an array that sums to 1, or a function
        ``(X, y, candidates, coefs)`` whose matrix is minimised on the simplex; see :doc:`/chapters/weights`.
        The paper's rules assume uncorrelated columns of variance 1.
    cv : int, splitter or iterable of splits
        The folds of automatic candidates. A number means shuffled folds. For grouped or ordered rows, pass
        a splitter or its splits.
    estimate_error : bool or "auto"
        Whether to compute `prediction_error_`; "auto" does if the weights are learned.
    fit_intercept : bool
        Centre each candidate on its own rows.
    random_state : int, Generator or RandomState, optional
        Seed of the shuffle. None is a fixed shuffle, so that fits repeat.
    n_jobs : int, optional
        Threads that fit folds or candidates.

    Attributes
    ----------
    coef_, intercept_ : array and float
        The average, as one linear model.
    candidates_, weights_ : list and array
        What was averaged; automatic candidates have a `kind` and a `size`. See :meth:`candidate_table`.
    prediction_error_ : float
        The estimated squared error on a new row, noise included.

    Examples
    --------
    >>> X, y = draw_data(80, np.r_[2.0, -1.0, np.zeros(298)], 0.25, random_state=0)
    >>> ModelAveragingRegressor().fit(X, y).coef_[:2].round()
    array([ 2., -1.])
    """

    def __init__(
        self,
        candidates: Any = "auto",
        *,
        weights: Any = "auto",
        cv: Any = 10,
        estimate_error: bool | str = "auto",
        fit_intercept: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.candidates = candidates
        self.weights = weights
        self.cv = cv
        self.estimate_error = estimate_error
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the candidates and weigh them. `sample_weight` weighs each row's squared error."""
        automatic = isinstance(self.candidates, str) and self.candidates == "auto"
        (self._fit_automatic if automatic else self._fit_given)(*self._read(X, y, sample_weight))
        return self

    def _fit_automatic(self, X: Array, y: Array, weight: Array | None) -> None:
        if not (isinstance(self.weights, str) and self.weights == "auto"):
            raise ValueError(
                "candidates='auto' goes with weights='auto' only. To choose the weights, give a list of candidates."
            )
        limits.check_gram_size(*X.shape)
        splits, wants_error = _splits(self.cv, y, weight, self.random_state), self._wants_error(learned=True)
        with limits.blas_threads(X.size * min(X.shape) * (effective_n_jobs(self.n_jobs) == 1)):
            data = prepare(X, y, self.fit_intercept, weight)
            stack = fit_stack(data, splits, self.n_jobs)
        self.candidate_errors_ = stack.errors
        if wants_error:
            self.prediction_error_ = stack.prediction_error
        self._store(data, stack.members, stack.weights, stack.coef, stack.offset)

    def _fit_given(self, X: Array, y: Array, weight: Array | None) -> None:
        given = check_candidates(self.candidates, len(y), X.shape[1], getattr(self, "feature_names_in_", None))
        check_sizes(given, len(y))
        weights = fixed_weights(self.weights, len(given))
        learned, wants_error = weights is None, self._wants_error(weights is None)
        if learned and self.weights == "auto":
            limits.check_gram_size(*X.shape)
        candidates = without_rows(given, weight)
        with limits.blas_threads(X.size * min(X.shape)):
            data = prepare(X, y, self.fit_intercept, weight)
            fits = solve(data, candidates, loo=learned or wants_error, n_jobs=self.n_jobs)
            weighing = Weighing(fits, candidates)
            weights = weighing.weights(self.weights) if weights is None else weights
            if wants_error:
                self.candidate_errors_ = weighing.leave_one_out.diagonal().copy()
                self.prediction_error_ = weighing.error(weights, self.weights if learned else None)
            self._store(data, given, weights, weights @ fits.coefs, weights @ fits.offsets)
