"""What an engineer would build today: YOLOv8n-seg, the paper's vote in NumPy on precomputed tables, or Open3D."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hullguard import Room
from hullguard.core.arrays import Bools, Mask, Picture
from hullguard.core.compute import core_count, in_parallel
from hullguard.perception.silhouettes.detectors.yolo import YoloSegmenter


class NumpyVote:
    def __init__(self, room: Room, shapes: Sequence[tuple[int, ...]], min_cameras: int) -> None:
        self._shape, self._min_cameras = room.grid.shape, min_cameras
        centres_m = room.grid.points_m(np.ones(room.grid.shape, bool))
        self._tables = []
        for camera, (height, width) in zip(room.cameras, shapes, strict=True):
            across, down = (np.nan_to_num(camera.shares(centres_m)) * (width, height)).astype(np.intp).T
            # Voxels out of view read one spare pixel, which is always 0.
            self._tables.append(np.where(camera.sees(centres_m), down * width + across, width * height))

    def __call__(self, masks: Sequence[Mask], level: int) -> Bools:
        counts = np.zeros(len(self._tables[0]), np.uint8)
        for mask, table in zip(masks, self._tables, strict=True):
            counts += np.append(mask >= level, False).view(np.uint8).take(table, mode="wrap")
        return (counts >= self._min_cameras).reshape(self._shape)


class Open3dCarver:
    """Keeps what every camera marks, and knows no lens distortion."""

    def __init__(self, room: Room) -> None:
        import open3d

        self._open3d, self._room = open3d, room

    def full_grid(self) -> Any:
        grid = self._room.grid
        sides_m = np.multiply(grid.shape, grid.voxel_m)
        return self._open3d.geometry.VoxelGrid.create_dense(grid.origin_m, (0, 0, 0), grid.voxel_m, *sides_m)

    def carve(self, grid: Any, masks: Sequence[Mask]) -> Any:
        for camera, mask in zip(self._room.cameras, masks, strict=True):
            view, size_wh = self._open3d.camera.PinholeCameraParameters(), mask.shape[::-1]
            matrix = np.diag([*np.divide(size_wh, camera.size_wh), 1]) @ camera.lens.matrix
            view.intrinsic = self._open3d.camera.PinholeCameraIntrinsic(*size_wh, matrix)
            view.extrinsic = np.vstack([np.column_stack([camera.rotation, camera.translation_m]), (0, 0, 0, 1)])
            grid.carve_silhouette(self._open3d.geometry.Image(mask.astype(np.float32)), view)
        return grid


class Yolo:
    """One view to a core, and no work on instances under the usual confidence of 0.25."""

    def __init__(self, path: Path) -> None:
        self._source = YoloSegmenter(path, ["person"], floor=0.25, views=core_count())

    def __call__(self, pictures: Sequence[Picture]) -> list[Mask]:
        return in_parallel(lambda picture: cv2.compare(self._source.mask(picture), 0, cv2.CMP_GT), pictures)
