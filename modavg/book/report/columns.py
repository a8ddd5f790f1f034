"""What a column is for: numbers, categories, or something that would mislead a fit."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl
from scipy.stats import rankdata

from modavg.book.report.cells import DATE, DECORATED, step
from modavg.book.report.files import InputError
from modavg.book.report.sheet import Sheet, key
from modavg.checks import Array, Mask

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(ids?|nr|(bar)?code|name)|^(id[\W_].*|#|index|row.?names?|unnamed: \d+|\.\.\.\d+|obs|"
    r"(row|sample|subject|patient|case|record)[\W_]?(id|no\.?|number)?))$|[a-z]I[Dd]$|^[Nn]o\.?$"
)
# Under such a name, whole numbers are labels if they only rise. R reads its own row names back as X.
SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(no|num|number|plot|key)\.?$|^(?-i:X)$")
# These can count upwards and still be what predicts.
TIME_NAME = re.compile(r"(?i)time|year|month|week|day|hour|minute|trend|rank|dose|(^|[\W_])(t|age)($|[\W_])")
# From 1954 to 2119 as a spreadsheet counts days, and as in 20240131.
DATE_NAME, DATE_RANGES = re.compile(r"(?i)date|datum|^day$"), [(20_000, 80_000), (19_000_000, 22_000_000)]
# So few distinct values can be levels, such as 1, 2 and 3+. More need three rows each, or they name the samples.
FEW_LEVELS, ROWS_PER_LEVEL = 5, 3
# A column with fewer values can follow the target's order by chance, or be a strong cause.
LEAST_COPIED = 8
# Rounding excuses a miss of at most this share of the range. More would take a good calibration for a copy.
MOST_SLACK = 0.01
# Words in fewer than this share of the cells have slipped in among numbers.
STRAY = 0.1
_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99.9, 999.9, 9999.9, 99.99, 999.99, 9999.99]
CODES = [*_NINES, *(-code for code in [*_NINES, 9, 777, 7777, 888, 8888])]


def check_numbers(sheet: Sheet, columns: Sequence[int]) -> None:
    for row, k in np.argwhere(sheet.unclear[:, columns])[:1].tolist():
        raise InputError(
            f"{sheet.cell(row, columns[k])}, and the file leaves unclear whether that mark is for decimals or "
            "thousands. Save it as .xlsx, or with no thousands marks and one kind of decimal mark."
        )
    for row, k in np.argwhere((np.isnan(sheet.values) & ~sheet.gaps)[:, columns])[:1].tolist():
        raise InputError(
            f"{sheet.cell(row, columns[k])}, which is not a plain number. Write a number there, without its unit; "
            "or, if that text stands for a missing value, list it in the parameter missing. The parameter ignore "
            "leaves a column out, and the parameter use takes it as categories."
        )


def check_percentages(sheet: Sheet, columns: Sequence[int], expected: Mask) -> None:
    """Beside 2%, a plain 2 could mean 2% or 200%. `expected` marks the columns that are in percent."""
    odd = (sheet.percentages()[:, columns] != expected) & (np.abs(sheet.values[:, columns]) > 0)
    for row, k in np.argwhere(odd)[:1].tolist():
        raise InputError(
            f"{sheet.cell(row, columns[k])}, but the values to learn from have {'a' if expected[k] else 'no'} % sign. "
            "Write them all in one way, in every file."
        )


def holds_numbers(sheet: Sheet, k: int) -> bool:
    """Whether the column is meant as numbers, whatever else has slipped in."""
    if not (words := sheet.words(k)).any():
        return True
    numbers, text = sheet.values[np.isfinite(sheet.values[:, k]), k], sheet.text(k).filter(words).unique()
    decorated = (text.str.contains(f"(?i){DECORATED}") & ~text.str.contains(f"(?i){DATE}")).sum()
    count = len(np.unique(numbers)) + decorated
    no_levels = count > FEW_LEVELS or (numbers % 1).any() or words.sum() < STRAY * len(numbers)
    return bool(no_levels and count >= len(text) - decorated)


def is_named_as_label(sheet: Sheet, k: int) -> bool:
    return not sheet.header[k] or bool(ID_NAME.search(sheet.header[k]))


def _counts_rows(x: Array, name: str) -> bool:
    """From 0 or 1 in any order; or in order, with some removed. Counts that start at 2 to 99 are mostly settings."""
    steps = np.abs(np.diff(x))
    in_order, from_one = steps.min() > 0 and steps.sum() == np.ptp(x), x.min() in (0, 1)
    dense = np.ptp(x) < 2 * len(x) and (from_one or x.min() >= 100)
    shuffled = from_one and np.ptp(x) == len(x) - 1 == len(np.unique(x)) - 1
    return bool((in_order and (dense or SERIAL_NAME.search(name))) or shuffled) and not TIME_NAME.search(name)


def _as_labels(text: pl.Series) -> str:
    shared = 2 * text.n_unique() <= len(text)
    return "it labels the rows" + "; if rows with one label belong together, name it as the parameter group" * shared


def reason_to_skip(sheet: Sheet, k: int) -> str | None:
    known = ~sheet.gaps[:, k]
    if not known.any():
        return "it is empty"
    x = sheet.values[known, k]
    whole = not (x > np.floor(x)).any()
    if not sheet.header[k] or (whole and is_named_as_label(sheet, k)):
        return _as_labels(sheet.text(k))
    if holds_numbers(sheet, k):
        if DATE_NAME.search(sheet.header[k]) and any(low < x.min() <= x.max() < high for low, high in DATE_RANGES):
            return "it holds dates or times"
        return "it counts the rows" if whole and known.all() and _counts_rows(x, sheet.header[k]) else None
    text = sheet.text(k).filter(known)
    if text.str.contains(f"(?i){DATE}").to_numpy().mean() > 0.5:
        return "it holds dates or times"
    levels = text.str.to_lowercase().n_unique()
    return _as_labels(text) if levels > FEW_LEVELS and levels * ROWS_PER_LEVEL > len(text) else None


def categories(sheet: Sheet, k: int, known: Sequence[str] = ()) -> pd.Series:
    """Spellings that differ in case, spacing or a full stop become one: that in `known`, or else the first."""
    text = pd.Series(sheet.text(k).to_list(), sheet.rows, dtype=object)
    text = text.mask(sheet.gaps[:, k] & (text.str.lower() != "none"))  # Among words, that one is a level.
    spellings = [*known, *text.dropna().unique()]
    # In a genotype such as Aa, the case is the meaning.
    if any(re.fullmatch(r"(?i)([a-z])/?\1", level) and level[0] != level[-1] for level in spellings):
        return text
    keys = {level: key(level).removesuffix(".") for level in spellings}
    first = {keys[level]: level for level in reversed(spellings)}
    return text.map({level: first[keys[level]] for level in spellings}).astype(object)


def coded_gaps(values: Array, usual: Array) -> Mask:
    """Codes such as -999 that are over twice the size of their column's `usual` values, or its only negative ones."""
    found = np.abs(values) >= np.abs(CODES).min()  # A quick first look, which rules out most cells.
    found[found] = np.isin(values[found], CODES)
    columns = np.flatnonzero(found.any(axis=0))
    rest = pd.DataFrame(usual[:, columns]).mask(np.isin(usual[:, columns], CODES))
    low, high, x = rest.min().to_numpy(), rest.max().to_numpy(), values[:, columns]
    found[:, columns] &= (np.abs(x) > 2 * np.maximum(-low, high)) | (x < 0) & (low >= 0)
    return found


