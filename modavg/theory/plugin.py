"""Corollaries 2.2 and 2.4: the paper's weights, from its estimates plugged into its theorems."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lstsq

from modavg import checks
from modavg.candidates import Candidate, check_candidates, column_labels, overlaps
from modavg.checks import Array
from modavg.linalg.spectrum import rank_cutoff
from modavg.theory.moments import moment_estimates
from modavg.theory.risk import isotropic_risk
from modavg.weights import NoMinimumError, finite_part, optimal_weights


def plugin_criterion(
    X: ArrayLike,
    y: ArrayLike,
    candidates: Sequence[Candidate],
    coefs: ArrayLike | None = None,
    *,
    specified: bool = False,
) -> Array:
    r"""The paper's :math:`\hat H`: Theorem 2.3 with the moment estimates of equations 14-17 plugged in.

    The result is the matrix of Corollary 2.4 times :math:`\hat\sigma^2`. That changes no weight, and
    stays defined when :math:`\hat\sigma^2` is 0. It is often indefinite; see
    :ref:`Corollary 2.4 <corollary-2-4>`.

    Parameters
    ----------
    X, y, candidates
        As in :func:`fit_candidates`. The columns must be uncorrelated, with variance 1.
    coefs : array, optional
        Unused; every rule takes these four arguments.
    specified : bool
        Assume that every candidate holds the whole signal, as Corollary 2.2 does.

    Examples
    --------
    >>> X, y = draw_data(2000, [1.0, 1.0], 1.0, random_state=0)
    >>> plugin_criterion(X, y, nested_candidates([1, 2])).diagonal().round()
    array([1., 0.])
    """
    labels = column_labels(X)
    X, y = checks.regression_data(X, y)
    candidates = check_candidates(candidates, len(y), X.shape[1], labels)
    n, p = X.shape
    signal, noise_var = moment_estimates(X, y)
    signal_var = float(signal.sum())
    if specified:
        shared = np.full((len(candidates),) * 2, signal_var)
    else:
        shared = overlaps([c.features for c in candidates], p, signal)
    return isotropic_risk(candidates, n, p, shared, signal_var, noise_var).total


def stationary_weights(H: ArrayLike) -> Array:
    r"""The paper's printed weights :math:`H^{-1} 1 / 1^\top H^{-1} 1`, minimum or not.

    Where an estimated `H` is indefinite, the formula of Corollaries 2.2 and 2.4 gives a saddle point.
    This returns it and warns; see :ref:`Corollary 2.4 <corollary-2-4>`.

    Parameters
    ----------
    H : array of shape (m, m)
        A risk matrix or an estimate of one.

    Examples
    --------
    >>> stationary_weights([[1, 0], [0, 3]]).round(6)
    array([0.75, 0.25])
    """
    try:
        return optimal_weights(H)
    except NoMinimumError:
        warnings.warn(
            "The estimated H is not positive definite, so the paper's weights are no minimum "
            "and may predict very badly. Use weights='auto' instead.",
            stacklevel=2,
        )
    part, keep, m = finite_part(H)
    ones = np.ones((len(part), 1))
    w = lstsq(np.block([[part, ones], [ones.T, 0]]), np.append(0 * ones, 1), cond=rank_cutoff(1, len(part)))[0][:-1]
    return np.bincount(keep, w / w.sum(), m).astype(float)
