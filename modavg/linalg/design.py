"""The training data, centred and weighted. Only this module knows how its columns are laid out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from modavg.checks import EPS, Array, Index
from modavg.linalg.gram import SharedGram, block, square_root

# The table is [X | constant | y], so that one Gram matrix holds both sides of the normal equations.
_X, _CONSTANT, _Y = slice(-2), -2, -1


def effective_count(weight: Array) -> float:
    """How many equal weights would give means as precise, by Kish's formula."""
    return float(weight.sum() ** 2 / (weight @ weight))


class Centring:
    """Weighted centring on some rows, given the intercept's column there. Without an intercept it does nothing."""

    def __init__(self, constant: Array) -> None:
        self.constant = constant
        self.mass = float(constant @ constant)
        self.averager = constant / (self.mass or 1)

    @property
    def leverage(self) -> Array:
        """How much each row pulls the intercept."""
        return self.constant * self.averager

    def mean(self, values: Array) -> Array:
        return self.averager @ values

    def __call__(self, values: Array) -> Array:
        return values - np.multiply.outer(self.constant, self.mean(values))


@dataclass(frozen=True)
class Design:
    """X and y less their means, with each row multiplied by the root of its weight.

    `constant` is the intercept's column: those roots, or zeros without an intercept. An *offset* is an intercept on
    this centred data.
    """

    _table: Array
    x_mean: Array
    y_mean: float
    x_norm: Array
    weight: Array
    has_intercept: bool

    @cached_property
    def X(self) -> Array:
        return self._table[:, _X]

    @cached_property
    def constant(self) -> Array:
        return self._table[:, _CONSTANT].copy()

    @cached_property
    def y(self) -> Array:
        return self._table[:, _Y].copy()

    @property
    def free_rows(self) -> int:
        """Centring uses up one row."""
        return len(self.y) - self.has_intercept

    @property
    def effective_rows(self) -> float:
        return effective_count(self.weight)

    @cached_property
    def unit_scale(self) -> Array:
        """What gives each column the norm 1, or 0 if it is constant."""
        return np.divide(1, self.x_norm, out=np.zeros_like(self.x_norm), where=self.x_norm > 0)

    def intercept(self, coef: Array, offset: float | Array) -> float:
        """The intercept, on the user's data, of a fit to this."""
        return float(self.y_mean + offset - self.x_mean @ coef)

    def pooled(self, samples: Index) -> Design:
        """One row for each label of `samples`: the mean of its rows, with their mean weight, centred afresh."""
        if samples.max() + 1 == len(self.y):
            return self
        mass = np.bincount(samples, self.weight)
        means = csr_array((np.sqrt(self.weight) / mass[samples], (samples, np.arange(len(samples))))) @ self._table
        return prepare(means[:, _X], means[:, _Y], self.has_intercept, mass / np.bincount(samples))

    def condensed(self, splits: Sequence[tuple[Index, Index]]) -> tuple[Array, Array, Array, list[tuple[Index, Index]]]:
        """For each split, a few rows with the Gram matrices of its two parts: X, `constant`, y, and the new splits.

        A held-out part that is short enough stays as it is.
        """
        width = self._table.shape[1]
        grams = SharedGram(self._table, [(len(train), width) for train, _ in splits])
        held_out = min(max(len(test) for _, test in splits), width)
        tables = np.zeros((len(splits), width + held_out, width))
        for table, (train, test) in zip(tables, splits, strict=True):
            G, size = grams(train, None)
            table[:width] = square_root(G, size)
            if len(test) <= width:
                table[width : width + len(test)] = self._table[test]
            elif grams.whole is not None and len(train) + len(test) == len(self.y):
                table[width:] = square_root(grams.whole - G, grams.whole.diagonal())
            else:
                table[width:] = square_root(*grams(test, None))
        new_splits = [(np.arange(width), width + np.arange(min(len(test), width))) for _, test in splits]
        return tables[..., _X], tables[..., _CONSTANT].copy(), tables[..., _Y], new_splits

    def block(self, rows: Index | None, columns: Index | None) -> Array:
        """Part of X. None takes all."""
        part = block(self._table, rows, columns)
        return part[:, _X] if columns is None else part

    def bordered(self, rows: Index | slice, columns: Index) -> Array:
        """Part of X, with the intercept's column before it and y after it."""
        if isinstance(rows, slice):
            return block(self._table[rows], None, self._bordered_positions(columns))
        return block(self._table, rows, self._bordered_positions(columns))

    def _bordered_positions(self, columns: Index) -> Index:
        width = self._table.shape[1]
        return np.concatenate([[width + _CONSTANT], columns, [width + _Y]])

    def residuals(self, coefs: Array, offsets: Array, rows: Index | slice = slice(None)) -> Array:
        """One column for each row of `coefs`."""
        combinations = np.ones((len(coefs), self._table.shape[1]))
        combinations[:, _X] = -coefs
        combinations[:, _CONSTANT] = -offsets
        return (combinations @ self._table[rows].T).T

    def centring(self, rows: Index | None) -> Centring:
        return Centring(self.constant if rows is None else self.constant[rows])


class NormalEquations:
    """Gram matrices of parts of a design. `shapes` are the parts to come, which decide whether sharing pays."""

    def __init__(self, design: Design, shapes: Sequence[tuple[int, int]] = ()) -> None:
        self.design = design
        self._grams = SharedGram(design._table, [(rows, columns + 2) for rows, columns in shapes])

    def bordered(self, rows: Index | None, columns: Index) -> tuple[Array, Array]:
        """The Gram matrix of `Design.bordered`, and the diagonal that its rounding errors are relative to."""
        return self._grams(rows, self.design._bordered_positions(columns))


def prepare(X: Array, y: Array, intercept: bool = False, weight: Array | None = None) -> Design:
    """Centre and weigh checked data, in one copy. Rows of weight 0 are dropped."""
    if weight is not None and not weight.all():
        X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
    n, p = X.shape
    share = np.ones(n) if weight is None else weight / weight.mean()
    # Subsets are gathered along the long side, so that side's slices should be contiguous.
    table = np.empty((n, p + 2), order="F" if p > n else "C")
    table[:, _X] = X
    table[:, _CONSTANT] = intercept
    table[:, _Y] = y
    means = np.zeros(p + 2)
    if intercept:
        means[_X] = share @ X / n
        means[_Y] = share @ y / n
        table -= means
    if weight is not None:
        table *= np.sqrt(share)[:, None]
    norm = np.sqrt(np.einsum("ij,ij->j", table, table))
    # Centring leaves rounding error of a constant column, which a fit would take for signal.
    flat = norm <= (8 + np.sqrt(n)) * EPS * np.sqrt(n) * np.abs(means)
    table[:, flat] = 0
    norm[flat] = 0
    return Design(table, means[_X], float(means[_Y]), norm[_X], share, intercept)


def is_centred(X: Array, y: Array) -> bool:
    """Whether the mean of y and of every column is 0, to the precision of float32."""
    sums = np.append(X.sum(axis=0), y.sum())
    squares = np.append(np.einsum("ij,ij->j", X, X), y @ y)
    return len(y) > 1 and bool((sums**2 <= 1e-8 * squares).all())
