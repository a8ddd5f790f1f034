"""Weight rules. Each estimates the risk matrix from data, up to a constant that moves no weight."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.candidates import Candidate, check_candidates
from modavg.checks import Array
from modavg.risk import isotropic_risk
from modavg.snr import estimate_snr


def plugin_criterion(
    X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate], coefs: object = None, *, specified: bool = False
) -> Array:
    r"""The paper's :math:`\hat H`: Theorem 2.3 with the moment estimates of equations 14-17 plugged in.

    The result is the matrix of Corollary 2.4 times :math:`\hat\sigma^2`. That changes no weight, and
    stays defined when :math:`\hat\sigma^2` is 0. It is often indefinite; see :doc:`/chapters/misspecified`.

    Parameters
    ----------
    X, y, candidates
        As in :func:`fit_candidates`.
    coefs : object
        Unused; every rule takes these four arguments.
    specified : bool
        Assume that every candidate holds the whole signal, as Corollary 2.2 does.

    Examples
    --------
    >>> X, y = draw_data(2000, [1.0, 1.0], 1.0, random_state=0)
    >>> plugin_criterion(X, y, nested_candidates([1, 2])).round()
    array([[1., 0.],
           [0., 0.]])
    """
    X, y = checks.regression_data(X, y)
    candidates = check_candidates(candidates, *X.shape)
    found = estimate_snr(X, y, candidates, method="moments")
    shared = np.full((len(candidates),) * 2, found.signal_var if specified else found.shared_signal)
    return isotropic_risk(candidates, len(y), X.shape[1], shared, found.signal_var, found.noise_var).total
