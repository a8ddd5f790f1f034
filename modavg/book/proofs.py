"""The steps of the paper's appendix, each as a formula beside a simulation of it."""

from typing import Any

import numpy as np
import pandas as pd

import modavg as ma
from modavg.book.experiments import span, spread
from modavg.book.verdicts import summary
from modavg.checks import Array


def stieltjes(c: Any, ridge: Any) -> Any:
    """Equation 23: the limit of the mean eigenvalue of ``inv(Z'Z / n + ridge I)`` when p / n tends to `c`."""
    return (c - 1 - ridge + np.sqrt((1 - c + ridge) ** 2 + 4 * c * ridge)) / (2 * c * ridge)


def resolvent(Z: Array, ridge: float) -> Array:
    return np.linalg.inv(Z.T @ Z / len(Z) + ridge * np.eye(Z.shape[1]))


def lemmas(n: int, ridge: float, **run: Any) -> pd.DataFrame:
    """Equation 23 and Lemmas A.6 and A.7, for a tall and a wide block that overlap."""
    n1, n2, n12, p1, p2, p12 = (round(ratio * n) for ratio in (0.8, 1.0, 0.7, 0.6, 1.3, 0.5))
    E = np.eye(p1, p2) * (np.arange(p2) < p12)
    theta_1, theta_2 = np.eye(p1, p2) * np.linspace(2, 1, p2), np.eye(p2, p1) / p1

    def traces(X: Array, y: Array, rng: np.random.Generator) -> list[float]:
        Z1, Z2 = X[:n1, :p1], X[np.ix_([*range(n12), *range(n1, len(X))], [*range(p12), *range(p1, X.shape[1])])]
        Q1, Q2 = resolvent(Z1, ridge), resolvent(Z2, ridge)
        shared_rows = np.sum((Z1[:n12] @ Q1 @ E) * (Z2[:n12] @ Q2)) / (n1 * n2)
        return [np.trace(Q1) / p1, np.trace(Q2) / p2, np.sum((Q1 @ theta_1) * (Q2 @ theta_2).T), shared_rows]

    e1, e2 = stieltjes(p1 / n1, ridge), stieltjes(p2 / n2, ridge)
    k = n12 / (n1 * n2 * (1 + p1 / n1 * e1) * (1 + p2 / n2 * e2))
    rho = k * p12 * e1 * e2
    coupling = k * e1 * e2 * np.sum(theta_1 * E) * np.trace(E @ theta_2) / (1 - rho)
    table = {
        "statement": ["Equation 23, tall", "Equation 23, wide", "Lemma A.6", "Lemma A.7"],
        "theory": [e1, e2, e1 * e2 * (np.trace(theta_1 @ theta_2) + coupling), rho / (1 - rho)],
    }
    return pd.DataFrame(
        table | summary(ma.simulate_statistic(traces, n1 + n2 - n12, np.zeros(p1 + p2 - p12), 0, **run))
    )


def seven_terms(n: int, signal_var: float, noise_var: float, **run: Any) -> pd.DataFrame:
    """The terms of h_12 in the proof of Theorem 2.3, for two wide candidates on all rows."""
    only_1, both, only_2 = span(n, 0, 0.4), span(n, 0.4, 1.5), span(n, 1.5, 2.2)
    beta = spread(signal_var, p := round(2.4 * n), p)
    pair = [ma.Candidate([*only_1, *both]), ma.Candidate([*both, *only_2])]

    def terms(X: Array, y: Array, rng: np.random.Generator) -> list[float]:
        # A fit is linear in y, so the leak from the other candidate's own columns can be fitted apart.
        leak_1 = ma.fit_candidates(X, X[:, only_2] @ beta[only_2], pair[:1])[0]
        leak_2 = ma.fit_candidates(X, X[:, only_1] @ beta[only_1], pair[1:])[0]
        error_1, error_2 = ma.fit_candidates(X, y, pair) - beta
        rest_1, rest_2 = error_1 - leak_1, error_2 - leak_2
        shared = [a[both] @ b[both] for b in (rest_2, leak_2) for a in (rest_1, leak_1)]
        return shared + [error_1[part] @ error_2[part] for part in (span(n, 2.2, 2.4), only_2, only_1)]

    r_1, r_12, r_2 = (beta[part] @ beta[part] for part in (only_1, both, only_2))
    outside = signal_var - r_1 - r_12 - r_2
    lost_1, lost_2 = (1 - n / len(c.features) for c in pair)
    rho = len(both) * (1 - lost_1) * (1 - lost_2) / n
    echo = rho / (1 - rho)
    first = echo * (noise_var + outside) + lost_1 * lost_2 * r_12 / (1 - rho)
    theory = [first, echo * lost_2 * r_2, echo * lost_1 * r_1, 0, outside, lost_2 * r_2, lost_1 * r_1]
    table = {"term": [f"Δ{k}" for k in range(1, 8)], "theory": theory}
    return pd.DataFrame(table | summary(ma.simulate_statistic(terms, n, beta, noise_var, **run)))
