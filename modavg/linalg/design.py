"""Training data in the form that every solver reads: centred, weighted and copied once."""

from dataclasses import dataclass

import numpy as np

from modavg.checks import Array

EPS = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Data:
    """`table` is ``[X | constant | y]``, so one Gram matrix holds both sides of the normal equations.

    Each row is multiplied by the root of its weight. `constant` is the intercept's column: those
    roots, or zeros without an intercept.
    """

    table: Array
    x_mean: Array
    y_mean: float
    x_norm: Array
    weight: Array
    intercept: bool

    @property
    def X(self) -> Array:
        return self.table[:, :-2]

    @property
    def constant(self) -> Array:
        return self.table[:, -2]

    @property
    def y(self) -> Array:
        return self.table[:, -1]

    @property
    def effective_rows(self) -> float:
        """How many equally weighted rows would give means as precise."""
        return float(self.weight.sum() ** 2 / (self.weight @ self.weight))

    @property
    def free_rows(self) -> int:
        """Centring uses up one row."""
        return len(self.table) - self.intercept


def prepare(X: Array, y: Array, intercept: bool = False, weight: Array | None = None) -> Data:
    """Centre and weigh checked data. Rows of weight 0 are dropped."""
    if weight is not None and not weight.all():
        X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
    n, p = X.shape
    share = np.ones(n) if weight is None else weight / weight.mean()
    x_mean, y_mean = (share @ X / n, float(share @ y / n)) if intercept else (np.zeros(p), 0.0)
    # Subsets are gathered along the long side, so that side's slices should be contiguous.
    table = np.empty((n, p + 2), order="F" if p > n else "C")
    table[:, :p], table[:, p], table[:, p + 1] = X, intercept, y
    means = np.append(x_mean, [0, y_mean])
    if intercept:
        table -= means
    if weight is not None:
        table *= np.sqrt(share)[:, None]
    norm = np.sqrt(np.einsum("ij,ij->j", table, table))
    # Centring leaves rounding error of a constant column, which a fit would take for signal.
    flat = norm <= (8 + np.sqrt(n)) * EPS * np.sqrt(n) * np.abs(means)
    table[:, flat], norm[flat] = 0, 0
    return Data(table, x_mean, y_mean, norm[:p], share, intercept)


def as_given(X: Array, y: Array) -> Data:
    """Take data as it is, but notice if the caller centred it, which costs a degree of freedom."""
    n = len(y)
    sums, squares = np.append(X.sum(axis=0), y.sum()), np.append(np.einsum("ij,ij->j", X, X), y @ y)
    return prepare(X, y, intercept=n > 1 and bool((sums**2 <= 1e-8 * squares).all()))
