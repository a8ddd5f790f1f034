import warnings

import numpy as np
import pytest

import modavg as ma


@pytest.mark.filterwarnings("ignore:.*A variance is negative")
def test_moment_estimates_are_unbiased_for_gaussian_data():
    beta, candidates = np.linspace(0, 0.6, 12), [range(8), range(5, 12)]

    def estimates(X, y, rng):
        found = ma.estimate_snr(X, y, candidates, method="moments")
        return [found.signal_var, found.noise_var, found.shared_signal[0, 0], found.shared_signal[0, 1]]

    draws = ma.simulate_statistic(estimates, 10, beta, 0.5, reps=6000, random_state=0)
    truth = [beta @ beta, 0.5, beta[:8] @ beta[:8], beta[5:8] @ beta[5:8]]
    assert (np.abs(draws.mean(axis=0) - truth) < 3 * draws.std(axis=0) / np.sqrt(6000)).all()


@pytest.mark.parametrize("rule", ["paper", "paper-specified"])
def test_plug_in_weights_approach_the_optimum(rule):
    n, beta = 1200, np.zeros(2400)
    beta[: 200 if rule == "paper-specified" else 1500] = 1
    beta /= np.linalg.norm(beta)
    candidates = [ma.Candidate(range(400), range(900)), ma.Candidate(range(2400)), ma.Candidate(range(600))]
    H = ma.risk_matrix(candidates, n, beta, 1.0)
    model = ma.ModelAveragingRegressor(candidates, weights=rule).fit(*ma.draw_data(n, beta, 1.0, random_state=0))
    assert model.weights_ == pytest.approx(ma.optimal_weights(H), abs=0.07)


@pytest.mark.parametrize("seed", range(5))
def test_corollary_2_2_as_printed(seed):
    n, p, small = 30, 90, 12
    X, y = ma.draw_data(n, np.full(p, 0.3), 1.0, random_state=seed)
    cross, total = np.sum((X.T @ y) ** 2), y @ y
    snr = (cross - p * total) / ((p + n + 1) * total - cross)
    tall, wide = small / n, p / n
    H = [[tall / (1 - tall), tall / (wide - tall)], [tall / (wide - tall), (1 - 1 / wide) * snr + 1 / (wide - 1)]]
    printed = np.linalg.solve(H, np.ones(2))
    model = ma.ModelAveragingRegressor([range(small), range(p)], weights="paper-specified", fit_intercept=False)
    with warnings.catch_warnings(action="ignore"):
        assert model.fit(X, y).weights_ == pytest.approx(printed / printed.sum())


def test_a_negative_variance_is_returned_as_printed_with_a_warning():
    X, y = ma.draw_data(20, np.full(40, 0.01), 1.0, random_state=3)
    printed = (np.sum((X.T @ y) ** 2) - 40 * y @ y) / (20 * 21)
    assert printed < 0
    with pytest.warns(UserWarning, match="A variance is negative"):
        assert ma.estimate_snr(X, y, method="moments").signal_var == pytest.approx(printed)


@pytest.mark.filterwarnings("ignore:The estimated H")
@pytest.mark.parametrize("rule", ["paper", "paper-specified"])
@pytest.mark.parametrize("units", [0.1, 1.3])
def test_the_papers_rules_name_the_scale_of_the_columns(rule, units):
    X, y = ma.draw_data(300, np.full(40, 0.15), 1.0, random_state=0)
    model = ma.ModelAveragingRegressor([range(10), range(40)], weights=rule).fit(X, y)
    with pytest.warns(UserWarning, match="Standardise X"):
        model.fit(units * X, y)
