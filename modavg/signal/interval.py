"""A 95% interval for the SNR of this beta, not of the prior that it might have come from."""

import numpy as np
from scipy.special import stdtrit

from modavg.linalg.spectrum import Spectrum
from modavg.signal.correlation import covariance_shrinkage
from modavg.signal.likelihood import GRID_STEP, Models, models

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
    deviations = np.repeat((powers - 1) / POWER_DEVIATION, len(grids[0].snr))
    return joined._replace(log_likelihood=joined.log_likelihood - deviations**2 / 2)


def snr_interval(spectrum: Spectrum, estimate: float) -> tuple[float, float]:
    """The SNRs that a likelihood-ratio test keeps, stretched to hold an `estimate` that another model made."""
    grid, n = _leaning_models(spectrum), spectrum.rows
    quantile = stdtrit(n, 0.975)
    best = grid.log_likelihood.argmax()
    likely = grid.log_likelihood > grid.log_likelihood[best] - quantile**2 / 2
    # Under each model, the posterior mean of the SNR that this beta has on these rows.
    fitted = grid.kept**2 * spectrum.z**2 / grid.noise[:, None]
    log_snr = np.log((fitted + grid.kept).sum(axis=1) / n)
    reach = np.abs(np.quantile(log_snr[likely], [0, 1]) - log_snr[best])
    reach += GRID_STEP * len(spectrum.values) / n  # The true end lies between two points of the grid.
    # What would stay unknown even with the model known: beta itself, and the sampling of rows.
    of_beta = (4 * fitted[best] + 2 * grid.kept[best]) @ grid.kept[best] / (n * np.exp(log_snr[best])) ** 2
    below, above = np.sqrt(reach**2 + quantile**2 * (of_beta + ROW_SAMPLING / n))
    low = 0.0 if grid.snr[likely].min() == grid.snr.min() else np.exp(log_snr[best] - below)
    high = np.inf if grid.snr[likely].max() == grid.snr.max() else np.exp(log_snr[best] + above)
    margin = np.exp(quantile * np.sqrt(ROW_SAMPLING / n))
    return float(min(low, estimate / margin)), float(max(high, estimate * margin))
