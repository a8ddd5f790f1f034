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

# In log(SNR). No data that fits in memory tells the lowest from 0.
GRID_STEP = 0.1
LOWEST = -12
# The grid ends where the weakest direction has this log gain, and the fit is exact in float64.
HIGHEST = 30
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


def _relative(spectrum: Spectrum, power: float = 1) -> Array:
    """Each eigenvalue, to that `power`, over their mean."""
    share = (spectrum.values / spectrum.values[-1]) ** power
    return share / share.mean()


def log_prior(spectrum: Spectrum, snr: Array | float) -> Array:
    """The density of log(snr) when the signal's share of the variance is uniform in a direction picked at random.

    If the directions are about as strong, that is the share in y. In spectra one direction dwarfs the rest, and must
    not decide alone: y may follow a faint one.
    """
    odds = np.multiply.outer(snr, _relative(spectrum))
    return np.log(np.mean(odds / (1 + odds) ** 2, axis=-1))


def log_prior_slope(spectrum: Spectrum, snr: float) -> float:
    """The derivative of `log_prior` in log(snr)."""
    odds = snr * _relative(spectrum)
    return float(np.average((1 - odds) / (1 + odds), weights=odds / (1 + odds) ** 2))


def probability(spectrum: Spectrum, grid: Models) -> Array:
    return softmax(grid.log_likelihood + log_prior(spectrum, grid.snr))


def models(spectrum: Spectrum, snr: Array | None = None, power: float = 1) -> Models:
    """One model for each `snr`, by default the whole grid.

    Signal goes with the eigenvalue to the given `power`; 1 is a beta that favours no direction.
    """
    relative = _relative(spectrum, power)
    if snr is None:
        highest = HIGHEST if spectrum.spare else HIGHEST_WITHOUT_SPARE_ROWS
        snr = np.exp(np.arange(LOWEST, highest - np.log(relative[0]), GRID_STEP))
    gain = np.multiply.outer(snr, relative * spectrum.rows / len(relative))
    lost = 1 / (1 + gain)
    noise = (lost @ spectrum.z**2 + spectrum.rss) / spectrum.rows
    log_likelihood = -(spectrum.rows * np.log(noise) + np.log1p(gain).sum(axis=-1)) / 2
    return Models(snr, log_likelihood, noise, gain * lost)


def realised_snr(spectrum: Spectrum, grid: Models) -> Array:
    """Under each model, the posterior mean of the SNR that this beta has on these rows.

    The model's own `snr` is that of its prior, which also expects signal along strong directions that show none.
    """
    return (grid.kept**2 @ spectrum.z**2 / grid.noise + grid.kept.sum(axis=-1)) / spectrum.rows


def maximum_likelihood(spectrum: Spectrum) -> tuple[float, float]:
    """The signal and noise variances, under the most likely model."""

    def height(snr: Array | None) -> tuple[Array, Array]:
        # With a single direction the likelihood is flat. A trace of the prior then decides, instead of rounding.
        grid = models(spectrum, snr)
        return grid.snr, grid.log_likelihood + 1e-6 * log_prior(spectrum, grid.snr)

    snr, heights = height(None)
    start = np.log(snr[heights.argmax()])
    found = minimize_scalar(lambda log_snr: -height(np.exp(log_snr))[1], bounds=(start - GRID_STEP, start + GRID_STEP))
    best = models(spectrum, np.exp(found.x))
    return float(realised_snr(spectrum, best) * best.noise), float(best.noise)
