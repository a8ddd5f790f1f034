"""Risk of combine_sites over that of the best fixed weights that sum to one."""

from itertools import product

import numpy as np
from common import save
from joblib import Parallel, delayed
from problems import Problem, coefficients, covariance

import modavg as ma

# Each site's rows, and its first and last column as fractions of p = 200.
LAYOUTS = {
    "tall": [(300, 0, 1), (500, 0, 1), (1000, 0, 1)],
    "wide": [(60, 0, 1), (80, 0, 1), (100, 0, 1), (140, 0, 1)],
    "disjoint": [(150, 0, 0.25), (100, 0.25, 0.5), (200, 0.5, 0.75), (120, 0.75, 1)],
    "mixed": [(200, 0, 0.3), (80, 0, 0.8), (100, 0.3, 0.8), (300, 0.1, 0.9), (50, 0.4, 0.9)],
    "many": [(40 + 10 * k, k % 3 / 10, 0.5 + k % 5 / 10) for k in range(16)],
}


def measure(layout, cov_kind, signal, snr, p=200, reps=40):
    cov, edges = covariance(cov_kind, p), np.cumsum([0] + [rows for rows, *_ in LAYOUTS[layout]])
    problem = Problem(layout, edges[-1], coefficients(signal, p, snr, cov, np.random.default_rng(0)), cov)
    sites = [
        ma.Candidate(range(round(first * p), round(last * p)), range(start, start + rows))
        for (rows, first, last), start in zip(LAYOUTS[layout], edges[:-1], strict=True)
    ]
    best = ma.optimal_weights(ma.risk_matrix(sites, problem.n, problem.beta, 1.0, cov))

    def risks(X, y, rng):
        summaries = [ma.summarize_site(X[np.ix_(c.samples, c.features)], y[c.samples], c.features) for c in sites]
        fits = [ma.ModelAveragingRegressor(sites, weights=best).fit(X, y).coef_]
        fits += [ma.combine_sites(summaries, p, sum_to_one=constrained).coef for constrained in (True, False)]
        fits.append(ma.ModelAveragingRegressor(sites, weights="equal").fit(X, y).coef_)
        return [problem.risk(coef) for coef in fits]

    optimum, constrained, free, equal = ma.simulate_statistic(
        risks, problem.n, problem.beta, 1.0, cov, reps=reps, random_state=0
    ).mean(axis=0)
    names = {"layout": layout, "columns": cov_kind, "signal": signal, "SNR": snr}
    return names | {"sum to one": constrained / optimum, "default": free / optimum, "equal": equal / optimum}


if __name__ == "__main__":
    cases = [
        *product(LAYOUTS, ["identity"], ["normal", "1/k"], [0.5, 4]),
        *product(LAYOUTS, ["ar 0.7", "spiked"], ["smooth"], [2]),
    ]
    save("sites", Parallel(-1)(delayed(measure)(*case) for case in cases))
