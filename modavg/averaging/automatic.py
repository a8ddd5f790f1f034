"""``candidates="auto"``: fits of four kinds, made afresh in every fold and weighed on the held-out rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtrs

from modavg import limits
from modavg.averaging.error import corrected_error
from modavg.averaging.folds import Family, Fold, TallFold, WideFold
from modavg.checks import Array, Index
from modavg.linalg.design import Design, Moments, NormalEquations
from modavg.linalg.gram import kernel, row_chunks
from modavg.rows.splits import Splits
from modavg.weights import optimal_weights

KINDS = ["ridge", "screened ridge", "reweighted ridge", "forward"]
FORWARD_SIZES = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 30])
# On very wide data, how many of the most promising columns a selective fit looks at.
RIDGE_SHORTLIST, FORWARD_SHORTLIST = 5000, 1000


class Member(NamedTuple):
    """An automatic candidate. `size` is its degrees of freedom without the intercept, averaged over the folds."""

    kind: str
    size: float


class Stack(NamedTuple):
    members: list[Member]
    errors: Array
    weights: Array
    coef: Array
    offset: float
    prediction_error: float


class _Columns(NamedTuple):
    """What is known of the columns without looking at y. None of it depends on their units or order."""

    scale: Array  # Each column's factor in ridge fits.
    priority: Array  # Just above 1, to break ties.
    original: Index  # The column that stands in for it and its copies.
    share: Array  # Its coefficient over that column's.


def _standardise(design: Design) -> _Columns:
    """Give the columns of `design` the norm 1, in place, and zero all but one of each set of copies."""
    X, (n, p), to_unit = design.X, design.X.shape, design.unit_scale
    X *= to_unit
    # Two projections tell columns apart by their values alone.
    prints = np.random.default_rng(0).standard_normal((2, n)) @ X
    sign = np.sign(prints[0])
    _, first, group, copies = np.unique(
        np.round(sign * (prints[0] + 1j * prints[1]), 9), return_index=True, return_inverse=True, return_counts=True
    )
    live = (first[group] == np.arange(p)) & (to_unit > 0)
    X[:, ~live] = 0
    low, high, kurtosis = np.zeros((3, p))
    for chunk in row_chunks(n, 1 + p // 512):
        rows = X[chunk] / np.sqrt(design.weight[chunk, None])
        low, high = np.minimum(low, rows.min(axis=0)), np.maximum(high, rows.max(axis=0))
        kurtosis += design.weight[chunk] @ np.square(np.square(rows, out=rows), out=rows)
    # A new row can lie hundreds of deviations out in a spiky column, so such columns are penalised more.
    scale = np.zeros(p)
    if live.any():
        scale[live] = np.minimum(1, 2 * np.median(kurtosis[live]) / kurtosis[live]) / (high - low)[live]
    share = to_unit * sign * sign[first[group]] / copies[group]
    return _Columns(scale / (scale.max() or 1), 1 + 1e-7 * np.abs(prints[0]), first[group], share)


def _focus(scale: Array, evidence: Array) -> Array:
    """Rescale the columns by their squared evidence, and drop those with next to none."""
    variance = (scale * (evidence / (np.abs(evidence).max() or 1)) ** 2) ** 2
    cut = np.partition(variance, -RIDGE_SHORTLIST)[-RIDGE_SHORTLIST] if len(scale) > RIDGE_SHORTLIST else 0
    return np.sqrt(np.maximum(variance - max(cut, 1e-6 * variance.max()), 0) / (variance.max() or 1))


def _forward(fold: Fold, priority: Array, pilot: Array) -> Family:
    """Least squares on columns added one by one, each the one that lowers the residual most."""
    columns = np.arange(fold.p)
    if fold.p > 2 * FORWARD_SHORTLIST:
        ranked = [np.argpartition(-np.abs(score) * priority, FORWARD_SHORTLIST) for score in (fold.moments.Xty, pilot)]
        columns = np.unique(np.array(ranked)[:, :FORWARD_SHORTLIST])
    (left, gram_row), moment, priority = fold.products(columns), fold.moments.Xty[columns], priority[columns]
    steps = min(FORWARD_SIZES[-1], len(columns), int(fold.worth) // 2)
    R, effects, chosen = np.zeros((steps, len(columns))), np.zeros(steps), []
    for k in range(steps):  # A pivoted Cholesky factorisation, which needs only the chosen rows of the Gram matrix.
        gain = moment * moment * priority / np.maximum(left, 1e-9) * (left > 1e-9)
        if gain[j := int(gain.argmax())] <= 1e-14 * abs(fold.moments.yty):
            break
        R[k], effects[k] = (gram_row(j) - R[:k, j] @ R[:k]) / left[j] ** 0.5, moment[j] / left[j] ** 0.5
        moment, left = moment - effects[k] * R[k], left - R[k] * R[k]
        chosen.append(j)
    coefs, k = np.zeros((fold.p, len(FORWARD_SIZES))), len(chosen)
    if k:
        coefs[columns[chosen]] = dtrtrs(R[:k, chosen], effects[:k, None] * (np.arange(k)[:, None] < FORWARD_SIZES))[0]
    return Family(np.minimum(FORWARD_SIZES, k), coefs.dot, coefs)


def _families(fold: Fold, columns: _Columns) -> list[Family]:
    """One family for each of `KINDS`."""
    ridge = fold.ridge_path(columns.scale)
    pilot = ridge.combine(np.eye(len(ridge.sizes))[ridge.best])
    screened = fold.ridge_path(_focus(columns.scale, fold.moments.Xty))
    reweighted = fold.ridge_path(_focus(columns.scale, pilot / np.where(columns.scale > 0, columns.scale, 1)))
    return [ridge, screened, reweighted, _forward(fold, columns.priority, pilot)]


def _weigh(H: Array, rows: float) -> Array:
    """Simplex weights, spread over candidates whose errors differ by less than a few rows' worth."""
    return optimal_weights(H + 3 * H.diagonal().min() / rows * np.eye(len(H)), "simplex")


