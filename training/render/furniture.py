"""Random furniture and machines, each standing on the floor at the origin."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from training.photos import Photo, Picture
from training.render.meshes import Mesh, box, rod, surface, turn


class Paints:
    """Textures for one room: mostly white and grey, an accent colour, and patches of photos without people."""

    def __init__(self, rng: np.random.Generator, backgrounds: Sequence[Photo]) -> None:
        self._rng, self._backgrounds = rng, backgrounds
        self._accent = self.colour()

    def colour(self) -> Picture:
        hsv = self._rng.uniform((0, 30, 50), (180, 220, 230)).astype(np.uint8)
        return cv2.cvtColor(hsv.reshape(1, 1, 3), cv2.COLOR_HSV2RGB)

    def grey(self, low: int, high: int) -> Picture:
        return (self._rng.uniform(low, high) + self._rng.normal(0, 6, (1, 1, 3))).clip(0, 255).astype(np.uint8)

    def photo(self) -> Picture:
        return self._backgrounds[self._rng.integers(len(self._backgrounds))].read()[0]

    def any(self) -> Picture:
        lot = self._rng.random()
        if lot < 0.65:
            return self.grey(200, 240) if lot < 0.45 else self.grey(25, 180)
        return self._accent if lot < 0.85 else self.colour() if lot < 0.95 else self.photo()

    def large_surface(self) -> Picture:
        """For floors, walls and cloth: a faint or strong pattern on a pale colour, sometimes tiled."""
        plain = cv2.addWeighted(self.grey(110, 240), 0.8, self.colour(), 0.2, 0)
        strength = self._rng.choice([0.03, 0.06, 0.2, 0.8])
        texture = cv2.resize(self.photo(), (384, 384)) * strength + plain * (1 - strength)
        if self._rng.random() < 0.4:
            step = self._rng.integers(16, 64)
            texture[::step] *= 0.85
            texture[:, ::step] *= 0.85
        return texture.astype(np.uint8)


def bed(rng: np.random.Generator, paints: Paints, height_m: float) -> list[Mesh]:
    length, width = rng.uniform((1.9, 0.6), (2.3, 1.0))
    mattress = paints.any() if rng.random() < 0.5 else paints.colour()
    parts = [
        box((0, 0, height_m - 0.03), (length - 0.1, width - rng.uniform(0, 0.15), 0.06), mattress),
        box((0, 0, height_m - 0.08), (length, width, 0.06), paints.any()),
        box((0, 0, height_m / 2 - 0.05), (rng.uniform(0.3, 1.6), 0.6 * width, height_m - 0.1), paints.any()),
        box((0, 0, 0.04), (rng.uniform(0.8, 1.6), 0.8 * width, 0.08), paints.any()),
    ]
    pillow = box((0.3 - length / 2, 0, height_m), (0.3, 0.45, rng.uniform(0.05, 0.14)), paints.any())
    return [*parts, pillow] if rng.random() < 0.6 else parts


def linen(rng: np.random.Generator, paints: Paints) -> Mesh:
    """A sheet with folds, and nobody under it."""
    plan = (np.moveaxis(np.indices((48, 24)), 0, -1) / (47, 23) - 0.5) * rng.uniform((0.8, 0.5), (1.9, 0.9))
    folds = np.abs(cv2.GaussianBlur(rng.normal(0, rng.uniform(0.02, 0.2), (48, 24)), (0, 0), 1.5))
    return surface(np.dstack([plan, folds + 0.01]), paints.large_surface() if rng.random() < 0.6 else paints.colour())


def chair(paints: Paints, height_m: float) -> list[Mesh]:
    cover = paints.any()
    return [
        box((-0.12, 0, height_m), (0.45, 0.45, 0.06), cover),
        box((-0.38, 0, height_m + 0.3), (0.05, 0.42, 0.4), cover),
        rod((-0.12, 0, 0), (-0.12, 0, height_m), 0.04, paints.any()),
    ]


def cabinet(rng: np.random.Generator, paints: Paints) -> list[Mesh]:
    depth, width, height = rng.uniform((0.3, 0.4, 0.6), (0.7, 1.5, 1.1 if rng.random() < 0.7 else 2.0))
    front = paints.any()
    doors = [box((depth / 2, y * width, height / 2), (0.02, 0.45 * width, 0.85 * height), front) for y in (-0.25, 0.25)]
    screen = box((0, 0, height + 0.25), (0.05, 0.5, 0.34), paints.photo() if rng.random() < 0.3 else paints.grey(5, 40))
    parts = [box((0, 0, height / 2), (depth, width, height), paints.any()), *doors]
    return [*parts, screen] if height < 1.1 else parts


def stand(rng: np.random.Generator, paints: Paints) -> list[Mesh]:
    """A column with a panel: a wall detector, a lead screen or a drip stand."""
    height, thickness, panel_height = rng.uniform((1.4, 0.04, 0.8), (2.2, 0.35, 1.5))
    panel = rng.uniform((0.05, 0.2, 0.2), (0.25, 0.8, 0.8))
    return [
        box((0, 0, 0.03), (0.5, 0.5, 0.06), paints.any()),
        box((0, 0, height / 2), (thickness, 1.3 * thickness, height), paints.any()),
        box((thickness, 0, panel_height), panel, paints.any()),
        box((thickness + 0.01, 0, panel_height), panel * (1, 0.75, 0.75), paints.any()),
    ]


def ceiling_arm(rng: np.random.Generator, paints: Paints) -> list[Mesh]:
    """A telescopic column that carries an X-ray tube, a detector or a lamp."""
    height, reach, radius = rng.uniform((1.0, 0.2, 0.05), (2.0, 0.7, 0.1))
    shell = paints.grey(190, 240) if rng.random() < 0.8 else paints.any()
    tops = np.linspace(height - 0.1, 3.0, 4)
    column = [rod((0, 0, a), (0, 0, b), radius + 0.02 * i, shell) for i, (a, b) in enumerate(pairwise(tops))]
    head = [box((0, 0, 0), rng.uniform((0.2, 0.3, 0.08), (0.6, 0.6, 0.35)), shell)]
    head += [box(rng.uniform(-0.18, 0.18, 3), rng.uniform(0.04, 0.32, 3), paints.any()) for _ in range(2)]
    return [
        *column,
        box((0, 0, 2.95), (0.55, 0.5, 0.15), shell),
        rod((0, 0, height), (reach, 0, height), 0.8 * radius, paints.any()),
        *[part.moved((reach, 0, height), turn("x", rng.uniform(-100, 100))) for part in head],
    ]


def robot_arm(rng: np.random.Generator, paints: Paints) -> list[Mesh]:
    """Jointed links about as thick as a limb, which is what makes them a hard negative."""
    shell, joints = paints.any() if rng.random() < 0.6 else paints.colour(), paints.any()
    point, radius, pitch = np.array([0, 0, rng.uniform(0.2, 0.9)]), rng.uniform(0.05, 0.14), 0.0
    parts = [box(point / 2, (0.45, 0.45, point[2]), paints.any())]
    for length in np.array([0.25, 0.65, 0.55, 0.2]) * rng.uniform(0.7, 1.3):
        end, axle = point + turn("y", pitch) @ (0, 0, length), np.array([0, 1.3 * radius, 0])
        parts += [rod(point, end, radius, shell, rounded=True), rod(end - axle, end + axle, 1.1 * radius, joints)]
        point, radius, pitch = end, 0.82 * radius, pitch + rng.uniform(-30, 90)
    return parts


def c_arm(rng: np.random.Generator, paints: Paints) -> list[Mesh]:
    shell, radius = paints.grey(190, 240), rng.uniform(0.55, 0.85)
    angles = np.linspace(0, np.pi, 9) + rng.uniform(-0.5, 0.5)
    arc = radius * np.column_stack([-np.sin(angles), 0 * angles, np.cos(angles)]) + (0, 0, 1.1)
    return [
        *[rod(a, b, 0.08, shell, rounded=True) for a, b in pairwise(arc)],
        *[box(end, rng.uniform(0.2, 0.45, 3), paints.any()) for end in arc[[0, -1]]],
        box((-radius - 0.3, 0, 0.55), (0.6, 0.5, 1.1), shell),
    ]
