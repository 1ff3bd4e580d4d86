"""Reads named columns of numbers from CSV, as people and spreadsheets save it."""

import csv
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.files import read_text
from hullguard.errors import RoomError

MAX_BYTES = 256 * 2**20
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 100_000
MAX_TITLE_LINES = 1000


def read_columns(
    path: Path, wanted: list[str], optional: Sequence[str] = ()
) -> tuple[list[str], Floats, Sequence[int]]:
    """The columns that are there, their numbers, and the line of each row."""
    rows = _rows(path, wanted)
    header = next(rows)[1]
    names = [_plain(name) for name in header]
    wanted = wanted + [name for name in optional if name in names]
    for name in wanted:
        if names.count(_plain(name)) != 1:
            raise RoomError(f"{path}: needs one column {name!r}. Its header has: {', '.join(header)}.")
    columns = [names.index(_plain(name)) for name in wanted]
    table, lines, last = array("d"), array("i"), max(columns)
    for line, row in rows:
        if len(row) <= last or "".join(row[len(names) :]).strip():
            raise RoomError(f"{path}, line {line}: has {len(row)} values under {len(names)} columns.")
        for name, column in zip(wanted, columns, strict=True):
            try:
                # No value needs a thousands separator, so a comma within one is a decimal one.
                number = float(row[column].replace(",", ".").replace("\u2212", "-"))
            except ValueError:
                number = math.nan
            if not -1e20 < number < 1e20:
                raise RoomError(
                    f"{path}, line {line}: {name} is {row[column][:60]!r}, and must be a plain, finite number."
                )
            table.append(number)
        lines.append(line)
    if not lines:
        raise RoomError(f"{path}: has no rows under its header.")
    return wanted, np.frombuffer(table).reshape(len(lines), -1), lines


def _rows(path: Path, wanted: list[str]) -> Iterator[tuple[int, list[str]]]:
    """From the header on, one at a time: as Python objects, they take many times the file's size."""
    lines = _lines(path)
    titles = enumerate(islice(lines, MAX_TITLE_LINES))
    start, header = next(((number, line) for number, line in titles if wanted[0] in _plain(line)), (0, ""))
    if not header:
        raise RoomError(f"{path}: no header line with {wanted[0]}. It must read: {','.join(wanted)}")
    reader = csv.reader(chain([header], lines), delimiter=max(",;\t|", key=header.count), skipinitialspace=True)
    try:
        yield from ((start + reader.line_num, row) for row in reader if "".join(row).strip())
    except csv.Error:
        raise RoomError(f"{path}, line {start + reader.line_num}: a quote before this line is never closed.") from None


def _lines(path: Path) -> Iterator[str]:
    text = read_text(path, MAX_BYTES)
    if text.count("\n") > MAX_LINES:
        raise RoomError(f"{path}: longer than the limit of {MAX_LINES:,} lines. Keep only those that are needed.")
    for number, line in enumerate(re.finditer(r".*\n?", text), start=1):
        if line.end() - line.start() > MAX_LINE_LENGTH:
            raise RoomError(f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters.")
        yield line[0]


def _plain(name: str) -> str:
    """`Time (s)` and `time_s` are one name."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
