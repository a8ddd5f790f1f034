"""Choose an ensemble's subset sizes from one spectrum, without fitting any ensemble.

A member with random rows and columns is on average a ridge fit on all the data, so D and N of equation 21
follow from the ridge path. The argument is heuristic; the book's chapter on tuning has the formulas.
"""

import numpy as np

from modavg.checks import Array
from modavg.linalg.design import Data
from modavg.linalg.spectrum import Spectrum, column_scales, decompose
from modavg.signal.likelihood import plausible_models
from modavg.theory.ensemble import average_of


def member_errors(spectrum: Spectrum, columns: Array, rows: Array, penalty: Array) -> tuple[Array, Array]:
    """The prediction errors D and N, noise included, of members of each size and total penalty."""
    probability, noises, kept = plausible_models(spectrum)
    # What fresh noise would give for z squared. The observed values make the minimum too erratic.
    noise = probability @ noises
    squares = probability @ (kept**2 * spectrum.z**2 + kept * noises[:, None]) + noise
    values, rank, spare = spectrum.values, len(spectrum.values), spectrum.spare
    grid = np.linspace(np.log(1e-7 * values[0]), np.log(1e3 * values.sum() + 1e3 * penalty.max()), 400)
    lost = 1 / (1 + values / np.exp(grid)[:, None])
    paths = np.log(
        [lost.sum(1), (lost - lost**2).sum(1), lost @ squares + spare * noise, lost**2 @ squares + spare * noise]
    )

    def thinning(log_mu: Array) -> tuple[Array, Array, Array, Array]:
        unused = np.exp(np.interp(log_mu, grid, paths[0]))
        free_columns, free_rows = spectrum.columns - rank + unused, spare + unused
        a, b = (columns - rank + unused) / free_columns, (rows - rank + unused) / free_rows
        return np.maximum(a, 0), np.maximum(b, 0), free_columns, free_rows

    low, high = np.full(len(rows), grid[0]), np.full(len(rows), grid[-1])
    for _ in range(24):  # Bisection for the equivalent ridge mu, at every size at once: penalty = mu a b.
        middle = (low + high) / 2
        a, b, *_ = thinning(middle)
        low, high = np.where(np.exp(middle) * a * b > penalty, [low, middle], [middle, high])
    a, b, free_columns, free_rows = thinning(high)
    slope, fit, rss = (np.exp(np.interp(high, grid, path)) for path in paths[1:])
    da, db = (1 - a) * slope / free_columns, (1 - b) * slope / free_rows
    alone = rows * (a * rss + da * fit) / (free_rows**2 * np.maximum(a * b + da * b + a * db, 1e-100))
    between = spectrum.rows * rss / free_rows**2
    return np.maximum(alone, between), between


def _options(total: int, other: int, fraction: float | None) -> Array:
    """The counts to try, which matter most below the smaller side of X."""
    if fraction is not None:
        return np.array([max(1, round(fraction * total))], dtype=float)
    return np.unique(np.round([*np.linspace(1, min(total, other), 60), *np.geomspace(1, total, 40)]))


def tune_fractions(data: Data, m: int, alpha: float | None, eta: float | None, ridge: float) -> tuple[float, float]:
    """Fill in whichever of the two fractions is None."""
    n, p = data.X.shape
    spectrum = decompose(data)
    if not spectrum.z.any():
        return alpha or 1.0, eta or 1.0
    columns, rows = np.meshgrid(_options(p, n, alpha), _options(n, p, eta))
    # As in Theorem 2.6, the best pair has all the rows or all the columns.
    edge = (columns == columns.max()) | (rows == rows.max())
    columns, rows = columns[edge], rows[edge]

    def errors(of: Spectrum) -> Array:
        free = np.maximum(rows - data.intercept, 0.01) * of.rows / data.free_rows
        return average_of(m, *member_errors(of, columns * of.columns / p, free, ridge * rows))

    predicted = errors(spectrum)
    if ridge == 0 and np.log(data.x_norm[data.x_norm > 0]).std() > 0.2:
        # A tall least-squares fit is blind to the columns' units, so uneven ones must not enter its prediction.
        predicted = np.where(columns < rows, errors(decompose(data, column_scales(data))), predicted)
    best = predicted.argmin()
    return alpha or float(columns[best] / p), eta or float(rows[best] / n)
