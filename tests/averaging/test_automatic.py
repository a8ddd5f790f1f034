import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, Ridge

import modavg as ma
from modavg import ModelAveragingRegressor as Average
from modavg.averaging.automatic import _forward
from modavg.averaging.folds import PENALTIES, TallFold, WideFold
from modavg.linalg.design import NormalEquations, prepare
from modavg.linalg.gram import kernel


@pytest.mark.parametrize("wide", [False, True])
def test_a_fold_matches_scikit_learn(wide, rng):
    X, y = ma.draw_data(30, np.arange(8.0), 9.0, random_state=0)
    weight, scale, train, test = rng.uniform(0.5, 2, 30), rng.uniform(0.5, 2, 8), np.arange(22), np.arange(22, 30)
    design = prepare(X, y, True, weight)
    if wide:
        fold = WideFold(design, scale, kernel(design.X, scale), train, test)
    else:
        fold = TallFold(NormalEquations(design), train, test)
    w, Z = design.weight[train], X[train] * scale
    mean_eigenvalue = np.mean(w @ (Z - np.average(Z, axis=0, weights=w)) ** 2)
    ridge = Ridge(PENALTIES[15] * mean_eigenvalue).fit(Z, y[train], w)
    path = fold.ridge_path(scale)
    assert np.allclose(path.combine(np.eye(len(PENALTIES))[15]), ridge.coef_ * scale)
    assert fold.errors([path])[15, 15] == pytest.approx(
        design.weight[test] @ (ridge.predict(X[test] * scale) - y[test]) ** 2
    )


def test_forward_selection_matches_scikit_learn():
    X, y = ma.draw_data(30, np.arange(8.0), 90.0, 0.5 + 0.5 * np.eye(8), random_state=0)
    rows = np.arange(30)
    fold = TallFold(NormalEquations(prepare(X, y, True)), rows, rows)
    coef = _forward(fold, np.ones(8), np.ones(8)).values[:, 3]
    chosen = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3, cv=[(rows, rows)]).fit(X, y).support_
    assert np.array_equal(coef != 0, chosen)
    assert np.allclose(coef[chosen], LinearRegression().fit(X[:, chosen], y).coef_)


@given(
    n=st.integers(12, 40), p=st.integers(3, 60), binary=st.booleans(), intercept=st.booleans(), seed=st.integers(0, 99)
)
def test_units_and_order_of_columns_do_not_matter(n, p, binary, intercept, seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((n + 20, p)) < 0.2) * 1.0 if binary else rng.normal(size=(n + 20, p))
    X[:n, 1], X[:n, 2] = X[:n, 0], 0.1
    y = X[:n, 0] - X[:n, -1] + 0.3 * rng.normal(size=n)
    other = ((X + intercept * rng.normal(size=p)) * rng.choice([-1, 1], p) * 10 ** rng.uniform(-8, 8, p))[
        :, rng.permutation(p)
    ]
    first, second = (
        Average(fit_intercept=intercept, estimate_error=False).fit(A[:n], y).predict(A[n:]) for A in (X, other)
    )
    assert np.allclose(first, second, atol=1e-5)


@pytest.mark.parametrize(("n", "p"), [(30, 1000), (60, 200), (100, 10)])
def test_pure_noise_promises_nothing(n, p):
    ratios = ma.simulate_statistic(
        lambda X, y, rng: Average().fit(X, y).prediction_error_ / y.var(), n, np.zeros(p), 1.0, reps=25, random_state=0
    )
    assert 1 <= ratios.mean() < 1.25


@pytest.mark.parametrize(("n", "p"), [(50, 6000), (200, 20)])
def test_recovers_an_exact_sparse_model(n, p, rng):
    X = rng.normal(size=(n, p)) + 1e4
    model = Average().fit(X, 3 + 2 * X[:, 4] - X[:, 7])
    assert np.allclose(model.coef_, 2 * (np.arange(p) == 4) - (np.arange(p) == 7), atol=1e-5)


@pytest.mark.parametrize("n", [2, 3, 5])
@pytest.mark.parametrize("p", [1, 9])
def test_few_rows_and_constant_data(n, p, rng):
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    for model in (Average(), ma.RandomEnsembleRegressor()):
        assert np.isfinite(model.fit(X, y).predict(X)).all()
        assert np.allclose(model.fit(X, 0 * y + 0.1).predict(X + 1), 0.1)
        assert np.allclose(model.fit(0 * X + 0.1, y).coef_, 0)
