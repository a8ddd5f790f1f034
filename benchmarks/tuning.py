"""The self-tuned ensemble against the best fractions in hindsight, and against sklearn-ensemble-cv."""

import numpy as np
from common import save
from joblib import Parallel, delayed
from peers import ecv_ensemble
from problems import ensemble_groups

import modavg as ma


def measure(problem, m=20, reps=48):
    n, p, cov = problem.n, len(problem.beta), problem.cov
    sizes = min(n, p) * np.array([0.04, 0.1, 0.17, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.93])
    fractions = [(k / p, 1.0) for k in sizes] + [(1.0, k / n) for k in sizes] + [(1.0, 1.0)]

    def outcome(X, y, rng):
        tuned = ma.RandomEnsembleRegressor(m, random_state=rng).fit(X, y)
        fixed = [
            ma.RandomEnsembleRegressor(m, feature_fraction=a, sample_fraction=e, random_state=rng) for a, e in fractions
        ]
        risks = [problem.risk(model.fit(X, y).coef_) for model in fixed]
        return [problem.risk(tuned.coef_), tuned.prediction_error_, tuned.intercept_**2, *risks]

    def peer(X, y, rng):
        coef, promised = ecv_ensemble(X, y, m)
        return problem.risk(coef), promised

    draws = ma.simulate_statistic(outcome, n, problem.beta, 1.0, cov, reps=reps, random_state=0)
    (ours, promised, offset), best = draws.mean(axis=0)[:3], draws[:, 3:].mean(axis=0).argmin() + 3
    # The peer is slow, so it sees the first few of the same data sets.
    theirs, their_promise = ma.simulate_statistic(peer, n, problem.beta, 1.0, cov, reps=3, random_state=0).mean(axis=0)
    return {
        "problem": problem.name,
        "risk, modavg": ours / draws[:, best].mean(),
        "risk, ECV": theirs / draws[:3, best].mean(),
        "error ratio, modavg": promised / (1 + ours + offset),
        "error ratio, ECV": their_promise / (1 + theirs),
    }


if __name__ == "__main__":
    save("tuning", Parallel(-1)(delayed(measure)(p) for group in ensemble_groups().values() for p in group))
