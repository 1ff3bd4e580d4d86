"""A robot's shape, and where joint values put it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from hullguard.core.arrays import Floats, Ints, Point
from hullguard.core.compute import kernel
from hullguard.errors import RoomError
from hullguard.geometry.mesh import Mesh
from hullguard.room.parameters import JOINT_LIMIT_SLACK

PATIENT_ENABLE = "patient_enable"  # reported like a joint, so that it travels and is recorded with them
_SWEPT_POSES = 200


class Motion(IntEnum):
    FIXED = 0
    REVOLUTE = 1
    PRISMATIC = 2


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    parent: int  # the index of an earlier link; -1 for the room
    T_parent_joint: Floats
    motion: Motion = Motion.FIXED
    axis: tuple[float, ...] = (1.0, 0.0, 0.0)
    # The joint's position is multiplier * values[driver] + offset, which covers mimic joints too.
    driver: int = 0
    multiplier: float = 1.0
    offset: float = 0.0
    mesh: Mesh | None = None
    mesh_error_m: float = 0.0
    attached: bool = False  # a tool or a payload


@dataclass(frozen=True)
class Joint:
    name: str
    low: float = -np.inf
    high: float = np.inf

    def allows(self, values: Floats | float) -> Any:
        """Whether these values can be true. NaN can't."""
        slack = JOINT_LIMIT_SLACK * (1 + self.high - self.low)
        return (np.abs(values) < np.inf) & (values >= self.low - slack) & (values <= self.high + slack)


class Robot:
    def __init__(self, name: str, links: list[Link], joints: list[Joint]) -> None:
        """`joints` are those that need a value; `values` elsewhere are in their order."""
        self.name, self.links, self.joints = name, tuple(links), tuple(joints)
        self._origins = np.array([link.T_parent_joint for link in links])
        self._tree = np.array([(link.parent, link.motion, link.driver) for link in links], np.int64)
        self._drives = np.array([(*link.axis, link.multiplier, link.offset) for link in links], float)
        shaped = [(number, link.mesh) for number, link in enumerate(links) if link.mesh]
        self._mesh = Mesh.joined([mesh for _, mesh in shaped])
        self._vertex_links = np.repeat([number for number, _ in shaped], [len(mesh.vertices) for _, mesh in shaped])

    def link_number(self, name: str) -> int:
        names = [link.name for link in self.links]
        if not name or name not in names:
            raise RoomError(f"Robot {self.name!r} has no link {name!r}. It has: {', '.join(filter(None, names))}.")
        return names.index(name)

    def with_attachment(self, name: str, link: str, box_m: tuple[Point, Point]) -> "Robot":
        # A load on a load hangs from the same link, so that either can be taken off alone.
        parent = self.links[self.link_number(link)]
        load = Link(
            name,
            parent.parent if parent.attached else self.link_number(link),
            np.eye(4),
            mesh=Mesh.box(*box_m),
            attached=True,
        )
        return Robot(self.name, [*self.links, load], list(self.joints))

    def without(self, name: str) -> "Robot":
        return Robot(
            self.name, [link for link in self.links if link.name != name or not link.attached], list(self.joints)
        )

    def at_rest(self) -> Floats:
        """Each joint as near to zero as its limits allow."""
        return np.array([np.clip(0.0, joint.low, joint.high) for joint in self.joints])

    def within_limits(self, shares: Floats) -> Floats:
        """The values at these shares of the joints' travel. A joint without limits makes one turn."""
        limits = np.reshape([(joint.low, joint.high) for joint in self.joints], (-1, 2))
        low, high = np.nan_to_num(limits.T, neginf=-np.pi, posinf=np.pi)
        return low + shares * (high - low)

    @cached_property
    def swept_box_m(self) -> Floats:
        """(2, 3): the box round it in seeded poses that favour the joints' limits. A moving base can go anywhere."""
        shares = np.random.default_rng(0).uniform(-0.2, 1.2, (_SWEPT_POSES, len(self.joints))).clip(0, 1)
        boxes = np.array([self.mesh(values).bounds for values in self.within_limits(shares)])
        box_m = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
        if self.joints and self.joints[0].name == "base_x":
            box_m[:, :2] = [[-np.inf], [np.inf]]
        return box_m

    @cached_property
    def leverage(self) -> Floats:
        """(joints, 2), at rest: how far the robot moves for each unit of a joint, and the size of what moves."""
        rest, nudge, rows = self.mesh(self.at_rest()).vertices, 1e-3, []
        for values in self.at_rest() + nudge * np.eye(len(self.joints)):
            shifts_m = np.linalg.norm(self.mesh(values).vertices - rest, axis=1)
            rows.append((shifts_m.max() / nudge, np.ptp(rest[shifts_m > 0], axis=0).max() if shifts_m.any() else 0))
        return np.reshape(rows, (-1, 2))

    def poses(self, values: Floats) -> Floats:
        """(links, 4, 4): T_room_link."""
        return _chain(self._origins, self._tree, self._drives, np.append(values, 0.0))

    def mesh(self, values: Floats) -> Mesh:
        return Mesh(to_room_frame(self.poses(values), self._vertex_links, self._mesh.vertices), self._mesh.faces)


@kernel
def to_room_frame(poses: Floats, links: Ints, points: Floats) -> Floats:
    """Points given in their links' frames, in the room's."""
    moved = np.empty_like(points)
    for n in range(len(points)):
        for axis in range(3):
            row = poses[links[n], axis]
            moved[n, axis] = row[0] * points[n, 0] + row[1] * points[n, 1] + row[2] * points[n, 2] + row[3]
    return moved


@kernel
def _product(a: Floats, b: Floats, out: Floats) -> None:
    for i in range(4):
        for j in range(4):
            out[i, j] = a[i, 0] * b[0, j] + a[i, 1] * b[1, j] + a[i, 2] * b[2, j] + a[i, 3] * b[3, j]


@kernel
def _chain(origins: Floats, tree: Ints, drives: Floats, values: Floats) -> Floats:
    poses, move, local, room = np.empty_like(origins), np.zeros((4, 4)), np.empty((4, 4)), np.zeros((4, 4))
    for i in range(4):
        room[i, i] = move[i, i] = 1
    for link in range(len(origins)):
        axis, position = drives[link, :3], drives[link, 3] * values[tree[link, 2]] + drives[link, 4]
        angle = position if tree[link, 1] == Motion.REVOLUTE.value else 0.0
        cos, sin = np.cos(angle), np.sin(angle)
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            move[i, i] = cos + (1 - cos) * axis[i] * axis[i]
            move[i, j] = (1 - cos) * axis[i] * axis[j] - sin * axis[k]
            move[i, k] = (1 - cos) * axis[i] * axis[k] + sin * axis[j]
            move[i, 3] = axis[i] * position if tree[link, 1] == Motion.PRISMATIC.value else 0.0
        _product(origins[link], move, local)
        _product(poses[tree[link, 0]] if tree[link, 0] >= 0 else room, local, poses[link])
    return poses
