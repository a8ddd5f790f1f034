import numpy as np
import pytest
from scipy.signal import lfilter

import modavg as ma
from modavg.rows.splits import folds
from modavg.rows.structure import find_rows


def autoregressive(rng, n, p, of_columns=0.9, of_noise=0.8):
    X, noise = (
        lfilter([np.sqrt(1 - a**2)], [1, -a], rng.normal(size=(n + 50, k)), axis=0)[50:]
        for a, k in [(of_columns, p), (of_noise, 1)]
    )
    return X, X @ (1 / np.arange(1, p + 1)) + noise[:, 0]


def test_the_gap_grows_with_the_memory_of_the_series_whatever_its_units(rng):
    series = [autoregressive(rng, 2000, 10, a, a) for a in (0.1, 0.5, 0.8, 0.95)]
    gaps = [find_rows(X * np.logspace(-6, 6, 10) + 1e3, y).gap for X, y in series]
    assert gaps[0] == 0
    assert gaps[1:] == pytest.approx(np.log(0.05) / np.log(np.array([0.5, 0.8, 0.95]) ** 2), rel=0.35)


@pytest.mark.parametrize(("n", "p"), [(25, 3), (60, 200), (400, 5)])
@pytest.mark.parametrize("key", ["nothing", "y", "-y", "rounded y", "a column"])
def test_a_sorted_file_is_no_series(n, p, key, rng):
    found = 0
    for _ in range(40):
        X, y = ma.draw_data(n, 1 / np.arange(1, p + 1), 0.1, 0.5 + 0.5 * np.eye(p), random_state=rng)
        keys = {"nothing": 0 * y, "y": y, "-y": -y, "rounded y": y.round(), "a column": X[:, 0]}
        order = np.argsort(keys[key], kind="stable")
        found += find_rows(X[order], y[order]).gap > 0
    # In a short file, a column that is a third of X and most of y drifts enough to pass now and then.
    assert found <= (4 if (key, p) == ("a column", 3) else 1)


@pytest.mark.parametrize(("levels", "p", "n"), [(6, 0, 72), (10, 3, 200), (10, 50, 200), (20, 20, 3000)])
@pytest.mark.parametrize("coding", ["dummies", "one column"])
def test_a_file_sorted_by_a_category_is_no_series(levels, p, n, coding, rng):
    level = np.sort(rng.integers(levels, size=n))
    measured = rng.normal(size=(n, p)) + 2 * rng.normal(size=(levels, p))[level]
    X = np.column_stack([measured, np.eye(levels)[level] if coding == "dummies" else level])
    assert find_rows(X, 3 * rng.normal(size=levels)[level] + rng.normal(size=n)).gap == 0


@pytest.mark.parametrize(("levels", "each"), [(10, 30), (40, 3), (30, 2)])
def test_no_block_hides_a_category_that_has_its_own_column(levels, each, rng):
    level, second_key = np.arange(levels * each) // each, np.sort(rng.normal(size=(levels, each))).ravel()
    X = np.column_stack([np.eye(levels)[level], second_key, rng.normal(size=len(level))])
    assert find_rows(X, 2 * rng.normal(size=levels)[level] + second_key / 2 + rng.normal(size=len(level))).gap == 0


def test_a_series_is_found_beside_columns_that_seldom_change(rng):
    X, y = autoregressive(rng, 240, 10)
    year, rates = np.arange(240) // 12, np.cumsum(rng.random((240, 30)) < 0.1, axis=0)
    assert find_rows(np.column_stack([X, year]), y).gap > 0
    assert find_rows(np.column_stack([X, rates]), y).gap > 0


def test_replicates_side_by_side_are_no_series(rng):
    X, y = ma.draw_data(40, np.ones(30), 1.0, random_state=0)
    rows = find_rows(np.repeat(X, 3, axis=0), np.repeat(y, 3))
    assert (rows.group_count, rows.gap) == (40, 0)


def test_no_training_row_lies_within_the_gap(rng):
    rows = find_rows(*autoregressive(rng, 200, 20))
    splits = folds(rows)
    assert np.concatenate([test for _, test in splits]).tolist() == list(range(200))
    assert {np.abs(train - test[:, None]).min() for train, test in splits} == {rows.gap + 1}


def test_a_random_walk_keeps_most_rows_for_training(rng):
    X = rng.normal(size=(300, 5)).cumsum(axis=0).cumsum(axis=0)
    assert min(len(train) for train, _ in folds(find_rows(X, X[:, 0], kind="series"))) >= 0.7 * 300


@pytest.mark.parametrize(
    "model",
    [
        ma.ModelAveragingRegressor(),
        ma.ModelAveragingRegressor(ma.nested_candidates([2, 5, 20, 60])),
        ma.ModelAveragingRegressor(ma.nested_candidates([2, 5, 20, 60]), weights="jackknife"),
        ma.RandomEnsembleRegressor(random_state=0),
    ],
    ids=["default", "given", "jackknife", "ensemble"],
)
def test_the_promise_holds_for_a_new_stretch_of_the_series(model, rng):
    def promised_over_true(rows):
        model.set_params(rows=rows)
        errors = [(model.fit(X, y).prediction_error_, np.mean((model.predict(X_new) - y_new) ** 2)) for X, y in draws]
        return np.divide(*np.mean(errors, axis=0))

    draws, (X_new, y_new) = [autoregressive(rng, 200, 60) for _ in range(8)], autoregressive(rng, 5000, 60)
    assert promised_over_true("independent") < 0.6
    assert 0.7 < promised_over_true("auto") < 1.4


def test_the_user_can_declare_a_series(rng):
    X, y = rng.normal(size=(50, 4)), rng.normal(size=50)
    assert ma.ModelAveragingRegressor().fit(X, y).gap_ == 0
    assert ma.ModelAveragingRegressor(rows="series").fit(X, y).gap_ > 0
