"""A map as a binary OcTree, in a MoveIt planning scene."""

from functools import cache

import numpy as np

from hullguard.core.arrays import Bools, Floats, Ints
from hullguard.io.ros.messages import header, pose
from hullguard.io.ros.types import Message, new
from hullguard.room.grid import Grid

PLANNING_SCENE = "moveit_msgs/msg/PlanningScene"
_DEPTH = 16
_CENTRE_KEY = 1 << (_DEPTH - 1)
_OCCUPIED, _INNER = 2, 3
_ALL_OCCUPIED = 0xAAAA


def encode(voxels: Bools, grid: Grid) -> bytes:
    """One 16-bit word for each inner node, depth first. Empty for an empty map."""
    indices = np.unravel_index(np.flatnonzero(voxels), grid.shape)
    if not len(indices[0]):
        return b""
    first_keys = _placement(grid)[0] + _CENTRE_KEY
    # A node's code is its path from the root, three bits a level, so siblings sort together.
    x, y, z = (_spread()[first:][index] for first, index in zip(first_keys, indices, strict=True))
    codes = np.sort(x | y << 1 | z << 2)
    states = np.full(len(codes), _OCCUPIED)
    places, words = [], []
    for height in range(1, _DEPTH + 1):
        parents = codes >> 3
        starts = np.flatnonzero(np.concatenate([[True], parents[1:] != parents[:-1]]))
        word = np.bitwise_or.reduceat(states << 2 * (codes & 7), starts)
        codes, inner = parents[starts], word != _ALL_OCCUPIED
        states = np.where(inner, _INNER, _OCCUPIED)
        # By first voxel, and a parent before the child that shares it.
        places.append((codes[inner] << 3 * height) * _DEPTH + _DEPTH - height)
        words.append(word[inner])
    return np.concatenate(words)[np.argsort(np.concatenate(places))].astype("<u2").tobytes()


def planning_scene(tree: bytes, grid: Grid, stamp_s: float, frame: str) -> Message:
    """A diff that replaces the scene's octomap, and touches nothing else."""
    stamped = header(stamp_s, frame)
    # The id is set for an empty tree too: without it, MoveIt would keep the last one.
    octomap = new(
        "octomap_msgs/msg/Octomap", header=stamped, binary=True, id="OcTree", resolution=grid.voxel_m, data=tree
    )
    placed = new("octomap_msgs/msg/OctomapWithPose", header=stamped, origin=pose(_placement(grid)[1]), octomap=octomap)
    return new(
        PLANNING_SCENE,
        robot_state=new("moveit_msgs/msg/RobotState", is_diff=True),
        world=new("moveit_msgs/msg/PlanningSceneWorld", octomap=placed),
        is_diff=True,
    )


def _placement(grid: Grid) -> tuple[Ints, Floats]:
    """An OcTree's cells lie on multiples of their size. The grid's origin is whole cells, and a rest for the pose."""
    reach = _CENTRE_KEY // 2
    cells = np.clip(np.round(np.divide(grid.origin_m, grid.voxel_m)), -reach, reach).astype(np.int64)
    return cells, grid.origin_m - cells * grid.voxel_m


@cache
def _spread() -> Ints:
    """Each key, with two zeros between its bits."""
    keys = np.arange(1 << _DEPTH, dtype=np.int64)
    return np.bitwise_or.reduce([(keys >> bit & 1) << 3 * bit for bit in range(_DEPTH)])
