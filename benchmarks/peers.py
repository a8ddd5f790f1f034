"""What users would run instead of modavg."""

import numpy as np
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression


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
