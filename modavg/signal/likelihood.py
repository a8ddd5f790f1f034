"""The random-effects likelihood: act as if beta were Gaussian, so that var(z_i) = noise * (1 + snr * share_i)."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax, stdtrit

from modavg.checks import Array
from modavg.linalg.spectrum import Spectrum, covariance_shrinkage

GRID_STEP = 0.1


def snr_grid(spectrum: Spectrum) -> Array:
    """Without spare rows the data cannot show that there is no noise, so the grid stops sooner."""
    return np.exp(np.arange(-12, 30 if spectrum.spare else 9, GRID_STEP))


def profile(spectrum: Spectrum, snr: Array, power: float = 1) -> tuple[Array, Array, Array]:
    """For each `snr`: the log-likelihood, the best noise variance, and each direction's signal over it.

    Signal goes with the eigenvalue to the given `power`; 1 is a beta that favours no direction.
    """
    share = (spectrum.values / spectrum.values[-1]) ** power
    gain = np.multiply.outer(snr, share * spectrum.rows / share.sum())
    noise = ((1 / (1 + gain)) @ spectrum.z**2 + spectrum.rss) / spectrum.rows
    return -(spectrum.rows * np.log(noise) + np.log1p(gain).sum(axis=-1)) / 2, noise, gain


def surface(spectrum: Spectrum) -> tuple[Array, Array, Array, Array]:
    """Every model worth considering: its SNR, then its `profile`.

    Only correlated columns have strong and weak directions for beta to favour, so only they vary the power.
    """
    grid = snr_grid(spectrum)
    tilts = np.linspace(-2.5, 2.5, 11) if covariance_shrinkage(spectrum) < 0.9 else np.zeros(1)
    height, noise, gain = map(np.concatenate, zip(*(profile(spectrum, grid, 1 + 0.4 * t) for t in tilts), strict=True))
    return np.tile(grid, len(tilts)), height - np.repeat(tilts**2 / 2, len(grid)), noise, gain


def best_fit(spectrum: Spectrum) -> tuple[float, float]:
    """The maximum-likelihood signal and noise variances."""
    grid = snr_grid(spectrum)
    start = np.log(grid[profile(spectrum, grid)[0].argmax()])
    found = minimize_scalar(lambda t: -profile(spectrum, np.exp(t))[0], bounds=(start - GRID_STEP, start + GRID_STEP))
    noise = float(profile(spectrum, np.exp(found.x))[1])
    return float(np.exp(found.x)) * noise, noise


def log_prior(snr: Array) -> Array:
    """On a grid in log(snr): the signal's share of the variance is uniform."""
    return np.log(snr) - 2 * np.log1p(snr)


def snr_interval(spectrum: Spectrum) -> tuple[float, float]:
    """A 95% interval for the SNR of this beta, not of the prior that it might have come from."""
    (grid, height, noise, gain), n = surface(spectrum), spectrum.rows
    kept = gain / (1 + gain)
    fitted = kept**2 * spectrum.z**2 / noise[:, None]
    log_snr, best = np.log((fitted + kept).sum(axis=1) / n), height.argmax()
    # What would stay unknown even with the prior's variance known: beta itself, and the sampling of rows.
    variance = (4 * fitted[best] + 2 * kept[best]) @ kept[best] / (n * np.exp(log_snr[best])) ** 2
    variance += 4 / n
    quantile = stdtrit(n, 0.975)
    likely = height > height[best] - quantile**2 / 2
    reach = np.abs(np.quantile(log_snr[likely], [0, 1]) - log_snr[best]) + GRID_STEP * len(spectrum.values) / n
    below, above = np.sqrt(reach**2 + quantile**2 * variance)
    return (
        0.0 if likely[grid == grid[0]].any() else float(np.exp(log_snr[best] - below)),
        np.inf if likely[grid == grid[-1]].any() else float(np.exp(log_snr[best] + above)),
    )


def plausible_models(spectrum: Spectrum) -> tuple[Array, Array, Array]:
    """Each model's posterior probability, its noise variance, and the share of each z that it takes for signal."""
    grid, height, noise, gain = surface(spectrum)
    probability = softmax(height + log_prior(grid))
    likely = probability > 1e-9
    return probability[likely], noise[likely], gain[likely] / (1 + gain[likely])
