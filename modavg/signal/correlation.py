"""How correlated the columns are, judged from their spectrum."""

import numpy as np

from modavg.linalg.spectrum import Spectrum

# Values of d / (1 - d) to try: from the sample covariance to the identity, five to each factor of ten.
ODDS = np.geomspace(1e-10, 1e4, 71)


def covariance_shrinkage(spectrum: Spectrum) -> float:
    """The d in ``(1 - d) R + d I`` that best predicts a left-out row, where R is the sample covariance, scaled.

    Near 1, the columns look uncorrelated. The score is the row's Gaussian likelihood, with every leverage replaced
    by the mean one.
    """
    if not len(spectrum.values):
        return 1.0
    p = spectrum.columns
    values = spectrum.values * p / spectrum.values.sum()
    shifted = values + ODDS[:, None]
    leverage = np.minimum((values / shifted).sum(axis=1) / spectrum.rows, 1 - 1e-15)
    log_det = np.log(shifted).sum(axis=1) + (p - len(values)) * np.log(ODDS) + np.log1p(-leverage)
    best = ODDS[(p * np.log(leverage / (1 - leverage)) + log_det).argmin()]
    return float(best / (1 + best))
