"""Equations 14-17: the paper's estimates of the signal and the noise."""

from modavg.checks import Array


def moment_estimates(X: Array, y: Array) -> tuple[Array, float]:
    """Each column's term in equations 14 and 16, and the noise variance of equation 15.

    A term is unbiased for that column's squared coefficient, so a sum of terms estimates the signal on any columns.
    """
    n = len(y)
    signal = ((y @ X) ** 2 - y @ y) / (n * (n + 1))
    return signal, float(y @ y / n - signal.sum())
