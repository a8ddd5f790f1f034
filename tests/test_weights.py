import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from modavg import optimal_weights, stationary_weights


@given(m=st.integers(1, 9), seed=st.integers(0, 999), constraint=st.sampled_from(["affine", "simplex"]))
def test_matches_a_general_optimiser(m, seed, constraint):
    rng = np.random.default_rng(seed)
    A, linear = rng.normal(size=(m + 4, m)) + 1, rng.normal(size=m)
    H = A.T @ A + linear + linear[:, None] - 20
    expected = minimize(
        lambda w: w @ H @ w,
        np.full(m, 1 / m),
        jac=lambda w: 2 * H @ w,
        bounds=[(0, None)] * m if constraint == "simplex" else None,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-13,
    ).x
    for same_problem in (H, 1e-30 * H, 1e30 * H, H + 1e6):
        assert np.allclose(optimal_weights(same_problem, constraint), expected, atol=1e-5)


@given(m=st.integers(2, 60), rank=st.integers(1, 8), slope=st.sampled_from([0, 0.1, 5]), seed=st.integers(0, 999))
def test_singular_problems_meet_the_optimality_conditions(m, rank, slope, seed):
    rng = np.random.default_rng(seed)
    A, linear = rng.normal(size=(rank, m)) + 1, slope * rng.random(m)
    H = A.T @ A + linear + linear[:, None]
    w = optimal_weights(H, "simplex")
    assert w.min() >= 0
    assert w.sum() == pytest.approx(1)
    assert w @ H @ w - (H @ w).min() < 1e-5 * H.max()


@pytest.mark.parametrize("constraint", ["affine", "simplex"])
@pytest.mark.parametrize("copied", [0, 1])
def test_duplicates_and_extreme_risks(constraint, copied):
    order = [0, 1, 2, 3, copied]
    w = optimal_weights(np.diag([1, 3, np.inf, 1e15])[order][:, order], constraint)
    assert np.bincount(order, w) == pytest.approx([0.75, 0.25, 0, 0], abs=1e-8)
    assert w.min() > -1e-3


@pytest.mark.parametrize("constraint", ["affine", "simplex"])
def test_any_weights_suit_equal_candidates(constraint):
    for H in (np.zeros((3, 3)), np.ones((3, 3))):
        w = optimal_weights(H, constraint)
        assert w.sum() == pytest.approx(1)
        assert w.min() >= 0


@pytest.mark.parametrize("H", [[[1, 2], [2, 1]], [[0, 1], [1, 2]]], ids=["concave", "sloping"])
def test_no_minimum(H):
    with pytest.raises(ValueError, match="no minimum"):
        optimal_weights(H)


def test_a_minimum_at_a_corner():
    """SciPy 1.15's nnls returns the other corner."""
    assert optimal_weights([[13, 8], [8, 5]], "simplex") == pytest.approx([0, 1])


def test_printed_weights_warn_at_a_saddle():
    H = np.array([[1, 3, 0], [3, 2, 1], [0, 1, 4.0]])
    with pytest.warns(UserWarning, match="no minimum"):
        w = stationary_weights(H)
    printed = np.linalg.inv(H).sum(axis=1)
    assert w == pytest.approx(printed / printed.sum())
