"""An empirical-Bayes estimate of beta, whose prior learns where among the candidates' columns the signal lies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import softmax

from modavg.candidates import Candidate, membership
from modavg.checks import Array
from modavg.linalg.design import Data
from modavg.linalg.gram import diagonal, gram, row_chunks
from modavg.linalg.spectrum import Spectrum, column_scales, compress, decompose
from modavg.signal import likelihood

MAX_STEPS = 8
# A few columns may hold far more signal than their group: how much more, and how often.
OUTLIER_SIZES = np.array([0, 4, 16, 64])
OUTLIER_RATES = np.array([1e-9, 0.003, 0.01, 0.03])


class Posterior(NamedTuple):
    """`coef` is the posterior mean; `signal` is each column's part of the signal variance.

    `error` estimates the squared error of `coef` on a new row.
    """

    coef: Array
    signal: Array
    noise_var: float
    error: float
    spectrum: Spectrum


def _traits(data: Data, candidates: Sequence[Candidate]) -> Array:
    """What a column's log prior variance may depend on: a level, its cover, its spread, and each set it is in."""
    p = len(data.x_norm)
    sets = {np.sort(c.features).tobytes(): c.features for c in candidates if 0 < len(c.features) < p}
    member = membership(list(sets.values()), p)
    # Cover is a column's share if the signal were spread over one candidate, picked at random.
    cover = np.log(1 / member.sum(axis=1) @ member / max(len(sets), 1) + 0.1 / p)
    typical = np.median(data.x_norm[data.x_norm > 0])
    spread = np.log(np.clip(data.x_norm / typical, 0.1, 10))
    # Many sets share out the freedom that twenty would have.
    traits = np.vstack([np.zeros(p), cover, spread, member * min(1, 20 / max(len(sets), 1)) ** 0.5])
    traits -= traits.mean(axis=1, keepdims=True)
    traits[0] = 1
    return traits.T


def _outlier_variance(base: Array, variance: Array, precision: Array, score: Array) -> Array:
    """The extra prior variance that shrinks each column as a heavy-tailed prior would."""
    # Given all the others, a column's own estimate is beta_k plus noise of variance `error`.
    precision = np.maximum(precision, 1e-100)
    estimate, error = score / precision, np.maximum(1 / precision - variance, 1e-9 / precision)
    total = np.outer(base + error, 1 + OUTLIER_SIZES)
    density = softmax(-(np.log(total) + estimate[:, None] ** 2 / total) / 2, axis=1)
    mixtures = np.vstack([1 - OUTLIER_RATES, *[OUTLIER_RATES / 3] * 3])
    evidence = density @ mixtures
    lost = (density / total) @ mixtures / evidence @ softmax(np.log(evidence).sum(axis=0))
    return np.maximum(1 / lost - error - base, 0)


class _Conditioned(NamedTuple):
    """With C = cov(z) = L L' and a column a of A: inv(L), inv(C) z, a' inv(C) z and a' inv(C) a."""

    inverse: Array
    dual: Array
    score: Array
    precision: Array


