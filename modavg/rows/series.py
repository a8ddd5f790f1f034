"""Find out whether the rows follow each other like a series.

In a series, a row is more like the next one than like a row some way on. A file that is sorted by a column only
drifts, so there the two are about as alike. One that is sorted by a category jumps, but only between its runs.
"""

import numpy as np

from modavg.checks import Array, Index
from modavg.linalg.gram import row_chunks

# "Some way on" is this share of the rows, half a block of ten folds, but no fewer than this many.
FAR_SHARE, LEAST_FAR = 0.05, 5
# Below this likeness, shuffled folds promise within about a tenth of the true error on autoregressive data.
LEAST_LIKENESS = 0.1
# The correlation of X must be this many standard errors above 0, which chance gives about once in 500 files.
STANDARD_ERRORS = 3
# So many rows measure a correlation to about 0.06.
SAMPLED_ROWS = 500
# A column is a sort key if it changes from one row to the next this many times less often than in shuffled rows.
# That is what runs of three rows give, the shortest that hold a next row and a far one.
STICKY = 3
# A held-out block, with its gaps, can hold all of a category that has up to this share of the rows.
SMALL_CATEGORY = 0.2


def _local_correlation(X: Array, here: Index, following: Index, far: Index) -> tuple[float, float]:
    """Pooled over the columns, whatever their units; and its standard error."""
    near_total, far_total = np.zeros((2, len(here)))
    for chunk in row_chunks(X.shape[1], len(here)):
        start = X[here, chunk].astype(float)
        to_next, to_far = (np.square(X[rows, chunk] - start) for rows in (following, far))
        size = start.var(axis=0) + to_far.mean(axis=0)
        precision = np.divide(1, size, out=np.zeros_like(size), where=to_far.any(axis=0))
        near_total += to_next @ precision
        far_total += to_far @ precision
    gains = (far_total - near_total) / (far_total.mean() or 1)
    return float(gains.mean()), float(gains.std() / np.sqrt(len(gains)))


def _triples(rows: Index, lag: int, run_ends: Index) -> tuple[Index, Index, Index]:
    """Some rows, with the next one and one up to `lag` further on in the same run."""
    starts = np.arange(len(rows) - lag)
    far = np.minimum(starts + lag, run_ends[np.searchsorted(run_ends, starts)])
    starts = starts[far > starts + 1]
    starts = starts[:: 1 + len(starts) // SAMPLED_ROWS]
    return rows[starts], rows[starts + 1], rows[far[starts]]


def _sorted_by_dummies(X: Array, rows: Index) -> bool:
    """Whether most rows lie in a small run with its own column. Blocks would hide that column from their fits."""
    covered = np.zeros(len(rows), dtype=bool)
    for chunk in row_chunks(X.shape[1], len(rows)):
        Z = X[rows, chunk]
        marked = Z[0] != Z
        one_run, length = np.sum(Z[1:] != Z[:-1], axis=0) <= 2, marked.sum(axis=0)
        covered |= marked[:, one_run & (length > 1) & (length <= SMALL_CATEGORY * len(rows))].any(axis=1)
    return bool(covered.mean() > 0.5)


def _only_sorted(X: Array, rows: Index, lag: int) -> bool:
    """Whether X has sort keys, and its other columns are in no order within the keys' runs."""
    shuffle, last = np.random.default_rng(0).permutation(len(rows)), len(rows) - 1
    is_key, ends_a_run = np.zeros(X.shape[1], dtype=bool), np.zeros(last, dtype=bool)
    for chunk in row_chunks(X.shape[1], len(rows)):
        Z = X[rows, chunk]
        changes = Z[1:] != Z[:-1]
        is_key[chunk] = STICKY * changes.sum(axis=0) < np.sum(Z[shuffle] != Z, axis=0)
        ends_a_run |= changes[:, is_key[chunk]].any(axis=1)
    if not is_key.any():
        return False
    # Many slow columns, as a real series may have, cut the runs too short to tell anything.
    run_ends = np.flatnonzero(ends_a_run & (ends_a_run.mean() < 1 / (STICKY + 1)))
    correlation, error = _local_correlation(X[:, ~is_key], *_triples(rows, lag, np.append(run_ends, last)))
    return correlation <= STANDARD_ERRORS * error


def series_likeness(X: Array, y: Array, rows: Index) -> float:
    """The correlation of X times that of y, from each of `rows` to the next; 0 if they are no series."""
    lag, steps = max(int(FAR_SHARE * len(rows)), LEAST_FAR), np.diff(y[rows])
    if len(rows) < 4 * lag or (steps >= 0).all() or (steps <= 0).all():
        return 0.0
    triples = _triples(rows, lag, run_ends=np.array([len(rows) - 1]))
    of_y, _ = _local_correlation(y[:, None], *triples)
    if of_y < LEAST_LIKENESS:
        return 0.0
    of_X, error = _local_correlation(X, *triples)
    alike = of_X > STANDARD_ERRORS * error and of_X * of_y > LEAST_LIKENESS
    if not alike or _sorted_by_dummies(X, rows) or _only_sorted(X, rows, lag):
        return 0.0
    return of_X * of_y
