"""A file's cells under its header, as text and as numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from modavg.book.report import cells
from modavg.book.report.files import HEADER_WITHIN, NUL, InputError, read_source
from modavg.checks import Mask


def key(name: str) -> str:
    """What is left of a name without its case and spacing. A workbook has 1100 where pandas writes 1100.0."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".0")


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _mostly_numbers(row: Sequence[str]) -> bool:
    numbers = np.isfinite(np.fmin(*cells.both_readings(pl.Series(row, dtype=pl.String).str.strip_chars())))
    return bool(2 * numbers.sum() > len(row))


def _distinct(names: list[str]) -> list[str]:
    taken, times, result = set(names), Counter[str](), []
    for k, name in enumerate(names):
        unique = name = name or f"column {k + 1}"
        times[name] += 1
        while times[name] > 1 and (unique := f"{name} ({times[name]})") in taken:
            times[name] += 1
        result.append(unique)
    return result


def _header_place(top: list[list[str]], wanted: set[str]) -> int:
    # A title may name a column too, but is much shorter than the table.
    lengths, merits = [len(row) - row.count("") for row in top], []
    for row, length in zip(top[:HEADER_WITHIN], lengths, strict=False):
        merits.append((len(wanted & set(map(key, row))), 2 * length > max(lengths)))
        if merits[-1] == (len(wanted), True):
            break
    return merits.index(max(merits))


