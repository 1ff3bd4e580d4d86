"""Furniture, beds, walls, doors and glass."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hullguard.errors import RoomError
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.room.grid import Grid
from hullguard.room.mesh_file import read_mesh
from hullguard.room.settings import ObstacleKind, ObstacleSettings
from hullguard.room.validation import MAX_SPAN_M, METRES

_UPRIGHT = {"z": np.eye(4), "y": pose_matrix((0, 0, 0), (90, 0, 0))}
_DETAIL_M = 0.01
MAX_VOXEL_FACES = 5_000_000  # of all obstacles' surfaces together, which are sampled finer than a voxel


@dataclass(frozen=True, eq=False)
class Obstacle:
    kind: ObstacleKind
    mesh: Mesh  # in the room's frame
    movable: bool = False
    guarded: bool = False  # a door that stops the robots by other means when it opens

    @property
    def hides(self) -> bool:
        """A door may be shut."""
        return self.kind != "glass"

    @property
    def bars(self) -> bool:
        """A door may be open."""
        return self.kind != "door"


def load_obstacles(listed: Sequence[ObstacleSettings], grid: Grid, path: Path) -> tuple[Obstacle, ...]:
    obstacles, area_m2, most_m2 = [], 0.0, MAX_VOXEL_FACES * grid.voxel_m**2
    for number, settings in enumerate(listed):
        obstacles.append(obstacle := load_obstacle(settings, grid))
        a, b, c = obstacle.mesh.vertices[obstacle.mesh.faces.T]
        if (area_m2 := area_m2 + np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2) > most_m2:
            raise RoomError(
                f"{path}: with obstacles[{number}], the obstacles' surfaces are over the limit of {most_m2:,.0f} "
                "square metres for this voxel_m. Are they in metres? Cut them to what is in or near the room."
            )
    return tuple(obstacles)


def load_obstacle(settings: ObstacleSettings, grid: Grid) -> Obstacle:
    pose = pose_matrix(settings.position_m, settings.rpy_deg)
    if settings.box_m:
        return Obstacle(settings.kind, Mesh.box(*settings.box_m).moved(pose), settings.movable, settings.guarded)
    assert settings.mesh is not None
    path, mesh = settings.mesh, read_mesh(settings.mesh)
    mesh = Mesh(mesh.vertices * METRES[settings.unit], mesh.faces)
    size_m = np.ptp(mesh.bounds, axis=0)
    if not 0.02 <= size_m.max() <= MAX_SPAN_M or size_m.min() > 15:
        raise RoomError(
            f"{path}: measures {size_m.max():.4g} m with the unit {settings.unit!r}. "
            f'Give its own: {{ mesh = "{path.name}", unit = "mm" }}.'
        )
    placed = {up: mesh.moved(pose @ turn) for up, turn in _UPRIGHT.items()}
    up = settings.up or "z"
    if settings.up is None and path.suffix.lower() in (".glb", ".gltf"):
        # The format says that y is up, and half of the tools that write it take no notice.
        standing = [axis for axis in ("y", "z") if -0.15 < placed[axis].bounds[0, 2] < 0.05]
        if len(standing) != 1:
            raise RoomError(f'{path}: which axis is up? Write {{ mesh = "{path.name}", up = "y" }}, or "z".')
        up = "y" if standing == ["y"] else "z"
    low, high = placed[up].bounds
    if (low > grid.bounds_m[1] + 20).any() or (high < grid.bounds_m[0] - 20).any():
        raise RoomError(f"{path}: lies more than 20 m from the room. Check its unit and position_m.")
    return Obstacle(settings.kind, placed[up].simplified(_DETAIL_M), settings.movable, settings.guarded)
