"""From rows of text to numbers, keeping account of every cell that is not plainly one."""

from itertools import islice

import numpy as np
import pandas as pd

from modavg.book.report.rows import Rows
from modavg.checks import Array

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-"]
# Digits with a unit, a currency or grouping: meant as a number, so not to be passed over as text.
DECORATED = r"[^\w]*\d[\d\s.,'’_\u00a0\u202f]*(?:[^\w]*|\s[^\W\d]{1,4})|[-+]?inf(?:inity)?"
MAYBE_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"


class Cells:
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
