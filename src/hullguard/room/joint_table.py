"""A robot's recorded joint values: `time_s`, then a column for each joint."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from hullguard.core.files import read_text
from hullguard.errors import RoomError
from hullguard.room.robot import PATIENT_ENABLE, Robot

MAX_GAP_S = 0.5  # a pose is not guessed from rows that are farther off, unless the robot stood still between them


class JointTable:
    def __init__(self, path: Path, robot: Robot) -> None:
        names, rows, lines = _read_columns(path, ["time_s", *(joint.name for joint in robot.joints)], PATIENT_ENABLE)
        self._names = names[1:]
        self._times_s, self._values = rows[:, 0], rows[:, 1:]
        self.start_s = float(self._times_s[0])
        if (backwards := np.flatnonzero(np.diff(self._times_s) < 0)).size:
            raise RoomError(f"{path}, line {lines[backwards[0] + 1]}: time_s goes backwards.")
        for joint, column in zip(robot.joints, self._values.T, strict=False):
            if (wrong := np.flatnonzero(~joint.allows(column))).size:
                raise RoomError(
                    f"{path}, line {lines[wrong[0]]}: {joint.name} is {column[wrong[0]]:g}, far outside its limits of "
                    f"{joint.low:g} to {joint.high:g}. Values are radians and metres."
                )

    def at(self, time_s: float) -> dict[str, float] | None:
        """Interpolated; None where the table does not tell."""
        after = int(np.searchsorted(self._times_s, time_s))
        rows = np.clip([after - 1, after], 0, len(self._times_s) - 1)
        (start_s, end_s), (first, last) = self._times_s[rows], self._values[rows]
        still = (first == last).all() and (start_s < end_s or len(self._times_s) == 1)
        if min(abs(time_s - start_s), abs(end_s - time_s)) > MAX_GAP_S and not still:
            return None
        values = first + (last - first) * ((time_s - start_s) / (end_s - start_s) if end_s > start_s else 0)
        # A continuous joint that wraps round has not passed through the values between.
        values = np.where(np.abs(last - first) > math.pi, first if time_s - start_s < end_s - time_s else last, values)
        values = last if time_s >= end_s - 1e-6 else values
        return dict(zip(self._names, values.tolist(), strict=True))


def _read_columns(path: Path, wanted: list[str], optional: str) -> tuple[list[str], np.ndarray, list[int]]:
    """The columns that are there, their numbers, and the line of each row."""
    lines = read_text(path, 256 * 2**20).splitlines()
    start = next((number for number, line in enumerate(lines) if "time_s" in _plain(line)), None)
    if start is None:
        raise RoomError(f"{path}: no header line with time_s. It must read: {','.join(wanted)}")
    delimiter = max(",;\t|", key=lines[start].count)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        header, *rows = [(start + reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise RoomError(f"{path}, line {start + reader.line_num}: {error}.") from None
    names = [_plain(name) for name in header[1]]
    wanted = wanted + [optional] * (optional in names)
    for name in wanted:
        if names.count(_plain(name)) != 1:
            raise RoomError(f"{path}: needs one column {name!r}. Its header has: {', '.join(header[1])}.")
    columns, table = [names.index(_plain(name)) for name in wanted], np.empty((len(rows), len(wanted)))
    for numbers, (line, row) in zip(table, rows, strict=True):
        if len(row) <= max(columns) or "".join(row[len(names) :]).strip():
            raise RoomError(f"{path}, line {line}: has {len(row)} values under {len(names)} columns.")
        numbers[:] = [_number(row[column]) for column in columns]
        if not np.isfinite(numbers).all():
            wrong = np.isfinite(numbers).argmin()
            raise RoomError(
                f"{path}, line {line}: {wanted[wrong]} is {row[columns[wrong]]!r}, and must be a plain, finite number."
            )
    if not rows:
        raise RoomError(f"{path}: has no rows under its header.")
    return wanted, table, [line for line, _ in rows]


def _plain(name: str) -> str:
    """`Time (s)` and `time_s` are one name."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _number(cell: str) -> float:
    try:
        # No joint needs a thousands separator, so a comma within a value is a decimal one.
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan
