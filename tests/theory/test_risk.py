import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modavg as ma
from modavg import Candidate


def mixed(n):
    """Tall and wide candidates that overlap in columns and in rows."""
    shapes = [(0, 0.3, 0, 0.8), (0.1, 0.5, 0.2, 1), (0.05, 1.3, 0, 0.6), (0, 1.5, 0.3, 1)]
    return [Candidate(range(int(a * n), int(b * n)), range(int(c * n), int(d * n))) for a, b, c, d in shapes]


@pytest.mark.parametrize("design", ["gaussian", "rademacher", "laplace"])
@pytest.mark.parametrize("specified", [True, False])
def test_theorems_match_simulation(design, specified, rng):
    beta = rng.normal(size=320) / 10
    if specified:
        beta[:20], beta[60:] = 0, 0
    H = ma.risk_matrix(mixed(200), 200, beta, 0.7)
    found = ma.simulate_risk_matrix(mixed(200), 200, beta, 0.7, reps=400, design=design, random_state=1)
    assert (np.abs(found.mean - H) < 3.5 * found.stderr + 0.02 * H).all()
    assert (found.stderr < 0.03 * H).all()


def test_bias_is_the_risk_without_noise_and_variance_the_risk_without_signal(rng):
    beta = rng.normal(size=320) / 10
    parts = ma.risk_parts(mixed(200), 200, beta, 2.0)
    for part, (signal, noise) in zip(parts, [(beta, 0.0), (0 * beta, 2.0)], strict=True):
        found = ma.simulate_risk_matrix(mixed(200), 200, signal, noise, reps=100, random_state=2)
        assert (np.abs(found.mean - part) < 3.5 * found.stderr + 0.02 * part).all()


def test_ratio_form_gives_the_four_printed_cases():
    def h(gamma):
        return ma.pair_risk(gamma, (0.8, 0.6, 0.5), signal_var=3, noise_var=2).total

    assert h((0.4, 0.3, 0.2)) == pytest.approx(2 * 0.1 / (0.8 * 0.6 - 0.1))
    assert h((0.4, 0.9, 0.2)) == pytest.approx(2 * 0.1 / (0.8 * 0.9 - 0.1))
    assert h((1.1, 0.3, 0.2)) == pytest.approx(2 * 0.1 / (1.1 * 0.6 - 0.1))
    assert h((1.1, 0.9, 0.2)) == pytest.approx((3 * 0.3 * 0.3 + 2 * 0.1) / (1.1 * 0.9 - 0.1))


@pytest.mark.parametrize(("alpha", "eta"), [(0.2, 0.9), (0.8, 0.6)])
def test_ensemble_risk_matches_fitted_ensembles(alpha, eta):
    beta = np.full(300, 0.1)

    def loss(X, y, rng):
        model = ma.RandomEnsembleRegressor(
            5, feature_fraction=alpha, sample_fraction=eta, fit_intercept=False, random_state=rng
        )
        return np.sum((model.fit(X, y).coef_ - beta) ** 2)

    losses = ma.simulate_statistic(loss, 150, beta, 1.0, reps=100, random_state=0)
    assert losses.mean() == pytest.approx(ma.ensemble_risk(5, alpha, eta, 2, 3, 1), rel=0.03)


def test_the_pole():
    H = ma.risk_matrix(ma.nested_candidates([10, 20]), 20, np.ones(20), 1.0)
    assert np.isinf(H).tolist() == [[False, False], [False, True]]
    assert ma.ensemble_risk([1, 5, np.inf], 0.5, 1, 2, 1, 1) == pytest.approx([np.inf, np.inf, 1.5])
    assert np.isinf(ma.ensemble_risk([1, 5, np.inf], 1, 1, 1, 1, 1)).all()


@given(
    m=st.sampled_from([1, 2, 7, 100, np.inf]),
    gamma=st.floats(0.05, 20),
    signal=st.floats(0, 20),
    noise=st.floats(0.01, 5),
)
def test_optimal_ensemble_beats_a_grid(m, gamma, signal, noise):
    best = ma.optimal_ensemble(m, gamma, signal, noise)
    grid = np.linspace(0.002, 1, 300)
    assert best.risk <= ma.ensemble_risk(m, grid, grid[:, None], gamma, signal, noise).min() + 1e-7
    assert best.risk == pytest.approx(ma.ensemble_risk(m, best.alpha, best.eta, gamma, signal, noise))


@pytest.mark.parametrize(("gamma", "alpha", "risk"), [(0.5, 0.585786, 0.414214), (2, 0.219224, 0.780776)])
def test_lejeune_optimum_and_the_tie_break(gamma, alpha, risk):
    """Values from the code of LeJeune, Javadi and Baraniuk (2020)."""
    best = ma.optimal_ensemble(np.inf, gamma, 1, 1)
    assert best.risk == pytest.approx(risk, abs=1e-6)
    tied = [(alpha, 1), (1, alpha * gamma)]
    expected = min(tied, key=lambda fractions: ma.ensemble_risk(1, *fractions, gamma, 1, 1))
    assert (best.alpha, best.eta) == pytest.approx(expected, abs=1e-5)
