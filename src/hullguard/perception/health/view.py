"""One camera's geometry at the size of its thumbnails: what the robots hide, and how the view turns."""

import math

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Floats, Mask, Size
from hullguard.geometry.mesh import Mesh
from hullguard.perception import parameters
from hullguard.perception.footprints import Footprints
from hullguard.perception.health.baseline import Baseline
from hullguard.perception.health.thumbnail import TILE_PX, Thumbnail, pixels_of, tiles_reaching
from hullguard.room.camera import Camera
from hullguard.room.room import Room

THUMBNAIL_PIXELS = 128 * 72  # too few for a face
_FLOW_PX, _TRIALS = 13, 40


def thumbnail_size(camera: Camera) -> Size:
    width, height = camera.size_wh
    tiles_per_px = math.sqrt(THUMBNAIL_PIXELS / (width * height)) / TILE_PX
    return TILE_PX * max(round(width * tiles_per_px), 2), TILE_PX * max(round(height * tiles_per_px), 2)


class View:
    def __init__(self, camera: Camera, room: Room) -> None:
        self._camera, self.size_wh = camera, thumbnail_size(camera)
        self.footprints = Footprints(camera, room, self.size_wh)
        rays = np.dstack([*self.footprints.raster.plane, np.ones(self.size_wh[::-1], np.float32)])
        self._rays = rays / np.linalg.norm(rays, axis=2, keepdims=True)
        self._pixel_rad = camera.size_wh[0] / self.size_wh[0] / camera.lens.matrix[0, 0]
        self.ignored = tiles_reaching(room.ignored_pixels(camera, self.size_wh), 1)

    def behind(self, robots: Mesh) -> Bools:
        """The tiles that a robot touches, or nearly: its pose is a moment off that of the picture."""
        return tiles_reaching(self.footprints.of_robots(robots, parameters.THUMBNAIL_ROBOT_MARGIN_PX), 1)

    def turn(self, baseline: Baseline, thumbnail: Thumbnail, hidden: Bools) -> Floats | None:
        """The rotation that takes most of the baseline's corners to where they are now, if there is one."""
        inner = cv2.erode(pixels_of(baseline.known > (hidden | self.ignored)).view(np.uint8), np.ones((5, 5), np.uint8))
        corners = cv2.goodFeaturesToTrack(baseline.thumbnail.grey, 60, 0.01, 4, mask=inner)
        if corners is None or len(corners) < parameters.MIN_LANDMARKS:
            return None
        before, now = (
            _levelled(baseline.thumbnail.grey, pixels_of(baseline.known)),
            _levelled(thumbnail.grey, ~pixels_of(hidden)),
        )
        # Flow follows a few pixels. It starts from rest, and for a hard knock from the shift of the whole picture.
        shift, _ = cv2.phaseCorrelate(before.astype(np.float32), now.astype(np.float32))
        corners, guesses = np.vstack([corners, corners]), np.vstack([corners, corners + np.array(shift, np.float32)])
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before, now, corners, guesses, winSize=(_FLOW_PX, _FLOW_PX), maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        old, new = self._rays_at(corners), self._rays_at(moved)
        followed = (found[:, 0] > 0) & np.isfinite(old + new).all(axis=1)
        return self._agreed_rotation(old[followed], new[followed])

    def turned_back(self, thumbnail: Thumbnail, hidden: Bools, rotation: Floats) -> tuple[Thumbnail, Bools]:
        """The thumbnail as it would be without the turn, and the tiles that it then does not show."""
        pixels = self._camera.lens.project(self._rays.reshape(-1, 3) @ rotation.T)
        places = np.nan_to_num((pixels + 0.5) * self.size_wh / self._camera.size_wh - 0.5, nan=-9.0)
        across, down = np.ascontiguousarray(places.T, np.float32).reshape(2, *thumbnail.grey.shape)
        shown = cv2.remap((~pixels_of(hidden)).view(np.uint8), across, down, cv2.INTER_NEAREST)
        return Thumbnail.of(cv2.remap(thumbnail.grey, across, down, cv2.INTER_LINEAR)), tiles_reaching(1 - shown, 1)

    def _agreed_rotation(self, old: Floats, new: Floats) -> Floats | None:
        if len(old) < parameters.MIN_LANDMARKS:
            return None
        trios = np.random.default_rng(0).integers(len(old), size=(_TRIALS, 3))
        errors = np.linalg.norm(old @ _rotations(old[trios], new[trios]).mT - new, axis=2)
        agreeing = max(errors < parameters.ROTATION_INLIER_PX * self._pixel_rad, key=np.count_nonzero)
        return (
            _rotations(old[agreeing], new[agreeing]) if np.count_nonzero(agreeing) >= parameters.MIN_LANDMARKS else None
        )

    def _rays_at(self, pixels: Floats) -> Floats:
        rays = cv2.remap(self._rays, pixels[..., 0].copy(), pixels[..., 1].copy(), cv2.INTER_LINEAR)[:, 0].astype(float)
        lengths = np.linalg.norm(rays, axis=1, keepdims=True)
        return rays / np.where(lengths > 0.99, lengths, np.nan)  # outside the picture there is no ray


def angle_deg(rotation: Floats) -> float:
    return math.degrees(math.acos(np.clip((np.trace(rotation) - 1) / 2, -1, 1)))


def _rotations(old: Floats, new: Floats) -> Floats:
    """Least squares, for each set of rays (..., n, 3)."""
    left, _, right = np.linalg.svd(new.mT @ old)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def _levelled(grey: Mask, shown: Bools) -> Mask:
    """With the same brightness and contrast everywhere, and plain where it is not `shown`."""
    weight = shown.astype(np.float32)
    total = cv2.blur(weight, (11, 11)) + 1e-3
    detail = (grey - cv2.blur(grey * weight, (11, 11)) / total) * weight
    contrast = np.sqrt(np.maximum(cv2.blur(detail * detail, (11, 11)), 0) / total)
    return (128 + 45 * detail / (contrast + 1.5)).clip(0, 255).astype(np.uint8)
