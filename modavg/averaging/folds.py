"""The training part of one fold, behind the few operations that the automatic candidates need.

No fold copies the data. Tall data is reached through its Gram matrix, and wide data through its kernel.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modavg.checks import Array, Index
from modavg.linalg.gram import SharedGram, block, kernel, row_chunks

# Ridge penalties, relative to the mean eigenvalue so that they mean the same in every fold.
PENALTIES = np.logspace(-8, 2, 21)


class Family(NamedTuple):
    """Some fits on one fold. ``combine(w)`` is the weighted sum of their coefficients.

    `values` has a column for each fit: its coefficients or, where those would be too many, its `predicted`
    values for the held-out rows. `best` is the one that the training rows favour.
    """

    sizes: Array
    combine: Callable[[Array], Array]
    values: Array
    predicted: bool = False
    best: int = 0


def _eigen(G: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(G)
    first = np.searchsorted(values, 1e-13 * values.max(initial=1e-3))
    return values[first:], vectors[:, first:]


class Fold:
    """Statistics of ``table = [X | constant | y]`` on the `train` rows, centred on those rows."""

    moment: Array
    total: float

    def __init__(self, table: Array, train: Index, test: Index, sums: Array) -> None:
        self.table, self.train, self.test, self.p = table, train, test, table.shape[1] - 2
        self.mass = sums[-2]
        self.mean = sums / (self.mass or 1)
        self.free_rows = len(train) - (self.mass > 0)

    def _path(self, values: Array, z: Array) -> tuple[Array, Array, int]:
        """For each penalty: 1 / (eigenvalue + penalty) and the degrees of freedom; then which looks best."""
        inverse = 1 / (values + PENALTIES[:, None] * values.sum() / max(len(values), 1))
        kept = values * inverse
        dof, rss = kept.sum(axis=1), (1 - kept) ** 2 @ z**2 + max(self.total - z @ z, 0)
        # Counting each degree of freedom as 1.2 stops generalised cross-validation from choosing to interpolate.
        return inverse, dof, int((rss / np.maximum(self.free_rows - 1.2 * dof, 1e-9) ** 2).argmin())

    def ridge_path(self, scale: Array) -> Family:
        """Ridge fits on the columns times `scale`."""
        raise NotImplementedError

    def products(self, columns: Index) -> tuple[Array, Callable[[int], Array]]:
        """The diagonal of these columns' Gram matrix, and a function that gives one of its rows."""
        raise NotImplementedError

    def errors(self, families: list[Family]) -> Array:
        """``E'E`` for the held-out residuals E of all the fits."""
        result = np.zeros((sum(len(family.sizes) for family in families),) * 2)
        for chunk in row_chunks(len(self.test), self.p):
            rows = block(self.table, self.test[chunk], None)
            rows -= np.outer(rows[:, -2], self.mean)
            E = np.hstack([f.values[chunk] if f.predicted else rows[:, :-2] @ f.values for f in families])
            E -= rows[:, -1:]
            result += E.T @ E
        return result


class TallFold(Fold):
    def __init__(self, grams: SharedGram, train: Index, test: Index) -> None:
        G, _ = grams(train, None)
        super().__init__(grams.A, train, test, G[-2].copy())
        G -= self.mass * np.outer(self.mean, self.mean)
        self.G, self.moment, self.total = G[:-2, :-2], G[-1, :-2], G[-1, -1]

    def ridge_path(self, scale: Array) -> Family:
        active = np.flatnonzero(scale)
        values, vectors = _eigen(block(self.G, active, active) * np.outer(scale[active], scale[active]))
        projected = (self.moment * scale)[active] @ vectors
        inverse, dof, best = self._path(values, projected / np.sqrt(values))
        coefs = np.zeros((self.p, len(PENALTIES)))
        coefs[active] = scale[active, None] * (vectors @ (inverse * projected).T)
        return Family(dof, coefs.dot, coefs, best=best)

    def products(self, columns: Index) -> tuple[Array, Callable[[int], Array]]:
        return self.G.diagonal()[columns], lambda j: self.G[columns[j], columns]


class WideFold(Fold):
    """`known` is a scale and its kernel, which every fold shares."""

    def __init__(self, table: Array, known: tuple[Array, Array], train: Index, test: Index) -> None:
        constant, y = (table[:, -2:] * np.bincount(train, minlength=len(table))[:, None]).T
        sums, products = np.array([constant, y]) @ table
        super().__init__(table, train, test, sums)
        products -= self.mean[-1] * sums
        self.known, self.moment, self.total = known, products[:-2], products[-1]

    def ridge_path(self, scale: Array) -> Family:
        table, train, constant = self.table, self.train, self.table[:, -2]
        K = (self.known[1] if scale is self.known[0] else kernel(table, scale))[:, train]
        averager = constant[train] / (self.mass or 1)
        K -= np.outer(K @ averager, constant[train])
        K -= np.outer(constant, averager @ K[train])
        values, vectors = _eigen(K[train])
        z = (table[train, -1] - self.mean[-1] * constant[train]) @ vectors
        inverse, dof, best = self._path(values, z)
        duals = vectors @ (inverse * z).T

        def combine(weights: Array) -> Array:
            dual = duals @ weights
            dual = np.bincount(train, dual - averager * (constant[train] @ dual), len(table))
            return scale**2 * (dual @ table[:, :-2])

        return Family(dof, combine, K[self.test] @ duals, True, best)

    def products(self, columns: Index) -> tuple[Array, Callable[[int], Array]]:
        Z = block(self.table, self.train, columns) - np.outer(self.table[self.train, -2], self.mean[columns])
        return np.einsum("ij,ij->j", Z, Z), lambda j: Z[:, j] @ Z
