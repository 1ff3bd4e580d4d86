"""Scale and floor, from the board as the cameras triangulate it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from hullguard.core.arrays import Floats
from hullguard.errors import CalibrationError
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.finder import MIN_CORNERS, Views
from hullguard.tools.calibrate.pattern import Board
from hullguard.tools.calibrate.poses import fit_points, moved, pose, pose_of, posed, triangulate

SAME_FLOOR_M, SAME_FLOOR_DEG = 0.02, 2.0
UNDER_FLOOR_M = 0.1
ADVICE = "End with the board lying flat on the floor for 3 seconds, where at least two cameras see it."


@dataclass(frozen=True, eq=False)
class Measured:
    points_m: Floats
    T_room_board: Floats
    size: float  # 1 where it measures what it should


def measure(board: Board, cameras: Mapping[str, Camera], instants: Sequence[Views]) -> list[Measured]:
    """Leaves out the instants with too few corners in two views."""
    crossed = [triangulate(board, cameras, views) for views in instants if len(views) > 1]
    return [
        Measured(points, *fit_points(board.corners_m[ids], points))
        for ids, points in crossed
        if len(ids) >= MIN_CORNERS and np.ptp(board.corners_m[ids, :2], axis=0).all()
    ]


def on_the_floor(
    board: Board, cameras: Mapping[str, Camera], rests: Sequence[Views], instants: Sequence[Views], thickness_m: float
) -> dict[str, Camera]:
    """The last rest gives the origin and the axes. Earlier rests in the same plane steady the floor's slope."""
    if not (lying := measure(board, cameras, rests)):
        raise CalibrationError(f"the board never lay still in two cameras' view, so there is no floor. {ADVICE}")
    T_last_room = np.linalg.inv(lying[-1].T_room_board)
    level = [
        moved(T_last_room, rest.points_m)
        for rest in lying
        if abs((at := T_last_room @ rest.T_room_board)[2, 3]) < SAME_FLOOR_M
        and at[2, 2] > np.cos(np.radians(SAME_FLOOR_DEG))
    ]
    points = np.concatenate(level)
    (slope_x, slope_y, height_m), *_ = np.linalg.lstsq(
        np.column_stack([points[:, :2], np.ones(len(points))]), points[:, 2]
    )
    levelling = Rotation.from_rotvec([-slope_y, slope_x, 0]).as_matrix()
    T_floor_room = pose(levelling, np.array([0, 0, thickness_m - height_m])) @ T_last_room
    placed = {name: posed(camera, pose_of(camera) @ np.linalg.inv(T_floor_room)) for name, camera in cameras.items()}
    heights = np.array([held.T_room_board[2, 3] for held in measure(board, placed, instants)])
    if min(camera.position_m[2] for camera in placed.values()) < 0 or (heights < -UNDER_FLOOR_M).mean() > 0.05:
        raise CalibrationError(
            f"where the board last stood still is not the floor: cameras or earlier boards would lie under it. {ADVICE}"
        )
    return placed
