import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.stats import multivariate_normal, norm

import modavg as ma
from modavg.linalg.design import prepare
from modavg.linalg.spectrum import compress, decompose
from modavg.signal import posterior
from modavg.signal.evidence import Evidence
from modavg.signal.prior import Prior, column_traits

SETS = [ma.Candidate([0, 1]), ma.Candidate([1, 2, 3])]
SIZES = {"n": st.integers(6, 20), "p": st.integers(5, 25), "seed": st.integers(0, 999)}


def problem(n, p, seed):
    """The standardised data, a random prior, and a function from any prior to its evidence."""
    rng = np.random.default_rng(seed)
    X, y = ma.draw_data(n, 1 / np.arange(1, p + 1), 1.0, random_state=rng)
    design = prepare(X * rng.uniform(0.5, 2, p), y)
    spectrum, traits = decompose(design, design.unit_scale), column_traits(design.x_norm, SETS)
    A = compress(design, spectrum, design.unit_scale)
    prior = Prior(rng.normal(size=5) / 2, rng.normal(), rng.exponential(size=p) * (rng.random(p) < 0.2))
    return design, prior, lambda prior: Evidence(spectrum, A, traits, prior)


@given(**SIZES)
def test_the_objective_is_the_log_density_of_y_plus_the_priors(n, p, seed):
    design, prior, evidence = problem(n, p, seed)
    Z, traits, noise = design.X * design.unit_scale, evidence(prior).traits, np.exp(prior.log_noise)
    usual = np.exp(traits @ prior.effects)
    density = multivariate_normal.logpdf(design.y, cov=(Z * (usual + prior.outliers)) @ Z.T + noise * np.eye(n))
    strengths = np.linalg.svd(Z, compute_uv=False) ** 2
    signal = usual.sum() / n * strengths / strengths.mean()
    share = signal / (signal + noise)
    of_effects = norm.logpdf(prior.effects[1:], [1, 0, 0, 0], np.array([0.15, 1, 3, 3]) ** -0.5)
    constants = -n * np.log(2 * np.pi) / 2 + norm.logpdf(0, 0, np.array([0.15, 1, 3, 3]) ** -0.5).sum()
    expected = density + np.log(np.mean(share * (1 - share))) + of_effects.sum() - constants
    assert evidence(prior).objective == pytest.approx(expected)


@given(**SIZES)
def test_the_gradient_matches_finite_differences(n, p, seed):
    _, prior, evidence = problem(n, p, seed)
    numerical = approx_fprime(np.zeros(6), lambda step: evidence(prior.moved(step)).objective, 1e-7)
    assert evidence(prior).gradient == pytest.approx(numerical, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(("n", "p"), [(40, 80), (80, 20)])
@pytest.mark.parametrize("seed", range(3))
def test_the_climb_ends_near_a_general_optimisers_maximum_and_conditions_on_y(n, p, seed):
    design, prior, evidence = problem(n, p, seed)
    start = evidence(prior)
    top = posterior._climb(start.spectrum, start.A, start.traits)
    best = minimize(lambda step: -evidence(top.prior.moved(step)).objective, np.zeros(6))
    assert -best.fun - top.objective < 0.25
    Z = design.X * design.unit_scale
    ridge = np.linalg.solve(Z.T @ Z + np.diag(top.noise / top.variance), Z.T @ design.y)
    assert posterior.fit_posterior(design, SETS).coef == pytest.approx(ridge * design.unit_scale)
