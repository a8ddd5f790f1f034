"""Three ways to one least-squares fit: Gram matrix (tall), kernel (wide) and SVD (ill-conditioned).

With `loo`, each also gives the exact leave-one-out residuals on the fit's own rows, for a fixed
total penalty, and the fit's degrees of freedom.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular, svd
from scipy.linalg.blas import dsyr, dtrmm
from scipy.linalg.lapack import dpotrs, dtrtri, dtrtrs

from modavg.checks import Array, Index
from modavg.linalg.design import Design, NormalEquations
from modavg.linalg.gram import cholesky, diagonal, row_chunks
from modavg.linalg.spectrum import rank_cutoff

# A row with less than this of 1 - leverage is interpolated, and e / (1 - leverage) is 0 / 0.
MIN_SLACK = 1e-9


class Solution(NamedTuple):
    """Each field has a last axis with one place for each fit. A `dual` fit has one value for each row."""

    values: Array
    offset: Array
    loo: Array | None = None
    dof: Array | None = None
    dual: bool = False


def solve_tall(
    equations: NormalEquations, rows: Index | None, columns: Index, sizes: Index, penalty: float, loo: bool
) -> Solution | None:
    """Fit the first k of `columns` for each k of `sizes`, from one factor. None if ill-conditioned."""
    design = equations.design
    G, size = equations.bordered(rows, columns)
    # The intercept is first, unpenalised, and y last, so that the factor's last row is the first half of the
    # solve. Padding the diagonal keeps that factor defined for an exact fit, and for an all-zero column.
    shift = np.where(size == 0, 1.0, penalty)
    shift[0] = not design.has_intercept
    shift[-1] = size[-1] or 1
    diagonal(G)[:] += shift
    if (L := cholesky(G, size + shift)) is None:
        return None
    included = np.arange(len(L))[:, None] <= sizes
    effects = L[-1, :, None] * included
    coefs = dtrtrs(L, effects, lower=True, trans=1)[0][:-1]
    if not loo:
        return Solution(coefs[1:], coefs[0])
    rows = np.arange(len(design.y)) if rows is None else rows
    inverse = dtrtri(L, lower=True)[0]
    residuals, slack = np.empty((2, len(rows), len(sizes)))
    for chunk in row_chunks(len(rows), len(L)):
        Q = dtrmm(1.0, inverse, design.bordered(rows[chunk], columns).T, lower=True, overwrite_b=True).T
        residuals[chunk] = design.y[rows[chunk], None] - Q @ effects
        slack[chunk] = 1 - np.square(Q, out=Q) @ included.astype(float)
    if slack.min() < 1e3 * MIN_SLACK:
        return None
    return Solution(coefs[1:], coefs[0], np.divide(residuals, slack, out=residuals), len(rows) - slack.sum(axis=0))


def solve_wide(design: Design, K: Array, size: Array, rows: Index | None, penalty: float, loo: bool) -> Solution | None:
    """Fit from the kernel ``K = Z Z'``, which is overwritten. None if ill-conditioned."""
    sides = np.array([design.constant, design.y] if rows is None else [design.constant[rows], design.y[rows]])
    constant = sides[0]
    if design.has_intercept:
        # Centring leaves K singular along `constant`. The dual is orthogonal to it, so filling it in is free.
        K = dsyr(size.sum() / len(K) / (constant @ constant), constant, lower=True, a=K.T, overwrite_a=True).T
    diagonal(K)[:] += penalty
    if (L := cholesky(K, np.maximum(size, K.diagonal()))) is None:
        return None
    of_constant, dual = dpotrs(L, sides.T, lower=True)[0].T
    mass = constant @ of_constant if design.has_intercept else 1.0
    offset = constant @ dual / mass
    dual = dual - offset * of_constant
    if not loo:
        return Solution(dual[:, None], np.array([offset]), dual=True)
    inverse = dtrtri(L, lower=True, overwrite_c=True)[0]
    precision = np.einsum("ij,ij->j", inverse, inverse) - of_constant**2 / mass
    dof = len(dual) - penalty * precision.sum()
    return Solution(dual[:, None], np.array([offset]), (dual / precision)[:, None], np.array([dof]), dual=True)


def solve_svd(design: Design, rows: Index | None, columns: Index, penalty: float) -> Solution:
    """Fit a block of any rank."""
    centring = design.centring(rows)
    raw_Z, raw_y = design.block(rows, columns), design.y if rows is None else design.y[rows]
    Z, y = centring(raw_Z), centring(raw_y)
    # Judge rank against each column's size before centring: that sets its rounding error, whatever its units.
    unit = np.sqrt(np.einsum("ij,ij->j", raw_Z, raw_Z) + centring.mass * design.x_mean[columns] ** 2)
    U, s, Vt = svd(Z / np.where(unit > 0, unit, 1), full_matrices=False, check_finite=False)
    rank = int((s > rank_cutoff(s.max(initial=1), max(Z.shape))).sum())
    U = U[:, :rank]
    # The norm to minimise is in the original units. Largest rows first keeps the QR accurate.
    stacked = np.vstack([Vt[:rank].T * s[:rank] * unit[:, None], np.sqrt(penalty) * np.eye(rank)])
    order = np.argsort(-np.abs(stacked).max(axis=1, initial=0))
    Q, R, pivots = qr(stacked[order], mode="economic", pivoting=True, check_finite=False)
    M = solve_triangular(R, U[:, pivots].T, trans="T", check_finite=False)
    coef = (Q @ (M @ y))[np.argsort(order)[: len(columns)]]
    offset = centring.mean(raw_y) - centring.mean(raw_Z) @ coef
    dual, precision = M.T @ (M @ y), np.einsum("ij,ij->j", M, M)
    slack = 1 - np.einsum("ij,ij->i", U, U) - centring.leverage
    free = slack > MIN_SLACK
    numerator = np.where(free, y - U @ (U.T @ y) + penalty * dual, dual)
    denominator = np.where(free, slack + penalty * precision, precision)
    # A fit on a single row has nothing left when that row goes, and then predicts 0.
    loo = np.divide(numerator, denominator, out=raw_y.copy(), where=denominator > 0)
    dof = rank + design.has_intercept - penalty * precision.sum()
    return Solution(coef[:, None], np.array([offset]), loo[:, None], np.array([dof]))
