import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import modavg as ma
from modavg.linalg.design import prepare
from modavg.linalg.spectrum import decompose
from modavg.signal.standouts import without_standouts


@pytest.mark.parametrize("p", [20, 70])
def test_likelihood_matches_a_general_optimiser(p):
    X, y = ma.draw_data(50, np.full(p, p**-0.5), 1.0, random_state=1)
    contrasts = null_space(np.ones((1, 50))).T
    Z, z = contrasts @ X, contrasts @ y
    best = minimize(
        lambda t: -multivariate_normal.logpdf(z, cov=np.exp(t[0]) * Z @ Z.T + np.exp(t[1]) * np.eye(49)), [-3, 0]
    )
    prior, noise = np.exp(best.x)
    spread = np.linalg.inv(Z.T @ Z / noise + np.eye(p) / prior)
    signal = (np.sum((Z @ spread @ Z.T @ z / noise) ** 2) + np.trace(Z @ spread @ Z.T)) / 49
    found = ma.estimate_snr(X, y, method="likelihood")
    assert [found.signal_var, found.noise_var] == pytest.approx([signal, noise], rel=1e-3)


@pytest.mark.parametrize(("n", "p", "snr"), [(80, 160, 1), (150, 10, 3), (150, 100, 0.5)])
def test_interval_covers_on_centred_data(n, p, snr):
    def covered(X, y, rng):
        low, high = ma.estimate_snr(X - X.mean(axis=0), y - y.mean(), method="likelihood").snr_interval
        return low <= snr <= high

    hits = ma.simulate_statistic(covered, n, np.full(p, (snr / p) ** 0.5), 1.0, reps=400, random_state=0)
    assert 0.92 < hits.mean() < 0.99


@pytest.mark.filterwarnings("ignore:The paper's moment estimates")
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
    assert ma.estimate_snr(0 * X, y, method=method).noise_var == pytest.approx(y.var(ddof=1))
    assert ma.estimate_snr(X, X[:, 0], method=method).noise_var < 1e-8


@pytest.mark.parametrize("method", ["auto", "likelihood"])
@pytest.mark.parametrize("p", [20, 200])
def test_the_means_of_the_data_do_not_matter(method, p, rng):
    X, y = rng.normal(size=(60, p)), rng.normal(size=60)
    plain, shifted = ma.estimate_snr(X, y, method=method), ma.estimate_snr(X + 50, y + 1000, method=method)
    assert [shifted.snr, *shifted.snr_interval] == pytest.approx([plain.snr, *plain.snr_interval], rel=1e-3, abs=1e-6)
    assert shifted.snr_interval[0] == 0


@pytest.mark.parametrize("method", ["auto", "likelihood"])
@pytest.mark.parametrize("repeated", [1, 4, 60])
@pytest.mark.parametrize("scan_noise", [0, 0.05])
def test_a_sample_that_is_scanned_again_counts_once(method, repeated, scan_noise, rng):
    X, y = ma.draw_data(60, np.full(150, 150**-0.5), 1.0, random_state=1)
    again = X[:repeated] + scan_noise * rng.normal(size=(repeated, 150))
    found = ma.estimate_snr(np.vstack([X, again]), np.append(y, y[:repeated]), method=method)
    X[:repeated] = (X[:repeated] + again) / 2
    assert found.snr == pytest.approx(ma.estimate_snr(X, y, method=method).snr)


@pytest.mark.parametrize(("samples", "p"), [(12, 11), (40, 10), (60, 120)])
@pytest.mark.parametrize("shared", [0, 0.5, 0.95])
def test_noise_among_replicates_counts_in_any_order_of_the_rows(samples, p, shared, rng):
    """The noise variance is 1, of which a sample's six replicates have the part `shared` in common."""
    sample, found = np.arange(6 * samples) // 6, []
    for _ in range(10):
        X, y = (part[sample] for part in ma.draw_data(samples, np.full(p, p**-0.5), shared, random_state=rng))
        y = y + np.sqrt(1 - shared) * rng.normal(size=len(y))
        found.append(ma.estimate_snr(X, y).noise_var)
    assert 0.5 < np.median(found) < 1.5  # Where half is shared, that half can be missed.
    assert ma.estimate_snr(X[::-1], y[::-1]).noise_var == pytest.approx(found[-1])


def spectra(seed, n=40):
    """A faint band carries y, beside a baseline and a tilt that do not. The noise variance is 0.25."""
    rng, place = np.random.default_rng(seed), np.linspace(0, 1, 200)
    shapes = np.array([2 - place, 0.2 * place**3, 0.01 * np.exp(-(((place - 0.6) / 0.04) ** 2))])
    amounts = rng.normal(size=(n, 3))
    return amounts @ shapes + 5e-4 * rng.normal(size=(n, 200)), amounts[:, 2] + 0.5 * rng.normal(size=n)


@pytest.mark.parametrize("method", ["auto", "likelihood"])
@pytest.mark.parametrize("n", [40, 300])
def test_signal_in_a_faint_band_is_not_taken_for_noise(method, n):
    found = [ma.estimate_snr(*spectra(seed, n), method=method) for seed in range(10)]
    assert all(0.125 < each.noise_var < 0.5 for each in found)
    assert sum(low < 4 < high for low, high in (each.snr_interval for each in found)) >= 8


def test_chance_seldom_makes_a_direction_stand_out(rng):
    X, _ = spectra(0)
    wholes = [decompose(prepare(X, y, intercept=True)) for y in rng.normal(size=(500, len(X)))]
    assert np.mean([without_standouts(whole).rows < whole.rows for whole in wholes]) < 0.02
