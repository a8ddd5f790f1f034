"""Choose an ensemble's subset sizes by trying them on held-out rows: the way for rows that belong together."""

import numpy as np
from numpy.typing import ArrayLike

from modavg.candidates import Candidate
from modavg.checks import Array
from modavg.linalg.design import Design
from modavg.linalg.fits import solve
from modavg.rows.splits import holdouts
from modavg.rows.structure import Rows
from modavg.theory.ensemble import average_of

# Sizes to try, as shares of the size at the pole. The risk is flat near its minimum, so a coarse list is enough.
SIZES = np.array([0.02, 0.05, 0.1, 0.17, 0.25, 0.35, 0.5, 0.65, 0.8])
# Members at each size: as many as sklearn-ensemble-cv fits before it extrapolates.
MEMBERS = 10


def extrapolated(target: ArrayLike, m: int, alone: Array, together: Array | float) -> Array:
    """The error of `target` members by equation 21, from that of `m` members, each `alone` and all `together`."""
    return average_of(target, alone, np.maximum((m * together - alone) / (m - 1), 0))


def _sizes(total: int, pole: float) -> list[int]:
    return sorted({*np.ceil(SIZES * min(total, pole)).astype(int).tolist(), total})


def try_fractions(
    design: Design, rows: Rows, m: int, alpha: float | None, eta: float | None, ridge: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Fill in whichever of the two fractions is None. If both are, members get all the rows."""
    n, p = design.X.shape
    if alpha is None:
        height = max(1, round((eta or 1) * n))
        shapes = [(width, height) for width in _sizes(p, min(height, len(rows.distinct)))]
    else:
        width = max(1, round(alpha * p))
        shapes = [(width, height) for height in _sizes(n, width)]
    left_out, total, alone = holdouts(rows), np.zeros(1), np.zeros(1)
    for _ in range(MEMBERS):
        # One member's sizes are nested, so that they share a factorisation and their errors are easy to compare.
        columns, order = rng.permutation(p), rng.permutation(n)
        sizes = [Candidate(columns[:width], order[:height] if height < n else None, ridge) for width, height in shapes]
        residuals = solve(design, sizes, left_out).held_out
        total = total + residuals
        alone = alone + np.mean(residuals**2, axis=0) / MEMBERS
    width, height = shapes[extrapolated(m, MEMBERS, alone, np.mean((total / MEMBERS) ** 2, axis=0)).argmin()]
    return alpha or width / p, eta or height / n
