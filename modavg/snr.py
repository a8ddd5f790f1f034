"""Estimates of the signal and noise variances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from modavg import checks
from modavg.candidates import Candidate, check_candidates, overlaps
from modavg.checks import Array


@dataclass(frozen=True)
class SNREstimate:
    """What :func:`estimate_snr` returns: `signal_var`, `noise_var`, `snr` and `shared_signal`."""

    signal_var: float
    noise_var: float
    shared_signal: Array | None = None

    @property
    def snr(self) -> float:
        """Signal over noise; 0 without signal."""
        return self.signal_var / self.noise_var if self.noise_var else (np.inf if self.signal_var else 0.0)


def moment_signal(X: Array, y: Array) -> Array:
    """Each column's term in equations 14 and 16: an unbiased estimate of its squared coefficient."""
    n = len(y)
    return ((y @ X) ** 2 - y @ y) / (n * (n + 1))


def estimate_snr(
    X: ArrayLike, y: ArrayLike, candidates: Sequence[Candidate] | None = None, *, method: str
) -> SNREstimate:
    """Equations 14-17 (`method` "moments"); see :doc:`/chapters/misspecified`. Takes `X` and `y` as centred."""
    checks.one_of("method", method, ["moments"])
    X, y = checks.regression_data(X, y)
    signal = moment_signal(X, y)
    shared = None
    if candidates is not None:
        shared = overlaps([c.features for c in check_candidates(candidates, *X.shape)], X.shape[1], signal)
    return SNREstimate(float(signal.sum()), float(y @ y / len(y) - signal.sum()), shared)
