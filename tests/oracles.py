"""Slow, plain versions of what the package computes, by another road."""

import numpy as np


def refit(X, y, candidate, intercept=False, weight=None, without=()):
    """One candidate by `lstsq`, as (coefficients, intercept). Leaving rows out keeps the total penalty."""
    rows = np.arange(len(y)) if candidate.samples is None else candidate.samples
    weight = np.ones(len(y)) if weight is None else weight
    penalty = candidate.ridge * weight[rows].sum()
    rows = rows[~np.isin(rows, without)]
    if not len(rows):
        return np.zeros(X.shape[1]), np.average(y, weights=weight) * intercept
    Z, target, root = X[np.ix_(rows, candidate.features)], y[rows], np.sqrt(weight[rows])
    z_mean = np.average(Z, axis=0, weights=root**2) * intercept if Z.size else np.zeros(0)
    y_mean = np.average(target, weights=root**2) * intercept
    A = np.vstack([(Z - z_mean) * root[:, None], np.sqrt(penalty) * np.eye(Z.shape[1])])
    A[np.abs(A) < 1e-14] = 0
    b = np.linalg.lstsq(A, np.append((target - y_mean) * root, np.zeros(Z.shape[1])), rcond=1e-12)[0]
    coef = np.zeros(X.shape[1])
    coef[candidate.features] = b
    return coef, y_mean - z_mean @ b


def leave_one_out(X, y, candidate, intercept=False, weight=None):
    fits = [refit(X, y, candidate, intercept, weight, without=k) for k in range(len(y))]
    return np.array([y[k] - X[k] @ coef - offset for k, (coef, offset) in enumerate(fits)])


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / (np.linalg.norm(expected) or 1)
