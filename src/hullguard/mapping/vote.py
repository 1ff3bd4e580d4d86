"""The method of Callemein et al.: a voxel is occupied if it falls in the silhouettes of enough cameras."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from hullguard.core.arrays import Array, Bools, Ints, Mask
from hullguard.core.compute import kernel
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping.map import Map, MapInput
from hullguard.mapping.persons import find_persons
from hullguard.mapping.projection import BLOCK, SIDE, Projection, block_corners
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.camera import Camera
from hullguard.room.room import Room

FAINTEST_LEVEL = 13  # a confidence of 0.05; fainter votes read as none


def confidence_level(confidence: float) -> int:
    """The least mask value that reaches a confidence."""
    return max(math.ceil(confidence * 255 - 1e-6), 1)


class Vote:
    """The paper's method as it is: unseen space reads as free, and `keep_out` is `people`.

    Masks come as one entry for each camera of the room, None where it has no picture.
    """

    def __init__(self, room: Room) -> None:
        self._cameras, self._grid, self._settings = room.cameras, room.grid, room.settings.vote
        self.min_cameras = self._settings.min_cameras or max(len(room.cameras) * 3 // 4, 2)
        self._level = confidence_level(room.settings.silhouettes.confidence)
        self.entrances = room.grid.sides()
        self._projections: dict[str, Projection] = {}

    def map(self, instant: MapInput, margin_m: float = 0.0) -> Map:
        settings, shape = self._settings, self._grid.shape
        masks = [observation.mask if observation else None for observation in instant.observations]
        levels = self.levels(masks, self.min_cameras, settings.dilate_2d_px, settings.dilate_3d_voxels)
        people = Voxels.of(levels >= self._level)
        views = [self._projections[observation.camera].in_view for observation in instant.observations if observation]
        # With too few cameras nobody can be elected, and that must not read as an empty room.
        keep_out = (
            people.dilate(round(margin_m / self._grid.voxel_m))
            if len(views) >= self.min_cameras
            else ~Voxels.none(shape)
        )
        persons = find_persons(people.indices(), self._grid)
        return Map(
            probability=levels * np.float32(1 / 255),
            people=people,
            separated=keep_out,
            still=Voxels.none(self._grid.shape),
            harmless=Voxels.none(self._grid.shape),
            blind=~union(views, shape),
            persons=persons,
            regions=RegionsOfInterest(instant.time_s, robots=instant.robots),
            occluded=Voxels.none(shape),
        )

    def levels(
        self, masks: Sequence[Mask | None], min_cameras: int, radius_px: int = 0, radius_voxels: int = 0
    ) -> Array:
        """For each voxel, the highest mask value that `min_cameras` cameras reach.

        Thresholding this at any level gives the paper's count at that confidence.
        """
        faintest, corners = min(self._level, FAINTEST_LEVEL), block_corners(self._grid.shape)
        votes, ballots = np.zeros(len(corners), np.uint8), []
        for camera, mask in zip(self._cameras, masks, strict=True):
            if mask is not None:
                projection, grown = self._projection(camera, mask), _dilate_2d(mask, camera, radius_px)
                ballots.append((projection, grown, projection.near(grown, faintest)))
                votes += ballots[-1][2].view(np.uint8)
        blocks = np.flatnonzero(votes >= min_cameras)
        best = np.zeros((len(blocks), min_cameras, BLOCK), np.uint8)
        for projection, grown, near in ballots:
            _cast(projection.pixels, projection.valid, grown.ravel(), blocks, near, best)
        levels = np.zeros(self._grid.shape, np.uint8)
        _elect(best, corners, blocks, faintest, levels)
        return _dilate_3d(levels, radius_voxels)

    def _projection(self, camera: Camera, mask: Mask) -> Projection:
        size_wh = mask.shape[1], mask.shape[0]
        if camera.name not in self._projections or self._projections[camera.name].size_wh != size_wh:
            self._projections[camera.name] = Projection(camera, self._grid, size_wh)
        return self._projections[camera.name]


def _dilate_2d(mask: Mask, camera: Camera, radius_px: int) -> Mask:
    """By a square whose radius is in pixels of the calibrated picture."""
    if radius_px == 0:
        return mask
    side = 2 * max(round(radius_px * mask.shape[1] / camera.size_wh[0]), 1) + 1
    return cv2.dilate(mask, np.ones((side, side), np.uint8))


def _dilate_3d(levels: Array, radius: int) -> Array:
    """By a cube."""
    if radius == 0:
        return levels
    side, (nx, ny, nz) = 2 * radius + 1, levels.shape
    levels = cv2.dilate(levels.reshape(nx, ny * nz), np.ones((side, 1), np.uint8)).reshape(nx, ny, nz)
    return np.array([cv2.dilate(plane, np.ones((side, side), np.uint8)) for plane in levels])


@kernel
def _cast(pixels: Array, valid: Array, mask: Array, blocks: Ints, near: Bools, best: Array) -> None:
    """Sorts one camera's values into `best`, which holds each voxel's highest so far in falling order."""
    values = np.empty(BLOCK, np.uint8)
    for row in range(len(blocks)):
        block = np.uint64(blocks[row])
        if not near[block]:
            continue
        for n in range(BLOCK):
            values[n] = mask[pixels[block, n]]
        if ~valid[block]:
            for n in range(BLOCK):
                values[n] *= valid[block] >> np.uint64(n) & np.uint64(1)
        for rank in range(best.shape[1]):
            for n in range(BLOCK):
                best[row, rank, n], values[n] = max(best[row, rank, n], values[n]), min(best[row, rank, n], values[n])


@kernel
def _elect(best: Array, corners: Ints, blocks: Ints, faintest: int, levels: Array) -> None:
    (nx, ny, nz), floor, last = levels.shape, np.uint8(faintest), np.uint64(best.shape[1] - 1)
    flat, elected = levels.ravel(), np.empty(BLOCK, np.uint8)
    for row in range(len(blocks)):
        highest = np.uint8(0)
        for n in range(BLOCK):
            elected[n] = best[row, last, n] if best[row, last, n] >= floor else np.uint8(0)
            highest |= elected[n]
        if not highest:
            continue
        x, y, z = corners[blocks[row], 0], corners[blocks[row], 1], corners[blocks[row], 2]
        first, inside = (x * ny + y) * nz + z, x + SIDE <= nx and y + SIDE <= ny and z + SIDE <= nz
        for column in range(SIDE * SIDE):
            foot = first + ((column >> 2) * ny + (column & 3)) * nz
            for n in range(SIDE):
                if inside or elected[SIDE * column + n]:  # places past the grid hold 0
                    flat[np.uint64(foot + n)] = elected[SIDE * column + n]
