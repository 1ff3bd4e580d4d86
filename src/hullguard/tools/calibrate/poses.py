"""Poses as 4 x 4 matrices, and the geometry that finds them from points."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Ints
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.finder import Sighting, Views
from hullguard.tools.calibrate.pattern import Board

MIN_CROSSING = 0.01  # 1 - cos of the angle between two rays: about 8 degrees


def pose(rotation: Floats, translation: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, np.ravel(translation)
    return matrix


def pose_of(camera: Camera) -> Floats:
    """T_camera_room."""
    return pose(camera.rotation, camera.translation_m)


def posed(camera: Camera, T_camera_room: Floats) -> Camera:
    return replace(camera, rotation=T_camera_room[:3, :3], translation_m=T_camera_room[:3, 3])


def moved(T_a_b: Floats, points_b: Floats) -> Floats:
    return points_b @ T_a_b[:3, :3].T + T_a_b[:3, 3]


def board_pose(board: Board, lens: Lens, sighting: Sighting) -> Floats | None:
    """T_camera_board, from one picture."""
    plane = lens.unproject(sighting.pixels)
    if not np.isfinite(plane).all():
        return None
    try:
        found, turn, shift = cv2.solvePnP(
            board.corners_m[sighting.ids], plane, np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_SQPNP
        )
    except cv2.error:
        return None
    return pose(cv2.Rodrigues(turn)[0], shift) if found else None


def miss_px(board: Board, lens: Lens, T_camera_board: Floats, sighting: Sighting) -> float:
    """The root mean square of the reprojection error."""
    gaps = lens.project(moved(T_camera_board, board.corners_m[sighting.ids])) - sighting.pixels
    return float(np.sqrt(np.nan_to_num((gaps**2).sum(axis=1), nan=1e6).mean()))


def fit_points(points_b: Floats, points_a: Floats) -> tuple[Floats, float]:
    """The rigid T_a_b that fits best, and how many times larger the points are in a."""
    middle_a, middle_b = points_a.mean(axis=0), points_b.mean(axis=0)
    left, strengths, right = np.linalg.svd((points_a - middle_a).T @ (points_b - middle_b))
    unmirrored = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    rotation = left * unmirrored @ right
    size = strengths @ unmirrored / ((points_b - middle_b) ** 2).sum()
    return pose(rotation, middle_a - rotation @ middle_b), float(size)


def triangulate(board: Board, cameras: Mapping[str, Camera], views: Views) -> tuple[Ints, Floats]:
    """The corners whose rays cross, and where. The board's shape plays no part."""
    normal, right_side = np.zeros((len(board.corners_m), 3, 3)), np.zeros((len(board.corners_m), 3))
    for name, sighting in views.items():
        camera = cameras[name]
        rays = np.column_stack([camera.lens.unproject(sighting.pixels), np.ones(len(sighting.ids))]) @ camera.rotation
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        across = np.nan_to_num(np.eye(3) - rays[:, :, None] * rays[:, None, :])
        normal[sighting.ids] += across
        right_side[sighting.ids] += across @ camera.position_m
    ids = np.flatnonzero(np.linalg.eigvalsh(normal)[:, 0] > MIN_CROSSING)
    return ids, np.linalg.solve(normal[ids], right_side[ids, :, None])[..., 0]
