"""The paths of all folds at once, against one plain fit for each fold."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit

import modavg as ma
from modavg.averaging import paths
from modavg.averaging.exact import exact_ridge
from modavg.averaging.folds import Folds
from modavg.averaging.paths import PENALTIES, forward_path, ridge_path
from modavg.linalg.design import prepare


def one_fit(path, k):
    return path.combine(np.eye(path.sizes.shape[1])[k])


@given(
    n=st.sampled_from([12, 200]),
    p=st.sampled_from([1, 3, 8]),
    intercept=st.booleans(),
    splitter=st.sampled_from([KFold(3), TimeSeriesSplit(2, gap=1)]),
    k=st.integers(18, len(PENALTIES) - 1),
    exact=st.booleans(),
    seed=st.integers(0, 99),
)
def test_a_complete_path_is_ridge_regression_in_every_fold(n, p, intercept, splitter, k, exact, seed):
    rng = np.random.default_rng(seed)
    X, y, splits = rng.normal(size=(n, p)) + 2, rng.normal(size=n), list(splitter.split(range(n)))
    design, scales = prepare(X, y, intercept, rng.uniform(0.5, 2, n)), rng.uniform(0.5, 2, (len(splits), p))
    folds = Folds(design, splits)
    with patch.object(paths, "TALL", 0 if exact else np.inf):
        path = ridge_path(folds, scales)
    coefs, error = one_fit(path, k), 0
    for fold, (train, test) in enumerate(splits):
        Z, weight = X * scales[fold], design.weight[train]
        centred = Z[train] - intercept * np.average(Z[train], axis=0, weights=weight)
        values = np.linalg.svd(centred * np.sqrt(weight)[:, None], compute_uv=False) ** 2
        penalty = PENALTIES[k] * values.sum()
        ridge = Ridge(penalty, fit_intercept=intercept).fit(Z[train], y[train], weight)
        assert coefs[fold] == pytest.approx(ridge.coef_ * scales[fold], abs=1e-6)
        assert design.intercept(coefs[fold], folds.offsets(coefs)[fold]) == pytest.approx(ridge.intercept_, abs=1e-6)
        assert path.sizes[fold, k] == pytest.approx(np.sum(values / (values + penalty)))
        assert path.rss[fold, k] == pytest.approx(weight @ (ridge.predict(Z[train]) - y[train]) ** 2, abs=1e-9)
        error += design.weight[test] @ (ridge.predict(Z[test]) - y[test]) ** 2
    assert path.held_out[k] @ path.held_out[k] == pytest.approx(error)


@pytest.mark.parametrize(("n", "condensed"), [(18, False), (300, True)])
def test_a_path_that_stops_early_ends_at_pls(n, condensed, monkeypatch):
    monkeypatch.setattr(paths, "MOST_STEPS", 3)
    monkeypatch.setattr(paths, "TALL", np.inf)
    X, y = ma.draw_data(n, np.arange(20.0), 90.0, 0.5 + 0.5 * np.eye(20), random_state=0)
    folds = Folds(prepare(X, y, True), splits := list(KFold(3).split(X)))
    assert (folds.X.ndim == 3) == condensed
    for coef, (train, _) in zip(one_fit(ridge_path(folds, np.ones((1, 20))), 0), splits, strict=True):
        assert coef == pytest.approx(PLSRegression(3, scale=False).fit(X[train], y[train]).coef_[0])


@pytest.mark.parametrize("n", [500, 4000])
def test_the_least_penalty_of_an_exact_path_gives_the_shortest_fit_to_dependent_columns(n, rng):
    X, y, splits = rng.normal(size=(n, 190)), rng.normal(size=n), list(KFold(10).split(range(n)))
    X[:, 0], X[10:, 3] = X[:, 1] - X[:, 2], 0  # The first fold sees no change in column 3.
    X /= np.linalg.norm(X - X.mean(axis=0), axis=0)
    coefs = exact_ridge(Folds(prepare(X, y, True), splits), np.ones((1, 190)), PENALTIES)[0][:, 0]
    for coef, (train, _) in zip(coefs, splits, strict=True):
        assert coef == pytest.approx(np.linalg.pinv(X[train] - X[train].mean(axis=0), 1e-9) @ y[train], abs=1e-8)


@pytest.mark.parametrize(("decay", "exact"), [(0, False), (2, True)])
def test_tall_data_is_decomposed_only_where_steps_would_take_longer(decay, exact, rng):
    Z, steps = rng.normal(size=(3000, 300)), []
    X = Z / np.arange(1, 301) ** decay @ np.linalg.qr(rng.normal(size=(300, 300)))[0]
    design = prepare(X / np.linalg.norm(X, axis=0), Z.sum(axis=1) + 5 * rng.normal(size=3000), True)
    folds = Folds(design, list(KFold(10).split(X)), on_step=lambda: steps.append(1))
    with patch.object(paths, "exact_ridge", wraps=exact_ridge) as decompose:
        ridge_path(folds, np.ones((1, 300)))
    assert decompose.called == exact
    assert len(steps) < 40


@pytest.mark.parametrize("shape", [(300, 2000), (400, 300)])
def test_the_degrees_of_freedom_of_a_short_path_are_a_close_upper_bound(shape, rng):
    X, y, train = rng.normal(size=shape), rng.normal(size=shape[0]), np.arange(50, shape[0])
    path = ridge_path(Folds(prepare(X, y), [(train, np.arange(50))]), np.ones((1, shape[1])))
    values = np.linalg.svd(X[train], compute_uv=False)[:, None] ** 2
    ratios = path.sizes[0] / np.sum(values / (values + PENALTIES * values.sum()), axis=0)
    assert 1 - 1e-9 < ratios.min() < ratios.max() < 1.35


@pytest.mark.parametrize("n", [20, 200])
def test_forward_selection_matches_scikit_learn(n):
    X, y = ma.draw_data(n, np.arange(8.0), 900.0, 0.5 + 0.5 * np.eye(8), random_state=0)
    splits, error = list(KFold(4).split(X)), 0
    path = forward_path(Folds(prepare(X, y, True), splits), np.ones((4, 8)))
    for coef, (train, test) in zip(one_fit(path, 3), splits, strict=True):
        selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3, cv=[(train, train)])
        chosen = selector.fit(X, y).support_
        plain = LinearRegression().fit(X[train][:, chosen], y[train])
        assert np.array_equal(coef != 0, chosen)
        assert coef[chosen] == pytest.approx(plain.coef_)
        error += np.sum((plain.predict(X[test][:, chosen]) - y[test]) ** 2)
    assert path.held_out[3] @ path.held_out[3] == pytest.approx(error)


@pytest.mark.parametrize("n", [8, 14, 200])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_least_error_is_that_of_least_squares_with_dependent_columns(n, intercept, rng):
    X, y = rng.normal(size=(n, 8)) / n**0.5, rng.normal(size=n)
    X[:, 0] = X[:, 1] - X[:, 2]
    (train, _), *_ = splits = list(KFold(4).split(X))
    plain = LinearRegression(fit_intercept=intercept).fit(X[train], y[train])
    least = Folds(prepare(X, y, intercept), splits).least_rss
    assert least == pytest.approx(np.sum((plain.predict(X[train]) - y[train]) ** 2))
