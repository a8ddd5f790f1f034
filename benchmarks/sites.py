"""The merge of sites, on real data and on uncorrelated columns: python benchmarks/sites.py DATA_FOLDER"""

from itertools import product

import numpy as np
from common import data_sets, save
from joblib import Parallel, delayed
from problems import coefficients

import modavg as ma

# The sites' shares of the rows, and the share of the columns that each one holds.
SIZES = {"2 equal": [1, 1], "3 unequal": [1, 2, 5], "4 equal": [1] * 4, "8 equal": [1] * 8}
COLUMN_SHARES = [1, 0.7]
SPLITS = 5
# Each site's rows, and its first and last column as fractions of p = 200.
LAYOUTS = {
    "tall": [(300, 0, 1), (500, 0, 1), (1000, 0, 1)],
    "wide": [(60, 0, 1), (80, 0, 1), (100, 0, 1), (140, 0, 1)],
    "disjoint": [(150, 0, 0.25), (100, 0.25, 0.5), (200, 0.5, 0.75), (120, 0.75, 1)],
    "mixed": [(200, 0, 0.3), (80, 0, 0.8), (100, 0.3, 0.8), (300, 0.1, 0.9), (50, 0.4, 0.9)],
    "many": [(40 + 10 * k, k % 3 / 10, 0.5 + k % 5 / 10) for k in range(16)],
}


def summaries(X, y, sites):
    return [ma.summarize_site(X[np.ix_(c.samples, c.features)], y[c.samples], c.features) for c in sites]


def one_split(X, y, sizes, share, rng):
    """The test error of each way, with a quarter of the rows kept for testing."""
    n, p = X.shape
    train, test = np.split(rng.permutation(n), [3 * n // 4])
    parts = np.split(train, np.cumsum(sizes[:-1]) * len(train) // sum(sizes))
    sent = summaries(X, y, [ma.Candidate(rng.permutation(p)[: round(share * p)], rows) for rows in parts])
    alone = np.array([X[np.ix_(test, site.features)] @ site.coef + site.intercept for site in sent])
    predicted = {
        "plain mean": np.average(alone, axis=0, weights=[site.n for site in sent]),
        "modavg": ma.combine_sites(sent, p).predict(X[test]),
        "free weights": ma.combine_sites(sent, p, sum_to_one=False).predict(X[test]),
        "largest site": alone[-1],
        "pooled data": ma.ModelAveragingRegressor().fit(X[train], y[train]).predict(X[test]),
    }
    return {way: np.mean((values - y[test]) ** 2) for way, values in predicted.items()}


def real(name, X, y, sizes, share):
    """Errors over that of a row-weighted mean of the sites' own models."""
    errors = [one_split(X, y, SIZES[sizes], share, np.random.default_rng(seed)) for seed in range(SPLITS)]
    totals = {way: sum(each[way] for each in errors) for way in errors[0]}
    plain = totals.pop("plain mean")
    return {"data": name, "sites": sizes, "columns": share} | {way: total / plain for way, total in totals.items()}


def uncorrelated(layout, signal, snr, p=200, reps=20):
    """Risks over that of min-norm fits with the best fixed weights that sum to one."""
    edges = np.cumsum([0] + [rows for rows, *_ in LAYOUTS[layout]])
    beta = coefficients(signal, p, snr, None, np.random.default_rng(0))
    sites = [
        ma.Candidate(range(round(first * p), round(last * p)), range(start, start + rows))
        for (rows, first, last), start in zip(LAYOUTS[layout], edges[:-1], strict=True)
    ]
    best = ma.optimal_weights(ma.risk_matrix(sites, edges[-1], beta, 1.0))

    def risks(X, y, rng):
        sent = summaries(X, y, sites)
        merged = [ma.combine_sites(sent, p, sum_to_one=constrained).coef for constrained in (True, False)]
        return [np.sum((coef - beta) ** 2) for coef in [best @ ma.fit_candidates(X, y, sites), *merged]]

    optimum, convex, free = ma.simulate_statistic(risks, edges[-1], beta, 1.0, reps=reps, random_state=0).mean(axis=0)
    return {"layout": layout, "signal": signal, "SNR": snr, "modavg": convex / optimum, "free weights": free / optimum}


if __name__ == "__main__":
    cases = product(data_sets(), SIZES, COLUMN_SHARES)
    save("sites_real", Parallel(-1)(delayed(real)(*data, sizes, share) for data, sizes, share in cases))
    cases = product(LAYOUTS, ["normal", "1/k"], [0.5, 4])
    save("sites_uncorrelated", Parallel(-1)(delayed(uncorrelated)(*case) for case in cases))
