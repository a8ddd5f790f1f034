"""What users would run instead of modavg."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression

from modavg import optimal_weights
from modavg.book.experiments import ALPHAS, FIGURES


def ecv_ensemble(X, y, m):
    """sklearn-ensemble-cv on a 12-point grid, then a refit: the coefficients and the predicted error."""
    from sklearn_ensemble_cv import ECV  # Importing it compiles code, which only these runs should wait for.

    # It needs rows that a pair of members leaves out, so the row fraction stays below 1.
    grid = {"max_features": np.array([0.1, 0.3, 0.6, 1.0]), "max_samples": np.array([0.3, 0.55, 0.8])}
    fixed = {"bootstrap": False, "random_state": 0}
    _, found = ECV(X, y, LinearRegression, {}, grid, {}, fixed, M=m, M0=min(m, 10), M_max=m, n_jobs=1)
    model = BaggingRegressor(LinearRegression(), **found["best_params_ensemble"]).fit(X, y)
    coef = np.zeros(X.shape[1])
    for member, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        coef[columns] += member.coef_ / m
    return coef, found["best_score_extrapolate"]


def jackknife(X, y, sizes):
    """Jackknife weights as one would first write them: one fit, with its leverages, for each candidate."""
    n, X, y = len(y), X - X.mean(axis=0), y - y.mean()
    residuals = []
    for k in sizes:
        inverse = np.linalg.pinv(X[:, :k])
        if k < n - 1:
            leverage = 1 / n + np.einsum("ij,ji->i", X[:, :k], inverse)
            residuals.append((y - X[:, :k] @ (inverse @ y)) / (1 - leverage))
        else:
            residuals.append(inverse.T @ (inverse @ y) / np.sum(inverse**2, axis=0))
    E = np.column_stack(residuals)
    return optimal_weights(E.T @ E, "simplex")


def figure(number, reps):
    """The fits behind one of Figures 5-8, each by lstsq."""
    rng = np.random.default_rng(0)
    for _ in range(reps):
        n = 500 if number < 7 else 200
        X, y = rng.standard_normal((n, 2 * n)), rng.standard_normal(n)
        if number < 7:
            for gamma in (FIGURES[number].gamma_1, *FIGURES[number].gamma_2):
                np.linalg.lstsq(X[:, : round(gamma * n)], y)
        else:
            for alpha in np.repeat(ALPHAS, 30):
                rows = rng.permutation(n)[: n if number == 7 else round(0.6 * n)]
                np.linalg.lstsq(X[np.ix_(rows, rng.permutation(2 * n)[: round(2 * alpha * n)])], y[rows])


def bare_calls(n, p, m, alpha, eta):
    """The products, factorisations, condition checks and solves that an ensemble needs, on arrays already in place."""
    rows, columns = round(eta * n), round(alpha * p)
    (side, all_side), (length, all_length) = sorted([(columns, p), (rows, n)])
    # One product for all members, less what each leaves out, where that is cheaper than one product each.
    shared = m * (2 * length - all_length) * side**2 >= all_length * all_side**2
    rng = np.random.default_rng(0)
    whole = rng.standard_normal((all_length * shared, all_side * shared))
    Z = rng.standard_normal((all_length - length if shared else length, side))
    G, ones, probes = np.cov(rng.standard_normal((side, 2 * side))), np.ones(side), np.ones((side, 4), order="F")

    def run():
        whole.T @ whole
        for _ in range(m):
            if len(Z):
                Z.T @ Z
            factor = dpotrf(G.T, lower=True)[0]
            dtrtrs(factor, probes, lower=True)
            dpotrs(factor, ones, lower=True)

    return run
