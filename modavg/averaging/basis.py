"""Least squares that grows by one feature at a time, in all folds at once."""

import numpy as np

from modavg.averaging.folds import Folds
from modavg.checks import Array, Mask

# If the new part of a feature is below this share of the known part, rounding has tilted it, and a second projection
# sets it right. That is the usual rule for Gram-Schmidt; at 0.1, fits to spectra still moved with the last bit of X.
CANCELLED = 0.5


class Basis:
    """The features so far are ``R'Q``, where the rows of `Q` are orthonormal on each fold's training rows.

    `effects` is y along them, and `residual` is the rest of y, on the held-out rows too.
    """

    def __init__(self, folds: Folds) -> None:
        self.folds, self.size, self.residual = folds, 0, folds.y.copy()
        count, rows = folds.y.shape
        self._Q, self._R, self._effects = np.zeros((count, 0, rows)), np.zeros((count, 0, 0)), np.zeros((count, 0))

    @property
    def Q(self) -> Array:
        return self._Q[:, : self.size]

    @property
    def R(self) -> Array:
        return self._R[:, : self.size, : self.size]

    @property
    def effects(self) -> Array:
        return self._effects[:, : self.size]

    @property
    def idle(self) -> Mask:
        """The features that changed no fit."""
        return np.einsum("fkk->fk", self.R) == 0

    def _grow(self) -> None:
        Q, R, effects = self.Q, self.R, self.effects
        count, rows = self.residual.shape
        room = 2 * max(self.size, 8)
        self._Q = np.empty((count, room, rows))
        self._R = np.zeros((count, room, room))
        self._effects = np.empty((count, room))
        self.Q[:], self.R[:], self.effects[:] = Q, R, effects

    def add(self, feature: Array) -> Array:
        """Return its part that is new, with the norm 1 on the training rows and 0 elsewhere.

        A feature has a norm of about 1 or less. If only rounding error is new in it, it changes no fit.
        """
        if (k := self.size) == self._Q.shape[1]:
            self._grow()
        new, overlap = self.folds.centre(feature), np.zeros((len(self._Q), k))
        for _ in range(2):
            overlap += (part := np.matvec(self.Q, new * self.folds.train))
            new -= np.vecmat(part, self.Q)
            length = np.sqrt(self.folds.training_squares(new))[:, None]
            if np.all(length[:, 0] ** 2 >= CANCELLED**2 * np.vecdot(part, part)):
                break
        real = length > self.folds.rounding
        self._R[:, : k + 1, k] = np.concatenate([overlap, length], axis=1) * real
        self._Q[:, k] = new = new / np.where(real, length, np.inf)
        trained = new * self.folds.train
        self._effects[:, k] = effect = np.vecdot(trained, self.residual)
        self.residual -= effect[:, None] * new
        self.size += 1
        self.folds.on_step()
        return trained

    def truncate(self, size: int) -> None:
        """Forget all but so many features."""
        self.residual += np.vecmat(self.effects[:, size:], self.Q[:, size:])
        self.size = min(size, self.size)

    def held_out(self, along: Array) -> Array:
        """The held-out residuals of fits that have the coordinates `along` Q: a row for each fit, fold after fold."""
        each = zip(self.folds.y, self.folds.test, along, self.Q, strict=True)
        return np.hstack([y[test] - own.T @ Q[:, test] for y, test, own, Q in each])