class Sheet:
    """The header is the row with most of the `wanted` names. `rows` numbers the others as a spreadsheet does."""

    def __init__(
        self, path: str | Path, wanted: Sequence[str], missing: Sequence[str] = (), mark: str | None = None
    ) -> None:
        """A file to predict is given the decimal `mark` of the file that was learned from."""
        source = read_source(
            path := Path(path).expanduser(), wanted[0] if mark is not None and len(wanted) == 1 else ""
        )
        self.file, self.notes = path.name, list[tuple[str, str]]()
        # A Python string for each cell would take many times the file's memory, so each row is one.
        lines = pl.Series(list(map(NUL.join, source.rows)), dtype=pl.String)
        filled = lines.str.contains(rf"[^\s{NUL}]")
        lines, self.rows = lines.filter(filled), np.flatnonzero(filled) + 1
        start = self._read_header([line.split(NUL) for line in lines[: 2 * HEADER_WITHIN]], set(map(key, wanted)))
        self.rows = self.rows[start:]
        self._read_body(lines[start:])
        point, comma = (reading.reshape(len(self.rows), -1) for reading in cells.both_readings(self._text))
        values, self.unclear, self.mark = cells.settle_marks(point, comma, source.separator, mark)
        gaps = cells.gaps(self._text, values.ravel(), missing).reshape(point.shape)
        self.values, self.gaps = np.asfortranarray(values), np.asfortranarray(gaps)  # Checks go column by column.
        self.values[self.gaps] = np.nan
        self.notes += [("commas in numbers", "read as decimal marks")] * (self.mark == ",")
        self.notes += [(f"sheet {source.sheet}", "read, as the largest in the workbook")] * bool(source.sheet)

    def _read_header(self, top: list[list[str]], wanted: set[str]) -> int:
        """Return where the body starts."""
        if not top:
            raise InputError(f"{self.file} is empty. Save the table again, with its header row.")
        place = _header_place(top, wanted)
        self.header, body = [name.strip() for name in top[place]], top[place + 1 :]
        if wanted & set(map(key, self.header)) == {key(self.header[0])} and _mostly_numbers(self.header):
            # The numbers could be wavelengths, unless a whole row stands above them or words below the name.
            row_above = place and len(_filled(top[place - 1])) >= len(self.header) - 1
            if row_above or not _mostly_numbers([row[0] for row in body]):
                self._refuse_transposed(self.header[0])
        if not body:
            raise InputError(
                f"{self.file} has no rows below row {self.rows[place]}. It needs a header, then the samples."
            )
        longer = [row[0] for row in body if len(row) == len(self.header) + 1 and row[-1].strip()]
        if 2 * len(set(longer)) > len(body) and not any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in longer):
            self.header.insert(0, "")  # R gives its row names no header.
        self.names = _distinct(self.header)
        self._places: dict[str, list[int]] = {}
        for k, spellings in enumerate(zip(self.header, self.names, strict=True)):
            for name in set(map(key, set(spellings))):
                self._places.setdefault(name, []).append(k)
        self.notes += [(f"{place} row(s) above the header", "left out")] * bool(place)
        return place + 1

    def _read_body(self, lines: pl.Series) -> None:
        """`widths` has the length of each row that does not fit the header, and 0 for the others."""
        width, lengths = len(self.header), lines.str.count_matches(NUL, literal=True).to_numpy().astype(int) + 1
        named = max(k + 1 for k, name in enumerate(self.header) if name)
        if (short := np.flatnonzero(lengths < width)).size:
            lines = lines.scatter(short, [lines[k] + NUL * (width - lengths[k]) for k in short.tolist()])
        rows = lines.str.split(NUL)
        spills = rows.list.slice(width).list.join("").str.contains(r"\S").to_numpy()
        self.widths = np.where(spills | (lengths < named), lengths, 0)
        self._text = rows.list.head(width).explode().str.strip_chars()

    def text(self, k: int) -> pl.Series:
        return self._text.gather_every(len(self.names), k)

    def words(self, k: int) -> Mask:
        return np.isnan(self.values[:, k]) & ~self.gaps[:, k]

    def percentages(self) -> Mask:
        return self._text.str.ends_with("%").to_numpy().reshape(self.values.shape) & np.isfinite(self.values)

    def cell(self, row: int, k: int) -> str:
        """The start of a message."""
        text = self._text[int(row) * len(self.names) + k]
        return f"Column {self.names[k]!r:.60} of {self.file} has {text!r:.40} in row {self.rows[row]}"

    def has(self, name: str) -> bool:
        return key(name) in self._places

    def find_all(self, name: str, role: str) -> list[int]:
        """The columns with this name, or else with this name in another case."""
        if alike := self._places.get(key(name)):
            return [k for k in alike if self.header[k] == name] or alike
        if key(name) in map(key, self.text(0)):
            self._refuse_transposed(name)
        nearest = ", ".join(f"{match!r:.60}" for match in get_close_matches(name, self.names, 3, 0))
        if _mostly_numbers(_filled(self.header)):
            nearest += ". If the file has no header, add a first row of names"
        raise InputError(f"{self.file} has no column {name!r:.60}, {role}. The nearest are {nearest}.")

    def find(self, name: str, role: str) -> int:
        first, *others = self.find_all(name, role)
        if others:
            raise InputError(f"Two columns of {self.file} are named {name!r:.60}, {role}. Rename one.")
        return first

    def _refuse_transposed(self, name: str) -> NoReturn:
        raise InputError(
            f"{self.file} has {name!r:.60} in its first column, so its samples seem to be in columns. "
            "Transpose it, so that each sample is a row."
        )

    def refuse_ragged(self) -> None:
        for row in np.flatnonzero(self.widths)[:1]:
            raise InputError(
                f"Row {self.rows[row]} of {self.file} has {self.widths[row]} cell(s), but the header has "
                f"{len(self.header)}. Mend or remove it."
            )

    def drop(self, rows: Mask, reason: str) -> None:
        if not rows.any():
            return
        numbers = self.rows[rows].tolist()
        what = f"row {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} rows, from row {numbers[0]}"
        self.notes.append((what, f"left out: {reason}"))
        self._text = self._text.filter(np.repeat(~rows, len(self.names)))
        self.rows, self.widths = self.rows[~rows], self.widths[~rows]
        self.unclear = self.unclear[~rows]
        self.values, self.gaps = np.asfortranarray(self.values[~rows]), np.asfortranarray(self.gaps[~rows])
