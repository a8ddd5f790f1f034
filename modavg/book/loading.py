"""Read a user's CSV file into X and y, keeping account of everything that is left out or filled in."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from modavg.book.report.cells import Cells
from modavg.book.report.rows import MAX_BYTES, find_column, find_header, read_rows

__all__ = ["MAX_BYTES", "Loaded", "load"]

MIN_ROWS = 10


class Loaded(NamedTuple):
    """`notes` has a row for each thing that was left out or changed, with the reason."""

    X: pd.DataFrame
    y: pd.Series
    notes: pd.DataFrame


def load(path: str | Path, target: str, ignore: Sequence[str] = ()) -> Loaded:
    """Read `target` as y, and every other column of numbers that is not in `ignore` as X."""
    rows = read_rows(Path(path).expanduser())
    names, above = find_header(rows, target)
    response, ignored = (
        find_column(target, names, "target"),
        {find_column(name, names, "Each of ignore") for name in ignore},
    )
    cells = Cells(rows, names)
    reasons = {k: "it is listed in ignore" if k in ignored else cells.reason_to_skip(k) for k in range(len(names))}
    if reason := reasons.pop(response):
        raise ValueError(f"The target {names[response]!r} cannot be predicted: {reason}. Choose a column of numbers.")
    totals = cells.drop_totals([response, *(k for k, reason in reasons.items() if not reason)])
    y = cells.values[:, response]
    known, gaps = np.isfinite(y), np.isnan(cells.values[np.isfinite(y)]).sum(axis=0)
    if known.sum() < MIN_ROWS or np.ptp(y[known]) == 0:
        raise ValueError(
            f"target must vary over {MIN_ROWS} or more rows, but has {len(set(y[known]))} value(s) in {known.sum()}."
        )
    reasons |= {
        k: "it is empty wherever the target is known" for k in reasons if not reasons[k] and gaps[k] == known.sum()
    }
    if not (used := [k for k, reason in reasons.items() if not reason]):
        raise ValueError("No column of numbers is left to predict from. Add some, or shorten ignore.")
    notes = [(names[k] or f"column {k + 1}", f"left out: {reason}") for k, reason in reasons.items() if reason]
    notes += [(names[k], f"{gaps[k]} missing value(s) filled with the column's mean") for k in used if gaps[k]]
    notes += [(f"{above} row(s) above the header", "left out")] * bool(above)
    notes += [(f"{(~known).sum()} row(s)", "left out: the target is missing")] * (not known.all())
    notes += [("the last row", "left out: it is the sum or mean of the others")] * totals
    notes += [("commas in numbers", "read as decimal marks")] * cells.has_decimal_commas([response, *used])
    X = cells.values[np.flatnonzero(known)[:, None], used]
    np.copyto(X, np.nanmean(X, axis=0), where=np.isnan(X))
    return Loaded(
        pd.DataFrame(X, columns=[names[k] for k in used], copy=False),
        pd.Series(y[known], name=names[response]),
        pd.DataFrame(notes, columns=["what", "what was done"]),
    )
