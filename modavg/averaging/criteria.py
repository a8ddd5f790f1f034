"""Weight rules. Each estimates the risk matrix from data, up to a constant that moves no weight."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.candidates import Candidate, check_candidates, check_sizes
from modavg.checks import Array
from modavg.linalg.design import as_given
from modavg.linalg.fits import Fits, solve
from modavg.linalg.spectrum import covariance_shrinkage
from modavg.signal.posterior import Posterior, fit_posterior


def _fitted(
    X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: object
) -> tuple[Fits, Sequence[Candidate]]:
    """The estimator hands over its fits, which know their intercepts and leverages. Anyone else's are redone."""
    if isinstance(coefs, Fits):
        return coefs, candidates
    X, y = checks.regression_data(X, y)
    check_sizes(candidates := check_candidates(candidates, *X.shape), len(y))
    return solve(as_given(X, y), candidates, loo=True), candidates


def distances(fits: Fits, posterior: Posterior) -> Array:
    """The matrix of :func:`posterior_criterion`, with the covariance shrunk towards its diagonal."""
    data, shrinkage = fits.data, covariance_shrinkage(posterior.spectrum)
    errors = fits.coefs - posterior.coef
    on_rows, on_columns = errors @ data.X.T, errors * data.x_norm
    spread = (1 - shrinkage) * (on_rows @ on_rows.T) + shrinkage * (on_columns @ on_columns.T)
    return spread / len(data.y) + np.outer(fits.offsets, fits.offsets)


def posterior_criterion(X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: object = None) -> Array:
    r"""The rule behind ``weights="auto"``: :math:`\hat H_{ij} = (b_i - \bar b)^\top \hat\Sigma (b_j - \bar b)`.

    :math:`\bar b` is an empirical-Bayes estimate of :math:`\beta`. The rule is ours, and replaces
    :ref:`Corollary 2.4 <corollary-2-4>`; see :doc:`/chapters/weights`.

    Parameters
    ----------
    X, y, candidates
        As in :func:`fit_candidates`. Data that is centred is taken to have an intercept.
    coefs : array, optional
        Accepted so that this can be passed as `weights`; the candidates are fitted again.

    Examples
    --------
    >>> X, y = draw_data(500, [1.0, 1.0, 0.0], 1.0, random_state=0)
    >>> posterior_criterion(X, y, nested_candidates([1, 2])).diagonal().round()
    array([1., 0.])
    """
    fits, candidates = _fitted(X, y, candidates, coefs)
    return distances(fits, fit_posterior(fits.data, candidates))


def jackknife_criterion(X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: object = None) -> Array:
    r"""Hansen and Racine's :math:`\hat H = E^\top E / n`, where :math:`E` holds leave-one-out residuals.

    The residuals are exact without refitting, also for wide candidates and row subsets. The paper lists
    the rule in Section 1.3; see :doc:`/chapters/weights`. The arguments are those of :func:`posterior_criterion`.

    Examples
    --------
    >>> jackknife_criterion([[1], [1], [1]], [0, 0, 3], [Candidate([0])]).round(6)
    array([[4.5]])
    """
    loo = _fitted(X, y, candidates, coefs)[0].loo
    return loo.T @ loo / len(loo)


def mallows_criterion(
    X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: object = None, *, noise_var: float | None = None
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
    fits, candidates = _fitted(X, y, candidates, coefs)
    residuals, largest = fits.residuals(), int(fits.dof.argmax())
    if noise_var is None:
        rows = candidates[largest].samples
        own = residuals[slice(None) if rows is None else rows, largest]
        spare = len(own) - fits.dof[largest]
        noise_var = own @ own / spare if spare > 1 - 1e-6 else fit_posterior(fits.data, candidates).noise_var
    penalty = checks.nonnegative("noise_var", noise_var, 0) * fits.dof
    return (residuals.T @ residuals + penalty + penalty[:, None]) / len(residuals)