def _on_a_line(u: Array, u_slack: Array | float, v: Array, v_slack: Array | float) -> bool:
    """Whether u is a + b v, but for the rounding of both."""
    slack = np.clip(u_slack + np.ptp(u) / np.ptp(v) * v_slack + np.zeros(len(u)), *np.ptp(u) * np.r_[1e-9, MOST_SLACK])
    line = np.polynomial.Polynomial.fit(v, u, 1, w=1 / slack)
    return bool(np.all(np.abs(u - line(v)) <= slack))


def _forms(v: Array) -> list[tuple[Array, Array | float]]:
    """The values, their logarithms and their squares, each with its rounding. Even steps were set, not rounded."""
    slack = step(v) if np.ptp(np.diff(np.unique(v))) > step(v) / 2 else 0.0
    logs = [(np.log(v + shift), slack / (v + shift)) for shift in (0, 1) if v.min() + shift > 0]
    return [(v, slack), *logs, *([(v**2, 2 * v * slack + slack**2)] if v.min() >= 0 else [])]


def _restates(x: Array, y: Array) -> bool:
    distinct = min(len(np.unique(x)), len(np.unique(y)))
    if distinct > 2 and np.abs(x - y).max() <= 0.51 * max(step(x), step(y)):
        return True
    if distinct < LEAST_COPIED:
        return False
    ranks = [rankdata(x, ties) / scale for ties in ("min", "average") for scale in (1, len(x))]
    (plain_x, *of_x), (plain_y, *of_y) = _forms(x), _forms(y)
    pairs = [(plain_x, form) for form in [plain_y, *of_y]] + [(form, plain_y) for form in of_x]
    return any(np.allclose(x, own) for own in ranks) or any(_on_a_line(*u, *v) for u, v in pairs)


def copies(values: Array, y: Array) -> list[int]:
    """The columns that are y in other units, rounded, or as its logarithm, root or rank."""
    order = np.argsort(y)
    steps = np.diff(values[order], axis=0)[np.diff(y[order]) > 0]
    in_order = np.flatnonzero((steps > 0).any(axis=0) != (steps < 0).any(axis=0))
    known = np.isfinite(values)
    # A copy in which a few cells were edited is out of order, but mostly equal.
    equal = np.flatnonzero((values == y[:, None]).mean(axis=0) > 1 - STRAY)
    edited = [k for k in equal if len(np.unique(y[values[:, k] == y])) >= LEAST_COPIED]
    return sorted({*map(int, edited), *(int(k) for k in in_order if _restates(values[known[:, k], k], y[known[:, k]]))})
