"""Whether the pictures show each robot where its model stands."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hullguard.core.arrays import Bools, Floats, Ints, Mask
from hullguard.core.occupants import ObjectKind, SceneObject
from hullguard.faults import Fault, FaultKind
from hullguard.mapping import parameters
from hullguard.mapping.visibility import Visibility
from hullguard.perception.parameters import MIN_CAMERAS, SURE_LEVEL
from hullguard.perception.robot_pixels import ROBOT_MISSING, ROBOT_SHOWN, ROBOT_STIRRED

_OUTSIDE = "Its model stands outside the bounds, where nobody is seen."
_MISSING = "The cameras see the empty room where its model stands."
_STIRRED = "The cameras see it move, while its joint values stand still."


@dataclass(eq=False)
class RobotWatch:
    denied_s: dict[tuple[str, str], float] = field(default_factory=dict)  # by robot and by what was found
    showed_a_robot: list[str] = field(default_factory=list)  # cameras

    @property
    def faults(self) -> list[Fault]:
        found = (key for key, denied_s in self.denied_s.items() if denied_s >= parameters.MISMATCH_S)
        return [Fault(FaultKind.ROBOT_MISMATCH, robot=name, detail=detail) for name, detail in found]

    def note_place(self, robot: str, points_m: Floats, bounds_m: Floats) -> None:
        inside = (points_m == points_m.clip(*bounds_m))[:, :2].all(axis=1).any()
        self.denied_s[robot, _OUTSIDE] = 0.0 if inside else parameters.MISMATCH_S

    def update(
        self, robot: str, points_m: Floats, views: Sequence[tuple[Visibility, Mask]], objects: Sequence[SceneObject]
    ) -> list[str]:
        """Takes points on its surface and the change witness's masks. Returns the cameras that alone deny it."""
        levels = np.array([_levels_at(points_m, *view) for view in views]).reshape(len(views), len(points_m))
        shown, missing = (levels == ROBOT_SHOWN) | (levels == ROBOT_STIRRED), levels == ROBOT_MISSING
        # A robot that is elsewhere shows as an unknown thing. One before a wall of its colour, or in the sun, does not.
        gaps_m = [_gap_m(points_m, its) for its in objects if its.kind is ObjectKind.POSSIBLE_PERSON]
        stirred = _denied_share(missing | (levels == ROBOT_STIRRED), levels >= 0)
        least = parameters.DENIED_SHARE if gaps_m else parameters.PLAINLY_DENIED_SHARE
        findings = {
            _MISSING: _denied_share(missing, shown | missing) >= least,
            _STIRRED: stirred >= least and min(gaps_m, default=np.inf) <= parameters.BESIDE_ROBOT_M,
        }
        for finding, denied in findings.items():
            denied_s = self.denied_s.get((robot, finding), 0.0) + parameters.AGREEMENT_PERIOD_S * (1 if denied else -1)
            self.denied_s[robot, finding] = min(max(denied_s, 0.0), parameters.MISMATCH_S)
        odd_ones = []
        for (visibility, changed), its_shown, its_missing in zip(views, shown, missing, strict=True):
            name, sure = (
                visibility.camera.name,
                (its_shown | its_missing) & (shown.sum(axis=0) - its_shown >= MIN_CAMERAS),
            )
            if name in self.showed_a_robot or sure.sum() < max(
                parameters.DENIED_POINTS, parameters.BACKED_SHARE * len(sure)
            ):
                continue
            if its_shown[sure].mean() >= parameters.LONE_DENIAL_SHARE:
                self.showed_a_robot.append(name)
            # A camera from which the robot is merely hidden shows nothing elsewhere.
            elif (
                its_missing[sure].mean() >= parameters.LONE_DENIAL_SHARE
                and (changed >= SURE_LEVEL).sum() >= parameters.JUDGED_PX
            ):
                odd_ones.append(name)
        return odd_ones


def _denied_share(against: Bools, judged: Bools) -> float:
    """It takes most cameras, since something that nobody declared may hide a point, or be as white as it is."""
    denying, judging = against.sum(axis=0), judged.sum(axis=0)
    denied = np.count_nonzero((denying >= MIN_CAMERAS) & (2 * denying > judging))
    return float(denied / np.sum(judging >= MIN_CAMERAS)) if denied >= parameters.DENIED_POINTS else 0.0


def _levels_at(points_m: Floats, visibility: Visibility, changed: Mask) -> Ints:
    """-1 where the camera can't see."""
    shares, depths_m = visibility.camera.shares(points_m), visibility.camera.to_camera(points_m)[:, 2]
    inside = np.asarray(((shares >= 0) & (shares < 1)).all(axis=1))

    def read(image: Mask | Floats) -> Floats:
        across, down = (np.where(inside[:, None], shares, 0) * image.shape[::-1]).astype(int).T
        return image[down, across].astype(float)

    return np.where(inside & (depths_m < read(visibility.furniture_m)), read(changed), -1)


def _gap_m(points_m: Floats, thing: SceneObject) -> float:
    return float(np.linalg.norm(points_m - points_m.clip(*thing.box_m), axis=1).min())
