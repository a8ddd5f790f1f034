"""Verdicts on claims, computed from a run by rules that are the same for every claim."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from modavg.book.output import show

STANDARD_ERRORS = 3
# The theorems are limits, so a finite n is allowed this relative gap on top of Monte Carlo error.
FINITE_SIZE = 0.05
# Agreement means nothing once the error bars are this large a part of the values.
TOO_NOISY = 0.33
# This close to as many columns as rows, a simulated risk has no usable standard error.
POLE_WIDTH = 3


class Verdict(NamedTuple):
    claim: str
    evidence: str
    verdict: str


def summary(draws: ArrayLike) -> dict[str, Any]:
    """The mean over the first axis and its standard error, under the names that figures and verdicts read."""
    draws = np.asarray(draws)
    return {"simulated": draws.mean(axis=0), "stderr": draws.std(axis=0, ddof=1) / np.sqrt(len(draws))}


def off_pole(columns: ArrayLike, rows: ArrayLike) -> Any:
    return np.abs(np.subtract(columns, rows)) > POLE_WIDTH


def judge(claim: str, checks: Iterable[Any], evidence: str) -> Verdict:
    """Reproduced if every check holds, partly if half or more do."""
    held = [bool(check) for check in checks]
    if not held:
        return Verdict(claim, "No point lies far enough from the pole.", "not tested")
    return Verdict(
        claim, evidence, "reproduced" if all(held) else "partly" if np.mean(held) >= 0.5 else "not reproduced"
    )


def agreement(claim: str, points: Any) -> Verdict:
    """Judge a table with the columns "theory", "simulated" and "stderr"."""
    points = pd.DataFrame(points, columns=["theory", "simulated", "stderr"])
    gap, size = (points["simulated"] - points["theory"]).abs(), points["theory"].abs()
    close = gap <= STANDARD_ERRORS * points["stderr"] + FINITE_SIZE * size + 1e-12
    relative = (gap / size)[size > 1e-12]
    typical = f"; median gap {relative.median():.1%}, largest {relative.max():.1%}" if len(relative) else ""
    if close.all() and (STANDARD_ERRORS * points["stderr"] / size)[size > 1e-12].median() > TOO_NOISY:
        return Verdict(claim, "The standard errors are too large to tell. Raise reps.", "not tested")
    return judge(claim, close, f"{close.sum()} of {len(close)} simulated values agree with theory{typical}.")


def report(*verdicts: Verdict) -> None:
    show("verdicts", pd.DataFrame(verdicts))
