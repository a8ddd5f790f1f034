"""Criteria: functions ``(X, y, candidates, coefs)`` that estimate the risk matrix, up to a constant.

Arrays cannot say that they were centred and weighted, or carry the leverages of their fits. So while the estimator
evaluates a user's criterion it leaves its fits here, and ours pick them up if they are asked about the same data.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.averaging.fitted import FittedCandidates
from modavg.candidates import Candidate, check_candidates, check_sizes, column_labels
from modavg.checks import Array
from modavg.linalg.design import is_centred, prepare
from modavg.rows.structure import find_rows

Criterion = Callable[[Array, Array, list[Candidate], Array], ArrayLike]

_being_weighed: ContextVar[FittedCandidates | None] = ContextVar("being_weighed", default=None)


def evaluate(criterion: Criterion, fitted: FittedCandidates) -> ArrayLike:
    """The criterion's matrix. It gets copies, so it cannot spoil the fit."""
    design, m = fitted.design, len(fitted.candidates)
    token = _being_weighed.set(fitted)
    try:
        H = criterion(design.X.copy(), design.y.copy(), list(fitted.candidates), fitted.fits.coefs.copy())
    finally:
        _being_weighed.reset(token)
    if np.shape(H) != (m, m):
        raise ValueError(f"The weights function must return a {m} x {m} matrix, but gave the shape {np.shape(H)}.")
    return H


def _fitted(X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate]) -> FittedCandidates:
    labels = column_labels(X)
    X, y = checks.regression_data(X, y)
    candidates = check_candidates(candidates, len(y), X.shape[1], labels)
    check_sizes(candidates, len(y))
    known = _being_weighed.get()
    if known is not None and np.array_equal(y, known.design.y) and np.array_equal(X, known.design.X):
        return known if candidates == known.candidates else replace(known, candidates=candidates)
    # In centred data the other rows add up to a row that is left out. Only a fit with an intercept is not fooled.
    return FittedCandidates(prepare(X, y, intercept=is_centred(X, y)), candidates, find_rows(X, y))


def posterior_criterion(
    X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: ArrayLike | None = None
) -> Array:
    r"""The matrix behind ``weights="auto"``: :math:`\hat H_{ij} = (b_i - \bar b)^\top \hat\Sigma (b_j - \bar b)`.

    :math:`\bar b` is an empirical-Bayes estimate of :math:`\beta`. The rule is ours, and replaces
    :ref:`Corollary 2.4 <corollary-2-4>`; see :doc:`/chapters/weights`. "auto" lets its weights turn
    negative; passed as `weights`, this function is minimised on the simplex like any other.

    Parameters
    ----------
    X, y, candidates
        Inside a function that is passed as `weights`, hand on what it received: the estimator's own fits are then
        used, with its intercept, row weights and groups. Other data is fitted as in :func:`fit_candidates`, but with
        an intercept if it is centred, and is searched for repeated samples and a series.
    coefs : array, optional
        Unused; every criterion takes these four arguments.

    Examples
    --------
    >>> X, y = draw_data(500, [1.0, 1.0, 0.0], 1.0, random_state=0)
    >>> posterior_criterion(X, y, nested_candidates([1, 2])).diagonal().round()
    array([1., 0.])
    """
    return _fitted(X, y, candidates).distances.copy()


def jackknife_criterion(
    X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: ArrayLike | None = None
) -> Array:
    r"""Hansen and Racine's :math:`\hat H = E^\top E / n`, where :math:`E` holds leave-one-out residuals.

    The residuals are exact without refitting, also for wide candidates and row subsets. Rows that belong
    together are left out together. The paper lists the rule in Section 1.3; see :doc:`/chapters/weights`.
    The arguments are those of :func:`posterior_criterion`.

    Examples
    --------
    >>> jackknife_criterion([[1], [1], [1]], [0, 0, 3], [Candidate([0])]).round(6)
    array([[4.5]])
    """
    return _fitted(X, y, candidates).jackknife.copy()


def mallows_criterion(
    X: ArrayLike,
    y: ArrayLike,
    candidates: Sequence[Candidate],
    coefs: ArrayLike | None = None,
    *,
    noise_var: float | None = None,
) -> Array:
    r"""Hansen's :math:`\hat H_{ij} = (e_i^\top e_j + \hat\sigma^2 (d_i + d_j)) / n`.

    :math:`e_i` are the residuals and :math:`d_i` the degrees of freedom. This estimates the error on the
    same rows, so it underrates the risk of candidates near the pole. The paper lists the rule in Section
    1.3; see :doc:`/chapters/weights`. The first four arguments are those of :func:`posterior_criterion`.

    Parameters
    ----------
    noise_var : float, optional
        By default the residual variance of the largest candidate or, if that leaves no residual, the
        estimate of :func:`estimate_snr`. Pass ``weights=functools.partial(mallows_criterion, noise_var=...)``.

    Examples
    --------
    >>> mallows_criterion([[1], [1], [1]], [0, 0, 3], [Candidate([0])]).round(6)
    array([[4.]])
    """
    if noise_var is not None:
        noise_var = float(checks.nonnegative("noise_var", noise_var, 0))
    return _fitted(X, y, candidates).mallows(noise_var)
