"""The two ways to fit automatic candidates, in all folds at once: a path of ridge penalties, and forward selection."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from modavg.averaging.basis import Basis
from modavg.averaging.exact import exact_ridge
from modavg.averaging.folds import Folds, product
from modavg.checks import Array, Index
from modavg.linalg.gram import MAX_CONDITION

# Ridge penalties, relative to the sum of the eigenvalues: from least squares to less than one degree of freedom.
PENALTIES = np.logspace(-14, 0, 29)
FORWARD_SIZES = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 30])
# A path keeps twice as many steps as last cut the held-out error by 1%, and these few more. That saves time, and spares
# real data the wild fits of tiny penalties; see benchmarks/ablation.py.
PROGRESS, SPARE_STEPS = 0.99, 8
# These bound the time. A path may need hundreds of steps on badly conditioned data. One that has not beaten its rival
# after the first few dozen is only working its way back to the same fit.
MOST_STEPS, TRIAL_STEPS = 300, 30
# Strong factors that do not predict y can hide those that do, for dozens of steps. So a path without a rival looks on,
# until all that it could still gain in training is this share of its held-out error. No hidden gain is much larger.
USED_UP = 0.03
# From this many training rows for each column on, least squares is tame, and a path may as well be exact. Timed, that
# costs as much as one step for every ten columns.
TALL, COLUMNS_PER_STEP = 2, 10
# Below these shares, what is left of a column's sum of squares, and what it gains of y's, may be rounding error.
LEAST_LEFT, LEAST_GAIN = 1e-9, 1e-14


class Path(NamedTuple):
    """Some fits in each fold. ``combine(w)`` gives each fold's weighted sum of their coefficients.

    `sizes` are their degrees of freedom, and `rss` their squared training errors. See :meth:`Basis.held_out`.
    """

    sizes: Array
    rss: Array
    held_out: Array
    combine: Callable[[Array], Array]


def _path(basis: Basis, along: Array, sizes: Array, combine: Callable[[Array], Array]) -> Path:
    unused = np.sum((basis.effects[..., None] - along) ** 2, axis=1)
    return Path(sizes, basis.folds.training_squares(basis.residual)[:, None] + unused, basis.held_out(along), combine)


def _used(factors: Array) -> Index | slice:
    """The columns with a factor in some fold, if they are few enough for a copy of them to pay."""
    used = np.flatnonzero(factors.any(axis=0))
    return used if 0 < 2 * len(used) < factors.shape[1] else slice(None)


def _steps(basis: Basis, X: Array, scale: Array, rank: Array) -> Iterator[Array]:
    """Add the PLS components of the columns times `scale`. Yield each one's coefficients on X.

    On the scaled columns those are orthonormal, so a ridge penalty on the components is one on the columns. A fold that
    has run out of directions gets zeros.
    """
    folds, live, variance = basis.folds, rank > 0, (scale**2).astype(X.dtype)
    exact = folds.rounding**2 * folds.training_squares(folds.y)
    least_slope = folds.rounding**2 * variance.sum(axis=1)
    for step in range(int(np.clip(rank.max(), 1, MOST_STEPS))):
        rss = folds.training_squares(basis.residual)
        # Without its unit, y cannot overflow single precision.
        gradient = product(basis.residual * folds.train / np.sqrt(np.where(rss > 0, rss, 1))[:, None], X)
        direction = gradient * variance
        slope = np.vecdot(gradient, direction)
        live = live & (slope > least_slope) & (rss > exact) & (step < rank)
        direction /= np.where(live, np.sqrt(slope), np.inf)[:, None]
        if step and not live.any():
            return
        basis.add(product(direction, X.mT))
        yield direction


def _patience(folds: Folds) -> float:
    """How many steps take as long as exact fits, if the data suits those."""
    p, traces = folds.X.shape[-1], folds.squares.sum(axis=1)
    # Beside one huge row, a Gram matrix keeps too few digits of the others. A fold that holds it out shows that.
    even = traces.max() < MAX_CONDITION * traces.min()
    return p / COLUMNS_PER_STEP if even and folds.worth.min() >= TALL * p else np.inf


def _lanczos(
    folds: Folds, used: Index | slice, scale: Array, rank: Array, to_beat: float
) -> tuple[Basis, list[Array]] | None:
    """The `_steps` that are worth keeping, and their coefficients. None if exact fits would be quicker."""
    if (patience := _patience(folds)) <= 2 + SPARE_STEPS:  # Every path keeps that many steps.
        return None
    basis, directions = Basis(folds), []
    # Turns a sum of squares on the held-out rows into one on the first fold's training rows.
    to_training = folds.training_squares(folds.y)[0] / (np.sum(folds.y[folds.test] ** 2) or 1)
    least_error, keep, hopeful = np.inf, 0, False
    for direction in _steps(basis, folds.quick_X[..., used], scale, rank):
        directions.append(direction)
        if (error := float(np.sum(basis.residual[folds.test] ** 2))) < PROGRESS * least_error:
            least_error, keep = error, 2 * basis.size + SPARE_STEPS
        to_gain = folds.training_squares(basis.residual)[0] - folds.least_rss
        hopeful = to_beat == np.inf and to_gain > USED_UP * least_error * to_training
        winning = least_error <= PROGRESS * to_beat
        wanted = min(max(keep, 2 * basis.size * hopeful), MOST_STEPS)
        if winning and wanted > patience:
            return None
        if (basis.size == TRIAL_STEPS and not winning) or (basis.size >= keep and not hopeful):
            break
    if hopeful and folds.widen():
        return _lanczos(folds, used, scale, rank, to_beat)
    basis.truncate(keep)
    return basis, directions[:keep]


def _degrees_of_freedom(values: Array, penalties: Array, rest: Array, unseen: Array) -> Array:
    """The `unseen` eigenvalues are taken to share the `rest` of the trace evenly, which gives an upper bound."""
    rest, unseen = rest.clip(0)[:, None], unseen[:, None]
    found = np.sum(values[..., None] / (values[..., None] + penalties[:, None]), axis=1)
    return found + unseen * rest / (rest + unseen.clip(1) * penalties)


def _exact_path(folds: Folds, scale: Array) -> Path:
    coefs, sizes, rss = exact_ridge(folds, scale, PENALTIES)
    return Path(sizes, rss, folds.held_out(coefs), lambda weights: np.vecmat(weights, coefs))


def ridge_path(folds: Folds, scale: Array, to_beat: float = np.inf) -> Path:
    """Ridge fits on the columns times `scale`, which has a row for each fold or one for all.

    For one y, the fits for all penalties lie in the same Krylov space, so they share its basis. `to_beat` is a
    rival's sum of squared held-out residuals.
    """
    used = _used(scale)
    rank = np.minimum(np.count_nonzero(scale, axis=1), folds.free_rows)
    if (found := _lanczos(folds, used, scale[:, used], rank, to_beat)) is None:
        return _exact_path(folds, scale)
    basis, directions = found
    steps = np.sum(~basis.idle, axis=1)
    trace = np.vecdot(scale[:, used] ** 2, folds.squares[:, used].clip(0))
    # R is bidiagonal. Its other entries are rounding error, which on spectra can exceed all that is left of the trace.
    rest = trace - np.sum(np.tril(basis.R, 1) ** 2, axis=(1, 2))

    left, singular, right = np.linalg.svd(basis.R)
    values = singular**2
    penalties = np.outer(np.where(steps > 0, np.maximum(trace, values[:, 0]), 1), PENALTIES)
    moments = singular * np.vecmat(basis.effects, left)
    coefs = right.mT @ (moments[..., None] / (values[..., None] + penalties[:, None]))

    def combine(weights: Array) -> Array:
        result = np.zeros_like(folds.Xty)
        result[:, used] = sum(map(np.multiply, np.matvec(coefs, weights).T[..., None], directions, strict=True))
        return result

    return _path(basis, basis.R @ coefs, _degrees_of_freedom(values, penalties, rest, rank - steps), combine)


def forward_path(folds: Folds, priority: Array) -> Path:
    """Least squares on columns added one by one: each time, the one whose gain times its `priority` is largest."""
    used, each = _used(priority), np.arange(len(priority))
    X, left, moment = folds.X[..., used], folds.squares[:, used].copy(), folds.Xty[:, used].copy()
    priority, basis, chosen = priority[:, used], Basis(folds), []
    least_gain = LEAST_GAIN * folds.training_squares(folds.y)
    most = np.minimum(folds.worth // 2, min(FORWARD_SIZES[-1], X.shape[-1]))
    stacked = np.broadcast_to(X, (len(each), *X.shape[-2:]))
    for k in range(max(int(most.max()), 1)):
        gain = moment * moment * priority / np.where(left > LEAST_LEFT, left, np.inf)
        chosen.append(best := gain.argmax(axis=1))
        live = (gain[each, best] > least_gain) & (k < most)
        overlap = product(basis.add(stacked[each, :, best] * live[:, None]), X)
        moment -= basis.effects[:, -1:] * overlap
        left -= overlap * overlap

    along = basis.effects[..., None] * (np.arange(basis.size)[:, None] < FORWARD_SIZES)
    coefs = np.linalg.solve(basis.R + basis.idle[..., None] * np.eye(basis.size), along)
    columns = np.arange(folds.X.shape[-1])[used][np.transpose(chosen)]

    def combine(weights: Array) -> Array:
        result = np.zeros_like(folds.Xty)
        np.add.at(result, (each[:, None], columns), np.matvec(coefs, weights))
        return result

    return _path(basis, along, np.minimum(FORWARD_SIZES, np.sum(~basis.idle, axis=1)[:, None]), combine)
