import numpy as np
import pytest
from scipy.linalg import block_diag, toeplitz

import modavg as ma
from modavg import Candidate

P = 300
SPIKES = np.random.default_rng(0).normal(size=(P, 3))
COVARIANCES = {
    "autoregressive": toeplitz(0.8 ** np.arange(P)),
    "spiked": np.eye(P) + SPIKES @ SPIKES.T / 10,
    "blocks": block_diag(*[0.3 * np.eye(10) + 0.7] * 30),
    "singular": np.kron(np.eye(P // 2), np.ones((2, 2))),
}
CANDIDATES = [
    Candidate(range(60)),
    Candidate(range(30, 150), range(150), ridge=0.3),
    Candidate(range(P), range(120, 200)),
    Candidate(range(20, 280), ridge=0.1),
]


@pytest.mark.parametrize("directions", [slice(-20, None), slice(150, 170)], ids=["strong", "weak"])
@pytest.mark.parametrize("name", COVARIANCES)
def test_theory_matches_simulation(name, directions):
    cov = COVARIANCES[name]
    beta = np.linalg.eigh(cov)[1][:, directions].sum(axis=1)
    beta /= np.sqrt(beta @ cov @ beta / 2)
    H = ma.risk_matrix(CANDIDATES, 200, beta, 1.0, cov)
    found = ma.simulate_risk_matrix(CANDIDATES, 200, beta, 1.0, cov, reps=100, random_state=0)
    assert (np.abs(found.mean - H) < 3 * found.stderr + 0.03 * H).all()


def test_the_identity_gives_the_isotropic_formula(rng):
    beta, candidates = rng.normal(size=P), [*CANDIDATES, Candidate([]), Candidate(range(200))]
    assert np.allclose(ma.risk_matrix(candidates, 200, beta, 2, np.eye(P)), ma.risk_matrix(candidates, 200, beta, 2))


def test_the_isotropic_case_forms_no_square_matrix():
    H = ma.risk_matrix([Candidate(range(10**6), ridge=1)], 100, np.full(10**6, 1e-3), 1.0)
    assert H[0, 0] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("cov", "message"), [([[1, 0.5], [0, 1]], "symmetric"), ([[1, 2], [2, 1]], "semidefinite"), ([[1]], "2 x 2")]
)
def test_bad_covariances(cov, message):
    with pytest.raises(ValueError, match=message):
        ma.risk_matrix([[0]], 5, [1, 1], 1, cov)
    with pytest.raises(ValueError, match=message):
        ma.simulate_risk_matrix([[0]], 5, [1, 1], 1, cov, reps=2)
