"""The latest joint values of each robot, and what it holds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hullguard.core.arrays import Bools, Floats
from hullguard.errors import HullguardError
from hullguard.geometry.mesh import Mesh
from hullguard.room.parameters import MAX_JOINT_AGE_S
from hullguard.room.robot import PATIENT_ENABLE, Robot
from hullguard.room.surface import SurfaceSamples, surface_of

Joints = Mapping[str, Mapping[str, float]]  # by robot, then by joint; radians and metres
STAMP = "stamp_s"  # reported like a joint: when the values were measured, on the room's clock
_HISTORY_S, _HISTORY_ROWS = 2.5, 600  # more than any camera's delay


@dataclass(frozen=True, eq=False)
class RobotStates:
    """Joints may be reported one at a time, as ROS does. A value that cannot be true counts as not reported."""

    robots: Mapping[str, Robot]
    values: Mapping[str, Floats]  # NaN for a joint that was never reported
    times_s: Mapping[str, Floats]  # of each joint's last report
    patient_switches: Mapping[str, bool]
    # By robot: its recent poses, as rows of a time and the values. The oldest comes first.
    history: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def unreported(cls, robots: Sequence[Robot]) -> "RobotStates":
        values, times_s = ({r.name: np.full(len(r.joints), fill) for r in robots} for fill in (np.nan, -np.inf))
        return cls({robot.name: robot for robot in robots}, values, times_s, {})

    def reported(self, joints: Joints, now_s: float) -> "RobotStates":
        values, times_s = ({name: row.copy() for name, row in rows.items()} for rows in (self.values, self.times_s))
        history = dict(self.history)
        for name, given in joints.items():
            measured_s = _number(given.get(STAMP, now_s), name, STAMP)
            # Other names are passed over: drivers also report mimic joints, grippers and wheels.
            for number, joint in enumerate(self.robot(name).joints):
                if joint.name in given:
                    value = _number(given[joint.name], name, joint.name)
                    allowed = joint.allows(value)
                    times_s[name][number] = measured_s if allowed else -np.inf
                    values[name][number] = value if allowed else values[name][number]
            if (
                np.isfinite(row := np.append(measured_s, values[name])).all()
                and times_s[name].max(initial=-np.inf) == measured_s
            ):
                rows = history.get(name, row[None])
                kept = (rows[:, 0] < measured_s) & (rows[:, 0] >= measured_s - _HISTORY_S)
                history[name] = np.vstack([rows[kept][-_HISTORY_ROWS:], row])
        # Patient mode must be held: it ends with the first map for which it is not reported.
        switches = {name: bool(given.get(PATIENT_ENABLE) == 1) for name, given in joints.items()}
        return RobotStates(self.robots, values, times_s, switches, history)

    def with_robot(self, robot: Robot) -> "RobotStates":
        return replace(self, robots={**self.robots, robot.name: robot})

    def robot(self, name: str) -> Robot:
        if name not in self.robots:
            raise HullguardError(f"The room has no robot {name!r}. It has: {', '.join(self.robots) or 'none'}.")
        return self.robots[name]

    def surface(self, name: str) -> SurfaceSamples:
        return surface_of(self.robots[name])

    def patient_enabled(self, name: str) -> bool:
        return self.patient_switches.get(name, False)

    def known(self, name: str) -> bool:
        return bool(np.isfinite(self.values[name]).all())

    def reported_s(self, name: str) -> float:
        """When the oldest of its values was reported."""
        return float(self.times_s[name].min(initial=np.inf))

    def latest_s(self, name: str) -> float:
        """When the newest of its values was measured."""
        return float(self.times_s[name].max()) if len(self.times_s[name]) else np.inf

    def why_stale(self, name: str, now_s: float) -> str:
        joints, ages_s = self.robots[name].joints, now_s - self.times_s[name]
        number = int(np.argmin(_is_fresh(ages_s)))
        joint, age_s = f"Joint {joints[number].name!r}", ages_s[number]
        if not np.isfinite(age_s):
            return f"{joint} has no value, or one that is beyond its limits."
        return f"{joint} was last measured {abs(age_s):.3g} s {'ago' if age_s > 0 else 'in the future'}."

    def mesh_since(self, time_s: float) -> Mesh:
        """Of every robot, both where it is and where it was at that time: a picture's stamp is only a bound."""
        values = dict(self.values)
        for name, rows in self.history.items():
            if time_s < rows[-1, 0]:  # no pose between two is made up, since an angle may have wrapped round
                values[name] = rows[np.abs(rows[:, 0] - time_s).argmin(), 1:]
        same = all(np.array_equal(values[name], self.values[name]) for name in self.history)
        return self.mesh if same else Mesh.joined([self.mesh, replace(self, values=values).mesh])

    def stale(self, now_s: float) -> list[str]:
        return [name for name, times_s in self.times_s.items() if not _is_fresh(now_s - times_s).all()]

    def insides_m(self, without: Collection[str]) -> Floats:
        """(n, 3) points inside the other robots, whose poses must be known."""
        parts = [self.surface(name).insides_m(self.values[name]) for name in self.robots if name not in without]
        return np.concatenate([np.empty((0, 3)), *parts])

    @cached_property
    def mesh(self) -> Mesh:
        """Of every robot, where it was last known to be."""
        return Mesh.joined([robot.mesh(self.values[name]) for name, robot in self.robots.items() if self.known(name)])


def _is_fresh(ages_s: Floats) -> Bools:
    return (ages_s >= 0) & (ages_s <= MAX_JOINT_AGE_S)


def _number(value: float, robot: str, joint: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise HullguardError(f"Joint {joint!r} of {robot!r} must be a number, not {value!r}.") from None
