import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import leave_one_out, refit
from sklearn.exceptions import NotFittedError

import modavg as ma
from modavg import ModelAveragingRegressor as Average
from modavg import intervals
from modavg.averaging import folds

ESTIMATORS = pytest.mark.parametrize("model", [Average(), ma.RandomEnsembleRegressor(random_state=0)], ids=repr)


def half_widths(model, X, coverage=0.9):
    return np.diff(model.predict_interval(X, coverage))[:, 0] / 2


def covered(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@given(n=st.integers(9, 40), p=st.integers(2, 50), percent=st.integers(5, 90), seed=st.integers(0, 99))
def test_the_half_width_is_the_conformal_quantile_of_real_refits(n, p, percent, seed):
    X, y = ma.draw_data(n, np.ones(p), 1.0, random_state=seed)
    settings = {"feature_fraction": 0.5, "sample_fraction": 0.7, "ridge": 0.1, "rows": "independent"}
    model = ma.RandomEnsembleRegressor(3, **settings, estimate_error=True, random_state=0)
    residuals = np.mean([leave_one_out(X, y, member, True) for member in model.fit(X, y).candidates_], axis=0)
    rank = -(-percent * (n + 1) // 100)
    expected = np.sort(np.abs(residuals))[rank - 1]
    assert half_widths(model, X.mean(axis=0, keepdims=True), percent / 100) == pytest.approx([expected])


def test_weighted_groups_are_held_out_whole(rng):
    X, y = ma.draw_data(60, np.ones(4), 1.0, random_state=0)
    groups, weight, ridge = np.arange(60) // 3, rng.integers(1, 4, 60), ma.Candidate(range(4), ridge=0.1)
    fits = [refit(X, y, ridge, True, weight, np.flatnonzero(groups == group)) for group in groups]
    sizes = np.abs([y[k] - X[k] @ coef - offset for k, (coef, offset) in enumerate(fits)])
    of_groups = weight.reshape(20, 3).sum(axis=1)
    count = 20 / (1 + of_groups.var() / of_groups.mean() ** 2)
    expected = np.quantile(np.repeat(sizes, weight), 0.8 * (count + 1) / count, method="inverted_cdf")
    model = Average([ridge], weights="equal", estimate_error=True).fit(X, y, weight, groups)
    assert half_widths(model, X.mean(axis=0, keepdims=True), 0.8) == pytest.approx([expected])


@ESTIMATORS
def test_one_heavy_row_is_not_taken_for_many(model):
    X, y = ma.draw_data(120, np.ones(12), 1.0, random_state=0)
    with pytest.raises(ValueError, match=r"9 or more rows' worth of sample_weight, but the fit held out only 1\.3"):
        model.fit(X, y, np.r_[1000, np.ones(119)]).predict_interval(X)


@pytest.mark.parametrize("weighted", [False, True])
def test_tall_data_gives_the_noises_own_quantile_from_few_stored_numbers(weighted, rng):
    X = rng.normal(size=(20_000, 5))
    y = X.sum(axis=1) + rng.laplace(size=20_000)
    model = Average().fit(X, y, rng.uniform(0.1, 5, 20_000) if weighted else None)
    for coverage in (0.5, 0.9, 0.99):
        assert half_widths(model, X[:1] * 0, coverage) == pytest.approx([-np.log(1 - coverage)], rel=0.04)
    assert len(pickle.dumps(model)) < 50_000


def test_single_precision_gives_the_same_intervals(monkeypatch):
    X, y = ma.draw_data(80, np.ones(30), 4.0, random_state=0)
    double = Average().fit(X, y).predict_interval(X)
    monkeypatch.setattr(folds, "SINGLE_FROM", 0)
    assert Average().fit(X, y).predict_interval(X) == pytest.approx(double, abs=0.02)


@ESTIMATORS
@pytest.mark.parametrize("declared", [False, True])
def test_replicates_do_not_narrow_the_interval(model, declared):
    def coverage(X, y, rng):
        samples = np.repeat(np.arange(50), 3)
        scans = X[samples] + 0.02 * rng.normal(size=(150, 100))
        return covered(model.fit(scans, y[samples], groups=samples if declared else None), X[50:], y[50:])

    assert 0.87 < ma.simulate_statistic(coverage, 550, np.full(100, 0.15), 1.0, reps=12, random_state=0).mean() < 0.95


def test_the_correction_for_chosen_weights_restores_coverage_on_few_rows(monkeypatch):
    def coverage(X, y, rng):
        # With 29 rows the 27th residual aims at exactly 0.9.
        return covered(Average().fit(X[:29], y[:29]), X[29:], y[29:])

    def mean_coverage():
        return ma.simulate_statistic(coverage, 529, 2 / np.arange(1, 201), 1.0, reps=100, random_state=0).mean()

    corrected = mean_coverage()
    monkeypatch.setattr(intervals, "OPTIMISM_POWER", 0)
    assert abs(corrected - 0.9) < min(0.02, abs(mean_coverage() - 0.9))


@ESTIMATORS
@pytest.mark.parametrize("p", [3, 300])
@pytest.mark.parametrize("wild_training_row", [False, True])
def test_one_far_cell_widens_its_row_and_no_other(model, p, wild_training_row):
    X, y = ma.draw_data(140, np.r_[3, np.zeros(p - 1)], 1.0, random_state=0)
    X[0, 1] += 124 * wild_training_row
    X[-1, 0] += 124
    widths = half_widths(model.fit(X[:40], y[:40]), X[40:])
    assert np.median(widths) == pytest.approx(widths.min())
    assert widths[-1] > 10 * widths.min()


def test_one_wild_training_row_does_not_excuse_a_new_one():
    X, y = ma.draw_data(100, np.ones(3), 1.0, random_state=0)
    X[0], y[0] = 100, 300
    far, near = half_widths(Average().fit(X, y), np.full((2, 3), [[60], [0]]))
    assert far > 5 * near


@given(scale=st.floats(1e-6, 1e6), shift=st.floats(-1e3, 1e3), seed=st.integers(0, 99))
def test_intervals_follow_the_units_and_nest(scale, shift, seed):
    X, y = ma.draw_data(40, np.ones(6), 1.0, random_state=seed)
    new, units = 3 * X[:5], 10.0 ** np.arange(-3, 3)
    model = Average(rows="independent").fit(X, y)
    other = Average(rows="independent").fit(X * units, (y + shift) * scale)
    assert other.predict_interval(new * units) / scale - shift == pytest.approx(model.predict_interval(new), abs=1e-4)
    assert model.predict_interval(new).mean(axis=1) == pytest.approx(model.predict(new))
    assert (half_widths(model, new, 0.5) < half_widths(model, new, 0.9)).all()


@ESTIMATORS
def test_what_cannot_be_given_is_refused_with_the_cure(model):
    X, y = ma.draw_data(40, np.ones(5), 1.0, random_state=0)
    with pytest.raises(ValueError, match=r"needs 99 or more rows, but the fit held out only 40.* 0.975 or less"):
        model.fit(X, y).predict_interval(X, 0.99)
    assert np.isfinite(model.predict_interval(X, 0.975)).all()
    with pytest.raises(ValueError, match="needs 9 or more groups, but the fit held out only 8"):
        model.fit(X, y, groups=np.arange(40) % 8).predict_interval(X)
    for coverage in (0, 1, 90, np.nan):
        with pytest.raises(ValueError, match="coverage"):
            model.predict_interval(X, coverage)


def test_a_refit_without_held_out_rows_keeps_no_old_intervals():
    X, y = ma.draw_data(40, np.ones(5), 1.0, random_state=0)
    model = Average().fit(X, y).set_params(estimate_error=False).fit(X, y)
    with pytest.raises(NotFittedError, match="estimate_error=True"):
        model.predict_interval(X)
