"""A 95% interval for the SNR of this beta, not of the prior that it might have come from."""

import numpy as np
from scipy.special import stdtrit

from modavg.linalg.spectrum import Spectrum
from modavg.signal.correlation import covariance_shrinkage
from modavg.signal.likelihood import GRID_STEP, Models, models, realised_snr

# With correlated columns, beta may favour strong or weak directions. These are powers of the eigenvalue, from
# "every direction holds the same signal" to its mirror image about 1; the ends are 2.5 deviations out.
POWERS = np.linspace(0, 2, 11)
POWER_DEVIATION = 0.4
# Uncorrelated columns score above this shrinkage, and have no directions to favour.
UNCORRELATED = 0.9
# The log of a ratio of two sample variances, each of n values, has the variance 2 / n + 2 / n.
ROW_SAMPLING = 4


def _leaning_models(spectrum: Spectrum) -> Models:
    powers = POWERS if covariance_shrinkage(spectrum) < UNCORRELATED else np.ones(1)
    grids = [models(spectrum, power=power) for power in powers]
    joined = Models(*map(np.concatenate, zip(*grids, strict=True)))
    deviations = np.repeat((powers - 1) / POWER_DEVIATION, [len(grid.snr) for grid in grids])
    return joined._replace(log_likelihood=joined.log_likelihood - deviations**2 / 2)


def snr_interval(spectrum: Spectrum, estimate: float, standing_out: float = 0) -> tuple[float, float]:
    """The SNRs that a likelihood-ratio test keeps, stretched to hold an `estimate` that another model made.

    `standing_out` is the squared length of y in further directions, which is all signal.
    """
    grid, n = _leaning_models(spectrum), spectrum.rows
    quantile = stdtrit(n, 0.975)
    best = grid.log_likelihood.argmax()
    likely = grid.log_likelihood > grid.log_likelihood[best] - quantile**2 / 2
    log_snr = np.log(realised_snr(spectrum, grid) + standing_out / (n * grid.noise))
    reach = np.abs(np.quantile(log_snr[likely], [0, 1]) - log_snr[best])
    reach += GRID_STEP * len(spectrum.values) / n  # The true end lies between two points of the grid.
    # What would stay unknown even with the model known: beta itself, and the sampling of rows.
    fitted = grid.kept[best] ** 2 * spectrum.z**2 / grid.noise[best]
    of_beta = (4 * fitted + 2 * grid.kept[best]) @ grid.kept[best] + 4 * standing_out / grid.noise[best]
    of_beta /= (n * np.exp(log_snr[best])) ** 2
    below, above = np.sqrt(reach**2 + quantile**2 * (of_beta + ROW_SAMPLING / n))
    could_be_none = grid.snr[likely].min() == grid.snr.min() and not standing_out
    low = 0.0 if could_be_none else np.exp(log_snr[best] - below)
    ends_a_grid = np.diff(grid.snr, append=0) < 0
    high = np.inf if (likely & ends_a_grid).any() else np.exp(log_snr[best] + above)
    margin = np.exp(quantile * np.sqrt(ROW_SAMPLING / n))
    return float(min(low, estimate / margin)), float(max(high, estimate * margin))
