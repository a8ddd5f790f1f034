"""Every heuristic in the estimators, the posterior and the error estimates, and how to switch it off."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import modavg as ma
from modavg.averaging.automatic import KINDS
from modavg.averaging.columns import _ridge_scale


class Heuristic(NamedTuple):
    """`measure` names what it should improve. `off` maps names within modavg to what replaces them."""

    measure: str
    off: dict


PINNED = 1e9  # A precision that holds an effect at its centre.

HEURISTICS = {
    "cover": Heuristic("regret", {"signal.prior.COVER_PRECISION": PINNED, "signal.prior.COVER_EFFECT": 0}),
    "spread": Heuristic("regret", {"signal.prior.SPREAD_PRECISION": PINNED}),
    "an effect for each set": Heuristic("regret", {"signal.prior.SET_PRECISION": PINNED}),
    "outliers": Heuristic("regret", {"signal.prior.OUTLIERS_PER_RANK": 1e-100}),
    "letting outliers fall slowly": Heuristic("regret", {"signal.posterior.OUTLIER_DAMPING": 0}),
    "more than one Newton step": Heuristic("regret", {"signal.posterior.MAX_STEPS": 1}),
    "shrinking the covariance": Heuristic("regret", {"averaging.fitted.covariance_shrinkage": lambda spectrum: 0.0}),
    "using correlations": Heuristic("regret", {"averaging.fitted.covariance_shrinkage": lambda spectrum: 1.0}),
    "negative weights": Heuristic(
        "regret", {"averaging.rules.optimal_weights": lambda H: ma.optimal_weights(H, "simplex")}
    ),
    "prior on the signal's share": Heuristic(
        "noise error", {"signal.evidence.log_prior": lambda *_: 0, "signal.evidence.log_prior_slope": lambda *_: 0}
    ),
    "optimism of the prior": Heuristic("promise, auto", {"signal.posterior.OPTIMISM": 0}),
    "optimism of chosen weights": Heuristic("promise, jackknife", {"averaging.error.OPTIMISM": 0}),
    "posterior for large candidates": Heuristic("promise, jackknife", {"averaging.error.LARGE": np.inf}),
    "leave-one-out for small ones": Heuristic("promise, jackknife", {"averaging.error.LARGE": 0}),
    "expected squares": Heuristic(
        "ensemble risk", {"ensemble.tuning._expected_squares": lambda s: (s.z**2, s.rss / max(s.spare, 1))}
    ),
    "ignoring units in tall members": Heuristic("ensemble risk", {"ensemble.tuning.UNEVEN_UNITS": np.inf}),
    "leaning to strong or weak directions": Heuristic("interval misses", {"signal.interval.UNCORRELATED": 0}),
    "sampling of rows": Heuristic("interval misses", {"signal.interval.ROW_SAMPLING": 0}),
    **{
        f"{kind} candidates": Heuristic("default error", {"averaging.automatic.KINDS": [k for k in KINDS if k != kind]})
        for kind in KINDS[1:]
    },
    "three shuffles": Heuristic("default error", {"rows.splits.MOST_SHUFFLES": 1}),
    "averaging the folds' models": Heuristic("default error", {"averaging.automatic.MOST_SHUFFLES": 0}),
    "scaling columns by their range": Heuristic(
        "default error", {"averaging.columns._ridge_scale": lambda ranges, kurtosis: _ridge_scale(1, kurtosis)}
    ),
    "penalising spiky columns": Heuristic("default error", {"averaging.columns.SPIKY": np.inf}),
    "paths of over 30 steps": Heuristic("default error", {"averaging.paths.MOST_STEPS": 30}),
    "exact paths only on tall data": Heuristic("default error", {"averaging.paths.TALL": 1}),
    "promising no chance gain": Heuristic("promise, default", {"averaging.automatic.CHANCE": 0}),
    "trusting pooled shuffles more": Heuristic("promise, default", {"averaging.automatic.REPEAT_POWER": 0}),
}
# These are there to save time, so they need only cost little.
SHORTCUTS = {
    "stopping paths early": Heuristic("default error", {"averaging.paths.SPARE_STEPS": 300}),
    "giving up a losing path": Heuristic("default error", {"averaging.paths.TRIAL_STEPS": 300}),
    "exact paths": Heuristic("default error", {"averaging.paths.TALL": np.inf}),
    "shortlists of columns": Heuristic("default error", {"averaging.automatic.SHORTLIST": 10**9}),
    "single precision": Heuristic("default error", {"averaging.folds.SINGLE_FROM": np.inf}),
    "one shuffle of large data": Heuristic(
        "default error", {"rows.splits.SHUFFLED_ROWS": 10**9, "rows.splits.SHUFFLED_ENTRIES": 10**12}
    ),
}
PARTS = HEURISTICS | SHORTCUTS


@contextmanager
def without(name):
    """None leaves them all on."""
    with ExitStack() as stack:
        for target, replacement in (PARTS[name].off if name else {}).items():
            stack.enter_context(patch(f"modavg.{target}", replacement))
        yield


def _draws(problem, statistic, reps):
    draws = ma.simulate_statistic(statistic, problem.n, problem.beta, 1.0, problem.cov, reps=reps, random_state=7)
    return draws.mean(axis=0)


def _average(problem, rule):
    return ma.ModelAveragingRegressor(problem.candidates, weights=rule, fit_intercept=False)


def regret(problem, reps):
    """The default weights' risk, over the limit for the best fixed ones."""
    H = ma.risk_matrix(problem.candidates, problem.n, problem.beta, 1.0, problem.cov)
    best, model = ma.optimal_weights(H), _average(problem, "auto")
    return _draws(problem, lambda X, y, rng: problem.risk(model.fit(X, y).coef_), reps) / (best @ H @ best)


