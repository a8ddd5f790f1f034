import numpy as np
import pytest

import modavg as ma
from modavg import Candidate

X, y, beta, one = np.eye(4, 3), np.ones(4), np.ones(3), [Candidate([0])]

CASES = [
    ("X contains NaN", lambda: ma.fit_candidates(X * np.nan, y, one)),
    ("y contains NaN", lambda: ma.estimate_snr(X, y * np.inf, method="moments")),
    ("X must hold real", lambda: ma.fit_candidates(X * 1j, y, one)),
    ("X has 4 rows but y has 3", lambda: ma.fit_candidates(X, y[:3], one)),
    ("y must have 1", lambda: ma.fit_candidates(X, X, one)),
    ("features repeats 1", lambda: Candidate([1, 0, 1])),
    ("features holds -1", lambda: Candidate([-1])),
    ("features must be", lambda: Candidate([0.5])),
    ("boolean mask", lambda: Candidate([True, False])),
    ("samples repeats", lambda: Candidate([0], [2, 2])),
    ("samples is empty", lambda: Candidate([0], [])),
    ("ridge must be 0 or more", lambda: Candidate([0], ridge=-1)),
    (r"candidates\[0\].features holds column 3", lambda: ma.fit_candidates(X, y, [Candidate([3])])),
    (r"candidates\[0\].samples holds row 4", lambda: ma.risk_matrix([Candidate([0], [4])], 4, beta, 1)),
    ("candidates must be", lambda: ma.fit_candidates(X, y, [])),
    ("sizes must be", lambda: ma.nested_candidates([-1])),
    ("feature_fraction must be in", lambda: ma.random_candidates(4, 3, 2, 0)),
    ("sample_fraction must be in", lambda: ma.random_candidates(4, 3, 2, 1, 1.5)),
    ("noise_var must be 0 or more", lambda: ma.risk_matrix(one, 4, beta, -1)),
    ("beta contains NaN", lambda: ma.risk_matrix(one, 4, beta * np.nan, 1)),
    ("n must be a whole number", lambda: ma.risk_matrix(one, 4.5, beta, 1)),
    ("alpha must be in", lambda: ma.ensemble_risk(2, [0.5, 2], 1, 1, 1, 1)),
    ("m must be 1 or more", lambda: ma.ensemble_risk(np.nan, 0.5, 1, 1, 1, 1)),
    ("signal_var must be 0 or more", lambda: ma.optimal_ensemble(2, 1, -1, 1)),
    ("third value of gamma", lambda: ma.pair_risk((1, 2, 1.5), signal_var=1, noise_var=1)),
    ("design must be one of", lambda: ma.simulate_risk_matrix(one, 4, beta, 1, reps=2, design="cauchy")),
    ("reps must be", lambda: ma.simulate_risk_matrix(one, 4, beta, 1, reps=1)),
    ("H must be a square", lambda: ma.optimal_weights(X)),
    ("H contains NaN", lambda: ma.optimal_weights([[np.nan]])),
    ("of H is infinite", lambda: ma.optimal_weights([[np.inf]])),
    ("constraint must be", lambda: ma.optimal_weights([[1]], "box")),
    ("weights must be", lambda: ma.ModelAveragingRegressor(one, weights=[0.5]).fit(X, y)),
    ("weights must be one of", lambda: ma.ModelAveragingRegressor(one, weights="best").fit(X, y)),
]


@pytest.mark.parametrize(("message", "call"), CASES, ids=[message for message, _ in CASES])
def test_the_error_names_the_argument(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y, sets: ma.ModelAveragingRegressor(sets).fit(X, y).coef_,
        lambda X, y, sets: ma.estimate_snr(X, y, sets).shared_signal,
        ma.fit_candidates,
        ma.jackknife_criterion,
        ma.plugin_criterion,
    ],
)
def test_integer_labels_are_never_taken_as_positions(call):
    pd = pytest.importorskip("pandas")
    X, y = ma.draw_data(400, np.full(6, 0.3), 1.0, random_state=0)
    labelled = pd.DataFrame(X, columns=range(1, 7))
    with pytest.raises(ValueError, match="also labels of X's columns"):
        call(labelled, y, [[1, 2]])
    assert call(labelled.rename(columns=str), y, [["1", "2"]]) == pytest.approx(call(pd.DataFrame(X), y, [[0, 1]]))
