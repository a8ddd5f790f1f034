"""Exact residuals of a linear fit when several rows are left out at once, without refitting.

With the hat matrix H and the residuals e, the rows S that are left out get ``inv(I - H[S, S]) e[S]``. Every other
row's residual then grows by ``H[:, S]`` times that. Each solver has its own way to the first step.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from modavg.checks import Array, Index, Mask

# A row with less than this of 1 - leverage is interpolated, and e / (1 - leverage) is 0 / 0.
MIN_SLACK = 1e-9


class Batch(NamedTuple):
    """Sets of rows of one size, one set in each row of `rows`. Those that are not `scored` only widen the gap."""

    rows: Index
    scored: Mask


class Holdouts(NamedTuple):
    """What to leave out in turn. Without `batches`, each row alone, for which the solvers have shortcuts."""

    batches: Sequence[Batch]

    @property
    def rows(self) -> Index | slice:
        """The row behind each residual."""
        return np.concatenate([rows[scored] for rows, scored in self.batches]) if self.batches else slice(None)


EACH_ROW = Holdouts([])


def of_groups(groups: Index) -> Holdouts:
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    stacks = [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
    return Holdouts([Batch(rows, np.ones(rows.shape, dtype=bool)) for rows in stacks])


def of_splits(n: int, splits: Sequence[tuple[Index, Index]]) -> Holdouts:
    unused = [np.setdiff1d(np.arange(n), train, assume_unique=True)[None] for train, _ in splits]
    return Holdouts([Batch(rows, np.isin(rows, test)) for rows, (_, test) in zip(unused, splits, strict=True)])


def spread(values: Array, rows: Index | None, n: int) -> Array:
    """A fit's `values` for its own `rows`, with zeros for the others."""
    if rows is None:
        return values
    padded = np.zeros((n, *values.shape[1:]))
    padded[rows] = values
    return padded


def _solve_slack(slack: Array, sides: Array) -> Array:
    """Solve a stack of systems whose eigenvalues are at most about 1. Raises if one has next to no slack."""
    probe = np.broadcast_to(np.cos(np.arange(slack.shape[-1]) ** 2), sides.shape)
    solved = np.linalg.solve(slack, np.stack([sides, probe], axis=-1))
    if np.abs(solved[..., 1]).max() * 1e4 * MIN_SLACK > 1:
        raise np.linalg.LinAlgError("The rows that are left do not determine the fit.")
    return solved[..., 0]


def _by_rows(Q: Array, seen: Array, e: Array, sizes: Index) -> Iterator[Array]:
    """For sets with fewer rows than the fit has columns."""
    H, start = np.zeros((*seen.shape, seen.shape[1])), 0
    for k, stop in enumerate(sizes):
        H += Q[..., start:stop] @ Q[..., start:stop].mT
        slack = np.eye(seen.shape[1]) - H * seen[:, None] * seen[..., None]
        yield e[..., k] + np.matvec(H, _solve_slack(slack, e[..., k] * seen))
        start = stop


def _by_columns(Q: Array, seen: Array, e: Array, sizes: Index) -> Iterator[Array]:
    """For larger sets: the same, by Woodbury's identity."""
    own = Q * seen[..., None]
    slack, pulls = np.eye(Q.shape[-1]) - own.mT @ own, own.mT @ e
    for k, stop in enumerate(sizes):
        yield e[..., k] + np.matvec(Q[..., :stop], _solve_slack(slack[:, :stop, :stop], pulls[:, :stop, k]))


def nested_residuals(holdouts: Holdouts, Q: Array, seen: Array, e: Array, sizes: Index) -> Array:
    """For the fits with the hat matrix ``Q Q' diag(seen)`` on the first k columns of Q, for each k of `sizes`."""
    parts = []
    for rows, scored in holdouts.batches:
        downdate = _by_rows if rows.shape[1] < Q.shape[1] else _by_columns
        parts.append(np.stack([each[scored] for each in downdate(Q[rows], seen[rows], e[rows], sizes)], axis=-1))
    return np.concatenate(parts)


class Smoother(NamedTuple):
    """A fit with the hat matrix ``left @ right.T`` and the residuals `e`. `right` is 0 on the rows not `seen`."""

    left: Array
    right: Array
    e: Array
    seen: Array

    def residuals(self, holdouts: Holdouts, y: Array, first_step: Callable[[Index], Array]) -> Array:
        parts = []
        for rows, scored in holdouts.batches:
            # A fit that loses all its rows predicts 0.
            values, alive = y[rows], self.seen[rows].sum(axis=1) < self.seen.sum()
            if len(rows := rows[alive]):
                values[alive] = self.e[rows] + np.matvec(self.left[rows], np.vecmat(first_step(rows), self.right[rows]))
            parts.append(values[scored])
        return np.concatenate(parts)[:, None]


def from_precision(P: Array, dual: Array, place: Index, rows: Index) -> Array:
    """The first step for a wide fit, whose inverse kernel is P. `place` is a row's position in it, or -1."""
    at, seen = place[rows], place[rows] >= 0
    blocks = np.where(seen[:, None] & seen[..., None], P[at[:, None], at[..., None]], np.eye(rows.shape[1]))
    return np.linalg.solve(blocks, (dual[at] * seen)[..., None])[..., 0]


def from_singular_vectors(U: Array, M: Array, sides: Array, penalty: float, rows: Index) -> Array:
    """The first step for a fit of any rank, with ``I - H = I - U U' + penalty M M'``.

    `sides` has two columns: what is left of y outside U, and the dual. Where leaving the rows out lowers the rank, the
    system is 0 = 0 but for the penalty, which then cancels; so a fit without one gets its limit.
    """
    W, singular_values, _ = np.linalg.svd(U[rows], full_matrices=False)
    slack, rotated = 1 - singular_values**2, W.mT @ M[rows]
    P, (outside, dual) = rotated @ rotated.mT, np.moveaxis(W.mT @ sides[rows], -1, 0)
    free = slack > MIN_SLACK
    system = np.where(free[..., None], slack[..., None] * np.eye(slack.shape[1]) + penalty * P, P)
    return np.matvec(W, np.linalg.solve(system, np.where(free, outside + penalty * dual, dual)[..., None])[..., 0])
