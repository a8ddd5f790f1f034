import numpy as np
import pytest
from oracles import leave_one_out

import modavg as ma
from modavg import RandomEnsembleRegressor as Ensemble
from modavg.ensemble.tuning import member_errors
from modavg.linalg.design import prepare
from modavg.linalg.spectrum import decompose


@pytest.mark.parametrize(
    ("columns", "rows", "ridge"), [(100, 400, 0), (600, 150, 0), (100, 250, 0), (400, 200, 0), (200, 200, 0.5)]
)
def test_predicted_member_errors_match_theory(columns, rows, ridge):
    n, beta = 400, np.full(600, 0.06)

    def predicted(X, y, rng):
        sizes = np.array([[columns], [rows], [ridge * rows]])
        return np.ravel(member_errors(decompose(prepare(X, y)), *sizes))

    drawn = [
        ma.Candidate(c.features, c.samples, ridge) for c in ma.random_candidates(n, 600, 20, columns / 600, rows / n, 0)
    ]
    H = 1 + ma.risk_matrix(drawn, n, beta, 1.0)
    found = ma.simulate_statistic(predicted, n, beta, 1.0, reps=12, random_state=0).mean(axis=0)
    assert found == pytest.approx([H.diagonal().mean(), H[np.triu_indices(20, 1)].mean()], rel=0.05)


@pytest.mark.parametrize(("n", "p", "m"), [(150, 300, 30), (300, 100, 5), (150, 300, 1)])
def test_tuned_fractions_are_nearly_the_best(n, p, m):
    def limit(X, y, rng):
        model = Ensemble(m, estimate_error=False, random_state=rng).fit(X, y)
        return ma.ensemble_risk(m, model.feature_fraction_, model.sample_fraction_, p / n, 2, 1)

    risks = ma.simulate_statistic(limit, n, np.full(p, (2 / p) ** 0.5), 1.0, reps=20, random_state=0)
    assert risks.mean() < 1.05 * ma.optimal_ensemble(m, p / n, 2, 1).risk


@pytest.mark.parametrize(("alpha", "eta"), [(0.2, 1.0), (0.9, 0.6)])
def test_prediction_error_is_leave_one_out(alpha, eta, rng):
    X, y = rng.normal(size=(15, 25)), rng.normal(size=15)
    model = Ensemble(3, feature_fraction=alpha, sample_fraction=eta, estimate_error=True, random_state=0).fit(X, y)
    E = np.array([leave_one_out(X, y, c, intercept=True) for c in model.candidates_])
    pairs = [np.mean((E.sum(axis=0) - left_out) ** 2) / 4 for left_out in E]
    assert model.prediction_error_ == pytest.approx(np.mean(E.mean(axis=0) ** 2))
    assert model.predicted_error([1, 2, 3]) == pytest.approx([np.mean(E**2), np.mean(pairs), model.prediction_error_])


def test_a_given_fraction_is_kept_and_a_refit_forgets_the_old_error(rng):
    X, y = rng.normal(size=(40, 60)), rng.normal(size=40)
    model = Ensemble(sample_fraction=0.5).fit(X, y)
    assert model.sample_fraction_ == 0.5
    assert model.prediction_error_ > 0
    assert not hasattr(model.set_params(feature_fraction=0.1).fit(X, y), "prediction_error_")


@pytest.mark.parametrize("unit", [1e-9, 1e7, 1e12])
def test_a_column_in_extreme_units_does_not_send_the_tuning_to_the_pole(unit):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(60, 5)) @ rng.normal(size=(5, 400)) / 2 + rng.normal(size=(60, 400))
        y = X @ rng.normal(size=400) / 10 + rng.normal(size=60)
        X[:, 0] = unit * (100 + rng.normal(size=60))
        model = Ensemble(random_state=0).fit(X, y)
        assert abs(model.candidates_[0].size / (60 * model.sample_fraction_) - 1) > 0.1
        assert model.prediction_error_ < 1.2 * Ensemble(random_state=0).fit(X[:, 1:], y).prediction_error_
