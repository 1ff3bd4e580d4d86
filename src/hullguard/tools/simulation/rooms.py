"""Random rigs, furniture and crowds."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from hullguard.core.arrays import Floats
from hullguard.geometry.lens import Lens
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.room.camera import Camera
from hullguard.room.obstacle import Obstacle
from hullguard.room.room import Room
from hullguard.tools.simulation.body import POSTURES, Body


@dataclass(frozen=True, eq=False)
class RandomRoom:
    room: Room  # as its room file tells it
    cameras: list[Camera]  # as they really hang
    solids: Mesh  # declared or not
    tables: list[Floats]  # the pose of each one's top
    half_m: Floats  # half of the floor's sides

    @classmethod
    def random(cls, rng: np.random.Generator, count: int, declared: float = 1.0, error: float = 0.0) -> "RandomRoom":
        """`declared` is the chance that a piece of furniture is; at `error` 1, poses are off by 1 degree and 2 cm."""
        half_m = rng.uniform(1.7, 3.3, 2).round(1)
        cameras, pieces, tables = _rig(rng, count, half_m), [], []
        for kind in rng.choice(["table", "cabinet", "column", "arm"], rng.integers(0, 6)):
            pose = pose_matrix((*rng.uniform(-0.75, 0.75, 2) * half_m, 0), (0, 0, rng.uniform(0, 360)))
            mesh, top_m = _furniture(rng, kind)
            pieces.append(mesh.moved(pose))
            tables += [pose @ pose_matrix((0, 0, top_m), (0, 0, 0))] * (kind == "table")
        bounds = [[*(-half_m).tolist(), 0.0], [*half_m.tolist(), 2.4]]
        room = Room.of(Path(), [_misjudged(rng, camera, error) for camera in cameras], bounds_m=bounds)
        obstacles = tuple(Obstacle("furniture", mesh) for mesh in pieces if rng.random() < declared)
        return cls(replace(room, obstacles=obstacles), cameras, Mesh.joined(pieces), tables, half_m)

    def bystanders(self, rng: np.random.Generator, count: int) -> list[Body]:
        """People beyond the bounds."""
        angles = rng.uniform(0, 2 * np.pi, count)
        outwards = np.column_stack([np.cos(angles), np.sin(angles)])
        places = (
            outwards / np.abs(outwards).max(axis=1, keepdims=True) * (self.half_m + rng.uniform(0.5, 2.5, (count, 1)))
        )
        return [Body.random(rng).placed((x, y, 0), rng.uniform(0, 360)) for x, y in places]

    def decoys(self, rng: np.random.Generator, count: int) -> list[Body]:
        """Lumps, such as a coat on a chair or a heap of sheets, inside the bounds or beyond."""
        lumps = []
        for _ in range(count):
            spheres = np.column_stack([rng.normal(0, rng.uniform(0.03, 0.3, 3), (14, 3)), rng.uniform(0.04, 0.16, 14)])
            x, y = rng.uniform(-1.4, 1.4, 2) * self.half_m
            lumps.append(Body(spheres).placed((x, y, rng.uniform(0, 1.6))))
        return lumps

    def scanners(self, rng: np.random.Generator, bodies: list[Body]) -> Mesh:
        """Arms that hang from the ceiling near the people, without touching them."""
        arms = []
        for _ in range(rng.integers(1, 4) if bodies else 0):
            x, y = bodies[rng.integers(len(bodies))].spheres[0, :2] + rng.normal(0, 0.7, 2)
            arm = _furniture(rng, "arm")[0].moved(pose_matrix((x, y, 0), (0, 0, rng.uniform(0, 360))))
            arms += [arm] * all(Body(body.spheres[::3]).distance_m(arm.surface_points(0.12)) > 0 for body in bodies)
        return Mesh.joined(arms)

    def crowd(self, rng: np.random.Generator, count: int) -> list[Body]:
        """People who touch neither the furniture nor each other. They tend to gather, and at tables."""
        bodies: list[Body] = []
        taken = self.solids.surface_points(0.15)[::3]
        spots = [table[:2, 3] for table in self.tables] + [rng.uniform(-0.5, 0.5, 2) * self.half_m]
        for _ in range(8 * count):
            posture = POSTURES[rng.choice(6, p=[0.27, 0.25, 0.13, 0.1, 0.08, 0.17])]
            body = Body.random(rng, posture)
            if posture == "lying" and self.tables and rng.random() < 0.85:
                body = body.placed((0, rng.uniform(-0.08, 0.08), -0.01)).moved(
                    self.tables[rng.integers(len(self.tables))]
                )
            else:
                near = spots[rng.integers(len(spots))] + rng.normal(0, 0.8, 2)
                x, y = (near if rng.random() < 0.6 else rng.uniform(-1, 1, 2) * self.half_m).clip(
                    -self.half_m, self.half_m
                )
                body = body.placed((x, y, 0), rng.uniform(0, 360))
            if not len(taken) or Body(body.spheres[::4]).distance_m(taken) > -0.025:
                bodies.append(body)
                taken = np.vstack([taken, body.spheres[::2, :3] + rng.normal(0, 0.06, (len(body.spheres[::2]), 3))])
            if len(bodies) == count:
                break
        return bodies


def _rig(rng: np.random.Generator, count: int, half_m: Floats) -> list[Camera]:
    arc = 2 * np.pi * (rng.uniform(0.45, 0.8) if count == 2 or rng.random() < 0.25 else 1)
    jitter, ceiling = rng.choice([0.05, 0.35]), rng.random() < 0.6
    start = np.pi / 4 if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    cameras = []
    for number in range(count):
        angle = start + (number + rng.uniform(-jitter, jitter)) * arc / count
        outwards = np.array([np.cos(angle), np.sin(angle)])
        place = (
            outwards / np.abs(outwards).max() * half_m * (rng.uniform(0.93, 1.05) if ceiling else rng.uniform(1, 1.5))
        )
        position = (*place, rng.uniform(2.4, 3.6) if ceiling else rng.uniform(1.0, 3.2))
        if count > 3 and rng.random() < 0.06:
            position = (*rng.uniform(-1, 1, 2), rng.uniform(3, 4))
        size = [(960, 540), (960, 540), (640, 480), (540, 960)][rng.integers(4)]
        lens = Lens.ideal(size, rng.uniform(62, 105) * (0.7 if size[0] < size[1] else 1))
        target = (*rng.normal(0, 0.35, 2), rng.uniform(0.3, 1.1))
        cameras.append(Camera.looking_at(f"cam{number + 1}", lens, position, target, rng.normal(0, 4)))
    return cameras


def _misjudged(rng: np.random.Generator, camera: Camera, error: float) -> Camera:
    turn, shift = (step / np.linalg.norm(step) * error for step in rng.normal(size=(2, 3)))
    rotation = cv2.Rodrigues(turn * np.radians(1))[0] @ camera.rotation
    return replace(camera, rotation=rotation, translation_m=-rotation @ (camera.position_m + shift * 0.02))


def _furniture(rng: np.random.Generator, kind: str) -> tuple[Mesh, float]:
    def block(length: float, width: float, bottom: float, top: float) -> Mesh:
        return Mesh.box((-length / 2, -width / 2, bottom), (length / 2, width / 2, top))

    top_m = rng.uniform(*{"table": (0.5, 1.0), "cabinet": (0.8, 2.0), "column": (1.6, 2.3), "arm": (1.0, 1.8)}[kind])
    if kind == "table":
        parts = [
            block(rng.uniform(1.9, 2.3), rng.uniform(0.6, 1.0), top_m - 0.1, top_m),
            block(rng.uniform(0.3, 1.8), 0.5, 0, top_m - 0.1),
        ]
    elif kind == "cabinet":
        parts = [block(rng.uniform(0.4, 1.5), rng.uniform(0.1, 0.6), 0, top_m)]
    elif kind == "column":
        parts = [block(0.3, 0.25, 0, top_m), block(0.6, 0.3, 1.0, 1.6)]
    else:
        parts = [block(0.2, 0.2, top_m, 3.0), block(rng.uniform(0.3, 0.9), 0.5, top_m - 0.3, top_m)]
    return Mesh.joined(parts), top_m
