"""The latest joint values of each robot, and what it holds."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hullguard.errors import HullguardError
from hullguard.geometry.mesh import Mesh
from hullguard.room.robot import PATIENT_ENABLE, Robot
from hullguard.safety.skin import Skin

Joints = Mapping[str, Mapping[str, float]]  # by robot, then by joint; radians and metres
MAX_AGE_S = 0.25


class RobotStates:
    """Joints may be reported one at a time, as ROS does. A value that cannot be true counts as not reported."""

    remembers = "robots", "values", "_times_s", "_enabled"

    def __init__(self, robots: Sequence[Robot]) -> None:
        self.robots = {robot.name: robot for robot in robots}
        self.values = {robot.name: np.full(len(robot.joints), np.nan) for robot in robots}
        self._times_s = {robot.name: np.full(len(robot.joints), -np.inf) for robot in robots}
        self._enabled: dict[str, bool] = {}
        self._skins: dict[str, Skin] = {}

    def robot(self, name: str) -> Robot:
        if name not in self.robots:
            raise HullguardError(f"The room has no robot {name!r}. It has: {', '.join(self.robots) or 'none'}.")
        return self.robots[name]

    def skin(self, name: str) -> Skin:
        if name not in self._skins or self._skins[name].robot is not self.robots[name]:
            self._skins[name] = Skin(self.robots[name])
        return self._skins[name]

    def report(self, joints: Joints, now_s: float) -> None:
        # Patient mode must be held: it ends with the first map for which it is not reported.
        self._enabled = {name: values.get(PATIENT_ENABLE) == 1 for name, values in joints.items()}
        for name, number, value in self._parsed(joints):
            self._times_s[name][number] = -np.inf if value is None else now_s
            if value is not None:
                self.values[name][number] = value

    def _parsed(self, joints: Joints) -> Iterator[tuple[str, int, float | None]]:
        """The robot, the joint's number, and its value if that can be true."""
        for name, values in joints.items():
            # Other names are passed over: drivers also report mimic joints, grippers and wheels.
            for number, joint in enumerate(self.robot(name).joints):
                if joint.name in values:
                    value = _number(values[joint.name], name, joint.name)
                    yield name, number, value if joint.allows(value) else None

    def patient_enabled(self, name: str) -> bool:
        return self._enabled.get(name, False)

    def known(self, name: str) -> bool:
        return bool(np.isfinite(self.values[name]).all())

    def reported_s(self, name: str) -> float:
        """When the oldest of its values was reported."""
        return float(self._times_s[name].min(initial=np.inf))

    def stale(self, now_s: float) -> list[str]:
        ages_s = {name: now_s - times_s for name, times_s in self._times_s.items()}
        return [name for name, age_s in ages_s.items() if not ((age_s >= 0) & (age_s <= MAX_AGE_S)).all()]

    def mesh(self, coming: Joints | None = None) -> Mesh:
        """Of every robot, where it was last known to be, or will be once `coming` is reported."""
        values = {name: its.copy() for name, its in self.values.items()}
        for name, number, value in self._parsed(coming or {}):
            if value is not None:
                values[name][number] = value
        return Mesh.joined([self.robots[name].mesh(its) for name, its in values.items() if np.isfinite(its).all()])


def _number(value: float, robot: str, joint: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise HullguardError(f"Joint {joint!r} of {robot!r} must be a number, not {value!r}.") from None