def _expected_error(H: Array, weights: Array, rows: float) -> float:
    error, of_mean = corrected_error(H, weights, optimal_weights(H, "simplex"), rows), H.diagonal()[-len(FORWARD_SIZES)]
    if not 0 < error < of_mean:
        return error
    # Chance alone gives rows * log(gain) of up to about 10, so only what is clearly above that is promised.
    evidence = rows * np.log(of_mean / error)
    return float(of_mean * np.exp(-max(evidence - 100 / evidence, 0) / rows))


def fit_stack(design: Design, splits: Splits, share: float, shuffled: bool, n_jobs: int | None) -> Stack:
    """Fit, weigh and average the automatic candidates. This overwrites `design.X`.

    The rows are worth `share` times as many independent ones. `shuffled` says that the splits are random folds.
    """
    columns, (n, p) = _standardise(design), design.X.shape
    if p > n:
        make: Callable[[Index, Index], Fold] = partial(
            WideFold, design, columns.scale, kernel(design.X, columns.scale), share=share
        )
    else:
        make = partial(TallFold, NormalEquations(design, [(len(train), p) for train, _ in splits]), share=share)

    def fit_fold(split: tuple[Index, Index]) -> tuple[list[Family], Array, Moments]:
        families = _families(fold := make(*split), columns)
        return families, fold.errors(families), fold.moments

    fitted, errors, centres = zip(*limits.map_in_threads(fit_fold, splits, n_jobs, n * p * min(n, p)), strict=True)
    H, rows = np.sum(errors, axis=0), np.concatenate([test for _, test in splits])
    count, mass = len(np.unique(rows)) * design.effective_rows * share / n, design.weight[rows].sum()
    weights = _weigh(H, count)
    parts = np.split(weights, np.cumsum([len(family.sizes) for family in fitted[0]])[:-1])
    # The mean of random folds' models also averages over which columns were selected. Other splits can hide a whole
    # period or kind of row from most folds, so they only choose the weights of a fit to all the rows.
    if not shuffled:
        whole = make(np.arange(n), np.arange(0))
        fitted, centres = (_families(whole, columns),), (whole.moments,)
    coefs = [sum((f.combine(w) for f, w in zip(fold, parts, strict=True) if w.any()), np.zeros(p)) for fold in fitted]
    offset = np.mean([centre.y_mean - centre.x_mean @ coef for centre, coef in zip(centres, coefs, strict=True)])
    sizes = [np.mean([family.sizes for family in families], axis=0) for families in zip(*fitted, strict=True)]
    members = [Member(kind, float(size)) for kind, path in zip(KINDS, sizes, strict=True) for size in path]
    coef = np.mean(coefs, axis=0)[columns.original] * columns.share
    return Stack(members, H.diagonal() / mass, weights, coef, float(offset), _expected_error(H / mass, weights, count))
