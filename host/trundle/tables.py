"""CSV files as spreadsheets save them: any of three separators, decimal commas, blank rows."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from trundle import files
from trundle.errors import InputError
from trundle.spelling import unknown

MAX_ROWS = 500_000  # 17 hours of driving

_MAX_BYTES = 100_000_000
_TITLE_LINES = 10  # that may stand above the header
_FORMULAS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]  # by column name, in lower case

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}: line {self.line}: {cause}")

    def number(self, column: str) -> float:
        """No value here runs into thousands, so a comma can only be a decimal point."""
        text = self.cells[column]
        try:
            value = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.fault(f"{column} is {text[:40]!r}, not a number")
        return value

    def word(self, column: str, known: Sequence[str]) -> int:
        """Which of the `known` words the cell holds, in any letter case."""
        text = self.cells[column]
        if text.lower() not in known:
            raise self.fault(unknown(column, text, known))
        return known.index(text.lower())


def read_table(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows under a header that has at least these columns, in any order and letter case."""
    text = files.read_text(path, _MAX_BYTES)
    if text.count("\n") > MAX_ROWS + _TITLE_LINES:
        raise InputError(f"{path}: longer than the limit of {MAX_ROWS:,} rows")
    try:
        yield from _rows(path, text, [column.lower() for column in columns])
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None


def _rows(path: Path, text: str, wanted: list[str]) -> Iterator[Row]:
    candidates = [
        (number, separator, _names(line, separator))
        for number, line in enumerate(text.split("\n", _TITLE_LINES)[:_TITLE_LINES])
        for separator in ",;\t"
    ]
    above, separator, names = max(candidates, key=lambda each: len(set(wanted) & set(each[2])))
    for column in wanted:
        if names.count(column) != 1:
            problem = "two columns" if column in names else "no column"
            raise InputError(f"{path}: the header has {problem} named {column!r}")
    reader = csv.reader(io.StringIO(text.split("\n", above)[-1]), delimiter=separator)
    next(reader)
    empty = True
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        if not any(cells):
            continue
        padded = cells + [""] * (len(names) - len(cells))
        row = Row(path, above + reader.line_num, dict(zip(names, padded, strict=False)))
        if any(cells[len(names) :]):
            raise row.fault(f"{len(cells)} values under {len(names)} headings")
        empty = False
        yield row
    if empty:
        raise InputError(f"{path}: has no rows under its header")


def _names(line: str, separator: str) -> list[str]:
    return [name.strip().lower() for name in next(csv.reader([line], delimiter=separator), [])]


def table_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """For a spreadsheet, which needs the byte-order mark, and would run a formula in a name."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULAS) else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")
