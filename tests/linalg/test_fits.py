import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import leave_one_out, refit, relative_error

from modavg import Candidate, fit_candidates, nested_candidates, random_candidates
from modavg.linalg.design import prepare
from modavg.linalg.fits import solve
from modavg.linalg.holdouts import EACH_ROW, of_groups, of_splits

SPOILERS = {
    "plain": lambda X, rng: X,
    "repeated columns": lambda X, rng: X[:, rng.integers(X.shape[1], size=X.shape[1])],
    "repeated rows": lambda X, rng: X[rng.integers(len(X), size=len(X))],
    "badly scaled": lambda X, rng: X * 10 ** rng.uniform(-4, 4, X.shape[1]),
    "collinear 1e-3": lambda X, rng: X[:, :1] + 1e-3 * X,
    "collinear 1e-4": lambda X, rng: X[:, :1] + 1e-4 * X,
    "collinear 1e-7": lambda X, rng: X[:, :1] + 1e-7 * X,
    "zero columns": lambda X, rng: X * (rng.random(X.shape[1]) < 0.8),
    "dummies": lambda X, rng: (X > 1.3).astype(float),
}


def families(n, p, rng):
    return [
        *nested_candidates([0, 1, p // 3, p // 2, p - 1, p, p]),
        *random_candidates(n, p, 5, 0.7, 1.0, rng),
        *random_candidates(n, p, 5, 1.0, 0.8, rng),
        *random_candidates(n, p, 5, 0.9, 0.9, rng),
        *random_candidates(n, p, 2, 0.3, 0.4, rng),
        Candidate(rng.permutation(p)[: p // 2], rng.permutation(n)[: n // 2]),
    ]


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize(("n", "p"), [(80, 25), (25, 80), (40, 40), (9000, 10), (10, 9000)])
def test_fits_match_lstsq(n, p, spoiler, rng):
    X, y = SPOILERS[spoiler](rng.normal(size=(n, p)), rng), rng.normal(size=n)
    candidates = families(n, p, rng)
    for c, coef in zip(candidates, fit_candidates(X, y, candidates), strict=True):
        rows = slice(None) if c.samples is None else c.samples
        expected = np.zeros(p)
        expected[c.features] = np.linalg.lstsq(X[rows][:, c.features], y[rows])[0]
        assert relative_error(coef, expected) < 1e-6


@given(
    n=st.integers(4, 16),
    p=st.integers(1, 20),
    spoiler=st.sampled_from(["plain", "repeated columns", "repeated rows", "zero columns", "dummies"]),
    ridge=st.sampled_from([0, 0, 0.3]),
    intercept=st.booleans(),
    weighted=st.booleans(),
    seed=st.integers(0, 999),
)
def test_fits_and_leave_one_out_match_refits(n, p, spoiler, ridge, intercept, weighted, seed):
    rng = np.random.default_rng(seed)
    X, y = SPOILERS[spoiler](rng.normal(size=(n, p)), rng), rng.normal(size=n) + 3
    weight = rng.uniform(0.2, 3, n) if weighted else None
    candidates = [Candidate(c.features, c.samples, ridge) for c in families(n, p, rng)]
    design = prepare(X, y, intercept, weight)
    fits = solve(design, candidates, EACH_ROW)
    for i, c in enumerate(candidates):
        coef, offset = refit(X, y, c, intercept, weight)
        assert np.allclose(fits.coefs[i], coef, atol=1e-6)
        assert design.intercept(coef, fits.offsets[i]) == pytest.approx(offset, abs=1e-6)
        if i % 3 == 0:
            expected = leave_one_out(X, y, c, intercept, weight) * np.sqrt(design.weight)
            assert np.allclose(fits.held_out[:, i], expected, atol=1e-6)


@settings(max_examples=150)
@given(
    n=st.integers(6, 18),
    p=st.integers(1, 24),
    spoiler=st.sampled_from(["plain", "plain", "repeated columns", "repeated rows", "zero columns", "dummies"]),
    ridge=st.sampled_from([0, 0, 0.3]),
    intercept=st.booleans(),
    weighted=st.booleans(),
    with_gaps=st.booleans(),
    seed=st.integers(0, 999),
)
def test_leaving_out_several_rows_matches_refits(n, p, spoiler, ridge, intercept, weighted, with_gaps, seed):
    rng = np.random.default_rng(seed)
    X, y = SPOILERS[spoiler](rng.normal(size=(n, p)), rng), rng.normal(size=n) + 3
    weight, groups = rng.uniform(0.2, 3, n) if weighted else None, rng.permutation(np.arange(n) ** 2 % 7 % 5)
    candidates = [Candidate(c.features, c.samples, ridge) for c in families(n, p, rng)]
    if with_gaps:
        holdouts = of_splits(n, [(np.arange(3, n), np.arange(2)), (np.arange(n // 2), np.arange(n // 2 + 1, n))])
    else:
        holdouts = of_groups(groups)
    design = prepare(X, y, intercept, weight)
    fits, root = solve(design, candidates, holdouts), np.sqrt(design.weight[holdouts.rows])
    sets = [(rows, rows[scored]) for batch in holdouts.batches for rows, scored in zip(*batch, strict=True)]
    assert np.allclose(fits.dof, solve(design, candidates, EACH_ROW).dof)
    for i in range(seed % 2, len(candidates), 2):
        expected = []
        for rows, scored in sets:
            coef, offset = refit(X, y, candidates[i], intercept, weight, without=rows)
            expected += list(y[scored] - X[scored] @ coef - offset)
        assume(np.abs(expected).max() < 1e3)  # Beyond, the rows that are left are singular to within MIN_SLACK.
        assert np.allclose(fits.held_out[:, i], expected * root / np.sqrt(np.mean(root**2)), atol=1e-6)


@pytest.mark.parametrize("repeat_a_row", [False, True])
def test_centring_a_wide_fit_far_from_zero(repeat_a_row, rng):
    X, y = rng.normal(size=(20, 60)), rng.normal(size=20)
    X[1] = X[0] if repeat_a_row else X[1]
    candidates = [Candidate(range(60)), Candidate(range(50), range(15))]
    coefs = solve(prepare(X + 1e6, y, intercept=True), candidates).coefs
    for c, coef in zip(candidates, coefs, strict=True):
        assert relative_error(coef, refit(X, y, c, intercept=True)[0]) < 1e-6


def test_threads_give_the_same_fits(rng):
    design, candidates = prepare(rng.normal(size=(30, 40)), rng.normal(size=30)), families(30, 40, rng)
    assert np.array_equal(solve(design, candidates, n_jobs=2).coefs, solve(design, candidates).coefs)
