"""Many folds of one design at once. A fold is a mask of rows, so one matrix product serves them all.

Whatever has a value for each fold has the folds along its first axis.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from modavg.checks import Array, Index
from modavg.linalg.design import Design
from modavg.linalg.gram import explained, row_chunks
from modavg.rows.splits import Splits

# From this many entries on, X outgrows the cache. Its products then wait for memory, half as long in single precision.
SINGLE_FROM = 2**20
# Up to this many times the precision of X, relative to the size of its factors, a product is rounding error.
ROUNDING = 100
# Tall data gives each fold its own few rows, if those take no more than this many times the bytes of the shared ones:
# BLAS reads them that much faster. Past this many columns, each costs more to make. Both come from timing either way.
CONDENSED_BYTES, CHEAP_COLUMNS = 3, 500


def product(values: Array, X: Array) -> Array:
    """Each fold's `values` times its X. In the precision of X, which NumPy would otherwise widen in a copy."""
    values = values.astype(X.dtype, copy=False)
    return values @ X if X.ndim == 2 else np.vecmat(values, X)


def _condenses(design: Design, splits: Splits) -> bool:
    n, p = design.X.shape
    own_rows = sum(p + min(len(test), p) for _, test in splits)
    shared_rows = n / 2 if n * p >= SINGLE_FROM else n
    return own_rows * max(p / CHEAP_COLUMNS, 1) <= CONDENSED_BYTES * shared_rows


class Folds:
    """The `splits` of a design whose rows are worth `share` times as many independent ones.

    `X` is one matrix for all folds or, if tall, a short one for each; `quick_X` may have less precision. `y` is centred
    on each fold's training rows. Its products with X, `Xty`, and the columns' `squares` are sums over those rows, about
    their means.
    """

    def __init__(self, design: Design, splits: Splits, share: float = 1, on_step: Callable[[], object] = bool) -> None:
        rows = np.array([len(train) for train, _ in splits])
        self.free_rows, self.worth, self.on_step = rows - design.has_intercept, share * rows, on_step
        X, constant, y = design.X, design.constant, design.y
        if _condenses(design, splits):
            X, constant, y, splits = design.condensed(splits)
        self.X = X
        self.train, self.test = np.zeros((len(splits), y.shape[-1])), np.zeros((len(splits), y.shape[-1]), bool)
        for fold, (train, test) in enumerate(splits):
            self.train[fold, train], self.test[fold, test] = 1, True

        self._mass = mass = self.training_squares(constant)[:, None]
        self._constant, self._averager = constant, self.train * constant / np.where(mass > 0, mass, 1)
        self._y_mean, self._x_mean = np.vecdot(self._averager, y), product(self._averager, X)
        self.y = self.centre(y)
        self.Xty, self.squares = product(self.train * self.y, X), -mass * self._x_mean**2
        for chunk in row_chunks(X.shape[-1], 64):
            self.squares[:, chunk] += product(self.train, np.square(X[..., chunk]))
        self.quick_X = X.astype(np.float32) if X.ndim == 2 and X.size >= SINGLE_FROM else X

    @cached_property
    def _whole_gram(self) -> Array:
        return self.X.T @ self.X

    def grams(self, some: slice, columns: Index | slice = slice(None)) -> Array:
        """Some folds' Gram matrices on their training rows, about their means. Each may be as large as X."""
        shared = self.X.ndim == 2
        counted = self.train[some] != shared  # From shared rows, it is quicker to take out those that do not train.
        rows = np.flatnonzero(counted.any(axis=0))
        Z = (self.X if shared else self.X[some])[..., rows, :][..., columns] * counted[:, rows, None]
        mean = (np.sqrt(self._mass[some]) * self._x_mean[some, columns])[:, None]
        if not shared:
            return Z.mT @ Z - mean.mT * mean
        unwanted = np.concatenate([Z, mean], axis=1)
        G = unwanted.mT @ unwanted
        return np.subtract(self._whole_gram[columns][:, columns], G, out=G)

    @cached_property
    def least_rss(self) -> float:
        """No fit has a smaller squared error on the first fold's training rows."""
        if self.free_rows[0] < self.X.shape[-1]:
            return 0.0
        return float(self.training_squares(self.y)[0]) - explained(self.grams(slice(1))[0], self.Xty[0])

    def held_out(self, coefs: Array) -> Array:
        """The held-out residuals of each fold's rows of `coefs`: a row for each fit, fold after fold."""
        X = np.broadcast_to(self.X, (*self.y.shape, self.X.shape[-1]))
        fitted = np.hstack([own @ rows[test].T for own, rows, test in zip(coefs, X, self.test, strict=True)])
        fold, constant = self.test.nonzero()[0], np.broadcast_to(self._constant, self.y.shape)[self.test]
        return self.y[self.test] - fitted + np.matvec(coefs, self._x_mean)[fold].T * constant

    @property
    def rounding(self) -> float:
        return ROUNDING * float(np.finfo(self.quick_X.dtype).eps)

    def widen(self) -> bool:
        """Give up single precision, and say whether it was in use."""
        single, self.quick_X = self.quick_X is not self.X, self.X
        return single

    def centre(self, values: Array) -> Array:
        return values - np.vecdot(self._averager, values)[:, None] * self._constant

    def training_squares(self, values: Array) -> Array:
        return np.vecdot(values * self.train, values)

    def offsets(self, coefs: Array) -> Array:
        return self._y_mean - np.vecdot(self._x_mean, coefs)
