"""A robot's base, from points that are known both in its frame and in the room's."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hullguard.errors import CalibrationError
from hullguard.room.number_table import read_columns
from hullguard.room.validation import MAX_SPAN_M
from hullguard.tools.calibrate.poses import fit_points, moved

COLUMNS = "robot_x,robot_y,robot_z,room_x,room_y,room_z"
MIN_POINTS = 4  # three always fit, even in a mirrored frame
MIN_WIDTH_M = 0.2
MAX_MISS_M = 0.02


def base_line(path: Path) -> str:
    """The `base` key for the room file."""
    in_robot, in_room = np.hsplit(read_columns(path, COLUMNS.split(","))[1], 2)
    if len(in_room) < MIN_POINTS:
        raise CalibrationError(f"{path}: {len(in_room)} points. Give at least {MIN_POINTS}.")
    for points in in_robot, in_room:
        if (span := np.ptp(points, axis=0).max()) > MAX_SPAN_M:
            raise CalibrationError(
                f"{path}: the points lie {span:g} m apart. Are they millimetres? Give both in metres."
            )
        second_axis = np.linalg.svd(points - points.mean(axis=0))[2][1]
        if np.ptp(points @ second_axis) < MIN_WIDTH_M:
            raise CalibrationError(f"{path}: the points lie near one line. Spread them by {MIN_WIDTH_M} m both ways.")
    T_room_base, size = fit_points(in_robot, in_room)
    if not 0.5 < size < 2:
        raise CalibrationError(f"{path}: the room's points span {size:.3g} times the robot's. Give both in metres.")
    misses_m = np.linalg.norm(moved(T_room_base, in_robot) - in_room, axis=1)
    if misses_m.max() > MAX_MISS_M:
        raise CalibrationError(
            f"{path}: point {misses_m.argmax() + 1} misses by {misses_m.max() * 1000:.0f} mm, over "
            f"{MAX_MISS_M * 1000:.0f}. Measure it again, and check the robot's tool offset."
        )
    position = (T_room_base[:3, 3].round(4) + 0.0).tolist()
    rpy = (Rotation.from_matrix(T_room_base[:3, :3]).as_euler("xyz", degrees=True).round(2) + 0.0).tolist()
    return f"base = {{ position_m = {position}, rpy_deg = {rpy} }}  # worst miss {misses_m.max() * 1000:.1f} mm"
