"""The squared error on a new row, of weights that were learned from the same rows as the fits."""

from modavg.averaging.fitted import FittedCandidates
from modavg.checks import Array
from modavg.linalg.spectrum import eigenpairs

# Choosing a weight hides this many rows' worth of error. Mallows' Cp would say 2, but held-out residuals are not
# independent, and on the problems of benchmarks/ablation.py that doubles it.
OPTIMISM = 4
# A candidate is large if its degrees of freedom pass this share of the rows. There the same benchmark finds the
# posterior more accurate than leave-one-out; below it, less accurate and many times slower.
LARGE = 0.6
# The posterior's error assumes rows that weigh about alike and a covariance that shrinkage can estimate. Below these
# shares it promised half the true error or less, with lognormal row weights and on real chemical data.
LEAST_EFFECTIVE_ROWS = 0.7
LEAST_SHRINKAGE = 0.3


def corrected_error(H: Array, weights: Array, best: Array, rows: float) -> float:
    """The error of `weights` by a cross-validated `H` that they have seen, and whose simplex minimiser is `best`.

    No weights are trusted to beat that minimiser, once it is corrected for having been chosen.
    """
    chosen = len(eigenpairs(H[best > 0][:, best > 0])[0]) - 1
    return float(max(weights @ H @ weights, best @ H @ best * (1 + OPTIMISM * chosen / rows)))


def by_leave_one_out(fitted: FittedCandidates, weights: Array) -> float:
    """Exact, for weights that did not see the data."""
    return float(weights @ fitted.jackknife @ weights)


def _by_corrected_leave_one_out(fitted: FittedCandidates, weights: Array) -> float:
    rows = fitted.design.effective_rows * fitted.rows.share
    return corrected_error(fitted.jackknife, weights, fitted.jackknife_weights, rows)


def by_posterior(fitted: FittedCandidates, weights: Array) -> float:
    """The error of the posterior mean plus the average's squared distance from it, where that can be trusted."""
    even_rows = fitted.design.effective_rows > LEAST_EFFECTIVE_ROWS * len(fitted.design.y)
    independent = fitted.suits_posterior and fitted.rows.nearly_independent
    if even_rows and independent and fitted.shrinkage > LEAST_SHRINKAGE:
        return float(fitted.posterior.error + weights @ fitted.distances @ weights)
    return _by_corrected_leave_one_out(fitted, weights)


def by_size(fitted: FittedCandidates, weights: Array) -> float:
    """Corrected leave-one-out, unless some candidate is large."""
    if fitted.fits.dof.max() > LARGE * len(fitted.design.y):
        return by_posterior(fitted, weights)
    return _by_corrected_leave_one_out(fitted, weights)
