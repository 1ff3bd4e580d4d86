"""What people bring into the room, each at the origin."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from training.photos import Picture
from training.render.furniture import Paints
from training.render.meshes import Floats, Mesh, box, rod, surface
from training.render.people import blanket

SHEET_COLUMNS = 31  # as in `blanket`


def trolley(paints: Paints, length_m: float, width_m: float, height_m: float) -> list[Mesh]:
    """Two shelves on four legs. A long one is a stretcher."""
    frame, top = paints.grey(120, 220), paints.any()
    corners = product((0.03 - length_m / 2, length_m / 2 - 0.03), (0.03 - width_m / 2, width_m / 2 - 0.03))
    legs = [rod((x, y, 0), (x, y, height_m - 0.02), 0.02, frame) for x, y in corners]
    return [*legs, *(box((0, 0, z - 0.03), (length_m, width_m, 0.06), top) for z in (0.25, height_m))]


def apron(rng: np.random.Generator, texture: Picture) -> Mesh:
    """Hanging in the plane x = 0."""
    down, across = np.meshgrid(np.linspace(0, 1, 16), np.linspace(-1, 1, 16), indexing="ij")
    half_width_m, length_m = rng.uniform((0.24, 0.85), (0.3, 1.1))
    y = across * half_width_m * np.minimum(0.55 + 1.5 * down, 1)
    return surface(np.dstack([0.015 * np.sin(9 * across) - 0.04 * across**2 + 0.03, y, -length_m * down]), texture)


def sheet(rng: np.random.Generator, texture: Picture, size_m: Floats) -> Mesh:
    """Flat, with creases of a centimetre or so."""
    return _folded(rng, texture, (50, SHEET_COLUMNS), size_m, 0.006)


def cover(rng: np.random.Generator, texture: Picture, body: Mesh) -> Mesh:
    """Over someone who lies on z = 0: to the chest, to the chin, or over the head."""
    draped = blanket(rng, body, texture, from_x_m=rng.choice([-0.4, -0.55, -0.95]))[0]
    return surface(draped.vertices.reshape(-1, SHEET_COLUMNS, 3), texture)


def rumpled(rng: np.random.Generator, cloth: Mesh) -> Mesh:
    """Thrown back to one side of a bed, in folds of up to about 12 cm."""
    shape = len(cloth.vertices) // SHEET_COLUMNS, SHEET_COLUMNS
    return _folded(rng, cloth.texture, shape, rng.uniform((0.8, 0.35), (1.3, 0.5)), 0.04).moved((0.25, -0.1, 0))


def bundled(cloth: Mesh) -> Mesh:
    """Gathered up to be carried."""
    low, high = cloth.vertices.min(axis=0), cloth.vertices.max(axis=0)
    plan = (cloth.vertices[:, :2] - low[:2]) / (high - low)[:2] * 2 - 1
    return replace(cloth, vertices=np.column_stack([plan * (0.14, 0.2), 0.14 * (1 - plan**4).prod(axis=1)]))


def _folded(rng: np.random.Generator, texture: Picture, shape: tuple[int, int], size_m: Floats, fold_m: float) -> Mesh:
    plan = (np.moveaxis(np.indices(shape), 0, -1) / np.subtract(shape, 1) - 0.5) * size_m
    waves = cv2.GaussianBlur(rng.normal(size=shape), (0, 0), 2.5)
    return surface(np.dstack([plan, 0.005 + fold_m * np.abs(waves / waves.std())]), texture)
