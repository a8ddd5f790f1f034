"""The set-ups of the paper's Section 3, and others that more than one chapter runs.

Sizes are ratios to n, so that any n can be asked for. `run` holds the simulator's keyword arguments.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import modavg as ma
from modavg import checks
from modavg.book.verdicts import off_pole, summary
from modavg.checks import Array
from modavg.theory.simulation import Statistic


def spread(signal_var: float, support: int, p: int) -> Array:
    """Equal coefficients on the first `support` of `p` columns, with squared norm `signal_var`."""
    if signal_var < 0:
        raise ValueError(f"signal_var must be 0 or more, got {signal_var}.")
    if support < 1:
        raise ValueError("n is too small for this experiment: no column is left for the signal. Raise n.")
    return np.sqrt(signal_var / support) * (np.arange(p) < support)


def decaying(signal_var: float, p: int) -> Array:
    """Coefficients proportional to 1 / k, with squared norm `signal_var`."""
    shape = 1 / np.arange(1, p + 1)
    return spread(signal_var, 1, 1) * shape / np.linalg.norm(shape)


def span(n: int, start: float, stop: float) -> range:
    return range(round(start * n), round(stop * n))


def four_candidates(n: int) -> list[ma.Candidate]:
    """Two tall and two wide candidates in 2n columns. All hold the first n / 5 columns; rows overlap."""
    own_columns = [(0.2, 0.3), (0.25, 0.5), (0.2, 1.2), (0.7, 2.0)]
    rows = [(0, 0.8), (0.1, 1), (0, 0.6), (0.3, 1)]
    return [
        ma.Candidate([*span(n, 0, 0.2), *span(n, *columns)], span(n, *part))
        for columns, part in zip(own_columns, rows, strict=True)
    ]


def entries(
    candidates: Sequence[ma.Candidate], n: int, beta: Array, noise_var: float, cov: Array | None = None, **run: Any
) -> pd.DataFrame:
    """Each distinct entry of H, from the theorem and from simulation."""
    H = ma.risk_matrix(candidates, n, beta, noise_var, cov)
    found = ma.simulate_risk_matrix(candidates, n, beta, noise_var, cov, **run)
    i, j = np.triu_indices(len(H))
    usable = off_pole([len(c.features) for c in candidates], [c.n_rows(n) for c in candidates])
    table = {"i": i + 1, "j": j + 1, "theory": H[i, j], "simulated": found.mean[i, j], "stderr": found.stderr[i, j]}
    return pd.DataFrame(table)[usable[i] & usable[j]]


def weighted_losses(candidates: Sequence[ma.Candidate], weights: Array, beta: Array) -> Statistic:
    """The statistic ``|w @ coefs - beta|^2``, for each row w of `weights`."""
    return lambda X, y, rng: np.sum((weights @ ma.fit_candidates(X, y, candidates) - beta) ** 2, axis=-1)


class Pair(NamedTuple):
    """Two candidates on all rows. The signal lies on what they share and on `own_signal` more columns of each."""

    gamma_1: float
    gamma_2: Sequence[float]
    gamma_12: Sequence[float]
    own_signal: tuple[float, float] = (0, 0)

    @property
    def axis(self) -> str:
        return "gamma_2" if len(self.gamma_2) > 1 else "gamma_12"


FIGURES = {
    1: Pair(0.7, [0.4, 0.6, 0.8, 1.2, 1.4, 1.7, 2.0], [0.4]),
    2: Pair(1.2, [0.7, 0.8, 1.2, 1.4, 1.7, 2.0], [0.7]),
    3: Pair(0.6, [0.8], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]),
    4: Pair(1.2, [1.4], [0.2, 0.4, 0.6, 0.8, 1.0, 1.2]),
    5: Pair(0.6, [0.46, 0.6, 0.75, 0.9, 1.1, 1.25, 1.5, 1.8], [0.4], (0.04, 0.06)),
    6: Pair(1.2, [0.96, 1.04, 1.15, 1.3, 1.45, 1.6], [0.8], (0.04, 0.16)),
}
ALPHAS = [0.05, 0.15, 0.22, 0.38, 0.6, 0.7, 0.85, 1.0]  # The points of Figures 7-8.


def pair_theory(pair: Pair, signal_var: float, noise_var: float) -> pd.DataFrame:
    """The curve of h_12 along the figure's axis."""
    ticks = getattr(pair, pair.axis)
    grid = np.linspace(ticks[0], ticks[-1], 41)
    grid = np.unique(np.append(grid, np.clip(1, ticks[0], ticks[-1])).round(9))
    gamma_2, gamma_12 = (grid, pair.gamma_12[0]) if pair.axis == "gamma_2" else (pair.gamma_2[0], grid)
    kappa = [(gamma_12 + own) / (gamma_12 + sum(pair.own_signal)) for own in (*pair.own_signal, 0)]
    risk = ma.pair_risk((pair.gamma_1, gamma_2, gamma_12), kappa=kappa, signal_var=signal_var, noise_var=noise_var)
    return pd.DataFrame({pair.axis: grid, "signal_var": signal_var, "theory": risk.total})


