import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modavg as ma


def summaries(X, y, sites):
    return [ma.summarize_site(X[np.ix_(c.samples, c.features)], y[c.samples], c.features) for c in sites]


def mean_risks(sites, beta, cov):
    """Of the best fixed weights that sum to one, of their estimate, and of the default."""
    n = max(c.samples.max() for c in sites) + 1
    best = ma.optimal_weights(ma.risk_matrix(sites, n, beta, 1.0, cov))

    def losses(X, y, rng):
        coefs = [ma.combine_sites(summaries(X, y, sites), len(beta), sum_to_one=rule).coef for rule in (True, False)]
        errors = np.array([best @ ma.fit_candidates(X, y, sites), *coefs]) - beta
        return np.diag(errors @ cov @ errors.T)

    return ma.simulate_statistic(losses, n, beta, 1.0, cov, reps=30, random_state=0).mean(axis=0)


def test_near_the_optimum_with_a_square_site():
    sites = [
        ma.Candidate(range(*c), range(*r))
        for c, r in [((0, 90), (0, 200)), ((20, 120), (200, 260)), ((0, 80), (260, 340))]
    ]
    optimum, constrained, free = mean_risks(sites, np.full(120, 0.1), np.eye(120))
    assert free < constrained < 1.05 * optimum


def test_correlated_columns_are_not_counted_twice():
    sites = [ma.Candidate(range(10 * k, 10 * k + 10), range(100 * k, 100 * k + 100)) for k in range(3)]
    optimum, _, default = mean_risks(sites, np.full(30, 0.05), 0.2 * np.eye(30) + 0.8)
    assert default < 1.5 * optimum


def test_site_means_and_missing_columns(rng):
    X = rng.normal(size=(600, 4)) + np.repeat([[50], [-20]], 300, axis=0)
    y = 7 + X[:, 0] - 2 * X[:, 2]
    combined = ma.combine_sites(
        summaries(X, y, [ma.Candidate([2, 0], range(300)), ma.Candidate([0, 1, 2], range(300, 600))]), 4
    )
    assert [*combined.coef, combined.intercept] == pytest.approx([1, 0, -2, 0, 7], abs=1e-3)


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_useless_sites_get_no_weight(correlation):
    X, y = ma.draw_data(251, np.full(20, 0.4), 1.0, correlation + (1 - correlation) * np.eye(20), random_state=0)
    y[:30] = 1
    constant, square, good = summaries(
        X, y, [ma.Candidate(range(20), range(*r)) for r in [(0, 30), (30, 51), (51, 251)]]
    )
    assert np.linalg.norm(ma.combine_sites([constant, square, good], 20).coef - good.coef) < 0.15 * np.linalg.norm(
        good.coef
    )
    assert np.linalg.norm(ma.combine_sites([square], 20).coef) < 3


def test_intercept_when_sites_differ_in_means_and_columns(rng):
    X = rng.normal(size=(600, 20)) + np.repeat([[0], [1], [2]], 200, axis=0)
    y = 5 + X.sum(axis=1) / 2 + rng.normal(size=600)
    sites = [
        ma.Candidate(c, range(200 * k, 200 * k + 200)) for k, c in enumerate([range(20), range(10), range(10, 20)])
    ]
    assert ma.combine_sites(summaries(X, y, sites), 20).intercept == pytest.approx(5, abs=0.3)


def test_a_summary_does_not_grow_with_the_rows(rng):
    sizes = [
        len(pickle.dumps(ma.summarize_site(rng.normal(size=(n, 50)), rng.normal(size=n), range(50))))
        for n in (20, 2000)
    ]
    assert abs(sizes[0] - sizes[1]) < 8


@given(
    shapes=st.lists(
        st.tuples(st.integers(3, 20), st.integers(1, 20), st.sampled_from([0, 1, 1])), min_size=1, max_size=4
    ),
    sum_to_one=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_sites_give_finite_weights_whatever_the_units(shapes, sum_to_one, seed):
    rng = np.random.default_rng(seed)
    raw = [(rng.normal(size=(n, k)), varies * rng.normal(size=n), rng.permutation(25)[:k]) for n, k, varies in shapes]
    plain, scaled = (
        ma.combine_sites([ma.summarize_site(a * X, b * y, f) for X, y, f in raw], 25, sum_to_one=sum_to_one)
        for a, b in [(1, 1), (1e3, 1e-2)]
    )
    assert np.isfinite(plain.weights).all()
    assert np.allclose(scaled.coef * 1e5, plain.coef, atol=1e-3)
    assert not sum_to_one or plain.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("at least 3", lambda: ma.summarize_site([[1]], [1], [0])),
        ("features must give", lambda: ma.summarize_site(np.eye(3), [1, 2, 3], [0])),
        ("Raise p", lambda: ma.combine_sites([ma.summarize_site(np.eye(3), [1, 2, 3], [0, 1, 5])], 5)),
        ("summaries must be", lambda: ma.combine_sites([], 5)),
    ],
)
def test_bad_input(message, call):
    with pytest.raises(ValueError, match=message):
        call()
