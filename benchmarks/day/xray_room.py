"""A random X-ray room. The scanner is in the west (-x), the door in the east, the bed south and the cabinet north."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.day.prop import Prop
from benchmarks.day.scanner import Scanner
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.writer import anipose_text
from training.photos import Picture
from training.render import furniture
from training.render.meshes import Mesh, box
from training.render.rooms import HEIGHT_M, View

SIZE_WH_PX = (512, 288)
CAMERAS = ("cam1", "cam2", "cam3", "cam4")
DOOR_WIDTH_M, DOOR_HEIGHT_M, WALL_M = 1.2, 2.1, 0.1
CABINET_PLAN_M = (0.8, 0.55)


class PatternPaints(furniture.Paints):
    """Blotches stand in for photos, so that a seed alone fixes an episode."""

    def photo(self) -> Picture:
        side = self._rng.integers(6, 60)
        grey = self._rng.uniform(110, 170, (side, side, 1)) + self._rng.uniform(-6, 6, (side, side, 3))
        return cv2.resize(grey.astype(np.uint8), (128, 128), interpolation=cv2.INTER_CUBIC).astype(np.uint8)


class XRayRoom:
    def __init__(self, rng: np.random.Generator, folder: Path) -> None:
        self.paints = paints = PatternPaints(rng, [])
        x, y, self.door_y, self.scanner_y = rng.uniform((3.0, 2.45, -0.3, 0.6), (3.4, 2.75, 0.4, 0.75)).tolist()
        self.x, self.y = x, y = round(x * 20) / 20, round(y * 20) / 20  # half the room, in whole voxels
        self.bounds_m = np.array([(-x, -y, 0), (x, y, 2.5)])
        self.scanner = Scanner(rng, paints, 1.3 - x, self.scanner_y, folder)
        path_m = np.concatenate([self.scanner.points_m(self.scanner.state(time_s))[::7] for time_s in range(90)])
        # An object's near side is here: where a person would stop the robot, and a known object need not.
        self.clear_x = path_m[:, 0].max() + rng.uniform(0.85, 1.1)

        self.bed_m = rng.uniform(0.6, 0.8)
        bed = furniture.bed(rng, paints, self.bed_m)[:4]
        self.bed_size_m = np.ptp(bed[1].vertices, axis=0)[:2]
        self.bed_side_y = path_m[:, 1].min() - rng.uniform(0.85, 1.0)
        self.bed_x, self.bed_y = rng.uniform(2.2, 2.5) - x, self.bed_side_y - self.bed_size_m[1] / 2
        self.bed = Prop(bed, x=self.bed_x, y=self.bed_y)

        (width, depth), height = CABINET_PLAN_M, rng.uniform(1.0, 1.7)
        self.cabinet_at = self.clear_x + width / 2 + 0.1, y - depth / 2 - 0.03
        front = paints.any()
        doors = [box((side, -depth / 2 + 0.005, height / 2), (0.37, 0.02, height - 0.2), front) for side in (-0.2, 0.2)]
        body = box((0, 0, height / 2 + 0.02), (width, depth, height - 0.04), paints.any())
        self.cabinet = Prop([body, *doors], x=self.cabinet_at[0], y=self.cabinet_at[1])

        south, north = self.door_y - DOOR_WIDTH_M / 2, self.door_y + DOOR_WIDTH_M / 2
        self._door = [(x, south, 0), (x + WALL_M, north, DOOR_HEIGHT_M)]
        self._walls = [
            [(-x - WALL_M, -y, 0), (-x, y, HEIGHT_M)],
            [(-x, -y - WALL_M, 0), (x, -y, HEIGHT_M)],
            [(-x, y, 0), (x, y + WALL_M, HEIGHT_M)],
            [(x, -y, 0), (x + WALL_M, south, HEIGHT_M)],
            [(x, north, 0), (x + WALL_M, y, HEIGHT_M)],
            [(x, south, DOOR_HEIGHT_M), (x + WALL_M, north, HEIGHT_M)],
        ]
        self.shell = self._shell(rng)
        self.views = [
            View(
                np.array([east * (x - 0.15), north * (y - 0.15), 2.85]) + rng.uniform(-0.06, 0.06, 3),
                rng.normal((0, 0, 0.45), (0.15, 0.15, 0.05)),
                rng.uniform(94, 102),
            )
            for east, north in product((-1, 1), repeat=2)
        ]

    def write(self, folder: Path) -> None:
        """The calibration and the room file. The cabinet is the last obstacle."""
        cameras = [
            Camera.looking_at(name, Lens.ideal(SIZE_WH_PX, view.field_of_view_deg), view.position_m, view.target_m)
            for name, view in zip(CAMERAS, self.views, strict=True)
        ]
        (folder / "calibration.toml").write_text(anipose_text(cameras))
        boxes: list[tuple[str, Any]] = [*(("wall", wall) for wall in self._walls), ("door", self._door)]
        for kind, prop in (("bed", self.bed), ("furniture", self.cabinet)):
            points = np.concatenate([mesh.vertices for mesh in prop.meshes(prop.state(-1))])
            boxes.append((kind, [(*points.min(axis=0)[:2], 0), points.max(axis=0)]))
        lines = [
            'calibration = "calibration.toml"',
            f"bounds_m = {self.bounds_m.tolist()}",
            "obstacles = [",
            *(f'    {{ kind = "{kind}", box_m = {json.dumps(np.round(at, 3).tolist())} }},' for kind, at in boxes),
            "]\n\n[cameras]",
            *(f'{name} = "{name}.mp4"' for name in CAMERAS),
            '\n[[robots]]\nurdf = "scanner.urdf"\njoints = "joints.csv"',
            "separation = { speed_m_per_s = 0.8, braking_s = 0.4, reaction_s = 0.1 }\n",
        ]
        (folder / "room.toml").write_text("\n".join(lines))

    def _shell(self, rng: np.random.Generator) -> list[Mesh]:
        """Posters, walls, the ceiling, and the floors of the room and of the corridor."""
        x, y, paints = self.x, self.y, self.paints
        parts = []
        for side in rng.choice([-y, y], 5):
            centre, size = rng.uniform((-x + 0.6, side, 1.1), (x - 0.6, side, 1.8)), rng.uniform(0.3, 1.0, 3)
            parts.append(box(centre, size * (1, 0.04, 1), paints.photo() if rng.random() < 0.4 else paints.any()))
        wall = paints.large_surface()
        parts += [box(np.mean(corners, axis=0), np.ptp(corners, axis=0), wall) for corners in self._walls]
        parts.append(box((x + 3.4, 0, HEIGHT_M / 2), (WALL_M, 10, HEIGHT_M), wall))
        parts.append(box((0, 0, HEIGHT_M), (2 * x, 2 * y, 0.02), paints.grey(215, 240)))
        floors = ((0, 2 * x, 2 * y), (x + 1.7, 3.4, 10))
        return parts + [box((at, 0, -0.01), (*size, 0.02), paints.large_surface()) for at, *size in floors]
