"""The training part of one fold, behind the few operations that the automatic candidates need.

No fold copies the data. Tall data is reached through its Gram matrix, and wide data through its kernel.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modavg.checks import Array, Index
from modavg.linalg.design import Design, Moments, NormalEquations
from modavg.linalg.gram import block, kernel, row_chunks
from modavg.linalg.spectrum import eigenpairs

# Ridge penalties, relative to the mean eigenvalue so that they mean the same in every fold.
PENALTIES = np.logspace(-8, 2, 21)
# On all the rows the largest scaled column has the norm 1, which sets the rounding error of a fold's matrices.
COLUMN_SIZE = 1.0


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


class Fold:
    """Statistics of the `train` rows, centred on those rows. They are `worth` so many independent rows."""

    def __init__(self, design: Design, train: Index, test: Index, moments: Moments, share: float) -> None:
        self.design, self.train, self.test, self.moments = design, train, test, moments
        self.p = design.X.shape[1]
        self.worth = share * len(train)

    def _path(self, values: Array, z: Array) -> tuple[Array, Array, int]:
        """For each penalty: 1 / (eigenvalue + penalty) and the degrees of freedom; then which looks best."""
        inverse = 1 / (values + PENALTIES[:, None] * values.sum() / max(len(values), 1))
        kept = values * inverse
        dof = kept.sum(axis=1)
        rss = (1 - kept) ** 2 @ z**2 + max(self.moments.yty - z @ z, 0)
        # Counting each degree of freedom as 1.2 stops generalised cross-validation from choosing to interpolate.
        spare = self.worth - self.design.has_intercept - 1.2 * dof
        return inverse, dof, int((rss / np.maximum(spare, 1e-9) ** 2).argmin())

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
            X, y = self.design.about(self.moments, self.test[chunk])
            E = np.hstack([f.values[chunk] if f.predicted else X @ f.values for f in families])
            E -= y[:, None]
            result += E.T @ E
        return result


class TallFold(Fold):
    def __init__(self, equations: NormalEquations, train: Index, test: Index, share: float = 1) -> None:
        self.G, moments = equations.centred(train)
        super().__init__(equations.design, train, test, moments, share)

    def ridge_path(self, scale: Array) -> Family:
        active = np.flatnonzero(scale)
        scaled = block(self.G, active, active) * np.outer(scale[active], scale[active])
        values, vectors = eigenpairs(scaled, COLUMN_SIZE)
        projected = (self.moments.Xty * scale)[active] @ vectors
        inverse, dof, best = self._path(values, projected / np.sqrt(values))
        coefs = np.zeros((self.p, len(PENALTIES)))
        coefs[active] = scale[active, None] * (vectors @ (inverse * projected).T)
        return Family(dof, coefs.dot, coefs, best=best)

    def products(self, columns: Index) -> tuple[Array, Callable[[int], Array]]:
        return self.G.diagonal()[columns], lambda j: self.G[columns[j], columns]


class WideFold(Fold):
    """`shared_kernel` is that of the columns times `shared_scale`, which every fold needs."""

    def __init__(
        self, design: Design, shared_scale: Array, shared_kernel: Array, train: Index, test: Index, share: float = 1
    ) -> None:
        super().__init__(design, train, test, design.moments(train), share)
        self.shared_scale, self.shared_kernel = shared_scale, shared_kernel

    def ridge_path(self, scale: Array) -> Family:
        design, train, centring = self.design, self.train, self.design.centring(self.train)
        K = design.kernel_about(self.shared_kernel if scale is self.shared_scale else kernel(design.X, scale), train)
        values, vectors = eigenpairs(K[train], COLUMN_SIZE)
        z = centring(design.y[train]) @ vectors
        inverse, dof, best = self._path(values, z)
        duals = vectors @ (inverse * z).T

        def combine(weights: Array) -> Array:
            dual = np.bincount(train, centring(duals @ weights), len(design.y))
            return scale**2 * (dual @ design.X)

        return Family(dof, combine, K[self.test] @ duals, True, best)

    def products(self, columns: Index) -> tuple[Array, Callable[[int], Array]]:
        Z, _ = self.design.about(self.moments, self.train, columns)
        return np.einsum("ij,ij->j", Z, Z), lambda j: Z[:, j] @ Z
