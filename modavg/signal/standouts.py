"""Faint directions of X that carry much of y, as a band in a spectrum does beside its baseline.

A prior that favours no direction can only explain one by expecting signal everywhere, and so takes noise for signal.
"""

import numpy as np

from modavg.linalg.spectrum import Spectrum
from modavg.signal.likelihood import models

# Uncorrelated columns give a largest eigenvalue of at most about 6 times the median, and have no faint directions.
SPREAD = 100
# The prior odds that some direction stands out. Chance then passes for one in under 1% of data sets.
ODDS = 0.1
# Where more directions carry y, the usual prior fits well enough. Each costs one pass over the grid of SNRs.
MOST = 6


def _evidence(spectrum: Spectrum, rest: Spectrum) -> float:
    """The log likelihood, if the directions that are not in `rest` may each hold all of y's length."""
    count, share = spectrum.rows - rest.rows, 1 - rest.total / spectrum.total
    of_standouts = count * (np.log(ODDS / len(spectrum.values)) - np.log(spectrum.total) / 2) - share / 2
    return float(models(rest).log_likelihood.max() - rest.rows / 2 + of_standouts)


def without_standouts(spectrum: Spectrum) -> Spectrum:
    """The spectrum less those of its largest coordinates of y that are better taken as plain signal."""
    if not spectrum.z.any() or spectrum.values[-1] < SPREAD * np.median(spectrum.values):
        return spectrum
    rising = np.argsort(np.abs(spectrum.z))
    options = [spectrum.part(np.sort(rising[: len(rising) - count])) for count in range(min(MOST + 1, len(rising)))]
    return max((rest for rest in options if rest.z.any()), key=lambda rest: _evidence(spectrum, rest))
