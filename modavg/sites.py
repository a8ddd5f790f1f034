"""Distributed learning: each site sends a summary of its own min-norm fit, and a centre weighs the fits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, softmax

from modavg import checks, limits
from modavg.candidates import Candidate, membership, overlaps
from modavg.checks import Array, Index
from modavg.ensemble.tuning import member_errors
from modavg.linalg.design import prepare
from modavg.linalg.fits import solve
from modavg.linalg.spectrum import decompose
from modavg.signal import likelihood
from modavg.weights import optimal_weights

QUANTILES = (np.arange(16) + 0.5) / 16


class SiteSummary(NamedTuple):
    """What :func:`summarize_site` returns: three vectors with one value for each column, and a few numbers."""

    features: Index
    coef: Array
    x_mean: Array
    n: int
    y_mean: float
    x_var: float
    y_var: float
    # Equally likely values of the share of y's variance that the columns explain, and coef @ beta at each.
    explained: Array
    alignment: Array
    alignment_var: float = 0.0  # What stays unknown of coef @ beta, given that share.
    kept: float = 1.0  # The fit's rank over its columns.
    error: float = 0.0  # On a new row.
    noisy_share: float = 0.0  # The part of that error which another site would not repeat: rho_ii.
    correlation: float = 0.0  # The spread of the columns' eigenvalues beyond chance; 0 if uncorrelated.


class Combined(NamedTuple):
    """What :func:`combine_sites` returns: one linear model, and each site's weight in it."""

    coef: Array
    intercept: float
    weights: Array
    cautious: bool  # Whether the summaries showed correlated or unevenly scaled columns.


def summarize_site(X: ArrayLike, y: ArrayLike, features: Iterable[int]) -> SiteSummary:
    r"""Fit :math:`b = X^+ y` to one site's centred data, and describe how far it can be trusted.

    This is the distributed use that the paper's Section 1 suggests; see :doc:`/chapters/sites`. The summary
    holds no row, but it is **no privacy guarantee**: means and coefficients can reveal individuals.

    Parameters
    ----------
    X : array of shape (n_i, p_i)
        This site's rows and columns only; at least 3 rows.
    y : array of shape (n_i,)
        Its response.
    features : sequence of int
        The global position of each column of `X`.

    Examples
    --------
    >>> summarize_site([[0], [1], [2]], [1, 3, 5], features=[7]).coef.round(6)
    array([2.])
    """
    X, y = checks.regression_data(X, y)
    (n, p), positions = X.shape, Candidate(features).features
    if len(positions) != p or positions.dtype.kind == "U":
        raise ValueError(f"features must give one whole-number position for each of the {p} columns of X.")
    if n < 3:
        raise ValueError(f"X has {n} row(s), which its summary would give away. A site needs at least 3.")
    limits.check_gram_size(n, p)
    with limits.blas_threads(X.size * min(X.shape)):
        design = prepare(X, y, intercept=True)
        coef, spectrum = solve(design, [Candidate(range(p))]).coefs[0], decompose(design)
    x_var, y_var = float(np.mean(design.x_norm**2)) / (n - 1), float(design.y @ design.y) / (n - 1)
    plain = SiteSummary(
        positions, coef, design.x_mean, n, design.y_mean, x_var, y_var, QUANTILES, 0 * QUANTILES, error=y_var
    )
    if not spectrum.z.any():
        return plain
    values, rank, grid = spectrum.values, len(spectrum.values), likelihood.models(spectrum)
    probability, trusted = likelihood.probability(spectrum, grid), grid.kept * spectrum.z**2 / values
    below = np.cumsum(probability) - probability / 2
    (error,), _ = member_errors(spectrum, np.array([spectrum.columns]), np.array([spectrum.rows]), np.zeros(1))
    share = rank / spectrum.rows if spectrum.spare else 1 - np.mean(1 / values) ** 2 / np.mean(values**-2.0)
    return plain._replace(
        explained=np.interp(QUANTILES, below, grid.snr / (1 + grid.snr)),
        alignment=np.interp(QUANTILES, below, trusted.sum(axis=1)),
        alignment_var=float((probability * grid.noise) @ trusted @ (1 / values)),
        kept=rank / spectrum.columns,
        error=float(error),
        noisy_share=float(share),
        correlation=float(spectrum.columns * (values @ values) / values.sum() ** 2 - 1 - (spectrum.columns + 7) / n),
    )


