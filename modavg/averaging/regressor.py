"""The estimator that weighs candidates."""

from collections.abc import Iterable
from typing import Literal, Self

from numpy.typing import ArrayLike

from modavg import limits
from modavg.averaging.automatic import fit_stack
from modavg.averaging.criteria import Criterion
from modavg.averaging.fitted import FittedCandidates
from modavg.averaging.rules import RULES, as_rule
from modavg.averaging.splits import Folds, make_splits
from modavg.base import LinearAverage
from modavg.candidates import Candidate, Columns, check_candidates, check_sizes, without_rows
from modavg.checks import Array, Seed
from modavg.linalg.design import prepare
from modavg.linalg.fits import solve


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
        candidates: Literal["auto"] | Iterable[Candidate | Columns] = "auto",
        *,
        weights: str | ArrayLike | Criterion = "auto",
        cv: Folds = 10,
        estimate_error: bool | Literal["auto"] = "auto",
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
        splits = make_splits(self.cv, y, weight, self.random_state)
        wants_error = self._wants_error(learned=True)
        with limits.blas_threads(X.size * min(X.shape)):
            design = prepare(X, y, self.fit_intercept, weight)
            stack = fit_stack(design, splits, self.n_jobs)
        self.candidate_errors_ = stack.errors
        if wants_error:
            self.prediction_error_ = stack.prediction_error
        self._store(design, stack.members, stack.weights, stack.coef, stack.offset)

    def _fit_given(self, X: Array, y: Array, weight: Array | None) -> None:
        given = check_candidates(self.candidates, len(y), X.shape[1], getattr(self, "feature_names_in_", None))
        check_sizes(given, len(y))
        rule = as_rule(self.weights, len(given))
        wants_error = self._wants_error(rule.learned)
        if rule is RULES["auto"]:
            limits.check_gram_size(*X.shape)
        candidates = without_rows(given, weight)
        with limits.blas_threads(X.size * min(X.shape)):
            design = prepare(X, y, self.fit_intercept, weight)
            fits = solve(design, candidates, loo=rule.learned or wants_error, n_jobs=self.n_jobs)
            fitted = FittedCandidates(design, candidates, fits)
            weights = rule.weights(fitted)
            if wants_error:
                self.candidate_errors_ = fitted.jackknife.diagonal().copy()
                self.prediction_error_ = rule.error(fitted, weights)
            self._store(design, given, weights, weights @ fits.coefs, weights @ fits.offsets)
