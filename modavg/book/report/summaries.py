"""Rows that are no samples: units, footnotes, a repeated header, and totals or other statistics of the samples."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from modavg.book.report.cells import step
from modavg.book.report.files import InputError
from modavg.book.report.sheet import Sheet
from modavg.checks import Array, Index, Mask

TOTAL = r"\b((sub)?totals?|sum(me|a)?|somme|gesamt\w*)\b"
MEAN = r"\b(mean|average|avg|mittel(wert)?|moyenne)\b"
LABEL = rf"{TOTAL}|{MEAN}|\b(median?|sd|se|sem|std|stdev|deviation|variance|cv|range|min(imum)?|max(imum)?|count)\b"
# A longer text is a sample's description, whatever words it has.
LONGEST_LABEL = 25
# A sample passes for a summary about once in this many files, or in fewer where a label says so too.
CHANCE, LABELLED_CHANCE = 1e-4, 1e-2
# pandas' describe() writes eight rows, and Excel's descriptive statistics thirteen.
LONGEST_BLOCK = 13
# More columns or rows than these add time, but no certainty.
COLUMNS_CHECKED, ROWS_CHECKED = 30, 30
SUMMARY = "a total or other summary of the samples"
CURE = "Delete the row if it is a summary. If it is a sample,"


def _statistics(x: Array) -> Array:
    spreads = np.sqrt(x.var() * np.array([1, len(x) / (len(x) - 1), 1 / (len(x) - 1)]))
    variation = spreads[1] / (x.mean() or np.inf) * np.array([1, 100])
    quartiles = np.quantile(x, [0, 0.25, 0.5, 0.75, 1])
    return np.r_[x.sum(), x.mean(), len(x), np.ptp(x), spreads, spreads[:2] ** 2, variation, quartiles]


def _sums_up(rows: Array, body: Array, labelled: bool) -> bool:
    """Whether every cell of `rows` is a statistic of `body`, to the digits shown, and hardly by chance."""
    chance, of_gaps = 1.0, 1.0
    for shown, column in zip(rows.T, body.T, strict=True):
        shown, column = np.unique(shown[np.isfinite(shown)]), column[np.isfinite(column)]
        if len(column) < 2:
            continue
        if not len(shown):
            of_gaps *= (len(body) - len(column) + 1) / len(body)  # Samples seldom have a gap in a full column.
            continue
        statistics = _statistics(column)
        for value in shown:
            place = step(np.array([value]))
            if np.abs(statistics - value).min() > 0.51 * place:
                return False
            span = max(column.max(), value) - min(column.min(), value)
            ties = np.mean(np.abs(column - value) < place / 2)
            if span > 2 * np.ptp(column):
                chance /= len(column)  # A sample is seldom so far beyond all the others.
            # Sorted files end in rows that tie for the largest value, so a tie counts only beside a label.
            if labelled or not ties:
                chance *= min(1, max(len(statistics) * place / (span or place), ties))
    # Gaps support what the numbers suggest, but are no sign by themselves.
    return chance < 1 and chance * of_gaps < (LABELLED_CHANCE if labelled else CHANCE)


def _most_sum_up(values: Array, suspects: Mask, labelled: bool) -> bool:
    """Each may sum up all the other rows, or the run of them just above or below it."""
    others, runs = values[~suspects], np.cumsum(np.diff(suspects, prepend=False) & suspects)
    confirmed = []
    for row in np.flatnonzero(suspects)[:ROWS_CHECKED]:
        bodies = others[runs[~suspects] == runs[row] - 1], others[runs[~suspects] == runs[row]], others
        confirmed.append(any(_sums_up(values[[row]], body, labelled) for body in bodies))
    return 2 * sum(confirmed) > len(confirmed)


def _subtotals(x: Array) -> Mask:
    """The values that equal the sum of the two or more since the last such value."""
    found, total, count, slack = np.zeros(len(x), dtype=bool), 0.0, 0, 0.51 * step(x)
    for k, value in enumerate(np.nan_to_num(x).tolist()):
        if count > 1 and abs(value - total) <= slack:
            found[k], total, count = True, 0.0, 0
        else:
            total, count = total + value, count + 1
    return found


def _end_block(values: Array) -> int:
    """How many of the last rows sum up those before them."""
    sizes = range(min(LONGEST_BLOCK, len(values) // 2), 0, -1)
    known = np.isfinite(values).sum(axis=1)
    return next((k for k in sizes if known[-k] and _sums_up(values[-k:], values[:-k], labelled=False)), 0)


def _labels(sheet: Sheet) -> Iterator[tuple[int, pl.Series]]:
    for k in np.flatnonzero((np.isnan(sheet.values) & ~sheet.gaps).any(axis=0))[:COLUMNS_CHECKED].tolist():
        yield k, sheet.text(k).str.to_lowercase()


def _checked_columns(sheet: Sheet, first: int) -> list[int]:
    """The check of a sample mostly ends at the `first`. Row numbers are passed over: they often run on to the end."""
    numeric = np.flatnonzero(2 * np.isfinite(sheet.values).sum(axis=0) > len(sheet.rows))[:COLUMNS_CHECKED]
    return [first, *(k for k in numeric.tolist() if k != first and not np.all(np.diff(sheet.values[:, k]) == 1))]


def _drop_if_summaries(sheet: Sheet, columns: list[int], suspects: Mask, labelled: bool) -> None:
    if suspects.any() and _most_sum_up(sheet.values[:, columns], suspects, labelled):
        sheet.drop(suspects, SUMMARY)


def _drop_labelled(sheet: Sheet, columns: list[int]) -> None:
    for _, text in _labels(sheet):
        _drop_if_summaries(sheet, columns, text.str.contains(LABEL).to_numpy(), labelled=True)


def _refuse_labelled(sheet: Sheet) -> None:
    """A total anywhere, and any statistic in the first or last row."""
    for k, text in _labels(sheet):
        at_ends = pl.Series(np.isin(np.arange(len(text)), [0, len(text) - 1]))
        suspects = text.str.contains(TOTAL) | at_ends & text.str.contains(rf"{MEAN}|^({LABEL})\W*$")
        for row in np.flatnonzero(suspects & text.is_unique() & (text.str.len_chars() <= LONGEST_LABEL))[:1].tolist():
            raise InputError(f"{sheet.cell(row, k)}, but its numbers fit no summary that we know. {CURE} relabel it.")


def _refuse_stragglers(file: str, kept: Index, dropped: Index) -> None:
    """A few rows below the first summary of a long table are other statistics, or samples that were added later."""
    below = kept[kept > dropped[0]] if len(dropped) else []
    if 0 < len(below) <= LONGEST_BLOCK and 3 * len(below) < len(kept):
        raise InputError(f"Row {below[0]} of {file} stands below a summary row. {CURE} move it above that.")


def drop_labelled_summaries(sheet: Sheet, first: int) -> None:
    _drop_labelled(sheet, _checked_columns(sheet, first))


def drop_summaries(sheet: Sheet, target: int) -> None:
    before, columns = sheet.rows, _checked_columns(sheet, target)
    _drop_labelled(sheet, columns)
    for _, text in _labels(sheet):
        _drop_if_summaries(sheet, columns, (text == "").to_numpy(), labelled=False)
    _drop_if_summaries(sheet, columns, _subtotals(sheet.values[:, target]), labelled=False)
    for direction in (1, -1):
        values = sheet.values[::direction, columns]
        sheet.drop((np.arange(len(values)) >= len(values) - _end_block(values))[::direction], SUMMARY)
    known = sheet.rows[np.isfinite(sheet.values[:, target])]
    _refuse_labelled(sheet)
    _refuse_stragglers(sheet.file, known, np.setdiff1d(before, sheet.rows, assume_unique=True))


def drop_remarks(sheet: Sheet, numeric: Sequence[int]) -> None:
    """A repeated header, and units or notes at either end. Samples have no words in the `numeric` columns."""
    again = [(sheet.text(k) == sheet.header[k]).to_numpy() for k in range(len(sheet.header))[:COLUMNS_CHECKED]]
    sheet.drop(np.all(again, axis=0), "the header again")
    counts = np.isfinite(sheet.values).sum(axis=1)
    wordy = (np.isnan(sheet.values) & ~sheet.gaps)[:, numeric].any(axis=1) | (sheet.widths > 0)
    units = np.minimum.accumulate(wordy & ((2 * counts < np.median(counts)) | (counts == 0)))
    notes = np.minimum.accumulate((wordy & (counts == 0))[::-1])[::-1]
    sheet.drop(units | notes, "units or a remark")
