"""The one solver: from a risk matrix H, true or estimated, to weights."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve, solve_triangular
from scipy.linalg.lapack import dpotrf
from scipy.optimize import nnls

from modavg import checks
from modavg.checks import EPS, Array, Index


class NoMinimumError(ValueError):
    """`H` is not convex, or not bounded below, on weights that sum to one."""


def finite_part(H: ArrayLike) -> tuple[Array, Index, int]:
    """`H` without its candidates of infinite risk, the positions of the rest, and the full count."""
    H = np.asarray(H, dtype=float)
    if H.ndim != 2 or H.shape[0] != H.shape[1] or not H.size:
        raise ValueError(f"H must be a square matrix, one row for each candidate, but its shape is {H.shape}.")
    if np.isnan(H).any():
        raise ValueError("H contains NaN. Check the values that it was computed from.")
    keep = np.flatnonzero(H.diagonal() != np.inf)
    if not keep.size:
        raise ValueError(
            "Every diagonal entry of H is infinite: each candidate has as many columns as rows. "
            "Change their sizes or give them a ridge penalty."
        )
    part = checks.finite("H, outside the candidates of infinite risk,", H if len(keep) == len(H) else H[keep][:, keep])
    return (part + part.T) / (2 * np.abs(part).max() or 1), keep, len(H)


def _minimise(H: Array, constraint: str) -> Array:
    if len(H) == 1:
        return np.ones(1)
    # Moving weight u from the best single candidate to the others costs u'Gu + 2g'u, with no constraint on sum(u).
    best = int(H.diagonal().argmin())
    others = np.delete(np.arange(len(H)), best)
    cross = H[best, others]
    g = cross - H[best, best]
    G = H[others][:, others] - cross[:, None] - g
    # A diagonal just above rounding error makes G definite where candidates coincide.
    size = np.abs(H.diagonal()[others]) + 2 * np.abs(cross) + abs(H[best, best]) + EPS**2
    jitter = 1e-10 * np.abs(G.diagonal()) + 8 * len(H) * EPS * size
    R, failed = dpotrf(G + np.diag(jitter))
    if failed:
        raise NoMinimumError(
            "H is not positive semidefinite on sum(w) = 0, so w'Hw has no minimum there, and is not convex as "
            "the simplex solver needs. If H is an estimate, use one that cannot be indefinite, or clip its "
            "negative eigenvalues."
        )
    if constraint == "simplex":
        # The cost is |Mw|^2 plus a constant; its minimiser is the rescaled solution of one NNLS problem.
        start = solve_triangular(R, g, trans="T", check_finite=False)
        M = (np.insert(R, best, 0, axis=1) + start[:, None]) / (np.linalg.norm(start) or 1)
        w = nnls(np.vstack([M, np.ones(len(H))]), np.append(np.zeros(len(M)), 1), maxiter=50 * len(H))[0]
        return w / w.sum()
    u = -cho_solve((R, False), g)
    gradient = G @ u + g
    step = cho_solve((R, False), gradient)
    if gradient @ step > size.max():
        raise NoMinimumError(
            "H has no minimum: w'Hw falls without bound along a line with sum(w) = 1. Use constraint='simplex'."
        )
    return np.insert(u - step, best, 1 - (u - step).sum())


def optimal_weights(H: ArrayLike, constraint: str = "affine") -> Array:
    r"""Minimise :math:`w^\top H w` over weights that sum to one.

    For a definite `H` this is :math:`H^{-1} 1 / 1^\top H^{-1} 1`, as in
    :ref:`Corollary 2.2 <corollary-2-2>`.

    Parameters
    ----------
    H : array of shape (m, m)
        Positive semidefinite on ``sum(w) = 0``. A candidate with infinite risk gets the weight 0.
    constraint : {"affine", "simplex"}
        "simplex" also keeps every weight at 0 or more.

    Returns
    -------
    array of shape (m,)

    Examples
    --------
    >>> optimal_weights([[1, 0], [0, 3]]).round(6)
    array([0.75, 0.25])
    """
    checks.one_of("constraint", constraint, ["affine", "simplex"])
    part, keep, m = finite_part(H)
    return np.bincount(keep, _minimise(part, constraint), m).astype(float)
