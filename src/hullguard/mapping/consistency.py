"""Tests, a few times a second, that the views agree with each other and with the robots' models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hullguard.core.arrays import Floats, Mask
from hullguard.core.observation import Observation
from hullguard.core.occupants import SceneObject
from hullguard.faults import Fault, FaultKind
from hullguard.mapping import agreement_parameters as parameters
from hullguard.mapping.calibration_watch import CalibrationWatch
from hullguard.mapping.parallax import Silhouettes
from hullguard.mapping.view import CameraView
from hullguard.perception.parameters import MIN_CAMERAS, SURE_LEVEL
from hullguard.perception.robot_pixels import ROBOT_MISSING, ROBOT_SHOWN, ROBOT_STIRRED, without_robot_levels
from hullguard.room.robot_states import RobotStates
from hullguard.room.room import Room

_OUTSIDE = -1
_DETAILS = {
    _OUTSIDE: "Its model stands outside the bounds, where nobody is seen.",
    ROBOT_MISSING: "The cameras see the empty room where its model stands.",
    ROBOT_STIRRED: "The cameras see it move, while its joint values stand still.",
}


@dataclass(eq=False)
class ConsistencyState:
    calibration: CalibrationWatch
    tested_s: float = -math.inf
    denied_s: dict[tuple[str, int], float] = field(default_factory=dict)  # by robot and by level
    showed_a_robot: list[str] = field(default_factory=list)  # cameras


class Consistency:
    def __init__(self, room: Room, views: Mapping[str, CameraView], verified: list[str]) -> None:
        self._room, self._views, self.state = room, views, ConsistencyState(CalibrationWatch(verified))

    def faults(
        self, observations: Sequence[Observation], robots: RobotStates, objects: Sequence[SceneObject], now_s: float
    ) -> list[Fault]:
        """`observations` are those that came on time with a good picture, and `objects` are this map's."""
        state, room, stale = self.state, self._room, robots.stale(now_s)
        if not 0 <= now_s - state.tested_s < parameters.AGREEMENT_PERIOD_S:
            state.tested_s, odd_ones = now_s, list[str]()
            for config in room.settings.robots:
                if config.name in stale:
                    continue
                points_m = robots.surface(config.name).points_m(robots.values[config.name])
                points_m = points_m[:: len(points_m) // parameters.ROBOT_POINTS + 1]
                outside = (
                    not ((room.grid.bounds_m[0] <= points_m) & (points_m <= room.grid.bounds_m[1]))[:, :2]
                    .all(axis=1)
                    .any()
                )
                state.denied_s[config.name, _OUTSIDE] = parameters.MISMATCH_S * outside
                if observations and not config.virtual:
                    odd_ones += self._judge_robot(config.name, points_m, observations, objects)
            times_s = [seen.capture_time_s for seen in observations]
            slack_m = room.walking_m_per_s * (max(times_s) - min(times_s)) / 2 if times_s else 0.0
            views = [(self._views[seen.camera], without_robot_levels(seen)) for seen in observations]
            silhouettes = [Silhouettes(view.visibility, *view.masks(seen), robots.mesh) for view, seen in views]
            state.calibration.update(silhouettes, slack_m, odd_ones)
        faults = [*state.calibration.faults]
        for (name, level), denied_s in state.denied_s.items():
            if denied_s >= parameters.MISMATCH_S and not state.calibration.faults:
                faults.append(Fault(FaultKind.ROBOT_MISMATCH, robot=name, detail=_DETAILS[level]))
        unverified = [seen.camera for seen in observations if seen.camera not in state.calibration.verified]
        if unverified and room.live and room.robots and not state.calibration.faults:
            detail = f"The calibration of {', '.join(unverified)} has not yet been shown to agree with the others."
            faults.append(Fault(FaultKind.UNVERIFIED, detail=detail))
        return faults

    def _judge_robot(
        self, name: str, points_m: Floats, observations: Sequence[Observation], objects: Sequence[SceneObject]
    ) -> list[str]:
        """Notes for how long most cameras have denied the robot, and returns those that deny it against the rest."""
        state, levels = self.state, np.array([self._levels_at(seen, points_m) for seen in observations])
        shown, missing = (levels == ROBOT_SHOWN) | (levels == ROBOT_STIRRED), levels == ROBOT_MISSING
        stirred = (levels == ROBOT_STIRRED) | missing
        # Light changes a robot's looks too, but leaves nothing beside it that moves.
        beside = any(its.moving and _gap_m(its, points_m) <= parameters.LEANING_M for its in objects)
        for level, against, judged in (
            (ROBOT_MISSING, missing, shown | missing),
            (ROBOT_STIRRED, stirred & beside, levels >= 0),
        ):
            # Something that nobody declared may hide it from some cameras, or be as white as it is.
            denied = np.count_nonzero(
                (against.sum(axis=0) >= MIN_CAMERAS) & (2 * against.sum(axis=0) > judged.sum(axis=0))
            )
            enough = max(parameters.DENIED_POINTS, parameters.DENIED_SHARE * (judged.sum(axis=0) >= MIN_CAMERAS).sum())
            denied_s = state.denied_s.get((name, level), 0.0) + parameters.AGREEMENT_PERIOD_S * (
                1 if denied >= enough else -1
            )
            state.denied_s[name, level] = min(max(denied_s, 0.0), parameters.MISMATCH_S)
        odd_ones = []
        for seen, its_shown, its_missing in zip(observations, shown, missing, strict=True):
            others = shown.sum(axis=0) - its_shown >= MIN_CAMERAS
            agreeing, denying = (its_shown & others).sum(), (its_missing & others).sum()
            if seen.camera in state.showed_a_robot or agreeing + denying < parameters.DENIED_POINTS:
                continue
            if denying < (1 - parameters.LONE_DENIAL_SHARE) * (agreeing + denying):
                state.showed_a_robot.append(seen.camera)
            # A camera from which the robot is merely hidden shows nothing elsewhere.
            elif (
                denying >= parameters.LONE_DENIAL_SHARE * (agreeing + denying)
                and _marked_px(seen) >= parameters.OUTLINE_PX
            ):
                odd_ones.append(seen.camera)
        return odd_ones

    def _levels_at(self, seen: Observation, points_m: Floats) -> Mask:
        """-1 where the camera can't see."""
        visibility, levels = self._views[seen.camera].visibility, np.full(len(points_m), -1, np.int16)
        if seen.changed is not None:
            shares = visibility.camera.shares(points_m)
            inside = ((shares >= 0) & (shares < 1)).all(axis=1)
            across, down = (shares[inside] * seen.changed.shape[::-1]).astype(int).T
            levels[inside] = seen.changed[down, across]
            across, down = (shares[inside] * visibility.size_wh).astype(int).T
            hidden = visibility.furniture_m[down, across] < visibility.camera.to_camera(points_m[inside])[:, 2]
            levels[np.flatnonzero(inside)[hidden]] = -1
        return levels


def _marked_px(seen: Observation) -> int:
    return 0 if seen.changed is None else int(np.count_nonzero(seen.changed >= SURE_LEVEL))


def _gap_m(thing: SceneObject, points_m: Floats) -> float:
    return float(np.linalg.norm(points_m - points_m.clip(*thing.box_m), axis=1).min())