def noise_error(problem, reps):
    """The root mean square error of the noise variance."""
    return (
        _draws(problem, lambda X, y, rng: (ma.estimate_snr(X, y, problem.candidates).noise_var - 1) ** 2, reps) ** 0.5
    )


def promise(rule):
    """The factor, up or down, by which prediction_error_ misses the true error."""

    def measure(problem, reps):
        def errors(X, y, rng):
            model = _average(problem, rule).fit(X, y)
            return model.prediction_error_, 1 + problem.risk(model.coef_)

        promised, true = _draws(problem, errors, reps)
        return max(promised / true, true / promised)

    return measure


def ensemble_risk(problem, reps):
    def risk(X, y, rng):
        return problem.risk(ma.RandomEnsembleRegressor(20, estimate_error=False, random_state=0).fit(X, y).coef_)

    return _draws(problem, risk, reps)


def interval_misses(problem, reps):
    """1 plus the share of intervals that miss the true SNR, so that a gain of 1% is one more interval in a hundred."""

    def misses(X, y, rng):
        low, high = ma.estimate_snr(X, y, method="likelihood").snr_interval
        return not low <= problem.risk(0 * problem.beta) <= high

    return 1 + _draws(problem, misses, reps)


def _default_errors(sample, reps):
    """The promised and the true error, over random choices of the training rows."""
    rng, errors = np.random.default_rng(7), []
    for _ in range(reps):
        train, test = np.split(rng.permutation(len(sample.y)), [sample.training_rows])
        model = ma.ModelAveragingRegressor().fit(sample.X[train], sample.y[train])
        errors.append([model.prediction_error_, np.mean((model.predict(sample.X[test]) - sample.y[test]) ** 2)])
    return np.mean(errors, axis=0)


def default_promise(sample, reps):
    promised, true = _default_errors(sample, reps)
    return max(promised / true, true / promised)


MEASURES = {
    "default error": lambda sample, reps: _default_errors(sample, reps)[1],
    "promise, default": default_promise,
    "regret": regret,
    "noise error": noise_error,
    "promise, auto": promise("auto"),
    "promise, jackknife": promise("jackknife"),
    "ensemble risk": ensemble_risk,
    "interval misses": interval_misses,
}


def score(measure, problem, reps, switched_off=None):
    """Lower is better. Every call draws the same data sets."""
    with without(switched_off):
        return float(MEASURES[measure](problem, reps))