def _own_alignments(sites: Sequence[SiteSummary], member: Array) -> tuple[Array, Array]:
    """The mean and variance of each ``coef @ beta``, once all sites have shown how evenly the signal is spread."""
    explained, alignment = np.array([s.explained for s in sites]), np.array([s.alignment for s in sites])
    # Beta priors around each site's share of the columns, over a grid of total signal and of evenness.
    total, evenness = (axis.reshape(-1, 1, 1) for axis in np.meshgrid(QUANTILES, [0.3, 1, 4, 16]))
    mean = total * member.sum(axis=1, keepdims=True) / member.any(axis=0).sum()
    a, b = evenness / (1 - mean), evenness / mean
    density = np.exp((a - 1) * np.log(explained) + (b - 1) * np.log1p(-explained) - betaln(a, b)) + 1e-200
    evidence = density.sum(axis=2, keepdims=True)
    chance = np.sum(softmax(np.log(evidence).sum(axis=1, keepdims=True), axis=0) * density / evidence, axis=0)
    own = np.sum(chance * alignment, axis=1)
    return own, np.sum(chance * (alignment - own[:, None]) ** 2, axis=1) + [s.alignment_var for s in sites]


def _alignments(sites: Sequence[SiteSummary], coefs: Array, member: Array) -> Array:
    """Each site's ``coef @ beta``: its own estimate, improved by the others that have the same columns."""
    kept, (own, own_var) = np.array([s.kept for s in sites]), _own_alignments(sites, member)
    unbiased, sizes = coefs / kept[:, None], member.sum(axis=1)
    squares = np.sum(unbiased**2, axis=1)
    # A site's noise is alike in all its columns, so the shared ones measure it for all.
    noise, noise_var = (squares - own / kept) / sizes, own_var / (kept * sizes) ** 2
    scatter = np.maximum(noise, 1e-12 * squares.max())
    precision = member * np.divide(1, scatter, out=np.zeros(len(sites)), where=squares > 0)[:, None]
    total, pooled = precision.sum(axis=0), np.sum(precision * unbiased, axis=0)
    for i in np.flatnonzero(noise_var):
        shared = (member[i] > 0) & (total - precision[i] > 1e-6 * total)
        if shared.sum() >= 10:
            u, weight = unbiased[i, shared], (total - precision[i])[shared]
            others = (pooled[shared] - precision[i, shared] * u) / weight
            variance = (u**2 @ (1 / weight) + 2 * noise[i] ** 2 * len(u) * (1 - len(u) / sizes[i])) / len(u) ** 2
            noise[i] += (np.mean(u * (u - others)) - noise[i]) * noise_var[i] / (noise_var[i] + variance)
    return kept * (squares - sizes * noise)


def _cautious_weights(sites: Sequence[SiteSummary], member: Array, y_var: float, sum_to_one: bool) -> Array:
    """For correlated columns, where no summary shows how two sites' predictions overlap. Stays on the simplex."""
    n, error, share, own_var = np.array(
        [(s.n, s.error if s.y_var else y_var, s.noisy_share, s.y_var or y_var) for s in sites]
    ).T
    floor = error * (1 - share)
    # A site whose y happens to vary little looks too good, the more so the less it explains.
    floor *= (y_var / own_var) ** np.minimum(floor / own_var, 1)
    # Tall sites with the same columns have the same floor; chance differences would swamp their weights.
    kinds = np.unique(np.column_stack([member, [s.kept for s in sites], share > 0]), axis=0, return_inverse=True)[
        1
    ].ravel()
    certainty = n * (1 - share) + 1e-9
    floor = (np.bincount(kinds, certainty * floor) / np.bincount(kinds, certainty))[kinds]
    per_column = np.maximum(y_var - floor, 0) / member.sum(axis=1)
    signal = np.where(member > 0, per_column[:, None], per_column.max()).min(axis=0)
    shared = overlaps([s.features for s in sites], member.shape[1], signal)
    # Within a few rows of the pole, a fit's variance is far above its typical value.
    noise = floor * share / (1 - share) * np.where(np.abs(n - 1 - member.sum(axis=1)) <= 3, 100, 1)
    linear = np.append(floor - shared.diagonal(), y_var) / 2
    H = np.pad(shared + np.diag(noise), (0, 1)) + linear + linear[:, None]
    return optimal_weights(H[:-1, :-1], "simplex") if sum_to_one else optimal_weights(H, "simplex")[:-1]


