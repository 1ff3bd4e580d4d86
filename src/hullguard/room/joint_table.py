"""A robot's recorded joint values: `time_s`, then a column for each joint."""

import math
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.errors import RoomError
from hullguard.room import parameters
from hullguard.room.number_table import read_columns
from hullguard.room.robot import PATIENT_ENABLE, Motion, Robot

MAX_GAP_S = 0.5  # a pose is not guessed from rows that are farther off, unless the robot stood still between them
_SPEED_OVER_S = 0.1  # loggers stamp rows in bursts, so a speed is not taken between neighbours


class JointTable:
    def __init__(self, path: Path, robot: Robot) -> None:
        names, rows, lines = read_columns(path, ["time_s", *(joint.name for joint in robot.joints)], [PATIENT_ENABLE])
        self._path, self._robot, self._names, self._lines = path, robot, names[1:], lines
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

    def check_against(self, start_s: float, end_s: float, bounds_m: Floats, stills: bool) -> None:
        """Refuses a table that can't belong to footage of this span, in a room with these bounds."""
        first_s, last_s = self._times_s[[0, -1]]
        spans = f"time_s runs from {first_s:.12g} to {last_s:.12g}, and the footage from {start_s:g} to {end_s:g} s"
        if len(self._times_s) > 1 and (first_s > end_s + MAX_GAP_S or last_s < start_s - MAX_GAP_S):
            raise RoomError(
                f"{self._path}: the times don't overlap: {spans}. Count them in seconds from the footage's start."
            )
        if not stills and self._stretched(self._top_speed_m_per_s(), end_s - start_s):
            raise RoomError(
                f"{self._path}: the robot moves between rows that are too far apart: {spans}. Is time_s in "
                "milliseconds, microseconds or nanoseconds? Give seconds, and five rows a second or more."
            )
        poses = self._values[:: len(self._values) // 2000 + 1, : len(self._robot.joints)]
        places_m = np.array([self._robot.poses(values)[-1, :3, 3] for values in poses])
        if (away_m := np.maximum(bounds_m[0] - places_m, places_m - bounds_m[1]).max(axis=1).min()) > parameters.AWAY_M:
            raise RoomError(
                f"{self._path}: keeps the robot {away_m:.0f} m or more from the room. Values are radians and metres."
            )

    def _top_speed_m_per_s(self) -> float:
        """The highest that any one joint gives to a point of the robot. Refuses one that no robot has."""
        later = np.searchsorted(self._times_s, self._times_s + _SPEED_OVER_S).clip(max=len(self._times_s) - 1)
        spans_s, top = np.maximum(self._times_s[later] - self._times_s, _SPEED_OVER_S), 0.0
        turning = {link.driver for link in self._robot.links if link.motion == Motion.REVOLUTE}
        for number, (joint, (lever_m, _)) in enumerate(zip(self._robot.joints, self._robot.leverage, strict=True)):
            moves = np.abs(self._values[later, number] - self._values[:, number])
            if number in turning and np.ptp(self._values[:, number]) < 1.01 * math.tau:  # it may wrap round
                moves = np.minimum(moves, np.abs(moves - math.tau))
            if joint.name == "base_yaw":  # it has no limits that would show degrees
                lever_m = max(lever_m, parameters.MAX_SPEED_M_PER_S / parameters.MAX_YAW_RAD_PER_S)
            speeds = moves * lever_m / spans_s
            if (top := max(top, speeds.max())) > parameters.MAX_SPEED_M_PER_S:
                raise RoomError(
                    f"{self._path}, line {self._lines[later[speeds.argmax()]]}: {joint.name} changes by "
                    f"{top / lever_m:.3g} a second, faster than any robot moves. "
                    "Values are radians and metres, and times are seconds."
                )
        return top

    def _stretched(self, top_m_per_s: float, footage_s: float) -> bool:
        """Whether the times look like a smaller unit than seconds. A parked robot gives no sign, and no harm."""
        values, steps_s = self._values[:, : len(self._robot.joints)], np.diff(self._times_s)
        steps_s = steps_s[(values[1:] != values[:-1]).any(axis=1) & (steps_s > 0)]
        if not len(steps_s) or (np.ptp(values, axis=0) * self._robot.leverage[:, 0]).max() < parameters.PARKED_M:
            return False
        crawls = top_m_per_s < parameters.MAX_SPEED_M_PER_S / 1000
        if np.median(steps_s) > 2.1 * MAX_GAP_S:  # stale in most of its moves, whatever the unit
            return crawls or len(steps_s) >= 10
        # A row every millisecond reads as one every second, which a slow logger gives too.
        return bool(crawls and np.median(steps_s) > 0.22 and np.ptp(self._times_s) > 100 * footage_s)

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
