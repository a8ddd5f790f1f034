"""Prediction intervals: a quantile of the held-out residuals, stretched for rows that lie outside the training data."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from modavg import checks
from modavg.checks import Array, Index
from modavg.linalg.design import Design, effective_count
from modavg.linalg.gram import CACHED_ENTRIES
from modavg.rows.structure import Rows

# Residuals flatter the weights that were chosen on them, but they come from fits on fewer rows, which offsets about
# half of that. With 0, intervals on few rows cover too little, and with 1 too much; see benchmarks/intervals.py.
OPTIMISM_POWER = 0.5
# This share of the training rows counts as inside. The farthest would let one wild row excuse every other.
INSIDE = 0.95
# That quantile is taken from about this many rows at most, to spare a pass over a tall X.
REFERENCE_ROWS = 400
# So many of the largest residuals are stored, and so many of the others: finer steps change no width that one can see.
STORED = 1000


class HeldOut(NamedTuple):
    """Held-out `residuals` in the units of y, and the row of the design behind each."""

    rows: Index
    residuals: Array


def unweighted(design: Design, rows: Index | slice, residuals: Array) -> HeldOut:
    """From the `residuals` of a fit to the design, which carry the roots of row weights that average 1 over `rows`."""
    weight = design.weight[rows]
    return HeldOut(np.arange(len(design.y))[rows], residuals / np.sqrt(weight / weight.mean()))


class Extent(NamedTuple):
    """Two distances from the `centre`: over the columns in units of their spread, and along the prediction."""

    centre: Array
    column_factors: Array
    coef: Array

    def distances(self, X: Array) -> Array:
        found = np.empty((len(X), 2))
        for rows in gen_batches(len(X), 1 + CACHED_ENTRIES // X.shape[1]):
            offsets = X[rows] - self.centre
            found[rows, 1] = np.abs(offsets @ self.coef)
            offsets *= self.column_factors
            found[rows, 0] = np.sqrt(np.vecdot(offsets, offsets))
        return found


def _extent(design: Design, coef: Array) -> Extent:
    """Half of the distance is shared evenly. Half goes by effect, or a wild cell that matters could hide among many."""
    effects = np.square(coef * design.x_norm)
    shares = 1 / len(coef) + effects / (effects.sum() or 1)
    return Extent(design.x_mean, np.sqrt(shares) * design.unit_scale, coef)


class Intervals(NamedTuple):
    """A share of `levels` of the residuals is at most `sizes`. They come from so many `independent` rows or groups."""

    sizes: Array
    levels: Array
    independent: float
    unit: str
    extent: Extent
    reach: Array

    @property
    def highest_coverage(self) -> float:
        """How often a new residual falls below the largest of those seen."""
        return self.independent / (self.independent + 1)

    def half_width(self, coverage: float) -> float:
        """For a row inside the training data."""
        if not 0 < (coverage := float(checks.finite("coverage", coverage, 0))) < 1:
            raise ValueError(f"coverage must lie between 0 and 1, such as 0.9, got {coverage:g}.")
        level = coverage / self.highest_coverage - 1e-12
        if level > 1:
            raise ValueError(
                f"A coverage of {coverage:g} needs {np.ceil(round(coverage / (1 - coverage), 6)):.0f} or more "
                f"{self.unit}, but the fit held out only {round(self.independent, 1):g}. Fit on more, or ask "
                f"for a coverage of {np.floor(1000 * self.highest_coverage) / 1000:g} or less."
            )
        return float(self.sizes[np.searchsorted(self.levels[:-1], level)])

    def stretch(self, X: Array) -> Array:
        """How many times as far out as the edge of the training data each row lies; 1 if it is inside."""
        return np.maximum(self.extent.distances(X) / self.reach, 1).max(axis=1)


def _effective_groups(groups: Index, weight: Array) -> float:
    """Each group has its mean weight. A few heavy rows decide a weighted quantile by themselves."""
    sizes = np.bincount(groups)
    means = np.bincount(groups, weight / weight.max())[sizes > 0] / sizes[sizes > 0]
    return effective_count(means)


def calibrate(X: Array, design: Design, rows: Rows, coef: Array, held_out: HeldOut, error: float) -> Intervals:
    """For the model `coef`, whose squared `error` on a new row is known. `X` has the rows of the design, as given."""
    order = np.argsort(np.abs(held_out.residuals))
    sizes, weight = np.abs(held_out.residuals[order]), design.weight[held_out.rows[order]]
    optimism = max(error / (np.average(sizes**2, weights=weight) or np.inf), 1)
    sizes *= np.sqrt(optimism**OPTIMISM_POWER)
    levels = np.cumsum(weight) / weight.sum()
    stored = (np.arange(len(sizes)) % -(-len(sizes) // STORED) == 0) | (np.arange(len(sizes)) >= len(sizes) - STORED)

    count = _effective_groups(rows.groups[held_out.rows], design.weight[held_out.rows])
    extent = _extent(design, coef)
    reach = np.quantile(extent.distances(X[:: -(-len(X) // REFERENCE_ROWS)]), INSIDE, axis=0)
    unit = "groups" if rows.grouped else "rows"
    unit += "' worth of sample_weight" if np.ptp(weight) else ""
    return Intervals(sizes[stored], levels[stored], count, unit, extent, np.where(reach > 0, reach, np.inf))
