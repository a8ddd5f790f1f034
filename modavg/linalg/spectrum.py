"""The data in the basis of its singular vectors, where every ridge fit and the likelihood are diagonal."""

from typing import NamedTuple

import numpy as np

from modavg import limits
from modavg.checks import Array
from modavg.linalg.design import EPS, Data
from modavg.linalg.gram import kernel


class Spectrum(NamedTuple):
    """The r positive eigenvalues of the smaller Gram matrix, its eigenvectors, and y along each direction.

    `spare` more directions are out of X's reach, and hold the squared length `rss` of y. `columns`
    counts those that are not constant.
    """

    values: Array
    vectors: Array
    z: Array
    rss: float
    spare: int
    columns: int

    @property
    def rows(self) -> int:
        return len(self.values) + self.spare

    @property
    def total(self) -> float:
        return float(self.z @ self.z + self.rss)


def column_scales(data: Data) -> Array:
    """What gives each column the norm 1, or 0 if it is constant."""
    return np.divide(1, data.x_norm, out=np.zeros_like(data.x_norm), where=data.x_norm > 0)


def decompose(data: Data, scale: Array | None = None) -> Spectrum:
    """The spectrum of X, with its columns multiplied by `scale` if given."""
    (n, p), y = data.X.shape, data.y
    limits.check_gram_size(n, p)
    if p > n:
        G = data.X @ data.X.T if scale is None else kernel(data.X, scale)
    else:
        scale = np.ones(p) if scale is None else scale
        whole = data.table.T @ data.table
        G, moment = whole[:p, :p] * np.outer(scale, scale), whole[-1, :p] * scale
    values, vectors = np.linalg.eigh(G)
    rank = min(data.free_rows, int((values > 10 * len(G) * EPS * values[-1]).sum()))
    values, vectors = values[len(G) - rank :], vectors[:, len(G) - rank :]
    z = y @ vectors if p > n else moment @ vectors / np.sqrt(values)
    rss = float(y @ y - z @ z)
    rss = rss if rss > 1e-13 * (y @ y) and rank < data.free_rows else 0.0
    spare = data.free_rows - rank
    if spare and not rss:  # An exact fit may only mean that rows repeat, not that y has no noise.
        distinct = len(np.unique(np.einsum("ij,j->i", data.table, np.cos(np.arange(p + 2)))))
        spare = 0 if p > n or distinct <= rank + 1 else spare
    return Spectrum(values, vectors, z, rss, spare, int((data.x_norm > 0).sum()))


def compress(data: Data, spectrum: Spectrum, scale: Array) -> Array:
    """The r x p design that, with `spectrum.z`, says all that the scaled data says about beta."""
    if data.X.shape[1] > len(data.y):
        rotated = (data.X.T @ np.ascontiguousarray(spectrum.vectors)).T
        return np.multiply(rotated, scale, out=rotated)
    return (spectrum.vectors * np.sqrt(spectrum.values)).T


def covariance_shrinkage(spectrum: Spectrum) -> float:
    """The d in ``(1 - d) R + d I`` that best predicts a left-out row, where R is the sample covariance, scaled.

    Near 1, the columns look uncorrelated.
    """
    if not len(spectrum.values):
        return 1.0
    p, mu = spectrum.columns, np.geomspace(1e-10, 1e4, 71)
    values = spectrum.values * p / spectrum.values.sum()
    shifted = values + mu[:, None]
    leverage = np.minimum((values / shifted).sum(axis=1) / spectrum.rows, 1 - 1e-15)
    log_det = np.log(shifted).sum(axis=1) + (p - len(spectrum.values)) * np.log(mu) + np.log1p(-leverage)
    best = mu[(p * np.log(leverage / (1 - leverage)) + log_det).argmin()]
    return float(best / (1 + best))
