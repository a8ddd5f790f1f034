import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import modavg as ma


@pytest.mark.parametrize("p", [20, 70])
def test_likelihood_matches_a_general_optimiser(p):
    X, y = ma.draw_data(50, np.full(p, p**-0.5), 1.0, random_state=1)
    K = X @ X.T / np.mean(np.sum(X**2, axis=1))
    best = minimize(lambda t: -multivariate_normal.logpdf(y, cov=np.exp(t[0]) * K + np.exp(t[1]) * np.eye(50)), [0, 0])
    found = ma.estimate_snr(X, y, method="likelihood")
    assert [found.signal_var, found.noise_var] == pytest.approx(np.exp(best.x), rel=1e-3)


@pytest.mark.parametrize(("n", "p", "snr"), [(80, 160, 1), (150, 10, 3), (150, 100, 0.5)])
def test_interval_covers_on_centred_data(n, p, snr):
    def covered(X, y, rng):
        low, high = ma.estimate_snr(X - X.mean(axis=0), y - y.mean(), method="likelihood").snr_interval
        return low <= snr <= high

    hits = ma.simulate_statistic(covered, n, np.full(p, (snr / p) ** 0.5), 1.0, reps=400, random_state=0)
    assert 0.92 < hits.mean() < 0.99


def test_auto_beats_the_moments():
    beta, sets = 1.5 / np.arange(1, 161), [range(10), range(60), range(40, 160)]
    truth = [beta[s] @ beta[s] for s in sets]

    def errors(X, y, rng):
        return [ma.estimate_snr(X, y, sets, method).shared_signal.diagonal() - truth for method in ("auto", "moments")]

    ours, paper = np.sqrt(
        np.mean(ma.simulate_statistic(errors, 80, beta, 1.0, reps=50, random_state=0) ** 2, axis=(0, 2))
    )
    assert 1.6 * ours < paper


@given(
    n=st.integers(2, 30),
    p=st.integers(1, 50),
    noise=st.sampled_from([0, 1e-3, 1, 1e4]),
    method=st.sampled_from(["auto", "likelihood"]),
    seed=st.integers(0, 99),
)
def test_variances_are_positive_and_follow_the_units(n, p, noise, method, seed):
    X, y = ma.draw_data(n, np.ones(p), noise, random_state=seed)
    found, scaled = ma.estimate_snr(X, y, method=method), ma.estimate_snr(1e4 * X, 1e-3 * y, method=method)
    assert found.signal_var >= 0
    assert found.noise_var > 0
    assert found.snr_interval[0] <= found.snr <= found.snr_interval[1]
    expected = np.array([found.signal_var, found.noise_var])
    assert 1e6 * np.array([scaled.signal_var, scaled.noise_var]) == pytest.approx(expected, abs=1e-4 * expected.sum())


@pytest.mark.parametrize("method", ["auto", "likelihood"])
def test_degenerate_data(method, rng):
    X, y = rng.normal(size=(40, 5)), rng.normal(size=40)
    assert ma.estimate_snr(X, 0 * y, method=method).snr == 0
    assert ma.estimate_snr(0 * X, y, method=method).noise_var == pytest.approx(np.mean(y**2))
    assert ma.estimate_snr(X, X[:, 0], method=method).noise_var < 1e-8
    repeated = np.repeat(rng.normal(size=(40, 61)), 2, axis=0)
    assert ma.estimate_snr(repeated[:, 1:], repeated[:, 0], method=method).noise_var > 0.3
    wide = rng.normal(size=(40, 60))
    assert ma.estimate_snr(np.vstack([wide, wide[:2]]), np.append(y, y[:2]), method=method).noise_var > 0.3
