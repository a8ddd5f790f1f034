"""Equations 14-17: the paper's estimates of the signal and the noise."""

import warnings

import numpy as np

from modavg.checks import Array

# A mean square of X this many standard errors from 1 is no accident, even for entries with heavy tails.
STANDARD_ERRORS = 8
# Closer to 1 than this, the scale changes the estimates by less than they vary anyway.
HARMLESS = 0.05


def _warn_if_unsound(X: Array, signal_var: float, noise_var: float) -> None:
    scale = np.einsum("ij,ij->", X, X) / X.size
    if abs(scale - 1) > max(STANDARD_ERRORS * scale * np.sqrt(2 / X.size), HARMLESS):
        cause = f"They need columns of mean 0 and variance 1, but the mean square of X is {scale:.3g}. Standardise X"
    elif min(signal_var, noise_var) < 0:
        cause = (
            f"A variance is negative: {len(X)} rows are too few for them, or the columns are correlated. Get more rows"
        )
    else:
        return
    warnings.warn(
        f"The paper's moment estimates give the signal {signal_var:.3g} and the noise {noise_var:.3g}. "
        f"{cause}, or use the default, 'auto'.",
        stacklevel=4,
    )


def moment_estimates(X: Array, y: Array) -> tuple[Array, float]:
    """Each column's term in equations 14 and 16, and the noise variance of equation 15.

    A term is unbiased for that column's squared coefficient, so a sum of terms estimates the signal on any columns.
    """
    n = len(y)
    signal = ((y @ X) ** 2 - y @ y) / (n * (n + 1))
    noise_var = float(y @ y / n - signal.sum())
    _warn_if_unsound(X, float(signal.sum()), noise_var)
    return signal, noise_var