def pair_simulation(pair: Pair, n: int, signal_var: float, noise_var: float, **run: Any) -> pd.DataFrame:
    """The points of h_12. Columns run: shared, the first candidate's own, the second's own."""
    tables = []
    for gamma_12 in pair.gamma_12:
        shared, first = round(gamma_12 * n), round(pair.gamma_1 * n)
        sizes = np.round(np.multiply(pair.gamma_2, n)).astype(int)
        seconds = [ma.Candidate([*range(shared), *range(first, first + size - shared)]) for size in sizes]
        own = [round(share * n) for share in pair.own_signal]
        support = [*range(shared + own[0]), *range(first, first + own[1])]
        beta = np.zeros(first + sizes[-1] - shared)
        beta[support] = spread(signal_var, len(support), len(support))
        table = entries([ma.Candidate(range(first)), *seconds], n, beta, noise_var, **run).query("i == 1 and j > 1")
        table.insert(0, "signal_var", signal_var)
        table.insert(0, pair.axis, sizes[table["j"] - 2] / n if pair.axis == "gamma_2" else shared / n)
        tables.append(table.drop(columns=["i", "j"]))
    return pd.concat(tables, ignore_index=True)


def pair_figure(
    number: int, n: int, signal_vars: Sequence[float], noise_var: float, **run: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lines and the points of one of Figures 1-6."""
    lines = [pair_theory(FIGURES[number], signal, noise_var) for signal in signal_vars]
    points = [pair_simulation(FIGURES[number], n, signal, noise_var, **run) for signal in signal_vars]
    return pd.concat(lines, ignore_index=True), pd.concat(points, ignore_index=True)


def ensemble_figure(
    n: int,
    gamma: float,
    eta: float,
    members: Sequence[int],
    alphas: Sequence[float],
    signal_var: float,
    noise_var: float,
    **run: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lines and points of Figures 7-8. Each repeat draws new subsets; smaller ensembles take the first members."""
    checks.fraction("eta", eta)
    p, sizes = round(checks.positive("gamma", gamma).item() * n), np.array(members)
    beta = spread(signal_var, p, p)
    alphas = [alpha for alpha in alphas if off_pole(round(alpha * p), round(eta * n))]
    weights = (np.arange(sizes.max()) < sizes[:, None]) / sizes[:, None]

    def losses(X: Array, y: Array, rng: np.random.Generator) -> list[Any]:
        drawn = (ma.random_candidates(n, p, sizes.max(), alpha, eta, rng) for alpha in alphas)
        return [weighted_losses(candidates, weights, beta)(X, y, rng) for candidates in drawn]

    def theory(grid: Any) -> pd.DataFrame:
        table = pd.MultiIndex.from_product([grid, members], names=["alpha", "m"]).to_frame(index=False)
        return table.assign(theory=ma.ensemble_risk(table["m"], table["alpha"], eta, p / n, signal_var, noise_var))

    draws = ma.simulate_statistic(losses, n, beta, noise_var, **run).reshape(run["reps"], -1)
    return theory(np.arange(1, 101) / 100), theory(alphas).assign(**summary(draws))


def snr_draws(n: int, gamma: float, signal_var: float, noise_var: float, method: str, **run: Any) -> pd.DataFrame:
    """Estimates of r², σ² and the signal in the first quarter of the columns, one row a repeat."""
    p = 4 * round(gamma * n / 4)
    quarter = [ma.Candidate(range(p // 4))]

    def estimates(X: Array, y: Array, rng: np.random.Generator) -> Array:
        with warnings.catch_warnings(action="ignore"):  # A negative variance is part of what is measured.
            found = ma.estimate_snr(X, y, quarter, method=method)
        return np.append([found.signal_var, found.noise_var], np.asarray(found.shared_signal))

    draws = ma.simulate_statistic(estimates, n, spread(signal_var, p, p), noise_var, **run)
    return pd.DataFrame(draws, columns=["signal", "noise", "quarter"])


def gap_to_limit(n: int, signal_var: float, noise_var: float, **run: Any) -> dict[str, Any]:
    """The equal average of `four_candidates`: the root mean square of its loss over the limit, minus 1."""
    candidates, beta, weights = four_candidates(n), spread(signal_var, n, 2 * n), np.full(4, 0.25)
    limit = weights @ ma.risk_matrix(candidates, n, beta, noise_var) @ weights
    gaps = ma.simulate_statistic(weighted_losses(candidates, weights, beta), n, beta, noise_var, **run) / limit - 1
    return {"n": n, "mean_gap": gaps.mean(), **root_mean_square(gaps)}


def root_mean_square(errors: Any) -> dict[str, Any]:
    """Like `summary`, for the root mean square, with a standard error by the delta method."""
    squares = summary(np.square(errors))
    root = np.sqrt(squares["simulated"])
    return {"simulated": root, "stderr": squares["stderr"] / (2 * root or 1)}
