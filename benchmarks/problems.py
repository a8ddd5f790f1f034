"""Simulated problems with a known truth, for the accuracy benchmarks."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.signal import lfilter

import modavg as ma
from modavg.book.experiments import correlated_columns


class Problem(NamedTuple):
    name: str
    n: int
    beta: Any
    cov: Any
    candidates: Any = None

    def risk(self, coef):
        error = coef - self.beta
        return error @ error if self.cov is None else error @ self.cov @ error


def covariance(kind, p):
    spikes = np.random.default_rng(0).normal(size=(p, 3))
    return {
        "identity": lambda: None,
        "ar 0.7": lambda: correlated_columns(0.7, p),
        "ar 0.9": lambda: correlated_columns(0.9, p),
        "blocks": lambda: block_diag(*[0.4 * np.eye(10) + 0.6] * (p // 10)),
        "spiked": lambda: 0.7 * np.eye(p) + 0.1 * spikes @ spikes.T,
        "uneven": lambda: np.diag(np.exp(spikes[:, 0])),
    }[kind]()


def coefficients(kind, p, snr, cov, rng):
    k, signs = np.arange(1, p + 1), rng.choice([-1.0, 1.0], p)
    beta = {
        "flat": signs,
        "1/k": signs / k,
        "normal": rng.normal(size=p),
        "sparse": signs * (rng.permutation(p) < 8),
        "heavy": rng.standard_t(2, p),
        "smooth": np.exp(-5 * k / p),
    }[kind]
    return beta * np.sqrt(snr / Problem("", 0, 0, cov).risk(beta))


def family(kind, n, p, rng):
    def drawn(shapes, each):
        return [c for a, eta in shapes for c in ma.random_candidates(n, p, each, min(1, a * n / p), eta, rng)]

    return {
        "nested": lambda: ma.nested_candidates(round(r * n) for r in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.2, 1.5, 2)),
        "random": lambda: drawn([(a, 1) for a in (0.2, 0.5, 0.8, 1.3, 1.6)], 4),
        "blocks": lambda: [ma.Candidate(block) for block in np.array_split(np.arange(p), 8)],
        "rows": lambda: drawn([(0.2, 0.5), (0.5, 0.8), (1.2, 0.5), (1.4, 0.8)], 3),
        "ladder": lambda: ma.nested_candidates(np.unique(np.geomspace(1, p, 25).round().astype(int))),
        "windows": lambda: [ma.Candidate(range(k * p // 20, (k + 3) * p // 20)) for k in range(18)],
        "mixed": lambda: drawn([(0.1 * p / n, 1), (0.3 * p / n, 0.7), (p / n, 0.45), (0.8 * p / n, 1)], 10),
    }[kind]()


def grid(shapes, covariances, signals, snrs, families, seed):
    """Every combination, with noise variance 1."""
    rng = np.random.default_rng(seed)
    for (n, p), cov_kind, signal, snr, kind in product(shapes, covariances, signals, snrs, families):
        cov = covariance(cov_kind, p)
        beta = coefficients(signal, p, snr, cov, rng)
        name = f"{n}x{p}, {cov_kind}, {signal}, SNR {snr}"
        yield Problem(f"{name}, {kind}", n, beta, cov, family(kind, n, p, rng)) if kind else Problem(name, n, beta, cov)


def sixteen(cov_kind, seed=0):
    """The problems on which the default rule was developed."""
    return list(grid([(200, 400)], [cov_kind], ["flat", "1/k"], [0.5, 4], ["nested", "random", "blocks", "rows"], seed))


def second_set(cov_kinds):
    """Other shapes, signals and families."""
    shapes, signals = [(100, 600), (500, 120), (300, 260)], ["normal", "sparse", "smooth"]
    return list(grid(shapes, cov_kinds, signals, [2], ["ladder", "windows", "mixed"], seed=1))


def many_sets():
    """Far more candidates than rows."""
    problems = grid([(60, 200), (150, 300)], ["identity"], ["normal", "heavy"], [2], [None], seed=2)
    return [q._replace(candidates=ma.random_candidates(q.n, len(q.beta), 200, 0.15, random_state=0)) for q in problems]


def weight_groups():
    """For each group: its problems, and how many data sets to draw for each."""
    return {
        "development": (sixteen("identity"), 50),
        "development, correlated": (sixteen("ar 0.7"), 50),
        "second set": (second_set(["identity"]), 20),
        "second set, correlated": (second_set(["blocks"]), 20),
        "second set, uneven units": (second_set(["uneven"]), 20),
        "200 random candidates": (many_sets(), 20),
    }


def ensemble_groups():
    """For each kind of columns: problems without candidates, wide and tall."""
    signals = {"identity": "normal", "ar 0.7": "smooth", "spiked": "sparse", "uneven": "normal"}
    return {
        kind: [
            problem
            for shape, snr in product([(150, 300), (300, 80)], [0.5, 4])
            for problem in grid([shape], [kind], [signal], [snr], [None], seed=0)
        ]
        for kind, signal in signals.items()
    }


def large_data(n, p, seed=0):
    """AR(0.7) columns, and a signal that is half dense and half on ten columns."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    for rows in np.array_split(X, 1 + X.size // 10**6):  # In place, since X may fill much of the memory.
        rows[:] = lfilter([np.sqrt(1 - 0.7**2)], [1, -0.7], rows)
    beta = rng.standard_normal(p) / np.sqrt(p)
    beta[rng.choice(p, 10, replace=False)] += np.sqrt(1 / 10)
    return X, X @ beta + rng.standard_normal(n)


class Sample(NamedTuple):
    """Data to fit and test the default estimator on: real, or drawn once with many rows to spare."""

    X: Any
    y: Any
    training_rows: int


def _columns(kind, shape, rng):
    Z = rng.standard_normal(shape)
    p = shape[1]
    return {
        "normal": lambda: Z,
        "correlated": lambda: lfilter([1], [1, -0.9], Z),
        "factors": lambda: Z + 3 * rng.standard_normal((len(Z), 40)) @ rng.standard_normal((40, p)),
        "spiky": lambda: np.where(np.arange(p) % 3, Z, np.exp(2 * Z)),
        "rare dummies": lambda: 1.0 * (rng.random(shape) < rng.beta(0.4, 2, p)),
        "badly conditioned": lambda: Z / np.arange(1, p + 1) ** 2 @ np.linalg.qr(rng.standard_normal((p, p)))[0],
    }[kind]()


def sample(n, p, columns, effects, snr):
    """With that many `effects` of one size, on columns that are not spiky."""
    rng = np.random.default_rng(0)
    X = _columns(columns, (max(3 * n, 2000), p), rng)
    ordinary = np.flatnonzero(np.arange(p) % 3)
    chosen = rng.permutation(ordinary)[:effects]
    signal = X[:, chosen] @ rng.choice([-1.0, 1.0], len(chosen))
    return Sample(X, signal * np.sqrt(snr) / signal.std() + rng.standard_normal(len(X)), n)


def default_groups():
    """Simulated problems for the automatic candidates."""
    kinds = ["normal", "correlated", "factors", "spiky", "rare dummies"]
    shapes = {"small": (40, 200), "wide": (250, 4000), "tall": (1000, 300)}
    groups = {
        name: [sample(*shape, *case, 10) for case in product(kinds, [5, 50, shape[1]])]
        for name, shape in shapes.items()
    }
    return groups | {"badly conditioned": [sample(n, 200, "badly conditioned", 200, 1e8) for n in (300, 1000)]}
