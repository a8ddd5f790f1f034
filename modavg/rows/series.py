"""Find out whether the rows follow each other like a series.

In a series, a row is more like the next one than like a row some way on. A file that is sorted by a column only
drifts, so there the two are about as alike.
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


def series_likeness(X: Array, y: Array, rows: Index) -> float:
    """The correlation of X times that of y, from each of `rows` to the next; 0 if they are no series."""
    lag, steps = max(int(FAR_SHARE * len(rows)), LEAST_FAR), np.diff(y[rows])
    if len(rows) < 4 * lag or (steps >= 0).all() or (steps <= 0).all():
        return 0.0
    starts = np.arange(0, len(rows) - lag, 1 + len(rows) // SAMPLED_ROWS)
    triples = rows[starts], rows[starts + 1], rows[starts + lag]
    of_y, _ = _local_correlation(y[:, None], *triples)
    if of_y < LEAST_LIKENESS:
        return 0.0
    of_X, error = _local_correlation(X, *triples)
    return of_X * of_y if of_X > STANDARD_ERRORS * error and of_X * of_y > LEAST_LIKENESS else 0.0
