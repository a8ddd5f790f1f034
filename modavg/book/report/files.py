"""From a text file, its gzip or a workbook to rows of text."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

MAX_BYTES = 2**30
HEADER_WITHIN = 30
SEPARATORS = ",\t;| "
NUL = "\0"  # No cell that is read from here has it.
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls"}
# The separator is judged on two reads of whole lines, so that it sees a row below even the longest header.
SAMPLE_CHARACTERS = 50_000
NUMERIC = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


class InputError(ValueError):
    """A fault in the user's file or parameters. The command shows the message alone."""


class Source(NamedTuple):
    """`rows` includes the blank ones. A workbook has no `separator`, and names the `sheet` if it has several."""

    rows: Iterable[list[str]]
    separator: str = ""
    sheet: str = ""


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path.name} is too large; the limit is {MAX_BYTES / 2**30:g} GiB. "
            "Save fewer rows or columns, or call ModelAveragingRegressor on an array."
        )


def _merit(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows share one width. With decimal commas two separators can tie, so next, the digits in numbers."""
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    numbers = "".join(cell for row in rows for cell in row if NUMERIC.fullmatch(cell))
    return max(widths.values(), default=0), sum(map(str.isdigit, numbers))


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last_whole = 0
    try:
        for row in reader:
            last_whole = reader.line_num
            yield row
    except csv.Error:
        raise InputError(f"Line {last_whole + 1} of {path.name} has a stray quotation mark. Remove it.") from None


def _text(path: Path, lone_column: str) -> Source:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        _check_size(path, len(data := file.read(MAX_BYTES + 1)))
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if NUL in text:
        raise InputError(f"{path.name} is not text. Save it as CSV or .xlsx, under a name that ends that way.")
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    sample = lines.readlines(SAMPLE_CHARACTERS) + lines.readlines(SAMPLE_CHARACTERS)
    separator = max(SEPARATORS, key=lambda candidate: _merit(sample, candidate))
    if lone_column and sample and sample[0].strip().strip('"').casefold() == lone_column.casefold():
        separator = ";"  # Any comma or space is then part of a cell.
    lines.seek(0)
    return Source(_split(path, lines, separator), separator)


def _as_text(value: object) -> str:
    return str(value).removesuffix(".0") if type(value) is float else str(value).replace(NUL, "")


def _workbook(path: Path) -> Source:
    with CalamineWorkbook.from_path(path) as book:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names)
        sheet = max(sheets, key=lambda one: one.height * one.width)
        name = sheet.name if len(book.sheet_names) > 1 else ""
    rows = sheet.to_python(skip_empty_area=False)
    # A label that is merged down several rows belongs to each of them.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else []:
            row[left] = rows[top][left]
    return Source((list(map(_as_text, row)) for row in rows), "", name)


def read_source(path: Path, lone_column: str = "") -> Source:
    """If the first line is just the name `lone_column`, the file has one column."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the path of a CSV or .xlsx file.")
    _check_size(path, path.stat().st_size)
    try:
        return _workbook(path) if path.suffix.lower() in WORKBOOKS else _text(path, lone_column)
    except (CalamineError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is damaged, or no {path.suffix} file ({error}). Save it again.") from None
