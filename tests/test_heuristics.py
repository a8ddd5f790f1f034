"""Each heuristic, and the problem or the fault that it is there for."""

import numpy as np
import pytest
from heuristics import HEURISTICS, SHORTCUTS, score, without
from problems import grid, many_sets, sample

import modavg as ma
from modavg import ModelAveragingRegressor as Average
from modavg.averaging import folds, paths
from modavg.averaging.error import corrected_error


def problem(n, p, columns, signal, snr, family=None):
    return next(grid([(n, p)], [columns], [signal], [snr], [family], seed=0))


WHERE_IT_MATTERS = {
    "cover": (100, 200, "identity", "1/k", 0.5, "nested"),
    "spread": (100, 300, "uneven", "normal", 2, "mixed"),
    "an effect for each set": (100, 200, "identity", "smooth", 2, "blocks"),
    "outliers": (100, 200, "identity", "sparse", 4, "mixed"),
    "letting outliers fall slowly": (100, 200, "ar 0.9", "1/k", 10, "mixed"),
    "more than one Newton step": (60, 120, "identity", "sparse", 20, "random"),
    "shrinking the covariance": (60, 120, "identity", "flat", 2, "random"),
    "using correlations": (200, 60, "blocks", "sparse", 2, "windows"),
    "negative weights": (200, 60, "identity", "normal", 2, "windows"),
    "prior on the signal's share": (50, 300, "identity", "normal", 2, "ladder"),
    "optimism of the prior": (100, 200, "identity", "1/k", 4, "random"),
    "optimism of chosen weights": (40, 80, "identity", "flat", 2, "blocks"),
    "posterior for large candidates": (100, 600, "identity", "sparse", 2, "windows"),
    "leave-one-out for small ones": (100, 200, "ar 0.7", "1/k", 4, "blocks"),
    "expected squares": (30, 25, "identity", "normal", 2),
    "ignoring units in tall members": (150, 40, "uneven", "normal", 4),
    "leaning to strong or weak directions": (100, 200, "blocks", "smooth", 2),
    "sampling of rows": (200, 10, "identity", "normal", 4),
    "screened ridge candidates": (20, 60, "normal", 3, 30),
    "reweighted ridge candidates": (60, 40, "spiky", 12, 30),
    "forward candidates": (40, 200, "normal", 3, 30),
    "three shuffles": (20, 60, "factors", 3, 30),
    "averaging the folds' models": (20, 60, "normal", 3, 30),
    "scaling columns by their range": (20, 60, "rare dummies", 12, 30),
    "penalising spiky columns": (60, 40, "spiky", 200, 10),
    "paths of over 30 steps": (150, 80, "badly conditioned", 80, 1e8),
    "exact paths only on tall data": (50, 40, "spiky", 12, 10),
    "trusting pooled shuffles more": (60, 200, "correlated", 5, 4),
    "promising no chance gain": (20, 60, "spiky", 3, 30),
}


@pytest.mark.parametrize("name", HEURISTICS)
def test_it_is_worse_without(name):
    measure = HEURISTICS[name].measure
    case = (sample if "default" in measure else problem)(*WHERE_IT_MATTERS[name])
    assert score(measure, case, 20, switched_off=name) > 1.03 * score(measure, case, 20)


WHERE_IT_SAVES = {
    "stopping paths early": (100, 300, "normal", 5, 4),
    "giving up a losing path": (3000, 300, "correlated", 300, 100),
    "exact paths": (1000, 200, "badly conditioned", 200, 1e8),
    "shortlists of columns": (40, 12_000, "normal", 5, 4),
    "single precision": (400, 3000, "normal", 5, 4),
    "one shuffle of large data": (400, 300, "normal", 5, 4),
}


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_saves_a_fifth_of_the_work(name, monkeypatch):
    X, y, n = sample(*WHERE_IT_SAVES[name])

    def bytes_multiplied(switched_off):
        sizes = []

        def product(values, X):
            sizes.append(values.size * X.shape[-1] * X.itemsize)
            return folds.product(values, X)

        monkeypatch.setattr(paths, "product", product)
        with without(switched_off):
            Average().fit(X[:n], y[:n])
        return sum(sizes)

    assert bytes_multiplied(None) < 0.8 * bytes_multiplied(name)


def test_hundreds_of_sets_do_not_fit_the_noise():
    assert score("promise, auto", many_sets()[0], 8) < 1.3


def test_very_wide_data_has_no_crowd_of_chance_outliers():
    assert score("promise, auto", problem(40, 4000, "identity", "normal", 1, "blocks"), 10) < 1.3


def test_newton_steps_do_not_overshoot_at_a_high_snr():
    assert score("regret", problem(200, 40, "uneven", "sparse", 1000, "ladder"), 10) < 1.2


def test_candidates_that_nearly_coincide_get_no_huge_weights():
    X, y = ma.draw_data(60, np.full(30, 0.3), 1.0, random_state=0)
    twins = [ma.Candidate(range(30), ridge=ridge) for ridge in (5, 5.001)]
    assert np.abs(Average(twins).fit(X, y).weights_).max() < 1


def test_signal_can_be_found_on_columns_in_no_candidate():
    X, y = ma.draw_data(200, np.r_[np.zeros(10), np.ones(10)], 1.0, random_state=0)
    assert ma.estimate_snr(X, y, [range(10)]).signal_var == pytest.approx(10, rel=0.3)


def test_poor_weights_are_not_promised_the_error_of_the_best():
    assert corrected_error(np.diag([1.0, 9.0]), np.array([0.0, 1.0]), np.array([0.9, 0.1]), 100) == 9


def test_uneven_row_weights_get_an_honest_promise():
    beta, candidates = 1 / np.arange(1, 201), ma.nested_candidates([2, 10, 30, 200])

    def errors(X, y, rng):
        model = Average(candidates).fit(X, y, np.exp(rng.normal(size=100)))
        return model.prediction_error_, 1 + np.sum((model.coef_ - beta) ** 2) + model.intercept_**2

    promised, true = ma.simulate_statistic(errors, 100, beta, 1.0, reps=20, random_state=0).mean(axis=0)
    assert promised == pytest.approx(true, rel=0.2)


def test_a_few_far_rows_get_an_honest_promise():
    """They make the columns look strongly correlated, as the largest molecules do in a table of descriptors."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 1100, 200)) * np.exp(rng.normal(size=(20, 1100, 1)))
    y = X @ np.full(200, 0.1) + rng.normal(size=(20, 1100))
    promised = true = 0
    for A, b in zip(X, y, strict=True):
        model = Average(ma.nested_candidates([2, 10, 30, 200])).fit(A[:100], b[:100])
        promised += model.prediction_error_
        true += np.mean((model.predict(A[100:]) - b[100:]) ** 2)
    assert 0.6 < promised / true < 1.2
