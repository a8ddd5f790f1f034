"""Read a user's CSV file into X and y, keeping account of everything that is left out or filled in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import clevercsv
import numpy as np
import pandas as pd

from modavg.checks import Array

MAX_BYTES = 2**30
MIN_ROWS = 10
HEADER_WITHIN = 30
MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-"]
# Digits with a unit, a currency or grouping: meant as a number, so not to be passed over as text.
DECORATED = r"[^\w]*\d[\d\s.,'’_\u00a0\u202f]*(?:[^\w]*|\s[^\W\d]{1,4})|[-+]?inf(?:inity)?"
MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"

Rows = Iterator[tuple[int, list[str]]]


class Loaded(NamedTuple):
    """`notes` has a row for each thing that was left out or changed, with the reason."""

    X: pd.DataFrame
    y: pd.Series
    notes: pd.DataFrame


def _rows(path: Path) -> Rows:
    """The rows that are not blank, numbered as in a spreadsheet."""
    if not path.is_file():
        raise ValueError(f"There is no file {path}. Give the path of a CSV file as data.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(
            f"{path.name} is {size / 2**30:.1f} GiB; the limit is {MAX_BYTES / 2**30:g} GiB. "
            "Save fewer rows or columns, or call ModelAveragingRegressor on an array."
        )
    try:
        table = clevercsv.stream_table(str(path), encoding="utf-8-sig", num_chars=50_000)
        yield from ((number, row) for number, row in enumerate(table, 1) if any(map(str.strip, row)))
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not text in the UTF-8 encoding. Save it as 'CSV UTF-8'.") from None
    except (clevercsv.Error, clevercsv.exceptions.NoDetectionResult):
        raise ValueError(f"{path.name} is empty, or its separator or quotes are unclear. Save it as CSV.") from None


def _key(name: str) -> str:
    return name.strip().casefold()


def _find(name: str, names: Sequence[str], role: str) -> int:
    for matches in (
        [k for k, n in enumerate(names) if n == name],
        [k for k, n in enumerate(names) if _key(n) == _key(name)],
    ):
        if len(matches) == 1:
            return matches[0]
    nearest = ", ".join(f"{match!r:.60}" for match in get_close_matches(name, names, 3, 0))
    raise ValueError(f"{role} must name one column of the header row, but is {name!r}. The nearest are {nearest}.")


def _header(rows: Rows, target: str) -> tuple[list[str], int]:
    """The first row that names the target, and how many rows stand above it."""
    seen: list[list[str]] = []
    for _, row in islice(rows, HEADER_WITHIN):
        names = [cell.strip() for cell in row]
        if target.strip() and _key(target) in map(_key, names) and sum(map(bool, names)) > 1:
            if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
                raise ValueError(f"Two columns are named {repeated[0]!r}. Rename one.")
            return names, len(seen)
        seen.append(names)
    widest = max(seen, key=lambda names: sum(map(bool, names)), default=[])
    if sum(map(bool, widest)) > 1:
        _find(target, widest, "target")
    raise ValueError("The file does not split into two or more columns. Save it as CSV, with one separator throughout.")


class _Cells:
    """The numbers in the file, and the first cell of each kind that is not plainly one, in each column."""

    def __init__(self, rows: Rows, names: list[str]) -> None:
        self.names, self.texts = names, np.zeros(len(names), dtype=int)
        self.first: dict[str, dict[int, str]] = {
            kind: {} for kind in ("text", "decorated", "comma", "sure comma", "point")
        }
        chunks = iter(lambda: list(islice(rows, 1 + 10**6 // len(names))), [])
        self.values = np.vstack([np.empty((0, len(names))), *map(self._convert, chunks)])

    def _convert(self, chunk: list[tuple[int, list[str]]]) -> Array:
        width = len(self.names)
        for number, row in chunk:
            if any(self.names[len(row) :]) or any(map(str.strip, row[width:])):
                raise ValueError(f"Row {number} has {len(row)} cells, but the header has {width}. Mend or remove it.")
        cells = pd.Series(
            [cell for _, row in chunk for cell in (row + [""] * (width - len(row)))[:width]], dtype=object
        )
        values = pd.to_numeric(cells, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)

        def note(kind: str, found: pd.Series) -> None:
            for place, cell in found[~(found.index % width).duplicated()].items():
                where = f"Column {self.names[place % width]!r} has {cell!r:.40} in row {chunk[place // width][0]}"
                self.first[kind].setdefault(place % width, where)

        note("point", cells[values.notna() & cells.str.contains(".", regex=False)])
        rest = cells[values.isna()].str.strip().str.replace("−", "-")
        rest = rest[~rest.str.casefold().isin(MISSING)]
        mended = (
            pd.to_numeric(rest.str.replace(",", "."), errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)
        )
        values[rest.index] = mended
        text, commas = rest[mended.isna()], rest[mended.notna() & rest.str.contains(",")]
        self.texts += np.bincount(text.index % width, minlength=width)
        note("text", text)
        note("decorated", text[text.str.fullmatch(DECORATED, case=False)])
        note("comma", commas)
        note("sure comma", commas[~commas.str.fullmatch(MAYBE_THOUSANDS)])
        return values.to_numpy().reshape(-1, width)

    def reason_to_skip(self, k: int) -> str | None:
        numbers, decorated = np.isfinite(self.values[:, k]).sum(), self.first["decorated"].get(k)
        if not self.names[k]:
            return "it has no name, like a column of row numbers"
        if self.texts[k] and (numbers >= self.texts[k] / 4 or decorated):
            raise ValueError(
                f"{decorated or self.first['text'][k]}, which is not a plain number. Write numbers without units or "
                "thousands separators, empty the cell, or list the column in ignore."
            )
        return "it holds text" if self.texts[k] else None if numbers else "it is empty"

    def drop_totals(self, used: list[int]) -> bool:
        """A spreadsheet's last row often sums up the others, and would be a wild outlier."""
        body, last = np.ma.masked_invalid(self.values[:-1, used]), np.ma.masked_invalid(self.values[-1, used])
        found = last.count() > 1 and any(
            np.ma.allclose(last, s, rtol=2e-3, atol=0) for s in (body.sum(0), body.mean(0))
        )
        self.values = self.values[: -1 if found else None]
        return bool(found)

    def has_decimal_commas(self, used: list[int]) -> bool:
        comma, sure, point = (
            [self.first[kind][k] for k in used if k in self.first[kind]] for kind in ("comma", "sure comma", "point")
        )
        if comma and (point or not sure):
            raise ValueError(
                f"{'. '.join(comma[:1] + point[:1])}, so it is unclear whether the comma marks decimals or thousands. "
                "Save the file without thousands separators, and with decimal points."
            )
        return bool(comma)


def load(path: str | Path, target: str, ignore: Sequence[str] = ()) -> Loaded:
    """Read `target` as y, and every other column of numbers that is not in `ignore` as X."""
    rows = _rows(Path(path).expanduser())
    names, above = _header(rows, target)
    response, ignored = _find(target, names, "target"), {_find(name, names, "Each of ignore") for name in ignore}
    cells = _Cells(rows, names)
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
