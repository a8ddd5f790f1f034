"""Training and held-out rows: ours, which keep relatives together, or the user's."""

import warnings
from collections.abc import Iterable
from typing import Literal, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit, check_cv

from modavg import checks
from modavg.checks import Array, Index, Mask, Seed
from modavg.linalg.holdouts import EACH_ROW, Holdouts, of_groups, of_splits
from modavg.rows.structure import Rows

type Splitter = BaseCrossValidator | BaseShuffleSplit | Iterable[tuple[ArrayLike, ArrayLike]]
type Folds = Literal["auto"] | int | Splitter | None
type Splits = list[tuple[Index, Index]]

# As in R's cv.glmnet: each fit then sees nearly all the rows.
FOLDS = 10
# With few rows the weights swing with the shuffle, so up to three shuffles are pooled: as many as read this many rows
# and entries of X in all. More rows gain under 1% in benchmarks/ablation.py, and more entries cost time and memory.
MOST_SHUFFLES, SHUFFLED_ROWS, SHUFFLED_ENTRIES = 3, 600, 2**21


def is_splitter(cv: Folds) -> TypeGuard[Splitter]:
    return not isinstance(cv, str) and (hasattr(cv, "split") or isinstance(cv, Iterable))


def fold_count(cv: object) -> int | None:
    """None for "auto". As in scikit-learn, ``cv=None`` is five folds."""
    if isinstance(cv, str) and cv == "auto":
        return None
    return 5 if cv is None else checks.count("cv, if not 'auto', a splitter or a list of splits,", cv, least=2)


def folds(rows: Rows, count: int = FOLDS, random_state: Seed = None) -> Splits:
    """Blocks of a series, each with a gap on either side; otherwise, whole groups dealt out at random."""
    n = len(rows.groups)
    if not rows.gap:
        # Files are often sorted, so the folds are shuffled; without a seed, always in the same way.
        rng = checks.generator(0 if random_state is None else random_state)
        # A few replicates join their first row, and move no other. More groups are dealt out, to keep the folds even.
        dealt = rng.permutation(n)[rows.distinct] if rows.nearly_independent else rng.permutation(rows.group_count)
        fold = dealt[rows.groups] % count
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.flatnonzero(np.bincount(fold))]
    splits = []
    for test in np.array_split(np.arange(n), min(count, n)):
        related = np.isin(rows.groups, rows.groups[test])
        related[max(test[0] - rows.gap, 0) : test[-1] + rows.gap + 1] = True
        splits.append((np.flatnonzero(~related), test))
    if not all(len(train) for train, _ in splits):
        raise ValueError(
            "A block of the series, with its gap and its groups, leaves no rows to train on. "
            "Use more folds, or pass your own splits as cv."
        )
    return splits


def repeated_folds(rows: Rows, p: int, random_state: Seed) -> Splits:
    """The `folds` of one shuffle after another, for `p` columns. A series has only one way to be cut."""
    rng = checks.generator(0 if random_state is None else random_state)
    shuffles = (
        1 if rows.gap else np.clip(min(SHUFFLED_ROWS, SHUFFLED_ENTRIES // p) // len(rows.groups), 1, MOST_SHUFFLES)
    )
    return [split for _ in range(shuffles) for split in folds(rows, FOLDS, rng)]


def holdouts(rows: Rows) -> Holdouts:
    """The least that can be left out at a time."""
    if rows.gap:
        return of_splits(len(rows.groups), folds(rows))
    return of_groups(rows.groups) if rows.grouped else EACH_ROW


def _run(cv: Splitter, X: Array, y: Array, labels: NDArray | None) -> Splits:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")  # The caller checks that they stay whole.
        given = list(check_cv(cv).split(X, y, labels))
    positions = np.arange(len(y))
    try:
        return [(positions[train], positions[test]) for train, test in given]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"cv must give pairs of positions among the {len(y)} rows of X: {error}.") from None


def users_splits(cv: Splitter, X: Array, y: Array, labels: NDArray | None, kept: Mask) -> Splits:
    """Checked, and numbered as they are among the `kept` rows."""
    position = np.cumsum(kept) - 1
    splits = [(train[kept[train]], test[kept[test]]) for train, test in _run(cv, X, y, labels) if kept[test].any()]
    if len(splits) < 2 or not all(len(a) and len(b) and np.bincount(np.append(a, b)).max() == 1 for a, b in splits):
        raise ValueError(
            "cv must give two or more splits, each with training rows and other held-out rows, none repeated."
        )
    if labels is not None and any(np.isin(labels[test], labels[train]).any() for train, test in splits):
        raise ValueError(
            "cv puts rows of one group on both sides of a split. Use a number of folds, or a splitter such as "
            "GroupKFold, or leave out groups."
        )
    return [(position[train], position[test]) for train, test in splits]