def _intercept(sites: Sequence[SiteSummary], member: Array, coef: Array, x_var: float, y_var: float) -> float:
    """Each site implies one. Where means differ between sites, trust those that have the columns that matter."""
    n, y_means = np.array([(s.n, s.y_mean) for s in sites]).T
    means = np.zeros(member.shape)
    for row, site in zip(means, sites, strict=True):
        row[site.features] = site.x_mean
    pooled = n @ means / np.maximum(n @ member, 1)
    shifts, shared = member * (means - pooled), member * (member.sum(axis=0) > 1)
    drift = max(np.sum(shared * (shifts**2 - x_var / n[:, None])), 0) / max(shared.sum(), 1)
    doubt = (y_var or 1) / n + drift * ((1 - member) @ np.abs(coef)) ** 2
    return float(np.average(y_means - (pooled + shifts) @ coef, weights=1 / doubt))


def combine_sites(summaries: Iterable[SiteSummary], p: int, *, sum_to_one: bool = False) -> Combined:
    r"""Merge the sites' fits into :math:`\sum_i w_i b_i`, with weights that minimise the estimated risk.

    The sites must have different rows of one population. This is equation 6 with weights learned from
    summaries; see :doc:`/chapters/sites`.

    Parameters
    ----------
    summaries : list of SiteSummary
        From :func:`summarize_site`.
    p : int
        The number of columns in all. A column that no site has gets the coefficient 0.
    sum_to_one : bool
        Impose the paper's constraint. Free weights do better on uncorrelated columns. Where the summaries
        show correlated ones or uneven scales, the weights are cautious: non-negative, with a sum of at most one.

    Returns
    -------
    Combined
        With `coef`, `intercept`, `weights`, and the flag `cautious`.

    Examples
    --------
    >>> X, y = draw_data(4000, [1.0, 2.0], 1.0, random_state=0)
    >>> sites = [summarize_site(X[:2000, :1], y[:2000], [0]), summarize_site(X[2000:, 1:], y[2000:], [1])]
    >>> combine_sites(sites, p=3).coef.round()
    array([1., 2., 0.])
    """
    sites, p = list(summaries), checks.count("p", p)
    if not sites or not all(isinstance(site, SiteSummary) for site in sites):
        raise ValueError("summaries must be a list of one or more results of summarize_site.")
    limits.check_candidate_count("summaries", len(sites))
    if (last := max(site.features.max() for site in sites)) >= p:
        raise ValueError(f"p is {p}, but a site has column {last}, numbered from 0. Raise p.")
    member, n = membership([s.features for s in sites], p), np.array([s.n for s in sites])
    coefs = np.zeros((len(sites), p))
    for row, site in zip(coefs, sites, strict=True):
        row[site.features] = site.coef
    x_var, y_var, correlation = n @ [(s.x_var, s.y_var, s.correlation) for s in sites] / n.sum()
    # Predicting zero is one more candidate: the weight that it takes frees the sum of the others.
    linear = np.append(_alignments(sites, coefs, member) if coefs.any() else np.zeros(len(sites)), 0)
    H = np.pad(coefs @ coefs.T, (0, 1)) - linear - linear[:, None] + np.diag(1e-6 * np.abs(linear))
    free = optimal_weights(H)[:-1]
    variances = np.array([s.x_var for s in sites])
    # Columns that differ in spread, or sites that together explain more than there is, break the assumption too.
    cautious = correlation > 0.05 or variances.max() > 3 * variances.min() or x_var * free @ linear[:-1] > 1.25 * y_var
    if cautious:
        weights = _cautious_weights(sites, member, y_var, sum_to_one)
    else:
        weights = optimal_weights(H[:-1, :-1]) if sum_to_one else free
    return Combined(coef := weights @ coefs, _intercept(sites, member, coef, x_var, y_var), weights, bool(cautious))
