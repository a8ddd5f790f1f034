"""The samples of a file to learn from, and those of a file to predict."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from modavg.book.report import columns, summaries
from modavg.book.report.files import InputError
from modavg.book.report.sheet import Sheet
from modavg.checks import Array

MIN_ROWS = 10
# One is held out, and the fit must hold out one of the others in turn.
MIN_GROUPS = 3
MOST_LABELS = 3


class Table(NamedTuple):
    """Rows are numbered as in the file. `X` has floats and categories, with NaN for a gap.

    `mark` is the decimal mark. `trusted` names the columns that the user vouched for, and `percent` those with % signs.
    """

    file: str
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    labels: pd.DataFrame
    notes: pd.DataFrame
    mark: str
    trusted: list[str]
    percent: list[str]


class NewRows(NamedTuple):
    file: str
    X: pd.DataFrame
    labels: pd.DataFrame
    notes: pd.DataFrame


def _notes(sheet: Sheet) -> pd.DataFrame:
    return pd.DataFrame(sheet.notes, columns=["what", "what was done"], dtype=object)


def _labels(sheet: Sheet, unused: Sequence[int]) -> pd.DataFrame:
    """The columns that best say which sample a row is. They stay text, so that 007 keeps its zeros."""
    named = [k for k in unused if columns.is_named_as_label(sheet, k)]
    others = [k for k in unused if k not in named and not (sheet.values[:, k] % 1 > 0).any()]
    chosen = sorted([k for k in named + others if (sheet.text(k) != "").any()][:MOST_LABELS])
    return pd.DataFrame({sheet.names[k]: sheet.text(k).to_list() for k in chosen}, sheet.rows, dtype=object)


def _numbers(sheet: Sheet, numeric: list[int], trusted: Collection[int], usual: Array | None = None) -> Array:
    columns.check_numbers(sheet, numeric)
    values = sheet.values[:, numeric]
    coded = columns.coded_gaps(values, values if usual is None else usual)
    coded[:, np.isin(numeric, list(trusted))] = False
    for k in np.flatnonzero(coded.any(axis=0)):
        code = values[coded[:, k], k][0]
        sheet.notes.append((sheet.names[numeric[k]], f"{code:.10g} read as a code for a missing value"))
    values[coded] = np.nan
    return values


def _in_percent(sheet: Sheet, numeric: list[int]) -> list[str]:
    found = np.asarray(sheet.percentages().any(axis=0))[numeric]
    columns.check_percentages(sheet, np.array(numeric)[found].tolist(), found[found])
    return [sheet.names[k] for k in np.array(numeric)[found]]


def _target(sheet: Sheet, name: str, trusted: Collection[int]) -> int:
    if not name.strip():
        raise InputError(f"No target is given. Name the column to predict, as in: -p target {sheet.names[-1]!r:.60}")
    k = sheet.find(name, "the target")
    if not np.isfinite(sheet.values[:, k]).any():
        raise InputError(f"{sheet.cell(0, k)}. The target must be a column of numbers, but this holds text or nothing.")
    summaries.drop_remarks(sheet, [k])
    summaries.drop_summaries(sheet, k)
    sheet.refuse_ragged()
    sheet.drop(np.isnan(_numbers(sheet, [k], trusted)[:, 0]), "the target is missing")
    if len(sheet.rows) < MIN_ROWS:
        raise InputError(
            f"{sheet.file} has {len(sheet.rows)} row(s) with a target, but a test needs {MIN_ROWS} or more."
        )
    if np.ptp(sheet.values[:, k]) == 0:
        raise InputError(f"{sheet.cell(0, k)}, and in all other rows. The target must vary; choose another.")
    return k


def _groups(sheet: Sheet, k: int) -> pd.Series:
    for row in np.flatnonzero(sheet.text(k) == "")[:1].tolist():
        raise InputError(f"{sheet.cell(row, k)}. Give every row its group.")
    labels = sheet.text(k).str.to_lowercase()
    if labels.n_unique() < MIN_GROUPS:
        raise InputError(
            f"Column {sheet.names[k]!r:.60} has {labels.n_unique()} group(s), but a test on new groups needs "
            f"{MIN_GROUPS} or more. Leave out the parameter group, and the column is used as a category."
        )
    return pd.Series(labels.to_list(), sheet.rows, name=sheet.names[k])


def read_table(
    path: str | Path,
    target: str,
    ignore: Sequence[str] = (),
    group: str = "",
    missing: Sequence[str] = (),
    use: Sequence[str] = (),
) -> Table:
    sheet = Sheet(path, [target], missing)
    trusted = {k for name in use for k in sheet.find_all(name, "which use lists")}
    response = _target(sheet, target, trusted)
    y = pd.Series(sheet.values[:, response], sheet.rows, name=sheet.names[response])
    told = {k: "it is listed in ignore" for name in ignore for k in sheet.find_all(name, "which ignore lists")}
    groups = None
    if group:
        groups = _groups(sheet, k := sheet.find(group, "the group"))
        told[k] = "it holds the groups"
    if response in told:
        raise InputError(f"{y.name!r:.60} is the target, but {told[response]}. Give it one role.")
    others = [k for k in range(len(sheet.names)) if k != response]
    reasons = {k: told.get(k) or (None if k in trusted else columns.reason_to_skip(sheet, k)) for k in others}
    worded = {k for k in trusted if sheet.words(k).any()}
    numeric = [k for k in others if not reasons[k] and k not in worded and columns.holds_numbers(sheet, k)]
    labels = _labels(sheet, [k for k in others if reasons[k]])

    X = pd.DataFrame(_numbers(sheet, numeric, trusted), sheet.rows, numeric, copy=False)
    copies = [numeric[k] for k in columns.copies(X.to_numpy(), y.to_numpy()) if numeric[k] not in trusted]
    reasons |= dict.fromkeys(copies, "it restates the target")
    skipped = [(sheet.names[k], f"left out: {reason}") for k, reason in reasons.items() if reason]
    if not (used := [k for k in others if not reasons[k]]):
        why = "".join(f" {name!r:.60} was {reason}." for name, reason in skipped[:MOST_LABELS])
        raise InputError(f"{sheet.file} has no column to predict from.{why} Add one, or list one in the parameter use.")
    levels = {k: columns.categories(sheet, k) for k in sorted(set(used) - set(numeric))}
    X = X.join(pd.DataFrame(levels, sheet.rows))[used].set_axis([sheet.names[k] for k in used], axis=1)
    sheet.notes += skipped
    sheet.notes += [(sheet.names[k], "used as categories") for k in levels]
    gaps = X.select_dtypes(float).isna().sum()
    sheet.notes += [(name, f"{n} missing value(s) filled with the column's mean") for name, n in gaps[gaps > 0].items()]
    percent = _in_percent(sheet, [response, *numeric])
    sheet.notes += [(name, "percentages read as fractions, so that 2% is 0.02") for name in percent]
    vouched = [sheet.names[k] for k in trusted]
    return Table(sheet.file, X, y, groups, labels, _notes(sheet), sheet.mark, vouched, percent)


def read_new(path: str | Path, known: Table, missing: Sequence[str] = ()) -> NewRows:
    """The columns that `known` uses, matched by name, and read as they were there."""
    sheet = Sheet(path, list(known.X), missing, known.mark)
    places = {name: sheet.find_all(name, "which the model needs")[0] for name in known.X}
    for name in known.X:
        if f"{name} (2)" not in places:
            sheet.find(name, "which the model needs")
    usual = known.X.select_dtypes(float)
    numeric = [places[name] for name in usual]
    summaries.drop_remarks(sheet, numeric)
    if not len(sheet.rows):
        raise InputError(f"{sheet.file} has no rows to predict. Add them below its header.")
    # A scenario to predict can well be the mean of two others, so here a summary needs its label.
    if numeric:
        summaries.drop_labelled_summaries(sheet, numeric[0])
    sheet.refuse_ragged()
    columns.check_percentages(sheet, numeric, usual.columns.isin(known.percent))
    trusted = [places[name] for name in known.trusted if name in places]
    X = pd.DataFrame(_numbers(sheet, numeric, trusted, usual.to_numpy()), sheet.rows, usual.columns, copy=False)
    levels = {
        name: columns.categories(sheet, places[name], old.dropna().unique())
        for name, old in known.X.select_dtypes(exclude=float).items()
    }
    taken = {*places.values(), *(sheet.find_all(known.y.name, "") if sheet.has(known.y.name) else [])}
    labels = _labels(sheet, [k for k in range(len(sheet.names)) if k not in taken])
    return NewRows(sheet.file, X.join(pd.DataFrame(levels, sheet.rows))[known.X.columns], labels, _notes(sheet))
