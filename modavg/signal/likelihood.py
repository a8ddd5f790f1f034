"""The random-effects likelihood, and the posterior over a grid of SNRs that it gives.

Act as if beta were Gaussian. Then each coordinate of y in the spectrum has the variance ``noise * (1 + gain)``, where
the gains average to the SNR and follow the eigenvalues.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from modavg.checks import Array
from modavg.linalg.spectrum import Spectrum

# In log(SNR). No data that fits in memory tells the lowest from 0, and the highest is an exact fit in float64.
GRID_STEP = 0.1
LOWEST, HIGHEST = -12, 30
# Without spare rows the likelihood is flat past this: the data cannot show that there is no noise.
HIGHEST_WITHOUT_SPARE_ROWS = 9


class Models(NamedTuple):
    """Priors for beta, one a row, each with the noise variance that suits it best.

    `kept` is the share of each coordinate of y that the model takes for signal.
    """

    snr: Array
    log_likelihood: Array
    noise: Array
    kept: Array

    @property
    def probability(self) -> Array:
        return softmax(self.log_likelihood + log_prior(self.snr))


def log_prior(snr: Array) -> Array:
    """The density of log(snr) when the signal's share of the variance is uniform."""
    return np.log(snr) - 2 * np.log1p(snr)


def log_prior_slope(snr: float) -> float:
    """The derivative of `log_prior` in log(snr)."""
    return (1 - snr) / (1 + snr)


def models(spectrum: Spectrum, snr: Array | None = None, power: float = 1) -> Models:
    """One model for each `snr`, by default the whole grid.

    Signal goes with the eigenvalue to the given `power`; 1 is a beta that favours no direction.
    """
    if snr is None:
        snr = np.exp(np.arange(LOWEST, HIGHEST if spectrum.spare else HIGHEST_WITHOUT_SPARE_ROWS, GRID_STEP))
    share = (spectrum.values / spectrum.values[-1]) ** power
    gain = np.multiply.outer(snr, share * spectrum.rows / share.sum())
    lost = 1 / (1 + gain)
    noise = (lost @ spectrum.z**2 + spectrum.rss) / spectrum.rows
    log_likelihood = -(spectrum.rows * np.log(noise) + np.log1p(gain).sum(axis=-1)) / 2
    return Models(snr, log_likelihood, noise, gain * lost)


def maximum_likelihood(spectrum: Spectrum) -> tuple[float, float]:
    """The signal and noise variances."""
    grid = models(spectrum)
    start = np.log(grid.snr[grid.log_likelihood.argmax()])
    found = minimize_scalar(
        lambda log_snr: -models(spectrum, np.exp(log_snr)).log_likelihood, bounds=(start - GRID_STEP, start + GRID_STEP)
    )
    best = models(spectrum, np.exp(found.x))
    return float(best.snr * best.noise), float(best.noise)
