"""Ridge fits from the eigenvectors of each fold's Gram matrix: for tall data, where steps would take longer."""

import numpy as np
from sklearn.utils import gen_batches

from modavg.averaging.folds import Folds
from modavg.checks import Array
from modavg.linalg.gram import CACHED_ENTRIES
from modavg.linalg.spectrum import RANK_TOLERANCE


def _some_folds(folds: Folds, some: slice, scale: Array, shares: Array) -> tuple[Array, Array, Array]:
    used = np.flatnonzero(scale.any(axis=0))
    scale, coefs = scale[:, used], np.zeros((len(scale), len(shares), scale.shape[1]))
    values, vectors = np.linalg.eigh(folds.grams(some, used) * scale[:, None] * scale[..., None])
    # Rounding is relative to the columns' norm on all the rows, which is 1.
    real = values > RANK_TOLERANCE * np.vecdot(scale, scale)[:, None]
    values, moments = values * real, np.vecmat(folds.Xty[some, used] * scale, vectors) * real
    penalties = np.outer(np.where(real.any(axis=1), values.sum(axis=1), 1), shares)[..., None]
    inverse = 1 / (values[:, None] + penalties)
    along = moments[:, None] * inverse
    coefs[..., used] = along @ vectors.mT * scale[:, None]
    return coefs, np.matvec(inverse, values), np.vecdot(along, moments[:, None] + penalties * along)


def exact_ridge(folds: Folds, scale: Array, shares: Array) -> tuple[Array, Array, Array]:
    """For each fold, and each penalty's share of the trace: the coefficients, degrees of freedom and training error."""
    scale, parts = scale * np.ones_like(folds.Xty), []
    # Small matrices are decomposed many at a time, to save calls; large ones singly, to save memory.
    for some in gen_batches(len(scale), 1 + CACHED_ENTRIES // scale.shape[1] ** 2):
        parts.append(_some_folds(folds, some, scale[some], shares))
        folds.on_step()
    coefs, sizes, explained = map(np.concatenate, zip(*parts, strict=True))
    return coefs, sizes, np.maximum(folds.training_squares(folds.y)[:, None] - explained, 0)
