import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modavg.linalg.design import NormalEquations, prepare


@given(n=st.integers(4, 12), p=st.integers(1, 15), intercept=st.booleans(), seed=st.integers(0, 99))
def test_every_road_to_a_subsets_moments_matches_centring_it_by_hand(n, p, intercept, seed):
    rng = np.random.default_rng(seed)
    X, y, weight = rng.normal(size=(n, p)) + 3, rng.normal(size=n) + 3, rng.uniform(0.2, 3, n)
    design, rows = prepare(X, y, intercept, weight), rng.permutation(n)[: n - 2]
    root = np.sqrt(weight / weight.mean())
    Z = (X - intercept * np.average(X[rows], axis=0, weights=weight[rows])) * root[:, None]
    target = (y - intercept * np.average(y[rows], weights=weight[rows])) * root
    XtX, from_gram = NormalEquations(design, [(n, p)]).centred(rows)
    assert np.allclose(XtX, Z[rows].T @ Z[rows])
    assert np.allclose(design.kernel_about(design.X @ design.X.T, rows), Z @ Z[rows].T)
    assert np.allclose(design.centring(rows)(design.block(rows, None)), Z[rows])
    for moments in (from_gram, design.moments(rows)):
        assert np.allclose(moments.Xty, target[rows] @ Z[rows])
        assert moments.yty == pytest.approx(target[rows] @ target[rows])
        assert np.allclose(np.column_stack(design.about(moments, np.arange(n))), np.column_stack([Z, target]))
