"""An empirical-Bayes estimate of beta, whose prior learns where among the candidates' columns the signal lies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modavg.candidates import Candidate
from modavg.checks import Array
from modavg.linalg.design import Design
from modavg.linalg.spectrum import Spectrum, compress, decompose
from modavg.signal import likelihood
from modavg.signal.evidence import Evidence
from modavg.signal.prior import Prior, column_traits, first_prior, outlier_variance

# A change in the log posterior that is this small is inside its sampling error of about 1.
TOLERANCE = 0.3
# Bounds the time. More steps gained nothing on the problems of benchmarks/ablation.py.
MAX_STEPS = 8
# The quadratic model of the objective is trusted until some log variance has changed by this much.
LONGEST_STEP = 2.0
# Correlated columns each claim the same signal at once, and next all disown it. So a step keeps this share of any
# fall in an outlier's variance for later. Slowing the rises too cost up to a quarter more risk on sparse signals.
OUTLIER_DAMPING = 0.5
# As in Mallows' Cp, each parameter that was fitted to the rows hides twice its share of their error.
OPTIMISM = 2


class Posterior(NamedTuple):
    """`coef` is the posterior mean; `signal` is each column's part of the signal variance.

    `error` estimates the squared error of `coef` on a new row.
    """

    coef: Array
    signal: Array
    noise_var: float
    error: float
    spectrum: Spectrum


def _start(spectrum: Spectrum, traits: Array) -> Prior:
    """From the most probable model on the grid of SNRs, which treats all columns alike."""
    grid = likelihood.models(spectrum)
    best = likelihood.probability(spectrum, grid).argmax()
    signal = grid.snr[best] * grid.noise[best]
    return first_prior(traits, signal * spectrum.rows / spectrum.values.sum(), grid.noise[best])


def _outliers(evidence: Evidence, usual: Array) -> Array:
    # A constant column has the precision 0, and rounding can make a well-measured column's error negative.
    total = 1 / np.maximum(evidence.precision, 1e-100)
    error = np.maximum(total - evidence.variance, 1e-9 * total)
    return outlier_variance(usual, evidence.score * total, error, len(evidence.dual)) * (evidence.precision > 0)


def _improved(evidence: Evidence) -> Prior:
    """One Newton step on the objective; then the outliers that the new effects imply."""
    step = np.linalg.solve(evidence.curvature, evidence.gradient)
    length = max(np.abs(evidence.traits @ step[:-1]).max(), abs(step[-1]))
    prior = evidence.prior.moved(step / max(length / LONGEST_STEP, 1))
    implied = _outliers(evidence, np.exp(evidence.traits @ prior.effects))
    return prior._replace(outliers=implied + OUTLIER_DAMPING * np.maximum(prior.outliers - implied, 0))


def _climb(spectrum: Spectrum, A: Array, traits: Array) -> Evidence:
    evidence = Evidence(spectrum, A, traits, _start(spectrum, traits))
    for _ in range(MAX_STEPS):
        before = evidence.objective
        evidence = Evidence(spectrum, A, traits, _improved(evidence))
        if abs(evidence.objective - before) < TOLERANCE:
            break
    return evidence


def _signal(evidence: Evidence, mean: Array) -> Array:
    """The expected variance of ``X @ beta``, shared out by each coefficient's expected square."""
    resolved = evidence.variance * evidence.precision
    squares = (mean**2 + evidence.variance * np.maximum(1 - resolved, 0)) * (evidence.precision > 0)
    explained = np.sum((evidence.A @ mean) ** 2) + evidence.noise * resolved.sum()
    return squares / squares.sum() * explained / evidence.spectrum.rows


def _error(evidence: Evidence) -> float:
    """Generalised cross-validation, plus what fitting the prior to the same rows hides."""
    spectrum, noise = evidence.spectrum, evidence.noise
    rss = noise**2 * evidence.dual @ evidence.dual + spectrum.rss
    unused_rows = spectrum.spare + noise * evidence.inverse_trace
    fitted = np.trace(np.linalg.solve(evidence.curvature, evidence.information))
    fitted += evidence.prior.outliers @ evidence.precision
    return float(spectrum.rows * rss / unused_rows**2 * (1 + OPTIMISM * fitted / spectrum.rows))


def fit_posterior(design: Design, candidates: Sequence[Candidate] = (), spectrum: Spectrum | None = None) -> Posterior:
    """Fit the prior by climbing the objective of `modavg.signal.evidence`, then condition on y.

    `spectrum` is the part of the standardised data to use, by default all.
    """
    scale = design.unit_scale
    spectrum = spectrum or decompose(design, scale)
    if not spectrum.z.any():
        noise = spectrum.total / max(spectrum.rows, 1)
        return Posterior(np.zeros_like(scale), np.zeros_like(scale), noise, noise, spectrum)
    evidence = _climb(spectrum, compress(design, spectrum, scale), column_traits(design.x_norm, candidates))
    mean = evidence.variance * evidence.score
    return Posterior(mean * scale, _signal(evidence, mean), evidence.noise, _error(evidence), spectrum)
