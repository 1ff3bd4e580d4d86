"""Tests, a few times a second, that the views agree with each other and with the robots' models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hullguard.core.observation import Observation
from hullguard.core.occupants import SceneObject
from hullguard.faults import Fault, FaultKind
from hullguard.mapping import parameters
from hullguard.mapping.calibration_watch import CalibrationWatch
from hullguard.mapping.parallax import Silhouettes
from hullguard.mapping.robot_watch import RobotWatch
from hullguard.mapping.view import CameraView
from hullguard.perception.robot_pixels import without_robot_levels
from hullguard.room.robot_states import RobotStates
from hullguard.room.room import Room


@dataclass(eq=False)
class ConsistencyState:
    calibration: CalibrationWatch
    robots: RobotWatch = field(default_factory=RobotWatch)
    tested_s: float = -math.inf


class Consistency:
    def __init__(self, room: Room, views: Mapping[str, CameraView], verified: list[str]) -> None:
        self._room, self._views, self.state = room, views, ConsistencyState(CalibrationWatch(verified))

    def faults(
        self, observations: Sequence[Observation], robots: RobotStates, objects: Sequence[SceneObject], now_s: float
    ) -> list[Fault]:
        """`observations` are those that came on time with a good picture."""
        calibration = self.state.calibration
        if not 0 <= now_s - self.state.tested_s < parameters.AGREEMENT_PERIOD_S:
            self.state.tested_s, times_s = now_s, [seen.capture_time_s for seen in observations]
            # A camera that agreed before, and whose picture now stands still, is likelier frozen than miscalibrated.
            judged = [seen for seen in observations if not (seen.still and seen.camera in calibration.verified)]
            views = [(self._views[seen.camera], without_robot_levels(seen)) for seen in judged]
            calibration.update(
                [Silhouettes(view.visibility, *view.masks(seen), robots.mesh) for view, seen in views],
                min(parameters.SHOWING_CAMERAS, len(observations)),
                self._room.walking_m_per_s * (max(times_s) - min(times_s)) / 2 if times_s else 0.0,
                self._test_robots(observations, robots, objects, now_s),
            )
        if calibration.faults:  # wrong cameras say nothing about a robot
            return list(calibration.faults)
        faults = self.state.robots.faults
        unverified = [seen.camera for seen in observations if seen.camera not in calibration.verified]
        if unverified and self._room.live and self._room.robots:
            detail = f"The calibration of {', '.join(unverified)} has not yet been shown to agree with the others."
            faults.append(Fault(FaultKind.UNVERIFIED, detail=detail))
        return faults

    def _test_robots(
        self, observations: Sequence[Observation], robots: RobotStates, objects: Sequence[SceneObject], now_s: float
    ) -> list[str]:
        watch, stale, odd_ones = self.state.robots, robots.stale(now_s), list[str]()
        views = [
            (self._views[seen.camera].visibility, seen.changed) for seen in observations if seen.changed is not None
        ]
        for config in (config for config in self._room.settings.robots if config.name not in stale):
            points_m = robots.surface(config.name).points_m(robots.values[config.name])
            if self._room.live:
                watch.note_place(config.name, points_m, self._room.grid.bounds_m)
            if not config.virtual:
                some_m = points_m[:: len(points_m) // parameters.ROBOT_POINTS + 1]
                odd_ones += watch.update(config.name, some_m, views, objects)
        return [] if watch.faults else list(dict.fromkeys(odd_ones))
