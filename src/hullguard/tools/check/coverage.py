"""What the cameras can see of a room, past its furniture and robots. Needs no footage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.stats import qmc

from hullguard.core.arrays import Floats, Ints
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping.layout import Layout
from hullguard.mapping.occluded import OccludedSpace
from hullguard.mapping.visibility import Visibility
from hullguard.room.grid import Grid
from hullguard.room.robot import Robot
from hullguard.room.room import Room

BODY_HEIGHT_M = 2.0
HAND_M = 0.1  # across an open hand
TRAVEL_POSES = 32


@dataclass(frozen=True, eq=False)
class BlindSpots:
    """Unseen places in which a crouching person fits, by the guard's own rule."""

    voxels: Voxels
    grid: Grid

    @property
    def area_m2(self) -> float:
        return float(self.voxels.array().any(axis=2).sum() * self.grid.voxel_m**2)

    @property
    def centres_m(self) -> Floats:
        """(n, 2) on the floor, the largest first."""
        labels, count = ndimage.label(self.voxels.array().any(axis=2))
        spots = sorted((np.argwhere(labels == n + 1) for n in range(count)), key=len, reverse=True)
        return self.grid.centres_m(np.reshape([(*spot.mean(axis=0), 0) for spot in spots], (-1, 3)))[:, :2]


class Coverage:
    def __init__(self, room: Room, visibilities: Sequence[Visibility], joint_values: Mapping[str, Floats]) -> None:
        """A robot without joint values stands with each joint as near to zero as its limits allow."""
        self.room, self.visibilities, grid = room, visibilities, room.grid
        self.layout = Layout.of(room, union((visibility.unobstructed for visibility in visibilities), grid.shape))
        self._values = [joint_values.get(robot.name, robot.at_rest()) for robot in room.robots]
        self.robots = Mesh.joined([robot.mesh(values) for robot, values in zip(room.robots, self._values, strict=True)])
        self.seen = [visibility.visible(self.robots) for visibility in visibilities]
        low_m, high_m = grid.bounds_m
        self.body_space = self.layout.passable & grid.voxels_in(low_m, (*high_m[:2], BODY_HEIGHT_M))

    def counts(self) -> Ints:
        return np.asarray(np.sum([seen.array() for seen in self.seen], axis=0, dtype=np.uint8))

    def share_seen_twice(self, seen: Sequence[Voxels]) -> float:
        return len(at_least(seen, 2, self.room.grid.shape)[2] & self.body_space) / max(len(self.body_space), 1)

    def blind_spots(self, seen: Sequence[Voxels]) -> BlindSpots:
        grid = self.room.grid
        places = OccludedSpace(self.layout).update(~union(seen, grid.shape), Voxels.none(grid.shape), None)
        return BlindSpots(places, grid)

    def without(self, number: int) -> list[Voxels]:
        return [seen for n, seen in enumerate(self.seen) if n != number]

    def blind_spots_over_travel(self) -> BlindSpots:
        """In any of the poses that are tried, which spread over the joints' limits."""
        robots = self.room.robots
        travels = [_travel(robot, values) for robot, values in zip(robots, self._values, strict=True)]
        places = self.blind_spots(self.seen).voxels
        for pose in zip(*travels, strict=True):
            mesh = Mesh.joined([robot.mesh(values) for robot, values in zip(robots, pose, strict=True)])
            places |= self.blind_spots([visibility.visible(mesh) for visibility in self.visibilities]).voxels
        return BlindSpots(places, self.room.grid)

    def hand_px(self, visibility: Visibility) -> Floats | None:
        """In the mask: at the median distance of the space that the camera sees, and at the far tenth."""
        points_m = self.room.grid.centres_m((visibility.unobstructed & self.body_space).indices()[::7])
        return HAND_M / np.quantile(visibility.m_per_px(points_m), (0.5, 0.9)) if len(points_m) else None


def _travel(robot: Robot, values: Floats) -> Floats:
    """(poses, joints). A moving base stays where it is: it could be anywhere."""
    count = len(robot.joints)
    shares = qmc.LatinHypercube(max(count, 1), seed=0).random(TRAVEL_POSES)[:, :count]
    return np.where([joint.name in ("base_x", "base_y") for joint in robot.joints], values, robot.within_limits(shares))
