"""How well one prior explains the data: the objective that `fit_posterior` climbs, and its derivatives.

In the spectrum ``z = A b + noise``, so z is normal with the covariance ``C = A diag(variance) A' + noise I``.
With s the signal's share of the variance in each direction, if the columns were alike, the objective is

    - (log det C + z' inv(C) z) / 2               the likelihood of z
    - (spare log(noise) + rss / noise) / 2        and of the directions that X cannot reach
    + log(mean(s (1 - s)))                        a uniform prior on s, in a direction picked at random
    - sum(precision departures**2) / 2            a normal prior on the traits' effects

The chapter on weights derives the gradient, under "The posterior, step by step", with the same names.
"""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from modavg.checks import Array
from modavg.linalg.gram import diagonal, kernel, row_chunks
from modavg.linalg.spectrum import Spectrum
from modavg.signal.likelihood import log_prior, log_prior_slope
from modavg.signal.prior import Prior

# Keeps C definite when y is an exact function of X.
JITTER = 1e-12


class Evidence:
    """With a column a of A: `dual` is inv(C) z, `score` is a' inv(C) z, and `precision` is a' inv(C) a."""

    def __init__(self, spectrum: Spectrum, A: Array, traits: Array, prior: Prior) -> None:
        self.spectrum, self.A, self.traits, self.prior = spectrum, A, traits, prior
        self.usual = np.exp(traits @ prior.effects)
        self.variance = self.usual + prior.outliers
        self.noise = float(np.exp(prior.log_noise))
        self.snr = self.usual.sum() / (self.noise * spectrum.rows)
        C = kernel(A, np.sqrt(self.variance))
        diagonal(C)[:] += self.noise + JITTER * C.diagonal()
        self.whitener = dtrtri(dpotrf(C.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
        self.dual = self.whitener @ spectrum.z @ self.whitener
        self.score = self.dual @ A
        whitened = (dtrmm(1.0, self.whitener, A[:, chunk], lower=True) for chunk in row_chunks(*A.T.shape))
        self.precision = np.concatenate([np.einsum("ij,ij->j", W, W) for W in whitened])
        self.inverse_trace = float(np.einsum("ij,ij->", self.whitener, self.whitener))

    @property
    def objective(self) -> float:
        spectrum, prior = self.spectrum, self.prior
        of_z = np.log(self.whitener.diagonal()).sum() - spectrum.z @ self.dual / 2
        of_spare = -(spectrum.spare * prior.log_noise + spectrum.rss / self.noise) / 2
        of_effects = -(prior.precision @ prior.departures**2) / 2
        return float(of_z + of_spare + log_prior(spectrum, self.snr) + of_effects)

    @property
    def _log_snr_gradient(self) -> Array:
        return np.append(self.usual @ self.traits / self.usual.sum(), -1)

    @property
    def gradient(self) -> Array:
        """In the effects, then in the log of the noise."""
        spectrum, traits = self.spectrum, self.traits
        in_effects = (self.usual * (self.score**2 - self.precision)) @ traits / 2
        in_effects -= self.prior.precision * self.prior.departures
        in_noise = self.noise * (self.dual @ self.dual - self.inverse_trace) / 2
        in_noise += (spectrum.rss / self.noise - spectrum.spare) / 2
        return np.append(in_effects, in_noise) + log_prior_slope(spectrum, self.snr) * self._log_snr_gradient

    @cached_property
    def information(self) -> Array:
        """The curvature without the prior on the effects: the average information of Gilmour et al. (1995)."""
        changes = self.A @ (self.traits * (self.usual * self.score)[:, None])
        whitened = self.whitener @ np.column_stack([changes, self.noise * self.dual])
        information = whitened.T @ whitened / 2
        information[-1, -1] += max(self.spectrum.rss / self.noise, self.spectrum.spare) / 2
        # The prior on the share curves by at most 1 / 2.
        return information + np.outer(self._log_snr_gradient, self._log_snr_gradient) / 2

    @property
    def curvature(self) -> Array:
        return self.information + np.diag(np.append(self.prior.precision, 0))