def _condition(A: Array, z: Array, variance: Array, noise: float) -> _Conditioned:
    C = gram(A.T, np.arange(len(variance)), None, np.sqrt(variance))
    diagonal(C)[:] += noise + 1e-12 * C.diagonal()
    inverse = dtrtri(dpotrf(C.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
    whitened = (dtrmm(1.0, inverse, A[:, chunk], lower=True) for chunk in row_chunks(len(variance), len(z)))
    precision, dual = np.concatenate([np.einsum("ij,ij->j", W, W) for W in whitened]), inverse @ z @ inverse
    return _Conditioned(inverse, dual, dual @ A, precision)


def _score_and_information(
    spectrum: Spectrum, A: Array, traits: Array, base: Array, noise: float, at: _Conditioned
) -> tuple[Array, Array]:
    """The log posterior's gradient and average information, in the traits' effects and then log(noise)."""
    of_noise = noise * (at.dual @ at.dual - np.sum(at.inverse**2)) + spectrum.rss / noise - spectrum.spare
    gradient = np.append((base * (at.score**2 - at.precision)) @ traits, of_noise) / 2
    J = at.inverse @ np.column_stack([A @ (traits * (base * at.score)[:, None]), noise * at.dual])
    information = J.T @ J / 2
    information[-1, -1] += max(spectrum.rss / noise, spectrum.spare) / 2
    # A uniform prior on the signal's share keeps either variance from collapsing to 0.
    share, of_log_snr = 1 / (1 + noise * spectrum.rows / base.sum()), np.append(base @ traits / base.sum(), -1)
    return gradient + (1 - 2 * share) * of_log_snr, information + np.outer(of_log_snr, of_log_snr) / 2


def fit_posterior(data: Data, candidates: Sequence[Candidate] = ()) -> Posterior:
    """Fit the prior by damped average-information steps on the marginal likelihood, then condition on y."""
    scale = column_scales(data)
    spectrum = decompose(data, scale)
    if not spectrum.z.any():
        noise = spectrum.total / max(spectrum.rows, 1)
        return Posterior(0 * scale, 0 * scale, noise, noise, spectrum)
    A, traits, grid = (
        compress(data, spectrum, scale),
        _traits(data, candidates),
        likelihood.snr_grid(spectrum),
    )
    height, noises, _ = likelihood.profile(spectrum, grid)
    start = (height + likelihood.log_prior(grid)).argmax()
    theta, centre, strength = np.zeros((3, traits.shape[1] + 1))
    theta[[0, -1]] = np.log(noises[start] * np.array([grid[start] * spectrum.rows / spectrum.values.sum(), 1]))
    # The prior expects more signal on the columns of small candidates, but holds that view loosely.
    theta[1], centre[1], strength[1:3], strength[3:-1] = 0.5, 1.25, (0.15, 1), 5
    extra: Array = np.zeros(len(scale))
    sets, moved = slice(3, -1), np.inf
    for step in range(MAX_STEPS + 1):
        base, noise = np.exp(traits @ theta[:-1]) * (scale > 0), float(np.exp(theta[-1]))
        variance = base + extra
        at = _condition(A, spectrum.z, variance, noise)
        if step == MAX_STEPS or (step > 2 and moved < 0.05):
            break
        gradient, information = _score_and_information(spectrum, A, traits, base, noise, at)
        inverse = np.linalg.inv(information + np.diag(strength + 0.3))
        change = inverse @ (gradient - strength * (theta - centre))
        moved = max(np.abs(traits @ change[:-1]).max() / 2, abs(change[-1]))
        theta += 0.9 * change / max(moved, 1)
        # MacKay's update of the sets' penalty, with one imagined set that prefers it strong.
        learned = np.sum(1 - strength[sets] * inverse.diagonal()[sets])
        strength[sets] = (max(learned, 0) + 1) / (theta[sets] @ theta[sets] + 0.05)
        if step:
            extra = _outlier_variance(np.exp(traits @ theta[:-1]), variance, at.precision, at.score) * (scale > 0)
    mean = variance * at.score
    squares = mean**2 + variance * np.maximum(1 - variance * at.precision, 0)
    explained = np.sum((A @ mean) ** 2) + noise * variance @ at.precision
    # Generalised cross-validation, plus what fitting the prior to the same data hides.
    slack = spectrum.spare + noise * np.sum(at.inverse**2)
    error = spectrum.rows * (noise**2 * at.dual @ at.dual + spectrum.rss) / slack**2
    freedom = np.sum(inverse * information) + np.sum(extra / (variance + 1e-300) * variance * at.precision)
    error *= 1 + 2 * freedom / spectrum.rows
    return Posterior(mean * scale, squares * explained / squares.sum() / spectrum.rows, noise, float(error), spectrum)
