"""From the estimator's `cv` argument to training and held-out rows."""

from collections.abc import Iterable
from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit, KFold, check_cv

from modavg import checks
from modavg.checks import Array, Index, Seed

Folds: TypeAlias = int | BaseCrossValidator | BaseShuffleSplit | Iterable[tuple[ArrayLike, ArrayLike]]


def make_splits(cv: Folds, y: Array, weight: Array | None, random_state: Seed) -> list[tuple[Index, Index]]:
    """Training and held-out rows, numbered as they are once the rows of weight 0 are gone."""
    kept = np.ones(len(y), dtype=bool) if weight is None else weight > 0
    if isinstance(cv, Integral):
        # Files are often sorted, so the folds are shuffled; without a seed, always in the same way.
        seed = checks.generator(0 if random_state is None else random_state).integers(2**32)
        count = min(checks.count("cv", cv, least=2), kept.sum())
        return list(KFold(count, shuffle=True, random_state=seed).split(y[kept]))
    rows, position = np.arange(len(y)), np.cumsum(kept) - 1
    given = [(rows[train], rows[test]) for train, test in check_cv(cv).split(rows[:, None], y)]
    splits = [(position[train[kept[train]]], position[test[kept[test]]]) for train, test in given]
    if len(splits) < 2 or not all(len(a) and len(b) and len(np.unique([*a, *b])) == len(a) + len(b) for a, b in splits):
        raise ValueError(
            "cv must give two or more splits, each with training rows and other held-out rows, none repeated."
        )
    return splits
